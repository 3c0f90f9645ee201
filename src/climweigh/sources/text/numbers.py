"""Numbers as people type them and spreadsheets save them."""

import math
import re
import unicodedata
from dataclasses import dataclass

NUMBER = re.compile(r"[+\-−–]?(\d+([.,]\d*)?|[.,]\d+)([eE][+\-−]?\d+)?")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[.,' ])\d{3}((?P=mark)\d{3})*(?P<rest>[.,]\d+)?")
MISSING = re.compile(r"|\*+|-+|—|\.|\?|#?n/?a|n\.a\.|nan|null|none|missing", re.IGNORECASE)
FILL_VALUES = {-99.99, -888.8, -999.0, -999.8, -999.9, -999.99, -9999.0}
PLAIN = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "’": "'"})


@dataclass
class BadCell(Exception):
    """A cell that cannot be read. The table adds the file and the line."""

    row: int
    problem: str


def _is_fill(value: float) -> bool:
    """CMIP marks a gap by 1e20 and netCDF by 1e37. A heat content of 1e23 J is a value."""
    return value in FILL_VALUES or abs(value) >= 1e30 or abs(abs(value) / 1e20 - 1) < 1e-6


def parse_numbers(cells: list[str], separator: str = ",") -> list[float]:
    """A column's values. The other cells decide what `1,234` means; if they cannot, it is refused.

    >>> parse_numbers(["0,25", "−1,234", "***", "1.234,5"])
    [0.25, -1.234, nan, 1234.5]
    """
    cells = [unicodedata.normalize("NFKC", cell).translate(PLAIN) for cell in cells]
    doubtful = [bool(re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", cell)) for cell in cells]
    clear = (cell for cell, doubt in zip(cells, doubtful, strict=True) if not doubt)
    marks = {found[1] for cell in clear if (found := re.search(r"([.,])\d+(?:[eE]|$)", cell))}
    comma = marks == {","} or (separator == ";" and not marks)
    values = []
    for row, (cell, doubt) in enumerate(zip(cells, doubtful, strict=True)):
        if doubt and (not comma if "," in cell else marks == {","}):
            raise BadCell(row, "could be a decimal or a thousands mark. Write it as 1234 or 1.234.")
        if not doubt and (grouped := GROUPED.fullmatch(cell)):
            cell = cell.replace(grouped["mark"], "")
        if MISSING.fullmatch(cell):
            values.append(math.nan)
        elif NUMBER.fullmatch(cell):
            value = float(cell.replace(",", "."))
            values.append(math.nan if _is_fill(value) else value)
        else:
            raise BadCell(row, "is not a number. Correct it, or leave the cell empty.")
    return values
