"""CMIP6-like files of monthly temperature: deflated, shuffled and chunked by time step."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import cftime
import netCDF4
import numpy as np

CALENDARS = ["noleap", "360_day", "standard", "proleptic_gregorian"]
EXPERIMENTS = {"historical": (1850, 2014), "ssp585": (2015, 2100)}


def write_runs(folder: Path, runs, experiments=EXPERIMENTS):
    """Runs given as (model, member, shape), on all cores."""
    with ProcessPoolExecutor() as pool:
        list(
            pool.map(partial(write_run, folder, experiments=experiments), *zip(*runs, strict=True))
        )


def write_run(folder: Path, model: int, member: int, shape, experiments=EXPERIMENTS):
    """The files of one member of the model named M<model>."""
    name, label = f"M{model:03d}", f"r{member}i1p1f1"
    for experiment, years in experiments.items():
        attributes = {
            "mip_era": "CMIP6",
            "source_id": name,
            "experiment_id": experiment,
            "variant_label": label,
            "table_id": "Amon",
            "grid_label": "gn",
        }
        file = f"tas_Amon_{name}_{experiment}_{label}_gn_{years[0]}01-{years[1]}12.nc"
        write_file(folder / file, model, member, shape, years, attributes)


def write_observations(folder: Path):
    """One more model, named as ESMValTool wants an observed product."""
    file = "OBS6_Real_reanaly_1_Amon_tas_198001-201412.nc"
    write_file(folder / file, 998, 1, (90, 180), (1980, 2014), {})


def write_file(path: Path, model: int, member: int, shape, years, attributes):
    """A climate with the model's own bias, variability and warming, and the member's noise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    own, noise = np.random.default_rng(model), np.random.default_rng([model, member, years[0]])
    calendar, months = CALENDARS[model % 4], np.arange(12 * years[0], 12 * years[1] + 13)
    starts = [cftime.datetime(m // 12, m % 12 + 1, 1, calendar=calendar) for m in months]
    edges = {
        "time": cftime.date2num(starts, "days since 1850-01-01", calendar),
        "lat": np.linspace(-90, 90, shape[0] + 1),
        "lon": np.linspace(0, 360, shape[1] + 1),
    }
    with netCDF4.Dataset(path, "w") as file:
        file.setncatts({"Conventions": "CF-1.7", "frequency": "mon", **attributes})
        file.createDimension("bnds", 2)
        for name, standard, units, axis in [
            ("time", "time", "days since 1850-01-01", "T"),
            ("lat", "latitude", "degrees_north", "Y"),
            ("lon", "longitude", "degrees_east", "X"),
        ]:
            bounds = np.column_stack([edges[name][:-1], edges[name][1:]])
            file.createDimension(name, len(bounds))
            file.createVariable(f"{name}_bnds", "f8", (name, "bnds"))[:] = bounds
            centres = file.createVariable(name, "f8", name)
            centres.setncatts({"standard_name": standard, "units": units, "axis": axis})
            centres.bounds, centres[:] = f"{name}_bnds", bounds.mean(axis=1)
        file["time"].calendar = calendar
        height = file.createVariable("height", "f8")
        height.setncatts({"standard_name": "height", "units": "m", "positive": "up"})
        height[...] = 2
        storage = {"zlib": True, "complevel": 1, "chunksizes": (1, *shape), "fill_value": 1e20}
        tas = file.createVariable("tas", "f4", ("time", "lat", "lon"), **storage)
        tas.setncatts({"standard_name": "air_temperature", "units": "K", "coordinates": "height"})
        lat, lon = np.radians(file["lat"][:].data)[:, None], np.radians(file["lon"][:].data)
        bias, wave, sensitivity, spread = own.normal([0, 0, 1, 1], [1, 1, 0.15, 0.15])
        climate = 300 - 45 * np.sin(lat) ** 2 + bias + wave * np.cos(lat) * np.sin(3 * lon)
        for first in range(0, len(months) - 1, 120):
            month = months[:-1][first : first + 120, None, None]
            warming = sensitivity * 5 * ((month / 12 - 1850) / 250) ** 3 * (1 + np.sin(lat) ** 2)
            season = -12 * np.sin(lat) * np.cos(2 * np.pi * (month % 12) / 12)
            weather = spread * noise.standard_normal((len(month), *shape), "f4")
            tas[first : first + 120] = climate + warming + season + weather
