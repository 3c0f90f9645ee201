"""Gaussian performance weights, and the choice of their width sigma_D."""

import numpy as np
from numpy.typing import ArrayLike

from climweigh.core.distribution import ROUNDING
from climweigh.core.errors import Unsuitable
from climweigh.core.types import Array
from climweigh.validation.training import Training

SIGMAS = np.arange(10, 201) / 100
MOST_CELLS = 64  # of a map or a series, sigma_D is tuned on this many, evenly spaced


def performance_weights(distance: Array, repetition: Array, sigma: ArrayLike) -> Array:
    """exp(-(distance / sigma)^2) / repetition, normalised in logs so that it cannot underflow.

    The result has `sigma`'s dimensions in front of those of `distance`.

    >>> weights = performance_weights(np.array([0.9, 1.0, 1.1]), np.ones(3), 0.03)
    >>> [f"{weight:.0e}" for weight in weights]
    ['1e+00', '2e-92', '1e-193']
    """
    excess = distance**2 - (distance**2).min(axis=-1, keepdims=True)
    weights = np.exp(np.multiply.outer(-1 / np.square(sigma), excess)) / repetition
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def coverage_curve(
    training: Training, averaging: Array, distance: Array, similarity: Array, level: float
) -> Array:
    """For each of `SIGMAS`, the share of withheld truths inside the central `level` range.

    `averaging` is (unit, run), `distance` (truth, unit) and `similarity` (unit, unit). A truth is
    in range if the weight at or below it reaches the lower level and the weight strictly below it
    does not reach the upper, so nothing needs sorting.
    """
    every = -(-len(training.target.area) // MOST_CELLS)
    target, area = training.target.values[:, ::every], training.target.area[::every]
    low, high = (1 - level) / 2 - ROUNDING, (1 + level) / 2 - ROUNDING
    covered = np.empty((len(training.truths), len(SIGMAS)))
    for truths, remaining in training.folds():
        units = averaging @ remaining > 0
        if not units.any():
            raise Unsuitable(
                f"sigma_D cannot be chosen from a single {training.protocol.leave_out}: "
                "set sigma_d, or leave out less"
            )
        shares = averaging[units] * remaining
        shares /= shares.sum(axis=1, keepdims=True)
        rows = np.searchsorted(training.truths, truths)
        weights = performance_weights(distance[rows][:, units], similarity[units] @ units, SIGMAS)
        weights = weights.transpose(1, 0, 2)
        below = weights @ (shares @ (target < target[truths, None]))
        reached = weights @ (shares @ (target <= target[truths, None]))
        covered[rows] = ((reached >= low) & (below < high)) @ area / area.sum()
    return np.asarray(training.truth_votes @ covered)


def choose_sigma(curve: Array, wanted: float) -> tuple[float, float]:
    """The smallest sigma that reaches the wanted coverage, or else the best; and its coverage."""
    first = int(np.argmax(curve >= min(wanted, curve.max()) - 1e-9))
    return float(SIGMAS[first]), float(curve[first])
