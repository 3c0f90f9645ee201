"""`climweigh series`: one run's netCDF files as a series, by the code that the workflow uses."""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import ValidationError

from climweigh.core.errors import ClimweighError, join_notes, some
from climweigh.core.names import model_key
from climweigh.diagnostics.reducer import Reducer, feed
from climweigh.diagnostics.selection import Selection
from climweigh.diagnostics.spatial import ICE_UNITS
from climweigh.sources.archive.field import Field
from climweigh.sources.archive.grid import Grid
from climweigh.sources.archive.header import stated_identity
from climweigh.sources.archive.index import Entry
from climweigh.sources.archive.model import parent_member
from climweigh.sources.archive.surface import Surface
from climweigh.sources.archive.timeline import Timeline, continue_with, join_files
from climweigh.sources.archive.times import label
from climweigh.sources.archive.units import STANDARD
from climweigh.sources.archive.variables import FIXED, cmip_name
from climweigh.sources.settings import NetCDF


def main(files: list[str], variable: str, csv: bool, **options: Any) -> None:
    """Print the series. Notes go to standard error."""
    given = {name: value for name, value in options.items() if value is not None}
    name = cmip_name(variable)
    if name in FIXED:
        raise ClimweighError(
            f"{variable} describes the grid. Give it as --areas or --land-fraction."
        )
    if given.get("measure", "mean") != "mean" and name not in STANDARD:
        name = "siconc"
    try:
        source = NetCDF(**{k: given.pop(k) for k in NetCDF.model_fields if k in given})
        selection = Selection(variable=name, **given)
    except ValidationError as error:
        problem = error.errors()[0]
        option = "".join(f"--{name}: " for name in problem["loc"][:1])
        raise ClimweighError(option + problem["msg"].removeprefix("Value error, ")) from None
    grids: dict[bytes, Grid] = {}
    entries = (Entry(path, 0, 0, "", selection.variable, variable, "") for path in sorted({*files}))
    fields = [Field(entry, source, grids) for entry in entries]
    if any(one.conversion.per_month for one in fields):  # printed as the totals that they are
        fields = [Field(one.entry._replace(variable="total"), source, grids) for one in fields]
    timeline = _join(fields, source, selection.level)
    first, notes = timeline.fields[0], []
    if first.axis.annual and selection.season == "monthly":
        selection = selection.model_copy(update={"season": "annual"})
        notes.append("the files hold annual means")
    reducer = Reducer(timeline, Surface(first, source, [], grids), selection, None, {})
    feed([reducer])
    if reducer.fault:
        raise ClimweighError(reducer.fault)
    rows = list(_rows(reducer))
    if not rows:
        raise ClimweighError(
            f"The files run from {label(timeline.months[0])} to {label(timeline.months[-1])} and "
            f"hold no whole season '{selection.season}'. Try --season monthly."
        )
    for note in filter(None, join_notes(*notes, *reducer.notes()).split("; ")):
        print(f"note: {note}", file=sys.stderr)
    units = first.units if selection.measure == "mean" else ICE_UNITS
    print("time,value" if csv else f"{'time':9}{variable} {selection.measure} ({units})")
    for time, value in rows:
        text = f"{value:.10g}" if np.isfinite(value) else "" if csv else "missing"
        print(f"{time},{text}" if csv else f"{time:9}{text}")


def _join(fields: list[Field], source: NetCDF, level: float | None) -> Timeline:
    """One experiment's files, or a historical run's and its scenario's."""
    runs: dict[tuple[str, ...], list[Field]] = {}
    for field in fields:
        stated = stated_identity(field.attrs)
        run = (model_key(stated.get("model", "")), stated.get("experiment"), stated.get("member"))
        runs.setdefault(tuple(part or "" for part in run), []).append(field)
    names = sorted(runs, key=lambda run: run[1] not in ("historical", "esm-hist"))
    timelines = [join_files(runs[name], source, level) for name in names]
    if len(names) == 1:
        return timelines[0]
    (model, past, member), (later_model, scenario, later_member) = names[:2]
    related = model == later_model and member in (later_member, parent_member(runs[names[1]][0]))
    if len(names) == 2 and related and past != scenario and past in ("historical", "esm-hist"):
        return continue_with(*timelines)
    examples = (f"{runs[n][0].path} ({' '.join(filter(None, n)) or 'unnamed'})" for n in names)
    raise ClimweighError(f"These are different runs: {some(examples)}. Give one run's files.")


def _rows(reducer: Reducer) -> Iterator[tuple[str, float]]:
    """The months or whole seasons that the files hold, in the first file's units."""
    (years, values), selection = reducer.series(), reducer.selection
    first, dated = reducer.timeline.fields[0], reducer.axis.dated
    if selection.measure == "mean":
        values = (
            values - (0 if first.anomaly else first.conversion.offset)
        ) / first.conversion.scale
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
