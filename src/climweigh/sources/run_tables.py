"""The user's own tables of runs: one row per run, or a series per run."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude, remark, run_coordinates
from climweigh.core.errors import ClimweighError, NotProvided, suggest
from climweigh.core.types import Array
from climweigh.sources.settings import RunTable
from climweigh.sources.small import exclude_duplicates
from climweigh.sources.text.files import from_the_right_sheet
from climweigh.sources.text.numbers import BEYOND, has_numbers
from climweigh.sources.text.run_labels import Labels, distinct_runs, runs_of_rows
from climweigh.sources.text.run_names import VARIANT, is_summary, split_run, with_count_named
from climweigh.sources.text.scope import SCENARIO_HEADERS, chosen_rows, in_scenario
from climweigh.sources.text.series import gather, time_columns, time_series
from climweigh.sources.text.stated_units import agreed, is_units_row, stated_units
from climweigh.sources.text.table import MODEL_HEADERS, TIME_HEADERS, NoTable, Table, names_any
from climweigh.sources.text.values import Values

#: What xarray and CDO write beside the values.
COORDINATE_HEADERS = ("height", "plev", "lev", "level", "lat", "latitude", "lon", "longitude")


def read(source: RunTable, variable: str, experiment: str | None) -> xr.DataArray:
    """A table's runs: one value from a row per run, or else a series for each run.

    Series have either a row for each run and date, or a column for each run.
    """
    if not isinstance(source.table, Path):
        return _read(Table.from_records(source.title, source.table), source, variable, experiment)
    settings = source.model_dump_json()
    return from_the_right_sheet(
        source.table, source.sheet, lambda table: _read_once(table, settings, variable, experiment)
    )


@lru_cache(maxsize=1)
def _read_once(table: Table, settings: str, variable: str, experiment: str | None) -> xr.DataArray:
    """As `_read`, with the last result kept. A file that has changed gives another `table`."""
    return _read(table, RunTable.model_validate_json(settings), variable, experiment)


def _read(whole: Table, source: RunTable, variable: str, experiment: str | None) -> xr.DataArray:
    if (table := _with_models(whole, variable)) is None:
        return _column_per_run(whole, source, variable, experiment)
    column = _column(table, source, variable)
    table = _model_rows(table)
    runs, belongs, experiments = runs_of_rows(table)
    if (named := table.find(*SCENARIO_HEADERS)) is not None:
        experiments = table.filled_down(named)
    dated = table.find(*TIME_HEADERS) not in (None, column) and len(runs) < len(table)
    if dated and not experiments.any() and experiment not in (None, "historical"):
        raise NotProvided(f"{table.name} has no rows with the `experiment` '{experiment}'.")
    times = time_columns(table) if dated else []
    keep = _is_sound(runs)[belongs]
    if dated or experiment or source.scenario:
        keep &= in_scenario(table, experiments, source, experiment)
    scenario = source.experiments(experiment)[-1]
    if not dated:
        values = _row_per_run(table.where(keep), column, source, variable, runs, belongs[keep])
        return _exclude_absent(values, belongs[keep], scenario)
    keep &= chosen_rows(table, source, variable, monthly=len(times) > 1)
    keep &= ~table.each(times[0], lambda cell: not cell[-1:].isdigit() and is_summary(cell))
    if not keep.any():
        raise NotProvided(f"{table.name} has no rows of '{variable}' for any model.")
    series = gather(table.where(keep), [column], source, variable, runs, belongs[keep, None])
    return exclude_duplicates(_exclude_absent(series, belongs[keep], scenario))


def _with_models(table: Table, variable: str) -> Table | None:
    """The table under its header, if it has a column of models. That column may be unnamed."""
    header = table.row_naming(MODEL_HEADERS)
    named = table.row_naming([variable], least=1)
    if header is not None and table.spaced:  # blanks split a title into cells too
        below = table.below_titles(header).cells[:50]
        data = next((i for i, row in enumerate(below) if i and has_numbers(row[-3:])), 0)
        header += max((i for i in range(data) if names_any(below[i], MODEL_HEADERS)), default=0)
    if (header := named if header is None else header) is None:
        return None
    table = table.under_header(header).with_units_row(is_units_row).with_row_names()
    if table.find(*MODEL_HEADERS) is not None:
        return table
    if table.header[0] or not len(table) or table.texts(0)[0][:1].isdigit():
        return None
    members = not table.header[1] and VARIANT.fullmatch(table.texts(1)[0])
    index = ("model", "member") if members else ("model",)
    return replace(table, header=index + table.header[len(index) :])


def _column(table: Table, source: RunTable, variable: str) -> int:
    """The column of the variable. That of a series may be called `value`."""
    generic = variable == source.variable or table.find("variable") is not None
    series = generic and table.find(*TIME_HEADERS) is not None
    if (column := table.find(variable, *["value"] * series)) is None:
        choices = suggest(variable, filter(None, table.header))
        raise NotProvided(f"{table.name} has no column '{variable}'. {choices}")
    return column


def _model_rows(table: Table) -> Table:
    """The table without the sentences that people add among or below its rows."""
    model = table.find(*MODEL_HEADERS) or 0
    alone = table.cells.astype(bool).sum(axis=1) == 1
    text = table.each(model, lambda name: not name.strip("-=:_ ")) | (
        alone & table.each(model, lambda n: " " in n)
    )
    for row in np.flatnonzero(text):
        text[row] = not has_numbers(table.cells[row])
    if table.spaced:  # a sentence has more words than the table has columns, and no numbers
        for row in np.flatnonzero(table.cells.astype(bool).sum(axis=1) != table.width):
            text[row] |= not has_numbers(table.cells[row]) and bool(table.cells[row, 1])
    if text.all():
        raise NoTable(f"{table.name} has a header but no rows.")
    return table.without_text(text).aligned()


def _is_sound(runs: list[Labels]) -> Array:
    return np.array(["fault" not in run for run in runs])


def _exclude_absent(ensemble: xr.DataArray, present: Array, scenario: str) -> xr.DataArray:
    """List the runs that the table has only in rows or columns that were not chosen."""
    absent = np.bincount(present, minlength=ensemble.sizes["run"]) == 0
    return exclude(ensemble, [f"has no values of {scenario}" if one else "" for one in absent])


def _row_per_run(
    table: Table, column: int, source: RunTable, variable: str, runs: list[Labels], belongs: Array
) -> xr.DataArray:
    """One value for each of the `runs`. `belongs` gives each row's position among them."""
    table, beyond, end = _without_bounds(table, column)
    read = Values.of(table, [column])
    read.refuse_wild(source)
    read.values[beyond] = np.inf
    rows = np.flatnonzero(~np.isnan(read.values[:, 0]))
    values = np.full(len(runs), np.nan)
    firsts = rows[np.unique(belongs[rows], return_index=True)[1]]
    values[belongs[firsts]] = read.values[firsts, 0]
    if len(repeats := rows[values[belongs[rows]] != read.values[rows, 0]]):
        run = belongs[repeats[0]]
        raise ClimweighError(
            f"{table.name}: rows {table.lines[rows[belongs[rows] == run][0]]} and "
            f"{table.lines[repeats[0]]} are both {runs[run]['model']}. Tell a model's runs apart "
            "in a column `member`. If they are of several scenarios, keep one, or name it as the "
            "source's `scenario`."
        )
    # The columns hold different quantities, so a title's units count only if it names this one.
    titles = [line for line in table.preamble.splitlines() if _speaks_of(line, variable)]
    table = replace(table, preamble="\n".join(titles), footnotes="")
    units = agreed(table, stated_units(table, [column], source, variable), difference=True)
    attrs = {"units": units, "per_model": int(not any(run["member"] for run in runs))}
    if np.isfinite(end):
        attrs["censored_at"] = end
    late = [
        f"its {x:g} is past {end:g}, where another run ends" * int(end < x < np.inf) for x in values
    ]
    values[values > end] = np.inf
    ensemble = xr.DataArray(values, dims="run", coords=run_coordinates(runs), attrs=attrs)
    return remark(remark(ensemble, read.notes(belongs[:, None], len(runs))), late)


def _without_bounds(table: Table, column: int) -> tuple[Table, Array, float]:
    """The table with cells such as `>2100` emptied, which rows had one, and the lowest bound."""
    found = [BEYOND.fullmatch(cell) for cell in table.texts(column)]
    beyond = np.array([one is not None for one in found], bool)
    if not beyond.any():
        return table, beyond, np.inf
    cells = table.cells.copy()
    cells[beyond, column] = [one["end"] or one["least"] or "" for one in found if one]
    ends = replace(table, cells=cells.copy()).written(column)[beyond]
    cells[beyond, column] = ""
    return replace(table, cells=cells), beyond, float(np.nanmin([np.inf, *ends]))


def _speaks_of(line: str, variable: str) -> bool:
    return bool(re.search(rf"(?i)\b{re.escape(variable)} ?([(\[]|in )|\bunits? ?[:=]", line))


def _is_label(table: Table, column: int) -> bool:
    """Whether a column is no run: it has no name, is a coordinate, or numbers the rows."""
    name, cells = table.header[column], table.texts(column)
    counts = column == 0 and all(map(str.isdigit, cells)) and set(np.diff(cells.astype(int))) == {1}
    return not name or counts or names_any([name], COORDINATE_HEADERS)


def _column_per_run(
    table: Table, source: RunTable, variable: str, experiment: str | None
) -> xr.DataArray:
    if table.row_naming(TIME_HEADERS) is None and table.cells[0, 0]:
        raise NoTable(
            f"{table.name} has no column `model` (for a row per run) and none `year` (for a "
            f"column per run). Its first row is: {', '.join(table.cells[0, :8])}."
        )
    if variable != source.variable:
        raise NotProvided(
            f"{table.name} has no column '{variable}' beside a `model`. As a table with a column "
            f"per run, it holds '{source.variable}'."
        )
    table = time_series(table)
    times = time_columns(table)
    if (named := table.find(*SCENARIO_HEADERS)) is not None:
        table = table.where(in_scenario(table, table.filled_down(named), source, experiment))
    table = table.where(chosen_rows(table, source, variable, monthly=len(times) > 1))
    columns = np.array(
        [
            column
            for column in range(len(table.header))
            if column not in times
            and not _is_label(table, column)
            and (table.has_numbers(column) or table.is_blank(column))
        ]
    )
    if not len(columns):
        raise NoTable(f"{table.name} has no named column of numbers beside the dates.")
    names = [with_count_named(table.header[column], table.texts(column)) for column in columns]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ClimweighError(f"{table.name} has {count} columns '{name}'. Add each one's member.")
    runs, belongs = distinct_runs(table.name, [{"model": name} for name in names])
    experiments = np.array([split_run(name).experiment for name in names], object)
    keep = _is_sound(runs)[belongs] & in_scenario(table, experiments, source, experiment)
    if not keep.any():
        raise NoTable(f"{table.name} has no column of a model, only {', '.join(names[:5])}.")
    series = gather(table, columns[keep].tolist(), source, variable, runs, belongs[keep])
    scenario = source.experiments(experiment)[-1]
    return exclude_duplicates(_exclude_absent(series, belongs[keep], scenario))
