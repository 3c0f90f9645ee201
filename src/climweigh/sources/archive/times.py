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
from climweigh.sources.archive.limits import require_within
from climweigh.sources.archive.missing import packing

LENGTHS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
DAYS_PER = {"d": 1.0, "h": 1 / 24, "mi": 1 / 1440, "s": 1 / 86400, "mo": 30.4375, "y": 365.25}
DAYS_PER = {"mil": 1e-3 / 86400, "mic": 1e-6 / 86400} | DAYS_PER
#: The units of time coordinates that state none, by their names.
IMPLIED = {"time": "", "month": "", "year": "year", "date": "day as %Y%m%d"}
CALENDARS = {"": "standard", "none": "standard", "360": "360_day", "366": "all_leap"}
CALENDARS |= dict.fromkeys(("365", "365_days", "no_leap"), "noleap") | {"360_days": "360_day"}
SINCE = re.compile(
    r"\s*(?P<unit>\w+) since +(?P<date>-?\d+(?:[-/]\d+){1,2}|\d{4}$)"
    r"(?:[ T-]+(?P<clock>\d+(?:[:-][\d.]+)*))?"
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
    listed = str(getattr(variable, "coordinates", "")).split()
    along = [
        one
        for one in dataset.variables.values()
        if (one.dimensions[0] in variable.dimensions if one.ndim == 1 else not one.ndim)
        and (one.ndim or one.name in listed or one.name == "time")
        and np.dtype(one.dtype).kind in "fiu"
        and (re.search(" since | as %Y", _units(one)) or one.name.lower() in IMPLIED)
    ]
    return max(
        along,
        key=lambda one: (one.ndim, one.name in variable.dimensions, "reference" not in one.name),
        default=None,
    )


def _units(time: Any) -> str:
    return str(getattr(time, "units", IMPLIED.get(time.name.lower(), ""))).strip()


def _days_per_unit(units: str) -> float | None:
    return next((days for start, days in DAYS_PER.items() if units.lower().startswith(start)), None)


def is_daily(dataset: Any, time: Any) -> bool:
    """Whether the steps are much shorter than a month. A lone step is judged by its bounds."""
    unit = _days_per_unit(_units(time)) or np.inf
    if time.size == 1:
        edges = _edges(dataset, time)
        return edges is not None and 0 < float(np.ptp(edges)) * unit < 10
    steps = np.diff(np.unique(time[:60])) * unit * packing(time.__dict__)[0]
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
    if "%Y%m" in units:
        digits = values.astype(int) if "%d" in units else values.astype(int) * 100 + 15
        if not np.isin(month := digits // 100 % 100, range(1, 13)).all():
            raise ValueError("some dates have no month")
        return digits // 10000 * 12 + month - 1, digits % 100
    if units.lower().startswith("year") and "since" not in units:
        return np.floor(values * 12 + 0.01).astype(int), middle
    if not (match := SINCE.fullmatch(units)):
        raise ValueError("the units are not like 'days since 1850-01-01'")
    year, month, day = [*map(int, re.findall(r"(?:^-)?\d+", match["date"])), 1, 1][:3]
    unit = match["unit"].lower()
    if unit.startswith(("month", "year")):
        months = values * (12 if unit.startswith("year") else 1)
        return 12 * year + month - 1 + np.floor(months + 0.01).astype(int), middle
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
    require_within(path, time.size, "time steps", "Make monthly means, or split the file")
    units, stamps = _units(time), _read(time)
    calendar = str(getattr(time, "calendar", getattr(time, "calendar_type", ""))).strip().lower()
    calendar = CALENDARS.get(calendar, calendar)
    if not len(stamps):
        raise ClimweighError(f"{path} has no time steps. Download it again.")
    if "since" not in units and stamps.tolist() in ([*range(12)], [*range(1, 13)]):
        return Axis(np.arange(12, 24), "noleap", dated=False)
    if is_daily(dataset, time):
        raise ClimweighError(f"{path} has steps shorter than a month. Make monthly means first.")
    if time.dtype.str[1:] == "f4":  # rounding may have put the first of a month before midnight
        stamps += np.abs(stamps) * 2.0**-24
    try:
        cftime.is_leap_year(2000, calendar)  # even where the units need no calendar
        if hasattr(time, "climatology"):
            return Axis(12 + decode(stamps, units, calendar)[0] % 12, "noleap", dated=False)
        axis = _axis(stamps, _edges(dataset, time), units, calendar)
    except (ValueError, OverflowError) as error:
        raise ClimweighError(
            f"{path}: cannot read the time '{units}' in the calendar '{calendar}' ({error}). "
            "Correct the time axis."
        ) from None
    require_within(path, int(np.abs(axis.months).max()) // 12, "years", "Correct the time axis")
    return axis


def _edges(dataset: Any, time: Any) -> Array | None:
    """(step, 2): the bounds, if there are any."""
    for name in (str(getattr(time, "bounds", "")), f"{time.name}_bnds", f"{time.name}_bounds"):
        if (bounds := dataset.variables.get(name)) is not None and bounds.shape == (*time.shape, 2):
            return _read(bounds).reshape(-1, 2)
    return None


def _read(variable: Any) -> Array:
    """In pieces, because HDF5 takes kilobytes of memory for each chunk of one request."""
    parts = (
        [slice(at, at + 256) for at in range(0, len(variable) or 1, 256)]
        if variable.ndim
        else [...]
    )
    scale, offset = packing(variable.__dict__)
    return (
        np.concatenate([np.atleast_1d(variable[part]) for part in parts], dtype=float) * scale
        + offset
    )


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
            if np.median(width) > 50 and not (np.diff(months) == 1).any():
                raise ValueError(
                    f"its bounds are {width.min():.0f} to {width.max():.0f} days apart, so the "
                    "steps are not all months or all whole years"
                )
        note = "repaired: time bounds that are no calendar months rebuilt"
        if around and width.max() < 32 and (decode(stamps, units, calendar)[1] == 1).all():
            return Axis(months, calendar, units, note=note)
    months, days = decode(stamps, units, calendar)
    annual = len(months) > 2 and bool((np.diff(months) == 12).all()) and bounds is None
    annual = annual and months[0] % 12 in (0, 5, 6, 11)  # else one month of each year
    if annual:
        note = "warning: steps a year apart, without time bounds, are taken for annual means"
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
