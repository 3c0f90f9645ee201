"""How an ensemble is tilted by leaving out the runs that never get to a warming level."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Data
from climweigh.core.names import model_key
from climweigh.diagnostics.conversion import like
from climweigh.diagnostics.join import partners
from climweigh.validation.findings import Contrast, LevelNotReached

ByRun = Sequence[tuple[str, float]]  #: each run's model and its value


def levels_not_reached(
    settings: Constraint, data: Data, used: dict[str, xr.Dataset]
) -> list[LevelNotReached]:
    """A finding for each warming level that some runs miss. `used` holds the runs that remain."""
    found: dict[tuple[object, ...], LevelNotReached] = {}
    for name in (name for name, runs in used.items() if "warming_level" in runs.attrs):
        whole = {ensemble: data[ensemble, name] for ensemble in settings.ensemble}
        short = {key: one.isel(run=np.isinf(one.level_year.values)) for key, one in whole.items()}
        if labels := [str(run) for one in short.values() for run in one.run.values]:
            key = used[name].attrs["warming_level"], *labels
            found.setdefault(key, _finding(name, labels, short, used, settings.predictors, data))
    return list(found.values())


def _finding(
    name: str,
    labels: list[str],
    short: dict[str, xr.Dataset],
    used: dict[str, xr.Dataset],
    predictors: list[str],
    data: Data,
) -> LevelNotReached:
    """The finding for one level. `short` holds, by ensemble, the runs that never reach it."""
    runs = used[name]
    peaks = [pair for one in short.values() for pair in _by_run(one.peak_warming)]
    contrasts = []
    for predictor in (one for one in predictors if used[one].value.ndim == 1):
        own, left_out = used[predictor], list[tuple[str, float]]()
        for ensemble, one in short.items():
            left_out += _values_of(one, like(data[ensemble, predictor], own))
        if left_out and np.isfinite(means := [_mean(_by_run(own.value)), _mean(left_out)]).all():
            contrasts.append(Contrast(predictor, own.attrs["units"], *means))
    remaining = set(map(model_key, runs.model.values))
    return LevelNotReached(
        name,
        float(runs.attrs["warming_level"]),
        labels,
        sorted({model for model, _ in peaks if model_key(model) not in remaining}),
        runs.sizes["run"],
        len(remaining),
        Contrast("peak warming", "K", _mean(_by_run(runs.peak_warming)), _mean(peaks)),
        contrasts,
    )


def _by_run(values: xr.DataArray) -> ByRun:
    return list(zip(map(str, values.model.values), values.values.tolist(), strict=True))


def _values_of(runs: xr.Dataset, diagnostic: xr.Dataset) -> ByRun:
    """A diagnostic's values for those of the runs that have a sound one."""
    by_model = bool(diagnostic.attrs.get("per_model") or diagnostic.attrs.get("experiment"))
    rows, values = partners(runs, diagnostic, by_model=by_model), _by_run(diagnostic.value)
    return [values[row] for row in rows if row >= 0 and not diagnostic.fault.values[row]]


def _mean(runs: ByRun) -> float:
    """The mean of the runs' values, with one vote per model."""
    by_model: dict[str, list[float]] = {}
    for model, value in runs:
        by_model.setdefault(model, []).append(value)
    return float(np.mean([np.mean(values) for values in by_model.values()]))
