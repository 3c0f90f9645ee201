"""The user's own tables of runs: one row per run, or a series per run."""

import re
from pathlib import Path

import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude, run_coordinates
from climweigh.core.errors import ClimweighError, NotProvided, suggest
from climweigh.core.names import model_key
from climweigh.sources.faults import exclude_duplicates
from climweigh.sources.settings import RunTable
from climweigh.sources.text.numbers import NUMBER
from climweigh.sources.text.series import (
    TIME_HEADERS,
    dates,
    gather,
    time_columns,
    time_series,
    with_units,
)
from climweigh.sources.text.table import SUMMARY, Table, header_key, header_units, read_table

HEADERS = {
    "model": ("model", "source_id", "model_name", "models"),
    "member": ("member", "member_id", "variant_label"),
    "family": ("family",),
    "institution": ("institution", "institution_id"),
    "generation": ("generation", "mip_era"),
}


def read(source: RunTable, variable: str, experiment: str | None) -> xr.DataArray:
    """(run) from a row per run; (run, year) from a row per run and date, or a column per run."""
    if isinstance(source.table, Path):
        table = read_table(source.table)
    else:
        table = Table.from_records("the study's table", source.table)
    names = {header_key(name) for name in HEADERS["model"]}
    headers = (
        index
        for index, row in enumerate(table.rows)
        if names & set(map(header_key, row)) and sum(map(bool, row)) > 1
    )
    if (header := next(headers, None)) is None:
        return _column_per_run(table, source, variable)
    table = _model_rows(table.under_header(header))
    if table.find(*TIME_HEADERS) is None or len(set(_runs(table)[1])) == len(table.rows):
        return _row_per_run(table, variable)
    return _row_per_date(table, source, variable, experiment)


def _model_rows(table: Table) -> Table:
    """Without the sentences and the row of units that people add to a table."""
    model = table.find(*HEADERS["model"]) or 0
    table = table.where(
        any(map(NUMBER.fullmatch, row))
        or (row[model] and (" " not in row[model] or sum(map(bool, row)) > 1))
        for row in table.rows
    )
    if not table.rows:
        raise ClimweighError(f"{table.name} has a header but no rows.")
    return table.require_aligned()


def _runs(table: Table) -> tuple[list[dict[str, str]], list[int]]:
    """The distinct runs, and which of them each row belongs to."""
    columns = {label: table.find(*names) for label, names in HEADERS.items()}
    spelling: dict[tuple[str, str], str] = {}
    runs: dict[tuple[str, str], dict[str, str]] = {}
    keys = []
    for line, row in zip(table.lines, table.rows, strict=True):
        run = {label: row[column] for label, column in columns.items() if column is not None}
        if not run["model"]:
            raise ClimweighError(f"{table.name}, row {line} names no model. Fill it in.")
        for label, text in run.items():  # one spelling for each model, member and family
            run[label] = spelling.setdefault((label, model_key(text)), text)
        keys.append((run["model"], run.get("member", "")))
        runs.setdefault(keys[-1], run)
    for label in ("family", "institution", "generation"):
        given: dict[str, str] = {}
        for run in runs.values():
            if run.get(label) and given.setdefault(run["model"], run[label]) != run[label]:
                raise ClimweighError(
                    f"{table.name}: {run['model']} has the {label} '{given[run['model']]}' and "
                    f"also '{run[label]}'. Give each model one."
                )
        for run in runs.values():
            run[label] = given.get(run["model"], "")
    numbers = {key: number for number, key in enumerate(runs)}
    return list(runs.values()), [numbers[key] for key in keys]


def _column(table: Table, variable: str) -> int:
    if (column := table.find(variable)) is None:
        choices = suggest(variable, filter(None, table.header))
        raise NotProvided(f"{table.name} has no column '{variable}'. {choices}")
    return column


def _row_per_run(table: Table, variable: str) -> xr.DataArray:
    column = _column(table, variable)
    runs, belongs = _runs(table)
    first = np.unique(belongs, return_index=True)[1]
    values = table.numbers(column)
    own = values[first][belongs]
    for row in np.flatnonzero(~np.isclose(values, own, rtol=0, atol=0, equal_nan=True)):
        raise ClimweighError(
            f"{table.name}: rows {table.lines[first[belongs[row]]]} and {table.lines[row]} are "
            f"both {runs[belongs[row]]['model']}. Tell a model's runs apart in a column `member`."
        )
    attrs = {"units": header_units(table.header[column]), "per_model": int("member" not in runs[0])}
    ensemble = xr.DataArray(values[first], dims="run", coords=run_coordinates(runs), attrs=attrs)
    return _exclude_summaries(ensemble)


def _row_per_date(
    table: Table, source: RunTable, variable: str, experiment: str | None
) -> xr.DataArray:
    time = time_columns(table)[0]
    table = table.where(row[time] or not any(map(SUMMARY.fullmatch, row)) for row in table.rows)
    if (column := table.find("experiment", "experiment_id")) is not None:
        wanted = source.experiments(experiment)
        table = table.where(name in wanted for name in table.texts(column))
    if not table.rows or (column is None and experiment not in (None, "historical")):
        raise NotProvided(f"{table.name} has no rows with the `experiment` '{experiment}'.")
    column = table.find("value") if variable == source.variable else None
    column = _column(table, variable) if column is None else column
    values = table.numbers(column)
    runs, belongs = _runs(table)
    entries = list(zip(belongs, dates(table), values, range(len(values)), strict=True))
    return _finish(gather(table, runs, entries), source, variable, table.header[column])


def _column_per_run(table: Table, source: RunTable, variable: str) -> xr.DataArray:
    if not any(set(map(header_key, row)) & set(TIME_HEADERS) for row in table.rows):
        raise ClimweighError(
            f"{table.name} has no column `model` (for a row per run) and none `year` (for a "
            f"column per run). Its first row is: {', '.join(table.rows[0][:8])}."
        )
    if variable != source.variable:
        raise NotProvided(f"{table.name} holds '{source.variable}' by year, not '{variable}'.")
    table = time_series(table)
    when = dates(table)
    columns = [
        column
        for column in range(len(table.header))
        if column not in time_columns(table)
        and table.header[column]
        and (table.has_numbers(column) or not any(table.texts(column)))
    ]
    runs, entries = [], []
    for number, column in enumerate(columns):
        table.find(table.header[column])  # refuses a repeated name
        match = re.fullmatch(r"(.+?)[\s_.]+(r\d+i\d+p\d+(?:f\d+)?)", table.header[column], re.I)
        model, member = match.groups() if match else (table.header[column], "")
        runs.append({"model": model, "member": member.lower()})
        entries += [(number, when[i], value, i) for i, value in enumerate(table.numbers(column))]
    return _finish(gather(table, runs, entries), source, variable)


def _finish(
    series: xr.DataArray, source: RunTable, variable: str, header: str = ""
) -> xr.DataArray:
    return with_units(exclude_duplicates(_exclude_summaries(series)), source, variable, header)


def _exclude_summaries(ensemble: xr.DataArray) -> xr.DataArray:
    reason = "a summary of the other runs, by its name"
    return exclude(
        ensemble, [reason if SUMMARY.fullmatch(m) else "" for m in ensemble.model.values]
    )
