"""What the plots of several figures share: their axis labels, limits, layout and legends."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.constraint.question import ON_AVERAGE
from climweigh.core.outcome import Estimate, Outcome
from climweigh.figures.names import placed, quantity_name
from climweigh.figures.style import axis_label
from climweigh.figures.words import capital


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


def estimate_label(outcome: Outcome, estimate: Estimate, width: int = 70) -> str:
    """An axis label that names the quantity, its years, its scenario and its units."""
    return axis_label(estimate_name([outcome], estimate), estimate.shown_units, width)


def estimate_name(outcomes: Sequence[Outcome], estimate: Estimate) -> str:
    """The name of an estimate's quantity, with its region, its scenario and its years.

    The estimate is from the first of the `outcomes`. Whatever they differ in is left out.
    """
    name, averaged = _subject(outcomes[0], estimate)
    first, *others = (_scope(one, estimate) for one in outcomes)
    shared = {key: own for key, own in first.items() if all(one.get(key) == own for one in others)}
    name = placed(name, shared.pop("region", ""))
    return quantity_name(name, estimate.scenario, **shared) + averaged


def _subject(outcome: Outcome, estimate: Estimate) -> tuple[str, str]:
    """The start of an estimate's label, and an ending such as `, area mean` if it needs one."""
    name, averaged = estimate.name, ""
    if isinstance(outcome, ConstraintOutcome) and name.endswith(ON_AVERAGE):
        asked = outcome.inputs.question
        is_map = asked.statistic != "series" and asked.season != "monthly"
        is_map &= estimate.quantity == outcome.headlines[0].quantity
        name, averaged = name.removesuffix(ON_AVERAGE), ", area mean" if is_map else ", mean"
    if estimate.is_date and "year" not in name.lower():
        name = f"Year of “{name}”"
    return capital(name) if estimate.label else name, averaged


def _scope(outcome: Outcome, estimate: Estimate) -> dict[str, Any]:
    """An estimate's named `region`, and its years and level as keywords of `quantity_name`."""
    if not isinstance(outcome, ConstraintOutcome):
        return {}
    asked = outcome.inputs.question
    if estimate.quantity != outcome.headlines[0].quantity:
        return {"baseline": outcome.inputs.baselines.get(estimate.quantity, ())}
    named = asked.region if asked.region[:1].isalpha() else ""  # a label has its own word for a box
    period = asked.period if asked.statistic in ("mean", "trend") else ()
    return {"period": period, "baseline": asked.baseline, "level": asked.level, "region": named}


def grid_shape(count: int) -> tuple[int, int]:
    """The rows and the columns for this many plots: three abreast, except that four are a square.

    >>> grid_shape(2), grid_shape(4), grid_shape(7)
    ((1, 2), (2, 2), (3, 3))
    """
    columns = 2 if count == 4 else min(count, 3)
    return -(-count // columns), columns


def separate_rows(axes: Axes, count: int, width: float) -> None:
    """Draw a faint line across the plot between each two of its `count` rows."""
    between = np.arange(1, count) - 0.5
    axes.hlines(between, 0, 1, "0.9", lw=width, transform=axes.get_yaxis_transform())


def legend_lines(colours: Mapping[str, str], width: float = 2) -> list[Line2D]:
    """The handles for a legend that shows a line of each colour beside its name."""
    return [Line2D([], [], color=tint, lw=width, label=name) for name, tint in colours.items()]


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
