"""A value with an error: the one type behind observations, stated estimates and their like."""

import math
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike

from climweigh.core.distribution import standard_quantiles
from climweigh.core.types import Array


@dataclass(frozen=True)
class Uncertain:
    """A number or an array, with a normal error or one that follows Student's t.

    >>> cooling = Uncertain.from_half_width(-2.2, 0.7, level=0.9)
    >>> cooling.quantile([0.05, 0.95]).round(9).tolist()
    [-2.9, -1.5]
    """

    value: Array
    error: float | Array = 0.0  #: a standard deviation, or the scale of Student's t
    dof: float = math.inf  #: degrees of freedom; infinite for a normal error

    @classmethod
    def from_half_width(
        cls, value: ArrayLike, half_width: float, *, level: float = 0.95, dof: float = math.inf
    ) -> "Uncertain":
        """From a central range, value ± half_width, that holds the probability `level`."""
        error = half_width / standard_quantiles((1 + level) / 2, dof)
        return Uncertain(np.asarray(value, float), float(error), dof)

    def quantile(self, level: ArrayLike) -> Array:
        """The value below which the truth lies with this probability."""
        standard = standard_quantiles(level, self.dof)
        if math.isfinite(self.dof):  # SciPy's versions disagree on Student's t at 0 and 1
            ends = [np.equal(level, 0), np.equal(level, 1)]
            standard = np.select(ends, [-np.inf, np.inf], standard)
        return np.asarray(self.value + self.error * standard)

    def score(self, truth: ArrayLike) -> Array:
        """How far these values lie above the value, in units of the error."""
        return np.asarray((np.asarray(truth) - self.value) / self.error)

    def log_density(self, truth: ArrayLike) -> Array:
        """The log of the normalised density at these values. The error must be positive."""
        squared = np.square(self.score(truth))
        if math.isinf(self.dof):
            return np.asarray(-squared / 2 - np.log(self.error * math.sqrt(2 * math.pi)))
        constant = np.log(self.error * math.sqrt(self.dof)) + scipy.special.betaln(
            0.5, self.dof / 2
        )
        return np.asarray(-(self.dof + 1) / 2 * np.log1p(squared / self.dof) - constant)
