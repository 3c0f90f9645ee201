"""Priors and uncertain inputs: any scipy distribution, truncated if wished."""

import math
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike
from pydantic import Field, model_validator

from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.core.uncertain import Uncertain


class Prior(Settings):
    """A distribution of one parameter.

    >>> cauchy = Prior(distribution="cauchy", loc=2.5, scale=3, lower=0)
    >>> cauchy.quantile([0.05, 0.5, 0.95]).round(1).tolist()
    [0.5, 3.9, 28.9]
    """

    distribution: str = Field(
        "norm",
        description="A continuous distribution of `scipy.stats`, or `flat` for the improper "
        "density x^`power`. A `uniform` may be given by `lower` and `upper` alone.",
    )
    loc: float = Field(0.0, description="scipy's `loc`: a normal's mean, a uniform's lower end.")
    scale: float = Field(1.0, description="scipy's `scale`: a normal's SD, a uniform's width.")
    shape: dict[str, float] = Field({}, description="scipy's shape parameters, such as `{a: 2}`.")
    power: float = Field(0.0, description="For `flat`: 0 is uniform in x, -2 uniform in 1/x.")
    lower: float | None = Field(None, description="Truncate below this value.")
    upper: float | None = Field(None, description="Truncate above this value.")

    @model_validator(mode="before")
    @classmethod
    def _has_a_shape(cls, given: Any) -> Any:
        if isinstance(given, dict) and given and given.keys() <= {"loc", "lower", "upper"}:
            raise ValueError(
                "give its `scale` (a normal's SD) or its `distribution`, such as `uniform`. An "
                "exact input is a plain number."
            )
        return given

    @model_validator(mode="after")
    def _is_a_distribution(self) -> Self:
        if self.scale <= 0:
            raise ValueError(f"scale is {self.scale:g}, but a standard deviation must be positive.")
        if self.cuts[0] >= self.cuts[1]:
            raise ValueError(f"lower ({self.lower:g}) must be less than upper ({self.upper:g}).")
        if self.proper and self.power:
            raise ValueError("`power` needs `distribution: flat`.")
        if not self.proper and (self.shape or (self.loc, self.scale) != (0, 1)):
            raise ValueError("`flat` takes only `power`, `lower` and `upper`.")
        if self._between_cuts and not all(map(math.isfinite, self.cuts)):
            raise ValueError("`uniform` needs both `lower` and `upper`, or `loc` and `scale`.")
        return self

    @property
    def proper(self) -> bool:
        """Whether the density integrates to 1, as evidence requires."""
        return self.distribution != "flat"

    @property
    def cuts(self) -> tuple[float, float]:
        """Where it is truncated; infinite where it is not."""
        lower = -math.inf if self.lower is None else self.lower
        return lower, math.inf if self.upper is None else self.upper

    @property
    def uncertain(self) -> Uncertain | None:
        """The same as a value with an error, if it is a normal or Student's t without cuts."""
        if self.cuts != (-math.inf, math.inf):
            return None
        if self.distribution == "norm" and not self.shape:
            return Uncertain(np.asarray(self.loc), self.scale)
        if self.distribution == "t" and self.shape.keys() == {"df"} and self.shape["df"] > 0:
            return Uncertain(np.asarray(self.loc), self.scale, self.shape["df"])
        return None

    @property
    def _between_cuts(self) -> bool:
        """Whether it is a uniform that is given by its ends, in place of `loc` and `scale`."""
        cut = (self.lower, self.upper) != (None, None)
        return self.distribution == "uniform" and (self.loc, self.scale) == (0, 1) and cut

    @property
    def support(self) -> tuple[float, float]:
        """Where the density ends, by a cut or by the distribution's own nature."""
        low, high = (
            self._truncated()[0].support() if self.proper and not self.uncertain else self.cuts
        )
        return max(float(low), self.cuts[0]), min(float(high), self.cuts[1])

    def log_density(self, x: ArrayLike) -> Array:
        """The log density, normalised over the truncated range."""
        x = np.asarray(x, float)
        if uncertain := self.uncertain:
            return uncertain.log_density(x)
        if self.proper:
            frozen, low, high = self._truncated()
            log = frozen.logpdf(x) - np.log(high - low)
        else:
            log = scipy.special.xlogy(self.power, np.abs(x))
        return np.where((x >= self.cuts[0]) & (x <= self.cuts[1]), log, -np.inf)

    def log_on(self, axis: Array) -> Array:
        """The log density on a grid's axis, for the trapezoid rule.

        Where it is infinite at an end, as a beta's can be, the end's cell keeps its probability.
        """
        x = axis.ravel()
        log = self.log_density(x)
        for end, inner in (0, 1), (-1, -2):
            if self.proper and len(x) > 1 and log[end] == np.inf:
                frozen, low, high = self._truncated()
                mean = np.diff(frozen.cdf(x[[end, inner]]))[0] / (x[inner] - x[end]) / (high - low)
                log[end] = np.log(max(2 * mean - np.exp(log[inner]), mean))
        return log.reshape(axis.shape)

    def quantile(self, probability: ArrayLike) -> Array:
        """Quantiles. Of uniform random numbers, they are draws."""
        if not self.proper:
            raise ClimweighError("A flat prior is improper: it has no quantiles. Use `uniform`.")
        if uncertain := self.uncertain:
            return uncertain.quantile(probability)
        frozen, low, high = self._truncated()
        return np.asarray(frozen.ppf(low + (high - low) * np.asarray(probability)))

    def _truncated(self) -> tuple[Any, float, float]:
        """The scipy distribution, and its cumulative probability at the two cuts."""
        known = {
            name: family
            for name, family in vars(scipy.stats).items()
            if isinstance(family, scipy.stats.rv_continuous)
        }
        name = self.distribution
        if name not in known:
            hint = suggest(name, known)
            raise ClimweighError(f"scipy has no continuous distribution '{name}'. {hint}")
        shapes = (known[name].shapes or "").replace(",", " ").split()
        if set(shapes) != set(self.shape):
            raise ClimweighError(f"'{name}' needs `shape` keys {shapes}, not {list(self.shape)}.")
        start, end = self.cuts
        loc, scale = (start, end - start) if self._between_cuts else (self.loc, self.scale)
        frozen = known[name](**self.shape, loc=loc, scale=scale)
        low, high = frozen.cdf(self.cuts)
        if not high > low:
            raise ClimweighError(
                f"'{name}' with shape {self.shape} has no probability between {self.cuts[0]:g} "
                f"and {self.cuts[1]:g}. Check its parameters, `lower` and `upper`."
            )
        return frozen, low, high
