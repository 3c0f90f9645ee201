"""The forms in which methods take predictors: one number each, or a few leading patterns."""

import numpy as np

from climweigh.core.arrays import ROUNDING, varies
from climweigh.core.errors import Unsuitable
from climweigh.core.types import Array
from climweigh.validation.training import Observation, Quantity, Training

MOST_PATTERNS = 30


def scalar_predictors(training: Training) -> Array:
    """The predictors as (run, predictor), for methods that cannot take a field."""
    for name in training.predictors:
        if len(training.diagnostics[name].area) > 1:
            raise Unsuitable(f"it needs each predictor to be one number, and '{name}' is a field")
    return np.hstack([training.diagnostics[name].values for name in training.predictors])


def require_distinct(means: Array) -> None:
    """Refuse predictors (model, predictor) that do not each vary in a way of their own."""
    anomalies = means - means.mean(axis=0)
    spread = np.linalg.norm(anomalies, axis=0)
    if not varies(means).all() or np.linalg.matrix_rank(anomalies / spread, tol=1e-8) < len(spread):
        raise Unsuitable("a predictor is constant across models, or repeats the others")


class Measured:
    """An observation of these predictors, as arrays with one entry for each."""

    def __init__(self, observation: Observation, training: Training) -> None:
        each = [observation[name] for name in training.predictors]
        self.value = np.concatenate([one.value for one in each], axis=None)
        self.error = np.concatenate([one.error for one in each], axis=None)
        self.dofs = [one.dof for one in each]
        #: Whether its internal variability is stated, and if so its SD; else 0.
        self.stated = np.array([one.variability is not None for one in each])
        sds = [0.0 if one.variability is None else one.variability for one in each]
        self.variability = np.concatenate(sds, axis=None)
        #: A key for caching what depends only on the sizes of the errors, which all truths share.
        self.key = (self.error.tobytes(), self.stated.tobytes(), self.variability.tobytes())


def member_covariance(training: Training, values: Array) -> Array:
    """The covariance (..., p, p) among a model's members of values (run, ..., p)."""
    departures = training.member_departures(values)
    return np.asarray(np.einsum("r...i,r...j->...ij", departures, departures))


def with_variances(covariance: Array, variances: Array, where: Array) -> Array:
    """The covariance with some of its variances replaced, and its correlations kept."""
    old = np.diagonal(covariance, axis1=-2, axis2=-1)
    new = np.where(where, variances, old)
    ratio = np.sqrt(new / np.where(old > 0, old, np.inf))
    scaled = covariance * ratio[..., :, None] * ratio[..., None, :]
    return np.where(np.eye(len(where), dtype=bool), new[..., None], scaled)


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
            amplitudes = squared @ self.mixtures / -2
        self.offset = training.votes @ amplitudes
        variances = training.votes @ (amplitudes - self.offset) ** 2
        has_spread = variances.sum() > ROUNDING**2 * (training.votes @ quantity.area_means**2)
        self.scale = variances.sum() ** -0.5 if has_spread else 0.0
        self.scores = (amplitudes - self.offset) * self.scale
        self.shares = variances * self.scale**2

    def of(self, value: Array) -> Array:
        """The columns for one run or observation."""
        if self.mixtures is not None:
            value = -(self.quantity.distances_from(value) ** 2) @ self.mixtures / 2
        return np.asarray((value - self.offset) * self.scale)

    def noise(self, variance: float) -> Array:
        """The variance that an error of this variance gives each column.

        A field's error is taken to be as coherent as the models' differences, so it does not
        average out over the cells.
        """
        return np.asarray(variance * self.scale**2 * self.shares)


def _leading(squared: Array, averaging: Array) -> Array:
    """The leading EOFs of the models' means, from the squared distances between their runs."""
    centring = averaging - averaging.mean(axis=0)
    power, vectors = np.linalg.eigh(-centring @ squared @ centring.T / 2)
    leading = np.flatnonzero(power > ROUNDING * squared.max())[::-1][:MOST_PATTERNS]
    if not len(leading):
        return np.zeros((len(squared), 1))
    return np.asarray(centring.T @ (vectors[:, leading] / power[leading] ** 0.5))
