"""A source's runs, reduced to the series that diagnostics start from."""

from typing import Any

import xarray as xr

from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.core.seasons import MONTHS, season_months
from climweigh.diagnostics.regions import select_cells
from climweigh.diagnostics.seasons import select_season
from climweigh.diagnostics.selection import Selection
from climweigh.sources.load import load
from climweigh.sources.settings import PLACE, NetCDF, Source, TextSource


def read_series(source: Source, selection: Selection) -> xr.DataArray:
    """(run, year), with `month` and `cell` too if the selection keeps them."""
    if isinstance(source, NetCDF):
        from climweigh.diagnostics.of_netcdf import reduce_now, to_ensemble
        from climweigh.diagnostics.wants import Want

        return to_ensemble(list(reduce_now(want := Want(source, selection))), want)
    if isinstance(source, TextSource):
        series = load(source, selection.variable, selection.experiment)
        if "year" not in series.dims:
            return series
        require_same_scope(source, selection, series)
        return select_season(series, selection) if "month" in series.dims else series
    if selection.region or selection.level or selection.measure != "mean":
        raise NotProvided(
            f"'{selection.variable}' has no grid here, so `lat`, `lon`, `surface`, `level` and "
            "`measure` do not apply. Use netCDF files."
        )
    series = load(source, selection.variable, selection.experiment)
    return select_season(select_cells(series, selection), selection)


def require_same_scope(source: TextSource, selection: Selection, series: xr.DataArray) -> None:
    """Refuse a text series for a diagnostic of another region or season than its own.

    A source that states its own scope is known not to hold the diagnostic, so that another source
    may serve it. One that leaves its scope to the default stops the study.
    """
    held, asked = _place(source), _place(selection)
    if held != asked:
        stated = any(getattr(source, key) for key in PLACE)
        remedy = f"`{_keys(asked)}`" if asked else "none of these keys"
        raise (NotProvided if stated else ClimweighError)(
            f"{source.title} counts as {f'`{_keys(held)}`' if held else 'a global mean'}, but the "
            f"diagnostic asks for {remedy if asked else 'a global mean'}. If that is what the "
            f"series holds, give its source {remedy}."
            + ("" if stated else " If it is global, and for other diagnostics, `lat: [-90, 90]`.")
        )
    season = source.season or "annual"
    if "month" in series.dims and source.season in (None, "monthly"):
        months = series.month.values[series.notnull().any(["run", "year"]).values]
        wanted = {(month - 1) % 12 + 1 for month in season_months(selection.season)}
        if len(months) != 1 or series.sizes["year"] == 1 or wanted == set(months):
            return
        season = MONTHS[months[0] - 1]
    if season != selection.season:
        raise (NotProvided if source.season else ClimweighError)(
            f"{source.title} counts as `season: {season}`, but the diagnostic asks for "
            f"`season: {selection.season}`. If that is what the series holds, give its source "
            f"`season: {selection.season}`. If it is for other diagnostics, `season: {season}`."
        )


def _place(settings: TextSource | Selection) -> dict[str, Any]:
    """The keys that set these settings apart from a global mean, each in one spelling."""
    place = {key: getattr(settings, key) for key in PLACE}
    if settings.lon:
        west, east = ((edge + 180) % 360 - 180 for edge in settings.lon)
        place["lon"] = None if west == east else (west, 180 if east == -180 else east)
    place["regions"] = sorted(settings.regions or ())
    whole = ((-90, 90), "all", "mean")
    return {key: value for key, value in place.items() if value and value not in whole}


def _keys(place: dict[str, Any]) -> str:
    """As they are written in a study file."""

    def written(value: Any) -> str:
        if isinstance(value, list | tuple):
            return f"[{', '.join(map(written, value))}]"
        return value if isinstance(value, str) else f"{value:g}"

    return ", ".join(f"{key}: {written(value)}" for key, value in place.items())
