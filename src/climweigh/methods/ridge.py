"""Ridge regression whose penalty and spread both come from out-of-family errors.

With C the covariance of the predictors x, N the variance of their measurement error and c their
covariance with the target, the slopes for a penalty L are

    b = (C + N + L T / r^2)^-1 c

where r is each predictor's correlation with the target and T the trace of r (C + N) r. A weakly
related predictor is thus shrunk the hardest, and no penalty depends on units.
"""

from dataclasses import dataclass

import numpy as np

from climweigh.core.types import Array

PENALTIES = np.append(np.logspace(-4, 1, 11), np.inf)  # the last ignores the predictors
PRIOR = np.append(np.full(11, 0.5 / 11), 0.5)  # even odds that the predictors say nothing
MOST_COLUMNS = 30  # a fit keeps this many predictors and patterns: those with the largest r x
MOST_FOLDS = 50  # beyond this, several families are withheld together
NEGLIGIBLE = 1e-20  # a variance, of standardised values, that is only rounding error


@dataclass(frozen=True)
class Sample:
    """Standardised runs."""

    x: Array  #: (run, column)
    y: Array  #: (run, pattern): the target, or the leading patterns of a series or a map
    noise: Array  #: (column,): the variance of the measurement error that x is to be given
    family: Array  #: (run,), numbered from 0
    votes: Array  #: (run,): one for each model, shared among its members


class Ridge:
    """The regressions for all of `PENALTIES` on some of the runs, with one vote per family."""

    def __init__(self, sample: Sample, used: Array) -> None:
        weights = used * sample.votes / np.bincount(sample.family, sample.votes)[sample.family]
        self.families = weights.sum()
        self.weights = weights / self.families
        self.centre = self.weights @ sample.x
        x, y = sample.x - self.centre, sample.y - self.weights @ sample.y
        variance = self.weights @ x**2 + sample.noise
        explained = ((x.T @ (self.weights[:, None] * y)) ** 2).sum(axis=1)
        explained *= (variance > NEGLIGIBLE) / max((self.weights @ y**2).sum(), NEGLIGIBLE)
        kept = np.argsort(-explained)[:MOST_COLUMNS]
        trace = max(explained[kept].sum(), NEGLIGIBLE)
        scale = np.sqrt(explained[kept] / np.maximum(variance[kept], NEGLIGIBLE) / trace)
        scaled = x[:, kept] * scale
        covariance = (scaled.T * self.weights) @ scaled + np.diag(sample.noise[kept] * scale**2)
        self.variances, vectors = np.linalg.eigh(covariance)
        #: (column, axis): turns centred predictors into uncorrelated ones
        self.axes = np.zeros((x.shape[1], len(kept)))
        self.axes[kept] = scale[:, None] * vectors
        #: (axis, run): turns the target into its covariance with each axis
        self.moments = (scaled @ vectors).T * self.weights
        #: (penalty, axis): turns those covariances into slopes
        self.gains = 1 / (self.variances + PENALTIES[:, None])
        self._noise = (self.axes.T * sample.noise) @ self.axes

    def squared_errors(self, x: Array, truth: Array, y: Array, gains: Array) -> Array:
        """(..., case, cell): expected, when `truth` is predicted from x plus measurement error."""
        slopes = gains[..., None] * (self.moments @ y)
        errors = self.weights @ y + (x - self.centre) @ self.axes @ slopes - truth
        return np.asarray(errors**2 + (slopes * (self._noise @ slopes)).sum(-2, keepdims=True))

    def inflation(self, x: Array, gain: Array) -> Array:
        """1 + leverage: how much the uncertain fit adds to the error variance at each x."""
        distance = ((x - self.centre) @ self.axes) ** 2 @ gain
        return np.asarray(1 + (1 + distance) / self.families)


class CalibratedRidge:
    """The average over penalties, each weighted by the likelihood of its out-of-family errors.

    `target` is (run, cell). Its cells share the penalties, and each has its own slopes and spread.
    """

    def __init__(self, sample: Sample, target: Array) -> None:
        fold = sample.family % MOST_FOLDS
        folds = [(fold == one, Ridge(sample, fold != one)) for one in range(fold.max() + 1)]
        x, y, votes = sample.x, sample.y, sample.votes
        loss = sum(
            ridge.squared_errors(x[out], y[out], y, ridge.gains).sum(axis=-1) @ votes[out]
            for out, ridge in folds
        )
        loss = np.maximum(loss, NEGLIGIBLE)
        likelihood = (loss / loss.min()) ** (-votes.sum() / 2)
        self.shares = PRIOR * likelihood / (PRIOR @ likelihood)
        self.variance = np.zeros(target.shape[1])
        for out, ridge in folds:
            gain = self.shares @ ridge.gains
            errors = ridge.squared_errors(x[out], target[out], target, gain)
            self.variance += votes[out] @ errors / votes.sum()
        self._ridge = Ridge(sample, np.ones(len(x), bool))
        self._gain = self.shares @ self._ridge.gains
        self._mean = self._ridge.weights @ target
        self._slopes = self._gain[:, None] * (self._ridge.moments @ target)
        self._usual = self._ridge.weights @ self._ridge.inflation(x, self._gain)
        slopes = self._ridge.variances @ self._gain  # their effective number
        #: One fewer than the families, less the share that the slopes use up among the models.
        self.dof = max(float(sample.family.max() * (1 - slopes / (votes.sum() - 1))), 1.0)

    def centre(self, x: Array) -> Array:
        """The best estimate of each cell."""
        return np.asarray(self._mean + (x - self._ridge.centre) @ self._ridge.axes @ self._slopes)

    def inflation(self, x: Array) -> float:
        """The error variance at x, relative to that at the training runs."""
        return float(self._ridge.inflation(x, self._gain) / self._usual)
