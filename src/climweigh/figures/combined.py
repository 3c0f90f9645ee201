"""The figure of a `combined` analysis."""

from collections.abc import Iterator

from climweigh.core.result import Result
from climweigh.figures.distributions import distributions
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
        yield Drawing(
            drawing.name, drawing.figure, drawing.caption.replace("Each method's", "Each")
        )
