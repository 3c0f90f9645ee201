"""Weights that carry a constrained distribution over to the models.

With z = (y - m) / s, for the mean m and the SD s of that distribution, and the runs' votes p:

    w is proportional to p exp(a z + b (z^2 - 1))

where a and b minimise log sum p exp(...) + 0.01 (a^2 + b^2). That is the least change to the votes
that matches mean and variance. The penalty keeps it finite where the models cannot reach those.
For a series or a map, y is the mean over its cells.
"""

from collections.abc import Callable, Sequence
from itertools import groupby, pairwise
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr, field_validator

from climweigh.core.distribution import Distribution, standard_quantiles
from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.core.outcome import Finding
from climweigh.core.types import Array
from climweigh.methods.calibrated import Calibrated
from climweigh.methods.trajectory import Trajectory
from climweigh.validation.findings import Match
from climweigh.validation.interface import Fit, Method, WeightedFit
from climweigh.validation.training import Observation, Training

PENALTY = 0.01
SHARPEST = 1e-3  # of the models' range: the narrowest distribution that is matched
#: The mean from three percentiles, as weights on them (Pearson and Tukey 1965).
THREE_POINTS = np.array([0.185, 0.63, 0.185])
EVEN_LEVELS = (np.arange(1000) + 0.5) / 1000  # whose quantiles stand for a distribution


def default_leader(*, has_predictors: bool) -> Method:
    """The method that is followed if no other is given."""
    return Calibrated() if has_predictors else Trajectory()


class Matched(Method):
    """Weights that give the models the mean and the SD of the headline, or of a stated range."""

    name = "matched"
    title = "matched weights"
    cites = ("Matched weights and subsets: climweigh itself (docs/methods/subsets.md)",)
    gives_weights = True
    follows_leader = True
    of_target = ("range",)

    range: Annotated[list[float], Field(min_length=2, max_length=3)] | None = Field(
        None,
        description="Match this range of the target, such as the IPCC's, and not the headline: "
        "[low, high] or [low, median, high].",
    )
    level: float = Field(0.9, gt=0, lt=1, description="The probability within `range`.")

    votes: Literal["family", "between", "model"] = Field(
        "between",
        description="The votes that are tilted: one per family, one per model, or between those, "
        "where a family of four counts twice.",
    )

    _leader: tuple[Method, Callable[[Training], Fit]] | None = PrivateAttr(None)

    @field_validator("range")
    @classmethod
    def _ascends(cls, values: list[float] | None) -> list[float] | None:
        if values and any(later <= earlier for earlier, later in pairwise(values)):
            raise ValueError(f"the range {values} does not ascend. Write [low, high].")
        return values

    @property
    def needs_observation(self) -> bool:  # type: ignore[override]
        return self.range is None

    @property
    def needs_predictors(self) -> bool:
        return False

    @property
    def takes_censored_predictors(self) -> bool:
        return True  # the method that it follows decides

    @property
    def why_untestable(self) -> str:
        reason = "its stated range is about the real world, so withheld models cannot test it"
        return reason if self.range else ""

    def following(self, leader: Method, fit: Callable[[Training], Fit]) -> Self:
        bound = self.model_copy()
        bound._leader = leader, fit
        return bound

    def require_possible(self, training: Training) -> None:
        values = training.target.capped().area_means
        if self.range and not (self.range[0] < values.max() and self.range[-1] > values.min()):
            raise ClimweighError(
                f"The range {self.range[0]:g} to {self.range[-1]:g} of {self.name} lies outside "
                f"all models, which have {values.min():.3g} to {values.max():.3g}. No weights can "
                "match it. Give it in the target's units and from its baseline."
            )

    def fit(self, training: Training) -> "MatchedFit":
        return MatchedFit(training, self)

    def leading_fit(self, training: Training) -> Fit:
        """The method that it follows, fitted to the mean of the target."""
        default = default_leader(has_predictors=bool(training.predictors))
        leader, fit_of = self._leader or (default, default.fit_if_suitable)
        if not leader.needs_observation:
            raise Unsuitable(
                f"it follows the headline, and {leader.name} uses no observation. Choose another "
                "`headline`, or state a `range`"
            )
        fit = fit_of(training)
        if len(training.target.area) == 1:
            return fit
        whole = training.of_mean_target()
        return fit.with_target(whole.target) or leader.fit_if_suitable(whole)


class MatchedFit(WeightedFit):
    """The votes, tilted for each observation."""

    def __init__(self, training: Training, settings: Matched) -> None:
        super().__init__(training)
        self.settings, self.values = settings, training.target.capped().area_means
        share = {"family": 1, "between": 0.5, "model": 0}[settings.votes]
        votes = training.group_votes("family") ** share * training.votes ** (1 - share)
        self.votes = votes / votes.sum()
        self.leader = None if settings.range else settings.leading_fit(training)

    def weights(self, observation: Observation) -> Array:
        return self.matched([observation], exactly=True)[0]

    def predict_each_for_scoring(self, observations: Sequence[Observation]) -> list[Distribution]:
        values = self.training.target.values.T
        return [Distribution.from_sample(values, one) for one in self.matched(observations)]

    def findings(self, observation: Observation | None) -> list[Finding]:
        if observation is None and self.leader:
            return []
        (wanted,) = self._wanted([observation or {}], exactly=True)
        weights = tilted(self.values, self.votes, wanted[None])[0]
        mean = float(weights @ self.values)
        sd = float(np.sqrt(weights @ (self.values - mean) ** 2))
        size = float(1 / np.square(np.bincount(self.training.model_index, weights)).sum())
        return [
            Match(float(wanted[0]), float(wanted[1]), mean, sd, size, stated=self.leader is None)
        ]

    def matched(self, observations: Sequence[Observation], *, exactly: bool = False) -> Array:
        """The matched weights (observation, run).

        Unless they are wanted `exactly`, they match the leader's coarser predictions for scoring.
        """
        return tilted(self.values, self.votes, self._wanted(observations, exactly=exactly))

    def _wanted(self, observations: Sequence[Observation], *, exactly: bool) -> Array:
        """(observation, 2): the mean and the SD to be matched."""
        if stated := self.settings.range:
            mean = THREE_POINTS @ stated if len(stated) == 3 else np.mean(stated)
            reach = standard_quantiles((1 + self.settings.level) / 2)
            sd = (stated[-1] - stated[0]) / 2 / reach
            if np.isfinite(end := self.training.target.censored_at):  # as the runs' values stop
                sample = np.minimum(mean + sd * standard_quantiles(EVEN_LEVELS), end)
                mean, sd = sample.mean(), sample.std()
            return np.tile([mean, sd], (len(observations), 1))
        assert self.leader
        predict = self.leader.predict_each_for_scoring
        predictions = map(self.leader.predict, observations) if exactly else predict(observations)
        alike = groupby(predictions, lambda one: one.layout)
        stacks = (Distribution.stack(list(group))[:, 0] for _, group in alike)
        return np.concatenate([_moments(one, self.training.target.censored_at) for one in stacks])


def _moments(distribution: Distribution, end: float) -> Array:
    """The mean and the SD (case, 2), with "never" counted as the record's `end`.

    If the tails are too heavy to have them, they are read from percentiles.
    """
    if np.isfinite(end):
        distribution = distribution.clip((None, end))
    if distribution.moments < 2:
        low, median, high = distribution.quantile([0.05, 0.5, 0.95])
        return np.column_stack([median, (high - low) / 2 / standard_quantiles(0.95)])
    return np.column_stack([distribution.mean(), distribution.sd()])


def tilted(values: Array, votes: Array, wanted: Array) -> Array:
    """Weights (case, run) near the `votes` that give `values` each `wanted` mean and SD.

    >>> tilted(np.array([-1.0, 1.0]), np.array([0.5, 0.5]), np.array([[0.0, 1.0]])).tolist()
    [[0.5, 0.5]]
    """
    sd = np.maximum(wanted[:, 1:], max(SHARPEST * np.ptp(values), 1e-100))
    z = (values - wanted[:, :1]) / sd
    terms, log_votes = np.stack([z, z**2 - 1], axis=-1), np.log(votes)

    def cost_and_weights(tilt: Array) -> tuple[Array, Array]:
        logs = log_votes + (terms @ tilt[..., None])[..., 0]
        weights = np.exp(logs - (largest := logs.max(axis=1, keepdims=True)))
        total = weights.sum(axis=1, keepdims=True)
        return (largest + np.log(total))[:, 0] + PENALTY * (tilt**2).sum(axis=1), weights / total

    tilt, reach = np.zeros((len(z), 2)), np.ones((len(z), 1))
    cost, weights = cost_and_weights(tilt)
    for _ in range(500):  # Newton's method, with shorter steps wherever one fails to descend
        means = (weights[:, None] @ terms)[:, 0]
        centred = terms - means[:, None]
        curvature = (centred.mT * weights[:, None]) @ centred + 2 * PENALTY * np.eye(2)
        step = reach * np.linalg.solve(curvature, (means + 2 * PENALTY * tilt)[..., None])[..., 0]
        if (np.abs(terms @ step[..., None]).max(axis=(1, 2)) < 1e-7).all():
            break
        new_cost, new_weights = cost_and_weights(tilt - step)
        better = (new_cost < cost)[:, None]
        tilt, weights = np.where(better, tilt - step, tilt), np.where(better, new_weights, weights)
        cost, reach = (
            np.minimum(cost, new_cost),
            np.where(better, np.minimum(2 * reach, 1), reach / 4),
        )
    return weights
