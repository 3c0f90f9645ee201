"""Annual temperature over Europe in CMIP6 and in HadCRUT5, from the example data of ANKIALE.

The models come as one archive with a netCDF file for each, named `INSTITUTION_MODEL.nc`, in which
a run that does not exist is all NaN. The files do not say which box their region is.
"""

import tarfile
from pathlib import Path, PurePosixPath

import netCDF4
import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude, from_series
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import pinned, require_held
from climweigh.sources.download import Remote, fetch
from climweigh.sources.members import RunName, run_order
from climweigh.sources.selection import require_provided
from climweigh.sources.settings import Collection
from climweigh.sources.small import exclude_duplicates, join_experiments, paired_runs

Series = dict[RunName, dict[int, float]]


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The one file."""
    scenarios = CATALOG[source.collection].scenarios
    require_held(source.collection, variable, None if scenarios else experiment, ["tas"])
    require_provided(source.collection, experiment or "historical", ("historical", *scenarios))
    return [pinned(source.collection)]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """(run, year, cell), with the region as the one cell. Observations are from 1961-1990."""
    entry = CATALOG[source.collection]
    (path,) = fetch(downloads(source, variable, experiment))
    if entry.scenarios:
        runs = _models(source, _series(path, entry.region, source.experiments(experiment)))
    else:
        held = xr.load_dataset(path, engine="netcdf4")[entry.region]
        values = dict(zip(held.time.dt.year.values.tolist(), held.values.tolist(), strict=True))
        runs = from_series([{"model": entry.options["name"]}], [values], units="K", anomaly=1)
    return runs.expand_dims(cell=[entry.region], axis=-1).assign_coords(area=("cell", [1.0]))


def _models(source: Collection, experiments: dict[str, Series]) -> xr.DataArray:
    """One experiment, or the historical runs joined to the scenario."""
    faults = paired_runs({name: list(series) for name, series in experiments.items()}, source)
    runs = sorted(faults, key=run_order)
    labels = [{"model": model, "member": member} for model, member in runs]
    parts = []
    for name, series in experiments.items():
        values = ({} if faults[run] else series[run] for run in runs)
        part = from_series(labels, values, units="K", anomaly=0)
        parts.append(exclude_duplicates(exclude(part, [faults[run] for run in runs]), name))
    return join_experiments(*parts)


def _series(path: Path, region: str, experiments: list[str]) -> dict[str, Series]:
    """The values by year of every run of these experiments. Nothing is unpacked to disk."""
    found: dict[str, Series] = {name: {} for name in experiments}
    with tarfile.open(path) as archive:
        for entry in archive:
            name, content = PurePosixPath(entry.name), archive.extractfile(entry)
            if content is None or name.name.startswith("._"):  # macOS adds those
                continue
            with netCDF4.Dataset(name.name, memory=content.read()) as file:
                file.set_auto_mask(False)
                years, periods, members, values = (
                    file[key][:] for key in ("time", "period", "run", region)
                )
            model = name.stem.partition("_")[2]
            for period, member in np.argwhere(np.isfinite(values).any(axis=0)):
                if periods[period] in found:
                    run = values[:, period, member]
                    held = np.isfinite(run)
                    found[periods[period]][model, members[member]] = dict(
                        zip(years[held].tolist(), run[held].tolist(), strict=True)
                    )
    return found
