"""The one form in which every method and every estimate answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import scipy
from numpy.typing import ArrayLike

from climweigh.core.arrays import ROUNDING, running_totals
from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.core.types import Array

KNOTS = 513  # odd, so that the median is one
Bounds = tuple[float | None, float | None]


@lru_cache(maxsize=16)
def levels(count: int = KNOTS) -> Array:
    """Probabilities at which a continuous distribution is tabulated: 3e-7 to 1 - 3e-7."""
    shared = np.asarray(scipy.special.ndtr(np.linspace(-5, 5, count)))
    shared.flags.writeable = False
    return shared


@dataclass(frozen=True)
class Distribution:
    """A cumulative distribution that is linear between knots, over any leading dimensions.

    A repeated value is a jump, so a weighted sample and a density on a grid are the same thing,
    and their moments and scores are exact. Quantiles invert the CDF: for a sample, the smallest
    value whose cumulative weight reaches the level.

    Probability at infinity stands for "never", as for a crossing that does not come before the
    record ends. Quantiles there are infinite, and the mean and the SD do not exist.

    >>> Distribution.from_sample([1, 10, 100], [10, 10, 5]).quantile([0.25, 0.5, 0.75, 1]).tolist()
    [1.0, 10.0, 10.0, 100.0]
    """

    values: Array  #: (..., knot), ascending
    cumulative: Array  #: the same shape, from 0 to 1
    moments: int = 2  #: how many of mean and SD exist; heavy tails have fewer than a table shows

    def __post_init__(self) -> None:
        # NaN spreads to the last knot of a cumulative sum, and sorts last among values.
        if np.count_nonzero(np.isnan(self.values[..., -1]) | np.isnan(self.cumulative[..., -1])):
            raise Unsuitable("its arithmetic gives no number for these values")

    @classmethod
    def from_sample(cls, values: ArrayLike, weights: ArrayLike = 1.0) -> "Distribution":
        """Values along the last axis, with weights of any scale."""
        values, weights = np.asarray(values, float), np.asarray(weights, float)
        if np.isnan(values).any() or not (weights >= 0).all():
            raise ClimweighError("A sample needs values and non-negative weights without NaN.")
        order = values.argsort(axis=-1, kind="stable")
        if order.size == order.shape[-1] and weights.shape[-1:] == order.shape[-1:]:
            steps = weights.take(order.ravel(), -1)  # all the weights are for the same values
            steps = steps.reshape((1,) * (order.ndim - steps.ndim) + steps.shape)
        else:
            weights, order = np.broadcast_arrays(weights, order)
            steps = np.take_along_axis(weights, order, -1)
        cumulative = _accumulate(steps).repeat(2, -1)[..., 1:-1]
        knots = np.sort(values, axis=-1).repeat(2, -1)
        return cls(_spread_to(knots, cumulative.shape), cumulative)

    @classmethod
    def from_density(cls, grid: ArrayLike, density: ArrayLike) -> "Distribution":
        """A density of any scale on an ascending grid, integrated by the trapezoid rule."""
        grid, density = np.broadcast_arrays(np.asarray(grid, float), np.asarray(density, float))
        return cls(grid, _accumulate(np.diff(grid) * (density[..., 1:] + density[..., :-1])))

    @classmethod
    def from_quantiles(cls, values: ArrayLike, moments: int = 2) -> "Distribution":
        """A continuous distribution from its quantiles at `levels`, along the last axis."""
        values = np.asarray(values, float)
        return cls(values, _spread_to(_cumulative(values.shape[-1]), values.shape), moments)

    @classmethod
    def from_draws(cls, draws: ArrayLike, moments: int = 2) -> "Distribution":
        """A continuous distribution from many equally likely draws along the last axis."""
        ordered = np.sort(draws, axis=-1)
        ranks = (levels() * ordered.shape[-1]).astype(int)
        return cls.from_quantiles(ordered[..., ranks], moments)

    @classmethod
    def student(cls, centre: ArrayLike, scale: ArrayLike, dof: float = np.inf) -> "Distribution":
        """Student's t, or the normal distribution if `dof` is infinite."""
        standard = _student_table(dof)
        values = np.asarray(centre)[..., None] + np.asarray(scale)[..., None] * standard
        return cls.from_quantiles(values, finite_moments(dof))

    @classmethod
    def stack(cls, distributions: Sequence["Distribution"]) -> "Distribution":
        """Distributions that have the same `layout`, joined along a new first dimension."""
        values = np.stack([one.values for one in distributions])
        cumulative = np.stack([one.cumulative for one in distributions])
        return cls(values, cumulative, distributions[0].moments)

    @property
    def layout(self) -> tuple[tuple[int, ...], int]:
        """Its shape and its number of moments, which must agree for distributions to be stacked."""
        return self.values.shape, self.moments

    def __repr__(self) -> str:
        if self.values.ndim > 1:
            return f"<Distribution of {' x '.join(map(str, self.values.shape[:-1]))} values>"
        low, median, high = self.quantile([0.05, 0.5, 0.95])
        return f"<Distribution: median {median:.4g}, 5-95% {low:.4g} to {high:.4g}>"

    def __getitem__(self, index: int | slice | Array | tuple[int | slice, ...]) -> "Distribution":
        return replace(self, values=self.values[index], cumulative=self.cumulative[index])

    def transform(self, increasing: Callable[[Array], Array]) -> "Distribution":
        """The distribution of a non-decreasing function of the quantity."""
        return replace(self, values=increasing(self.values))

    def clip(self, bounds: Bounds) -> "Distribution":
        """Move the probability that lies beyond a physical bound on to the bound."""
        return self if bounds == (None, None) else self.transform(lambda x: np.clip(x, *bounds))

    def censor(self, end: float) -> "Distribution":
        """Move the probability that lies beyond the `end` of a record to "never".

        >>> Distribution.from_sample([2040, 2150]).censor(2100).quantile([0.5, 0.95]).tolist()
        [2040.0, inf]
        """
        if np.isinf(end):
            return self
        reached = self.cdf(end)[..., None]
        never = np.full((*reached.shape[:-1], 2), np.inf)
        values = [np.minimum(self.values, end), never]
        cumulative = [np.minimum(self.cumulative, reached), reached, np.ones_like(reached)]
        return replace(
            self, values=np.concatenate(values, -1), cumulative=np.concatenate(cumulative, -1)
        )

    def quantile(self, level: ArrayLike) -> Array:
        """Quantiles, with the levels' shape in front."""
        level = np.asarray(level, float)
        if not (possible := (level >= 0) & (level <= 1)).all():
            q = level[~possible][0]
            raise ClimweighError(f"The level {q:g} is not a probability from 0 to 1, such as 0.95.")
        level = level.reshape(level.shape + (1,) * (self.cumulative.ndim - 1))
        short = self.cumulative < np.maximum(level - ROUNDING, np.finfo(float).tiny)[..., None]
        return _interpolate(level, self.cumulative, self.values, _count(short))

    def cdf(self, value: ArrayLike) -> Array:
        """The probability of `value` or less. `value` broadcasts against the leading dimensions."""
        value = np.asarray(value, float)
        passed = _count(self.values <= value[..., None])
        inside = _interpolate(value, self.values, self.cumulative, passed)
        return np.where(passed == 0, 0.0, np.where(passed == self.values.shape[-1], 1.0, inside))

    def mean(self) -> Array:
        """The mean; NaN where it does not exist."""
        low, high = self._segments
        return self._expect((low + high) / 2, moment=1)

    def sd(self) -> Array:
        """The standard deviation (a sample's divisor is its total weight); NaN if none exists."""
        low, high = (end - self.mean()[..., None] for end in self._segments)
        with np.errstate(invalid="ignore"):  # at a "never" that has no weight
            return np.sqrt(self._expect((low**2 + low * high + high**2) / 3, moment=2))

    def crps(self, truth: ArrayLike, *, until: float = np.inf) -> Array:
        """The continuous ranked probability score: the integral of (F(x) - [x >= truth])^2.

        The integral stops at `until`, the end of the record. Without an end, the score of any
        prediction that is unsure about "never", or wrong about it, is infinite.

        >>> float(Distribution.from_sample([2060, np.inf]).crps(np.inf, until=2100))
        10.0
        """
        truth = np.asarray(truth, float)
        if np.isfinite(until):
            return self.clip((None, until)).crps(np.minimum(truth, until))
        if np.isposinf(self.values[..., -1]).any() or np.isposinf(truth).any():
            last = max(x[np.isfinite(x)].max(initial=0) for x in (self.values, truth))
            settled = np.abs(self.cdf(last) - np.isfinite(truth)) <= ROUNDING
            return np.where(settled, self.crps(truth, until=last), np.inf)
        # Each segment adds the integral of a line's square. The one with the truth is cut in two.
        beyond = self.values > truth[..., None]
        gap = self.cumulative - beyond
        widths = np.diff(self.values) * (beyond[..., :-1] == beyond[..., 1:])
        whole = _integrate_square(widths, gap[..., :-1], gap[..., 1:])
        low, high, start, end = _segment(self.values, self.cumulative, _count(~beyond))
        cut = np.clip(truth, low, high)
        at_cut = start + (end - start) * (cut - low) / np.where(high > low, high - low, 1)
        parts = [cut - low, high - cut], [start, at_cut - 1], [at_cut, end - 1]
        split = _integrate_square(*(np.stack(pair, -1) for pair in parts))
        return np.asarray(whole + split * ((low <= truth) & (truth < high)) + np.abs(truth - cut))

    @property
    def _segments(self) -> tuple[Array, Array]:
        return self.values[..., :-1], self.values[..., 1:]

    def _expect(self, per_segment: Array, moment: int) -> Array:
        mass = np.diff(self.cumulative)
        total = _dot(mass, np.where(mass > 0, per_segment, 0))
        return np.where(np.isfinite(total) & (moment <= self.moments), total, np.nan)


def standard_quantiles(probability: ArrayLike, dof: float = np.inf) -> Array:
    """Quantiles of Student's t, or of the standard normal if `dof` is infinite."""
    if np.isinf(dof):
        return np.asarray(scipy.special.ndtri(probability))
    return np.asarray(scipy.special.stdtrit(dof, probability))


@lru_cache(maxsize=64)
def _student_table(dof: float) -> Array:
    """`standard_quantiles` at `levels`. They are slow to find, so the lower half is mirrored."""
    lower = standard_quantiles(levels()[: KNOTS // 2], dof)
    return np.concatenate([lower, [0], -lower[::-1]])


@lru_cache(maxsize=8)
def _cumulative(count: int) -> Array:
    """`levels`, stretched to run from 0 to 1."""
    shared = _accumulate(np.diff(levels(count)))
    shared.flags.writeable = False
    return shared


def finite_moments(dof: float) -> int:
    """How many of mean and SD Student's t has."""
    return int(dof > 1) + int(dof > 2)


def _accumulate(steps: Array) -> Array:
    total = running_totals(steps)
    whole = total[..., -1:].copy()
    if not ((whole > 0) & (whole < np.inf)).all():
        raise Unsuitable("it gives no value a positive, finite probability")
    return np.divide(total, whole, out=total)


def _spread_to(knots: Array, shape: tuple[int, ...]) -> Array:
    """`np.broadcast_to`, without its cost for a single distribution."""
    return knots.reshape(shape) if knots.size == math.prod(shape) else np.broadcast_to(knots, shape)


def _dot(one: Array, other: Array) -> Array:
    return np.asarray(np.einsum("...k,...k->...", one, other))


def _integrate_square(widths: Array, start: Array, end: Array) -> Array:
    """The integral of the square of a function that is linear on each segment (..., segment)."""
    return np.asarray(_dot(widths * start, start + end) + _dot(widths * end, end)) / 3


def _count(passed: Array) -> Array:
    """The number of true values along the last axis, which must all come first.

    Finding the first false one is quicker than summing.
    """
    return np.where(passed[..., -1], passed.shape[-1], passed.argmin(-1))


def _segment(x: Array, y: Array, upper: Array) -> tuple[Array, Array, Array, Array]:
    """Both ends of `x`, then of `y`, on the segment that ends at knot `upper`, or the nearest."""
    upper = np.minimum(np.maximum(upper, 1), x.shape[-1] - 1)
    x, y = np.broadcast_arrays(x, y)
    rows = np.indices(x.shape[:-1], sparse=True)
    before, after = (*rows, upper - 1), (*rows, upper)
    return x[before], x[after], y[before], y[after]


def _interpolate(x: Array, known: Array, wanted: Array, upper: Array) -> Array:
    """Interpolate `wanted` to where `known` is `x`, on the segment that ends at knot `upper`."""
    x0, x1, y0, y1 = _segment(known, wanted, upper)
    with np.errstate(invalid="ignore", divide="ignore"):
        share = np.clip((x - x0) / (x1 - x0), 0, 1)
        return np.where(y0 == y1, y0, y0 + share * (y1 - y0))
