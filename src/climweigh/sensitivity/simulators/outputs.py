"""A simulator's outputs on a grid of parameters, one at a time so that the grid may be large."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError, about
from climweigh.core.types import Array
from climweigh.inference.emulator import Emulator
from climweigh.inference.posterior import Grid
from climweigh.physics.diffusive import ZETTAJOULES, DiffusiveModel
from climweigh.sensitivity.simulators.observed import read_columns
from climweigh.sensitivity.simulators.series import first_year, operator, summed
from climweigh.sensitivity.simulators.settings import Diffusive, Polynomial, Simulator, Tabulated

Values = Grid | dict[str, Array]  #: of each parameter; they broadcast
MOST_WORK = 1_000_000_000  # grid points times values compared
MOST_RESPONSES = 20_000_000  # pairs of S and k times values, which are held in memory


@dataclass(frozen=True)
class Outputs:
    """Linear combinations of a simulator's outputs."""

    fields: Callable[[], Iterator[Array]]  #: each on the grid, in order
    inside: Array | bool = True  #: where the simulator is known
    emulator: Emulator | None = None


def simulate(
    simulator: Simulator, grid: Grid, wanted: Sequence[tuple[object, Array]], data: Data
) -> Outputs:
    """For each pair of an observable's settings and a matrix, the matrix times its values."""
    _check_work(simulator, grid, sum(len(matrix) for _, matrix in wanted))
    if isinstance(simulator, Tabulated):
        return _emulate(simulator, grid, wanted)
    return Outputs(partial(exact_outputs, simulator, grid, wanted, data))


def exact_outputs(
    simulator: Diffusive | Polynomial, values: Values, wanted: Sequence[tuple], data: Data
) -> Iterator[Array]:
    """Both simulators are sums of terms, each a coefficient times a response (..., output)."""
    if isinstance(simulator, Diffusive):
        terms = _diffusive_terms(simulator, values, wanted, data)
    else:
        terms = [
            (values[name], np.concatenate([m @ np.power(one.times, power) for one, m in wanted]))
            for name, power in simulator.powers.items()
        ]
    for index in range(terms[0][1].shape[-1]):
        yield np.asarray(sum(size * response[..., index] for size, response in terms))


def diffusive_model(simulator: Diffusive, values: Values) -> DiffusiveModel:
    """The model at these values of S and k."""
    constants = simulator.forcing_2x, simulator.depth, simulator.ocean_fraction
    return DiffusiveModel(values["S"], values["k"], *constants)


def forced_span(simulator: Diffusive, data: Data, first: int, last: int) -> tuple[int, int]:
    """From the first year of the forcing, when the model is at rest, to the last that is needed."""
    start = max(first_year(data, use) for use in simulator.uses())
    if not last - 3000 < start <= first:
        raise ClimweighError(
            f"The forcing starts in {start}, but {first}-{last} is compared. It must start by "
            f"{first}, and cover under 3,000 years."
        )
    return start, last


def _check_work(simulator: Simulator, grid: Grid, outputs: int) -> None:
    sizes = [(math.prod(grid.shape), MOST_WORK, "grid points")]
    if isinstance(simulator, Diffusive):
        sizes.append((grid["S"].size * grid["k"].size, MOST_RESPONSES, "pairs of S and k"))
    for count, most, what in sizes:
        if count * outputs > most:
            raise ClimweighError(
                f"{count:,} {what} times {outputs:,} values are over the limit of {most:,}. Use a "
                "larger `step`, or compare fewer values."
            )


def _diffusive_terms(
    simulator: Diffusive, values: Values, wanted: Sequence[tuple], data: Data
) -> list[tuple[Array, Array]]:
    years = [year for one, _ in wanted for year in one.span]
    start, end = span = forced_span(simulator, data, min(years), max(years))
    forcings = [(np.ones(()), summed(data, simulator.forcing, span))] if simulator.forcing else []
    for name, part in simulator.scaled.items():
        size = summed(data, part, part.reference).mean() if part.reference else 1.0
        if size == 0:
            raise ClimweighError(f"Forcing '{name}' is 0 in its `reference` years. Choose others.")
        forcings.append((values[name], summed(data, part, span) / size))
    weights = np.concatenate(
        [
            np.pad(matrix @ operator(one), [(0, 0), (one.span[0] - start, end - one.span[1])])
            for one, matrix in wanted
        ]
    )
    heat = np.concatenate([[one.of == "heat"] * len(matrix) for one, matrix in wanted])
    model = diffusive_model(simulator, values)
    responses = ((size, model.run(forcing, weights)) for size, forcing in forcings)
    return [(size, np.where(heat, ZETTAJOULES * r.heat, r.surface)) for size, r in responses]


def _emulate(simulator: Tabulated, grid: Grid, wanted: Sequence[tuple]) -> Outputs:
    names = list(grid.axes)
    sizes = [len(names), *(len(one.columns) for one, _ in wanted)]
    table = read_columns(simulator.table, names + [c for one, _ in wanted for c in one.columns])
    points, *groups = np.split(table, np.cumsum(sizes)[:-1], axis=1)
    outputs = np.hstack([group @ m.T for group, (_, m) in zip(groups, wanted, strict=True)])
    with about(str(simulator.table)):
        for name, column in zip(names, points.T, strict=True):
            if len(np.unique(column)) < 3:
                raise ClimweighError(
                    f"'{name}' takes under 3 values. Add runs, or leave it out of `parameters`."
                )
        emulator = Emulator(points, outputs)
        inside = emulator.inside(grid)
        if not inside.any():
            raise ClimweighError("no point of the grid lies among its runs. Check each `range`.")
    return Outputs(partial(emulator.fields, grid), inside, emulator)
