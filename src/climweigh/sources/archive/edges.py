"""The edges of cells, where a file gives only their centres."""

import numpy as np

from climweigh.core.types import Array
from climweigh.sources.archive.sphere import TOLERANCE, turn, unit_vectors

HOLE = 1.8  # a step this many times both of its neighbours is a part that was cut out


def row_edges(lat: Array) -> Array:
    """(row, 2). An outermost edge within half a row of the pole is moved to it."""
    rows = _midpoints(lat)
    polar = 90 - np.abs(rows) < np.ptp(rows, axis=1, keepdims=True) / 2
    return np.where(polar & np.isin(rows, (rows.min(), rows.max())), np.sign(rows) * 90, rows)


def column_edges(lon: Array) -> Array:
    """(column, 2), in whatever order the columns come and whichever meridian they cross.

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
    """(y, x, corner) of a grid that is regular on a map: each is the middle of four centres."""
    points = np.pad(unit_vectors(lat, lon), ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd")
    x, y, z = np.moveaxis(around_cells(around_cells(points).sum(axis=2)), -1, 0)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def around_cells(points: Array) -> Array:
    """(y, x, corner, ...) from the (y + 1, x + 1, ...) points between the cells."""
    return np.stack([points[:-1, :-1], points[:-1, 1:], points[1:, 1:], points[1:, :-1]], axis=2)
