"""The figures of a `calibration` analysis."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import xarray as xr

from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.figures import style
from climweigh.figures.distributions import RANGES, draw_ranges
from climweigh.figures.parameters import (
    PROFILE,
    across_variants,
    legend_lines,
    name_of,
    region,
    surface,
)
from climweigh.figures.style import Drawing, letter, panels

COLOURS = {"objective": style.RED, "profile": style.SKY, "uniform": style.BLUE}


def draw(result: Result) -> Iterator[Drawing]:
    """The marginals, the joint regions, the conversion factor and the variants."""
    arrays, parameters = (
        result.arrays["calibration"],
        result.rows("estimates", variant="", method="uniform"),
    )
    yield _marginals(result, arrays, parameters)
    if len(parameters) > 1:
        yield _joint(arrays, parameters)
        yield _factor(arrays, parameters)
    yield from across_variants(result, COLOURS)


def _marginals(result: Result, arrays: xr.Dataset, parameters: list[Row]) -> Drawing:
    count = len(parameters)
    width = max(style.NARROW, 2.4 * count)
    figure, axes = panels(2, count, width=width, height=3.9, sharex="col", height_ratios=[2, 1])
    published = [entry for entry in result.rows("context", variant="") if entry["quantity"]]
    labels = [*COLOURS, *dict.fromkeys(entry["label"] for entry in published)]
    for i, (row, top, bottom) in enumerate(
        zip(parameters, axes[:count], axes[count:], strict=True)
    ):
        x, density = arrays[f"x{i}"], arrays[f"density{i}"]
        top.plot(x, arrays[f"profile{i}"] * density.max(), "--", color=COLOURS["profile"], lw=1.2)
        for method in "uniform", "objective":
            top.plot(x, density.loc[method], color=COLOURS[method])
        top.set(title=letter(i), ylim=(0, None))
        where = {"variant": "", "quantity": row["quantity"]}
        bars = {entry["label"]: entry["values"] for entry in result.rows("context", **where)}
        bars |= {one["method"]: one for one in result.rows("estimates", **where)}
        tints = [COLOURS.get(label, style.BLACK) for label in labels]
        draw_ranges(bottom, [bars.get(label, {}) for label in labels], labels, tints)
        bottom.tick_params(labelleft=i == 0)
        bottom.set_xlabel(name_of(row, 24))
        low, high = bottom.dataLim.intervalx
        margin = 0.15 * (high - low)
        if margin > 0:
            bottom.set_xlim(max(low - margin, min(x[0], low - margin / 5)), high + margin / 2)
    axes[0].set_ylabel("Probability density")
    caption = (
        "Each parameter's posterior under the objective and the uniform prior. The dashed line is "
        f"the profile likelihood, scaled to the same height. {RANGES} {PROFILE}"
    )
    return Drawing("marginals", figure, caption)


def _joint(arrays: xr.Dataset, parameters: list[Row]) -> Drawing:
    pairs = list(combinations(range(len(parameters)), 2))
    columns = min(len(pairs), 3)
    rows = -(-len(pairs) // columns)
    figure, axes = panels(
        rows, columns, width=max(style.NARROW, 2.4 * columns), height=0.6 + 2.4 * rows
    )
    tints = {method: COLOURS[method] for method in ("objective", "uniform")}
    for index, ((i, j), one) in enumerate(zip(pairs, axes, strict=False)):
        x, y = arrays[f"x{i}"].values, arrays[f"x{j}"].values
        for method, tint in tints.items():
            density = arrays[f"density{i}_{j}"].loc[method].values
            for share, width in (0.5, 1.8), (0.9, 0.9):
                region(one, x, y, density, share, colors=tint, linewidths=width)
        one.set(xlabel=name_of(parameters[i], 26), ylabel=name_of(parameters[j], 26))
        one.set_title(letter(index))
    for spare in axes[len(pairs) :]:
        spare.remove()
    figure.legend(handles=legend_lines(tints), loc="outside upper right", ncols=2)
    caption = (
        "The smallest regions that hold 50% (thick) and 90% (thin) of each pair's posterior, the "
        "other parameters integrated out. A region that is open runs into the grid's end."
    )
    return Drawing("joint", figure, caption)


def _factor(arrays: xr.Dataset, parameters: list[Row]) -> Drawing:
    figure, (axes,) = panels(width=5.6)
    x, y = np.asarray(arrays.x0), np.asarray(arrays.x1)
    surface(axes, x, y, arrays.factor.values, "Conversion factor, relative to its peak")
    density = arrays.density0_1.loc["objective"].values
    region(axes, x, y, density, 0.9, colors="white", linewidths=1.2)
    axes.set(xlabel=name_of(parameters[0]), ylabel=name_of(parameters[1]))
    at = f", at {where}" if (where := arrays.factor.attrs.get("comment")) else ""
    caption = (
        f"The factor that converts the density of the whitened data to one of the parameters{at}. "
        "It acts as a noninformative prior. The white line holds 90% of the objective posterior."
    )
    return Drawing("factor", figure, caption)
