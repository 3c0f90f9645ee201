"""Laying a figure out so that its legends, titles and labels stay within their own part."""

import re
from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.text import Text

from climweigh.figures.words import balanced

GAP = 0.06  # inches that are kept free beside a text


class FittingLayout(ConstrainedLayoutEngine):
    """Matplotlib's constrained layout, which also breaks up what is too wide for its place."""

    def execute(self, fig: Figure) -> Any:
        # A map does not fill its cell, and the layout would count on the spare room to hold its
        # title, even where none is left in the end. So it is laid out as if it did fill it.
        aspects = {one: one.get_aspect() for one in fig.axes if one.get_aspect() != "auto"}
        for one in aspects:
            one.set_aspect("auto")
        try:
            parts: list[Figure | SubFigure] = [*fig.subfigs] or [fig]
            for part in parts:
                for legend in part.legends:
                    _narrow(legend, part.bbox.width)
                for text in part.texts:
                    _wrap(text, part.bbox.width - GAP * fig.dpi)
            if any(part.bbox.width < 0.9 * fig.bbox.width for part in parts):
                self._fit_plots(fig)
            return super().execute(fig)
        finally:
            for one, aspect in aspects.items():
                one.set_aspect(aspect)

    def _fit_plots(self, figure: Figure) -> None:
        """Find where the plots of parts that stand abreast fall, and fit their texts to that."""
        legends = [key for one in figure.axes if (key := one.get_legend()) and key.get_in_layout()]
        for legend in legends:
            legend.set_in_layout(False)
        super().execute(figure)
        for legend in legends:
            legend.set_in_layout(True)
        for part in figure.subfigs:
            for plot in part.axes:
                _fit_texts(plot, part)


def _fit_texts(plot: Axes, part: SubFigure) -> None:
    """Break a plot's title, x-label and legend so that they end before the next plot or part."""
    box, gap = plot.bbox, GAP * part.dpi
    beside = [one.bbox for one in part.axes if one.bbox.y0 < box.y1 and box.y0 < one.bbox.y1]
    left = max([part.bbox.x0, *(one.x1 for one in beside if one.x1 <= box.x0)]) + gap
    right = min([part.bbox.x1, *(one.x0 for one in beside if one.x0 >= box.x1)]) - gap
    middle, taken = (box.x0 + box.x1) / 2, 0.0
    _wrap(plot.xaxis.label, 2 * min(middle - left, right - middle))
    for title in _titles(plot):
        _wrap(title, right - box.x0)
        taken = title.get_window_extent().width + gap
    if legend := plot.get_legend():
        is_above = legend.get_window_extent().y0 >= box.y1 - 1
        _narrow(legend, box.width - taken * is_above)


def _titles(plot: Axes) -> Iterator[Text]:
    if title := plot.get_title("left"):
        texts = (one for one in plot.get_children() if isinstance(one, Text))
        yield from (one for one in texts if one.get_text() == title)


def _wrap(text: Text, room: float) -> None:
    """Set a text on as few lines as keep it within this many pixels, as far as its words allow."""
    if not text.get_text() or text.get_window_extent().width <= room:
        return
    own = text.get_text().rstrip()
    blank = text.get_text().removeprefix(own)  # lines that hold room for a legend
    words = re.sub(r" (?=\([^ ]+\)$)", "\0", own.replace("\n", " "))  # units never stand alone
    longest = max(map(len, words.split(" ")))
    for width in range(len(words) - 1, longest - 1, -1):
        text.set_text(balanced(words, width).replace("\0", " ") + blank)
        if text.get_window_extent().width <= room:
            return


def _narrow(legend: Legend, room: float) -> None:
    """Set a legend in fewer columns, and then break its words, until it is no wider than this."""
    if legend.get_window_extent().width <= room:
        return
    # Matplotlib packs a legend only once, so we join the boxes of two neighbouring columns.
    columns: Any = legend.get_children()[0].get_children()[-1].get_children()
    while len(columns) > 1 and legend.get_window_extent().width > room:
        entries = [column.get_children() for column in columns]
        for own in entries:  # blank ones only filled a column
            own[:] = [one for one in own if one.get_children()[-1].get_text().strip()] or own
        first = min(range(len(columns) - 1), key=lambda at: len(entries[at] + entries[at + 1]))
        entries[first].extend(columns.pop(first + 1).get_children())
    if (excess := legend.get_window_extent().width - room) > 0:
        widest = max(one.get_window_extent().width for one in legend.get_texts())
        for text in legend.get_texts():
            _wrap(text, widest - excess)
