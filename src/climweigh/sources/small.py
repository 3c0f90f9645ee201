"""From all that a collection or a table holds to the chosen runs, regions and season."""

import calendar

import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude, flag_repairs, remark
from climweigh.core.errors import NotProvided, suggest
from climweigh.core.types import Repair
from climweigh.sources.faults import note_gaps
from climweigh.sources.members import not_chosen, require_named, run_order
from climweigh.sources.seasons import seasonal_means
from climweigh.sources.selection import Selection
from climweigh.sources.settings import Source


def chosen_runs(ensemble: xr.DataArray, source: Source, experiment: str | None) -> xr.DataArray:
    """The runs in order, with those marked that the source's settings leave out."""
    # The readers of text tables give their repairs as plain notes.
    ensemble = flag_repairs(ensemble, ["repaired: " in note for note in ensemble.note.values])
    runs = list(zip(ensemble.model.values, ensemble.member.values, strict=True))
    if experiment is None:
        require_named(source, ensemble.model.values)
    sound = [run for run, fault in zip(runs, ensemble.fault.values, strict=True) if not fault]
    reasons = not_chosen(sound, source)
    ensemble = exclude(ensemble, [reasons.get(run, "") for run in runs])
    ensemble = ensemble.isel(run=sorted(range(len(runs)), key=lambda i: run_order(runs[i])))
    return note_gaps(ensemble) if "year" in ensemble.dims else ensemble


def select_cells(series: xr.DataArray, selection: Selection) -> xr.DataArray:
    """The selection's regions, each apart or as their area mean, which needs all of them."""
    known = [str(name) for name in series.cell.values] if "cell" in series.dims else []
    for name in selection.regions or ():
        if name not in known:
            raise NotProvided(
                f"'{selection.variable}' has no region '{name}'. {suggest(name, known)}"
            )
    if not known:
        return series
    if selection.regions:
        series = series.sel(cell=selection.regions)
    if selection.cells:
        return series
    return series.weighted(series.area).mean("cell", skipna=False, keep_attrs=True)


def select_season(series: xr.DataArray, selection: Selection) -> xr.DataArray:
    """An ensemble's seasonal means. Month lengths are its `days` coordinate, or the Gregorian."""
    if "month" not in series.dims:
        if selection.season != "annual":
            raise NotProvided(
                f"'{selection.variable}' is annual here, so it has no season {selection.season}."
            )
        return series
    if selection.season == "monthly":
        return series
    if "days" in series.coords:
        days = series.days.values
    else:
        lengths = ([calendar.monthrange(y, m)[1] for m in range(1, 13)] for y in series.year.values)
        days = np.array(list(lengths))
    ordered = series.drop_vars("days", errors="ignore").transpose(..., "year", "month")
    means = seasonal_means(ordered.values, days, selection)
    seasonal = ordered.isel(month=0, drop=True).copy(data=means).transpose("run", "year", ...)
    if selection.season != "annual":
        return seasonal
    begun = np.isfinite(ordered.values[..., -1, :]).reshape(len(means), -1).any(axis=1)
    whole = np.isfinite(means[..., -1]).reshape(len(means), -1).any(axis=1)
    note = Repair(f"repaired: the unfinished year {series.year.values[-1]} dropped")
    return remark(seasonal, [note if partial else "" for partial in begun & ~whole])
