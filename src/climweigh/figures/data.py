"""The data of a figure as a table: its own, or else the points that are drawn."""

import csv
import io
from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle, StepPatch

from climweigh.core.types import Array
from climweigh.figures.style import DATA_ONLY, Drawing
from climweigh.figures.words import not_a_formula

MOST_POINTS = 20_000  # of one element of a figure, in its table of data
COLUMNS = ("plot", "element", "label", "x_label", "x", "y_label", "y")


def write_data(drawing: Drawing, path: Path) -> None:
    """Write a figure's data as CSV, with six digits."""
    if (table := drawing.table) is not None:
        numbers = table.select_dtypes("floating")  # quicker than `float_format`
        texts = {name: one.map("{:.6g}".format, "ignore") for name, one in numbers.items()}
        words = table.select_dtypes(exclude=["number", "bool"])
        texts |= {name: one.map(cache(_as_text), "ignore") for name, one in words.items()}
        table.assign(**texts).to_csv(path, index=False, header=list(map(_as_text, table)))
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(COLUMNS) + "\n")
        for plot, element, names, points in _elements(drawing.figure):
            label, x_name, y_name = (_as_text(one).replace("%", "%%") for one in names)
            row = io.StringIO()  # a template for all the points, which is much the quickest
            cells = plot, element, label, x_name, "%.6g", y_name, "%.6g"
            csv.writer(row, lineterminator="\n").writerow(cells)
            file.write(row.getvalue() * len(points) % tuple(points.ravel().tolist()))


def points_of(figure: Figure | SubFigure) -> pd.DataFrame:
    """A row for each point that is drawn from data."""
    rows = [
        (plot, element, label, x_name, x, y_name, y)
        for plot, element, (label, x_name, y_name), points in _elements(figure)
        for x, y in points.tolist()
    ]
    return pd.DataFrame(rows, columns=list(COLUMNS))


def _as_text(label: object) -> str:
    """On one line, and so that a spreadsheet does not run it as a formula."""
    return not_a_formula(" ".join(str(label).split()))


def _elements(figure: Figure | SubFigure) -> Iterator[tuple[int, int, tuple[str, ...], Array]]:
    """Each element's plot and number, its label and its axes' labels, and its points (point, 2)."""
    for plot, axes in enumerate(figure.axes, 1):
        elements = count(1)
        for artist in (*axes.lines, *axes.collections, *axes.patches):
            label = str(artist.get_label()).removeprefix(DATA_ONLY)
            label = "" if label.startswith("_") else label
            parts = _parts(artist, axes) or (_across(artist, axes) if label else [])
            for points in parts if sum(map(len, parts)) <= MOST_POINTS else ():
                if len(points):
                    names = label, axes.get_xlabel(), axes.get_ylabel()
                    yield plot, next(elements), names, points


def _parts(artist: Artist, axes: Axes) -> list[Array]:
    """The points of a line, a band, a set of markers or a bar that is drawn from data."""
    parts: list[Any] = []
    if isinstance(artist, Line2D) and artist.get_transform() is axes.transData:
        parts = [artist.get_xydata()]
    elif isinstance(artist, PathCollection):
        parts = [np.ma.filled(artist.get_offsets(), np.nan)]
    elif isinstance(artist, LineCollection | PolyCollection):
        parts = [one.vertices for one in artist.get_paths()]
    elif isinstance(artist, StepPatch):
        parts = [artist.get_path().vertices]
    elif isinstance(artist, Rectangle) and artist.get_data_transform() is axes.transData:
        parts = [[[artist.get_center()[0], artist.get_y() + artist.get_height()]]]
    arrays = (np.asarray(one, float) for one in parts)
    return [one[np.isfinite(one).all(axis=1)] for one in arrays]


def _across(artist: Artist, axes: Axes) -> list[Array]:
    """The place of a line or a band that spans the whole plot. Its other coordinate is NaN."""
    if isinstance(artist, Line2D):
        points, transform = np.array(artist.get_xydata(), float)[:1], artist.get_transform()
    elif isinstance(artist, Rectangle):
        points, transform = artist.get_bbox().get_points().copy(), artist.get_data_transform()
    else:
        return []
    points[:, int(transform is axes.get_xaxis_transform("grid"))] = np.nan
    return [points]
