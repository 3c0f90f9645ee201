"""The true area of each cell of a run's grid, and how much of it is land."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.sources.archive.field import Block, Field
from climweigh.sources.archive.grid import Grid
from climweigh.sources.archive.header import opened
from climweigh.sources.archive.index import Entry
from climweigh.sources.archive.sphere import SPHERE
from climweigh.sources.archive.variables import ALIASES
from climweigh.sources.settings import NetCDF

AREAS = ("areacella", "areacello", "cell_area", "area", "tarea", "TAREA")  # in a file of `areas`


@dataclass(eq=False)
class Surface:
    """The cells of one grid. Those that do not count (land in an ocean, halos) have no area."""

    example: Field  #: any field on the grid
    source: NetCDF
    fixed: list[Entry]  #: the model's files of areas and land fractions, of any run
    grids: dict[bytes, Grid]
    notes: list[str] = field(default_factory=list)
    used: list[Field] = field(default_factory=list)  #: the fixed fields that were looked at

    def __post_init__(self) -> None:
        self.grid = self.example.grid
        area = np.nan_to_num(self._areas()) if self.grid.shape else np.ones(1)
        area[np.isnan(self.grid.lat + self.grid.lon)] = 0
        if self.example.ocean and (sea := self._find("sftof", None, [])) is not None:
            area[~(sea > 0)] = 0
        first = self.grid.first_copies() if self.source.halo == "drop" else np.arange(len(area))
        self.repeated = first != np.arange(len(first))
        copies = np.flatnonzero(self.repeated & (area > 0))
        self._copies = copies[area[first[copies]] > 0]
        self._originals = first[self._copies]
        area[self._copies] = 0
        self.area, self._inspect = area, self.example.variable == "tos"
        if area.sum() > 1.02 * SPHERE:
            raise ClimweighError(
                f"{self.example.path}: its cells cover {area.sum() / SPHERE:.3g} times the globe. "
                "Give the right `areas`."
            )
        if len(self._copies):
            self.notes.append(f"repaired: {len(self._copies)} repeated halo cells dropped")

    def tidy(self, block: Block) -> Block:
        """Where only the repeat of a cell has a value, hand it to the cell that counts."""
        if self._inspect:
            self._inspect, zero = False, np.abs(block.values[0] - 273.15) < 2e-5
            if (share := self.area @ zero / self.area.sum()) > 0.02:
                self.notes.append(
                    f"warning: {share:.0%} of the area is exactly 0 degC and may be land, which "
                    "a masked areacello or sftof would leave out"
                )
        if block.gaps and len(self._copies):
            steps, pairs = np.nonzero(
                np.isnan(block.values[:, self._originals]) > np.isnan(block.values[:, self._copies])
            )
            block.values[steps, self._originals[pairs]] = block.values[steps, self._copies[pairs]]
        return block

    def share(self, surface: str) -> Array:
        """The part of each cell that is `land` or `sea`."""
        if surface == "all" or (surface == "sea" and self.example.ocean):
            return np.ones(len(self.area))
        misfits: list[str] = []
        land = self._find("sftlf", self.source.land_fraction, misfits)
        if land is None:
            raise ClimweighError(
                f"`surface: {surface}` needs sftlf for {self.example.path}. "
                f"{misfits[0] if misfits else 'There is none'}. Add it, or give `land_fraction`."
            )
        land = np.nan_to_num(land) / (100 if np.nanmax(land) > 1.001 else 1)
        return np.asarray((land if surface == "land" else 1 - land).clip(0, 1))

    def _areas(self) -> Array:
        misfits: list[str] = []
        name = "areacello" if self.example.ocean else "areacella"
        given = self._find(name, self.source.areas, misfits)
        if given is not None and self._covers_globe_wrongly(given):
            misfits.append(f"{name} sums to {given.sum() / SPHERE:.4g} times the globe")
        elif given is not None:
            return given
        if self.grid.area is None:
            raise ClimweighError(
                f"{self.example.path} has an irregular grid but no corners that fit its centres, "
                f"so it needs {name}. "
                f"{misfits[0] if misfits else 'There is none'}. Add it, or give `areas`."
            )
        if misfits:
            self.notes.append(f"repaired: areas taken from the cells' bounds, as {misfits[0]}")
        if self.grid.note:
            self.notes.append(self.grid.note)
        return self.grid.area

    def _covers_globe_wrongly(self, given: Array) -> bool:
        if not self.grid.edges or self.grid.area is None or not (given > 0).all():
            return False
        return bool(abs(self.grid.area.sum() / SPHERE - 1) < 1e-3 < abs(given.sum() / SPHERE - 1))

    def _find(self, name: str, named: Path | None, misfits: list[str]) -> Array | None:
        """A fixed field on this grid: from the named file, the data's own, or any of the model."""
        own = self.example.entry
        candidates = sorted(
            (entry for entry in self.fixed if entry.variable == name),
            key=lambda entry: (entry.grid != own.grid, entry.experiment != own.experiment),
        )
        for stored in (
            name,
            self.example.measure if "area" in name else "",
            *ALIASES.get(name, ()),
        ):
            if stored in self.example.beside:
                candidates.insert(0, own._replace(variable=name, stored=stored, position=-1))
                break
        if named:
            with opened(str(named)) as dataset:
                known = (name, *ALIASES.get(name, AREAS))
                stored = next((one for one in known if one in dataset.variables), name)
            candidates = [own._replace(path=str(named), variable=name, stored=stored, position=-1)]
        for entry in candidates:
            try:
                return self._on_grid(Field(entry, self.source, self.grids))
            except ClimweighError as error:
                misfits.append(str(error).rstrip("."))
                if named:
                    raise ClimweighError(f"{misfits[-1]}. Give a file that fits.") from None
        return None

    def _on_grid(self, fixed: Field) -> Array:
        self.used.append(fixed)
        if not fixed.grid.shape and fixed.shape == self.grid.shape:  # it has no coordinates
            return fixed.fixed()
        if (positions := self.grid.positions_in(fixed.grid)) is None:
            theirs = fixed.grid if fixed.grid.shape else " x ".join(map(str, fixed.shape))
            raise ClimweighError(f"{fixed.path} has {theirs}, but the data have {self.grid}")
        return fixed.fixed()[positions]
