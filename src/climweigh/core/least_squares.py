"""Means and least-squares lines along the last axis. NaN marks a missing value."""

from dataclasses import dataclass

import numpy as np

from climweigh.core.types import Array


def mean(series: Array) -> Array:
    """The mean of the years that are there, summed in double precision; NaN if there are none."""
    if series.shape[-1] and np.isfinite(total := series.sum(axis=-1, dtype=float)).all():
        return np.asarray(total / series.shape[-1])
    return quotient(np.nansum(series, axis=-1, dtype=float), np.isfinite(series).sum(axis=-1))


@dataclass(frozen=True)
class FittedLine:
    """A least-squares line."""

    slope: Array
    intercept: Array
    x: Array  #: less its mean, as is `y`
    y: Array

    @property
    def residuals(self) -> Array:
        """Each point's departure from the line."""
        return self.y - self.slope[..., None] * self.x


def fit_line(x: Array, y: Array) -> FittedLine:
    """The least-squares line of y on x, through the points where both are there."""
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        x, y = np.where(np.isfinite(y), x, np.nan), np.where(np.isfinite(x), y, np.nan)
    x_mean, y_mean = mean(x), mean(y)
    x, y = x - x_mean[..., None], y - y_mean[..., None]
    slope = quotient(mean(x * y), mean(x * x))
    return FittedLine(slope, y_mean - slope * x_mean, x, y)


def quotient(top: Array, bottom: Array) -> Array:
    """One divided by the other, or NaN where the divisor is not positive."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))
