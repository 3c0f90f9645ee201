"""What each method says beyond one number: series, maps and the prediction band."""

import json
from dataclasses import replace

import numpy as np
import xarray as xr

from climweigh.constraint.case import Case
from climweigh.constraint.cells import Cells
from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.ensemble import concatenate
from climweigh.core.estimates import PERCENTILES
from climweigh.core.result import Result
from climweigh.validation.interface import Fit, Method, WeightedFit
from climweigh.validation.training import Observed, Quantity

LEVELS = list(PERCENTILES.values())


def predict_other(case: Case, method: Method, fit: Fit, target: Quantity) -> Distribution:
    """Another target of the same runs: weights carry over, and a regression is fitted anew."""
    observation = case.observation or {}
    if isinstance(fit, WeightedFit):
        return Distribution.from_sample(target.values.T, fit.weights(observation))
    return method.fit(replace(case.training, target=target)).predict(observation)


def save_projections(
    result: Result,
    settings: Constraint,
    data: Data,
    case: Case,
    fits: dict[str, Fit],
    headline: str,
) -> None:
    """Save `field-N` for each target that is a series or a map, `record-N` for each that has a
    series behind it, and `scatter`. N counts the targets from 0."""
    shown = {name: (settings.chosen()[name], fits[name]) for name in ("equal", headline)}
    for number, name in enumerate((settings.target, *settings.also)):
        runs = case.runs[name]
        if runs.value.ndim > 1:
            every = {key: (settings.chosen()[key], fit) for key, fit in fits.items()}
            field = _summaries(case, case.cells[name], runs.value, runs.attrs["limits"], every)
            result.arrays[f"field-{number}"] = field.assign_attrs(runs.value.attrs, name=name)
        if "record" in runs:
            result.arrays[f"record-{number}"] = _record(settings, data, case, name, shown)
    first = settings.predictors[0]
    if "record-0" not in result.arrays and "record" in case.runs[first]:
        unweighted = {"equal": shown["equal"]}
        result.arrays["record-0"] = _record(settings, data, case, first, unweighted)
    if scatter := _scatter(settings, case):
        result.arrays["scatter"] = scatter


def _summaries(
    case: Case,
    cells: Cells,
    values: xr.DataArray,
    limits: np.ndarray | None,
    fits: dict[str, tuple[Method, Fit]],
) -> xr.Dataset:
    target = cells.quantity(values, limits)
    means, quantiles = [], []
    for method, fit in fits.values():
        prediction = predict_other(case, method, fit, target)
        means.append(prediction.mean())
        quantiles.append(prediction.quantile(LEVELS))
    variables = {
        "expected": cells.restore(np.stack(means), "method").assign_attrs(values.attrs),
        "quantiles": cells.restore(np.stack(quantiles), "method", "level").assign_attrs(
            values.attrs
        ),
    }
    return xr.Dataset(variables, {"method": list(fits), "level": LEVELS})


def _record(
    settings: Constraint, data: Data, case: Case, name: str, fits: dict[str, tuple[Method, Fit]]
) -> xr.Dataset:
    """Runs and observations by year, and the methods' range where all runs have a value."""
    runs = case.runs[name]
    last = max(json.loads(runs.attrs["definition"])["period"][1], 2100)
    series = runs.record.sel(year=slice(last)).dropna("year", how="all")
    record = _summaries(case, Cells.of(series), series, runs.attrs["limits"], fits)
    record["runs"] = series
    held = [
        data[key] for product in settings.observations if (key := (product, name)) in data.found
    ]
    if observed := [one.record for one in held if "record" in one]:
        products = concatenate(observed).reindex(year=series.year)
        record["observed"] = ("product", "year"), products.values
        record["product"] = products.model.values
    return record.assign_attrs(series.attrs, name=name)


def _scatter(settings: Constraint, case: Case) -> xr.Dataset | None:
    """The target against each predictor that is one number; with one, the regression's band."""
    training, observation = case.training, case.observation
    names = [name for name in training.predictors if len(training.diagnostics[name].area) == 1]
    if not names:
        return None
    x = np.hstack([training.diagnostics[name].values for name in names])
    y = training.target.mean().values[:, 0]
    runs = [case.runs[name] for name in names]
    scatter = xr.Dataset(
        {
            "x": (("run", "predictor"), x),
            "y": ("run", y, case.runs[settings.target].value.attrs),
            "model_x": (("model", "predictor"), training.averaging @ x),
            "model_y": ("model", training.averaging @ y),
            "label": ("predictor", [one.attrs["label"] for one in runs]),
            "units": ("predictor", [one.attrs["units"] for one in runs]),
        },
        {"predictor": names, "model": np.unique(training.labels["model"])},
    )
    if observation:
        observed = [observation[name] for name in names]
        from_members = training.member_variance(x) ** 0.5
        stated = zip(observed, from_members, strict=True)
        scatter["observed"] = "predictor", np.hstack([one.value for one in observed])
        scatter["error"] = "predictor", np.hstack([one.error for one in observed])
        scatter["variability"] = (
            "predictor",
            np.hstack([sd if one.variability is None else one.variability for one, sd in stated]),
        )
    regression = settings.chosen().get("ols")
    if regression and len(training.predictors) == 1:
        span = np.concatenate([x[:, 0], scatter.get("observed", [])])
        grid = span.min() + np.ptp(span) * np.linspace(-0.08, 1.08, 30)
        line = regression.fit(replace(training, target=training.target.mean()))
        band = [line.predict({names[0]: Observed(one[None])})[0].quantile(LEVELS) for one in grid]
        scatter = scatter.assign(band=(("grid", "level"), band)).assign_coords(
            grid=grid, level=LEVELS
        )
    return scatter
