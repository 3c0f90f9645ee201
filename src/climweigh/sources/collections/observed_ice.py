"""Observed Arctic sea ice by month: the UHH products' area, and the NSIDC index's extent.

The index's own `area` column leaves out the hole at the pole, whose size changes, so it is not
offered: it cannot be compared with a model's area.
"""

import numpy as np
import pandas as pd
import xarray as xr

from climweigh.core.ensemble import run_coordinates
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import pinned, require_held
from climweigh.sources.download import Remote, fetch
from climweigh.sources.settings import Collection


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """UHH's one file, or the index's files for March and September."""
    uhh = "product" in CATALOG[source.collection].options
    require_held(source.collection, variable, experiment, ["siarea" if uhh else "siextent"])
    return [pinned(name) for name in (["uhh"] if uhh else ["nsidc-03", "nsidc-09"])]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """(run, year, month) in million km2, over the years that the product has."""
    options = CATALOG[source.collection].options
    paths = fetch(downloads(source, variable, experiment))
    if "product" in options:
        ice = xr.load_dataset(paths[0], engine="netcdf4")[options["product"]]
        years, months, values = ice.time.dt.year.values, ice.time.dt.month.values, ice.values
    else:
        index = pd.concat(pd.read_csv(path, skipinitialspace=True) for path in paths)
        years, months, values = (index[name].to_numpy() for name in ("year", "mo", "extent"))
    years, months, values = (column[values >= 0] for column in (years, months, values))
    table = np.full((1, np.ptp(years) + 1, 12), np.nan)
    table[0, years - years.min(), months - 1] = values
    coords = {
        **run_coordinates([{"model": options["name"]}]),
        "year": np.arange(years.min(), years.max() + 1),
        "month": np.arange(1, 13),
    }
    attrs = {"units": "million km2", "anomaly": 0}
    return xr.DataArray(table, coords, ("run", "year", "month"), attrs=attrs)
