"""Prior times likelihood, in logs, on a grid of parameters."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.inference.likelihood import Datum, Likelihood
from climweigh.inference.priors import Prior


def widths(axis: Array) -> Array:
    """The trapezoid rule's weights; 1 for a single point."""
    return np.convolve(np.diff(axis), [0.5, 0.5]) if len(axis) > 1 else np.ones(1)


@dataclass(frozen=True)
class Grid:
    """Named, ascending axes. `grid[name]` is an axis shaped to broadcast against the others."""

    axes: Mapping[str, Array]

    def __getitem__(self, name: str) -> Array:
        return self._along(name, self.axes[name])

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of points on each axis."""
        return tuple(len(axis) for axis in self.axes.values())

    def integrate(self, values: Array, keep: tuple[str, ...] = ()) -> Array:
        """Integrate over all axes but `keep` by the trapezoid rule. A single point is fixed."""
        values = np.broadcast_to(values, self.shape)
        for index, (name, axis) in reversed(list(enumerate(self.axes.items()))):
            if name not in keep:
                values = np.tensordot(values, widths(axis), (index, 0))
        return values

    def volumes(self) -> Array:
        """The weight of each point in `integrate`."""
        return np.asarray(math.prod(self._along(n, widths(x)) for n, x in self.axes.items()))

    def _along(self, name: str, values: Array) -> Array:
        return values.reshape([-1 if other == name else 1 for other in self.axes])


@dataclass(frozen=True)
class Posterior:
    """What is known about the parameters after the data used so far.

    >>> from climweigh.inference.likelihood import log_normal
    >>> grid = Grid({"x": np.linspace(-8, 8, 1601)})
    >>> reading = Likelihood(log_normal(2.0, grid["x"], 1.0), (Datum("thermometer"),))
    >>> posterior = Posterior.from_priors(grid, {"x": Prior()}).update(reading)
    >>> round(float(posterior.marginal("x").mean()), 6)
    1.0
    """

    grid: Grid
    log_prior: Array
    proper: bool  #: whether the prior integrates to 1
    likelihood: Likelihood

    @classmethod
    def before(
        cls, grid: Grid, log_prior: Array, held: tuple[Datum, ...] = (), *, proper: bool = True
    ) -> "Posterior":
        """A joint prior, and the data that it already holds."""
        return cls(grid, log_prior, proper, Likelihood(np.zeros(()), held))

    @classmethod
    def from_priors(cls, grid: Grid, priors: Mapping[str, Prior]) -> "Posterior":
        """Independent priors, before any data."""
        logs = (prior.log_on(grid[name]) for name, prior in priors.items())
        proper = all(prior.proper for prior in priors.values())
        return cls.before(grid, sum(logs, np.zeros(())), proper=proper)

    def update(self, likelihood: Likelihood) -> "Posterior":
        """Take in more data. Data that are already held are refused."""
        return replace(self, likelihood=self.likelihood * likelihood)

    @property
    def density(self) -> Array:
        """The joint density on the grid."""
        return self._normalised[0]

    def marginal(self, name: str) -> Distribution:
        """One parameter's distribution, the others integrated out."""
        density = self.grid.integrate(self.density, keep=(name,))
        return Distribution.from_density(self.grid.axes[name], density)

    def log_evidence(self) -> float:
        """The log probability of the data: the likelihood averaged over the prior."""
        if not self.proper:
            raise ClimweighError(
                "Evidence and Bayes factors need proper priors: an improper one has an arbitrary "
                "constant. Replace `flat` by a distribution such as `uniform`."
            )
        return self._normalised[1]

    @cached_property
    def _normalised(self) -> tuple[Array, float]:
        log = np.broadcast_to(self.log_prior + self.likelihood.log, self.grid.shape)
        peak = log.max()
        if not np.isfinite(peak):
            problem = "leave no probability" if peak < 0 else "have no finite density somewhere"
            raise ClimweighError(
                f"The prior and the evidence {problem} on the grid of "
                f"{', '.join(self.grid.axes)}. Check their values and units, and the grid's limits."
            )
        density = np.exp(log - peak)
        total = float(self.grid.integrate(density))
        return density / total, float(peak + np.log(total))
