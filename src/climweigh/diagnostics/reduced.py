"""Reduced runs, and the netCDF files in which they pass from job to job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import netCDF4
import numpy as np

from climweigh.core.errors import join_notes
from climweigh.core.names import LABELS, run_label
from climweigh.core.types import Array
from climweigh.diagnostics.regrid import common_cells
from climweigh.diagnostics.selection import Selection


@dataclass(frozen=True)
class Reduced:
    """One run's series."""

    labels: dict[str, str]  #: some of `LABELS`
    years: Array = field(default_factory=lambda: np.empty(0, int))
    values: Array = field(default_factory=lambda: np.empty(0))  #: (year[, month][, cell])
    units: str = ""
    anomaly: bool = False
    inputs: str = ""  #: the files' own caveat, such as `synthetic`


def layout(selection: Selection) -> tuple[dict[str, Array], dict[str, Array]]:
    """The dimensions after `run` and `year` with their indexes, and the coordinates of `cell`."""
    dims = {"month": np.arange(1, 13)} if selection.season == "monthly" else {}
    cells = common_cells(selection) if selection.cells else {}
    return dims | ({"cell": cells.pop("cell")} if cells else {}), cells


def stack(runs: Sequence[Reduced], years: Array, shape: Sequence[int], dtype: type) -> Array:
    """(run, year, ...) on the given years."""
    table: Array = np.full((len(runs), len(years), *shape), np.nan, dtype)
    for row, run in zip(table, runs, strict=True):
        _, into, taken = np.intersect1d(years, run.years, assume_unique=True, return_indices=True)
        if len(into):
            row[into] = run.values[taken]
    return table


def shared_attributes(runs: Sequence[Reduced]) -> dict[str, str | int]:
    """The attributes of the runs' ensemble."""
    return {
        "units": next((run.units for run in runs if run.units), ""),
        "anomaly": int(any(run.anomaly for run in runs)),
        "inputs": join_notes(*(run.inputs for run in runs)),
    }


def write(path: Path, runs: Sequence[Reduced], selection: Selection) -> None:
    """Write runs so that xarray opens them as an ensemble with the variable `value`."""
    dims, cells = layout(selection)
    years = np.unique(np.concatenate([run.years for run in runs]))
    values = stack(runs, years, [*map(len, dims.values())], np.float32 if cells else float)
    labels = {label: [run.labels.get(label, "") for run in runs] for label in LABELS}
    labels["run"] = list(map(run_label, labels["model"], labels["member"]))
    with netCDF4.Dataset(path, "w") as file:
        file.Conventions = "CF-1.11"
        file.createDimension("run", len(runs))
        for name, index in {"year": years, **dims}.items():
            file.createDimension(name, len(index))
            file.createVariable(name, "i4", name)[:] = index
        for name, texts in labels.items():
            file.createVariable(name, str, "run")[:] = np.array(texts, object)
        for name, numbers in cells.items():
            file.createVariable(name, "f8", "cell")[:] = numbers
        value = file.createVariable("value", values.dtype, ("run", "year", *dims))
        value.setncatts(shared_attributes(runs) | {"coordinates": " ".join([*LABELS, *cells])})
        value[:] = values


def read(path: Path) -> Iterator[Reduced]:
    """The runs that `write` was given."""
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        labels, years, value = {k: file[k][:] for k in LABELS}, file["year"][:], file["value"]
        shared = value.units, bool(value.anomaly), value.inputs
        values = value[:]
    for run, series in enumerate(values):
        yield Reduced(
            {label: texts[run] for label, texts in labels.items()}, years, series, *shared
        )
