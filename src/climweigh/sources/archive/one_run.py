"""The series of one run whose files are given by their paths, in the units of those files."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from climweigh.core.errors import ClimweighError, join_notes, some
from climweigh.core.names import model_key
from climweigh.core.types import Array
from climweigh.sources.archive.field import StoredField
from climweigh.sources.archive.grid import HorizontalGrid
from climweigh.sources.archive.header import stated_identity
from climweigh.sources.archive.listing import FileEntry, entries_from_name, name_by_attributes
from climweigh.sources.archive.progress import Progress
from climweigh.sources.archive.reduced import layout
from climweigh.sources.archive.reducer import Reducer, feed
from climweigh.sources.archive.runs import Timeline, join_experiments, join_files
from climweigh.sources.archive.spatial import ICE_UNITS, GridCells
from climweigh.sources.archive.times import label
from climweigh.sources.archive.values import UndeclaredPeriod
from climweigh.sources.archive.variables import FIXED, cmip_name, parent_experiment, parent_member
from climweigh.sources.coverage import Demand
from climweigh.sources.plausibility import POSSIBLE
from climweigh.sources.selection import Selection
from climweigh.sources.settings import NetCDF


@dataclass(frozen=True)
class RunSeries:
    """One run's values by month or by season."""

    rows: list[tuple[str, Array]]  #: the time as YYYY-MM or YYYY, and the value or values, or NaN
    units: str
    notes: list[str]  #: on what was chosen, repaired or noticed
    regions: list[str]  #: those that each row has a value for, if they are kept apart


def series_of_files(
    files: list[str], variable: str, source: NetCDF, selection: Selection
) -> RunSeries:
    """Reduce one run's files, in any order, over space and to seasons. Any fault is refused.

    `variable` is the name in the files, and `source` has the settings with which they are read.
    """
    name = cmip_name(variable)
    if name in FIXED:
        raise ClimweighError(
            f"{variable} describes the grid. Give it as --areas or --land-fraction."
        )
    if selection.measure != "mean" and name not in POSSIBLE:
        name = "siconc"
    selection = selection.model_copy(update={"variable": name})
    regions = list(map(str, layout(selection)[0].get("cell", ())))
    grids: dict[bytes, HorizontalGrid] = {}
    entries = [FileEntry(path, 0, 0, "", name, variable, "") for path in sorted({*files})]
    fixed = [one for entry in entries for one in entries_from_name(entry) if one.variable in FIXED]
    data = [entry for entry in entries if entry.path not in {one.path for one in fixed}]
    fields = []
    with Progress() as progress:
        for number, entry in enumerate(data or entries, 1):
            progress.file(entry.path, number, len(data or entries))
            fields.append(_field(entry, source, grids))
    if len({one.units.total_of for one in fields}) > 1:
        stated = some(dict.fromkeys(one.units.stated for one in fields))
        raise ClimweighError(f"The files mix totals and rates ({stated}). Give files of one kind.")
    timeline = _join(fields, source, selection.level)
    first, notes = timeline.fields[0], []
    if not first.axis.dated and (first.axis.annual or first.statistic != "mean"):
        raise ClimweighError(
            f"{first.path} holds a {first.statistic} over many years, and no series. Give monthly "
            "or annual means, or use it as a climatology in a study."
        )
    if first.axis.annual and selection.season == "monthly":
        selection = selection.model_copy(update={"season": "annual"})
        notes.append("the files hold annual means")
    demand: Demand = (
        "whole" if selection.regions or (selection.lat and selection.lon) else "as held"
    )
    if selection.by_region and first.observed:
        demand = "masked"
    reducer = Reducer(timeline, GridCells(first, source, fixed, grids), selection, None, {}, demand)
    with progress:
        feed([reducer], progress)
    spoiled, whole = reducer.spoiled_years(), reducer.whole_years()
    prints_all = selection.season == "monthly" or not reducer.axis.dated
    reasons = (reason for year, reason in spoiled.items() if prints_all or year in whole)
    if fault := reducer.fault or next(reasons, ""):
        raise ClimweighError(fault)
    rows = list(_rows(reducer))
    if not rows:
        raise ClimweighError(
            f"The files run from {label(timeline.months[0])} to {label(timeline.months[-1])} and "
            f"hold no whole season '{selection.season}'. Try --season monthly."
            + (f" Note that {first.axis.note}." if "`steps`" in first.axis.note else "")
        )
    units = first.units.stated if selection.measure == "mean" else ICE_UNITS
    return RunSeries(
        rows, units, list(filter(None, join_notes(*notes, *reducer.notes()).split("; "))), regions
    )


def _field(entry: FileEntry, source: NetCDF, grids: dict[bytes, HorizontalGrid]) -> StoredField:
    """Open one file. Totals, such as mm/month, are kept as totals and not turned into rates."""
    for named in entries_from_name(entry):
        entry = entry._replace(generation=named.generation, table=named.table)
    try:
        return StoredField(entry, source, grids, keep_totals=True)
    except UndeclaredPeriod:
        if entry.variable == entry.stored:
            raise
        # An amount under a product's own name is printed as it is, and so needs no period.
        return StoredField(entry._replace(variable=entry.stored), source, grids)


class _Identity(NamedTuple):
    model: str
    experiment: str
    member: str
    variable: str


def _identity_of(field: StoredField) -> _Identity:
    """The run and the variable that a file holds, by its attributes or else by its name."""
    stated = {"model": "", "experiment": "", "member": ""}
    variable = name_by_attributes(field.entry.stored, field.attrs)
    for named in entries_from_name(field.entry):
        stated = {facet: getattr(named, facet) for facet in stated}
        variable = named.variable
    driven = stated["model"] if "_" in stated["model"] else ""  # attributes may omit the driver
    stated |= stated_identity(field.attrs)
    model = model_key(driven or stated["model"])
    return _Identity(model, stated["experiment"], stated["member"], variable)


def _join(fields: list[StoredField], source: NetCDF, level: float | None) -> Timeline:
    """The timeline of one experiment's files, or of experiments that continue each other."""
    runs: dict[_Identity, list[StoredField]] = {}
    for field in fields:
        runs.setdefault(_identity_of(field), []).append(field)
    parents = {run: parent_experiment(run.experiment, own[0].attrs) for run, own in runs.items()}
    given = {run.experiment for run in runs if run.experiment}
    chain = [run for run in runs if parents[run] not in given][:1]
    while chain and (later := [run for run in runs if parents[run] == chain[-1].experiment]):
        if later[0] in chain:
            break
        chain.append(later[0])
    related = all(
        (past.model, past.variable) == (run.model, run.variable)
        and past.member in (run.member, parent_member(runs[run][0].attrs))
        for past, run in pairwise(chain)
    )
    if len(chain) < len(runs) or not related:
        examples = (f"{own[0].path} ({' '.join(filter(None, run))})" for run, own in runs.items())
        raise ClimweighError(f"These are different runs: {some(examples)}. Give one run's files.")
    return join_experiments([join_files(runs[run], source, level) for run in chain])


def _rows(reducer: Reducer) -> Iterator[tuple[str, Array]]:
    """The months or whole seasons that the files hold, in the first file's units."""
    (years, values), selection = reducer.series(), reducer.selection
    first, dated = reducer.timeline.fields[0], reducer.axis.dated
    if selection.measure == "mean":
        convert = first.units.convert
        values = (values - (0 if first.anomaly else convert.offset)) / convert.scale
    if selection.season == "monthly":
        table = dict(zip(years.tolist(), values, strict=True))
        for month in reducer.timeline.months.tolist():
            yield label(month)[None if dated else -2 :], table[month // 12][month % 12]
        return
    whole = reducer.whole_years()
    for year, value in zip(years.tolist(), values, strict=True):
        if not dated:
            months = reducer.timeline.months[reducer.wanted]
            yield label(months[0])[-2:] if len(months) == 1 else selection.season, value
        elif year in whole:
            yield f"{year:04}", value
