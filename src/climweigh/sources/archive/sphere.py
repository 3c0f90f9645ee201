"""Geometry on the sphere."""

import numpy as np

from climweigh.core.types import Array

RADIUS = 6_371_000.0  # m
SPHERE = 4 * np.pi * RADIUS**2
TOLERANCE = 1e-4  # degrees within which coordinates are the same


def unit_vectors(lat: Array, lon: Array) -> Array:
    """(..., 3) from degrees."""
    lat, lon = np.radians(lat, dtype=float), np.radians(lon, dtype=float)
    return np.stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], axis=-1)


def box_areas(rows: Array, columns: Array) -> Array:
    """(row, column) in m2, from the edges (south, north) and (west, east)."""
    heights = np.diff(np.sin(np.radians(rows)), axis=1)
    return np.asarray(RADIUS**2 * heights * np.radians(np.diff(columns, axis=1)).T)


def triangle_areas(a: Array, b: Array, c: Array) -> Array:
    """Signed, on the unit sphere (Van Oosterom and Strackee's formula)."""
    volume = (a * np.cross(b - a, c - a)).sum(axis=-1)
    return np.asarray(2 * np.arctan2(volume, 1 + (a * b + b * c + c * a).sum(axis=-1)))


def polygon_areas(lat: Array, lon: Array) -> Array:
    """In m2, of the cells with these (cell, corner) corners, joined by great circles.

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
    """Degrees, brought into -180..180."""
    return (angle + 180) % 360 - 180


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
        inside &= (lon + TOLERANCE - lons[0]) % 360 < ((lons[1] - lons[0]) % 360 or 360)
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
