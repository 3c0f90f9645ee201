"""Evenly spread draws, for integrating over a few uncertain quantities without random noise."""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import scipy

from climweigh.core.distribution import levels, standard_quantiles
from climweigh.core.types import Array


def for_scoring(cells: int = 1) -> int:
    """The draws that suffice for a prediction whose score is averaged with many others."""
    return 2**11 if cells == 1 else 2**9


def even_draws(count: int, dofs: Sequence[float]) -> Array:
    """(len(dofs), count) independent standard draws: Student's t, or normal for infinite `dof`.

    The points are Halton's sequence, scrambled. In a few dimensions, 2^16 of them give
    quantiles to about 0.005 standard deviations. The array is shared, and so cannot be changed.
    """
    return _even_draws(count, tuple(dofs))


@lru_cache(maxsize=8)
def _even_draws(count: int, dofs: tuple[float, ...]) -> Array:
    uniform = (_reversed_digits(count, base) for base in itertools.islice(primes(), len(dofs)))
    rows = zip(uniform, dofs, strict=True)
    draws = np.stack([np.interp(row, *_quantile_table(dof)) for row, dof in rows])
    draws.flags.writeable = False
    return draws


@lru_cache(maxsize=128)
def _quantile_table(dof: float) -> tuple[Array, Array]:
    """Levels, and the standard quantiles at them. The folds of a test ask for many `dof`."""
    return levels(4097), standard_quantiles(levels(4097), dof)


def primes() -> Iterator[int]:
    """The prime numbers, in order and without end."""
    return (n for n in itertools.count(2) if all(n % k for k in range(2, math.isqrt(n) + 1)))


def _reversed_digits(count: int, base: int) -> Array:
    """0, 1, 2... with their digits mirrored about the point, and permuted in a fixed way."""
    rng, points, step = np.random.default_rng(base), np.zeros(1), 1.0
    while len(points) < count:
        step /= base
        digits = rng.permutation(base)[: -(-count // len(points))]
        points = np.add.outer(step * digits, points).ravel()
    return points[:count] + step / 2


def student_scales(normal: Array, dof: float) -> Array:
    """sqrt(dof / chi^2) from standard normal values. Times another normal, it is Student's t."""
    if np.isinf(dof):
        return np.ones_like(normal)
    return np.asarray(np.exp(np.interp(normal, *_log_scales(dof))))


@lru_cache(maxsize=64)
def _log_scales(dof: float) -> tuple[Array, Array]:
    """Standard normal values, and the logarithm of `student_scales` at each."""
    table = np.linspace(-6, 6, 241)
    chi_squared = np.maximum(scipy.special.chdtri(dof, scipy.special.ndtr(table)), 1e-100)
    return table, np.log(dof / chi_squared) / 2


def scale_mixture(dofs: Sequence[float]) -> tuple[Array, Array]:
    """Student's t as a mixture of normals: their SDs (node, len(dofs)), and their log weights.

    >>> scales, log_weights = scale_mixture([6])
    >>> round(float(np.exp(log_weights) @ scales[:, 0] ** 2), 3)  # the variance, 6 / (6 - 2)
    1.5
    """
    if all(map(math.isinf, dofs)):
        return np.ones((1, len(dofs))), np.zeros(1)
    nodes = np.linspace(-6, 6, 41)
    weights = np.exp(-(nodes**2) / 2)
    scales = np.stack([student_scales(nodes, dof) for dof in dofs], axis=-1)
    return scales, np.log(weights / weights.sum())
