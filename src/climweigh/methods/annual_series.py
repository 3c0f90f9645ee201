"""Preparing the training runs' annual series: filling their gaps, and smoothing them."""

from functools import lru_cache

import numpy as np

from climweigh.core.arrays import positions_by_key, running_totals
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
        sums, shares = self.runs, np.ones(1)
        if not held.all():
            trust = np.where(held, 1, FILLED)
            sums, shares = self.runs * trust, np.tensordot(training.averaging, trust, 1)
        #: (model, place, year): the mean of each model's members
        self.models: Array = np.tensordot(training.averaging, sums, 1) / shares


def filled(values: Array, votes: Array) -> Array:
    """Series (run, place, year) without gaps. Only training runs are filled, never an observation.

    A gap is bridged along the course of all runs, at the run's own level on both sides, and with
    its own departures in other years.
    """
    if (held := np.isfinite(values)).all():
        return values
    changes = np.diff(values)
    lacking = ~np.isfinite(changes)
    changes[lacking] = 0
    totals, counts = (np.tensordot(votes, one, 1) for one in (changes, ~lacking))
    course = np.zeros(values.shape[1:])
    course[:, 1:] = np.cumsum(totals / np.maximum(counts, 1e-300), 1)
    whole, in_year = values.copy(), np.asarray(held.all(axis=1))
    with_gaps = np.flatnonzero(~in_year.all(axis=1))
    for alike in positions_by_key(in_year[run].tobytes() for run in with_gaps):
        runs = with_gaps[alike]
        known = in_year[runs[0]]
        departures = _in_gaps((values[runs] - course)[..., known], known)
        whole[np.ix_(runs, np.arange(len(course)), ~known)] = course[:, ~known] + departures
    return whole


def _in_gaps(departures: Array, known: Array) -> Array:
    """A run's departures (..., gap) in its missing years, from those in the `known` years.

    Each is the local level, bridged across the gap, plus the noise of one known year.
    """
    years, gaps = np.flatnonzero(known), np.flatnonzero(~known)
    first, end = np.searchsorted(years, [years - NEAR // 2, years + NEAR // 2 + 1])
    totals = running_totals(departures)

    def level(at: Array) -> Array:
        return np.asarray((totals[..., end[at]] - totals[..., first[at]]) / (end - first)[at])

    between = np.interp(gaps, years, np.arange(len(years)))
    before, after = np.floor(between).astype(int), np.ceil(between).astype(int)
    bridged = level(before) + (between - before) * (level(after) - level(before))
    lent = np.arange(len(gaps)) % len(years)
    return np.asarray(bridged + departures[..., lent] - level(lent))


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
    """The matrix (year, year) that turns a series into its forced response.

    If the forcing is known, the response to the sun and to volcanoes passes through unsmoothed.
    """
    if forcing is None:
        return spline(freedom, len(years))
    natural = forcing.natural_response[years - forcing.years[0]]
    return _sparing(freedom, natural.astype(float).tobytes())


@lru_cache(maxsize=8)
def _sparing(freedom: float, response: bytes) -> Array:
    """The `spline`, altered so that one response passes unchanged. All folds share it."""
    natural = np.frombuffer(response)
    smooth = spline(freedom, len(natural))
    sharp = natural - smooth @ natural
    return smooth + np.outer(sharp, sharp) / max(float(sharp @ natural), 1e-300)


def covariance_factor(values: Array, votes: Array) -> Array:
    """A factor F (..., model), such that F F' is the covariance of values (model, ...).

    The votes sum to 1, and the covariance is unbiased.
    """
    departures = np.moveaxis(values - np.tensordot(votes, values, 1), 0, -1)
    return np.asarray(departures * np.sqrt(votes / max(1 - votes @ votes, 1e-12)))
