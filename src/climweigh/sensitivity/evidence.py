"""Lines of evidence on climate sensitivity: the engine behind variability, budget and synthesis.

A line of evidence gives a likelihood on a grid of S, and names the data behind it. An analysis of
its own multiplies one line by a prior. A synthesis multiplies several, which share F2x and zeta.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Protocol, cast

import numpy as np

from climweigh.core.analysis import Data, Use
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import Estimate
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.inference.inputs import Input, Spread
from climweigh.inference.likelihood import Datum, Likelihood
from climweigh.inference.limits import CheckedMarginal, LimitSetsBounds, check_limits
from climweigh.inference.posterior import Grid, Posterior
from climweigh.inference.priors import Prior
from climweigh.sensitivity.bayesian import Item

LOWEST, HIGHEST = 1e-3, 1e4  # K: far enough out to tell whether a tail converges
LABELS: Mapping[str, str] = {
    "S": "Effective climate sensitivity, S",
    "ECS": "Equilibrium climate sensitivity",
    "TCR": "Transient climate response",
}


class PriorSupport(Protocol):
    """What the check of limits needs of a prior."""

    @property
    def support(self) -> tuple[float, float]: ...

    @property
    def proper(self) -> bool: ...


def sensitivity_axis(support: tuple[float, float], step: float = 0.01) -> Array:
    """Sensitivities in K within a support: `step` apart in log S from 0.3 to 30 K, else more.

    >>> sensitivity_axis((1, 10))[[0, -1]].tolist()
    [1.0, 10.0]
    """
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


def describe_posterior(
    marginal: Distribution,
    prior: PriorSupport,
    *,
    method: str,
    headline: bool = False,
    thresholds: Iterable[float] = (),
) -> tuple[Estimate, list[Item]]:
    """The estimate of S from a posterior; and that with its limits and tail probabilities.

    `thresholds` are in K. A posterior that is improper or too narrow for its grid is refused.
    """
    if np.ptp(np.searchsorted(marginal.values, marginal.quantile([0.05, 0.95]))) < 4:
        raise ClimweighError(
            f"{method}: the posterior of S, near {float(marginal.quantile(0.5)):.3g} K, "
            "is narrower than the grid resolves. Check the errors, or cut the prior around it."
        )
    checked = check_sensitivity(marginal, prior, method)
    # A cut that moves nothing is in evidence.csv. Only the headline's needs words as well.
    findings = [one for one in checked.findings if headline or isinstance(one, LimitSetsBounds)]
    found = sensitivity_estimate(checked.marginal, method, headline=headline)
    return found, [*checked.evidence, *findings, found, *found.tails(thresholds)]


def check_sensitivity(marginal: Distribution, prior: PriorSupport, method: str) -> CheckedMarginal:
    """`check_limits` for a posterior of S, which cannot be negative."""
    return check_limits(
        marginal,
        quantity="S",
        method=method,
        support=prior.support,
        proper=prior.proper,
        natural=(0, None),
    )


def sensitivity_estimate(
    distribution: Distribution, method: str, quantity: str = "S", *, headline: bool = False
) -> Estimate:
    """The estimate of one of the quantities of `LABELS`, in K."""
    return Estimate.of(
        distribution,
        method=method,
        quantity=quantity,
        units="K",
        label=LABELS[quantity],
        headline=headline,
    )


@dataclass(frozen=True)
class SensitivityCurve:
    """A function of S, such as a prior's shape or a likelihood."""

    sensitivity: Array  #: K
    values: Array


@dataclass(frozen=True)
class SharedParameters:
    """The parameters that all lines share, shaped to broadcast as (S, F2x, zeta)."""

    sensitivity: Array
    forcing_2x: Array
    stretch: Array  #: 1 + zeta, which is ECS / S
    resolution: int  #: divides the steps of all grids
    log_prior: Array  #: of S alone, at each point of its axis

    def __getitem__(self, quantity: str) -> Array:
        if quantity == "feedback":
            return -self.forcing_2x / self.sensitivity
        return self.sensitivity * self.stretch if quantity == "ECS" else self.sensitivity


@dataclass(frozen=True)
class LineLikelihood:
    """What one line of evidence says: its likelihood, and whatever it found on the way."""

    log: Array
    data: tuple[Datum, ...] = ()  #: the data that it turned out to use when they were read
    items: tuple[Item, ...] = ()


class LineOfEvidence(Settings):
    """What a synthesis needs of each of its lines. `name` is the line's name in the study."""

    def uses(self) -> list[Use]:
        """The diagnostics that the line reads, and of which data sets."""
        return []

    def stated_data(self, name: str) -> tuple[Datum, ...]:
        """The data that the line is known to use before anything is read."""
        raise NotImplementedError

    def likelihood(self, name: str, shared: SharedParameters, data: Data) -> LineLikelihood:
        """The line's likelihood on the grid of the shared parameters."""
        raise NotImplementedError


def line_holder(name: str) -> str:
    """How the guard against old evidence refers to a line."""
    return f"the line '{name}'"


def on_shared_grid(
    shared: SharedParameters,
    own_forcing_2x: Input | None,
    likelihood: Callable[[Array, Input], LineLikelihood],
) -> LineLikelihood:
    """Put a likelihood of S alone, given as a function of an axis and F2x, on the shared grid.

    A line that has its own F2x integrates it out. Any other depends on S only through the
    feedback, F2x / S, so one curve at the median F2x serves for all values of the shared one.
    """
    if own_forcing_2x is None:
        median = float(np.median(shared.forcing_2x))
        wanted, forcing_2x = shared.sensitivity * (median / shared.forcing_2x), cast(Input, median)
    else:
        wanted, forcing_2x = shared.sensitivity, own_forcing_2x
    axis = sensitivity_axis((wanted.min(), wanted.max()), 0.01 / shared.resolution)
    found = likelihood(axis, forcing_2x)
    return replace(found, log=np.asarray(np.interp(np.log(wanted), np.log(axis), found.log)))


def balance_likelihood(
    warming: Spread,
    forcing: Spread,
    needed: Callable[[float], Array],
    *,
    step: float = 0.2,
    weighted: bool = False,
) -> Array:
    """The likelihood of an observed warming that balances an uncertain forcing.

    `needed(t)` is the forcing that would give the warming t, on a grid of parameters. The integral
    of p(observed | t) dP(forcing <= needed(t)) is summed over cells of t, so it holds however
    narrow the forcing's distribution is. Where more warming needs less forcing, the balance is
    unstable and counts for nothing. `weighted` puts a factor |t| under the integral.
    """
    edges = warming.at(warming.scores(step))
    middles = (edges[1:] + edges[:-1]) / 2
    heights = np.exp(warming.log_density(middles)) * (np.abs(middles) if weighted else 1)
    cells = pairwise(forcing.cdf(needed(edge)) for edge in edges)
    parts = zip(heights, cells, strict=True)
    return np.asarray(sum(height * np.maximum(high - low, 0) for height, (low, high) in parts))
