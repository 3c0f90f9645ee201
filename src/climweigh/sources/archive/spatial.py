"""The areas of a grid's cells, and reducing a field to a mean, an ice cover or the common grid."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from climweigh.core.errors import ClimweighError, some
from climweigh.core.types import Array, Repair
from climweigh.core.units import FREEZING
from climweigh.sources.archive import sphere
from climweigh.sources.archive.field import Block, StoredField
from climweigh.sources.archive.grid import HorizontalGrid
from climweigh.sources.archive.listing import FileEntry
from climweigh.sources.archive.sphere import GOLDEN, SPHERE, in_box
from climweigh.sources.archive.variables import ALIASES
from climweigh.sources.coverage import ICE_EDGE
from climweigh.sources.selection import Selection
from climweigh.sources.settings import NetCDF

if TYPE_CHECKING:
    from climweigh.sources.archive.overlap import Overlap
    from climweigh.sources.regions import Region

AREAS = ("areacella", "areacello", "cell_area", "area", "tarea", "TAREA")  # in a file of `areas`


@dataclass(eq=False)
class GridCells:
    """The cells of one grid. Those that do not count (land in an ocean, halos) have no area."""

    example: StoredField  #: any field on the grid
    source: NetCDF
    fixed: list[FileEntry]  #: the model's files of areas and land fractions, of any run
    grids: dict[bytes, HorizontalGrid]
    notes: list[str] = dataclasses.field(default_factory=list)
    #: The fields of areas and of land fractions that were opened.
    used: list[StoredField] = dataclasses.field(default_factory=list)
    pinned: set[str] = dataclasses.field(default_factory=set)  #: the pinned files that were used

    def __post_init__(self) -> None:
        self.grid = self.example.grid
        self._overlaps: dict[Region, Overlap] = {}
        self._mask_note = ""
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
            self.notes.append(Repair(f"repaired: {len(self._copies)} repeated halo cells dropped"))

    def leaves_alone(self, block: Block) -> bool:
        """Whether `tidy` would change none of its values."""
        return not (block.gaps and len(self._copies))

    def tidy(self, block: Block) -> Block:
        """Where only the repeat of a cell has a value, hand it to the cell that counts."""
        if self._inspect:
            self._inspect, zero = False, np.abs(block.values[0] - FREEZING) < 2e-5
            if (share := self.area @ zero / self.area.sum()) > 0.02:
                self.notes.append(
                    f"warning: {share:.0%} of the area is exactly 0 degC and may be land, which "
                    "a masked areacello or sftof would leave out"
                )
        if not self.leaves_alone(block):
            steps, pairs = np.nonzero(
                np.isnan(block.values[:, self._originals]) > np.isnan(block.values[:, self._copies])
            )
            block.values[steps, self._originals[pairs]] = block.values[steps, self._copies[pairs]]
        return block

    def share(self, surface: str) -> Array:
        """The part of each cell that is `land` or `sea`."""
        if surface == "all" or (surface == "sea" and self.example.ocean):
            return np.ones(len(self.area))
        return np.asarray((self._land if surface == "land" else 1 - self._land).clip(0, 1))

    @cached_property
    def _land(self) -> Array:
        misfits: list[str] = []
        land = self._find("sftlf", self.source.land_fraction, misfits)
        if land is not None:
            return np.asarray(np.nan_to_num(land) / (100 if np.nanmax(land) > 1.001 else 1))
        if self.example.ocean:
            raise ClimweighError(
                f"{self.example.path} holds a field of the ocean, which has no mean over land. "
                "Remove `surface: land`."
            )
        try:
            land = _pinned_land(self.grid)
        except ClimweighError as error:
            raise ClimweighError(
                f"`surface` needs sftlf for {self.example.path}. Add it, or give `land_fraction`. "
                f"The pinned land mask cannot stand in: {error}"
            ) from None
        self.pinned.add("land-mask")
        reason = misfits[0] if misfits else "the files have no sftlf"
        self._mask_note = f"land and sea are told apart by the pinned 0.25° mask, as {reason}"
        return land

    def overlaps(self, selection: Selection, *, apart: bool = False) -> list["Overlap"]:
        """How the cells lie in the union of a selection's regions, or in each of them `apart`."""
        from climweigh.sources.archive.overlap import overlaps  # these two load shapely
        from climweigh.sources.regions import regions_of, union_of

        regions = regions_of(selection) if apart else (union_of(selection),)
        if new := [region for region in regions if region not in self._overlaps]:
            self._overlaps.update(zip(new, overlaps(self.grid, self.area, new), strict=True))
            self.pinned.update(selection.pinned_outlines())
        return [self._overlaps[region] for region in regions]

    def notes_on(self, selection: Selection) -> list[str]:
        """What was chosen, repaired or noticed about the cells that a selection takes in."""
        notes = [*self.notes, self._mask_note if selection.surface != "all" else ""]
        found = self.overlaps(selection, apart=selection.by_region) if selection.regions else []
        # The shares add up to the size of a region in cells.
        if small := [one.region.name for one in found if 0 < one.share.sum() < 1 - 1e-6]:
            notes.append(
                f"{some(small)}: smaller than one cell of the grid, so the value is that of the "
                "cells that it lies in"
            )
        return [*notes, *(one.region.note for one in found)]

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
            self.notes.append(
                Repair(f"repaired: areas taken from the cells' bounds, as {misfits[0]}")
            )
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
            with self.source.store(str(named)).header() as dataset:
                known = (name, *ALIASES.get(name, AREAS))
                stored = next((one for one in known if one in dataset.variables), name)
            candidates = [own._replace(path=str(named), variable=name, stored=stored, position=-1)]
        for entry in candidates:
            try:
                return self._on_grid(StoredField(entry, self.source, self.grids))
            except ClimweighError as error:
                misfits.append(str(error).rstrip("."))
                if named:
                    raise ClimweighError(f"{misfits[-1]}. Give a file that fits.") from None
        return None

    def _on_grid(self, fixed: StoredField) -> Array:
        self.used.append(fixed)
        if not fixed.grid.shape and fixed.shape == self.grid.shape:  # it has no coordinates
            return fixed.fixed()
        if (positions := self.grid.positions_in(fixed.grid)) is None:
            theirs = fixed.grid if fixed.grid.shape else " x ".join(map(str, fixed.shape))
            raise ClimweighError(f"{fixed.path} has {theirs}, but the data have {self.grid}")
        return fixed.fixed()[positions]


POINTS = 250  # samples in the area of one common cell, at least
#: Shares an amount in each cell of a grid out among all cells of the common grid.
Spread = Callable[[Array], Array]


@cache
def common_grid(resolution: float) -> HorizontalGrid:
    """Square cells of this many degrees, counted eastwards from 90S 180W."""
    count = round(180 / resolution)
    lat, lon = np.linspace(-90, 90, count + 1), np.linspace(-180, 180, 2 * count + 1)
    rows, columns = (np.stack([edges[:-1], edges[1:]], axis=1) for edges in (lat, lon))
    centres = np.meshgrid(rows.mean(axis=1), columns.mean(axis=1), indexing="ij")
    return HorizontalGrid(
        (count, 2 * count), centres[0].ravel(), centres[1].ravel(), (rows, columns)
    )


def common_cells(selection: Selection) -> dict[str, Array]:
    """The index, area (m2), centre and edges of the common grid's cells in a selection's box."""
    grid = common_grid(selection.resolution)
    cell = np.flatnonzero(in_box(grid.lat, grid.lon, selection.lat, selection.lon))
    if selection.regions:
        cell = np.unique(np.concatenate([one.cells for one in common_overlaps(selection)]))
    if not len(cell):
        raise ClimweighError(
            f"No cell of {selection.resolution:g} degrees has its centre in {selection.region}. "
            "Widen the box, or lower `resolution`."
        )
    lat, lon, half = grid.lat[cell], grid.lon[cell], selection.resolution / 2
    edges = {"south": lat - half, "north": lat + half, "west": lon - half, "east": lon + half}
    return {"cell": cell, "area": np.asarray(grid.area)[cell], "lat": lat, "lon": lon, **edges}


def common_overlaps(selection: Selection) -> list["Overlap"]:
    """How the common grid's cells lie in a selection's regions, or in their union."""
    from climweigh.sources.archive.overlap import overlaps
    from climweigh.sources.regions import regions_of, union_of

    grid = common_grid(selection.resolution)
    regions = regions_of(selection) if selection.by_region else [union_of(selection)]
    return overlaps(grid, np.asarray(grid.area), regions)


MASK_STEP = 0.25  # degrees between the points of the pinned land mask, from 90S


def _pinned_land(grid: HorizontalGrid) -> Array:
    """The part of each cell that is land in the pinned mask."""
    import netCDF4

    from climweigh.sources.collections.pinned import pinned
    from climweigh.sources.download import fetch

    with netCDF4.Dataset(fetch([pinned("land-mask")])[0]) as file:
        file.set_auto_mask(False)
        lat, lon, land = file["lat"][:], file["lon"][:], file["sftlf"][0]
    if grid.edges:
        half = np.array([-MASK_STEP, MASK_STEP]) / 2
        bands = np.sin(np.radians((lat[:, None] + half).clip(-90, 90)))
        rows = _overlaps(np.sin(np.radians(grid.edges[0])), bands)
        own = grid.edges[1] - grid.edges[1][:, :1] + grid.edges[1][:, :1] % 360
        strips = lon[:, None] % 360 + half
        columns = sum(_overlaps(own, strips + degrees) for degrees in (0, 360, 720))
        return np.asarray(rows @ land @ np.transpose(columns)).ravel().round(12)

    def at(north: Array, east: Array) -> Array:
        row = np.rint((np.nan_to_num(north) - lat[0]) / MASK_STEP).astype(int)
        column = np.rint((np.nan_to_num(east) - lon[0]) / MASK_STEP).astype(int)
        return np.asarray(land[row.clip(0, len(lat) - 1), column % len(lon)], float)

    share = at(grid.lat, grid.lon)
    if grid.sound_corners and grid.area is not None:
        lats, lons = grid.sound_corners
        cells = np.flatnonzero(np.isfinite(lats + lons).all(axis=1))
        points = np.nanmedian(grid.area) / (SPHERE / land.size)  # of the mask, in a typical cell
        lattice = _lattice(int(np.clip(points, 4, 256)))
        for batch in np.array_split(cells, 1 + len(cells) * lattice.shape[1] // 131_072):
            places, areas = _points_in(lats[batch], lons[batch], lattice)
            means = at(*places).mean(axis=1).reshape(areas.shape)
            share[batch] = (means * areas).sum(axis=1) / areas.sum(axis=1)
    return share


def spreader(grid: HorizontalGrid, counted: Array, resolution: float) -> Spread:
    """Each cell goes to the common cells that it overlaps, in proportion, so totals are kept.

    Only the `counted` cells may hold anything.
    """
    target = common_grid(resolution)
    if grid.edges and target.edges:
        rows = _overlaps(*(np.sin(np.radians(one.edges[0])) for one in (grid, target) if one.edges))
        west = sphere.turn(grid.edges[1][:, :1])
        own = grid.edges[1] - grid.edges[1][:, :1] + west
        columns = _overlaps(own, target.edges[1]) + _overlaps(own, target.edges[1] + 360)
        return lambda amount: (rows.T @ amount.reshape(grid.shape) @ columns).ravel()
    cells = np.flatnonzero(counted)
    if grid.sound_corners:
        lat, lon = grid.sound_corners
        source, into, share = _polygon_overlaps(lat[cells], lon[cells], resolution)
    else:  # without corners, a cell can only go whole to where its centre is
        source, share = np.arange(len(cells)), np.ones(len(cells))
        into = _locate(grid.lat[cells], grid.lon[cells], resolution)
    source = cells[source]
    return lambda amount: np.bincount(into, share * amount[source], len(target.lat))


def _overlaps(source: Array, target: Array) -> Array:
    """(source, target): the part of each source interval that lies in each target interval."""
    common = np.minimum(source[:, 1:], target[:, 1]) - np.maximum(source[:, :1], target[:, 0])
    return np.asarray(common.clip(0) / np.diff(source, axis=1).clip(1e-300))


def _locate(lat: Array, lon: Array, resolution: float) -> Array:
    count = round(180 / resolution)
    row = ((lat + 90) / resolution).astype(int).clip(0, count - 1)
    return row * 2 * count + np.floor((lon + 180) / resolution).astype(int) % (2 * count)


def _polygon_overlaps(lat: Array, lon: Array, resolution: float) -> tuple[Array, Array, Array]:
    """For each overlap: the grid's cell, the common cell, and the share of the first in it.

    The shares of a cell that lies in several common cells are measured by sampling.
    """
    known = np.flatnonzero(np.isfinite(lat + lon).all(axis=1))
    homes = _locate(lat[known], lon[known], resolution)
    whole = (homes == homes[:, :1]).all(axis=1)
    parts = [(known[whole], homes[whole, 0], np.ones(whole.sum()))]
    cut = known[~whole]
    home = np.asarray(common_grid(resolution).area)[homes[~whole]].min(axis=1)
    wanted = POINTS * sphere.polygon_areas(lat[cut], lon[cut]) / home / (lat.shape[1] - 2)
    counts = 2 ** np.ceil(np.log2(wanted.clip(16, 16_384))).astype(int)
    for count in np.unique(counts):
        alike = cut[counts == count]
        for start in range(0, len(alike), batch := 131_072 // count):
            cells = alike[start : start + batch]
            source, into, share = _sample(lat[cells], lon[cells], _lattice(count), resolution)
            parts.append((cells[source], into, share))
    source, into, share = map(np.concatenate, zip(*parts, strict=True))
    return source, into, share


def _sample(
    lat: Array, lon: Array, lattice: Array, resolution: float
) -> tuple[Array, Array, Array]:
    """As `_polygon_overlaps`, from where a lattice of points in each cell falls."""
    points, areas = _points_in(lat, lon, lattice)
    keys = _locate(*points, resolution) * areas.size + np.arange(areas.size)[:, None]
    pairs, counts = np.unique(keys, return_counts=True)
    into, triangle = np.divmod(pairs, areas.size)
    shares = (areas / areas.sum(axis=1, keepdims=True)).ravel()[triangle] * counts
    return triangle // areas.shape[1], into, shares / lattice.shape[1]


def _points_in(lat: Array, lon: Array, lattice: Array) -> tuple[tuple[Array, Array], Array]:
    """Split each cell into a fan of triangles: their points in degrees, and their areas."""
    corners = sphere.unit_vectors(lat, lon)
    fan = np.broadcast_arrays(corners[:, :1], corners[:, 1:-1], corners[:, 2:])
    areas = np.abs(sphere.triangle_areas(*fan)) + 1e-30
    x, y, z = np.moveaxis(np.stack(fan, axis=-1).reshape(-1, 3, 3) @ lattice, 1, 0)
    points = np.degrees(np.arctan2(z, np.sqrt(x * x + y * y))), np.degrees(np.arctan2(y, x))
    return points, areas


def _lattice(count: int) -> Array:
    """(corner, point): the barycentric weights of points spread evenly over a triangle."""
    out, across = np.sqrt((np.arange(count) + 0.5) / count), (np.arange(count) * GOLDEN + 0.5) % 1
    return np.stack([1 - out, out * across, out * (1 - across)])


ICE_UNITS = "million km2"


class AreaTotal:
    """One number a time step, from the cells in the regions or with their centres in the box."""

    def __init__(self, field: StoredField, surface: GridCells, selection: Selection) -> None:
        grid, self._measure = surface.grid, selection.measure
        area = surface.area * surface.share(selection.surface)
        if selection.regions:
            area *= surface.overlaps(selection)[0].of_all(len(area))
        else:
            area *= in_box(grid.lat, grid.lon, selection.lat, None if grid.zonal else selection.lon)
        if selection.regions and not area.any():
            raise ClimweighError(
                f"{field.path} has no cell that counts in {selection.region}. Choose another "
                "region or `surface`."
            )
        if not area.any():
            raise ClimweighError(
                f"{field.path} has no cell with its centre in {selection.region}. Widen the region."
            )
        if self._measure != "mean" and field.units.standard != "%":
            raise ClimweighError(
                f"{field.path}: ice {self._measure} needs a concentration such as "
                f"siconc, but {selection.variable} is in {field.units.stated}."
            )
        self._cells = np.flatnonzero(area) if (area > 0).mean() < 0.5 else slice(None)
        self._area = area[self._cells]
        self._whole = self._area.sum()

    def __call__(self, block: Block) -> tuple[Array, Array]:
        """Each step's value, and the area that had data. Missing cells leave the weights."""
        values = block.values[:, self._cells]
        covered = np.full(len(values), self._whole)
        if block.gaps:
            present = ~np.isnan(values)
            values, covered = np.where(present, values, 0), self._total(present)
            covered[covered == 0] = np.nan
        if self._measure == "mean":
            return self._total(values) / covered, covered
        extent = self._measure == "extent"
        cover = self._total(values >= ICE_EDGE) if extent else self._total(values) / 100
        if extent and block.pole_hole is not None:
            cover += self._total(block.pole_hole[:, self._cells])
        return cover / 1e12 + 0 * covered, covered

    def _total(self, values: Array) -> Array:
        """Area-weighted sums in double precision. One call, so that threads seldom take turns."""
        return np.asarray(np.vecdot(values, self._area))


class Regridder:
    """Area-weighted means in the common cells that are at least half covered.

    A cell of an observed product must also have no missing part, because a model's mean over the
    whole cell could not be compared with it. In a mean of land, the sea is no missing part.
    """

    def __init__(self, field: StoredField, surface: GridCells, selection: Selection) -> None:
        cells = common_cells(selection)
        self._weights = surface.area * surface.share(selection.surface)
        spread = spreader(surface.grid, surface.area > 0, selection.resolution)
        self._spread = lambda amount: spread(amount)[cells["cell"]]
        self._whole, on_grid = self._spread(self._weights), self._spread(surface.area)
        half = (0.5 - 1e-9) * cells["area"]
        #: The part of each common cell that is of the selected surface; NaN beyond the grid.
        self.share = self._whole / np.where(on_grid >= half, on_grid, np.nan)
        self.share[self.share < 1e-9] = 0
        self._least = np.where(self.share > 0, half * self.share, np.nan)
        if not field.entry.generation:
            self._least = np.maximum(self._least, (1 - 1e-4) * self._whole)

    def __call__(self, values: Array) -> Array:
        """The means in the common cells, from one value for each of the grid's own cells."""
        missing, covered = np.isnan(values), self._whole
        if missing.any():
            values, covered = np.where(missing, 0, values), self._spread(self._weights * ~missing)
        covered = np.where(covered >= self._least, covered, np.nan)
        return np.asarray(self._spread(self._weights * values) / covered)
