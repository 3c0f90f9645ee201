"""The snow-albedo feedback of northern land, in the seasonal cycle and under climate change."""

import xarray as xr

from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import by_model, pinned
from climweigh.sources.download import Remote, fetch
from climweigh.sources.selection import require_provided
from climweigh.sources.settings import Collection

VARIABLES = {"seasonal": "feedback_seasonal_cycle", "feedback": "feedback_climate_change"}
REPORTS = {"CMIP3": "AR4", "CMIP5": "AR5"}  # the file names a generation after its IPCC report
UNITS = "% K-1"
#: The file's names that are more than another spelling.
NAMES = {
    "CSIRO-Mk3.6": "CSIRO-Mk3-6-0",
    "ECHAM5/MPI-OM": "ECHAM5-MPI-OM",
    "ISPL-CM4": "IPSL-CM4",
    "PCM": "PCM1",
}


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The one file. Only the seasonal cycle has been observed."""
    held = VARIABLES if CATALOG[source.collection].options["generation"] else ["seasonal"]
    require_provided(source.collection, variable, held)
    return [pinned("snow-albedo")]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """The change in surface albedo for each kelvin, of each model or as observed."""
    file = xr.load_dataset(*fetch(downloads(source, variable, experiment)), engine="netcdf4")
    generation = CATALOG[source.collection].options["generation"]
    part = REPORTS.get(generation, "observation")
    values = file[f"{VARIABLES[variable]}_{part}"].values.tolist()
    if not generation:
        return by_model({"Observed (Qu and Hall 2014)": values[0]}, UNITS)
    listed = file.attrs[f"{part}_model_names"].partition(":")[0].split(",")
    models = (NAMES.get(name, name) for name in listed)
    return by_model(dict(zip(models, values, strict=True)), UNITS, generation)
