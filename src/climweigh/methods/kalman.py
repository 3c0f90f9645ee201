"""Conditioning the ensemble's joint Gaussian on the observation (Bowman et al. 2018).

With C the covariances of the predictors x and the target y over the runs, one vote per model, and
R the variance of the measurement error, the target is normal:

    mean = mean(y) + K (observed - mean(x)),  variance = Cyy - K Cxy,  K = Cyx (Cxx + R + k D)^-1

The runs are single members, so C already holds internal variability. D scales each predictor by
its variance, and the shrinkage k lets there be more values than models, as in a whole record. For
one number k is 0, as in the paper. Otherwise it is the k that best predicts withheld families, and
the variance is raised to the error with which it does so.
"""

from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeFloat

from climweigh.core.arrays import ROUNDING
from climweigh.core.distribution import Distribution
from climweigh.core.errors import Unsuitable
from climweigh.core.types import Array
from climweigh.validation.interface import Fit, Method
from climweigh.validation.training import Observation, Observed, Quantity, Training

SHRINKAGES = np.logspace(-4, 3, 15)
FOLDS = 5  # in which the shrinkage is chosen
LARGE = 500  # predictor values, beyond which only each model's first few members are used
ALL = slice(None)
LEAST = 1e-9  # shrinkage, which keeps the arithmetic finite


class Kalman(Method):
    """The ensemble as a Gaussian prior, updated by any number of observed values."""

    name = "kalman"
    title = "Kalman filter"
    cites = ("Bowman, Cressie, Qu and Hall 2018, GRL 45, 13050, arXiv:1808.05928",)

    shrinkage: NonNegativeFloat | Literal["auto"] = Field(
        "auto",
        description="Noise added to each predictor, as a share of its variance. `auto` is 0 for "
        "one number, and otherwise cross-validated.",
    )

    def fit(self, training: Training) -> "KalmanFit":
        size = sum(len(training.diagnostics[name].area) for name in training.predictors)
        fewest = size + 2 if self.shrinkage == 0 else 3
        training.require_models(fewest, "without `shrinkage`" if fewest > 3 else "")
        if size > LARGE:
            training = training.subset(np.isin(np.arange(len(training.votes)), training.truths))
        return KalmanFit(training, None if self.shrinkage == "auto" else self.shrinkage)


class KalmanFit(Fit):
    """The joint Gaussian, with the predictors scaled so that each has a total variance of 1."""

    def __init__(self, training: Training, shrinkage: float | None) -> None:
        self.training = training
        predictors = [training.diagnostics[name] for name in training.predictors]
        self.scale = np.hstack([_scale(one, training.votes) for one in predictors])
        self.x = np.hstack([one.values for one in predictors])
        self.x *= self.scale
        self.joint = _Gaussian(self.x, training)
        self.exact = _Spectrum(self.joint.a, self.joint.b)
        self.shrinkage, self.excess = max(shrinkage or 0, LEAST), np.zeros(())
        self._with_noise: dict[bytes, _Spectrum] = {}
        if shrinkage is None and len(self.scale) > 1:
            self._cross_validate()

    def predict(self, observation: Observation) -> Distribution:
        observed = [observation[name] for name in self.training.predictors]
        offset = np.hstack([one.value for one in observed]) * self.scale - self.joint.x_mean
        spectrum, shrinkage = self.exact, self.shrinkage
        if (noise := self._noise(observed)).any():
            sd = np.sqrt(noise + shrinkage)
            if (key := sd.tobytes()) not in self._with_noise:
                self._with_noise[key] = _Spectrum(self.joint.a / sd, self.joint.b)
            spectrum, offset, shrinkage = self._with_noise[key], offset / sd, 1
        centre = self.joint.y_mean + spectrum.shift(spectrum.scores(offset), shrinkage)
        variance = np.maximum(self.joint.variance - spectrum.explained(shrinkage), 0) + self.excess
        return Distribution.student(centre, np.sqrt(variance)).clip(self.training.target.bounds)

    def parameters(self, observation: Observation | None) -> dict[str, float]:
        return {"shrinkage": self.shrinkage} if self.shrinkage > LEAST else {}

    def _noise(self, observed: list[Observed]) -> Array:
        """The variance of each observed value beyond what the runs hold."""
        parts = []
        for name, one in zip(self.training.predictors, observed, strict=True):
            if one.dof <= 2:
                raise Unsuitable(f"the error of '{name}' has no variance: its `dof` is 2 or less")
            excess = np.maximum(self.training.excess_variance(name, one), 0)
            parts.append(np.square(one.error) / (1 - 2 / one.dof) + excess)
        return np.asarray(np.hstack(parts) * self.scale**2)

    def _cross_validate(self) -> None:
        """Choose the shrinkage, and find how far its errors exceed the Gaussian's own variance."""
        training = self.training
        groups = training.index(training.protocol.leave_out)
        if training.protocol.leave_out == "run" or groups.max() < 2:
            groups = training.model_index
        x, y, votes = self.x, training.target.values, training.votes
        if x.shape[1] > len(x):  # the same distances, in fewer columns
            x = self.exact.own_scores / self.joint.root
        errors = np.zeros((len(SHRINKAGES), y.shape[1]))
        for fold in np.unique(groups % FOLDS):
            out = groups % FOLDS == fold
            joint = _Gaussian(x, training, ~out)
            spectrum = _Spectrum(joint.a, joint.b)
            scores = spectrum.scores(x[out] - joint.x_mean)
            for row, shrinkage in zip(errors, SHRINKAGES, strict=True):
                row += votes[out] @ (joint.y_mean + spectrum.shift(scores, shrinkage) - y[out]) ** 2
        best = (errors @ training.target.area).argmin()
        self.shrinkage = SHRINKAGES[best]
        own = self.joint.variance - self.exact.explained(self.shrinkage)
        self.excess = np.maximum(errors[best] - own, 0)


class _Gaussian:
    """Means, and rows `a` and `b` whose products a'a, a'b and b'b are the covariances."""

    def __init__(self, x: Array, training: Training, runs: Array | slice = ALL) -> None:
        x, y, votes = x[runs], training.target.values[runs], training.votes[runs]
        weights, models = votes / votes.sum(), votes.sum() * training.n_models
        self.x_mean, self.y_mean = weights @ x, weights @ y
        self.root = np.sqrt(weights * models / (models - 1))[:, None]
        self.a, self.b = x - self.x_mean, self.root * (y - self.y_mean)
        self.a *= self.root
        self.variance = (self.b**2).sum(axis=0)


class _Spectrum:
    """The principal axes of a'a, along which the gain for any shrinkage is a division.

    If there are more columns than runs, the axes are kept as sums of the runs and never formed.
    """

    def __init__(self, a: Array, b: Array) -> None:
        self._a, self._is_wide = a, a.shape[1] > len(a)
        values, vectors = np.linalg.eigh(a @ a.T if self._is_wide else a.T @ a)
        kept = values > 1e-14 * values[-1]
        self.values, vectors = values[kept], vectors[:, kept]
        self._axes = vectors / np.sqrt(self.values) if self._is_wide else vectors
        #: (run, axis): the `scores` of the rows of a
        self.own_scores = vectors * np.sqrt(self.values) if self._is_wide else a @ vectors
        self.cross = self.own_scores.T @ b

    def scores(self, offsets: Array) -> Array:
        """(..., axis): where departures from the mean (..., column) lie along the axes."""
        return np.asarray((offsets @ self._a.T if self._is_wide else offsets) @ self._axes)

    def shift(self, scores: Array, shrinkage: float) -> Array:
        return np.asarray(scores / (self.values + shrinkage) @ self.cross)

    def explained(self, shrinkage: float) -> Array:
        return np.asarray(1 / (self.values + shrinkage) @ self.cross**2)


def _scale(predictor: Quantity, votes: Array) -> Array:
    """Factors that give a predictor a total variance of 1, shared by area; 0 if it is constant."""
    mean = votes @ predictor.values
    spread = np.sqrt(votes @ (predictor.values - mean) ** 2 @ predictor.area)
    return np.sqrt(predictor.area) / (spread if spread > ROUNDING * np.abs(mean).max() else np.inf)
