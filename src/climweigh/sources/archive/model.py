"""One model's files, put together into runs."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.names import member_order, model_key
from climweigh.core.types import Row
from climweigh.sources.archive.choice import best_dataset
from climweigh.sources.archive.dates import decode
from climweigh.sources.archive.field import Field
from climweigh.sources.archive.grid import Grid
from climweigh.sources.archive.header import Unreadable, require_one_identity
from climweigh.sources.archive.index import Entry
from climweigh.sources.archive.lineage import parent_experiment, parent_member
from climweigh.sources.archive.surface import Surface
from climweigh.sources.archive.timeline import Timeline, continue_with, join_files
from climweigh.sources.archive.variables import FIXED, terms
from climweigh.sources.members import not_chosen
from climweigh.sources.settings import NetCDF


@dataclass(frozen=True)
class Run:
    """A run, and the experiments that it is joined from."""

    member: str
    legs: tuple[tuple[str, str], ...] = ()  #: experiment and member, the earlier first
    fault: str = ""
    note: str = ""


class Model:
    """Headers, grids and areas are read once, however many series need them."""

    def __init__(
        self, name: str, entries: Sequence[Entry], source: NetCDF, *, headers_only: bool = False
    ) -> None:
        self.name, self.source, self.headers_only = name, source, headers_only
        self.fields: dict[Entry, Field] = {}
        self._files: dict[tuple[str, str, str], list[Entry]] = {}
        for entry in entries:
            self._files.setdefault((entry.variable, entry.experiment, entry.member), []).append(
                entry
            )
        self._fixed = [entry for entry in entries if entry.variable in FIXED]
        self._paths = {entry.path for entry in entries}
        self._grids: dict[bytes, Grid] = {}
        self._surfaces: dict[tuple[Grid, bool], Surface] = {}
        self._timelines: dict[tuple[object, ...], Timeline] = {}

    def field(self, entry: Entry) -> Field:
        """The file of an entry, if it is what its name says."""
        if entry not in self.fields:
            field = Field(entry, self.source, self._grids)
            if entry.generation and not self.source.trust_names:
                require_one_identity(entry, field.attrs)
            self.fields[entry] = field
        return self.fields[entry]

    def surface(self, field: Field) -> Surface:
        """The cells of a field's grid."""
        if (key := (field.grid, field.ocean)) not in self._surfaces:
            self._surfaces[key] = Surface(field, self.source, self._fixed, self._grids)
        return self._surfaces[key]

    def inputs(self) -> list[Row]:
        """What identifies each file that was opened, short of a checksum."""
        opened = [*self.fields.values(), *(f for one in self._surfaces.values() for f in one.used)]
        return [
            {
                "file": one.path,
                "bytes": (status := Path(one.path).stat()).st_size,
                "modified": datetime.fromtimestamp(int(status.st_mtime), UTC).isoformat(),
                "tracking_id": str(one.attrs.get("tracking_id", "")),
            }
            for one in sorted(opened, key=lambda one: one.path)
            if one.path in self._paths
        ]

    def members(self, variable: str, experiment: str) -> list[str]:
        """Those that have files of the variable, the first in front."""
        found = {m for v, e, m in self._files if e == experiment and v in terms(variable)}
        return sorted(found, key=member_order)

    def runs(self, source: NetCDF, variable: str, experiment: str | None) -> list[Run]:
        """Every run that has the variable, with a fault if it is incomplete or not wanted."""
        if experiment is None and source.scenarios:
            runs = self._continued(source, variable)
        else:
            name = experiment or "historical"
            runs = [Run(member, ((name, member),)) for member in self.members(variable, name)]
        reasons = not_chosen([(self.name, run.member) for run in runs if not run.fault], source)
        return [replace(run, fault=reasons.get((self.name, run.member), run.fault)) for run in runs]

    def _continued(self, source: NetCDF, variable: str) -> list[Run]:
        scenario = next((s for s in source.scenarios if self.members(variable, s)), "")
        members = self.members(variable, scenario)
        runs = [self._traced(variable, scenario, member) for member in members]
        past = next((run.legs[0][0] for run in runs if run.legs), "historical")
        accounted = {*members, *(run.legs[0][1] for run in runs if run.legs)}
        lack = f"no {' or '.join(source.scenarios)} run of this member"
        alone = [one for one in self.members(variable, past) if one not in accounted]
        return runs + [Run(member, fault=lack) for member in alone]

    def _traced(self, variable: str, scenario: str, member: str) -> Run:
        """A scenario's run, followed back from parent to parent as far as a historical run."""
        legs, notes = [(scenario, member)], list[str]()
        while parent_experiment(legs[0][0], {}):
            experiment, own = legs[0]
            attrs = self._attributes(variable, experiment, own)
            past = parent_experiment(experiment, {} if self.source.trust_names else attrs)
            if past in dict(legs):
                return Run(member, fault=f"its files name {past} as a parent of itself")
            parents, siblings = self.members(variable, past), self.members(variable, experiment)
            stated = parent = parent_member(attrs) or own
            if own in parents and (stated not in parents or stated in siblings):
                parent = own  # files often name r1 as the parent of every member
            if parent not in parents:
                return Run(member, fault=f"its parent, {past} {parent}, is not there")
            if parent != stated:
                notes.append(f"continues {past} {parent}, though its files name {stated}")
            elif parent != own or past not in ("historical", "esm-hist"):
                notes.append(f"continues {past} {parent}")
            legs.insert(0, (past, parent))
        return Run(member, tuple(legs), note="; ".join(notes))

    def _attributes(self, variable: str, experiment: str, member: str) -> dict[str, Any]:
        for name in terms(variable):
            files = self._files.get((name, experiment, member))
            for entry in best_dataset(files, self.source.grid)[0] if files else ():
                with suppress(ClimweighError):  # reading the run will report it
                    return self.field(entry).attrs
        return {}

    def timeline(
        self, variable: str, legs: Sequence[tuple[str, str]], level: float | None
    ) -> Timeline:
        """A stored variable through a run's experiments, on the grid of the last if possible."""
        joined = self._leg(variable, *legs[-1], level, self.source.grid, "")
        like = joined.fields[0].entry
        for leg in reversed(legs[:-1]):
            joined = continue_with(
                self._leg(variable, *leg, level, like.grid, like.generation), joined
            )
        return joined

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

    def control_member(self, variable: str, child: Field) -> str:
        """The member of piControl that a run branched from."""
        members, own = self.members(variable, "piControl"), child.entry.member
        stated = parent_member(child.attrs)
        alike = [m for m in members if member_order(m).physics == member_order(own).physics]
        for member in (stated, own, *(alike if len(alike) == 1 else ())):
            if member in members:
                return member
        raise ClimweighError(f"its control run, piControl {stated or own}, has no {variable}")

    def branch_month(self, child: Field, control: Timeline) -> int:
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
