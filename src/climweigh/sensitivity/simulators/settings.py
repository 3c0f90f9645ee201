"""How a study names a simulator and what is observed of it."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Discriminator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    Tag,
    model_validator,
)

from climweigh.core.analysis import Use
from climweigh.core.errors import some
from climweigh.core.settings import Names, Settings, StudyPath, Years
from climweigh.sensitivity.records import RECORD
from climweigh.sensitivity.simulators.parameters import Parameter, check_size, varying

MOST_OCEANS = 1_000_000  # pairs of S and k
MOST_VALUES = 2000  # of one observable


class Sum(Settings):
    """An annual series: a sum of one data set's `series` diagnostics."""

    data: str = Field(description="An entry of `observations`.")
    add: Names = Field(min_length=1, description="The diagnostics to add up.")
    subtract: Names = Field([], description="The diagnostics to take away.")

    def uses(self) -> list[Use]:
        """What it reads."""
        return [(self.data, name) for name in self.add + self.subtract]


class Scaled(Sum):
    """A forcing whose size is a parameter."""

    reference: Years | None = Field(
        None, description="The parameter is its mean over these years; by default, a multiplier."
    )


class Diffusive(Settings):
    """The diffusive-ocean model. Its parameters are `S`, `k` and those in `scaled`."""

    forcing: Sum | None = Field(None, description="The forcing that is taken as known, in W m-2.")
    scaled: dict[str, Scaled] = Field({}, description="Further forcings, by their parameters.")
    forcing_2x: PositiveFloat = Field(3.71, description="The forcing of doubled CO2, in W m-2.")
    depth: PositiveFloat = Field(75.0, description="Of the mixed layer, in m.")
    ocean_fraction: float = Field(0.71, gt=0, le=1, description="Of the Earth's surface.")

    def uses(self) -> list[Use]:
        """What it reads."""
        parts = [self.forcing, *self.scaled.values()]
        return [use for part in parts if part for use in part.uses()]


class Tabulated(Settings):
    """Any simulator, as a table of its runs."""

    table: StudyPath = Field(description="A row per run, a column per parameter and per output.")


class Polynomial(Settings):
    """A sum of parameters times powers of time."""

    powers: dict[str, Annotated[float, Field(ge=0, le=20)]] = Field(
        description="Each parameter's power of time."
    )


class Control(Settings):
    """Control runs, whose segments show the internal variability of each observable."""

    data: str = Field(description="An entry of `ensembles`.")
    surface: str = Field(description="A `series` diagnostic of temperature.")
    radiation: str | None = Field(None, description="One of net radiation, for heat content.")
    shortest: PositiveInt = Field(400, description="The fewest years that a run must have.")

    def uses(self) -> list[Use]:
        """What it reads."""
        return [(self.data, name) for name in (self.surface, self.radiation) if name]


class Observable(Settings):
    """A group of observed values whose errors are independent of the other groups'."""

    values: list[float] | None = Field(
        None, min_length=1, max_length=MOST_VALUES, description="The observed values."
    )
    sd: NonNegativeFloat | list[NonNegativeFloat] = Field(
        0.0, description="Their independent observational errors: one for all, or one each."
    )
    scale_sd: NonNegativeFloat = Field(
        0.0, description="An observational error that scales them all, as a fraction."
    )
    truncation: PositiveInt | None = Field(None, description="The EOFs to keep; default all.")
    law: Literal["hotelling", "student", "gaussian"] = Field(
        "hotelling",
        description="The likelihood under an estimated covariance: exact, as in Forest et al. "
        "2006, or as if the covariance were known.",
    )
    record: Names = Field([], description=f"{RECORD} Default: its name.")


class Statistic(Observable):
    """Means or a trend of a series, taken alike from observations, simulator and control runs."""

    of: Literal["surface", "heat"] = Field(description="Temperature in K, or heat content in ZJ.")
    series: Sum | None = Field(None, description="The observed series, unless `values` are given.")
    statistic: Literal["means", "trend"] = Field("means", description="What is compared.")
    period: Years = Field(description="[first year, last year].")
    years: PositiveInt = Field(10, description="The years in each mean, or that a trend is per.")
    baseline: Years | None = Field(None, description="Of the means; default the period.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.series is None) == (self.values is None):
            raise ValueError("give either `series` or `values`.")
        length = self.period[1] - self.period[0] + 1
        if length < 2 or self.span[1] - self.span[0] >= 2000:
            raise ValueError(f"{list(self.span)} must cover from 2 to 2,000 years.")
        if self.statistic == "means" and length % self.years:
            raise ValueError(
                f"the {length} years of {list(self.period)} do not divide into means of "
                f"{self.years}. Change `period` or `years`."
            )
        return self

    @property
    def span(self) -> tuple[int, int]:
        """The first and last year that it rests on."""
        years = [*self.period, *(self.baseline or ())]
        return min(years), max(years)


class Columns(Observable):
    """Outputs in a table of runs. The files here have columns of the same names."""

    columns: Names = Field(min_length=1, max_length=MOST_VALUES, description="The outputs' names.")
    observed: StudyPath | None = Field(None, description="One row, unless `values` are given.")
    segments: StudyPath | None = Field(
        None, description="A row of anomalies per independent segment of a control run."
    )
    centred: bool = Field(
        False, description="Whether the segments' true mean is 0. If not, it is estimated."
    )
    covariance: StudyPath | None = Field(None, description="Or their covariance: a row per output.")
    dof: PositiveInt | None = Field(None, description="Of `covariance`; by default it is exact.")
    period: Years | None = Field(None, description="The years of the record that it rests on.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.observed is None) == (self.values is None):
            raise ValueError("give either `observed` or `values`.")
        if self.segments and self.covariance:
            raise ValueError("give `segments` or `covariance`, not both.")
        return self


class Points(Observable):
    """Values at given times, for a polynomial."""

    times: list[NonNegativeFloat] = Field(
        min_length=1, max_length=MOST_VALUES, description="When they were observed."
    )
    values: list[float] = Field(description="The observed values.")


def tagged_by(*keys: str, default: str | None = None) -> Discriminator:
    """Tell the members of a union by the key that each alone has. Its tag is `by KEY`."""

    def tag(entry: Any) -> str | None:
        has = entry if isinstance(entry, dict) else getattr(entry, "__dict__", ())
        return next((f"by {key}" for key in keys if key in has), default)

    message = f"it needs one of the keys {', '.join(keys)}"
    return Discriminator(tag, custom_error_type="keys", custom_error_message=message)


Simulator = Annotated[
    Annotated[Diffusive, Tag("by default")]
    | Annotated[Tabulated, Tag("by table")]
    | Annotated[Polynomial, Tag("by powers")],
    tagged_by("table", "powers", default="by default"),
]
AnyObservable = Annotated[
    Annotated[Statistic, Tag("by of")]
    | Annotated[Columns, Tag("by columns")]
    | Annotated[Points, Tag("by times")],
    tagged_by("of", "columns", "times"),
]


def check_match(
    simulator: Simulator,
    parameters: Mapping[str, Parameter],
    observables: Mapping[str, AnyObservable],
) -> None:
    """For validators: refuse parameters or observables that are not this simulator's."""
    check_size(parameters)
    if not varying(parameters):
        raise ValueError("every parameter is fixed. Give at least one a `range`.")
    match simulator:
        case Diffusive():
            wanted, key = ["S", "k", *simulator.scaled], "of"
            if not simulator.uses():
                raise ValueError("the simulator needs a `forcing`, a `table` or `powers`.")
        case Polynomial():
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
    simulators: Iterable[Simulator], observables: Iterable[AnyObservable], control: Control | None
) -> list[Use]:
    """Everything that these read, each once."""
    parts: list[Diffusive | Sum | Control | None] = [control]
    parts += [one for one in simulators if isinstance(one, Diffusive)]
    parts += [one.series for one in observables if isinstance(one, Statistic)]
    return list(dict.fromkeys(use for part in parts if part for use in part.uses()))
