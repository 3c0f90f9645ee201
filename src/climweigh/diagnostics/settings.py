"""The statistics. Each is one class that owns its keys, inputs, computation, units and label.

To add one, subclass `Diagnostic`, give it `compute`, and list it in `AnyDiagnostic`.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field, NonNegativeInt, PositiveInt

from climweigh.core.ensemble import exclude, remark, same_runs, spans
from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.core.settings import Settings, digest
from climweigh.core.types import Array
from climweigh.core.units import conversion, is_temperature
from climweigh.diagnostics import statistics
from climweigh.diagnostics.conversion import DIFFERENCES, LEVELS, UNCLEAR
from climweigh.diagnostics.graph import Node, leaves, signed_sum
from climweigh.diagnostics.periods import cut, in_words, over_years
from climweigh.sources.archive.variables import IDEALISED
from climweigh.sources.selection import DRAWN, Needs, Period, Selection, Span, Stretch
from climweigh.sources.settings import NetCDF, Source

if TYPE_CHECKING:
    import xarray as xr

    from climweigh.sources.archive.listing import SeriesRequest
    from climweigh.sources.download import Remote

WARMEST_DIFFERENCE = 100  # K
#: The labels of the columns of a table that have these names.
COLUMN_LABELS = {"sd": "SD", "psi": "Ψ", "ecs": "ECS", "tcr": "TCR"}


class Diagnostic(Selection, Node):
    """Settings that every diagnostic takes."""

    statistic: str
    source: str | None = Field(
        None, description="Take it from this other ensemble, such as a table of ECS by model."
    )
    coverage: float = Field(
        1.0, gt=0, le=1, description="The share of a period's years that a run must have."
    )
    label: str | None = Field(None, description="Its name in figures.")
    units: str | None = Field(
        None, description="Convert it to these units. Data that state none are taken to be in them."
    )
    bounds: tuple[float | None, float | None] = Field(
        (None, None), description="Physical limits, such as [0, null] for an area."
    )

    citation: ClassVar[str] = ""
    #: What labels call the statistic. The default is its name in a study.
    word: ClassVar[str] = ""
    #: Whether it is computed from series by year, and not from one number per run.
    takes_years: ClassVar[bool] = True
    #: Whether its value is itself a series by year.
    keeps_years: ClassVar[bool] = False

    def inputs(self) -> Sequence[Node | Selection]:
        return [self.selection()]

    def default_label(self) -> str:
        """Its name in figures, unless the study gives a `label`."""
        spans = self.spans()
        season = "" if self.season == "annual" else f"{self.season} "
        what = self.variable if self.measure == "mean" else f"ice {self.measure}"
        what += f" at {self.level / 100:g} hPa" if self.level else ""
        label = f"{season}{what} {'change' if 'baseline' in spans else self.word or self.statistic}"
        label += f", {self.region}" if self.region else ""
        label += f", {in_words(spans['period'])}" if "period" in spans else ""
        return label + (f" from {in_words(spans['baseline'])}" if "baseline" in spans else "")

    @property
    def is_level(self) -> bool:
        """Whether it keeps its source's zero, as a mean does and a change or a spread does not."""
        return False

    @property
    def rate_per(self) -> str:
        """The unit of time that it is a rate per, if it is a rate."""
        return ""

    @property
    def compares_members(self) -> bool:
        """Whether one run's value depends on the other members of its model."""
        return False

    @property
    def drawn_about(self) -> Span | None:
        """The years whose mean is subtracted from the series that figures show behind it."""
        return self.spans().get("period")

    def temperatures(self, result: xr.Dataset, anomaly: bool | None) -> str:
        """Whether its values are `LEVELS` or `DIFFERENCES`. `anomaly` is the source's setting."""
        return LEVELS if self.is_level and not result.attrs["anomaly"] else DIFFERENCES

    def selection(self) -> Selection:
        """The series that its own keys describe."""
        return Selection.model_construct(**self._settings_of(Selection))

    def spans(self) -> dict[str, Span]:
        """Its `period` and its `baseline`, as far as it has them."""
        return {key: span for key in ("period", "baseline") if (span := getattr(self, key, None))}

    def needs(self, source: Source) -> Needs:
        """What must be read of a source to compute it."""
        spans = self.spans()
        return Needs(
            tuple(leaves(self, source.terms)),
            self.years(),
            self.years(as_field=True),
            tuple(spans.values()) if "period" in spans else (),
            self.coverage,
            self.compares_members,
            statistic=self.plain_statistic,
            ddof=getattr(self, "ddof", 0),
        )

    @property
    def plain_statistic(self) -> str:
        """Its statistic, if that is taken of whole periods, so that a climatology could hold it."""
        return "" if getattr(self, "window", None) or self.compares_members else self.statistic

    def years(self, *, as_field: bool = False) -> frozenset[int] | None:
        """The years to read, or None for all. An area mean's record is drawn, so it takes more."""
        if "period" not in (spans := self.spans()):
            return None
        years: set[int] = set()
        for span in spans.values():
            if isinstance(span, Stretch) and not (span.first and self.experiment in IDEALISED):
                return None
            first, last = (1, span.first or 0) if isinstance(span, Stretch) else span
            years.update(range(first, last + 1))
        if not (as_field or self.cells or self.experiment or self.keeps_years):
            return frozenset(range(min(*years, DRAWN[0]), max(*years, DRAWN[1]) + 1))
        return frozenset(years)

    @property
    def maskable(self) -> bool:
        """Whether it can be restricted to the cells and years that are observed."""
        dated = not self.experiment and self.years(as_field=True) is not None
        return dated and self.measure == "mean" and not self.regions

    @property
    def is_one_number(self) -> bool:
        """Whether it gives each run a single number, and no series, months or cells."""
        return not (self.keeps_years or self.cells or self.season == "monthly")

    def _settings_of(self, kind: type[Settings]) -> dict[str, Any]:
        return {name: getattr(self, name) for name in kind.model_fields if name != "statistic"}


class Value(Diagnostic):
    """A number that the source gives for each run: a column of a table."""

    statistic: Literal["value"] = "value"

    takes_years = False

    def compute(self, *inputs: xr.DataArray) -> xr.DataArray:
        return inputs[0]

    def default_label(self) -> str:
        return COLUMN_LABELS.get(self.variable.lower(), self.variable)

    def temperatures(self, result: xr.Dataset, anomaly: bool | None) -> str:
        if anomaly is not None:
            return DIFFERENCES if anomaly else LEVELS
        if self.variable.lower() in ("ecs", "tcr"):
            return DIFFERENCES
        given = result.attrs["units"] or self.units or ""
        if is_temperature(given) and not conversion(given, "K").offset:
            return LEVELS if np.any(result.value.values > WARMEST_DIFFERENCE) else DIFFERENCES
        return UNCLEAR


class FromBaseline(Diagnostic):
    """A statistic that becomes a change when it is given a `baseline`."""

    def inputs(self) -> Sequence[Node | Selection]:
        if (baseline := self.spans().get("baseline")) is None:
            return [self.selection()]
        shared = self._settings_of(Diagnostic)
        return [
            self.model_copy(update={"baseline": None}),
            Mean.model_construct(**shared, period=baseline),
        ]

    def compute(self, *inputs: xr.DataArray) -> xr.DataArray:
        if self.is_level:
            return self._level(*inputs)
        return signed_sum(inputs, {"period": 1, "baseline": -1})

    @property
    def is_level(self) -> bool:
        return "baseline" not in self.spans()

    def _level(self, series: xr.DataArray) -> xr.DataArray:
        """The statistic without a baseline."""
        raise NotImplementedError


class Series(FromBaseline):
    """The series itself."""

    statistic: Literal["series"] = "series"
    period: Period | None = Field(None, description="Default: all years, with gaps allowed.")
    baseline: Period | None = Field(None, description="Subtract the mean of these years.")

    keeps_years = True

    def _level(self, series: xr.DataArray) -> xr.DataArray:
        return series if self.period is None else cut(series, self.period, self.coverage)


class Mean(FromBaseline):
    """The mean over a period, or its change from a baseline."""

    statistic: Literal["mean"] = "mean"
    period: Period = Field(description="[first year, last year], {first: N} or {last: N}.")
    baseline: Period | None = Field(None, description="Subtract the mean of these years.")

    @property
    def drawn_about(self) -> Span | None:
        return self.baseline

    def _level(self, series: xr.DataArray) -> xr.DataArray:
        part = cut(series, self.period, self.coverage)
        return over_years(part, statistics.mean(part.values))


class Trend(Diagnostic):
    """The least-squares trend."""

    statistic: Literal["trend"] = "trend"
    period: Period
    per: Literal["decade", "year"] = "decade"

    def compute(self, *inputs: xr.DataArray) -> xr.DataArray:
        part = cut(inputs[0], self.period, self.coverage)
        return over_years(part, (10 if self.per == "decade" else 1) * statistics.trend(part.values))

    def units_from(self, *units: str) -> str:
        return f"{units[0]}/{self.per}"

    @property
    def rate_per(self) -> str:
        return self.per


class Variability(Diagnostic):
    """A statistic of the departures from a mean or a line."""

    period: Period
    window: int | None = Field(
        None, ge=5, description="Average it over all moving windows of this many years."
    )
    detrend: bool = Field(True, description="Remove a line from each window, not just the mean.")
    unforced: bool = Field(
        False, description="First subtract the mean of the model's members: its forced response."
    )

    @property
    def compares_members(self) -> bool:
        return self.unforced

    @property
    def shortest_window(self) -> int:
        """The fewest years that the statistic can be computed from."""
        return 3

    def of_anomalies(self, anomaly: Array) -> Array:
        """The statistic of departures whose years run along the last axis."""
        raise NotImplementedError

    def compute(self, *inputs: xr.DataArray) -> xr.Dataset:
        part = cut(inputs[0], self.period, self.coverage)
        part = _unforced(part) if self.unforced else part
        years = part.year.values
        length = self.window or len(years)
        if not self.shortest_window <= length <= len(years):
            raise ClimweighError(
                f"A {self.statistic} window of {length} years does not fit a period of "
                f"{len(years)} years and the lag. Change `window` or `period`."
            )
        values = np.stack([self._in_windows(run, length) for run in part.values])
        undefined = np.isnan(values).reshape(len(values), -1, values.shape[-1]).all(axis=1)
        notes = [
            f"{self.statistic} undefined in {row.sum()} of {len(row)} windows "
            f"(ending {spans(years[length - 1 :][row])})"
            if row.any() and not fault
            else ""
            for row, fault in zip(undefined, part.fault.values, strict=True)
        ]
        faults = [note if row.all() else "" for note, row in zip(notes, undefined, strict=True)]
        value = remark(exclude(over_years(part, statistics.mean(values)), faults), notes)
        result = value.to_dataset(name="value")
        if self.window:
            departures = statistics.anomalies(values, detrend=False)
            result["window_sd"] = value.dims, statistics.standard_deviation(departures, ddof=0)
            result["undefined_windows"] = "run", undefined.sum(axis=1)
        return result

    def _in_windows(self, series: Array, length: int) -> Array:
        """The statistic in every moving window of one run: (..., window)."""
        windows = sliding_window_view(series, length, axis=-1)
        if np.isnan(series).all():
            return np.full(windows.shape[:-1], np.nan)
        anomaly = statistics.anomalies(windows, detrend=self.detrend)
        anomaly[np.isfinite(windows).mean(axis=-1) < self.coverage - 1e-9] = np.nan
        return self.of_anomalies(anomaly)


def _unforced(part: xr.DataArray) -> xr.DataArray:
    """Each member less its model's mean, scaled to restore the variance that this removes."""
    values, sound = np.full(part.shape, np.nan), part.fault.values == ""
    for model in set(part.model.values):
        members = sound & (part.model.values == model)
        if (count := members.sum()) > 1:
            departures = part.values[members] - part.values[members].mean(axis=0)
            values[members] = departures * np.sqrt(count / (count - 1))
    alone = ["has no other member to compare with" if np.isnan(run).all() else "" for run in values]
    return exclude(part.copy(data=values), alone)


class StandardDeviation(Variability):
    """The standard deviation from year to year."""

    statistic: Literal["sd"] = "sd"
    detrend: bool = Field(False, description="Remove a line from each window, not just the mean.")
    ddof: NonNegativeInt = Field(1, description="The divisor is n - ddof.")

    word = "SD"

    def of_anomalies(self, anomaly: Array) -> Array:
        return statistics.standard_deviation(anomaly, ddof=self.ddof)


class Lagged(Variability):
    """A statistic that rests on the autocorrelation."""

    lag: PositiveInt = Field(1, description="In years.")
    estimator: Literal["acf", "pearson"] = Field(
        "acf", description="`acf` as in ESMValTool; `pearson` correlates the shifted series."
    )

    @property
    def shortest_window(self) -> int:
        return self.lag + 3


class Autocorrelation(Lagged):
    """The lag autocorrelation."""

    statistic: Literal["autocorrelation"] = "autocorrelation"

    def of_anomalies(self, anomaly: Array) -> Array:
        return statistics.autocorrelation(anomaly, lag=self.lag, estimator=self.estimator)

    def units_from(self, *units: str) -> str:
        return ""


class Psi(Lagged):
    """SD / sqrt(-ln autocorrelation), of Cox et al. 2018."""

    citation = "Cox, Huntingford and Williamson 2018, Nature 553, doi:10.1038/nature25450"

    statistic: Literal["psi"] = "psi"
    window: int | None = Field(55, ge=5, description="In years; null for the whole period.")

    word = "Ψ"

    def of_anomalies(self, anomaly: Array) -> Array:
        return statistics.psi(anomaly, lag=self.lag, estimator=self.estimator)


class GregoryECS(Diagnostic):
    """ECS from the regression of net radiation on warming after CO2 is quadrupled."""

    citation = "ECS by regression: Gregory et al. 2004, Geophys. Res. Lett. 31"

    statistic: Literal["ecs"] = "ecs"
    experiment: Literal["abrupt-4xCO2"] = "abrupt-4xCO2"
    from_control: bool = Field(True, description="It is computed from anomalies.")
    period: Period = (1, 150)
    coverage: float = Field(0.9, gt=0, le=1, description="The share of years that a run must have.")

    def inputs(self) -> list[Selection]:
        return [self.selection(), self.selection().model_copy(update={"variable": "rtnt"})]

    def compute(self, *inputs: xr.DataArray) -> xr.DataArray:
        warming = cut(inputs[0], self.period, self.coverage)
        imbalance = cut(same_runs(inputs[1], warming, "has no rtnt"), self.period, self.coverage)
        ecs = statistics.gregory_ecs(warming.values, imbalance.values)
        value = exclude(over_years(warming, ecs), imbalance.fault.values.tolist())
        reason = "its net radiation is missing, or does not fall as it warms"
        return exclude(value, [reason if np.isnan(one).all() else "" for one in ecs])

    def default_label(self) -> str:
        return "ECS"


class TCR(Diagnostic):
    """The warming around the time of doubling, when CO2 rises by 1% a year."""

    statistic: Literal["tcr"] = "tcr"
    experiment: Literal["1pctCO2"] = "1pctCO2"
    from_control: bool = Field(True, description="It is computed from anomalies.")
    period: Period = (61, 80)

    def compute(self, *inputs: xr.DataArray) -> xr.DataArray:
        part = cut(inputs[0], self.period, self.coverage)
        return over_years(part, statistics.mean(part.values))

    def default_label(self) -> str:
        return "TCR"


#: The statistics that a study can name.
AnyDiagnostic = Annotated[
    Value | Series | Mean | Trend | StandardDeviation | Autocorrelation | Psi | GregoryECS | TCR,
    Field(discriminator="statistic"),
]


@dataclass(frozen=True)
class Read:
    """One diagnostic of one data set."""

    dataset: str
    source: Source
    diagnostic: Diagnostic
    masks: tuple[NetCDF, ...] = ()  #: only the cells and years that all of these observe count

    @property
    def key(self) -> str:
        """A name that reads with the same result share."""
        return digest([one.digest() for one in (self.source, self.diagnostic, *self.masks)])

    def requests(self) -> list[SeriesRequest]:
        """The series that it may need to have reduced from gridded files."""
        return self.source.requests(self.diagnostic.needs(self.source), self.masks)

    def downloads(self) -> list[Remote]:
        """The published files that it needs. Reading it will tell of any series that is absent."""
        remotes: list[Remote] = []
        for selection in self.diagnostic.needs(self.source).selections:
            with suppress(NotProvided):
                remotes += self.source.downloads(selection)
        return remotes
