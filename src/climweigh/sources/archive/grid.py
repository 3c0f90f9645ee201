"""A file's horizontal grid: regular, Gaussian, curvilinear or unstructured."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.sources.archive import sphere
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

    @cached_property
    def area(self) -> Array | None:
        """In m2, from the geometry, if the file gives enough of it."""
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
    dataset: Any, variable: Any, known: dict[bytes, Grid]
) -> tuple[Grid, tuple[str, ...]]:
    """The variable's grid, and its dimensions in the grid's order. `known` grids are reused."""
    lat, lon = (_coordinate(dataset, variable, axis) for axis in NAMES)
    if lat is None or lon is None:
        return known.setdefault(b"", Grid((), np.zeros(1), np.zeros(1))), ()
    dims = tuple(dict.fromkeys(lat.dimensions + lon.dimensions))
    lats, lons = _degrees(lat, lat, 90.5), _degrees(lon, lon, 1000)
    if lat.ndim == 2 and lon.dimensions == lat.dimensions[::-1]:
        lons = lons.T
    key = hashlib.sha256(lats.tobytes() + lons.tobytes() + repr(lats.shape).encode()).digest()
    if key not in known:
        bounds = _bounds(dataset, lat, 91), _bounds(dataset, lon, 1000)
        regular = lat.ndim == lon.ndim == 1 and len(dims) == 2
        if regular and np.isnan(lats.sum() + lons.sum()):
            raise ClimweighError(
                f"{dataset.filepath()}: some of {lat.name} and {lon.name} are missing or beyond "
                "the globe. Correct the coordinates."
            )
        known[key] = (_rectilinear if regular else _irregular)(lats, lons, *bounds)
    return known[key], dims


def _coordinate(dataset: Any, variable: Any, axis: str) -> Any:
    name, units = NAMES[axis]
    listed = [*variable.dimensions, *str(getattr(variable, "coordinates", "")).split()]
    found = [
        one
        for one in dataset.variables.values()
        if one.dimensions
        and set(one.dimensions) <= set(variable.dimensions)
        and (
            getattr(one, "standard_name", "") == axis
            or re.fullmatch(units, str(getattr(one, "units", "")), re.IGNORECASE)
            or re.fullmatch(name, one.name, re.IGNORECASE)
        )
    ]
    return max(found, key=lambda one: (one.name in listed, one.ndim), default=None)


def _degrees(variable: Any, parent: Any, limit: float) -> Array:
    values = np.asarray(variable[:], float)
    values[values == getattr(variable, "_FillValue", np.nan)] = np.nan
    values = values * getattr(variable, "scale_factor", 1) + getattr(variable, "add_offset", 0)
    if str(getattr(parent, "units", "")).startswith("rad"):
        values = np.degrees(values)
    return np.where(np.abs(values) <= limit, values, np.nan)


def _bounds(dataset: Any, coordinate: Any, limit: float) -> Array | None:
    name = coordinate.name
    for candidate in (getattr(coordinate, "bounds", ""), f"{name}_bnds", f"vertices_{name}"):
        bounds = dataset.variables.get(candidate)
        if bounds is not None and bounds.ndim == coordinate.ndim + 1:
            values = _degrees(bounds, coordinate, limit + 10)
            if bounds.shape[:-1] == coordinate.shape:
                return values
            if bounds.shape[1:] == coordinate.shape:
                return np.moveaxis(values, 0, -1)
    return None


def _rectilinear(lat: Array, lon: Array, rows: Array | None, columns: Array | None) -> Grid:
    if rows is None or rows.shape[1] != 2 or not (np.ptp(rows, axis=1) > 0).all():
        rows = _midpoints(lat)
        polar = 90 - np.abs(rows) < np.ptp(rows, axis=1, keepdims=True) / 2
        rows = np.where(polar & (np.abs(rows) == np.abs(rows).max()), np.sign(rows) * 90, rows)
    if columns is None or columns.shape[1] != 2 or not (np.ptp(columns, axis=1) > 0).all():
        columns = _midpoints(np.unwrap(lon, period=360))
    # Of the two arcs between a column's bounds, it is the shorter: [359.5, 0.5] is one degree.
    arc = turn(columns[:, 1] - columns[:, 0]) if len(lon) > 2 else columns[:, 1] - columns[:, 0]
    west = columns[:, 0] + np.minimum(arc, 0)
    edges = np.sort(rows.clip(-90, 90), axis=1), np.stack([west, west + np.abs(arc)], axis=1)
    return Grid((len(lat), len(lon)), np.repeat(lat, len(lon)), np.tile(lon, len(lat)), edges)


def _midpoints(centres: Array) -> Array:
    if len(centres) == 1:
        return centres[:, None] + [-0.5, 0.5]
    padded = np.pad(centres, 1, "reflect", reflect_type="odd")
    edges = (padded[1:] + padded[:-1]) / 2
    return np.stack([edges[:-1], edges[1:]], axis=1)


def _irregular(lat: Array, lon: Array, lats: Array | None, lons: Array | None) -> Grid:
    corners = None
    if lats is not None and lons is not None and lats.shape[-1] > 2:
        lats, lons = lats.reshape(lat.size, -1), lons.reshape(lat.size, -1)
        unused = np.isnan(lats + lons)  # a cell with fewer corners than the others
        corners = np.where(unused, lats[:, :1], lats), np.where(unused, lons[:, :1], lons)
    return Grid(lat.shape, lat.ravel(), lon.ravel(), corners=corners)
