"""Observed global temperature to 2025, from the one netCDF file in which xscen gathers it.

The file adds a constant to each record's anomalies, fills the years before a record's first with
that constant, and has the first months of 2026 as if they were a year.
"""

import xarray as xr

from climweigh.core.ensemble import from_series, remark
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import pinned, require_held
from climweigh.sources.download import Remote, fetch
from climweigh.sources.seasons import unfinished_year
from climweigh.sources.settings import Collection

LAST_WHOLE_YEAR = 2025
BASELINE = slice(1961, 1990)


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The one file."""
    require_held(source.collection, variable, experiment, ["tas"])
    return [pinned("annual-records")]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """Annual anomalies from 1961-1990, in K."""
    options = CATALOG[source.collection].options
    file = xr.load_dataset(*fetch(downloads(source, variable, experiment)), engine="netcdf4")
    column = file["source"].values.tolist().index(options["product"])
    held = (
        file["tas"].isel(simulation=column).to_series().set_axis(file.time.dt.year.values).dropna()
    )
    values = held.loc[int(options["first"]) : LAST_WHOLE_YEAR] - held.loc[BASELINE].mean()
    record = from_series([{"model": options["name"]}], [values.to_dict()], units="K", anomaly=1)
    note = unfinished_year(held.index[-1])
    return remark(record, [note if held.index[-1] > LAST_WHOLE_YEAR else ""])
