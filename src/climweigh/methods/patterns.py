"""Numbers, series and fields as a few standardised columns."""

import numpy as np

from climweigh.core.types import Array
from climweigh.validation.training import Quantity, Training

MOST_PATTERNS = 30
ROUNDING = 1e-12  # a spread below this share of the values is no spread


class Patterns:
    """A diagnostic as a few columns of total variance 1.

    A number is standardised. A field or a series becomes the amplitudes of the leading patterns
    (area-weighted EOFs) in which the training models differ.
    """

    def __init__(self, quantity: Quantity, training: Training) -> None:
        means = training.averaging @ quantity.values
        centre = means.mean(axis=0)
        #: (cell, column), the leading pattern first
        self.basis = _leading(means - centre, quantity.area) if len(centre) > 1 else np.ones((1, 1))
        self.offset = centre @ self.basis
        amplitudes = quantity.values @ self.basis - self.offset
        variances = training.votes @ amplitudes**2
        varies = variances.sum() > ROUNDING**2 * (centre**2 @ quantity.area)
        self.scale = variances.sum() ** -0.5 if varies else 0.0
        self.scores = amplitudes * self.scale
        self.shares = variances * self.scale**2

    def of(self, value: Array) -> Array:
        """The columns for one run or observation."""
        return np.asarray((value @ self.basis - self.offset) * self.scale)

    def noise(self, variance: float) -> Array:
        """An error variance by column. A field's error is taken to be as coherent as the models'
        differences, so it does not average out over the cells."""
        return np.asarray(variance * self.scale**2 * self.shares)


def _leading(anomalies: Array, area: Array) -> Array:
    """The maps that give the amplitudes of the leading EOFs of (model, cell)."""
    power, vectors = np.linalg.eigh((anomalies * area) @ anomalies.T)
    leading = np.flatnonzero(power > ROUNDING * power[-1])[::-1][:MOST_PATTERNS]
    if not len(leading):
        return np.zeros((len(area), 1))
    basis = area[:, None] * (anomalies.T @ (vectors[:, leading] / power[leading] ** 0.5))
    return np.asarray(basis * np.where(basis.sum(axis=0) < 0, -1, 1))  # each rises with the mean
