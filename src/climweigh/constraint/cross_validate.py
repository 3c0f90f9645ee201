"""Whether a constraint is real: its skill on withheld models, on another generation, and on the
real record."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import numpy as np
import xarray as xr

from climweigh.constraint.beyond import last_observed_year, trials_beyond
from climweigh.constraint.case import Case
from climweigh.constraint.generations import generations
from climweigh.constraint.inputs import group_means, model_means
from climweigh.constraint.observation import products_of, require_same_gaps
from climweigh.constraint.outcome import (
    HindcastResult,
    HindcastScore,
    Influence,
    Transfer,
    Validation,
    is_projection,
)
from climweigh.constraint.predictions import Problem
from climweigh.constraint.settings import Constraint
from climweigh.constraint.what_if import what_ifs
from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.core.outcome import Estimate
from climweigh.core.types import Array
from climweigh.methods.votes import Equal
from climweigh.validation.interface import Method
from climweigh.validation.perfect_model import CENTRAL, Trials, perfect_model_tests
from climweigh.validation.scores import Skill, skill_by_cell
from climweigh.validation.significance import FEWEST_UNITS, Candidate
from climweigh.validation.training import Observation, Training

FEWEST_CROSSING = 2  # models; with fewer, a skill score divides by next to nothing


def cross_validate(problem: Problem) -> Validation:
    """Each method's skill against equal votes, and the headline's across generations.

    If the data are `detailed`, the other tests are run too.
    """
    settings, case = problem.settings, problem.case
    training, by_cell = case.training, is_projection(case.runs[case.target].value)
    trials, untested = _trials(problem, problem.methods, training, by_cell=by_cell)
    skill = _skill(trials, training)
    last = last_observed_year(case) if trials else None
    if last and (known := trials_beyond(case, last)):
        skill = {
            name: one.with_beyond(trials[name], known, training) for name, one in skill.items()
        }
    parts = generations(settings, problem.data, case)
    across = [
        name for name in trials if problem.data.detailed or name in (Equal.name, problem.headline)
    ]
    found = Validation(
        skill,
        untested,
        _candidate(training),
        last,
        by_cell=_by_cell(trials, case) if by_cell else {},
        transfers=transfers(problem, across, parts),
    )
    if not problem.data.detailed:
        return found
    tested, equal = {name: problem.methods[name] for name in trials}, trials.get(Equal.name)
    curves = {name: one.tuning_curves(training, equal) for name, one in tested.items() if equal}
    sizes = {name: one.skill_by_size(training, equal) for name, one in tested.items() if equal}
    early = settings.hindcast and settings.as_hindcast(settings.hindcast)
    return replace(
        found,
        trials=_labelled(trials, case) if trials else None,
        tuning={name: one for name, one in curves.items() if one is not None},
        by_size={name: one for name, one in sizes.items() if one is not None},
        influence=influence(problem.methods[problem.headline], training, case.observation),
        hindcast=hindcast(early, problem.data, problem.leader) if early else None,
        what_ifs=what_ifs(problem),
    )


def transfers(problem: Problem, names: list[str], parts: dict[str, Training]) -> list[Transfer]:
    """These methods' skill from one generation of models to another, the best first."""
    found = []
    for source, tested in permutations(parts, 2):
        trials, _ = _trials(problem, names, parts[tested], parts[source])
        ranked = sorted(_skill(trials, parts[tested]).values(), key=lambda one: one.crps)
        found += [Transfer(source, tested, skill) for skill in ranked]
    return found


def influence(
    method: Method, training: Training, observation: Observation | None
) -> Influence | None:
    """The median of the target (of its mean, for a field) without each model in turn.

    It is None if the method ignores the observation, or if there are too few models to spare one.
    """
    if not (method.needs_observation and observation):
        return None
    models = training.labels["model"]

    def median(runs: Training) -> float:
        if method.chooses_runs:
            return float(method.predict_mean(runs, observation).quantile(0.5))
        return method.fit_if_suitable(runs.of_mean_target()).median(observation)

    try:
        without = {str(one): median(training.subset(models != one)) for one in np.unique(models)}
        return Influence(method.name, median(training), without)
    except Unsuitable:
        return None


def hindcast(settings: Constraint, data: Data, headline: str) -> HindcastResult:
    """Constrain with the early record, and predict a later part (its mean, for a field).

    One outcome may beat equal votes by luck, so the headline is tested on withheld models too.
    """
    problem = Problem(settings, data)
    case = problem.case
    _require_earlier(settings, case)
    observed, attrs = _observed_target(settings, data, case), case.runs[settings.target].attrs
    truth, training = float(observed.mean()), case.training.of_mean_target()
    end = training.target.censored_at
    if truth > end:
        raise ClimweighError(
            f"The hindcast's target was observed to be {truth:g}, but the runs end at {end:g}. "
            "Give its diagnostic a longer `period`."
        )
    names = {
        "censored_at": end,
        "quantity": settings.target,
        "units": attrs["units"],
        "label": attrs["label"],
    }
    scores: list[HindcastScore] = []
    baseline = float(Equal().fit(training).predict({})[0].crps(truth, until=end))
    for name, method in problem.methods.items():
        with suppress(Unsuitable):
            predicted = method.predict_mean(case.training, case.observation or {})
            found = Estimate.of(predicted, method=name, n_models=training.n_models, **names)
            crps, below = float(predicted.crps(truth, until=end)), float(predicted.cdf(truth))
            held, crpss = found.p05 <= truth <= found.p95, 1 - crps / baseline if baseline else 0.0
            scores.append(HindcastScore(found, crps, 100 * below, held, crpss))
    tested = [name for name in problem.methods if name in (Equal.name, headline)]
    skill = _skill(_trials(problem, tested, training)[0], training).get(headline)
    predictors = [case.runs[name].attrs["label"] for name in settings.predictors]
    if settings.reads_record and settings.record.years:
        predictors.append("annual temperature in {}–{}".format(*settings.record.years))
    return HindcastResult(observed.tolist(), predictors, scores, skill)


def _trials(
    problem: Problem,
    names: Iterable[str],
    training: Training,
    source: Training | None = None,
    *,
    by_cell: bool = False,
) -> tuple[dict[str, Trials], dict[str, str]]:
    """The trials of those methods that can be tested, and the reasons of those that cannot."""
    crossing = training.truths[np.isfinite(training.target.area_means[training.truths])]
    if len(set(training.labels["model"][crossing])) < FEWEST_CROSSING:
        return {}, dict.fromkeys(names, "hardly any run crosses, so equal weights cannot be beaten")
    untested = {}
    for name in names:
        try:
            problem.methods[name].require_suitable(training)
            untested[name] = problem.methods[name].why_untestable
        except Unsuitable as reason:
            untested[name] = str(reason)
    fits = {name: problem.fitters[name] for name, reason in untested.items() if not reason}
    trials, failed = perfect_model_tests(fits, training, source, by_cell=by_cell)
    return trials, {name: reason for name, reason in (untested | failed).items() if reason}


def _by_cell(trials: dict[str, Trials], case: Case) -> dict[str, xr.Dataset]:
    scores = {
        name: skill_by_cell(one, trials[Equal.name], case.training) for name, one in trials.items()
    }
    cells = case.cells[case.target]
    return {
        name: xr.Dataset({key: cells.restore(values) for key, values in own.items()})
        for name, own in scores.items()
    }


def _skill(trials: dict[str, Trials], training: Training) -> dict[str, Skill]:
    return {name: Skill.of(name, one, trials[Equal.name], training) for name, one in trials.items()}


def _candidate(training: Training) -> Candidate | None:
    unit = training.protocol.unit
    groups = np.unique(training.labels[unit]).tolist()
    if len(groups) < FEWEST_UNITS or not training.predictors:
        return None
    return Candidate(groups, *(group_means(training, unit, one) for one in model_means(training)))


def _labelled(trials: dict[str, Trials], case: Case) -> xr.Dataset:
    training = case.training
    variables = {
        name: (("method", "run"), np.stack([vars(one)[name] for one in trials.values()]))
        for name in vars(trials[Equal.name])
        if name not in ("covered", "centres", "by_cell")
    }
    curves = [training.truth_votes @ one.covered for one in trials.values()]
    variables["coverage"] = ("method", "nominal"), np.stack(curves)
    labels = {name: ("run", values[training.truths]) for name, values in training.labels.items()}
    coords = {"method": list(trials), "nominal": CENTRAL, **labels}
    return xr.Dataset(variables, coords, case.target_attrs())


def _require_earlier(settings: Constraint, case: Case) -> None:
    start = min(case.runs[settings.target].attrs.get("period", [np.inf]))
    years = settings.record.years
    if settings.reads_record and not (years and years[1] < start):
        raise ClimweighError(
            f"The hindcast's target '{settings.target}' starts in {start}. Give the hindcast a "
            "`record` that ends before then."
        )
    for name in settings.observed_diagnostics():
        attrs = case.runs[name].attrs
        if (end := max([*attrs.get("period", [0]), *attrs.get("baseline", [])])) >= start:
            raise ClimweighError(
                f"The hindcast's predictor '{name}' uses data up to {end}, but its target "
                f"'{settings.target}' starts in {start}. End the predictor before then."
            )


def _observed_target(settings: Constraint, data: Data, case: Case) -> Array:
    """The target's mean in each observed product that holds it."""
    name = settings.target
    if holders := [product for product in settings.observations if (product, name) in data.found]:
        require_same_gaps(settings, data, name)
        products, _ = products_of(holders, [name], data, case.runs)
        means = case.cells[name].flatten(products[name].value) @ case.training.target.area
        if np.isfinite(means).all():
            return np.asarray(means)
    raise ClimweighError(
        f"The hindcast needs `observations` that hold the whole of its target '{name}'. Add a "
        "product, or choose another target."
    )
