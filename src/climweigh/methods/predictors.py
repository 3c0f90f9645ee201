"""What the methods that take each predictor as one number have in common."""

import numpy as np

from climweigh.core.errors import Unsuitable
from climweigh.core.types import Array
from climweigh.validation.training import Observation, Training, varies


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
        self.value = np.hstack([one.value for one in each])
        self.error = np.hstack([one.error for one in each])
        self.dofs = [one.dof for one in each]
        #: Whether its internal variability is stated, and if so its SD; else 0.
        self.stated = np.array([one.variability is not None for one in each])
        self.variability = np.hstack([0 if x.variability is None else x.variability for x in each])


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
