"""The exact likelihood of annual series under a `StateSpace`, by Kalman filter.

The gains do not depend on the data, so they are found once for each set of parameters. Each year
is then one small matrix that acts on all series at once. Time is linear in their length. The
private functions take the system in its canonical form.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from climweigh.core.arrays import blocks
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.physics.state_space import StateSpace

SETS = 2048  # of parameters that are filtered at once
YEARS = 32  # whose matrices are held at once; even, so that two buffers swap back
FEW = 8  # series, up to which they are not stepped as matrices
CELLS = 8192  # sets times series that are stepped at once: they stay in the processor's cache


@dataclass(frozen=True)
class FilteredSeries:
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
) -> FilteredSeries:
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
    for sets in blocks(len(variances), SETS):
        part = system[sets].canonical()
        gains = _gains(part, seen, variances[sets])
        if products or len(series) <= FEW:
            scale, square = _filter_few(part, gains, given, products)
        else:
            scale, square = _filter_many(part, gains, given)
        scales.append(scale)
        squares.append(square)
    log_scale = np.concatenate(scales) - seen.sum() * np.log(2 * np.pi) / 2
    return FilteredSeries(np.where(system.stable, log_scale, -np.inf), np.concatenate(squares))


Gains = Iterator[tuple[Array, Array, Array]]


def _gains(system: StateSpace, seen: Array, error_variance: Array) -> Gains:
    """Each year's two gains and the innovation's precision, (set,); zero for a missing year."""
    a, b = np.ascontiguousarray(system.carry[:, :2, 0].T)
    (n00, n01, n02), (_, n11, n12), (_, _, n22) = np.ascontiguousarray(system.noise.T)
    (p00, p01), (_, p11) = np.ascontiguousarray(system.stationary.T)
    unexplained = n22 + error_variance
    for present in seen.astype(float).tolist():
        first, second = a * p00 + p01, b * p00  # the next states' covariances with this output
        cross0, cross1, precision = first + n02, second + n12, present / (p00 + unexplained)
        gain0, gain1 = cross0 * precision, cross1 * precision
        p00 = a * (first + p01) + p11 + n00 - gain0 * cross0
        p01 = b * first + n01 - gain0 * cross1
        p11 = b * second + n11 - gain1 * cross1
        yield gain0, gain1, precision


def _filter_few(
    system: StateSpace, gains: Gains, given: Array, products: bool
) -> tuple[Array, Array]:
    """Filter with arithmetic along the sets, which for a few series beats many tiny matrices."""
    (a, b), drive = np.ascontiguousarray(system.carry[:, :2, 0].T), system.gain.T.copy()
    count, sets = given.shape[-1], len(a)
    years = given[..., None] if count > 1 or products else given[..., 0].tolist()
    first, second, log_precision = np.zeros((3, sets))
    squares = np.zeros((count, count, sets) if products else (count, sets))
    for (gain0, gain1, precision), (value, *forcing) in zip(gains, years, strict=True):
        innovation, first, second = value - first, a * first + second, b * first
        for now in forcing:
            first, second = first + drive[0] * now, second + drive[1] * now
            innovation -= drive[2] * now
        if precision[0]:
            first, second = first + gain0 * innovation, second + gain1 * innovation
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
    log_scale = np.zeros(sets)
    for years in blocks(len(given), YEARS):
        steps = []
        for _, (*gain, precision) in zip(given[years], gains, strict=False):
            pull = np.column_stack([*gain, np.sqrt(precision)])
            steps.append(ahead + pull[..., None] * surprise[:, None])
            log_scale += np.log(pull[:, 2]) if precision[0] else 0
        for block in blocks(sets, CELLS // count):
            old, new, total = now[block], then[block], squares[block]
            for step, values in zip(steps, given[years], strict=True):
                old[:, 2:] = values
                np.matmul(step[block], old, out=new[:, :3])
                total += np.square(new[:, 2])
                old, new = new, old
    return log_scale, squares
