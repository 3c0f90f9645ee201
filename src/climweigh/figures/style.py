"""One look for all figures: journal widths, legible type and colour-blind-safe colours."""

import textwrap
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from fontTools import subset
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from climweigh.core.units import typeset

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
METHOD_COLOURS = {
    "equal": GREY,
    "family": OLIVE,
    "knutti": GREEN,
    "likelihood": SKY,
    "ols": BLUE,
    "bayes": PINK,
    "kalman": ORANGE,
    "discrepancy": INDIGO,
    "calibrated": RED,
    "prior": GREY,
    "combined": RED,
}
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
# A PDF holds glyphs that are already placed. Subsetting the font's layout tables for it would take
# half the time of saving, and Matplotlib has no setting to drop them.
getattr(subset.Options, "_drop_tables_default", []).extend(["GDEF", "GPOS", "GSUB", "MATH"])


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
    figure = Figure((width, height), layout="constrained")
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


def save(drawing: Drawing, folder: Path, *, dpi: int, caveats: str = "") -> None:
    """Write a PNG and a PDF, stamped with the caveats on the inputs."""
    figure = drawing.figure
    if caveats:
        stamp = textwrap.fill(
            f"Inputs: {caveats}".replace("synthetic", "SYNTHETIC"), int(17 * figure.get_figwidth())
        )
        figure.supxlabel(stamp, x=0.995, ha="right", size=7, color=RED)
    if engine := figure.get_layout_engine():  # once, where savefig would do it twice for each file
        FigureCanvasAgg(figure)
        figure.set_dpi(dpi)
        engine.execute(figure)
        figure.set_layout_engine(None)
    figure.savefig(folder / f"{drawing.name}.png", dpi=dpi, pil_kwargs={"compress_level": 3})
    figure.savefig(folder / f"{drawing.name}.pdf", dpi=dpi, metadata={"CreationDate": None})
