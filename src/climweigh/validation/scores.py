"""Skill, from the trials of a perfect-model test. Each truth model counts once."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from climweigh.core.distribution import standard_quantiles
from climweigh.core.types import Array
from climweigh.validation.perfect_model import Trials
from climweigh.validation.training import Training

#: Set on simulated noise in five families, to call it skilful in under 5% of trials.
#: `benchmarks/false_skill.py` checks it on other trials.
CHANCE = 0.6
FEWEST_GROUPS = 5  # with fewer, a method wins in every one by chance more than 5% of the time
TINY = 1e-150  # stands for a score of 0, which has no logarithm
PROMISING = 0.15  # a skill score above this is worth quoting, even if it could be chance
Advice = Literal["constrained", "both", "unweighted"]  #: the range to use


def skill(trials: Trials, baseline: Trials, training: Training) -> dict[str, Array]:
    """The numeric columns of `skill.csv`, against a baseline tested in the same folds.

    CRPSS = 1 - mean CRPS / the baseline's mean CRPS, and its range is that of `crpss_range`.
    """
    votes = training.truth_votes
    with np.errstate(invalid="ignore", divide="ignore"):
        low, high = crpss_range(trials.crps, baseline.crps, training)
        return {
            "crps": votes @ trials.crps,
            "crpss": 1 - (votes @ trials.crps) / (votes @ baseline.crps),
            "crpss_p05": low,
            "crpss_p95": high,
            "coverage66": votes @ trials.covered66,
            "coverage90": votes @ trials.covered90,
            "width90": votes @ (trials.upper - trials.lower),
            "correlation": _correlation(trials, votes),
        }


def skill_by_cell(trials: Trials, baseline: Trials, training: Training) -> dict[str, Array]:
    """Each cell's own skill with its range, and its coverage. The trials must have `by_cell`."""
    assert trials.by_cell
    assert baseline.by_cell
    (crps, covered), (reference, _), votes = trials.by_cell, baseline.by_cell, training.truth_votes
    with np.errstate(invalid="ignore", divide="ignore"):
        low, high = crpss_range(crps, reference, training)
        crpss = 1 - (votes @ crps) / (votes @ reference)
    return {"crpss": crpss, "crpss_p05": low, "crpss_p95": high, "coverage90": votes @ covered}


def crpss_range(crps: Array, baseline: Array, training: Training) -> tuple[Array, Array]:
    """The 5-95% range of the skill of `crps` (truth, ...) against the `baseline`'s.

    It is Student's t on log(1 - CRPSS), with the groups that were withheld together (whole models
    at least) as the independent units. The variance has two parts:

    - the jackknife's, from dropping each group's scores in turn;
    - (`CHANCE` / n)^2, for n effective groups. The folds share their training runs, so a chance
      correlation improves all of them alike, and no spread among their scores can show it.
    """
    groups = training.index(training.protocol.unit)[training.truths]
    count = groups.max() + 1
    if count < 2:
        return np.full(crps.shape[1:], -np.inf), np.ones(crps.shape[1:])
    votes = (groups == np.arange(count)[:, None]) * training.truth_votes  # (group, truth)
    weights = np.vstack([votes.sum(axis=0), votes.sum(axis=0) - votes])
    ours, theirs = (np.log(np.maximum(weights @ one, TINY)) for one in (crps, baseline))
    whole, *without = (ours.T - theirs.T).T
    chance = CHANCE * (votes.sum(axis=1) ** 2).sum() * (baseline.T != crps.T).any(axis=-1).T
    error = np.sqrt((count - 1) * np.var(without, axis=0) + chance**2)
    reach = standard_quantiles(0.95, count - 1) * error
    with np.errstate(over="ignore"):
        return 1 - np.exp(whole + reach), 1 - np.exp(whole - reach)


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
    #: The skill against what is already observed plus equal votes, and its 5% point.
    crpss_beyond: float = np.nan
    crpss_beyond_p05: float = np.nan

    @property
    def is_shown(self) -> bool:
        """Whether the test shows that the method beats the baseline."""
        return self.crpss_p05 > 0 and self.groups >= FEWEST_GROUPS

    @classmethod
    def of(cls, method: str, trials: Trials, baseline: Trials, training: Training) -> "Skill":
        """The scores of `skill`, with the names of what was tested and how."""
        scores = {name: float(one) for name, one in skill(trials, baseline, training).items()}
        groups = len(set(training.labels[training.protocol.unit]))
        return cls(method, training.protocol.leave_out, groups, **scores)

    def with_beyond(self, trials: Trials, observed: Trials, training: Training) -> "Skill":
        """Add `crpss_beyond`, the skill against the forecast whose trials are `observed`."""
        if not (trials.crps.any() or observed.crps.any()):  # as for a crossing that is past
            return replace(self, crpss_beyond=0.0, crpss_beyond_p05=0.0)
        if not observed.crps.any():  # all is known already, so nothing can be gained
            return self
        found = skill(trials, observed, training)
        return replace(
            self, crpss_beyond=float(found["crpss"]), crpss_beyond_p05=float(found["crpss_p05"])
        )


@dataclass(frozen=True)
class OwnSkill:
    """How a method fared in one region, on withheld models."""

    crpss: float
    coverage90: float
    crpss_p05: float
    groups: int  #: how many independent groups were withheld in turn


def advice(skill: OwnSkill | Skill | None) -> Advice:
    """Which range to use, given how the constraint fared on withheld models."""
    if not skill or skill.groups < FEWEST_GROUPS:
        return "unweighted"
    if skill.crpss_p05 > 0:
        return "constrained"
    return "both" if skill.crpss > PROMISING else "unweighted"


def _correlation(trials: Trials, votes: Array) -> Array:
    """The correlation of the predictions with the truths.

    It is 0 if the predictions are all the same, as when every median is "never".
    """
    centres = trials.predicted[:, None] if trials.centres is None else trials.centres
    x, weights = (np.repeat(one, centres.shape[1]) for one in (trials.truth, votes))
    y, weights = np.concatenate(centres), weights / centres.shape[1]
    x, y = x - weights @ x, y - weights @ y
    spread = np.sqrt((weights @ x**2) * (weights @ y**2))
    return np.asarray((weights * x) @ y / np.where(spread > 0, spread, np.inf))
