"""Functions of two parameters: a prior's surface, and the regions of a posterior."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from pydantic import Field

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.figures import style
from climweigh.figures.simulators import parameter_value, power_of_ten
from climweigh.figures.style import CYCLE, Drawing, axis_label, letter, panels
from climweigh.sensitivity.parameters import Parameter
from climweigh.sensitivity.prior_surface import PriorSurface

CUTS = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)  # the default places of the cuts, as shares of the range


def region(axes: Axes, x: Array, y: Array, density: Array, share: float, **style: Any) -> None:
    """Outline the smallest region that holds this share of a density (x, y) on an even grid."""
    ordered = np.sort(density, axis=None)[::-1]
    level = ordered[np.searchsorted(np.cumsum(ordered), share * ordered.sum())]
    if density.min() < level < density.max():
        i, j = (_around(density >= level, axis) for axis in (1, 0))
        axes.contour(x[i], y[j], density[i, j].T, [level], **style)


def _around(inside: Array, axis: int) -> slice:
    """The part of the other axis that a region takes up, and a margin."""
    first, last = np.flatnonzero(inside.any(axis=axis))[[0, -1]]
    return slice(max(first - 2, 0), last + 3)


def prior_surface(
    surface: PriorSurface,
    parameters: Mapping[str, Parameter],
    name: str,
    *,
    cuts: Annotated[list[float], Field(max_length=len(CYCLE))] | None = None,
) -> Drawing:
    """The prior as a map, and along the first parameter at the values `cuts` of the second."""
    (first, x), (second, y) = surface.axes.items()
    for cut in cuts or ():
        if not y[0] <= cut <= y[-1]:
            raise ClimweighError(f"`cuts` has {cut:g}. Choose {second} from {y[0]:g} to {y[-1]:g}.")
    places = cuts or y[0] + np.ptp(y) * np.array(CUTS)
    columns = sorted({int(np.abs(y - place).argmin()) for place in places})
    across, up = (_with_symbol(key, parameters[key]) for key in surface.axes)
    figure, (left, right) = panels(1, 2, height=3.5, width_ratios=[1.15, 1])
    lowest = _shade(left, x, y, surface.prior)
    region(left, x, y, surface.posterior, 0.9, colors=style.RED, linewidths=1.4)
    left.set(xlabel=across, ylabel=up, title=letter(0, "The prior, relative to its peak"))
    tints = colormaps["viridis"](np.linspace(0, 0.85, len(columns)))  # in the order of the values
    for tint, column in zip(tints, columns, strict=True):
        label = parameter_value(second, y[column], parameters[second])
        right.plot(x, surface.prior[:, column], color=tint, label=label)
    lowest = max(lowest, _lowest_power(surface.prior[:, columns]))
    right.set(yscale="log", xlim=x[[0, -1]], ylim=(10.0**lowest, 1.5), xlabel=across)
    for axes in left, right:
        axes.locator_params(axis="x", nbins=8, steps=[1, 2, 5, 10])
    powers = range(lowest, 1)
    right.set_yticks([10.0**power for power in powers], [power_of_ten(power) for power in powers])
    right.minorticks_off()
    right.grid(axis="y", color="0.92")
    right.set(ylabel="Prior, relative to its peak", title=letter(1, "Cuts through it"))
    figure.legend(loc="outside upper right", ncols=min(-(-len(columns) // 2), 4))
    for point, height in zip(surface.marked, surface.heights(), strict=True):
        left.plot(*point, "o", color="white", mec="black", ms=4, clip_on=False, zorder=4)
        box = {"fc": "white", "ec": "none", "pad": 1, "alpha": 0.85}
        text = f"{height.value:.2g}"
        # Well away from the dot and towards the middle, lest it hide the posterior's outline.
        offset = np.where(point < np.array([x.mean(), y.mean()]), 1, -1) * [12, 26]
        look: Any = {"size": 7, "ha": "center", "va": "center", "bbox": box}
        leader = {"arrowstyle": "-", "color": "white", "lw": 0.7}
        left.annotate(
            text, point, tuple(offset), textcoords="offset points", arrowprops=leader, **look
        )
    i, j = np.unravel_index(np.nanargmax(surface.prior), surface.prior.shape)
    peak, fixed = (
        " and ".join(parameter_value(key, value, parameters[key]) for key, value in one.items())
        for one in ({first: x[i], second: y[j]}, surface.at)
    )
    caption = (
        f"{name}{f', with {fixed}' if fixed else ''}. It is high where the simulated observations "
        f"change fast with the parameters, and peaks at {peak}. The red line on the map holds 90% "
        f"of the posterior{', and dots give the prior at chosen points' * bool(surface.marked)}."
    )
    table = {first: np.repeat(x, len(y)), second: np.tile(y, len(x))}
    table |= {"prior / peak": surface.prior.ravel(), "posterior density": surface.posterior.ravel()}
    return Drawing(figure, caption, pd.DataFrame(table))


def _with_symbol(key: str, parameter: Parameter) -> str:
    """An axis label that also gives the parameter's key, by which the legend names it.

    >>> _with_symbol("S", Parameter(value=3, label="Sensitivity", units="K"))
    'Sensitivity, S (K)'
    """
    return axis_label(f"{parameter.label}, {key}" if parameter.label else key, parameter.units, 38)


def _lowest_power(values: Array) -> int:
    """The power of ten at which a scale of these values starts."""
    return int(np.clip(np.floor(np.log10(np.nanmin(values) + 1e-300)), -5, -1))


def _shade(axes: Axes, x: Array, y: Array, values: Array) -> int:
    """Shade a function (x, y) whose peak is 1 on a log scale, and give its lowest power of ten."""
    lowest = _lowest_power(values)
    levels = np.logspace(lowest, 0, -4 * lowest + 1)
    shown = np.maximum(values, levels[0] * 0.99).T
    shades = axes.contourf(x, y, shown, levels, norm=LogNorm(), cmap="cividis", extend="min")
    axes.set(xlim=x[[0, -1]], ylim=y[[0, -1]])
    assert axes.figure
    powers, bar = range(lowest, 1), axes.figure.colorbar(shades, ax=axes)
    bar.set_ticks(
        [10.0**power for power in powers], labels=[power_of_ten(power) for power in powers]
    )
    bar.minorticks_off()
    return lowest
