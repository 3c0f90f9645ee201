"""Unweighted and weighted fields: the bias where a field is observed, and otherwise its value."""

import json
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.ticker import MaxNLocator

from climweigh.constraint.outcome import ConstraintOutcome, is_projection
from climweigh.diagnostics.conversion import LEVELS
from climweigh.figures.axes import (
    dated_name,
    grid_shape,
    quantity_label,
    separate_rows,
    stop_at_zero,
)
from climweigh.figures.colours import ICE_COVER, in_round_units
from climweigh.figures.names import method_name
from climweigh.figures.style import (
    BLACK,
    WIDE,
    Drawing,
    Offer,
    colour,
    in_data,
    letter,
    of_quantity,
    panels,
)
from climweigh.sources.region_names import full_name

MOST_FIELDS = 3  # in one figure
MOST_REGIONS = 12  # whose series are drawn
DRAWN_TRAJECTORIES = 5


def spatial_fields(outcome: ConstraintOutcome) -> dict[str, xr.Dataset]:
    """The targets that have a value for each region or cell, in the study's order."""
    fields = outcome.fields().items()
    return {name: field for name, field in fields if field.expected.dims == ("method", "cell")}


def draw(outcome: ConstraintOutcome) -> Iterator[Offer]:
    """Maps of gridded fields, and charts of those that are by region or by year."""
    every, scenario = outcome.fields().values(), outcome.headlines[0].scenario
    summaries = [one for one in every if is_projection(one.expected.isel({"method": 0}))]
    for number, field in enumerate(one for one in summaries if "year" in one.dims):
        methods = [one for one in outcome.drawn[:2] if one in field["method"]]
        yield _offer("projection", field, number, partial(_by_year, field, methods, scenario))
    found = list(spatial_fields(outcome).values())
    shown = [one for one in outcome.drawn if all(one in field["method"] for field in found)]
    gridded = [field for field in found if "south" in field.coords]
    outlined = [field for field in found if field.attrs.get("outlines")]
    if gridded or outlined:
        from climweigh.figures.maps import maps  # which loads shapely

        for number, field in enumerate(outlined):
            yield _offer(
                "regions-map", field, number, partial(maps, field, shown[:2][-1], [], scenario)
            )
        ice = [field for field in gridded if _is_ice_cover(field)]
        for method in shown[1:] or shown:
            for number, field in enumerate([x for x in gridded if not _is_ice_cover(x)] or ice):
                offer = _offer(
                    f"maps-{method}", field, number, partial(maps, field, method, ice, scenario)
                )
                yield replace(offer, is_main=offer.is_main and method in shown[:2])
    for number, group in enumerate(_groups([f for f in found if "south" not in f.coords])):
        yield _offer("regions", group[0], number, partial(_by_region, group, shown, scenario))


def _offer(kind: str, field: xr.Dataset, number: int, draw: Callable[[], Drawing]) -> Offer:
    return Offer(of_quantity(kind, field.attrs["name"], number), draw, is_main=not number)


def departure(field: xr.Dataset) -> tuple[xr.DataArray | float, str]:
    """What to subtract from a field before it is drawn, and what to call the remainder."""
    name = dated_name(field.attrs)
    return (field.observed, f"{name}: bias") if "observed" in field else (0.0, name)


def _is_ice_cover(field: xr.Dataset) -> bool:
    level = field.attrs["statistic"] == "mean" and field.attrs["temperatures"] == LEVELS
    return bool(level and field.attrs["variable"] in ICE_COVER)


def _name(field: xr.Dataset, label: object) -> str:
    """A region's full name. The labels of a user's own polygons or table stay as they are."""
    published = json.loads(field.attrs.get("outlines", "{}")).get("regions")
    return full_name(str(label)) if published else str(label)


def _groups(items: list[Any]) -> list[list[Any]]:
    return [items[start : start + MOST_FIELDS] for start in range(0, len(items), MOST_FIELDS)]


def _by_year(field: xr.Dataset, methods: list[str], scenario: str) -> Drawing:
    """A target that is a series, with a panel for each region."""
    space = [dim for dim in field.expected.dims if dim not in ("method", "year")]
    regions = field[space[0]].values if space else [""]
    count = min(len(regions), MOST_REGIONS)
    rows, columns = grid_shape(count)
    figure, axes = panels(rows, columns, height=1.4 + 1.9 * rows, sharex=True, sharey=True)
    for index, (panel, region) in enumerate(zip(axes, regions[:count], strict=False)):
        own = field.isel(dict.fromkeys(space, index))
        for method in methods:
            low, median, high = own.quantiles.loc[method, [0.05, 0.5, 0.95]].values
            band = in_data(f"{method_name(method)}, 5–95%")
            panel.fill_between(
                own.year, low, high, color=colour(method), alpha=0.25, lw=0, label=band
            )
            panel.plot(own.year, median, color=colour(method), label=method_name(method))
            if "trajectories" in own and own.trajectories.loc[method].notnull().any():
                some = own.trajectories.loc[method][:DRAWN_TRAJECTORIES].T
                thin: dict[str, Any] = {"lw": 0.4, "alpha": 0.7, "label": in_data("a trajectory")}
                lines = panel.plot(own.year, some, color=colour(method), **thin)
                lines[0].set_label("some of its trajectories")
        if "observed" in own:
            panel.plot(own.year, own.observed, color=BLACK, lw=1, label="observed")
        title = _name(field, region)
        panel.set_title(letter(index, textwrap.fill(title, 28)) if count > 1 else title)
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        if index % columns == 0:
            panel.set_ylabel(quantity_label(field.attrs, scenario, 28))
        if index + columns >= count:
            panel.set_xlabel("Year")
            panel.tick_params(labelbottom=True)
    stop_at_zero(axes[:count])
    for unused in axes[count:]:
        unused.remove()
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    name = quantity_label(field.attrs, scenario, units=False)
    caption = f"{name}, year by year. Thick lines are medians, and bands are 5–95% ranges."
    if count < len(regions):
        caption += f" These are the first {count} regions; projections.csv has all {len(regions)}."
    return Drawing(figure, caption)


def _by_region(group: list[xr.Dataset], methods: list[str], scenario: str) -> Drawing:
    most = max(field.sizes["cell"] for field in group)
    height = min(9.5, 1.5 + 0.13 * most * (len(methods) + 0.5))
    figure, axes = panels(1, len(group), width=min(WIDE, 2.4 + 3 * len(group)), height=height)
    names_in_full, tables = [], []
    for index, (panel, field) in enumerate(zip(axes, group, strict=True)):
        origin, label = departure(field)
        factor, units = in_round_units((field.quantiles - origin).values, field.attrs["units"])
        names = [_name(field, one) for one in field.cell.values]
        for order, method in enumerate(methods):
            one = field.sel({"method": method})
            y = np.arange(field.sizes["cell"]) + (order - (len(methods) - 1) / 2) * 0.7 / len(
                methods
            )
            low, high = ((one.quantiles.sel(level=at) - origin) / factor for at in (0.05, 0.95))
            panel.hlines(y, low, high, color=colour(method), lw=1.3)
            mean, name = (one.expected - origin) / factor, method_name(method)
            panel.plot(mean, y, "osD"[order], color=colour(method), ms=4, label=name)
            texts = {"quantity": label, "units": units, "method": name, "region": names}
            tables.append(pd.DataFrame(texts | {"mean": mean, "p05": low, "p95": high}))
        if "observed" in field or (field.quantiles.min() < 0 < field.quantiles.max()):
            panel.axvline(0, color=BLACK, lw=0.8, zorder=0)
        if index and field.cell.equals(group[index - 1].cell):
            panel.set_yticks([])
        else:
            panel.set_yticks(range(len(names)), names)
        separate_rows(panel, field.sizes["cell"], 0.5)
        panel.set(ylim=(field.sizes["cell"] - 0.5, -0.5), title=letter(index) * (len(group) > 1))
        named, under = {"long_name": label, "units": units}, "" if "observed" in field else scenario
        panel.set_xlabel(quantity_label(named, under, 66 // len(group) if group[1:] else 44))
        names_in_full.append(quantity_label(named, under, units=False))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    quantities = "; ".join(names_in_full)
    caption = f"{quantities}. Markers are each region's mean, and bars its 5–95% range."
    if any("observed" in field for field in group):
        caption += " A bias is the models' value less the observed one."
    return Drawing(figure, caption, pd.concat(tables))
