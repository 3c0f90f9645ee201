"""How a study defines its diagnostics."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Discriminator, Field, NonNegativeInt, PositiveInt, Tag, model_validator

from climweigh.core.settings import Settings, Years
from climweigh.diagnostics.selection import Selection
from climweigh.sources.archive.variables import IDEALISED

DRAWN = (1950, 2100)  # the years of an archive's area means that figures show, at least


class Stretch(Settings):
    """The first or last years of each run, as for control runs, which have no calendar dates."""

    first: int | None = Field(None, ge=1, le=20_000, description="This many years from the start.")
    last: int | None = Field(None, ge=1, le=20_000, description="This many years up to the end.")

    @model_validator(mode="after")
    def _one_end(self) -> Self:
        if (self.first is None) == (self.last is None):
            raise ValueError("give either `first` or `last`, as in {first: 500}.")
        return self


Period = Annotated[
    Annotated[Years, Tag("years")] | Annotated[Stretch, Tag("stretch")],
    Discriminator(lambda period: "stretch" if isinstance(period, dict | Stretch) else "years"),
]


class Diagnostic(Selection):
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

    def selections(self) -> list[Selection]:
        """The series that it is computed from."""
        fields = {name: getattr(self, name) for name in Selection.model_fields}
        return [Selection.model_construct(**fields)]

    def years(self) -> frozenset[int] | None:
        """The years to read, or None for all. An area mean's record is drawn, so it takes more."""
        period, baseline = getattr(self, "period", None), getattr(self, "baseline", None)
        if period is None:
            return None
        years: set[int] = set()
        for span in filter(None, (period, baseline)):
            if isinstance(span, Stretch) and not (span.first and self.experiment in IDEALISED):
                return None
            first, last = (1, span.first or 0) if isinstance(span, Stretch) else span
            years.update(range(first, last + 1))
        if not (self.cells or self.experiment or self.statistic == "series"):
            return frozenset(range(min(*years, DRAWN[0]), max(*years, DRAWN[1]) + 1))
        return frozenset(years)

    def as_field(self) -> Self:
        """The same diagnostic in each cell."""
        return self.model_copy(update={"cells": True})

    @property
    def maskable(self) -> bool:
        """Whether it can be restricted to the cells and years that are observed."""
        dated = not self.experiment and self.as_field().years() is not None
        return dated and self.measure == "mean" and not self.regions


class Value(Diagnostic):
    """A number that the source gives for each run: a column of a table."""

    statistic: Literal["value"] = "value"


class Series(Diagnostic):
    """The series itself."""

    statistic: Literal["series"] = "series"
    period: Period | None = Field(None, description="Default: all years, with gaps allowed.")
    baseline: Period | None = Field(None, description="Subtract the mean of these years.")


class Mean(Diagnostic):
    """The mean over a period, or its change from a baseline."""

    statistic: Literal["mean"] = "mean"
    period: Period = Field(description="[first year, last year], {first: N} or {last: N}.")
    baseline: Period | None = Field(None, description="Subtract the mean of these years.")


class Trend(Diagnostic):
    """The least-squares trend."""

    statistic: Literal["trend"] = "trend"
    period: Period
    per: Literal["decade", "year"] = "decade"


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


class StandardDeviation(Variability):
    """The standard deviation from year to year."""

    statistic: Literal["sd"] = "sd"
    detrend: bool = Field(False, description="Remove a line from each window, not just the mean.")
    ddof: NonNegativeInt = Field(1, description="The divisor is n - ddof.")


class Lagged(Variability):
    """A statistic that rests on the autocorrelation."""

    lag: PositiveInt = Field(1, description="In years.")
    estimator: Literal["acf", "pearson"] = Field(
        "acf", description="`acf` as in ESMValTool; `pearson` correlates the shifted series."
    )


class Autocorrelation(Lagged):
    """The lag autocorrelation."""

    statistic: Literal["autocorrelation"] = "autocorrelation"


class Psi(Lagged):
    """SD / sqrt(-ln autocorrelation), of Cox et al. 2018."""

    citation = "Cox, Huntingford and Williamson 2018, Nature 553, doi:10.1038/nature25450"

    statistic: Literal["psi"] = "psi"
    window: int | None = Field(55, ge=5, description="In years; null for the whole period.")


class GregoryECS(Diagnostic):
    """ECS from the regression of net radiation on warming after CO2 is quadrupled."""

    citation = "ECS by regression: Gregory et al. 2004, Geophys. Res. Lett. 31"

    statistic: Literal["ecs"] = "ecs"
    experiment: Literal["abrupt-4xCO2"] = "abrupt-4xCO2"
    from_control: bool = Field(True, description="It is computed from anomalies.")
    period: Period = (1, 150)
    coverage: float = Field(0.9, gt=0, le=1, description="The share of years that a run must have.")

    def selections(self) -> list[Selection]:
        (warming,) = super().selections()
        return [warming, warming.model_copy(update={"variable": "rtnt"})]


class TCR(Diagnostic):
    """The warming around the time of doubling, when CO2 rises by 1% a year."""

    statistic: Literal["tcr"] = "tcr"
    experiment: Literal["1pctCO2"] = "1pctCO2"
    from_control: bool = Field(True, description="It is computed from anomalies.")
    period: Period = (61, 80)


AnyDiagnostic = Annotated[
    Value | Series | Mean | Trend | StandardDeviation | Autocorrelation | Psi | GregoryECS | TCR,
    Field(discriminator="statistic"),
]
