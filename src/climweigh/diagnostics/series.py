"""A source's runs, reduced to the series that diagnostics start from."""

import xarray as xr

from climweigh.diagnostics.regions import select_cells
from climweigh.diagnostics.seasons import select_season
from climweigh.diagnostics.selection import Selection
from climweigh.sources.load import load
from climweigh.sources.settings import Source


def read_series(source: Source, selection: Selection) -> xr.DataArray:
    """(run, year), with `month` and `cell` too if the selection keeps them."""
    series = load(source, selection.variable, selection.experiment)
    return select_season(select_cells(series, selection), selection)
