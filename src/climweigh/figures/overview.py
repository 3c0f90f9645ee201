"""Every estimate of a study, side by side."""

from collections.abc import Iterator

from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.style import Drawing, axis_label, colour, panels

MOST_ROWS = 45  # beyond this, only the headline and unweighted estimates are drawn


def draw(result: Result) -> Iterator[Drawing]:
    """One figure of all main settings, with a panel for each unit."""
    rows = [row for row in result.rows("estimates", variant="") if row.get("p05") is not None]
    if len(rows) > MOST_ROWS:
        rows = [row for row in rows if row.get("headline") or row["method"] == "equal"]
    by_units: dict[str, list[Row]] = {}
    for row in rows[: 2 * MOST_ROWS]:
        by_units.setdefault(row["units"], []).append(row)
    heights = [0.19 * len(group) + 0.2 for group in by_units.values()]
    figure, axes = panels(
        len(heights), height=sum(heights) + 0.6 * len(heights) + 0.2, height_ratios=heights
    )
    analyses = list(dict.fromkeys(row["analysis"] for row in rows))
    for panel, (units, group) in zip(axes, by_units.items(), strict=True):
        names = {row.get("label") or row["quantity"] for row in group}
        labels = [_label(row, group) for row in group]
        colours = [colour(row["method"], analyses.index(row["analysis"])) for row in group]
        draw_ranges(panel, group, labels, colours)
        for text, row in zip(panel.get_yticklabels(), group, strict=True):
            text.set_fontweight("bold" if row.get("headline") else "normal")
        panel.set_xlabel(axis_label(names.pop() if len(names) == 1 else "Estimate", units, 70))
    yield Drawing("estimates", figure, f"The study's estimates, headlines in bold. {RANGES}")


def _label(row: Row, group: list[Row]) -> str:
    """The analysis and method, and the quantity where the analysis has several."""
    several = len({one["quantity"] for one in group if one["analysis"] == row["analysis"]}) > 1
    return f"{row['analysis']}: {row['method']}" + (f", {row['quantity']}" if several else "")
