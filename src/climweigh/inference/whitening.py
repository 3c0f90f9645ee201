"""Whitening by the leading EOFs of a covariance, and the likelihood of what is left."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array

#: How the covariance's own sampling error is allowed for.
Law = Literal["hotelling", "student", "gaussian"]


def whitener(covariance: Array, truncation: int | None = None) -> Array:
    """P (EOF, output), such that P x has unit covariance. By default, every EOF is kept.

    >>> np.abs(whitener(np.diag([1.0, 4.0, 0.0]))).tolist()
    [[0.0, 0.5, 0.0], [1.0, 0.0, 0.0]]
    """
    variances, patterns = np.linalg.eigh(covariance)
    variances, patterns = variances[::-1], patterns[:, ::-1]
    if variances[0] <= 0 or variances[-1] < -1e-4 * variances[0]:
        raise ClimweighError("its covariance is zero or has a negative eigenvalue. Check it.")
    rank = int((variances > 1e-10 * variances[0]).sum())
    if truncation and truncation > rank:
        raise ClimweighError(
            f"a truncation of {truncation} is above the rank of its covariance, {rank}. Keep "
            f"{rank} EOFs or fewer. (A baseline that spans all the values removes one.)"
        )
    kept = slice(truncation or rank)
    return np.asarray((patterns[:, kept] / np.sqrt(variances[kept])).T)


@dataclass(frozen=True)
class Misfit:
    """The distribution of r^2, the squared length of a whitened residual.

    With a covariance estimated from `dof` segments, r^2 is Hotelling's T^2. `student` takes
    r^2 / size as F(size, dof) instead, which is narrower unless the segments are many.
    """

    size: int
    dof: float = np.inf
    law: Law = "hotelling"

    def log_likelihood(self, squares: Array) -> Array:
        """The log density of the residual vector, less its value at a perfect fit."""
        if np.isinf(self._freedom):
            return -0.5 * squares
        return np.asarray(-(self._freedom + self.size) / 2 * np.log1p(squares / self.dof))

    @property
    def log_peak(self) -> float:
        """The log density at a perfect fit."""
        if np.isinf(self._freedom):
            return -self.size / 2 * math.log(2 * math.pi)
        gammas = math.lgamma((self._freedom + self.size) / 2) - math.lgamma(self._freedom / 2)
        return gammas - self.size / 2 * math.log(self.dof * math.pi)

    def p_value(self, squares: float) -> float:
        """The probability of a misfit at least as large."""
        if np.isinf(self._freedom):
            return float(scipy.special.chdtrc(self.size, squares))
        ratio = squares / self.size * self._freedom / self.dof
        return float(scipy.special.fdtrc(self.size, self._freedom, ratio))

    @property
    def _freedom(self) -> float:
        if self.law == "gaussian":
            return np.inf
        return max(self.dof - self.size + 1, 1) if self.law == "hotelling" else self.dof
