"""The grid of sensitivity, and the rows that a posterior on it gives."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.estimates import add_estimate
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.likelihood import Likelihood
from climweigh.inference.limits import check_limits
from climweigh.inference.posterior import Grid, Posterior
from climweigh.inference.priors import Prior

LOWEST, HIGHEST = 1e-3, 1e4  # K: far enough out to tell whether a tail converges
LABELS: Mapping[str, str] = {
    "S": "Effective climate sensitivity, S",
    "ECS": "Equilibrium climate sensitivity",
    "TCR": "Transient climate response",
}


class Bounded(Protocol):
    """What the check of limits needs of a prior."""

    @property
    def support(self) -> tuple[float, float]: ...

    @property
    def proper(self) -> bool: ...


def sensitivity_axis(support: tuple[float, float], step: float = 0.01) -> Array:
    """Sensitivities within a prior's support: `step` apart in log S from 0.3 to 30 K, else less."""
    low, high = max(support[0], LOWEST), min(support[1], HIGHEST)
    if low >= high:
        raise ClimweighError(
            f"The prior allows no sensitivity between {LOWEST:g} and {HIGHEST:g} K. Check its "
            "sign, `lower` and `upper`."
        )
    stretches = (LOWEST, 0.3, 10 * step), (0.3, 30, step), (30, HIGHEST, 4 * step)
    axis = np.exp(np.concatenate([np.arange(np.log(a), np.log(b), by) for a, b, by in stretches]))
    inside = axis[(axis > low * (1 + step / 4)) & (axis < high * (1 - step / 4))]
    if len(inside) < 0.5 / step:
        return np.geomspace(low, high, int(0.5 / step) + 2)
    return np.concatenate([[low], inside, [high]])


def posterior_of(prior: Prior, axis: Array, log_likelihood: Array) -> Distribution:
    """Sensitivity, from a likelihood in which all else is integrated out."""
    before = Posterior.from_priors(Grid({"S": axis}), {"S": prior})
    return before.update(Likelihood(log_likelihood, ())).marginal("S")


def add_posterior(
    result: Result,
    marginal: Distribution,
    prior: Bounded,
    *,
    method: str,
    headline: bool = False,
    thresholds: Iterable[float] = (),
) -> Distribution:
    """Record a sensitivity with its limits. Returns it, less any moments that do not exist."""
    if np.ptp(np.searchsorted(marginal.values, marginal.quantile([0.05, 0.95]))) < 4:
        raise ClimweighError(
            f"{method}: the posterior of S, near {float(marginal.quantile(0.5)):.3g} K, "
            "is narrower than the grid resolves. Check the errors, or cut the prior around it."
        )
    found = Result()
    marginal = check_limits(
        found,
        marginal,
        quantity="S",
        method=method,
        support=prior.support,
        proper=prior.proper,
        natural=(0, None),
    )
    if not headline:  # a cut that moves nothing is in evidence.csv, and needs no words as well
        found.tables["notes"] = found.rows("notes", level="warning")
    result.merge(found)
    add_sensitivity(result, marginal, method, "S", headline=headline, thresholds=thresholds)
    return marginal


def add_sensitivity(
    result: Result, distribution: Distribution, method: str, quantity: str, **options: Any
) -> None:
    """Record one of the quantities of `LABELS`, with the `options` of `add_estimate`."""
    label = LABELS[quantity]
    add_estimate(
        result, distribution, method=method, quantity=quantity, units="K", label=label, **options
    )
