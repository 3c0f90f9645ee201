"""The exact likelihood of annual series under a `StateSpace`, by Kalman filter.

The gains do not depend on the data, so they are found once for each set of parameters. Each year
is then one small matrix that acts on all series at once. Time is linear in their length.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.physics.state_space import StateSpace

SETS = 2048  # of parameters that are filtered at once
YEARS = 32  # whose matrices are held at once; even, so that two buffers swap back
FEW = 8  # series, up to which they are not stepped as matrices
CELLS = 8192  # sets times series that are stepped at once: they stay in the processor's cache


@dataclass(frozen=True)
class Whitened:
    """What the likelihood needs of some series, for each set of parameters."""

    log_scale: Array  #: (set,): the log density of a series of zeros; minus infinity if unstable
    squares: Array  #: of the standardised innovations: (set, series), or (set, series, series)


def log_likelihood(
    system: StateSpace, series: Array, *, forcing: Array | None = None, error: ArrayLike = 0.0
) -> Array:
    """The log likelihood (set, series) of each series (series, year) under each set of parameters.

    Variability is stationary, and the response to `forcing` (year,) starts from rest. `error` is
    the SD of the observations, one for all sets or (set,). NaN marks a year that all series lack.
    """
    whitened = whiten(system, series, forcing=forcing, error=error)
    return np.asarray(whitened.log_scale[:, None] - whitened.squares / 2)


def whiten(
    system: StateSpace,
    series: Array,
    *,
    forcing: Array | None = None,
    error: ArrayLike = 0.0,
    products: bool = False,
) -> Whitened:
    """Filter the series, each under the same forcing or its own.

    With `products`, the sums are of all pairs of innovations. Innovations are linear in series and
    forcing, so these give the likelihood of any linear combination without filtering again.
    """
    seen = np.isfinite(series[0])
    if (np.isfinite(series) != seen).any():
        raise ClimweighError("Series that are filtered together must lack the same years.")
    drive = [] if forcing is None else [np.broadcast_to(forcing, series.shape).T]
    given = np.stack([np.where(seen, series, 0).T, *drive], axis=1)  # (year, 1 or 2, series)
    variances = np.broadcast_to(np.square(error), system.stable.shape)
    scales, squares = [], []
    for start in range(0, len(variances), SETS):
        part = system[start : start + SETS]
        gains = _gains(part, seen, variances[start : start + SETS])
        if products or len(series) <= FEW:
            scale, square = _filter_few(part, gains, given, products)
        else:
            scale, square = _filter_many(part, gains, given)
        scales.append(scale)
        squares.append(square)
    log_scale = np.concatenate(scales) - seen.sum() * np.log(2 * np.pi) / 2
    return Whitened(np.where(system.stable, log_scale, -np.inf), np.concatenate(squares))


Gains = Iterator[tuple[Array, Array]]


def _gains(system: StateSpace, seen: Array, error_variance: Array) -> Gains:
    """Each year's gain (2, set) and the innovation's precision (set,); zero for a missing year."""
    rows, columns = [0, 0, 1, 0, 1, 2], [0, 1, 1, 2, 2, 2]
    (a, b), (c, d) = (
        np.moveaxis(system.carry[:, index], (2, 1), (0, 1)) for index in (rows, columns)
    )
    spread = np.ascontiguousarray([a * c, a * d + b * c, b * d])  # from (3,) to (6,) covariances
    noise = np.ascontiguousarray(system.noise[:, rows, columns].T)
    noise[5] += error_variance
    covariance = np.ascontiguousarray(system.stationary[:, rows[:3], columns[:3]].T)
    for present in seen:
        ahead = np.einsum("ijs,is->js", spread, covariance)
        ahead += noise
        precision = float(present) / ahead[5]
        gain, covariance = ahead[3:5] * precision, ahead[:3]
        covariance[:2] -= gain[0] * ahead[3:5]
        covariance[2] -= gain[1] * ahead[4]
        yield gain, precision


def _filter_few(
    system: StateSpace, gains: Gains, given: Array, products: bool
) -> tuple[Array, Array]:
    """Arithmetic along the sets, which for a few series is quicker than many tiny matrices."""
    carry, drive = np.ascontiguousarray(system.carry.T), np.ascontiguousarray(system.gain.T)
    count, sets = given.shape[-1], len(system.stable)
    state, log_precision = np.zeros((2, count, sets)), np.zeros(sets)
    squares = np.zeros((count, count, sets) if products else (count, sets))
    for (gain, precision), now in zip(gains, given[..., None], strict=True):
        ahead = np.einsum("ijs,iks->jks", carry, state)
        if len(now) > 1:
            ahead += drive[:, None] * now[1]
        state = ahead[:2]
        if precision[0]:
            innovation = now[0] - ahead[2]
            state += gain[:, None] * innovation
            squares += (innovation[:, None] if products else innovation) * (innovation * precision)
            log_precision += np.log(precision)
    return log_precision / 2, np.moveaxis(squares, -1, 0)


def _filter_many(system: StateSpace, gains: Gains, given: Array) -> tuple[Array, Array]:
    """Step the vector (state, value, forcing) to (state, standardised innovation)."""
    sets, (_, inputs, count) = len(system.stable), given.shape
    ahead = np.concatenate([system.carry, np.zeros((sets, 3, 1)), system.gain[..., None]], axis=2)
    ahead = ahead[..., : 2 + inputs]
    surprise = np.eye(2 + inputs)[2] - ahead[:, 2]
    ahead[:, 2] = 0
    now, then = np.zeros((2, sets, 2 + inputs, count))
    squares = np.zeros((sets, count))
    log_scale, size = np.zeros(sets), max(CELLS // count, 1)
    for years in range(0, len(given), YEARS):
        steps = []
        for _, (gain, precision) in zip(given[years : years + YEARS], gains, strict=False):
            pull = np.column_stack([*gain, np.sqrt(precision)])
            steps.append(ahead + pull[..., None] * surprise[:, None])
            log_scale += np.log(pull[:, 2]) if precision[0] else 0
        for block in (slice(first, first + size) for first in range(0, sets, size)):
            old, new, total = now[block], then[block], squares[block]
            for step, values in zip(steps, given[years : years + YEARS], strict=True):
                old[:, 2:] = values
                np.matmul(step[block], old, out=new[:, :3])
                total += np.square(new[:, 2])
                old, new = new, old
    return log_scale, squares
