"""A time axis: its numbers as dates, and whether its steps are months, years or a climatology.

A month's number is 12 * year + (month - 1). Sound bounds count for more than stamps. Seasonal
means, running means and means of several years are refused, so that none of them passes for a
month or a year.
"""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import cftime
import numpy as np

from climweigh.core.errors import ClimweighError, join_notes, some
from climweigh.core.types import Array, Repair
from climweigh.sources.archive.store import Header, StoredArray, packing, require_within
from climweigh.sources.archive.variables import cmip_name
from climweigh.sources.plausibility import POSSIBLE
from climweigh.sources.seasons import unfinished_year

LENGTHS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
DAYS_PER = {"d": 1.0, "h": 1 / 24, "mi": 1 / 1440, "s": 1 / 86400, "mo": 30.4375, "y": 365.25}
DAYS_PER = {"mil": 1e-3 / 86400, "mic": 1e-6 / 86400} | DAYS_PER
#: The units of time coordinates that state none, by their names.
IMPLIED = {"time": "", "month": "", "month_number": "", "year": "year", "date": "day as %Y%m%d"}
CALENDARS = {"": "standard", "none": "standard", "360": "360_day", "366": "all_leap"}
CALENDARS |= dict.fromkeys(("365", "365_days", "no_leap"), "noleap") | {"360_days": "360_day"}
SINCE = re.compile(
    r"\s*(?P<unit>\w+) since +(?P<date>-?\d+(?:[-/]\d+){1,2}|\d{4}$)"
    r"(?:[ T-]+(?P<clock>\d+(?:[:-][\d.]+)*))?"
    r"[^(]*(?:\((?P<calendar>\w+)\))?\s*",
    re.IGNORECASE,
)


def time_coordinate(header: Header, variable: StoredArray) -> StoredArray | None:
    """The variable's time coordinate, or None."""
    listed = str(variable.attrs.get("coordinates", "")).split()
    along = [
        one
        for one in header.variables.values()
        if (one.dimensions[0] in variable.dimensions if one.ndim == 1 else not one.ndim)
        and (one.ndim or one.name in listed or one.name == "time")
        and one.dtype.kind in "fiu"
        and (re.search(" since | as %Y", time_units(one)) or one.name.lower() in IMPLIED)
    ]
    return max(
        along,
        key=lambda one: (one.ndim, one.name in variable.dimensions, "reference" not in one.name),
        default=None,
    )


def time_units(time: StoredArray) -> str:
    """As stated, or as the coordinate's name implies."""
    return str(time.attrs.get("units", IMPLIED.get(time.name.lower(), ""))).strip()


def days_per_unit(units: str) -> float | None:
    """The length in days of one of these units of time."""
    return next((days for start, days in DAYS_PER.items() if units.lower().startswith(start)), None)


def is_daily(header: Header, time: StoredArray) -> bool:
    """Whether the steps are much shorter than a month.

    A lone step is judged by its bounds, unless the file's frequency or name says it is monthly.
    """
    unit = days_per_unit(time_units(time)) or np.inf
    if time.size == 1:
        if header.attrs.get("frequency", "") == "mon" or "mon_" in Path(header.path).name:
            return False
        edges = time_bounds(header, time)
        return edges is not None and 0 < float(np.ptp(edges)) * unit < 10
    steps = np.diff(np.unique(time[:60])) * unit * packing(time.attrs).scale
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
    since, calendar = f"{unit} since {origin}", match["calendar"] or calendar
    months, days = _dates(tuple(values.tolist()), since, calendar, from_year_zero=year == 0).copy()
    return months, days


@lru_cache(maxsize=16)
def _dates(values: tuple[float, ...], units: str, calendar: str, *, from_year_zero: bool) -> Array:
    """The months and the days, as two rows. An archive's files have few different time axes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cftime.CFWarning)  # year 0 is common in control runs
        dates = cftime.num2date(values, units, calendar, has_year_zero=from_year_zero or None)
    return np.array([[12 * d.year + d.month - 1 for d in dates], [d.day for d in dates]])


def time_bounds(header: Header, time: StoredArray) -> Array | None:
    """(step, 2): the bounds, if there are any."""
    linked = [str(time.attrs.get(link, "")) for link in ("climatology", "bounds")]
    for name in (*linked, f"{time.name}_bnds", f"{time.name}_bounds"):
        if (bounds := header.variables.get(name)) is not None and bounds.shape == (*time.shape, 2):
            return read_times(bounds).reshape(-1, 2)
    return None


def read_times(variable: StoredArray) -> Array:
    """A time variable's values, unpacked.

    They are read in pieces, because HDF5 takes kilobytes of memory for each chunk of one request.
    """
    parts = (
        [slice(at, at + 256) for at in range(0, variable.shape[0] or 1, 256)]
        if variable.ndim
        else [...]
    )
    stored = np.concatenate([np.atleast_1d(variable[part]) for part in parts], dtype=float)
    return packing(variable.attrs)(stored)


def month_lengths(months: Array, calendar: str) -> Array:
    """The number of days in each of these months."""
    if calendar == "360_day":
        return np.full(len(months), 30)
    lengths = LENGTHS[months % 12]
    for i in np.flatnonzero(months % 12 == 1):
        lengths[i] += cftime.is_leap_year(int(months[i] // 12) or 400, calendar)
    return np.asarray(lengths)


REBUILT = Repair("repaired: time bounds that are no calendar months rebuilt")
GUESSED = "warning: steps a year apart, without sound time bounds, are taken for annual means"
MIDYEAR = 6.0  # in months from the start of the year
REANALYSED = ("t2m", "msl", "sp", "skt", "tp", "mtpr", "avg_tprate")  # ECMWF's names


@dataclass(frozen=True)
class TimeAxis:
    """The time steps of one file."""

    months: Array
    calendar: str = "standard"
    units: str = ""
    annual: bool = False  #: the steps are annual means
    dated: bool = True  #: false for a climatology, which is put in year 1
    on_first: bool = False  #: all stamps are on day 1, and no bounds say which month they mean
    note: str = ""
    partial: tuple[int, ...] = ()  #: the steps that cover only a part of their year or month
    guessed: bool = False  #: the steps are taken for annual means, but may be Julys
    fixed: bool = False  #: the field has no time
    years: tuple[int, int] | None = None  #: of a climatology, if its bounds give them

    def when(self, step: int) -> str:
        """A step's date, to follow a variable's name in a message."""
        date = label(int(self.months[step]))
        if self.fixed or not self.dated:
            return "" if self.fixed or self.annual else f" in month {date[-2:]}"
        return f" in {date[:-3] if self.annual else date}"


#: The one step of a climatology that does not keep the months apart.
ALL_YEAR = TimeAxis(np.array([18]), "noleap", annual=True, dated=False)


class NoMonthsOrYears(ValueError):
    """The steps are means of something else, or nothing says of what."""


def read_axis(
    header: Header,
    time: StoredArray,
    path: str,
    variable: StoredArray | None = None,
    stated: str | None = None,
    *,
    undated: bool = False,
) -> TimeAxis:
    """The months of a file, under its own calendar. `stated` is the study's `steps` setting.

    With `undated`, twelve steps or fewer are a climatology, whatever dates they bear.
    """
    require_within(path, time.size, "time steps", "Make monthly means, or split the file")
    units, stamps = time_units(time), read_times(time)
    calendar = str(time.attrs.get("calendar", time.attrs.get("calendar_type", ""))).strip().lower()
    calendar = CALENDARS.get(calendar, calendar)
    if not len(stamps):
        raise ClimweighError(f"{path} has no time steps. Download it again.")
    if "since" not in units and stamps.tolist() in ([*range(12)], [*range(1, 13)]):
        return TimeAxis(np.arange(12, 24), "noleap", dated=False)
    is_month = time.name == "month_number" or (time.name == "month" and not units)
    if is_month and np.isin(stamps, range(1, 13)).all():
        return TimeAxis(stamps.astype(int) + 11, "noleap", dated=False)
    if is_daily(header, time):
        raise ClimweighError(f"{path} has steps shorter than a month. Make monthly means first.")
    if time.dtype.str[1:] == "f4":  # rounding may have put the first of a month before midnight
        stamps += np.abs(stamps) * 2.0**-24
    try:
        cftime.is_leap_year(2000, calendar)  # even where the units need no calendar
        steps = _counted(stamps, time_bounds(header, time), units, calendar)
        if len(stamps) == 1 and (years := _whole_years(steps)):
            axis = replace(ALL_YEAR, years=years)
        elif (undated and len(stamps) <= 12) or _is_climatology(steps, header, time):
            axis = _undated(steps)
        else:
            axis = _dated(steps, stated or _declared(steps, header, variable), bool(stated))
            if not stated:
                _require_plain_means(axis, header, variable)
    except NoMonthsOrYears as error:
        raise ClimweighError(f"{path}: {error}") from None
    except (ValueError, OverflowError) as error:
        raise ClimweighError(
            f"{path}: cannot read the time '{units}' in the calendar '{calendar}' ({error}). "
            "Correct the time axis."
        ) from None
    require_within(path, int(np.abs(axis.months).max()) // 12, "years", "Correct the time axis")
    return axis


@dataclass(frozen=True)
class _Steps:
    """Stamps and bounds as numbers, and the dates that they stand for."""

    stamps: Array
    bounds: Array | None
    units: str
    calendar: str

    @cached_property
    def stamped(self) -> tuple[Array, Array]:
        """The month and the day of each stamp."""
        return decode(self.stamps, self.units, self.calendar)

    @cached_property
    def middles(self) -> tuple[Array, Array]:
        """The month and the day midway between each step's bounds."""
        return decode(np.mean(self.ends, axis=0), self.units, self.calendar)

    @property
    def ends(self) -> Array:
        """(2, step): the earlier and the later bound. Without bounds, both are the stamp."""
        return np.array([self.stamps] * 2) if self.bounds is None else np.sort(self.bounds).T

    @cached_property
    def width(self) -> Array:
        """The days between each step's bounds."""
        return np.asarray(np.ptp(self.ends, axis=0) * (days_per_unit(self.units) or 1))

    @cached_property
    def off_centre(self) -> Array:
        """The days from each stamp to the middle of its bounds."""
        apart = np.abs(self.ends.mean(axis=0) - self.stamps)
        return np.asarray(apart * (days_per_unit(self.units) or 1))

    @property
    def bounded(self) -> bool:
        """Whether there are bounds that belong to these stamps."""
        return bool((self.off_centre <= self.width / 2 + 1).all() and np.median(self.width) > 0)

    def in_year(self, values: Array) -> Array:
        """How far into their years these times are, in months."""
        months, days = decode(values, self.units, self.calendar)
        return np.asarray(months % 12 + (0 if self.dayless else (days - 1) / 31))

    @property
    def dayless(self) -> bool:
        """Whether the units count months or years, and so tell no day."""
        return self.units.lower().startswith(("month", "year"))

    def axis(self, months: Array, **facts: Any) -> TimeAxis:
        return TimeAxis(months, self.calendar, self.units, **facts)


def _counted(stamps: Array, bounds: Array | None, units: str, calendar: str) -> _Steps:
    """The steps, with dates that are written as YYYYMMDD turned into counts of days or months."""
    if "%Y%m" not in units or bounds is None:
        return _Steps(stamps, bounds, units, calendar)
    written = np.column_stack([stamps, bounds])
    months, days = decode(written.ravel(), units, calendar)
    if "%d" in units:
        moments = [
            cftime.datetime(month // 12, month % 12 + 1, day, calendar=calendar)
            for month, day in zip(months.tolist(), days.tolist(), strict=True)
        ]
        units = "days since 1850-01-01"
        whole = cftime.date2num(moments, units, calendar)
    else:
        units, whole = "months since 0000-01-01", months
    counts = np.reshape(whole, written.shape) + written % 1
    return _Steps(counts[:, 0], counts[:, 1:], units, calendar)


def _is_climatology(steps: _Steps, header: Header, time: StoredArray) -> bool:
    """Whether the steps are means over many years.

    The attribute alone does not settle that: CMIP7 gives it to `tasmax`, whose steps are months.
    """
    if "climatology" in time.attrs:
        return not steps.bounded or steps.width.max() > 370
    if len(steps.stamps) != 12:
        return False
    if steps.bounds is None:
        history = str(header.attrs.get("history", ""))
        return bool(re.search("ymon(mean|avg)", history)) and "ymonsub" not in history
    # Each of the twelve runs from a month of the first year to the same month of the last.
    years = (steps.width + 5) / (360 if steps.calendar == "360_day" else 365.25)
    return bool(((years > 1) & (years % 1 < 0.12)).all()) and len({*steps.stamped[0] % 12}) == 12


def _undated(steps: _Steps) -> TimeAxis:
    months = steps.stamped[0] % 12
    if len(months) > 1 and np.diff(np.unique(months)).min(initial=12) > 1:
        raise NoMonthsOrYears("it is a climatology of seasons or years. Give monthly means.")
    years = None
    if steps.width.min() > 360:
        starts, ends = (decode(end, steps.units, steps.calendar)[0] for end in steps.ends)
        if len(months) == 1 and (ends[0] - starts[0]) % 12 > 1:
            raise _other_means(steps, "span neither whole years nor one month of each")
        months = starts % 12 if len(months) == 1 else months
        if np.ptp(starts // 12) == 0:
            years = int(starts[0] // 12), int((ends - (ends % 12 != starts % 12)).max() // 12)
    elif len(months) == 1 and not 0 < steps.width[0] < 32:
        return ALL_YEAR
    return TimeAxis(12 + months, "noleap", dated=False, years=years)


def years_of_step(header: Header, time: StoredArray) -> tuple[int, int] | None:
    """The first and last year that a lone step's bounds reach into, if it has bounds."""
    if (bounds := time_bounds(header, time)) is None:
        return None
    calendar = str(time.attrs.get("calendar", "standard"))
    (start, end), (_, day) = decode(np.sort(bounds[0]), time_units(time), calendar)
    return int(start // 12), int((end - (day == 1)) // 12)


def _whole_years(steps: _Steps) -> tuple[int, int] | None:
    """The first and last year, if one step runs from a January to a later year's December."""
    if steps.width[0] < 700:
        return None
    (start, end), (_, day) = decode(steps.ends[:, 0], steps.units, steps.calendar)
    end -= day == 1 and end % 12 == 0
    return (int(start // 12), int(end // 12)) if (start % 12, end % 12) == (0, 11) else None


def _require_plain_means(axis: TimeAxis, header: Header, variable: StoredArray | None) -> None:
    """Refuse steps that, by the file's own account, are not the means of whole months or years."""
    history = str(header.attrs.get("history", ""))
    said = re.search(r"\brun(mean|avg),\d+", history)
    if axis.annual and re.search("year(mon)?(mean|avg)", history):
        said = said or re.search(r"\bsel(mon|seas)\w*,\S+", history)
    if variable is not None and not re.search("max|min", variable.name, re.IGNORECASE):
        methods = str(variable.attrs.get("cell_methods", ""))
        known = cmip_name(variable.name) in POSSIBLE
        said = said or (re.search(r"time: *(maximum|minimum)\s*$", methods) if known else None)
    if said:
        kind = "years" if axis.annual else "months"
        raise NoMonthsOrYears(
            f"it says '{said[0]}', so its steps are not the means of whole {kind}. Use the data "
            f"from before that, or write `steps: {kind}` to take them as they are."
        )


def _declared(steps: _Steps, header: Header, variable: StoredArray | None) -> str | None:
    """What the file itself says of steps that lie a year apart."""
    history, frequency = (str(header.attrs.get(name, "")) for name in ("history", "frequency"))
    if re.search("year(mon)?(mean|avg|sum)", history) and not re.search("sel(mon|seas)", history):
        return "years"
    if re.match("yr|year|ann", frequency) or re.fullmatch(r"years?", steps.units.lower()):
        return "years"
    # A reanalysis stamps each month on its first day, and so does a mean by year on 1 January.
    reanalysed = variable is not None and (
        variable.name in REANALYSED or "GRIB_name" in variable.attrs
    )
    if "selmon" in history or (reanalysed and steps.bounds is None and steps.stamped[0][0] % 12):
        return "months" if "selmon" in history or (steps.stamped[1] == 1).all() else None
    return None


def _dated(steps: _Steps, kind: str | None, stated: bool) -> TimeAxis:
    if steps.bounded and (axis := _calendar_months(steps)):
        return axis
    months = steps.stamped[0]
    apart = np.diff(np.unique(months))
    if steps.bounded and steps.width.max() > 50:
        if apart.min(initial=12) > 1:
            return _bounded_years(steps)
        if np.median(steps.width) > 50:
            raise _other_means(steps, "overlap, as those of a running mean do")
    years = np.diff(np.sort(months // 12))
    yearly = bool(years.min() == 1 and np.median(apart) >= 9) if len(years) else steps.dayless
    if (yearly or stated) and kind == "years":
        return _years(steps, months, steps.in_year(steps.ends.mean(axis=0)))
    if yearly and len(years) and kind is None and (axis := _guessed_years(steps)):
        return axis
    if len(apart) > 1 and apart.min() == apart.max() in (3, 4, 6) and not (stated or kind):
        raise NoMonthsOrYears(
            f"its steps are {apart[0]} months apart and have no sound bounds, so they may be "
            "seasonal means. Give monthly means, or say with `steps` that they are months."
        )
    note = "" if steps.bounds is None else REBUILT
    if yearly and len(years) and kind is None:
        note = "its steps are a year apart, and are taken for single months (see `steps`)"
    on_first = bool((steps.stamped[1] == 1).all())
    if on_first and steps.bounded and (steps.off_centre > steps.width / 4).all():
        return steps.axis(steps.middles[0], note=note)  # the bounds say which month is meant
    return steps.axis(months, on_first=on_first, note=note)


def _calendar_months(steps: _Steps) -> TimeAxis | None:
    """The axis, if the bounds are calendar months. The first and the last may be unfinished."""
    if steps.width.max() >= 32:
        return None
    months, days = steps.middles
    sound = (steps.width > 26.5) & (np.abs(days - 16) < 4)
    if sound.all():
        return steps.axis(months)
    order = np.argsort(months)
    if len(order) < 3 or not sound[order[1:-1]].all():
        return None
    short = [int(step) for step in order[[0, -1]] if steps.width[step] < 25]
    partial = tuple(step for step in short if abs(days[step] - 16) >= 3)
    dropped = some(label(months[step]) for step in partial)
    note = Repair(f"repaired: the unfinished month {dropped} dropped") if partial else REBUILT
    return steps.axis(months, partial=partial, note=note)


def _bounded_years(steps: _Steps) -> TimeAxis:
    """The axis of steps that are wider than months. They are refused unless they are years."""
    widest = int(steps.width.argmax())
    start, end = steps.in_year(steps.ends[:, widest])
    stamp = steps.in_year(steps.stamps[[widest]])[0]
    if 329 <= steps.width[widest] < 370:
        to_year_end = start <= 0.99 and (end >= 11 or end <= start)
        if to_year_end or start >= 11.9:  # between the ends, middles or starts of its months
            short = steps.width < steps.width[widest] - 15
            lone = len(short) == 1 and (start, end) == (0, 11)  # may be January to November
            if not lone:
                return _years(steps, steps.middles[0], short * 12.0, reference=0)
        elif min(stamp, 12 - stamp) < 0.1 and steps.off_centre[widest] < 2:
            return _years(steps, steps.stamped[0], steps.in_year(steps.stamps), note=GUESSED)
    elif abs(stamp - MIDYEAR) < 0.1 and abs(start - stamp) < 0.1 and 11.2 < end < 11.8:
        note = Repair("repaired: annual means whose time bounds run from July to December")
        return _years(steps, steps.stamped[0], steps.in_year(steps.ends[1]), note=note)
    raise _other_means(steps, "are neither months nor calendar years")


def _guessed_years(steps: _Steps) -> TimeAxis | None:
    """The axis of annual means, if the stamps lie at the start, middle or end of the year."""
    if steps.bounds is not None and 25 < np.median(steps.width) < 35:
        # Averaging with xarray also averages the months' bounds, which shows the months it took.
        places = steps.in_year(steps.ends.mean(axis=0))
        if (np.abs(places - MIDYEAR) < 0.15).any():
            return _years(steps, steps.stamped[0], places, reference=MIDYEAR)
        if not steps.bounded:
            raise _other_means(steps, "belong to no month and no calendar year")
    places = steps.in_year(steps.stamps)
    usual = float(np.sort(places)[len(places) // 2])
    if usual == 0 or usual > 11.8 or MIDYEAR - 0.6 < usual < MIDYEAR + 0.1:
        axis = _years(steps, steps.stamped[0], places, note=GUESSED)
        return replace(axis, guessed=usual == MIDYEAR and not steps.dayless)
    return None


def _years(
    steps: _Steps, months: Array, places: Array, reference: float | None = None, note: str = ""
) -> TimeAxis:
    """The axis of annual means. A step that lies elsewhere in its year than most is a part year."""
    reference = float(np.sort(places)[len(places) // 2]) if reference is None else reference
    partial = tuple(np.flatnonzero(np.abs(places - reference) > 0.3).tolist())
    if partial:
        dropped = some(int(months[step]) // 12 for step in partial)
        note = Repair(join_notes(note, unfinished_year(dropped)))
    julys = months // 12 * 12 + 6  # so that files with other stamps join
    return steps.axis(julys, annual=True, partial=partial, note=note)


def _other_means(steps: _Steps, fault: str) -> NoMonthsOrYears:
    return NoMonthsOrYears(
        f"its time bounds are {steps.width.min():.0f} to {steps.width.max():.0f} days apart and "
        f"{fault}. Give monthly or annual means."
    )


def label(month: int) -> str:
    """A month as YYYY-MM."""
    return f"{month // 12:04}-{month % 12 + 1:02}"


def month_spans(months: Iterable[int]) -> str:
    """Months as ranges, of which only the first few are named.

    >>> month_spans([24790, 24780, 24781])
    '2065-01 to 2065-02, 2065-11'
    """
    ordered = np.unique(np.fromiter(months, int))
    blocks = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return some(" to ".join(map(label, sorted({b[0], b[-1]}))) for b in blocks if len(b))
