"""The statistics. Each is one class that owns its keys, inputs, computation, units and label.

To add one, subclass `Diagnostic`, give it `compute`, and list it in `AnyDiagnostic`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Discriminator, Field, NonNegativeInt, PositiveInt, Tag, model_validator

from climweigh.core.ensemble import exclude, remark, same_runs, spans
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.seasons import MONTHLY_ANOMALIES, SeasonOrAnomalies
from climweigh.core.settings import Settings, Years
from climweigh.core.types import Array
from climweigh.core.units import conversion, is_temperature
from climweigh.diagnostics import formulas, statistics
from climweigh.diagnostics.conversion import DIFFERENCES, LEVELS, UNCLEAR
from climweigh.diagnostics.graph import Node, leaves, signed_sum
from climweigh.diagnostics.percent import percent_change
from climweigh.diagnostics.periods import (
    PeriodOrLevel,
    SpanOrLevel,
    WarmingLevel,
    cut,
    exclude_blank,
    in_words,
    month_by_month,
    monthly_anomalies,
    over_years,
    period_mean,
)
from climweigh.sources.archive.variables import IDEALISED, cmip_name
from climweigh.sources.plausibility import WARMEST_ANOMALY
from climweigh.sources.selection import DRAWN, Needs, Period, Selection, Stretch
from climweigh.sources.settings import Source

if TYPE_CHECKING:
    import xarray as xr


RAIN_VARIABLES = ("pr", "prc", "prsn")
PERIOD = "[first year, last year], {first: N}, {last: N} or {warming_level: K}."
CHANGE = "`percent` gives the change in percent of the baseline."
Change = Literal["absolute", "percent"]
#: The labels of the columns of a table that have these names.
COLUMN_LABELS = {"sd": "SD", "psi": "Ψ", "ecs": "ECS", "tcr": "TCR"}
SENSITIVITIES = ("ecs", "tcr")  # as statistics, and as columns of a table


class Diagnostic(Selection, Node):
    """Settings that every diagnostic takes."""

    statistic: str
    season: SeasonOrAnomalies = Field(
        "annual",
        description="`annual`, `SEP`, `DJF` and so on; `monthly` for each month apart; or "
        "`monthly-anomalies` for all months in turn, each less the mean of its calendar month.",
    )
    source: str | None = Field(
        None, description="Take it from this other ensemble, such as a table of ECS by model."
    )
    coverage: float = Field(
        1.0, gt=0, le=1, description="The share of a period's years that a run must have."
    )
    label: str | None = Field(None, description="Its name in figures.")
    units: str | None = Field(
        None,
        description="Convert it to these units. Data that state none are taken to be in them. "
        "A month is always a twelfth of 365.25 days, so mm/month is a rate and not a total.",
    )
    bounds: tuple[float | None, float | None] | None = Field(
        None,
        description="Physical limits, such as [0, null] for an area. Default: [0, null] for ECS "
        "and TCR, and otherwise none, which is [null, null].",
    )

    citation: ClassVar[str] = ""
    #: What labels call the statistic. The default is its name in a study.
    word: ClassVar[str] = ""
    #: Whether it is computed from series by year, and not from one number per run.
    takes_years: ClassVar[bool] = True
    #: Whether its value is itself a series by year.
    keeps_years: ClassVar[bool] = False

    @model_validator(mode="after")
    def _suits_its_season(self) -> Self:
        if self.season == MONTHLY_ANOMALIES and not self.takes_anomalies:
            raise ValueError(
                f"`season: {MONTHLY_ANOMALIES}` is for `series`, `trend`, and `sd` or "
                "`autocorrelation` without a `window`. Choose another season."
            )
        return self

    def inputs(self) -> Sequence[Node | Selection]:
        return [self.selection()]

    def parts(self) -> dict[str, str | Diagnostic]:
        """The diagnostics that it is made of, or their names."""
        return {}

    @property
    def is_sensitivity(self) -> bool:
        """Whether it is ECS or TCR."""
        return self.statistic in SENSITIVITIES

    @property
    def limits(self) -> tuple[float | None, float | None]:
        """Its `bounds`. If none are stated, a sensitivity is positive and all else is free."""
        return self.bounds or (0.0 if self.is_sensitivity else None, None)

    @property
    def takes_anomalies(self) -> bool:
        """Whether it can be computed from monthly anomalies."""
        return False

    @property
    def in_percent(self) -> bool:
        """Whether it is a change in percent of its baseline."""
        return getattr(self, "change", None) == "percent"

    @property
    def is_rain(self) -> bool:
        """Whether it is an amount of rain, which is shown in mm/day by default."""
        rain = cmip_name(self.variable) in RAIN_VARIABLES
        return rain and self.takes_years and not self.in_percent and not self.parts()

    @property
    def level_asked(self) -> WarmingLevel | None:
        """Its period, if that is a warming level."""
        period = self.spans().get("period")
        return period if isinstance(period, WarmingLevel) else None

    def default_label(self) -> str:
        """Its name in figures, unless the study gives a `label`."""
        spans = self.spans()
        what = self.heading
        what += f" at {self.level / 100:g} hPa" if self.level else ""
        label = f"{what} {'change' if 'baseline' in spans else self.word or self.statistic}"
        label += f", {self.region}" if self.region else ""
        label += f", {in_words(spans['period'])}" if "period" in spans else ""
        joint = ", relative to" if self.level_asked else " from"  # the level has its own baseline
        return label + (f"{joint} {in_words(spans['baseline'])}" if "baseline" in spans else "")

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
    def drawn_about(self) -> SpanOrLevel | None:
        """The years whose mean is subtracted from the series that figures show behind it."""
        return self.spans().get("period")

    def temperatures(self, result: xr.Dataset, anomaly: bool | None) -> str:
        """Whether its values are `LEVELS` or `DIFFERENCES`. `anomaly` is the source's setting."""
        return LEVELS if self.is_level and not result.attrs["anomaly"] else DIFFERENCES

    def selection(self) -> Selection:
        """The series that its own keys describe."""
        settings = self._settings_of(Selection)
        if self.season == MONTHLY_ANOMALIES:
            settings["season"] = "monthly"
        return Selection.model_construct(**settings)

    def spans(self) -> dict[str, SpanOrLevel]:
        """Its `period` and its `baseline`, as far as it has them."""
        return {key: span for key in ("period", "baseline") if (span := getattr(self, key, None))}

    def needs(self, source: Source) -> Needs:
        """What must be read of a source to compute it."""
        dated = "period" in self.spans() and not self.level_asked
        spans = [span for span in self.spans().values() if not isinstance(span, WarmingLevel)]
        return Needs(
            tuple(leaves(self, source.terms)),
            self.years(),
            self.years(as_field=True),
            tuple(spans) if dated else (),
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
            if isinstance(span, WarmingLevel):
                return None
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
        dated = self.experiment not in IDEALISED and self.years(as_field=True) is not None
        return dated and self.measure == "mean"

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

    @property
    def is_sensitivity(self) -> bool:
        return self.variable.lower() in SENSITIVITIES

    def default_label(self) -> str:
        return COLUMN_LABELS.get(self.variable.lower(), self.variable)

    def temperatures(self, result: xr.Dataset, anomaly: bool | None) -> str:
        if anomaly is not None:
            return DIFFERENCES if anomaly else LEVELS
        if self.is_sensitivity:
            return DIFFERENCES
        given = result.attrs["units"] or self.units or ""
        if is_temperature(given) and not conversion(given, "K").offset:
            return LEVELS if np.any(result.value.values > WARMEST_ANOMALY) else DIFFERENCES
        return UNCLEAR


class FromBaseline(Diagnostic):
    """A statistic that becomes a change when it is given a `baseline`."""

    change: Change = Field("absolute", description=CHANGE)

    @model_validator(mode="after")
    def _percent_has_a_baseline(self) -> Self:
        if self.in_percent and ("baseline" not in self.spans() or self.season == MONTHLY_ANOMALIES):
            raise ValueError(
                "`change: percent` needs a `baseline`, and values that are not anomalies."
            )
        return self

    def inputs(self) -> Sequence[Node | Selection]:
        if (baseline := self.spans().get("baseline")) is None:
            return [self.selection()]
        own: dict[str, Any] = {"season": self.selection().season}
        kind = Series if self.in_percent or self.season == MONTHLY_ANOMALIES else Mean
        return [
            self.model_copy(update=own | {"baseline": None, "change": "absolute"}),
            kind.model_construct(**self._settings_of(Diagnostic) | own, period=baseline),
        ]

    def compute(self, *inputs: xr.DataArray) -> xr.DataArray:
        if self.in_percent:
            return percent_change(inputs[0], inputs[1], self.variable)
        if self.season == MONTHLY_ANOMALIES:
            part = inputs[0] if inputs[1:] else self._level(inputs[0])
            return monthly_anomalies(part.transpose("run", ..., "year"), *inputs[1:])
        if self.is_level:
            return self._level(*inputs)
        return signed_sum(inputs, {"period": 1, "baseline": -1})

    def units_from(self, *units: str) -> str:
        return "%" if self.in_percent else units[0]

    @property
    def is_level(self) -> bool:
        return "baseline" not in self.spans() and self.season != MONTHLY_ANOMALIES

    def _level(self, series: xr.DataArray) -> xr.DataArray:
        """The statistic without a baseline."""
        raise NotImplementedError


class Series(FromBaseline):
    """The series itself."""

    statistic: Literal["series"] = "series"
    period: PeriodOrLevel | None = Field(None, description="Default: all years, with gaps allowed.")
    baseline: Period | None = Field(None, description="Subtract the mean of these years.")

    keeps_years = True

    @property
    def takes_anomalies(self) -> bool:
        return True

    def _level(self, series: xr.DataArray) -> xr.DataArray:
        return series if self.period is None else cut(series, self.period, self.coverage)


class Mean(FromBaseline):
    """The mean over a period, or its change from a baseline."""

    statistic: Literal["mean"] = "mean"
    period: PeriodOrLevel = Field(description=PERIOD)
    baseline: Period | None = Field(None, description="Subtract the mean of these years.")

    @property
    def drawn_about(self) -> SpanOrLevel | None:
        return self.baseline

    def _level(self, series: xr.DataArray) -> xr.DataArray:
        return period_mean(series, self.period, self.coverage)


class Trend(Diagnostic):
    """The least-squares trend."""

    statistic: Literal["trend"] = "trend"
    period: PeriodOrLevel = Field(description=PERIOD)
    per: Literal["decade", "year"] = "decade"

    @property
    def takes_anomalies(self) -> bool:
        return True

    def compute(self, *inputs: xr.DataArray) -> xr.DataArray:
        part = cut(inputs[0], self.period, self.coverage)
        values, steps = part.values, 10 if self.per == "decade" else 1
        if self.season == MONTHLY_ANOMALIES:
            (part, values), steps = month_by_month(monthly_anomalies(part)), 12 * steps
        return over_years(part, steps * statistics.trend(values))

    def units_from(self, *units: str) -> str:
        return f"{units[0]}/{self.per}"

    @property
    def rate_per(self) -> str:
        return self.per


class Variability(Diagnostic):
    """A statistic of the departures from a mean or a line."""

    period: PeriodOrLevel = Field(description=PERIOD)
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
    def takes_anomalies(self) -> bool:
        return not self.window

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
        series, years = part.values, part.year.values
        if self.season == MONTHLY_ANOMALIES:
            part, series = month_by_month(monthly_anomalies(part))
            years = years.repeat(12)
        length = self.window or len(years)
        if not self.shortest_window <= length <= len(years):
            raise ClimweighError(
                f"A {self.statistic} window of {length} years does not fit a period of "
                f"{len(years)} years and the lag. Change `window` or `period`."
            )
        values = np.stack([self._in_windows(run, length) for run in series])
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
            if values.ndim == 2 and self.season != MONTHLY_ANOMALIES:  # for figures
                result["window_end"] = years[length - 1 :]
                result["windows"] = ("run", "window_end"), values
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
    return exclude_blank(part.copy(data=values), "has no other member to compare with")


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

    lag: PositiveInt = Field(1, description="In years, or in months for monthly anomalies.")
    estimator: statistics.Estimator = Field(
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

    @property
    def takes_anomalies(self) -> bool:
        return False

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
        return exclude_blank(value, "its net radiation is missing, or does not fall as it warms")

    def default_label(self) -> str:
        return "ECS"


class TCR(Diagnostic):
    """The warming around the time of doubling, when CO2 rises by 1% a year."""

    statistic: Literal["tcr"] = "tcr"
    experiment: Literal["1pctCO2"] = "1pctCO2"
    from_control: bool = Field(True, description="It is computed from anomalies.")
    period: Period = (61, 80)

    def compute(self, *inputs: xr.DataArray) -> xr.DataArray:
        return period_mean(inputs[0], self.period, self.coverage)

    def default_label(self) -> str:
        return "TCR"


class Crossing(Diagnostic):
    """The first year in which a series passes a value. It is infinite for a run that never does."""

    statistic: Literal["crossing"] = "crossing"
    below: float | None = Field(None, description="The value that the series falls below.")
    above: float | None = Field(None, description="The value that the series rises above.")
    window: int = Field(
        1, ge=1, le=200, description="Take means of this many years, dated by their middle year."
    )
    period: Years | None = Field(None, description="Search only these years. Default: all.")
    baseline: Period | None = Field(None, description="Subtract the mean of these years first.")
    change: Change = Field("absolute", description=CHANGE)
    units: str | None = Field(
        None, description="The units of `below` or `above`. Default: those of the series."
    )

    @model_validator(mode="after")
    def _has_one_value_and_one_series(self) -> Self:
        if (self.below is None) == (self.above is None):
            raise ValueError("a crossing needs either `below` or `above`, as in `below: 1`.")
        if self.cells or self.season == "monthly":
            raise ValueError(
                "a crossing is found in one series. Remove `cells`, and choose one month or season."
            )
        if self.in_percent and self.baseline is None:
            raise ValueError("`change: percent` needs a `baseline`.")
        return self

    def parts(self) -> dict[str, str | Diagnostic]:
        own: dict[str, Any] = {"source": None, "label": None, "bounds": None}
        settings = self._settings_of(Diagnostic) | own
        return {
            "series": Series.model_construct(**settings, baseline=self.baseline, change=self.change)
        }

    def default_label(self) -> str:
        side = f"below {self.below:g}" if self.above is None else f"above {self.above:g}"
        words = [
            "First year with",
            f"{self.window}-year mean" if self.window > 1 else "",
            f"{self.subject} over {self.region}" if self.region else self.subject,
            side,
            "%" if self.in_percent else self.units,
            f"from {in_words(self.baseline)}" if self.baseline else "",
        ]
        return " ".join(filter(None, words))


class OfTerms(Diagnostic):
    """A statistic of other diagnostics, which choose the variables, regions and seasons."""

    @model_validator(mode="after")
    def _selects_nothing(self) -> Self:
        for key, known in Selection.model_fields.items():
            if getattr(self, key) != known.default:
                raise ValueError(f"a {self.statistic} takes no `{key}`. Give that to its terms.")
        return self

    def inputs(self) -> Sequence[Node | Selection]:
        return []

    def temperatures(self, result: xr.Dataset, anomaly: bool | None) -> str:
        return str(result.attrs["temperatures"])


class Formula(OfTerms):
    """Arithmetic on other diagnostics, which may be numbers, series or fields."""

    statistic: Literal["formula"] = "formula"
    formula: str = Field(
        max_length=2000, description="Numbers, terms, + - * / **, abs, sqrt, exp and log."
    )
    terms: dict[str, Term] = Field(
        min_length=1, description="For each name in the formula, a diagnostic's name or its keys."
    )

    @model_validator(mode="after")
    def _names_its_terms(self) -> Self:
        used = formulas.symbols(self.formula)
        if unknown := [name for name in used if name not in self.terms]:
            raise ValueError(
                f"the formula has '{unknown[0]}', which is not among its `terms`. "
                f"{suggest(unknown[0], self.terms)}"
            )
        if unused := [name for name in self.terms if name not in used]:
            raise ValueError(f"the formula does not use the term '{unused[0]}'. Remove it.")
        if self.coverage != 1:
            raise ValueError("a formula takes no `coverage`. Give that to its terms.")
        return self

    def parts(self) -> dict[str, str | Diagnostic]:
        return dict(self.terms)

    def default_label(self) -> str:
        names = {key: term for key, term in self.terms.items() if isinstance(term, str)}
        return re.sub(r"\b\w+\b", lambda word: names.get(word[0], word[0]), self.formula)


class Regression(OfTerms):
    """The least-squares slope of one series against another."""

    statistic: Literal["regression"] = "regression"
    of: Term = Field(description="The series that responds: a diagnostic's name, or its keys.")
    against: Term = Field(description="The series that it responds to.")
    period: PeriodOrLevel | None = Field(None, description="Default: the years that both have.")
    detrend: bool = Field(False, description="First remove a line from each series.")

    def parts(self) -> dict[str, str | Diagnostic]:
        return {"of": self.of, "against": self.against}

    def default_label(self) -> str:
        names = (one if isinstance(one, str) else one.variable for one in (self.of, self.against))
        return " against ".join(names) + (f", {in_words(self.period)}" if self.period else "")


#: The statistics that a study can name.
AnyDiagnostic = Annotated[
    Value
    | Series
    | Mean
    | Trend
    | StandardDeviation
    | Autocorrelation
    | Psi
    | GregoryECS
    | TCR
    | Crossing
    | Formula
    | Regression,
    Field(discriminator="statistic"),
]
Term = Annotated[
    Annotated[str, Tag("a name")] | Annotated[AnyDiagnostic, Tag("a diagnostic")],
    Discriminator(lambda term: "a diagnostic" if isinstance(term, dict | Diagnostic) else "a name"),
]
