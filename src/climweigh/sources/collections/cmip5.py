"""CMIP5 annual global means, one member per model, in two R files (Sansom et al. 2021).

The files store no years, members or units. The years in `FIRST_YEAR` were inferred, and agree with
two independent reductions of r1i1p1. Absolute temperatures come from one file; fluxes and the
abrupt-4xCO2 runs, which are anomalies except in the control run, from the other.
"""

import numpy as np
import xarray as xr

from climweigh.core.ensemble import from_series
from climweigh.core.types import Array
from climweigh.sources.collections.pinned import apply_errata, pinned, read_r_data
from climweigh.sources.download import Remote, fetch
from climweigh.sources.selection import require_provided
from climweigh.sources.settings import Collection
from climweigh.sources.small import drop_outlying_first_year, exclude_duplicates, join_experiments

FIRST_YEAR = {"historical": 1850, "rcp45": 2006, "rcp85": 2006, "piControl": 1, "abrupt-4xCO2": 1}
VARIABLES = {"tas": ("tas", "K"), "rtnt": ("toa", "W m-2")}


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The one file that holds the variable."""
    require_provided(source.collection, variable, VARIABLES)
    require_provided(source.collection, experiment or "historical", FIRST_YEAR)
    absolute = variable == "tas" and experiment != "abrupt-4xCO2"
    return [pinned("cmip5-tas" if absolute else "cmip5-fluxes")]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """One experiment, or by default the historical runs joined to the scenario."""
    (remote,) = downloads(source, variable, experiment)
    data = read_r_data(*fetch([remote]))["data"]
    key, units = VARIABLES[variable]
    anomaly = remote == pinned("cmip5-fluxes") and experiment != "piControl"
    parts = []
    for name in source.experiments(experiment):
        series = data[name.replace("-", "")][key]
        part = from_series(
            [{"model": str(model), "member": "r1i1p1"} for model in series],
            (dict(enumerate(_quiet(values), FIRST_YEAR[name])) for values in series.values()),
            units=units,
            anomaly=int(anomaly),
        )
        part = exclude_duplicates(apply_errata(part, [remote.sha256] * len(series)), name)
        parts.append(drop_outlying_first_year(part) if name == "piControl" else part)
    return join_experiments(*parts)


def _quiet(values: Array) -> Array:
    """The values with an ordinary NaN for R's missing value, which makes arithmetic warn."""
    return np.where(np.isnan(values), np.nan, values)
