"""Monthly temperature and rain of the 58 IPCC AR6 reference regions (Iturbide et al. 2022).

There is one CSV file per run, variable and surface, and one member per model. `atlas_regions.csv`
holds each region's area in million km2, computed from its polygon (version 4) on a sphere of radius
6371 km, and its land by the pinned mask. That is 0 in the two where the Atlas has no land.
"""

import io
import re
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from climweigh.core.ensemble import exclude, run_coordinates
from climweigh.core.errors import NotProvided
from climweigh.core.units import FREEZING
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import packaged_table, require_observed
from climweigh.sources.download import Remote, Tarball, fetch
from climweigh.sources.members import RunName
from climweigh.sources.region_names import ar6_regions
from climweigh.sources.selection import require_provided
from climweigh.sources.settings import Collection
from climweigh.sources.small import paired_runs

ATLAS = "IPCC-WG1/Atlas/38a5ca29c5cf41b7c2d860da97661665cd72bee5/datasets-aggregated-regionally"
#: Third parties' copies of the temperatures, by surface. Each can come as one archive.
COPIES = {
    "landsea": "traupach/warming_levels/96313bef3c8fb91be1429d457807e44049753eb3",
    "land": "bapt-regnier/stemBorerCC/0dca5ae46c53c67f070db2ace80eec4087f2e83b",
}
NAMES = {
    "CMIP5": "CMIP5_{model}_{member}_{experiment}.csv",
    "CMIP6": "CMIP6_{model}_{experiment}_{member}.csv",
}
#: For each variable: the files' units, ours, and what to add to get there.
UNITS = {"tas": ("degC", "K", FREEZING), "pr": ("mm/day", "mm/day", 0.0)}
W5E5_YEARS, MODEL_YEARS = range(1979, 2017), range(1850, 2301)
STAND_IN = "#Stand-in"  # how a file begins that a mirror holds in place of the real one


class _Folder(NamedTuple):
    """The files of one variable over one surface."""

    generation: str  #: empty for the observations
    variable: str
    surface: str  #: `landsea`, `land` or `sea`


def _folder(source: Collection, variable: str) -> _Folder:
    require_provided(source.collection, variable, UNITS)
    generation = CATALOG[source.collection].options.get("generation", "")
    return _Folder(generation, variable, source.over.replace("all", "landsea"))


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The observed file, or those of the chosen runs alone."""
    folder = _folder(source, variable)
    if not folder.generation:
        require_observed(source.collection, experiment)
        address = f"{ATLAS}/data/OBSERVATIONS/OBS_{variable}_{folder.surface}/W5E5.csv"
        return [Remote(address, "", looks_right=partial(_looks_right, variable, W5E5_YEARS))]
    experiments = source.experiments(experiment)
    chosen = [run for run, fault in _runs(source, folder, experiments).items() if not fault]
    return [_files(folder, name)[run] for name in experiments for run in chosen]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """(run, year, month, cell); by default the historical runs joined to the scenario."""
    wanted, folder = downloads(source, variable, experiment), _folder(source, variable)
    paths = dict(zip(wanted, fetch(wanted), strict=True))
    if not folder.generation:
        return _observed(folder, CATALOG[source.collection].options["name"], *paths.values())
    experiments = source.experiments(experiment)
    runs = _runs(source, folder, experiments)
    labels = [{"model": model, "member": member} for model, member in runs]
    files = [
        [] if fault else [paths[_files(folder, name)[run]] for name in experiments]
        for run, fault in runs.items()
    ]
    return exclude(_ensemble(folder, labels, files), list(runs.values()))


def _looks_right(variable: str, years: range, content: bytes) -> bool:
    """Whether this is a table of regions by month, in the right units and not cut off in a row."""
    try:
        table = pd.read_csv(io.BytesIO(content), comment="#").set_index("date").astype(float)
    except (KeyError, ValueError):
        return False
    months = [f"{year}-{month:02}" for year in years for month in range(1, 13)]
    units = re.search(rb"^#Units: *(\S+)", content, re.MULTILINE)
    return bool(
        content.endswith(b"\n")
        and (not units or units[1] == UNITS[variable][0].encode())
        and table.index.isin(months).all()
        and table.filter(list(ar6_regions())).notna().any(axis=None)
    )


def _observed(folder: _Folder, name: str, path: Path) -> xr.DataArray:
    record = _ensemble(folder, [{"model": name}], [[path]])
    if path.read_bytes().startswith(STAND_IN.encode()):
        record.attrs["inputs"] = (
            f"a stand-in for {name}, copied out by a language model and unchecked"
        )
    return record


@cache
def _files(folder: _Folder, experiment: str) -> dict[RunName, Remote]:
    name = f"{folder.generation.lower()}-regions"
    rows = [
        row
        for row in packaged_table("atlas_files.csv")
        if (row["generation"], row["variable"]) == folder[:2]
    ]
    if not rows:
        raise NotProvided(f"{name} has no '{folder.variable}'. It has tas.")
    require_provided(name, experiment, sorted({row["experiment"] for row in rows}))
    rows = [row for row in rows if row["experiment"] == experiment]
    if folder.surface not in (held := sorted({row["surface"] for row in rows})):
        keys = " or ".join(f"`surface: {one.replace('landsea', 'all')}`" for one in held)
        raise NotProvided(
            f"{name} has {folder.variable} of {experiment} only for {keys}. Ask for that."
        )
    tarball = _tarball(folder.surface) if folder.variable == "tas" else None
    looks_right = partial(_looks_right, folder.variable, MODEL_YEARS)
    return {
        (row["model"], row["member"]): Remote(_address(row), row["sha256"], tarball, looks_right)
        for row in rows
        if row["surface"] == folder.surface
    }


def _address(row: dict[str, str]) -> str:
    path = ("{generation}_{variable}_{surface}/" + NAMES[row["generation"]]).format_map(row)
    if row["variable"] == "tas":
        return f"{COPIES[row['surface']]}/data/{path}"
    return f"{ATLAS}/data/{row['generation']}/{path}"


@cache
def _tarball(surface: str) -> Tarball:
    rows = packaged_table("atlas_files.csv")
    own = (row for row in rows if (row["variable"], row["surface"]) == ("tas", surface))
    return Tarball(COPIES[surface], {_address(row): row["sha256"] for row in own})


def _runs(source: Collection, folder: _Folder, experiments: list[str]) -> dict[RunName, str]:
    """Every run of the experiments, with the reason if it is not to be read."""
    return paired_runs({name: list(_files(folder, name)) for name in experiments}, source)


def _areas(surface: str) -> dict[str, float]:
    """The area of this surface in each region, in million km2."""
    sizes = {name: (float(row["area"]), float(row["land"])) for name, row in ar6_regions().items()}
    return {
        name: {"landsea": whole, "land": land, "sea": abs(round(whole - land, 1))}[surface]
        for name, (whole, land) in sizes.items()
    }


def _ensemble(
    folder: _Folder, labels: list[dict[str, str]], files: list[list[Path]]
) -> xr.DataArray:
    """Each run's files, which do not overlap, as one. Months and regions that they lack are NaN."""
    areas, (_, units, offset) = _areas(folder.surface), UNITS[folder.variable]
    read_one = partial(pd.read_csv, comment="#", index_col="date")
    tables = {
        run: pd.concat(map(read_one, paths)).reindex(columns=list(areas))
        for run, paths in enumerate(files)
        if paths
    }
    months = {run: table.index.to_numpy("datetime64[M]") for run, table in tables.items()}
    known = np.concatenate(list(months.values()) or [np.zeros(1, "datetime64[M]")]).astype(int)
    first, last = known.min() // 12, known.max() // 12  # years from 1970
    values = np.full((len(labels), 12 * (last - first + 1), len(areas)), np.nan)
    for run, table in tables.items():
        values[run, months[run].astype(int) - 12 * first] = table.to_numpy(float) + offset
    coords = {
        **run_coordinates(labels),
        "year": 1970 + np.arange(first, last + 1),
        "month": np.arange(1, 13),
        "cell": list(areas),
        "area": ("cell", list(areas.values())),
    }
    return xr.DataArray(
        values.reshape(len(labels), -1, 12, len(areas)),
        coords,
        ("run", "year", "month", "cell"),
        attrs={"units": units, "anomaly": 0},
    )
