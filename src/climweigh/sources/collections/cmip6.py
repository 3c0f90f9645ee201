"""CMIP6 annual global means, one CSV file per run (Fredriksen et al. 2023)."""

from functools import cache

import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude, from_series
from climweigh.sources.archive.variables import IDEALISED
from climweigh.sources.collections.pinned import apply_errata, packaged_table
from climweigh.sources.download import Remote, Tarball, fetch
from climweigh.sources.members import RunName
from climweigh.sources.selection import require_provided
from climweigh.sources.settings import Collection
from climweigh.sources.small import (
    drop_outlying_first_year,
    exclude_duplicates,
    join_experiments,
    paired_runs,
)

COMMIT = "Hegebf/CMIP6-forcing/76629c320559f576ba52e2cad4854cc3f59799cc"
ANOMALIES = ("abrupt-4xCO2", "1pctCO2")  # from a linear fit to the control run
VARIABLES = ("tas", "rlut", "rsut", "rsdt")  # the files' columns, after the year


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The files of the chosen runs alone."""
    require_provided(source.collection, variable, VARIABLES)
    experiments = source.experiments(experiment)
    chosen = [run for run, fault in _runs(source, experiments).items() if not fault]
    return [_files(name)[run] for name in experiments for run in chosen]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """One experiment, or by default the historical runs joined to the scenario."""
    wanted = downloads(source, variable, experiment)
    paths = dict(zip(wanted, fetch(wanted), strict=True))
    experiments = source.experiments(experiment)
    runs = _runs(source, experiments)
    labels = [{"model": model, "member": member} for model, member in runs]
    attrs = {
        "units": "K" if variable == "tas" else "W m-2",
        "anomaly": int(experiment in ANOMALIES),
    }
    parts = []
    for name in experiments:
        remotes = [None if fault else _files(name)[run] for run, fault in runs.items()]
        texts = [paths[remote].read_text(encoding="ascii") if remote else "" for remote in remotes]
        tas = from_series(labels, (_parse(text, "tas", name) for text in texts), **attrs)
        tas = exclude(tas, list(runs.values()))
        tas = apply_errata(tas, [remote.sha256 if remote else "" for remote in remotes])
        # Faults are judged on tas, since rsdt is nearly constant and members share it.
        tas = exclude_duplicates(tas, name)
        part = drop_outlying_first_year(tas) if name == "piControl" else tas
        if variable != "tas":
            values = from_series(labels, (_parse(text, variable, name) for text in texts)).values
            dropped = np.isnan(part.values) & ~np.isnan(tas.values)
            part = part.copy(data=np.where(dropped, np.nan, values))
        parts.append(part)
    return join_experiments(*parts)


@cache
def _files(experiment: str) -> dict[RunName, Remote]:
    rows = packaged_table("cmip6_files.csv")
    require_provided("cmip6-global", experiment, sorted({row["experiment"] for row in rows}))
    return {
        (row["model"], row["member"]): Remote(_address(row), row["sha256"], _tarball())
        for row in rows
        if row["experiment"] == experiment
    }


def _address(row: dict[str, str]) -> str:
    kind = "anomalies" if row["experiment"] in ANOMALIES else "means"
    run = "{model}/{experiment}/{model}_{experiment}_{member}".format_map(row)
    return f"{COMMIT}/Processed_data/Global_annual_{kind}/{run}_{kind}.csv"


@cache
def _tarball() -> Tarball:
    rows = packaged_table("cmip6_files.csv")
    return Tarball(COMMIT, {_address(row): row["sha256"] for row in rows})


def _runs(source: Collection, experiments: list[str]) -> dict[RunName, str]:
    """Every run of the experiments, with the reason if it is not to be read."""
    return paired_runs({name: list(_files(name)) for name in experiments}, source)


def _parse(text: str, variable: str, experiment: str) -> dict[int, float]:
    """Values by year. Some years are written `185003-185102`; idealised runs count from 1."""
    rows = [line.split(",") for line in text.splitlines()[1:]]
    years = [int(row[0][:4] if "-" in row[0] else row[0]) for row in rows]
    shift = years[0] - 1 if years and experiment in IDEALISED else 0
    column = 1 + VARIABLES.index(variable)
    return {
        year - shift: float(row[column] or np.nan) for year, row in zip(years, rows, strict=True)
    }
