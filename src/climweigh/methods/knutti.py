"""Weights for performance and independence (Knutti et al. 2017, equation 1).

    w_i = exp(-D_i^2 / sigma_D^2) / (1 + sum over j != i of exp(-S_ij^2 / sigma_S^2))

D is a model's distance from the observations and S its distance from another model. Each is the
mean over diagnostics of an RMS difference divided by that diagnostic's typical distance.
"""

from functools import cached_property
from typing import Annotated, Literal

import numpy as np
import scipy
from pydantic import Field, PositiveFloat

from climweigh.core.errors import ClimweighError
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.methods.sigma import (
    SIGMAS,
    choose_sigma,
    coverage_curve,
    member_distances,
    performance_weights,
    sigma_between,
)
from climweigh.validation.interface import Method, WeightedFit
from climweigh.validation.quantity import Quantity
from climweigh.validation.training import Observation, Training

Contributions = Annotated[dict[str, PositiveFloat], Field(min_length=1)]
SIGMA_S = 0.5  # the paper's
DENSE = 10_000  # below this many units times runs, a sparse product gains nothing


class Knutti(Method):
    """Weights that favour models near the observations and far from each other."""

    name = "knutti"
    cites = ("Knutti et al. 2017, Geophys. Res. Lett. 44, doi:10.1002/2016GL072012",)

    sigma_d: PositiveFloat | None = Field(
        None,
        description="Smaller values put the weight on fewer models. By default, the smallest "
        "that reaches `coverage` in a perfect-model test of the training runs.",
    )
    sigma_s: PositiveFloat | Literal["members"] = Field(
        SIGMA_S,
        description="Models closer than this share their weight. `members` puts it midway between "
        "the mean distance of one model's members and that of two models.",
    )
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
        self._from_units = {  # (unit, run)
            name: _mean_distances(self.averaging, training.diagnostics[name])
            for name in self.performance | self.independence
        }
        self.scales = {name: self._typical_distance(name) for name in self._from_units}
        from_units = _combine(self._from_units, self.independence, self.scales)
        self.separation = from_units @ self.averaging.T if merged else from_units
        np.fill_diagonal(self.separation, 0)
        self.sigma_s = method.sigma_s if method.sigma_s != "members" else self._midway or SIGMA_S
        self.similarity = np.exp(-((self.separation / self.sigma_s) ** 2))
        self.sigma_d = sigmas if sigmas is not None else method.sigma_d or self._tuned[0]

    def distance(self, observation: Observation) -> Array:
        """D for each unit."""
        distances = {}
        for name in self.performance:
            quantity = self.training.diagnostics[name]
            distances[name] = quantity.distances_from(observation[name].value)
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
        for name, value in ("sigma_D", float(self.sigma_d)), ("sigma_S", self.sigma_s):
            add_evidence(result, value, quantity=name, kind="parameter")
        wanted = self.method.coverage
        if self.method.sigma_d is None and self._tuned[1] < wanted - 1e-9:
            result.note(
                f"No sigma_D up to {SIGMAS[-1]:g} makes the {wanted:.0%} range of the knutti "
                f"weights hold {wanted:.0%} of the withheld models. The best, "
                f"{self._tuned[1]:.0%} at sigma_D = {self.sigma_d:.2f}, is used.",
                level="warning",
            )
        if self.method.sigma_s == "members" and self._midway is None:
            result.note(f"No model has several members to choose sigma_S by, so it is {SIGMA_S}.")
        for name in (name for name, scale in self.scales.items() if scale == 0):
            result.note(f"'{name}' is the same in most models, so the knutti weights ignore it.")
        return result

    def kinship(self) -> tuple[Array, Array]:
        """S between the members of each model that has several, and S between all the models."""
        training = self.training
        distances = {name: training.diagnostics[name].distances for name in self.independence}
        between_runs = _combine(distances, self.independence, self.scales)
        between_models = training.averaging @ between_runs @ training.averaging.T
        np.fill_diagonal(between_models, 0)
        return member_distances(training, between_runs), between_models

    def _typical_distance(self, name: str) -> float:
        quantity, averaging = self.training.diagnostics[name], self.training.averaging
        if self.method.scale == "esmvaltool":
            return float(np.median(quantity.distances))
        if self.method.scale == "runs":
            distances = quantity.distances
        elif self.method.members == "merged":
            distances = self._from_units[name] @ averaging.T
        else:
            distances = averaging @ self._from_units[name] @ averaging.T
        return float(np.median(_pairs(distances))) if len(distances) > 1 else 0.0

    @cached_property
    def _midway(self) -> float | None:
        members, models = self.kinship()
        return sigma_between(members, _pairs(models))

    @cached_property
    def _tuned(self) -> tuple[float, float]:
        """sigma_D, and the coverage that it reaches among the training runs."""
        distance = _combine(self._from_units, self.performance, self.scales).T[self.training.truths]
        wanted = self.method.coverage
        curve = coverage_curve(self.training, self.averaging, distance, self.similarity, wanted)
        return choose_sigma(curve, wanted)


def _mean_distances(averaging: Array, quantity: Quantity) -> Array:
    """`averaging @ quantity.distances`, without copying a fold's part of the whole matrix."""
    if averaging.size < DENSE:
        return averaging @ quantity.distances
    quantity, runs = quantity.parent or (quantity, np.arange(averaging.shape[1]))
    units, members = np.nonzero(averaging > 0)
    entries = averaging[units, members], (units, runs[members])
    sparse = scipy.sparse.csr_array(entries, (len(averaging), len(quantity.values)))
    return np.asarray(sparse @ quantity.distances)[:, runs]


def _pairs(distances: Array) -> Array:
    return distances[np.tri(len(distances), k=-1, dtype=bool)]


def _combine(
    distances: dict[str, Array], contributions: dict[str, float], scales: dict[str, float]
) -> Array:
    """The weighted mean of scaled distances. A diagnostic without spread is left out."""
    used = [name for name in contributions if scales[name] > 0]
    total = sum(contributions[name] for name in used)
    terms = (distances[name] * (contributions[name] / total / scales[name]) for name in used)
    return sum(terms, np.zeros_like(next(iter(distances.values()))))
