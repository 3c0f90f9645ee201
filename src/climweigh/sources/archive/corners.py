"""Checking the corners of an irregular grid's cells against the spacing of their centres."""

import numpy as np

from climweigh.core.types import Array
from climweigh.sources.archive.edges import projected_corners
from climweigh.sources.archive.sphere import turn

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
    """Of each row. With so few columns, this is quicker than reducing along them."""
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
