"""Every estimate of a study, side by side."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from matplotlib.axes import Axes

from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.style import Drawing, axis_label, colour, panels

MOST_ROWS = 45  # beyond this, only the headline and unweighted estimates are drawn
HEADING: dict[str, Any] = {"size": 8, "style": "italic", "va": "center"}


def draw(result: Result) -> Iterator[Drawing]:
    """One figure of all main settings, with a panel for each unit."""
    rows = [row for row in result.rows("estimates", variant="") if row["method"] != "prior"]
    if len(rows) > MOST_ROWS:
        leading = {(row["analysis"], row["quantity"]) for row in rows if row.get("headline")}
        rows = [
            row
            for row in rows
            if (row["analysis"], row["quantity"]) in leading
            and (row.get("headline") or row["method"] == "equal")
        ][: 2 * MOST_ROWS]
    by_units: dict[tuple[str, bool], list[Row]] = {}
    for row in rows:
        absolute = row["units"] == "K" and row["p05"] > 100  # it would dwarf a warming
        by_units.setdefault((row["units"], absolute), []).append(row)
    if not by_units:
        return
    lines = [len(group) + len({row["analysis"] for row in group}) for group in by_units.values()]
    height = 0.18 * sum(lines) + 0.65 * len(lines) + 0.3
    figure, axes = panels(len(lines), height=height, height_ratios=lines)
    quantities = {
        analysis: list(dict.fromkeys(row["quantity"] for row in own))
        for analysis, own in groupby(rows, lambda row: row["analysis"])
    }
    for panel, ((units, _), group) in zip(axes, by_units.items(), strict=True):
        _panel(panel, group, quantities)
        names = {row.get("label") or row["quantity"] for row in group}
        panel.set_xlabel(axis_label(names.pop() if len(names) == 1 else "Estimate", units, 70))
    caption = f"The study's estimates by analysis, with the headlines in bold. {RANGES}"
    yield Drawing("estimates", figure, caption)


def _panel(axes: Axes, group: list[Row], quantities: dict[str, list[str]]) -> None:
    """Each analysis's name on a line of its own, then its bars."""
    rows: list[Row] = []
    labels, colours = [], []
    for analysis, estimates in groupby(group, lambda row: row["analysis"]):
        own = sorted(estimates, key=lambda row: quantities[analysis].index(row["quantity"]))
        several = len(quantities[analysis]) > 1
        axes.text(0, len(rows), f" {analysis}", transform=axes.get_yaxis_transform(), **HEADING)
        rows += [{}, *own]
        labels += ["", *(_label(row, with_quantity=several) for row in own)]
        colours += [
            "none",
            *(colour(row["method"], list(quantities).index(analysis)) for row in own),
        ]
    draw_ranges(axes, rows, labels, colours)
    for text, row in zip(axes.get_yticklabels(), rows, strict=True):
        text.set_fontweight("bold" if row.get("headline") else "normal")


def _label(row: Row, *, with_quantity: bool) -> str:
    kind = "" if row["kind"] == "distribution" else f" ({row['kind']})"
    return f"{row['quantity']}: " * with_quantity + row["method"] + kind
