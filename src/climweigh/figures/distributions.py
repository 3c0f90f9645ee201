"""Distributions side by side, as densities and as bars: by method, or by sample."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from climweigh.constraint.comparison import ComparisonOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.outcome import PERCENTILES, Estimate
from climweigh.core.types import Array
from climweigh.figures.axes import estimate_label
from climweigh.figures.densities import density_curve, is_sample, mass_on_bounds
from climweigh.figures.names import method_name
from climweigh.figures.published import caveats_on, published_of, stated_range
from climweigh.figures.style import (
    BLACK,
    GREY,
    Drawing,
    Offer,
    axis_label,
    colour,
    in_data,
    of_quantity,
    panels,
)
from climweigh.methods.votes import Equal

RANGES = "Dots are medians, thick bars 17–83% ranges and thin bars 5–95% ranges."
Item = TypeVar("Item")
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
    for place, (values, tint, label) in enumerate(zip(shown, colours, labels, strict=True)):
        wide, narrow, median = bar_names(label, table[place])
        bar: dict[str, Any] = {"color": tint, "solid_capstyle": "butt"}
        axes.plot(values[[0, 4]], [place] * 2, lw=1.3, label=wide, **bar)
        axes.plot(values[[1, 3]], [place] * 2, lw=5, label=narrow, **bar)
        is_seen = bool(table[place, 2] < np.inf)  # or else it would hide the arrow
        dot: dict[str, Any] = {"color": "white", "mec": tint, "ms": 5.5, "zorder": 3}
        axes.plot(values[2], place, "o", visible=is_seen, label=median, **dot)
        for end, arrow in (0, "<"), (4, ">"):
            if np.isinf(table[place, end]) and (table[place, end] > 0) == (arrow == ">"):
                axes.plot(values[end], place, arrow, color=tint, ms=7)
    axes.set_yticks(range(len(table)), [textwrap.fill(label, 44, max_lines=2) for label in labels])
    axes.set_ylim(len(table) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color="0.92")


def bar_names(label: str, percentiles: Sequence[float]) -> list[str]:
    """What a figure's data call a bar's two ranges and its median."""
    parts = {"5–95%": [0, 4], "17–83%": [1, 3], "median": [2]}
    cut = {name: np.isinf(np.take(percentiles, at)).any() for name, at in parts.items()}
    return [in_data(f"{label}, {name}" + ", cut at the edge" * bool(cut[name])) for name in parts]


def _strip_beyond(axes: Axes, estimates: Sequence[Estimate], values: Array) -> float:
    """End the axis in a strip for what lies beyond the record, and return the strip's middle."""
    ends = {one.censored_at for one in estimates}
    high = max(*ends, values.max(initial=-np.inf))
    width = high - values.min(initial=high) or 0.01 * abs(high) or 1.0
    low, middle = high - 1.1 * width, high + 0.13 * width
    ticks = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(low, high)
    ticks = [x for x in ticks if low <= x <= min(ends)]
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
    label: str = "",
) -> None:
    """A density as a curve. Weighted runs make a histogram, and only if they are `prominent`.

    The curve leaves out any probability that lies on a bound, and stays within the `edges`.
    """
    sample = is_sample(distribution)
    bins = int(np.clip(np.sqrt(1.5 * len(distribution.values)), 5, 12))
    if edges is None and (edges := bin_edges(distribution, bins)) is None:
        return
    if not sample:
        x, density = density_curve(distribution, edges[0], edges[-1])
        width, order = 1 + prominent, 2 + 0.1 * prominent
        axes.plot(x, density, color=tint, lw=width, ls=style, label=label, zorder=order)
    elif prominent:
        density = np.diff(distribution.cdf(edges)) / np.diff(edges)
        axes.stairs(density, edges, fill=True, color=tint, alpha=0.3, label=label)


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


def draw_distributions(
    result: AnalysisResult, own: Sequence[Estimate], *, methods: list[str] | None = None
) -> Drawing:
    """The densities and the ranges of these estimates of one quantity, or those of `methods`."""
    if methods:
        own = chosen({one.method: one for one in own}, methods, "method")
    context = [one for one in published_of(result, own[0].quantity) if one.label]
    bars = 0.22 * (len(own) + len(context)) + 0.2
    figure, (top, bottom) = panels(
        2, width=6.2, height=2.6 + bars, sharex=True, height_ratios=[1.9, bars]
    )
    colours = [
        GREY if one.kind == "envelope" else colour(one.method, index)
        for index, one in enumerate(own)
    ]
    bins = None  # the first histogram's, which any other shares
    for index, (one, tint) in enumerate(zip(own, colours, strict=True)):
        prominent = one.headline or one.method == Equal.name
        style = "--" if tint in colours[:index] else "-"
        if one.has_end:
            _draw_cumulative(top, one, tint, prominent=prominent, style=style)
        elif one.distribution:
            name = method_name(one.method)
            name = f"models with {name}" if is_sample(one.distribution) else name
            label = name if prominent else in_data(name)
            look: dict[str, Any] = {"style": style, "label": label}
            look["edges"] = bins if is_sample(one.distribution) else None
            draw_density(top, one.distribution, tint, prominent=prominent, **look)
            if one.method == Equal.name and top.patches:
                bins = top.patches[0].get_data().edges
    bounds = [_on_bounds(one) for one in own]
    draw_ranges(
        bottom,
        [one.percentiles for one in own] + [stated_range(entry) for entry in context],
        [
            method_name(one.method) + " (envelope)" * (one.kind == "envelope") + note
            for one, note in zip(own, bounds, strict=True)
        ]
        + [entry.label for entry in context],
        colours + [BLACK] * len(context),
        own,
    )
    answers = [result.main.recommended(x).method for x in own if x.headline and len(own) > 1]
    for one, name in zip(own, bottom.get_yticklabels(), strict=False):
        name.set_fontweight("bold" if one.method in answers else "normal")
    bottom.set_xlabel(estimate_label(result.main, own[0], 60))
    subject = estimate_label(result.main, replace(own[0], units=""), 1000)
    subject += f", from {own[0].n_models} models" * ((own[0].n_models or 0) > 1)
    stated = " The method in bold gives the answer." * any(x.method in answers for x in own)
    for one in (x for x in own if x.headline and answers and x.method not in answers):
        stated += f" The constraint ({method_name(one.method)}) has no proven skill."
    stated += " Black marks are stated values, for comparison." * bool(context) + caveats_on(
        context
    )
    if own[0].has_end:
        return Drawing(figure, f"{subject}. {_finish_cumulative(top, own)}{stated}")
    _limit_to_support(bottom, own, [x for one in top.patches for x in one.get_data().edges])
    per = own[0].shown_units and f"per {own[0].shown_units}"
    top.set(ylabel=f"Probability density\n{axis_label('', per)}".strip(), ylim=(0, None))
    caption = f"{subject}: the probability density"
    caption += ", in the colour of its method's bar" * (len(own) > 1)
    caption += " (dashed where a colour comes again)" * (len(set(colours)) < len(colours)) + "."
    if top.patches:
        top.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
        caption += " Shading is a histogram of the models' own values, with the weights named."
        samples = sum(is_sample(one.distribution) for one in own if one.distribution)
        caption += " A method without a curve only weights those values." * (samples > 1)
    if any(bounds):
        caption += " Probability that lies on a bound is stated beside the bar, and the curve"
        caption += " leaves out the spike that it would make."
    return Drawing(figure, f"{caption} {RANGES}{stated}")


def _on_bounds(estimate: Estimate) -> str:
    """A note such as ` (12% at 0)` for a bar's label, if some probability lies on a bound."""
    if estimate.has_end or not estimate.distribution or is_sample(estimate.distribution):
        return ""
    masses = mass_on_bounds(estimate.distribution).items()
    notes = [f"{mass:.0%} at {value:g}" for value, mass in masses if mass >= 0.01]
    return f" ({', '.join(notes)})" if notes else ""


def _limit_to_support(axes: Axes, estimates: Sequence[Estimate], bins: Sequence[float]) -> None:
    """Leave room for the `bins` and beside the bars, but none for values that cannot occur."""
    low, high = axes.dataLim.intervalx
    if (width := high - low) > 0:
        ends = [one.distribution.values[[0, -1]] for one in estimates if one.distribution]
        first, last = (np.min(ends), np.max(ends)) if ends else (-np.inf, np.inf)
        left, right = (
            np.clip(first, low - 0.2 * width, low),
            np.clip(last, high, high + 0.2 * width),
        )
        axes.set_xlim(min([left, *bins]) - 0.015 * width, max([right, *bins]) + 0.015 * width)


def chosen(known: Mapping[str, Item], names: Sequence[str], kind: str) -> list[Item]:
    """The items that a figure's option names, in its order. An unknown name is refused."""
    for name in names:
        if name not in known:
            raise ClimweighError(f"The figure has no {kind} '{name}'. {suggest(name, known)}")
    return [known[name] for name in names]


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
    axes.plot(years, 100 * shares, label=method_name(estimate.method), scalex=False, **look)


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
    for place, ((label, values), tint) in enumerate(zip(samples.items(), colours, strict=True)):
        look: dict[str, Any] = {"color": tint, "ms": 6, "alpha": 0.7, "label": in_data(label)}
        axes.plot(values, np.full(len(values), place + 0.24), "|", **look)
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
    caption = f"{estimates[0].name} in each sample. Ticks are its n values, and bars their spread"
    caption += ", in which every model counts equally" * any(x.n_models != 1 for x in estimates)
    caption += f". {RANGES}"
    return Drawing(figure, caption + " Open symbols are observed." * bool(by_product))
