"""One variable of one file, as checked values in standard units."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from climweigh.core.errors import ClimweighError, some, suggest
from climweigh.core.types import Array, Repair
from climweigh.core.units import Conversion, conversion
from climweigh.sources.archive.climatologies import stated_statistic, years_in_name
from climweigh.sources.archive.grid import HorizontalGrid, read_grid
from climweigh.sources.archive.header import member_dimension
from climweigh.sources.archive.listing import FileEntry
from climweigh.sources.archive.store import Header, Picks, StoredArray, header_of, packing
from climweigh.sources.archive.times import (
    ALL_YEAR,
    TimeAxis,
    month_lengths,
    read_axis,
    time_coordinate,
    years_of_step,
)
from climweigh.sources.archive.values import (
    Blanked,
    MissingValues,
    ValueScreen,
    is_pressure,
    read_trend_units,
    read_units,
    stored_type,
)
from climweigh.sources.archive.variables import FIXED, OCEAN
from climweigh.sources.plausibility import AT_THE_SURFACE, POSSIBLE
from climweigh.sources.settings import NetCDF

RELEASES = "expver"  # ERA5 has each month in one of its final and preliminary releases


Average = tuple[Array, Array]  #: each step's value, and the area that had data


class Block(NamedTuple):
    """Some time steps of a field."""

    values: Array  #: (step, cell), NaN where missing
    gaps: bool  #: whether any is missing
    pole_hole: Array | None = None  #: which of the missing values are flagged as that
    #: Results that were computed from exactly these values as they were read, by their operator.
    averages: Mapping[Any, Average] = {}

    def take(self, *index: Any) -> "Block":
        """Some of the steps, or the cells in another order."""
        hole = None if self.pole_hole is None else self.pole_hole[index]
        return Block(self.values[index], self.gaps, hole)


Averages = Callable[[Block], Mapping[Any, Average]]


class _Unjudged(NamedTuple):
    """A block that a thread has read and converted, before `ValueScreen` has checked it.

    If the check blanks a value, the block is converted again from `stored`.
    """

    stored: Array
    found: Blanked
    block: Block


class StoredField:
    """One variable of one file. The header is read at once, and values when they are asked for."""

    def __init__(
        self,
        entry: FileEntry,
        source: NetCDF,
        grids: dict[bytes, HorizontalGrid],
        *,
        keep_totals: bool = False,
    ) -> None:
        """With `keep_totals`, amounts such as mm/month are not divided by their months' days."""
        self.entry, self.path, self.variable = entry, entry.path, entry.variable
        self.notes: dict[str, str] = {}  #: by subject
        self._keep_totals, self._unflagged = keep_totals, 0
        self._store = source.store(entry.path)
        with header_of(self._store) as header:
            variable = _variable(header, entry)
            self.attrs: dict[str, Any] = dict(header.attrs)
            self.own: dict[str, Any] = dict(variable.attrs)
            self.beside = set(header.variables)
            time = None if entry.variable in FIXED else time_coordinate(header, variable)
            has_years = source.climatology or years_in_name(self.path)
            if time is None and entry.variable not in FIXED and not has_years:
                raise ClimweighError(
                    f"{self.path}: {entry.stored} has no time axis, only the dimensions "
                    f"({', '.join(variable.dimensions)}). Give one of them units such as 'days "
                    "since 1850-01-01'. If it is a mean over years, state them with `climatology`."
                )
            self._time = "" if time is None else "".join(time.dimensions)
            self._members = member_dimension(header, variable) if entry.position >= 0 else ""
            self.grid, self._horizontal = read_grid(header, variable, self._time, grids)
            self.shape: tuple[int, ...] = variable.shape
            self._dims = dict(zip(variable.dimensions, variable.shape, strict=True))
            if entry.variable in FIXED and not self._horizontal:
                self._horizontal = variable.dimensions
            if entry.variable in FIXED:
                self.axis = TimeAxis(np.zeros(1, int), fixed=True)
            elif time is None:
                self.axis = ALL_YEAR
            elif self.as_made and not time.ndim:  # it may be the mean of a season
                self.axis = replace(ALL_YEAR, years=years_of_step(header, time))
            else:
                undated = source.climatology is not None
                self.axis = read_axis(
                    header, time, self.path, variable, source.steps, undated=undated
                )
            methods = "" if self.axis.dated else str(self.own.get("cell_methods", ""))
            self.statistic = stated_statistic(entry.stored, methods)  #: that each step holds
            self._levels, self._type = _pressure_levels(header, variable), stored_type(variable)
            self._interpret(source)

    def _interpret(self, source: NetCDF) -> None:
        """What the stored values mean, by the variable's attributes and the study's settings."""
        labelled = str(self.own.get("units", ""))
        stated = _stated_units(source, self.entry) or labelled
        if stated != labelled:
            self.notes["units"] = Repair(f"repaired: units '{labelled}' read as '{stated}'")
        read = read_trend_units if self.statistic == "trend" else read_units
        self.units = read(self.variable, stated, self.own, self.path)
        self._missing = MissingValues(self.own, self._type, is_mask=self.variable in FIXED)
        unpack, anomaly = packing(self.own), self._stated_anomaly(source)
        self.screen = ValueScreen(
            self.path,
            self.variable,
            self.units,
            unpack,
            self.grid,
            self.axis,
            anomaly,
            self.observed or bool(self.entry.group),
        )

    def _stated_anomaly(self, source: NetCDF) -> bool | None:
        """Whether the values are anomalies, or None if they must tell that themselves."""
        if self.variable in FIXED:
            return False
        if self.statistic != "mean":  # a spread or a trend is a difference
            return True
        if source.anomaly is not None:
            return source.anomaly
        words = (self.entry.stored, self.own.get("long_name"), self.own.get("standard_name"))
        metadata = str(self.own.get("units_metadata", ""))
        if "anom" in str(words).lower() or "difference" in metadata:
            return True
        can_tell = not self.units.convert.offset or self.variable in AT_THE_SURFACE
        # The runs of an ensemble must all be alike. ESMValTool does not mark its anomalies.
        in_ensemble = self.entry.model and not self.observed and not self.entry.group
        is_open = self.units.standard == "K" and not in_ensemble and "on_scale" not in metadata
        return None if is_open and can_tell else False

    @property
    def as_made(self) -> bool:
        """Whether it is named by an ESMValTool variable group, and so is what the recipe made."""
        return bool(self.entry.group) and self.variable != self.entry.stored

    @property
    def anomaly(self) -> bool:
        """Whether the values are departures from some baseline, as far as is known yet."""
        return bool(self.screen.anomaly)

    @property
    def observed(self) -> bool:
        """Whether the file was listed as a product, or else is no model's output by its header."""
        listed = bool(self.entry.model)
        return not self.entry.generation and (listed or "experiment_id" not in self.attrs)

    @property
    def ocean(self) -> bool:
        """Whether the variable lives on the ocean's grid."""
        return self.variable in OCEAN or self.measure == "areacello"

    @property
    def realm(self) -> str:
        """Where the variable exists: `all`, `land` or `sea`, or nothing if that is not known."""
        if self.ocean or self.variable in POSSIBLE:
            return "sea" if self.ocean else "all"
        found = re.search(r"where (land|sea)\b", str(self.own.get("cell_methods")))
        return found[1] if found else {"Lmon": "land", "Omon": "sea"}.get(self.entry.table, "")

    @property
    def measure(self) -> str:
        """The name of the variable that is said to hold the cells' areas, or nothing."""
        return "".join(re.findall(r"area: *(\w+)", str(self.own.get("cell_measures")))[:1])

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
            elif name == self._members:
                picks.append(self.entry.position)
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

    def blocks(
        self, steps: Array, level: float | None = None, averages: Averages | None = None
    ) -> Iterator[Block]:
        """These rising time steps, a few at a time. `screen.spoiled` then lists the bad ones.

        `averages` may run on any thread. A block comes with them if its values have not changed.
        """
        yield from self._read(steps, level, averages)
        if self.screen.doubt():  # judge by the whole file: a dry or ice-free month proves nothing
            rest = np.setdiff1d(np.arange(len(self.axis.months)), steps)
            if all(self.screen.doubt() for _ in self._read(rest, level)):
                raise ClimweighError(self.screen.doubt())

    def fixed(self) -> Array:
        """The cells of a field that has no time. A mask of categories is 1 where it is land."""
        if self.variable == "sftlf" and self._missing.meanings:
            (stored,) = self._store.steps(self.entry.stored, self.picks(None), np.zeros(1, int))
            land = [
                flag
                for flag, meaning in self._missing.meanings.items()
                if not re.search("(?i)sea|ocean|water|no[nt]?.land|missing|fill", meaning)
            ]
            return np.isin(self._by_cell(stored)[0], land).astype(float)
        (block,) = self._read(np.zeros(1, int), None)
        if self.screen.spoiled:
            raise ClimweighError(self.screen.spoiled[None, 0])
        return np.asarray(block.values[0], float)

    def _read(
        self, steps: Array, level: float | None, averages: Averages | None = None
    ) -> Iterator[Block]:
        """The blocks of these steps, checked and in standard units.

        The threads that read them also blank, convert and average them. The screen then checks each
        in order, because what it has seen so far affects how it judges the next.
        """
        picks, convert = self.picks(level), self.screen.to_standard()
        by_days = bool(self.units.total_of) and not self._keep_totals

        def prepare(stored: Array) -> _Unjudged:
            values = self._by_cell(stored)
            hole, found = self._missing.pole_hole(values), self._missing.blank(values)
            if RELEASES in self._dims:
                values, *others = np.split(values, self._dims[RELEASES], axis=1)
                for other in others:
                    values = np.where(np.isnan(values), other, values)
            block = Block(_converted(values, convert), found.gaps, hole)
            if averages and not by_days:
                block = block._replace(averages=averages(block))
            return _Unjudged(values, found, block)

        read = self._store.steps(self.entry.stored, picks, steps, prepare) if len(steps) else ()
        for stored, found, block in read:
            here, steps = steps[: len(stored)], steps[len(stored) :]
            blanked = self.screen.inspect(stored, found.low, found.high, here, level)
            final = self.screen.to_standard()  # which has no offset, if they prove to be anomalies
            if blanked or final != convert:
                block = Block(_converted(stored, final), True, block.pole_hole)
            self._note(found, block)
            if by_days:
                block = block._replace(values=block.values / self._days(here)[:, None])
            yield block

    def _by_cell(self, stored: Array) -> Array:
        """(step, cell) in floating point, with ERA5's releases side by side."""
        kept = [name for name in (RELEASES, *self._horizontal) if name in self._dims]
        order = [name for name in self._dims if name in kept]
        stored = stored.transpose(0, *(1 + order.index(name) for name in kept))
        values = stored.reshape(len(stored), -1).astype(self._type, copy=False)
        return values if values.dtype.kind == "f" else values.astype(float)

    def _note(self, found: Blanked, block: Block) -> None:
        self._unflagged += found.unflagged
        if count := self._unflagged + self.screen.blanked:
            name = Path(self.path).name
            self.notes["fill"] = Repair(f"repaired: {count} unflagged fill values in {name}")
        if block.pole_hole is not None and block.pole_hole.any():
            self.notes["hole"] = "the pole hole counts as ice in an extent, and else as missing"

    def _days(self, steps: Array) -> Array:
        """The time over which each step's amount built up."""
        months, calendar = self.axis.months[steps], self.axis.calendar
        if not self.axis.annual:
            return month_lengths(months, calendar)
        year = sum(month_lengths(months // 12 * 12 + month, calendar) for month in range(12))
        return np.asarray(year / (12 if self.units.total_of == "month" else 1))


def _converted(values: Array, convert: Conversion) -> Array:
    if convert != Conversion():
        values = np.multiply(values, convert.scale, dtype=float)
        values += convert.offset
    return values


def _variable(header: Header, entry: FileEntry) -> Any:
    if entry.stored in header.variables and header.variables[entry.stored].dtype.kind in "fiu":
        return header.variables[entry.stored]
    fields = [name for name, one in header.variables.items() if one.ndim > 1]
    raise ClimweighError(
        f"{entry.path} has no variable '{entry.stored}'. {suggest(entry.stored, fields)}"
    )


def _stated_units(source: NetCDF, entry: FileEntry) -> str:
    stated = {"*": source.units} if isinstance(source.units, str) else source.units
    name = Path(entry.path).name
    found = (units for pattern, units in stated.items() if fnmatch(name, pattern))
    meant = entry.variable not in FIXED or (name.startswith(entry.variable) and "*" not in stated)
    return next(found, "") if meant else ""


def _pressure_levels(header: Header, variable: StoredArray) -> tuple[str, Array]:
    """The name of the pressure coordinate, and its values in Pa."""
    for name in (*variable.dimensions, *str(variable.attrs.get("coordinates", "")).split()):
        units = header.attribute(name, "units")
        if is_pressure(units):
            return name, conversion(units, "Pa")(
                np.ravel(header.variables[name][...]).astype(float)
            )
    return "", np.empty(0)
