"""Runs and observations over time, with the unweighted and the constrained range."""

import textwrap
from collections.abc import Iterator
from functools import partial

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.core.types import Array, Row
from climweigh.figures.style import (
    BLACK,
    BLUE,
    Drawing,
    Offer,
    colour,
    label_of,
    letter,
    of_quantity,
    panels,
)
from climweigh.methods.votes import Equal

#: A weight of more than so many equal shares, and its colour. Darker is heavier.
CLASSES = {0.5: "#F0D040", 1.0: "#F08A24", 2.0: "#A50F15"}
MARKERS = "s^Dv<>PX*"
BESIDE = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "alignment": "left"}


def draw(outcome: ConstraintOutcome) -> Iterator[Offer]:
    """One figure for each series that lies behind a target."""
    for number, (target, record) in enumerate(outcome.series().items()):
        name = of_quantity("series", target, number)
        yield Offer(name, partial(_drawing, record, outcome), is_main=not number)


def _drawing(record: xr.Dataset, outcome: ConstraintOutcome) -> Drawing:
    """With weights, a panel for the runs and one for each method; without, all in one."""
    weighting = outcome.weighting if outcome.weighting in record["method"].values.tolist() else None
    weights = None
    if weighting:
        by_model = {run.model: run.model_weight for run in outcome.predictions[weighting].weights}
        weights = np.array([by_model[model] for model in record.model.values])
    others = [str(one) for one in record.method.values if one not in (Equal.name, weighting)]
    methods = [weighting, *others] if weighting else others
    count = 1 + len(methods) if weighting else 1
    figure, axes = panels(count, height=1.2 + 2.2 * count, sharex=True, sharey=True)
    _runs(axes[0], record, weights)
    for panel, method in zip(axes[-len(methods) :], methods or [Equal.name], strict=True):
        _ranges(panel, record, method)
    alone = bool(weighting and _alone(axes[1], record, outcome, weighting))
    for index, panel in enumerate(axes):
        _observed(panel, record, BLUE if weighting else BLACK, labelled=index == 0)
        panel.set(ylabel=label_of(record.attrs, 28), title=letter(index) if weighting else "")
        panel.legend(**BESIDE)
    last = max(panel.dataLim.x1 for panel in axes) + 3 * alone
    axes[-1].set(xlabel="Year", xlim=(record.year.values[0], last))
    caption = "Runs and observations, year by year, with"
    if weighting:
        caption = f"(a) Runs, coloured by their model's {weighting} weight. Below,"
    caption += " means and 5–95% ranges from the runs that have each year."
    if alone:
        caption += (
            " The markers in (b) are the mean and range of a target period under the weights from "
            "each diagnostic alone, and from all together."
        )
    return Drawing(figure, caption)


def _runs(axes: Axes, record: xr.Dataset, weights: Array | None) -> None:
    values = record.runs.transpose("run", "year").values
    lines = np.stack(np.broadcast_arrays(record.year.values, values), axis=-1)
    faint = min(0.7, max(0.1, 25 / len(values)))
    styles = [("0.65", f"{len(values)} runs")]
    rank = np.zeros(len(values), int)
    if weights is not None:
        limits = np.array(list(CLASSES)) / len(set(record.model.values))
        rank = np.searchsorted(limits, weights)
        styles = [("0.65", f"weight up to {limits[0]:.1%}")]
        styles += [(c, f"over {x:.1%}") for x, c in zip(limits, CLASSES.values(), strict=True)]
    for level, (tint, label) in enumerate(styles):
        look = {"colors": tint, "lw": 0.35 + 0.1 * level, "alpha": min(1, faint * (1 + level / 2))}
        axes.add_collection(LineCollection(list(lines[rank == level]), zorder=1, **look))
        axes.plot([], [], color=tint, lw=1.2, label=label)


def _ranges(axes: Axes, record: xr.Dataset, constrained: str) -> None:
    """The unweighted band, and a method's over it."""
    for method in dict.fromkeys([Equal.name, constrained]):
        low, median, high = record.quantiles.loc[method, [0.05, 0.5, 0.95]].values
        mean, tint = record.expected.loc[method].values, colour(method)
        axes.fill_between(record.year, low, high, color=tint, alpha=0.27, lw=0, zorder=2)
        label = "unweighted" if method == Equal.name else method
        centre = np.where(np.isnan(mean), median, mean)
        axes.plot(record.year, centre, color=tint, lw=1.4, label=label, zorder=3)


def _observed(axes: Axes, record: xr.Dataset, tint: str, *, labelled: bool) -> None:
    if "observed" in record and record.observed.notnull().any():
        names = record["product"].values
        lines = axes.plot(record.year, record.observed.T, color=tint, lw=1, zorder=4)
        if labelled:
            lines[0].set_label(
                f"observed ({names[0] if len(names) == 1 else f'{len(names)} products'})"
            )


def _alone(axes: Axes, record: xr.Dataset, outcome: ConstraintOutcome, method: str) -> bool:
    """For each target period: unweighted, each diagnostic alone, and all together.

    Returns whether there was anything to draw.
    """
    if not (alone := outcome.predictions[method].alone):
        return False
    groups = [("no diagnostic", outcome.predictions[Equal.name].estimates), *alone.items()]
    groups.append(("all together", outcome.predictions[method].estimates))
    spacing = np.ptp(record.year.values) / 62
    targets = list(zip(record.target.values, record.middle.values, strict=True))
    for index, (target, year) in enumerate(targets):
        for place, (label, estimates) in enumerate(groups):
            (one,) = (one for one in estimates if one.quantity == target)
            single = 0 < place < len(groups) - 1
            x = year + spacing * (place - (len(groups) - 1) / 2)
            axes.plot([x, x], [one.p05, one.p95], color=BLACK, lw=0.7, zorder=5)
            marker = MARKERS[(place - 1) % len(MARKERS)] if single else "o"
            face = "white" if single else colour(one.method)
            look: Row = {"mfc": face, "mec": BLACK, "mew": 0.7, "ms": 4.5, "zorder": 6}
            axes.plot(
                x, one.mean, marker, label=None if index else textwrap.fill(label, 24), **look
            )
    return bool(targets)
