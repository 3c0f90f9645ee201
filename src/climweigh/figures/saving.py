"""Writing a figure in a study's formats, size and font, with a preview and its data."""

from pathlib import Path

import numpy as np
from fontTools import subset
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.presentation import MM_PER_INCH, PREVIEW, Figures
from climweigh.figures.data import write_data
from climweigh.figures.style import STYLE, Drawing, lower_subscripts

PREVIEW_WIDTH = 1300  # pixels at most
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
    write_data(drawing, folder / f"{name}.csv")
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
