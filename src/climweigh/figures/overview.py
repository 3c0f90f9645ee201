"""The figures that set a study's analyses side by side."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes

from climweigh.core.analysis import AnalysisResult
from climweigh.core.outcome import Estimate
from climweigh.figures.distributions import NO_BAR, RANGES, draw_ranges
from climweigh.figures.style import Drawing, Offer, axis_label, colour, panels
from climweigh.methods.votes import Equal

HEADING: dict[str, Any] = {"size": 8, "style": "italic", "va": "center"}
MOST_ROWS = 45  # beyond this, a study's figure has only the headline and unweighted estimates


def offers(results: Sequence[AnalysisResult]) -> Iterator[Offer]:
    """The figures of a study that has several analyses."""
    if len(results) > 1 and any(result.main.estimates for result in results):
        yield Offer("estimates", partial(_estimates, results), is_main=True)


def _estimates(results: Sequence[AnalysisResult]) -> Drawing:
    """One figure of a study's main settings, with a panel for each unit."""
    rows = [(r.name, one) for r in results for one in r.main.estimates if one.method != "prior"]
    if len(rows) > MOST_ROWS:
        leading = {(name, one.quantity) for name, one in rows if one.headline}
        rows = [
            (name, one)
            for name, one in rows
            if (name, one.quantity) in leading and (one.headline or one.method == Equal.name)
        ][: 2 * MOST_ROWS]
    by_units: dict[tuple[str, bool, bool], list[tuple[str, Estimate]]] = {}
    quantities: dict[str, dict[str, None]] = {}
    for name, one in rows:
        absolute = one.units == "K" and one.p05 > 100  # it would dwarf a warming
        by_units.setdefault((one.shown_units, absolute, one.has_end), []).append((name, one))
        quantities.setdefault(name, {})[one.quantity] = None
    lines = [len(group) + len({name for name, _ in group}) for group in by_units.values()]
    height = 0.18 * sum(lines) + 0.65 * len(lines) + 0.3
    figure, axes = panels(len(lines), height=height, height_ratios=lines)
    for panel, ((units, *_), group) in zip(axes, by_units.items(), strict=True):
        _overview_panel(panel, group, {name: list(own) for name, own in quantities.items()})
        names = {one.name for _, one in group}
        panel.set_xlabel(axis_label(names.pop() if len(names) == 1 else "Estimate", units, 70))
    caption = f"The study's estimates by analysis, with the headlines in bold. {RANGES}"
    return Drawing(figure, caption)


def _overview_panel(
    axes: Axes, group: list[tuple[str, Estimate]], quantities: dict[str, list[str]]
) -> None:
    """Each analysis's name on a line of its own, then its bars."""
    lines: list[tuple[Sequence[float], str, str, bool]] = []
    for analysis, pairs in groupby(group, lambda pair: pair[0]):
        order = quantities[analysis]
        axes.text(0, len(lines), f" {analysis}", transform=axes.get_yaxis_transform(), **HEADING)
        lines.append((NO_BAR, "", "none", False))
        for one in sorted((one for _, one in pairs), key=lambda one: order.index(one.quantity)):
            kind = "" if one.kind == "distribution" else f" ({one.kind})"
            label = f"{one.quantity}: " * (len(order) > 1) + one.method + kind
            tint = colour(one.method, list(quantities).index(analysis))
            lines.append((one.percentiles, label, tint, one.headline))
    ranges, labels, colours, bold = zip(*lines, strict=True)
    draw_ranges(axes, ranges, labels, colours, [one for _, one in group])
    for text, headline in zip(axes.get_yticklabels(), bold, strict=True):
        text.set_fontweight("bold" if headline else "normal")
