"""One observed series from a text table, in the user's layout or a provider's."""

import re

import numpy as np
import xarray as xr

from climweigh.core.ensemble import remark
from climweigh.core.errors import ClimweighError, NotProvided, some
from climweigh.core.types import Array, Repair
from climweigh.sources.settings import ObservedFile
from climweigh.sources.text.files import from_the_right_sheet
from climweigh.sources.text.scope import (
    MONTH_NUMBERS,
    SCENARIO_HEADERS,
    SMOOTHED,
    chosen_rows,
    in_scenario,
    season_key,
)
from climweigh.sources.text.series import dates, gather, time_columns, time_series
from climweigh.sources.text.table import TIME_HEADERS, NoTable, Table, header_key

UNFINISHED = re.compile(r"(?i)\b(partial|part year|incomplete|unfinished|to date|so far|ytd)\b")
FIRST_MONTHS = re.compile(r"(?i)\bjan(uary)? ?(-|–|to) ?(feb|ma|apr|ju|aug|sep|oct|nov)")


def read(source: ObservedFile, variable: str, experiment: str | None) -> xr.DataArray:
    """An ensemble of one run, named after the product."""
    return from_the_right_sheet(
        source.path, source.sheet, lambda table: _read(table, source, variable, experiment)
    )


def _read(
    table: Table, source: ObservedFile, variable: str, experiment: str | None
) -> xr.DataArray:
    table, note = time_series(table), ""
    if experiment not in (None, "historical") or (
        variable != source.variable and table.find(variable, "variable") is None
    ):
        raise NotProvided(
            f"{source.path} holds observed '{source.variable}', not '{experiment or variable}'. "
            "If that is wrong, set its `variable`."
        )
    if (column := table.find(*SCENARIO_HEADERS)) is not None:
        table = table.where(in_scenario(table, table.filled_down(column), source, experiment))
    table = table.where(chosen_rows(table, source, variable, monthly=len(time_columns(table)) > 1))
    year, month = dates(table, source)
    starts = np.flatnonzero((year == year[0]) & (month == month[0]))
    if "sea ice" in table.preamble.lower() and len(starts) > 1:  # Berkeley Earth's two tables
        table = table.where(np.arange(len(table)) < starts[1])
        note = "the first of the file's two tables"
    columns, months = _value_columns(table, source, variable, yearly=not month.any())
    if not (months or month.any()) and (unfinished := _part_years(table, columns[0])).any():
        note = Repair(f"repaired: the mean of the part year {some(year[unfinished])} dropped")
        table = table.where(~unfinished)
    product = [{"model": source.name or source.path.stem}]
    return remark(gather(table, columns, source, variable, product, np.array(0), months), [note])


def _month_columns(table: Table) -> dict[int, int]:
    """The columns that are named after a month, each with the month's number."""
    keys = [header_key(name).rstrip(".") for name in table.header]
    if keys[1:13] == [str(month) for month in range(1, 13)]:
        return {month: month for month in range(1, 13)}
    return {column: MONTH_NUMBERS[key] for column, key in enumerate(keys) if key in MONTH_NUMBERS}


def _part_years(table: Table, column: int) -> Array:
    """The rows whose annual mean lacks months, by the months' own cells, a count or a remark."""
    unfinished = np.zeros(len(table), bool)
    months = _month_columns(table)
    if len(months) == 12 and season_key(table.header[column]) == "annual":
        unfinished |= np.isnan([table.numbers(month) for month in months]).any(axis=0)
    counted = table.find("n_months", "months", "month_count")
    if counted is not None and counted != column:
        counts = table.numbers(counted)
        unfinished |= counts < np.nanmax(counts, initial=0)
    for remarks in range(table.cells.shape[1]):
        unfinished |= table.each(remarks, lambda cell: bool(UNFINISHED.search(cell)))
        first_months = table.each(remarks, lambda cell: bool(FIRST_MONTHS.search(cell)))
        unfinished |= first_months & ~first_months.all()  # in every row, they name a season
    return np.asarray(unfinished & np.isfinite(table.numbers(column)))


def _value_columns(
    table: Table, source: ObservedFile, variable: str, *, yearly: bool
) -> tuple[list[int], list[int]]:
    """The one column of values; or, for a row per year, the months' columns and their numbers."""
    if (column := source.column) is not None:
        return [table.position(column - 1 if isinstance(column, int) else column)], []
    if (named := table.find(variable)) is not None:
        return [named], []
    times = time_columns(table)
    others = [
        column
        for column in range(table.width or table.cells.shape[1])
        if column not in times and table.has_numbers(column)
    ]
    if not others:
        raise NoTable(f"{table.name} has no column of numbers beside the dates.")
    if not table.header:
        if yearly and len(others) in (12, 13):
            return others[:12], list(range(1, 13))
        if not _are_errors([table.numbers(column) for column in others]):
            raise ClimweighError(
                f"{table.name} has {len(others)} columns of numbers and no header, so they may be "
                "seasons or regions. Add a header, or give the source the right one's position, "
                "as in `column: 2`, with its `season` if it is not annual."
            )
        return others[:1], []
    months = _month_columns(table)
    if yearly and len(months) == 12:
        return list(months), list(months.values())
    names = {i: table.header[i] for i in others if header_key(table.header[i]) not in TIME_HEADERS}
    seasonal = [i for i, name in names.items() if season_key(name) == (source.season or "annual")]
    if yearly and months and not seasonal:
        return list(months), list(months.values())
    plain = [i for i, name in names.items() if name and not SMOOTHED.search(name.replace("_", " "))]
    likely = [
        i for i in plain if re.fullmatch("anomaly|value|departurefromaverage", header_key(names[i]))
    ]
    if len(chosen := seasonal or likely or plain or others) > 1:
        raise ClimweighError(
            f"{table.name} has several columns of numbers ({some(table.header[i] for i in others)})"
            ". Name the right one with `column`, or with `season` if they are seasons."
        )
    return chosen, []


def _are_errors(columns: list[Array]) -> bool:
    """Whether the first of a table's unnamed columns is followed by its bounds or its errors."""
    first, *rest = columns
    if rest and len(rest) % 2 == 0:
        pairs = zip(rest[::2], rest[1::2], strict=True)
        if not any(
            ((low > first) | (first > high)).any() or (low == high).all() for low, high in pairs
        ):
            return True

    def is_error(column: Array) -> bool:
        both = np.isfinite(first) & np.isfinite(column)
        value, error = first[both], column[both]
        if not both.any() or (np.ptp(error) == 0 and np.ptp(value) > 0):
            return True
        small = error.min() >= 0 and np.median(error) < value.std()
        return bool(small and np.corrcoef(value, error)[0, 1] < 0.5)

    # Four or five columns may be the seasons, so all are judged. In other layouts, one will do.
    return all(map(is_error, rest if len(columns) in (4, 5) else rest[:1]))
