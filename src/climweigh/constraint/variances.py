"""The variance from scenarios, models and internal variability (Hawkins and Sutton 2009).

A run's smooth response is a polynomial of the fourth degree, as in the paper. The fit takes up a
known share of the run's variability, over half for 20-year means of 150 years. Unlike in the paper,
that share is taken from the models' variance and given back to the internal one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import xarray as xr

from climweigh.constraint.case import FEWEST_MODELS, build_case
from climweigh.constraint.outcome import is_projection
from climweigh.constraint.predictions import Problem
from climweigh.constraint.spread import SOURCES, Spread, SpreadOutcome, in_scenario
from climweigh.core.analysis import Data
from climweigh.core.ensemble import exclude
from climweigh.core.errors import ClimweighError, Unsuitable, about, some
from climweigh.core.names import model_key
from climweigh.core.outcome import Evidence
from climweigh.core.types import Array
from climweigh.core.units import product
from climweigh.diagnostics.join import in_common_units
from climweigh.methods.matched import Matched
from climweigh.methods.votes import Equal
from climweigh.validation.interface import WeightedFit
from climweigh.validation.records import FORCING, FORCING_PARTS

CITATION = "Sources of spread: Hawkins and Sutton 2009, doi:10.1175/2009BAMS2607.1"
DEGREE = 4
FEWEST_YEARS, FEWEST_WINDOWS = 60, 4  # with fewer, the fit leaves too little variability to measure
METHODS = (Equal.name, Matched.name)
DESCRIBED = ("variable", "season", "region", "baseline", "outlines")


@dataclass(frozen=True)
class Responses:
    """One scenario's runs, each split into its smooth response and its variability."""

    models: Array  #: (run,) labels
    smooth: Array  #: (run, window, cell): the response's mean in each window
    error: Array  #: (run, window, cell): the variance that variability leaves in `smooth`
    internal: Array  #: (run, cell): the variance of a window's mean about the response

    @classmethod
    def of(cls, values: Array, models: Array, window: int, baseline: Array) -> "Responses":
        """From (run, year, cell) in consecutive years, which may have gaps.

        `baseline` marks the years in which each response is made to average zero, if any.
        """
        length = values.shape[1]
        basis = np.polynomial.legendre.legvander(np.linspace(-1, 1, length), DEGREE)
        offsets = np.arange(length) - np.arange(length - window + 1)[:, None]
        means = ((offsets >= 0) & (offsets < window)) / window  # (window, year)
        changes = (means - baseline / max(baseline.sum(), 1)) @ basis
        smooth, error, internal = [], [], []
        for run in values:
            held = np.isfinite(run).all(axis=1)
            fit = np.linalg.pinv(basis[held])
            whole = means[~means[:, ~held].any(axis=1)][:, held]
            departures, response = whole - whole @ basis[held] @ fit, changes @ fit
            # This is the variance of uncorrelated years that would leave such departures.
            yearly = ((departures @ run[held]) ** 2).sum(axis=0) / (departures**2).sum()
            smooth.append(response @ run[held])
            error.append(np.outer((response**2).sum(axis=1), yearly))
            internal.append(yearly / window)
        return cls(models, np.array(smooth), np.array(error), np.array(internal))

    def moments(self, weights: Array) -> tuple[Array, Array, Array]:
        """The mean response, the variance of the models' responses, and the internal variance."""
        weights = weights / weights.sum()
        members = np.unique(self.models)[:, None] == self.models
        votes, averaging = members @ weights, members / members.sum(axis=1, keepdims=True)
        responses = np.tensordot(averaging, self.smooth, 1)
        mean = np.tensordot(votes, responses, 1)
        error = np.tensordot((votes * (1 - votes)) @ averaging**2, self.error, 1)
        between = np.tensordot(votes, (responses - mean) ** 2, 1) - error
        return mean, between, np.broadcast_to(weights @ self.internal, mean.shape)


def variances(scenarios: Sequence[Responses], weights: Sequence[Array]) -> Array:
    """(source, window, cell), in the order of `SOURCES`, given each scenario's weights by run."""
    moments = [one.moments(own) for one, own in zip(scenarios, weights, strict=True)]
    means, between, internal = np.swapaxes(moments, 0, 1)
    return np.array([means.var(axis=0), between.mean(axis=0).clip(0), internal.mean(axis=0)])


def split_spread(settings: Spread, data: Data) -> SpreadOutcome:
    """Weight each scenario's runs of the shared models, and split their spread."""
    problems = _on_shared_models(settings, data)
    runs = {name: one.case.runs[settings.series] for name, one in problems.items()}
    series = _aligned(list(in_common_units(settings.series, runs).values()))
    attrs, years, window = next(iter(runs.values())).attrs, series[0].year.values, settings.window
    first, last = attrs["baseline"]
    baseline = (first <= years) & (years <= last) & (years[0] <= first)
    responses = []
    for one in series:
        values = one.values.reshape(len(one), len(years), -1)
        _require_years(settings, one.run.values, np.isfinite(values).all(axis=2))
        responses.append(Responses.of(values, one.model.values, window, baseline))
    weights = {name: [_weights(one, name) for one in problems.values()] for name in METHODS}
    table = np.array([variances(responses, own) for own in weights.values()])
    middles = years[: len(years) - window + 1] + window // 2
    if middles[-1] <= last:
        raise ClimweighError(
            f"'{settings.series}' has no {window} years whose middle is after its baseline, which "
            f"ends in {last}. Give it a later `period`, or an earlier `baseline`."
        )
    places = {key: one.variable for key, one in series[0].coords.items() if one.dims == ("cell",)}
    variance = xr.DataArray(
        table if places else table[..., 0],
        {"method": list(METHODS), "source": list(SOURCES), "year": middles, **places},
        ("method", "source", "year", *series[0].dims[2:]),
        attrs={key: attrs[key] for key in DESCRIBED if key in attrs}
        | {"long_name": attrs["label"], "units": product((attrs["units"], 2))},
    )
    cases = [one.case for one in problems.values()]
    by_model = zip(cases, weights[Matched.name], strict=True)
    outcome = SpreadOutcome(
        estimates=[],
        runs=list(dict.fromkeys(row for case in cases for row in case.ledger)),
        citations=[
            CITATION,
            *(c for one in problems.values() for m in one.methods.values() for c in m.cites),
        ],
        variance=variance.sel(year=slice(last + 1, None)),
        window=window,
        scenarios=[one.attrs.get("scenario") or name for name, one in runs.items()],
        models=np.unique(series[0].model.values).tolist(),
        effective_models=[float(1 / (own @ case.training.by_model(own))) for case, own in by_model],
    )
    return replace(outcome, evidence=_last_variances(outcome))


def _on_shared_models(settings: Spread, data: Data) -> dict[str, Problem]:
    """Each scenario's constraint, on the models that can serve in all of them."""
    constraints, models, problems = settings.constraints(), {}, {}
    for name, constraint in constraints.items():
        _require_series(settings.series, data[name, settings.series])
        with about(f"The ensemble '{name}'"):
            labels = build_case(constraint, _of_scenario(data, name)).training.labels
        models[name] = set(map(model_key, labels["model"]))
    if len(shared := set.intersection(*models.values())) < FEWEST_MODELS:
        raise ClimweighError(
            f"{some(list(models))} share {len(shared)} usable models, and at least {FEWEST_MODELS} "
            "are needed. Leave out a scenario."
        )
    for name, constraint in constraints.items():
        own, runs = _of_scenario(data, name), data[name, settings.series]
        keys = list(map(model_key, runs.model.values))
        lacking = ([other for other in models if key not in models[other]] for key in keys)
        reasons = [
            f"its model has no usable run in {some(where)}" if where and name not in where else ""
            for where in lacking
        ]
        found = {**own.found, (name, settings.series): exclude(runs, reasons)}
        problems[name] = Problem(constraint, replace(own, found=found))
    return problems


def _of_scenario(data: Data, ensemble: str) -> Data:
    """The data under the names by which this ensemble's constraint knows them."""
    named = {(FORCING, part): in_scenario((FORCING, part), ensemble) for part in FORCING_PARTS}
    forcing = {use: data.found[own] for use, own in named.items() if own in data.found}
    return Data({**data.found, **forcing}, data.missing, detailed=False)


def _require_series(name: str, runs: xr.Dataset) -> None:
    dated = "year" in runs.value.dims and "warming_level" not in runs.attrs
    if not (dated and is_projection(runs.value) and "baseline" in runs.attrs):
        raise ClimweighError(
            f"'{name}' is not a change by year, of one area or by region. Give it `statistic: "
            "series` and a `baseline` of years, and `regions` if it has `cells`."
        )


def _aligned(runs: list[xr.Dataset]) -> list[xr.DataArray]:
    """(run, year, ...) in the years that all scenarios span, and the regions that all runs have."""
    values = [one.value.transpose("run", "year", ...) for one in runs]
    if "cell" in values[0].dims:
        values = [one.isel(cell=one.notnull().any("year").all("run").values) for one in values]
    held = [one.dropna("year", how="all").year.values for one in values]
    years = np.arange(max(one[0] for one in held), min(one[-1] for one in held) + 1)
    return [one.reindex(year=years) for one in xr.align(*values, join="inner", exclude=["run"])]


def _require_years(settings: Spread, runs: Array, held: Array) -> None:
    needed = max(FEWEST_YEARS, FEWEST_WINDOWS * settings.window)
    for run, own in zip(runs, held, strict=True):
        longest = np.diff(np.flatnonzero(np.r_[True, ~own, True])).max() - 1
        if own.sum() < needed or longest < settings.window:
            raise ClimweighError(
                f"{run} has {own.sum()} years of '{settings.series}', {longest} of them in a row. "
                f"A `window` of {settings.window} needs {needed}, and {settings.window} in a row. "
                "Lengthen its `period`, raise its `coverage`, or shorten the `window`."
            )


def _weights(problem: Problem, method: str) -> Array:
    try:
        fit = cast(WeightedFit, problem.fit(method, problem.case))
        weights = fit.weights(problem.case.observation or {})
    except Unsuitable as reason:
        raise ClimweighError(
            f"There are no weights for '{problem.settings.target}': {reason}. Choose another "
            "`target`."
        ) from None
    return np.asarray(weights / weights.sum())


def _last_variances(outcome: SpreadOutcome) -> list[Evidence]:
    last = outcome.overall().isel(year=-1)
    years = "{}-{}".format(*outcome.years_around(int(last.year)))
    return [
        Evidence(f"{source} variance in {years}", float(value), "variance", method)
        for method, row in zip(METHODS, last.values, strict=True)
        for source, value in zip(SOURCES, row, strict=True)
    ]
