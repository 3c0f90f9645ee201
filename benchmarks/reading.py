"""An annual global mean by `climweigh series` and by CDO: `python benchmarks/reading.py`.

Times are those of the whole command with a warm page cache, the least of `--repeats` runs.
The target is for wall time on two idle cores, so leave OMP_NUM_THREADS unset.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import h5py
import netCDF4
import numpy as np

SHAPE, YEARS = (192, 288), 720  # over 1 GB once deflated
BY_STEP = {"compression": "zlib", "complevel": 1, "chunksizes": (1, *SHAPE)}
LAYOUTS = {
    "deflated by step, not shuffled": BY_STEP | {"shuffle": False},
    "deflated in tiles of one step": BY_STEP | {"chunksizes": (1, 96, 144)},
    "deflated in chunks of 120 steps": BY_STEP | {"chunksizes": (120, 48, 72)},
    "netCDF-4, not compressed": {"chunksizes": (1, *SHAPE)},
    "netCDF-3": {"format": "NETCDF3_64BIT_OFFSET"},
}
# A small process starts each command, because a child's peak memory includes its parent's.
MEASURE = """import os, subprocess, sys
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
sys.exit(bool(status))"""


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


def measure(command: list, repeats: int) -> dict:
    """Wall and CPU seconds, peak memory in MB, and the output."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-S", "-c", MEASURE, *command],
            capture_output=True,
            text=True,
            check=True,
        )
        runs.append((time.perf_counter() - start, *map(float, done.stderr.split()[-2:])))
    return dict(zip(("wall", "CPU", "MB"), np.min(runs, axis=0), strict=True), out=done.stdout)


def compare(path: Path, work: str, repeats: int, target: float | None = None) -> dict:
    """Print our time beside CDO's, after checking that the answers agree."""
    series = [sys.executable, "-m", "climweigh.cli", "series", path, "--variable", "tas", "--csv"]
    ours, peer = measure(series, repeats), None
    if shutil.which("cdo"):
        result = path.with_name("cdo.nc")
        peer = measure(["cdo", "-s", "-O", "yearmonmean", "-fldmean", path, result], repeats)
        with netCDF4.Dataset(result) as file:
            values = [float(line.split(",")[1]) for line in ours["out"].split()[1:]]
            np.testing.assert_allclose(values, file["tas"][:].ravel(), atol=0.002)
    for clock in ("wall", "CPU") if target else ("CPU",):
        name = f"{work}, {path.stat().st_size / 1e6:,.0f} MB, {clock}"
        if peer is None:
            row(name, f"{ours[clock]:.2f} s", "CDO is not installed")
            continue
        ratio = peer[clock] / ours[clock]
        goal = (f"{target:g}x", ratio >= target) if target and clock == "wall" else ()
        row(name, f"{ours[clock]:.2f} s", f"CDO {peer[clock]:.2f} s", f"{ratio:.2f}x", *goal)
    path.unlink()
    return ours


def row(work: str, ours: str, peer: str, ratio: str = "", target: str = "", met=None) -> None:
    verdict = "" if met is None else "yes" if met else "no"
    print(f"| {work} | {ours} | {peer} | {ratio} | {target} | {verdict} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    print(f"{os.cpu_count()} cores\n\n| Work | Ours | Peer or limit | Ratio | Target | Met |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path, work = Path(folder, "tas.nc"), "Annual global mean, deflated by step"
        long = compare(write(path, YEARS, BY_STEP), work, repeats, target=2)["MB"]
        short = compare(write(path, YEARS // 10, BY_STEP), work, repeats)["MB"]
        for years, memory in ((YEARS // 10, short), (YEARS, long)):
            limit = ("300 MB", f"{memory / 300:.2f}", "under 1", memory < 300)
            row(f"Peak memory, {years} years", f"{memory:.0f} MB", *limit)
        growth = (f"{long / short:.2f}", "under 1.1", long < 1.1 * short)
        row("Memory at ten times the length", f"{long:.0f} MB", f"{short:.0f} MB", *growth)
        for name, options in LAYOUTS.items():
            compare(write(path, YEARS // 4, options), f"The same, {name}", repeats)


if __name__ == "__main__":
    main()
