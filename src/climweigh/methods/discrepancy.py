"""A regression that may not hold in the real world (Williamson and Sansom 2019).

The models give the reference posterior of y = b0 + b x + N(0, sigma). The real world has its own
coefficients, b + N(0, d), and its own scatter, |sigma + N(0, d_s)|. The discrepancies follow from
one judgement, the confidence c in the relationship. With z the normal quantile of (1 + c) / 2:

    var b + d^2 = (b / z)^2                      the real slope lies between 0 and 2 b
    var b0 + d0^2 = ((mean - b0) / z)^2          and the intercept as near, to the target's mean
    P(real scatter < sd) = (1 + c) / 2

each with d = 0 if the posterior is already wider. They are correlated as the coefficients are.
The rule for d0 depends on where x has its zero. It is used if `mean` is given; otherwise the line's
level at the models' centre is widened in the same proportion as its slopes.
"""

import numpy as np
import scipy
from pydantic import Field, PositiveFloat

from climweigh.core.distribution import Distribution, finite_moments
from climweigh.core.types import Array
from climweigh.inference.draws import even_draws, for_scoring, student_scales
from climweigh.methods.ols import LeastSquares
from climweigh.methods.predictors import Measured
from climweigh.validation.interface import Fit, Method
from climweigh.validation.training import Observation, Training

SMOOTH = 4096  # draws in the mixture of normals that gives a smooth density


class Discrepancy(Method):
    """An emergent constraint, widened by the doubt that it holds outside the models."""

    name = "discrepancy"
    title = "regression with discrepancy"
    cites = ("Williamson and Sansom 2019, BAMS 100, arXiv:1905.01241",)
    of_target = ("mean", "sd")

    confidence: float = Field(
        0.9, gt=0, le=1, description="That the relationship is real. At 1 the method is `ols`."
    )
    mean: float | None = Field(None, description="Your estimate of the target, unconstrained.")
    sd: PositiveFloat | None = Field(None, description="Its SD. Default: that of the models.")

    def fit(self, training: Training) -> "DiscrepancyFit":
        training.require_models(len(training.predictors) + 4)
        return DiscrepancyFit(self, training)


class DiscrepancyFit(Fit):
    """The reference regression of each of the target's cells, and its discrepancies."""

    def __init__(self, settings: Discrepancy, training: Training) -> None:
        self.training, self._inflations = training, dict[int, Array]()
        self.reference = line = LeastSquares(training, gaussian=False)
        z = scipy.special.ndtri((1 + settings.confidence) / 2)
        expected = line.variance * line.dof / (line.dof - 2)  # the posterior mean of sigma^2
        # The coefficients are the line's value at `origin`, and the slopes.
        self.origin = line.x_mean * (settings.mean is None)
        intercept, leverage = line.line(self.origin[:, None])
        cross = line.precision @ (self.origin - line.x_mean)
        unscaled = np.block([[leverage, cross], [cross[:, None], line.precision]])
        relative = np.diag(unscaled)[:, None]
        self.correlation = unscaled / np.sqrt(relative * relative.T)
        slopes = np.maximum((line.slopes / z) ** 2 - relative[1:] * expected, 0)
        if settings.mean is None:
            level = leverage * (slopes / relative[1:]).mean(axis=0)
        else:
            level = np.maximum(((settings.mean - intercept.T) / z) ** 2 - leverage * expected, 0)
        self.of_coefficients = np.sqrt(np.vstack([level, slopes]))  # (1 + p, cell)
        ceiling = settings.sd or (training.averaging @ training.target.values).std(axis=0, ddof=1)
        self.of_scatter = _scatter_discrepancy(expected, line.dof, ceiling, settings.confidence)

    def predict_for_scoring(self, observation: Observation) -> Distribution:
        return self.predict(observation, coarse=True)

    def predict(self, observation: Observation, *, coarse: bool = False) -> Distribution:
        line, observed = self.reference, Measured(observation, self.training)
        cells, exact = len(line.variance), not observed.error.any()
        count = np.clip(2**20 // cells, 2**8, 2**13) * (1 if exact else 8)
        count = min(count, for_scoring(cells)) if coarse and not exact else count
        dofs = [] if exact else observed.dofs
        noise, size, shift, *errors = even_draws(int(count), [np.inf] * 3 + dofs)
        x = observed.value[:, None] + observed.error[:, None] * np.array(errors or 0)
        centre, leverage = line.line(x)
        terms = np.vstack([np.ones(x.shape[1]), x - self.origin[:, None]])
        sds = self.of_coefficients
        doubt = np.einsum(
            "ic,jc,ij,id,jd->cd",
            sds,
            sds,
            self.correlation,
            terms,
            terms,
            optimize=not exact and (cells > 1 or not coarse),
        )
        if len(size) not in self._inflations:  # these draws depend on nothing but their number
            self._inflations[len(size)] = student_scales(size, line.dof)
        inflation = self._inflations[len(size)]
        scatter = np.outer(np.sqrt(line.variance), inflation) + np.outer(self.of_scatter, shift)
        sampled = line.variance[:, None] * leverage + line.lacking(observed)[:, None]
        variance = sampled * inflation**2 + np.maximum(doubt, 0) + scatter**2
        moments = finite_moments(min([line.dof, *dofs]))
        prediction = Distribution.from_draws(centre + np.sqrt(variance) * noise, moments)
        if cells == 1 and not (exact or coarse) and variance.all():
            prediction = _smoothed(prediction, centre[0, :SMOOTH], np.sqrt(variance[0, :SMOOTH]))
        return prediction.clip(self.training.target.bounds)

    def parameters(self, observation: Observation | None) -> dict[str, float]:
        names = ["intercept", *(f"slope on {name}" for name in self.training.predictors), "scatter"]
        return {
            f"discrepancy of the {name}": float(sd @ self.training.target.area)
            for name, sd in zip(names, [*self.of_coefficients, self.of_scatter], strict=True)
        }


def _smoothed(drawn: Distribution, centres: Array, sds: Array) -> Distribution:
    """The same knots, with the probabilities of the mixture that the draws came from."""
    total = scipy.special.ndtr((drawn.values[..., None] - centres) / sds).sum(axis=-1)
    total -= total[:, :1]
    return Distribution(drawn.values, total / total[:, -1:], drawn.moments)


def _scatter_discrepancy(
    expected: Array, dof: float, ceiling: Array | float, confidence: float
) -> Array:
    """The discrepancy d_s of the scatter, found by bisection.

    The real scatter is taken as a folded normal, which starts from the mean and the SD of sigma's
    posterior.
    """
    gammas = scipy.special.gammaln([(dof - 1) / 2, dof / 2])
    mean = np.sqrt(expected * (dof - 2) / 2) * np.exp(gammas[0] - gammas[1])
    own = np.sqrt(np.maximum(expected - mean**2, 0))
    low, high = own, np.maximum(own, 2 * ceiling) + 1e-150
    for _ in range(30):
        sd = (low + high) / 2
        within = scipy.special.ndtr((ceiling - mean) / sd) - scipy.special.ndtr(
            -(ceiling + mean) / sd
        )
        narrow = 1 - within < (1 - confidence) / 2
        low, high = np.where(narrow, sd, low), np.where(narrow, high, sd)
    return np.asarray(np.sqrt(low**2 - own**2))
