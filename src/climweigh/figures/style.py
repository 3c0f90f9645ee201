"""One look for all figures: journal widths, legible type and colour-blind-safe colours."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from climweigh.core.units import typeset
from climweigh.methods.registry import METHODS

NARROW, WIDE = 4.8, 7.2  # inches
# Okabe and Ito's palette, with two colours of Paul Tol's
BLUE, SKY, GREEN, ORANGE, RED, PINK = (
    "#0072B2",
    "#56B4E9",
    "#009E73",
    "#E69F00",
    "#D55E00",
    "#CC79A7",
)
INDIGO, OLIVE, GREY, BLACK = "#332288", "#999933", "#777777", "#000000"
CYCLE = [RED, BLUE, GREEN, ORANGE, PINK, SKY, INDIGO, OLIVE]
#: The registered methods take these in their order, so each has one colour in every figure. The two
#: default headlines are red and teal. The colours beyond the eight above are Paul Tol's too.
PALETTE = [GREY, OLIVE, "#DDCC77", "#AA4499", GREEN, SKY, BLUE, PINK, ORANGE, INDIGO]
PALETTE += ["#882255", "#009988", RED, "#6699CC", "#117733", "#CC6677"]
METHOD_COLOURS = dict(zip(METHODS, PALETTE, strict=False)) | {"prior": GREY, "combined": RED}
STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=CYCLE),
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a model named $x$ is text
}


class StyledFigure(Figure):
    """A figure that keeps this style when it is saved later, and shows itself in a notebook."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with styled():
            super().savefig(*arguments, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png", dpi=110)
        return image.getvalue()


@dataclass(frozen=True)
class Drawing:
    """A figure, the stem of its files, and its caption."""

    name: str
    figure: Figure
    caption: str


@contextmanager
def styled() -> Iterator[None]:
    """Draw and save within this."""
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def panels(
    rows: int = 1, columns: int = 1, *, width: float = WIDE, height: float = 3.4, **options: Any
) -> tuple[Figure, Any]:
    """A figure and a flat array of its axes."""
    figure = StyledFigure((width, height), layout="constrained")
    return figure, np.ravel(figure.subplots(rows, columns, squeeze=False, **options))


def colour(method: str, index: int = 0) -> str:
    """A method's own colour; for any other name, the `index`th of the cycle."""
    return METHOD_COLOURS.get(method, CYCLE[index % len(CYCLE)])


def axis_label(name: str, units: str, width: int = 48) -> str:
    """A name with its units.

    >>> axis_label("Net radiation", "W m-2")
    'Net radiation (W m⁻²)'
    """
    unbroken = f"({typeset(units)})".replace(" ", "\0") if units else ""
    return textwrap.fill(f"{name} {unbroken}", width).replace("\0", " ")


def label_of(attrs: Mapping[Any, Any], width: int = 48) -> str:
    """The axis label of an array with CF attributes."""
    return axis_label(attrs.get("long_name", ""), attrs.get("units", ""), width)


def letter(index: int, title: str = "") -> str:
    """A panel's title."""
    return f"({chr(ord('a') + index % 26)}) {title}".strip()


def stamp(figure: Figure, caveats: str) -> None:
    """Write the caveats on the inputs, if there are any, in the figure's corner."""
    if caveats:
        text = f"Inputs: {caveats}".replace("synthetic", "SYNTHETIC")
        lines = textwrap.fill(text, int(17 * figure.get_figwidth()))
        figure.supxlabel(lines, x=0.995, ha="right", size=7, color=RED)


def save(drawing: Drawing, folder: Path, *, dpi: int) -> None:
    """Write a PNG and a PDF, both named after the drawing."""
    figure = drawing.figure
    if engine := figure.get_layout_engine():  # once, where savefig would do it twice for each file
        FigureCanvasAgg(figure)
        figure.set_dpi(dpi)
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(folder / f"{drawing.name}.png", dpi=dpi, pil_kwargs={"compress_level": 3})
    figure.savefig(folder / f"{drawing.name}.pdf", dpi=dpi, metadata={"CreationDate": None})
