"""Numbers, series and fields as a few standardised columns."""

import numpy as np

from climweigh.core.types import Array
from climweigh.validation.quantity import Quantity
from climweigh.validation.training import Training

MOST_PATTERNS = 30
ROUNDING = 1e-12  # a spread below this share of the values is no spread


class Patterns:
    """A diagnostic as a few columns of total variance 1.

    A number is standardised. A field or a series becomes the amplitudes of the leading patterns
    (area-weighted EOFs) in which the training models differ. Those follow from the distances alone,
    as in classical scaling, so a fold's cost does not grow with the number of cells.
    """

    def __init__(self, quantity: Quantity, training: Training) -> None:
        self.quantity, self.mixtures = quantity, None
        amplitudes = quantity.area_means[:, None]
        if len(quantity.area) > 1:
            #: (run, column): each pattern as a sum of the runs, the leading one first
            self.mixtures = _leading(squared := quantity.distances**2, training.averaging)
            self.mixtures *= np.where(quantity.area_means @ self.mixtures < 0, -1, 1)  # rising
            amplitudes = -squared @ self.mixtures / 2
        self.offset = training.votes @ amplitudes
        variances = training.votes @ (amplitudes - self.offset) ** 2
        varies = variances.sum() > ROUNDING**2 * (training.votes @ quantity.area_means**2)
        self.scale = variances.sum() ** -0.5 if varies else 0.0
        self.scores = (amplitudes - self.offset) * self.scale
        self.shares = variances * self.scale**2

    def of(self, value: Array) -> Array:
        """The columns for one run or observation."""
        if self.mixtures is not None:
            value = -(self.quantity.distances_from(value) ** 2) @ self.mixtures / 2
        return np.asarray((value - self.offset) * self.scale)

    def noise(self, variance: float) -> Array:
        """An error variance by column. A field's error is taken to be as coherent as the models'
        differences, so it does not average out over the cells."""
        return np.asarray(variance * self.scale**2 * self.shares)


def _leading(squared: Array, averaging: Array) -> Array:
    """The leading EOFs of the models' means, from the squared distances between their runs."""
    centring = averaging - averaging.mean(axis=0)
    power, vectors = np.linalg.eigh(-centring @ squared @ centring.T / 2)
    leading = np.flatnonzero(power > ROUNDING * squared.max())[::-1][:MOST_PATTERNS]
    if not len(leading):
        return np.zeros((len(squared), 1))
    return np.asarray(centring.T @ (vectors[:, leading] / power[leading] ** 0.5))
