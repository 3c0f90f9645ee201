"""How a target and the records lie in time, for the methods that read whole annual series."""

from dataclasses import dataclass, replace

import numpy as np

from climweigh.core.arrays import running_totals
from climweigh.core.types import Array
from climweigh.physics.forced_warming import Forcing


@dataclass(frozen=True, eq=False)
class Calendar:
    """The years of an analysis's series, and the forcing in them if that is known."""

    years: Array  #: consecutive
    lead: str  #: the series that is conditioned on: the global one, or else the target's own
    seen: dict[str, Array]  #: by record, the positions of its observed years
    forcing: Forcing | None = None


@dataclass(frozen=True)
class CrossingRule:
    """When a series counts as having passed a value."""

    value: float
    above: bool
    window: int
    years: Array  #: those that are searched

    def first_years(self, paths: Array, end: float) -> Array:
        """The middle year of the first window beyond the value in (..., year); inf after `end`."""
        return self.first_of_means(self.means(paths), end)

    def means(self, paths: Array) -> Array:
        """(..., window): the mean of each window in (..., year)."""
        totals = running_totals(paths)
        return (totals[..., self.window :] - totals[..., : -self.window]) / self.window

    def first_of_means(self, means: Array, end: float) -> Array:
        """`first_years`, from the windows' `means`."""
        passed = means > self.value if self.above else means < self.value
        years = self.years[passed.argmax(-1)] + self.window // 2
        return np.where(passed.any(-1) & (years <= end), years, np.inf)


@dataclass(frozen=True, eq=False)
class Timing:
    """How a target follows from annual series: each cell is a weighted sum over one place's years.

    For a crossing, the cells here are the years of the series that is searched.
    """

    weights: Array  #: (row, year), summing to 0 in each row
    row: Array  #: (cell,): the row of `weights` that gives each cell
    place: Array  #: (cell,): the region or the grid cell, numbered from 0
    baseline_end: int  #: the last year of the baseline, or the year before a trend starts
    series: str = ""  #: the name of the places' own series, if they are known
    #: (place, place of `series`): how the places are made of those of the series.
    mixing: Array | None = None
    crossing: CrossingRule | None = None
    #: Of a target at a warming level: the global change is this plus the weighted sum.
    level: float = 0.0

    def mean(self, area: Array) -> "Timing":
        """The timing of the mean over the cells."""
        if len(area) == 1 or self.crossing:
            return self
        weights = (np.bincount(self.row, area, len(self.weights)) @ self.weights)[None]
        mixing = self.mixing
        if mixing is not None:
            mixing = (np.bincount(self.place, area, len(mixing)) @ mixing)[None]
        only = np.zeros(1, int)
        return replace(self, weights=weights, row=only, place=only, mixing=mixing)

    def at_places(self, series: Array) -> Array:
        """The series (..., place, year) at the target's places, mixed from those of `series`.

        A place lacks a year if any of its parts does.
        """
        assert self.mixing is not None
        if not (gaps := np.isnan(series)).any():
            return np.asarray(self.mixing @ series)
        lacking = np.abs(self.mixing) @ gaps > 0
        return np.where(lacking, np.nan, self.mixing @ np.where(gaps, 0, series))

    def slopes(self, lead: Array, target: Array, votes: Array) -> Array:
        """Each place's slope through the origin of `target` against `lead`, both (run, cell)."""
        lead = lead + self.level
        products, squares = (np.bincount(self.place, votes @ (lead * y)) for y in (target, lead))
        return np.asarray(products / np.maximum(squares, 1e-300))

    def cells_of_one(self, series: Array) -> Array:
        """The same weighted sums (run, cell), all taken of one series (run, year)."""
        return np.asarray((series @ self.weights.T)[:, self.row])

    def cells(self, series: Array) -> Array:
        """The target's cells (..., cell), from series (..., place, year) that have no gaps."""
        return np.tensordot(series, self.weights, (-1, 1))[..., self.place, self.row]
