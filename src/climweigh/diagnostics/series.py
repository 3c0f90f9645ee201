"""A source's runs, reduced to the series that diagnostics start from."""

import xarray as xr

from climweigh.core.errors import NotProvided
from climweigh.diagnostics.regions import select_cells
from climweigh.diagnostics.seasons import select_season
from climweigh.diagnostics.selection import Selection
from climweigh.sources.load import load
from climweigh.sources.settings import NetCDF, Source, TextSource


def read_series(source: Source, selection: Selection) -> xr.DataArray:
    """(run, year), with `month` and `cell` too if the selection keeps them."""
    if isinstance(source, NetCDF):
        from climweigh.diagnostics.of_netcdf import reduce_now, to_ensemble
        from climweigh.diagnostics.wants import Want

        return to_ensemble(list(reduce_now(want := Want(source, selection))), want)
    gridded = selection.region or selection.level or selection.measure != "mean"
    if gridded and not isinstance(source, TextSource):  # the user's own table is taken as it is
        raise NotProvided(
            f"'{selection.variable}' has no grid here, so `lat`, `lon`, `surface`, `level` and "
            "`measure` do not apply. Use netCDF files."
        )
    series = load(source, selection.variable, selection.experiment)
    return select_season(select_cells(series, selection), selection)
