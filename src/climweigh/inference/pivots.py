"""An observed quantity as a pivot z(x), which is standard normal at the true x.

Its likelihood is exp(-z^2 / 2), its noninformative prior dz/dx, and its density their product.
Confusing the first with the last changes the prior unnoticed.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy

from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array


class Pivot(ABC):
    """What was observed of one quantity."""

    @abstractmethod
    def z(self, x: Array) -> Array:
        """The pivot."""

    @abstractmethod
    def slope(self, x: Array) -> Array:
        """|dz/dx|."""

    @abstractmethod
    def redrawn(self, truth: float, noise: Array) -> Self:
        """What would be observed of this truth, given two standard normal errors (2, ...)."""

    def density(self, x: Array) -> Array:
        """The density that a paper would publish."""
        return np.asarray(np.exp(-0.5 * self.z(x) ** 2) * self.slope(x) / np.sqrt(2 * np.pi))


@dataclass(frozen=True)
class Normal(Pivot):
    """An additive error."""

    mean: float | Array
    sd: float

    def z(self, x: Array) -> Array:
        return (x - self.mean) / self.sd

    def slope(self, x: Array) -> Array:
        return np.full(np.shape(x), 1 / self.sd)

    def redrawn(self, truth: float, noise: Array) -> Self:
        return replace(self, mean=truth + self.sd * noise[0])


@dataclass(frozen=True)
class Lognormal(Pivot):
    """ln(x + shift) has a normal error."""

    median: float | Array  #: of x
    log_sd: float
    shift: float = 0.0

    def z(self, x: Array) -> Array:
        return np.asarray(
            (np.log(self._lifted(x)) - np.log(self.median + self.shift)) / self.log_sd
        )

    def slope(self, x: Array) -> Array:
        return 1 / (self._lifted(x) * self.log_sd)

    def redrawn(self, truth: float, noise: Array) -> Self:
        median = (truth + self.shift) * np.exp(self.log_sd * noise[0]) - self.shift
        return replace(self, median=median)

    def _lifted(self, x: Array) -> Array:
        return np.maximum(x + self.shift, 1e-30)


@dataclass(frozen=True)
class Ratio(Pivot):
    """Fieller's pivot for a ratio of two normals: the true denominator is profiled out."""

    top: float | Array
    top_sd: float
    bottom: float | Array
    bottom_sd: float

    def z(self, x: Array) -> Array:
        return (x * self.bottom - self.top) / self._spread(x)

    def slope(self, x: Array) -> Array:
        rise = self.bottom * self.top_sd**2 + x * (self.top * self.bottom_sd**2)
        return np.asarray(np.abs(rise) / self._spread(x) ** 3)

    def redrawn(self, truth: float, noise: Array) -> Self:
        top = truth * self.bottom + self.top_sd * noise[0]
        return replace(self, top=top, bottom=self.bottom + self.bottom_sd * noise[1])

    def _spread(self, x: Array) -> Array:
        return np.hypot(self.top_sd, x * self.bottom_sd)


@dataclass(frozen=True)
class Recovered:
    """A likelihood recovered from a density."""

    pivot: Lognormal
    error: float  #: the fit's largest error, as a share of the density's peak


def recover_likelihood(x: Array, density: Array) -> Recovered:
    """Bayes' theorem in reverse (Lewis 2014): fit a family whose noninformative prior is known.

    The family is the shifted lognormal, fitted by least squares to a density of any scale.
    """
    if len(x) < 5 or not (np.diff(x) > 0).all() or not (density >= 0).all() or not density.any():
        raise ClimweighError(
            "A density needs at least 5 points, at ascending values, none missing or negative."
        )
    low, middle, high = Distribution.from_density(x, density).quantile([0.16, 0.5, 0.84])
    width, density = (high - low) / 2, density / np.trapezoid(density, x)

    def family(fit: Array) -> Lognormal:
        median, spread, log_sd = middle + width * fit[0], width * np.exp(fit[1]), fit[2]
        return Lognormal(median, log_sd, spread / log_sd - median)

    def misfit(fit: Array) -> Array:
        fitted = family(fit).density(x)
        return np.asarray((fitted / np.trapezoid(fitted, x) - density) / density.max())

    bounds = [-3, -3, 1e-3], [3, 3, 3]
    best = scipy.optimize.least_squares(misfit, [0, 0, 0.2], bounds=bounds)
    return Recovered(family(best.x), float(np.abs(best.fun).max()))
