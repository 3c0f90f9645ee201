"""Fitting each method to the whole ensemble, and predicting from the real observation.

`weight_models` and `fit_constraints` do the same for two groups of methods, so that a change to one
group's settings leaves the other's results as they are.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import cast

import numpy as np
import xarray as xr

from climweigh.constraint.case import Case, build_cases
from climweigh.constraint.inputs import annual_series, describe_inputs, series_groups
from climweigh.constraint.observation import Cells
from climweigh.constraint.outcome import Prediction, Weight, Weighting, is_projection, stepped_aside
from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.core.outcome import PERCENTILES, Estimate, Finding
from climweigh.core.types import Array
from climweigh.methods.votes import Equal, FixedWeights
from climweigh.validation.interface import Fit, Method, WeightedFit
from climweigh.validation.training import Observed, Quantity, Training

LEVELS = list(PERCENTILES.values())
TRAJECTORIES = 100  # of a series, from a method that draws them
BLOCK = 1_000_000  # values of a field that are weighted at once
#: The CF attributes of a summary's coordinates.
COORDINATES = {
    "lat": {"standard_name": "latitude", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "units": "degrees_east"},
    "level": {"long_name": "cumulative probability", "units": "1"},
}


class _Remembering:
    """Fits a method, and keeps the last fit for a method that follows it in the same fold."""

    def __init__(self, method: Method) -> None:
        self.method = method
        self._last: tuple[Training, Fit] | None = None

    def __call__(self, training: Training) -> Fit:
        if not self._last or self._last[0] is not training:
            self._last = training, self.method.fit_if_suitable(training)
        return self._last[1]


class Problem:
    """A constraint that is ready to be solved. Each method is fitted once, when first asked for."""

    def __init__(self, settings: Constraint, data: Data) -> None:
        self.settings, self.data, self.methods = settings, data, settings.chosen()
        self.cases = build_cases(settings, data)  #: by target
        self.case = self.cases[settings.target]
        self._fits: dict[tuple[int, str], Fit] = {}
        self._estimates: dict[tuple[str, str], Estimate] = {}
        for method in self.methods.values():
            method.require_possible(self.case.training)
        #: By method, its `fit_if_suitable`. Called again for the same runs, it gives the same fit.
        self.fitters = {name: _Remembering(one) for name, one in self.methods.items()}
        for name, method in self.methods.items():
            if method.follows_leader:
                leader = self.fitters[self.leader]
                self.methods[name] = method.following(leader.method, leader)
                self.fitters[name] = _Remembering(self.methods[name])

    def fit(self, name: str, case: Case) -> Fit:
        """A method fitted to the runs of a case. Raises `Unsuitable` if it cannot be."""
        if (key := (id(case.training), name)) not in self._fits:
            if self.methods[name].chooses_runs and case is not self.case:
                chosen = cast(WeightedFit, self.fit(name, self.case)).weights(
                    self.case.observation or {}
                )
                held = np.isin(self.case.training.labels["run"], case.training.labels["run"])
                self._fits[key] = FixedWeights(case.training, chosen[held])
            else:
                self._fits[key] = self.fitters[name](case.training)
        return self._fits[key]

    def estimate(self, name: str, target: str) -> Estimate:
        """A method's estimate of a target, or of the mean of a series or a map."""
        if (name, target) not in self._estimates:
            method, case = self.methods[name], self.cases[target]
            fit = self.fit(name, case)
            if method.needs_observation and case.observation is None:
                raise Unsuitable("nothing is observed, so it is only tested")
            self._estimates[name, target] = _estimate(case, method, fit, target)
        return self._estimates[name, target]

    def serves(self, name: str) -> bool:
        """Whether a method can estimate the main target."""
        with suppress(Unsuitable):
            return bool(self.estimate(name, self.settings.target))
        return False

    @cached_property
    def headline(self) -> str:
        """The method that the report leads with: the stated one, or else the `leader`.

        If that is an unconstrained one, weights that match a stated range come first.
        """
        if stated := self.settings.headline:
            try:
                self.estimate(stated, self.settings.target)
            except Unsuitable as reason:
                raise ClimweighError(
                    f"The headline method {stated} cannot serve: {reason}."
                ) from None
            return stated
        is_informed = self.methods[self.leader].needs_observation
        if is_informed and self.serves(self.leader):
            return self.leader
        followers = [name for name, method in self.methods.items() if method.follows_leader]
        return next(filter(self.serves, (*followers, *self._in_order())))

    @cached_property
    def leader(self) -> str:
        """The method that others follow. If nothing is observed, it need only be fitted."""
        stated = self.settings.headline
        if stated and not self.methods[stated].follows_leader:
            return stated
        if self.case.observation and not self.settings.observed_diagnostics():
            self._require_a_record_method()
        return next(
            filter(self.serves if self.case.observation else self._fits_at_all, self._in_order())
        )

    def _in_order(self) -> list[str]:
        """The methods that could lead, the first choice first.

        That is the last one asked for. If that cannot serve, the plain regression is the safest. If
        some runs never cross, weights lead: they do not assume that those runs follow the others'
        line.
        """
        methods = {name: one for name, one in self.methods.items() if not one.follows_leader}
        last, *others = reversed(methods)
        plain = [name for name in others if methods[name].plain_regression]
        weights = [
            name
            for name, method in methods.items()
            if method.gives_weights and method.weighs_by_observations
        ]
        return [*(weights if self.case.training.target.is_censored else []), last, *plain, *others]

    def _fits_at_all(self, name: str) -> bool:
        with suppress(Unsuitable):
            return bool(self.fit(name, self.case))
        return False

    def _require_a_record_method(self) -> None:
        """Refuse if no method that reads the record can serve.

        Without predictors, an unconstrained range would otherwise pass for the answer.
        """
        names = [name for name, method in self.methods.items() if method.reads_record]
        if names and not any(map(self.serves, reversed(names))):
            try:
                self.estimate(names[-1], self.settings.target)
            except Unsuitable as reason:
                raise ClimweighError(
                    f"{names[-1]} cannot constrain '{self.settings.target}' with the whole record: "
                    f"{reason}. Change that, or give `predictors`."
                ) from None


def weight_models(problem: Problem) -> Weighting:
    """The predictions of the methods that weight runs, and a description of the inputs."""
    names = [name for name, method in problem.methods.items() if method.gives_weights]
    informed = [name for name in names if problem.methods[name].weighs_by_observations]
    drawn = [Equal.name, problem.headline, *list(filter(problem.serves, informed))[:1]]
    predictions = {name: _prediction(problem, name, drawn=name in drawn) for name in names}
    return Weighting(describe_inputs(problem.settings, problem.data, problem.cases), predictions)


def fit_constraints(problem: Problem) -> dict[str, Prediction]:
    """The estimates of the methods that regress the target on the predictors, by method."""
    names = [name for name, method in problem.methods.items() if not method.gives_weights]
    return {name: _prediction(problem, name, drawn=name == problem.headline) for name in names}


def _prediction(problem: Problem, name: str, *, drawn: bool) -> Prediction:
    """All that one method says. If it is `drawn`, that includes its range in every year."""
    method, case, found = problem.methods[name], problem.case, Prediction()
    try:
        fit = problem.fit(name, case)
        found = Prediction(
            parameters={key: float(one) for key, one in fit.parameters(case.observation).items()},
            findings=[replace(one, method=name) for one in fit.findings(case.observation)],
            citations=method.cites,
        )
        is_regression = method.needs_predictors and not method.gives_weights
        leads = is_regression and name == problem.leader
        if problem.data.detailed and (method.plain_regression or leads):
            with suppress(Unsuitable):
                found = _with_lines(found, case, method, fit)
        main = replace(problem.estimate(name, case.target), headline=name == problem.headline)
    except Unsuitable as reason:
        return replace(found, findings=found.findings + stepped_aside(name, reason))
    estimates, aside = [main], list[Finding]()
    for target in problem.settings.targets()[1:]:
        try:
            estimates.append(problem.estimate(name, target))
        except Unsuitable as reason:
            aside += stepped_aside(name, reason, target)
    thresholds = problem.settings.thresholds
    further = [row for one in estimates[1:] for row in one.crossings()]
    found = replace(
        found,
        estimates=estimates,
        tails=[*main.tails(thresholds), *main.crossings(thresholds), *further],
        fields=_fields(problem, name, [one.quantity for one in estimates]),
        findings=found.findings + aside,
        weights=_weights(case, fit) if isinstance(fit, WeightedFit) else [],
    )
    return _with_details(problem, name, found, drawn=drawn) if problem.data.detailed else found


def _fields(problem: Problem, name: str, targets: list[str]) -> dict[str, xr.Dataset]:
    """A method's summary of each series and set of regions; of maps too, if data are `detailed`."""
    fields = {}
    for target in targets:
        case = problem.cases[target]
        values = case.runs[target].value
        if is_projection(values) or (problem.data.detailed and values.ndim > 1):
            fit = problem.fit(name, case)
            fields[target] = _summary(case, problem.methods[name], fit, target, values)
    return fields


def _with_details(problem: Problem, name: str, found: Prediction, *, drawn: bool) -> Prediction:
    """Add what the figures show: yearly series, each diagnostic alone, and the family tree."""
    method, main = problem.methods[name], problem.case
    cases = {one.quantity: problem.cases[one.quantity] for one in found.estimates}
    bands = {}
    for first, group in series_groups(problem.settings, problem.cases).items() if drawn else ():
        if first in cases or name == Equal.name:  # a predictor's series has the unweighted band
            case = group[first]
            with suppress(Unsuitable):
                fit = problem.fit(name, case)
                bands[first] = _summary(case, method, fit, first, annual_series(group))
    alone = {}
    for diagnostic, restricted in method.with_each_diagnostic_alone(main.training).items():
        trainings = {id(case.training): case.training for case in cases.values()}
        fits = {key: restricted.fit(training) for key, training in trainings.items()}
        alone[main.runs[diagnostic].attrs["label"]] = [
            _estimate(case, restricted, fits[id(case.training)], target)
            for target, case in cases.items()
        ]
    fit = problem.fit(name, main)
    tree = fit.family_tree() if isinstance(fit, WeightedFit) else None
    return replace(found, bands=bands, alone=alone, family_tree=tree)


def _estimate(case: Case, method: Method, fit: Fit, target: str) -> Estimate:
    quantity, attrs = case.quantity(target), case.runs[target].attrs
    main, scalar = target == case.target, len(quantity.area) == 1
    if main and scalar:
        prediction = fit.predict(case.observation or {})
    else:
        prediction = _predict_other(case, method, fit, quantity.mean(), main=main)
    return Estimate.of(
        prediction[0],
        method=method.name,
        quantity=target,
        units=attrs["units"],
        label=attrs["label"] if scalar else case.label_of_mean(target),
        n_models=case.training.n_models,
        # ECS, for one, is measured in an experiment of its own, whatever the ensemble's scenario.
        scenario="" if attrs.get("experiment") else attrs.get("scenario", ""),
        censored_at=quantity.censored_at,
    )


def _predict_other(
    case: Case, method: Method, fit: Fit, target: Quantity, *, main: bool
) -> Distribution:
    """Predict another target of the same runs. Weights carry over; a regression is fitted anew.

    A stated prior carries over only to the `main` target's own cells and their mean.
    """
    observation = case.observation or {}
    if isinstance(fit, WeightedFit):
        return Distribution.from_sample(target.values.T, fit.weights(observation))
    return _fit_other(case, method, fit, target, main=main).predict(observation)


def _fit_other(case: Case, method: Method, fit: Fit, target: Quantity, *, main: bool) -> Fit:
    method = method if main else method.for_another_target()
    return fit.with_target(target) or method.fit_if_suitable(replace(case.training, target=target))


def _summary(case: Case, method: Method, fit: Fit, name: str, values: xr.DataArray) -> xr.Dataset:
    """A method's mean, quantiles and signs of (run, ...) values of the diagnostic `name`."""
    attrs, is_behind = case.runs[name].attrs, values.name != "value"
    cells = _usual_years(case, values) if is_behind else case.cells[name]
    target = case.series_behind(name, values, cells) if is_behind else case.quantity(name)
    observation, trajectories = case.observation or {}, None
    if isinstance(fit, WeightedFit):
        predictions = _weighted(cells.flatten(values), fit.weights(observation))
    else:
        own = _fit_other(case, method, fit, target, main=name == case.target and not is_behind)
        predictions = iter([own.predict(observation)])
        trajectories = own.trajectories(observation, TRAJECTORIES) if values.ndim == 2 else None
    table = np.hstack(
        [np.vstack([one.mean(), one.quantile(LEVELS), *_signs(one)]) for one in predictions]
    )
    variables = {
        "expected": cells.restore(table[0]).assign_attrs(values.attrs),
        "quantiles": cells.restore(table[1:-2], "level").assign_attrs(values.attrs),
        "above_zero": cells.restore(table[-2]).assign_attrs(_chance_of("above")),
        "below_zero": cells.restore(table[-1]).assign_attrs(_chance_of("below")),
    }
    if trajectories is not None:
        variables["trajectories"] = cells.restore(trajectories, "draw").assign_attrs(values.attrs)
    described = ("statistic", "variable", "season", "period", "baseline", "temperatures")
    placed = ("outlines", "surface", "warming_level")
    definition = {key: attrs[key] for key in (*described, *placed) if key in attrs}
    summary = xr.Dataset(variables, {"level": LEVELS}, values.attrs | definition | {"name": name})
    known = COORDINATES.keys() & summary.coords.keys()
    return summary.assign_coords(
        {key: summary[key].assign_attrs(COORDINATES[key]).variable for key in known}
    )


def _signs(prediction: Distribution) -> tuple[Array, Array]:
    """The probabilities above and below zero. What is exactly zero, as lost ice is, has no sign."""
    return 1 - prediction.cdf(0.0), prediction.cdf(-np.finfo(float).tiny)


def _chance_of(side: str) -> dict[str, str]:
    return {"long_name": f"probability of a value {side} zero", "units": "1"}


def _usual_years(case: Case, series: xr.DataArray) -> Cells:
    """The years that at least half of the models have, so that a few gaps leave no hole."""
    share = case.training.share_of_models(series.transpose("run", "year").notnull().values)
    return Cells(Cells.of(series).valid.copy(data=share >= 0.5))


def _weighted(values: Array, weights: Array) -> Iterator[Distribution]:
    """The weighted distributions of values (run, cell), a few cells at a time to save memory.

    Where a run has no value, the others share its weight.
    """
    for part in np.array_split(values.T, min(-(-values.size // BLOCK), values.shape[1])):
        held = np.isfinite(part)
        yield Distribution.from_sample(
            np.where(held, part, np.nanmax(part, axis=1, keepdims=True)), held * (weights + 1e-300)
        )


def _weights(case: Case, fit: WeightedFit) -> list[Weight]:
    runs, weights = case.runs[case.target], fit.weights(case.observation or {})
    weights = weights / weights.sum()  # a user's own method may leave that to us
    labels = (runs[label].values.tolist() for label in ("model", "member", "family"))
    return list(map(Weight, *labels, weights.tolist(), case.training.by_model(weights).tolist()))


def _with_lines(found: Prediction, case: Case, method: Method, fit: Fit) -> Prediction:
    """Add the method's own regression, in the direction in which it fits that."""
    training = case.training.of_mean_target()
    names = training.predictors
    if any(len(training.diagnostics[name].area) > 1 for name in names):
        return found
    is_one_number = len(case.training.target.area) == 1
    if not is_one_number and len(names) > 1:
        return found
    fit = fit if is_one_number else method.fit(training)
    targets = training.capped().target.values[:, 0]
    grid = _along(targets, reach=1.0)
    lines = {
        name: _band(grid, given.quantile(LEVELS).T)
        for name in names
        if (given := fit.predictor_given(name, grid)) is not None
    }
    if lines or len(names) > 1:
        return replace(found, predictor_lines=lines)
    (name,) = names
    observed = case.observation[name].value if case.observation else np.empty(0)
    grid = _along(np.concatenate([training.diagnostics[name].values[:, 0], observed]), reach=0.14)
    band = [fit.predict({name: Observed(x[None])})[0].quantile(LEVELS) for x in grid]
    return replace(found, line=_band(grid, np.array(band)))


def _along(values: Array, *, reach: float) -> Array:
    """Even steps over the values, and beyond each end by this share of their range."""
    return np.asarray(values.min() + np.ptp(values) * np.linspace(-reach, 1 + reach, 30))


def _band(grid: Array, quantiles: Array) -> xr.DataArray:
    return xr.DataArray(quantiles, {"x": grid, "level": LEVELS}, ("x", "level"))
