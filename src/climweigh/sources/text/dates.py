"""Years and months, however they are spelt."""

import re
from datetime import datetime

from dateutil import parser

from climweigh.sources.text.numbers import BadCell

Date = tuple[int, int]  #: year and month; month 0 if there is none


def parse_date(cell: str, *, day_first: bool = False) -> Date | None:
    """The year and month in a cell, or None if it holds no date with its century.

    >>> [parse_date(cell) for cell in ("1850", "1850/02", "185003", "Apr 1850", "1850.375")]
    [(1850, 0), (1850, 2), (1850, 3), (1850, 4), (1850, 5)]
    """
    if match := re.fullmatch(r"(\d{1,4})(?:[.,]0+)?|(\d)[,.' \xa0](\d{3})", cell):
        return int(match[1] or match[2] + match[3]), 0
    if match := re.fullmatch(r"(\d{4})[-/M]?(0[1-9]|1[0-2])(?:[-/]?[0-3]\d(?:[T ].*)?)?", cell):
        return int(match[1]), int(match[2])
    if match := re.fullmatch(r"(\d{4})[.,](\d+)", cell):
        return int(match[1]), int(float(f"0.{match[2]}") * 12 + 0.06) % 12 + 1
    if match := re.fullmatch(r"(\d\d?)[-./](\d{4})", cell):
        return (int(match[2]), int(match[1])) if 1 <= int(match[1]) <= 12 else None
    if not re.search(r"(?<!\d)\d{4}(?!\d)", cell):
        return None
    try:
        day_first = day_first and not cell[:4].isdigit()
        date = parser.parse(cell, default=datetime(1, 1, 1), dayfirst=day_first, ignoretz=True)
    except (ValueError, OverflowError):
        return None
    return date.year, date.month


def parse_dates(cells: list[str]) -> list[Date]:
    """A column of dates. Day and month are taken in the order that gives more distinct months."""
    readings = []
    for day_first in (False, True):
        dates = {cell: parse_date(cell, day_first=day_first) for cell in dict.fromkeys(cells)}
        for cell in (cell for cell, date in dates.items() if date is None):
            what = "looks like a spreadsheet's day count" if cell.isdigit() else "is not a date"
            raise BadCell(cells.index(cell), f"{what}. Write it as 1995 or 1995-01.")
        readings.append([date for cell in cells if (date := dates[cell])])
    fewer, more = sorted(readings, key=lambda dates: len(set(dates)))
    if len(set(more)) == len({year for year, _ in more}):
        return [(year, 0) for year, _ in more]  # one date a year
    if fewer != more and len(set(fewer)) == len(set(more)):
        row = next(row for row, date in enumerate(more) if date != fewer[row])
        raise BadCell(row, "could have the day or the month first. Write it as 1995-01.")
    return more
