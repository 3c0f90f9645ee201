"""Climatologies: a mean, a standard deviation or a trend that was taken over years beforehand.

One is reduced like any field, in the undated year 1. It then serves its own statistic over exactly
its own years, and nothing else.
"""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from climweigh.core.errors import ClimweighError, join_notes
from climweigh.core.seasons import season_months
from climweigh.core.types import Array
from climweigh.sources.selection import Needs, Selection

if TYPE_CHECKING:
    from climweigh.sources.archive.field import StoredField
    from climweigh.sources.archive.reduced import ReducedRun

#: The statistics that a climatology can serve, with the words for them.
WORDS = {"mean": "mean", "sd": "standard deviation", "trend": "trend"}


class Climatology(NamedTuple):
    """What a climatology is a statistic of."""

    statistic: str
    first: int
    last: int

    def __str__(self) -> str:
        return f"the {WORDS[self.statistic]} of {self.first}-{self.last}"


def years_in_name(path: str) -> tuple[int, int] | None:
    """The whole years that a file's name gives, if it gives one range.

    >>> years_in_name("air.ltm.1991-2020.nc"), years_in_name("tas_198101-201012-clim.nc")
    ((1991, 2020), (1981, 2010))
    """
    pattern = r"(?<!\d)([12]\d{3})(?:01){0,2}[-_]([12]\d{3})(?:12(?:3[01])?)?(?!\d)"
    found = {(int(first), int(last)) for first, last in re.findall(pattern, Path(path).name)}
    return found.pop() if len(found) == 1 and min(found)[0] <= min(found)[1] else None


def stated_statistic(name: str, cell_methods: str) -> str:
    """The last thing that was done along time: one of `WORDS`, or else the file's word for it.

    >>> stated_statistic("tas", "area: time: mean year: mean time: standard_deviation")
    'sd'
    """
    methods = re.findall(r"(?:time|month_number): *(?:\w+: *)*(\w+)", cell_methods)
    last = methods[-1] if methods else "mean"
    if last in ("sum", "point", "average") or last[:3] in re.findall("max|min", name.lower()):
        return "mean"  # these describe the months that were averaged
    return {"standard_deviation": "sd"}.get(last, last)


def climatology_of(
    field: "StoredField", selection: Selection, stated: tuple[int, int] | None
) -> Climatology:
    """What an undated field holds. `stated` is the source's setting `climatology`.

    Raises if its years are unknown, or if the selection would change the meaning of its values.
    """
    path, statistic, own = field.path, field.statistic, field.axis.years
    if own and stated and own != stated:
        raise ClimweighError(
            f"is a climatology of {own[0]}-{own[1]} by the time bounds of {path}, but the source "
            f"says `climatology: {list(stated)}`. Remove that setting, or correct the file"
        )
    if not (years := own or stated or years_in_name(path)):
        raise ClimweighError(
            f"is an undated climatology ({path}), and nothing says of which years. State them on "
            "the source, as in `climatology: [1991, 2020]`"
        )
    if statistic not in WORDS:
        raise ClimweighError(f"is a {statistic} over time ({path}). Give means by month or year")
    held = Climatology(statistic, *years)
    several_months = selection.season != "monthly" and len(season_months(selection.season)) > 1
    methods = str(field.own.get("cell_methods", ""))
    if selection.measure == "extent":
        fault = "the extent of a mean ice cover is not the mean extent. Use `measure: area`"
    elif statistic == "sd" and field.grid.shape and not selection.is_map:
        fault = (
            "the average of that over cells is not that of their average. Use `cells: true`, "
            "without `regions`"
        )
    elif statistic == "sd" and several_months and not field.axis.annual:
        fault = "those of months do not give that of a season or a year. Choose one month"
    elif statistic == "sd" and field.axis.annual and not (field.as_made or "year:" in methods):
        fault = "its `cell_methods` do not say that it is one of annual means. Use dated files"
    else:
        return held
    raise ClimweighError(f"holds {held} ({path}), and {fault}")


def serving(run: "ReducedRun", needs: Needs) -> "ReducedRun":
    """A run in the form that a diagnostic can take. Only a climatology is changed.

    A diagnostic computes its statistic from years. If it asks for exactly what a climatology holds,
    it is given a stand-in series that has that statistic. Otherwise the run is excluded.
    """
    if (held := run.climatology) is None or run.labels["fault"]:
        return run
    own = held.first, held.last
    others = [period for period in needs.periods if period != own]
    overlaps = any(not isinstance(p, tuple) or (p[0] <= own[1] and own[0] <= p[1]) for p in others)
    fault = next(iter(run.spoiled.values()), "")
    if needs.statistic != held.statistic or own not in needs.periods or overlaps:
        fault = (
            f"is an undated climatology, which holds only {held}. Ask for `statistic: "
            f"{held.statistic}` with `period: {list(own)}`, or use files with dated years"
        )
    if fault or not len(run.years):
        return run.excluded(fault)
    years = np.arange(held.first, held.last + 1)
    return replace(
        run,
        labels=run.labels | {"note": join_notes(run.labels["note"], f"{held}, as stored")},
        years=years,
        values=np.multiply.outer(_unit_series(held.statistic, years, needs.ddof), run.values[0]),
    )


def _unit_series(statistic: str, years: Array, ddof: int) -> Array:
    """A series whose statistic is 1. That for `sd` has no trend, so detrending changes nothing."""
    if statistic == "mean":
        return np.ones(len(years))
    line = years - years.mean()
    if statistic == "trend":
        return np.asarray(line)
    curve = line**2 - np.mean(line**2)
    return np.asarray(curve / (curve.std(ddof=ddof) or np.nan))
