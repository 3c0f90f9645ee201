"""What is observed of a simulator: the values, their errors, and the records behind them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Discriminator, Field, NonNegativeFloat, PositiveInt, Tag, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.ensemble import exclude, ledger
from climweigh.core.errors import ClimweighError, about
from climweigh.core.outcome import RunStatus
from climweigh.core.settings import Names, Settings, StudyPath, Years
from climweigh.core.types import Array
from climweigh.core.uncertain import Uncertain
from climweigh.diagnostics import statistics
from climweigh.inference.likelihood import Datum
from climweigh.inference.whitening import Misfit
from climweigh.physics.diffusive import ZETTAJOULES
from climweigh.sensitivity.bayesian import HEAT, RECORD, SURFACE, named, series_name
from climweigh.sensitivity.reading import annual, observed_series, years_in

MOST_VALUES = 2000  # of one observable

QUANTITIES = {"surface": SURFACE, "heat": HEAT}


class SeriesSum(Settings):
    """An annual series: a sum of one data set's `series` diagnostics."""

    data: str = Field(description="An entry of `observations`.")
    add: Names = Field(min_length=1, description="The diagnostics to add up.")
    subtract: Names = Field([], description="The diagnostics to take away.")

    def uses(self) -> list[Use]:
        """The diagnostics that it reads, and of which data sets."""
        return [(self.data, name) for name in self.add + self.subtract]


class ControlRuns(Settings):
    """Control runs, whose segments show the internal variability of each observable."""

    data: str = Field(description="An entry of `ensembles`.")
    surface: str = Field(description="A `series` diagnostic of temperature.")
    radiation: str | None = Field(
        None, description="A `series` diagnostic of net radiation, for heat content."
    )
    shortest: PositiveInt = Field(400, description="The fewest years that a run must have.")

    def uses(self) -> list[Use]:
        """The diagnostics that it reads, and of which data sets."""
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


class SeriesObservable(Observable):
    """Means or a trend of a series, taken alike from observations, simulator and control runs."""

    of: Literal["surface", "heat"] = Field(description="Temperature in K, or heat content in ZJ.")
    series: SeriesSum | None = Field(
        None, description="The observed series, unless `values` are given."
    )
    statistic: Literal["means", "trend"] = Field("means", description="What is compared.")
    period: Years = Field(description="The first and last year that are compared.")
    years: PositiveInt = Field(10, description="The years in each mean, or that a trend is per.")
    baseline: Years | None = Field(
        None, description="The years that the means are anomalies from; by default the period."
    )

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


class TableObservable(Observable):
    """Outputs in a table of runs. The files here have columns of the same names."""

    columns: Names = Field(min_length=1, max_length=MOST_VALUES, description="The outputs' names.")
    observed: StudyPath | None = Field(
        None, description="A file with one row of observed values, unless `values` are given."
    )
    segments: StudyPath | None = Field(
        None, description="A row of anomalies per independent segment of a control run."
    )
    centred: bool = Field(
        False, description="Whether the segments' true mean is 0. If not, it is estimated."
    )
    covariance: StudyPath | None = Field(
        None, description="In place of `segments`, their covariance, with a row per output."
    )
    dof: PositiveInt | None = Field(
        None, description="The degrees of freedom of `covariance`; by default it is exact."
    )
    period: Years | None = Field(None, description="The years of the record that it rests on.")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.observed is None) == (self.values is None):
            raise ValueError("give either `observed` or `values`.")
        if self.segments and self.covariance:
            raise ValueError("give `segments` or `covariance`, not both.")
        return self


class PointObservable(Observable):
    """Values at given times, for a polynomial."""

    times: list[NonNegativeFloat] = Field(
        min_length=1, max_length=MOST_VALUES, description="When they were observed."
    )
    values: list[float] = Field(description="The observed values.")


def tagged_by(*keys: str, default: str | None = None) -> Discriminator:
    """Tell the members of a union apart by the key that each alone has. The tag is `by KEY`."""

    def tag(entry: Any) -> str | None:
        has = entry if isinstance(entry, dict) else getattr(entry, "__dict__", ())
        return next((f"by {key}" for key in keys if key in has), default)

    message = f"it needs one of the keys {', '.join(keys)}"
    return Discriminator(tag, custom_error_type="keys", custom_error_message=message)


AnyObservable = Annotated[
    Annotated[SeriesObservable, Tag("by of")]
    | Annotated[TableObservable, Tag("by columns")]
    | Annotated[PointObservable, Tag("by times")],
    tagged_by("of", "columns", "times"),
]


@dataclass(frozen=True)
class Measurement:
    """One observable's values."""

    name: str
    settings: AnyObservable
    observed: Uncertain  #: each value, with its independent observational error
    data: tuple[Datum, ...]
    variability: Array | None = None  #: the covariance of internal variability
    dof: float = np.inf  #: of that estimate

    @property
    def values(self) -> Array:
        """The observed values."""
        return self.observed.value

    @property
    def sd(self) -> Array:
        """Each value's independent observational error."""
        return np.broadcast_to(self.observed.error, self.values.shape)

    def with_values(self, values: Array) -> "Measurement":
        """The same, with values that were read from the data."""
        return replace(self, observed=replace(self.observed, value=values))

    def misfit(self, size: int) -> Misfit:
        """The distribution of its squared residual, whitened to this many values."""
        return Misfit(size, self.dof, self.settings.law)

    @property
    def error_covariance(self) -> Array:
        """The covariance of the observational errors."""
        common = self.settings.scale_sd * self.values
        return np.diag(self.sd**2) + np.outer(common, common)


def observe(
    observables: Mapping[str, AnyObservable], control: ControlRuns | None, data: Data
) -> tuple[dict[str, Measurement], list[RunStatus]]:
    """Read each observable and estimate its variability. Also gives each control run's status."""
    runs, statuses = control_runs(control, data) if control else ({}, [])
    found = {}
    for name, settings in observables.items():
        with about(f"Observable '{name}'"):
            found[name] = _observe(name, settings, runs, data)
    return found, statuses


def read_columns(path: Path, names: Iterable[str]) -> Array:
    """(row, column) of a user's table, with no value missing."""
    from climweigh.sources.text.numbers import BadCell
    from climweigh.sources.text.table import header_key, read_table

    names, table = list(names), read_table(path)
    keys = set(map(header_key, names))
    matches = [len(keys.intersection(map(header_key, row))) for row in table.rows[:50]]
    table = table.under_header(int(np.argmax(matches)))
    columns = [table.position(name) for name in names]
    if not table.rows:
        raise ClimweighError(f"{path} has no rows under its header.")
    values = np.column_stack([table.numbers(column) for column in columns])
    if np.isnan(values).any():
        row, column = np.argwhere(np.isnan(values))[0]
        problem = BadCell(row, "is missing. Fill it in, or remove the row.")
        raise table.refusal(problem, columns[column])
    return values


def _observe(name: str, settings: AnyObservable, runs: dict[str, Array], data: Data) -> Measurement:
    stated = Uncertain(np.array(settings.values or []), np.array(settings.sd))
    found = Measurement(name, settings, stated, _data_used(name, settings, data))
    if isinstance(settings, SeriesObservable):
        found, count = _of_series(found, settings, runs, data), len(operator(settings))
    elif isinstance(settings, TableObservable):
        found, count = _of_columns(found, settings), len(settings.columns)
    else:
        count = len(settings.times)
    for key, given in ("values", found.values), ("sd", settings.sd):
        if np.ndim(given) and np.size(given) != count:
            raise ClimweighError(f"it has {count} value(s), but `{key}` gives {np.size(given)}.")
    return found


def _data_used(name: str, settings: AnyObservable, data: Data) -> tuple[Datum, ...]:
    names, holder = settings.record or [name], f"the observable '{name}'"
    if isinstance(settings, SeriesObservable):
        read = [series_name(data, use) for use in settings.series.uses()] if settings.series else []
        return named([QUANTITIES[settings.of], *names, *read], settings.span, holder)
    if isinstance(settings, TableObservable):
        columns = [f"column {column}" for column in settings.columns]
        return named(names, settings.period, holder) + named(columns, None, holder)
    return named(names, None, holder)


def _of_series(
    found: Measurement, settings: SeriesObservable, runs: dict[str, Array], data: Data
) -> Measurement:
    if settings.series:
        units = "ZJ" if settings.of == "heat" else "K"
        values = operator(settings) @ summed(data, settings.series, settings.span, units)
        found = found.with_values(values)
    if settings.of not in runs:
        return found
    return _with_segments(found, segments(runs[settings.of], settings), centred=True)


def _of_columns(found: Measurement, settings: TableObservable) -> Measurement:
    names = settings.columns
    if settings.observed:
        rows = read_columns(settings.observed, names)
        if len(rows) != 1:
            raise ClimweighError(f"{settings.observed} has {len(rows)} rows of values. Keep one.")
        found = found.with_values(rows[0])
    if settings.segments:
        return _with_segments(found, read_columns(settings.segments, names), settings.centred)
    if settings.covariance:
        matrix = read_columns(settings.covariance, names)
        if len(matrix) != len(names) or abs(matrix - matrix.T).max() > 1e-4 * abs(matrix).max():
            raise ClimweighError(
                f"{settings.covariance} is not a symmetric matrix. It needs a row for each of the "
                f"{len(names)} `columns`, in their order."
            )
        return replace(found, variability=matrix, dof=settings.dof or np.inf)
    return found


def _with_segments(found: Measurement, rows: Array, centred: bool) -> Measurement:
    rows, dof = (rows, len(rows)) if centred else (rows - rows.mean(axis=0), len(rows) - 1)
    if dof < 1:
        raise ClimweighError("one control segment gives no variance. Add more.")
    return replace(found, variability=rows.T @ rows / dof, dof=dof)


def first_year(data: Data, use: Use) -> int:
    """The first year in which a data set's only series has a value."""
    years = annual(data, use).year.values
    return int(years[np.isfinite(observed_series(data, use, years, gaps=True)).argmax()])


def summed(data: Data, parts: SeriesSum, span: tuple[int, int], units: str = "W m-2") -> Array:
    """A sum of series over these years, which must all be there."""
    years = years_in(span)
    signs = [1] * len(parts.add) + [-1] * len(parts.subtract)
    series = [observed_series(data, use, years, units) for use in parts.uses()]
    return np.asarray(signs @ np.array(series))


def operator(statistic: SeriesObservable) -> Array:
    """The matrix (value, year) that takes a series over the statistic's span to its values.

    >>> trend = SeriesObservable(of="heat", values=[0], statistic="trend", period=(1, 2), years=10)
    >>> operator(trend).tolist()
    [[-10.0, 10.0]]
    """
    start, end = statistic.span
    impulses = np.eye(end - start + 1)  # the statistics are linear, so these give their weights

    def within(first: int, last: int) -> Array:
        return impulses[:, first - start : last - start + 1]

    (first, last), length = statistic.period, statistic.years
    if statistic.statistic == "trend":
        return length * statistics.trend(within(first, last))[None]
    means = [
        statistics.mean(within(year, year + length - 1)) for year in range(first, last + 1, length)
    ]
    return np.asarray(
        np.array(means) - statistics.mean(within(*(statistic.baseline or statistic.period)))
    )


def control_runs(control: ControlRuns, data: Data) -> tuple[dict[str, Array], list[RunStatus]]:
    """`surface` in K and yearly `heat` gain in ZJ, (run, year): each model's longest, detrended.

    Also gives every run's status, with the reason if it is left out.
    """
    import xarray as xr

    wanted = zip(control.uses(), ("K", "W m-2"), strict=False)
    series = xr.align(*(annual(data, use, None, units).value for use, units in wanted), join="left")
    runs, complete = series[0], np.all([np.isfinite(one.values) for one in series], axis=0)
    lengths, seen = complete.sum(axis=1), set()
    reasons = [""] * len(lengths)
    for run in np.argsort(-lengths, kind="stable"):
        model = runs.model.values[run]
        if lengths[run] < control.shortest:
            reasons[run] = f"has under {control.shortest} complete years"
        elif model in seen:
            reasons[run] = "the model has another control run at least as long"
        elif not runs.fault.values[run]:
            seen.add(model)
    runs = exclude(runs, reasons)
    if not seen:
        raise ClimweighError(
            f"'{control.data}' has no control run of {control.shortest} complete years. Lower "
            "`control.shortest`, or add longer runs."
        )
    kept = runs.fault.values == ""
    return {
        name: scale
        * statistics.anomalies(np.where(complete, one.values, np.nan)[kept], detrend=True)
        for name, scale, one in zip(("surface", "heat"), (1, ZETTAJOULES), series, strict=False)
    }, ledger(runs, control.data)


def segments(runs: Array, statistic: SeriesObservable) -> Array:
    """The statistic (segment, value) in segments that neither overlap nor have gaps."""
    matrix = operator(statistic)
    length, pieces = matrix.shape[1], []
    for run in runs:
        run = run[np.isfinite(run).argmax() :]
        pieces.append(run[: len(run) // length * length].reshape(-1, length))
    stacked = np.concatenate(pieces)
    whole = stacked[np.isfinite(stacked).all(axis=1)]
    if not len(whole):
        raise ClimweighError(f"no control run has {length} years without a gap.")
    return np.asarray((whole.cumsum(axis=1) if statistic.of == "heat" else whole) @ matrix.T)
