"""Put every method through the perfect-model test."""

import numpy as np
import xarray as xr

from climweigh.constraint.case import build_case
from climweigh.constraint.generations import add_generations
from climweigh.constraint.search import add_candidate, add_mean_skill, add_search
from climweigh.constraint.settings import Constraint
from climweigh.constraint.sigma_curves import sigma_curves
from climweigh.core.analysis import Data
from climweigh.core.errors import Unsuitable
from climweigh.core.result import Result
from climweigh.methods.knutti import Knutti
from climweigh.validation.perfect_model import CENTRAL, Trials, perfect_model_test
from climweigh.validation.scores import skill_row
from climweigh.validation.training import Training


def cross_validate(settings: Constraint, data: Data) -> Result:
    """Each method's skill against `equal`; for the main setting also that across generations."""
    case = build_case(settings, data)
    training, result = case.training, Result()
    groups = len(set(training.labels[training.protocol.unit]))
    protocol = {"leave_out": training.protocol.leave_out, "groups": groups}
    trials = {}
    for name, method in settings.chosen().items():
        try:
            trials[name] = perfect_model_test(method.fit, training)
        except Unsuitable as reason:
            result.add("untested", {"method": name, "reason": str(reason)})
            continue
        scores = skill_row(trials[name], trials["equal"], training)
        result.add("skill", {"method": name, **protocol, **scores})
    add_candidate(result, training)
    if data.main and trials:
        add_generations(result, {name: settings.chosen()[name] for name in trials}, training)
        attrs = case.runs[settings.target].value.attrs
        result.arrays["trials"] = _labelled(trials, training).assign_attrs(attrs)
        if isinstance(knutti := settings.chosen().get("knutti"), Knutti):
            result.arrays["sigma"] = sigma_curves(knutti, training, trials["equal"])
    return result


def compare_variants(variants: Result) -> Result:
    """Mean skill and the search's p-value. The rows that only served this are removed."""
    result = Result()
    add_mean_skill(result, variants)
    add_search(result, variants)
    variants.tables.pop("candidates", None)
    return result


def _labelled(trials: dict[str, Trials], training: Training) -> xr.Dataset:
    variables = {
        name: (("method", "run"), np.stack([vars(one)[name] for one in trials.values()]))
        for name in vars(trials["equal"])
        if name != "covered"
    }
    curves = [training.truth_votes @ one.covered for one in trials.values()]
    variables["coverage"] = ("method", "nominal"), np.stack(curves)
    labels = {name: ("run", values[training.truths]) for name, values in training.labels.items()}
    return xr.Dataset(variables, {"method": list(trials), "nominal": CENTRAL, **labels})
