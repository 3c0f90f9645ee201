"""The results of an `energy-budget` analysis."""

import math

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.errors import about
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.inputs import Input, draw, positive
from climweigh.inference.likelihood import combine_data, log_of
from climweigh.inference.quadrature import DRAWS, Spread
from climweigh.sensitivity.budget.changes import change_terms, data_used
from climweigh.sensitivity.budget.inference import balance, sampled_ratio
from climweigh.sensitivity.budget.settings import IMPLICIT, RATIO, Budget
from climweigh.sensitivity.posteriors import (
    add_posterior,
    add_sensitivity,
    posterior_of,
    sensitivity_axis,
)

CITATION = "Annan and Hargreaves 2020, Earth Syst. Dynam. 11, 347"
UNITS = {"warming": "K", "feedback": "W m-2 K-1", "pattern_effect": "W m-2 K-1"}


def estimate(settings: Budget, data: Data) -> Result:
    """S under each prior and as a sampled ratio, TCR, and the prior that the ratio assumes."""
    result, terms = Result(), dict(settings.terms)
    combine_data(settings.held(data), data_used(settings, data))
    settings.note_held(result)
    for name, change in settings.changes.items():
        assert settings.base and settings.final
        terms |= change_terms(name, change, settings.base, settings.final, data)
    drawn = draw(settings.budget, terms, DRAWS)
    drawn["forcing_2x"] = positive("forcing_2x", drawn["forcing_2x"])
    ratios = _ratios(settings, drawn)
    if settings.priors:
        _add_posteriors(result, settings, drawn, terms)
    result.merge(ratios)
    _describe(result, drawn)
    result.cite(CITATION)
    return result


def _ratios(settings: Budget, drawn: dict[str, Array]) -> Result:
    result, drop = Result(), settings.runaway == "drop"
    ratio = sampled_ratio(drawn, drop=drop)
    leads, thresholds = not settings.priors, settings.thresholds
    add_sensitivity(result, ratio.distribution, RATIO, "S", headline=leads, thresholds=thresholds)
    add_evidence(
        result, ratio.runaway, quantity="draws without balance", kind="share", method=RATIO
    )
    if ratio.runaway >= 5e-4:
        fate = "are left out" if drop else "count as infinite"
        text = f"{ratio.runaway:.2%} of the ratio's draws have no stable balance, and {fate}."
        result.add("notes", {"level": "info", "text": text, "method": RATIO})
    if "uptake" in drawn:
        transient = sampled_ratio(drawn, drop=drop, transient=True)
        add_sensitivity(result, transient.distribution, RATIO, "TCR")
    return result


def _add_posteriors(
    result: Result, settings: Budget, drawn: dict[str, Array], terms: dict[str, Input]
) -> None:
    name = "feedback" if "feedback" in drawn else "warming"
    observed = Spread.of(settings.budget[name], name, terms)
    observed.log_density(0.0)  # refuses one without an error
    for index, (label, prior) in enumerate(settings.priors.items()):
        axis, method = sensitivity_axis(prior.support), f"Bayes, {label}"
        log = log_of(balance(drawn, observed, axis).likelihood)
        with about(f"prior '{label}'"):
            add_posterior(
                result,
                posterior_of(prior, axis, log),
                prior,
                method=method,
                headline=index == 0,
                thresholds=settings.thresholds,
            )
        _add_prior(result, method, axis, np.exp(prior.log_on(axis)))
    axis = sensitivity_axis((0, math.inf))
    both = balance(drawn, observed, axis)
    implicit = Distribution.from_density(axis, both.implicit)
    add_sensitivity(result, Distribution(axis, implicit.cumulative, moments=0), IMPLICIT, "S")
    known = (axis > implicit.quantile(0.002)) & (both.likelihood > 0)
    _add_prior(result, IMPLICIT, axis[known], both.implicit[known] / both.likelihood[known])


def _add_prior(result: Result, method: str, axis: Array, density: Array) -> None:
    """For the figure: a prior's shape, scaled to 1 at the posterior's median."""
    (row,) = result.rows("estimates", method=method)
    shape = density / np.interp(row["p50"], axis, density)
    result.add("priors", {"method": method, "S": axis, "shape": shape})


def _describe(result: Result, drawn: dict[str, Array]) -> None:
    table = []
    for name, values in drawn.items():
        low, median, high = np.quantile(values, [0.05, 0.5, 0.95]).tolist()
        if values.any():
            units = UNITS.get(name, "W m-2")
            table.append({"Input": name, "Units": units, "5%": low, "Median": median, "95%": high})
            add_evidence(result, median, quantity=name, kind="median of the input")
    result.section("The budget", table=table)
