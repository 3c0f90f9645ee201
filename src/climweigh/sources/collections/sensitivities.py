"""Published tables of each model's ECS, TCR and feedbacks."""

import json
from pathlib import Path

import xarray as xr
import yaml

from climweigh.core.ensemble import run_coordinates
from climweigh.core.errors import NotProvided, suggest
from climweigh.sources.collections.pinned import apply_errata, pinned
from climweigh.sources.download import Remote, fetch
from climweigh.sources.members import RunName
from climweigh.sources.settings import Collection
from climweigh.sources.text.table import read_table

#: For each collection and variable: the file, the variable's name in it, and its units.
COLUMNS = {
    "schlund2020": {"ecs": ("schlund-ecs", "ECS", "K"), "tcr": ("schlund-tcr", "TCR", "K")},
    "zelinka2020": {
        "ecs": ("zelinka", "ECS", "K"),
        "forcing_2x": ("zelinka", "ERF2x", "W m-2"),
        "feedback": ("zelinka", "NET", "W m-2 K-1"),
        "cloud_feedback": ("zelinka", "CLD", "W m-2 K-1"),
    },
    "ar5": {"ecs": ("ar5-ecs", "ecs", "K")},
}


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The one file that holds the variable."""
    columns = COLUMNS[source.collection]
    if variable.lower() not in columns:
        raise NotProvided(f"{source.collection} has no '{variable}'. {suggest(variable, columns)}")
    return [pinned(columns[variable.lower()][0])]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """One number per model, or per run where the table names members."""
    (remote,) = downloads(source, variable, experiment)
    _, column, units = COLUMNS[source.collection][variable.lower()]
    (path,) = fetch([remote])
    values = {".xlsx": _schlund, ".json": _zelinka, ".yml": _ar5}[path.suffix](path, column)
    coords = run_coordinates([{"model": model, "member": member} for model, member in values])
    attrs = {"units": units, "per_model": 1}
    table = xr.DataArray(list(values.values()), dims="run", coords=coords, attrs=attrs)
    return apply_errata(table, [remote.sha256] * len(values))


def _schlund(path: Path, column: str) -> dict[RunName, float]:
    table = read_table(path).under_header(0)
    rows = zip(table.texts("dataset"), table.numbers(column), strict=True)
    return {(model, ""): value for model, value in rows}


def _zelinka(path: Path, column: str) -> dict[RunName, float]:
    tables = json.loads(path.read_bytes())
    return {
        (model, member): values[column]
        for generation in ("CMIP5", "CMIP6")
        for model, members in tables[generation].items()
        for member, values in members.items()
    }


def _ar5(path: Path, column: str) -> dict[RunName, float]:
    return {(model, ""): ecs for model, ecs in yaml.safe_load(path.read_bytes())[column].items()}
