"""Integrating over uncertain inputs of any distribution.

An input is tabulated against its normal score z, on which every distribution is the standard
normal and the trapezoid rule converges quickly.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.inference.inputs import Input, draw, positive
from climweigh.inference.likelihood import log_normal
from climweigh.inference.priors import Prior

DRAWS = 2**18  # behind an input that is a formula
SCORES = np.linspace(-7, 7, 1401)
REACH = 5.0  # of the nodes, in z


@dataclass(frozen=True)
class Spread:
    """The distribution of one input.

    >>> round(float(Spread.of("normal(1, 3) + normal(0, 4)").cdf(6)), 3)
    0.841
    """

    name: str
    values: Array  #: at `SCORES`
    exact: Prior | None = None

    @classmethod
    def of(
        cls, given: Input, name: str = "input", terms: Mapping[str, Input] | None = None
    ) -> "Spread":
        """From a number, a distribution or a formula."""
        if isinstance(given, Prior):
            return cls(name, given.quantile(scipy.special.ndtr(SCORES)), given)
        if isinstance(given, str):
            return cls.from_draws(draw({name: given}, terms or {}, DRAWS)[name], name)
        return cls(name, np.full(SCORES.shape, float(given)))

    @classmethod
    def from_draws(cls, draws: Array, name: str = "input") -> "Spread":
        """A smooth curve through some of the sample's quantiles, continued as a normal's."""
        scores = np.linspace(-3.6, 3.6, 19)
        knots = np.sort(draws)[(scipy.special.ndtr(scores) * len(draws)).astype(int)]
        curve = scipy.interpolate.PchipInterpolator(scores, knots)
        inside = SCORES.clip(scores[0], scores[-1])
        slopes = np.diff(knots)[np.where(SCORES < 0, 0, -1)] / (scores[1] - scores[0])
        return cls(name, curve(inside) + slopes * (SCORES - inside))

    @property
    def fixed(self) -> bool:
        """Whether it is known exactly."""
        return bool(self.values[0] == self.values[-1])

    def at(self, score: ArrayLike) -> Array:
        """The values at these normal scores; 0 gives the median."""
        return np.asarray(np.interp(np.asarray(score), SCORES, self.values))

    def scores(self, step: float) -> Array:
        """Evenly spaced normal scores to integrate over; one, if the input is fixed."""
        return np.zeros(1) if self.fixed else np.linspace(-REACH, REACH, int(2 * REACH / step) + 1)

    def nodes(self, step: float) -> tuple[Array, Array]:
        """Values, and weights that sum to 1."""
        weights = np.exp(-(self.scores(step) ** 2) / 2)
        return self.at(self.scores(step)), weights / weights.sum()

    def cdf(self, x: ArrayLike) -> Array:
        """The probability of `x` or less."""
        return np.asarray(np.interp(np.asarray(x), self.values, scipy.special.ndtr(SCORES)))

    def log_density(self, x: ArrayLike) -> Array:
        """The log density, which is also the log likelihood of an estimate with this error."""
        if self.exact:
            return self.exact.log_density(x)
        if self.fixed:
            raise ClimweighError(
                f"{self.name} is an observation, so it needs an error. Write, say, "
                f"{{loc: {self.values[0]:g}, scale: 0.1}}."
            )
        slope = np.maximum(np.gradient(self.values, SCORES), 1e-300)
        log = log_normal(SCORES, 0, 1) - np.log(slope)
        return np.asarray(np.interp(np.asarray(x), self.values, log, -np.inf, -np.inf))

    def require_positive(self) -> "Spread":
        """The same, as that of a quantity that must be positive."""
        return Spread(self.name, positive(self.name, self.values, np.exp(-(SCORES**2) / 2)))
