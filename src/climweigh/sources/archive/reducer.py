"""Reducing one run's variable to a series as its files stream past, so that no byte is kept."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.seasons import MONTHS, season_months
from climweigh.core.types import Array
from climweigh.core.units import conversion
from climweigh.sources.archive.by_region import RegionMeans
from climweigh.sources.archive.field import Average, Block, StoredField
from climweigh.sources.archive.progress import Progress
from climweigh.sources.archive.runs import Timeline
from climweigh.sources.archive.spatial import AreaTotal, GridCells, Regridder
from climweigh.sources.archive.times import month_lengths
from climweigh.sources.coverage import Coverage, Demand
from climweigh.sources.seasons import SeasonSum, seasonal_means, unfinished_year
from climweigh.sources.selection import Selection

STEADY = 0.9995  # of a month's largest area with data: less than this is a change of coverage
Operators = dict[
    tuple[object, ...], tuple[Coverage | RegionMeans, AreaTotal | Regridder | RegionMeans]
]


class Reducer:
    """One stored variable of one run, on its way to a series. `feed` does the work.

    A fault that is confined to some months spoils those alone: see `spoiled_years`.
    """

    def __init__(
        self,
        timeline: Timeline,
        surface: GridCells,
        selection: Selection,
        years: Collection[int] | None,
        operators: Operators,
        demand: Demand,
    ) -> None:
        self.timeline, self.surface, self.selection, self.fault = timeline, surface, selection, ""
        first = timeline.fields[0]
        self.axis = first.axis
        if self.axis.guessed and selection.season == "JUL" and not first.units.total_of:
            self.axis = replace(self.axis, annual=False)
        if self.axis.annual and selection.season != "annual":
            remedy = " If each step is a single month, say so with `steps`." * bool(self.axis.note)
            raise ClimweighError(
                f"{first.path} holds annual means, so it has no season {selection.season}.{remedy}"
            )
        season = np.array(season_months(selection.season))
        self._year = (timeline.months + 1 - min(season[0], 1)) // 12  # in which the season ends
        self.wanted = np.isin(timeline.months % 12, (season - 1) % 12)
        if not self.axis.dated:  # a climatology's winter takes its own December
            self._year[:] = 1
        elif years is not None:
            self.wanted &= np.isin(self._year, list(years))
        self._days = np.zeros(len(self.wanted))
        for number, field in enumerate(timeline.fields):
            own = timeline.file == number
            self._days[own] = month_lengths(timeline.months[own], field.axis.calendar)
        key = surface, selection.place, selection.level, first.variable, demand
        if key not in operators and selection.by_region:
            means = RegionMeans(first, surface, selection, demand)
            operators[key] = means, means
        elif key not in operators:
            coverage = Coverage(first, surface, selection, demand)
            kind = Regridder if selection.cells else AreaTotal
            operators[key] = coverage, kind(first, surface, selection)
        self.coverage, self.operator = operators[key]
        self._spoiled = dict(timeline.spoiled)  # the reason, by month
        self._uncovered: dict[int, str] = {}  # likewise, where the values leave out too much
        self._patchy = np.zeros(len(self.wanted), bool)  # the steps that lack part of the region
        self._held: str | None = None  # in words, once a step with values has shown it
        regions = [len(surface.overlaps(selection, apart=True))] if selection.by_region else []
        self._values = np.full((len(self.wanted), *regions), np.nan)
        self._covered = np.full(len(self.wanted), np.nan)
        self._awaited = Counter(self._year[self.wanted].tolist())
        self._seasons: dict[int, SeasonSum] = {}
        self._maps: dict[int, Array] = {}  # by year, or by month if months are kept apart

    def add(
        self, field: StoredField, places: Array, block: Block, average: Average | None = None
    ) -> None:
        """Take in a file's time steps at these places of the timeline, and any average of them."""
        own, wanted = field.units.standard, self.timeline.fields[0].units.standard
        block = block._replace(values=conversion(own, wanted)(block.values))
        for row, text in self.coverage.shortfalls(block).items():
            when = field.axis.when(int(self.timeline.step[places[row]]))
            remedy = "Use a complete file, or narrow the region with `lat`, `lon` or `surface`."
            month = int(self.timeline.months[places[row]])
            self._uncovered[month] = f"{field.path}: {field.variable}{when} {text}. {remedy}"
        if self._held is None and np.isfinite(block.values[-1]).any():
            self._held = self.coverage.describe(block.values[-1])
        if not isinstance(self.operator, Regridder):
            self._values[places], self._covered[places] = average or self.operator(block)
            if self.coverage.demand == "observed":
                self._patchy[places] = self.coverage.patchy(block)
            return
        for place, values in zip(places, block.values, strict=True):
            year = int(self._year[place])
            if self.selection.season == "monthly":
                self._maps[self.timeline.months[place]] = self.operator(values).astype("f4")
                continue
            season = self._seasons.setdefault(year, SeasonSum(self.selection))
            season.add(values, self._days[place], gaps=block.gaps)
            self._awaited[year] -= 1
            if not self._awaited[year]:
                mean = self._seasons.pop(year).mean()
                self._maps[year] = self.operator(values if self.axis.annual else mean).astype("f4")

    def spoil(self, places: Array, reason: str) -> None:
        """Give the reason why the months at these places cannot be used."""
        self._spoiled |= dict.fromkeys(self.timeline.months[places].tolist(), reason)

    def spoiled_years(self) -> dict[int, str]:
        """The years whose season has a month that cannot be used, each with the first reason."""
        timeline, level, years = self.timeline, self.selection.level, dict[int, str]()
        spoiled = self._uncovered | self._spoiled
        ever_covered = np.isfinite(self._values).sum() > len(self._uncovered)
        if self.coverage.demand == "observed" and ever_covered:
            spoiled = self._spoiled
        if not (spoiled or any(field.screen.spoiled for field in timeline.fields)):
            return years
        for place in np.flatnonzero(self.wanted):
            impossible = timeline.fields[timeline.file[place]].screen.spoiled
            reason = impossible.get((level, int(timeline.step[place])))
            if reason := reason or spoiled.get(int(timeline.months[place])):
                years.setdefault(int(self._year[place]), reason)
        return years

    def assume_values(self, progress: Progress | None) -> None:
        """Take every wanted month of an area mean for present, and read only the first and last.

        A fault that both of them have, such as a masked region or wrong units, spoils them all.
        """
        wanted = self.wanted
        places = np.flatnonzero(wanted)
        self.wanted = np.isin(range(len(wanted)), places[[0, -1]] if len(places) else [])
        feed([self], progress)
        spoiled, probed = self.spoiled_years(), set(self._year[self.wanted].tolist())
        self.wanted = wanted
        if spoiled and spoiled.keys() == probed:
            self.spoil(places, spoiled[min(spoiled)])
        self._values[wanted], self._covered[:] = 1, np.nan

    def series(self) -> tuple[Array, Array]:
        """The years, and the values: (year[, month][, cell])."""
        years = np.unique(self._year[self.wanted])
        if not len(years):
            return years, np.empty(0)
        monthly, months = self.selection.season == "monthly", self.timeline.months
        if isinstance(self.operator, Regridder):
            blank = np.full(len(self.operator.share), np.nan, "f4")
            keys = np.add.outer(12 * years, np.arange(12)) if monthly else years
            maps = np.stack([self._maps.get(key, blank) for key in keys.ravel()])
            return years, maps.reshape(*keys.shape, -1)
        if self.axis.annual:
            return years, self._values[self.wanted]
        start = months[0] // 12 - 1
        days = np.full((months[-1] // 12 + 2 - start, 12), np.nan)
        table = np.full((*days.shape, *self._values.shape[1:]), np.nan)
        table[months // 12 - start, months % 12] = self._values
        days.ravel()[months - 12 * start] = self._days
        if not self.axis.dated:  # a climatology's winter takes its own December
            table[0], days[0], years = table[1], days[1], years[:1]
        if not monthly:
            by_region = np.moveaxis(table, (0, 1), (-2, -1))
            table = seasonal_means(by_region, np.nan_to_num(days), self.selection).T
        return years, table[years - start]

    def whole_years(self) -> set[int]:
        """The years for which every month of the season is in the files."""
        needed = 1 if self.axis.annual else len(season_months(self.selection.season))
        counts = Counter(self._year[self.wanted].tolist())
        return {year for year, count in counts.items() if count == needed}

    def require_season(self) -> None:
        """Refuse files that hold only some months of every year, and too few of the season's."""
        months, season = self.timeline.months, self.selection.season
        if self.axis.annual or season == "monthly" or np.ptp(months) < 12:
            return
        share = np.isin((np.array(season_months(season)) - 1) % 12, months % 12).mean()
        if share < self.selection.month_coverage - 1e-9:
            held = ", ".join(MONTHS[month] for month in np.unique(months % 12))
            doubt = f" Note that {self.axis.note}." if "`steps`" in self.axis.note else ""
            raise ClimweighError(
                f"{self.timeline.fields[0].path} holds only {held} of each year, so it has no "
                f"{season} mean. Choose a `season` that it holds.{doubt}"
            )

    def patchy_years(self) -> list[int]:
        """The years in which an observed area mean leaves out enough of its region to matter.

        A mean of absolute values jumps when even a few cold cells come or go.
        """
        patchy, months = self._patchy.copy(), self.timeline.months % 12
        if self.coverage.demand == "observed" and not self.timeline.fields[0].anomaly:
            most = np.zeros(12)
            np.fmax.at(most, months, self._covered)
            patchy |= self._covered < STEADY * most[months]
        return list(np.unique(self._year[patchy]).tolist())

    def notes(self) -> list[str]:
        """What was chosen, repaired or noticed on the way."""
        timeline = self.timeline
        notes = [*timeline.notes, *timeline.gaps(), *self.surface.notes_on(self.selection)]
        notes.append(self._held or "")
        if self.axis.guessed and not self.axis.annual:
            notes = [note for note in notes if note != self.axis.note]
            notes.append("warning: steps on each 1 July, without time bounds, are taken for Julys")
        notes += [note for field in timeline.fields for note in field.notes.values()]
        last = timeline.months[-1]
        yearly = self.selection.season == "annual" and self.wanted[-1] and not self.axis.annual
        if yearly and (last % 12 + 1) / 12 < self.selection.month_coverage:
            notes.append(unfinished_year(last // 12))
        covered = self._covered[np.isfinite(self._covered)]
        if len(covered) and covered.min() < 0.99 * covered.max():
            notes.append(f"the area with data varies by {1 - covered.min() / covered.max():.0%}")
        return notes


def feed(reducers: Sequence[Reducer], progress: Progress | None = None) -> None:
    """Read each wanted time step once, for all who want it. A bad file spoils its months."""
    readers: dict[tuple[StoredField, float | None], list[tuple[Reducer, Array]]] = {}
    for reducer in reducers:
        for number, field in enumerate(reducer.timeline.fields):
            places = np.flatnonzero(reducer.wanted & (reducer.timeline.file == number))
            if len(places):
                readers.setdefault((field, reducer.selection.level), []).append((reducer, places))
    for number, ((field, level), wanting) in enumerate(readers.items(), 1):
        try:
            for share in _feed_file(field, level, wanting):
                if progress:
                    progress.file(field.path, number, len(readers), share)
        except ClimweighError as error:
            for reducer, places in wanting:
                reducer.spoil(places, str(error))
    for reducer in reducers:
        seen = [field for field in reducer.timeline.fields if np.isfinite(field.screen.highest)]
        kinds = {field.anomaly: field.path for field in seen if field.screen.anomaly is not None}
        if len(kinds) > 1:
            reducer.fault = (
                f"{kinds[False]} holds absolute values, but those of {kinds[True]} look like "
                "anomalies or degrees Celsius. Correct the file, or state its `units`."
            )


def _feed_file(
    field: StoredField, level: float | None, wanting: list[tuple[Reducer, Array]]
) -> Iterator[float]:
    """Yields the share of the wanted steps that is done."""
    place_of = np.full((len(wanting), len(field.axis.months)), -1)
    for row, (reducer, places) in zip(place_of, wanting, strict=True):
        row[reducer.timeline.step[places]] = places
    steps = np.flatnonzero((place_of >= 0).any(axis=0))
    place_of, done = place_of[:, steps], 0
    surfaces = {reducer.surface for reducer, _ in wanting}
    positions = {surface: surface.grid.positions_in(field.grid) for surface in surfaces}
    ahead = {
        reducer.operator: reducer.surface
        for (reducer, _), places in zip(wanting, place_of, strict=True)
        if not isinstance(reducer.operator, Regridder) and (places >= 0).all()
    }
    if any(field.units.standard != one.timeline.fields[0].units.standard for one, _ in wanting):
        ahead.clear()  # the values are still to be converted

    def averages(block: Block) -> dict[object, Average]:
        return {
            operator: operator(block.take(slice(None), positions[surface]))
            for operator, surface in ahead.items()
            if surface.leaves_alone(block)
        }

    for block in field.blocks(steps, level, averages) if len(steps) else ():
        ready = {
            surface: surface.tidy(block.take(slice(None), order))
            for surface, order in positions.items()
        }
        here = place_of[:, done : done + len(block.values)]
        for (reducer, _), places in zip(wanting, here, strict=True):
            own, mine = ready[reducer.surface], places >= 0
            if mine.all():
                reducer.add(field, places, own, block.averages.get(reducer.operator))
            elif mine.any():
                reducer.add(field, places[mine], own.take(mine))
        done += len(block.values)
        yield done / len(steps)
