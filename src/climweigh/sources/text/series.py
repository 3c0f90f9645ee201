"""From a table's time column and value columns to an ensemble."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from climweigh.core.ensemble import remark, run_coordinates
from climweigh.core.errors import ClimweighError
from climweigh.core.seasons import season_months
from climweigh.core.types import Array
from climweigh.sources.plausibility import POSSIBLE
from climweigh.sources.settings import TextSource
from climweigh.sources.text.dates import parse_date, parse_dates
from climweigh.sources.text.numbers import NUMBER, BadCell, has_numbers
from climweigh.sources.text.run_names import is_summary
from climweigh.sources.text.scope import MONTH_NUMBERS, WHOLE_YEAR, require_true_to_its_words
from climweigh.sources.text.stated_units import is_units_row
from climweigh.sources.text.table import (
    HEADER_WITHIN,
    TIME_HEADERS,
    NoTable,
    Table,
    header_key,
    names_any,
)
from climweigh.sources.text.values import Values

MONTH_HEADERS = ("month", "mo", "mon")


def _time_column(table: Table) -> int:
    """The first column with the name of a time (GISTEMP has two), or else the first of all."""
    keys = [header_key(name) for name in table.header]
    return next((keys.index(name) for name in TIME_HEADERS if name in keys), 0)


def time_series(table: Table) -> Table:
    """The dated rows, under their header if they have one. Lines of text are set apart."""
    if (header := _header_row(table)) is not None:
        table = table.under_header(header).with_units_row(is_units_row).with_row_names()
    time = _time_column(table)
    if names_any(table.header[time : time + 1], MONTH_HEADERS) and all(
        len(cell) < 4 or cell.isalpha() for cell in table.texts(time)
    ):
        raise NoTable(f"{table.name} has months but no years, so it is no series. Add a `year`.")
    summary = table.each(time, lambda cell: not cell.isdigit() and is_summary(cell))
    text = summary | table.each(time, lambda cell: parse_date(cell) is None)
    for row in np.flatnonzero(text & ~summary):
        text[row] = not _is_data(table.cells[row], time)
    if text.all():
        raise NoTable(f"{table.name} has no dated rows. Give it a column `year` or `date`.")
    if header is None and text[0]:
        table, text = table.below_titles(first := int(text.argmin())), text[first:]
    return table.without_text(text).aligned()


def _header_row(table: Table) -> int | None:
    """The row that names a time, or else the last above the first date that spans the values."""
    top = table.cells[:HEADER_WITHIN]
    dated = next((i for i, row in enumerate(top) if parse_date(row[0]) and has_numbers(row[1:])), 0)
    named = table.row_naming(TIME_HEADERS)
    if named is not None:
        # Blanks split a title into cells too, and its words may include "year".
        length = sum(map(bool, top[dated]))
        rows = [i for i in range(named, dated) if names_any(top[i], TIME_HEADERS)]
        fitting = [i for i in rows if sum(map(bool, top[i])) in (length - 1, length)]
        if not table.spaced or not rows:
            return named
        return next(
            reversed(fitting or [i for i in rows if names_any(top[i, :1], TIME_HEADERS)]), None
        )
    above = (
        dated - 1 - (dated > 1 and is_units_row(top[dated - 1, 1:]) and top[dated - 2, 1:].any())
    )
    if above < 0 or not top[above, 1:].any():
        return None
    width, length = (np.flatnonzero(top[row])[-1] for row in (above, dated))
    return int(above) if width == length or (width > length and not table.spaced) else None


def _is_data(row: Sequence[str], time: int) -> bool:
    """Whether a row looks like data, so that an unreadable date in it is an error."""
    numbers = sum(bool(NUMBER.fullmatch(cell)) for cell in row)
    return 2 * numbers >= max(sum(map(bool, row)), 2) or bool(row[time][:1].isdigit() and numbers)


def time_columns(table: Table) -> list[int]:
    """The positions of the year or date and, if they are there, of the month and the day."""
    if table.header:
        found = [_time_column(table), table.find(*MONTH_HEADERS)]
        found.append(None if found[1] is None else table.find("day"))
        return list(dict.fromkeys(column for column in found if column is not None))
    columns = [0]
    for column, most in (1, 12), (2, 31):
        if table.cells[0, column + 1 :].any() and columns[-1] == column - 1:
            cells = set(table.texts(column))
            counts = (re.fullmatch(r"\d+|\d\.\d+e\+0[01]", cell) for cell in cells)
            whole = all(count and float(count[0]) in range(1, most + 1) for count in counts)
            columns += [column] if whole else []
    return columns


def dates(table: Table, source: TextSource) -> tuple[Array, Array]:
    """Each row's year and month. The month is 0 in a series of years or of one season."""
    time, *others = time_columns(table)
    codes, distinct = pd.factorize(table.texts(time))
    try:
        year, month = np.array(parse_dates(list(distinct)))[codes].T
    except BadCell as bad:
        first = int(np.argmax(codes == bad.row))
        raise table.refusal(BadCell(first, bad.problem), time) from None
    if others:
        month = table.each(others[0], _month_number, int)
        if not month.all():
            problem = BadCell(int(month.argmin()), "is not a month. Write 1 to 12.")
            raise table.refusal(problem, others[0])
    months = np.unique(month)
    if source.season not in (None, "monthly") and len(months) == 1 and months[0]:
        # The date labels the season, which belongs to the year that it ends in.
        season = season_months(source.season or "")
        if months[0] in season or months[0] - 12 in season:
            return year + (months[0] - 12 in season), 0 * month
    by_default = not (others or source.season)
    if (
        by_default
        and months.tolist() in ([1], [6], [7], [12])
        and WHOLE_YEAR.search(table.preamble)
    ):
        return year, 0 * month  # the title says that these dates label whole years
    if by_default and np.diff(months).tolist() == [3, 3, 3]:
        raise ClimweighError(
            f"{table.name} has four dates a year, which may label seasons. Give it the columns "
            "`year` and `season`. If they are single months, give the source `season: monthly`."
        )
    return year, month


def _month_number(cell: str) -> int:
    if NUMBER.fullmatch(cell):
        return int(number) if (number := float(cell.replace(",", "."))) in range(1, 13) else 0
    return MONTH_NUMBERS.get(cell.lower()[:3], 0) if cell.rstrip(".").isalpha() else 0


def gather(
    table: Table,
    columns: Sequence[int],
    source: TextSource,
    variable: str,
    runs: Sequence[Mapping[str, str]],
    run: Array,
    months: Sequence[int] = (),
) -> xr.DataArray:
    """An ensemble, (run, year[, month]), in standard units from the numbers in these columns.

    `run` gives each cell's position in `runs`, by row (a column vector) or by column. If the
    columns are `months`, the rows are years.
    """
    year, month = (part[:, None] for part in dates(table, source))
    month = np.array([months]) if months else month
    monthly = bool(month.any())
    header = table.header[columns[0]] if table.header and len(columns) == 1 else ""
    require_true_to_its_words(table, "" if months else header, source, variable, monthly=monthly)
    first, last = year.min(), year.max()
    if monthly and first == last and "climatolog" in f"{table.preamble} {header}".lower():
        raise ClimweighError(
            f"{table.name} is a climatology, not the months of {first}. Give a series of years."
        )
    read = Values.of(table, columns, spiky=variable not in POSSIBLE)
    attrs = read.standardize(source, variable, year, month)
    series = np.full((len(runs), last - first + 1, 12 if monthly else 1), np.nan)
    present = np.isfinite(read.values)
    index = np.broadcast_arrays(run, year - first, np.maximum(month - 1, 0), present)[:3]
    place, values = tuple(part[present] for part in index), read.values[present]
    series[place] = values
    if (differs := series[place] != values).any():
        which, years, months_on = (part[differs.argmax()] for part in place)
        when = f"{first + years}-{months_on + 1:02d}" if monthly else first + years
        same = (place[0] == which) & (place[1] == years) & (place[2] == months_on)
        row, column = np.argwhere(present)[np.argmax(same & (values != values[same][0]))]
        raise table.refusal(
            BadCell(
                row,
                f"gives {runs[which]['model']} two values for {when}. Keep one, or tell the rows "
                "apart by `member`, `scenario`, `season` or `month`.",
            ),
            columns[column],
        )
    coords = {**run_coordinates(runs), "year": np.arange(first, last + 1)}
    result = xr.DataArray(series, dims=("run", "year", "month"), coords=coords, attrs=attrs)
    result = result.assign_coords(month=np.arange(1, 13)) if monthly else result.squeeze("month")
    return remark(result, read.notes(run, len(runs)))
