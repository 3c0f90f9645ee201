"""The small figures of each region, and the map that regions are picked from, as SVG.

A study may have dozens of regions. So each figure is laid out once, and only its data change.
"""

import io
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
import xarray as xr
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from climweigh.constraint.by_region import Answer
from climweigh.core.types import Array
from climweigh.figures.globe import coastlines
from climweigh.figures.projections import EqualEarth
from climweigh.figures.spread import LAYERS, SHARE, STATES
from climweigh.figures.style import GREY, RED, axis_label, panels, styled

WIDTH = 4.2  # inches: legible on a phone, and two fit side by side on a desk
APART = 0.17  # of a row, between its middle and each of its two bars
MAP_WIDTH = 1000  # units of the map's coordinates, which are whole numbers
NARROWEST = 0.15  # of the world's width: the least that the map shows


class RangesFigure:
    """The constrained and the unweighted range of each row."""

    def __init__(self, rows: Sequence[str], name: str, units: str) -> None:
        """Lay out the rows. A row for which `draw` is given None is shown as a heading."""
        with styled():
            self.figure, (self.axes,) = panels(width=WIDTH, height=0.2 * len(rows) + 1.05)
            self.bars, self.medians = [], []
            for state, tint in zip(STATES[::-1], (RED, GREY), strict=True):
                self.bars.append(LineCollection([], colors=tint, linewidths=[1.2, 3.6]))
                self.axes.add_collection(self.bars[-1])
                self.medians += self.axes.plot([], [], "|", color="k", ms=5, mew=1.2, zorder=3)
                self.axes.plot([], [], color=tint, lw=3.6, label=state)
            self.axes.set_yticks(range(len(rows)), [textwrap.shorten(row, 38) for row in rows])
            self.axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=axis_label(name, units, 40))
            self.axes.tick_params(axis="y", length=0)
            self.axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            self.axes.grid(axis="x", color="0.9")
            self.axes.set_axisbelow(True)
            self.figure.legend(loc="outside upper right", ncols=2)

    def draw(self, answers: Sequence[Answer | None]) -> str:
        """The figure of one region."""
        every = []
        for bars, medians, key, shift in zip(
            self.bars, self.medians, ("constrained", "unweighted"), (-APART, APART), strict=True
        ):
            rows = {y + shift: getattr(one, key) for y, one in enumerate(answers) if one}
            held = {y: own for y, own in rows.items() if own}
            bars.set_segments(
                [[(own[i], y), (own[-1 - i], y)] for y, own in held.items() for i in (0, 1)]
            )
            medians.set_data([own[2] for own in held.values()], list(held))
            every += [value for own in held.values() for value in own]
        for text, answer in zip(self.axes.get_yticklabels(), answers, strict=True):
            text.set_fontweight("normal" if answer else "bold")
        margin = 0.05 * (np.ptp(every) or 1)
        self.axes.set_xlim(min(every) - margin, max(every) + margin)
        return _svg(self.figure)


class SpreadFigure:
    """Each source's share of the variance by year, unweighted and constrained."""

    def __init__(self, window: int) -> None:
        with styled():
            self.figure, self.axes = panels(1, 2, width=WIDTH, height=3.2, sharey=True)
            self.layers = [PolyCollection([], facecolors=list(LAYERS.values())) for _ in STATES]
            for axes, layers, state in zip(self.axes, self.layers, STATES, strict=True):
                layers.set_linewidth(0)
                axes.add_collection(layers)
                axes.set(title=state, xlabel=f"Middle of {window} years")
                axes.xaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 3, 5, 10]))
            self.axes[0].set(ylabel=SHARE, ylim=(0, 100))
            keys = [self.axes[0].fill([], [], tint)[0] for tint in LAYERS.values()]
            self.figure.legend(keys, list(LAYERS), loc="outside upper right", ncols=3)

    def draw(self, variance: xr.DataArray) -> str:
        """The figure of one region's `variance` (method, source, year), as SVG."""
        kept = np.unique(np.linspace(0, variance.sizes["year"] - 1, 26).round().astype(int))
        years, values = variance.year.values[kept], variance.values[..., kept]
        values = 100 * values / np.maximum(values.sum(axis=1, keepdims=True), 1e-300)
        tops = values[:, ::-1].cumsum(axis=1)[:, ::-1]  # each layer is drawn over the one before
        for axes, layers, own in zip(self.axes, self.layers, tops, strict=True):
            foot = [(years[-1], 0), (years[0], 0)]
            layers.set_verts([np.vstack([np.c_[years, top], foot]) for top in own])
            axes.set_xlim(years[0], max(years[-1], years[0] + 1))
        return _svg(self.figure)


def _svg(figure: Figure | SubFigure) -> str:
    """The figure as SVG, with its text kept as text. The first call fixes the layout for all."""
    assert isinstance(figure, Figure), "a region's figure is no part of another"
    with styled(), mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "climweigh"}):
        if engine := figure.get_layout_engine():
            engine.set(w_pad=0.14)  # type: ignore[call-arg]  # room for other regions' numbers
            engine.execute(figure)
            figure.set_layout_engine(None)
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(text := io.StringIO(), format="svg", metadata=unsigned)
    svg = text.getvalue()
    svg = re.sub(r"'DejaVu Sans',[^;\"]*", "'DejaVu Sans', sans-serif", svg[svg.index("<svg") :])
    return re.sub(r'\n\s*|(?<=<g) id="\w+"', "", svg)


@dataclass(frozen=True)
class WorldMap:
    """SVG paths on the Equal Earth projection, cut to the part of the world with regions."""

    width: int
    height: int
    edge: str
    coasts: str
    regions: list[str]  #: empty for one whose shape is unknown

    @classmethod
    def of(cls, regions: Sequence[Sequence[Array]]) -> "WorldMap":
        """Build the map from each region's rings of longitude and latitude."""
        side = np.c_[np.full(61, 180), np.linspace(-90, 90, 61)]
        edge = equal_earth(np.vstack([side, -side]))
        shapes = [list(map(equal_earth, rings)) for rings in regions]
        points = np.vstack([ring for rings in shapes for ring in rings])
        (low, high), world = (points.min(axis=0), points.max(axis=0)), np.ptp(edge, axis=0)
        size = world * np.clip(1.3 * ((high - low) / world).max(), NARROWEST, 1)
        corner = np.clip((low + high - size) / 2, -world / 2, world / 2 - size)
        scale = MAP_WIDTH / size[0]

        def path(lines: Sequence[Array], end: str = "") -> str:
            placed = (((line - corner) * scale).round().astype(int) for line in lines)
            return "".join("M" + " ".join(map(str, line.ravel())) + end for line in placed)

        steps = ((line, abs(np.diff(line[:, 0])) > 180) for line in coastlines())
        pieces = (one for line, wraps in steps for one in np.split(line, np.flatnonzero(wraps) + 1))
        coasts = path(list(map(equal_earth, pieces)))
        areas = [path(rings, "z") for rings in shapes]
        return cls(MAP_WIDTH, round(size[1] * scale), path([edge], "z"), coasts, areas)


def equal_earth(degrees: Array) -> Array:
    """Project longitudes and latitudes (point, 2) to x and y, with y downwards as in SVG."""
    return np.asarray(EqualEarth()(*degrees.T) * [1, -1])
