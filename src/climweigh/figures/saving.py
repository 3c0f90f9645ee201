"""Writing a figure in a study's formats, size and font, with a preview and its data."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from fontTools import subset
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle, StepPatch
from matplotlib.text import Text
from PIL import Image

from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.presentation import MM_PER_INCH, PREVIEW, Figures
from climweigh.core.types import Array
from climweigh.figures.style import DATA_ONLY, STYLE, Drawing, lower_subscripts
from climweigh.figures.words import not_a_formula

PREVIEW_WIDTH = 1300  # pixels at most
MOST_POINTS = 20_000  # of one element of a figure, in its table of data
NO_DATE = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
# Embedding a font is a quarter of a figure's cost, and most of that goes on the tables that place
# glyphs. A PDF or EPS file places them itself. Matplotlib has no setting that leaves those out.
LAYOUT_TABLES = ["GDEF", "GPOS", "GSUB", "MATH", "kern"]
getattr(subset.Options, "_drop_tables_default", []).extend(LAYOUT_TABLES)


def require_font(name: str) -> None:
    """Refuse a font that is not installed, which Matplotlib would replace without a word."""
    installed = sorted({font.name for font in font_manager.fontManager.ttflist})
    if name not in installed:
        raise ClimweighError(f"The font '{name}' is not installed. {suggest(name, installed)}")


def save(
    drawing: Drawing, name: str, folder: Path, settings: Figures, *, resize: bool = True
) -> None:
    """Write the figure in each format, its data as CSV, and its preview."""
    figure = drawing.figure
    assert isinstance(figure, Figure)
    if settings.width_mm and resize:
        scale = settings.width_mm / MM_PER_INCH / figure.get_figwidth()
        figure.set_size_inches(figure.get_size_inches() * scale)
    _write_data(figure, drawing, folder / f"{name}.csv")
    lower_subscripts(figure)
    _scale_text(figure, settings.font_size / STYLE["font.size"])
    canvas = FigureCanvasAgg(figure)
    figure.set_dpi(settings.dpi)
    if engine := figure.get_layout_engine():  # once, where savefig would do it twice for each file
        engine.execute(figure)
        figure.set_layout_engine(None)
        _line_up(figure)
    canvas.draw()
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    for suffix in dict.fromkeys(settings.formats):
        path, dpi = folder / f"{name}.{suffix}", (settings.dpi, settings.dpi)
        if suffix in ("png", "tiff"):
            image.save(path, dpi=dpi, compress_level=3, compression="tiff_lzw")
        else:
            figure.savefig(path, dpi=settings.dpi, metadata=NO_DATE.get(suffix))
    image.thumbnail((PREVIEW_WIDTH, 10 * PREVIEW_WIDTH))
    image.save(folder / f"{name}.{PREVIEW}", quality=88, method=2)


def _line_up(figure: Figure) -> None:
    """If the parts of a figure are single plots in one column, give them the same two edges."""
    plots = [one for part in figure.subfigs for one in part.axes]
    is_column = all(
        len(part.axes) == 1 and part.bbox_relative.width > 0.9 for part in figure.subfigs
    )
    if (
        plots
        and is_column
        and all(one.get_aspect() == "auto" and not one.get_box_aspect() for one in plots)
    ):
        boxes = [one.get_position() for one in plots]
        left, right = max(box.x0 for box in boxes), min(box.x1 for box in boxes)
        for one, box in zip(plots, boxes, strict=True):
            one.set_position((left, box.y0, right - left, box.height))


def _scale_text(figure: Figure, factor: float) -> None:
    if factor == 1:
        return
    axes = [axis for one in figure.axes for axis in (one.xaxis, one.yaxis)]
    ticks = [axis.get_major_ticks(1)[0].label1.get_fontsize() for axis in axes]
    for text in set(figure.findobj(Text)):
        text.set_fontsize(factor * float(text.get_fontsize()))
    for axis, size in zip(axes, ticks, strict=True):  # ticks that are made later take this size
        axis.set_tick_params(labelsize=factor * float(size))


def _write_data(figure: Figure, drawing: Drawing, path: Path) -> None:
    if drawing.table is not None:
        numbers = drawing.table.select_dtypes("floating")  # quicker than `float_format`
        texts = {name: one.map("{:.6g}".format, "ignore") for name, one in numbers.items()}
        words = drawing.table.select_dtypes(exclude=["number", "bool"])
        texts |= {
            name: one.map(lambda x: _as_text(str(x)), "ignore") for name, one in words.items()
        }
        drawing.table.assign(**texts).to_csv(
            path, index=False, header=list(map(_as_text, drawing.table))
        )
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("plot,element,label,x_label,x,y_label,y\n")
        for number, axes in enumerate(figure.axes, 1):
            names = [_as_text(one) for one in (axes.get_xlabel(), axes.get_ylabel())]
            for element, (label, points) in enumerate(_elements(axes), 1):
                label = label.removeprefix(DATA_ONLY)
                shown = "" if label.startswith("_") else _as_text(label)
                what, x_name, y_name = (one.replace("%", "%%") for one in (shown, *names))
                row = io.StringIO()  # a template for all the points, which is much the quickest
                cells = number, element, what, x_name, "%.6g", y_name, "%.6g"
                csv.writer(row, lineterminator="\n").writerow(cells)
                finite = points[np.isfinite(points).all(axis=1)]
                file.write(row.getvalue() * len(finite) % tuple(finite.ravel().tolist()))


def _as_text(label: str) -> str:
    """On one line, and so that a spreadsheet does not run it as a formula."""
    return not_a_formula(" ".join(label.split()))


def _elements(axes: Axes) -> Iterator[tuple[str, Array]]:
    """The points (point, 2) of each line, band, set of markers and bar that is drawn from data."""
    for artist in (*axes.lines, *axes.collections, *axes.patches):
        parts: list[Array] = []
        if artist in axes.lines and artist.get_transform() is axes.transData:
            parts = [artist.get_xydata()]  # type: ignore[attr-defined]
        elif isinstance(artist, PathCollection):
            parts = [np.ma.filled(artist.get_offsets(), np.nan)]
        elif isinstance(artist, LineCollection | PolyCollection):
            parts = [np.asarray(one.vertices) for one in artist.get_paths()]
        elif isinstance(artist, StepPatch):
            parts = [np.asarray(artist.get_path().vertices)]
        elif isinstance(artist, Rectangle) and artist.get_data_transform() is axes.transData:
            parts = [np.array([[artist.get_center()[0], artist.get_y() + artist.get_height()]])]
        if sum(map(len, parts)) <= MOST_POINTS:
            yield from (
                (str(artist.get_label()), np.asarray(one, float)) for one in parts if len(one)
            )
