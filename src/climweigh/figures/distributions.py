"""Estimates side by side, for any kind of analysis."""

import textwrap
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes

from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.figures.style import BLACK, GREY, Drawing, axis_label, colour, panels

MOST_BARS = 40
RANGES = "Dots are medians, thick bars 17–83% ranges and thin bars 5–95% ranges."


def draw_ranges(
    axes: Axes, rows: Sequence[Row], labels: Sequence[str], colours: Sequence[str]
) -> None:
    """One bar for each row of `estimates.csv`. An infinite bound runs to the edge as an arrow."""
    keys = ("p05", "p17", "p50", "p83", "p95")
    table = np.array([[row.get(key) for key in keys] for row in rows], dtype=float)
    finite = table[np.isfinite(table)]
    reach = 0.08 * np.ptp(finite)
    shown = np.clip(table, finite.min() - reach, finite.max() + reach)
    for place, (values, tint) in enumerate(zip(shown, colours, strict=True)):
        axes.plot(values[[0, 4]], [place] * 2, color=tint, lw=1.3, solid_capstyle="butt")
        axes.plot(values[[1, 3]], [place] * 2, color=tint, lw=5, solid_capstyle="butt")
        axes.plot(values[2], place, "o", color="white", mec=tint, ms=5.5)
        for end, arrow in (0, "<"), (4, ">"):
            if np.isinf(table[place, end]):
                axes.plot(values[end], place, arrow, color=tint, ms=5)
    axes.set_yticks(range(len(rows)), [textwrap.fill(label, 44, max_lines=2) for label in labels])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color="0.92")


def distributions(result: Result) -> Iterator[Drawing]:
    """For each quantity: every method's density and range, and any published ranges."""
    estimates = result.rows("estimates", variant="")
    for number, quantity in enumerate(dict.fromkeys(row["quantity"] for row in estimates)):
        rows = [row for row in estimates if row["quantity"] == quantity]
        context = [
            entry
            for entry in result.rows("context", variant="")
            if entry["quantity"] == quantity or not (entry["quantity"] or number)
        ]
        bars = 0.22 * (len(rows) + len(context)) + 0.2
        figure, (top, bottom) = panels(
            2, width=5.6, height=2.5 + bars, sharex=True, height_ratios=[1.9, bars]
        )
        colours = [
            GREY if row["kind"] == "envelope" else colour(row["method"], index)
            for index, row in enumerate(rows)
        ]
        for index, (row, tint) in enumerate(zip(rows, colours, strict=True)):
            prominent = row["headline"] or row["method"] == "equal"
            style = "--" if tint in colours[:index] else "-"
            for curve in result.rows(
                "densities", variant="", quantity=quantity, method=row["method"]
            ):
                draw_density(top, curve, tint, prominent=prominent, style=style)
        draw_ranges(
            bottom,
            rows + [entry["values"] for entry in context],
            [_name(row) for row in rows] + [entry["label"] for entry in context],
            colours + [BLACK] * len(context),
        )
        low, high = bottom.dataLim.intervalx
        if high > low:
            bottom.set_xlim(low - 0.2 * (high - low), high + 0.2 * (high - low))
        top.set(ylabel="Probability density", ylim=(0, None))
        bottom.set_xlabel(axis_label(rows[0].get("label") or quantity, rows[0]["units"], 70))
        dashed = " (dashed where a colour comes again)" * (len(set(colours)) < len(colours))
        name = f"distributions-{number + 1}" if number else "distributions"
        yield Drawing(
            name, figure, f"Each method's distribution, in the colour of its bar{dashed}. {RANGES}"
        )


def variant_ranges(result: Result) -> Iterator[Drawing]:
    """The headline estimate under each variant, if there are any."""
    rows = result.rows("estimates", headline=True)
    if len(rows) > 1:
        rows = rows[:MOST_BARS]
        figure, (axes,) = panels(height=0.9 + 0.27 * len(rows))
        colours = [colour("", bool(row["variant"])) for row in rows]
        draw_ranges(axes, rows, [row["variant"] or "main setting" for row in rows], colours)
        axes.set_xlabel(axis_label(rows[0].get("label") or rows[0]["quantity"], rows[0]["units"]))
        caption = f"The leading estimate under other settings (the first {MOST_BARS} at most)."
        yield Drawing("variants", figure, f"{caption} {RANGES}")


def _name(row: Row) -> str:
    return f"{row['method']} (envelope)" if row["kind"] == "envelope" else str(row["method"])


def draw_density(axes: Axes, curve: Row, tint: str, *, prominent: bool, style: str = "-") -> None:
    """Weighted runs are drawn as a histogram, and only if they lead: several would clutter."""
    edges = np.array(curve["edges"])
    if not curve["sample"]:
        middles = (edges[1:] + edges[:-1]) / 2
        axes.plot(middles, curve["density"], color=tint, lw=2 if prominent else 1, ls=style)
    elif prominent:
        axes.stairs(curve["density"], edges, fill=True, color=tint, alpha=0.3)
