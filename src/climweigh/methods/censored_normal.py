"""A line through runs of which some lie beyond the end of the record (Tobin 1958).

The target is normal about a line in the predictors. A run that crosses counts by its density, and
one that does not by the probability beyond the end. The likelihood is maximised over single runs,
with one vote per model, so the scatter holds internal variability already. The prediction is

    y = a + b x + sqrt((s^2 + v(x)) m / (m - p - 1)) t

with s the fitted scatter, v the variance of the line at x, m the votes of the runs that cross, and
t Student's on m - p - 1 degrees of freedom. What lies beyond the end is "never". With one run per
model and none censored, this is the prediction of least squares.
"""

import numpy as np
import scipy

from climweigh.core.distribution import Distribution
from climweigh.core.errors import Unsuitable
from climweigh.core.outcome import Finding
from climweigh.core.types import Array
from climweigh.inference.draws import even_draws, for_scoring
from climweigh.methods.predictors import Measured, scalar_predictors
from climweigh.validation.findings import CensoredFit
from climweigh.validation.interface import Fit
from climweigh.validation.training import Observation, Training

MOST_STEPS = 60  # of Newton's method, which usually needs about six
DRAWS = 2**16


class CensoredNormal(Fit):
    """The regression of a target that is one number, and is infinite in some runs."""

    def __init__(self, training: Training, *, gaussian: bool) -> None:
        self.training, self.end = training, training.target.censored_at
        x, y = scalar_predictors(training), training.target.values[:, 0]
        crosses, votes = np.isfinite(y), training.votes * training.n_models
        crossing, fewest = votes[crosses].sum(), x.shape[1] + 2
        if crossing < fewest - 1e-9:
            raise Unsuitable(f"it needs {fewest} models or more that cross, and has {crossing:.2g}")
        spare = crossing - x.shape[1] - 1
        self.inflation, self.dof = crossing / spare, np.inf if gaussian else spare
        self.x_mean, self.x_sd = x.mean(axis=0), x.std(axis=0)
        y = np.minimum(y, self.end) - self.end
        unit = np.abs(y).max() or 1.0
        found, covariance = _most_likely(self._design(x), y / unit, crosses, votes)
        self.scatter = unit / found[-1]
        self.coefficients = found[:-1] * self.scatter
        change = self.scatter * np.column_stack([np.eye(len(found) - 1), -found[:-1] / found[-1]])
        self.covariance = change @ covariance @ change.T  #: of the coefficients

    def predict_for_scoring(self, observation: Observation) -> Distribution:
        return self.predict(observation, for_scoring())

    def predict(self, observation: Observation, count: int = DRAWS) -> Distribution:
        observed, training = Measured(observation, self.training), self.training
        excess = [training.excess_variance(name, observation[name]) for name in training.predictors]
        lacking = np.maximum(np.hstack(excess), 0) @ self._slopes**2
        if observed.error.any():
            draws = even_draws(count, [self.dof, *observed.dofs])
            centre, scale = self._spread(observed.value + observed.error * draws[1:].T, lacking)
            prediction = Distribution.from_draws((centre + scale * draws[0])[None])
        else:
            prediction = Distribution.student(
                *self._spread(observed.value[None], lacking), self.dof
            )
        return prediction.clip(training.target.bounds).censor(self.end)

    def parameters(self, observation: Observation | None) -> dict[str, float]:
        slopes = zip(self.training.predictors, self._slopes, strict=True)
        return {
            "intercept": self.end + self.coefficients[0] - self.x_mean @ self._slopes,
            **{f"slope on {name}": slope for name, slope in slopes},
            "residual SD": self.scatter * self.inflation**0.5,
        }

    def findings(self, observation: Observation | None) -> list[Finding]:
        return [CensoredFit(self.end)]

    @property
    def _slopes(self) -> Array:
        return np.asarray(self.coefficients[1:] / self.x_sd)

    def _design(self, x: Array) -> Array:
        return np.column_stack([np.ones(len(x)), (x - self.x_mean) / self.x_sd])

    def _spread(self, x: Array, lacking: float) -> tuple[Array, Array]:
        """The centre and scale of the target at exact predictors (draw, p)."""
        design = self._design(x)
        variance = self.scatter**2 + ((design @ self.covariance) * design).sum(axis=1)
        return self.end + design @ self.coefficients, np.sqrt(variance * self.inflation + lacking)


def _most_likely(design: Array, y: Array, crosses: Array, votes: Array) -> tuple[Array, Array]:
    """The most likely parameters (b / s, 1 / s) for coefficients b, and their covariance.

    In these terms the log-likelihood is concave (Olsen 1978), so it has one maximum at most.
    """
    rows, count = np.column_stack([design, -y]), votes[crosses].sum()
    found = np.append(np.zeros(design.shape[1]), 1.0)
    for _ in range(MOST_STEPS):
        z = rows @ found  # by how many SDs the line lies above each run, or above the end
        hazard = np.sqrt(2 / np.pi) / scipy.special.erfcx(-z / np.sqrt(2))
        gradient = (votes * np.where(crosses, -z, hazard)) @ rows
        information = (rows.T * votes * np.where(crosses, 1, hazard * (z + hazard))) @ rows
        gradient[-1] += count / found[-1]
        information[-1, -1] += count / found[-1] ** 2
        if np.linalg.cond(information) > 1e13:
            break
        step = np.linalg.solve(information, gradient)
        if (gain := gradient @ step) < 1e-16:
            return found, np.linalg.inv(information)
        found = found + step / max(1, 2 * -step[-1] / found[-1], (gain / count) ** 0.5)
    raise Unsuitable("the runs that cross do not settle a line and the scatter about it")
