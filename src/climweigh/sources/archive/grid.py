"""A horizontal grid: regular, Gaussian, curvilinear, unstructured, or regular on a map."""

import hashlib
import math
import re
import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array, Repair
from climweigh.core.units import OtherUnits, ratio
from climweigh.sources.archive import sphere
from climweigh.sources.archive.sphere import (
    TOLERANCE,
    around_cells,
    column_edges,
    enclose,
    projected_corners,
    repaired,
    row_edges,
    turn,
)
from climweigh.sources.archive.store import Header, StoredArray, packing, require_within

NAMES = {
    "latitude": (r"(nav_|[ctg]|geo|x)?lat(itude)?", r"degrees?_?n(orth)?"),
    "longitude": (r"(nav_|[ctg]|geo|x)?lon(g|gitude)?", r"degrees?_?e(ast)?"),
}


@dataclass(frozen=True, eq=False)
class HorizontalGrid:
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
        """A note on how the areas were found, or on corners that were rebuilt."""
        if count := self._repair[1]:
            cells = "1 cell" if count == 1 else f"{count} cells"
            return Repair(
                f"repaired: the corners of {cells} do not fit the centres, and were rebuilt"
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

    def positions_in(self, other: "HorizontalGrid") -> Array | slice | None:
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
    header: Header, variable: StoredArray, time: str, known: dict[bytes, HorizontalGrid]
) -> tuple[HorizontalGrid, tuple[str, ...]]:
    """The variable's grid, and its dimensions in the grid's order. `known` grids are reused."""
    lat, lon = (_coordinate(header, variable, axis) for axis in NAMES)
    across = [[] if one is None else _dimensions(one, time) for one in (lat, lon)]
    if not all(across) or (lat.ndim == 1 and lat.attrs.get("units", "") == "degrees"):
        mapping = declared_map(header, variable)
        if mapping and (axes := map_axes(header, variable)):
            return _on_declared_map(mapping, axes, header.path, known)
    if lat is None or (lon is None and len(across[0]) > 1):
        return _no_grid(known), ()
    dims, path = tuple(dict.fromkeys(across[0] + across[1])), header.path
    cells = math.prod(variable.shape[variable.dimensions.index(name)] for name in dims)
    require_within(path, cells, "cells", "Coarsen the grid, or cut out a region")
    regular = max(map(len, across)) <= 1 and len(dims) == sum(map(len, across))
    if not cells or not (regular or {*across[0]} == {*across[1]}):
        raise ClimweighError(f"{path}: its latitudes and longitudes make no grid. Correct them.")
    lats = np.atleast_1d(_degrees(lat, lat, 90.5, time, dims))
    lons = np.zeros(1) if lon is None else np.atleast_1d(_degrees(lon, lon, 1000, time, dims))

    def bounds() -> list[Array | None]:
        pairs = (lat, 101), (lon, 1010)
        found = [_bounds(header, one, limit, time, dims) for one, limit in pairs]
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
        known[key] = _projected(grid, header, variable, dims) if bare else grid
    if not known[key].shape:
        return _no_grid(known), ()
    return known[key], dims


def _key(first: Array, second: Array, more: object) -> bytes:
    text = repr((first.shape, more)).encode()
    return hashlib.sha256(first.tobytes() + second.tobytes() + text).digest()


def _no_grid(known: dict[bytes, HorizontalGrid]) -> HorizontalGrid:
    return known.setdefault(b"", HorizontalGrid((), np.zeros(1), np.zeros(1)))


def _on_declared_map(
    mapping: dict[str, Any], axes: list[Any], path: str, known: dict[bytes, HorizontalGrid]
) -> tuple[HorizontalGrid, tuple[str, ...]]:
    require_within(path, axes[0].size * axes[1].size, "cells", "Coarsen the grid")
    if (key := _key(axes[0][:], axes[1][:], mapping)) not in known:
        cells = place_cells(mapping, axes, path)
        grid = _irregular(cells.lat, cells.lon, *cells.corners)
        known[key] = replace(grid, on_map=cells.area, origin="areas taken from the declared map")
    return known[key], tuple(axis.name for axis in axes)


def _dimensions(variable: StoredArray, time: str) -> list[str]:
    """The variable's dimensions other than time, which xarray adds when it joins files."""
    return [name for name in variable.dimensions if name != time]


def _coordinate(header: Header, variable: StoredArray, axis: str) -> Any:
    name, units = NAMES[axis]
    listed = [*variable.dimensions, *str(variable.attrs.get("coordinates", "")).split()]
    found = [
        one
        for one in header.variables.values()
        if (one.dimensions or one.name in listed or re.fullmatch(name, one.name))
        and not _on_map(one)
        and set(one.dimensions) <= set(variable.dimensions)
        and (
            one.attrs.get("standard_name", "") == axis
            or re.fullmatch(units, str(one.attrs.get("units", "")), re.IGNORECASE)
            or re.fullmatch(name, one.name, re.IGNORECASE)
        )
    ]
    return max(found, key=lambda one: (one.ndim > 0, one.name in listed, one.ndim), default=None)


def _on_map(axis: StoredArray) -> bool:
    """Whether it runs along a projection or about a rotated pole, whatever it is called."""
    return str(axis.attrs.get("standard_name", "")).startswith(("projection_", "grid_l"))


def _degrees(
    variable: StoredArray, parent: StoredArray, limit: float, time: str, dims: tuple[str, ...]
) -> Array:
    """The values in the order of the grid's dimensions, with any other last."""
    first = tuple(0 if name == time else slice(None) for name in variable.dimensions)
    order = np.argsort([(*dims, name).index(name) for name in _dimensions(variable, time)])
    values = np.array(variable[first or ...], float).transpose(order.astype(int))
    values[values == variable.attrs.get("_FillValue", np.nan)] = np.nan
    values = packing(variable.attrs)(values)
    if str(variable.attrs.get("units", parent.attrs.get("units", ""))).startswith("rad"):
        values = np.degrees(values)
    return np.where(np.abs(values) <= limit, values, np.nan)


def _bounds(
    header: Header, coordinate: Any, limit: float, time: str, dims: tuple[str, ...]
) -> Array | None:
    if coordinate is None:
        return None
    name, own = coordinate.name, {*_dimensions(coordinate, time)}
    usual = f"{name}_bnds {name}_bounds {name}_vertices vertices_{name} bounds_{name}".split()
    for candidate in (str(coordinate.attrs.get("bounds", "")), *usual):
        if (bounds := header.variables.get(candidate)) is not None:
            theirs = _dimensions(bounds, time)
            if own < {*theirs} and len(theirs) == len(own) + 1:
                return _degrees(bounds, coordinate, limit, time, dims)
    return None


def _rectilinear(
    lat: Array, lon: Array, rows: Array | None, columns: Array | None
) -> HorizontalGrid:
    """The grid of these rows and columns, with their bounds if those fit the centres.

    Averaging tools leave a coordinate of 0 without bounds in place of what they averaged.
    """
    if rows is None or not enclose(rows, lat, row_edges(lat)):
        if lat.tolist() == lon.tolist() == [0]:
            return HorizontalGrid((), lat, lon)
        rows = row_edges(lat)
    if columns is None or not enclose(columns, lon, column_edges(lon)):
        columns = np.array([[0.0, 360.0]]) if lon.tolist() == [0] else column_edges(lon)
    # Of the two arcs between a column's bounds, it is the shorter: [359.5, 0.5] is one degree.
    arc = turn(columns[:, 1] - columns[:, 0]) if len(lon) > 2 else columns[:, 1] - columns[:, 0]
    west = columns[:, 0] + np.minimum(arc, 0)
    edges = np.sort(rows.clip(-90, 90), axis=1), np.stack([west, west + np.abs(arc)], axis=1)
    return HorizontalGrid(
        (len(lat), len(lon)), np.repeat(lat, len(lon)), np.tile(lon, len(lat)), edges
    )


def _projected(
    grid: HorizontalGrid, header: Header, variable: StoredArray, dims: tuple[str, ...]
) -> HorizontalGrid:
    """A grid without corners is given them, if it is regular on the globe or on a declared map."""
    lat, lon = grid.lat.reshape(grid.shape), grid.lon.reshape(grid.shape)
    if (lat == lat[:, :1]).all() and (lon == lon[:1]).all():
        return _rectilinear(lat[:, 0], lon[0], None, None)
    mapping = declared_map(header, variable)
    declared = mapping or all(
        name in header.variables and _on_map(header.variables[name]) for name in dims
    )
    if not declared or min(grid.shape) < 2 or np.isnan(grid.lat + grid.lon).any():
        return grid
    grid = _irregular(lat, lon, *projected_corners(lat, lon))
    axes = [header.variables[name] for name in dims] if map_axes(header, variable) else []
    if (area := equal_areas(mapping, axes, header.path)) is not None:
        return replace(grid, on_map=area, origin="areas taken from the equal-area map")
    grid = replace(grid, origin="areas taken from corners midway between the projected centres")
    return replace(grid, on_map=np.asarray(grid.area) * ellipsoid_stretch(mapping, grid.lat))


def _irregular(lat: Array, lon: Array, lats: Array | None, lons: Array | None) -> HorizontalGrid:
    corners = None
    if lats is not None and lons is not None and lats.shape[-1] > 2:
        lats, lons = lats.reshape(lat.size, -1), lons.reshape(lat.size, -1)
        unused = np.isnan(lats + lons)  # a cell with fewer corners than the others
        corners = np.where(unused, lats[:, :1], lats), np.where(unused, lons[:, :1], lons)
    return HorizontalGrid(lat.shape, lat.ravel(), lon.ravel(), corners=corners)


ROTATED = "rotated_latitude_longitude"
#: What marks each axis of a map: its `axis` attribute, standard name or name.
AXES = (
    {"y", "projection_y_coordinate", "grid_latitude", "rlat", "yc", "ygrid"},
    {"x", "projection_x_coordinate", "grid_longitude", "rlon", "xc", "xgrid"},
)


class Placed(NamedTuple):
    """Cells on the globe, in degrees and m2."""

    lat: Array  #: (y, x)
    lon: Array
    corners: tuple[Array, Array]  #: (y, x, corner)
    area: Array


def declared_map(header: Header, variable: StoredArray) -> dict[str, Any]:
    """The attributes of the variable's grid mapping, or nothing if it is on no map."""
    named = str(variable.attrs.get("grid_mapping", "")).partition(":")[0].strip()
    if named in header.variables:
        found = [header.variables[named]]
    else:  # tools often drop the link, and keep the mapping
        found = [one for one in header.variables.values() if "grid_mapping_name" in one.attrs]
    attrs = dict(found[0].attrs) if len(found) == 1 else {}
    kind = attrs.get("grid_mapping_name", attrs.get("crs_wkt", attrs.get("spatial_ref")))
    return {} if kind in (None, "latitude_longitude") else attrs


def map_axes(header: Header, variable: StoredArray) -> list[StoredArray]:
    """The variable's y and x coordinates on its map, or nothing."""
    axes = [header.variables[name] for name in variable.dimensions if name in header.variables]

    def marks(axis: StoredArray) -> set[str]:
        words = (axis.name, axis.attrs.get("axis", ""), axis.attrs.get("standard_name", ""))
        return {str(word).lower() for word in words}

    found = [axis for names in AXES for axis in axes if marks(axis) & names]
    return found if len(found) == 2 and min(axis.size for axis in found) > 1 else []


def place_cells(mapping: dict[str, Any], axes: list[StoredArray], path: str) -> Placed:
    """The centres, corners and true areas of the cells along these y and x axes."""
    import pyproj  # slow to load, and most files state their latitudes and longitudes

    rotated = mapping.get("grid_mapping_name") == ROTATED
    metres = 1.0 if rotated else _metres(axes[1], path)
    origin = {  # CF gives these in the units of the axes, and pyproj takes them for metres
        name: metres * float(mapping[name])
        for name in ("false_easting", "false_northing")
        if name in mapping
    }
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # about attributes that it does not need
            # Without a prime meridian, pyproj searches its whole database for "Greenwich".
            crs: Any = pyproj.CRS.from_cf({"longitude_of_prime_meridian": 0} | mapping | origin)
        globe = crs.source_crs or crs.geodetic_crs
        to_globe = pyproj.Transformer.from_crs(crs, globe, always_xy=True).transform
    except (pyproj.exceptions.ProjError, KeyError) as error:
        raise ClimweighError(
            f"{path}: cannot use its grid mapping ({error}). Correct that, or add latitudes and "
            "longitudes."
        ) from None
    unit = metres / crs.axis_info[0].unit_conversion_factor if crs.is_projected else 1
    y, x = (unit * _unpacked(axis) for axis in axes)
    lon, lat = np.nan_to_num(to_globe(*np.meshgrid(x, y)), posinf=np.nan)
    nodes = np.nan_to_num(to_globe(*np.meshgrid(_between(x), _between(y))), posinf=np.nan)
    lons, lats = map(around_cells, nodes)
    area = sphere.polygon_areas(lats.reshape(-1, 4), lons.reshape(-1, 4))
    if not rotated:
        shape = crs.ellipsoid
        area *= _stretch(lat.ravel(), shape.semi_major_metre, shape.semi_minor_metre)
    return Placed(lat, lon, (lats, lons), area)


def ellipsoid_stretch(mapping: dict[str, Any], lat: Array) -> Array | float:
    """How much larger cells are on the ellipsoid that a map declares than on our sphere."""
    if "semi_major_axis" not in mapping or mapping.get("grid_mapping_name") == ROTATED:
        return 1.0
    major = float(mapping["semi_major_axis"])
    flattening = 1 / (float(mapping.get("inverse_flattening", 0)) or np.inf)
    minor = float(mapping.get("semi_minor_axis", major * (1 - flattening)))
    return _stretch(lat, major, minor) if abs(major / sphere.RADIUS - 1) < 0.01 else 1.0


def equal_areas(mapping: dict[str, Any], axes: list[StoredArray], path: str) -> Array | None:
    """The cells' areas in m2, if the map keeps areas and its axes state their units."""
    kind = str(mapping.get("grid_mapping_name"))
    if not (kind.endswith("equal_area") and axes and all("units" in a.attrs for a in axes)):
        return None
    sides = (_metres(axis, path) * np.abs(np.gradient(_unpacked(axis))) for axis in axes)
    return np.outer(*sides).ravel()


def _stretch(lat: Array, major: float, minor: float) -> Array:
    """The product of an ellipsoid's two radii of curvature, over the square of our radius."""
    flat = 1 - (1 - (minor / major) ** 2) * np.sin(np.radians(lat)) ** 2
    return np.asarray((minor / flat / sphere.RADIUS) ** 2)


def _metres(axis: StoredArray, path: str) -> float:
    units = str(axis.attrs.get("units", ""))
    try:
        return {"m": 1.0, "km": 1000.0}.get(units) or ratio(units, "m")
    except OtherUnits:
        raise ClimweighError(
            f"{path}: the axis {axis.name} has the units '{units}', not a length. Correct them."
        ) from None


def _unpacked(axis: StoredArray) -> Array:
    return packing(axis.attrs)(np.asarray(axis[:], float))


def _between(centres: Array) -> Array:
    wider = np.pad(centres, 1, "reflect", reflect_type="odd")
    return np.asarray((wider[1:] + wider[:-1]) / 2)
