"""A regression whose spread comes from its own errors on families that it has not seen.

Given the predictors x, the target (on a scale that removes its bounds) is

    y = a + b x + s sqrt((1 + h(x)) / (1 + mean h)) t

with a and b from a ridge regression, s the RMS out-of-family error, h the leverage (its mean is
that of the training runs), and t Student's, with families as the independent units.

It learns from single runs, which have internal variability just as the observation has, so none is
added. Measurement error is given to the training runs too: it weakens the slopes and enters s.

With C the covariance of the predictors x, N the variance of their measurement error and c their
covariance with the target, the slopes for a penalty L are

    b = (C + N + L T / r^2)^-1 c

where r is each predictor's correlation with the target and T the trace of r (C + N) r. A weakly
related predictor is thus shrunk the hardest, and no penalty depends on units.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from climweigh.core.arrays import blocks
from climweigh.core.distribution import Bounds, Distribution, finite_moments, standard_quantiles
from climweigh.core.outcome import Finding
from climweigh.core.types import Array
from climweigh.methods.predictors import Patterns
from climweigh.validation.findings import NoRelationship, SpreadFromFewGroups
from climweigh.validation.interface import Fit, Method
from climweigh.validation.training import Observation, Observed, Quantity, Training

PENALTIES = np.append(np.logspace(-4, 1, 11), np.inf)  # the last ignores the predictors
PRIOR = np.append(np.full(11, 0.5 / 11), 0.5)  # even odds that the predictors say nothing
MOST_COLUMNS = 30  # a fit keeps this many predictors and patterns: those with the largest r x
MOST_FOLDS = 50  # beyond this, several families are withheld together
BLOCK = 50_000  # values held at once while the folds are scored
NEGLIGIBLE = 1e-20  # a variance, of standardised values, that is only rounding error


class Calibrated(Method):
    """Ridge regression on any predictors, with the spread of its out-of-family errors."""

    name = "calibrated"
    title = "calibrated regression"
    cites = ("The calibrated method: climweigh itself (CITATION.cff; docs/methods/calibrated.md)",)

    def fit(self, training: Training) -> "CalibratedFit":
        return CalibratedFit(training)


class CalibratedFit(Fit):
    """The regression. It is solved once for each size of the observation's errors."""

    def __init__(self, training: Training) -> None:
        self.training = training
        family = training.groups_to_withhold()
        self.patterns = {
            name: Patterns(training.diagnostics[name], training) for name in training.predictors
        }
        self.target = unbounded(training.target.values, training.target.bounds)
        x = np.hstack([one.scores for one in self.patterns.values()])
        y = Patterns(Quantity(self.target, training.target.area), training).scores
        votes = training.votes * training.n_models, training.group_votes(training.protocol.unit)
        most_slopes = max(len(self.patterns), (training.n_models - 1) / 2)
        self.sample = Standardised(x, y, np.zeros(x.shape[1]), family, *votes, most_slopes)
        self._with_noise: dict[tuple[float, ...], CalibratedRidge] = {}

    def predict(self, observation: Observation) -> Distribution:
        ridge, x = self._solved(observation), self._project(observation)
        scale = np.sqrt(ridge.variance * ridge.inflation(x))
        prediction = Distribution.student(ridge.centre(x), scale, ridge.dof)
        return bounded(prediction, self.training.target.bounds, ridge.dof)

    def parameters(self, observation: Observation | None) -> dict[str, float]:
        ridge = self._solved(observation) if observation else self._exact
        values = {"degrees of freedom": ridge.dof, "weight of no relationship": ridge.shares[-1]}
        if observation:
            values["widening for leverage"] = ridge.inflation(self._project(observation)) ** 0.5
        return values

    def findings(self, observation: Observation | None) -> list[Finding]:
        ridge = self._solved(observation) if observation else self._exact
        unit, found = self.training.protocol.unit, list[Finding]()
        if ridge.shares[-1] > 0.5:
            found.append(NoRelationship(unit))
        return found + SpreadFromFewGroups.if_few(self.sample.family, unit)

    @cached_property
    def _exact(self) -> "CalibratedRidge":
        return CalibratedRidge(self.sample, self.target)

    def _project(self, observation: Observation) -> Array:
        return np.hstack([one.of(observation[name].value) for name, one in self.patterns.items()])

    def _solved(self, observation: Observation) -> "CalibratedRidge":
        lacking = tuple(self._lacking(name, observation[name]) for name in self.patterns)
        if lacking not in self._with_noise:
            noise = np.hstack(list(map(Patterns.noise, self.patterns.values(), lacking)))
            self._with_noise[lacking] = (
                CalibratedRidge(replace(self.sample, noise=noise), self.target)
                if noise.any()
                else self._exact
            )
        return self._with_noise[lacking]

    def _lacking(self, name: str, observed: Observed) -> float:
        """The variance that the observation has and the runs have not, as a mean over the cells.

        That is its error (Student's t becomes the normal with the same 5-95% range), and any
        stated variability beyond what the models' members show.
        """
        area = self.training.diagnostics[name].area
        tails = standard_quantiles(0.95, observed.dof) / standard_quantiles(0.95)
        excess = max(self.training.excess_variance(name, observed) @ area, 0)
        return float((area * (tails * observed.error) ** 2).sum() + excess)


@dataclass(frozen=True)
class Standardised:
    """The standardised predictors and target of the training runs, and their votes."""

    x: Array  #: (run, column)
    y: Array  #: (run, pattern): the target, or the leading patterns of a series or a map
    noise: Array  #: (column,): the variance of the measurement error that x is to be given
    family: Array  #: (run,), numbered from 0
    votes: Array  #: (run,): one for each model, shared among its members
    family_votes: Array  #: (run,): one for each family, shared among its models
    #: The effective number of slopes that a fit may have. Fields have enough patterns to pass
    #: through every model, which would leave no degrees of freedom for the spread.
    most_slopes: float


class Ridges:
    """The regressions for all of `PENALTIES`, with one vote per family, on several sets of runs.

    `used` is (fit, run), and every array here leads with the fits too.
    """

    def __init__(self, sample: Standardised, used: Array) -> None:
        weights = used * sample.family_votes
        self.families = weights.sum(axis=1)
        self.weights = weights / self.families[:, None]
        rows = self.weights[:, None]
        self.centre = self.weights @ sample.x
        x, y = sample.x - self.centre[:, None], sample.y - rows @ sample.y
        variance = (rows @ x**2)[:, 0] + sample.noise
        explained = (((y.swapaxes(1, 2) * rows) @ x) ** 2).sum(axis=1)
        explained *= (variance > NEGLIGIBLE) / np.maximum((rows @ y**2).sum(axis=2), NEGLIGIBLE)
        kept = np.argsort(-explained)[:, :MOST_COLUMNS]
        trace = np.maximum(np.take_along_axis(explained, kept, 1).sum(1, keepdims=True), NEGLIGIBLE)
        scale = np.sqrt(explained / np.maximum(variance, NEGLIGIBLE) / trace)
        scaling = scale[..., None] * (np.arange(len(sample.noise))[:, None] == kept[:, None])
        scaled = x @ scaling
        covariance = (scaled.swapaxes(1, 2) * rows) @ scaled + _of_noise(scaling, sample.noise)
        self.variances, vectors = np.linalg.eigh(covariance)
        #: (column, axis): turns centred predictors into uncorrelated ones
        self.axes = scaling @ vectors
        #: (run, axis): the runs on those axes, the unused ones too
        self.scores = scaled @ vectors
        #: (axis, run): turns the target into its covariance with each axis
        self.moments = self.scores.swapaxes(1, 2) * rows
        #: (penalty, axis): turns those covariances into slopes
        self.gains = 1 / (self.variances[:, None] + PENALTIES[:, None])
        self._noise = _of_noise(self.axes, sample.noise)

    def squared_errors(self, runs: Array, votes: Array, y: Array, gains: Array) -> Array:
        """The expected squared errors (choice, cell) of the fits that withhold a fold.

        Each fit predicts its row of `runs` (fit, place), as if they had measurement error, and
        the errors are summed with their `votes`. `gains` is (fit, choice, axis).
        """
        total = np.zeros((gains.shape[1], y.shape[1]))
        per_fit = total.size * max(runs.shape[1], gains.shape[2])
        for fits in blocks(len(runs), BLOCK // per_fit):
            slopes = gains[fits, ..., None] * (self.moments[fits] @ y)[:, None]
            scores = np.take_along_axis(self.scores[fits], runs[fits, :, None], 1)
            offsets = (self.weights[fits] @ y)[:, None] - y[runs[fits]]
            errors = scores[:, None] @ slopes + offsets[:, None]
            of_noise = (slopes * (self._noise[fits, None] @ slopes)).sum(-2, keepdims=True)
            total += (votes[fits, None, None] @ (errors**2 + of_noise)).sum(axis=(0, 2))
        return total


def _of_noise(axes: Array, noise: Array) -> Array:
    """The covariance along (fit, column, axis) of independent errors in the columns."""
    return np.asarray((axes.swapaxes(1, 2) * noise) @ axes)


class CalibratedRidge:
    """The average over penalties, each weighted by the likelihood of its out-of-family errors.

    `target` is (run, cell). Its cells share the penalties, and each has its own slopes and spread.
    """

    def __init__(self, sample: Standardised, target: Array) -> None:
        fold, y, votes = sample.family % MOST_FOLDS, sample.y, sample.votes
        withheld = fold == np.arange(fold.max() + 2)[:, None]  # the last fit withholds none
        fits = Ridges(sample, ~withheld)
        # Each fold's runs, filled up to the length of the longest with others that have no vote.
        runs = np.argsort(~withheld[:-1], kind="stable")[:, : withheld.sum(axis=1).max()]
        shares = np.take_along_axis(withheld[:-1], runs, 1) * votes[runs]
        loss = fits.squared_errors(runs, shares, y, fits.gains).sum(axis=-1)
        loss = np.maximum(loss, NEGLIGIBLE)
        loss[fits.gains[-1] @ fits.variances[-1] > sample.most_slopes] = np.inf
        likelihood = (loss / loss.min()) ** (-votes.sum() / 2)
        self.shares = PRIOR * likelihood / (PRIOR @ likelihood)
        gains = self.shares @ fits.gains
        self.variance = fits.squared_errors(runs, shares, target, gains[:, None])[0] / votes.sum()
        self._centre, self._axes, self._gain = fits.centre[-1], fits.axes[-1], gains[-1]
        self._families = fits.families[-1]
        self._mean = fits.weights[-1] @ target
        self._slopes = self._gain[:, None] * (fits.moments[-1] @ target)
        self._usual = fits.weights[-1] @ self._with_leverage(sample.x)
        slopes = fits.variances[-1] @ self._gain  # their effective number
        #: One fewer than the families, less the share that the slopes use up among the models.
        self.dof = max(float(sample.family.max() * (1 - slopes / (votes.sum() - 1))), 1.0)

    def centre(self, x: Array) -> Array:
        """The best estimate of each cell."""
        return np.asarray(self._mean + (x - self._centre) @ self._axes @ self._slopes)

    def inflation(self, x: Array) -> float:
        """The error variance at x, relative to that at the training runs."""
        return float(self._with_leverage(x) / self._usual)

    def _with_leverage(self, x: Array) -> Array:
        """1 + leverage: how much the uncertain fit adds to the error variance at each x."""
        distance = ((x - self._centre) @ self._axes) ** 2 @ self._gain
        return np.asarray(1 + (1 + distance) / self._families)


def unbounded(values: Array, bounds: Bounds) -> Array:
    """The square root of the distance from a bound; between two, the arcsine square root.

    >>> unbounded(np.array([1.0, 5.0, 10.0]), (1, None)).tolist()
    [0.0, 2.0, 3.0]
    """
    low, high = bounds
    if low is not None and high is not None:
        return np.asarray(np.arcsin(np.sqrt(np.clip((values - low) / (high - low), 0, 1))))
    if low is not None:
        return np.sqrt(np.maximum(values - low, 0))
    return values if high is None else -np.sqrt(np.maximum(high - values, 0))


def bounded(student: Distribution, bounds: Bounds, dof: float) -> Distribution:
    """Undo `unbounded`. Probability beyond a bound comes to lie on it."""
    low, high = bounds
    if low is not None and high is not None:
        share = np.sin(np.clip(student.values, 0, np.pi / 2)) ** 2
        return replace(student, values=low + (high - low) * share, moments=2).clip(bounds)
    if low is not None:
        values = low + np.maximum(student.values, 0) ** 2
    elif high is not None:
        values = high - np.minimum(student.values, 0) ** 2
    else:
        return student
    return replace(student, values=values, moments=finite_moments(dof / 2))
