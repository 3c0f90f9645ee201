"""How the knutti weights' skill depends on sigma_D, and on how the test treats relatives."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from climweigh.core.types import Array
from climweigh.methods.knutti import Knutti
from climweigh.methods.sigma import SIGMAS
from climweigh.methods.votes import Equal
from climweigh.validation.perfect_model import Trials, perfect_model_test
from climweigh.validation.scores import skill
from climweigh.validation.training import Training

MOST_RUNS = 150  # a larger ensemble gets every tenth sigma_D, and no extra fold for each run
FEWEST_INSTITUTIONS = 3


def sigma_curves(method: Knutti, training: Training, baseline: Trials) -> xr.Dataset:
    """Skill (test, sigma_d) at fixed values of sigma_D; of a series or a map, that for its mean.

    The first test is the analysis's own. `baseline` holds the trials of equal votes in it.
    """
    sigmas = SIGMAS[:: 10 if len(training.votes) > MOST_RUNS else 1]
    sweep = partial(method.sweep, sigmas=sigmas)
    scalar = len(training.target.area) == 1
    curves: dict[str, dict[str, Array]] = {}
    for name, runs in _tests(training.of_mean_target()):
        equal = baseline if scalar and not curves else perfect_model_test(Equal().fit, runs)
        curves[name] = skill(perfect_model_test(sweep, runs), equal, runs)
    variables = {
        score: (("test", "sigma_d"), np.stack([curve[score] for curve in curves.values()]))
        for score in next(iter(curves.values()))
    }
    return xr.Dataset(variables, {"test": list(curves), "sigma_d": sigmas})


def one_per_institution(training: Training) -> Training:
    """Each institution's first run, with the models in order of name."""
    keep = np.zeros(len(training.votes), bool)
    keep[np.unique(training.labels["institution"], return_index=True)[1]] = True
    return training.subset(keep)


def _tests(training: Training) -> Iterator[tuple[str, Training]]:
    """The analysis's own test, and those of the paper where they differ from it."""
    unit, count = training.protocol.leave_out, len(training.votes)
    yield f"each {unit} withheld", training
    singly = replace(training, protocol=training.protocol.model_copy(update={"leave_out": "run"}))
    if training.index(unit).max() + 1 < count <= MOST_RUNS:
        yield "each run withheld", singly
    fewer = one_per_institution(singly)
    if FEWEST_INSTITUTIONS <= len(fewer.votes) < count:
        yield "one model per institution", fewer
