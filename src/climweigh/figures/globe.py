"""Drawing cells of a regular grid on a map: polar, global or a box. Nothing is downloaded."""

from functools import cache
from pathlib import Path
from typing import Any

import cartopy.crs
import contourpy
import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, QuadMesh
from matplotlib.patches import Polygon
from matplotlib.ticker import FuncFormatter, MaxNLocator

from climweigh.core.types import Array

BOUNDS = ("south", "north", "west", "east")
STEP = 2.5  # degrees: a cell's sides are drawn in pieces of at most this, so that they curve
POLAR = 20  # degrees: a ring that stays this far from the equator is drawn around its pole


class CellLattice:
    """Cells with bounds, as the rows and columns of a regular grid that may have holes."""

    def __init__(self, cells: xr.Dataset) -> None:
        south, north, west, east = (cells[name].values.astype(float) for name in BOUNDS)
        width, west = (east - west) % 360, (west + 180) % 360 - 180
        starts = np.unique(west.round(6))
        gaps = np.diff(starts, append=starts[0] + 360)
        self.ring = bool(gaps.max() < 1.5 * width.max() or not width.any())
        start = starts[0] if self.ring else starts[(gaps.argmax() + 1) % len(starts)]
        west = start + (west - start + 1e-5) % 360 - 1e-5
        self.lat, self._rows = _edges(south, north)
        self.lon, self._columns = _edges(west, west + np.where(width > 0, width, 360))
        self.ring = self.ring or np.ptp(self.lon) > 330

    def spread(self, values: Array) -> Array:
        """(row, column) from (cell,), with NaN in the holes."""
        table = np.full((len(self.lat) - 1, len(self.lon) - 1), np.nan)
        table[self._rows, self._columns] = values
        return table

    def contours(self, values: Array, level: float) -> list[Array]:
        """The lines of longitude and latitude on which the values cross a level."""
        table = self.spread(values)
        lon, lat = ((edges[1:] + edges[:-1]) / 2 for edges in (self.lon, self.lat))
        if self.ring:
            lon, table = np.append(lon, lon[0] + 360), np.hstack([table, table[:, :1]])
        if min(table.shape) < 2:
            return []
        return [
            np.asarray(line) for line in contourpy.contour_generator(lon, lat, table).lines(level)
        ]


class Map:
    """The view that suits a grid."""

    def __init__(self, grid: CellLattice) -> None:
        self.grid = grid
        self.south, self.north = grid.lat[[0, -1]]
        self.west, self.east = grid.lon[0], grid.lon[0] + 360 if grid.ring else grid.lon[-1]
        self.polar = grid.ring and (self.south >= POLAR or self.north <= -POLAR)
        self.centre = 0.0 if self.polar else (self.west + self.east) / 2
        self.projection: Any = None
        if self.polar and self.south > 0:
            self.projection, self.north = cartopy.crs.NorthPolarStereo(), 90
        elif self.polar:
            self.projection, self.south = cartopy.crs.SouthPolarStereo(), -90
        elif grid.ring and self.north - self.south > 120:
            self.projection, self.south, self.north = cartopy.crs.EqualEarth(), -90, 90
        self.stretch = 1 if self.projection else 1 / np.cos(np.radians(self.south + self.north) / 2)
        self.outline = self._outline()

    @property
    def aspect(self) -> float:
        """Height over width."""
        width, height = np.ptp(self.outline, axis=0)
        return float(self.stretch * height / width)

    def fill(self, axes: Axes, values: Array, **look: Any) -> QuadMesh:
        """Colour the cells, and add the frame, the coasts and the graticule."""
        (lon, columns), (lat, rows) = _refine(self.grid.lon), _refine(self.grid.lat)
        x, y = np.moveaxis(self._project(*np.meshgrid(lon, lat)), -1, 0)
        table = self.grid.spread(values)[np.ix_(rows, columns)]
        axes.add_patch(Polygon(self.outline, fc="0.85", lw=0, zorder=0))
        mesh = axes.pcolormesh(x, y, table, rasterized=True, **look)
        self._frame(axes)
        self.trace(axes, _coasts(), colors="0.15", lw=0.4)
        return mesh

    def trace(self, axes: Axes, lines: list[Array], **look: Any) -> None:
        """Draw lines of (longitude, latitude), as far as they are in view."""
        if not lines:
            return
        lon, lat = np.vstack([part for line in lines for part in (line, [np.nan] * 2)]).T
        lon = self.centre + (lon - self.centre + 180) % 360 - 180
        lat = np.where((lat < self.south - 15) | (lat > self.north + 15), np.nan, lat)
        points = self._project(lon, lat)
        if not self.polar:
            points = np.insert(points, np.flatnonzero(abs(np.diff(lon)) > 180) + 1, np.nan, axis=0)
        drawn = axes.add_collection(LineCollection([points], **look), autolim=False)
        drawn.set_clip_path(Polygon(self.outline, transform=axes.transData))

    def _project(self, lon: Array, lat: Array) -> Array:
        if self.projection is None:
            return np.stack([lon, lat], axis=-1)
        lon = lon if self.polar else np.clip(lon - self.centre, -179.999, 179.999)
        points = self.projection.transform_points(self.projection.as_geodetic(), lon, lat)[..., :2]
        return np.where(np.isfinite(points), points, np.nan)

    def _outline(self) -> Array:
        lon, lat = np.linspace(self.west, self.east, 181), np.linspace(self.south, self.north, 181)
        if self.polar:
            return self._project(lon, np.full(181, min(self.south, self.north, key=abs)))
        return self._project(np.repeat([self.west, self.east], 181), np.append(lat, lat[::-1]))

    def _frame(self, axes: Axes) -> None:
        (left, bottom), (right, top) = self.outline.min(axis=0), self.outline.max(axis=0)
        axes.add_patch(Polygon(self.outline, fill=False, lw=0.7, zorder=5, clip_on=False))
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect=self.stretch)
        axes.spines[:].set_visible(False)
        if self.projection is None:
            for axis, name in (axes.xaxis, _longitude), (axes.yaxis, _latitude):
                axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 3, 6, 10]))
                axis.set_major_formatter(FuncFormatter(name))
            axes.tick_params(labelsize=7, length=2)
            return
        axes.set(xticks=[], yticks=[])
        around, along = np.linspace(-180, 180, 121), np.linspace(self.south, self.north, 61)
        parallels = range(-80, 90, 10) if self.polar else range(-60, 90, 30)
        lines = [np.stack(np.broadcast_arrays(around, lat), -1) for lat in parallels]
        lines += [np.stack(np.broadcast_arrays(lon, along), -1) for lon in range(-180, 180, 60)]
        self.trace(axes, lines, colors="0.5", lw=0.3, linestyles=":")

    def describe(self) -> str:
        """A sentence for the caption, where the axes have no labels."""
        if not self.polar:
            return ""
        edge = _latitude(min(self.south, self.north, key=abs))
        return f"The maps reach from the pole to {edge}; circles are 10° apart."


def _edges(low: Array, high: Array) -> tuple[Array, Array]:
    """All the edges, and the interval that each cell begins."""
    low, high = low.round(4), high.round(4)
    edges = np.unique([low, high])
    return edges, np.searchsorted(edges, low)


def _refine(edges: Array) -> tuple[Array, Array]:
    """Finer edges, and the interval that each new one lies in."""
    owner = np.repeat(np.arange(len(edges) - 1), np.ceil(np.diff(edges) / STEP).astype(int))
    share = (np.arange(len(owner)) - np.searchsorted(owner, owner)) / np.bincount(owner)[owner]
    return np.append(edges[owner] + share * np.diff(edges)[owner], edges[-1]), owner


def _latitude(degrees: float, _: object = None) -> str:
    return f"{abs(degrees):g}°" + ("N" if degrees > 0 else "S" if degrees else "")


def _longitude(degrees: float, _: object = None) -> str:
    degrees = (degrees + 180) % 360 - 180
    return f"{abs(degrees):g}°" + ("" if degrees % 180 == 0 else "E" if degrees > 0 else "W")


@cache
def _coasts() -> list[Array]:
    lines = Path(__file__).with_name("coastline.txt").read_text(encoding="utf-8").splitlines()
    return [np.array(line.split(), float).reshape(-1, 2) / 10 for line in lines if line[0] != "#"]
