"""From monthly values to one value a year."""

import calendar

import numpy as np
import xarray as xr

from climweigh.core.ensemble import remark
from climweigh.core.errors import NotProvided
from climweigh.diagnostics.months import seasonal_means
from climweigh.diagnostics.selection import Selection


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
    note = f"repaired: the unfinished year {series.year.values[-1]} dropped"
    return remark(seasonal, [note if partial else "" for partial in begun & ~whole])
