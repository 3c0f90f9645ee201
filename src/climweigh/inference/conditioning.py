"""Conditioning a Gaussian prior for a whole annual series on its values in some of the years.

The prior's covariance is B + F S F'. B is one of several candidates, which are averaged with the
likelihood of the observed series as their weights. F S F' is the spread of an ensemble, along a few
curves F. B is factorised once, so that another spread S, as when a family is withheld, costs only a
solve of the size of S.

Only the steps from one observed year to the next are used, so a series needs no baseline. Every
array may have further dimensions in front, such as one for regions.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy

from climweigh.core.types import Array


@lru_cache(maxsize=64)
def persistence(correlation: float, length: int) -> Array:
    """The correlation matrix of an AR(1) process.

    >>> persistence(0.5, 3)[0].tolist()
    [1.0, 0.5, 0.25]
    """
    return np.asarray(correlation ** np.abs(np.subtract.outer(*2 * [np.arange(length)])))


@lru_cache(maxsize=8)
def random_walk(length: int) -> Array:
    """The covariance of a random walk with steps of variance 1."""
    return np.asarray(np.minimum.outer(*2 * [np.arange(1.0, length + 1)]))


def steps(values: Array, *axes: int) -> Array:
    """The differences between neighbours along each of these axes."""
    for axis in axes:
        values = np.diff(values, axis=axis)
    return values


def among(covariances: Array, positions: Array) -> Array:
    """The rows and the columns of (..., year, year) at these positions.

    >>> among(random_walk(3), np.array([0, 2])).tolist()
    [[1.0, 1.0], [1.0, 3.0]]
    """
    if len(positions) and (np.diff(positions) == 1).all():  # then nothing need be copied
        span = slice(positions[0], positions[-1] + 1)
        return covariances[..., span, span]
    return covariances.take(positions, -2).take(positions, -1)


@dataclass(frozen=True)
class Candidates:
    """Covariances that are sums of the same shapes, in other amounts."""

    shapes: Array  #: (shape, year, year)
    amounts: Array  #: (..., candidate, shape)

    def of(self, reduced: Array) -> Array:
        """Each candidate's value (..., candidate, *rest) of a linear function of the covariance.

        `reduced` (shape, *rest) is that function of each shape.
        """
        return np.tensordot(self.amounts, reduced, 1)


@dataclass(frozen=True)
class Spread:
    """What observing the series leaves of an ensemble's spread."""

    remaining: Array  #: (..., candidate, curve, curve): the covariance of the curves' amplitudes
    log_size: Array  #: (..., candidate): the log determinant of the observed steps' covariance


@dataclass(frozen=True)
class Contrasts:
    """Weighted sums over the years, such as a change between two periods, as seen by the prior."""

    weights: Array  #: (row, year)
    with_steps: Array  #: (..., candidate, step, row): B's covariance with the whitened steps
    with_curves: Array  #: (..., candidate, row, curve): the effect of each amplitude
    variance: Array  #: (..., candidate, row): what is left of B

    def rows(self, chosen: Array) -> "Contrasts":
        """The contrasts at these positions."""
        return Contrasts(
            self.weights[chosen],
            self.with_steps.take(chosen, -1),
            self.with_curves.take(chosen, -2),
            self.variance.take(chosen, -1),
        )


@dataclass(frozen=True)
class Update:
    """The posterior given each of several observed series."""

    whitened: Array  #: (..., candidate, step, series)
    amplitudes: Array  #: (..., candidate, curve, series)
    shares: Array  #: (..., candidate, series): the candidates' probabilities
    spread: Spread

    def moments(self, contrasts: Contrasts) -> tuple[Array, Array]:
        """Each contrast's shift from its prior mean, and its variance: (..., row, series)."""
        shifts, effect = self.shifts(contrasts), contrasts.with_curves
        variances = contrasts.variance + ((effect @ self.spread.remaining) * effect).sum(-1)
        shares = self.shares[..., None, :]
        shift = (shares * shifts).sum(-3, keepdims=True)
        variance = (shares * (variances[..., None] + (shifts - shift) ** 2)).sum(-3)
        return shift[..., 0, :, :], np.maximum(variance, 0)

    def shifts(self, contrasts: Contrasts) -> Array:
        """(..., candidate, row, series): the shift under each candidate."""
        direct = contrasts.with_steps.mT @ self.whitened
        return np.asarray(direct + contrasts.with_curves @ self.amplitudes)


class Conditioning:
    """A prior that is ready for series which are observed in the same years with the same error.

    Args:
        candidates: The covariances B.
        seen: The positions of the observed years.
        error: (..., seen, seen): the covariance of the measurement error.
        curves: (..., year, curve): F, if there is an ensemble's spread.
    """

    def __init__(
        self, candidates: Candidates, seen: Array, error: Array, curves: Array | None = None
    ) -> None:
        self.candidates, self.seen = candidates, seen
        self.curves = np.empty((candidates.shapes.shape[1], 0)) if curves is None else curves
        observed = candidates.of(steps(among(candidates.shapes, seen), -1, -2))
        observed += steps(error, -1, -2)[..., None, :, :]
        self._factors = _cholesky(observed)
        self._log_size = _log_determinant(self._factors)
        self._white_curves = self.whiten(self.curves[..., seen, :])
        self._information = self._white_curves.mT @ self._white_curves

    def whiten(self, values: Array) -> Array:
        """The steps of series (..., seen, series), transformed to be independent under each B.

        The result is (..., candidate, step, series).
        """
        return _solve(self._factors, steps(values, -2)[..., None, :, :])

    def spread(self, factor: Array | None = None) -> Spread:
        """The effect of the amplitudes' prior covariance S = `factor` `factor`', by default I."""
        factor = np.eye(self.curves.shape[-1]) if factor is None else factor
        precision = np.eye(factor.shape[-1]) + factor.mT @ self._information @ factor
        root = np.linalg.cholesky(precision)
        half = _solve(root, factor.mT)
        return Spread(half.mT @ half, self._log_size + _log_determinant(root))

    def update(self, whitened: Array, spread: Spread) -> Update:
        """Condition on series, given as their whitened departures from the prior mean."""
        along_curves = self._white_curves.mT @ whitened
        amplitudes = spread.remaining @ along_curves
        misfit = np.einsum("...ij,...ij->...j", whitened, whitened)
        misfit += spread.log_size[..., None] - (along_curves * amplitudes).sum(-2)
        likelihood = np.exp((misfit.min(-2, keepdims=True) - misfit) / 2)
        return Update(whitened, amplitudes, likelihood / likelihood.sum(-2, keepdims=True), spread)

    def contrasts(self, weights: Array) -> Contrasts:
        """Prepare to predict these weighted sums (row, year). Each row's weights sum to 0."""
        across = self.candidates.shapes @ weights.T
        with_steps = _solve(self._factors, self.candidates.of(steps(across[:, self.seen], -2)))
        prior = self.candidates.of((across * weights.T).sum(-2))
        with_curves = (weights @ self.curves)[..., None, :, :] - with_steps.mT @ self._white_curves
        return Contrasts(weights, with_steps, with_curves, prior - (with_steps**2).sum(-2))

    def covariances(self, contrasts: Contrasts, spread: Spread) -> Array:
        """The contrasts' covariances (..., candidate, row, row), once the series is observed."""
        weights, direct, effect = contrasts.weights, contrasts.with_steps, contrasts.with_curves
        covariances = self.candidates.of(weights @ self.candidates.shapes @ weights.T)
        for one in np.ndindex(covariances.shape[:-2]):  # all at once would not fit in the cache
            covariances[one] -= direct[one].T @ direct[one]
            covariances[one] += effect[one] @ spread.remaining[one] @ effect[one].T
        return covariances


def _log_determinant(factors: Array) -> Array:
    """The log determinant of each matrix, from its Cholesky factor."""
    return np.asarray(2 * np.log(np.diagonal(factors, 0, -1, -2)).sum(-1))


def _cholesky(covariances: Array) -> Array:
    """Each lower Cholesky factor, in place. What lies above the diagonal is not to be used."""
    for one in covariances.reshape(-1, *covariances.shape[-2:]):
        # LAPACK sees the transpose, so its upper triangle is the lower one here.
        factor, failed = scipy.linalg.lapack.dpotrf(one.T, clean=False, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("A covariance is not positive definite.")
        one[:] = factor.T
    return covariances


def _solve(factors: Array, values: Array) -> Array:
    """Each lower factor's inverse times (..., step, column). NumPy has no triangular solver."""
    solved = np.empty((*factors.shape[:-1], values.shape[-1]))
    solved[:] = values
    if solved.size:
        each = (one.reshape(-1, *one.shape[-2:]) for one in (factors, solved))
        for factor, one in zip(*each, strict=True):
            one[:] = scipy.linalg.blas.dtrsm(1.0, factor.T, one.T, side=1, overwrite_b=True).T
    return solved
