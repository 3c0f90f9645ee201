"""Choosing models by performance, independence and spread (ClimSIPS; Merrifield et al. 2023).

The errors q, the distances d between runs, and their distances s in the targets are each
standardised. A subset costs (1 - alpha - beta) sum q - alpha sum d - beta sum s, where d and s are
summed over its pairs.
"""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from climweigh.core.outcome import Finding
from climweigh.core.types import Array
from climweigh.methods.choosing import Candidates, Choice, OnePer, distances_in_targets
from climweigh.validation.interface import Method, WeightedFit
from climweigh.validation.training import Observation, Training


class ClimSIPS(Choice, Method):
    """The runs that best combine small errors, independence, and a wide spread in the targets."""

    name = "climsips"
    title = "ClimSIPS subset"
    cites = (
        "ClimSIPS: Merrifield et al. 2023, Geosci. Model Dev. 16, doi:10.5194/gmd-16-4715-2023",
    )
    gives_weights = True
    runs_by_default = False
    chooses_runs = True

    one_per: OnePer = "model"
    alpha: float = Field(1 / 3, ge=0, le=1, description="The weight of independence.")
    beta: float = Field(
        1 / 3, ge=0, le=1, description="The weight of spread. Performance has what is left of 1."
    )

    @model_validator(mode="after")
    def _sum_to_one_at_most(self) -> Self:
        if self.alpha + self.beta > 1 + 1e-9:
            raise ValueError(f"alpha + beta is {self.alpha + self.beta:g}. Make it at most 1.")
        return self

    def require_possible(self, training: Training) -> None:
        self.require_choosable(training, self.name)

    def fit(self, training: Training) -> "ClimSIPSFit":
        return ClimSIPSFit(training, self)

    def of_runs(self, errors: Array) -> Array:
        """(run,): what each run costs, from its error."""
        return (1 - self.alpha - self.beta) * _standardised(errors, errors)

    def of_pairs(self, distances: Array, spreads: Array) -> Array:
        """(run, run): what each pair costs, from its distances in predictors and targets."""
        pairs = np.triu_indices(len(distances), 1)
        apart, spread = (_standardised(one, one[pairs]) for one in (distances, spreads))
        return np.asarray(-self.alpha * apart - self.beta * spread)


class ClimSIPSFit(WeightedFit):
    """Equal weights on the chosen runs. Each predictor's distances are in units of their mean."""

    def __init__(self, training: Training, settings: ClimSIPS) -> None:
        super().__init__(training)
        self.settings, self.candidates = settings, Candidates(training, settings)
        distances = _combined(
            [training.diagnostics[name].distances for name in training.predictors]
        )
        usable = self.candidates.has_targets
        both, pairs = np.ix_(usable, usable), np.zeros_like(distances)
        pairs[both] = settings.of_pairs(
            distances[both], distances_in_targets(training, usable)[both]
        )
        self.search = self.candidates.search(pairs)

    def weights(self, observation: Observation) -> Array:
        return self.candidates.weights(self.search.best(self._costs(observation)))

    def findings(self, observation: Observation | None) -> list[Finding]:
        if observation is None:
            return []
        single = self._costs(observation)
        return [self.candidates.finding(self.search, single, self.search.best(single))]

    def _costs(self, observation: Observation) -> Array:
        quantities = {name: self.training.diagnostics[name] for name in self.training.predictors}
        errors = [one.distances_from(observation[name].value) for name, one in quantities.items()]
        return np.asarray(self.settings.of_runs(_combined(errors))[self.candidates.runs])


def _combined(distances: list[Array]) -> Array:
    return np.asarray(np.mean([one / max(one.mean(), 1e-300) for one in distances], axis=0))


def _standardised(values: Array, sample: Array) -> Array:
    return np.asarray((values - sample.mean()) / (sample.std() or 1)) if sample.size else values
