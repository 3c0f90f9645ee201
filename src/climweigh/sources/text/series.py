"""From a table's time column and value columns to an ensemble."""

import calendar
import re
from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from climweigh.core.ensemble import run_coordinates
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.sources.settings import TextSource
from climweigh.sources.text.dates import Date, parse_date, parse_dates
from climweigh.sources.text.numbers import NUMBER, BadCell
from climweigh.sources.text.table import SUMMARY, Table, header_key, header_units

TIME_HEADERS = ("year", "date", "time", "yr", "years")
MONTH_HEADERS = ("month", "mo", "mon")
MONTHS = [name.lower() for name in calendar.month_abbr[1:]]
HEADER_WITHIN = 500  # rows
TEMPERATURE = re.compile(r"(?:deg(?:rees?)?\.?|[°º])?(k|kelvin|c|celsius|f|fahrenheit)")
SCALES = {"k": (1, 0), "c": (1, 273.15), "f": (5 / 9, 459.67)}  # a degree in K, and its zero


def _time_column(table: Table) -> int:
    """The first column with the name of a time (GISTEMP has two), or else the first of all."""
    keys = [header_key(name) for name in table.header]
    return next((keys.index(name) for name in TIME_HEADERS if name in keys), 0)


def time_series(table: Table) -> Table:
    """The dated rows, under their header if they have one. Lines of text among them are dropped."""
    keys = [[header_key(cell) for cell in row] for row in table.rows[:HEADER_WITHIN]]
    named = (
        i for i, row in enumerate(keys) if set(row) & set(TIME_HEADERS) and sum(map(bool, row)) > 1
    )
    dated = [
        i
        for i, row in enumerate(table.rows[:HEADER_WITHIN])
        if parse_date(row[0]) and _has_numbers(row[1:])
    ]
    header = next(named, dated[0] - 1 if dated else -1)
    if header >= 0 and sum(map(bool, table.rows[header])) > 1:
        width = max(i for i, cell in enumerate(table.rows[header]) if cell) + 1
        titled = table.under_header(header)
        if set(keys[header]) & set(TIME_HEADERS) or not any(table.rows[header + 1][width:]):
            table = titled
    time = _time_column(table)
    table = table.where(not SUMMARY.fullmatch(row[time]) for row in table.rows)
    table = table.where(
        parse_date(row[time]) or (row[time][:1].isdigit() and _has_numbers(row)) or _is_data(row)
        for row in table.rows
    )
    if not table.rows:
        raise ClimweighError(f"{table.name} has no dated rows. Give it a column `year` or `date`.")
    return table.require_aligned()


def _has_numbers(cells: list[str]) -> bool:
    return any(NUMBER.fullmatch(cell) for cell in cells)


def _is_data(row: list[str]) -> bool:
    """Whether a row is mostly numbers, so that an unreadable date in it is an error."""
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in row) >= max(sum(map(bool, row)), 2)


def time_columns(table: Table) -> list[int]:
    """The positions of the year or date and, if there is one, of the month."""
    time, month = _time_column(table), table.find(*MONTH_HEADERS)
    if not table.header and len(table.rows[0]) > 2:
        counted = all(cell.isdigit() and 1 <= int(cell) <= 12 for cell in table.texts(1))
        month = 1 if counted else None
    return [time] if month in (None, time) else [time, month or 0]


def dates(table: Table) -> list[Date]:
    """Each row's year and month."""
    time, *month = time_columns(table)
    try:
        found = parse_dates(table.texts(time))
    except BadCell as bad:
        raise table.refusal(bad, time) from None
    if month:
        known = {
            word: number
            for number, name in enumerate(MONTHS, 1)
            for word in (name, str(number), f"{number:02d}", f"{number}.0")
        }
        for row, cell in enumerate(table.texts(month[0])):
            if (number := known.get(cell.lower()[:3] if cell.isalpha() else cell)) is None:
                raise table.refusal(BadCell(row, "is not a month. Write 1 to 12."), month[0])
            found[row] = found[row][0], number
    return found


def gather(
    table: Table,
    runs: Sequence[Mapping[str, str]],
    entries: Sequence[tuple[int, Date, float, int]],
) -> xr.DataArray:
    """(run, year) or (run, year, month), from entries of run number, date, value and row."""
    years = [date[0] for _, date, _, _ in entries]
    first, monthly = min(years), any(date[1] for _, date, _, _ in entries)
    values = np.full((len(runs), max(years) - first + 1, 12 if monthly else 1), np.nan)
    for run, (year, month), value, row in entries:
        place = run, year - first, max(month - 1, 0)
        if np.isfinite(value) and np.isfinite(values[place]) and value != values[place]:
            when = f"{year}-{month:02d}" if monthly else year
            raise ClimweighError(
                f"{table.name}, row {table.lines[row]}: {runs[run]['model']} has two values for "
                f"{when}, {values[place]:g} and {value:g}. Keep one, or tell the runs apart."
            )
        values[place] = np.fmax(values[place], value)
    coords = {**run_coordinates(runs), "year": np.arange(first, max(years) + 1)}
    series = xr.DataArray(values, dims=("run", "year", "month"), coords=coords)
    return series.assign_coords(month=np.arange(1, 13)) if monthly else series.squeeze("month")


def with_units(
    series: xr.DataArray, source: TextSource, variable: str, header: str = ""
) -> xr.DataArray:
    """Say what the values are. Temperatures become kelvin; anomalies take no offset.

    The units are the source's, or else a temperature scale that the column's `header` names.
    """
    named = header_units(header) if _scale(header_units(header)) else ""
    units = source.units or named or ("K" if variable == "tas" else "")
    if not (scale := _scale(units)):
        return series.assign_attrs(units=units, anomaly=int(bool(source.anomaly)))
    degree, zero = scale
    values: Array = degree * series.values[np.isfinite(series.values)]
    small = np.abs(np.median(values)) < 5 if zero and len(values) else (values < 100).all()
    anomaly = bool(small) if source.anomaly is None else source.anomaly
    series = series.copy(data=degree * (series.values + (0 if anomaly else zero)))
    return series.assign_attrs(units="K", anomaly=int(anomaly))


def _scale(units: str) -> tuple[float, float] | None:
    match = TEMPERATURE.fullmatch(header_key(units))
    return SCALES[match[1][0]] if match else None
