"""The collections' files by name, and the faults in them that their values cannot show."""

import csv
import warnings
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from climweigh.core.ensemble import exclude, remark, run_coordinates
from climweigh.core.errors import NotProvided
from climweigh.core.types import Repair
from climweigh.sources.download import Remote
from climweigh.sources.selection import require_provided

if TYPE_CHECKING:
    import xarray as xr


@cache
def packaged_table(name: str) -> list[dict[str, str]]:
    """The rows of a CSV file that lies beside this module."""
    with (Path(__file__).parent / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def pinned(name: str) -> Remote:
    """The address and checksum of a named file."""
    row = next(row for row in packaged_table("files.csv") if row["name"] == name)
    return Remote(row["address"], row["sha256"])


def require_held(name: str, variable: str, experiment: str | None, held: Collection[str]) -> None:
    """Refuse a variable that a collection lacks, or an experiment other than the historical."""
    require_provided(name, variable, held)
    require_observed(name, experiment)


def require_observed(name: str, experiment: str | None) -> None:
    """Refuse any experiment but the historical, which is the only one that has been observed."""
    if experiment not in (None, "historical"):
        raise NotProvided(f"{name} is observed, so it has no '{experiment}'.")


def read_r_data(path: Path) -> dict[str, Any]:
    """The objects that R saved in a file, by name."""
    import rdata  # slow to load, and few collections need it

    with warnings.catch_warnings(action="ignore", category=UserWarning):  # no encoding is stored
        return dict(rdata.read_rda(path))


def by_model(values: Mapping[str, float], units: str, generation: str = "") -> "xr.DataArray":
    """One number for each model, under the name that the list of families has for it."""
    import xarray as xr

    from climweigh.sources.families import listed_name

    names = map(listed_name, values)
    coords = run_coordinates([{"model": name, "generation": generation} for name in names])
    attrs = {"units": units, "per_model": 1}
    return xr.DataArray(list(values.values()), dims="run", coords=coords, attrs=attrs)


def apply_errata(ensemble: "xr.DataArray", checksums: list[str]) -> "xr.DataArray":
    """Exclude, repair or annotate runs, given the checksum of the file that each came from."""
    import xarray as xr  # slow to load, and those who fetch outlines or masks do not need it

    for erratum in packaged_table("errata.csv"):
        hit = np.array(checksums) == erratum["sha256"]
        if erratum["model"]:
            hit &= ensemble.model.values == erratum["model"]
        if not hit.any():
            continue
        reason = erratum["reason"]
        if erratum["action"] == "drop":
            spared = xr.DataArray(~hit, dims="run") | (ensemble.year != int(erratum["year"]))
            ensemble = ensemble.where(spared)
            reason = Repair(f"repaired: {erratum['year']} dropped, as {reason}")
        mark = exclude if erratum["action"] == "exclude" else remark
        ensemble = mark(ensemble, [reason if one else "" for one in hit])
    return ensemble
