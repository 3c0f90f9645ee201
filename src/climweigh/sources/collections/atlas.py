"""Monthly temperature of the 58 IPCC AR6 reference regions, land and sea (Iturbide et al. 2022).

There is one CSV file per run, and one member per model. `atlas_regions.csv` holds each region's
area in million km2, computed from its polygon (version 4) on a sphere of radius 6371 km.
"""

import io
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from climweigh.core.ensemble import exclude, run_coordinates
from climweigh.core.errors import NotProvided, suggest
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import packaged_table, pinned, require_held
from climweigh.sources.download import Remote, Tarball, fetch
from climweigh.sources.members import RunName, not_chosen
from climweigh.sources.settings import Collection
from climweigh.sources.small import pairing_faults

COMMIT = "traupach/warming_levels/96313bef3c8fb91be1429d457807e44049753eb3"
NAMES = {
    "CMIP5": "CMIP5_{model}_{member}_{experiment}.csv",
    "CMIP6": "CMIP6_{model}_{experiment}_{member}.csv",
}
FREEZING = 273.15  # K
W5E5_YEARS = range(1979, 2017)
STAND_IN = "#Stand-in"  # how a file begins that a mirror holds in place of the real one


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The observed file, or those of the chosen runs alone."""
    generation = CATALOG[source.collection].options.get("generation")
    if generation is None:
        require_held(source.collection, variable, experiment, ["tas"])
        return [replace(pinned(source.collection), looks_right=_looks_like_w5e5)]
    require_held(source.collection, variable, None, ["tas"])
    experiments = source.experiments(experiment)
    chosen = [run for run, fault in _runs(source, generation, experiments).items() if not fault]
    return [_files(generation, name)[run] for name in experiments for run in chosen]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """(run, year, month, cell) in K; by default the historical runs joined to the scenario."""
    wanted = downloads(source, variable, experiment)
    paths = dict(zip(wanted, fetch(wanted), strict=True))
    options = CATALOG[source.collection].options
    if "generation" not in options:
        return _observed(options["name"], *paths.values())
    generation, experiments = options["generation"], source.experiments(experiment)
    runs = _runs(source, generation, experiments)
    labels = [{"model": model, "member": member} for model, member in runs]
    files = [
        [] if fault else [paths[_files(generation, name)[run]] for name in experiments]
        for run, fault in runs.items()
    ]
    return exclude(_ensemble(labels, files), list(runs.values()))


def _looks_like_w5e5(content: bytes) -> bool:
    """Whether this is a table of regions' temperatures in W5E5's months, not cut off in a row."""
    try:
        table = pd.read_csv(io.BytesIO(content), comment="#").set_index("date").astype(float)
    except (KeyError, ValueError):
        return False
    regions = [row["region"] for row in packaged_table("atlas_regions.csv")]
    months = [f"{year}-{month:02}" for year in W5E5_YEARS for month in range(1, 13)]
    return bool(
        content.endswith(b"\n")
        and table.index.isin(months).all()
        and table.filter(regions).notna().any(axis=None)
    )


def _observed(name: str, path: Path) -> xr.DataArray:
    record = _ensemble([{"model": name}], [[path]])
    if path.read_bytes().startswith(STAND_IN.encode()):
        record.attrs["inputs"] = f"model-transcribed stand-in for {name}"
    return record


@cache
def _files(generation: str, experiment: str) -> dict[RunName, Remote]:
    rows = [row for row in packaged_table("atlas_files.csv") if row["generation"] == generation]
    known = sorted({row["experiment"] for row in rows})
    if experiment not in known:
        raise NotProvided(
            f"{generation.lower()}-regions has no '{experiment}'. {suggest(experiment, known)}"
        )
    return {
        (row["model"], row["member"]): Remote(_address(row), row["sha256"], _tarball())
        for row in rows
        if row["experiment"] == experiment
    }


def _address(row: dict[str, str]) -> str:
    generation = row["generation"]
    return f"{COMMIT}/data/{generation}_tas_landsea/{NAMES[generation].format_map(row)}"


@cache
def _tarball() -> Tarball:
    rows = packaged_table("atlas_files.csv")
    return Tarball(COMMIT, {_address(row): row["sha256"] for row in rows})


def _runs(source: Collection, generation: str, experiments: list[str]) -> dict[RunName, str]:
    """Every run of the experiments, with the reason if it is not to be read."""
    faults = pairing_faults({name: list(_files(generation, name)) for name in experiments})
    return faults | not_chosen([run for run, fault in faults.items() if not fault], source)


def _ensemble(labels: list[dict[str, str]], files: list[list[Path]]) -> xr.DataArray:
    """Each run's files, which do not overlap, as one. Months and regions that they lack are NaN."""
    areas = {row["region"]: float(row["area"]) for row in packaged_table("atlas_regions.csv")}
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
        values[run, months[run].astype(int) - 12 * first] = table.to_numpy(float) + FREEZING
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
        attrs={"units": "K", "anomaly": 0},
    )
