"""Pieces that the figures of calibrated simulators share."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.lines import Line2D

from climweigh.core.result import Result
from climweigh.core.types import Array, Row
from climweigh.core.units import SUPERSCRIPTS
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.style import Drawing, axis_label, panels

PROFILE = "The profile's bars are confidence intervals about its peak; an arrow marks no bound."


def name_of(row: Row, width: int = 48) -> str:
    """The axis label of an estimate's quantity."""
    units = row["units"].replace(" ", "\N{NO-BREAK SPACE}")
    return axis_label(row.get("label") or row["quantity"], units, width)


def power_of_ten(log: float) -> str:
    """A tick's label.

    >>> power_of_ten(-2), power_of_ten(-5)
    ('0.01', '10⁻⁵')
    """
    return f"{10.0**log:.4g}" if abs(log) <= 3 else "10" + f"{log:.0f}".translate(SUPERSCRIPTS)


def legend_lines(colours: Mapping[str, str]) -> list[Line2D]:
    """Handles for a legend."""
    return [Line2D([], [], color=tint, lw=2, label=name) for name, tint in colours.items()]


def region(axes: Axes, x: Array, y: Array, density: Array, share: float, **style: Any) -> None:
    """Outline the smallest region that holds this share of a density (x, y) on an even grid."""
    ordered = np.sort(density, axis=None)[::-1]
    level = ordered[np.searchsorted(np.cumsum(ordered), share * ordered.sum())]
    if density.min() < level < density.max():
        i, j = (_around(density >= level, axis) for axis in (1, 0))
        axes.contour(x[i], y[j], density[i, j].T, [level], **style)


def _around(inside: Array, axis: int) -> slice:
    """The part of the other axis that a region takes up, and a margin."""
    first, last = np.flatnonzero(inside.any(axis=axis))[[0, -1]]
    return slice(max(first - 2, 0), last + 3)


def surface(axes: Axes, x: Array, y: Array, values: Array, label: str) -> None:
    """Shade a function (x, y) whose peak is 1, on a log scale."""
    lowest = int(np.clip(np.floor(np.log10(np.nanmin(values) + 1e-300)), -5, -1))
    levels = np.logspace(lowest, 0, -4 * lowest + 1)
    shown = np.maximum(values, levels[0] * 0.99).T
    shades = axes.contourf(x, y, shown, levels, norm=LogNorm(), cmap="cividis", extend="min")
    axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
    assert axes.figure
    powers, bar = range(lowest, 1), axes.figure.colorbar(shades, ax=axes, label=label)
    bar.set_ticks(
        [10.0**power for power in powers], labels=[power_of_ten(power) for power in powers]
    )


def across_variants(result: Result, colours: Mapping[str, str]) -> Iterator[Drawing]:
    """The headline's quantity by these methods, under each variant."""
    lead = result.rows("estimates", variant="", headline=True)[0]
    found = [
        r for r in result.rows("estimates", quantity=lead["quantity"]) if r["method"] in colours
    ]
    variants = list(dict.fromkeys(row["variant"] for row in found))
    if len(variants) < 2:
        return
    shown = variants[:24]
    rows = [
        r for v in shown for m in colours for r in found if (r["variant"], r["method"]) == (v, m)
    ]
    figure, (axes,) = panels(height=1.2 + 0.15 * len(rows))
    draw_ranges(axes, rows, [""] * len(rows), [colours[row["method"]] for row in rows])
    places = [[i for i, row in enumerate(rows) if row["variant"] == name] for name in shown]
    labels = [textwrap.fill(name or "main setting", 32, max_lines=3) for name in shown]
    axes.set_yticks([np.mean(group) for group in places], labels)
    for group in places[1:]:
        axes.axhline(group[0] - 0.5, color="0.85", lw=0.6)
    axes.set_xlabel(name_of(lead))
    figure.legend(handles=legend_lines(colours), loc="outside upper right", ncols=len(colours))
    which = "each setting" if shown == variants else f"the first {len(shown)} settings"
    yield Drawing("settings", figure, f"The estimates under {which}. {RANGES} {PROFILE}")
