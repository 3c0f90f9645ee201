"""A simulator on a grid: the engine behind calibration, confirmation and the priors compared.

A study names a simulator and its parameters. `simulate_whitened` gives its outputs at every point
of their grid, one output at a time so that the grid may be large. `fit_on_grid` turns their
residuals into a likelihood and Jeffreys' prior, and the functions after it describe the posterior.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Protocol, Self

import numpy as np
from pydantic import Field, PositiveFloat, Tag, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.distribution import Bounds, Distribution
from climweigh.core.errors import ClimweighError, about, some
from climweigh.core.outcome import PERCENTILES, Estimate, Evidence, Finding
from climweigh.core.settings import Settings, StudyPath, Years
from climweigh.core.types import Array
from climweigh.inference.emulator import Emulator
from climweigh.inference.limits import check_limits
from climweigh.inference.objective import Information, confidence_limits
from climweigh.inference.posterior import Grid, Posterior, widths
from climweigh.physics.diffusive import ZETTAJOULES, DiffusiveModel
from climweigh.sensitivity.bayesian import Item
from climweigh.sensitivity.observables import (
    AnyObservable,
    ControlRuns,
    Measurement,
    SeriesObservable,
    SeriesSum,
    first_year,
    operator,
    read_columns,
    summed,
    tagged_by,
)

MOST_POINTS = 10_000_000  # of a grid
MOST_PARAMETERS = 12

MOST_OCEANS = 1_000_000  # pairs of S and k
MOST_WORK = 1_000_000_000  # grid points times values compared
MOST_RESPONSES = 20_000_000  # pairs of S and k times values, which are held in memory
COARSE, UNRESOLVED = 0.8, 0.99  # the probability on two neighbouring points of an axis


class Parameter(Settings):
    """The values that one parameter takes."""

    range: tuple[float, float] | None = Field(None, description="The lowest and highest value.")
    step: PositiveFloat | None = Field(
        None, description="The spacing of its values; by default the range has 60 steps."
    )
    value: float | None = Field(None, description="Fix it at this value, whatever its range.")
    bounds: Bounds = Field(
        (None, None), description="Physical limits, such as [0, null]. The grid may end on them."
    )
    units: str = Field("", description="The parameter's units.")
    label: str = Field("", description="The parameter's name in figures.")
    thresholds: list[float] = Field([], description="Report the probability above each of these.")

    @model_validator(mode="after")
    def _has_values(self) -> Self:
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError(f"range is {list(self.range)}. Write [lowest, highest].")
        low, high = self.bounds
        for end in self.range or ():
            if (low is not None and end < low) or (high is not None and end > high):
                raise ValueError(f"the range ends at {end:g}, which is beyond its `bounds`.")
        if not self.count:
            raise ValueError("give a `range`, or fix it with `value`.")
        if self.range and self.value is None and self.count < 3:
            raise ValueError(f"a step of {self.step:g} leaves under 3 points. Make it smaller.")
        return self

    @property
    def count(self) -> int:
        """How many values it takes."""
        if self.value is not None or self.range is None:
            return int(self.value is not None)
        steps = (self.range[1] - self.range[0]) / self.step if self.step else 60
        return round(min(steps, 1e15)) + 1

    def axis(self) -> Array:
        """Its values, ascending. The step is adjusted to end on the range's end."""
        if self.value is not None or self.range is None:
            return np.array([self.value], float)
        return np.linspace(*self.range, self.count)


def check_size(parameters: Mapping[str, Parameter], most: int = MOST_POINTS) -> None:
    """Refuse a grid that would not fit in memory."""
    if len(parameters) > MOST_PARAMETERS:
        raise ValueError(f"{len(parameters)} parameters are over the limit of {MOST_PARAMETERS}.")
    points = math.prod(parameter.count for parameter in parameters.values())
    if points > most:
        raise ValueError(
            f"a grid of {points:,} points is over the limit of {most:,}. Use a larger `step`."
        )


def grid_of(parameters: Mapping[str, Parameter]) -> Grid:
    """Every combination of the parameters' values."""
    return Grid({name: parameter.axis() for name, parameter in parameters.items()})


def varying(parameters: Mapping[str, Parameter]) -> list[str]:
    """The names of the parameters that are not fixed."""
    return [name for name, parameter in parameters.items() if parameter.count > 1]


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
    _check_work(simulator, grid, sum(len(one.matrix) for one in whitened))
    if isinstance(simulator, TabulatedSimulator):
        return _emulate(simulator, grid, wanted)
    return SimulatorOutputs(partial(exact_outputs, simulator, grid, wanted, data))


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


def parameter_estimate(
    marginal: Distribution, name: str, parameter: Parameter, method: str, *, headline: bool = False
) -> Estimate:
    """The estimate of a parameter from its marginal posterior."""
    return Estimate.of(
        marginal,
        method=method,
        quantity=name,
        units=parameter.units,
        label=parameter.label,
        headline=headline,
    )


def describe_marginal(
    marginal: Distribution, name: str, parameter: Parameter, method: str, *, headline: bool
) -> list[Item]:
    """A parameter's estimate, its tail probabilities, and the bounds that its range sets."""
    checked = check_limits(marginal, quantity=name, method=method, natural=parameter.bounds)
    found = parameter_estimate(checked.marginal, name, parameter, method, headline=headline)
    return [*checked.evidence, *checked.findings, found, *found.tails(parameter.thresholds)]


def profile_limits(profile: Array, parameter: Parameter, levels: Iterable[float]) -> list[float]:
    """Confidence limits. One that the grid does not reach is infinite, or the physical bound."""
    low, high = parameter.bounds
    limits = confidence_limits(parameter.axis(), profile, levels)
    return list(np.clip(limits, -np.inf if low is None else low, high).tolist())


def profile_estimate(
    profile: Array, name: str, parameter: Parameter, *, headline: bool
) -> Estimate:
    """A parameter's confidence intervals, from its log profile likelihood."""
    limits: dict[str, Any] = dict(
        zip(PERCENTILES, profile_limits(profile, parameter, PERCENTILES.values()), strict=True)
    )
    return Estimate(
        method="profile",
        quantity=name,
        units=parameter.units,
        label=parameter.label,
        kind="confidence interval",
        headline=headline,
        **limits,
    )


@dataclass(frozen=True)
class CoarseGrid(Finding):
    """Two neighbouring points of a parameter's axis hold most of the probability."""

    parameter: str
    near: float
    share: float

    def __str__(self) -> str:
        """The finding in words. It is worded here because `check_step` also raises it."""
        return (
            f"Two points of the grid, near {self.parameter} = {self.near:.3g}, hold "
            f"{self.share:.0%} of the probability, so the grid does not resolve it. Use a smaller "
            "`step` or a `range` around that value, and check the observations' units."
        )


def check_step(posterior: Posterior, name: str) -> list[Finding]:
    """Refuse a posterior that an axis is too coarse for, and give a finding if it nearly is."""
    axis = posterior.grid.axes[name]
    mass = posterior.grid.integrate(posterior.density, keep=(name,)) * widths(axis)
    found = CoarseGrid(name, float(axis[mass.argmax()]), float((mass[1:] + mass[:-1]).max()))
    if found.share > UNRESOLVED:
        raise ClimweighError(str(found))
    return [found] if found.share > COARSE else []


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
