"""Joining a run's files by month."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from climweigh.core.errors import ClimweighError, some
from climweigh.core.types import Array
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
    if first.axis.on_first and first.axis.months.min() % 12 == 1 and source.stamps is None:
        raise ClimweighError(
            f"{first.path} has no time bounds, and is stamped on day 1 from February on: the "
            "stamps may mark the end of the month; say which with `stamps` (start or end)."
        )
    shift = int(source.stamps == "end")
    months = np.concatenate([one.axis.months - shift * one.axis.on_first for one in ordered])
    file = np.repeat(np.arange(len(ordered)), [len(one.axis.months) for one in ordered])
    step = np.concatenate([np.arange(len(one.axis.months)) for one in ordered])
    order = np.argsort(months, kind="stable")
    joined = Timeline(ordered, months[order], file[order], step[order], [])
    notes = [one.axis.note for one in ordered if one.axis.note]
    repeats = np.flatnonzero(np.diff(joined.months) == 0)
    if len(repeats):
        notes.append(_settle(joined, repeats, source, level, compare))
    kept = np.delete(order, repeats + (source.overlap != "last"))
    return Timeline(ordered, months[kept], file[kept], step[kept], notes)


def _settle(
    joined: Timeline, repeats: Array, source: NetCDF, level: float | None, compare: bool
) -> str:
    def named(positions: Sequence[int] | Array) -> str:
        return some(month_spans(np.unique(joined.months[positions])))

    def values(at: int) -> Array:
        field = joined.fields[joined.file[at]]
        positions = joined.fields[0].grid.positions_in(field.grid)
        return next(field.blocks(joined.step[at : at + 1], level)).values[0, positions]

    if source.overlap != "refuse":
        return f"repaired: of the repeated {named(repeats)}, the {source.overlap} copy is used"
    if not compare:
        return f"{named(repeats)} repeated, and refused if the values differ"
    unequal = [i for i in repeats if not np.array_equal(values(i), values(i + 1), equal_nan=True)]
    if unequal:
        one, other = (joined.fields[i].path for i in joined.file[unequal[0] : unequal[0] + 2])
        where = f"{one} and {other} hold" if one != other else f"{one} holds two sets of"
        raise ClimweighError(
            f"{where} different values for {named(unequal)}. Remove the wrong ones, or choose "
            "with `overlap` (first or last)."
        )
    return f"repaired: {named(repeats)} repeated with equal values, counted once"


def continue_with(past: Timeline, scenario: Timeline) -> Timeline:
    """A historical run and its scenario, which counts from its first month on."""
    _require_alike([past.fields[0], scenario.fields[0]])
    kept = past.months < scenario.months[0]
    notes = past.notes + scenario.notes
    if not kept.all():
        overlap = some(month_spans(past.months[~kept]))
        notes.append(f"repaired: the scenario replaces the historical {overlap}")
    return Timeline(
        past.fields + scenario.fields,
        np.concatenate([past.months[kept], scenario.months]),
        np.concatenate([past.file[kept], scenario.file + len(past.fields)]),
        np.concatenate([past.step[kept], scenario.step]),
        notes,
    )


def _require_alike(fields: Sequence[Field]) -> None:
    for one, other in pairwise(fields):
        differences = {
            f"grids ({one.grid}, and {other.grid})": one.grid is not other.grid
            and one.grid.positions_in(other.grid) is None,
            f"units ({one.units}, {other.units})": one.conversion.units != other.conversion.units,
            "kinds of time step": (one.axis.annual, one.axis.dated)
            != (other.axis.annual, other.axis.dated),
        }
        for what in (what for what, differs in differences.items() if differs):
            raise ClimweighError(
                f"{one.path} and {other.path} have different {what}, so they cannot be joined. "
                "Remove or convert one."
            )
