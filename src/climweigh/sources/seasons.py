"""The arithmetic of seasonal means."""

import numpy as np

from climweigh.core.seasons import season_months
from climweigh.core.types import Array, Repair
from climweigh.sources.selection import Selection


class SeasonSum:
    """The mean of one season, built up month by month in double precision."""

    def __init__(self, selection: Selection) -> None:
        self._by_days = selection.months == "days"
        self._needed = selection.month_coverage * len(season_months(selection.season)) - 1e-9
        self._total: Array | float = 0.0
        self._weight: Array | float = 0.0
        self._count: Array | int = 0

    def add(self, values: Array, days: Array | float, *, gaps: bool = True) -> None:
        """Take in a month. `gaps=False` promises that no value is missing, which saves time."""
        present = np.isfinite(values) if gaps else np.True_
        share = present * np.asarray(days if self._by_days else 1, float)
        self._total += share * (np.where(present, values, 0) if gaps else values)
        self._weight = self._weight + share
        self._count = self._count + present.astype(int)

    def mean(self) -> Array:
        """The season's mean so far. It is NaN where too few months were there."""
        return np.asarray(self._total / np.where(self._count >= self._needed, self._weight, np.nan))


def unfinished_year(year: object) -> Repair:
    """The note on a year that is dropped because it lacks its last months."""
    return Repair(f"repaired: the unfinished year {year} dropped")


def seasonal_means(values: Array, days: Array, selection: Selection) -> Array:
    """The seasonal means, (..., year), of `values` (..., year, month) of consecutive years.

    `days` are the months' lengths, (year, month). A season belongs to the year that it ends in, and
    is missing unless it has enough of its months.
    """
    season = SeasonSum(selection)
    for month in season_months(selection.season):
        value, length = values[..., (month - 1) % 12], days[:, (month - 1) % 12]
        if month < 1:  # of the year before
            value, length = np.roll(value, 1, axis=-1), np.roll(length, 1)
            value[..., 0] = np.nan
        season.add(value, length)
    return season.mean()
