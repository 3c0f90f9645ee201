"""The synthetic models' grids. They are coarse outside the Arctic, to keep the files small."""

from dataclasses import dataclass

import numpy as np

from climweigh.core.types import Array
from climweigh.sources.settings import World
from climweigh.sources.synthetic.world import Model, stream

RADIUS = 6371.0  # km


@dataclass(frozen=True)
class Axis:
    """A coordinate: latitude or longitude in degrees, or time."""

    dims: tuple[str, ...]
    centres: Array
    bounds: Array  #: with a last dimension of two edges or four corners


def kind_of(world: World, model: Model) -> int:
    """The number that chooses a family's grids and calendar."""
    return int(stream(world, model.family, "grids").integers(18))


def atmosphere(kind: int) -> tuple[Axis, Axis]:
    """One of three global, rectilinear grids. One runs from north to south, one from 180W."""
    rows, columns, west = [(7, 24, 0), (8, 20, -180), (6, 30, -6)][kind % 3]
    lat = np.r_[np.linspace(-90, 55, 4, endpoint=False), np.linspace(55, 90, rows + 1)]
    lon = west + np.linspace(0, 360, columns + 1)
    return between("lat", lat[:: -1 if kind % 3 == 2 else 1]), between("lon", lon)


def between(name: str, edges: Array) -> Axis:
    """The axis of the intervals between edges."""
    return Axis((name,), (edges[1:] + edges[:-1]) / 2, np.c_[edges[:-1], edges[1:]])


def ocean(kind: int) -> tuple[Axis, Axis]:
    """One of two curvilinear grids: 6,000 km square on an equal-area map about the North Pole."""
    count, turned = [(24, 0), (20, 30)][kind % 2]
    edges = np.linspace(-3000, 3000, count + 1)
    nodes = edges + 1j * edges[:, None]
    corners = np.stack([nodes[:-1, :-1], nodes[:-1, 1:], nodes[1:, 1:], nodes[1:, :-1]], axis=-1)
    points = corners.mean(axis=-1), corners
    lat = (90 - 2 * np.degrees(np.arcsin(np.abs(one) / (2 * RADIUS))) for one in points)
    lon = ((np.angle(one, deg=True) + turned) % 360 for one in points)
    return Axis(("j", "i"), *lat), Axis(("j", "i"), *lon)
