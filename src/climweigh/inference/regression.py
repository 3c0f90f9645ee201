"""The Bayesian regression of Renoult et al. 2020, in which the target predicts the observable.

    x = a y + b + N(0, sigma)

is fitted to the models, and the real world obeys the same law. The priors on a and b are normal, so
they are integrated out exactly, and the half-Cauchy sigma by quadrature. What remains is the
likelihood of the target y given an observed x. The observation never enters the fit. `Belief` is
the prior on the target that this likelihood updates.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike
from pydantic import Field, PositiveFloat

from climweigh.core.arrays import ROUNDING
from climweigh.core.distribution import Distribution, finite_moments, levels
from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.core.uncertain import Uncertain
from climweigh.inference.draws import scale_mixture
from climweigh.inference.likelihood import log_normal
from climweigh.inference.priors import Prior

WIDENING = 2  # the default prior's SD, in SDs of the models

VAGUE = 2.5  # the default priors' width, in SDs of the observable (per SD of the target)
NODES = 24  # of the quadrature over sigma


class NormalValue(Settings):
    """A value with a normal error."""

    mean: float = Field(description="The best estimate of the value.")
    sd: PositiveFloat = Field(description="The standard deviation of its error.")

    @property
    def uncertain(self) -> Uncertain:
        """The value and its error, for computing with."""
        return Uncertain(np.asarray(self.mean), self.sd)


class Coefficients(Settings):
    """Priors on x = a y + b + N(0, sigma). The defaults depend on neither units nor origins."""

    slope: NormalValue | None = Field(
        None, description=f"The prior on a. Default: 0 ± {VAGUE} SD(x) / SD(y)."
    )
    intercept: NormalValue | None = Field(
        None,
        description=f"The prior on b. Default: the line is mean(x) ± {VAGUE} SD(x) at mean(y).",
    )
    scatter: PositiveFloat | None = Field(
        None, description="The scale of the half-Cauchy prior on sigma. Default: SD(x)."
    )


@dataclass(frozen=True)
class Regression:
    """The posterior of the line x = level + rise (y - centre) / spread, at each node of sigma.

    Arrays are (node,), or (node, cell) if the target has cells.

    >>> line = Regression.fit([1, 2, 3, 4, 5], [2.1, 3.9, 6.0, 8.1, 9.9])
    >>> grid = np.linspace(0, 6, 61)
    >>> float(grid[line.log_likelihood(grid, 7.0, error=0.2).argmax()])
    3.5
    """

    centre: Array
    spread: Array
    log_weight: Array
    sigma: Array
    rise: Array
    level: Array
    covariance: tuple[Array, Array, Array]  #: of (rise, rise), (rise, level) and (level, level)

    @classmethod
    def fit(
        cls, target: ArrayLike, observable: ArrayLike, priors: Coefficients | None = None
    ) -> "Regression":
        """Fit to the models' target, (model,) or (model, cell), and their observable (model,)."""
        y, x = np.asarray(target, float), np.asarray(observable, float)
        if len(x) < 3:
            raise Unsuitable(f"the regression needs 3 models or more, and has {len(x)}")
        if x.std() <= ROUNDING * abs(x.mean()):
            raise Unsuitable("a predictor is constant across models")
        sample = _Sample(y, x, priors or Coefficients())
        # A coarse pass finds where sigma has any probability; the nodes are then put there.
        coarse = np.add.outer(np.linspace(-3, 9, 49), np.log(sample.squares / len(x)) / 2)
        held = sample.given(np.exp(coarse)).log_weight > -14
        low, high = np.where(held, coarse, np.inf).min(0), np.where(held, coarse, -np.inf).max(0)
        return sample.given(np.exp(np.linspace(low - 0.25, high + 0.25, NODES)))

    def means(self) -> dict[str, Array]:
        """The posterior means of a, b and sigma."""
        slope = self.rise / self.spread
        each = {"slope": slope, "intercept": self.level - slope * self.centre, "sigma": self.sigma}
        return {name: (np.exp(self.log_weight) * one).sum(axis=0) for name, one in each.items()}

    def log_likelihood(
        self,
        target: ArrayLike,
        observed: float,
        *,
        error: float = 0.0,
        dof: float = np.inf,
        inadequacy: ArrayLike = 0.0,
    ) -> Array:
        """The log density of the observation at each value of `target` (any cells last).

        `error` is the SD of the measurement, or its scale if `dof` makes it Student's t.
        `inadequacy` is the SD of whatever else sets the real world apart from the models' line.
        """
        log_weight, mean, sd = self._mixture(target, error, dof, inadequacy)
        return _log_sum(log_weight + log_normal(observed, mean, sd))

    def predictive(self, target: Array) -> Distribution:
        """A further model's observable at each value (point,) of a target that has one cell."""
        log_weight, mean, sd = (one.reshape(NODES, -1, 1) for one in self._mixture(target[:, None]))
        weight = np.exp(log_weight)
        centre, width = (weight * mean).sum(axis=0), (weight * sd).sum(axis=0)
        grid = centre + width * np.sinh(np.linspace(-3.5, 3.5, 301))
        return Distribution.from_density(grid, (weight * np.exp(log_normal(grid, mean, sd))).sum(0))

    def normal_score(self, target: ArrayLike, observed: float, **noise: Any) -> Array:
        """The standard normal value that is as far out as the observation, at each `target`.

        `noise` holds the keywords of `log_likelihood`.
        """
        log_weight, mean, sd = self._mixture(target, **noise)
        z = (observed - mean) / sd
        side = np.where((np.exp(log_weight) * np.tanh(z)).sum(axis=(0, 1)) > 0, -1, 1)
        nearer_tail = _log_sum(log_weight + scipy.special.log_ndtr(side * z))
        return np.asarray(side * scipy.special.ndtri_exp(nearer_tail))

    def _mixture(
        self, target: ArrayLike, error: float = 0, dof: float = np.inf, inadequacy: ArrayLike = 0
    ) -> tuple[Array, Array, Array]:
        """The observation's distribution: normals on (error's node, sigma's node, ...)."""
        u = (np.asarray(target, float) - self.centre) / self.spread
        between = (slice(None), *[None] * (u.ndim - self.centre.ndim))
        nodes = self.log_weight, self.sigma, self.rise, self.level, *self.covariance
        log_weight, sigma, rise, level, rr, rl, ll = (a[between] for a in nodes)
        variance = (rr * u + 2 * rl) * u + (ll + sigma**2 + np.square(inadequacy))
        scales, shares = (a.reshape(-1, *[1] * (u.ndim + 1)) for a in scale_mixture([dof]))
        return log_weight + shares, level + rise * u, np.sqrt(variance + (error * scales) ** 2)


class _Sample:
    """The models' least-squares line and the priors, both in terms of (rise, level)."""

    def __init__(self, y: Array, x: Array, priors: Coefficients) -> None:
        self.count, self.centre = len(x), np.asarray(y.mean(axis=0))
        self.spread = np.where(
            np.ptp(y, axis=0) > ROUNDING * np.abs(self.centre), y.std(axis=0), 1.0
        )
        self.level, sd = x.mean(), x.std()
        self.rise = (x - self.level) @ (y - self.centre) / self.spread / self.count
        self.squares = self.count * np.maximum(sd**2 - self.rise**2, 1e-12 * sd**2)
        self.scatter = priors.scatter or sd
        slope = priors.slope.uncertain if priors.slope else None
        vague = Uncertain(self.level, VAGUE * sd)
        intercept = priors.intercept.uncertain if priors.intercept else vague
        rise = slope.value * self.spread if slope else 0.0
        variance = (slope.error * self.spread if slope else VAGUE * sd) ** 2
        lever = self.centre / self.spread if priors.intercept else 0.0  # level = b + lever rise
        self.misfit = self.rise - rise, self.level - intercept.value - lever * rise
        self.prior = variance, lever, intercept.error**2

    def given(self, sigma: Array) -> Regression:
        """The posterior at these nodes, which are evenly spaced in log sigma."""
        noise = sigma**2 / self.count  # of each least-squares coefficient
        (variance, lever, own), (of_rise, of_level) = self.prior, self.misfit
        rr, rl, ll = variance + noise, lever * variance, own + lever**2 * variance + noise
        determinant = rr * (own + noise) + noise * lever**2 * variance
        pull_rise = (ll * of_rise - rl * of_level) / determinant
        pull_level = (rr * of_level - rl * of_rise) / determinant
        log = (
            (3 - self.count) * np.log(sigma)
            - np.log1p((sigma / self.scatter) ** 2)
            - (self.squares / sigma**2 + np.log(determinant)) / 2
            - (of_rise * pull_rise + of_level * pull_level) / 2
        )
        shrink = noise**2 / determinant
        return Regression(
            self.centre,
            self.spread,
            log - _log_sum(log[None]),
            sigma,
            self.rise - noise * pull_rise,
            self.level - noise * pull_level,
            (noise - shrink * ll, shrink * rl, noise - shrink * rr),
        )


def _log_sum(logs: Array) -> Array:
    """`logsumexp` over the first two axes, several times quicker than SciPy's at these sizes."""
    peak = logs.max(axis=(0, 1))
    return np.asarray(peak + np.log(np.exp(logs - peak).sum(axis=(0, 1))))


@dataclass(frozen=True)
class Belief:
    """A prior on each cell of the target, and the grid on which to update it."""

    centre: Array
    width: Array
    stated: Prior | None = None  #: without it, the prior is N(centre, width)

    @classmethod
    def of(cls, prior: Prior | None, mean: Array, sd: Array) -> Self:
        """The stated prior, or the default for models with this mean and SD."""
        if prior is None:
            return cls(mean, WIDENING * sd)
        if not prior.proper:
            raise ClimweighError(
                "The prior of a Bayesian constraint cannot be `flat`: the likelihood falls too "
                "slowly for a posterior to exist. Use `uniform`, with `lower` and `upper`."
            )
        low, centre, high = prior.quantile([0.16, 0.5, 0.84])
        return cls(np.full_like(mean, centre), np.full_like(mean, (high - low) / 2), prior)

    def grid(self, precision: Array, pull: Array) -> Array:
        """A grid (point, cell) that is fine both under the prior and where the posterior will be.

        The log likelihood is roughly `pull` y - `precision` y^2 / 2.
        """
        count = 241 if len(self.centre) == 1 else 101
        total = precision + self.width**-2.0
        centre = (pull + self.centre / self.width**2) / total
        if self.stated:
            under = self.stated.quantile(levels(count))[:, None] + np.zeros_like(centre)
            ends = self.stated.quantile([0, 1])
            support = np.where(np.isfinite(ends), under[[0, -1], 0], ends)
        else:
            under = self.centre + np.outer(np.linspace(-5, 5, count // 3), self.width)
            support = np.array([-np.inf, np.inf])
        near = np.clip(centre, *support) + np.outer(np.sinh(np.linspace(-4, 4, count)), total**-0.5)
        return np.sort(np.vstack([under, np.clip(near, *support)]), axis=0)

    def log_density(self, grid: Array) -> Array:
        """The log density of the prior."""
        if self.stated:
            return self.stated.log_density(grid)
        return log_normal(grid, self.centre, self.width)

    def moments(self, constraints: int) -> int:
        """How many moments the posterior has. Each likelihood falls as 1 / |y| far out."""
        if not self.stated:
            return 2
        near, far = np.abs(
            self.stated.quantile([[1e-6, 1 - 1e-6], [1e-8, 1 - 1e-8]]) - self.centre[0]
        )
        growth = np.log((far / near).max())  # log(100) / a, if the tail holds |y|^-a
        return finite_moments(np.log(100) / max(growth, 1e-9) + constraints - 0.01)
