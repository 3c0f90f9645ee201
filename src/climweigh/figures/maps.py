"""Maps of unweighted and weighted fields, with the edge of the sea ice."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from climweigh.core.types import Array
from climweigh.core.units import is_temperature
from climweigh.figures.globe import CellLattice, Map
from climweigh.figures.style import BLACK, BLUE, Drawing, axis_label, letter, panels
from climweigh.methods.votes import Equal

EDGE = 15.0  # per cent of ice cover
EDGE_LOOKS = ((BLACK, "-"), (BLUE, "-"), (BLACK, "--"), (BLUE, "--"))
OBSERVED_LOOK = {
    "color": "#F0E442",
    "lw": 1.2,
    "path_effects": [withStroke(linewidth=2.2, foreground="0.2")],
}
HALO = [withStroke(linewidth=2.0, foreground="white")]
#: A field, what is subtracted from it, and the name of the remainder.
View = tuple[xr.Dataset, xr.DataArray | float, str]


def maps(name: str, views: list[View], ice: list[xr.Dataset], method: str) -> Drawing:
    """A row for each field: unweighted, by the method, and their difference."""
    charts = [Map(CellLattice(field)) for field, _, _ in views]
    methods = list(dict.fromkeys([Equal.name, method]))
    columns = 2 * len(methods) - 1
    heights = [2.25 * min(chart.aspect, 1.4) + 1.2 for chart in charts]
    figure, axes = panels(
        len(views),
        columns,
        width=2.4 * max(columns, 1.5),
        height=sum(heights) + 0.4 * bool(ice),
        height_ratios=[height - 1.1 for height in heights],
    )
    legend: dict[str, Line2D] = {}
    for row, ((field, origin, label), chart) in enumerate(zip(views, charts, strict=True)):
        own, units = axes[row * columns : (row + 1) * columns], field.attrs["units"]
        values = [(_centre(field, one) - origin).values for one in methods]
        look = _colours(np.array(values), field, signed="observed" in field)
        for panel, one, shown in zip(own, methods, values, strict=False):
            mesh = chart.fill(panel, shown, **look)
            for text, lines, style in _edges(field, ice, one):
                chart.trace(panel, lines, **style)
                legend[text] = Line2D([], [], **style)
        _bar(mesh, own[: len(methods)], axis_label(label, units, 30 * len(methods)))
        if columns > 1:
            change = values[1] - values[0]
            mesh = chart.fill(own[2], change, **_colours(change, field, signed=True))
            _bar(mesh, own[2:], axis_label("Difference", units))
        for column, title in enumerate(["unweighted", method, f"{method} − unweighted"][:columns]):
            own[column].set_title(letter(row * columns + column, title))
    caption = f"Ensemble means. {charts[0].describe()}".strip()
    if any("observed" in field for field, _, _ in views):
        caption += " A bias is the models' mean less the observations."
    if legend:
        figure.legend(legend.values(), legend, loc="outside upper center", ncols=3)
        caption += f" An ice edge is where the mean ice cover is {EDGE:g}%."
    return Drawing(name, figure, f"{caption} Coasts are from Natural Earth.")


def _centre(field: xr.Dataset, method: str) -> xr.DataArray:
    """The mean, or the median of a distribution that has none."""
    one = field.sel({"method": method}, drop=True)
    return one.expected.fillna(one.quantiles.sel(level=0.5, drop=True))


def _colours(values: Array, field: xr.Dataset, *, signed: bool) -> dict[str, Any]:
    """Steps that span nearly all values: about zero for a difference, or if both signs occur."""
    low, high = np.nanquantile(values, [0.01, 0.99]) if np.isfinite(values).any() else (0, 0)
    warm = is_temperature(field.attrs["units"].partition("/")[0])
    if signed or low < 0 < high:
        low, high = np.array([-1, 1]) * (max(-low, high) or 1)
        name = "RdBu_r" if warm else "BrBG"
    else:
        name = "YlOrRd" if warm and high > 0 else "viridis"
    steps = MaxNLocator(10, symmetric=low == -high).tick_values(low, high)
    return {"cmap": name, "norm": BoundaryNorm(steps, 256, extend="both")}


def _bar(mesh: Any, axes: list[Axes], label: str) -> None:
    shape = {"aspect": 16 * len(axes), "shrink": 0.9, "pad": 0.03}
    bar = mesh.figure.colorbar(mesh, ax=axes, location="bottom", label=label, **shape)
    steps = mesh.norm.boundaries
    every = 1 if len(axes) > 1 or len(steps) < 6 else 2
    bar.set_ticks(steps[len(steps) // 2 % every :: every])
    bar.ax.tick_params(labelsize=7)


def _edges(
    field: xr.Dataset, ice: list[xr.Dataset], method: str
) -> Iterator[tuple[str, list[Array], dict[str, Any]]]:
    """The ice edges of the same season whose years overlap the field's period or baseline."""
    spans = [field.attrs[key] for key in ("period", "baseline") if key in field.attrs]
    for index, cover in enumerate(ice):
        period = cover.attrs.get("period")
        if cover.attrs["season"] != field.attrs["season"] or period is None:
            continue
        if not any(first <= period[1] and period[0] <= last for first, last in spans):
            continue
        grid, years = CellLattice(cover), f"{period[0]}–{period[1]}"
        level = EDGE if cover.attrs["units"] == "%" else EDGE / 100
        if "observed" in cover and "observed" in field:
            lines = grid.contours(cover.observed.values, level)
            yield f"observed ice edge, {years}", lines, OBSERVED_LOOK
        tint, dashes = EDGE_LOOKS[index % len(EDGE_LOOKS)]
        style = {"color": tint, "ls": dashes, "lw": 1.1, "path_effects": HALO}
        yield f"ice edge, {years}", grid.contours(_centre(cover, method).values, level), style
