"""What figures of sensitivity share: a posterior's curve, its range, and the published values."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from climweigh.core.analysis import AnalysisResult
from climweigh.core.outcome import PERCENTILES, Estimate
from climweigh.figures.densities import LEAST_TAIL, density_curve
from climweigh.figures.distributions import bar_names
from climweigh.figures.published import published_for
from climweigh.figures.style import BLACK, axis_label
from climweigh.sensitivity.evidence import LABELS

SENSITIVITY, DENSITY = axis_label(LABELS["S"], "K"), axis_label("Probability density", "K-1")
STACKED_DENSITY = "Probability\ndensity (K⁻¹)"  # for panels that are too low for one line
AGREES, DIFFERS = "published", "published, and ours differs"
ROW = 0.085  # the usual height of a row of the strip, as a share of the curves'


def draw_posterior(axes: Axes, estimate: Estimate, **look: Any) -> None:
    """An estimate's density, from where it is known out to well beyond its 95% point."""
    assert estimate.distribution
    top = estimate.p95 if np.isfinite(estimate.p95) else 5 * estimate.p50
    look.setdefault("lw", 1.6)
    start = max(0, float(estimate.distribution.quantile(LEAST_TAIL)))
    axes.plot(*density_curve(estimate.distribution, start, max(10.5, 2 * top)), **look)


def mark_published(
    axes: Axes, result: AnalysisResult, rows: Iterable[tuple[float, str, Estimate]]
) -> str:
    """Mark the published percentiles of each (height, variant, estimate). Returns their caption."""
    points: dict[str, list[tuple[float, float]]] = {}
    for height, variant, estimate in rows:
        for entry in published_for(result, variant, estimate):
            for key, value in entry.values.items():
                if key in PERCENTILES:
                    status = entry.status_of(getattr(estimate, key) - value, has_caveat=False)
                    label = DIFFERS if status == "differs" else AGREES
                    points.setdefault(label, []).append((value, height))
    caption = ""
    if AGREES in points:
        axes.plot(*np.transpose(points[AGREES]), "v", color=BLACK, ms=3.2, label=AGREES)
        caption += " Small triangles mark published percentiles."
    if DIFFERS in points:
        axes.plot(*np.transpose(points[DIFFERS]), "X", color=BLACK, ms=5.5, mew=0, label=DIFFERS)
        caption += " A cross marks a published percentile that ours misses."
    return caption.strip()


def draw_strip(
    axes: Axes,
    result: AnalysisResult,
    rows: Sequence[tuple[str, Estimate]],
    tints: Sequence[str],
    *,
    styles: Sequence[str] = (),
    row_height: float = ROW,
) -> str:
    """Beneath the curves, the range of each (variant, estimate). Returns the strip's caption."""
    top = 1.05 * axes.dataLim.ymax
    step = top * row_height
    heights = -step * (1 + np.arange(len(rows)))
    lines = styles or ["-"] * len(rows)
    for height, (variant, one), tint, line in zip(heights, rows, tints, lines, strict=True):
        ends = np.minimum([one.p05, one.p95], 1e4)  # an infinite bound runs off the edge
        wide, _, median = bar_names(", ".join(filter(None, (variant, one.method))), one.percentiles)
        axes.plot(ends, [height] * 2, color=tint, lw=2, ls=line, solid_capstyle="butt", label=wide)
        axes.plot(one.p50, height, "o", color="white", mec=tint, ms=4.5, label=median)
    marks = [(y + 0.34 * step, *row) for y, row in zip(heights, rows, strict=True)]
    published = mark_published(axes, result, marks)
    axes.axhline(0, color="0.8", lw=0.6, zorder=0)
    axes.set_ylim(heights[-1] - 0.6 * step, top)
    ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(0, top)
    axes.set_yticks([tick for tick in ticks if tick <= top])
    return f"Bars beneath the curves are 5–95% ranges, and their dots medians. {published}".strip()
