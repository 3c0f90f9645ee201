"""Cutting a period out of each run, and finding the runs that do not cover it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from climweigh.core.ensemble import exclude, remark, spans
from climweigh.core.types import Array
from climweigh.sources.selection import Span, Stretch

if TYPE_CHECKING:
    import xarray as xr


def cut(series: xr.DataArray, period: Span, coverage: float) -> xr.DataArray:
    """Exactly the period's years, last in order. A run with too few of them is marked faulty.

    In a field, a cell with too few becomes NaN. A stretch's years are numbered from 1.
    """
    series = series.transpose("run", ..., "year")
    present = _years_present(series.values)
    held = series.year.values
    ends = [held[row][[0, -1]] if row.any() else None for row in present]
    if isinstance(period, Stretch):
        part = _stretch(series, present, period)
        name = f"the {'first' if period.first else 'last'} {part.sizes['year']} years"
    else:
        part = series.reindex(year=np.arange(period[0], period[1] + 1))
        name = f"{period[0]}-{period[1]}"
    years = part.year.values
    unbroken = bool((np.diff(series.year.values) == 1).all())  # else its ends are not the runs'
    dated = unbroken and not isinstance(period, Stretch)
    needed = coverage * len(years) - 1e-9
    faults, notes = [], []
    for row, end in zip(_years_present(part.values), ends, strict=True):
        text = "" if row.all() else _shortfall(row, years, end, name, dated)
        faults.append(text if row.sum() < needed else "")
        notes.append("" if row.sum() < needed else text)
    enough = np.isfinite(part.values).sum(axis=-1, keepdims=True) >= needed
    part = part if enough.all() else part.copy(data=np.where(enough, part.values, np.nan))
    return remark(
        exclude(part, faults),
        [n if not f else "" for n, f in zip(notes, series.fault.values, strict=True)],
    )


def _years_present(values: Array) -> Array:
    return np.asarray(np.isfinite(values).reshape(len(values), -1, values.shape[-1]).any(axis=1))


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


def in_words(period: Span) -> str:
    """A period as a label has it.

    >>> in_words((1981, 2014)), in_words(Stretch(first=500))
    ('1981–2014', 'first 500 years')
    """
    if isinstance(period, tuple):
        return f"{period[0]}–{period[1]}"
    return f"first {period.first} years" if period.first else f"last {period.last} years"
