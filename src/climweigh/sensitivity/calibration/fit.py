"""The likelihood of whitened observations and its conversion factor, in one pass over a grid."""

from dataclasses import dataclass

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError, about
from climweigh.core.types import Array
from climweigh.inference.jeffreys import Information
from climweigh.inference.likelihood import Datum, Likelihood, combine_data
from climweigh.inference.posterior import Grid, Posterior
from climweigh.inference.whitening import Misfit, whitener
from climweigh.sensitivity.calibration.settings import Calibration
from climweigh.sensitivity.simulators.observed import Observed
from climweigh.sensitivity.simulators.outputs import Outputs, simulate
from climweigh.sensitivity.simulators.parameters import grid_of


@dataclass(frozen=True)
class Block:
    """One observable, whitened."""

    observed: Observed
    whitener: Array

    @classmethod
    def of(cls, observed: Observed) -> "Block":
        """Whiten by the variability and the observational error together."""
        variability = 0 if observed.variability is None else observed.variability
        covariance = observed.measurement + variability
        with about(f"Observable '{observed.name}'"):
            if not covariance.any():
                raise ClimweighError(
                    "it has no error. Give `sd`, `segments`, `covariance` or `control` runs."
                )
            return cls(observed, whitener(covariance, observed.settings.truncation))

    @property
    def misfit(self) -> Misfit:
        """The distribution of its squared residual."""
        return self.observed.misfit(len(self.whitener))


@dataclass(frozen=True)
class Fit:
    """What one pass gives."""

    grid: Grid
    likelihood: Likelihood
    log_factor: Array  #: the noninformative conversion factor
    least_squares: float  #: the smallest squared residual of all whitened values together
    surplus: int  #: how many more of those there are than parameters
    outputs: Outputs

    def posterior(self, method: str) -> Posterior:
        """The `objective` or the `uniform` one."""
        prior = self.log_factor if method == "objective" else np.zeros(())
        return Posterior(self.grid, prior, False, self.likelihood)


def fit(settings: Calibration, blocks: list[Block], held: tuple[Datum, ...], data: Data) -> Fit:
    """All whitened outputs are stacked for one factor: factors of the parts do not multiply."""
    held = combine_data(held, *(block.observed.data for block in blocks))
    grid = grid_of(settings.parameters)
    wanted = [(block.observed.settings, block.whitener) for block in blocks]
    outputs = simulate(settings.simulator, grid, wanted, data)
    information, fields = Information(grid), outputs.fields()
    log, total = np.zeros(grid.shape), np.zeros(grid.shape)
    for block in blocks:
        squares = np.zeros(grid.shape)
        for value, field in zip(block.whitener @ block.observed.values, fields, strict=False):
            information.add(field)
            squares += (field - value) ** 2
        log += block.misfit.log_likelihood(squares)
        total += squares
    for name, parameter in settings.parameters.items():
        if (known := parameter.measured) and parameter.count > 1:
            residual = (grid[name] - known.mean) / known.sd
            information.add(residual)
            log -= 0.5 * residual**2
            total += residual**2
    return Fit(
        grid,
        Likelihood(np.where(outputs.inside, log, -np.inf), held),
        information.log_factor(),
        float(total.min(where=outputs.inside, initial=np.inf)),
        information.outputs - len(information.free),
        outputs,
    )
