"""The figures of a `synthesis` analysis."""

from collections.abc import Iterator
from dataclasses import replace

from climweigh.core.result import Result
from climweigh.figures.distributions import distributions, variant_ranges
from climweigh.figures.style import BLACK, CYCLE, NARROW, Drawing, axis_label, panels


def draw(result: Result) -> Iterator[Drawing]:
    """The lines of evidence, the posterior with its tests, and the variants."""
    yield _likelihoods(result)
    drawing = next(distributions(result))
    caption = f"The posterior and its tests of robustness. {drawing.caption}"
    for envelope in result.rows("estimates", kind="envelope"):
        caption += " The envelope joins the tests' outermost percentiles: it is no distribution."
        rows = result.rows("estimates", variant="", quantity="S")
        beyond = [r for r in rows if r["p05"] < envelope["p05"] or r["p95"] > envelope["p95"]]
        if beyond:
            caption += f" It leaves out: {'; '.join(row['method'] for row in beyond)}."
    yield replace(drawing, caption=caption)
    yield from variant_ranges(result)


def _likelihoods(result: Result) -> Drawing:
    figure, (axes,) = panels(width=NARROW + 0.8, height=3.6)
    *lines, combined = result.rows("likelihoods", variant="")
    curves = [
        axes.plot(row["S"], row["value"], ls="-" if index < len(CYCLE) else "--")[0]
        for index, row in enumerate(lines)
    ]
    curves += axes.plot(combined["S"], combined["value"], color=BLACK, lw=2.2)
    axes.set(
        xlabel=axis_label(result.rows("estimates")[0]["label"], "K"),
        ylabel="Likelihood or density, relative to its peak",
        xlim=(0, combined["S"][-1]),
        ylim=(0, 1.03),
    )
    names = [*(row["line"] for row in lines), "posterior"]
    figure.legend(curves, names, loc="outside upper center", ncols=min(len(names), 3))
    caption = (
        "The likelihood of S from each line of evidence, averaged over F2x and zeta, and the "
        "posterior from all of them. The posterior is not just the curves' product: the lines "
        "share those parameters, and the prior counts too."
    )
    return Drawing("likelihoods", figure, caption)
