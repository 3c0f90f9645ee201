"""The few runs that best stand for a constrained distribution, over all of an analysis's targets.

With D the distance between two runs and w the `matched` weights, the chosen runs minimise the
energy distance 2 mean_i sum_k w_k D_ik - mean_ij D_ij. That is least if they are typical of the
weighted runs and also unlike each other.
"""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Self

import numpy as np

from climweigh.core.distribution import Distribution
from climweigh.core.errors import Unsuitable
from climweigh.core.outcome import Finding
from climweigh.core.types import Array
from climweigh.methods.choosing import Candidates, Choice, distances_in_targets
from climweigh.methods.matched import Matched, MatchedFit
from climweigh.validation.interface import Fit, Method
from climweigh.validation.perfect_model import Trials, perfect_model_tests
from climweigh.validation.scores import skill
from climweigh.validation.training import Observation, Training

if TYPE_CHECKING:
    import xarray as xr

SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15)  # whose skill is shown beside that of the size asked for


class Subset(Choice, Matched):
    """The runs that best stand for the headline's distribution, or for a stated range."""

    name = "subset"
    title = "chosen subset"
    runs_by_default = False
    chooses_runs = True

    def beside(self, methods: Iterable[Method]) -> Self:
        """Take `range` and `votes` from the analysis's `matched` method, unless it has its own."""
        matched = next((one for one in methods if one.name == Matched.name), self)
        assert isinstance(matched, Matched)
        keys = [] if self.range else ["range", "level"]
        keys += ["votes"] if self.votes == Matched().votes else []
        return self.model_copy(update={key: getattr(matched, key) for key in keys})

    def require_possible(self, training: Training) -> None:
        super().require_possible(training)
        self.require_choosable(training, self.name)

    def fit(self, training: Training) -> "SubsetFit":
        return SubsetFit(training, self)

    def skill_by_size(self, training: Training, baseline: Trials) -> "xr.Dataset":
        import xarray as xr

        shared: list[SubsetFit] = []

        def of_size(size: int) -> Callable[[Training], Fit]:
            def fit(runs: Training) -> Fit:
                if not shared or shared[0].training is not runs:
                    shared[:] = [self.fit(runs)]
                return shared[0].of_size(size)

            return fit

        sizes = sorted({*SIZES, self.size})
        trials, _ = perfect_model_tests({str(size): of_size(size) for size in sizes}, training)
        scores = [skill(one, baseline, training) for one in trials.values()]
        variables = {key: ("size", [float(one[key]) for one in scores]) for key in scores[0]}
        return xr.Dataset(variables, {"size": list(map(int, trials))}, {"used": self.size})


class SubsetFit(MatchedFit):
    """Equal weights on the chosen runs."""

    def __init__(self, training: Training, settings: Subset) -> None:
        super().__init__(training, settings)
        self.choice, self.candidates = settings, Candidates(training, settings)
        self.distances = distances_in_targets(training, self.candidates.has_targets)
        self.search = self.candidates.search(-2 * self.distances / settings.size**2)
        #: The matched weights, which all sizes share, by the identity of their observations. Those
        #: are kept beside the weights, so that no others can take on the same identity.
        self._matched: dict[tuple[int, ...], tuple[list[Observation], Array]] = {}

    def of_size(self, size: int) -> "SubsetFit":
        """The fit for another size, which shares the matched weights of this one."""
        other = copy(self)
        other.choice = self.choice.model_copy(update={"size": size})
        other.candidates = Candidates(self.training, other.choice)
        other.search = other.candidates.search(-2 * self.distances / size**2)
        return other

    def weights(self, observation: Observation) -> Array:
        return self._equal_on_the_best(super().weights(observation))

    def predict_each_for_scoring(self, observations: Sequence[Observation]) -> list[Distribution]:
        if (key := tuple(map(id, observations))) not in self._matched:
            self._matched[key] = list(observations), self.matched(observations)
        values, predictions = self.training.target.values, []
        for matched in self._matched[key][1]:
            chosen = np.flatnonzero(self._equal_on_the_best(matched))
            predictions.append(Distribution.from_sample(values[chosen].T))
        return predictions

    def findings(self, observation: Observation | None) -> list[Finding]:
        if observation is None and self.leader:
            return []
        weights = self._of_usable(super().weights(observation or {}))
        single = self._costs(weights)
        chosen = self.search.best(single)
        found = self.candidates.finding(self.search, single, chosen)
        energy = found.cost - float(weights @ self.distances @ weights)
        target = self.training.target
        own = target.values[self.candidates.runs[chosen]]
        below, above = (
            float(weights @ beyond @ target.area)
            for beyond in (target.values < own.min(axis=0), target.values > own.max(axis=0))
        )
        return [replace(found, cost=energy, outside=(below, above))]

    def _of_usable(self, matched: Array) -> Array:
        weights = matched * self.candidates.has_targets
        if not weights.any():
            raise Unsuitable("the runs that have every target in `also` have no weight")
        return np.asarray(weights / weights.sum())

    def _costs(self, weights: Array) -> Array:
        return np.asarray(2 * (self.distances @ weights)[self.candidates.runs] / self.choice.size)

    def _equal_on_the_best(self, matched: Array) -> Array:
        return self.candidates.weights(self.search.best(self._costs(self._of_usable(matched))))
