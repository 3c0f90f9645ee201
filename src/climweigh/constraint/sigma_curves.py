"""How the knutti weights' skill depends on sigma_D."""

from dataclasses import replace
from functools import partial

import xarray as xr

from climweigh.methods.knutti import Knutti
from climweigh.methods.sigma import SIGMAS
from climweigh.methods.votes import Equal
from climweigh.validation.perfect_model import Trials, perfect_model_test
from climweigh.validation.scores import skill
from climweigh.validation.training import Training


def sigma_curves(method: Knutti, training: Training, baseline: Trials) -> xr.Dataset:
    """Skill at fixed values of sigma_D; of a series or a map, that for its mean."""
    sigmas = SIGMAS[::5]
    if len(training.target.area) > 1:
        training = replace(training, target=training.target.mean())
        baseline = perfect_model_test(Equal().fit, training)
    curves = skill(
        perfect_model_test(partial(method.sweep, sigmas=sigmas), training), baseline, training
    )
    variables = {name: ("sigma_d", values) for name, values in curves.items()}
    return xr.Dataset(variables, {"sigma_d": sigmas}, {"wanted": method.coverage})
