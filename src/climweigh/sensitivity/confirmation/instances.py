"""A base model's instances: their prior, and what the data make of it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.inference.likelihood import Datum, Likelihood, log_of
from climweigh.inference.posterior import Grid, Posterior, widths
from climweigh.sensitivity.confirmation.settings import BaseModel, Uncertain
from climweigh.sensitivity.simulators.parameters import grid_of


@dataclass(frozen=True)
class Instances:
    """The points of a base model's grid."""

    settings: BaseModel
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
        """None if no instance is consistent with the data. The prior is cut to `inside`.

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
        """A discrete parameter's probability stays on its values."""
        if not self.settings.parameters[name].values:
            return posterior.marginal(name)
        axis = self.grid.axes[name]
        density = self.grid.integrate(posterior.density, keep=(name,))
        return Distribution.from_sample(axis, density * widths(axis))


def _mass(name: str, parameter: Uncertain) -> Array:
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
