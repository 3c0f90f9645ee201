"""The joint posterior of S, F2x and zeta under some lines of evidence."""

import math
from dataclasses import dataclass

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, about
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.likelihood import Likelihood, log_normal
from climweigh.inference.posterior import Grid, Posterior
from climweigh.inference.quadrature import Spread
from climweigh.sensitivity.posteriors import sensitivity_axis
from climweigh.sensitivity.records import predictor_data
from climweigh.sensitivity.synthesis.lines import Shared, log_likelihood
from climweigh.sensitivity.synthesis.settings import Emergent, Synthesis, SynthesisPrior


@dataclass(frozen=True)
class Combination:
    """A posterior whose axes are S and the normal scores of F2x and zeta."""

    posterior: Posterior
    shared: Shared
    support: tuple[float, float]  #: of the prior, in S; at the median F2x for one on the feedback
    lines: dict[str, Array]  #: each one's log likelihood
    nuisance: Array  #: the log prior of F2x and zeta
    ceiling: float

    @property
    def proper(self) -> bool:
        """Whether the prior is."""
        return self.posterior.proper

    def effective(self) -> Distribution:
        """S."""
        return self._under_ceiling(self.posterior.marginal("S"))

    def equilibrium(self) -> Distribution:
        """ECS = S (1 + zeta): a mixture over the nodes of zeta."""
        grid, stretches = self.posterior.grid, self.shared.stretch.ravel()
        axis, joint = grid.axes["S"], grid.integrate(self.posterior.density, keep=("S", "zeta"))
        below = np.cumsum(np.diff(axis)[:, None] * (joint[1:] + joint[:-1]), axis=0)
        values = sensitivity_axis((0, axis[-1] * stretches.max()), 0.005)
        total = sum(
            np.interp(values / stretch, axis[1:], column, left=0)
            for stretch, column in zip(stretches, below.T, strict=True)
        )
        cumulative = np.asarray(total) - np.min(total)
        return self._under_ceiling(Distribution(values, cumulative / cumulative[-1]))

    def marginal_likelihood(self, name: str) -> Array:
        """One line's likelihood of S alone, scaled to a peak of 1."""
        log = self.lines[name] + self.nuisance
        curve = self.posterior.grid.integrate(np.exp(log - log.max()), keep=("S",))
        return np.asarray(curve / curve.max())

    def agreement(self, name: str) -> float:
        """One line's likelihood over its peak, averaged over the posterior."""
        log = self.lines[name]
        return float(
            self.posterior.grid.integrate(self.posterior.density * np.exp(log - log.max()))
        )

    def _under_ceiling(self, whole: Distribution) -> Distribution:
        if (share := float(whole.cdf(self.ceiling))) == 0:
            raise ClimweighError(
                f"No probability is left below the `ceiling`, {self.ceiling:g} K. Check it, the "
                "prior, and the lines' values and units."
            )
        values = np.minimum(whole.values, self.ceiling)
        return Distribution(values, np.minimum(whole.cumulative / share, 1))


def combine(settings: Synthesis, data: Data, result: Result) -> Combination:
    """The prior times the likelihood of each line that the settings use."""
    prior, fineness = settings.prior, settings.resolution
    forcing_2x = Spread.of(settings.forcing_2x, "forcing_2x").require_positive()
    zeta = Spread.of(settings.zeta, "zeta")
    if zeta.at(-2.5) <= -1:
        raise ClimweighError("zeta must be above -1, as ECS = S (1 + zeta). Give it `lower: -1`.")
    axes = {
        "S": sensitivity_axis(prior.support if prior.of == "S" else (0, math.inf), 0.01 / fineness),
        "forcing_2x": forcing_2x.scores(0.625 / fineness),
        "zeta": zeta.scores(0.25 / fineness),
    }
    grid = Grid(axes)
    stretch = 1 + zeta.at(grid["zeta"])
    shared = Shared(grid["S"], forcing_2x.at(grid["forcing_2x"]), stretch.clip(1e-6), fineness)
    nuisance = log_normal(grid["forcing_2x"], 0, 1) + log_normal(grid["zeta"], 0, 1)
    nuisance = np.where(stretch > 0, nuisance, -np.inf)
    if prior.of == "S":
        log_prior = prior.log_on(shared.sensitivity) + nuisance
    else:
        slope = shared.forcing_2x / shared.sensitivity**2
        log_prior = prior.log_density(shared["feedback"]) + nuisance + np.log(slope)
    posterior = Posterior.before(grid, log_prior, settings.held(data), proper=prior.proper)
    lines = {}
    for name in settings.combined:
        line, used = settings.lines[name], settings.data_of(name)
        with about(f"line '{name}'"):
            lines[name] = log_likelihood(line, shared, data, result)
        if isinstance(line, Emergent):
            use, holder = (line.ensemble, line.predictor), f"the line '{name}'"
            used += predictor_data(data, use, [], line.record, line.years, holder)
        posterior = posterior.update(Likelihood(lines[name], used))
    (low, high), ceiling = _support(prior, float(forcing_2x.at(0))), settings.ceiling or math.inf
    return Combination(posterior, shared, (low, min(high, ceiling)), lines, nuisance, ceiling)


def _support(prior: SynthesisPrior, forcing_2x: float) -> tuple[float, float]:
    low, high = prior.support
    if prior.of == "S":
        return low, high
    if low >= 0:
        raise ClimweighError("The prior allows no stable feedback. A stable one is negative.")
    return -forcing_2x / low, -forcing_2x / high if high < 0 else math.inf
