"""Axes that name a projected quantity in full, and that show no impossible values."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from climweigh.figures.names import quantity_name
from climweigh.figures.style import axis_label


def quantity_label(
    attrs: Mapping[Any, Any], scenario: str, width: int = 1000, *, units: bool = True
) -> str:
    """A quantity's name with its scenario, unless the name has that already, and its units.

    >>> quantity_label({"long_name": "Warming", "units": "K"}, "ssp245")
    'Warming under SSP2-4.5 (K)'
    """
    name = quantity_name(attrs.get("long_name", ""), scenario)
    return axis_label(name, attrs.get("units", "") if units else "", width)


def dated_name(attrs: Mapping[Any, Any]) -> str:
    """A field's name, with its period or warming level and its baseline unless it has them.

    >>> dated_name({"long_name": "Warming", "period": [2081, 2100], "baseline": [1995, 2014]})
    'Warming in 2081–2100 relative to 1995–2014'
    """
    period, baseline = attrs.get("period", ()), attrs.get("baseline", ())
    level = attrs.get("warming_level", 0)
    return quantity_name(str(attrs["long_name"]), period=period, baseline=baseline, level=level)


def stop_at_zero(plots: Iterable[Axes]) -> None:
    """If nothing that is drawn is negative, keep the y-axes' margins from going below zero."""
    plots = list(plots)
    if min(one.dataLim.y0 for one in plots) >= 0:
        for one in plots:
            if one.get_ylim()[0] < 0:
                one.set_ylim(bottom=0)


def make_equal(plots: Iterable[Axes]) -> None:
    """Give square plots one range on both axes, and a diagonal.

    The range holds every marker. A bar that reaches far beyond them is cut, lest it squeeze them.
    """
    plots = list(plots)
    points = np.concatenate([np.ravel(line.get_xydata()) for one in plots for line in one.lines])
    points = points[np.isfinite(points)]
    reach = 0.25 * np.ptp(points)
    low = max(min(min(one.dataLim.min) for one in plots), points.min() - reach)
    high = min(max(max(one.dataLim.max) for one in plots), points.max() + reach)
    margin = 0.04 * (high - low) or 1
    ends = (low - margin if low < 0 else max(low - margin, 0), high + margin)
    for one in plots:
        one.axline((low, low), slope=1, color="0.45", lw=0.8, ls="--", zorder=0)
        one.set(xlim=ends, ylim=ends, box_aspect=1)
        one.locator_params(nbins=5)
