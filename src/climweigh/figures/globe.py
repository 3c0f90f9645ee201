"""The view of the globe that suits an extent, with its frame, graticule and coasts."""

from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from climweigh.core.types import Array
from climweigh.figures.projections import Conic, Cylindrical, EqualEarth, Polar, Projection

POLAR = 20  # degrees: a ring that stays this far from the equator is drawn around its pole
BLANK = "0.88"  # where there is no value
LABEL: dict[str, Any] = {
    "size": 6,
    "color": "0.25",
    "textcoords": "offset points",
    "annotation_clip": False,
}


class View:
    """A box of latitudes and longitudes, widened to a cap or the world if it nearly is one.

    `east` is greater than `west`, and so may lie beyond the date line.
    """

    def __init__(self, south: float, north: float, west: float, east: float) -> None:
        middle, ring = (south + north) / 2, east - west > 330
        self.projection: Projection = Cylindrical(middle)
        if ring and south >= POLAR:
            self.projection, north = Polar(1), 90
        elif ring and north <= -POLAR:
            self.projection, south = Polar(-1), -90
        elif ring and north - south > 120:
            self.projection, south, north = EqualEarth(), -90, 90
        elif east - west <= 240 and abs(middle) > 25:
            inset = (north - south) / 6
            self.projection = Conic((south + inset, north - inset))
        self.south, self.north = south, north
        self.west, self.east = west, west + 360 if ring else east
        self.polar = isinstance(self.projection, Polar)
        self.centre = 0.0 if self.polar else (self.west + self.east) / 2
        self.outline = self._outline()

    @property
    def aspect(self) -> float:
        """The map's height divided by its width."""
        width, height = np.ptp(self.outline, axis=0)
        return float(height / width)

    def project(self, lon: Any, lat: Any) -> Array:
        """The places (..., 2) on the map of points whose longitudes lie from `west` to `east`."""
        lon, lat = np.broadcast_arrays(lon, lat)
        return self.projection(lon - self.centre, lat)

    def frame(self, axes: Axes, *, is_first: bool = True) -> None:
        """Draw the background, the coasts, the labelled graticule and the border.

        The labels of a cap's parallels cover data, so only the first of several maps has them.
        """
        (left, bottom), (right, top) = self.outline.min(axis=0), self.outline.max(axis=0)
        axes.set(xlim=(left, right), ylim=(bottom, top), aspect=1, xticks=[], yticks=[])
        axes.set_axis_off()
        axes.add_artist(Polygon(self.outline, fc=BLANK, lw=0, zorder=0))
        axes.add_artist(Polygon(self.outline, fill=False, lw=0.6, zorder=5, clip_on=False))
        self._draw(axes, self._coasts, colors="0.15", lw=0.35)
        meridians, parallels = self.graticule
        around, along = (
            np.linspace(*ends, 91) for ends in ((self.west, self.east), (self.south, self.north))
        )
        lines = [self.project(around, lat) for lat in parallels]
        lines += [self.project(lon, along) for lon in meridians]
        self._draw(axes, lines, colors="0.3", lw=0.25, alpha=0.5)
        if self.polar:
            self._label_cap(axes, parallels if is_first else [])
        else:
            self._label_sides(axes)

    def trace(self, axes: Axes, lines: list[Array], **look: Any) -> None:
        """Draw lines of (longitude, latitude), as far as they are in view."""
        if lines:
            self._draw(axes, self._placed(lines), **look)

    @cached_property
    def graticule(self) -> tuple[list[float], list[float]]:
        """The meridians and the parallels that are drawn."""
        if isinstance(self.projection, EqualEarth):
            return _inside(np.arange(-360, 540, 60), self.west, self.east), [-60, -30, 0, 30, 60]
        ticks = MaxNLocator(4, steps=[1, 2, 3, 5, 6, 10]).tick_values
        parallels = _inside(ticks(self.south, self.north), self.south, self.north)
        if self.polar:
            return [-120, -60, 0, 60, 120, 180], parallels
        return _inside(ticks(self.west, self.east), self.west, self.east), parallels

    def describe(self) -> str:
        """A sentence for the caption."""
        reach = f", from the pole to {_latitude(self._rim)}" if self.polar else ""
        return f"The projection is {self.projection.name}{reach}; coasts are from Natural Earth."

    @property
    def _rim(self) -> float:
        return min(self.south, self.north, key=abs)

    @cached_property
    def _coasts(self) -> list[Array]:
        return self._placed(coastlines())

    def _placed(self, lines: list[Array]) -> list[Array]:
        lon, lat = np.vstack([part for line in lines for part in (line, [np.nan] * 2)]).T
        lon = (lon - self.centre + 180) % 360 - 180
        far = (lat < self.south - 15) | (lat > self.north + 15)
        far |= abs(lon) > (self.east - self.west) / 2 + 20
        points = self.projection(lon, np.where(far, np.nan, lat))
        if not self.polar:
            points = np.insert(points, np.flatnonzero(abs(np.diff(lon)) > 180) + 1, np.nan, axis=0)
        blank = np.isnan(points).any(axis=1)
        return [points[~(blank & np.roll(blank, 1))]]

    def _draw(self, axes: Axes, lines: list[Array], **look: Any) -> None:
        drawn = axes.add_collection(LineCollection(lines, zorder=3, **look), autolim=False)
        drawn.set_clip_path(Polygon(self.outline, transform=axes.transData))
        drawn.set_in_layout(False)

    def _outline(self) -> Array:
        lon, lat = np.linspace(self.west, self.east, 91), np.linspace(self.south, self.north, 91)
        if self.polar:
            return self.project(lon, self._rim)
        sides = (lon, self.south), (self.east, lat), (lon[::-1], self.north), (self.west, lat[::-1])
        return np.vstack([self.project(*side) for side in sides])

    def _label_sides(self, axes: Axes) -> None:
        meridians, parallels = self.graticule
        world = isinstance(self.projection, EqualEarth)
        for lat in parallels:
            _label(axes, _latitude(lat), self.project(self.west, lat), -1, 0.6 * world * lat / 90)
        # A southern cone narrows downwards, so its meridians have more room at the top.
        on_top = isinstance(self.projection, Conic) and self.south < -70
        for lon in meridians[:: 2 if world else 1]:
            place = self.project(lon, self.north if on_top else self.south)
            _label(axes, _longitude(lon), place, 0, 1 if on_top else -1)

    def _label_cap(self, axes: Axes, parallels: list[float]) -> None:
        for lon in self.graticule[0]:
            place = self.project(lon, self._rim)
            if (outwards := place / np.hypot(*place))[1] < 0.9:  # the title is at the top
                _label(axes, _longitude(lon), place, *outwards)
        for lat in parallels:
            paper = {"fc": "white", "alpha": 0.7, "lw": 0, "pad": 0.6}
            _label(axes, _latitude(lat), self.project(150, lat), 0, 0, bbox=paper, zorder=6)


def _label(axes: Axes, text: str, place: Array, x: float, y: float, **look: Any) -> None:
    """Write beside a place, in the direction (x, y)."""
    ha = "left" if x > 0.3 else "right" if x < -0.3 else "center"
    va = "bottom" if y > 0.3 else "top" if y < -0.3 else "center"
    axes.annotate(text, (place[0], place[1]), (2 * x, 2 * y), ha=ha, va=va, **(LABEL | look))


def _inside(ticks: Any, low: float, high: float) -> list[float]:
    margin = (high - low) / 50
    return [round(float(one), 6) for one in ticks if low + margin < one < high - margin]


def _latitude(degrees: float) -> str:
    return f"{abs(degrees):g}°" + ("N" if degrees > 0 else "S" if degrees else "")


def _longitude(degrees: float) -> str:
    degrees = (degrees + 180) % 360 - 180
    return f"{abs(degrees):g}°" + ("" if degrees % 180 == 0 else "E" if degrees > 0 else "W")


@cache
def coastlines() -> list[Array]:
    lines = Path(__file__).with_name("coastline.txt").read_text(encoding="utf-8").splitlines()
    return [np.array(line.split(), float).reshape(-1, 2) / 10 for line in lines if line[0] != "#"]
