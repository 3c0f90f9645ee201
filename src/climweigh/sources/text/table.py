"""A table of text cells: finding its header and columns, and keeping its rows in line."""

import re
from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import filterfalse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.types import Array
from climweigh.sources.text.numbers import (
    MISSING,
    NUMBER,
    PLAIN,
    BadCell,
    has_numbers,
    is_fill,
    parse_numbers,
)
from climweigh.sources.text.spacing import realign

HEADER_WITHIN = 500  # rows
MOST_CELLS = 50e6
TIME_HEADERS = ("year", "date", "time", "yr", "years")
MODEL_HEADERS = ("model", "source_id", "model_name", "models", "gcm")


class NoTable(ClimweighError):
    """A file or a sheet has none of the columns that its layout needs."""


def header_key(name: str) -> str:
    """What the spellings of a column's name have in common.

    >>> header_key(" Cloud_Feedback (W/m2/K)")
    'cloudfeedback'
    """
    return re.sub(r"(?<=\S)\s*[(\[].*[)\]]\s*$|[\s_]", "", name).casefold()


def names_any(cells: Iterable[str], names: Iterable[str]) -> bool:
    """Whether one of the cells is one of these columns' names."""
    words = filterfalse(NUMBER.fullmatch, cells)
    return not set(map(header_key, names)).isdisjoint(map(header_key, words))


@lru_cache(maxsize=2**13)  # so the repeated labels of a long table are stored once
def _clean(cell: str) -> str:
    return " ".join(cell.split())


def as_text(row: Iterable[object]) -> list[str]:
    """A row of a workbook or of a study file, as a CSV file would hold it."""
    return ["" if cell is None else str(cell) for cell in row]


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of equally many cells. Columns are found by name, or by position from 0."""

    name: str  #: the file, for messages
    cells: Array  #: (row, column) of text
    lines: Array  #: each row's line in the file
    header: tuple[str, ...] = ()
    units: tuple[str, ...] = ()  #: the row of units under the header
    preamble: str = ""  #: comments, and the rows above the header
    footnotes: str = ""  #: the lines of text among and below the rows
    separator: str = ","
    spaced: Sequence[str] = ()  #: the file's lines, if blanks separate its cells

    @classmethod
    def of(cls, name: str, rows: Iterable[tuple[int, Sequence[str]]], **rest: Any) -> "Table":
        """A table from numbered rows of any length, without the empty rows and columns."""
        flat: list[str] = []
        lines, lengths = array("q"), array("q")
        for line, row in rows:
            flat.extend(map(_clean, row))
            lines.append(line)
            lengths.append(len(row))
        if not any(flat):
            raise NoTable(f"{name} is empty. It should hold a table.")
        if len(lines) * (width := max(lengths)) > MOST_CELLS:
            raise ClimweighError(
                f"{name} has {len(lines):,} rows of up to {width:,} cells, which is over the limit "
                f"of {MOST_CELLS:,.0f} cells. Clear what lies outside the table."
            )
        cells = np.full((len(lines), width), "", object)
        cells[np.arange(width) < np.array(lengths)[:, None]] = np.array(flat, object)
        filled = cells.astype(bool)
        used = filled.any(axis=1)
        return cls(name, cells[np.ix_(used, filled.any(axis=0))], np.array(lines)[used], **rest)

    @classmethod
    def from_records(cls, name: str, records: Sequence[Mapping[str, object]]) -> "Table":
        """A table from one mapping per row. The keys become the first row."""
        keys = list(dict.fromkeys(key for record in records for key in record))
        return cls.of(name, enumerate([keys, *(as_text(map(r.get, keys)) for r in records)]))

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def rows(self) -> list[list[str]]:
        """The cells as lists, which suits a short table."""
        return list(self.cells.tolist())

    def row_naming(self, names: Sequence[str], least: int = 2) -> int | None:
        """The first row that has one of these columns' names, among at `least` so many cells."""
        for index, row in enumerate(self.cells[:HEADER_WITHIN]):
            if sum(map(bool, row)) >= least and names_any(row, names):
                return index
        return None

    def below_titles(self, count: int) -> "Table":
        """The table without `count` rows at the top, which join the preamble."""
        titles = [" ".join(filter(None, cells)) for cells in self.cells[:count]]
        preamble = "\n".join([self.preamble, *titles])
        return replace(self, cells=self.cells[count:], lines=self.lines[count:], preamble=preamble)

    def under_header(self, row: int) -> "Table":
        """The rows below this one, which names the columns. Repeats of it are dropped."""
        header = self.cells[row]
        names = tuple("" if re.fullmatch(r"Unnamed: \d+", name) else name for name in header)
        table = replace(self.below_titles(row), header=names)
        repeats = table.cells[:, 0] == header[0]
        repeats[repeats] = (table.cells[repeats] == header).all(axis=1)
        return table.where(~repeats)

    def with_row_names(self) -> "Table":
        """Move the header to the right if each row starts with a name of its own, as R writes."""
        width = self.width
        rows = self.cells[:HEADER_WITHIN]
        if not width or rows.shape[1] <= width or not len(rows):
            return self
        first, second = rows[:, 0], rows[:, 1]
        counted = all(map(str.isdigit, first))
        if names_any(self.header[:1], TIME_HEADERS):
            named = all(re.search(r"\d{4}", cell) for cell in second) and counted
            named = named and (len(min(first, key=len)) < 4 or all(first == second))
        elif names_any(self.header[:1], MODEL_HEADERS):
            named = not has_numbers(second) and (counted or all(first == second))
        else:
            named = counted or (not has_numbers(first) and has_numbers(second))
        if named and len(set(first)) == len(rows) and rows[:, width].any():
            return replace(self, header=("", *self.header[:-1]))
        return self

    @property
    def width(self) -> int:
        """The number of columns up to the last that has a name."""
        return max((index + 1 for index, name in enumerate(self.header) if name), default=0)

    def without_text(self, text: Array) -> "Table":
        """The table without these rows, which hold no data. They are kept as the footnotes."""
        lines = (" ".join(filter(None, row)) for row in self.cells[text][:HEADER_WITHIN])
        return replace(self.where(~text), footnotes="\n".join(lines))

    def with_units_row(self, is_units_row: Callable[[Sequence[str]], bool]) -> "Table":
        """Set the row under the header apart, if it holds units."""
        if not self.header or len(self) < 2:
            return self
        units = list(self.cells[0])
        if self.spaced and (short := self.width - sum(map(bool, units))) > 0:
            units = [""] * short + units[:-short]  # the labels on the left have none
        below = self.cells[1:HEADER_WITHIN].T
        if not is_units_row(
            [u for u, cells in zip(units, below, strict=True) if has_numbers(cells)]
        ):
            return self
        return replace(self.where(np.arange(len(self)) > 0), units=tuple(units))

    def aligned(self) -> "Table":
        """The table with each value under its column's name. What cannot be placed is refused."""
        if self.spaced:
            return replace(
                self, cells=realign(self.name, self.cells, self.lines, self.spaced, self.width)
            )
        beyond = self.cells[:, self.width or self.cells.shape[1] :]
        remedy = "If commas are decimal marks here, separate the columns by semicolons"
        if self.separator == "\t":  # tabs that are repeated for looks make unnamed columns
            beyond = self.cells[:, [i for i, name in enumerate(self.header) if i and not name]]
            remedy = "Put one tab between two cells"
        for row in np.flatnonzero(beyond.astype(bool).any(axis=1)):
            if has_numbers(beyond[row]):
                raise ClimweighError(
                    f"{self.name}, row {self.lines[row]} has more cells than the header. Name "
                    f"every column. {remedy}."
                )
        return self

    def has_numbers(self, column: int) -> bool:
        """Whether a column holds numbers, not remarks."""
        cells = self.texts(column)
        return has_numbers(cells[:1]) or has_numbers(cell.translate(PLAIN) for cell in set(cells))

    def is_blank(self, column: int) -> bool:
        """Whether every cell of a column is empty or says that it is missing."""
        return all(map(MISSING.fullmatch, self.texts(column)))

    def where(self, keep: Array) -> "Table":
        """The rows for which `keep` is true."""
        if keep.all():
            return self
        return replace(self, cells=self.cells[keep], lines=self.lines[keep])

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the table has."""
        for name in names:
            hits = [i for i, cell in enumerate(self.header) if cell == name] or [
                i for i, key in enumerate(self._keys) if key == header_key(name)
            ]
            if len(hits) > 1:
                raise ClimweighError(f"{self.name} has {len(hits)} columns '{name}'. Rename one.")
            if hits:
                return hits[0]
        return None

    @cached_property
    def _keys(self) -> list[str]:
        return [header_key(name) for name in self.header]

    def position(self, column: str | int) -> int:
        """The position of a column that must be there."""
        found = self.find(column) if isinstance(column, str) else column
        if found is None or not 0 <= found < self.cells.shape[1]:
            name = column if isinstance(column, str) else str(column + 1)
            choices = suggest(name, filter(None, self.header))
            raise NoTable(f"{self.name} has no column '{name}'. {choices}")
        return found

    def texts(self, column: str | int) -> Array:
        """A column's cells."""
        return self.cells[:, self.position(column)]

    def each(self, column: int, function: Callable[[str], object], kind: type = bool) -> Array:
        """A function of each of a column's cells. It is called once for each distinct cell."""
        codes, distinct = pd.factorize(self.texts(column))
        return np.asarray(np.array([function(cell) for cell in distinct], kind)[codes])

    def filled_down(self, column: int) -> Array:
        """A column in which each empty cell repeats the one above, as merged cells are saved."""
        cells = self.texts(column)
        return np.asarray(cells[np.maximum.accumulate(np.arange(len(self)) * cells.astype(bool))])

    def written(self, column: str | int) -> Array:
        """A column's numbers as they are written, fill values included."""
        try:
            return parse_numbers(self.texts(column), self.separator)
        except BadCell as bad:
            raise self.refusal(bad, self.position(column)) from None

    def numbers(self, column: str | int) -> Array:
        """A column's values, NaN where they are missing."""
        values = self.written(column)
        return np.where(is_fill(values), np.nan, values)

    def cell(self, row: int, column: int) -> str:
        """Where a cell is and what it holds, for messages."""
        name = f"'{self.header[column]}'" if self.header else column + 1
        return f"row {self.lines[row]}, column {name}: '{self.cells[row, column]}'"

    def refusal(self, bad: BadCell, column: int) -> ClimweighError:
        """The error for a cell that cannot be read."""
        return ClimweighError(f"{self.name}, {self.cell(bad.row, column)} {bad.problem}")


def read_table(path: Path) -> Table:
    """A CSV or text file, or the first visible sheet of a workbook."""
    from climweigh.sources.text.files import read_sheets

    return next(iter(read_sheets(path).values()))
