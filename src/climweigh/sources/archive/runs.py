"""One model's files, joined month by month and experiment by experiment into runs."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.files import size_and_date
from climweigh.core.names import member_order, model_key
from climweigh.core.types import Array, Repair, Row
from climweigh.core.units import convertible
from climweigh.sources.archive.climatologies import years_in_name
from climweigh.sources.archive.field import StoredField
from climweigh.sources.archive.grid import HorizontalGrid
from climweigh.sources.archive.header import require_one_identity
from climweigh.sources.archive.listing import FileEntry, best_dataset
from climweigh.sources.archive.spatial import GridCells
from climweigh.sources.archive.store import Unreadable
from climweigh.sources.archive.times import decode, month_spans
from climweigh.sources.archive.variables import FIXED, cmip_name, parent_experiment, parent_member
from climweigh.sources.members import not_chosen
from climweigh.sources.settings import NetCDF


@dataclass(frozen=True)
class Timeline:
    """Where each month of a run is stored. The arrays run over the months, in order."""

    fields: list[StoredField]
    months: Array
    file: Array  #: a position in `fields`
    step: Array
    notes: list[str]
    #: The months that cannot be used, each with the reason.
    spoiled: dict[int, str] = dataclasses.field(default_factory=dict)

    def gaps(self) -> list[str]:
        """A note on the months that are missing between the first and the last."""
        if self.fields[0].axis.annual:
            held = np.add.outer(self.months // 12 * 12, np.arange(12)).ravel()
        else:
            held = self.months
        months = np.arange(held[0], held[-1])
        missing = months[~np.isin(months, held)]
        return [f"{month_spans(missing)} missing"] if len(missing) else []


def join_files(
    fields: Sequence[StoredField], source: NetCDF, level: float | None, *, compare: bool = True
) -> Timeline:
    """The files of one experiment, in any order. Repeated months are read to `compare` them."""
    ordered = sorted(fields, key=lambda one: (one.axis.months.min(), one.path))
    _require_alike(ordered)
    first = ordered[0]
    held = {month % 12 for one in ordered for month in one.axis.months.tolist()}
    from_february = first.axis.months.min() % 12 == 1
    only_februaries = held == {1} and sum(len(one.axis.months) for one in ordered) > 1
    if first.axis.on_first and from_february and not only_februaries and source.stamps is None:
        raise ClimweighError(
            f"{first.path} has no time bounds, and is stamped on day 1 from February on: the "
            "stamps may mark the end of the month; say which with `stamps` (start or end)."
        )
    shift = int(source.stamps == "end")
    months = np.concatenate([one.axis.months - shift * one.axis.on_first for one in ordered])
    file = np.repeat(np.arange(len(ordered)), [len(one.axis.months) for one in ordered])
    step = np.concatenate([np.arange(len(one.axis.months)) for one in ordered])
    whole = np.concatenate([~np.isin(range(len(o.axis.months)), o.axis.partial) for o in ordered])
    order = np.flatnonzero(whole)[np.argsort(months[whole], kind="stable")]
    joined = Timeline(ordered, months[order], file[order], step[order], [])
    notes, spoiled = [one.axis.note for one in ordered if one.axis.note], dict[int, str]()
    repeats = np.flatnonzero(np.diff(joined.months) == 0)
    if len(repeats) and source.overlap != "refuse":
        named = month_spans(joined.months[repeats])
        notes.append(
            Repair(f"repaired: of the repeated {named}, the {source.overlap} copy is used")
        )
    elif len(repeats) and not compare:
        named = month_spans(joined.months[repeats])
        notes.append(f"{named} repeated, and refused if the values differ")
    elif len(repeats):
        spoiled = _unequal_repeats(joined, repeats, level)
        if len(equal := np.setdiff1d(joined.months[repeats], list(spoiled))):
            notes.append(
                Repair(f"repaired: {month_spans(equal)} repeated with equal values, counted once")
            )
    kept = np.delete(order, repeats + (source.overlap != "last"))
    return Timeline(ordered, months[kept], file[kept], step[kept], notes, spoiled)


def _unequal_repeats(joined: Timeline, repeats: Array, level: float | None) -> dict[int, str]:
    """The repeated months whose copies differ, each with a message that names both files."""

    def values(at: int) -> Array:
        own = joined.fields[joined.file[at]]
        positions = joined.fields[0].grid.positions_in(own.grid)
        return next(own.blocks(joined.step[at : at + 1], level)).values[0, positions]

    unequal: dict[tuple[str, ...], list[int]] = {}
    for at in repeats:
        if not np.array_equal(values(at), values(at + 1), equal_nan=True):
            paths = tuple(joined.fields[number].path for number in joined.file[at : at + 2])
            unequal.setdefault(paths, []).append(int(joined.months[at]))
    spoiled: dict[int, str] = {}
    for (one, other), months in unequal.items():
        where = f"{one} and {other} hold" if one != other else f"{one} holds two sets of"
        reason = (
            f"{where} different values for {month_spans(months)}. Remove the wrong ones, or "
            "choose with `overlap` (first or last)."
        )
        spoiled |= dict.fromkeys(months, reason)
    return spoiled


def join_experiments(timelines: Sequence[Timeline]) -> Timeline:
    """One run from the experiments that continue each other, the earliest first."""
    joined = timelines[-1]
    for past in reversed(timelines[:-1]):
        joined = _continued_by(past, joined)
    return joined


def _continued_by(past: Timeline, scenario: Timeline) -> Timeline:
    """A run and the scenario that continues it, which counts from its first month on."""
    _require_alike([past.fields[0], scenario.fields[0]])
    kept = past.months < scenario.months[0]
    notes = past.notes + scenario.notes
    if not kept.all():
        overlap = month_spans(past.months[~kept])
        replaced = past.fields[-1].entry.experiment
        notes.append(Repair(f"repaired: the scenario replaces the {replaced} {overlap}"))
    spoiled = {month: why for month, why in past.spoiled.items() if month < scenario.months[0]}
    return Timeline(
        past.fields + scenario.fields,
        np.concatenate([past.months[kept], scenario.months]),
        np.concatenate([past.file[kept], scenario.file + len(past.fields)]),
        np.concatenate([past.step[kept], scenario.step]),
        notes,
        spoiled | scenario.spoiled,
    )


def _require_alike(fields: Sequence[StoredField]) -> None:
    for one, other in pairwise(fields):
        if one.grid is not other.grid and one.grid.positions_in(other.grid) is None:
            what = f"grids ({one.grid}, and {other.grid})"
        elif not convertible(one.units.standard, other.units.standard):
            what = f"units ({one.units.stated}, {other.units.stated})"
        elif (one.axis.annual, one.axis.dated) != (other.axis.annual, other.axis.dated):
            what = "kinds of time step"
        elif not one.axis.dated and _held(one) != _held(other):
            what = "years or statistics as climatologies"
        else:
            continue
        raise ClimweighError(
            f"{one.path} and {other.path} have different {what}, so they cannot be joined. "
            "Remove or convert one."
        )


def _held(field: StoredField) -> tuple[str, tuple[int, int] | None]:
    return field.statistic, field.axis.years or years_in_name(field.path)


@dataclass(frozen=True)
class RunLineage:
    """A run, and the experiments that it is joined from."""

    member: str
    legs: tuple[tuple[str, str], ...] = ()  #: experiment and member, the earlier first
    fault: str = ""
    note: str = ""


class ModelFiles:
    """One model's files. Their headers, grids and areas are read once for all its series."""

    def __init__(
        self, name: str, entries: Sequence[FileEntry], source: NetCDF, *, headers_only: bool = False
    ) -> None:
        self.name, self.source, self.headers_only = name, source, headers_only
        self.fields: dict[FileEntry, StoredField] = {}
        self._files: dict[tuple[str, str, str], list[FileEntry]] = {}
        for entry in entries:
            key = entry.variable, entry.experiment, entry.member
            self._files.setdefault(key, []).append(entry)
        self._fixed = [entry for entry in entries if entry.variable in FIXED]
        self._preprocessed = any(entry.group for entry in entries)  # its experiments are joined
        self._paths = {entry.path for entry in entries}
        self._grids: dict[bytes, HorizontalGrid] = {}
        self._surfaces: dict[tuple[HorizontalGrid, bool], GridCells] = {}
        self._timelines: dict[tuple[object, ...], Timeline] = {}

    def field(self, entry: FileEntry) -> StoredField:
        """The file of an entry, if it is what its name says."""
        if entry not in self.fields:
            field = StoredField(entry, self.source, self._grids)
            if entry.generation and not entry.group and not self.source.trust_names:
                require_one_identity(entry, field.attrs)
            self.fields[entry] = field
        return self.fields[entry]

    def surface(self, field: StoredField) -> GridCells:
        """The cells of a field's grid."""
        if (key := (field.grid, field.ocean)) not in self._surfaces:
            self._surfaces[key] = GridCells(field, self.source, self._fixed, self._grids)
        return self._surfaces[key]

    def opened_files(self) -> list[Row]:
        """What identifies each file that was opened, short of a checksum."""
        opened = [*self.fields.values(), *(f for one in self._surfaces.values() for f in one.used)]
        rows: list[Row] = [
            {
                "file": one.path,
                "bytes": (status := size_and_date(Path(one.path)))[0],
                "modified": datetime.fromtimestamp(status[1] // 10**9, UTC).isoformat(),
                "tracking_id": str(one.attrs.get("tracking_id", "")),
            }
            for one in sorted(opened, key=lambda one: one.path)
            if one.path in self._paths
        ]
        for name in sorted({name for one in self._surfaces.values() for name in one.pinned}):
            from climweigh.sources.collections.pinned import pinned  # slow to load

            rows.append({"file": pinned(name).address, "sha256": pinned(name).sha256})
        return rows

    def members(self, variable: str, experiment: str) -> list[str]:
        """The members that have files of the variable in an experiment, in order."""
        found = {m for v, e, m in self._files if e == experiment and v == variable}
        return sorted(found, key=member_order)

    def runs(self, source: NetCDF, variable: str, experiment: str | None) -> list[RunLineage]:
        """Every run that has the variable, with a fault if it is incomplete or not wanted."""
        variable = cmip_name(variable)
        if experiment is None and source.scenarios and not self._preprocessed:
            runs = self._continued(source, variable)
        else:
            held = (one for one in source.scenarios if self.members(variable, one))
            name = experiment or next(held, "historical")
            runs = [
                RunLineage(member, ((name, member),)) for member in self.members(variable, name)
            ]
        reasons = not_chosen([(self.name, run.member) for run in runs if not run.fault], source)
        return [replace(run, fault=reasons.get((self.name, run.member), run.fault)) for run in runs]

    def _continued(self, source: NetCDF, variable: str) -> list[RunLineage]:
        scenario = next((s for s in source.scenarios if self.members(variable, s)), "")
        members = self.members(variable, scenario)
        runs = [self._traced(variable, scenario, member) for member in members]
        past = next((run.legs[0][0] for run in runs if run.legs), "historical")
        accounted = {*members, *(run.legs[0][1] for run in runs if run.legs)}
        lack = f"no {' or '.join(source.scenarios)} run of this member"
        alone = [one for one in self.members(variable, past) if one not in accounted]
        return runs + [RunLineage(member, fault=lack) for member in alone]

    def _traced(self, variable: str, scenario: str, member: str) -> RunLineage:
        """A scenario's run, followed back from parent to parent as far as a historical run."""
        legs, notes = [(scenario, member)], list[str]()
        while parent_experiment(legs[0][0], {}):
            experiment, own = legs[0]
            attrs = self._attributes(variable, experiment, own)
            past = parent_experiment(experiment, {} if self.source.trust_names else attrs)
            if past in dict(legs):
                return RunLineage(member, fault=f"its files name {past} as a parent of itself")
            parents, siblings = self.members(variable, past), self.members(variable, experiment)
            stated = parent = parent_member(attrs) or own
            if own in parents and (stated not in parents or stated in siblings):
                parent = own  # files often name r1 as the parent of every member
            if parent not in parents:
                return RunLineage(member, fault=f"its parent, {past} {parent}, is not there")
            if parent != stated:
                notes.append(f"continues {past} {parent}, though its files name {stated}")
            elif parent != own or past not in ("historical", "esm-hist"):
                notes.append(f"continues {past} {parent}")
            legs.insert(0, (past, parent))
        return RunLineage(member, tuple(legs), note="; ".join(notes))

    def _attributes(self, variable: str, experiment: str, member: str) -> dict[str, Any]:
        files = self._files.get((variable, experiment, member))
        for entry in best_dataset(files, self.source.grid)[0] if files else ():
            with suppress(ClimweighError):  # reading the run will report it
                return self.field(entry).attrs
        return {}

    def timeline(
        self, variable: str, legs: Sequence[tuple[str, str]], level: float | None
    ) -> Timeline:
        """A stored variable through a run's experiments, on the grid of the last if possible."""
        last = self._leg(variable, *legs[-1], level, self.source.grid, "")
        like = last.fields[0].entry
        earlier = [
            self._leg(variable, *leg, level, like.grid, like.generation) for leg in legs[:-1]
        ]
        return join_experiments([*earlier, last])

    def _leg(
        self, variable: str, experiment: str, member: str, level: float | None, *like: str
    ) -> Timeline:
        if (variable, experiment, member) not in self._files:
            raise ClimweighError(f"has no {variable} of {experiment} {member}")
        entries, notes = best_dataset(self._files[variable, experiment, member], *like)
        if (key := (level, *entries)) not in self._timelines:
            fields = []
            for entry in entries:
                try:
                    fields.append(self.field(entry))
                except Unreadable as error:  # its months are then missing, which may not matter
                    notes.append(str(error))
            if not fields:
                raise ClimweighError(notes[-1])
            if monthly := [one for one in fields if one.axis.dated and not one.axis.annual]:
                others = (one.path for one in fields if one not in monthly)
                notes += [f"{path} not used, as it holds no dated months" for path in others]
            joined = join_files(
                monthly or fields, self.source, level, compare=not self.headers_only
            )
            self._timelines[key] = replace(joined, notes=notes + joined.notes)
        return self._timelines[key]

    def control_member(self, variable: str, child: StoredField) -> str:
        """The member of piControl that a run branched from."""
        members, own = self.members(variable, "piControl"), child.entry.member
        stated = parent_member(child.attrs)
        alike = [m for m in members if member_order(m).physics == member_order(own).physics]
        for member in (stated, own, *(alike if len(alike) == 1 else ())):
            if member in members:
                return member
        raise ClimweighError(f"its control run, piControl {stated or own}, has no {variable}")

    def branch_month(self, child: StoredField, control: Timeline) -> int:
        """The month of the control run at which a run began."""
        given = {model_key(name): year for name, year in self.source.branch_years.items()}
        first, last = control.months[[0, -1]] // 12
        remedy = f"Give the control's year with `branch_years: {{{self.name}: YEAR}}`."
        time = child.attrs.get("branch_time_in_parent", child.attrs.get("branch_time"))
        axis = control.fields[0].axis
        units = str(child.attrs.get("parent_time_units", "no parent"))
        if model_key(self.name) in given:
            month: int | None = 12 * given[model_key(self.name)]
        else:
            month = stated_month(time, axis.units if units == "no parent" else units, axis.calendar)
        if month is None:
            raise ClimweighError(f"{child.path} has no usable branch time ('{time}'). {remedy}")
        if not first <= month // 12 <= last:
            begin, end = child.axis.months[[0, -1]] // 12
            raise ClimweighError(
                f"{child.path} (years {begin}-{end}) branches in year {month // 12}, but the "
                f"control run has the years {first}-{last}. {remedy}"
            )
        return month


def stated_month(time: object, units: str, calendar: str) -> int | None:
    """The month that starts nearest to a time in a global attribute, if it can be read."""
    try:
        value = float(str(time).upper().rstrip("D").replace("D", "E"))  # Fortran's 36500.0D0
        (month,), (day,) = decode(np.array([value]), units, calendar)
    except (ValueError, OverflowError):
        return None
    return int(month + (day > 20))
