"""The emergent constraint: least squares of the target on the predictors, across models.

Each model is one point, the mean of its members. Given the predictors x, the target is

    y = a + b x + s sqrt(1 + h(x)) t

with s the residual SD, h the leverage of x and t Student's on n - p - 1 degrees of freedom (or
normal). This is averaged over the measurement error of x. The scatter of member means lacks some
of a single run's internal variability; that part, and no more, is added to s^2 (1 + h).

If some runs never cross, the line is fitted as in `methods.censored_normal`.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from climweigh.core.distribution import Distribution, finite_moments
from climweigh.core.errors import Unsuitable
from climweigh.core.types import Array
from climweigh.inference.draws import even_draws, for_scoring
from climweigh.methods.censored_normal import CensoredNormal
from climweigh.methods.predictors import Measured, require_distinct, scalar_predictors
from climweigh.validation.interface import Fit, Method
from climweigh.validation.training import Observation, Training

#: The most that the predictors' correlation with each other may inflate a slope's variance. Trends
#: over overlapping periods reach half of this, and still predict withheld models well.
MOST_INFLATION = 500


class OLS(Method):
    """A linear emergent constraint with its full predictive spread."""

    name = "ols"
    title = "least squares"
    plain_regression = True
    cites = ("Cox, Huntingford and Williamson 2018, Nature 553, doi:10.1038/nature25450",)

    errors: Literal["student", "gaussian"] = Field(
        "student", description="Gaussian errors ignore that the scatter is itself estimated."
    )

    @property
    def takes_censored_target(self) -> bool:
        return True

    def fit(self, training: Training) -> "LeastSquares | CensoredNormal":
        gaussian = self.errors == "gaussian"
        if training.target.is_censored:
            LeastSquares(training.capped(), gaussian=gaussian)  # refuses unusable predictors
            return CensoredNormal(training, gaussian=gaussian)
        return LeastSquares(training, gaussian=gaussian)


class LeastSquares(Fit):
    """The regression of each of the target's cells on the same predictors."""

    def __init__(self, training: Training, *, gaussian: bool) -> None:
        self.training = training
        self.runs = scalar_predictors(training)
        x, y = training.averaging @ self.runs, training.averaging @ training.target.values
        residual_dof = len(x) - x.shape[1] - 1
        training.require_models(x.shape[1] + 2)
        require_distinct(x)
        self.x_mean, self.y_mean = x.mean(axis=0), y.mean(axis=0)
        x, y = x - self.x_mean, y - self.y_mean
        spread = np.linalg.norm(x, axis=0)
        inverse = np.linalg.inv((x / spread).T @ (x / spread))
        if (inflation := inverse.diagonal()).max() > MOST_INFLATION:
            raise Unsuitable(
                f"the other predictors explain {1 - 1 / inflation.max():.2%} of "
                f"'{training.predictors[inflation.argmax()]}', so their slopes cannot be told apart"
            )
        self.precision = inverse / np.outer(spread, spread)
        self.slopes = self.precision @ x.T @ y
        self.variance = ((y - x @ self.slopes) ** 2).sum(axis=0) / residual_dof
        self.dof = np.inf if gaussian else residual_dof
        self._lacking: dict[tuple[bytes, ...], Array] = {}

    def predict_for_scoring(self, observation: Observation) -> Distribution:
        return self.predict(observation, for_scoring(len(self.variance)))

    def predict(self, observation: Observation, most_draws: int = 2**16) -> Distribution:
        observed = Measured(observation, self.training)
        x, lacking = observed.value[:, None], self.lacking(observed)
        if not observed.error.any():
            centre, scale = self._spread(x, lacking)
            prediction = Distribution.student(centre[:, 0], scale[:, 0], self.dof)
        else:
            dofs = [self.dof, *observed.dofs]
            draws = even_draws(int(np.clip(2**23 // len(lacking), 2**10, most_draws)), dofs)
            centre, scale = self._spread(x + observed.error[:, None] * draws[1:], lacking)
            moments = finite_moments(min(dofs))
            prediction = Distribution.from_draws(centre + scale * draws[0], moments)
        return prediction.clip(self.training.target.bounds)

    def parameters(self, observation: Observation | None) -> dict[str, float]:
        area = self.training.target.area
        slopes = zip(self.training.predictors, self.slopes, strict=True)
        return {
            "intercept": (self.y_mean - self.x_mean @ self.slopes) @ area,
            **{f"slope on {name}": slope @ area for name, slope in slopes},
            "residual SD": np.sqrt(self.variance @ area),
        }

    def line(self, x: Array) -> tuple[Array, Array]:
        """The fitted target (cell, draw) and the leverage (draw,) at predictors (p, draw)."""
        offset = x - self.x_mean[:, None]
        leverage = 1 / self.training.n_models + (offset * (self.precision @ offset)).sum(axis=0)
        return self.y_mean[:, None] + self.slopes.T @ offset, leverage

    def lacking(self, observed: Measured) -> Array:
        """The variance about the line that a single run has and the member means lack."""
        if observed.key not in self._lacking:
            own = ~observed.stated
            residual = self.training.target.values - self.runs[:, own] @ self.slopes[own]
            stated = observed.variability**2 @ self.slopes**2
            internal = self.training.member_variance(residual) + stated
            self._lacking[observed.key] = self.training.averaged_out * internal
        return self._lacking[observed.key]

    def _spread(self, x: Array, lacking: Array) -> tuple[Array, Array]:
        """The centre and scale (cell, draw) of the target, for exact predictors (p, draw)."""
        centre, leverage = self.line(x)
        return centre, np.sqrt(np.outer(self.variance, 1 + leverage) + lacking[:, None])
