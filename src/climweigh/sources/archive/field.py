"""One variable of one file, as checked values in standard units."""

from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

import netCDF4
import numpy as np

from climweigh.core.errors import ClimweighError, some, suggest
from climweigh.core.types import Array
from climweigh.sources.archive.chunks import Picks, read_steps
from climweigh.sources.archive.grid import Grid, read_grid
from climweigh.sources.archive.header import opened
from climweigh.sources.archive.index import Entry
from climweigh.sources.archive.sphere import SPHERE
from climweigh.sources.archive.times import Axis, read_axis, time_coordinate
from climweigh.sources.archive.units import FAMILIES, STANDARD, Conversion, conversion
from climweigh.sources.archive.variables import FIXED, OCEAN
from climweigh.sources.settings import NetCDF

HUGE = 1e19  # no climate variable comes near; every usual fill value is beyond
SENTINELS = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -32767, -32768)
HOTTEST, COLDEST = 400, 100  # K


class Block(NamedTuple):
    """Some time steps of a field."""

    values: Array  #: (step, cell), NaN where missing
    gaps: bool  #: whether any is missing


class Field:
    """The header is read at once, and the values when they are asked for."""

    def __init__(self, entry: Entry, source: NetCDF, grids: dict[bytes, Grid]) -> None:
        self.entry, self.path, self.variable = entry, entry.path, entry.variable
        self.notes: dict[str, str] = {}  #: by subject
        with opened(entry.path) as dataset:
            variable = _variable(dataset, entry)
            self.attrs: dict[str, Any] = dict(dataset.__dict__)
            self.own: dict[str, Any] = dict(variable.__dict__)
            self.beside = set(dataset.variables)
            self.grid, self._horizontal = read_grid(dataset, variable, grids)
            self.shape: tuple[int, ...] = variable.shape
            self._dims = dict(zip(variable.dimensions, variable.shape, strict=True))
            if entry.variable in FIXED and not self._horizontal:
                self._horizontal = variable.dimensions
            time = None if entry.variable in FIXED else time_coordinate(dataset, variable)
            if time is None and entry.variable not in FIXED:
                raise ClimweighError(f"{self.path}: {entry.stored} has no time axis.")
            self._time = None if time is None else time.dimensions[0]
            self.axis = (
                Axis(np.zeros(1, int)) if time is None else read_axis(dataset, time, self.path)
            )
            self._levels = _pressure_levels(dataset, variable)
            self._flags = _flags(self.own, variable.dtype)
        self.units = _stated_units(source, entry) or str(self.own.get("units", ""))
        if (labelled := str(self.own.get("units", ""))) != self.units:
            self.notes["units"] = f"repaired: units '{labelled}' read as '{self.units}'"
        self.conversion = conversion(entry.variable, self.units, self.path)
        words = (entry.stored, self.own.get("long_name"), self.own.get("standard_name"))
        self.anomaly = "anom" in str(words).lower() if source.anomaly is None else source.anomaly
        self._may_be_anomaly = source.anomaly is None and not entry.generation
        self._marks = [*self._flags, *(set(self._impossible()) - set(self._flags))]
        self._unflagged, self._highest, self._checked = 0, -np.inf, False

    @property
    def ocean(self) -> bool:
        """Whether the variable lives on the ocean's grid."""
        return self.variable in OCEAN or "areacello" in str(self.own.get("cell_measures"))

    @property
    def seen(self) -> bool:
        """Whether any value has been read."""
        return bool(np.isfinite(self._highest))

    def picks(self, level: float | None) -> Picks:
        """How to index the variable for a pressure level in Pa, or for none."""
        dim, levels = self._levels
        listed = some((f"{one:g}" for one in levels), 20)
        found = np.flatnonzero(np.isclose(levels, level or np.nan, rtol=1e-4))
        if level is not None and not len(found):
            choices = f"Choose from {listed} Pa." if listed else "Leave the level out."
            raise ClimweighError(f"{self.path} has no pressure level {level:g} Pa. {choices}")
        picks: list[int | slice | None] = []
        for name, size in self._dims.items():
            if name == self._time or name in self._horizontal:
                picks.append(None if name == self._time else slice(None))
            elif name == dim and level is not None:
                picks.append(int(found[0]))
            elif size == 1:
                picks.append(0)
            else:
                remedy = f"Choose a level from {listed} Pa" if name == dim else "Extract one"
                raise ClimweighError(
                    f"{self.path}: {self.variable} has {size} values along '{name}', which is "
                    f"neither time, latitude nor longitude. {remedy}."
                )
        return tuple(picks)

    def blocks(self, steps: Array, level: float | None = None) -> Iterator[Block]:
        """These rising time steps, a few at a time."""
        for stored in read_steps(self.path, self.entry.stored, self.picks(level), steps):
            yield self._decode(stored)
        if self.conversion.units == "%" and self.conversion.scale == 1 and not self.anomaly:
            self._require_percent(steps, level)

    def fixed(self) -> Array:
        """The cells of a field that has no time."""
        with opened(self.path) as dataset:
            picks = self.picks(None) if len(self._dims) > len(self._horizontal) else ...
            stored = dataset[self.entry.stored][picks]
        return np.asarray(self._decode(stored[None]).values[0], float)

    def _decode(self, stored: Array) -> Block:
        order = [name for name in self._dims if name in self._horizontal]
        stored = stored.transpose(0, *(1 + order.index(name) for name in self._horizontal))
        values = stored.reshape(len(stored), -1)
        if values.dtype.kind != "f" or not values.dtype.isnative:
            values = values.astype(
                values.dtype.newbyteorder("=") if values.dtype.kind == "f" else float
            )
        low, high = float(values.min()), float(values.max())
        suspect = [mark for mark in self._marks if not (mark < low or mark > high)]
        gaps = not -HUGE < low <= high < HUGE or any(low <= mark <= high for mark in suspect)
        if gaps:
            low, high = self._mask(values, suspect)
        kelvin = self.conversion == Conversion("K") and "scale_factor" not in self.own
        if kelvin and low == 0 and high > COLDEST and self.variable in STANDARD:  # land, at 0 K
            gaps, (low, high) = True, self._mask(values, [0], only=True)
        scale, offset = self._linear(low, high)
        if (scale, offset) != (1, 0):
            values = np.multiply(values, scale, dtype=float) + offset
        self._require_plausible(values, *sorted((low * scale + offset, high * scale + offset)))
        return Block(values, gaps)

    def _impossible(self) -> tuple[float, ...]:
        """Usual marks for a missing value that this variable cannot take."""
        if "scale_factor" in self.own or not (self.variable in STANDARD or self.conversion.offset):
            return ()
        return () if self.anomaly and self.conversion.units != "K" else SENTINELS

    def _mask(self, values: Array, marks: list[float], only: bool = False) -> tuple[float, float]:
        """Blank the marks, and unless `only` them all that is huge. Returns the remaining range."""
        missing, flagged = np.zeros(values.shape, bool) if only else ~(np.abs(values) < HUGE), 0
        for mark in marks:
            hits = np.isnan(values) if np.isnan(mark) else values == values.dtype.type(mark)
            flagged += int(np.count_nonzero(hits)) if mark in self._flags else 0
            missing |= hits
        values[missing] = np.nan
        self._unflagged += int(np.count_nonzero(missing)) - flagged
        if self._unflagged:
            name = Path(self.path).name
            self.notes["fill"] = f"repaired: {self._unflagged} unflagged fill values in {name}"
        return float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))

    def _linear(self, low: float, high: float) -> tuple[float, float]:
        """The scale and offset from stored values to standard units."""
        scale, offset = float(self.own.get("scale_factor", 1)), float(self.own.get("add_offset", 0))
        unit = self.conversion
        if self._may_be_anomaly and unit.units == "K" and not unit.offset:
            self.anomaly |= max(abs(low * scale + offset), abs(high * scale + offset)) < COLDEST
        return scale * unit.scale, offset * unit.scale + (0 if self.anomaly else unit.offset)

    def _require_plausible(self, values: Array, low: float, high: float) -> None:
        self._highest = np.fmax(self._highest, high)
        units, likeness = self.conversion.units, ""
        temperature = units == "K" and (self.variable in STANDARD or self.conversion.offset)
        if self.anomaly or np.isnan(high):
            return
        if temperature and high > HOTTEST:
            likeness = "kelvin" if self.conversion.offset else "no temperatures"
        elif temperature and high < COLDEST:
            likeness = "degrees Celsius or anomalies"
        elif units == "%" and self.conversion.scale > 1 and high > 150:
            likeness = "percentages"
        elif self.variable == "pr" and not self._checked and (area := self.grid.area) is not None:
            rate = 86400 * (values[0] @ area) / area.sum()
            if abs(area.sum() / SPHERE - 1) < 0.02 and (rate < 1 or rate > 6):
                likeness = f"other units: the global mean is {rate:.3g} mm/day, not 1 to 6"
        self._checked = True
        if likeness:
            raise self._mislabelled(likeness, high)

    def _require_percent(self, read: Array, level: float | None) -> None:
        """Judge by the whole file: one nearly ice-free month proves nothing."""
        if 0 < self._highest <= 1.001:
            rest = np.setdiff1d(np.arange(len(self.axis.months)), read)
            for stored in read_steps(self.path, self.entry.stored, self.picks(level), rest):
                self._decode(stored)
                if self._highest > 1.001:
                    return
            raise self._mislabelled("fractions", self._highest)

    def _mislabelled(self, likeness: str, high: float) -> ClimweighError:
        stored = (high - self.conversion.offset) / self.conversion.scale
        return ClimweighError(
            f"{self.path}: {self.variable} is labelled '{self.units}' and reaches {stored:.4g}, so "
            f"the values look like {likeness}. State the true units with `units`."
        )


def _variable(dataset: netCDF4.Dataset, entry: Entry) -> Any:
    if entry.stored in dataset.variables and np.dtype(dataset[entry.stored].dtype).kind in "fiu":
        return dataset[entry.stored]
    fields = [name for name, one in dataset.variables.items() if one.ndim > 1]
    raise ClimweighError(
        f"{entry.path} has no variable '{entry.stored}'. {suggest(entry.stored, fields)}"
    )


def _stated_units(source: NetCDF, entry: Entry) -> str:
    stated = {"*": source.units} if isinstance(source.units, str) else source.units
    name = Path(entry.path).name
    found = (units for pattern, units in stated.items() if fnmatch(name, pattern))
    meant = entry.variable not in FIXED or (name.startswith(entry.variable) and "*" not in stated)
    return next(found, "") if meant else ""


def _flags(attrs: dict[str, Any], dtype: Any) -> list[float]:
    """The stored values that the file declares missing."""
    default: Any = netCDF4.default_fillvals[dtype.str[1:]] if dtype.kind != "f" else []
    flags = [attrs.get("_FillValue", default), attrs.get("missing_value", [])]
    numbers = np.concatenate([np.ravel(one) for one in flags if not isinstance(one, str)])
    if "flag_values" in attrs and not isinstance(attrs["flag_values"], str):
        numbers = np.append(numbers, attrs["flag_values"])
    with np.errstate(over="ignore"):
        return np.unique(numbers.astype(dtype if dtype.kind == "f" else float)).tolist()


def _pressure_levels(dataset: netCDF4.Dataset, variable: Any) -> tuple[str, Array]:
    """The name of the pressure coordinate, and its values in Pa."""
    for name in (*variable.dimensions, *str(getattr(variable, "coordinates", "")).split()):
        units = str(getattr(dataset.variables.get(name), "units", "")).lower()
        if units in FAMILIES["Pa"]:
            return name, np.ravel(dataset[name][...]) * float(FAMILIES["Pa"][units][0])
    return "", np.empty(0)
