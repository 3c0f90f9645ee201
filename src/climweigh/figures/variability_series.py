"""The figures of a `variability-series` analysis."""

from collections.abc import Iterator

import numpy as np

from climweigh.core.result import Result
from climweigh.figures.distributions import distributions, variant_ranges
from climweigh.figures.style import BLACK, Drawing, axis_label, colour, letter, panels


def draw(result: Result) -> Iterator[Drawing]:
    """The posterior of an observed series or those of simulated ones, and the variants."""
    if result.rows("replicates", variant=""):
        yield _replicates(result)
    else:
        yield from distributions(result)
    yield from variant_ranges(result)


def _replicates(result: Result) -> Drawing:
    rows = sorted(result.rows("replicates", variant=""), key=lambda row: row["truth"])
    figure, panes = panels(len(rows), width=5.6, height=0.9 + 1.5 * len(rows), sharex=True)
    for index, (axes, row) in enumerate(zip(panes, rows, strict=True)):
        curves = np.transpose(row["densities"])
        axes.plot(row["S"], curves, color=colour("", index), lw=0.7, alpha=0.7)
        axes.axvline(row["truth"], color=BLACK, lw=1, ls="--")
        axes.set(title=letter(index, f"{row['method']} K"), ylabel="Probability density")
        axes.set_ylim(0, None)
    estimates = result.rows("estimates", variant="")
    reach = min(rows[0]["S"][-1], 1.5 * max(row["p95"] for row in estimates))
    panes[-1].set(xlabel=axis_label(estimates[0]["label"], "K"), xlim=(0, reach))
    caption = (
        f"The posterior from each of the first {curves.shape[1]} simulated series. Dashed lines "
        "mark the truth."
    )
    return Drawing("replicates", figure, caption)
