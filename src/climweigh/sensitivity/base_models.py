"""A base model before and after the data.

A base model is a simulator with a prior over its instances, the points of its grid. One update
gives both its calibration and its evidence.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, about
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.inference.bayes_factors import log_mixture
from climweigh.inference.likelihood import Datum, Likelihood, combine_data, log_of
from climweigh.inference.posterior import Grid, Posterior, widths
from climweigh.inference.priors import Prior
from climweigh.sensitivity.error_models import (
    AppliedErrors,
)
from climweigh.sensitivity.grid_fit import (
    simulate_whitened,
)
from climweigh.sensitivity.parameters import (
    Parameter,
    grid_of,
)
from climweigh.sensitivity.simulators import (
    Simulator,
    SimulatorOutputs,
)


class ParameterWithPrior(Parameter):
    """A parameter of a base model, with its prior."""

    values: list[float] | None = Field(None, description="In place of a range: all that it can be.")
    weights: list[NonNegativeFloat] | None = Field(
        None, description="The prior weights of the `values`; by default equal."
    )
    prior: Prior | None = Field(
        None, description="The prior, which is cut to the range; by default uniform."
    )

    @model_validator(mode="after")
    def _has_one_prior(self) -> Self:
        if self.values and (self.range or not (np.diff(self.values) > 0).all()):
            raise ValueError("`values` must ascend, and take the place of `range`.")
        if self.weights and (self.prior or len(self.weights) != len(self.values or ())):
            raise ValueError("`weights` needs as many `values`, and takes the place of `prior`.")
        return self

    @property
    def count(self) -> int:
        return len(self.values) if self.values and self.value is None else super().count

    def axis(self) -> Array:
        return np.array(self.values) if self.values and self.value is None else super().axis()


class CandidateModel(Settings):
    """A simulator and a prior over its instances."""

    simulator: Simulator = Field(description="The diffusive-ocean model, `powers` or a `table`.")
    parameters: dict[str, ParameterWithPrior] = Field(
        min_length=1, description="The parameters and their priors, by name."
    )
    weight: PositiveFloat = Field(1.0, description="Its prior probability, on any scale.")


@dataclass(frozen=True)
class Instances:
    """The points of a base model's grid."""

    settings: CandidateModel
    held: tuple[Datum, ...]  #: by the prior

    @cached_property
    def grid(self) -> Grid:
        """The parameters' values."""
        return grid_of(self.settings.parameters)

    @cached_property
    def mass(self) -> Array:
        """Each instance's prior probability."""
        parameters = self.settings.parameters
        masses = (
            _mass(name, one).reshape(self.grid[name].shape) for name, one in parameters.items()
        )
        return np.asarray(math.prod(masses))

    def posterior(self, likelihood: Likelihood, inside: Array | bool = True) -> Posterior | None:
        """The posterior over the instances that are `inside`, or None if none fits the data.

        Its density is the one whose integral over the grid is the sum over the instances, so
        continuous and discrete parameters are treated alike.
        """
        mass = self.mass * inside
        if not mass.any():
            raise ClimweighError("its prior has no probability among the simulator's runs.")
        log_prior = log_of(mass / mass.sum() / self.grid.volumes())
        proper = all(not p.prior or p.prior.proper for p in self.settings.parameters.values())
        posterior = Posterior.before(self.grid, log_prior, self.held, proper=proper).update(
            likelihood
        )
        return posterior if np.isfinite(log_prior + likelihood.log).any() else None

    def marginal(self, posterior: Posterior, name: str) -> Distribution:
        """One parameter's posterior. That of a discrete parameter stays on its listed values."""
        if not self.settings.parameters[name].values:
            return posterior.marginal(name)
        axis = self.grid.axes[name]
        density = self.grid.integrate(posterior.density, keep=(name,))
        return Distribution.from_sample(axis, density * widths(axis))


def _mass(name: str, parameter: ParameterWithPrior) -> Array:
    axis = parameter.axis()
    if len(axis) == 1:
        return np.ones(1)
    mass = np.array(parameter.weights or [1.0] * len(axis)) if parameter.values else widths(axis)
    if parameter.prior:
        mass = mass * np.exp(parameter.prior.log_on(axis))
    if not 0 < mass.sum() < np.inf:
        raise ClimweighError(
            f"the prior of '{name}' is zero, or infinite, from {axis[0]:g} to {axis[-1]:g}. Check "
            "it and the range."
        )
    return np.asarray(mass / mass.sum())


@dataclass(frozen=True)
class WeighedModel:
    """A base model after the data."""

    instances: Instances
    outputs: SimulatorOutputs
    likelihood: Likelihood
    posterior: Posterior | None  #: None if no instance is consistent
    log_evidence: float  #: relative to a perfect fit

    @classmethod
    def of(
        cls, instances: Instances, outputs: SimulatorOutputs, likelihood: Likelihood
    ) -> "WeighedModel":
        """Update a base model, which gives both its calibration and its evidence."""
        posterior = instances.posterior(likelihood, outputs.inside)
        log_evidence = posterior.log_evidence() if posterior else -np.inf
        return cls(instances, outputs, likelihood, posterior, log_evidence)


def weigh(
    models: dict[str, Instances], errors: AppliedErrors, relevance: float, data: Data
) -> dict[str, WeighedModel]:
    """Update each base model. `relevance` is the chance that the data follow the true instance."""
    used = combine_data(*(one.measurement.data for one in errors.whitened))
    weighed = {}
    for name, model in models.items():
        with about(f"model '{name}'"):
            outputs = simulate_whitened(model.settings.simulator, model.grid, errors.whitened, data)
            likelihood = Likelihood(errors.log_likelihood(model.grid, outputs), used)
            weighed[name] = WeighedModel.of(model, outputs, likelihood)
    if relevance == 1:
        return weighed
    # Otherwise the data may follow any instance of any model, whichever instance is true.
    weights = [model.settings.weight for model in models.values()]
    shared = log_mixture([one.log_evidence for one in weighed.values()], weights)
    follows, strays = log_of([relevance, 1 - relevance])
    for name, one in weighed.items():
        log = np.logaddexp(follows + one.likelihood.log, strays + shared)
        weighed[name] = WeighedModel.of(one.instances, one.outputs, Likelihood(log, used))
    return weighed
