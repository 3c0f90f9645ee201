"""Bayesian model weights with kernel dressing (Hargreaves et al. 2012).

A model's weight is the density of the observation about the mean of its members. That density
holds the measurement error, the real world's internal variability, and what is left of the
model's own in a mean of its m members: error^2 + variability^2 (1 + 1/m). The prediction is

    sum of w_i N(y_i, h),  with h = 1.06 SD(y) n^(-1/5) by default.

An observation with no uncertainty at all would match no model. The same rule then sets its width.

Runs that never cross keep their weight on "never", and the others' kernels stop at the record's
end. The probability of crossing at all is thus the weight of the runs that cross.
"""

from functools import cached_property

import numpy as np
import scipy
from pydantic import Field, NonNegativeFloat

from climweigh.core.arrays import varies
from climweigh.core.distribution import Distribution
from climweigh.core.types import Array
from climweigh.inference.draws import scale_mixture
from climweigh.methods.predictors import (
    Measured,
    member_covariance,
    scalar_predictors,
    with_variances,
)
from climweigh.validation.interface import Method, WeightedFit
from climweigh.validation.training import Observation, Training


class LikelihoodWeights(Method):
    """Each model weighted by how probable it makes the observation."""

    name = "likelihood"
    title = "likelihood weights"
    gives_weights = True
    cites = ("Hargreaves, Annan, Yoshimori and Abe-Ouchi 2012, GRL, doi:10.1029/2012GL053872",)

    bandwidth: NonNegativeFloat = Field(
        1.06, description="The kernel's SD, in units of the target's SD times n^(-1/5); 0 for none."
    )

    def fit(self, training: Training) -> "LikelihoodFit":
        training.require_models(2)
        return LikelihoodFit(training, self.bandwidth)


class LikelihoodFit(WeightedFit):
    """The weights, and a kernel on each run. A series or a map is weighted but not dressed."""

    def __init__(self, training: Training, bandwidth: float) -> None:
        super().__init__(training)
        runs = scalar_predictors(training)
        self.means = training.averaging @ runs
        self.internal = member_covariance(training, runs)
        self.fallback = 1.06 * _rule(self.means)
        self.crosses = np.isfinite(training.target.area_means)
        self.width = 0.0
        self._known: dict[object, tuple[Array, Array, Array]] = {}
        if len(training.target.area) == 1 and self.crosses.any():
            crossing = training if self.crosses.all() else training.subset(self.crosses)
            if crossing.n_models > 1:
                self.width = bandwidth * _rule(crossing.averaging @ crossing.target.values)[0]

    def weights(self, observation: Observation) -> Array:
        observed, members = Measured(observation, self.training), self.training.member_counts
        unit, precision, log_peaks = self._misses(observed)
        miss = (observed.value - self.means) / unit * (self.fallback > 0)
        log = log_peaks - np.einsum("mi,nmij,mj->nm", miss, precision, miss) / 2
        by_model = np.exp(log - log.max()).sum(axis=0)
        return np.asarray((by_model / by_model.sum() / members)[self.training.model_index])

    def _misses(self, observed: Measured) -> tuple[Array, Array, Array]:
        """The mixture of normals by which each model may miss an observation with these errors.

        That is each predictor's unit, the precisions (node, model, p, p) in those units, and the
        log densities (node, model) at their peaks.
        """
        if (key := (observed.key, *observed.dofs)) not in self._known:
            internal = with_variances(self.internal, observed.variability**2, observed.stated)
            unit = np.hypot(observed.error, np.sqrt(np.diag(internal)))
            error = np.where(unit > 1e-9 * self.fallback, observed.error, self.fallback)
            unit = np.maximum(np.maximum(unit, error), 1e-12 * np.abs(self.means).max(0) + 1e-150)
            scales, log_shares = scale_mixture(observed.dofs)
            measured = ((scales * error / unit) ** 2 + 1e-9)[:, None, :, None] * np.eye(len(unit))
            of_members = 1 + 1 / self.training.member_counts
            covariance = measured + np.multiply.outer(of_members, internal / np.outer(unit, unit))
            log_peaks = log_shares[:, None] - np.linalg.slogdet(covariance)[1] / 2
            self._known[key] = unit, np.linalg.inv(covariance), log_peaks
        return self._known[key]

    def predict(self, observation: Observation) -> Distribution:
        if not self.width:
            return super().predict(observation)
        grid, kernels = self._kernels
        weights = self.weights(observation)
        cumulative = weights[self.crosses] @ kernels
        cumulative = np.maximum.accumulate(cumulative - cumulative[0])
        if not self.crosses.all():
            grid = np.append(grid, [np.inf, np.inf])
            cumulative = np.append(cumulative, cumulative[-1] + [0, weights[~self.crosses].sum()])
        dressed = Distribution(grid[None], cumulative[None] / cumulative[-1])
        return dressed.clip(self.training.target.bounds)

    def parameters(self, observation: Observation | None) -> dict[str, float]:
        return {"kernel SD": self.width} if self.width else {}

    @cached_property
    def _kernels(self) -> tuple[Array, Array]:
        """A grid, and on it the cumulative probability (run, point) of each run's kernel."""
        values, end = self.training.target.values[self.crosses], self.training.target.censored_at
        last = min(values.max() + 5 * self.width, end)
        grid = np.linspace(values.min() - 5 * self.width, last, 401)
        within = scipy.special.ndtr((end - values) / self.width)
        return grid, scipy.special.ndtr((grid - values) / self.width) / within


def _rule(means: Array) -> Array:
    """The rule of thumb for a kernel's width, SD n^(-1/5), by column. It is 0 for a constant."""
    return np.asarray(varies(means) * means.std(axis=0, ddof=1) * len(means) ** -0.2)
