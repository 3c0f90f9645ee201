"""Confirmation of one base model against others (Steele and Werndl 2013). All inputs are logs."""

import numpy as np
from numpy.typing import ArrayLike

from climweigh.inference.likelihood import log_of


def bayes_factor(log_first: float, log_second: float) -> float | None:
    """Z1 / Z2. Infinite if only the first can give the data; None if neither can.

    >>> bayes_factor(0.0, -np.inf), bayes_factor(-np.inf, -np.inf)
    (inf, None)
    """
    if log_first == log_second == -np.inf:
        return None
    with np.errstate(over="ignore"):
        return float(np.exp(log_first - log_second))


def log_mixture(log_evidence: ArrayLike, weights: ArrayLike) -> float:
    """The evidence of "one of these models", given their prior weights of any scale."""
    shares = log_of(np.divide(weights, np.sum(weights)))
    return float(np.logaddexp.reduce(shares + log_evidence))


def against_catch_all(
    log_model: float, log_rivals: float, log_ceiling: float, share: float
) -> tuple[float, float]:
    """Bounds on a model's Bayes factor against everything else, unthought-of models included.

    The factor is Z / ((1 - share) Z_rivals + share Z_C). All that is known of the catch-all's
    evidence Z_C is that it lies between 0 and that of a perfect fit, the ceiling.
    """
    weights = [1 - share, share]
    low, high = (
        bayes_factor(log_model, log_mixture([log_rivals, end if share else 0], weights))
        for end in (log_ceiling, -np.inf)
    )
    return low or 0.0, high or 0.0


def verdict(low: float, high: float) -> str:
    """What bounds on a Bayes factor say.

    >>> verdict(0.8, 2.9)
    'indeterminate'
    """
    return "confirmed" if low > 1 else "disconfirmed" if high < 1 else "indeterminate"
