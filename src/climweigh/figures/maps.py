"""Maps of a field, unweighted beside constrained: its median, its range and its sign."""

from collections.abc import Iterator
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke

from climweigh.core.types import Array
from climweigh.diagnostics.conversion import LEVELS
from climweigh.figures.axes import dated_name, quantity_label
from climweigh.figures.colours import Scale, in_round_units, palette, scale_of
from climweigh.figures.layers import (
    BOUNDS,
    HATCH,
    THIN_HATCH,
    CellLattice,
    GridLayer,
    Layer,
    RegionLayer,
)
from climweigh.figures.names import method_name
from climweigh.figures.style import (
    BLACK,
    BLUE,
    NARROW,
    WIDE,
    Drawing,
    axis_label,
    is_cramped,
    letter,
    make_room,
    panels,
    size_of,
)
from climweigh.methods.votes import Equal
from climweigh.sources.outlines import outlines_of

AGREED = 0.8  # the probability on one side of zero at which the sign is agreed, as in IPCC AR6
ROUNDING = 1e-9  # so that eight of ten equal votes are 80%
FLAT = 0.68  # maps with less height over width are drawn two abreast, and not three
WIDTH = "Width of the 5–95% range"  # its scale starts at zero, lest a small change look large
EDGE = 15.0  # per cent of ice cover
EDGE_LOOKS = ((BLACK, "-"), (BLUE, "-"), (BLACK, "--"), (BLUE, "--"))
OBSERVED_LOOK = {
    "color": "#F0E442",
    "lw": 1.2,
    "path_effects": [withStroke(linewidth=2.2, foreground="0.2")],
}
HALO = [withStroke(linewidth=2.0, foreground="white")]


def maps(
    field: xr.Dataset,
    method: str,
    ice: list[xr.Dataset],
    scenario: str = "",
    *,
    centre: Literal["median", "mean"] = "median",
    spread: bool = True,
    letters: Literal["each", "first"] = "each",
) -> Drawing:
    """A field's centre and the width of its range, unweighted and by a method, and what it changes.

    An observed field is drawn as its bias. `ice` are fields of ice cover, whose edges are added.
    Without `spread` the widths are left out, and `letters` says which of the maps have a letter.
    """
    layer = GridLayer(field) if "south" in field.coords else RegionLayer(outlines_of(field))
    methods = list(dict.fromkeys([Equal.name, method]))
    low, middle, high = (
        field.quantiles.sel({"method": methods, "level": level}).values
        for level in (0.05, 0.5, 0.95)
    )
    if centre == "mean":
        middle = np.array([_mean(field, one).values for one in methods])
    units, biased = field.attrs["units"], "observed" in field
    label = quantity_label(
        {"long_name": dated_name(field.attrs)}, "" if biased else scenario, units=False
    )
    middle, width = middle - (field.observed.values if biased else 0), high - low
    signed = biased or is_change(field)
    figure, axes = _panels(layer.view.aspect, len(methods), spread=spread)
    figure.suptitle(
        axis_label(label, "", 44 if is_cramped() else 85 if len(methods) > 1 else 50), size=9.5
    )
    name, colours = centre.title() + " bias" * biased, palette(field.attrs, signed=signed)
    _paint(layer, axes[0, :2], middle, name, units, colours, signed)
    if spread:
        _paint(layer, axes[1, :2], width, WIDTH, units, "Purples", False)
    titles = ["unweighted", *map(method_name, methods[1:])]
    if len(methods) > 1:
        shift, colours = np.diff(middle, axis=0), palette(field.attrs, signed=True)
        _paint(layer, axes[0, 2:], shift, f"Shift of the {centre}", units, colours, True)
        if spread:
            ratio = width[1:] / np.where(width[0] > ROUNDING * np.nanmax(width), width[0], np.nan)
            _paint(layer, axes[1, 2:], 100 * (ratio - 1), "Change in width", "%", "PuOr", True)
        titles.append("difference")
    title_of = dict(zip(axes.ravel(), titles * len(axes), strict=True))
    if spread and len(methods) > 1:
        title_of |= {axes[0, 2]: f"shift of the {centre}", axes[1, 2]: "change in width"}
    for index, panel in enumerate(one for one in figure.axes if one in title_of):
        layer.view.frame(panel, is_first=not index)
        is_lettered = letters == "each" or not index
        title = letter(index, title_of[panel]) if is_lettered else title_of[panel]
        panel.set_title(title, y=1, pad=4 if letters == "each" else None)
    legend: dict[str, Any] = {}
    caption = f"{label}: the {centre}" + " and the width of the 5–95% range" * spread
    if len(methods) > 1:
        caption += f", unweighted and with the {titles[1]}, and the second less the first"
        caption += ", which for the width is in per cent of the first" * spread
    caption += "."
    if len(methods) > 1 and centre == "median":
        caption += _against_the_mean(field, methods, middle)
    if biased:
        caption += f" A bias is the models' {centre} less the observations."
    elif signed:
        shares = [agreement(field.sel({"method": one})) for one in methods]
        for panel, share in zip(axes[0], shares, strict=False):
            layer.hatch(panel, share, AGREED - ROUNDING)
        if (np.array(shares) < AGREED - ROUNDING).any():
            with mpl.rc_context(THIN_HATCH):
                legend["sign not agreed"] = Patch(**dict[str, Any](HATCH, lw=0.4))
            caption += f" Hatching marks less than {AGREED:.0%} of the probability on one side"
        else:
            caption += f" Everywhere, at least {AGREED:.0%} of the probability is on one side"
        caption += " of zero."
    inches = 0.85 * size_of(figure)[0] / axes[0, 0].get_gridspec().ncols
    if explained := layer.name(axes[0, 0], inches):
        caption += f" {'; '.join(explained)}."
    for panel, one in zip(axes[0], methods, strict=False):
        for text, lines, style in _edges(field, ice, one):
            layer.view.trace(panel, lines, **style)
            legend[text] = Line2D([], [], **style)
    if any("ice edge" in text for text in legend):
        caption += f" An ice edge is where the mean ice cover is {EDGE:g}%."
    if legend:
        _legend(figure, legend)
    caption += f" {layer.describe()} Any grey area has no value. {layer.view.describe()}"
    return Drawing(figure, caption, _table(field, methods))


def _against_the_mean(field: xr.Dataset, methods: list[str], medians: Array) -> str:
    """A caution, if in most places the median moves one way and the mean the other."""
    means = field.expected.sel({"method": methods}).values
    known = np.isfinite([*medians, *means]).all(axis=0)
    if not known.any():
        return ""
    median, mean = ((one[1] > one[0])[known].mean() for one in (medians, means))
    if (median > 0.5) == (mean > 0.5) or abs(median - mean) < 0.25:
        return ""
    return (
        f" The median rises in {median:.0%} of the places, but the mean in {mean:.0%}, because the "
        "models' values are skewed. So the area's average may move the other way than this map."
    )


def _table(field: xr.Dataset, methods: list[str]) -> pd.DataFrame:
    """A row for each method and each cell or region, with all that the maps are drawn from."""
    if "south" in field.coords:
        place = {edge: field[edge].values for edge in BOUNDS}
    else:
        place = {"region": field.cell.values}
    tables = []
    for method in methods:
        one = field.sel({"method": method})
        columns = {"method": method, **place, "units": field.attrs["units"]}
        columns["mean"] = one.expected.values
        for name, level in ("p05", 0.05), ("p50", 0.5), ("p95", 0.95):
            columns[name] = one.quantiles.sel(level=level).values
        if "observed" in field:
            columns["observed"] = field.observed.values
        elif is_change(field):
            columns["agreement"] = agreement(one)
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def is_change(field: xr.Dataset) -> bool:
    """Whether a field's sign has a meaning, as that of a change or a trend has."""
    if "baseline" in field.attrs or field.attrs.get("statistic") == "trend":
        return True
    return field.attrs.get("temperatures") != LEVELS and bool((field.quantiles < 0).any())


def agreement(summary: xr.Dataset) -> Array:
    """The probability of the likeliest of a gain, a loss, and exactly no change."""
    above, below = summary.above_zero.values, summary.below_zero.values
    return np.asarray(np.max([above, below, 1 - above - below], axis=0))


def _panels(aspect: float, methods: int, *, spread: bool) -> tuple[Any, Any]:
    """A figure, and its axes by (centre or width, method and then their difference)."""
    if not spread:
        count, side = (3, 1.95) if methods > 1 else (1, 3.1)
        height = side * min(aspect, 1.5) + 1.18
        figure, axes = panels(1, count, width=WIDE if methods > 1 else NARROW, height=height)
        return figure, axes[None]
    if methods == 1:
        figure, axes = panels(1, 2, height=3.1 * min(aspect, 1.4) + 1.6)
        return figure, axes[:, None]
    if aspect >= FLAT:
        figure, axes = panels(2, 3, height=2 * (1.95 * min(aspect, 1.5) + 0.95) + 0.25)
        return figure, axes.reshape(2, 3)
    figure, axes = panels(3, 2, height=3 * (0.44 * WIDE * aspect + 0.9) + 0.5)
    return figure, axes[[[0, 1, 4], [2, 3, 5]],]


def _paint(
    layer: Layer, axes: Any, values: Array, label: str, units: str, colours: str, signed: bool
) -> None:
    """Colour each panel by its row of `values` (panel, cell), on one scale with a colour bar."""
    factor, units = in_round_units(values, units)
    scale = scale_of(values / factor, colours, signed=signed, from_zero=label == WIDTH)
    for panel, own in zip(axes, values / factor, strict=True):
        layer.fill(panel, own, scale)
    _bar(scale, list(axes), axis_label(label, units, 34 * len(axes)))


def _bar(scale: Scale, axes: list[Axes], label: str) -> None:
    abreast = axes[0].get_gridspec().ncols  # type: ignore[union-attr]
    shape: Any = {"aspect": 54 * len(axes) / abreast, "shrink": 0.8, "pad": 0.03}
    shown = ScalarMappable(scale.norm, scale.colours)
    bar = axes[0].figure.colorbar(shown, ax=axes, location="bottom", extend=scale.beyond, **shape)
    every = -(-len(scale.steps) * abreast // (16 * len(axes)))
    ticks = scale.steps[abs(scale.steps).argmin() % every :: every].round(10) + 0.0
    bar.set_ticks(list(ticks), labels=[f"{tick:g}".replace("-", "−") for tick in ticks])
    bar.minorticks_off()
    bar.set_label(label, size=8, labelpad=2)
    bar.ax.tick_params(labelsize=7, length=2)


def _legend(figure: Any, entries: dict[str, Any]) -> None:
    """Put the legend under the title, and add empty lines to the title to make room for it."""
    columns = 1 if is_cramped() else 4
    title, rows = figure.get_suptitle(), -(-len(entries) // columns)
    figure.suptitle(title + "\n " * rows, size=9.5, linespacing=1.4)
    make_room(figure, 0.22 * rows)
    top = 1 - (0.03 + 0.17 * (title.count("\n") + 1)) / size_of(figure)[1]
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, top), "borderaxespad": 0}
    figure.legend(
        entries.values(), entries, ncols=columns, columnspacing=1.2, fontsize=7.5, **place
    )


def _mean(field: xr.Dataset, method: str) -> xr.DataArray:
    """The mean, or the median of a distribution that has none."""
    one = field.sel({"method": method}, drop=True)
    return one.expected.fillna(one.quantiles.sel(level=0.5, drop=True))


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
        yield (
            f"modelled ice edge, {years}",
            grid.contours(_mean(cover, method).values, level),
            style,
        )
