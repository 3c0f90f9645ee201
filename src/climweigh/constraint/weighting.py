"""A closer look at the knutti weights: what each diagnostic alone says, and who is like whom."""

import numpy as np
import scipy
import xarray as xr

from climweigh.constraint.case import Case
from climweigh.constraint.fields import Target, predict_other
from climweigh.core.result import Result
from climweigh.methods.knutti import Knutti, KnuttiFit

ALL = "all together"


def examine_weights(case: Case, fit: KnuttiFit, targets: dict[str, Target]) -> Result:
    """The table `alone` if there are several diagnostics; the array `tree` if S can tell kin."""
    result = Result()
    if len(fit.performance) > 1:
        _add_alone(result, case, fit.method, list(fit.performance), targets)
    numbers = sum(len(case.training.diagnostics[name].area) for name in fit.independence)
    if numbers > 1 or fit.method.sigma_s == "members":
        result.arrays["tree"] = family_tree(fit)
    return result


def _add_alone(
    result: Result, case: Case, method: Knutti, diagnostics: list[str], targets: dict[str, Target]
) -> None:
    """Each target's mean and 5-95% range under the weights from one diagnostic, and from all."""
    cases = {name: one.case for name, one in targets.items() if method.name in one.fits}
    for name in [*diagnostics, ""]:
        label = case.runs[name].attrs["label"] if name else ALL
        alone = method.model_copy(update={"performance": {name: 1.0}}) if name else method
        fit = alone.fit(case.training)
        for target, own in cases.items():
            fitted = fit if own.training is case.training else alone.fit(own.training)
            prediction = predict_other(own, alone, fitted, own.quantity(target).mean())[0]
            low, high = prediction.quantile([0.05, 0.95])
            values = {"mean": float(prediction.mean()), "p05": low, "p95": high}
            result.add("alone", {"diagnostic": name, "label": label, "quantity": target, **values})


def family_tree(fit: KnuttiFit) -> xr.Dataset:
    """The models clustered by average linkage on S, and the distances behind sigma_S."""
    members, between = fit.kinship()
    labels = fit.training.labels
    models, first = np.unique(labels["model"], return_index=True)
    family = labels["family"][first]
    one, other = np.triu_indices(len(models), 1)
    linkage = scipy.cluster.hierarchy.linkage(between[one, other], "average")
    shape = scipy.cluster.hierarchy.dendrogram(linkage, no_plot=True)
    variables = {
        "leaves": ("leaf", shape["leaves"]),
        "place": (("merge", "corner"), (np.array(shape["icoord"]) - 5) / 10),  # leaves at 0, 1...
        "distance": (("merge", "corner"), shape["dcoord"]),
        "between_members": ("model_with_members", members),
        "between_models": ("pair", between[one, other]),
        "related": ("pair", (family[one] == family[other]).astype(np.int8)),
    }
    return xr.Dataset(
        variables, {"model": models, "family": ("model", family)}, {"sigma_s": fit.sigma_s}
    )
