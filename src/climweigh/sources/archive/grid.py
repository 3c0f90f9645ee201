"""A file's horizontal grid: regular, Gaussian, curvilinear or unstructured."""

import hashlib
import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.sources.archive import projection, sphere
from climweigh.sources.archive.corners import repaired
from climweigh.sources.archive.edges import column_edges, enclose, projected_corners, row_edges
from climweigh.sources.archive.limits import require_within
from climweigh.sources.archive.missing import packing
from climweigh.sources.archive.sphere import TOLERANCE, turn

NAMES = {
    "latitude": (r"(nav_|[ctg]|geo|x)?lat(itude)?", r"degrees?_?n(orth)?"),
    "longitude": (r"(nav_|[ctg]|geo|x)?lon(g|gitude)?", r"degrees?_?e(ast)?"),
}


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells in one flat order. A coordinate is NaN where the file has none."""

    shape: tuple[int, ...]  #: empty for a series without a grid
    lat: Array
    lon: Array
    edges: tuple[Array, Array] | None = None  #: of the rows and columns of a rectilinear grid
    corners: tuple[Array, Array] | None = None  #: latitudes and longitudes, (cell, corner)
    on_map: Array | None = None  #: areas in m2, as a declared map gives them
    origin: str = ""  #: a note on where the corners or areas come from, if not from the file

    @cached_property
    def area(self) -> Array | None:
        """In m2, from the geometry, if the file gives enough of it."""
        if self.on_map is not None:
            return self.on_map
        if self.edges:
            return sphere.box_areas(*self.edges).ravel()
        return sphere.polygon_areas(*self.sound_corners) if self.sound_corners else None

    @cached_property
    def _repair(self) -> tuple[tuple[Array, Array] | None, int]:
        if not self.corners or self.origin:
            return self.corners, 0
        centres = self.lat.reshape(self.shape), self.lon.reshape(self.shape)
        lats, lons, count = repaired(*centres, self.corners)
        lost = count and (np.isnan(lats[:, 0]) & ~np.isnan(self.corners[0][:, 0])).any()
        return None if lost else (lats, lons), count

    @property
    def sound_corners(self) -> tuple[Array, Array] | None:
        """The corners with any stray ones rebuilt. None if there are none or that fails."""
        return self._repair[0]

    @property
    def note(self) -> str:
        """On how the areas were found."""
        if count := self._repair[1]:
            return (
                f"repaired: the corners of {count} cell(s) do not fit the centres, and were rebuilt"
            )
        return self.origin

    @property
    def zonal(self) -> bool:
        """Whether each cell runs all the way round the globe."""
        return self.edges is not None and bool(np.ptp(self.edges[1][0]) > 350)

    def place(self, cell: int) -> str:
        """A cell's centre in words."""
        lat, lon = self.lat[cell], float(turn(self.lon[cell]))
        return f"{abs(lat):.4g}°{'NS'[bool(lat < 0)]} {abs(lon):.4g}°{'EW'[lon < 0]}"

    def first_copies(self) -> Array:
        """For each cell, the first that is the same cell. In a halo, that is another one."""
        if self.edges:
            first = sphere.repeated_points(sphere.unit_vectors(*self._equator()))
            return (np.arange(self.shape[0])[:, None] * self.shape[1] + first).ravel()
        points = sphere.unit_vectors(self.lat, self.lon)
        polar = np.abs(self.lat) > 90 - TOLERANCE  # distinct cells may share this centre
        points[polar] = np.nan
        if self.corners:
            points[polar] = sphere.unit_vectors(*(c[polar] for c in self.corners)).mean(axis=1)
        return sphere.repeated_points(points)

    def _equator(self) -> tuple[Array, Array]:
        return np.zeros(self.shape[1]), self.lon[: self.shape[1]]

    def positions_in(self, other: "Grid") -> Array | slice | None:
        """Where this grid's cells are in another, or None if its cells are other ones."""
        if self.shape != other.shape:
            return None
        apart = np.maximum(np.abs(self.lat - other.lat), np.abs(turn(self.lon - other.lon)))
        if not (apart > TOLERANCE).any():
            return slice(None)
        if not (self.edges and other.edges):
            return None
        width = self.shape[1]
        rows = np.abs(self.lat[::width, None] - other.lat[::width])
        columns = np.abs(turn(self.lon[:width, None] - other.lon[:width]))
        if max(rows.min(axis=1).max(), columns.min(axis=1).max()) > TOLERANCE:
            return None
        return np.asarray(rows.argmin(axis=1)[:, None] * width + columns.argmin(axis=1)).ravel()

    def __str__(self) -> str:
        size = " x ".join(map(str, self.shape)) or "no"
        return f"{size} cells from {self.lat[0]:g}N {self.lon[0]:g}E"


def read_grid(
    dataset: Any, variable: Any, time: str, known: dict[bytes, Grid]
) -> tuple[Grid, tuple[str, ...]]:
    """The variable's grid, and its dimensions in the grid's order. `known` grids are reused."""
    lat, lon = (_coordinate(dataset, variable, axis) for axis in NAMES)
    across = [[] if one is None else _dimensions(one, time) for one in (lat, lon)]
    if not all(across) or (lat.ndim == 1 and getattr(lat, "units", "") == "degrees"):
        mapping = projection.declared_map(dataset, variable)
        if mapping and (axes := projection.map_axes(dataset, variable)):
            return _on_declared_map(mapping, axes, dataset.filepath(), known)
    if lat is None or (lon is None and len(across[0]) > 1):
        return _no_grid(known), ()
    dims, path = tuple(dict.fromkeys(across[0] + across[1])), dataset.filepath()
    cells = math.prod(variable.shape[variable.dimensions.index(name)] for name in dims)
    require_within(path, cells, "cells", "Coarsen the grid, or cut out a region")
    regular = max(map(len, across)) <= 1 and len(dims) == sum(map(len, across))
    if not cells or not (regular or {*across[0]} == {*across[1]}):
        raise ClimweighError(f"{path}: its latitudes and longitudes make no grid. Correct them.")
    lats = np.atleast_1d(_degrees(lat, lat, 90.5, time, dims))
    lons = np.zeros(1) if lon is None else np.atleast_1d(_degrees(lon, lon, 1000, time, dims))

    def bounds() -> list[Array | None]:
        pairs = (lat, 101), (lon, 1010)
        found = [_bounds(dataset, one, limit, time, dims) for one, limit in pairs]
        return [None if one is None else np.atleast_2d(one) for one in found]

    # Only its bounds tell what a lone row or column is the mean of.
    extent = repr(bounds()) if min(lats.size, lons.size) == 1 else ""
    key = _key(lats, lons, extent)
    if key not in known:
        if regular and np.isnan(lats.sum() + lons.sum()):
            raise ClimweighError(
                f"{path}: some latitudes or longitudes are missing or beyond the globe. "
                "Correct the coordinates."
            )
        grid = (_rectilinear if regular else _irregular)(lats, lons, *bounds())
        bare = not (grid.edges or grid.corners) and len(grid.shape) == 2
        known[key] = _projected(grid, dataset, variable, dims) if bare else grid
    if not known[key].shape:
        return _no_grid(known), ()
    return known[key], dims


def _key(first: Array, second: Array, more: object) -> bytes:
    text = repr((first.shape, more)).encode()
    return hashlib.sha256(first.tobytes() + second.tobytes() + text).digest()


def _no_grid(known: dict[bytes, Grid]) -> Grid:
    return known.setdefault(b"", Grid((), np.zeros(1), np.zeros(1)))


def _on_declared_map(
    mapping: dict[str, Any], axes: list[Any], path: str, known: dict[bytes, Grid]
) -> tuple[Grid, tuple[str, ...]]:
    require_within(path, axes[0].size * axes[1].size, "cells", "Coarsen the grid")
    if (key := _key(axes[0][:], axes[1][:], mapping)) not in known:
        cells = projection.place_cells(mapping, axes, path)
        grid = _irregular(cells.lat, cells.lon, *cells.corners)
        known[key] = replace(grid, on_map=cells.area, origin="areas taken from the declared map")
    return known[key], tuple(axis.name for axis in axes)


def _dimensions(variable: Any, time: str) -> list[str]:
    """Joining files with xarray repeats their coordinates and bounds for each time."""
    return [name for name in variable.dimensions if name != time]


def _coordinate(dataset: Any, variable: Any, axis: str) -> Any:
    name, units = NAMES[axis]
    listed = [*variable.dimensions, *str(getattr(variable, "coordinates", "")).split()]
    found = [
        one
        for one in dataset.variables.values()
        if (one.dimensions or one.name in listed or re.fullmatch(name, one.name))
        and not _on_map(one)
        and set(one.dimensions) <= set(variable.dimensions)
        and (
            getattr(one, "standard_name", "") == axis
            or re.fullmatch(units, str(getattr(one, "units", "")), re.IGNORECASE)
            or re.fullmatch(name, one.name, re.IGNORECASE)
        )
    ]
    return max(found, key=lambda one: (one.ndim > 0, one.name in listed, one.ndim), default=None)


def _on_map(axis: Any) -> bool:
    """Whether it runs along a projection or about a rotated pole, whatever it is called."""
    return str(getattr(axis, "standard_name", "")).startswith(("projection_", "grid_l"))


def _degrees(variable: Any, parent: Any, limit: float, time: str, dims: tuple[str, ...]) -> Array:
    """The values in the order of the grid's dimensions, with any other last."""
    first = tuple(0 if name == time else slice(None) for name in variable.dimensions)
    order = np.argsort([(*dims, name).index(name) for name in _dimensions(variable, time)])
    values = np.array(variable[first or ...], float).transpose(order.astype(int))
    values[values == getattr(variable, "_FillValue", np.nan)] = np.nan
    scale, offset = packing(variable.__dict__)
    values = values * scale + offset
    if str(getattr(variable, "units", getattr(parent, "units", ""))).startswith("rad"):
        values = np.degrees(values)
    return np.where(np.abs(values) <= limit, values, np.nan)


def _bounds(
    dataset: Any, coordinate: Any, limit: float, time: str, dims: tuple[str, ...]
) -> Array | None:
    if coordinate is None:
        return None
    name, own = coordinate.name, {*_dimensions(coordinate, time)}
    usual = f"{name}_bnds {name}_bounds {name}_vertices vertices_{name} bounds_{name}".split()
    for candidate in (str(getattr(coordinate, "bounds", "")), *usual):
        if (bounds := dataset.variables.get(candidate)) is not None:
            theirs = _dimensions(bounds, time)
            if own < {*theirs} and len(theirs) == len(own) + 1:
                return _degrees(bounds, coordinate, limit, time, dims)
    return None


def _rectilinear(lat: Array, lon: Array, rows: Array | None, columns: Array | None) -> Grid:
    """Averaging tools leave a coordinate of 0 without bounds in place of what they averaged."""
    if rows is None or not enclose(rows, lat, row_edges(lat)):
        if lat.tolist() == lon.tolist() == [0]:
            return Grid((), lat, lon)
        rows = row_edges(lat)
    if columns is None or not enclose(columns, lon, column_edges(lon)):
        columns = np.array([[0.0, 360.0]]) if lon.tolist() == [0] else column_edges(lon)
    # Of the two arcs between a column's bounds, it is the shorter: [359.5, 0.5] is one degree.
    arc = turn(columns[:, 1] - columns[:, 0]) if len(lon) > 2 else columns[:, 1] - columns[:, 0]
    west = columns[:, 0] + np.minimum(arc, 0)
    edges = np.sort(rows.clip(-90, 90), axis=1), np.stack([west, west + np.abs(arc)], axis=1)
    return Grid((len(lat), len(lon)), np.repeat(lat, len(lon)), np.tile(lon, len(lat)), edges)


def _projected(grid: Grid, dataset: Any, variable: Any, dims: tuple[str, ...]) -> Grid:
    """A grid without corners is given them, if it is regular on the globe or on a declared map."""
    lat, lon = grid.lat.reshape(grid.shape), grid.lon.reshape(grid.shape)
    if (lat == lat[:, :1]).all() and (lon == lon[:1]).all():
        return _rectilinear(lat[:, 0], lon[0], None, None)
    mapping = projection.declared_map(dataset, variable)
    declared = mapping or all(_on_map(dataset.variables.get(name)) for name in dims)
    if not declared or min(grid.shape) < 2 or np.isnan(grid.lat + grid.lon).any():
        return grid
    grid = _irregular(lat, lon, *projected_corners(lat, lon))
    axes = [dataset[name] for name in dims] if projection.map_axes(dataset, variable) else []
    if (area := projection.equal_areas(mapping, axes, dataset.filepath())) is not None:
        return replace(grid, on_map=area, origin="areas taken from the equal-area map")
    grid = replace(grid, origin="areas taken from corners midway between the projected centres")
    return replace(
        grid, on_map=np.asarray(grid.area) * projection.ellipsoid_stretch(mapping, grid.lat)
    )


def _irregular(lat: Array, lon: Array, lats: Array | None, lons: Array | None) -> Grid:
    corners = None
    if lats is not None and lons is not None and lats.shape[-1] > 2:
        lats, lons = lats.reshape(lat.size, -1), lons.reshape(lat.size, -1)
        unused = np.isnan(lats + lons)  # a cell with fewer corners than the others
        corners = np.where(unused, lats[:, :1], lats), np.where(unused, lons[:, :1], lons)
    return Grid(lat.shape, lat.ravel(), lon.ravel(), corners=corners)
