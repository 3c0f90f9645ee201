"""The pairs of ensembles in which one generation of models predicts another."""

import numpy as np

from climweigh.constraint.case import FEWEST_MODELS, Case, build_case
from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError, about
from climweigh.validation.training import Training


def generations(settings: Constraint, data: Data, case: Case) -> dict[str, Training]:
    """The runs of each generation by its name, with the same cells, units and observed errors.

    They are the analysis's own runs and those of `other_generation`, or else its own generations.
    """
    if other := settings.other_generation:
        with about(f"The other generation '{other}'"):
            return _with_other(other, settings, data, case)
    training, labels = case.training, case.training.labels["generation"]
    parts = {str(name): training.subset(labels == name) for name in np.unique(labels) if name}
    return {name: part for name, part in parts.items() if part.n_models >= FEWEST_MODELS}


def _with_other(other: str, settings: Constraint, data: Data, case: Case) -> dict[str, Training]:
    pooled = settings.model_copy(update={"ensemble": [*settings.ensemble, other]})
    training = build_case(pooled, data).training
    is_own = np.isin(training.labels["run"], case.training.labels["run"])
    if is_own.all() or training.subset(~is_own).n_models < FEWEST_MODELS:
        raise ClimweighError(
            f"It has {len(set(training.labels['model'][~is_own]))} usable model(s), and the test "
            f"needs at least {FEWEST_MODELS}. Choose an ensemble that has the predictors and the "
            "target, or remove `other_generation`."
        )
    parts = [training.subset(~is_own), training.subset(is_own)]
    names = [" and ".join(np.unique(part.labels["generation"])) for part in parts]
    if names[0] == names[1] or "" in training.labels["generation"]:
        names = [other, " and ".join(settings.ensemble)]
    return dict(zip(names, parts, strict=True))
