"""What stored values mean: which are missing, their units, and whether they are possible.

A mark for a missing value, such as -999, is blanked. Any other value that `sources.plausibility`
holds impossible spoils its month, and whoever needs that month is told why.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import netCDF4
import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.core.units import (
    Conversion,
    OtherUnits,
    conversion,
    convertible,
    is_per_month,
    is_temperature,
)
from climweigh.sources.archive.grid import HorizontalGrid
from climweigh.sources.archive.sphere import GOLDEN, RADIUS, SPHERE
from climweigh.sources.archive.store import StoredArray, packing
from climweigh.sources.archive.times import TimeAxis
from climweigh.sources.plausibility import (
    FAR,
    HUGE,
    MOST_MARKS,
    NEVER_ALL_ZERO,
    POSSIBLE,
    WARMEST_ANOMALY,
    Possible,
    is_like_a_mark,
    rain_limits,
)


class Blanked(NamedTuple):
    """What blanking found in some values."""

    low: float  #: the least of those that are left
    high: float
    gaps: bool  #: whether any is missing
    unflagged: int  #: how many were blanked that no flag accounts for


class MissingValues:
    """Blanks what a variable declares missing or invalid, and the usual huge fill values."""

    def __init__(self, attrs: dict[str, Any], dtype: Any, *, is_mask: bool = False) -> None:
        """The `flag_values` of a mask are its categories. Those of data stand for no value."""
        default: Any = netCDF4.default_fillvals[dtype.str[1:]] if dtype.kind != "f" else []
        flags = _numbers(attrs.get("flag_values", []), dtype)
        self.meanings = dict(zip(flags, str(attrs.get("flag_meanings", "")).split(), strict=False))
        declared = [
            *_numbers(attrs.get("_FillValue", default), dtype),
            *_numbers(attrs.get("missing_value", []), dtype),
            *([] if is_mask else flags),
        ]
        self._flags = np.unique(declared).tolist()  # a set would keep NaN once for each attribute
        self._holes = [
            flag for flag, meaning in self.meanings.items() if re.search("(?i)pol.*hole", meaning)
        ]
        self._valid, self._is_float = _valid_range(attrs, dtype), dtype.kind == "f"

    def pole_hole(self, values: Array) -> Array | None:
        """Which values are flagged as the satellites' pole hole, if there is such a flag."""
        return np.isin(values, self._holes) if self._holes else None

    def blank(self, values: Array) -> Blanked:
        """Set the missing and the invalid values to NaN, in place, and say what was found."""
        low, high, unflagged = float(values.min()), float(values.max()), 0
        flags = [flag for flag in self._flags if np.isnan(low) or low <= flag <= high]
        gaps = bool(flags) or not -HUGE <= low <= high <= HUGE
        if gaps:
            missing = ~((values >= -HUGE) & (values <= HUGE))
            unflagged += int(np.count_nonzero(missing))
            for flag in flags:
                hits = np.isnan(values) if np.isnan(flag) else values == values.dtype.type(flag)
                if abs(flag) <= HUGE:
                    missing |= hits
                else:
                    unflagged -= int(np.count_nonzero(hits))
            low, high = set_aside(values, missing)
        least, most = self._valid
        if low < least or high > most:
            invalid = (values < least) | (values > most)
            if not self._is_float or _are_marks(values, invalid):
                unflagged += int(np.count_nonzero(invalid))
                gaps, (low, high) = True, set_aside(values, invalid)
        return Blanked(low, high, gaps, unflagged)


def set_aside(values: Array, missing: Array) -> tuple[float, float]:
    """Blank these values. Returns the range of the rest."""
    np.copyto(values, np.nan, where=missing)
    return float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))


def stored_type(variable: StoredArray) -> Any:
    """The type of a variable's values. A classic file marks unsigned integers by `_Unsigned`."""
    unsigned = str(variable.attrs.get("_Unsigned", "")).lower() == "true"
    return np.dtype(variable.dtype.str[1:].replace("i", "u" if unsigned else "i"))


def _numbers(stated: Any, dtype: Any) -> list[float]:
    """An attribute's numbers, as the variable would store them."""
    stated = np.ravel(stated)
    if stated.dtype.kind == "i" and dtype.kind == "u" and stated.itemsize == dtype.itemsize:
        stated = stated.astype(dtype)
    with suppress(ValueError), np.errstate(over="ignore"):  # a number may be given as text
        return list(stated.astype(dtype if dtype.kind == "f" else float).tolist())
    return []


def _valid_range(attrs: dict[str, Any], dtype: Any) -> tuple[float, float]:
    """The least and the greatest valid stored value. Either may be stated without the other."""
    stated = [attrs.get("valid_min"), attrs.get("valid_max")]
    if np.size(attrs.get("valid_range", [])) == 2:
        stated = list(attrs["valid_range"])
    limits = [-np.inf, np.inf]
    for side, limit in enumerate(stated):
        kind = np.asarray(limit).dtype.kind
        # A limit in floating point on packed values is in the unpacked units, not the stored ones.
        if kind in "iu" or (kind == "f" and packing(attrs) == Conversion()):
            limits[side] = _numbers(limit, dtype)[0]
    return (limits[0], limits[1]) if limits[0] < limits[1] else (-np.inf, np.inf)


def _are_marks(values: Array, invalid: Array) -> bool:
    """Whether the values outside a valid range in floating point are marks for missing ones.

    Such a range is often left over from other units, and would then cut off real data. It is
    believed only if some values lie inside it, and few distinct numbers outside.
    """
    inside = np.isfinite(values) & ~invalid
    return bool(inside.any()) and len(np.unique(values[invalid])) <= MOST_MARKS


RATES = ("kg m-2 s-1", "W m-2")  # files may give these as amounts that built up over some time
#: Other variables are converted only if they are temperatures, or their units look like these.
#: The patterns spare all the rest from loading the units library.
HINTS = {"Pa": r"pa|bar|^mb", "W m-2": r"^w"}


class UndeclaredPeriod(ClimweighError):
    """Values are amounts, such as mm, and the file does not say over what time they built up."""


@dataclass(frozen=True)
class StoredUnits:
    """A variable's units as stated, its standard units, and the way from one to the other."""

    stated: str
    standard: str
    convert: Conversion
    total_of: str = ""  #: `month` or `step` if the values must still be divided by its days


def read_units(variable: str, stated: str, attrs: Mapping[str, Any], path: str) -> StoredUnits:
    """The units of a variable with these attributes. Units that do not fit it are refused.

    >>> read_units("tos", "degC", {}, "tos.nc").convert
    Conversion(scale=1.0, offset=273.15)
    >>> read_units("pr", "mm", {"cell_methods": "time: sum"}, "pr.nc").total_of
    'step'
    """
    standard = _standard(variable, stated)
    if variable in ("sftlf", "sftof"):  # masks seldom have units, and their values tell
        return StoredUnits(stated, standard, Conversion())
    if not stated.strip():
        raise ClimweighError(f"{path}: {variable} has no units. State them with `units`.")
    if standard == "m2" and re.match("sr|steradian|rad", stated):
        return StoredUnits(stated, standard, Conversion(RADIUS**2))
    try:
        if standard in RATES:
            return _rate(stated, standard, attrs, f"{path}: {variable}")
        return StoredUnits(stated, standard, conversion(stated, standard))
    except OtherUnits:
        raise ClimweighError(
            f"{path}: {variable} has the units '{stated}', which cannot be converted to "
            f"{standard}. State the true units with `units`."
        ) from None


def read_trend_units(
    variable: str, stated: str, attrs: Mapping[str, Any], path: str
) -> StoredUnits:
    """As `read_units`, for a stored trend. It is converted to the change in one year.

    >>> round(read_trend_units("tas", "1.15740740740741e-05 s-1.K", {}, "tas.nc").convert.scale, 2)
    365.25
    """
    factor, rest = re.findall(r"^(\d[\d.]*(?:e[-+]?\d+)? )?(.*)", stated)[0]  # as UDUNITS writes
    known = POSSIBLE.get(variable)
    for standard in [known.units] if known else ["K", "Pa", "%", *RATES]:
        with suppress(OtherUnits):
            scale = conversion(rest.replace(".", " "), f"{standard} year-1", difference=True).scale
            return StoredUnits(stated, standard, Conversion(scale * float(factor or 1)))
    raise ClimweighError(
        f"{path}: the trend of {variable} has the units '{stated}', which are no known units per "
        "time. State the true units with `units`, such as 'K/year'."
    )


def is_pressure(units: str) -> bool:
    """Whether these are the units of a pressure."""
    return _standard("", units) == "Pa"


def _standard(variable: str, stated: str) -> str:
    if variable in POSSIBLE:
        return POSSIBLE[variable].units
    if is_temperature(stated) and stated.strip().upper() not in ("C", "F"):  # coulomb or farad
        return "K"
    for standard, hint in HINTS.items():
        if re.search(hint, stated, re.IGNORECASE) and convertible(stated, standard):
            return standard
    return stated.strip()


def _rate(stated: str, standard: str, attrs: Mapping[str, Any], subject: str) -> StoredUnits:
    amount = re.sub(r" of water.*", "", stated)
    if is_per_month(amount):
        daily = re.sub("mon(th)?", "day", amount, flags=re.IGNORECASE)
        return StoredUnits(stated, standard, conversion(daily, standard), total_of="month")
    # An amount names no time. Trying it as a rate first would load the units library.
    if not re.fullmatch("[cm]?m", amount) and convertible(amount, standard):
        return StoredUnits(stated, standard, conversion(amount, standard))
    convert = conversion(f"{amount}/day", standard)
    methods = re.findall(r"time: *(\w+(?: within \w+)?)", str(attrs.get("cell_methods", "")))
    # ERA5's monthly means are marked as averages of daily accumulations.
    if attrs.get("GRIB_stepType") == "avgad" or methods[:2] == ["sum within days", "mean"]:
        return StoredUnits(stated, standard, convert)
    if methods and all(method.startswith("sum") for method in methods):
        return StoredUnits(stated, standard, convert, total_of="step")
    raise UndeclaredPeriod(
        f"{subject} has the units '{stated}', but the file does not say over what time the amount "
        f"built up. State that with `units`, such as '{amount}/day' or '{amount}/month'."
    )


ALWAYS_MARKS = (-99, -99.9, -99.99, 9999)  # although °C or mm/month could just reach them
TROPICS = 23.5  # degrees of latitude
SAMPLE = 2000  # cells that are enough to judge a mean by
#: By standard units: the units that files are most often really in, when their label is wrong.
MISTAKEN = {
    "K": {"kelvin": "K", "degrees Celsius or anomalies": "degC"},
    "Pa": {"Pa": "Pa", "hPa": "hPa"},
    "%": {"percentages": "%"},
    "kg m-2 s-1": {"mm/day": "mm/day"},
}
REMEDY = "Correct the file, or state the true units with `units`."


@dataclass
class ValueScreen:
    """Checks that one variable's values in one file are possible. It takes them as stored."""

    path: str
    variable: str
    units: StoredUnits
    packing: Conversion
    grid: HorizontalGrid
    axis: TimeAxis
    anomaly: bool | None  #: None until the first values have told
    observed: bool
    blanked: int = 0  #: how many marks were found
    spoiled: dict[tuple[float | None, int], str] = field(default_factory=dict)  #: by level and step
    highest: float = -np.inf  #: of the values so far, in standard units
    #: By step: the mean rain in mm/day, and the share of the globe that it is taken over.
    _rain: dict[int, tuple[float, float]] = field(default_factory=dict)

    def to_standard(self) -> Conversion:
        """From stored values to standard units. Totals are still to be divided by their days."""
        unit = self.units.convert
        offset = self.packing.offset * unit.scale + (0 if self.anomaly else unit.offset)
        return Conversion(self.packing.scale * unit.scale, offset)

    def inspect(
        self, values: Array, low: float, high: float, steps: Array, level: float | None
    ) -> bool:
        """Judge (step, cell) values that range from `low` to `high`. True if any was blanked."""
        before = self.blanked
        while marks := [one for one in (low, high) if self._is_mark(one, values)]:
            low, high = self._blank(values, np.isin(values, marks))
        if self.anomaly is None and not np.isnan(low) and (low, high) != (0, 0):
            self.anomaly = self._look_like_anomalies(values, low, high)
        if (possible := self._possible(level)) is None or np.isnan(low):
            return self.blanked > before
        found: dict[int, str] = {}
        if possible.excludes(self._rate(np.array([low, high]))).any():
            low, high = self._blank(values, self._fixed_marks(values, possible))
            found = self._out_of_range(values, possible)
        if not self.anomaly:
            found = self._odd_rain(values, steps) | found
            found |= self._all_zero(values) if low <= 0 <= high else {}
        self.highest = max(self.highest, float(self._rate(np.array([low, high])).max()))
        for row, text in found.items():
            when = self.axis.when(int(steps[row]))
            self.spoiled[level, int(steps[row])] = f"{self.path}: {self.variable}{when} {text}"
        return self.blanked > before

    def doubt(self) -> str:
        """What is wrong with the values so far as a whole, although each month of them could be."""
        subject = f"{self.path}: {self.variable} is labelled '{self.units.stated}'"
        in_percent = self.units.standard == "%" and self.units.convert.scale == 1
        if in_percent and not self.anomaly and 0 < self.highest <= 1.001:
            return (
                f"{subject} and reaches {self.highest:.4g}, so the values look like fractions. "
                + REMEDY
            )
        if self._rain:
            mean, share = np.mean(list(self._rain.values()), axis=0)
            whole_year = self.axis.annual or len({*self.axis.months % 12}) == 12
            least, most = rain_limits(share, whole_year=whole_year)
            desert = share < 0.2 and 86400 * self.highest > 1  # dry, but with real rain somewhere
            if mean > most or (0 < mean < least and not desert):
                return f"{subject} and {_rain_text(mean, share, least, most)}"
        return ""

    def _look_like_anomalies(self, values: Array, low: float, high: float) -> bool:
        """Whether temperatures are so small that they must be anomalies.

        A model's in K could also be mislabelled °C, so their global mean must be near 0 as well.
        """
        if self.units.convert.offset:
            return self._tropics_are_near_zero(values)
        if np.abs(self._rate(np.array([low, high]))).max() >= WARMEST_ANOMALY:
            return False
        if self.observed:
            return True
        cells, shares = self._sample
        sample = self._rate(values[:, cells])
        mean = np.nansum(sample * shares) / max(np.sum(np.isfinite(sample) * shares), 1e-300)
        return bool((shares.sum() > 0.9 or not self.grid.shape) and abs(mean) < 5)

    def _tropics_are_near_zero(self, values: Array) -> bool:
        """Whether the tropics lie within 5 K of the scale's zero, as no true temperature does.

        Values without a grid are the globe's. Too small a part of the tropics could be mountains.
        """
        cells, shares = self._sample
        if self.grid.shape:
            shares = shares * (np.abs(self.grid.lat[cells]) < TROPICS)
        sample = self.units.convert.scale * self.packing(np.asarray(values[:, cells], float))
        weights = np.isfinite(sample) * shares
        is_enough = weights.sum(axis=1).max() > (0.01 if self.grid.shape else 0)
        return bool(is_enough and abs(np.nansum(sample * weights) / weights.sum()) < 5)

    def _rate(self, stored: Array | float) -> Array:
        """Stored values in standard units. A total is divided by the days of a typical step."""
        days = {"": 1, "month": 30.4, "step": 365 if self.axis.annual else 30.4}
        return np.asarray(self.to_standard()(np.asarray(stored, float)) / days[self.units.total_of])

    def _possible(self, level: float | None = None) -> Possible | None:
        in_degrees = self.units.convert.offset != 0  # an unknown variable in °C is a temperature
        possible = POSSIBLE.get(self.variable, POSSIBLE["ta"] if in_degrees else None)
        if possible and self.anomaly:
            return possible.of_anomalies()
        if possible and self.variable == "ta" and (level or 0) >= 50_000:
            return replace(possible, low=185)  # only the upper air gets colder
        return possible

    def _blank(self, values: Array, marks: Array) -> tuple[float, float]:
        self.blanked += int(np.count_nonzero(marks))
        return set_aside(values, marks)

    def _is_mark(self, extreme: float, values: Array) -> bool:
        """Whether the least or the greatest value is a number like -999, and cannot be meant."""
        if np.isnan(extreme) or not is_like_a_mark(extreme):
            return False
        if (possible := self._possible()) is None:  # then it must stand far from all the others
            others = values[np.isfinite(values) & (values != extreme)].astype(float)
            if not len(others) or -99 < extreme < 999:
                return False
            gap = np.abs(others - extreme).min()
            return bool(
                gap > FAR * np.ptp(others) or (extreme < 0 and others.min() > extreme / FAR)
            )
        if self.anomaly is None:
            possible = replace(possible, low=possible.of_anomalies().low)
        always = self.packing == Conversion() and round(extreme, 2) in ALWAYS_MARKS
        return bool(possible.excludes(self._rate(extreme))) or (always and possible.units != "m2")

    def _fixed_marks(self, values: Array, possible: Possible) -> Array:
        """Impossible whole numbers that stay in the same cells, as land at 0 K or 120% does."""
        first, impossible = values[0], possible.excludes(self._rate(values))
        fixed = impossible[0] & (first % 1 == 0) & (values == first).all(axis=0)
        marks = np.unique(first[fixed])
        sound = np.isfinite(values) & ~impossible
        if len(marks) > MOST_MARKS or not sound.any() or self.packing != Conversion():
            return np.zeros(values.shape, bool)
        unexplained = [one for one in marks if one == 0 or not self._likeness(one, possible)]
        return np.asarray(np.broadcast_to(fixed & np.isin(first, unexplained), values.shape))

    def _likeness(self, stored: Array, possible: Possible) -> str:
        """The likely mistake, such as other units, that would explain these values, or nothing."""
        stated = self.packing(np.asarray(stored, float))
        for name, units in MISTAKEN.get(possible.units, {}).items():
            if not possible.excludes(conversion(units, possible.units)(stated)).any():
                return name
        turned = possible.units in RATES
        if turned and not possible.excludes(-self._rate(stored)).any():
            return "a flux with the opposite sign"
        return ""

    def _out_of_range(self, values: Array, possible: Possible) -> dict[int, str]:
        rates, found = self._rate(values), {}
        excess = np.nan_to_num(np.maximum(possible.low - rates, rates - possible.high))
        for row in np.flatnonzero((excess > 0).any(axis=1)).tolist():
            cell = int(excess[row].argmax())
            where = f" at {self.grid.place(cell)}" if self.grid.shape else ""
            likeness = self._likeness(values[row][np.isfinite(values[row])], possible)
            found[row] = (
                f"is {self.packing(float(values[row, cell])):.4g} '{self.units.stated}'{where}, "
                f"outside the possible {possible.low:.3g} to {possible.high:.3g} {possible.units}"
                + (f", so the values look like {likeness}. " if likeness else ". ")
                + REMEDY
            )
            if "anomalies" in likeness:
                found[row] += " If they are anomalies, say so with `anomaly`."
        return found

    @cached_property
    def _sample(self) -> tuple[Array, Array]:
        """Cells scattered over the grid, and the share of the globe that each stands for."""
        count, area = len(self.grid.lat), self.grid.area
        cells = np.arange(count)
        if count > SAMPLE:
            cells = np.unique((np.arange(SAMPLE) * GOLDEN % 1 * count).astype(int))
        area = np.ones(count) if area is None else area  # as good as no share of the globe
        return cells, np.nan_to_num(area[cells]) * count / len(cells) / SPHERE

    def _all_zero(self, values: Array) -> dict[int, str]:
        least = NEVER_ALL_ZERO.get(self.units.standard)
        if least is None or self.packing.offset:
            return {}
        found, thinned = {}, values[:, :: values.shape[1] // 200 + 1]
        for row in np.flatnonzero(~(np.abs(thinned) > 0).any(axis=1)).tolist():
            zero = values[row] == 0
            if zero.sum() >= 4 and (zero | np.isnan(values[row])).all():
                cells, shares = self._sample
                if shares @ zero[cells] >= least:
                    found[row] = "is exactly 0 in every cell. Correct or remove that month."
        return found

    def _odd_rain(self, values: Array, steps: Array) -> dict[int, str]:
        """The rows whose mean rain is impossible, each with the reason.

        Rain varies too much for one cell to show wrong units, but a mean over many does.
        """
        if self.variable != "pr":
            return {}
        cells, shares = self._sample
        rain, found = 86400 * self._rate(values[:, cells]), {}
        covered, totals = np.isfinite(rain) @ shares, np.nan_to_num(rain) @ shares
        for row in np.flatnonzero(covered).tolist():
            mean, share = totals[row] / covered[row], covered[row]
            least, most = rain_limits(share, whole_year=False)
            if mean > most or (least and mean < least):
                found[row] = _rain_text(mean, share, least, most)
            else:
                self._rain[int(steps[row])] = mean, share
        return found


def _rain_text(mean: float, share: float, least: float, most: float) -> str:
    where = f" over {min(share, 1):.0%} of the globe" if share >= 0.01 else ""
    return f"averages {mean:.3g} mm/day{where}, not {least:g} to {most:g}. {REMEDY}"
