"""The simulators that a study can name, and their outputs at every point of a grid.

The outputs come one at a time, so that the grid may be large.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field, PositiveFloat, Tag

from climweigh.core.analysis import Data, Use
from climweigh.core.errors import ClimweighError, about, some
from climweigh.core.outcome import Evidence, Finding
from climweigh.core.settings import Settings, StudyPath, Years
from climweigh.core.types import Array
from climweigh.inference.emulator import Emulator
from climweigh.inference.posterior import Grid
from climweigh.physics.diffusive import ZETTAJOULES, DiffusiveModel
from climweigh.sensitivity.bayesian import Item
from climweigh.sensitivity.observables import (
    AnyObservable,
    ControlRuns,
    SeriesObservable,
    SeriesSum,
    first_year,
    operator,
    read_columns,
    summed,
    tagged_by,
)
from climweigh.sensitivity.parameters import Parameter, check_size, varying

MOST_OCEANS = 1_000_000  # pairs of S and k
MOST_WORK = 1_000_000_000  # grid points times values compared
MOST_RESPONSES = 20_000_000  # pairs of S and k times values, which are held in memory


class ScaledForcing(SeriesSum):
    """A forcing whose size is a parameter."""

    reference: Years | None = Field(
        None, description="The parameter is its mean over these years; by default, a multiplier."
    )


class DiffusiveSimulator(Settings):
    """The diffusive-ocean model. Its parameters are `S`, `k` and those in `scaled`."""

    forcing: SeriesSum | None = Field(
        None, description="The forcing that is taken as known, in W m-2."
    )
    scaled: dict[str, ScaledForcing] = Field(
        {}, description="Further forcings, by their parameters."
    )
    forcing_2x: PositiveFloat = Field(3.71, description="The forcing of doubled CO2, in W m-2.")
    depth: PositiveFloat = Field(75.0, description="The depth of the mixed layer, in m.")
    ocean_fraction: float = Field(
        0.71, gt=0, le=1, description="The ocean's share of the Earth's surface."
    )

    def uses(self) -> list[Use]:
        """The diagnostics that it reads, and of which data sets."""
        parts = [self.forcing, *self.scaled.values()]
        return [use for part in parts if part for use in part.uses()]


class TabulatedSimulator(Settings):
    """Any simulator, as a table of its runs."""

    table: StudyPath = Field(description="A row per run, a column per parameter and per output.")


class PolynomialSimulator(Settings):
    """A sum of parameters times powers of time."""

    powers: dict[str, Annotated[float, Field(ge=0, le=20)]] = Field(
        description="Each parameter's power of time."
    )


Simulator = Annotated[
    Annotated[DiffusiveSimulator, Tag("by default")]
    | Annotated[TabulatedSimulator, Tag("by table")]
    | Annotated[PolynomialSimulator, Tag("by powers")],
    tagged_by("table", "powers", default="by default"),
]


def check_match(
    simulator: Simulator,
    parameters: Mapping[str, Parameter],
    observables: Mapping[str, AnyObservable],
) -> None:
    """Refuse parameters or observables that are not this simulator's."""
    check_size(parameters)
    if not varying(parameters):
        raise ValueError("every parameter is fixed. Give at least one a `range`.")
    match simulator:
        case DiffusiveSimulator():
            wanted, key = ["S", "k", *simulator.scaled], "of"
            if not simulator.uses():
                raise ValueError("the simulator needs a `forcing`, a `table` or `powers`.")
        case PolynomialSimulator():
            wanted, key = list(simulator.powers), "times"
        case _:
            wanted, key = list(parameters), "columns"
    if sorted(parameters) != sorted(wanted):
        raise ValueError(f"the simulator's parameters are {some(wanted)}, not {some(parameters)}.")
    if key == "of":
        check_size({name: parameters[name] for name in ("S", "k")}, most=MOST_OCEANS)
        if parameters["S"].axis()[0] <= 0 or parameters["k"].axis()[0] < 0:
            raise ValueError("S must be above 0, and k at least 0. Raise the start of the range.")
    for name, observable in observables.items():
        if not hasattr(observable, key):
            raise ValueError(f"with this simulator, observable '{name}' needs the key `{key}`.")


def uses_of(
    simulators: Iterable[Simulator],
    observables: Iterable[AnyObservable],
    control: ControlRuns | None,
) -> list[Use]:
    """Everything that these read, each once."""
    parts: list[DiffusiveSimulator | SeriesSum | ControlRuns | None] = [control]
    parts += [one for one in simulators if isinstance(one, DiffusiveSimulator)]
    parts += [one.series for one in observables if isinstance(one, SeriesObservable)]
    return list(dict.fromkeys(use for part in parts if part for use in part.uses()))


Values = Grid | dict[str, Array]  #: of each parameter; they broadcast


@dataclass(frozen=True)
class SimulatorOutputs:
    """Linear combinations of a simulator's outputs."""

    fields: Callable[[], Iterator[Array]]  #: each on the grid, in order
    inside: Array | bool = True  #: where the simulator is known
    emulator: Emulator | None = None


def outputs_on_grid(
    simulator: Simulator, grid: Grid, wanted: Sequence[tuple], data: Data
) -> SimulatorOutputs:
    """The `exact_outputs` at every point of the grid, or an emulator's for a table of runs."""
    _check_work(simulator, grid, sum(len(matrix) for _, matrix in wanted))
    if isinstance(simulator, TabulatedSimulator):
        return _emulate(simulator, grid, wanted)
    return SimulatorOutputs(partial(exact_outputs, simulator, grid, wanted, data))


def exact_outputs(
    simulator: DiffusiveSimulator | PolynomialSimulator,
    values: Values,
    wanted: Sequence[tuple],
    data: Data,
) -> Iterator[Array]:
    """For each pair of an observable's settings and a matrix, the matrix times its values.

    Both simulators are sums of terms, each a coefficient times a response (..., output).
    """
    if isinstance(simulator, DiffusiveSimulator):
        terms = _diffusive_terms(simulator, values, wanted, data)
    else:
        terms = [
            (values[name], np.concatenate([m @ np.power(one.times, power) for one, m in wanted]))
            for name, power in simulator.powers.items()
        ]
    for index in range(terms[0][1].shape[-1]):
        yield np.asarray(sum(size * response[..., index] for size, response in terms))


def diffusive_model(simulator: DiffusiveSimulator, values: Values) -> DiffusiveModel:
    """The model at these values of S and k."""
    constants = simulator.forcing_2x, simulator.depth, simulator.ocean_fraction
    return DiffusiveModel(values["S"], values["k"], *constants)


def forced_span(
    simulator: DiffusiveSimulator, data: Data, first: int, last: int
) -> tuple[int, int]:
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
    if isinstance(simulator, DiffusiveSimulator):
        sizes.append((grid["S"].size * grid["k"].size, MOST_RESPONSES, "pairs of S and k"))
    for count, most, what in sizes:
        if count * outputs > most:
            raise ClimweighError(
                f"{count:,} {what} times {outputs:,} values are over the limit of {most:,}. Use a "
                "larger `step`, or compare fewer values."
            )


def _diffusive_terms(
    simulator: DiffusiveSimulator, values: Values, wanted: Sequence[tuple], data: Data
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


def _emulate(
    simulator: TabulatedSimulator, grid: Grid, wanted: Sequence[tuple]
) -> SimulatorOutputs:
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
    return SimulatorOutputs(partial(emulator.fields, grid), inside, emulator)


@dataclass(frozen=True)
class EmulatorError(Finding):
    """How far an emulator misses runs that are left out."""

    model: str  #: the base model's name, if there are several
    runs: int
    gridded: bool
    error: float  #: the RMS of its worst output, in SDs of the noise


@dataclass(frozen=True)
class GridOutsideRuns(Finding):
    """A share of the grid lies outside the simulator's runs, and has no probability."""

    share: float


def check_emulator(outputs: SimulatorOutputs, model: str = "") -> Iterator[Item]:
    """How well the simulator was emulated, if it was."""
    if not (emulator := outputs.emulator):
        return
    error = float(emulator.left_out_error().max())
    yield Evidence("emulator error", error, "left-out RMS", model)
    yield EmulatorError(model, len(emulator.points), emulator.gridded, error)
    if outside := 1 - float(np.mean(outputs.inside)):
        yield GridOutsideRuns(outside)
