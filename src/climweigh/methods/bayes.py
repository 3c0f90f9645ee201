"""A Bayesian emergent constraint (Renoult et al. 2020): prior on the target, times likelihood.

The likelihood is that of `inference.regression`, fitted to the models' member means. The ensemble
says how the observable depends on the target, but not which values of the target are probable:
that is the prior's part.

Several predictors each have their own regression. Their likelihoods are not simply multiplied, but
joined by a Gaussian copula with the correlation of their scatter about the lines. So two
predictors that say much the same, such as trends over overlapping periods, count as about one.
"""

from dataclasses import replace

import numpy as np
from pydantic import Field, NonNegativeFloat

from climweigh.core.arrays import blocks, varies
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.least_squares import fit_line
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.inference.priors import Prior
from climweigh.inference.regression import WIDENING, Belief, Coefficients, Regression
from climweigh.methods.predictors import (
    Measured,
    member_covariance,
    require_distinct,
    scalar_predictors,
    with_variances,
)
from climweigh.validation.interface import Fit, Method
from climweigh.validation.training import Observation, Quantity, Training

BLOCK = 128  # cells of a map that are worked on at once


class RegressionAssumptions(Settings):
    """What is assumed of each predictor's regression on the target."""

    coefficients: dict[str, Coefficients] = Field({}, description="Priors, by predictor.")
    inadequacy: dict[str, NonNegativeFloat] = Field(
        {},
        description="By predictor, in its units: the SD by which the real world may depart from "
        "the models' line, beyond their own scatter.",
    )


class Bayes(RegressionAssumptions, Method):
    """The target predicts the observable, and Bayes' theorem turns that round."""

    name = "bayes"
    title = "Bayesian regression"
    cites = ("Renoult et al. 2020, Climate of the Past 16, 1715, doi:10.5194/cp-16-1715-2020",)
    of_target = ("prior", "coefficients")

    prior: Prior | None = Field(
        None,
        description=f"On the target. Default: normal, with the models' mean and {WIDENING} times "
        "their SD.",
    )

    def fit(self, training: Training) -> "BayesFit":
        return BayesFit(self, training)


class Lines:
    """The regression of every predictor on each cell of the target, and their joint likelihood."""

    def __init__(self, settings: RegressionAssumptions, training: Training) -> None:
        self.training, names = training, training.predictors
        if unknown := {*settings.coefficients, *settings.inadequacy} - set(names):
            name = min(unknown)
            raise ClimweighError(f"bayes names '{name}', no predictor. {suggest(name, names)}")
        runs, target = scalar_predictors(training), training.target.values
        x, y = training.averaging @ runs, training.averaging @ target
        training.require_models(3 * len(names))
        require_distinct(x)
        self.each = [
            Regression.fit(y, column, settings.coefficients.get(name))
            for name, column in zip(names, x.T, strict=True)
        ]
        self.inadequacy = np.array([settings.inadequacy.get(name, 0) for name in names])
        # Least squares, for the correlation of the scatter and for placing the grid.
        self.x_mean, self.y_mean = x.mean(axis=0), y.mean(axis=0)
        slopes = fit_line(y.T[:, None], x.T).slope  # (cell, predictor)
        self.slopes = np.where(varies(y)[:, None], slopes, 0)
        residual = (runs - self.x_mean)[:, None] - (target - self.y_mean)[..., None] * self.slopes
        means = np.tensordot(training.averaging, residual, 1)
        self.scatter = np.einsum("mci,mcj->cij", means, means) / (len(x) - 2)
        self.scatter += np.diag(1e-12 * x.var(axis=0))
        self.internal = member_covariance(training, residual)
        self.of_target = training.member_variance(target)[:, None] * self.slopes**2
        self._known: dict[tuple[bytes, ...], tuple[Array, Array]] = {}

    def roughly(self, observation: Observation) -> tuple[Array, Array]:
        """`precision` and `pull` of a Gaussian that is near the likelihood; see `Belief.grid`."""
        observed = Measured(observation, self.training)
        gain = np.linalg.solve(self._covariances(observed)[1], self.slopes[..., None])[..., 0]
        precision = (gain * self.slopes).sum(axis=-1)
        return precision, precision * self.y_mean + gain @ (observed.value - self.x_mean)

    def log_likelihood(self, grid: Array, observation: Observation) -> Array:
        """The log likelihood of each of the target's values (point, cell) on a grid."""
        observed = Measured(observation, self.training)
        further, total = self._covariances(observed)
        log, scores = np.zeros(grid.shape), []
        for i, line in enumerate(self.each):
            noise = {
                "error": observed.error[i],
                "dof": observed.dofs[i],
                "inadequacy": np.sqrt(further[:, i, i]),
            }
            log += line.log_likelihood(grid, observed.value[i], **noise)
            if len(self.each) > 1:
                scores.append(line.normal_score(grid, observed.value[i], **noise))
        if scores:
            sd = np.sqrt(np.diagonal(total, axis1=1, axis2=2))
            excess = np.linalg.inv(total / sd[:, :, None] / sd[:, None, :]) - np.eye(len(scores))
            log -= np.einsum("igc,cij,jgc->gc", scores, excess, scores) / 2
        return log

    def _covariances(self, observed: Measured) -> tuple[Array, Array]:
        """Two covariances (cell, predictor, predictor) of the observation about the lines.

        The first is what the real world has beyond the models' scatter. The second adds that
        scatter and the measurement error.
        """
        if observed.key not in self._known:
            stated = observed.variability**2 + self.of_target
            internal = with_variances(self.internal, stated, observed.stated)
            further = self.training.averaged_out * internal + np.diag(self.inadequacy**2)
            self._known[observed.key] = further, self.scatter + further + np.diag(observed.error**2)
        return self._known[observed.key]


class BayesFit(Fit):
    """The posterior of each cell of the target. One on which all models agree keeps that value."""

    def __init__(self, settings: Bayes, training: Training) -> None:
        self.training, target = training, training.target
        y = training.averaging @ target.values
        self.mean = y.mean(axis=0)
        self.varies = varies(y)
        self.blocks = []
        for cells in blocks(y.shape[1], BLOCK):
            part = Quantity(target.values[:, cells], target.area[cells], target.bounds)
            lines = Lines(settings, replace(training, target=part))
            sd = np.where(self.varies[cells], y[:, cells].std(axis=0, ddof=1), 1)
            self.blocks.append((lines, Belief.of(settings.prior, self.mean[cells], sd)))
        self.moments = self.blocks[0][1].moments(1)

    def predict(self, observation: Observation) -> Distribution:
        grids, logs = [], []
        for lines, belief in self.blocks:
            grids.append(grid := belief.grid(*lines.roughly(observation)))
            logs.append(belief.log_density(grid) + lines.log_likelihood(grid, observation))
        grid, log = np.hstack(grids), np.hstack(logs)
        posterior = Distribution.from_density(grid.T, np.exp(log - log.max(axis=0)).T)
        values = np.where(self.varies, grid, self.mean).T
        return Distribution(values, posterior.cumulative, self.moments).clip(
            self.training.target.bounds
        )

    def predictor_given(self, name: str, target: Array) -> Distribution:
        line = self.blocks[0][0].each[self.training.predictors.index(name)]
        return line.predictive(target)

    def parameters(self, observation: Observation | None) -> dict[str, float]:
        if len(self.mean) > 1:
            return {}
        return {
            f"{parameter} of {name}": value[0]
            for name, line in zip(self.training.predictors, self.blocks[0][0].each, strict=True)
            for parameter, value in line.means().items()
        }
