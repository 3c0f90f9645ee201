"""Skill, from the trials of a perfect-model test. Each truth model counts once."""

import numpy as np

from climweigh.core.types import Array, Row
from climweigh.validation.perfect_model import Trials
from climweigh.validation.training import Training


def skill(trials: Trials, baseline: Trials, training: Training) -> dict[str, Array]:
    """The numeric columns of `skill.csv`, against a baseline tested in the same folds.

    CRPSS = 1 - mean CRPS / the baseline's mean CRPS. Its range comes from resampling the groups
    that were withheld together (whole models at least), since their errors are not independent.
    """
    votes, protocol = training.truth_votes, training.protocol
    groups = training.index(protocol.unit)[training.truths]
    count = groups.max() + 1
    rng = np.random.default_rng(protocol.seed)
    resampled = rng.multinomial(count, np.full(count, 1 / count), protocol.bootstrap)
    weights = np.vstack([votes, resampled[:, groups] * votes])
    with np.errstate(invalid="ignore", divide="ignore"):
        crpss = 1 - ((weights @ trials.crps).T / (weights @ baseline.crps)).T
        low, high = np.quantile(crpss[1:], [0.05, 0.95], axis=0, method="inverted_cdf")
        return {
            "crps": votes @ trials.crps,
            "crpss": crpss[0],
            "crpss_p05": low,
            "crpss_p95": high,
            "coverage66": votes @ trials.covered66,
            "coverage90": votes @ trials.covered90,
            "width90": votes @ (trials.upper - trials.lower),
            "correlation": _correlation(trials.truth, trials.predicted, votes),
        }


def skill_row(trials: Trials, baseline: Trials, training: Training) -> Row:
    """`skill` as plain numbers."""
    return {name: float(score) for name, score in skill(trials, baseline, training).items()}


def _correlation(x: Array, y: Array, weights: Array) -> Array:
    x, y = x - weights @ x, y - weights @ y
    return np.asarray((weights * x) @ y / np.sqrt((weights @ x**2) * (weights @ y**2)))
