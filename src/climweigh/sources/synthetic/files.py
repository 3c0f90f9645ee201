"""Writing the synthetic world as CMIP-like netCDF files, or as observations."""

import atexit
import shutil
import tempfile
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import cftime
import netCDF4
import numpy as np

from climweigh.core.types import Array, Row
from climweigh.sources.archive.listing import FileEntry
from climweigh.sources.settings import World
from climweigh.sources.synthetic.climate import (
    CellAxis,
    SyntheticClimate,
    atmosphere,
    between,
    kind_of,
    ocean,
    rain_grid,
)
from climweigh.sources.synthetic.layout import entries, years_of
from climweigh.sources.synthetic.world import SyntheticModel, models

CALENDARS = ("noleap", "360_day", "standard")
TIME_UNITS = "days since 1850-01-01"
VARIABLES = {
    "tas": {"standard_name": "air_temperature", "units": "K"},
    "siconc": {"standard_name": "sea_ice_area_fraction", "units": "%", "coordinates": "lat lon"},
    "pr": {"standard_name": "precipitation_flux", "units": "kg m-2 s-1"},
}
GRIDS = {"tas": atmosphere, "siconc": ocean, "pr": rain_grid}
#: Values are rounded to these, so that they compress.
STEPS = {"tas": 1 / 16, "siconc": 1.0, "pr": 2.0**-24}
FILL = 1e20

_run = attrgetter("model", "member", "experiment")


def write_archive(
    world: World, scenarios: Sequence[str], folder: Path, part: slice = slice(None)
) -> list[FileEntry]:
    """Write the files of this `part` of the models, and return their entries."""
    by_name = {model.name: model for model in models(world)[part]}
    files = [entry for entry in entries(world, scenarios, folder) if entry.model in by_name]
    for (name, member, experiment), own in groupby(sorted(files, key=_run), _run):
        climate = SyntheticClimate(
            world, by_name[name], member or by_name[name].labels[0], experiment
        )
        for entry in own:
            _write(world, by_name[name], climate, entry)
    return files


@cache
def temporary_archive(world: World, scenarios: tuple[str, ...]) -> list[FileEntry]:
    """The same files for use outside the workflow. They last as long as this process."""
    folder = Path(tempfile.mkdtemp(prefix="climweigh-synthetic-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return write_archive(world, scenarios, folder)


def _write(
    world: World, model: SyntheticModel, climate: SyntheticClimate, entry: FileEntry
) -> None:
    kind = kind_of(world, model)
    calendar = CALENDARS[kind // 6]
    lat, lon = GRIDS[entry.variable](kind)
    years = years_of(world, entry)
    values = _values(climate, entry.variable, years, lat, lon)
    Path(entry.path).parent.mkdir(parents=True, exist_ok=True)
    with netCDF4.Dataset(entry.path, "w") as file:
        file.setncatts(_attributes(model, entry))
        time = _time(years, calendar)
        # All is defined before any value is written, as each change between the two is slow.
        axes = (
            _define_axis(file, "time", time, units=TIME_UNITS, calendar=calendar)
            | _define_axis(file, "lat", lat, units="degrees_north", standard_name="latitude")
            | _define_axis(file, "lon", lon, units="degrees_east", standard_name="longitude")
        )
        dims = tuple(dict.fromkeys(time.dims + lat.dims + lon.dims))
        shape = [len(file.dimensions[name]) for name in dims]
        storage: Row = {"zlib": True, "complevel": 1, "chunksizes": [120, *shape[1:]]}
        data = file.createVariable(entry.variable, "f4", dims, fill_value=FILL, **storage)
        data.setncatts(VARIABLES[entry.variable])
        file.set_auto_maskandscale(False)
        for name, numbers in axes.items():
            file[name][:] = numbers
        rounded = np.round(values / STEPS[entry.variable]) * STEPS[entry.variable]
        data[:] = np.where(np.isnan(rounded), FILL, rounded).reshape(shape)


def _values(
    climate: SyntheticClimate, variable: str, years: range, lat: CellAxis, lon: CellAxis
) -> Array:
    if variable == "siconc":
        return climate.ice(years, lat.centres.ravel(), lon.centres.ravel())
    bands = np.ptp(np.sin(np.radians(lat.bounds)), axis=1)
    y, x = (one.ravel() for one in np.meshgrid(lat.centres, lon.centres, indexing="ij"))
    if variable == "pr":
        return climate.rain(years, y, x) / 86400
    return climate.temperature(years, y, x, np.repeat(bands, len(lon.centres)))


@cache
def _time(years: range, calendar: str) -> CellAxis:
    months = range(12 * years.start, 12 * years.stop + 1)
    starts = [cftime.datetime(m // 12, m % 12 + 1, 1, calendar=calendar) for m in months]
    return between("time", cftime.date2num(starts, TIME_UNITS, calendar))


def _define_axis(
    file: netCDF4.Dataset, name: str, axis: CellAxis, **attributes: str
) -> dict[str, Array]:
    """Define a coordinate and its bounds, and return the values that they are to hold."""
    dims = (*axis.dims, "bnds" if axis.bounds.shape[-1] == 2 else "vertices")
    for dim, size in zip(dims, axis.bounds.shape, strict=True):
        if dim not in file.dimensions:
            file.createDimension(dim, size)
    centres = file.createVariable(name, "f8", axis.dims)
    centres.setncatts({"bounds": f"{name}_bnds", **attributes})
    file.createVariable(f"{name}_bnds", "f8", dims)
    return {name: axis.centres, f"{name}_bnds": axis.bounds}


def _attributes(model: SyntheticModel, entry: FileEntry) -> dict[str, str]:
    """A file's global attributes. The real world's name no experiment, as observed ones do."""
    always = {
        "title": "Made-up data, written by climweigh",
        "Conventions": "CF-1.7",
        "climweigh_inputs": "synthetic",
        "climweigh_family": model.family,
        "source_id": model.name,
        "frequency": "mon",
    }
    of_runs = {
        "mip_era": entry.generation,
        "institution_id": model.family,
        "experiment_id": entry.experiment,
        "variant_label": entry.member,
        "table_id": entry.table,
        "grid_label": entry.grid,
    }
    return always | (of_runs if entry.generation else {})
