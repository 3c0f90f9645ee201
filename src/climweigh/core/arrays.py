"""Small operations on plain arrays that several packages need."""

from collections.abc import Hashable, Iterable, Iterator

import numpy as np

from climweigh.core.types import Array

ROUNDING = 1e-12  #: a difference below this share of the values, or of 1, is rounding error


def varies(values: Array) -> Array:
    """Whether each column of (row, ...) differs between the rows by more than rounding error."""
    return np.asarray(np.ptp(values, axis=0) > ROUNDING * np.abs(values).max(axis=0))


def blocks(count: int, size: int) -> Iterator[slice]:
    """Slices that cover `count` rows, `size` at a time but never fewer than one.

    >>> [(one.start, one.stop) for one in blocks(5, 2)]
    [(0, 2), (2, 4), (4, 5)]
    """
    size = max(size, 1)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def positions_by_key(keys: Iterable[Hashable]) -> list[list[int]]:
    """For each distinct key, in order of first appearance, the positions at which it stands.

    >>> positions_by_key("aba")
    [[0, 2], [1]]
    """
    positions: dict[Hashable, list[int]] = {}
    for index, key in enumerate(keys):
        positions.setdefault(key, []).append(index)
    return list(positions.values())


def running_totals(values: Array) -> Array:
    """Cumulative sums along the last axis, with a zero in front.

    >>> running_totals(np.array([1, 2, 3])).tolist()
    [0.0, 1.0, 3.0, 6.0]
    """
    totals = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    values.cumsum(axis=-1, out=totals[..., 1:])
    return totals


def interpolate_gaps(series: Array) -> Array:
    """Evenly spaced series (..., time) with straight lines across their gaps.

    A gap at either end takes the nearest value, and a series without any value becomes zero.

    >>> interpolate_gaps(np.array([[np.nan, 1, np.nan, 3], [np.nan] * 4])).tolist()
    [[1.0, 1.0, 2.0, 3.0], [0.0, 0.0, 0.0, 0.0]]
    """
    filled, times = series.reshape(-1, series.shape[-1]).copy(), np.arange(series.shape[-1])
    for one in filled:
        if not (held := np.isfinite(one)).all():
            one[:] = np.interp(times, times[held], one[held]) if held.any() else 0
    return filled.reshape(series.shape)
