"""Years and months, however they are spelt."""

import re
from contextlib import suppress
from datetime import datetime

from dateutil import parser

from climweigh.sources.text.numbers import BadCell

Date = tuple[int, int]  #: year and month; month 0 if there is none
#: The months and days at which tools stamp the mean of a whole year.
YEAR_STAMPS = {(1, 1), (6, 30), (7, 1), (7, 2), (12, 30), (12, 31)}
FRACTIONAL = re.compile(r"\d{4}([.,]\d+)?|\d\.\d+[eE]\+0?3")
SPAN = re.compile(r"\d{4}\s*(-|–|/|to)\s*\d{4}")


def parse_date(cell: str, *, day_first: bool = False) -> Date | None:
    """The year and month in a cell, or None if it holds no date with its century.

    >>> [parse_date(cell) for cell in ("1850", "1850/02", "185003", "Apr 1850", "1850.375")]
    [(1850, 0), (1850, 2), (1850, 3), (1850, 4), (1850, 5)]
    """
    if re.fullmatch(r"\d\.\d+[eE]\+0?[0-5]", cell):  # as NumPy saves it
        cell = f"{float(cell):.6f}".removesuffix(".000000")
    if match := re.fullmatch(r"(\d{1,4})(?:[.,]0+)?|(\d)[,.' \xa0](\d{3})", cell):
        return int(match[1] or match[2] + match[3]), 0
    if match := re.fullmatch(r"(\d{4})[-/M]?(0[1-9]|1[0-2])(?:[-/]?[0-3]\d(?:[T ].*)?)?", cell):
        return int(match[1]), int(match[2])
    if match := re.fullmatch(r"(\d{4})[.,](\d+)", cell):
        return int(match[1]), int(float(f"0.{match[2]}") * 12 + 0.06) % 12 + 1
    if match := re.fullmatch(r"(\d\d?)[-./](\d{4})", cell):
        return (int(match[2]), int(match[1])) if 1 <= int(match[1]) <= 12 else None
    if SPAN.search(cell) or not re.search(r"(?<!\d)\d{4}(?!\d)", cell):
        return None
    try:
        day_first = day_first and not cell[:4].isdigit()
        date = parser.parse(cell, default=datetime(1, 1, 1), dayfirst=day_first, ignoretz=True)
    except (ValueError, OverflowError):
        return None
    return date.year, date.month


def parse_dates(cells: list[str]) -> list[Date]:
    """The years and months in a column's distinct cells.

    Day and month are taken in the order that gives more distinct months.

    One date a year stands for the year only if it is the year's first, middle or last day.

    >>> parse_dates(["2000-07-01", "2001-07-02"]), parse_dates(["2000-09-15", "2001-09-15"])
    ([(2000, 0), (2001, 0)], [(2000, 9), (2001, 9)])
    """
    readings = []
    for day_first in (False, True):
        dates = [parse_date(cell, day_first=day_first) for cell in cells]
        if None in dates:
            row = dates.index(None)
            what = "looks like a spreadsheet's day count" if cells[row].isdigit() else ""
            what = "is a span of years" if SPAN.search(cells[row]) else what or "is not a date"
            raise BadCell(row, f"{what}. Give each row one year or month, as 1995 or 1995-01.")
        readings.append([date for date in dates if date])
    fewer, more = sorted(readings, key=lambda dates: len(set(dates)))
    if all(not month or _stamps_a_year(cell) for cell, (_, month) in zip(cells, more, strict=True)):
        years = [(year, 0) for year, _ in more]
        if len(set(years)) == len(set(more)):
            return years
    if fewer != more and len(set(fewer)) == len(set(more)):
        row = next(row for row, date in enumerate(more) if date != fewer[row])
        raise BadCell(row, "could have the day or the month first. Write it as 1995-01.")
    if len({bool(month) for _, month in more}) > 1:
        # Among fractional years, a whole number is January.
        if all(map(FRACTIONAL.fullmatch, cells)):
            return [(year, month or 1) for year, month in more]
        row = next(row for row, (_, month) in enumerate(more) if not month)
        raise BadCell(row, "is a year among months. Keep the years or the months, not both.")
    return more


def _stamps_a_year(cell: str) -> bool:
    if FRACTIONAL.fullmatch(cell):
        return abs(float(cell.replace(",", ".")) % 1 - 0.5) < 0.005
    middle = datetime(1, 1, 15)  # for a date without a day
    with suppress(ValueError, OverflowError):
        for day_first in (False, not cell[:4].isdigit()):
            date = parser.parse(cell, default=middle, dayfirst=day_first, ignoretz=True)
            if (date.month, date.day) in YEAR_STAMPS:
                return not re.fullmatch(r"\d{6}", cell)
    return False
