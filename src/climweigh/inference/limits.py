"""Whether a posterior's bounds come from the evidence, or from where its prior or grid ends.

The density near each end is continued as a power of the distance from the median, until that
distance has doubled. A percentile depends on the end if this would move it by more than 1% of the
5-95% range.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from climweigh.core.distribution import Bounds, Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import PERCENTILES, Evidence, Finding

TOLERANCE = 0.01  # of the 5-95% range
SLICE = 0.1  # of the distance from the median: the tail's shape is read from the last two
SLACK = 0.1  # a power this close to a divergent one counts as divergent
NOTHING = 1e-13  # less probability than this is rounding


@dataclass(frozen=True)
class Limit:
    """One end of the range over which a posterior was computed."""

    side: str  #: "lower" or "upper"
    value: float
    cause: str  #: "prior" or "grid"
    moved: tuple[str, ...]  #: the keys of `PERCENTILES` that depend on it
    power: float  #: of the density's tail there; minus infinity if it has died out


@dataclass(frozen=True)
class LimitSetsBounds(Finding):
    """Where the prior or the grid ends decides some of a quantity's percentiles."""

    quantity: str
    limit: Limit


@dataclass(frozen=True)
class HarmlessCut(Finding):
    """The prior ends at these values of a quantity, and no percentile depends on that."""

    quantity: str
    values: tuple[float, ...]


@dataclass(frozen=True)
class CheckedMarginal:
    """A marginal posterior, and what there is to report of its ends."""

    marginal: Distribution  #: without a mean or SD if its tail is too heavy to have one
    evidence: list[Evidence]
    findings: list[Finding]


def find_limits(
    marginal: Distribution,
    support: tuple[float, float] = (-math.inf, math.inf),
    natural: Bounds = (None, None),
) -> list[Limit]:
    """The ends of a marginal posterior, apart from those that are `natural`, like 0 for a variance.

    `support` is the prior's (`Prior.support`).

    >>> even = Distribution.from_density([0, 10], [1, 1])
    >>> [(end.cause, end.value, end.moved[-1]) for end in find_limits(even, (0, 10), (0, None))]
    [('prior', 10.0, 'p95')]
    """
    limits, rounding = [], 1e-6 * np.ptp(marginal.values)
    for sign, cut, edge, bound in zip(
        (-1, 1), support, marginal.values[[0, -1]], natural, strict=True
    ):
        by_prior = sign * cut <= sign * edge + rounding and cut != bound
        end = float(cut if by_prior else edge)
        room = math.inf if bound is None else sign * (bound - end)
        if room > 0:
            moved, power = _continue_tail(marginal, end, room)
            side, cause = "upper" if sign > 0 else "lower", "prior" if by_prior else "grid"
            limits.append(Limit(side, end, cause, moved, power if bound is None else -math.inf))
    return limits


def check_limits(
    marginal: Distribution,
    *,
    quantity: str,
    method: str = "",
    support: tuple[float, float] = (-math.inf, math.inf),
    proper: bool = True,
    natural: Bounds = (None, None),
) -> CheckedMarginal:
    """Find a posterior's cuts and the bounds that depend on them, and refuse an improper one.

    Args:
        marginal: The posterior of one quantity.
        quantity: Its name in the tables.
        method: The method that the evidence and findings are listed under.
        support: Where the prior's density ends, in the quantity's units.
        proper: Whether the prior integrates to 1.
        natural: Physical bounds, at which a posterior may end without remark.

    >>> even = Distribution.from_density([0, 10], [1, 1])
    >>> checked = check_limits(even, quantity="S", support=(0, 10), natural=(0, None))
    >>> [(one.quantity, one.value) for one in checked.evidence]
    [('upper limit of S', 10.0)]
    """
    moments, limits = marginal.moments, find_limits(marginal, support, natural)
    for limit in limits:
        if limit.cause == "grid":
            finite = sum(limit.power < -order - SLACK for order in (1, 2, 3))
            if not proper and (limit.moved or not finite):
                raise ClimweighError(
                    f"The posterior of {quantity} is improper, or cannot be told from one: its "
                    f"prior is flat with no `{limit.side}` cut, and the evidence has not died out "
                    f"where the grid ends, at {limit.value:g}. Give the prior that cut, or use a "
                    "proper prior."
                )
            moments = min(moments, max(finite - 1, 0))
    reported = [one for one in limits if one.cause == "prior" or one.moved]
    evidence = []
    for limit in reported:
        kind = f"end of the {limit.cause}"
        if limit.moved:
            kind += f", which moves {' '.join(limit.moved)}"
        evidence.append(Evidence(f"{limit.side} limit of {quantity}", limit.value, kind, method))
    findings: list[Finding] = [
        LimitSetsBounds(quantity, one, method=method) for one in reported if one.moved
    ]
    if harmless := tuple(one.value for one in reported if not one.moved):
        findings.append(HarmlessCut(quantity, harmless, method=method))
    return CheckedMarginal(replace(marginal, moments=moments), evidence, findings)


def _continue_tail(
    marginal: Distribution, end: float, room: float
) -> tuple[tuple[str, ...], float]:
    """The percentiles that would move if the tail went on beyond `end`, and the tail's power."""
    median = float(marginal.quantile(0.5))
    shares = 1 - SLICE * np.array([2, 1, 0])
    inner, outer = np.abs(np.diff(marginal.cdf(median + shares * (end - median))))
    if outer < NOTHING:
        return (), -math.inf
    power = math.log(outer / max(inner, NOTHING)) / math.log((2 - SLICE) / (2 - 3 * SLICE))
    growth = min(power, 0) + 1 or 1e-9  # a density that still rises is taken to level off
    reach = 1 + min(1, room / abs(end - median))
    beyond = outer * (reach**growth - 1) / (1 - (1 - SLICE) ** growth)
    levels = np.array(list(PERCENTILES.values()))
    wider = levels * (1 + beyond) - beyond * (end < median)
    now, then = marginal.quantile(levels), marginal.quantile(wider.clip(0, 1))
    moves = (np.abs(then - now) > TOLERANCE * (now[-1] - now[0])) | (wider != wider.clip(0, 1))
    return tuple(key for key, moved in zip(PERCENTILES, moves, strict=True) if moved), power
