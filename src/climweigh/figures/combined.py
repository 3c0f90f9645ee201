"""The figure of a `combined` analysis."""

from collections.abc import Iterator
from dataclasses import replace

from climweigh.core.result import Result
from climweigh.figures.distributions import RANGES, distributions
from climweigh.figures.style import Drawing


def draw(result: Result) -> Iterator[Drawing]:
    """The prior and the posteriors. A vague prior runs off the edge."""
    rows = [r for r in result.rows("estimates", variant="") if r["method"] != "prior"]
    low, high = min(row["p05"] for row in rows), max(row["p95"] for row in rows)
    reach = (high - low) * 0.7
    for drawing in distributions(result):
        bars = drawing.figure.axes[-1]
        left, right = bars.get_xlim()
        first = bars.dataLim.intervalx[0] - 0.2 * reach
        bars.set_xlim(max(left, first, low - reach), min(right, high + reach))
        caption = "The prior, each constraint alone and all together, in the colours of their bars."
        yield replace(drawing, caption=f"{caption} {RANGES} A vague prior runs off the edge.")
