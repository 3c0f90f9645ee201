"""The figures that show whether a constraint is real."""

from collections.abc import Iterator

import numpy as np

from climweigh.core.result import Result
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.skill import predicted_against_true, ranking
from climweigh.figures.style import BLACK, GREY, Drawing, axis_label, colour, panels

MOST_LABELLED = 40  # variants


def hindcast(result: Result) -> Iterator[Drawing]:
    """Each method's prediction of a part of the real record."""
    if not (rows := result.rows("hindcast", variant="")):
        return
    figure, (axes,) = panels(width=5.6, height=0.24 * len(rows) + 1.2)
    methods = [row["method"] for row in rows]
    draw_ranges(axes, rows, methods, [colour(method) for method in methods])
    observed = np.array(rows[0]["observed"])
    axes.axvline(observed.mean(), color=BLACK, lw=1.2, label="observed", zorder=1)
    if len(observed) > 1:
        label = f"range of {len(observed)} products"
        axes.axvspan(observed.min(), observed.max(), color=BLACK, alpha=0.12, lw=0, label=label)
    axes.set_xlabel(axis_label(rows[0]["label"], rows[0]["units"], 70))
    figure.legend(loc="outside upper center", ncols=2)
    caption = f"The hindcast: what each method predicts from the earlier record alone. {RANGES}"
    yield Drawing("hindcast", figure, caption)


def variants(result: Result) -> Iterator[Drawing]:
    """The headline estimate under every setting that has the main setting's units."""
    rows = result.rows("estimates", headline=True)
    rows = [row for row in rows if row["units"] == rows[0]["units"]]
    if len(rows) < 2:
        return
    main, labelled = rows[0], len(rows) <= MOST_LABELLED
    labels = [row["variant"].removeprefix("diagnostics.") or "main setting" for row in rows]
    methods = list(dict.fromkeys(row["method"] for row in rows))
    height = 0.3 * min(len(rows), MOST_LABELLED) + 1.2
    figure, (axes,) = panels(height=height)
    draw_ranges(axes, rows, labels, [colour(row["method"]) for row in rows])
    if not labelled:
        axes.set_yticks([0], ["main setting"])
    axes.axvline(main["p50"], color=GREY, lw=0.8, ls="--", zorder=1)
    for method in methods:
        axes.plot([], [], color=colour(method), lw=5, label=method)
    figure.legend(loc="outside upper right", ncols=len(methods))
    same = all(row["label"] == main["label"] for row in rows)
    axes.set_xlabel(axis_label(main["label"] if same else "Each setting's target", main["units"]))
    order = "" if labelled else ", in the order of the report's table"
    caption = f"The headline estimate under every setting{order}. {RANGES}"
    yield Drawing("variants", figure, f"{caption} The dashed line is the main setting's median.")


PAINTERS = (ranking, predicted_against_true, hindcast, variants)
