"""Estimates side by side: by method, by variant, by sample, and those of a whole study."""

import textwrap
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from climweigh.constraint.comparison import ComparisonOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.core.distribution import Distribution
from climweigh.core.outcome import PERCENTILES, Estimate
from climweigh.core.types import Array
from climweigh.figures.style import (
    BLACK,
    GREY,
    Drawing,
    Offer,
    axis_label,
    colour,
    of_quantity,
    panels,
)
from climweigh.methods.votes import Equal

RANGES = "Dots are medians, thick bars 17–83% ranges and thin bars 5–95% ranges."
MOST_LABELLED = 40  # variants
MARKERS = "Ds^vP*X"
NO_BAR = (np.nan,) * len(PERCENTILES)


def draw_ranges(
    axes: Axes,
    ranges: Sequence[Sequence[float]],
    labels: Sequence[str],
    colours: Sequence[str],
    of: Sequence[Estimate] = (),
) -> None:
    """A bar for each `Estimate.percentiles`. An infinite bound runs to the edge as an arrow.

    If the bars are `of` crossings, that edge is a strip for all that lies beyond the record's end.
    """
    table = np.array(ranges, dtype=float)
    finite = table[np.isfinite(table)]
    if (ending := [one for one in of if one.has_end]) and np.isinf(table).any():
        shown = np.minimum(table, _strip_beyond(axes, ending, finite))
    else:
        reach = 0.08 * np.ptp(finite)
        shown = np.clip(table, finite.min() - reach, finite.max() + reach)
    for place, (values, tint) in enumerate(zip(shown, colours, strict=True)):
        axes.plot(values[[0, 4]], [place] * 2, color=tint, lw=1.3, solid_capstyle="butt")
        axes.plot(values[[1, 3]], [place] * 2, color=tint, lw=5, solid_capstyle="butt")
        axes.plot(values[2], place, "o", color="white", mec=tint, ms=5.5, zorder=3)
        for end, arrow in (0, "<"), (4, ">"):
            if np.isinf(table[place, end]) and (table[place, end] > 0) == (arrow == ">"):
                axes.plot(values[end], place, arrow, color=tint, ms=5)
    axes.set_yticks(range(len(table)), [textwrap.fill(label, 44, max_lines=2) for label in labels])
    axes.set_ylim(len(table) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color="0.92")


def _strip_beyond(axes: Axes, estimates: Sequence[Estimate], values: Array) -> float:
    """End the axis in a strip for what lies beyond the record, and return the strip's middle."""
    ends = {one.censored_at for one in estimates}
    high = max(*ends, values.max(initial=-np.inf))
    width = high - values.min(initial=high) or 0.01 * abs(high) or 1.0
    low, middle = high - 1.1 * width, high + 0.13 * width
    ticks = [
        x for x in MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, high) if low <= x <= high
    ]
    words = f"{'after' if estimates[0].is_date else 'above'}\n{min(ends):g}"
    axes.set_xticks([*ticks, middle], [*(f"{x:g}".replace("-", "−") for x in ticks), words])
    axes.axvspan(high + 0.04 * width, high + 0.22 * width, color="0.92", lw=0, zorder=0)
    axes.set_xlim(low, high + 0.22 * width)
    return float(middle)


def draw_density(
    axes: Axes,
    distribution: Distribution,
    tint: str,
    *,
    prominent: bool,
    style: str = "-",
    edges: Array | None = None,
) -> None:
    """A density as a curve. Weighted runs make a histogram, and only if they are `prominent`."""
    mass = np.diff(distribution.cumulative)
    jumps = distribution.values[1:] == distribution.values[:-1]
    sample = mass[jumps].sum() > 0.999 and len(mass) < 10_000
    if edges is None and (edges := bin_edges(distribution, 12 if sample else 100)) is None:
        return
    density = np.diff(distribution.cdf(edges)) / np.diff(edges)
    if not sample:
        axes.plot((edges[1:] + edges[:-1]) / 2, density, color=tint, lw=1 + prominent, ls=style)
    elif prominent:
        axes.stairs(density, edges, fill=True, color=tint, alpha=0.3)


def bin_edges(distribution: Distribution, bins: int) -> Array | None:
    """Even bins over the body of a distribution, or None if it has no finite width."""
    ends = distribution.quantile([0.001, 0.05, 0.5, 0.95, 0.999])
    if not np.isfinite(ends[2]):
        return None
    halves = np.diff(ends[1:4])
    reach = 4 * halves[np.isfinite(halves)].max(initial=0)
    low, high = max(ends[0], ends[2] - reach), min(ends[4], ends[2] + reach)
    if not np.isfinite([low, high]).all() or high - low <= 1e-12 * abs(high):
        return None
    return np.linspace(low - 1e-9 * (high - low), high, bins + 1)


def distributions(
    result: AnalysisResult, estimates: Sequence[Estimate] | None = None
) -> Iterator[Offer]:
    """For each quantity: every method's density and range, and any published ranges."""
    estimates = result.main.estimates if estimates is None else estimates
    for number, quantity in enumerate(dict.fromkeys(one.quantity for one in estimates)):
        own = [one for one in estimates if one.quantity == quantity]
        name = of_quantity("crossing" if own[0].has_end else "distributions", quantity, number)
        yield Offer(name, partial(draw_distributions, result, own), is_main=not number)


def draw_distributions(result: AnalysisResult, own: Sequence[Estimate]) -> Drawing:
    """The densities and the ranges of these estimates of one quantity."""
    first = result.main.estimates[0].quantity
    published = [one for one in result.settings.published if one.label and not one.variant]
    context = [one for one in published if (one.quantity or first) == own[0].quantity]
    bars = 0.22 * (len(own) + len(context)) + 0.2
    figure, (top, bottom) = panels(
        2, width=5.6, height=2.5 + bars, sharex=True, height_ratios=[1.9, bars]
    )
    colours = [
        GREY if one.kind == "envelope" else colour(one.method, index)
        for index, one in enumerate(own)
    ]
    for index, (one, tint) in enumerate(zip(own, colours, strict=True)):
        prominent = one.headline or one.method == Equal.name
        style = "--" if tint in colours[:index] else "-"
        if one.has_end:
            _draw_cumulative(top, one, tint, prominent=prominent, style=style)
        elif one.distribution:
            draw_density(top, one.distribution, tint, prominent=prominent, style=style)
    stated: list[Any] = [entry.values for entry in context]
    draw_ranges(
        bottom,
        [one.percentiles for one in own]
        + [tuple(values.get(key, np.nan) for key in PERCENTILES) for values in stated],
        [one.method + " (envelope)" * (one.kind == "envelope") for one in own]
        + [entry.label for entry in context],
        colours + [BLACK] * len(context),
        own,
    )
    bottom.set_xlabel(axis_label(own[0].name, own[0].shown_units, 70))
    if own[0].has_end:
        return Drawing(figure, _finish_cumulative(top, own))
    low, high = bottom.dataLim.intervalx
    if high > low:
        bottom.set_xlim(low - 0.2 * (high - low), high + 0.2 * (high - low))
    top.set(ylabel="Probability density", ylim=(0, None))
    dashed = " (dashed where a colour comes again)" * (len(set(colours)) < len(colours))
    caption = f"Each method's distribution, in the colour of its bar{dashed}. {RANGES}"
    return Drawing(figure, caption)


def _draw_cumulative(
    axes: Axes, estimate: Estimate, tint: str, *, prominent: bool, style: str
) -> None:
    """The probability of having crossed, up to the end of the record."""
    assert estimate.distribution, "a crossing is always a distribution"
    known = estimate.distribution.censor(estimate.censored_at)
    years = np.r_[known.values[0], np.minimum(known.values[:-1], estimate.censored_at)]
    shares = np.r_[0, known.cumulative[:-1]]
    look: dict[str, Any] = {
        "color": tint,
        "lw": 1 + prominent,
        "ls": style,
        "zorder": 3 + estimate.headline,
    }
    axes.plot(years, 100 * shares, label=estimate.method, scalex=False, **look)


def _finish_cumulative(axes: Axes, estimates: Sequence[Estimate]) -> str:
    """Label the cumulative curves, and return their caption."""
    first, table = estimates[0], np.array([one.percentiles for one in estimates])
    end = first.censored_at
    if np.isfinite(table).all():
        margin = 0.2 * np.ptp(table) or 1.0
        axes.set_xlim(table.min() - margin, table.max() + margin)
    what = "Probability of having\ncrossed (%)" if first.is_date else "Cumulative\nprobability (%)"
    axes.set(ylabel=what, ylim=(0, 102), yticks=range(0, 101, 25))
    axes.grid(color="0.92")
    subject = "crossing by each year" if first.is_date else "each value or less"
    return (
        f"Each method's probability of {subject}, in the colour of its bar. The record ends at "
        f"{end:g}, and what a curve then lacks of 100% lies beyond it. {RANGES}"
    )


def variants(result: AnalysisResult) -> Iterator[Offer]:
    """The headline estimate under every setting that has the main setting's units."""
    leading = [pair for pair in result.headlines if pair[1].units == result.headlines[0][1].units]
    if len(leading) > 1:
        yield Offer("variants", partial(_variants, leading), is_main=True)


def _variants(leading: list[tuple[str, Estimate]]) -> Drawing:
    labels = [label.removeprefix("diagnostics.") or "main setting" for label, _ in leading]
    estimates = [one for _, one in leading]
    main, labelled = estimates[0], len(estimates) <= MOST_LABELLED
    methods = dict.fromkeys(one.method for one in estimates)
    tints = {method: colour(method, index) for index, method in enumerate(methods)}
    figure, (axes,) = panels(height=0.3 * min(len(estimates), MOST_LABELLED) + 1.2)
    draw_ranges(
        axes,
        [one.percentiles for one in estimates],
        labels,
        [tints[one.method] for one in estimates],
        estimates,
    )
    if not labelled:
        axes.set_yticks([0], ["main setting"])
    axes.axvline(main.p50, color=GREY, lw=0.8, ls="--", zorder=1)
    for method, tint in tints.items():
        axes.plot([], [], color=tint, lw=5, label=method)
    figure.legend(loc="outside upper right", ncols=len(methods))
    same = all(one.name == main.name for one in estimates)
    axes.set_xlabel(axis_label(main.name if same else "Each setting's target", main.shown_units))
    order = "" if labelled else ", in the order of the report's table"
    caption = f"The headline estimate under every setting{order}. {RANGES}"
    line = " The dashed line is the main setting's median." * bool(np.isfinite(main.p50))
    return Drawing(figure, caption + line)


def comparison(result: AnalysisResult[ComparisonOutcome]) -> Iterator[Offer]:
    """The one figure of a comparison."""
    yield Offer("comparison", partial(_comparison, result), is_main=True)


def _comparison(result: AnalysisResult[ComparisonOutcome]) -> Drawing:
    """A row for each sample: its range, its values beneath, and the observations above."""
    estimates, samples = result.main.estimates, result.main.values
    colours = [colour(label, place) for place, label in enumerate(samples)]
    figure, (axes,) = panels(height=0.55 * len(samples) + 1)
    counted = [f"{label} (n = {len(values)})" for label, values in samples.items()]
    draw_ranges(axes, [one.percentiles for one in estimates], counted, colours, estimates)
    for place, (values, tint) in enumerate(zip(samples.values(), colours, strict=True)):
        axes.plot(values, np.full(len(values), place + 0.24), "|", color=tint, ms=6, alpha=0.7)
    by_product: dict[str, list[tuple[float, float]]] = {}
    for place, points in enumerate(result.main.observed.values()):
        for point in points:
            by_product.setdefault(point.product, []).append((point.value, place - 0.24))
    for number, (product, places) in enumerate(by_product.items()):
        marker = MARKERS[number % len(MARKERS)]
        axes.plot(*np.transpose(places), marker, color=BLACK, mfc="none", ms=4.5, label=product)
    if by_product:
        figure.legend(loc="outside upper right", ncols=4)
    axes.set_xlabel(axis_label(estimates[0].name, estimates[0].shown_units, 70))
    caption = f"Each sample's n values as ticks, and their spread with one vote per model. {RANGES}"
    return Drawing(figure, caption + " Open symbols are observed." * bool(by_product))
