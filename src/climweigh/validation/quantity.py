"""One diagnostic of every run, and subsets of it that copy nothing until they must."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from climweigh.core.distances import distances_to, pairwise_distances
from climweigh.core.distribution import Bounds
from climweigh.core.types import Array


class Quantity:
    """One diagnostic of every run. A number is a field of one cell."""

    parent: "tuple[Quantity, Array] | None" = None  #: what this is a subset of, and which runs

    def __init__(self, values: Array, area: Array, bounds: Bounds = (None, None)) -> None:
        self._values, self.bounds = values, bounds
        self.area = area  #: (cell,), summing to 1
        self._known: dict[int, Array] = {}  # distances from a field, by the hash of its bytes

    @classmethod
    def of(
        cls, values: ArrayLike, area: ArrayLike = 1.0, bounds: Bounds = (None, None)
    ) -> "Quantity":
        """From values (run, ...) and areas of any scale that broadcast against one run's."""
        values = np.asarray(values, float)
        area = np.broadcast_to(np.asarray(area, float), values.shape[1:]).ravel()
        return cls(values.reshape(len(values), -1), area / area.sum(), bounds)

    def subset(self, runs: Array) -> "Quantity":
        """These runs only."""
        whole, among = self.parent or (self, None)
        part = Quantity(self._values, self.area, self.bounds)
        part.parent = whole, runs if among is None else among[runs]
        return part

    @cached_property
    def values(self) -> Array:
        """(run, cell), finite."""
        return self._values[self.parent[1]] if self.parent else self._values

    @cached_property
    def area_means(self) -> Array:
        """(run,): the mean over the cells."""
        if self.parent:
            return np.asarray(self.parent[0].area_means[self.parent[1]])
        return np.asarray(self.values @ self.area)

    def mean(self) -> "Quantity":
        """The mean over the cells, as a quantity."""
        return Quantity.of(self.area_means, bounds=self.bounds)

    @cached_property
    def distances(self) -> Array:
        """RMS differences between the runs. Each depends on its own two runs alone."""
        if self.parent:
            whole, runs = self.parent
            return whole.distances[np.ix_(runs, runs)]
        return pairwise_distances(self.values, self.area)

    def distances_from(self, value: Array) -> Array:
        """Each run's RMS difference from a field. Every fold asks again, so it is remembered."""
        if self.parent:
            return np.asarray(self.parent[0].distances_from(value)[self.parent[1]])
        if len(self.area) == 1:
            return distances_to(self.values, value, self.area)
        if not self._known:
            rows = zip(self.values, self.distances, strict=True)
            self._known = {hash(run.tobytes()): distances for run, distances in rows}
        if (key := hash(value.tobytes())) not in self._known:
            self._known[key] = distances_to(self.values, value, self.area)
        return self._known[key]
