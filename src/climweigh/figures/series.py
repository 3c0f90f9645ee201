"""Runs and observations over time, with the unweighted and the constrained range."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke
from pydantic import Field

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.core.analysis import Published
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.types import Array, Row
from climweigh.figures.axes import quantity_label, stop_at_zero
from climweigh.figures.names import method_name, placed
from climweigh.figures.style import (
    BLACK,
    BLUE,
    INDIGO,
    Drawing,
    Offer,
    colour,
    in_data,
    letter,
    of_quantity,
    panels,
)
from climweigh.methods.votes import Equal

SHARES = (0.5, 1.0, 2.0)  # the default steps of weight, in equal shares
TINTS = ("#F0D040", "#F08A24", "#A50F15")  # above each step; darker is heavier
MARKERS = "s^Dv<>PX*"
HALO: Any = [withStroke(linewidth=1.9, foreground="white")]
BESIDE: Any = {
    "loc": "upper left",
    "bbox_to_anchor": (1.01, 1.04),
    "labelspacing": 0.3,
    "handlelength": 1.4,
}
Steps = Annotated[list[Annotated[float, Field(gt=0, lt=100)]], Field(min_length=1, max_length=3)]


def draw(outcome: ConstraintOutcome, published: Sequence[Published] = ()) -> Iterator[Offer]:
    """One figure for each series that lies behind a target, or else behind a predictor."""
    for number, (behind, record) in enumerate(outcome.series().items()):
        is_main = behind == outcome.headlines[0].quantity
        name = of_quantity("series", behind, number)
        if is_main:
            record.attrs["long_name"] = placed(record.long_name, outcome.inputs.question.region)
        yield Offer(name, partial(_drawing, record, outcome, published), is_main=is_main)


def _drawing(
    record: xr.Dataset,
    outcome: ConstraintOutcome,
    published: Sequence[Published],
    *,
    show: Literal["all", "runs", "ranges"] = "all",
    steps: Steps | None = None,
    method: str | None = None,
) -> Drawing:
    """Draw a series, with a panel for each method, and one for the runs if they have weights.

    `steps` are the weights, in percent, above which a run changes its colour. With a `method`,
    only its range is set beside the unweighted one.
    """
    held = [str(one) for one in record.method.values]
    weighting = outcome.weighting if outcome.weighting in held else None
    if method and method not in held:
        raise ClimweighError(f"This series has no range of '{method}'. {suggest(method, held)}")
    if steps and not weighting:
        raise ClimweighError("No method weights the runs of this series. Remove `steps`.")
    informed = sorted((one for one in held if one != Equal.name), key=lambda one: one != weighting)
    methods = [] if show == "runs" else [method] if method else informed or [Equal.name]
    count = max(1, len(methods) + bool(weighting and show != "ranges"))
    is_alone = show == "all" and count == 1  # then the plot takes the whole width
    height = 3.6 if is_alone else 2.6 if show != "all" else 0.6 + 2.2 * count
    figure, axes = panels(count, height=max(height, 2.2 * count), sharex=True, sharey=True)
    scenario = outcome.headlines[0].scenario
    sentences = [f"{quantity_label(record.attrs, scenario, units=False)}, year by year."]
    if show != "ranges":
        sentences.append(_runs(axes[0], record, outcome, weighting, steps))
    notes = []
    for panel, one in zip(axes[count - len(methods) :], methods, strict=True):
        _ranges(panel, record, one)
        notes += _target_periods(panel, record, outcome, one, published)
    if methods:
        sentences.append(
            "Thick lines are means and bands are 5–95% ranges, from the runs that have each year."
        )
    for index, panel in enumerate(axes):
        coloured = bool(weighting) and show != "ranges" and not index
        tint = BLUE if weighting else BLACK
        _observed(panel, record, tint, named=not index, among_colours=coloured)
        panel.set_ylabel(quantity_label(record.attrs, scenario, 42 if is_alone else 30))
        panel.set_title(letter(index) if count > 1 else "")
        if is_alone:
            is_short = len("".join(panel.get_legend_handles_labels()[1])) <= 80
            figure.legend(
                loc="outside upper right",
                ncols=5 if is_short else 3,
                columnspacing=1.2,
                handlelength=1.4,
            )
        else:
            panel.legend(**BESIDE)
    stop_at_zero(axes)
    last = max(panel.dataLim.x1 for panel in axes) + 3 * bool(notes)
    axes[-1].set(xlabel="Year", xlim=(record.year.values[0], last))
    return Drawing(figure, " ".join(dict.fromkeys(sentences + notes)))


def _runs(
    axes: Axes,
    record: xr.Dataset,
    outcome: ConstraintOutcome,
    weighting: str | None,
    steps: list[float] | None,
) -> str:
    """Draw each run, coloured by its model's weight if it has one. Returns the caption's part."""
    values = record.runs.transpose("run", "year").values
    lines = np.stack(np.broadcast_arrays(record.year.values, values), axis=-1)
    faint = min(0.7, max(0.1, 25 / len(values)))
    styles = [("0.65", f"{len(values)} runs")]
    rank: Array = np.zeros(len(values), int)
    sentence = "Each thin line is one run of a model"
    if weighting:
        by_model = {run.model: run.model_weight for run in outcome.predictions[weighting].weights}
        limits = sorted(steps or 100 * np.array(SHARES) / len(by_model))
        rank = np.searchsorted(limits, [100 * by_model[model] for model in record.model.values])
        texts = [f"{limit:g}%" if steps else f"{limit:.1f}%" for limit in limits]
        styles = [("0.65", f"weight up to {texts[0]}")]
        styles += zip(TINTS[-len(texts) :], (f"over {text}" for text in texts), strict=True)
        sentence += f", coloured by that model's share of the {method_name(weighting)}"
    for level, (tint, label) in enumerate(styles):
        look = {"colors": tint, "lw": 0.35 + 0.1 * level, "alpha": min(1, faint * (1 + level / 2))}
        own = LineCollection(list(lines[rank == level]), zorder=1, label=in_data(label), **look)
        axes.add_collection(own)
        axes.plot([], [], color=tint, lw=1.2, label=label)
    return f"{sentence}."


def _ranges(axes: Axes, record: xr.Dataset, constrained: str) -> None:
    """The unweighted band, and a method's over it."""
    for method in dict.fromkeys([Equal.name, constrained]):
        low, median, high = record.quantiles.loc[method, [0.05, 0.5, 0.95]].values
        mean, tint = record.expected.loc[method].values, colour(method)
        band = in_data(f"{method_name(method)}, 5–95%")
        axes.fill_between(
            record.year, low, high, color=tint, alpha=0.27, lw=0, zorder=2, label=band
        )
        centre = np.where(np.isnan(mean), median, mean)
        axes.plot(record.year, centre, color=tint, lw=1.4, label=method_name(method), zorder=3)


def _observed(
    axes: Axes, record: xr.Dataset, tint: str, *, named: bool, among_colours: bool
) -> None:
    if "observed" in record and record.observed.notnull().any():
        names = record["product"].values
        lines = axes.plot(record.year, record.observed.T, color=tint, lw=0.9, zorder=4)
        for line, name in zip(lines, names, strict=True):
            line.set(label=in_data(f"observed ({name})"), path_effects=HALO * among_colours)
        which = names[0] if len(names) == 1 else f"{len(names)} products"
        if named:
            axes.plot([], [], color=tint, lw=0.9, label=textwrap.fill(f"observed ({which})", 26))


def _target_periods(
    axes: Axes,
    record: xr.Dataset,
    outcome: ConstraintOutcome,
    method: str,
    published: Sequence[Published],
) -> list[str]:
    """At each target period: its estimates, by each diagnostic alone too, and the published ranges.

    Returns the sentences that explain what was drawn.
    """
    groups = [
        ("", outcome.predictions[one].estimates) for one in dict.fromkeys([Equal.name, method])
    ]
    names = (f"“{outcome.estimate(Equal.name, one).name}”" for one in record.target.values)
    notes, meaning = (
        [],
        [f"Markers give the mean and 5–95% range of {' and '.join(names)}, side by side."],
    )
    if alone := outcome.predictions[method].alone:
        groups = [("no diagnostic", groups[0][1]), *alone.items(), ("all together", groups[-1][1])]
        meaning.append(
            f"For the {method_name(method)}, they use no diagnostic, each alone, and all together."
        )
    spacing, main = np.ptp(record.year.values) / 70, outcome.headlines[0]
    for index, (target, year) in enumerate(
        zip(record.target.values, record.middle.values, strict=True)
    ):
        x = year - spacing * max(len(groups) - 1, 0) / 2
        for place, (label, estimates) in enumerate(groups):
            if not (one := next((one for one in estimates if one.quantity == target), None)):
                continue
            single = 0 < place < len(groups) - 1
            name = f"{one.name}, {label or method_name(one.method)}"
            bar: Row = {"color": BLACK, "lw": 0.7, "zorder": 5, "label": in_data(f"{name}, 5–95%")}
            axes.plot([x, x], [one.p05, one.p95], **bar)
            marker = MARKERS[(place - 1) % len(MARKERS)] if single else "o"
            face = "white" if single else colour(one.method)
            look: Row = {"mfc": face, "mec": BLACK, "mew": 0.7, "ms": 4.5, "zorder": 6}
            centre = one.p50 if np.isnan(one.mean) else one.mean
            look["label"] = textwrap.fill(label, 26) if label and not index else in_data(name)
            axes.plot(x, centre, marker, **look)
            x += spacing
            notes += meaning
        for theirs in published:
            compared = theirs.quantity or main.quantity, theirs.method or main.method
            is_range = theirs.label and not theirs.variant and {"p05", "p95"} <= set(theirs.values)
            if is_range and compared == (target, method):
                ends, name = [theirs.values["p05"], theirs.values["p95"]], theirs.label
                bar = {"color": INDIGO, "lw": 3, "solid_capstyle": "butt", "zorder": 6}
                axes.plot([x, x], ends, label=textwrap.fill(name, 24), **bar)
                x += spacing
                notes.append("A thick upright bar is a published 5–95% range for its period.")
    return notes
