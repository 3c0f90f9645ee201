"""Statistics of annual series. Years run along the last axis; NaN marks a missing one."""

from typing import Literal

import numpy as np

from climweigh.core.least_squares import fit_line, mean, quotient
from climweigh.core.types import Array

Estimator = Literal["acf", "pearson"]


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
    return np.sqrt(quotient(np.nansum(anomaly**2, axis=-1), np.isfinite(anomaly).sum(-1) - ddof))


def autocorrelation(anomaly: Array, *, lag: int = 1, estimator: Estimator = "acf") -> Array:
    """The correlation of anomalies with themselves `lag` steps later.

    `acf` is sum(x[t] x[t+lag]) / sum(x[t]^2), and `pearson` correlates the two shifted series.
    """
    early, late = anomaly[..., :-lag], anomaly[..., lag:]
    if estimator == "acf":
        return quotient(np.nansum(early * late, axis=-1), np.nansum(anomaly**2, axis=-1))
    early, late = (anomalies(x + 0 * y, detrend=False) for x, y in ((early, late), (late, early)))
    return quotient(mean(early * late), np.sqrt(mean(early**2) * mean(late**2)))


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
    return quotient(line.intercept, -2 * line.slope)
