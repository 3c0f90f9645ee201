"""Cells on the sphere: their areas, their edges where a file gives none, and stray corners."""

import numpy as np

from climweigh.core.types import Array

RADIUS = 6_371_000.0  # m
SPHERE = 4 * np.pi * RADIUS**2
TOLERANCE = 1e-4  # degrees within which coordinates are the same
REACH = 1.2  # a point within this many sides of an irregular cell's centre is in or next to it
GOLDEN = (5**0.5 - 1) / 2  # its multiples, less their whole parts, scatter evenly from 0 to 1


def unit_vectors(lat: Array, lon: Array) -> Array:
    """The (..., 3) points on the unit sphere at these latitudes and longitudes in degrees."""
    lat, lon = np.radians(lat, dtype=float), np.radians(lon, dtype=float)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def box_areas(rows: Array, columns: Array) -> Array:
    """The (row, column) areas in m2 between the edges (south, north) and (west, east)."""
    heights = np.diff(np.sin(np.radians(rows)), axis=1)
    return np.asarray(RADIUS**2 * heights * np.radians(np.diff(columns, axis=1)).T)


def triangle_areas(a: Array, b: Array, c: Array) -> Array:
    """The signed areas of triangles on the unit sphere (Van Oosterom and Strackee's formula)."""
    volume = (a * np.cross(b - a, c - a)).sum(axis=-1)
    return np.asarray(2 * np.arctan2(volume, 1 + (a * b + b * c + c * a).sum(axis=-1)))


def polygon_areas(lat: Array, lon: Array) -> Array:
    """The areas in m2 of cells whose (cell, corner) corners are joined by great circles.

    >>> octant = polygon_areas(np.array([[0, 0, 90]]), np.array([[0, 90, 0]]))
    >>> float((octant[0] / SPHERE).round(12))
    0.125
    """
    areas = np.empty(len(lat))
    for start in range(0, len(lat), 20_000):
        part = slice(start, start + 20_000)
        corners = unit_vectors(lat[part], lon[part])
        areas[part] = triangle_areas(corners[:, :1], corners[:, 1:-1], corners[:, 2:]).sum(axis=1)
    return np.abs(areas) * RADIUS**2


def turn(angle: Array) -> Array:
    """The same angles in degrees, from -180 to 180."""
    return (angle + 180) % 360 - 180


def west_to_east(lon: tuple[float, float]) -> float:
    """The degrees from a box's western edge to its eastern one, across any meridian.

    >>> west_to_east((170, -170)), west_to_east((0, 360))
    (20, 360)
    """
    west, east = lon
    return 360 if east - west >= 360 else (east - west) % 360 or 360


def evenly_within(start: float, end: float, count: int) -> Array:
    """The middles of `count` equal parts of an interval."""
    return start + (end - start) * (np.arange(count) + 0.5) / count


def in_box(
    lat: Array, lon: Array, lats: tuple[float, float] | None, lons: tuple[float, float] | None
) -> Array:
    """Which centres lie in a box. The southern and western edges belong to it, as does the pole.

    >>> int(in_box(np.zeros(360), np.arange(360.0), None, (170, -170)).sum())
    20
    """
    south, north = lats or (-90, 90)
    inside = (lat + TOLERANCE >= south) & ((lat + TOLERANCE < north) | (north == 90))
    if lons is not None and lons[1] - lons[0] < 360:
        inside &= (lon + TOLERANCE - lons[0]) % 360 < west_to_east(lons)
    return inside


def repeated_points(points: Array) -> Array:
    """For each of the (point, 3) unit vectors, the first that is the same."""
    near = np.radians(TOLERANCE)
    position = points @ np.array([0.6183, 0.5377, 0.5732])  # along a line that no grid follows
    order = np.argsort(position)
    first, pending = np.arange(len(points)), np.arange(len(points))
    for lag in range(1, 200):
        pending = pending[pending + lag < len(points)]
        pending = pending[position[order[pending + lag]] - position[order[pending]] < near]
        if not len(pending):
            break
        a, b = order[pending], order[pending + lag]
        same = np.abs(points[a] - points[b]).max(axis=1) < near
        np.minimum.at(first, np.maximum(a, b)[same], np.minimum(a, b)[same])
    return first


HOLE = 1.8  # a step this many times both of its neighbours is a part that was cut out


def row_edges(lat: Array) -> Array:
    """The (row, 2) edges midway between latitudes. One within half a row of a pole moves to it."""
    rows = _midpoints(lat)
    polar = 90 - np.abs(rows) < np.ptp(rows, axis=1, keepdims=True) / 2
    return np.where(polar & np.isin(rows, (rows.min(), rows.max())), np.sign(rows) * 90, rows)


def column_edges(lon: Array) -> Array:
    """The (column, 2) edges midway between longitudes, in any order and across any meridian.

    >>> (column_edges(np.array([0.0, 10.0, 350.0])) % 360).tolist()
    [[355.0, 5.0], [5.0, 15.0], [345.0, 355.0]]
    """
    around = np.sort(lon % 360)
    west = around[np.diff(around, prepend=around[-1] - 360).argmax()] - TOLERANCE
    return _midpoints(west + (lon - west) % 360)


def _midpoints(centres: Array) -> Array:
    ordered = np.sort(centres)
    distinct = ordered[np.diff(ordered, prepend=-np.inf) > TOLERANCE]
    if len(distinct) == 1:
        return centres[:, None] + [-0.5, 0.5]
    steps = np.pad(np.diff(distinct), 1, "edge")
    before, after = np.pad(steps, 1, "edge")[:-2], np.pad(steps, 1, "edge")[2:]
    hole = steps > HOLE * np.maximum(before, after)
    below, above = np.where(hole, after, steps)[:-1], np.where(hole, before, steps)[1:]
    edges = np.stack([distinct - below / 2, distinct + above / 2], axis=1)
    return np.asarray(edges[np.searchsorted(distinct, centres, "right") - 1])


def enclose(edges: Array | None, centres: Array, midway: Array) -> bool:
    """Whether a file's bounds of rows or columns are there, and belong to these centres.

    None may be several times as far apart as the edges `midway` between the centres.
    """
    if edges is None or edges.shape[1] != 2:
        return False
    first, second = turn(edges - centres[:, None]).T
    around = (first * second <= 0) | (np.minimum(abs(first), abs(second)) < TOLERANCE)
    width = np.ptp(edges, axis=1)
    if len(centres) > 2 and (abs(first - second) > 3 * np.ptp(midway, axis=1)).any():
        return False
    return bool(((width > 0) & (around | (width == 360))).all())


def projected_corners(lat: Array, lon: Array) -> tuple[Array, Array]:
    """The (y, x, corner) corners of a grid that is regular on a map, each amid four centres."""
    points = np.pad(unit_vectors(lat, lon), ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd")
    x, y, z = np.moveaxis(around_cells(around_cells(points).sum(axis=2)), -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def around_cells(points: Array) -> Array:
    """Each cell's four corners, (y, x, corner, ...), from (y + 1, x + 1, ...) grid nodes."""
    return np.stack([points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]], axis=2)


WILD = 3  # a corner this many times farther from its centre than the neighbouring centres are
MOST_SUSPECTS = 20  # of a grid without rows, whose neighbours must be searched for


def repaired(lat: Array, lon: Array, corners: tuple[Array, Array]) -> tuple[Array, Array, int]:
    """The (cell, corner) corners, with unsound cells put midway between the centres, and how many.

    The centres have the grid's shape. Corners that cannot be rebuilt from them become NaN.
    """
    lats, lons = corners
    north, east = _offsets(lat.reshape(-1, 1), lon.reshape(-1, 1), lats, lons)
    reach = _greatest(north**2 + east**2)
    in_rows = lat.ndim == 2 and min(lat.shape) > 1
    spacing = _row_spacing(lat, lon) if in_rows else _spacing(lat.ravel(), lon.ravel(), reach)
    unsound = (reach > WILD**2 * spacing) & (spacing > 0)
    if lats.shape[1] == 4 and in_rows:
        unsound |= _twisted(north, east) & (np.abs(lat.ravel()) < 80)
    if not unsound.any():
        return lats, lons, 0
    lats, lons = lats.copy(), lons.copy()
    lats[unsound] = lons[unsound] = np.nan
    if lats.shape[1] == 4 and in_rows:
        midway = projected_corners(lat, lon)
        lats[unsound], lons[unsound] = (one.reshape(-1, 4)[unsound] for one in midway)
    return lats, lons, int(unsound.sum())


def _offsets(lat: Array, lon: Array, to_lat: Array, to_lon: Array) -> tuple[Array, Array]:
    """Degrees of arc northwards and eastwards, near enough to tell a neighbour from a stray."""
    east = (to_lon - lon).astype("f4")
    east -= 360 * np.rint(east / 360)
    return (to_lat - lat).astype("f4"), east * np.cos(np.radians(lat, dtype="f4"))


def _greatest(table: Array) -> Array:
    """The greatest value of each row. With so few columns, transposing first is quicker."""
    return np.asarray(np.fmax.reduce(np.ascontiguousarray(table.T)))


def _row_spacing(lat: Array, lon: Array) -> Array:
    """The squared distance from each centre to the farthest of those beside it."""
    spacing = np.zeros(lat.shape, "f4")
    for one, other in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])):
        north, east = _offsets(lat[one], lon[one], lat[other], lon[other])
        for side in (one, other):
            spacing[side] = np.fmax(spacing[side], north**2 + east**2)
    return spacing.ravel()


def _spacing(lat: Array, lon: Array, reach: Array) -> Array:
    """The squared distance to the fourth nearest centre, for the cells that reach farthest."""
    spacing, known = np.zeros(len(lat)), np.nan_to_num(reach)
    suspects = np.flatnonzero(known > WILD**2 * np.median(known))
    for cell in suspects[np.argsort(-known[suspects])[:MOST_SUSPECTS]] if len(lat) > 4 else ():
        east = turn(lon - lon[cell]) * np.cos(np.radians(lat[cell]))
        spacing[cell] = np.partition((lat - lat[cell]) ** 2 + east**2, 4)[4]
    return spacing


def _twisted(north: Array, east: Array) -> Array:
    """Whether four corners are out of order, so that they enclose far less than they could."""

    def enclosed(a: int, b: int, c: int, d: int) -> Array:
        up, across = north[:, c] - north[:, a], east[:, c] - east[:, a]
        return np.abs(up * (east[:, d] - east[:, b]) - across * (north[:, d] - north[:, b]))

    return np.asarray(
        2 * enclosed(0, 1, 2, 3) < np.maximum(enclosed(0, 1, 3, 2), enclosed(0, 2, 1, 3))
    )
