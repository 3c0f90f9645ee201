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
from climweigh.sources.archive import sphere
from climweigh.sources.archive.edges import column_edges, enclose, projected_corners, row_edges
from climweigh.sources.archive.limits import require_within
from climweigh.sources.archive.missing import packing
from climweigh.sources.archive.sphere import TOLERANCE, turn

NAMES = {
    "latitude": (r"(nav_|[ctg]|geo|x)?lat(itude)?", r"degrees?_?n(orth)?"),
    "longitude": (r"(nav_|[ctg]|geo|x)?lon(g|gitude)?", r"degrees?_?e(ast)?"),
}
METRES = {"m": 1, "meter": 1, "meters": 1, "metre": 1, "metres": 1, "km": 1000}


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells in one flat order. A coordinate is NaN where the file has none."""

    shape: tuple[int, ...]  #: empty for a series without a grid
    lat: Array
    lon: Array
    edges: tuple[Array, Array] | None = None  #: of the rows and columns of a rectilinear grid
    corners: tuple[Array, Array] | None = None  #: latitudes and longitudes, (cell, corner)
    on_map: Array | None = None  #: areas in m2, on a map that keeps them
    note: str = ""  #: on how the areas were found

    @cached_property
    def area(self) -> Array | None:
        """In m2, from the geometry, if the file gives enough of it."""
        if self.on_map is not None:
            return self.on_map
        if self.edges:
            return sphere.box_areas(*self.edges).ravel()
        return sphere.polygon_areas(*self.corners) if self.corners else None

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
    if not all(across):
        return known.setdefault(b"", Grid((), np.zeros(1), np.zeros(1))), ()
    dims, path = tuple(dict.fromkeys(across[0] + across[1])), dataset.filepath()
    cells = math.prod(variable.shape[variable.dimensions.index(name)] for name in dims)
    require_within(path, cells, "cells", "Coarsen the grid, or cut out a region")
    regular = [*map(len, across), len(dims)] == [1, 1, 2]
    if not cells or not (regular or {*across[0]} == {*across[1]}):
        raise ClimweighError(f"{path}: {lat.name} and {lon.name} make no grid. Correct them.")
    lats, lons = _degrees(lat, lat, 90.5, time, dims), _degrees(lon, lon, 1000, time, dims)
    key = hashlib.sha256(lats.tobytes() + lons.tobytes() + repr(lats.shape).encode()).digest()
    if key not in known:
        if regular and np.isnan(lats.sum() + lons.sum()):
            raise ClimweighError(
                f"{path}: some of {lat.name} and {lon.name} are missing or beyond the globe. "
                "Correct the coordinates."
            )
        bounds = _bounds(dataset, lat, 101, time, dims), _bounds(dataset, lon, 1010, time, dims)
        grid = (_rectilinear if regular else _irregular)(lats, lons, *bounds)
        bare = not (grid.edges or grid.corners) and len(dims) == 2
        known[key] = _projected(grid, dataset, variable, dims) if bare else grid
    return known[key], dims


def _dimensions(variable: Any, time: str) -> list[str]:
    """Joining files with xarray repeats their coordinates and bounds for each time."""
    return [name for name in variable.dimensions if name != time]


def _coordinate(dataset: Any, variable: Any, axis: str) -> Any:
    name, units = NAMES[axis]
    listed = [*variable.dimensions, *str(getattr(variable, "coordinates", "")).split()]
    found = [
        one
        for one in dataset.variables.values()
        if one.dimensions
        and not _on_map(one)
        and set(one.dimensions) <= set(variable.dimensions)
        and (
            getattr(one, "standard_name", "") == axis
            or re.fullmatch(units, str(getattr(one, "units", "")), re.IGNORECASE)
            or re.fullmatch(name, one.name, re.IGNORECASE)
        )
    ]
    return max(found, key=lambda one: (one.name in listed, one.ndim), default=None)


def _on_map(axis: Any) -> bool:
    """Whether it runs along a projection or about a rotated pole, whatever it is called."""
    return str(getattr(axis, "standard_name", "")).startswith(("projection_", "grid_l"))


def _degrees(variable: Any, parent: Any, limit: float, time: str, dims: tuple[str, ...]) -> Array:
    """The values in the order of the grid's dimensions, with any other last."""
    first = tuple(0 if name == time else slice(None) for name in variable.dimensions)
    order = np.argsort([(*dims, name).index(name) for name in _dimensions(variable, time)])
    values = np.asarray(variable[first], float).transpose(order)
    values[values == getattr(variable, "_FillValue", np.nan)] = np.nan
    scale, offset = packing(variable.__dict__)
    values = values * scale + offset
    if str(getattr(variable, "units", getattr(parent, "units", ""))).startswith("rad"):
        values = np.degrees(values)
    return np.where(np.abs(values) <= limit, values, np.nan)


def _bounds(
    dataset: Any, coordinate: Any, limit: float, time: str, dims: tuple[str, ...]
) -> Array | None:
    name, own = coordinate.name, {*_dimensions(coordinate, time)}
    usual = f"{name}_bnds {name}_bounds {name}_vertices vertices_{name} bounds_{name}".split()
    for candidate in (str(getattr(coordinate, "bounds", "")), *usual):
        if (bounds := dataset.variables.get(candidate)) is not None:
            theirs = _dimensions(bounds, time)
            if own < {*theirs} and len(theirs) == len(own) + 1:
                return _degrees(bounds, coordinate, limit, time, dims)
    return None


def _rectilinear(lat: Array, lon: Array, rows: Array | None, columns: Array | None) -> Grid:
    rows = rows if rows is not None and enclose(rows, lat) else row_edges(lat)
    columns = columns if columns is not None and enclose(columns, lon) else column_edges(lon)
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
    axes = [dataset.variables.get(name) for name in dims]
    mapping = dataset.variables.get(str(getattr(variable, "grid_mapping", "")))
    kind = str(getattr(mapping, "grid_mapping_name", ""))
    declared = kind or all(map(_on_map, axes))
    if not declared or min(grid.shape) < 2 or np.isnan(grid.lat + grid.lon).any():
        return grid
    grid = _irregular(lat, lon, *projected_corners(lat, lon))
    metres = [METRES.get(str(getattr(axis, "units", "")), 0) for axis in axes]
    if kind.endswith("equal_area") and all(metres):
        sides = (np.abs(np.gradient(np.asarray(axis[:], float))) for axis in axes)
        area = math.prod(metres) * np.outer(*sides).ravel()
        return replace(grid, on_map=area, note="areas taken from the equal-area map")
    return replace(grid, note="areas taken from corners midway between the projected centres")


def _irregular(lat: Array, lon: Array, lats: Array | None, lons: Array | None) -> Grid:
    corners = None
    if lats is not None and lons is not None and lats.shape[-1] > 2:
        lats, lons = lats.reshape(lat.size, -1), lons.reshape(lat.size, -1)
        unused = np.isnan(lats + lons)  # a cell with fewer corners than the others
        corners = np.where(unused, lats[:, :1], lats), np.where(unused, lons[:, :1], lons)
    return Grid(lat.shape, lat.ravel(), lon.ravel(), corners=corners)
