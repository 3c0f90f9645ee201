"""Inference without a prior of one's own: pivots, Jeffreys' prior and the profile likelihood.

A pivot z(x) of an observed quantity is standard normal at the true x. Its likelihood is
exp(-z^2 / 2), its noninformative prior is dz/dx, and its density is their product. Confusing the
first with the last changes the prior unnoticed.

Jeffreys' prior measures how fast such whitened data change with the parameters. The signed root of
the profile likelihood ratio gives confidence intervals, which need no prior at all.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Literal, Self

import numpy as np
import scipy

from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.core.uncertain import Uncertain
from climweigh.inference.posterior import Grid


class Pivot(ABC):
    """What was observed of one quantity."""

    @abstractmethod
    def z(self, x: Array) -> Array:
        """The pivot."""

    @abstractmethod
    def slope(self, x: Array) -> Array:
        """|dz/dx|."""

    @abstractmethod
    def redrawn(self, truth: float, noise: Array) -> Self:
        """What would be observed of this truth, given two standard normal errors (2, ...)."""

    def density(self, x: Array) -> Array:
        """The density that a paper would publish."""
        return np.asarray(np.exp(-0.5 * self.z(x) ** 2) * self.slope(x) / np.sqrt(2 * np.pi))


@dataclass(frozen=True)
class NormalPivot(Pivot):
    """An additive error."""

    estimate: Uncertain

    def z(self, x: Array) -> Array:
        return self.estimate.score(x)

    def slope(self, x: Array) -> Array:
        return np.full(np.shape(x), 1 / self.estimate.error)

    def redrawn(self, truth: float, noise: Array) -> Self:
        error = self.estimate.error
        return replace(self, estimate=Uncertain(truth + error * noise[0], error))


@dataclass(frozen=True)
class LognormalPivot(Pivot):
    """ln(x + shift) has a normal error."""

    median: float | Array  #: of x
    log_sd: float
    shift: float = 0.0

    def z(self, x: Array) -> Array:
        return np.asarray(
            (np.log(self._lifted(x)) - np.log(self.median + self.shift)) / self.log_sd
        )

    def slope(self, x: Array) -> Array:
        return 1 / (self._lifted(x) * self.log_sd)

    def redrawn(self, truth: float, noise: Array) -> Self:
        median = (truth + self.shift) * np.exp(self.log_sd * noise[0]) - self.shift
        return replace(self, median=median)

    def _lifted(self, x: Array) -> Array:
        return np.maximum(x + self.shift, 1e-30)


@dataclass(frozen=True)
class RatioPivot(Pivot):
    """Fieller's pivot for a ratio of two normals: the true denominator is profiled out."""

    top: float | Array
    top_sd: float
    bottom: float | Array
    bottom_sd: float

    def z(self, x: Array) -> Array:
        return (x * self.bottom - self.top) / self._spread(x)

    def slope(self, x: Array) -> Array:
        rise = self.bottom * self.top_sd**2 + x * (self.top * self.bottom_sd**2)
        return np.asarray(np.abs(rise) / self._spread(x) ** 3)

    def redrawn(self, truth: float, noise: Array) -> Self:
        top = truth * self.bottom + self.top_sd * noise[0]
        return replace(self, top=top, bottom=self.bottom + self.bottom_sd * noise[1])

    def _spread(self, x: Array) -> Array:
        return np.hypot(self.top_sd, x * self.bottom_sd)


@dataclass(frozen=True)
class RecoveredLikelihood:
    """A likelihood recovered from a density."""

    pivot: LognormalPivot
    error: float  #: the fit's largest error, as a share of the density's peak


def recover_likelihood(x: Array, density: Array) -> RecoveredLikelihood:
    """Bayes' theorem in reverse (Lewis 2014): fit a family whose noninformative prior is known.

    The family is the shifted lognormal, fitted by least squares to a density of any scale.
    """
    if len(x) < 5 or not (np.diff(x) > 0).all() or not (density >= 0).all() or not density.any():
        raise ClimweighError(
            "A density needs at least 5 points, at ascending values, none missing or negative."
        )
    low, middle, high = Distribution.from_density(x, density).quantile([0.16, 0.5, 0.84])
    width, density = (high - low) / 2, density / np.trapezoid(density, x)

    def family(fit: Array) -> LognormalPivot:
        median, spread, log_sd = middle + width * fit[0], width * np.exp(fit[1]), fit[2]
        return LognormalPivot(median, log_sd, spread / log_sd - median)

    def misfit(fit: Array) -> Array:
        fitted = family(fit).density(x)
        return np.asarray((fitted / np.trapezoid(fitted, x) - density) / density.max())

    bounds = [-3, -3, 1e-3], [3, 3, 3]
    best = scipy.optimize.least_squares(misfit, [0, 0, 0.2], bounds=bounds)
    return RecoveredLikelihood(family(best.x), float(np.abs(best.fun).max()))


def gradient(grid: Grid, field: Array) -> list[Array]:
    """Second-order differences along each axis that has more than one point."""
    field, slopes = np.broadcast_to(field, grid.shape), []
    for index, axis in enumerate(grid.axes.values()):
        if len(axis) > 1:
            steps = np.diff(axis)
            spacing = steps[0] if np.allclose(steps, steps[0], rtol=1e-9, atol=0) else axis
            order: Literal[1, 2] = 2 if len(axis) > 2 else 1
            slopes.append(np.gradient(field, spacing, axis=index, edge_order=order))
    return slopes


def jacobian(grid: Grid, first: Array, second: Array) -> Array:
    """The signed determinant of the map from two parameters to two quantities."""
    (a, b), (c, d) = gradient(grid, first), gradient(grid, second)
    return np.asarray(a * d - b * c)


class Information:
    """The Fisher information J'J on a grid, summed over whitened outputs one at a time.

    >>> grid = Grid({"x": np.linspace(0, 1, 3)})
    >>> information = Information(grid)
    >>> information.add(3 * grid["x"]), information.add(4 * grid["x"])
    (None, None)
    >>> np.exp(information.log_factor()).round(9).tolist()
    [5.0, 5.0, 5.0]
    """

    def __init__(self, grid: Grid) -> None:
        self.grid, self.outputs = grid, 0
        self.free = [name for name, axis in grid.axes.items() if len(axis) > 1]
        pairs = combinations_with_replacement(range(len(self.free)), 2)
        self._sums = {pair: np.zeros(grid.shape) for pair in pairs}

    def add(self, output: Array) -> None:
        """Take in one output whose error has unit variance."""
        slopes = gradient(self.grid, output)
        for (row, column), total in self._sums.items():
            total += slopes[row] * slopes[column]
        self.outputs += 1

    def log_factor(self) -> Array:
        """ln sqrt(det J'J), which converts a density of the data to one of the parameters."""
        if self.outputs < len(self.free):
            raise ClimweighError(
                f"{self.outputs} output(s) cannot determine {len(self.free)} parameters "
                f"({', '.join(self.free)}). Add observables, raise `truncation` or fix a parameter."
            )
        rest, log = dict(self._sums), np.zeros(self.grid.shape)
        for index, name in enumerate(self.free):  # Gaussian elimination, at all points at once
            pivot = rest[index, index]
            positive = pivot > 1e-13 * self._sums[index, index]
            if not positive.any():
                raise ClimweighError(
                    f"The outputs cannot tell '{name}' from the other parameters, or do not depend "
                    "on it. Add an observable that does, or fix it."
                )
            pivot = np.where(positive, pivot, 1)
            log += np.where(positive, 0.5 * np.log(pivot), -np.inf)
            for row, column in (pair for pair in self._sums if pair[0] > index):
                rest[row, column] = (
                    rest[row, column] - rest[index, row] * rest[index, column] / pivot
                )
        return log


def refined_maximum(log: Array) -> Array:
    """The maximum over the last axis: the top of a parabola through the best three points.

    >>> float(refined_maximum(-((np.arange(4.0) - 1.5) ** 2)))
    0.0
    """
    return _vertex(log)[1]


def profile_along(log: Array, axis: int) -> Array:
    """The log likelihood along one axis, maximised over each of the others in turn."""
    log = np.moveaxis(log, axis, 0)
    while log.ndim > 1:
        log = refined_maximum(log)
    return log


def signed_root(profile: Array) -> Array:
    """sign(x - best) sqrt(2 (max - profile)) along the last axis: standard normal at the truth."""
    place, top = _vertex(profile)
    side = np.sign(np.arange(profile.shape[-1]) - place[..., None])
    return np.asarray(side * np.sqrt(2 * (top[..., None] - profile)))


def confidence_limits(axis: Array, profile: Array, levels: Iterable[float]) -> list[float]:
    """Where the signed root reaches each level; infinite if it does not on the axis.

    The level 0.5 gives the peak. Where a level is crossed twice, the outer crossing counts.

    >>> x = np.linspace(-1, 3, 41)
    >>> np.round(confidence_limits(x, -0.5 * x**2, [0.05, 0.5, 0.95]), 3).tolist()
    [-inf, 0.0, 1.645]
    """
    known = np.isfinite(profile)
    axis, profile = axis[known], profile[known]
    root, limits = signed_root(profile), []
    for level in levels:
        goal = scipy.special.ndtri(level)
        if goal == 0:
            limits.append(float(np.interp(_vertex(profile)[0], np.arange(len(axis)), axis)))
            continue
        outward = 1 if goal > 0 else -1
        x, distance = axis[::outward], outward * root[::outward]
        last = np.flatnonzero(distance < abs(goal)).max(initial=0)
        pair = slice(last, last + 2)
        reached = last < len(x) - 1
        limits.append(
            float(np.interp(abs(goal), distance[pair], x[pair])) if reached else outward * np.inf
        )
    return limits


def _vertex(log: Array) -> tuple[Array, Array]:
    """The fractional index and the height of the maximum along the last axis."""
    best, last = log.argmax(axis=-1)[..., None], log.shape[-1] - 1
    before, top, after = (
        np.take_along_axis(log, np.clip(best + step, 0, last), -1)[..., 0] for step in (-1, 0, 1)
    )
    best = best[..., 0]
    inner = (best > 0) & (best < last) & np.isfinite(before + after)
    with np.errstate(invalid="ignore", divide="ignore"):
        slope = (after - before) / 2
        shift = np.where(inner & (slope != 0), slope / (2 * top - before - after), 0)
        return best + shift, top + np.where(inner, slope * shift / 2, 0)
