"""From monthly values to one value a year."""

import calendar

import numpy as np
import xarray as xr

from climweigh.core.ensemble import remark
from climweigh.core.errors import NotProvided
from climweigh.core.types import Array
from climweigh.diagnostics.selection import Selection, season_months


def seasonal_means(values: Array, days: Array, selection: Selection) -> Array:
    """(..., year) from `values` (..., year, month) of consecutive years.

    `days` are the months' lengths, (year, month). A season belongs to the year that it ends in, and
    is missing unless it has enough of its months.
    """
    months = season_months(selection.season)
    total, weight, count = np.zeros((3, *values.shape[:-1]))
    for month in months:
        value, length = values[..., (month - 1) % 12], days[:, (month - 1) % 12]
        if month < 1:  # of the year before
            value, length = np.roll(value, 1, axis=-1), np.roll(length, 1)
            value[..., 0] = np.nan
        present = np.isfinite(value)
        share = present * (length.astype(float) if selection.months == "days" else 1.0)
        total += share * np.where(present, value, 0)
        weight += share
        count += present
    enough = count >= selection.month_coverage * len(months) - 1e-9
    return np.divide(total, weight, out=np.full_like(total, np.nan), where=enough)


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
