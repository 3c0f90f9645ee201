"""Weights for performance and independence (Knutti et al. 2017, equation 1).

    w_i = exp(-D_i^2 / sigma_D^2) / (1 + sum over j != i of exp(-S_ij^2 / sigma_S^2))

D is a model's distance from the observations and S its distance from another model. Each is the
mean over diagnostics of an RMS difference divided by that diagnostic's typical distance.
"""

from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat

from climweigh.core.distances import distances_to
from climweigh.core.errors import ClimweighError
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.methods.sigma import SIGMAS, choose_sigma, coverage_curve, performance_weights
from climweigh.validation.interface import Method, WeightedFit
from climweigh.validation.training import Observation, Training

Contributions = Annotated[dict[str, PositiveFloat], Field(min_length=1)]


class Knutti(Method):
    """Weights that favour models near the observations and far from each other."""

    name = "knutti"
    cites = ("Knutti et al. 2017, Geophys. Res. Lett. 44, doi:10.1002/2016GL072012",)

    sigma_d: PositiveFloat | None = Field(
        None,
        description="Smaller values put the weight on fewer models. By default, the smallest "
        "that reaches `coverage` in a perfect-model test of the training runs.",
    )
    sigma_s: PositiveFloat = Field(0.5, description="Models closer than this share their weight.")
    coverage: float = Field(
        0.9, gt=0, lt=1, description="The central range that should hold this share of truths."
    )
    performance: Contributions | None = Field(
        None, description="Diagnostics for D and their contributions; default the predictors."
    )
    independence: Contributions | None = Field(
        None, description="Diagnostics for S and their contributions; default those for D."
    )
    members: Literal["merged", "separate"] = Field(
        "merged", description="Average distances over a model's members, or weight every run."
    )
    scale: Literal["models", "runs", "esmvaltool"] = Field(
        "models",
        description="A diagnostic's typical distance: the median between models, between runs, "
        "or as ESMValTool has it (D by the median of D; S by that of the whole matrix of runs).",
    )

    def observed_diagnostics(self) -> list[str]:
        return list(self.performance or ())

    def model_diagnostics(self) -> list[str]:
        return list(self.independence or ())

    def fit(self, training: Training) -> "KnuttiFit":
        return KnuttiFit(self, training)

    def sweep(self, training: Training, sigmas: Array) -> "KnuttiFit":
        """A fit whose weights and predictions lead with a dimension of values of sigma_D."""
        return KnuttiFit(self, training, sigmas)


class KnuttiFit(WeightedFit):
    """Distances among the training runs. A *unit* is a model, or a run if members are separate."""

    def __init__(self, method: Knutti, training: Training, sigmas: Array | None = None) -> None:
        super().__init__(training)
        self.method = method
        merged = method.members == "merged"
        self.averaging = training.averaging if merged else np.eye(len(training.votes))
        self.performance = method.performance or dict.fromkeys(training.predictors, 1.0)
        self.independence = method.independence or self.performance
        self.scales = {
            name: self._typical_distance(training.diagnostics[name].distances)
            for name in self.performance | self.independence
        }
        self.separation = self.averaging @ self._between_runs(self.independence) @ self.averaging.T
        np.fill_diagonal(self.separation, 0)
        self.similarity = np.exp(-((self.separation / method.sigma_s) ** 2))
        self.sigma_d = sigmas if sigmas is not None else method.sigma_d or self._tuned[0]

    def distance(self, observation: Observation) -> Array:
        """D for each unit."""
        distances = {}
        for name in self.performance:
            quantity = self.training.diagnostics[name]
            distances[name] = distances_to(quantity.values, observation[name].value, quantity.area)
            if np.isnan(distances[name]).any():
                model = self.training.labels["model"][np.isnan(distances[name])][0]
                raise ClimweighError(f"{model} has no distance from the observed '{name}'.")
        scales = self.scales
        if self.method.scale == "esmvaltool":
            scales = {name: float(np.median(values)) for name, values in distances.items()}
        return self.averaging @ _combine(distances, self.performance, scales)

    def weights(self, observation: Observation) -> Array:
        repetition = self.similarity.sum(axis=1)
        weights = performance_weights(self.distance(observation), repetition, self.sigma_d)
        return weights @ self.averaging

    def describe(self, observation: Observation | None) -> Result:
        result = Result()
        for name, value in ("sigma_D", float(self.sigma_d)), ("sigma_S", self.method.sigma_s):
            add_evidence(result, value, quantity=name, kind="parameter")
        wanted = self.method.coverage
        if self.method.sigma_d is None and self._tuned[1] < wanted - 1e-9:
            result.note(
                f"No sigma_D up to {SIGMAS[-1]:g} makes the {wanted:.0%} range of the knutti "
                f"weights hold {wanted:.0%} of the withheld models. The best, "
                f"{self._tuned[1]:.0%} at sigma_D = {self.sigma_d:.2f}, is used.",
                level="warning",
            )
        for name in (name for name, scale in self.scales.items() if scale == 0):
            result.note(f"'{name}' is the same in most models, so the knutti weights ignore it.")
        return result

    def _typical_distance(self, distances: Array) -> float:
        if self.method.scale == "esmvaltool":
            return float(np.median(distances))
        if self.method.scale == "models":
            distances = self.training.averaging @ distances @ self.training.averaging.T
        pairs = distances[np.triu_indices(len(distances), 1)]
        return float(np.median(pairs)) if len(pairs) else 0.0

    def _between_runs(self, contributions: dict[str, float]) -> Array:
        distances = {name: self.training.diagnostics[name].distances for name in contributions}
        return _combine(distances, contributions, self.scales)

    @cached_property
    def _tuned(self) -> tuple[float, float]:
        """sigma_D, and the coverage that it reaches among the training runs."""
        distance = self._between_runs(self.performance)[self.training.truths] @ self.averaging.T
        wanted = self.method.coverage
        curve = coverage_curve(self.training, self.averaging, distance, self.similarity, wanted)
        return choose_sigma(curve, wanted)


def _combine(
    distances: dict[str, Array], contributions: dict[str, float], scales: dict[str, float]
) -> Array:
    """The weighted mean of scaled distances. A diagnostic without spread is left out."""
    used = [name for name in contributions if scales[name] > 0]
    total = sum(contributions[name] for name in used)
    terms = (distances[name] * (contributions[name] / total / scales[name]) for name in used)
    return sum(terms, np.zeros_like(next(iter(distances.values()))))
