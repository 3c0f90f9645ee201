"""All the series that are wanted of one model, in one pass over its files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from climweigh.core.errors import ClimweighError, join_notes, some
from climweigh.core.names import member_order
from climweigh.core.types import Array
from climweigh.diagnostics import statistics
from climweigh.diagnostics.coverage import Demand
from climweigh.diagnostics.reduced import Reduced, stack
from climweigh.diagnostics.reducer import Operators, Reducer, feed
from climweigh.diagnostics.settings import DRAWN
from climweigh.diagnostics.spatial import ICE_UNITS, Regridder
from climweigh.diagnostics.wants import Want
from climweigh.sources.archive.model import Model, Run, stated_month
from climweigh.sources.archive.timeline import Timeline
from climweigh.sources.archive.times import label
from climweigh.sources.archive.variables import IDEALISED, terms

DRIFT_YEARS = 150  # the least stretch of the control run that its drift is fitted to


@dataclass
class Term:
    """One stored variable of a series, with the control run's if that is to be subtracted."""

    sign: int
    run: Reducer
    shift: int  #: from the series' years to the files'
    control: Reducer | None = None
    control_shift: int = 0


@dataclass
class Task:
    """One series of one run."""

    want: Want
    run: Run
    fault: str
    terms: list[Term] = field(default_factory=list)

    def reducers(self) -> list[Reducer]:
        """All that must be fed."""
        return [one for term in self.terms for one in (term.run, term.control) if one]


def reduce_model(model: Model, wants: Sequence[Want]) -> Iterator[tuple[Want, Reduced]]:
    """Member by member. A run that cannot be read has the reason as its fault."""
    members: dict[str, list[tuple[Want, Run]]] = {}
    for want in wants:
        for run in model.runs(want.source, want.selection.variable, want.selection.experiment):
            members.setdefault(run.member, []).append((want, run))
    operators: Operators = {}
    for member in sorted(members, key=member_order):
        tasks = [_prepare(model, want, run, operators) for want, run in members[member]]
        reducers = [reducer for task in tasks for reducer in task.reducers()]
        for reducer in reducers if model.headers_only else ():
            reducer.assume_values()
        feed([] if model.headers_only else reducers)
        while tasks:
            task = tasks.pop(0)
            yield task.want, _finish(model, task)


def _prepare(model: Model, want: Want, run: Run, operators: Operators) -> Task:
    try:
        signs = {} if run.fault else terms(want.selection.variable)
        found = [_term(model, want, run, name, sign, operators) for name, sign in signs.items()]
    except ClimweighError as error:
        return Task(want, run, str(error))
    return Task(want, run, run.fault, found)


def _term(model: Model, want: Want, run: Run, name: str, sign: int, operators: Operators) -> Term:
    selection = want.selection

    def reducer(timeline: Timeline, years: Sequence[int] | None) -> Reducer:
        first = timeline.fields[0]
        if not first.axis.dated:
            raise ClimweighError(f"is an undated climatology ({first.path})")
        first.picks(selection.level)
        demand: Demand = "whole"
        if first.observed and selection.measure == "mean":
            # In a survey, an area mean stands for the field that the mask is made from.
            demand = "masked" if selection.cells or model.headers_only else "observed"
        return Reducer(timeline, model.surface(first), selection, years, operators, demand)

    timeline = model.timeline(name, run.legs, selection.level)
    begin = _beginning(timeline) if selection.experiment in IDEALISED else None
    shift = 0 if begin is None else (begin + 11) // 12 - 1  # year 1 is the first whole one
    years = None if want.years is None else [year + shift for year in want.years]
    term = Term(sign, reducer(timeline, years), shift)
    if selection.from_control:
        child = timeline.fields[0]
        legs = [("piControl", model.control_member(name, child))]
        control = model.timeline(name, legs, selection.level)
        lead = model.branch_month(child, control) - (begin or 0)
        term.control_shift = shift + (lead + 6) // 12
        last = max(DRIFT_YEARS, *(want.years or [timeline.months[-1] // 12 - shift]))
        term.control = reducer(
            control, range(term.control_shift + 1, term.control_shift + last + 1)
        )
    return term


def _beginning(timeline: Timeline) -> int:
    """The month in which an idealised run began, even if its first files are not there."""
    first, held = timeline.fields[0], int(timeline.months[0])
    held -= held % 12 if first.axis.annual else 0
    time = first.attrs.get("branch_time_in_child")
    stated = stated_month(time, first.axis.units, first.axis.calendar)
    if first.entry.experiment == "piControl" or stated is None:
        return held
    return stated if 12 <= held - stated < 12 * DRIFT_YEARS else held


def _finish(model: Model, task: Task) -> Reduced:
    reducers = task.reducers()
    fault = task.fault or next((one.fault for one in reducers if one.fault), "")
    for control in (term.control for term in task.terms if term.control):
        fault = fault or next(iter(control.spoiled_years().values()), "")
    labels = {"model": model.name, "member": task.run.member, "fault": fault}
    if fault:
        return Reduced(labels)
    parts = [_series(term) for term in task.terms]
    years, values = parts[0].years, task.terms[0].sign * parts[0].values
    for term, part in zip(task.terms[1:], parts[1:], strict=True):
        values = values + term.sign * stack([part], years, values.shape[1:], float)[0]
    spoiled = {
        year - term.shift: reason
        for term in task.terms
        for year, reason in term.run.spoiled_years().items()
    }
    values[np.isin(years, list(spoiled))] = np.nan
    fields = [one for term in task.terms for one in term.run.timeline.fields]
    notes = [task.run.note, *(note for one in reducers for note in one.notes())]
    notes += [part.labels["note"] for part in parts]
    # A series that is read in part does not show where the run begins and ends.
    in_part = task.want.years and not set(DRAWN) <= task.want.years
    if in_part and not set(task.want.years or ()) <= set(years.tolist()):
        months = reducers[0].timeline.months
        notes.append(f"its files run from {label(months[0])} to {label(months[-1])}")
    if spoiled:
        notes.append(f"{some(sorted(spoiled))} cannot be used: {spoiled[min(spoiled)]}")
    attrs, operator = fields[0].attrs, reducers[0].operator
    labels |= {
        "institution": str(attrs.get("institution_id", attrs.get("institute_id", ""))),
        "family": str(attrs.get("climweigh_family", "")),
        "generation": fields[0].entry.generation,
        "note": join_notes(*notes),
    }
    return Reduced(
        labels,
        years,
        values,
        fields[0].units.standard if task.want.selection.measure == "mean" else ICE_UNITS,
        task.want.selection.from_control or any(one.anomaly for one in fields),
        join_notes(*(str(one.attrs.get("climweigh_inputs", "")) for one in fields)),
        spoiled,
        operator.share if isinstance(operator, Regridder) else None,
    )


def _series(term: Term) -> Reduced:
    years, values = term.run.series()
    years = years - term.shift
    if term.control is None or not len(years):
        return Reduced({"note": ""}, years, values)
    control_years, control = term.control.series()
    if len(control_years) < 3:
        return Reduced({"note": "its control run ends where it branches"}, years, values * np.nan)
    parallel = control_years - term.control_shift
    note = f"less a line fitted to the control's years {control_years[0]}-{control_years[-1]}"
    return Reduced({"note": note}, years, values - _drift(parallel, control, years))


def _drift(parallel: Array, control: Array, years: Array) -> Array:
    """The control run's least-squares line at these years. It is not extrapolated."""
    line = statistics.fit_line(parallel.astype(float), np.moveaxis(control, 0, -1))
    inside = np.where(years <= parallel[-1], years, np.nan)
    return np.asarray(line.intercept + np.multiply.outer(inside, line.slope))
