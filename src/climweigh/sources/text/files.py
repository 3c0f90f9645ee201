"""From a CSV file, a text file or a workbook to tables of text cells."""

import csv
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

import xarray as xr

from climweigh.core.errors import ClimweighError, NotProvided, some, suggest
from climweigh.core.files import read_text
from climweigh.sources.text.numbers import NUMBER, has_numbers
from climweigh.sources.text.spacing import split_at_blanks
from climweigh.sources.text.table import (
    HEADER_WITHIN,
    MODEL_HEADERS,
    TIME_HEADERS,
    NoTable,
    Table,
    as_text,
    names_any,
)

LARGEST_FILE = 200e6  # bytes
COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|```)")  # not a spreadsheet's #DIV/0!


def read_sheets(path: Path, sheet: str | None = None) -> dict[str, Table]:
    """A text file's one table, or a workbook's visible sheets by name, or the named `sheet`."""
    if not path.is_file():
        raise ClimweighError(f"{path} is not a file. Give the path of a CSV, text or xlsx table.")
    if path.stat().st_size > LARGEST_FILE:
        raise ClimweighError(
            f"{path} is over the limit of {LARGEST_FILE / 1e6:.0f} MB for a table."
        )
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _read_workbook(path, sheet)
    if sheet is not None:
        raise ClimweighError(f"{path} is no workbook, so it has no sheets. Remove `sheet`.")
    return {"": _parse(str(path), read_text(path))}


def from_the_right_sheet(
    path: Path, sheet: str | None, read: Callable[[Table], xr.DataArray]
) -> xr.DataArray:
    """What `read` gives for the one sheet that has the columns which it needs."""
    found: dict[str, xr.DataArray] = {}
    lacks: list[ClimweighError] = []
    for title, table in read_sheets(path, sheet).items():
        try:
            found[title] = read(table)
        except (NoTable, NotProvided) as lack:
            lacks.append(lack)
    if not found:
        raise max(lacks, key=lambda lack: isinstance(lack, NotProvided))
    first, *others = found.values()
    if not all(first.identical(other) for other in others):
        raise ClimweighError(
            f"{path} has several sheets with these columns ({some(found)}), and they differ. Name "
            f"one in the study, as in `sheet: {next(iter(found))}`, or hide the others."
        )
    return first


@lru_cache(maxsize=1)  # each diagnostic asks for the table again
def _parse(name: str, text: str) -> Table:
    """The table in a file's text. Lines that start with # or % are comments, unless the header."""
    if "\0" in text or re.match(r"\s*<(!doctype|html|\?xml)", text, re.I):
        raise ClimweighError(f"{name} is not a text table. Save or download it again as CSV.")
    lines = (re.sub(r"\r+\n?", "\n", text) if "\r" in text else text).split("\n")
    marked = enumerate(lines) if any(mark in text for mark in "#%`") else ()
    comments = {index: line for index, line in marked if COMMENT.match(line)}
    for index in comments:
        lines[index] = ""
    separator = _separator(list(filter(str.strip, lines))[-200:])
    for index, line in _commented_header(lines, comments, separator).items():
        lines[index] = line
        del comments[index]
    preamble = "\n".join(comments.values())
    if separator == " ":
        rows = enumerate(map(split_at_blanks, lines), 1)
        return Table.of(name, rows, preamble=preamble, separator=separator, spaced=lines)
    return Table.of(name, _records(name, lines, separator), preamble=preamble, separator=separator)


def _separator(lines: list[str]) -> str:
    """What separates cells. A comma or a blank may also be part of a cell, so they come last."""
    for separator in "\t;|":
        if 2 * sum(separator in line for line in lines) > len(lines):
            return separator

    def numbers_found(separator: str) -> int:
        cells = (cell.strip(' "') for line in lines for cell in line.split(separator))
        return sum(bool(NUMBER.fullmatch(cell)) for cell in cells)

    return max(", ", key=numbers_found)


def _cells(line: str, separator: str) -> list[str]:
    if separator == " ":
        return split_at_blanks(line)
    return [cell.strip(' "') for cell in line.split(separator)]


def _commented_header(lines: list[str], comments: dict[int, str], separator: str) -> dict[int, str]:
    """The header and any row of units, by line, if they are written as comments."""
    keys = TIME_HEADERS + MODEL_HEADERS
    top = [_cells(line, separator) for line in lines[:HEADER_WITHIN]]
    if not comments or any(len(row) > 1 and names_any(row, keys) for row in top):
        return {}
    widths = [len(row) for row in top if has_numbers(row)]
    width = max(set(widths), key=widths.count, default=0)
    found = {}
    for index in filter(comments.__contains__, range(len(top))):
        line = comments[index].lstrip().lstrip("#%")
        splits = (_cells(line, mark) for mark in (separator, ",", "\t", " "))
        fitting = (row for row in splits if len(row) == width and not has_numbers(row))
        if row := next((row for row in fitting if not row[0].endswith(",")), None):
            found[index] = row
    for index, row in reversed(found.items()):
        if names_any(row, keys) and len(set(row)) == width:
            both = (index, index + 1) if index + 1 in found else (index,)
            return {i: separator.join(f'"{cell}"' for cell in found[i]) for i in both}
    return {}


def _records(name: str, lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows with their line numbers. A cell in quotes may span lines, but not swallow rows."""
    ended = (f"{line}\n" for line in [*lines, "", ""])
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for row in reader:
            if reader.line_num > done + 1:
                spanned = (line.split(separator) for line in lines[done : reader.line_num])
                swallowed = sum(len(cells) >= len(row) and has_numbers(cells) for cells in spanned)
                if swallowed > 1 or reader.line_num > len(lines):
                    raise csv.Error
            done = reader.line_num
            yield done, row
    except csv.Error:
        raise ClimweighError(
            f"{name}, row {done + 1} opens a quotation mark that its cell does not close. Remove "
            "the mark, or close it."
        ) from None


def _read_workbook(path: Path, wanted: str | None) -> dict[str, Table]:
    import openpyxl

    tables = {}
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and other things not read
            path.open("rb") as file,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book,
        ):
            if wanted is not None and wanted not in book.sheetnames:
                choices = suggest(wanted, book.sheetnames)
                raise ClimweighError(f"{path} has no sheet '{wanted}'. {choices}")
            for sheet in book.worksheets:
                chosen = sheet.title == wanted if wanted else sheet.sheet_state == "visible"
                if chosen and (rows := _sheet_rows(sheet)):
                    name = f"{path} (sheet '{sheet.title}')" if book.sheetnames[1:] else str(path)
                    tables[sheet.title] = Table.of(name, rows.items())
    except (zipfile.BadZipFile, KeyError, SyntaxError, OSError):
        raise ClimweighError(f"{path} is not an xlsx workbook. Save it again, or as CSV.") from None
    if not tables:
        raise ClimweighError(f"{path} is empty. It should hold a table on a visible sheet.")
    return tables


def _sheet_rows(sheet: Any) -> dict[int, list[str]]:
    """The rows that hold something, by number. A merged cell's value stands in each of its rows."""
    from openpyxl.utils import range_boundaries

    sheet.reset_dimensions()  # they reach to the last formatted cell, however far off
    numbered = enumerate(sheet.iter_rows(values_only=True), 1)
    rows = {n: as_text(row) for n, row in numbered if row and row.count(None) < len(row)}
    with sheet._get_source() as source:  # a sheet that is read row by row does not list its merges
        merges = re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', source.read())
    last = max(rows, default=0)
    for left, top, _, bottom in (range_boundaries(merge.decode()) for merge in merges):
        if len(rows.get(top, ())) >= left:
            for row in filter(None, map(rows.get, range(top + 1, min(bottom, last) + 1))):
                row += [""] * (left - len(row))
                row[left - 1] = rows[top][left - 1]
    return rows
