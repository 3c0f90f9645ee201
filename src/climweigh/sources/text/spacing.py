"""Tables whose cells are separated by blanks, where an empty cell leaves no mark of its own."""

import re
from collections.abc import Sequence

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.sources.text.numbers import MISSING, has_numbers

BRACKETS = r"(?:\([^()]*\)|\[[^\[\]]*\])"
#: Text in quotes or brackets, or a word with the brackets that follow it, as in `ECS (K)`.
CELL = re.compile(rf'"[^"]*"(?!\S)|{BRACKETS}(?!\S)|(?:{BRACKETS}|\S)+(?: {BRACKETS}(?!\S))*')
MARKED = re.compile(r'["(\[]')
SAMPLE = 200  # full rows, from which the columns' positions are taken


def split_at_blanks(line: str) -> list[str]:
    """A line's cells.

    >>> split_at_blanks('"Model A"  ECS (deg C)  3.2')
    ['Model A', 'ECS (deg C)', '3.2']
    """
    if not MARKED.search(line):
        return line.split()
    return [cell.strip('"') for cell in CELL.findall(line)]


def realign(name: str, cells: Array, lines: Array, text: Sequence[str], width: int) -> Array:
    """The cells, with those of each row that has too few or too many put in their columns.

    `lines` are the rows' line numbers in `text`. Without a header, `width` is 0.
    """
    counts = cells.astype(bool).sum(axis=1)
    width = width or int(np.bincount(counts).argmax())
    if (counts == width).all():
        return cells
    full = np.flatnonzero(counts == width)[:SAMPLE]
    examples = [text[line - 1].expandtabs() for line in lines[full]]
    starts: dict[int, set[int]] = {}
    ends: dict[int, set[int]] = {}
    for line in examples:
        for column, found in enumerate(CELL.finditer(line)):
            starts.setdefault(found.start(), set()).add(column)
            ends.setdefault(found.end(), set()).add(column)
    padded = any("  " in line.strip() for line in examples)
    numeric = [has_numbers(cells[full, column]) for column in range(width)]
    cells = cells.copy()
    for row in np.flatnonzero(counts != width):
        line = text[lines[row] - 1].expandtabs()
        words = split_at_blanks(line)
        if len(words) >= width:
            placed = _with_words_joined(words, numeric)
        elif len(full) and not any(numeric[len(words) :]):
            placed = words  # only a remark is absent
        elif padded or {len(example) for example in examples} == {len(line)}:
            placed = _by_position(line, starts, ends, width)
        elif row == len(cells) - 1 and width > 12 and "  " not in line.strip():
            placed = words  # the months of an unfinished year
        else:
            placed = None
        if placed is None:
            raise ClimweighError(
                f"{name}, row {lines[row]} has {len(words)} cells for {width} columns, and its "
                "spacing does not show which is which. Write NA for a missing value, and put "
                "quotes around a name that has blanks."
            )
        cells[row] = placed + [""] * (cells.shape[1] - len(placed))
    return cells


def _with_words_joined(words: list[str], numeric: list[bool]) -> list[str] | None:
    """A row in which the extra words belong to a name at its start or to a remark at its end."""
    width, extra = len(numeric), len(words) - len(numeric)
    if not extra:
        return words
    if numeric[:2] == [False, True] and not has_numbers(words[extra : extra + 1]):
        return (
            None
            if MISSING.fullmatch(words[extra])
            else [" ".join(words[: extra + 1]), *words[extra + 1 :]]
        )
    fits = all(has_numbers([word]) <= kind for word, kind in zip(words, numeric, strict=False))
    return words[:width] if any(numeric) and fits and not has_numbers(words[width:]) else None


def _by_position(
    line: str, starts: dict[int, set[int]], ends: dict[int, set[int]], width: int
) -> list[str] | None:
    """A row in which each cell starts or ends just where one column does in the full rows."""
    placed, last = [""] * width, -1
    for found in CELL.finditer(line):
        columns = starts.get(found.start(), set()) | ends.get(found.end(), set())
        if len(columns) != 1 or min(columns) <= last:
            return None
        last = min(columns)
        placed[last] = found[0].strip('"')
    return placed
