"""The figures of a `variability-psi` analysis."""

from collections.abc import Iterator

import numpy as np

from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.figures.distributions import draw_density, variant_ranges
from climweigh.figures.style import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    RED,
    SKY,
    Drawing,
    axis_label,
    colour,
    letter,
    panels,
)

MODEL_COLOURS, RUN_COLOURS, RUN_MARKERS = (BLACK, RED, GREY, GREEN), (BLUE, ORANGE, SKY), "x+1"


def draw(result: Result) -> Iterator[Drawing]:
    """Psi against sensitivity, the posteriors, and the variants."""
    yield _psi(result)
    yield _posteriors(result)
    yield from variant_ranges(result)


def _groups(rows: list[Row], key: str) -> dict[str, list[Row]]:
    return {
        name: [r for r in rows if r[key] == name] for name in dict.fromkeys(r[key] for r in rows)
    }


def _psi(result: Result) -> Drawing:
    figure, (axes,) = panels(width=5.8, height=4.0)
    models, shown = _groups(result.rows("psi", variant=""), "model"), {}
    for index, (name, rows) in enumerate(models.items()):
        s, mean, sd = (np.array([row[key] for row in rows]) for key in ("S", "mean", "sd"))
        shift, tint = 0.08 * (index - (len(models) - 1) / 2), MODEL_COLOURS[index % 4]
        marker = "os^Dv<>p"[index]
        shown[name] = axes.errorbar(s + shift, mean, 2 * sd, fmt=marker, color=tint, ms=4, lw=0.9)
    caption = (
        "Ψ of the simple model against its sensitivity: the mean and ±2 SD over simulations, "
        "shifted sideways a little to keep the bars apart."
    )
    ensembles = _groups(result.rows("overlay", variant=""), "ensemble")
    for index, (name, rows) in enumerate(ensembles.items()):
        points = [row["S"] for row in rows], [row["psi"] for row in rows]
        style = {"color": RUN_COLOURS[index % 3], "marker": RUN_MARKERS[index % 3], "lw": 0.9}
        shown[f"{name} ({len(rows)} runs)"] = axes.scatter(*points, s=20, zorder=3, **style)
    if ensembles:
        caption += " Crosses are runs of climate models, with Ψ computed in the same way."
    for row in result.rows("evidence", variant="", kind="observed"):
        shown[row["quantity"]] = axes.axhline(row["value"], color=GREEN, lw=1, ls="--")
    axes.legend(shown.values(), shown, loc="upper left")
    label = axis_label(result.rows("estimates")[0]["label"], "K")
    axes.set(xlabel=label, ylabel="Ψ (K)", xlim=(0, None), ylim=(0, None))
    return Drawing("psi", figure, caption)


def _posteriors(result: Result) -> Drawing:
    cases = result.rows("cases", variant="")
    models, labels = _groups(cases, "model"), sorted(_groups(cases, "case"))
    height = 0.9 + 1.5 * len(models)
    figure, panes = panels(len(models), width=5.6, height=height, sharex=True)
    shown = {}
    for index, (axes, (name, rows)) in enumerate(zip(panes, models.items(), strict=True)):
        for row in rows:
            for curve in result.rows("densities", variant="", method=row["method"]):
                draw_density(axes, curve, colour("", labels.index(row["case"])), prominent=True)
                shown[row["case"]] = axes.lines[-1]
        axes.set(title=letter(index, name), ylabel="Probability density", ylim=(0, None))
    panes[0].legend([shown[name] for name in sorted(shown)], sorted(shown))
    panes[-1].set(xlabel=axis_label(result.rows("estimates")[0]["label"], "K"), xlim=(0, None))
    return Drawing("posteriors", figure, "The posterior from one value of Ψ, under each model.")
