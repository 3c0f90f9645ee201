"""Write the diagnostics as netCDF files, under names that other rules can ask for."""

from pathlib import Path
from typing import TYPE_CHECKING

from climweigh.steps.folder import PUBLIC
from climweigh.steps.job import Job

if TYPE_CHECKING:
    import xarray as xr


def export_diagnostics(job: Job) -> None:
    """Write `diagnostics/DATASET/NAME.nc`. A run that is excluded has no values there."""
    for output, task in job.tasks():
        for name, diagnostic in task["files"].items():
            runs = job.product_of(diagnostic)
            if not isinstance(runs, str):
                described = {key: runs.attrs[key] for key in ("units",) if key in runs.attrs}
                runs["value"] = runs.value.where(runs.fault == "").assign_attrs(described)
            write_netcdf(output / PUBLIC / name, runs)


def write_netcdf(path: Path, content: "xr.Dataset | str") -> None:
    """Write a CF netCDF file. Given text, it has no data and the attribute `missing` says why."""
    import xarray as xr

    dataset = xr.Dataset(attrs={"missing": content}) if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        dataset.assign_attrs(Conventions="CF-1.11").to_netcdf(path, engine="netcdf4")
    except RuntimeError as error:  # how the netCDF library reports a failed write
        raise OSError(f"Cannot write {path.name} ({error}). Is the disk full?") from error
