"""Weights that ignore the observations: one vote per model, or one per family."""

from climweigh.core.types import Array
from climweigh.validation.interface import Method, WeightedFit
from climweigh.validation.training import Observation, Training


class FixedWeights(WeightedFit):
    """The same weights whatever is observed."""

    ignores_observation = True

    def __init__(self, training: Training, weights: Array) -> None:
        super().__init__(training)
        self._weights = weights / weights.sum()

    def weights(self, observation: Observation) -> Array:
        return self._weights


class Equal(Method):
    """One vote per model, shared among its members: the unconstrained result."""

    name = "equal"
    title = "equal weights"
    needs_observation = False
    gives_weights = True

    def fit(self, training: Training) -> FixedWeights:
        return FixedWeights(training, training.votes)


class Family(Method):
    """One vote per family, shared among its models and then their members."""

    name = "family"
    title = "family votes"
    needs_observation = False
    gives_weights = True

    def fit(self, training: Training) -> FixedWeights:
        return FixedWeights(training, training.group_votes("family"))
