"""Independent Bayesian constraints in sequence: likelihoods multiply, the prior counts once."""

from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np

from climweigh.constraint.case import Case, build_case
from climweigh.constraint.combine_settings import Combined
from climweigh.constraint.join import in_common_units
from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError, about
from climweigh.core.estimates import add_estimate
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.belief import Belief
from climweigh.inference.likelihood import Datum, Likelihood, combine_data
from climweigh.inference.limits import check_limits
from climweigh.inference.posterior import Grid, Posterior
from climweigh.methods.bayes import Bayes, Lines
from climweigh.sensitivity.records import predictor_data

INDEPENDENCE = (
    "The constraints are taken to be independent: given the target, the real world's departure "
    "from one relationship says nothing of its departure from another. An error that the models "
    "share in both would make the combined range too narrow. No perfect-model test covers this."
)


def combine(settings: Combined, data: Data) -> Result:
    """The prior, each constraint alone, the steps between, and all together."""
    result, cases, lines = Result(), {}, {}
    data = _with_common_target(settings, data)
    for name, evidence in settings.constraints.items():
        with about(f"Constraint '{name}'"):
            cases[name] = case = build_case(settings.alone(name), data)
            lines[name] = Lines(evidence, case.training)
        for table, rows in case.record.tables.items():
            known = set(map(str, result.rows(table)))
            result.add(table, *(row for row in rows if str(row) not in known))
    label, units = _common_target(settings, cases)
    belief = _belief(settings, cases)
    axis = _axis(belief, [lines[name].roughly(cases[name].observation or {}) for name in cases])
    used = _data_used(settings, data)
    likelihoods = {
        name: Likelihood(
            lines[name].log_likelihood(axis[:, None], case.observation or {})[:, 0],
            used[name],
        )
        for name, case in cases.items()
    }
    prior = Posterior.before(Grid({"target": axis}), belief.log_density(axis), settings.held(data))
    for method, held in _steps(list(cases)).items():
        marginal = reduce(Posterior.update, [likelihoods[n] for n in held], prior).marginal(
            "target"
        )
        models = {model for name in held for model in cases[name].training.labels["model"]}
        add_estimate(
            result,
            replace(marginal, moments=belief.moments(len(held))).clip(case.training.target.bounds),
            method=method,
            quantity=settings.target,
            units=units,
            headline=method == "combined",
            thresholds=settings.thresholds,
            n_models=len(models) or None,
            label=label,
        )
    if stated := settings.prior:
        natural = (0, None) if stated.support[0] == 0 else case.training.target.bounds
        check_limits(
            result, marginal, quantity=settings.target, support=stated.support, natural=natural
        )
    _refine_prior(result, prior)
    settings.note_held(result)
    result.note(INDEPENDENCE)
    result.cite(*Bayes.cites)
    return result


def _steps(names: list[str]) -> dict[str, list[str]]:
    """The constraints behind each row of the results."""
    between = {" + ".join(names[:count]): names[:count] for count in range(2, len(names))}
    return {"prior": [], **{name: [name] for name in names}, **between, "combined": names}


def _refine_prior(result: Result, prior: Posterior) -> None:
    """A vague prior's curve needs finer bins where the posteriors are drawn."""
    edges = np.hstack([curve["edges"] for curve in result.rows("densities")])
    edges = np.unique(np.quantile(edges, np.linspace(0, 1, 81)))
    for curve in result.rows("densities", method="prior"):
        mass = np.diff(prior.marginal("target").cdf(edges))
        curve |= {"edges": edges, "density": mass / np.diff(edges)}


def _common_target(settings: Combined, cases: dict[str, Case]) -> tuple[str, str]:
    """The target's label and units. Refuses targets that cannot be one and the same number."""
    attrs = {name: case.runs[settings.alone(name).target].attrs for name, case in cases.items()}
    for name, case in cases.items():
        values = case.training.target.values
        if values.shape[1] > 1 or np.ptp(values) == 0:
            raise ClimweighError(
                f"Constraint '{name}': the target must be one number that differs between models."
            )
    first = next(iter(attrs.values()))
    return first["label"], first["units"]


def _with_common_target(settings: Combined, data: Data) -> Data:
    """The data with every constraint's target in the same units."""
    uses = {
        f"'{ensemble}'": (ensemble, one.target or settings.target)
        for one in settings.constraints.values()
        for ensemble in one.ensemble
    }
    targets = in_common_units("The target", {name: data[use] for name, use in uses.items()})
    return replace(data, found=data.found | {uses[name]: one for name, one in targets.items()})


def _belief(settings: Combined, cases: dict[str, Case]) -> Belief:
    targets = [case.training.averaging @ case.training.target.values for case in cases.values()]
    mean = np.mean([one.mean(axis=0) for one in targets], axis=0)
    variance = np.mean([one.var(axis=0, ddof=1) for one in targets], axis=0)
    return Belief.of(settings.prior, mean, np.sqrt(variance))


def _axis(belief: Belief, rough: list[tuple[Array, Array]]) -> Array:
    """A grid that suits each constraint alone, and every step of the sequence."""
    every = [*np.array(rough), *np.cumsum(rough, axis=0)]
    return np.unique([belief.grid(precision, pull) for precision, pull in every])


def _data_used(settings: Combined, data: Data) -> dict[str, tuple[Datum, ...]]:
    """By constraint. Refuses two that share any."""
    used = {}
    for name, one in settings.constraints.items():
        stated = one.observations, one.record, one.years, f"the constraint '{name}'"
        uses = [use for use in product(one.ensemble, one.predictors) if use in data.found]
        used[name] = tuple(datum for use in uses for datum in predictor_data(data, use, *stated))
    try:
        combine_data(*used.values())
    except ClimweighError as error:
        raise ClimweighError(
            f"{error} Predictors that overlap can be given to one constraint, which allows for it. "
            "If the records differ, name them in `record`."
        ) from None
    return used
