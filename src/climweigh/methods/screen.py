"""Equal votes for the models that pass a screen, such as that for hot models."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.core.outcome import Finding
from climweigh.core.types import Array
from climweigh.methods.votes import FixedWeights
from climweigh.validation.findings import Screened
from climweigh.validation.interface import Method
from climweigh.validation.training import Observation, Training

FEWEST_PASSING = 3


class Screen(Method):
    """One vote for each model whose diagnostic lies in a range (Hausfather et al. 2022)."""

    name = "screen"
    title = "screened models"
    cites = ("The screen: Hausfather et al. 2022, Nature 605, doi:10.1038/d41586-022-01192-2",)
    needs_observation = False
    gives_weights = True
    runs_by_default = False

    diagnostic: str = Field("tcr", description="A diagnostic or a column that is one number.")
    range: tuple[float, float] = Field(
        (1.4, 2.2),
        description="[low, high] for the mean of a model's members. The default is for TCR.",
    )

    @model_validator(mode="after")
    def _has_a_range(self) -> Self:
        if self.range[0] >= self.range[1]:
            raise ValueError(f"the range {list(self.range)} is empty. Write [low, high].")
        if self.diagnostic.lower() != "tcr" and "range" not in self.model_fields_set:
            raise ValueError(f"a screen on '{self.diagnostic}' needs its `range`: [low, high].")
        return self

    def model_diagnostics(self) -> list[str]:
        return [self.diagnostic]

    def require_possible(self, training: Training) -> None:
        if len(training.diagnostics[self.diagnostic].area) > 1:
            raise ClimweighError(
                f"The screen's '{self.diagnostic}' is a series or a field. Choose one number."
            )
        values = self._by_model(training)
        if (count := self.passing(training).sum()) < FEWEST_PASSING:
            raise ClimweighError(
                f"The screen leaves {count} of {len(values)} models, and at least {FEWEST_PASSING} "
                f"are needed: '{self.diagnostic}' runs from {values.min():.3g} to "
                f"{values.max():.3g}, and `range` is {self.range[0]:g} to {self.range[1]:g}. "
                "Widen it."
            )

    def fit(self, training: Training) -> "ScreenFit":
        if not self.passing(training).any():
            raise Unsuitable("no model passes the screen")
        return ScreenFit(training, self)

    def passing(self, training: Training) -> Array:
        """(model,): which lie in the range. Its ends count as inside."""
        values = self._by_model(training).round(12)
        return np.asarray((self.range[0] <= values) & (values <= self.range[1]))

    def _by_model(self, training: Training) -> Array:
        return np.asarray(
            training.averaging @ training.diagnostics[self.diagnostic].capped().area_means
        )


class ScreenFit(FixedWeights):
    """The votes of the models that pass."""

    def __init__(self, training: Training, screen: Screen) -> None:
        self.screen, self.passing = screen, screen.passing(training)
        super().__init__(training, training.votes * self.passing[training.model_index])

    def findings(self, observation: Observation | None) -> list[Finding]:
        failing = np.unique(self.training.labels["model"])[~self.passing].tolist()
        return [
            Screened(self.screen.diagnostic, self.screen.range, int(self.passing.sum()), failing)
        ]
