"""One observed series from a text table, in the user's layout or a provider's."""

import re

import xarray as xr

from climweigh.core.ensemble import remark
from climweigh.core.errors import ClimweighError, NotProvided, some
from climweigh.sources.settings import ObservedFile
from climweigh.sources.text.series import (
    MONTHS,
    dates,
    gather,
    time_columns,
    time_series,
    with_units,
)
from climweigh.sources.text.table import Table, header_key, read_table


def read(source: ObservedFile, variable: str, experiment: str | None) -> xr.DataArray:
    """An ensemble of one run, named after the product."""
    table, note = time_series(read_table(source.path)), ""
    if experiment not in (None, "historical") or (
        variable != source.variable and table.find(variable) is None
    ):
        raise NotProvided(
            f"{source.path} holds observed '{source.variable}', not '{experiment or variable}'. "
            "If that is wrong, set its `variable`."
        )
    when = dates(table)
    if "sea ice" in table.preamble.lower() and when[0] in when[1:]:  # Berkeley Earth's two tables
        when = when[: when.index(when[0], 1)]
        table, note = table.where([True] * len(when)), "the first of the file's two tables"
    columns = _value_columns(table, source.column, variable)
    entries = [
        (0, (when[row][0], month + 1) if len(columns) == 12 else when[row], value, row)
        for month, column in enumerate(columns)
        for row, value in enumerate(table.numbers(column))
    ]
    series = gather(table, [{"model": source.name or source.path.stem}], entries)
    if re.search(r"\b0\.01 deg", table.preamble):  # GISTEMP's text layout
        series, note = series / 100, "read in units of 0.01 degrees, as the file says"
    header = table.header[columns[0]] if table.header else ""
    if said := re.search(r"(?i)\bunits:? *(degrees \w+)", table.preamble):  # as NOAA's tables do
        header = f"({said[1]})"
    return with_units(remark(series, [note]), source, variable, header)


def _value_columns(table: Table, column: str | int | None, variable: str) -> list[int]:
    """The one column of values, or the twelve of a row per year."""
    if column is not None:
        return [table.position(column - 1 if isinstance(column, int) else column)]
    if (named := table.find(variable)) is not None:
        return [named]
    others = [
        position
        for position in range(len(table.rows[0]))
        if position not in time_columns(table) and table.has_numbers(position)
    ]
    if not others:
        raise ClimweighError(f"{table.name} has no column of numbers beside the dates.")
    if not table.header:
        return others[:12] if len(others) in (12, 13) else others[:1]
    keys = [header_key(name) for name in table.header]
    if set(MONTHS) <= {key[:3] for key in keys}:
        return [[key[:3] for key in keys].index(month) for month in MONTHS]
    likely = [i for i in others if re.fullmatch("anomaly|value|departurefromaverage", keys[i])]
    if len(likely or others) > 1:
        raise ClimweighError(
            f"{table.name} has several columns of numbers "
            f"({some(table.header[i] for i in others)}). Name the right one with `column`."
        )
    return likely or others
