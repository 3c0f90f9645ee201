"""What each method says beyond one number: series, maps and the prediction band."""

import calendar
import json
from contextlib import suppress

import numpy as np
import xarray as xr

from climweigh.constraint.case import Case
from climweigh.constraint.fields import LEVELS, Fitted, Target, field, summaries
from climweigh.constraint.settings import Constraint
from climweigh.constraint.weighting import examine_weights
from climweigh.core.analysis import Data
from climweigh.core.ensemble import concatenate
from climweigh.core.errors import NotProvided
from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.core.units import OtherUnits
from climweigh.diagnostics.conversion import like
from climweigh.diagnostics.selection import MONTHS
from climweigh.methods.knutti import KnuttiFit
from climweigh.validation.interface import WeightedFit
from climweigh.validation.training import Observed

VARIABLES = {
    "tas": "temperature",
    "pr": "precipitation",
    "siarea": "sea-ice area",
    "siextent": "sea-ice extent",
    "siconc": "sea ice",
}


def save_projections(
    result: Result,
    settings: Constraint,
    data: Data,
    targets: dict[str, Target],
    headline: str,
) -> None:
    """Save what the figures need. N counts the targets from 0.

    `field-N` is a target that is a series or a map, and `record-N` the series behind one or more
    targets. The table `shown` names the methods to draw: equal, the headline, and the first whose
    weights the observations inform.
    """
    case, fits = targets[settings.target].case, targets[settings.target].fits
    informed = [
        name
        for name, (method, fit) in fits.items()
        if isinstance(fit, WeightedFit) and method.needs_observation
    ][:1]
    shown = list(dict.fromkeys(["equal", headline, *informed]))
    result.add("shown", *({"method": name, "weighting": name in informed} for name in shown))

    def products(name: str, runs: xr.Dataset) -> list[xr.Dataset]:
        """The observations that can be drawn on the same axis as these runs."""
        found = []
        for product in settings.observations:
            with suppress(NotProvided, OtherUnits):
                found.append(like(data[product, name], runs))
        return found

    for number, (name, target) in enumerate(targets.items()):
        if (runs := target.case.runs[name]).value.ndim > 1:
            observed = products(name, runs)
            result.arrays[f"field-{number}"] = field(target.case, name, observed, target.fits)
    for names in _by_series(targets):
        own, fitted = targets[names[0]].case, targets[names[0]].fits
        record = _record(
            {name: targets[name].case for name in names},
            products(names[0], own.runs[names[0]]),
            {name: fitted[name] for name in shown if name in fitted},
        )
        for name, (_, fit) in fitted.items():
            if name in informed and isinstance(fit, WeightedFit):
                weights = own.training.by_model(fit.weights(own.observation or {}))
                record["weight"] = "run", weights, {"method": name}
        result.arrays[f"record-{list(targets).index(names[0])}"] = record
    first = settings.predictors[0]
    if "record-0" not in result.arrays and "record" in case.runs[first]:
        result.arrays["record-0"] = _record(
            {first: case}, products(first, case.runs[first]), {"equal": fits["equal"]}
        )
    if scatter := _scatter(settings, case):
        result.arrays["scatter"] = scatter
    for _, fit in fits.values():
        if isinstance(fit, KnuttiFit):
            result.merge(examine_weights(case, fit, targets))


def _by_series(targets: dict[str, Target]) -> list[list[str]]:
    """The targets that have a series behind them, with those that share one together."""
    groups: dict[bytes, list[str]] = {}
    for name, target in targets.items():
        if "record" in (runs := target.case.runs[name]):
            groups.setdefault(runs.record.values.tobytes(), []).append(name)
    return list(groups.values())


def _record(cases: dict[str, Case], products: list[xr.Dataset], fits: Fitted) -> xr.Dataset:
    """Runs and observations by year, and the methods' range where all runs have a value."""
    definitions = {name: json.loads(cases[name].runs[name].attrs["definition"]) for name in cases}
    first, case = next(iter(cases.items()))
    last = max(2100, *(one["period"][1] for one in definitions.values()))
    runs = case.runs[first]
    series = runs.record.sel(year=slice(last)).dropna("year", how="all")
    series = series.reindex(year=np.arange(series.year[0], series.year[-1] + 1))
    series.attrs["long_name"] = _name_of_series(definitions[first], series.attrs["long_name"])
    record = summaries(case, first, series, fits)
    record["runs"] = series
    means = {name: one for name, one in definitions.items() if one["statistic"] == "mean"}
    record["middle"] = "target", [np.mean(one["period"]) for one in means.values()]
    record["target"] = np.array(list(means), str)
    if observed := [one.record for one in products if "record" in one]:
        joined = concatenate(observed).reindex(year=series.year)
        record["observed"] = ("product", "year"), joined.values
        record["product"] = joined.model.values
    return record


def _name_of_series(definition: Row, name: str) -> str:
    """The variable in words, after its season."""
    variable, season = str(definition["variable"]), definition["season"]
    measured = {"extent": "siextent", "area": "siarea"}.get(definition["measure"], variable)
    name = name.replace(variable, VARIABLES.get(measured, variable), 1)
    if season in MONTHS:
        return f"{calendar.month_name[MONTHS.index(season) + 1]} {name}"
    if season != "annual":
        return f"{season} {name}"
    return name[0].upper() + name[1:] if variable in VARIABLES else name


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
        line = regression.fit(training.of_mean_target())
        band = [line.predict({names[0]: Observed(one[None])})[0].quantile(LEVELS) for one in grid]
        scatter = scatter.assign(band=(("grid", "level"), band)).assign_coords(
            grid=grid, level=LEVELS
        )
    return scatter
