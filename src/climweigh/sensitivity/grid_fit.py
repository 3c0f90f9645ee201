"""A simulator's fit on a grid: the engine behind calibration, confirmation and the priors compared.

`simulate_whitened` gives the outputs in units of the observations' errors. `fit_on_grid` turns
their residuals into a likelihood and Jeffreys' prior.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.types import Array
from climweigh.inference.objective import Information
from climweigh.inference.posterior import Grid
from climweigh.sensitivity.observables import Measurement
from climweigh.sensitivity.simulators import Simulator, SimulatorOutputs, outputs_on_grid


class ErrorLaw(Protocol):
    """How probable a group of whitened residuals is, given the sum of their squares."""

    def log_likelihood(self, squares: Array) -> Array: ...


#: Residuals in units of their error, each on the grid, and the law that they follow together.
ResidualGroup = tuple[Iterable[Array], ErrorLaw]


@dataclass(frozen=True)
class WhitenedObservable:
    """An observable, the matrix that takes it to units of its error, and that error's law."""

    measurement: Measurement
    matrix: Array
    law: ErrorLaw

    @property
    def target(self) -> Array:
        """The observed values, in units of the error."""
        return np.asarray(self.matrix @ self.measurement.values)


def simulate_whitened(
    simulator: Simulator, grid: Grid, whitened: Sequence[WhitenedObservable], data: Data
) -> SimulatorOutputs:
    """A simulator's values of these observables, in units of their errors."""
    wanted = [(one.measurement.settings, one.matrix) for one in whitened]
    return outputs_on_grid(simulator, grid, wanted, data)


def residual_groups(
    outputs: SimulatorOutputs, whitened: Sequence[WhitenedObservable]
) -> Iterator[ResidualGroup]:
    """Each observable's residuals. They are computed as they are read, so read them in order."""
    fields = outputs.fields()
    for one in whitened:
        yield (field - value for value, field in zip(one.target, fields, strict=False)), one.law


@dataclass(frozen=True)
class GridFit:
    """How well a simulator fits the observations at every point of a grid."""

    log_likelihood: Array
    squares: Array  #: the sum of all squared residuals
    information: Information | None  #: the Fisher information, whose root is Jeffreys' prior


def fit_on_grid(grid: Grid, groups: Iterable[ResidualGroup], *, jeffreys: bool) -> GridFit:
    """The likelihood of independent groups of residuals, in one pass over them.

    Args:
        grid: The parameters' values.
        groups: The residuals, in units of their errors, and each group's law.
        jeffreys: Whether to find the Fisher information too. It is that of all residuals together,
            because the Jeffreys priors of the groups do not multiply.

    >>> from climweigh.inference.whitening import Misfit
    >>> grid = Grid({"x": np.array([0.0, 1.0, 2.0])})
    >>> fit_on_grid(grid, [([grid["x"] - 2], Misfit(1))], jeffreys=False).log_likelihood.tolist()
    [-2.0, -0.5, 0.0]
    """
    information = Information(grid) if jeffreys else None
    log, total = np.zeros(grid.shape), np.zeros(grid.shape)
    for residuals, law in groups:
        squares = np.zeros(grid.shape)
        for residual in residuals:
            if information:
                information.add(residual)
            squares += residual**2
        log += law.log_likelihood(squares)
        total += squares
    return GridFit(log, total, information)
