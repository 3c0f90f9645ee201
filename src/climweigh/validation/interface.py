"""What a method is: something fitted to training runs that predicts from an observation.

A method sees nothing but its `Training`, and tunes whatever it tunes inside `fit`. The
perfect-model test can therefore take any method, and the withheld truth cannot leak into it.
"""

from abc import ABC, abstractmethod
from typing import ClassVar, Self

import numpy as np

from climweigh.core.distribution import Distribution
from climweigh.core.result import Result
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.validation.training import Observation, Training


class Fit(ABC):
    """A method that has seen its training runs."""

    @abstractmethod
    def predict(self, observation: Observation) -> Distribution:
        """The distribution of each of the target's elements, within the target's bounds."""

    def describe(self, observation: Observation | None) -> Result:
        """Fitted values for `evidence.csv`, and notes for the report."""
        return Result()


class WeightedFit(Fit):
    """A fit that weights the training runs. Its weights serve any other target too."""

    def __init__(self, training: Training) -> None:
        self.training = training

    @abstractmethod
    def weights(self, observation: Observation) -> Array:
        """A weight for each training run, summing to 1 along the last axis."""

    def predict(self, observation: Observation) -> Distribution:
        weights = self.weights(observation)[..., np.newaxis, :]
        return Distribution.from_sample(self.training.target.values.T, weights)


class Method(Settings, ABC):
    """A method's settings."""

    name: ClassVar[str]
    cites: ClassVar[tuple[str, ...]] = ()
    needs_observation: ClassVar[bool] = True
    #: The settings that state something about the target, and so suit no other.
    of_target: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def fit(self, training: Training) -> Fit:
        """Learn from the training runs, or raise `Unsuitable` with the reason."""

    def for_another_target(self) -> Self:
        """The method with its `of_target` settings back at their defaults."""
        defaults = {name: type(self).model_fields[name].default for name in self.of_target}
        return self.model_copy(update=defaults)

    def observed_diagnostics(self) -> list[str]:
        """Diagnostics beyond the predictors that the method compares with observations."""
        return []

    def model_diagnostics(self) -> list[str]:
        """Further diagnostics that it needs of the models alone."""
        return []
