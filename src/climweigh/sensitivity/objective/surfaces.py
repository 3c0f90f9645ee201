"""The model's observables over S and k, and the weight that each method gives to each point."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.inference.jeffreys import jacobian
from climweigh.inference.posterior import Grid
from climweigh.physics.diffusive import EARTH_AREA, YEAR
from climweigh.sensitivity.objective.settings import PriorsCompared
from climweigh.sensitivity.simulators.outputs import diffusive_model, forced_span
from climweigh.sensitivity.simulators.series import operator, summed
from climweigh.sensitivity.simulators.settings import Statistic

GIGAJOULES = 1e12 / EARTH_AREA  # per m2 of the Earth, in 1 ZJ


@dataclass(frozen=True)
class Surfaces:
    """Functions of (S, k)."""

    grid: Grid
    warming: Array  #: attributable warming, K
    capacity: Array  #: effective heat capacity, GJ m-2 K-1
    transient: Array  #: TCR, K

    @cached_property
    def jacobian(self) -> Array:
        """The signed determinant of d(warming, capacity) / d(S, k)."""
        return jacobian(self.grid, self.warming, self.capacity)

    def of_likelihood(self) -> dict[str, Array]:
        """The priors that do not depend on the observations, by method."""
        return {
            "uniform": np.ones(self.grid.shape),
            "uniform-feedback": np.broadcast_to(self.grid["S"] ** -2.0, self.grid.shape),
            "uniform-tcr": np.abs(jacobian(self.grid, self.transient, self.capacity)),
            "uniform-observables": np.abs(self.jacobian),
        }

    def of_density(self) -> dict[str, Array]:
        """The same factors, named as they are when they multiply the observables' density."""
        names = ("no-jacobian", "no-jacobian-feedback", "no-jacobian-tcr", "transformation")
        return dict(zip(names, self.of_likelihood().values(), strict=True))


def surfaces(settings: PriorsCompared, grid: Grid, data: Data) -> Surfaces:
    """Run the model at every point of a grid whose axes are S and k."""
    (first, last), ends = settings.warming.period, settings.heat_capacity.period
    simulator = settings.simulator
    start, end = span = forced_span(simulator, data, min(first, ends[0]), max(last, ends[1]))
    trend = Statistic(
        of="surface", values=[0], statistic="trend", period=(first, last), years=last - first + 1
    )
    weights = np.zeros((2, end - start + 1))
    weights[0, first - start : last - start + 1] = operator(trend)
    weights[1, np.subtract(ends, start)] = -1, 1
    assert simulator.forcing  # validated: nothing is scaled
    model = diffusive_model(simulator, grid)
    response = model.run(summed(data, simulator.forcing, span), weights)
    if not (response.surface > 0).all():
        raise ClimweighError(
            "The model does not warm over both periods, so its heat capacity is not defined. Use "
            "greenhouse forcing only, and periods in which it rises."
        )
    capacity = 1e-9 * YEAR * response.heat[..., 1] / response.surface[..., 1]
    return Surfaces(grid, response.surface[..., 0], capacity, model.transient_response())
