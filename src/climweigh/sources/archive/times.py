"""From a file's time axis to months. A month's number is 12 * year + (month - 1)."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import cftime
import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array

LENGTHS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
DAYS_PER = {"d": 1.0, "h": 1 / 24, "mi": 1 / 1440, "s": 1 / 86400, "mo": 30.4375, "y": 365.25}
SINCE = re.compile(
    r"\s*(?P<unit>\w+) since (?P<date>-?\d+-\d+(?:-\d+)?)(?:[ T-]+(?P<clock>\d+(?:[:-][\d.]+)*))?"
    r"[^(]*(?:\((?P<calendar>\w+)\))?\s*",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Axis:
    """The time steps of one file."""

    months: Array
    calendar: str = "standard"
    units: str = ""
    annual: bool = False  #: the steps are annual means
    dated: bool = True  #: false for a climatology, which is put in year 1
    on_first: bool = False  #: all stamps are on day 1, and no bounds say which month they mean
    note: str = ""


def time_coordinate(dataset: Any, variable: Any) -> Any:
    """The variable's time coordinate, or None."""
    along = [one for one in dataset.variables.values() if len(one.dimensions) == 1]
    along = [one for one in along if one.dimensions[0] in variable.dimensions]
    for one in sorted(along, key=lambda one: one.name not in variable.dimensions):
        if " since " in str(getattr(one, "units", "")) or one.name.lower() in ("time", "month"):
            return one
    return None


def _days_per_unit(units: str) -> float | None:
    return next((days for start, days in DAYS_PER.items() if units.lower().startswith(start)), None)


def is_daily(time: Any) -> bool:
    """Whether the steps are much shorter than a month."""
    units = str(getattr(time, "units", "")).strip()
    steps = np.diff(np.unique(time[:60])) * (_days_per_unit(units) or np.inf)
    return bool(len(steps) and np.median(steps) < 20)


def decode(values: Array, units: str, calendar: str) -> tuple[Array, Array]:
    """The month and the day of the month of each value.

    >>> [f"{label(m[0])}-{d[0]}" for m, d in (
    ...     decode(np.array([730134.5]), "days since 0001-01-01", calendar)
    ...     for calendar in ("proleptic_gregorian", "standard", "noleap"))]
    ['2000-01-16', '2000-01-14', '2001-05-15']
    """
    middle = np.full(len(values), 15)
    if not np.isfinite(values).all() or np.abs(values).max() > 1e18:
        raise ValueError("some times are missing")
    if "%Y%m%d" in units:
        digits = values.astype(int)
        return digits // 10000 * 12 + digits // 100 % 100 - 1, digits % 100
    if units.lower().startswith("year") and "since" not in units:
        return np.floor(values * 12 + 1e-3).astype(int), middle
    if not (match := SINCE.fullmatch(units)):
        raise ValueError("the units are not like 'days since 1850-01-01'")
    year, month, day = [*map(int, re.findall(r"(?:^-)?\d+", match["date"])), 1][:3]
    unit = match["unit"].lower()
    if unit.startswith(("month", "year")):
        months = values * (12 if unit.startswith("year") else 1)
        return 12 * year + month - 1 + np.floor(months + 1e-3).astype(int), middle
    origin = f"{year:04}-{month}-{day} {(match['clock'] or '0:0:0').replace('-', ':')}"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cftime.CFWarning)  # year 0 is common in control runs
        dates = cftime.num2date(
            values,
            f"{unit} since {origin}",
            match["calendar"] or calendar,
            has_year_zero=True if year == 0 else None,
        )
    return np.array([12 * d.year + d.month - 1 for d in dates]), np.array([d.day for d in dates])


def read_axis(dataset: Any, time: Any, path: str) -> Axis:
    """The months of a file, under its own calendar. Sound bounds count for more than stamps."""
    units = str(getattr(time, "units", "")).strip()
    calendar = str(getattr(time, "calendar", "standard")).lower()
    stamps = _read(time)
    if not len(stamps):
        raise ClimweighError(f"{path} has no time steps. Download it again.")
    if len(stamps) == 12 and np.ptp(stamps) == 11 and "since" not in units:
        return Axis(np.arange(12, 24), "noleap", dated=False)
    if is_daily(time):
        raise ClimweighError(f"{path} has steps shorter than a month. Make monthly means first.")
    bounds = dataset.variables.get(getattr(time, "bounds", f"{time.name}_bnds"))
    edges = _read(bounds) if bounds is not None and bounds.ndim else np.empty(0)
    try:
        if hasattr(time, "climatology"):
            return Axis(12 + decode(stamps, units, calendar)[0] % 12, "noleap", dated=False)
        return _axis(stamps, edges if edges.shape == (len(stamps), 2) else None, units, calendar)
    except (ValueError, OverflowError) as error:
        raise ClimweighError(
            f"{path}: cannot read the time '{units}' in the calendar '{calendar}' ({error}). "
            "Correct the time axis."
        ) from None


def _read(variable: Any) -> Array:
    """In pieces, because HDF5 takes kilobytes of memory for each chunk of one request."""
    pieces = [variable[start : start + 256] for start in range(0, len(variable) or 1, 256)]
    return np.concatenate(pieces, dtype=float)


def _axis(stamps: Array, bounds: Array | None, units: str, calendar: str) -> Axis:
    unit, note = _days_per_unit(units) or 1.0, ""
    if bounds is not None:
        width, middles = np.ptp(bounds, axis=1) * unit, bounds.mean(axis=1)
        around = bool((np.abs(middles - stamps) * unit <= width / 2 + 1).all() and width.min() > 0)
        if around:
            months, days = decode(middles, units, calendar)
            if ((width > 300) & (width < 370)).all():
                return Axis(months, calendar, units, annual=True)
            if ((width > 26.5) & (width < 32) & (np.abs(days - 16) < 4)).all():
                return Axis(months, calendar, units)
        note = "repaired: time bounds that are no calendar months rebuilt"
        if around and width.max() < 32 and (decode(stamps, units, calendar)[1] == 1).all():
            return Axis(months, calendar, units, note=note)
    months, days = decode(stamps, units, calendar)
    annual = len(months) > 2 and bool((np.diff(months) == 12).all()) and bounds is None
    annual = annual and months[0] % 12 in (0, 5, 6, 11)  # else one month of each year
    on_first = not annual and bool((days == 1).all())
    return Axis(months, calendar, units, annual, on_first=on_first, note=note)


def month_lengths(months: Array, calendar: str) -> Array:
    """In days."""
    if calendar == "360_day":
        return np.full(len(months), 30)
    lengths = LENGTHS[months % 12]
    for i in np.flatnonzero(months % 12 == 1):
        lengths[i] += cftime.is_leap_year(int(months[i] // 12) or 400, calendar)
    return np.asarray(lengths)


def label(month: int) -> str:
    """A month as YYYY-MM."""
    return f"{month // 12:04}-{month % 12 + 1:02}"


def month_spans(months: Iterable[int]) -> list[str]:
    """Ordered months as ranges.

    >>> month_spans([24780, 24781, 24790])
    ['2065-01 to 2065-02', '2065-11']
    """
    ordered = np.fromiter(months, int)
    blocks = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return [" to ".join(map(label, sorted({b[0], b[-1]}))) for b in blocks if len(b)]
