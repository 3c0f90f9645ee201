"""Area-weighted root-mean-square distances between runs."""

import numpy as np

from climweigh.core.arrays import blocks
from climweigh.core.types import Array

CANCELLATION = 1e-6  # a squared distance below this share of the squared norms is recomputed
CELLS = 4096  # are taken at a time, so that large fields are never copied whole


def distances_to(values: Array, reference: Array, area: Array) -> Array:
    """The RMS difference of each row of (run, cell) from `reference`. `area` sums to 1."""
    return np.sqrt(np.square(values - reference) @ area)


def pairwise_distances(values: Array, area: Array) -> Array:
    """The RMS difference between all rows of (run, cell). `area` sums to 1.

    Matrix products of the centred values give most pairs. They lose digits for
    near-duplicates, so those are computed again directly.

    >>> pairwise_distances(np.array([[0.0, 0.0], [1.0, 7.0]]), np.array([0.5, 0.5])).round(9)
    array([[0., 5.],
           [5., 0.]])
    """
    if values.shape[1] == 1:
        return np.abs(values - values.T)
    gram = np.zeros((len(values), len(values)))
    for cells in blocks(values.shape[1], CELLS):
        centred = values[:, cells] - values[:, cells].mean(axis=0, dtype=float)
        centred *= np.sqrt(area[cells])
        gram += centred @ centred.T
    norms = np.add.outer(np.diag(gram), np.diag(gram))
    squared = np.triu(norms - 2 * gram, 1)
    distances = np.sqrt(np.maximum(squared, 0))
    close = np.triu(squared < CANCELLATION * norms, 1)
    for row in np.flatnonzero(close.any(axis=1)):
        distances[row, close[row]] = distances_to(values[close[row]], values[row], area)
    return np.asarray(distances + distances.T)
