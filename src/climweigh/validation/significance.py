"""Whether a correlation could be chance, given related models and a search among variants."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy

from climweigh.core.arrays import varies
from climweigh.core.types import Array

FEWEST_UNITS = 3  # two points always lie on a line
PERMUTATIONS = 9999


def correlation(x: Array, y: Array) -> Array:
    """Pearson's r of each row of `y` (..., unit) with `x` (unit, ...); 0 if either is constant."""
    return np.asarray(np.clip(_unit_length(y.T).T @ _unit_length(x), -1, 1))


def p_value(r: Array, units: int) -> Array:
    """The two-sided p-value of Pearson's r among independent units.

    >>> float(p_value(np.array(0.632), 10).round(3))
    0.05
    """
    return np.asarray(scipy.special.betainc(units / 2 - 1, 0.5, 1 - r**2))


@dataclass(frozen=True)
class Candidate:
    """One variant of a search, reduced to the means of its families."""

    families: Sequence[str]
    x: Array  #: (family, predictor)
    y: Array  #: (family,)

    def smallest_p(self, order: Array | None = None) -> Array:
        """The p-value of the best predictor, with the targets in this (..., family) order."""
        r = correlation(self.x, self.y if order is None else self.y[order])
        return p_value(np.abs(r).max(axis=-1), len(self.y))


def search_p_value(candidates: Sequence[Candidate], seed: int = 0) -> float:
    """How often a search of the same candidates does as well once the targets are shuffled.

    This is the minimum-p permutation test. All candidates share each shuffle of the families, so
    near-identical variants count as little more than one try.
    """
    families = np.unique(np.concatenate([one.families for one in candidates]))
    ordered = np.tile(np.arange(len(families)), (PERMUTATIONS, 1))
    shuffles = np.random.default_rng(seed).permuted(ordered, axis=1)
    best, by_chance = 1.0, np.ones(PERMUTATIONS)
    for one in candidates:
        order = _restrict(shuffles, np.searchsorted(families, one.families))
        best = min(best, float(one.smallest_p()))
        by_chance = np.minimum(by_chance, one.smallest_p(order))
    return float((1 + (by_chance <= best * (1 + 1e-9)).sum()) / (1 + PERMUTATIONS))


def _restrict(shuffles: Array, kept: Array) -> Array:
    """Turn shuffles of all families into uniform shuffles of the `kept` ones.

    Each kept family is followed along its cycle until that reaches a kept family again.
    """
    position = np.full(shuffles.shape[1], -1)
    position[kept] = np.arange(len(kept))
    image = shuffles[:, kept]
    while (outside := position[image] < 0).any():
        image = np.where(outside, np.take_along_axis(shuffles, image, 1), image)
    return np.asarray(position[image])


def _unit_length(values: Array) -> Array:
    centred = values - values.mean(axis=0)
    return np.asarray(centred / np.where(varies(values), np.linalg.norm(centred, axis=0), np.inf))
