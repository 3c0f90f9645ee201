"""A regression whose spread comes from its own errors on families that it has not seen.

Given the predictors x, the target (on a scale that removes its bounds) is

    y = a + b x + s sqrt((1 + h(x)) / (1 + mean h)) t

with a and b from `methods.ridge`, s the RMS out-of-family error, h the leverage (its mean is that
of the training runs), and t Student's, with families as the independent units.

It learns from single runs, which have internal variability just as the observation has, so none is
added. Measurement error is given to the training runs too: it weakens the slopes and enters s.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from climweigh.core.distribution import Bounds, Distribution, finite_moments, standard_quantiles
from climweigh.core.errors import Unsuitable
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.methods.patterns import Patterns
from climweigh.methods.ridge import CalibratedRidge, Sample
from climweigh.validation.interface import Fit, Method
from climweigh.validation.quantity import Quantity
from climweigh.validation.training import Observation, Observed, Training

FEW_FAMILIES = 6  # fewer draw a warning


class Calibrated(Method):
    """Ridge regression on any predictors, with the spread of its out-of-family errors."""

    name = "calibrated"
    cites = ("The calibrated method: climweigh itself (CITATION.cff; docs/methods/calibrated.md)",)

    def fit(self, training: Training) -> "CalibratedFit":
        return CalibratedFit(training)


class CalibratedFit(Fit):
    """The regression. It is solved anew for an observation that has an error."""

    def __init__(self, training: Training) -> None:
        self.training = training
        family = training.index(training.protocol.unit)
        self.families = int(family.max()) + 1
        if self.families < 2:
            raise Unsuitable(
                f"its spread comes from withholding one {training.protocol.unit} at a time, and "
                "there is only one: add models, or leave out less"
            )
        self.patterns = {
            name: Patterns(training.diagnostics[name], training) for name in training.predictors
        }
        self.target = unbounded(training.target.values, training.target.bounds)
        x = np.hstack([one.scores for one in self.patterns.values()])
        y = Patterns(Quantity(self.target, training.target.area), training).scores
        votes = training.votes * training.n_models, training.group_votes(training.protocol.unit)
        self.sample = Sample(x, y, np.zeros(x.shape[1]), family, *votes)

    def predict(self, observation: Observation) -> Distribution:
        ridge, x = self._solved(observation), self._project(observation)
        scale = np.sqrt(ridge.variance * ridge.inflation(x))
        prediction = Distribution.student(ridge.centre(x), scale, ridge.dof)
        return bounded(prediction, self.training.target.bounds, ridge.dof)

    def describe(self, observation: Observation | None) -> Result:
        result, unit = Result(), self.training.protocol.unit
        ridge = self._solved(observation) if observation else self._exact
        values = {"degrees of freedom": ridge.dof, "weight of no relationship": ridge.shares[-1]}
        if observation:
            values["widening for leverage"] = ridge.inflation(self._project(observation)) ** 0.5
        for name, value in values.items():
            add_evidence(result, value, quantity=name, kind="parameter")
        if ridge.shares[-1] > 0.5:
            result.note(
                f"The predictors do not help to predict a withheld {unit}, so calibrated stays "
                "close to the unconstrained range."
            )
        if self.families < FEW_FAMILIES:
            result.note(
                f"The spread of calibrated rests on only {self.families} independent errors, one "
                f"for each {unit}, so its tails are wide and uncertain.",
                level="warning",
            )
        return result

    @cached_property
    def _exact(self) -> CalibratedRidge:
        return CalibratedRidge(self.sample, self.target)

    def _project(self, observation: Observation) -> Array:
        return np.hstack([one.of(observation[name].value) for name, one in self.patterns.items()])

    def _solved(self, observation: Observation) -> CalibratedRidge:
        noise = np.hstack(
            [
                one.noise(self._lacking(name, observation[name]))
                for name, one in self.patterns.items()
            ]
        )
        if not noise.any():
            return self._exact
        return CalibratedRidge(replace(self.sample, noise=noise), self.target)

    def _lacking(self, name: str, observed: Observed) -> float:
        """The variance that the observation has and the runs have not, as a mean over the cells.

        That is its error (Student's t becomes the normal with the same 5-95% range), and any
        stated variability beyond what the models' members show.
        """
        area = self.training.diagnostics[name].area
        tails = standard_quantiles(0.95, observed.dof) / standard_quantiles(0.95)
        excess = max(self.training.excess_variance(name, observed) @ area, 0)
        return float((area * (tails * observed.error) ** 2).sum() + excess)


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
