"""The figures of an `energy-budget` analysis."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from climweigh.core.result import Result
from climweigh.figures.distributions import distributions, draw_density, variant_ranges
from climweigh.figures.parameters import legend_lines
from climweigh.figures.style import NARROW, Drawing, axis_label, colour, panels

MOST_CURVES = 4  # of variants; more are drawn as bars


def draw(result: Result) -> Iterator[Drawing]:
    """The ratio beside Bayes' theorem, their priors, and the variants."""
    bayesian = result.rows("priors", variant="")
    of_sensitivity, *others = distributions(result)
    same = " The curves of the ratio and of its implicit prior lie on each other." * bool(bayesian)
    yield replace(of_sensitivity, caption=of_sensitivity.caption + same)
    yield from others
    if bayesian:
        yield _priors(result)
    leading = result.rows("estimates", headline=True)
    if 1 < len(leading) <= MOST_CURVES:
        yield _variant_densities(result)
    else:
        yield from variant_ranges(result)


def _priors(result: Result) -> Drawing:
    figure, (axes,) = panels(width=NARROW, height=3.1)
    rows = result.rows("priors", variant="")
    for index, row in enumerate(rows):
        axes.plot(row["S"], row["shape"], color=colour(row["method"], index), lw=1.6)
    first = result.rows("estimates")[0]
    names = [row["method"].removeprefix("Bayes, ") for row in rows]
    axes.legend(axes.lines, [*names[:-1], "assumed by the sampled ratio"])
    axes.set(
        xlabel=axis_label(first["label"], "K"),
        ylabel="Prior density, relative",
        xlim=(0, np.clip(3 * first["p95"], 6, 10.5)),
        ylim=(0, 3),
    )
    caption = (
        "Each prior on S, scaled to 1 at the median of its posterior. The ratio's is the one that, "
        "times the same likelihood, gives the ratio's distribution. It falls towards high "
        "sensitivity, although nobody chose it."
    )
    return Drawing("priors", figure, caption)


def _variant_densities(result: Result) -> Drawing:
    figure, (axes,) = panels(width=NARROW + 0.8, height=3.2)
    rows, tints = result.rows("estimates", headline=True), {}
    for index, row in enumerate(rows):
        tints[row["variant"] or "main setting"] = tint = colour("", index)
        same = {key: row[key] for key in ("variant", "method", "quantity")}
        for curve in result.rows("densities", **same):
            draw_density(axes, curve, tint, prominent=True)
        points, floor = [row["p05"], row["p50"], row["p95"]], axes.get_xaxis_transform()
        axes.plot(points, [0.03] * 3, "|", ms=11, mew=1.6, color=tint, transform=floor)
    axes.legend(handles=legend_lines(tints))
    axes.set(xlabel=axis_label(rows[0]["label"], "K"), ylabel="Probability density")
    axes.set(xlim=(0, None), ylim=(0, 1.08 * axes.get_ylim()[1]))
    caption = f"{rows[0]['method']}, under each setting. Ticks mark the 5%, 50% and 95% points."
    return Drawing("variants", figure, caption)
