"""The common grid, and conservative regridding to it."""

from collections.abc import Callable
from functools import cache

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.diagnostics.selection import Selection
from climweigh.sources.archive import sphere
from climweigh.sources.archive.grid import Grid

POINTS = 250  # samples in the area of one common cell, at least
GOLDEN = (5**0.5 - 1) / 2
#: Shares an amount in each cell of a grid out among all cells of the common grid.
Spread = Callable[[Array], Array]


@cache
def common_grid(resolution: float) -> Grid:
    """Square cells of this many degrees, counted eastwards from 90S 180W."""
    count = round(180 / resolution)
    lat, lon = np.linspace(-90, 90, count + 1), np.linspace(-180, 180, 2 * count + 1)
    rows, columns = (np.stack([edges[:-1], edges[1:]], axis=1) for edges in (lat, lon))
    centres = np.meshgrid(rows.mean(axis=1), columns.mean(axis=1), indexing="ij")
    return Grid((count, 2 * count), centres[0].ravel(), centres[1].ravel(), (rows, columns))


def common_cells(selection: Selection) -> dict[str, Array]:
    """The index, area (m2), centre and edges of the common grid's cells in a selection's box."""
    grid = common_grid(selection.resolution)
    cell = np.flatnonzero(sphere.in_box(grid.lat, grid.lon, selection.lat, selection.lon))
    if not len(cell):
        raise ClimweighError(
            f"No cell of {selection.resolution:g} degrees has its centre in {selection.region}. "
            "Widen the box, or lower `resolution`."
        )
    lat, lon, half = grid.lat[cell], grid.lon[cell], selection.resolution / 2
    edges = {"south": lat - half, "north": lat + half, "west": lon - half, "east": lon + half}
    return {"cell": cell, "area": np.asarray(grid.area)[cell], "lat": lat, "lon": lon, **edges}


def spreader(grid: Grid, counted: Array, resolution: float) -> Spread:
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
    """Source cell, common cell and share. The shares of a cut cell are measured by sampling."""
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
    """Split each cell into a fan of triangles, and see where the points of each one fall."""
    corners = sphere.unit_vectors(lat, lon)
    fan = np.broadcast_arrays(corners[:, :1], corners[:, 1:-1], corners[:, 2:])
    areas = np.abs(sphere.triangle_areas(*fan)) + 1e-30
    x, y, z = np.moveaxis(np.stack(fan, axis=-1).reshape(-1, 3, 3) @ lattice, 1, 0)
    points = np.degrees(np.arctan2(z, np.sqrt(x * x + y * y))), np.degrees(np.arctan2(y, x))
    keys = _locate(*points, resolution) * areas.size + np.arange(areas.size)[:, None]
    pairs, counts = np.unique(keys, return_counts=True)
    into, triangle = np.divmod(pairs, areas.size)
    shares = (areas / areas.sum(axis=1, keepdims=True)).ravel()[triangle] * counts
    return triangle // areas.shape[1], into, shares / lattice.shape[1]


def _lattice(count: int) -> Array:
    """(corner, point): the barycentric weights of points spread evenly over a triangle."""
    out, across = np.sqrt((np.arange(count) + 0.5) / count), (np.arange(count) * GOLDEN + 0.5) % 1
    return np.stack([1 - out, out * across, out * (1 - across)])
