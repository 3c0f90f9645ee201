"""A file as rows of text cells, whatever its separator, title lines and empty rows."""

import csv
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.files import read_text
from climweigh.core.types import Array
from climweigh.sources.text.numbers import NUMBER, PLAIN, BadCell, parse_numbers

LARGEST_FILE = 200e6  # bytes
COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|```)")  # not a spreadsheet's #DIV/0!
#: The name of a row or column that people add to sum up the others.
SUMMARY = re.compile(
    r"((multi.?model|ensemble|grand) )?(mean|average|median|total|sum)|sd|std|stdev|mmm", re.I
)


def header_key(name: str) -> str:
    """What the spellings of a column's name have in common.

    >>> header_key(" Cloud_Feedback (W/m2/K)")
    'cloudfeedback'
    """
    return re.sub(r"(?<=\S)\s*[(\[].*[)\]]\s*$|[\s_]", "", name).casefold()


def header_units(name: str) -> str:
    """What a column's name ends with in brackets.

    >>> header_units("Cloud feedback (W/m2/K)")
    'W/m2/K'
    """
    match = re.search(r"[(\[](.*)[)\]]\s*$", name)
    return match[1] if match else ""


@dataclass(frozen=True)
class Table:
    """Rows of equally many cells. Columns are found by name, or by position from 0."""

    name: str  #: the file, for messages
    rows: list[list[str]]
    lines: list[int]  #: each row's line in the file
    header: tuple[str, ...] = ()
    preamble: str = ""  #: comments, and the rows above the header
    separator: str = ","

    @classmethod
    def of(cls, name: str, rows: Iterable[tuple[int, Sequence[object]]], **rest: str) -> "Table":
        """From numbered rows of any length, without the empty rows and columns."""
        cleaned = (
            (n, ["" if c is None else " ".join(str(c).split()) for c in row]) for n, row in rows
        )
        filled = {line: row for line, row in cleaned if any(row)}
        if not filled:
            raise ClimweighError(f"{name} is empty. It should hold a table.")
        columns = sorted({i for row in filled.values() for i, cell in enumerate(row) if cell})
        cells = [[row[i] if i < len(row) else "" for i in columns] for row in filled.values()]
        return cls(name, cells, list(filled), header=(), **rest)

    @classmethod
    def from_records(cls, name: str, records: Sequence[Mapping[str, object]]) -> "Table":
        """From one mapping per row. The keys become the first row."""
        keys = list(dict.fromkeys(key for record in records for key in record))
        return cls.of(name, enumerate([keys, *([r.get(key) for key in keys] for r in records)]))

    def under_header(self, row: int) -> "Table":
        """The rows below this one, which names the columns. Repeats of it are dropped."""
        header = self.rows[row]
        above = "\n".join(" ".join(cells) for cells in self.rows[:row])
        table = replace(self, header=tuple(header), preamble=f"{self.preamble}\n{above}")
        return table.where([i > row and cells != header for i, cells in enumerate(self.rows)])

    def require_aligned(self) -> "Table":
        """Refuse numbers to the right of the header: a decimal comma has split a cell."""
        width = max((index + 1 for index, name in enumerate(self.header) if name), default=None)
        for line, row in zip(self.lines, self.rows, strict=True):
            if width and any(map(NUMBER.fullmatch, row[width:])):
                raise ClimweighError(
                    f"{self.name}, row {line} has more cells than the header. If commas are "
                    "decimal marks here, separate the columns by semicolons."
                )
        return self

    def has_numbers(self, column: int) -> bool:
        """Whether a column holds numbers, not remarks."""
        return any(NUMBER.fullmatch(cell.translate(PLAIN)) for cell in self.texts(column))

    def where(self, keep: Iterable[object]) -> "Table":
        """The rows for which `keep` is true."""
        kept = [index for index, wanted in enumerate(keep) if wanted]
        return replace(self, rows=[self.rows[i] for i in kept], lines=[self.lines[i] for i in kept])

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the table has."""
        for name in names:
            hits = [i for i, cell in enumerate(self.header) if cell == name] or [
                i for i, cell in enumerate(self.header) if header_key(cell) == header_key(name)
            ]
            if len(hits) > 1:
                raise ClimweighError(f"{self.name} has {len(hits)} columns '{name}'. Rename one.")
            if hits:
                return hits[0]
        return None

    def position(self, column: str | int) -> int:
        """The position of a column that must be there."""
        found = self.find(column) if isinstance(column, str) else column
        if found is None or not 0 <= found < len(self.header or self.rows[0]):
            name = column if isinstance(column, str) else str(column + 1)
            choices = suggest(name, filter(None, self.header))
            raise ClimweighError(f"{self.name} has no column '{name}'. {choices}")
        return found

    def texts(self, column: str | int) -> list[str]:
        """A column's cells."""
        position = self.position(column)
        return [row[position] for row in self.rows]

    def numbers(self, column: str | int) -> Array:
        """A column's values, NaN where they are missing."""
        try:
            return np.array(parse_numbers(self.texts(column), self.separator))
        except BadCell as bad:
            raise self.refusal(bad, self.position(column)) from None

    def refusal(self, bad: BadCell, column: int) -> ClimweighError:
        """The error for a cell that cannot be read."""
        name = f"'{self.header[column]}'" if self.header else column + 1
        where = f"{self.name}, row {self.lines[bad.row]}, column {name}"
        return ClimweighError(f"{where}: '{self.rows[bad.row][column]}' {bad.problem}")


def read_table(path: Path) -> Table:
    """A CSV, text or xlsx file. Lines that start with # or % are comments."""
    if not path.is_file():
        raise ClimweighError(f"{path} is not a file. Give the path of a CSV, text or xlsx table.")
    if path.stat().st_size > LARGEST_FILE:
        raise ClimweighError(
            f"{path} is over the limit of {LARGEST_FILE / 1e6:.0f} MB for a table."
        )
    if path.suffix.lower() == ".xlsx":
        return _read_workbook(path)
    text = read_text(path)
    if "\0" in text or re.match(r"\s*<(!doctype|html|\?xml)", text, re.I):
        raise ClimweighError(f"{path} is not a text table. Save or download it again as CSV.")
    lines = re.split(r"\r*\n|\r", text)
    comments = [line for line in lines if COMMENT.match(line)]
    lines = ["" if COMMENT.match(line) else line for line in lines]
    separator = _separator([line for line in lines if line.strip()][-200:])
    try:
        rows = _split(lines, separator)
    except csv.Error as error:
        raise ClimweighError(
            f"{path} is not a readable table ({error}). Check its quotes."
        ) from None
    return Table.of(str(path), rows, preamble="\n".join(comments), separator=separator)


def _split(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    if separator == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    return [(reader.line_num, row) for row in reader]


def _separator(lines: list[str]) -> str:
    """A comma may be a decimal mark and a blank part of a name, so the others come first."""
    for separator in "\t;|":
        if 2 * sum(separator in line for line in lines) > len(lines):
            return separator

    def numbers_found(separator: str) -> int:
        cells = (cell.strip(' "') for line in lines for cell in line.split(separator))
        return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)

    return max(", ", key=numbers_found)


def _read_workbook(path: Path) -> Table:
    import openpyxl

    try:
        book = openpyxl.load_workbook(path, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise ClimweighError(f"{path} is not an xlsx workbook. Save it again, or as CSV.") from None
    return Table.of(str(path), enumerate(book.worksheets[0].iter_rows(values_only=True), 1))
