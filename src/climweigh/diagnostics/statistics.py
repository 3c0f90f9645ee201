"""Statistics of annual series. Years run along the last axis; NaN marks a missing one."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from climweigh.core.types import Array

Estimator = Literal["acf", "pearson"]


def mean(series: Array) -> Array:
    """The mean of the years that are there, summed in double precision; NaN if there are none."""
    if series.shape[-1] and np.isfinite(total := series.sum(axis=-1, dtype=float)).all():
        return np.asarray(total / series.shape[-1])
    return _ratio(np.nansum(series, axis=-1, dtype=float), np.isfinite(series).sum(axis=-1))


@dataclass(frozen=True)
class Line:
    """A least-squares line."""

    slope: Array
    intercept: Array
    residuals: Array


def fit_line(x: Array, y: Array) -> Line:
    """The least-squares line of y on x, through the points where both are there."""
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        x, y = np.where(np.isfinite(y), x, np.nan), np.where(np.isfinite(x), y, np.nan)
    x_mean, y_mean = mean(x), mean(y)
    x, y = x - x_mean[..., None], y - y_mean[..., None]
    slope = _ratio(mean(x * y), mean(x * x))
    return Line(slope, y_mean - slope * x_mean, y - slope[..., None] * x)


def trend(series: Array) -> Array:
    """The least-squares slope, per year.

    >>> float(trend(np.array([0.0, 2.0, np.nan, 6.0])).round(9))
    2.0
    """
    return fit_line(np.arange(series.shape[-1], dtype=float), series).slope


def anomalies(series: Array, *, detrend: bool) -> Array:
    """Departures from the mean, or from the least-squares line."""
    if detrend:
        return fit_line(np.arange(series.shape[-1], dtype=float), series).residuals
    return np.asarray(series - mean(series)[..., None])


def standard_deviation(anomaly: Array, *, ddof: int) -> Array:
    """The SD of anomalies, with the divisor n - ddof."""
    return np.sqrt(_ratio(np.nansum(anomaly**2, axis=-1), np.isfinite(anomaly).sum(-1) - ddof))


def autocorrelation(anomaly: Array, *, lag: int = 1, estimator: Estimator = "acf") -> Array:
    """`acf` is sum(x[t] x[t+lag]) / sum(x[t]^2); `pearson` correlates the two shifted series."""
    early, late = anomaly[..., :-lag], anomaly[..., lag:]
    if estimator == "acf":
        return _ratio(np.nansum(early * late, axis=-1), np.nansum(anomaly**2, axis=-1))
    early, late = (anomalies(x + 0 * y, detrend=False) for x, y in ((early, late), (late, early)))
    return _ratio(mean(early * late), np.sqrt(mean(early**2) * mean(late**2)))


def psi(anomaly: Array, *, lag: int = 1, estimator: Estimator = "acf") -> Array:
    """SD / sqrt(-ln(a) / lag), with a the autocorrelation (Cox et al. 2018).

    The SD's divisor is n with `acf`, as in ESMValTool, and n - 1 with `pearson`, which is closer to
    the paper's own values. psi is NaN where a is not between 0 and 1.
    """
    a = autocorrelation(anomaly, lag=lag, estimator=estimator)
    decay = -np.log(np.where((a > 0) & (a < 1), a, np.nan)) / lag
    return np.asarray(standard_deviation(anomaly, ddof=int(estimator == "pearson")) / decay**0.5)


def gregory_ecs(warming: Array, imbalance: Array) -> Array:
    """ECS in K from abrupt-4xCO2 anomalies: half the warming at which their line reaches balance.

    >>> float(gregory_ecs(np.array([1.0, 3.0]), np.array([6.0, 3.6])).round(9))
    3.0
    """
    line = fit_line(warming, imbalance)
    return _ratio(line.intercept, -2 * line.slope)


def _ratio(top: Array, bottom: Array) -> Array:
    """NaN unless the divisor is positive."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))
