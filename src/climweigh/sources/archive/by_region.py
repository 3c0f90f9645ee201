"""The means of many regions at once, each with its own check of coverage."""

import numpy as np

from climweigh.core.errors import ClimweighError, some
from climweigh.core.types import Array
from climweigh.sources.archive.field import Block, StoredField
from climweigh.sources.archive.spatial import GridCells
from climweigh.sources.coverage import Coverage, Demand
from climweigh.sources.selection import Selection


class RegionMeans:
    """One number for each region in each time step.

    A model must cover every region. An observed product is blank in those that it does not cover.
    A region that has none of the selected surface is blank in either.
    """

    def __init__(
        self, field: StoredField, surface: GridCells, selection: Selection, demand: Demand
    ) -> None:
        from scipy.sparse import csr_array  # slow to load, and only regions need it

        self.demand = demand
        self._checks: dict[int, Coverage] = {}
        own: Demand = "whole" if demand == "whole" else "observed"
        overlaps, refusals = surface.overlaps(selection, apart=True), {}
        for number, overlap in enumerate(overlaps):
            try:
                self._checks[number] = Coverage(field, surface, selection, own, overlap)
            except ClimweighError as error:
                refusals[overlap.region.name] = error
        if refusals and (demand == "whole" or not self._checks):
            raise next(iter(refusals.values()))
        area = surface.area * surface.share(selection.surface)
        weights = [
            area[one.cells] * one.share * (number in self._checks)
            for number, one in enumerate(overlaps)
        ]
        cells = np.concatenate([one.cells for one in overlaps])
        starts = np.cumsum([0, *map(len, weights)])
        self._weights = csr_array(
            (np.concatenate(weights), cells, starts), shape=(len(overlaps), len(area))
        )
        self._weights.eliminate_zeros()
        self._whole = self._weights.sum(axis=1)
        self._names = np.array([one.region.name for one in overlaps])
        # Values without gaps fall short only if cells have no area.
        self._all_counted = bool((surface.area > 0).all())

    def _checks_of(self, block: Block) -> dict[int, Coverage]:
        return {} if self._all_counted and not block.gaps else self._checks

    def shortfalls(self, block: Block) -> dict[int, str]:
        """The rows of a block in which a model leaves out too much of some region."""
        checks = self._checks_of(block).values() if self.demand == "whole" else ()
        return {row: text for check in checks for row, text in check.shortfalls(block).items()}

    def patchy(self, block: Block) -> Array:
        """Which rows of a block leave out part of some region."""
        rows = [check.patchy(block) for check in self._checks_of(block).values()]
        return np.asarray(np.any([np.zeros(len(block.values), bool), *rows], axis=0))

    def describe(self, values: Array) -> str:
        """Which regions have no value, from one step's values."""
        means, _ = self(Block(values[None], gaps=True))
        blank = self._names[np.isnan(means[0])].tolist()
        return f"there is no value for {some(blank)}, for want of data there" if blank else ""

    def __call__(self, block: Block) -> tuple[Array, Array]:
        """Each step's mean in each region, and its area with data. Missing cells do not count."""
        totals = np.empty((len(block.values), len(self._whole)))
        covered = np.tile(self._whole, (len(totals), 1))
        for step, values in enumerate(block.values):
            if block.gaps:
                present = ~np.isnan(values)
                values, covered[step] = np.where(present, values, 0), self._weights @ present
            totals[step] = self._weights @ values
        means = totals / np.where(covered > 0, covered, np.nan)
        for number, check in self._checks_of(block).items() if self.demand != "whole" else ():
            means[list(check.shortfalls(block)), number] = np.nan
        return means, np.where(covered.any(axis=1), covered.sum(axis=1), np.nan)
