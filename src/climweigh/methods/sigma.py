"""Gaussian performance weights, and the choice of the widths sigma_D and sigma_S."""

import numpy as np
from numpy.typing import ArrayLike

from climweigh.core.errors import Unsuitable
from climweigh.core.types import Array
from climweigh.validation.training import Training

SIGMAS = np.arange(10, 201) / 100
MOST_CELLS = 64  # of a map or a series, sigma_D is tuned on this many, evenly spaced
ROUNDING = 2e-7  # of single precision: a cumulative weight this close to a level has reached it
BLOCK = 200_000  # values held at once while sigma_D is tuned: few enough for the processor's cache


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
    groups = training.index(training.protocol.leave_out)
    if groups.max() == 0:
        raise Unsuitable(
            f"sigma_D cannot be chosen from a single {training.protocol.leave_out}: "
            "set sigma_d, or leave out less"
        )
    every = -(-len(training.target.area) // MOST_CELLS)
    target, area = training.target.values[:, ::every].T, training.target.area[::every]
    low, high = (1 - level) / 2 - ROUNDING, (1 + level) / 2 - ROUNDING
    remaining = groups != groups[training.truths, None]
    left = remaining @ averaging.T  # (truth, unit): the share of the unit's runs that remain
    kept = left > 0
    prior = np.divide(1, left * (kept @ similarity), out=np.zeros_like(left), where=kept)
    nearest = np.where(kept, distance, np.inf).min(axis=1, keepdims=True)
    # The exponentials are most of the work. Single precision is as exact as the models' output.
    excess = (kept * (distance**2 - nearest**2)).astype(np.float32)
    rates = (-1 / SIGMAS**2).astype(np.float32)
    covered = np.empty((len(left), len(SIGMAS)))
    step = max(1, BLOCK // max(len(SIGMAS) * len(averaging), target.size))
    for rows in (slice(start, start + step) for start in range(0, len(left), step)):
        truth = target.T[training.truths[rows], :, None]
        sides = np.concatenate([target < truth, target <= truth], axis=1) & remaining[rows, None]
        shares = (sides.reshape(-1, len(groups)) @ averaging.T).reshape(*sides.shape[:2], -1)
        shares = np.concatenate([left[rows, None], shares], axis=1) * prior[rows, None]
        exponent = np.einsum("tu,s->tus", excess[rows], rates)
        sums = shares.astype(np.float32) @ np.exp(exponent, out=exponent)
        below, reached = np.split(sums[:, 1:] / sums[:, :1], 2, axis=1)
        covered[rows] = area @ ((reached >= low) & (below < high)) / area.sum()
    return np.asarray(training.truth_votes @ covered)


def choose_sigma(curve: Array, wanted: float) -> tuple[float, float]:
    """The smallest sigma that reaches the wanted coverage, or else the best; and its coverage."""
    first = int(np.argmax(curve >= min(wanted, curve.max()) - 1e-9))
    return float(SIGMAS[first]), float(curve[first])


def member_distances(training: Training, between_runs: Array) -> Array:
    """The mean distance between two of its members, for each model that has several."""
    counts = training.member_counts
    with_itself = ((training.averaging @ between_runs) * training.averaging).sum(axis=1)
    return np.asarray((with_itself * counts)[counts > 1] / (counts[counts > 1] - 1))


def sigma_between(members: Array, models: Array) -> float | None:
    """sigma_S midway between the mean distance of members and that of models; None without both.

    Members of one model then count mostly as copies, and two typical models mostly as independent.

    >>> sigma_between(np.array([0.1, 0.3]), np.array([0.5, 1.0, 1.5]))
    0.6
    """
    if not (len(members) and models.any()):
        return None
    return float(members.mean() + models.mean()) / 2
