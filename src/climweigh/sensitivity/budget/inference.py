"""The two readings of an energy budget (Annan and Hargreaves 2020).

The ratio treats the observation as a distribution of the truth, and solves each draw for S. Bayes'
theorem treats it as a likelihood. They agree under one prior: flat in the observed quantity.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.inference.quadrature import Spread
from climweigh.sensitivity.balance import balance_likelihood

STEP = 0.1  # of the quadratures, in normal scores


@dataclass(frozen=True)
class Ratio:
    """A sampled ratio."""

    distribution: Distribution
    runaway: float  #: the share of draws with no stable balance


def sampled_ratio(drawn: Mapping[str, Array], *, drop: bool, transient: bool = False) -> Ratio:
    """S, or TCR if `transient`, from joint draws of a budget's inputs.

    A draw with no stable balance counts as infinite, and one whose temperature moves against the
    forcing as zero; `drop` leaves both out. The ratio has no mean.
    """
    pattern, uptake = (0.0, 0.0) if transient else (drawn["pattern_effect"], drawn.get("uptake", 0))
    if "feedback" in drawn:
        top, bottom = drawn["forcing_2x"], -drawn["feedback"] - pattern
    else:
        warming = drawn["warming"]
        top, bottom = drawn["forcing_2x"] * warming, drawn["forcing"] - uptake - pattern * warming
        top, bottom = (np.sign(np.median(warming)) * part for part in (top, bottom))
    stable = bottom > 0
    if np.mean(stable & (top > 0)) <= 0.5:
        raise ClimweighError(
            "Most draws of the budget have no stable balance. Warming and net forcing must have "
            "the same sign, and a stable feedback is negative."
        )
    values = np.divide(top.clip(0), bottom, out=np.full(top.shape, np.inf), where=stable)
    kept = values[stable & (top > 0)] if drop else values
    return Ratio(Distribution.from_draws(kept, moments=0), float(1 - stable.mean()))


@dataclass(frozen=True)
class Balance:
    """A budget's likelihood of S, with the other inputs integrated out."""

    likelihood: Array
    implicit: Array  #: the same with the weight |d observed / dS|: the ratio's density, unscaled


def balance(drawn: Mapping[str, Array], observed: Spread, axis: Array) -> Balance:
    """The likelihood of the `observed` warming or feedback at each sensitivity."""
    forcing_2x, sensitivity = drawn["forcing_2x"], axis[:, None]
    if "feedback" in drawn:
        forcings, shares = Spread.from_draws(forcing_2x).nodes(STEP)
        patterns, weights = Spread.from_draws(drawn["pattern_effect"]).nodes(STEP)
        slope = forcings / sensitivity
        each = sum(
            weight * np.exp(observed.log_density(-slope - pattern))
            for pattern, weight in zip(patterns, weights, strict=True)
        )
        return Balance(each @ shares, (each * slope / sensitivity) @ shares)
    # In doublings of CO2, so that an error which forcing and F2x share cancels as it should.
    net = Spread.from_draws((drawn["forcing"] - drawn.get("uptake", 0)) / forcing_2x)
    patterns, weights = Spread.from_draws(drawn["pattern_effect"] / forcing_2x).nodes(STEP)
    damping = 1 / sensitivity + patterns
    plain, weighted = (
        balance_likelihood(observed, net, lambda t: damping * t, step=STEP, weighted=by_warming)
        for by_warming in (False, True)
    )
    implicit = weighted / np.where(damping > 0, damping, np.inf) / sensitivity**2
    return Balance(plain @ weights, implicit @ weights)
