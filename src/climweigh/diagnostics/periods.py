"""Cutting a period out of each run, and finding the runs that do not cover it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Discriminator, Field, Tag

from climweigh.core import least_squares
from climweigh.core.ensemble import exclude, inherit, remark, spans
from climweigh.core.settings import Names, Settings, Years
from climweigh.core.types import Array
from climweigh.sources.selection import Span, Stretch

if TYPE_CHECKING:
    import xarray as xr


class WarmingLevel(Settings):
    """Each run's first years whose global mean temperature is this far above its baseline."""

    warming_level: float = Field(gt=0, le=20, description="The global warming, in K.")
    window: int = Field(20, ge=1, le=200, description="The length of the period, in years.")
    baseline: Years = Field((1850, 1900), description="The years that warming is measured from.")
    coverage: float = Field(
        0.75, gt=0, le=1, description="The share of the baseline's years that a run must have."
    )
    source: Names = Field(
        [],
        description="Take the global mean from the same runs of this other ensemble. An observed "
        "product that is named here serves the observations.",
    )


def _form(period: Any) -> str:
    if isinstance(period, dict):
        return "stretch" if period.keys() <= Stretch.model_fields.keys() else "level"
    if isinstance(period, WarmingLevel):
        return "level"
    return "stretch" if isinstance(period, Stretch) else "years"


PeriodOrLevel = Annotated[
    Annotated[Years, Tag("years")]
    | Annotated[Stretch, Tag("stretch")]
    | Annotated[WarmingLevel, Tag("level")],
    Discriminator(_form),
]
SpanOrLevel = Span | WarmingLevel


def cut(series: xr.DataArray, period: SpanOrLevel, coverage: float) -> xr.DataArray:
    """The series in exactly the period's years, with `year` as its last dimension.

    A run with too few of those years is marked faulty.

    In a field, a cell with too few becomes NaN. The years of a stretch or of a warming level are
    numbered from 1. For the latter, the runs have the coordinate `level_year`.
    """
    series = series.transpose("run", ..., "year")
    present = _years_present(np.isfinite(series.values))
    held = series.year.values
    ends = [held[row][[0, -1]] if row.any() else None for row in present]
    if isinstance(period, Stretch):
        part = _stretch(series, present, period)
        name = f"the {'first' if period.first else 'last'} {part.sizes['year']} years"
    elif isinstance(period, WarmingLevel):
        part = _from_level_year(series, period.window)
        name = f"{period.warming_level:g} K of global warming"
    else:
        part = series.reindex(year=np.arange(period[0], period[1] + 1), copy=False)
        name = f"{period[0]}-{period[1]}"
    years = part.year.values
    unbroken = bool((np.diff(series.year.values) == 1).all())  # else its ends are not the runs'
    dated = unbroken and not isinstance(period, Stretch)
    needed = coverage * len(years) - 1e-9
    shifts = np.zeros(len(ends), int)
    if isinstance(period, WarmingLevel):
        shifts = np.nan_to_num(series.level_year.values, posinf=0).astype(int) - 1
    faults, notes = [], []
    finite = np.isfinite(part.values)
    for row, end, shift in zip(_years_present(finite), ends, shifts, strict=True):
        text = "" if row.all() else _shortfall(row, years + shift, end, name, dated)
        faults.append(text if row.sum() < needed else "")
        notes.append("" if row.sum() < needed else text)
    if not (finite.all() or (enough := finite.sum(axis=-1, keepdims=True) >= needed).all()):
        part = part.copy(data=np.where(enough, part.values, np.nan))
    return remark(
        exclude(part, faults),
        [n if not f else "" for n, f in zip(notes, series.fault.values, strict=True)],
    )


def _years_present(finite: Array) -> Array:
    return np.asarray(finite.reshape(len(finite), -1, finite.shape[-1]).any(axis=1))


def _stretch(series: xr.DataArray, present: Array, stretch: Stretch) -> xr.DataArray:
    length = stretch.first or stretch.last or 0
    part = series.reindex(year=np.arange(1, length + 1))
    values = np.full(part.shape, np.nan)
    for run in np.flatnonzero(present.any(axis=1)):
        first, last = np.flatnonzero(present[run])[[0, -1]]
        whole = series.values[run, ..., first : last + 1]
        kept = whole[..., :length] if stretch.first else whole[..., -length:]
        values[run, ..., : kept.shape[-1]] = kept
    return part.copy(data=values)


def _from_level_year(series: xr.DataArray, length: int) -> xr.DataArray:
    part = series.reindex(year=np.arange(1, length + 1))
    values, starts = np.full(part.shape, np.nan), series.level_year.values
    for run in np.flatnonzero(np.isfinite(starts)):
        place = series.year.values - int(starts[run])
        inside = (place >= 0) & (place < length)
        values[run][..., place[inside]] = series.values[run][..., inside]
    return part.copy(data=values)


def monthly_anomalies(part: xr.DataArray, climate: xr.DataArray | None = None) -> xr.DataArray:
    """A `cut` period of months, each less the mean of its calendar month in it or in `climate`.

    A cell that lacks a calendar month is blank, and a run that lacks one everywhere is excluded.
    """
    climate = part if climate is None else climate
    means = over_years(climate, least_squares.mean(climate.values))
    held = means.notnull() & part.notnull().any("year").variable
    whole = held.all("month")
    lacks = whole.values.reshape(len(whole), -1).sum(axis=1) == 0
    result = inherit((part - means.variable).where(whole.variable), climate)
    return exclude(result, ["lacks some months (see `coverage`)" if one else "" for one in lacks])


def month_by_month(part: xr.DataArray) -> tuple[xr.DataArray, Array]:
    """The runs of a `cut` period without its months, and all its values in order of time."""
    runs = part.isel(month=0, drop=True)
    values = part.transpose(*runs.dims, "month").values
    return runs, values.reshape(*runs.shape[:-1], -1)


def _shortfall(present: Array, years: Array, ends: Array | None, name: str, dated: bool) -> str:
    if ends is None:
        return "has no values"
    cause = f"{spans(years[~present])} missing"
    if dated and ends[1] < years[-1]:
        cause = f"ends in {ends[1]}"
    elif dated and ends[0] > years[0]:
        cause = f"starts in {ends[0]}"
    return f"has {present.sum()} of {len(years)} years for {name} ({cause})"


def over_years(part: xr.DataArray, values: Array) -> xr.DataArray:
    """The runs of a `cut` period, with values that no longer have its years."""
    return part.isel(year=0, drop=True).copy(data=values)


def period_mean(series: xr.DataArray, period: SpanOrLevel, coverage: float) -> xr.DataArray:
    """Each run's mean over a period. A run with too few of its years is marked faulty."""
    part = cut(series, period, coverage)
    return over_years(part, least_squares.mean(part.values))


def exclude_blank(value: xr.DataArray, reason: str) -> xr.DataArray:
    """Give this fault to the runs that have no value at all. Runs are the first dimension."""
    blank = np.isnan(value.values).all(axis=tuple(range(1, value.ndim)))
    return exclude(value, [reason if one else "" for one in blank])


def in_words(period: SpanOrLevel) -> str:
    """A period as a label has it.

    >>> in_words((1981, 2014)), in_words(Stretch(first=500))
    ('1981–2014', 'first 500 years')
    """
    if isinstance(period, tuple):
        return f"{period[0]}–{period[1]}"
    if isinstance(period, WarmingLevel):
        return f"at {period.warming_level:g} K of global warming"
    return f"first {period.first} years" if period.first else f"last {period.last} years"
