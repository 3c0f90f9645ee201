"""Every series that is wanted of one model, from a single pass over each of its files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from climweigh.core import least_squares
from climweigh.core.errors import ClimweighError, join_notes, some
from climweigh.core.names import REPAIRED, member_order
from climweigh.core.types import Array, Repair
from climweigh.sources.archive.climatologies import Climatology, climatology_of
from climweigh.sources.archive.listing import SeriesRequest
from climweigh.sources.archive.progress import Progress
from climweigh.sources.archive.reduced import ReducedRun, layout
from climweigh.sources.archive.reducer import Operators, Reducer, feed
from climweigh.sources.archive.runs import ModelFiles, RunLineage, Timeline, stated_month
from climweigh.sources.archive.spatial import ICE_UNITS, Regridder
from climweigh.sources.archive.times import label
from climweigh.sources.archive.variables import IDEALISED, cmip_name
from climweigh.sources.coverage import Demand
from climweigh.sources.selection import DRAWN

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
    task = _Task(request, run, "", own := reducer(timeline, years), shift)
    own.require_season()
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
        is_observed=fields[0].observed,
        patchy=reducer.patchy_years(),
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
