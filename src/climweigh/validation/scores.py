"""Skill, from the trials of a perfect-model test. Each truth model counts once."""

from dataclasses import dataclass

import numpy as np

from climweigh.core.types import Array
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
            "correlation": _correlation(trials, votes),
        }


@dataclass(frozen=True)
class Skill:
    """One method's scores in a perfect-model test: a row of `skill.csv`."""

    method: str
    leave_out: str  #: what was withheld with each truth
    groups: int  #: how many independent groups were withheld in turn
    crps: float
    crpss: float
    crpss_p05: float
    crpss_p95: float
    coverage66: float
    coverage90: float
    width90: float
    correlation: float

    @classmethod
    def of(cls, method: str, trials: Trials, baseline: Trials, training: Training) -> "Skill":
        """The scores of `skill`, with the names of what was tested and how."""
        scores = {name: float(one) for name, one in skill(trials, baseline, training).items()}
        groups = len(set(training.labels[training.protocol.unit]))
        return cls(method, training.protocol.leave_out, groups, **scores)


def _correlation(trials: Trials, votes: Array) -> Array:
    """It is 0 if the predictions are all the same, as when every median is "never"."""
    centres = trials.predicted[:, None] if trials.centres is None else trials.centres
    x, weights = (np.repeat(one, centres.shape[1]) for one in (trials.truth, votes))
    y, weights = np.concatenate(centres), weights / centres.shape[1]
    x, y = x - weights @ x, y - weights @ y
    spread = np.sqrt((weights @ x**2) * (weights @ y**2))
    return np.asarray((weights * x) @ y / np.where(spread > 0, spread, np.inf))
