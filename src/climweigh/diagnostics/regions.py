"""Choosing among named regions, and averaging over cells."""

import xarray as xr

from climweigh.core.errors import NotProvided, suggest
from climweigh.diagnostics.selection import Selection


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
