"""A paper's numbered figure, put together from figures of the study's analyses."""

from collections.abc import Mapping

import pandas as pd

from climweigh.core.errors import ClimweighError, about, suggest
from climweigh.core.presentation import MM_PER_INCH, Panel, PaperFigure
from climweigh.figures.data import points_of
from climweigh.figures.fitting import FittingLayout
from climweigh.figures.style import WIDE, Drawing, Offer, Part, StyledFigure, drawing_in, letter


def compose(layout: PaperFigure, offers: Mapping[str, Mapping[str, Offer]]) -> Drawing:
    """Draw the layout's panels. `offers` are by analysis, and then by the figure's name."""
    columns = min(layout.columns, len(layout.panels))
    rows = -(-len(layout.panels) // columns)
    figure = StyledFigure(layout=FittingLayout())
    grid, parts = figure.add_gridspec(rows, columns), list[Part]()
    tables = {}
    for index, panel in enumerate(layout.panels):
        is_last = index == len(layout.panels) - 1  # it takes what is left of its row
        row, column = divmod(index, columns)
        place = grid[row, column:] if is_last else grid[row, column]
        room = WIDE * len(place.colspan) / columns
        part = Part(figure.add_subfigure(place), sum(one.letters for one in parts), room)
        with about(f"Panel {index + 1}"), drawing_in(part):
            if (table := _offer(panel, offers).drawn(panel.options).table) is not None:
                tables[index + 1] = table
            _adjust(part, panel, lettered=len(layout.panels) > 1)
        parts.append(part)
    if columns == 1:  # side by side, the plots would no longer be level
        _drop_repeated_keys(parts)
    heights = [max(one.height for one in parts[row * columns :][:columns]) for row in range(rows)]
    grid.set_height_ratios(heights)
    width = WIDE if columns > 1 else max(one.width for one in parts)
    figure.set_size_inches(width, sum(heights))
    if layout.width_mm:
        figure.set_size_inches(figure.get_size_inches() * layout.width_mm / MM_PER_INCH / width)
    if not tables:
        return Drawing(figure, layout.caption)
    tables = {
        number: tables[number] if number in tables else points_of(part.figure)
        for number, part in enumerate(parts, 1)
    }
    return Drawing(figure, layout.caption, pd.concat(tables, names=["panel"]).reset_index("panel"))


def _drop_repeated_keys(parts: list[Part]) -> None:
    """Remove a part's legend, and its room, if the part above has the same words and marks."""
    above, looks = None, ("get_color", "get_facecolor", "get_marker", "get_linestyle")
    for part in parts:
        legends = part.figure.legends
        own = [
            (text.get_text(), [str(getattr(mark, look, str)()) for look in looks])
            for legend in legends
            for text, mark in zip(legend.get_texts(), legend.legend_handles, strict=True)
        ]
        if own == above:
            part.height -= sum(one.get_window_extent().height for one in legends) / part.figure.dpi
            legends.clear()
        above = own


def _offer(panel: Panel, offers: Mapping[str, Mapping[str, Offer]]) -> Offer:
    own = offers[panel.analysis]
    if panel.figure not in own:
        owner = f"The analysis '{panel.analysis}'" if panel.analysis else "The whole study"
        raise ClimweighError(
            f"{owner} has no figure '{panel.figure}'. {suggest(panel.figure, own)}"
        )
    return own[panel.figure]


def _adjust(part: Part, panel: Panel, *, lettered: bool) -> None:
    """Apply the panel's own labels and limits, and give it a letter if it has none."""
    first = part.figure.axes[0]
    title = first.get_title("left")
    if part.letters:
        title = title.removeprefix(letter(0)).strip()
    title = title if panel.title is None else panel.title
    first.set_title(letter(0, title) if lettered or part.letters else title)
    across = first.get_shared_x_axes().get_siblings(first)
    if panel.xlabel is not None:
        next((one for one in across if one.get_xlabel()), first).set_xlabel(panel.xlabel)
    if panel.ylabel is not None:
        first.set_ylabel(panel.ylabel)
    if panel.xlim:
        first.set_xlim(panel.xlim)
    if panel.ylim:
        first.set_ylim(panel.ylim)
