"""The figure of a `comparison` analysis."""

from collections.abc import Iterator

import numpy as np

from climweigh.core.result import Result
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.style import BLACK, Drawing, axis_label, colour, panels

MARKERS = "Ds^vP*X"


def draw(result: Result) -> Iterator[Drawing]:
    """A row for each sample: its range, its values beneath, and the observations above."""
    rows = result.rows("estimates", variant="")
    labels = [row["method"] for row in rows]
    samples = [result.rows("samples", variant="", method=label)[0]["values"] for label in labels]
    colours = [colour(label, place) for place, label in enumerate(labels)]
    figure, (axes,) = panels(height=0.55 * len(rows) + 1)
    counted = [f"{label} (n = {len(one)})" for label, one in zip(labels, samples, strict=True)]
    draw_ranges(axes, rows, counted, colours)
    for place, (values, tint) in enumerate(zip(samples, colours, strict=True)):
        axes.plot(values, np.full(len(values), place + 0.24), "|", color=tint, ms=6, alpha=0.7)
    observed = result.rows("observed", variant="")
    for number, product in enumerate(dict.fromkeys(row["product"] for row in observed)):
        own = [row for row in observed if row["product"] == product]
        places = [labels.index(row["method"]) - 0.24 for row in own]
        marker = MARKERS[number % len(MARKERS)]
        values = [row["value"] for row in own]
        axes.plot(values, places, marker, color=BLACK, mfc="none", ms=4.5, label=product)
    if observed:
        figure.legend(loc="outside upper right", ncols=4)
    axes.set_xlabel(axis_label(rows[0]["quantity"], rows[0]["units"], 70))
    caption = f"Each sample's n values as ticks, and their spread with one vote per model. {RANGES}"
    yield Drawing("comparison", figure, caption + " Open symbols are observed." * bool(observed))
