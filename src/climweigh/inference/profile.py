"""Confidence intervals from the signed root of the profile likelihood ratio. They need no prior."""

from collections.abc import Iterable

import numpy as np
import scipy

from climweigh.core.types import Array


def refined_maximum(log: Array) -> Array:
    """The maximum over the last axis: the top of a parabola through the best three points.

    >>> float(refined_maximum(-((np.arange(4.0) - 1.5) ** 2)))
    0.0
    """
    return _vertex(log)[1]


def profile_along(log: Array, axis: int) -> Array:
    """The log likelihood along one axis, maximised over each of the others in turn."""
    log = np.moveaxis(log, axis, 0)
    while log.ndim > 1:
        log = refined_maximum(log)
    return log


def signed_root(profile: Array) -> Array:
    """sign(x - best) sqrt(2 (max - profile)) along the last axis: standard normal at the truth."""
    place, top = _vertex(profile)
    side = np.sign(np.arange(profile.shape[-1]) - place[..., None])
    return np.asarray(side * np.sqrt(2 * (top[..., None] - profile)))


def confidence_limits(axis: Array, profile: Array, levels: Iterable[float]) -> list[float]:
    """Where the signed root reaches each level; infinite if it does not on the axis.

    The level 0.5 gives the peak. Where a level is crossed twice, the outer crossing counts.

    >>> x = np.linspace(-1, 3, 41)
    >>> np.round(confidence_limits(x, -0.5 * x**2, [0.05, 0.5, 0.95]), 3).tolist()
    [-inf, 0.0, 1.645]
    """
    known = np.isfinite(profile)
    axis, profile = axis[known], profile[known]
    root, limits = signed_root(profile), []
    for level in levels:
        goal = scipy.special.ndtri(level)
        if goal == 0:
            limits.append(float(np.interp(_vertex(profile)[0], np.arange(len(axis)), axis)))
            continue
        outward = 1 if goal > 0 else -1
        x, distance = axis[::outward], outward * root[::outward]
        last = np.flatnonzero(distance < abs(goal)).max(initial=0)
        pair = slice(last, last + 2)
        reached = last < len(x) - 1
        limits.append(
            float(np.interp(abs(goal), distance[pair], x[pair])) if reached else outward * np.inf
        )
    return limits


def _vertex(log: Array) -> tuple[Array, Array]:
    """The fractional index and the height of the maximum along the last axis."""
    best, last = log.argmax(axis=-1)[..., None], log.shape[-1] - 1
    before, top, after = (
        np.take_along_axis(log, np.clip(best + step, 0, last), -1)[..., 0] for step in (-1, 0, 1)
    )
    best = best[..., 0]
    inner = (best > 0) & (best < last) & np.isfinite(before + after)
    with np.errstate(invalid="ignore", divide="ignore"):
        slope = (after - before) / 2
        shift = np.where(inner & (slope != 0), slope / (2 * top - before - after), 0)
        return best + shift, top + np.where(inner, slope * shift / 2, 0)
