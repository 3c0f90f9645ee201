"""Reading a time coordinate's numbers as dates. A month's number is 12 * year + (month - 1)."""

import re
import warnings
from pathlib import Path
from typing import Any

import cftime
import numpy as np

from climweigh.core.types import Array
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


def time_coordinate(dataset: Any, variable: Any) -> Any:
    """The variable's time coordinate, or None."""
    listed = str(getattr(variable, "coordinates", "")).split()
    along = [
        one
        for one in dataset.variables.values()
        if (one.dimensions[0] in variable.dimensions if one.ndim == 1 else not one.ndim)
        and (one.ndim or one.name in listed or one.name == "time")
        and np.dtype(one.dtype).kind in "fiu"
        and (re.search(" since | as %Y", time_units(one)) or one.name.lower() in IMPLIED)
    ]
    return max(
        along,
        key=lambda one: (one.ndim, one.name in variable.dimensions, "reference" not in one.name),
        default=None,
    )


def time_units(time: Any) -> str:
    """As stated, or as the coordinate's name implies."""
    return str(getattr(time, "units", IMPLIED.get(time.name.lower(), ""))).strip()


def days_per_unit(units: str) -> float | None:
    """The length in days of one of these units of time."""
    return next((days for start, days in DAYS_PER.items() if units.lower().startswith(start)), None)


def is_daily(dataset: Any, time: Any) -> bool:
    """Whether the steps are much shorter than a month.

    A lone step is judged by its bounds, unless the file's frequency or name says it is monthly.
    """
    unit = days_per_unit(time_units(time)) or np.inf
    if time.size == 1:
        if getattr(dataset, "frequency", "") == "mon" or "mon_" in Path(dataset.filepath()).name:
            return False
        edges = time_bounds(dataset, time)
        return edges is not None and 0 < float(np.ptp(edges)) * unit < 10
    steps = np.diff(np.unique(time[:60])) * unit * packing(time.__dict__)[0]
    return bool(len(steps) and np.median(steps) < 20)


def decode(values: Array, units: str, calendar: str) -> tuple[Array, Array]:
    """The month and the day of the month of each value.

    >>> [f"{m[0] // 12}-{m[0] % 12 + 1:02}-{d[0]}" for m, d in (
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


def time_bounds(dataset: Any, time: Any) -> Array | None:
    """(step, 2): the bounds, if there are any."""
    linked = [str(getattr(time, link, "")) for link in ("climatology", "bounds")]
    for name in (*linked, f"{time.name}_bnds", f"{time.name}_bounds"):
        if (bounds := dataset.variables.get(name)) is not None and bounds.shape == (*time.shape, 2):
            return read_times(bounds).reshape(-1, 2)
    return None


def read_times(variable: Any) -> Array:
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


def month_lengths(months: Array, calendar: str) -> Array:
    """In days."""
    if calendar == "360_day":
        return np.full(len(months), 30)
    lengths = LENGTHS[months % 12]
    for i in np.flatnonzero(months % 12 == 1):
        lengths[i] += cftime.is_leap_year(int(months[i] // 12) or 400, calendar)
    return np.asarray(lengths)
