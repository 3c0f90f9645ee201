"""CMIP6 monthly Arctic sea-ice area and annual global temperature (IPCC AR6 WG1, Figure 9.14).

There is one MATLAB file per scenario, with the historical years already joined on: 1850-2099.
"""

import numpy as np
import scipy
import xarray as xr

from climweigh.core.ensemble import run_coordinates
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import pinned
from climweigh.sources.download import Remote, fetch
from climweigh.sources.selection import require_provided
from climweigh.sources.settings import Collection
from climweigh.sources.small import exclude_duplicates

VARIABLES = {"siarea": ("sia_nh", "million km2"), "tas": ("gmst", "K")}
LAST_HISTORICAL = 2014


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The scenario's file. The historical years alone come from that of ssp585, the fuller."""
    known = ["historical", *CATALOG[source.collection].scenarios]
    require_provided(source.collection, variable, VARIABLES)
    require_provided("cmip6-ice", experiment or "historical", known)
    scenario = experiment if experiment in known[1:] else source.scenario or "ssp585"
    return [pinned(f"cmip6-ice-{scenario}")]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """`siarea` (run, year, month), or `tas` (run, year)."""
    content = scipy.io.loadmat(*fetch(downloads(source, variable, experiment)))
    names = (name.strip().rsplit("_", 1) for name in content["Simulation_names"])
    key, units = VARIABLES[variable]
    coords = run_coordinates([{"model": model, "member": member} for model, member in names])
    series = xr.DataArray(
        content[key].astype(float),
        {**coords, "year": content["Years"].ravel().astype(int)},
        ("run", "year", "month")[: content[key].ndim],
        attrs={"units": units, "anomaly": 0},
    )
    if "month" in series.dims:
        series = series.assign_coords(month=np.arange(1, 13))
    experiments = source.experiments(experiment)
    first = None if "historical" in experiments else LAST_HISTORICAL + 1
    last = LAST_HISTORICAL if experiments == ["historical"] else None
    return exclude_duplicates(series.sel(year=slice(first, last)))
