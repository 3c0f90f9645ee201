"""What was observed, with its errors, and which records it came from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError, about
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.likelihood import Datum
from climweigh.inference.whitening import Misfit
from climweigh.sensitivity.records import HEAT, SURFACE, named, series_name
from climweigh.sensitivity.simulators.series import (
    control_runs,
    operator,
    segments,
    summed,
)
from climweigh.sensitivity.simulators.settings import (
    AnyObservable,
    Columns,
    Control,
    Statistic,
)
from climweigh.sources.text.numbers import BadCell
from climweigh.sources.text.table import header_key, read_table

QUANTITIES = {"surface": SURFACE, "heat": HEAT}


@dataclass(frozen=True)
class Observed:
    """One observable's values."""

    name: str
    settings: AnyObservable
    values: Array
    data: tuple[Datum, ...]
    variability: Array | None = None  #: the covariance of internal variability
    dof: float = np.inf  #: of that estimate

    @property
    def sd(self) -> Array:
        """Each value's independent observational error."""
        return np.broadcast_to(self.settings.sd, self.values.shape)

    def misfit(self, size: int) -> Misfit:
        """The distribution of its squared residual, whitened to this many values."""
        return Misfit(size, self.dof, self.settings.law)

    @property
    def measurement(self) -> Array:
        """The covariance of the observational errors."""
        common = self.settings.scale_sd * self.values
        return np.diag(self.sd**2) + np.outer(common, common)


def observe(
    observables: Mapping[str, AnyObservable], control: Control | None, data: Data, result: Result
) -> dict[str, Observed]:
    """Read each observable, and estimate its variability."""
    runs = control_runs(control, data, result) if control else {}
    found = {}
    for name, settings in observables.items():
        with about(f"Observable '{name}'"):
            found[name] = _observe(name, settings, runs, data)
    return found


def read_columns(path: Path, names: Iterable[str]) -> Array:
    """(row, column) of a user's table, with no value missing."""
    names, table = list(names), read_table(path)
    keys = set(map(header_key, names))
    matches = [len(keys.intersection(map(header_key, row))) for row in table.rows[:50]]
    table = table.under_header(int(np.argmax(matches)))
    columns = [table.position(name) for name in names]
    if not table.rows:
        raise ClimweighError(f"{path} has no rows under its header.")
    values = np.column_stack([table.numbers(column) for column in columns])
    for row, column in np.argwhere(np.isnan(values)):
        problem = BadCell(row, "is missing. Fill it in, or remove the row.")
        raise table.refusal(problem, columns[column])
    return values


def _observe(name: str, settings: AnyObservable, runs: dict[str, Array], data: Data) -> Observed:
    values = np.array(settings.values or [])
    found = Observed(name, settings, values, _data_used(name, settings, data))
    if isinstance(settings, Statistic):
        found, count = _of_series(found, settings, runs, data), len(operator(settings))
    elif isinstance(settings, Columns):
        found, count = _of_columns(found, settings), len(settings.columns)
    else:
        count = len(settings.times)
    for key, given in ("values", found.values), ("sd", settings.sd):
        if np.ndim(given) and np.size(given) != count:
            raise ClimweighError(f"it has {count} value(s), but `{key}` gives {np.size(given)}.")
    return found


def _data_used(name: str, settings: AnyObservable, data: Data) -> tuple[Datum, ...]:
    names, holder = settings.record or [name], f"the observable '{name}'"
    if isinstance(settings, Statistic):
        read = [series_name(data, use) for use in settings.series.uses()] if settings.series else []
        return named([QUANTITIES[settings.of], *names, *read], settings.span, holder)
    if isinstance(settings, Columns):
        columns = [f"column {column}" for column in settings.columns]
        return named(names, settings.period, holder) + named(columns, None, holder)
    return named(names, None, holder)


def _of_series(
    found: Observed, settings: Statistic, runs: dict[str, Array], data: Data
) -> Observed:
    if settings.series:
        units = "ZJ" if settings.of == "heat" else "K"
        values = operator(settings) @ summed(data, settings.series, settings.span, units)
        found = replace(found, values=values)
    if settings.of not in runs:
        return found
    return _with_segments(found, segments(runs[settings.of], settings), centred=True)


def _of_columns(found: Observed, settings: Columns) -> Observed:
    names = settings.columns
    if settings.observed:
        rows = read_columns(settings.observed, names)
        if len(rows) != 1:
            raise ClimweighError(f"{settings.observed} has {len(rows)} rows of values. Keep one.")
        found = replace(found, values=rows[0])
    if settings.segments:
        return _with_segments(found, read_columns(settings.segments, names), settings.centred)
    if settings.covariance:
        matrix = read_columns(settings.covariance, names)
        if len(matrix) != len(names) or abs(matrix - matrix.T).max() > 1e-4 * abs(matrix).max():
            raise ClimweighError(
                f"{settings.covariance} is not a symmetric matrix. It needs a row for each of the "
                f"{len(names)} `columns`, in their order."
            )
        return replace(found, variability=matrix, dof=settings.dof or np.inf)
    return found


def _with_segments(found: Observed, rows: Array, centred: bool) -> Observed:
    rows, dof = (rows, len(rows)) if centred else (rows - rows.mean(axis=0), len(rows) - 1)
    if dof < 1:
        raise ClimweighError("one control segment gives no variance. Add more.")
    return replace(found, variability=rows.T @ rows / dof, dof=dof)
