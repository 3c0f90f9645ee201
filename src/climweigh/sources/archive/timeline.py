"""Joining a run's files by month."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from climweigh.core.errors import ClimweighError, some
from climweigh.core.types import Array
from climweigh.core.units import convertible
from climweigh.sources.archive.field import Field
from climweigh.sources.archive.times import month_spans
from climweigh.sources.settings import NetCDF


@dataclass(frozen=True)
class Timeline:
    """Where each month of a run is stored. The arrays run over the months, in order."""

    fields: list[Field]
    months: Array
    file: Array  #: a position in `fields`
    step: Array
    notes: list[str]
    spoiled: dict[int, str] = field(
        default_factory=dict
    )  #: the months that cannot be used, and why

    def gaps(self) -> list[str]:
        """A note on the months that are missing between the first and the last."""
        if self.fields[0].axis.annual:
            held = np.add.outer(self.months // 12 * 12, np.arange(12)).ravel()
        else:
            held = self.months
        missing = np.setdiff1d(np.arange(held[0], held[-1]), held)
        return [f"{some(month_spans(missing))} missing"] if len(missing) else []


def join_files(
    fields: Sequence[Field], source: NetCDF, level: float | None, *, compare: bool = True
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
        named = _named(joined.months[repeats])
        notes.append(f"repaired: of the repeated {named}, the {source.overlap} copy is used")
    elif len(repeats) and not compare:
        notes.append(f"{_named(joined.months[repeats])} repeated, and refused if the values differ")
    elif len(repeats):
        spoiled = _unequal_repeats(joined, repeats, level)
        if len(equal := np.setdiff1d(joined.months[repeats], list(spoiled))):
            notes.append(f"repaired: {_named(equal)} repeated with equal values, counted once")
    kept = np.delete(order, repeats + (source.overlap != "last"))
    return Timeline(ordered, months[kept], file[kept], step[kept], notes, spoiled)


def _named(months: Array) -> str:
    return some(month_spans(np.unique(months)))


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
            f"{where} different values for {_named(np.array(months))}. Remove the wrong ones, or "
            "choose with `overlap` (first or last)."
        )
        spoiled |= dict.fromkeys(months, reason)
    return spoiled


def continue_with(past: Timeline, scenario: Timeline) -> Timeline:
    """A run and the scenario that continues it, which counts from its first month on."""
    _require_alike([past.fields[0], scenario.fields[0]])
    kept = past.months < scenario.months[0]
    notes = past.notes + scenario.notes
    if not kept.all():
        overlap = some(month_spans(past.months[~kept]))
        replaced = past.fields[-1].entry.experiment
        notes.append(f"repaired: the scenario replaces the {replaced} {overlap}")
    spoiled = {month: why for month, why in past.spoiled.items() if month < scenario.months[0]}
    return Timeline(
        past.fields + scenario.fields,
        np.concatenate([past.months[kept], scenario.months]),
        np.concatenate([past.file[kept], scenario.file + len(past.fields)]),
        np.concatenate([past.step[kept], scenario.step]),
        notes,
        spoiled | scenario.spoiled,
    )


def _require_alike(fields: Sequence[Field]) -> None:
    for one, other in pairwise(fields):
        if one.grid is not other.grid and one.grid.positions_in(other.grid) is None:
            what = f"grids ({one.grid}, and {other.grid})"
        elif not convertible(one.units.standard, other.units.standard):
            what = f"units ({one.units.stated}, {other.units.stated})"
        elif (one.axis.annual, one.axis.dated) != (other.axis.annual, other.axis.dated):
            what = "kinds of time step"
        else:
            continue
        raise ClimweighError(
            f"{one.path} and {other.path} have different {what}, so they cannot be joined. "
            "Remove or convert one."
        )
