"""Jeffreys' prior: how fast the whitened data change with the parameters."""

from itertools import combinations_with_replacement
from typing import Literal

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.inference.posterior import Grid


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
