"""Runs and observations over time, with the unweighted and the constrained range."""

from collections.abc import Iterator

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from climweigh.core.result import Result
from climweigh.figures.style import BLACK, Drawing, colour, label_of, panels


def records(result: Result) -> Iterator[Drawing]:
    """One figure for each target that has a series behind it."""
    for key, record in sorted(result.arrays.items()):
        if not key.startswith("record-"):
            continue
        figure, (axes,) = panels(height=3.6)
        _runs(axes, record)
        for method in map(str, record.method.values):
            low, middle, high = record.quantiles.loc[method, [0.05, 0.5, 0.95]].values
            name = "unweighted" if method == "equal" else f"constrained ({method})"
            axes.fill_between(
                record.year, low, high, color=colour(method), alpha=0.3, lw=0, zorder=2
            )
            axes.plot(record.year, middle, color=colour(method), lw=1.5, label=name, zorder=3)
        if "observed" in record and record.observed.notnull().any():
            names = record["product"].values
            lines = axes.plot(record.year, record.observed.T, color=BLACK, lw=1, zorder=4)
            lines[0].set_label(
                f"observed ({names[0] if len(names) == 1 else f'{len(names)} products'})"
            )
        axes.set(xlabel="Year", ylabel=label_of(record.attrs), xlim=record.year.values[[0, -1]])
        figure.legend(loc="outside upper center", ncols=4)
        caption = (
            "Runs and observations, year by year. Lines are medians and bands 5–95% ranges, "
            "over the years that all runs cover."
        )
        yield Drawing(
            "series" if key == "record-0" else f"series-{int(key[7:]) + 1}", figure, caption
        )


def _runs(axes: Axes, record: xr.Dataset) -> None:
    values = record.runs.transpose("run", "year").values
    lines = np.stack(np.broadcast_arrays(record.year.values, values), axis=-1)
    faint = min(0.6, max(0.1, 20 / len(values)))
    axes.add_collection(LineCollection(list(lines), colors="0.65", lw=0.3, alpha=faint, zorder=1))
    axes.plot([], [], color="0.65", lw=0.6, label=f"{len(values)} runs")
