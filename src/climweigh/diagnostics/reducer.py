"""Reducing runs as their files stream past, so that no byte is read twice or kept for long."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.diagnostics.months import SeasonSum, seasonal_means
from climweigh.diagnostics.selection import Selection, season_months
from climweigh.diagnostics.spatial import AreaTotal, Regridder
from climweigh.sources.archive.field import Block, Field
from climweigh.sources.archive.surface import Surface
from climweigh.sources.archive.timeline import Timeline
from climweigh.sources.archive.times import month_lengths

Operators = dict[tuple[Surface, str], AreaTotal | Regridder]


class Reducer:
    """One stored variable of one run, on its way to a series. `feed` does the work."""

    def __init__(
        self,
        timeline: Timeline,
        surface: Surface,
        selection: Selection,
        years: Collection[int] | None,
        operators: Operators,
    ) -> None:
        self.timeline, self.surface, self.selection, self.fault = timeline, surface, selection, ""
        self.axis = timeline.fields[0].axis
        if self.axis.annual and selection.season != "annual":
            raise ClimweighError(
                f"{timeline.fields[0].path} holds annual means, so it has no season "
                f"{selection.season}."
            )
        season = np.array(season_months(selection.season))
        self._year = (timeline.months + 1 - min(season[0], 1)) // 12  # in which the season ends
        self.wanted = np.isin(timeline.months % 12, (season - 1) % 12)
        if years is not None:
            self.wanted &= np.isin(self._year, list(years))
        self._days = np.zeros(len(self.wanted))
        for number, field in enumerate(timeline.fields):
            own = timeline.file == number
            self._days[own] = month_lengths(timeline.months[own], field.axis.calendar)
        if (key := (surface, selection.place)) not in operators:
            operators[key] = (Regridder if selection.cells else AreaTotal)(surface, selection)
        self.operator = operators[key]
        self._values, self._covered = np.full((2, len(self.wanted)), np.nan)
        self._awaited = Counter(self._year[self.wanted].tolist())
        self._seasons: dict[int, SeasonSum] = {}
        self._maps: dict[int, Array] = {}  # by year, or by month if months are kept apart

    def add(self, places: Array, block: Block) -> None:
        """Take in the time steps at these places of the timeline."""
        if isinstance(self.operator, AreaTotal):
            self._values[places], self._covered[places] = self.operator(block)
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

    def assume_values(self) -> None:
        """Take every wanted month of an area mean for present, without reading it."""
        self._values[self.wanted] = 1

    def series(self) -> tuple[Array, Array]:
        """The years, and the values: (year[, month][, cell])."""
        years = np.unique(self._year[self.wanted])
        if not len(years):
            return years, np.empty(0)
        monthly, months = self.selection.season == "monthly", self.timeline.months
        if self.selection.cells:
            blank = np.full_like(next(iter(self._maps.values())), np.nan)
            keys = np.add.outer(12 * years, np.arange(12)) if monthly else years
            maps = np.stack([self._maps.get(key, blank) for key in keys.ravel()])
            return years, maps.reshape(*keys.shape, -1)
        if self.axis.annual:
            return years, self._values[self.wanted]
        start = months[0] // 12 - 1
        table, days = np.full((2, months[-1] // 12 + 2 - start, 12), np.nan)
        table.ravel()[months - 12 * start] = self._values
        days.ravel()[months - 12 * start] = self._days
        if not self.axis.dated:  # a climatology's winter takes its own December
            table[0], days[0], years = table[1], days[1], years[:1]
        values = table if monthly else seasonal_means(table, np.nan_to_num(days), self.selection)
        return years, values[years - start]

    def whole_years(self) -> set[int]:
        """The years for which every month of the season is in the files."""
        needed = 1 if self.axis.annual else len(season_months(self.selection.season))
        counts = Counter(self._year[self.wanted].tolist())
        return {year for year, count in counts.items() if count == needed}

    def notes(self) -> list[str]:
        """What was chosen, repaired or noticed on the way."""
        timeline = self.timeline
        notes = [*timeline.notes, *timeline.gaps(), *self.surface.notes]
        notes += [note for field in timeline.fields for note in field.notes.values()]
        last = timeline.months[-1]
        yearly = self.selection.season == "annual" and self.wanted[-1] and not self.axis.annual
        if yearly and (last % 12 + 1) / 12 < self.selection.month_coverage:
            notes.append(f"repaired: the unfinished year {last // 12} dropped")
        covered = self._covered[np.isfinite(self._covered)]
        if len(covered) and covered.min() < 0.99 * covered.max():
            notes.append(f"the area with data varies by {1 - covered.min() / covered.max():.0%}")
        return notes


def feed(reducers: Sequence[Reducer]) -> None:
    """Read each wanted time step once, for all who want it. A bad file is its readers' `fault`."""
    readers: dict[tuple[Field, float | None], list[tuple[Reducer, Array]]] = {}
    for reducer in reducers:
        for number, field in enumerate(reducer.timeline.fields):
            places = np.flatnonzero(reducer.wanted & (reducer.timeline.file == number))
            if len(places):
                readers.setdefault((field, reducer.selection.level), []).append((reducer, places))
    for (field, level), wanting in readers.items():
        try:
            _feed_file(field, level, [pair for pair in wanting if not pair[0].fault])
        except ClimweighError as error:
            for reducer, _ in wanting:
                reducer.fault = reducer.fault or str(error)
    for reducer in reducers:
        kinds = {field.anomaly: field.path for field in reducer.timeline.fields if field.seen}
        if len(kinds) > 1 and not reducer.fault:
            reducer.fault = (
                f"{kinds[False]} holds absolute values, but those of {kinds[True]} look like "
                "anomalies or degrees Celsius. Correct the file, or state its `units`."
            )


def _feed_file(field: Field, level: float | None, wanting: list[tuple[Reducer, Array]]) -> None:
    place_of = np.full((len(wanting), len(field.axis.months)), -1)
    for row, (reducer, places) in zip(place_of, wanting, strict=True):
        row[reducer.timeline.step[places]] = places
    steps = np.flatnonzero((place_of >= 0).any(axis=0))
    place_of, done = place_of[:, steps], 0
    surfaces = {reducer.surface for reducer, _ in wanting}
    positions = {surface: surface.grid.positions_in(field.grid) for surface in surfaces}
    for block in field.blocks(steps, level) if len(steps) else ():
        ready = {
            surface: surface.tidy(Block(block.values[:, order], block.gaps))
            for surface, order in positions.items()
        }
        here = place_of[:, done : done + len(block.values)]
        for (reducer, _), places in zip(wanting, here, strict=True):
            own, mine = ready[reducer.surface], places >= 0
            if mine.all():
                reducer.add(places, own)
            elif mine.any():
                reducer.add(places[mine], Block(own.values[mine], own.gaps))
        done += len(block.values)
