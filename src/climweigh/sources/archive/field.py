"""One variable of one file, as checked values in standard units."""

import re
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
from climweigh.sources.archive.header import header_of
from climweigh.sources.archive.index import Entry
from climweigh.sources.archive.missing import Missing, packing, stored_type
from climweigh.sources.archive.sphere import SPHERE
from climweigh.sources.archive.times import Axis, month_lengths, read_axis, time_coordinate
from climweigh.sources.archive.units import FAMILIES, STANDARD, Conversion, conversion
from climweigh.sources.archive.variables import FIXED, OCEAN
from climweigh.sources.settings import NetCDF

HOTTEST, COLDEST = 400, 100  # K
RELEASES = "expver"  # ERA5 has each month in one of its final and preliminary releases


class Block(NamedTuple):
    """Some time steps of a field."""

    values: Array  #: (step, cell), NaN where missing
    gaps: bool  #: whether any is missing


class Field:
    """The header is read at once, and the values when they are asked for."""

    def __init__(self, entry: Entry, source: NetCDF, grids: dict[bytes, Grid]) -> None:
        self.entry, self.path, self.variable = entry, entry.path, entry.variable
        self.notes: dict[str, str] = {}  #: by subject
        with header_of(entry.path) as dataset:
            variable = _variable(dataset, entry)
            self.attrs: dict[str, Any] = dict(dataset.__dict__)
            self.own: dict[str, Any] = dict(variable.__dict__)
            self.beside = set(dataset.variables)
            time = None if entry.variable in FIXED else time_coordinate(dataset, variable)
            if time is None and entry.variable not in FIXED:
                raise ClimweighError(
                    f"{self.path}: {entry.stored} has no time axis, only the dimensions "
                    f"({', '.join(variable.dimensions)}). Give one of them units such as 'days "
                    "since 1850-01-01'."
                )
            self._time = "" if time is None else "".join(time.dimensions)
            self.grid, self._horizontal = read_grid(dataset, variable, self._time, grids)
            self.shape: tuple[int, ...] = variable.shape
            self._dims = dict(zip(variable.dimensions, variable.shape, strict=True))
            if entry.variable in FIXED and not self._horizontal:
                self._horizontal = variable.dimensions
            self.axis = (
                Axis(np.zeros(1, int)) if time is None else read_axis(dataset, time, self.path)
            )
            self._levels, self._type = _pressure_levels(dataset, variable), stored_type(variable)
            self._interpret(source)
        self._highest, self._checked = -np.inf, False

    def _interpret(self, source: NetCDF) -> None:
        """What the stored values mean, by the variable's attributes and the study's settings."""
        entry, own = self.entry, self.own
        self.units = _stated_units(source, entry) or str(own.get("units", ""))
        if (labelled := str(own.get("units", ""))) != self.units:
            self.notes["units"] = f"repaired: units '{labelled}' read as '{self.units}'"
        self.conversion = conversion(entry.variable, self.units, self.path)
        words = (entry.stored, own.get("long_name"), own.get("standard_name"))
        self.anomaly = "anom" in str(words).lower() if source.anomaly is None else source.anomaly
        self._may_be_anomaly = source.anomaly is None and not entry.generation
        self._packing = packing(own)
        self._known = entry.variable in STANDARD or bool(self.conversion.offset)
        family = self.conversion.units if self._known and self._packing == (1, 0) else ""
        self._missing = Missing(own, self._type, "" if self.anomaly and family != "K" else family)

    @property
    def ocean(self) -> bool:
        """Whether the variable lives on the ocean's grid."""
        return self.variable in OCEAN or self.measure == "areacello"

    @property
    def measure(self) -> str:
        """The name of the variable that is said to hold the cells' areas, or nothing."""
        return "".join(re.findall(r"area: *(\w+)", str(self.own.get("cell_measures")))[:1])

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
            absent = (
                "None of its coordinates is in Pa or hPa. Give one units, or leave the level out."
            )
            choices = f"Choose from {listed} Pa." if listed else absent
            raise ClimweighError(f"{self.path} has no pressure level {level:g} Pa. {choices}")
        picks: list[int | slice | None] = []
        for name, size in self._dims.items():
            if name in (self._time, *self._horizontal, RELEASES):
                picks.append(None if name == self._time else slice(None))
            elif name == dim and level is not None:
                picks.append(int(found[0]))
            elif size == 1 or (self.variable in FIXED and "time" in name):
                picks.append(0)
            else:
                remedy = f"Choose a level from {listed} Pa" if name == dim else "Extract one"
                if name != dim and not self._horizontal:
                    remedy = "No pair of latitude and longitude was found. Add them"
                raise ClimweighError(
                    f"{self.path}: {self.variable} has {size} values along '{name}'. {remedy}."
                )
        return tuple(picks)

    def blocks(self, steps: Array, level: float | None = None) -> Iterator[Block]:
        """These rising time steps, a few at a time."""
        yield from self._read(steps, level)
        if self.conversion.units == "%" and self.conversion.scale == 1 and not self.anomaly:
            self._require_percent(steps, level)

    def fixed(self) -> Array:
        """The cells of a field that has no time."""
        return np.asarray(next(self._read(np.zeros(1, int), None)).values[0], float)

    def _read(self, steps: Array, level: float | None) -> Iterator[Block]:
        for stored in read_steps(self.path, self.entry.stored, self.picks(level), steps):
            here, steps = steps[: len(stored)], steps[len(stored) :]
            yield self._decode(stored, here)

    def _decode(self, stored: Array, steps: Array) -> Block:
        kept = [name for name in (RELEASES, *self._horizontal) if name in self._dims]
        order = [name for name in self._dims if name in kept]
        stored = stored.transpose(0, *(1 + order.index(name) for name in kept))
        values = stored.reshape(len(stored), -1).astype(self._type, copy=False)
        values = values if values.dtype.kind == "f" else values.astype(float)
        low, high, gaps = self._missing.blank(values)
        kelvin = self._known and self.conversion == Conversion("K") and self._packing == (1, 0)
        if kelvin and low == 0 and high > COLDEST:  # land, at 0 K
            gaps, (low, high) = True, self._missing.set_aside(values, values == 0)
        if count := self._missing.unflagged:
            self.notes["fill"] = (
                f"repaired: {count} unflagged fill values in {Path(self.path).name}"
            )
        values, *others = np.split(values, self._dims.get(RELEASES, 1), axis=1)
        for other in others:
            values = np.where(np.isnan(values), other, values)
        scale, offset = self._linear(low, high)
        if (scale, offset) != (1, 0):
            values = np.multiply(values, scale, dtype=float) + offset
        if self.conversion.per_month:
            days = month_lengths(self.axis.months[steps], self.axis.calendar)[:, None]
            values /= 365.25 / 12 if self.axis.annual else days
        self._require_plausible(values, *sorted((low * scale + offset, high * scale + offset)))
        return Block(values, gaps)

    def _linear(self, low: float, high: float) -> tuple[float, float]:
        """The scale and offset from stored values to standard units."""
        (scale, offset), unit = self._packing, self.conversion
        if self._may_be_anomaly and unit.units == "K" and not unit.offset:
            self.anomaly |= max(abs(low * scale + offset), abs(high * scale + offset)) < COLDEST
        return scale * unit.scale, offset * unit.scale + (0 if self.anomaly else unit.offset)

    def _require_plausible(self, values: Array, low: float, high: float) -> None:
        self._highest = np.fmax(self._highest, high)
        units, likeness = self.conversion.units, ""
        temperature = units == "K" and self._known
        if self.anomaly or np.isnan(high):
            return
        if temperature and high > HOTTEST:
            likeness = "kelvin" if self.conversion.offset else "no temperatures"
        elif temperature and high < COLDEST:
            likeness = "degrees Celsius or anomalies"
        elif temperature and low < COLDEST / 2:
            raise self._mislabelled("a mixture with fill values", low)
        elif units == "%" and high > 150:
            likeness = "percentages" if self.conversion.scale > 1 else "no percentages"
        elif self.variable in ("psl", "ps") and not 2e4 < high < 2e5:
            likeness = "hPa" if high < 2e4 else "Pa"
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
            if not any(self._highest > 1.001 for _ in self._read(rest, level)):
                raise self._mislabelled("fractions", self._highest)

    def _mislabelled(self, likeness: str, extreme: float) -> ClimweighError:
        stored = (extreme - self.conversion.offset) / self.conversion.scale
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


def _pressure_levels(dataset: netCDF4.Dataset, variable: Any) -> tuple[str, Array]:
    """The name of the pressure coordinate, and its values in Pa."""
    for name in (*variable.dimensions, *str(getattr(variable, "coordinates", "")).split()):
        units = str(getattr(dataset.variables.get(name), "units", "")).lower()
        if units in FAMILIES["Pa"]:
            return name, np.ravel(dataset[name][...]) * float(FAMILIES["Pa"][units][0])
    return "", np.empty(0)
