"""An annual global mean by `climweigh series` and by CDO: the least of three runs of each."""

import os
import shutil
import tempfile
import zlib
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from harness import CLIMWEIGH, beside, measure, within

SHAPE, YEARS = (192, 288), 720  # over 1 GB once deflated
BY_STEP = {"compression": "zlib", "complevel": 1, "chunksizes": (1, *SHAPE)}
PLAIN = {"chunksizes": (1, *SHAPE)}
#: Each with the ratio that it must reach. Those that have one make files above 400 MB.
LAYOUTS = {
    "deflated by step, not shuffled": (BY_STEP | {"shuffle": False}, None),
    "deflated in tiles of one step": (BY_STEP | {"chunksizes": (1, 96, 144)}, None),
    "deflated in chunks of 120 steps": (BY_STEP | {"chunksizes": (120, 48, 72)}, None),
    "netCDF-4, not compressed": (PLAIN, 1),
    "netCDF-3": ({"format": "NETCDF3_64BIT_OFFSET"}, 1),
    "with Fletcher32 checksums, not compressed": (PLAIN | {"fletcher32": True}, 1),
}


def write(path: Path, years: int, options: dict) -> Path:
    """Ten years of a noisy temperature field, repeated."""
    lat, lon = (np.arange(192) + 0.5) * 180 / 192 - 90, np.arange(288) * 1.25
    noise = np.random.default_rng(0).normal(0, 2, (120, *SHAPE))
    decade = (250 + 45 * np.cos(np.radians(lat))[:, None] + noise).astype("f4")
    layout, months = dict(options), np.arange(12 * years)
    with netCDF4.Dataset(path, "w", format=layout.pop("format", "NETCDF4_CLASSIC")) as file:
        for name, size in {"time": None, "lat": 192, "lon": 288, "bnds": 2}.items():
            file.createDimension(name, size)
        axes = {
            "time": (30.0 * months + 15, 15, "days since 1850-01-01"),
            "lat": (lat, 90 / 192, "degrees_north"),
            "lon": (lon, 0.625, "degrees_east"),
        }
        for name, (values, half, units) in axes.items():
            axis = file.createVariable(name, "f8", name)
            axis[:], axis.units, axis.bounds = values, units, f"{name}_bnds"
            bounds = file.createVariable(f"{name}_bnds", "f8", (name, "bnds"))
            bounds[:] = np.add.outer(values, [-half, half])
        file["time"].calendar = "360_day"
        tas = file.createVariable("tas", "f4", ("time", "lat", "lon"), fill_value=1e20, **layout)
        tas.units = "K"
        for start in months[::120] if options is not BY_STEP else ():
            tas[start : start + 120] = decade[: len(months) - start]
    if options is BY_STEP:  # the bytes that HDF5 would write, but compressed only once
        chunks = [zlib.compress(one.view("u1").reshape(-1, 4).T.tobytes(), 1) for one in decade]
        with h5py.File(path, "r+") as file:
            tas = file["tas"]
            tas.resize(len(months), axis=0)
            for step in months:
                tas.id.write_direct_chunk((step, 0, 0), chunks[step % 120])
    return path


def compare(path: Path, work: str, target: float | None = None) -> float:
    """Print our time beside CDO's, after checking that the answers agree. Returns our memory."""
    # An installed package has its bytecode. The first of the runs leaves that for the others.
    compiled = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(path.with_name("code"))}
    command = [*CLIMWEIGH, "series", path, "--variable", "tas", "--csv"]
    ours, peer = measure(command, 3, env=os.environ | compiled), None
    if shutil.which("cdo"):
        result = path.with_name("cdo.nc")
        peer = measure(["cdo", "-s", "-O", "yearmonmean", "-fldmean", path, result], 3)
        with netCDF4.Dataset(result) as file:
            values = [float(line.split(",")[1]) for line in ours.output.split()[1:]]
            np.testing.assert_allclose(values, file["tas"][:].ravel(), atol=0.002)
    work = f"{work}, {path.stat().st_size / 1e6:,.0f} MB"
    beside(f"{work}: wall", ours.wall, "CDO", peer and peer.wall, target)
    if target:
        beside(f"{work}: CPU", ours.cpu, "CDO", peer and peer.cpu)
    path.unlink()
    return ours.megabytes


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path, work = Path(folder, "tas.nc"), "Annual global mean, deflated by step"
        long = compare(write(path, YEARS, BY_STEP), work, target=2.5)
        short = compare(write(path, YEARS // 10, BY_STEP), work)
        within(f"Its memory ({short:.0f} MB at a tenth of the length)", long, 300, "MB")
        for name, (options, target) in LAYOUTS.items():
            compare(write(path, YEARS // 4, options), f"The same, {name}", target)


if __name__ == "__main__":
    main()
