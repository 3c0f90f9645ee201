"""Preparing the training runs' annual series: filling their gaps, and smoothing them."""

from functools import lru_cache

import numpy as np

from climweigh.core.types import Array
from climweigh.physics.forced_warming import Forcing
from climweigh.validation.training import Training

CENTURIES = 251  # a smoother's degrees of freedom are stated for this many years: 1850-2100
NEAR = 21  # years that set a run's level on either side of a gap
FILLED = 1e-6  # the weight of a filled year in its model's mean, against 1 for a real one


class Series:
    """The training runs' series (run, place, year), without gaps and without their offsets."""

    def __init__(self, values: Array, training: Training) -> None:
        held = np.isfinite(values)
        values = filled(values, training.votes)
        shared = held.all(axis=(0, 1))
        self.runs = (
            values - values[..., shared if shared.any() else slice(None)].mean(-1)[..., None]
        )
        trust = np.where(held, 1, FILLED)
        totals = (np.tensordot(training.averaging, one, 1) for one in (self.runs * trust, trust))
        #: (model, place, year): the mean of each model's members
        self.models: Array = np.divide(*totals)


def filled(values: Array, votes: Array) -> Array:
    """Series (run, place, year) without gaps. Only training runs are filled, never an observation.

    A gap is bridged along the course of all runs, at the run's own level on both sides, and with
    its own departures in other years.
    """
    if (held := np.isfinite(values)).all():
        return values
    changes = np.diff(values)
    counts = np.tensordot(votes, np.isfinite(changes), 1)
    course = np.zeros(values.shape[1:])
    course[:, 1:] = np.cumsum(
        np.tensordot(votes, np.nan_to_num(changes), 1) / np.maximum(counts, 1e-300), 1
    )
    whole, years = values.copy(), np.arange(values.shape[-1])
    for run in np.flatnonzero(~held.all(axis=(1, 2))):
        known = held[run].all(axis=0)
        departures = (values[run] - course)[:, known]
        first, end = np.searchsorted(years[known], years[known] + [[-(NEAR // 2)], [NEAR // 2 + 1]])
        totals = np.hstack([np.zeros((len(departures), 1)), departures.cumsum(axis=1)])
        level = (totals[:, end] - totals[:, first]) / (end - first)
        bridged = np.array([np.interp(years[~known], years[known], one) for one in level])
        wiggles = (departures - level).take(np.arange((~known).sum()), axis=1, mode="wrap")
        whole[run][:, ~known] = course[:, ~known] + bridged + wiggles
    return whole


@lru_cache(maxsize=16)
def spline(freedom: float, length: int) -> Array:
    """The Whittaker smoother (I + rho D'D)^-1, with D the second differences.

    Its trace is `freedom` for `CENTURIES` years, and it smooths as much at any other length.

    >>> round(float(np.trace(spline(10, 251))), 1)
    10.0
    """
    stiffness = (CENTURIES / (freedom - 1) / 8**0.5) ** 4
    bends = np.diff(np.eye(length), 2, axis=0)
    return np.linalg.inv(np.eye(length) + stiffness * bends.T @ bends)


def smoother(freedom: float, years: Array, forcing: Forcing | None) -> Array:
    """(year, year): it turns a series into its forced response.

    If the forcing is known, the response to the sun and to volcanoes passes through unsmoothed.
    """
    smooth = spline(freedom, len(years))
    if forcing is None:
        return smooth
    natural = forcing.natural_response[years - forcing.years[0]]
    sharp = natural - smooth @ natural
    return smooth + np.outer(sharp, sharp) / max(sharp @ natural, 1e-300)


def covariance_factor(values: Array, votes: Array) -> Array:
    """(..., model), whose product with its transpose is the covariance of (model, ...).

    The votes sum to 1, and the covariance is unbiased.
    """
    departures = np.moveaxis(values - np.tensordot(votes, values, 1), 0, -1)
    return np.asarray(departures * np.sqrt(votes / max(1 - votes @ votes, 1e-12)))
