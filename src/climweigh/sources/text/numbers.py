"""Numbers as people type them and spreadsheets save them."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from climweigh.core.types import Array

NUMBER = re.compile(r"[+\-−–]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eE][+\-−]?\d+)?")
DOUBTFUL = r"[+-]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 has a decimal mark or a thousands mark
GROUPED = r"[+-]?[1-9]\d{0,2}(?P<mark>[.,' ])\d{3}((?P=mark)\d{3})*([.,]\d+)?"
MISSING = re.compile(r"|\*+|-+|—|\.|\?|#?n/?a|n\.a\.|nan|null|none|missing", re.IGNORECASE)
CENSORED = re.compile(
    r"^[<>≤≥]|\d\+$|\b(after|before|beyond|post|never|not (reached|by|before))\b", re.IGNORECASE
)
#: A cell which says that a run lies beyond the end of its record, and perhaps where that is.
BEYOND = re.compile(
    rf"(?:>=?|≥|after|beyond|post-?|not (?:reached )?(?:by|before)) *(?P<end>{NUMBER.pattern})"
    rf"|(?P<least>\d+)\+|never|not reached|\+?inf(?:inity)?|∞",
    re.IGNORECASE,
)
FILL_VALUES = [-99.99, -888.8, -999.0, -999.8, -999.9, -999.99, -9999.0]
PLAIN = str.maketrans({"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "’": "'"})


@dataclass
class BadCell(Exception):
    """A cell that cannot be read. The table adds the file and the line."""

    row: int
    problem: str


def has_numbers(cells: Iterable[str]) -> bool:
    """Whether any of the cells is a number."""
    return any(map(NUMBER.fullmatch, cells))


def is_fill(values: Array) -> Array:
    """Which numbers mark a gap whatever stands beside them.

    CMIP marks a gap by 1e20 and netCDF by 1e37. A heat content of 1e23 J is a value.
    """
    size = np.abs(values)
    return np.asarray(np.isin(values, FILL_VALUES) | (size >= 1e30) | (abs(size / 1e20 - 1) < 1e-6))


def parse_numbers(cells: Iterable[str], separator: str = ",") -> Array:
    """A column's values. The other cells decide what `1,234` means; if they cannot, it is refused.

    The column is searched as one text with a cell on each line, which is fast for a long one.

    >>> parse_numbers(["0,25", "−1,234", "***", "1.234,5"]).tolist()
    [0.25, -1.234, nan, 1234.5]
    """
    if not (cells := list(cells)):
        return np.array([])
    text = "\n" + "\n".join(cells)
    if not text.isascii():  # normalizing alone would turn 3.2¹, which has a footnote, into 3.21
        text = unicodedata.normalize("NFKC", re.sub("[⁰¹²³⁴-⁹]", "^", text)).translate(PLAIN)

    def refusal(found: re.Match[str], problem: str) -> BadCell:
        return BadCell(text.count("\n", 0, found.start()), problem)

    if "," in text:
        marks = set(re.findall(rf"(?m)\n(?!{DOUBTFUL}).*?([.,])\d+(?:[eE]|$)", text))
        decimal_comma = marks == {","} or (separator == ";" and not marks)
        unclear = r"\." if marks == {","} else "" if decimal_comma else ","
        if unclear and (found := re.search(rf"(?m)\n(?=.*{unclear}){DOUBTFUL}", text)):
            raise refusal(found, "could be a decimal or a thousands mark. Write 1234 or 1.234.")

    def plain(found: re.Match[str]) -> str:
        cell = found[0][1:]
        if MISSING.fullmatch(cell):
            return "\nnan"
        if grouped := re.fullmatch(GROUPED, cell):
            return "\n" + cell.replace(grouped["mark"], "")
        if CENSORED.search(cell):
            raise refusal(
                found,
                "is a bound, not a value. Such runs are the extreme ones, so the answer needs "
                "them. Give their true values, or use a quantity that every run has. Only a table "
                "with a row per run can hold a bound, and only one such as >2100.",
            )
        raise refusal(found, "is not a number. Correct it.")

    text = re.sub(rf"(?m)\n(?!{NUMBER.pattern}$).*", plain, text)
    return np.array(text[1:].replace(",", ".").split("\n"), float)
