"""The share of each of a grid's cells that lies inside a region."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy
import shapely

from climweigh.core.types import Array
from climweigh.sources import polygons
from climweigh.sources.archive import sphere
from climweigh.sources.archive.grid import HorizontalGrid
from climweigh.sources.archive.sphere import REACH, evenly_within
from climweigh.sources.regions import Region

BATCH = 20_000  # irregular cells that are outlined at once
PIECE = 200  # the most vertices of a piece of a region that cells are cut with
WIDE = 2  # degrees of longitude, beyond which a cell's edge is followed along its great circle


@dataclass(frozen=True, eq=False)
class Overlap:
    """The cells of one grid that reach into one region."""

    region: Region
    cells: Array
    share: Array  #: of each of those cells
    covered: float  #: the share of the region that they cover

    def of_all(self, count: int) -> Array:
        """The share of each of the grid's `count` cells."""
        return np.bincount(self.cells, self.share, count)

    def lattice(self, rows: int, columns: int) -> tuple[Array, Array, Array]:
        """The latitudes and longitudes of points over the region's box, and which are inside."""
        west, south, east, north = self.region.shape.bounds
        x, y = np.meshgrid(evenly_within(west, east, columns), evenly_within(south, north, rows))
        return np.degrees(np.arcsin(y)), x, shapely.contains_xy(self.region.shape, x, y)


def overlaps(grid: HorizontalGrid, area: Array, regions: Sequence[Region]) -> list[Overlap]:
    """How a grid's cells overlap each region. Their `area` in m2 is used only without corners."""
    if grid.edges:
        found = [_on_rows_and_columns(*grid.edges, one.shape) for one in regions]
    elif grid.sound_corners:
        found = _on_polygons(*grid.sound_corners, [one.shape for one in regions])
    else:
        found = list(_on_nearest_centres(grid, area, [one.shape for one in regions]))
    counted = np.ones(len(area), bool) if grid.edges else grid.first_copies() == range(len(area))
    results = []
    for region, (cells, inside, whole) in zip(regions, found, strict=True):
        real = inside > 1e-9 * np.minimum(whole, region.shape.area)  # and not rounding errors
        covered = inside[counted[cells]].sum() / region.shape.area
        results.append(Overlap(region, cells[real], inside[real] / whole[real], float(covered)))
    return results


#: Cells, the area of each that is inside a shape, and its whole area, both on the equal-area map.
Found = tuple[Array, Array, Array]


def _on_rows_and_columns(rows: Array, columns: Array, shape: Any) -> Found:
    west, south, east, north = shape.bounds
    rows = np.sin(np.radians(rows))
    columns = columns - columns[:, :1] + sphere.turn(columns[:, :1])
    xs = np.unique(np.r_[west, east, sphere.turn(columns).ravel()].clip(west, east))
    ys = np.unique(np.r_[south, north, rows.ravel()].clip(south, north))
    # Each strip between these lines lies wholly inside or outside any row or column.
    x, y = (xs[1:] + xs[:-1]) / 2, (ys[1:] + ys[:-1]) / 2
    in_row = (y >= rows[:, :1]) & (y < rows[:, 1:])
    in_column = (x - columns[:, :1]) % 360 < np.diff(columns)
    row, column = np.flatnonzero(in_row.any(axis=1)), np.flatnonzero(in_column.any(axis=1))
    inside = in_row[row] @ _areas_between(xs, ys, shape) @ in_column[column].T
    whole = np.diff(rows[row]) * np.diff(columns[column]).T
    return np.add.outer(row * len(columns), column).ravel(), inside.ravel(), whole.ravel()


def _areas_between(xs: Array, ys: Array, shape: Any) -> Array:
    """(y, x): the exact area of a shape in each box between these lines, which span it.

    By Green's theorem, it is the sum of the areas below the pieces of the outline, with signs.
    """
    outlines = [shapely.geometry.polygon.orient(part, -1) for part in shape.geoms]
    points, ring = shapely.get_coordinates(shapely.get_rings(outlines), return_index=True)
    along = np.arange(len(points))
    crossings = [_crossings(points[:, 0], xs), _crossings(points[:, 1], ys)]
    stops = np.unique(np.concatenate([along, *crossings]))
    x, y = (np.interp(stops, along, one) for one in points.T)
    edge = stops[:-1].astype(int)
    width, middle = np.diff(x) * (ring[edge] == ring[edge + 1]), (y[1:] + y[:-1]) / 2
    column = (np.searchsorted(xs, (x[1:] + x[:-1]) / 2) - 1).clip(0, len(xs) - 2)
    row = (np.searchsorted(ys, middle) - 1).clip(0, len(ys) - 2)
    size = len(ys) - 1, len(xs) - 1
    widths, own = (
        np.bincount(row * size[1] + column, amount, size[0] * size[1]).reshape(size)
        for amount in (width, width * (middle - ys[row]))
    )
    above = np.cumsum(widths[::-1], axis=0)[::-1] - widths
    return np.asarray(own + above * np.diff(ys)[:, None])


def _crossings(path: Array, lines: Array) -> Array:
    """Where a path crosses the lines, as fractional positions among its points."""
    first = np.searchsorted(lines, np.minimum(path[:-1], path[1:]), "right")
    counts = (np.searchsorted(lines, np.maximum(path[:-1], path[1:])) - first).clip(0)
    edge = np.repeat(np.arange(len(counts)), counts)
    line = first[edge] + np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
    return np.asarray(edge + (lines[line] - path[edge]) / (path[edge + 1] - path[edge]))


def _on_polygons(lat: Array, lon: Array, shapes: list[Any]) -> list[Found]:
    owned = [(number, piece) for number, shape in enumerate(shapes) for piece in _pieces(shape)]
    owner = np.tile([number for number, _ in owned], 3)
    pieces = np.array([piece for _, piece in owned])
    # A cell's outline may run on beyond the date line, so the regions are repeated there.
    pieces = np.concatenate([polygons.shifted(pieces, degrees) for degrees in (-360, 0, 360)])
    shapely.prepare(pieces)
    tree, whole = shapely.STRtree(pieces), np.zeros(len(lat))
    _, south, _, north = shapely.total_bounds(pieces)
    wide = np.ptp(sphere.turn(lon - lon[:, :1]), axis=1) > WIDE
    heights = np.sin(np.radians(lat))
    near = wide | ((heights.max(axis=1) >= south) & (heights.min(axis=1) <= north))
    near &= np.isfinite(lat + lon).all(axis=1)
    found = [(np.empty(0, int), np.empty(0, int), np.empty(0))]
    for steps, alike in (1, np.flatnonzero(near & ~wide)), (16, np.flatnonzero(near & wide)):
        for start in range(0, len(alike), BATCH):
            cells = alike[start : start + BATCH]
            outlines = _outlines(lat[cells], lon[cells], steps)
            whole[cells] = shapely.area(outlines)
            cell, piece = tree.query(outlines)
            meets = shapely.intersects(pieces[piece], outlines[cell])
            cell, piece = cell[meets], piece[meets]
            inside = whole[cells[cell]]
            cut = ~shapely.contains_properly(pieces[piece], outlines[cell])
            inside[cut] = shapely.area(
                shapely.intersection(pieces[piece[cut]], outlines[cell[cut]])
            )
            found.append((owner[piece], cells[cell], inside))
    region, cell, inside = map(np.concatenate, zip(*found, strict=True))
    results = []
    for number in range(len(shapes)):
        cells, position = np.unique(cell[region == number], return_inverse=True)
        results.append((cells, np.bincount(position, inside[region == number]), whole[cells]))
    return results


def _pieces(shape: Any) -> Iterator[Any]:
    """A shape in pieces with few vertices, since cutting a cell takes time for each of them."""
    for part in shape.geoms:
        west, south, east, north = part.bounds
        if shapely.get_num_coordinates(part) <= PIECE or east - west < 1e-6:
            yield part
            continue
        x, y = (west + east) / 2, (south + north) / 2
        for quarter in shapely.box(
            [west, x] * 2, [south, south, y, y], [x, east] * 2, [y, y, north, north]
        ):
            yield from _pieces(polygons.areas_of(part.intersection(quarter)))


def _outlines(lat: Array, lon: Array, steps: int) -> Array:
    """Cells on the map, with each edge followed along its great circle in this many steps."""
    corners = sphere.unit_vectors(lat, lon)[:, :, None]
    along = np.arange(steps)[:, None] / steps
    points = (corners + along * (np.roll(corners, -1, axis=1) - corners)).reshape(len(lat), -1, 3)
    points = np.concatenate([points, points[:, :1]], axis=1)
    x = np.degrees(np.unwrap(np.arctan2(points[..., 1], points[..., 0])))
    y = points[..., 2] / np.linalg.norm(points, axis=-1).clip(1e-300)
    # A cell that holds a pole does not close on the map, until it is led along the pole.
    is_polar = np.abs(x[:, -1:] - x[:, :1]) > 180
    x[:, -1:] = np.where(is_polar, x[:, -1:], x[:, :1])
    pole = np.where(is_polar, np.sign(y.mean(axis=1, keepdims=True)), y[:, :1])
    outlines = shapely.polygons(np.stack([np.c_[x, x[:, -1], x[:, 0]], np.c_[y, pole, pole]], -1))
    twisted = np.flatnonzero(~shapely.is_valid(outlines))
    for cell in twisted:
        outlines[cell] = polygons.areas_of(shapely.make_valid(outlines[cell]))
    return np.asarray(outlines)


def _on_nearest_centres(grid: HorizontalGrid, area: Array, shapes: list[Any]) -> Iterator[Found]:
    """The overlaps of cells without corners. Each is the points nearest to its centre."""
    known = np.flatnonzero(
        np.isfinite(grid.lat + grid.lon) & (grid.first_copies() == range(len(area)))
    )
    tree = scipy.spatial.KDTree(sphere.unit_vectors(grid.lat[known], grid.lon[known]))
    area = np.where(area > 0, area, np.median(area[area > 0]))
    whole = area / polygons.UNIT_AREA
    reach = REACH * np.sqrt(area.clip(np.median(area))) / sphere.RADIUS  # a small cell may be long
    for shape in shapes:
        inside = np.zeros(len(area))
        for part in shape.geoms:
            west, south, east, north = part.bounds
            count = int(np.sqrt(100 * part.envelope.area / np.median(whole)).clip(60, 1000))
            x, y = np.meshgrid(evenly_within(west, east, count), evenly_within(south, north, count))
            within = shapely.contains_xy(part, x, y)
            x, y = np.c_[[x[within], y[within]], part.point_on_surface().coords[0]]
            apart, nearest = tree.query(sphere.unit_vectors(np.degrees(np.arcsin(y)), x))
            cells = known[nearest]
            inside += np.bincount(cells, apart < reach[cells], len(area)) * part.area / len(x)
        cells = np.flatnonzero(inside)
        yield cells, inside[cells], whole[cells]
