"""Fitting each method to the whole ensemble, and predicting from the real observation.

`weight_models` and `fit_constraints` do the same for two groups of methods, so that a change to one
group's settings leaves the other's results as they are.
"""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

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
from climweigh.methods.votes import Equal
from climweigh.validation.interface import Fit, Method, WeightedFit
from climweigh.validation.training import Observed, Quantity

LEVELS = list(PERCENTILES.values())
BLOCK = 1_000_000  # values of a field that are weighted at once
#: The CF attributes of a summary's coordinates.
COORDINATES = {
    "lat": {"standard_name": "latitude", "units": "degrees_north"},
    "lon": {"standard_name": "longitude", "units": "degrees_east"},
    "level": {"long_name": "cumulative probability", "units": "1"},
}


class Problem:
    """A constraint that is ready to be solved. Each method is fitted once, when first asked for."""

    def __init__(self, settings: Constraint, data: Data) -> None:
        self.settings, self.data, self.methods = settings, data, settings.chosen()
        self.cases = build_cases(settings, data)  #: by target
        self.case = self.cases[settings.target]
        self._fits: dict[tuple[int, str], Fit] = {}
        self._estimates: dict[tuple[str, str], Estimate] = {}

    def fit(self, name: str, case: Case) -> Fit:
        """A method fitted to the runs of a case. Raises `Unsuitable` if it cannot be."""
        if (key := (id(case.training), name)) not in self._fits:
            self._fits[key] = self.methods[name].fit_if_suitable(case.training)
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
        """The method that the report leads with.

        By default it is the last one asked for. If that cannot serve, the plain regression is the
        safest. If some runs never cross, weights lead: they do not assume that those runs follow
        the others' line.
        """
        if stated := self.settings.headline:
            try:
                self.estimate(stated, self.settings.target)
            except Unsuitable as reason:
                raise ClimweighError(
                    f"The headline method {stated} cannot serve: {reason}."
                ) from None
            return stated
        last, *others = reversed(self.methods)
        plain = [name for name in others if self.methods[name].plain_regression]
        weights = [
            name
            for name, method in self.methods.items()
            if method.gives_weights and method.needs_observation
        ]
        first = weights if self.case.training.target.is_censored else []
        return next(filter(self.serves, (*first, last, *plain, *others)))


def weight_models(problem: Problem) -> Weighting:
    """The predictions of the methods that weight runs, and a description of the inputs."""
    names = [name for name, method in problem.methods.items() if method.gives_weights]
    informed = [name for name in names if problem.methods[name].needs_observation]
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
            line=_line(case, method) if problem.data.detailed and method.plain_regression else None,
        )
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
            bands[first] = _summary(
                case, method, problem.fit(name, case), first, annual_series(group)
            )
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
        label=attrs["label"] if scalar else f"mean of {attrs['label']}",
        n_models=case.training.n_models,
        scenario=attrs.get("scenario", ""),
        censored_at=quantity.censored_at,
    )


def _predict_other(
    case: Case, method: Method, fit: Fit, target: Quantity, *, main: bool
) -> Distribution:
    """Another target of the same runs: weights carry over, and a regression is fitted anew.

    A stated prior carries over only to the `main` target's own cells and their mean.
    """
    observation = case.observation or {}
    if isinstance(fit, WeightedFit):
        return Distribution.from_sample(target.values.T, fit.weights(observation))
    method = method if main else method.for_another_target()
    return method.fit_if_suitable(replace(case.training, target=target)).predict(observation)


def _summary(case: Case, method: Method, fit: Fit, name: str, values: xr.DataArray) -> xr.Dataset:
    """A method's mean and quantiles of (run, ...) values that belong to the diagnostic `name`."""
    cells, attrs = Cells.of(values), case.runs[name].attrs
    target = cells.quantity(values, attrs["limits"])
    main = name == case.target and values.name == "value"
    parts = _blocks(target) if isinstance(fit, WeightedFit) else [target]
    predictions = (_predict_other(case, method, fit, part, main=main) for part in parts)
    table = np.hstack([np.vstack([one.mean(), one.quantile(LEVELS)]) for one in predictions])
    variables = {
        "expected": cells.restore(table[0]).assign_attrs(values.attrs),
        "quantiles": cells.restore(table[1:], "level").assign_attrs(values.attrs),
    }
    described = ("statistic", "variable", "season", "period", "baseline", "temperatures")
    definition = {key: attrs[key] for key in described if key in attrs}
    summary = xr.Dataset(variables, {"level": LEVELS}, values.attrs | definition | {"name": name})
    known = COORDINATES.keys() & summary.coords.keys()
    return summary.assign_coords(
        {key: summary[key].assign_attrs(COORDINATES[key]).variable for key in known}
    )


def _blocks(target: Quantity) -> list[Quantity]:
    """A few cells at a time, since a weighted sample holds every run twice for each cell."""
    count = min(-(-target.values.size // BLOCK), len(target.area))
    return [Quantity.of(part) for part in np.array_split(target.values, count, axis=1)]


def _weights(case: Case, fit: WeightedFit) -> list[Weight]:
    runs, weights = case.runs[case.target], fit.weights(case.observation or {})
    weights = weights / weights.sum()  # a user's own method may leave that to us
    labels = (runs[label].values.tolist() for label in ("model", "member", "family"))
    return list(map(Weight, *labels, weights.tolist(), case.training.by_model(weights).tolist()))


def _line(case: Case, method: Method) -> xr.DataArray | None:
    """The target's quantiles along the range of the predictor, if that is a single number."""
    (name, *others), training = case.training.predictors, case.training.of_mean_target()
    if others or len(training.diagnostics[name].area) > 1:
        return None
    observed = case.observation[name].value if case.observation else np.empty(0)
    span = np.concatenate([training.diagnostics[name].values[:, 0], observed])
    grid = span.min() + np.ptp(span) * np.linspace(-0.08, 1.08, 30)
    line = method.fit(training)
    band = [line.predict({name: Observed(x[None])})[0].quantile(LEVELS) for x in grid]
    return xr.DataArray(band, {"x": grid, "level": LEVELS}, ("x", "level"))
