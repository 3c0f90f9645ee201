"""What a constraint's runs and observations show before any method has seen them."""

from contextlib import suppress

import numpy as np
import xarray as xr

from climweigh.constraint.case import Case
from climweigh.constraint.outcome import Correlation, Inputs, Relationship
from climweigh.constraint.question import question_of
from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Data
from climweigh.core.censoring import is_date, record_end
from climweigh.core.ensemble import concatenate
from climweigh.core.errors import NotProvided
from climweigh.core.types import Array
from climweigh.core.units import OtherUnits
from climweigh.diagnostics.conversion import like
from climweigh.methods.predictors import Patterns
from climweigh.validation.significance import FEWEST_UNITS, correlation, p_value
from climweigh.validation.training import Training

LAST_YEAR_DRAWN = 2100  # unless a target's period ends later


def describe_inputs(settings: Constraint, data: Data, cases: dict[str, Case]) -> Inputs:
    """The ledger and the correlations; if the data are `detailed`, also the arrays for figures."""
    case = cases[settings.target]
    training = case.training
    counts = training.n_models, len(set(training.labels["family"]))
    summary = case.ledger, case.findings, *counts, relationships(training), question_of(case)
    if not data.detailed:
        return Inputs(*summary)

    def products(name: str, runs: xr.Dataset) -> list[xr.Dataset]:
        """The observations that can be drawn on the same axis as these runs."""
        found = []
        for product in settings.observations:
            with suppress(NotProvided, OtherUnits):
                found.append(like(data[product, name], runs))
        return found

    series = {
        first: _series(group, products(first, group[first].runs[first]))
        for first, group in series_groups(settings, cases).items()
    }
    observed = {
        name: _observed_field(one.runs[name], products(name, one.runs[name]))
        for name, one in cases.items()
        if one.runs[name].value.ndim > 1
    }
    observed_fields = {name: field for name, field in observed.items() if field is not None}
    windows = {
        name: _windows(case, name, products(name, case.runs[name]))
        for name in training.predictors
        if "windows" in case.runs[name]
    }
    baselines = {
        name: (int(years[0]), int(years[1]))
        for name, one in cases.items()
        if (years := one.runs[name].attrs.get("baseline")) is not None
    }
    return Inputs(*summary, _scatter(case), series, observed_fields, windows, baselines)


def model_means(training: Training) -> tuple[Array, Array]:
    """The predictors (model, predictor) and the target's mean (model,), averaged over members.

    A field is represented by the amplitude of the pattern in which the models differ most. A
    censored run counts as if it had crossed at the end of the record.
    """
    training = training.capped()
    predictors = (training.diagnostics[name] for name in training.predictors)
    columns = [Patterns(quantity, training).scores[:, 0] for quantity in predictors]
    y = training.averaging @ training.target.area_means
    return training.averaging @ np.transpose(columns), y


def group_means(training: Training, label: str, values: Array) -> Array:
    """The means of (model, ...) over each family or other group, in the order of their names."""
    groups = training.labels[label]
    belongs = training.averaging @ np.equal.outer(groups, np.unique(groups)) > 0.5
    return np.asarray((belongs / belongs.sum(axis=0)).T @ values)


def relationships(training: Training) -> list[Relationship]:
    """Each predictor's correlation across models, across families, and without its key model."""
    if not training.predictors:
        return []
    x, y = model_means(training)
    family_x, family_y = (group_means(training, "family", values) for values in (x, y))
    models = np.unique(training.labels["model"])
    without = np.array([correlation(np.delete(x, m, 0), np.delete(y, m)) for m in range(len(y))])
    found = []
    for column, name in enumerate(training.predictors):
        whole, several = _tested(x[:, column], y), len(y) > FEWEST_UNITS
        key = np.abs(without[:, column] - whole.r).argmax()
        found.append(
            Relationship(
                name if len(training.diagnostics[name].area) == 1 else f"leading pattern of {name}",
                whole,
                _tested(family_x[:, column], family_y) if len(family_y) >= FEWEST_UNITS else None,
                str(models[key]) if several else None,
                float(without[key, column]) if several else None,
            )
        )
    return found


def _tested(x: Array, y: Array) -> Correlation:
    r = correlation(x, y)
    return Correlation(float(r), float(p_value(r, len(y))))


def series_groups(settings: Constraint, cases: dict[str, Case]) -> dict[str, dict[str, Case]]:
    """The targets that have an annual series behind them, with those that share one together.

    Each group goes by its first target. If the main target has no series, that of the first
    predictor is shown in its place.
    """
    main, first = cases[settings.target], next(iter(settings.predictors), settings.target)
    groups: dict[bytes, dict[str, Case]] = {}
    if "record" not in main.runs[settings.target] and "record" in main.runs[first]:
        groups[b""] = {first: main}
    for name, case in cases.items():
        if "record" in case.runs[name]:
            groups.setdefault(case.runs[name].record.values.tobytes(), {})[name] = case
    return {next(iter(group)): group for group in groups.values()}


def annual_series(group: dict[str, Case]) -> xr.DataArray:
    """The runs' values (run, year) that lie behind one of the `series_groups`."""
    diagnostics = [case.runs[name] for name, case in group.items()]
    last = max(LAST_YEAR_DRAWN, *(one.attrs["period"][1] for one in diagnostics))
    series = diagnostics[0].record.sel(year=slice(last)).dropna("year", how="all")
    return series.reindex(year=np.arange(series.year[0], series.year[-1] + 1))


def _series(group: dict[str, Case], products: list[xr.Dataset]) -> xr.Dataset:
    """The runs and observations by year, and the middle year of each target that is a mean."""
    series = annual_series(group).to_dataset(name="runs")
    attrs = {name: case.runs[name].attrs for name, case in group.items()}
    means = {
        name: np.mean(one["period"]) for name, one in attrs.items() if one["statistic"] == "mean"
    }
    series["middle"], series["target"] = (
        ("target", list(means.values())),
        np.array(list(means), str),
    )
    if observed := [one.record for one in products if "record" in one]:
        joined = concatenate(observed).reindex(year=series.year)
        series["observed"] = ("product", "year"), joined.values
        series["product"] = joined.model.values
    return series


def _windows(case: Case, name: str, products: list[xr.Dataset]) -> xr.Dataset:
    """A predictor in each of its moving windows: by model, beside the target, and as observed."""
    runs, training = case.runs[name], case.training.capped()
    values = runs.windows.transpose("run", "window_end").values
    shares = training.averaging @ np.isfinite(values)
    means = training.averaging @ np.nan_to_num(values) / np.where(shares > 0, shares, np.nan)
    target = training.averaging @ training.target.area_means
    found = xr.Dataset(
        {
            "models": (("model", "window_end"), means, runs.value.attrs),
            "target": ("model", target, case.target_attrs()),
        },
        {"model": np.unique(training.labels["model"]), "window_end": runs.window_end.values},
    )
    if observed := [one.windows for one in products if "windows" in one]:
        joined = concatenate(observed).reindex(window_end=found.window_end)
        found["observed"] = ("product", "window_end"), joined.values
        found["product"] = joined.model.values
    return found


def _observed_field(runs: xr.Dataset, products: list[xr.Dataset]) -> xr.DataArray | None:
    """The mean of the products that hold the very same thing as the runs."""
    cells = {dim: runs[dim] for dim in runs.value.dims if dim != "run"}
    observed = [
        product.value.isel(run=0).reindex(cells).transpose(*cells).values
        for product in products
        if not (product.fault.values[0] or product.attrs["anomaly"] or runs.attrs["anomaly"])
        and set(product.value.dims) == set(runs.value.dims)
    ]
    if not observed or not np.isfinite(mean := np.mean(observed, axis=0)).any():
        return None
    return xr.DataArray(mean, dims=list(cells), attrs=runs.value.attrs)


def _scatter(case: Case) -> xr.Dataset | None:
    """The target against each predictor that is one number.

    Censored runs stand at the record's end, and their models' means are marked as lower bounds.
    """
    training, observation = case.training.capped(), case.observation
    names = [name for name in training.predictors if len(training.diagnostics[name].area) == 1]
    if not names:
        return None
    x = np.hstack([training.diagnostics[name].values for name in names])
    y = training.target.area_means
    runs = [case.runs[name] for name in names]
    censored_x = np.isinf(np.column_stack([one.value.values for one in runs]))
    censored_y = np.isinf(case.training.target.area_means)
    scatter = xr.Dataset(
        {
            "x": (("run", "predictor"), x),
            "y": ("run", y, case.target_attrs()),
            "x_is_bound": (("model", "predictor"), training.averaging @ censored_x > 0),
            "y_is_bound": ("model", training.averaging @ censored_y > 0),
            "model_x": (("model", "predictor"), training.averaging @ x),
            "model_y": ("model", training.averaging @ y),
            "label": ("predictor", [one.attrs["label"] for one in runs]),
            "units": (
                "predictor",
                [
                    "" if is_date(record_end(one), one.attrs["units"]) else one.attrs["units"]
                    for one in runs
                ],
            ),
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
    return scatter
