"""Finding the few runs whose cost, a sum over the runs and over their pairs, is the least."""

from collections.abc import Sequence

import numpy as np

from climweigh.core.types import Array

MOST_COMBINATIONS = 3_000_000  #: up to this many, every one is tried
STARTS = 32  #: beyond that, runs are swapped from so many subsets until no swap helps


class SubsetSearch:
    """The subsets of one size with no two runs of one group. It serves any costs of single runs.

    Args:
        pairs: (run, run): what each pair in a subset costs. It is symmetric.
        groups: (run,): a number for each run's group.
        size: How many runs to choose. There must be that many groups.
        required: Groups that must have a run in the subset.

    >>> search = SubsetSearch(-np.abs(np.subtract.outer(*2 * [np.arange(4.0)])), np.arange(4), 2)
    >>> search.best(np.zeros(4)).tolist(), search.best(np.array([5.0, 0, 0, 0])).tolist()
    ([0, 3], [1, 3])
    """

    def __init__(
        self, pairs: Array, groups: Array, size: int, required: Sequence[int] = ()
    ) -> None:
        self.pairs, self.size = pairs - np.diag(np.diag(pairs)), size
        self.is_required = np.isin(groups, required)
        # The required groups come first, so that each has its own place in every subset.
        self.groups = np.unique(
            groups - self.is_required * (groups.max() + 1), return_inverse=True
        )[1]
        self._required = len(set(required))
        counts = np.bincount(self.groups).astype(float)
        ways = np.zeros(size - self._required + 1)
        ways[0] = counts[: self._required].prod()
        for count in counts[self._required :]:
            ways[1:] += count * ways[:-1]
        self.is_exact = bool(ways[-1] <= MOST_COMBINATIONS)
        self._tree = self._every_subset() if self.is_exact else None

    def cost(self, single: Array, chosen: Array) -> Array:
        """The cost of each of the `chosen` subsets (..., size), given each run's own cost."""
        pairs = self.pairs[chosen[..., :, None], chosen[..., None, :]]
        return np.asarray(single[chosen].sum(-1) + pairs.sum((-1, -2)) / 2)

    def best(self, single: Array) -> Array:
        """The positions of the runs in the cheapest subset, in ascending order."""
        if self._tree is None:
            return np.sort(self._by_swapping(single))
        levels, of_pairs = self._tree
        costs = np.zeros(1)
        for parent, last in levels:
            costs = costs[parent] + single[last]
        node, chosen = (costs + of_pairs).argmin(), []
        for parent, last in reversed(levels):
            chosen.append(last[node])
            node = parent[node]
        return np.sort(chosen)

    def swaps(self, single: Array, chosen: Array) -> Array:
        """The change in cost (..., place, run) if a run takes a place; infinite if it may not."""
        with_chosen, same_group = self.pairs[chosen], self.groups[chosen][..., None] == self.groups
        joining = single + with_chosen.sum(axis=-2)
        leaving = np.take_along_axis(joining, chosen, -1)[..., None]
        is_free = ~same_group.any(axis=-2, keepdims=True) & ~self.is_required[chosen][..., None]
        return np.where(same_group | is_free, joining[..., None, :] - with_chosen - leaving, np.inf)

    def _every_subset(self) -> tuple[list[tuple[Array, Array]], Array]:
        """The subsets as a tree, and what the pairs of each cost.

        Each level adds one run, of a later group. It holds each node's parent and its last run.
        """
        order = np.argsort(self.groups, kind="stable")
        first_of = np.searchsorted(self.groups[order], np.arange(self.groups.max() + 2))
        levels: list[tuple[Array, Array]] = []
        previous, of_pairs = np.full(1, -1), np.zeros(1)
        for place in range(self.size):
            latest = (
                place if place < self._required else self.groups.max() + 1 - (self.size - place)
            )
            starts = first_of[previous + 1]
            counts = first_of[latest + 1] - starts
            parent = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
            last = order[np.arange(len(parent)) - (np.cumsum(counts) - counts - starts)[parent]]
            of_pairs, node = of_pairs.repeat(counts), np.arange(len(counts))
            for earlier_parent, earlier in reversed(levels):  # the ancestors of each parent
                of_pairs += self.pairs.take((earlier[node] * len(order)).repeat(counts) + last)
                node = earlier_parent[node]
            levels.append((parent, last.astype(np.int32)))
            previous = self.groups[last]
        return levels, of_pairs

    def _by_swapping(self, single: Array) -> Array:
        chosen, each = self._random_subsets(), np.arange(STARTS)
        tolerance = 1e-12 * (np.abs(single).max() + np.abs(self.pairs).max())
        while True:
            changes = self.swaps(single, chosen).reshape(STARTS, -1)
            best = changes.argmin(axis=1)
            helps = changes[each, best] < -tolerance
            if not helps.any():
                return np.asarray(chosen[self.cost(single, chosen).argmin()])
            place, run = np.divmod(best[helps], len(single))
            chosen[helps, place] = run

    def _random_subsets(self) -> Array:
        rng, runs = np.random.default_rng(0), len(self.groups)
        keys = rng.random((STARTS, self.groups.max() + 1))
        keys[:, : self._required] = -1
        groups = np.argsort(keys, axis=1)[:, : self.size]
        belongs = groups[..., None] == self.groups
        return np.asarray((belongs * (1 + rng.random((STARTS, 1, runs)))).argmax(axis=-1))
