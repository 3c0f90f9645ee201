"""One look for all figures: journal widths, legible type and colour-blind-safe colours."""

import inspect
import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import wraps
from typing import TYPE_CHECKING, Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure, SubFigure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text

from climweigh.core.errors import ClimweighError, about, suggest
from climweigh.core.settings import slug, validated
from climweigh.figures.fitting import FittingLayout
from climweigh.figures.words import balanced, in_brackets
from climweigh.methods.registry import METHODS

if TYPE_CHECKING:
    import pandas as pd

NARROW, WIDE = 4.8, 7.2  # inches
DATA_ONLY = "_data:"  # Matplotlib leaves a label that starts with an underscore out of legends
SUBSCRIPT = re.compile(r"(σ)_([A-Z])\b")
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
    "pdf.compression": 4,  # three times as quick as the default, for files 4% larger
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.hashsalt": "climweigh",  # so that the same figure gives the same file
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
    """A figure and its caption."""

    figure: Figure | SubFigure
    caption: str
    #: The data to download. By default they are read off the lines, bands and bars.
    table: "pd.DataFrame | None" = None


@dataclass(frozen=True)
class Offer:
    """A figure that can be drawn, and the name of its files."""

    name: str
    #: Draws it, within `styled`. Its keyword-only arguments are a panel's `options`.
    draw: Callable[..., Drawing]
    is_main: bool = False  #: whether it carries the answer, and so is drawn by default

    def drawn(self, options: Mapping[str, Any]) -> Drawing:
        """The figure with a user's options, which are checked against the names and their types."""
        parameters = inspect.signature(self.draw).parameters.values()
        known = {one.name: one.annotation for one in parameters if one.kind is one.KEYWORD_ONLY}
        checked = {}
        for key, value in options.items():
            if key not in known:
                choices = suggest(key, known) if known else "It takes none."
                raise ClimweighError(f"The figure '{self.name}' has no option '{key}'. {choices}")
            with about(f"The option '{key}' of the figure '{self.name}'"):
                checked[key] = validated(known[key], value)
        return self.draw(**checked)

    def with_caption(self, reword: Callable[[str], str]) -> "Offer":
        """The same figure, with another caption that is made from its own."""

        @wraps(self.draw)
        def draw(**options: Any) -> Drawing:
            drawing = self.draw(**options)
            return replace(drawing, caption=reword(drawing.caption))

        return replace(self, draw=draw)


def in_data(name: str) -> str:
    """A label that names an element in the figure's table of data, and stays out of its legend."""
    return DATA_ONLY + name


def of_quantity(kind: str, quantity: str, number: int) -> str:
    """The name of a figure that is drawn for each quantity. The first needs no suffix.

    >>> of_quantity("series", "ecs", 0), of_quantity("series", "Year of 1.5", 1)
    ('series', 'series-year-of-1.5')
    """
    return f"{kind}-{slug(quantity.lower().replace(' ', '-'))}" if number else kind


@dataclass
class Part:
    """A place in a larger figure, and what the figure that is drawn there asks for."""

    figure: SubFigure
    first_letter: int
    room: float = WIDE  #: the width that it has, in inches
    letters: int = 0  #: how many it has used
    width: float = WIDE
    height: float = 3.4


_PART: ContextVar[Part | None] = ContextVar("part", default=None)


@contextmanager
def drawing_in(part: Part) -> Iterator[None]:
    """Within this, `panels` gives that part of a figure, and `letter` goes on from its first."""
    token = _PART.set(part)
    try:
        yield
    finally:
        _PART.reset(token)


@contextmanager
def styled(font: str = "") -> Iterator[None]:
    """Draw and save within this. Symbols that the `font` lacks are taken from the default one."""
    fonts = {"font.family": list(dict.fromkeys([font, "DejaVu Sans"]))} if font else {}
    with mpl.rc_context(STYLE | fonts), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def canvas(*, width: float = WIDE, height: float = 3.4) -> Figure | SubFigure:
    """A new figure of this size in inches, or else the part of one that is being drawn."""
    if part := _PART.get():
        part.width, part.height = width, height
        return part.figure
    return StyledFigure((width, height), layout=FittingLayout())


def size_of(figure: Figure | SubFigure) -> tuple[float, float]:
    """The width and the height in inches that a `canvas` was asked for."""
    if part := _PART.get():
        return part.width, part.height
    return figure.bbox.width / figure.dpi, figure.bbox.height / figure.dpi


def is_cramped() -> bool:
    """Whether a part of a larger figure is being drawn that has less than a narrow one's width."""
    return (part := _PART.get()) is not None and part.room < NARROW


def make_room(figure: Figure | SubFigure, inches: float) -> None:
    """Make a `canvas` taller, so that some added text does not squeeze its plots."""
    if part := _PART.get():
        part.height += inches
    elif isinstance(figure, Figure):
        figure.set_figheight(figure.get_figheight() + inches)


def panels(
    rows: int = 1, columns: int = 1, *, width: float = WIDE, height: float = 3.4, **options: Any
) -> tuple[Figure | SubFigure, Any]:
    """A `canvas` and a flat array of its axes."""
    figure = canvas(width=width, height=height)
    return figure, np.ravel(figure.subplots(rows, columns, squeeze=False, **options))


def colour(method: str, index: int = 0) -> str:
    """A method's own colour; for any other name, the `index`th of the cycle."""
    return METHOD_COLOURS.get(method, CYCLE[index % len(CYCLE)])


def axis_label(name: str, units: str, width: int = 48) -> str:
    """A name with its units, on lines of about equal length. The units never stand alone.

    >>> axis_label("Warming since 1850", "K", 20)
    'Warming since\\n1850 (K)'
    >>> axis_label("Net radiation", "W m-2")
    'Net radiation (W m⁻²)'
    """
    unbroken = in_brackets(units).replace(" ", "\0")
    return balanced(name.strip() + unbroken, width).replace("\0", " ").strip()


def label_of(attrs: Mapping[Any, Any], width: int = 48) -> str:
    """The axis label of an array with CF attributes."""
    return axis_label(attrs.get("long_name", ""), attrs.get("units", ""), width)


def letter(index: int, title: str = "") -> str:
    """A panel's title."""
    if part := _PART.get():
        part.letters, index = max(part.letters, index + 1), part.first_letter + index
    return f"({chr(ord('a') + index % 26)}) {title}".strip()


def lower_subscripts(figure: Figure) -> None:
    """Set a symbol such as σ_D with a true subscript, wherever the figure has one."""

    def lowered(text: str) -> str:
        return SUBSCRIPT.sub(r"\1$_\\mathregular{\2}$", text.replace("$", r"\$"))

    for axis in (axis for one in figure.axes for axis in (one.xaxis, one.yaxis)):
        if any(SUBSCRIPT.search(tick.label1.get_text()) for tick in axis.majorTicks):
            labels = [lowered(one.get_text()) for one in axis.get_ticklabels()]
            axis.set_ticklabels(labels, parse_math=True)
    for text in figure.findobj(Text):
        if SUBSCRIPT.search(text.get_text()):
            text.set(text=lowered(text.get_text()), parse_math=True)


def stamp(figure: Figure | SubFigure, caveats: str) -> None:
    """Write the caveats on the inputs, if there are any, in the figure's corner."""
    if caveats:
        text = f"Inputs: {caveats}".replace("synthetic", "SYNTHETIC")
        lines = textwrap.fill(text, int(17 * size_of(figure)[0]))
        make_room(figure, 0.06 + 0.12 * len(lines.splitlines()))
        figure.supxlabel(lines, x=0.995, ha="right", size=7, color=RED)
