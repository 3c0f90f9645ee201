"""A smooth stand-in for a table of simulator runs: a Gaussian process for each output.

The kernel is a product of squared exponentials, one per parameter, on axes that are scaled to
[0, 1] and stretched towards one end. Length scales, stretches and each output's noise maximise the
marginal likelihood of some of the runs; the error is measured on the others. Noise is smoothed
away, because its slopes would inflate Jeffreys' prior most where that is smallest.

Runs on a full grid have a covariance with one Kronecker factor per parameter, so there may be
many. Scattered runs have a single factor.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import scipy

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.inference.posterior import Grid

MOST_SCATTERED = 4000  # runs
MOST_TUNING = 160  # runs
NOISES = np.logspace(-10, 2, 37)  # the ratios of noise to signal variance that are tried


@dataclass(frozen=True)
class Kernel:
    """The correlation along one parameter."""

    low: float
    high: float
    log_length: float
    stretch: float  #: positive resolves the low end finely, negative the high end

    def __call__(self, first: Array, second: Array) -> Array:
        gap = np.subtract.outer(self._warp(first), self._warp(second))
        return np.asarray(np.exp(-0.5 * np.exp(-2 * self.log_length) * gap**2))

    def _warp(self, x: Array) -> Array:
        unit = np.clip((x - self.low) / (self.high - self.low), 0, 1)
        return np.log1p(np.expm1(self.stretch) * unit) / self.stretch if self.stretch else unit


class Emulator:
    """Gaussian processes fitted to `outputs` (run, output) at `points` (run, parameter)."""

    def __init__(self, points: Array, outputs: Array) -> None:
        order = np.lexsort(points.T[::-1])
        self.points, outputs = points[order], outputs[order]
        count, dimensions = points.shape
        self._levels = [np.unique(column) for column in points.T]
        distinct = len(np.unique(points, axis=0))
        self.gridded = dimensions > 1 and math.prod(map(len, self._levels)) == count == distinct
        _check_size(count, dimensions, self.gridded)
        self._tuning = np.zeros(count, bool)
        self._tuning[np.random.default_rng(0).permutation(count)[: count // 2][:MOST_TUNING]] = True
        self._mean = outputs[self._tuning].mean(axis=0)
        centred = outputs - self._mean
        self._kernels, noise = _tune(self.points[self._tuning], centred[self._tuning], self._levels)
        if self.gridded:
            factors = [k(x, x) for k, x in zip(self._kernels, self._levels, strict=True)]
        else:
            factors = [_covariance(self._kernels, self.points)]
        values, self._vectors = zip(*map(np.linalg.eigh, factors), strict=True)
        spectrum = reduce(np.multiply.outer, [np.maximum(each, 0) for each in values])
        self._precision = 1 / (spectrum[..., None] + noise)
        rotated = _apply([v.T for v in self._vectors], centred.reshape(self._precision.shape))
        self._solved = rotated * self._precision

    def fields(self, grid: Grid) -> Iterator[Array]:
        """Each output in turn, on a grid whose axes are the parameters in order."""
        known = self._levels if self.gridded else self.points.T
        cross = [
            k(*pair) for k, *pair in zip(self._kernels, grid.axes.values(), known, strict=True)
        ]
        coefficients = np.moveaxis(_apply(self._vectors, self._solved), -1, 0)
        for mean, weights in zip(self._mean, coefficients, strict=True):
            yield mean + (_apply(cross, weights) if self.gridded else _spread(cross, weights))

    def left_out_error(self) -> Array:
        """Each output's RMS error at runs withheld in turn, of those that the tuning never saw.

        On a grid, a run's neighbours in the same plane would give it away. So each inner plane is
        withheld whole, and the worst parameter counts.
        """
        errors = []
        for axis, vectors in enumerate(self._vectors):
            here = [vectors if i == axis else None for i in range(len(self._vectors))]
            diagonal = _apply([None if v is None else v**2 for v in here], self._precision)
            others = [None if i == axis else v for i, v in enumerate(self._vectors)]
            residual = _apply(others, _apply(here, self._solved) / diagonal)
            scored = ~self._tuning
            if self.gridded:
                scored &= ~np.isin(self.points[:, axis], self._levels[axis][[0, -1]])
            errors.append(np.sqrt(np.mean(residual.reshape(len(scored), -1)[scored] ** 2, axis=0)))
        return np.asarray(np.max(errors, axis=0))

    def inside(self, grid: Grid) -> Array:
        """Which points of the grid lie within the convex hull of the runs."""
        low, width = self.points.min(axis=0), np.ptp(self.points, axis=0)
        unit = [(grid[name] - a) / w for name, a, w in zip(grid.axes, low, width, strict=True)]
        inside = np.ones(grid.shape, bool)
        for x in unit:
            inside &= np.abs(x - 0.5) <= 0.5 + 1e-9
        if not self.gridded and len(unit) > 1:
            try:
                faces = scipy.spatial.ConvexHull((self.points - low) / width).equations
            except scipy.spatial.QhullError:
                raise ClimweighError("its parameters do not vary independently.") from None
            for *normal, offset in np.unique(faces.round(11), axis=0):
                inside &= sum(n * x for n, x in zip(normal, unit, strict=True)) <= 1e-9 - offset
        return inside


def _check_size(count: int, dimensions: int, gridded: bool) -> None:
    if count < 10 * dimensions:
        raise ClimweighError(
            f"{count} runs are too few for {dimensions} parameter(s). An emulator needs at least "
            f"{10 * dimensions}."
        )
    if count > MOST_SCATTERED and not gridded:
        raise ClimweighError(
            f"{count:,} runs are over the limit of {MOST_SCATTERED:,} for runs that do not fill a "
            "grid. Keep fewer, or complete the grid."
        )


def _covariance(kernels: Sequence[Kernel], points: Array) -> Array:
    return np.asarray(math.prod(k(x, x) for k, x in zip(kernels, points.T, strict=True)))


def _tune(points: Array, outputs: Array, levels: list[Array]) -> tuple[list[Kernel], Array]:
    """The kernels, and each output's ratio of noise to signal."""

    def kernels(settings: Array) -> list[Kernel]:
        pairs = settings.reshape(-1, 2)
        return [Kernel(x[0], x[-1], *pair) for x, pair in zip(levels, pairs, strict=True)]

    def deviance(settings: Array) -> Array:
        """The deviance (noise, output), with each output's variance profiled out."""
        values, vectors = np.linalg.eigh(_covariance(kernels(settings), points))
        spectrum = np.maximum(values, 0) + NOISES[:, None]
        squares = (1 / spectrum) @ (vectors.T @ outputs) ** 2
        return np.asarray(np.log(squares + 1e-300) + np.log(spectrum).mean(axis=1)[:, None])

    best = scipy.optimize.minimize(
        lambda settings: deviance(settings).min(axis=0).mean(),
        np.tile([-0.5, 0.0], len(levels)),
        method="L-BFGS-B",
        bounds=[(-3, 3), (-5, 5)] * len(levels),
        options={"eps": 1e-3, "maxiter": 30, "ftol": 1e-4},
    )
    return kernels(best.x), NOISES[deviance(best.x).argmin(axis=0)]


def _apply(matrices: Sequence[Array | None], values: Array) -> Array:
    """Multiply each leading axis by its matrix."""
    for axis, matrix in enumerate(matrices):
        if matrix is not None:
            values = np.moveaxis(np.tensordot(matrix, values, (1, axis)), 0, axis)
    return values


def _spread(cross: Sequence[Array], weights: Array) -> Array:
    """The sum over runs of a weight times the outer product of each axis's (point, run) kernel."""
    if len(cross) == 1:
        return np.asarray(cross[0] @ weights)
    if len(cross) == 2:
        return np.asarray((cross[0] * weights) @ cross[1].T)
    return np.stack([_spread(cross[1:], row * weights) for row in cross[0]])
