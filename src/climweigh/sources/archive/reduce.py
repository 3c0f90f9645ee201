"""Reducing a model's runs as their files stream past, so that no byte is read twice or kept."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from climweigh.core import least_squares
from climweigh.core.errors import ClimweighError, join_notes, some
from climweigh.core.names import REPAIRED, member_order
from climweigh.core.seasons import season_months
from climweigh.core.types import Array, Repair
from climweigh.core.units import conversion
from climweigh.sources.archive.by_region import RegionMeans
from climweigh.sources.archive.climatologies import Climatology, climatology_of
from climweigh.sources.archive.field import Average, Block, StoredField
from climweigh.sources.archive.listing import SeriesRequest
from climweigh.sources.archive.progress import Progress
from climweigh.sources.archive.reduced import ReducedRun, layout
from climweigh.sources.archive.runs import ModelFiles, RunLineage, Timeline, stated_month
from climweigh.sources.archive.spatial import ICE_UNITS, AreaTotal, GridCells, Regridder
from climweigh.sources.archive.times import label, month_lengths
from climweigh.sources.archive.variables import IDEALISED, cmip_name
from climweigh.sources.coverage import Coverage, Demand
from climweigh.sources.seasons import SeasonSum, seasonal_means, unfinished_year
from climweigh.sources.selection import DRAWN, Selection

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


DRIFT_YEARS = 150  # the least stretch of the control run that its drift is fitted to


@dataclass
class _Task:
    """One series of one run, with the control run's if that is to be subtracted."""

    request: SeriesRequest
    run: RunLineage
    fault: str = ""
    reducer: Reducer | None = None
    shift: int = 0  #: from the series' years to the files'
    control: Reducer | None = None
    control_shift: int = 0
    climatology: Climatology | None = None

    def reducers(self) -> list[Reducer]:
        """The reducers that must be fed."""
        return [one for one in (self.reducer, self.control) if one]


def reduce_model(
    model: ModelFiles, requests: Sequence[SeriesRequest], progress: Progress | None = None
) -> Iterator[tuple[SeriesRequest, ReducedRun]]:
    """Every requested series of every run of one model, member by member.

    Each file is read once. A run that cannot be read has the reason as its fault.
    """
    members: dict[str, list[tuple[SeriesRequest, RunLineage]]] = {}
    for request in requests:
        layout(request.selection)  # a fault in the regions is the study's, and not that of each run
        for run in model.runs(
            request.source, request.selection.variable, request.selection.experiment
        ):
            members.setdefault(run.member, []).append((request, run))
    operators: Operators = {}
    for member in sorted(members, key=member_order):
        tasks = [_prepare(model, request, run, operators) for request, run in members[member]]
        reducers = [reducer for task in tasks for reducer in task.reducers()]
        for reducer in reducers if model.headers_only else ():
            reducer.assume_values(progress)
        feed([] if model.headers_only else reducers, progress)
        while tasks:
            task = tasks.pop(0)
            yield task.request, _finish(model, task)


def _prepare(
    model: ModelFiles, request: SeriesRequest, run: RunLineage, operators: Operators
) -> _Task:
    try:
        return (
            _Task(request, run, run.fault) if run.fault else _task(model, request, run, operators)
        )
    except ClimweighError as error:
        return _Task(request, run, str(error))


def _task(
    model: ModelFiles, request: SeriesRequest, run: RunLineage, operators: Operators
) -> _Task:
    selection, name = request.selection, cmip_name(request.selection.variable)

    def reducer(timeline: Timeline, years: Sequence[int] | None) -> Reducer:
        first = timeline.fields[0]
        first.picks(selection.level)
        demand: Demand = "whole"
        if first.observed and selection.measure == "mean":
            # In a survey, an area mean stands for the field that the mask is made from.
            demand = "masked" if selection.cells or model.headers_only else "observed"
        return Reducer(timeline, model.surface(first), selection, years, operators, demand)

    timeline = model.timeline(name, run.legs, selection.level)
    if not timeline.fields[0].axis.dated:
        if selection.from_control:
            raise ClimweighError(f"is an undated climatology ({timeline.fields[0].path})")
        held = climatology_of(timeline.fields[0], selection, model.source.climatology)
        return _Task(request, run, "", reducer(timeline, None), climatology=held)
    begin = _beginning(timeline) if selection.experiment in IDEALISED else None
    shift = 0 if begin is None else (begin + 11) // 12 - 1  # year 1 is the first whole one
    years = None if request.years is None else [year + shift for year in request.years]
    task = _Task(request, run, "", reducer(timeline, years), shift)
    if selection.from_control:
        child = timeline.fields[0]
        legs = [("piControl", model.control_member(name, child))]
        control = model.timeline(name, legs, selection.level)
        lead = model.branch_month(child, control) - (begin or 0)
        start = task.control_shift = shift + (lead + 6) // 12
        last = max(DRIFT_YEARS, *(request.years or [timeline.months[-1] // 12 - shift]))
        task.control = reducer(control, range(start + 1, start + last + 1))
    return task


def _beginning(timeline: Timeline) -> int:
    """The month in which an idealised run began, even if its first files are not there."""
    first, held = timeline.fields[0], int(timeline.months[0])
    held -= held % 12 if first.axis.annual else 0
    time = first.attrs.get("branch_time_in_child")
    stated = stated_month(time, first.axis.units, first.axis.calendar)
    if first.entry.experiment == "piControl" or stated is None:
        return held
    return stated if 12 <= held - stated < 12 * DRIFT_YEARS else held


def _finish(model: ModelFiles, task: _Task) -> ReducedRun:
    reducer, selection, asked = task.reducer, task.request.selection, task.request.years
    fault = task.fault or next((one.fault for one in task.reducers() if one.fault), "")
    if task.control:
        fault = fault or next(iter(task.control.spoiled_years().values()), "")
    labels = {"model": model.name, "member": task.run.member, "fault": fault}
    if fault or reducer is None:
        return ReducedRun(labels)
    years, values, drift_note = _less_drift(reducer, task)
    spoiled = {year - task.shift: reason for year, reason in reducer.spoiled_years().items()}
    values[np.isin(years, list(spoiled))] = np.nan
    notes = [task.run.note, *(note for one in task.reducers() for note in one.notes()), drift_note]
    # A series that is read in part does not show where the run begins and ends.
    if (
        asked
        and not task.climatology
        and not set(DRAWN) <= asked
        and not asked <= set(years.tolist())
    ):
        months = reducer.timeline.months
        notes.append(f"its files run from {label(months[0])} to {label(months[-1])}")
    if spoiled:
        notes.append(f"{some(sorted(spoiled))} cannot be used: {spoiled[min(spoiled)]}")
    fields = reducer.timeline.fields
    attrs = fields[0].attrs
    labels |= {
        "institution": str(attrs.get("institution_id", attrs.get("institute_id", ""))),
        "family": str(attrs.get("climweigh_family", "")),
        "generation": fields[0].entry.generation,
        "note": join_notes(*notes),
        "repaired": REPAIRED if any(isinstance(note, Repair) for note in notes) else "",
    }
    return ReducedRun(
        labels,
        years,
        values,
        fields[0].units.standard if selection.measure == "mean" else ICE_UNITS,
        selection.from_control or any(one.anomaly for one in fields),
        join_notes(*(str(one.attrs.get("climweigh_inputs", "")) for one in fields)),
        spoiled,
        reducer.operator.share if isinstance(reducer.operator, Regridder) else None,
        climatology=task.climatology,
        scenario=task.run.legs[-1][0],
    )


def _less_drift(reducer: Reducer, task: _Task) -> tuple[Array, Array, str]:
    """The years, the values less the control run's drift if that is asked for, and a note on it."""
    years, values = reducer.series()
    years = years - task.shift
    if task.control is None or not len(years):
        return years, values, ""
    control_years, control = task.control.series()
    if len(control_years) < 3:
        return years, values * np.nan, "its control run ends where it branches"
    note = f"less a line fitted to the control's years {control_years[0]}-{control_years[-1]}"
    return years, values - _drift(control_years - task.control_shift, control, years), note


def _drift(parallel: Array, control: Array, years: Array) -> Array:
    """The control run's least-squares line at these years. It is not extrapolated."""
    line = least_squares.fit_line(parallel.astype(float), np.moveaxis(control, 0, -1))
    inside = np.where(years <= parallel[-1], years, np.nan)
    return np.asarray(line.intercept + np.multiply.outer(inside, line.slope))
