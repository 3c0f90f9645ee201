"""What a map colours and hatches: the cells of a regular grid, or the polygons of regions."""

import textwrap
from typing import Any

import contourpy
import matplotlib as mpl
import numpy as np
import shapely
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke
from shapely.ops import polylabel

from climweigh.core.types import Array
from climweigh.figures.colours import Scale
from climweigh.figures.globe import POLAR, View
from climweigh.sources.outlines import Outline
from climweigh.sources.polygons import areas_of, shifted

BOUNDS = ("south", "north", "west", "east")
STEP = 2.5  # degrees: lines are drawn in pieces of at most this, so that they curve
MOST_SMOOTHED = 20_000  # cells; those of a finer grid are too small to be seen as blocks
MANY_CELLS = 5000  # with more, contours look smooth even if they bend only once in each cell
MOST_NAMED = 16  # regions that are named on a map
NAME_SIZE = 6.0  # points
HATCH: dict[str, Any] = {"hatch": "/////", "facecolor": "none", "edgecolor": "0.1", "lw": 0}
THIN_HATCH: Any = {"hatch.linewidth": 0.4}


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
        """Arrange the cells' values by row and column, with NaN in the holes."""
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


class GridLayer:
    """Contours between the centres of cells. They pass through each cell's own value."""

    def __init__(self, cells: xr.Dataset) -> None:
        self.grid = grid = CellLattice(cells)
        self.view = View(grid.lat[0], grid.lat[-1], grid.lon[0], grid.lon[-1])
        self._smooth = (len(grid.lat) - 1) * (len(grid.lon) - 1) <= MOST_SMOOTHED
        self._nodes = [_with_centres(edges) for edges in (grid.lat, grid.lon)]

    def describe(self) -> str:
        """A sentence for the caption."""
        size = f"{np.diff(self.grid.lat).min():g}°"
        if self._smooth:
            return f"Colours are interpolated between the centres of cells of {size}."
        return f"The cells are of {size}."

    def surface(self, values: Array) -> tuple[Array, Array, Array]:
        """Longitudes, latitudes and the (row, column) values that are contoured there."""
        table, (lat, lon) = self.grid.spread(values), self._nodes
        if not self._smooth:
            return lon[1::2], lat[1::2], table
        table = _to_edges(_to_edges(table, wrap=False).T, wrap=np.ptp(lon) > 359.9)
        if len(values) > MANY_CELLS and np.isfinite(table).all():  # the inner edges add nothing
            rows, columns = (np.r_[0, 1 : len(nodes) : 2, -1] for nodes in self._nodes)
            table, lat, lon = table[np.ix_(columns, rows)], lat[rows], lon[columns]
        rows, columns = _refined(lat), _refined(lon)
        table = _between(_between(table, columns).T, rows)
        return _between(lon, columns), _between(lat, rows), table

    def fill(self, axes: Axes, values: Array, scale: Scale) -> None:
        """Colour the cells that have a value."""
        if not self._smooth:
            x, y = self.view.project(self.grid.lon, self.grid.lat[:, None]).transpose(2, 0, 1)
            table = self.grid.spread(values)
            axes.pcolormesh(x, y, table, cmap=scale.colours, norm=scale.norm, rasterized=True)
            return
        paths = self._bands(values, [-np.inf, *scale.steps[1:-1], np.inf])
        colours = scale.colours(np.arange(len(paths)))
        _add(axes, paths, facecolors=colours, edgecolors="face", lw=0.1)

    def hatch(self, axes: Axes, agreement: Array, enough: float) -> None:
        """Hatch where the agreement is less than enough."""
        _hatch(axes, self._bands(agreement, [-np.inf, enough]))

    def name(self, axes: Axes, inches: float) -> list[str]:
        """Write nothing and return no phrases, since cells have no names."""
        return []

    def _bands(self, values: Array, levels: list[float]) -> list[Path]:
        """The area from each level to just below the next."""
        lon, lat, table = self.surface(values)
        tracer = contourpy.contour_generator(
            lon, lat, table, fill_type="ChunkCombinedCode", corner_mask=False
        )
        paths = []
        for band in tracer.multi_filled(np.nextafter(levels, -np.inf)):
            points, codes = (part[0] for part in band)
            drawn = np.empty((0, 2)) if points is None else self.view.project(*np.transpose(points))
            paths.append(Path(drawn, codes))
        return paths


class RegionLayer:
    """Each region's polygon in one colour."""

    def __init__(self, outlines: dict[str, Outline]) -> None:
        self.outlines = outlines
        self.view = view = _view_of([one.shape for one in outlines.values()])
        step = min(STEP, (view.east - view.west) / 50)
        self._shapes, self._paths, self._borders = [], [], []
        for one in outlines.values():
            shape = _between_meridians(one.shape, view.west, view.east)
            rings = Outline(one.name, shape).rings(step)
            closed = (Path(view.project(*ring.T), closed=True) for ring in rings)
            self._paths.append(Path.make_compound_path(*closed))
            self._borders += [part for ring in rings for part in self._without_seam(ring)]
            self._shapes.append(max(shape.geoms, key=lambda part: part.area))
        self._order = np.argsort([-one.shape.area for one in outlines.values()])  # small on top

    def describe(self) -> str:
        """A sentence for the caption."""
        return "Each region has one value."

    def fill(self, axes: Axes, values: Array, scale: Scale) -> None:
        """Colour the regions that have a value, and outline all."""
        held = [index for index in self._order if np.isfinite(values[index])]
        colours = scale.colours(scale.norm(values[held])) if held else "none"
        _add(axes, [self._paths[index] for index in held], facecolors=colours, lw=0)
        borders = Path.make_compound_path(*map(Path, self._borders))
        _add(axes, [borders], facecolors="none", edgecolors="0.1", lw=0.5, zorder=4)

    def hatch(self, axes: Axes, agreement: Array, enough: float) -> None:
        """Hatch where the agreement is less than enough."""
        _hatch(axes, [self._paths[index] for index in np.flatnonzero(agreement < enough)])

    def name(self, axes: Axes, inches: float) -> list[str]:
        """On a map this wide, write each region's full name where it fits, or else its label.

        Returns a phrase that explains each such label.
        """
        explained: list[str] = []
        if len(self.outlines) > MOST_NAMED:
            return explained
        point = np.ptp(self.view.outline[:, 0]) / (72 * inches)
        taken = shapely.Polygon()
        for (label, one), shape in zip(self.outlines.items(), self._shapes, strict=True):
            curved = shape.segmentize(STEP)
            drawn = shapely.transform(curved, lambda at: self.view.project(*at.T)).buffer(0)
            if drawn.is_empty:
                continue
            x, y = polylabel(max(shapely.get_parts(drawn), key=shapely.area), point).coords[0]
            for lines in [one.name], textwrap.wrap(one.name, 13, break_long_words=False), [label]:
                across, up = NAME_SIZE * point * np.array([0.28 * max(map(len, lines)), 0.6])
                box = shapely.box(x - across, y - up * len(lines), x + across, y + up * len(lines))
                needed = box.area * (0.75 if lines == [label] else 0.95)
                if box.intersection(drawn).area > needed and not box.intersects(taken):
                    halo = [withStroke(linewidth=1.5, foreground="white")]
                    look: Any = {"ha": "center", "va": "center", "path_effects": halo, "zorder": 7}
                    axes.text(x, y, "\n".join(lines), size=NAME_SIZE, **look)
                    taken = taken.union(box)
                    explained += [f"{label} is {one.name}"] * (lines == [label] != [one.name])
                    break
        return explained

    def _without_seam(self, ring: Array) -> list[Array]:
        """A ring on the map, less the edges at which the date line merely cuts a region."""
        on_seam = np.isclose(abs(ring[:, 0]), 180) & self.view.polar
        cuts = np.flatnonzero(on_seam[1:] & on_seam[:-1]) + 1
        return [self.view.project(*part.T) for part in np.split(ring, cuts) if len(part) > 1]


Layer = GridLayer | RegionLayer


def _view_of(shapes: list[Any]) -> View:
    """The narrowest box that holds the shapes, with a margin."""
    boxes = shapely.bounds(shapely.get_parts(shapes))
    boxes = boxes[boxes[:, 0].argsort()]
    south, north = boxes[:, 1].min(), boxes[:, 3].max()
    reached = np.maximum.accumulate(boxes[:, 2])
    gaps = np.append(boxes[1:, 0], boxes[0, 0] + 360) - reached
    west, width = boxes[(gaps.argmax() + 1) % len(boxes), 0], 360 - gaps.max()
    squeeze = np.cos(np.radians((south + north) / 2))
    size = max(north - south, width * squeeze)
    # A long and thin extent gets more of its surroundings.
    up = max(min(0.08 * size, 4), (0.3 * size - (north - south)) / 2)
    across = max(min(0.08 * size, 4), (0.7 * size - width * squeeze) / 2) / squeeze
    if width + 2 * across > 240:
        if south > POLAR or north < -POLAR:
            up = min(3, min(abs(south), abs(north)) - POLAR)
        elif north - south > 80:
            south, north = -90, 90
        west, width, across = -180, 360, 0
    return View(max(south - up, -90), min(north + up, 90), west - across, west + width + across)


def _between_meridians(shape: Any, west: float, east: float) -> Any:
    """A shape in these longitudes, whole again if the date line had cut it."""
    window = shapely.box(west, -90, east, 90)
    turns = [shifted(shape.buffer(0), turn).intersection(window) for turn in (-360, 0, 360)]
    return areas_of(shapely.union_all(turns))


def _add(axes: Axes, paths: list[Path], **look: Any) -> None:
    axes.add_collection(PathCollection(paths, **look), autolim=False).set_in_layout(False)


def _hatch(axes: Axes, paths: list[Path]) -> None:
    if paths := [path for path in paths if len(path)]:
        with mpl.rc_context(THIN_HATCH):
            patch = PathPatch(Path.make_compound_path(*paths), zorder=2, **HATCH)
        axes.add_artist(patch).set_in_layout(False)


def _edges(low: Array, high: Array) -> tuple[Array, Array]:
    """All the edges, and the interval that each cell begins."""
    low, high = low.round(4), high.round(4)
    edges = np.unique([low, high])
    return edges, np.searchsorted(edges, low)


def _with_centres(edges: Array) -> Array:
    return _between(edges, np.arange(2 * len(edges) - 1) / 2)


def _refined(nodes: Array) -> Array:
    """Fractional positions among the nodes, which include them and are at most `STEP` apart."""
    parts = int(np.ceil(np.diff(nodes).max() / STEP))
    return np.arange((len(nodes) - 1) * parts + 1) / parts


def _between(rows: Array, positions: Array) -> Array:
    """The rows, interpolated linearly at fractional positions."""
    below, above = rows[np.floor(positions).astype(int)], rows[np.ceil(positions).astype(int)]
    return np.asarray(below + ((above - below).T * (positions % 1)).T)


def _to_edges(rows: Array, *, wrap: bool) -> Array:
    """The rows, and at each of their edges the mean of those beside it that have a value."""
    padded = np.pad(rows, [(1, 1), (0, 0)], "wrap" if wrap else "edge")
    table = np.empty((2 * len(rows) + 1, rows.shape[1]))
    table[1::2] = rows
    table[::2] = (np.fmin(padded[1:], padded[:-1]) + np.fmax(padded[1:], padded[:-1])) / 2
    return table
