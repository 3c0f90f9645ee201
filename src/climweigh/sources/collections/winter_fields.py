"""Maps of mean winter temperature north of 40°N, in CMIP5 and four reanalyses (Sansom et al.).

The one R file holds a long table of each, already on the common grid of 2.5 degrees. It stores no
years, so those of `PERIODS` are from memory, and every result says so.
"""

import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude, run_coordinates
from climweigh.core.errors import NotProvided
from climweigh.core.types import Array
from climweigh.core.units import FREEZING
from climweigh.sources.archive.spatial import common_cells
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import pinned, read_r_data, require_held
from climweigh.sources.download import Remote, fetch
from climweigh.sources.families import listed_name
from climweigh.sources.selection import Needs, Selection, require_provided
from climweigh.sources.settings import Collection
from climweigh.sources.small import pairing_faults, select_cells

PERIODS = {"historical": (1970, 1999), "rcp45": (2069, 2098)}
SOUTH, RESOLUTION, SEASON = 40, 2.5, "DJF"
CAVEAT = "the years of the winter maps are from a language model's memory, unchecked"
#: The file's names that are more than another spelling.
NAMES = {"INM-CM4": "inmcm4"}


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The one file."""
    scenarios = CATALOG[source.collection].scenarios
    require_held(source.collection, variable, None if scenarios else experiment, ["tas"])
    require_provided(source.collection, experiment or "historical", PERIODS)
    return [pinned("winter-fields")]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """(run, experiment, cell) in K. A run that lacks one of the experiments is excluded."""
    tables = read_r_data(*fetch(downloads(source, variable, experiment)))
    if options := CATALOG[source.collection].options:
        table = tables["reanalysis"]
        table = table[table["reanalysis"] == options["product"]]
        table = table.assign(model=options["name"], ensemble="", experiment="historical")
    else:
        table = tables["cmip5"]
    cells = common_cells(Selection(lat=(SOUTH, 90), resolution=RESOLUTION))
    fields: dict[str, dict[tuple[str, str], Array]] = {
        name: {} for name in source.experiments(experiment)
    }
    for (name, model, member), rows in table.groupby(
        ["experiment", "model", "ensemble"], observed=True
    ):
        if name in fields:
            model = listed_name(NAMES.get(model, model))
            fields[name][model, member] = rows.sort_values(["lat", "lon"])["tas"].to_numpy()
    faults = pairing_faults({name: list(runs) for name, runs in fields.items()})
    blank = np.full(len(cells["cell"]), np.nan)
    values = np.array([[runs.get(run, blank) for runs in fields.values()] for run in faults])
    coords = run_coordinates([{"model": model, "member": member} for model, member in faults])
    coords |= {key: ("cell", one) for key, one in cells.items()}
    ensemble = xr.DataArray(
        values + FREEZING,
        {**coords, "experiment": list(fields)},
        ("run", "experiment", "cell"),
        attrs={"units": "K", "anomaly": 0, "undated": 1, "inputs": CAVEAT},
    )
    return exclude(ensemble, list(faults.values()))


def select(name: str, fields: xr.DataArray, selection: Selection, needs: Needs) -> xr.DataArray:
    """The selection's box, with a period's mean in each of its years. Nothing else can be given."""
    held = {PERIODS[one]: one for one in fields.experiment.values.tolist()}
    is_held = bool(needs.periods) and all(period in held for period in needs.periods)
    if not (is_held and needs.statistic == "mean" and selection.season == SEASON):
        periods = " or ".join(str(list(period)) for period in held)
        raise NotProvided(
            f"{name} holds only means over whole periods here. Ask for `statistic: mean` with "
            f"`season: {SEASON}`, and the years {periods}."
        )
    plain = Selection(resolution=RESOLUTION)
    for key in "regions", "surface", "level", "measure", "resolution":
        if getattr(selection, key) != getattr(plain, key):
            raise NotProvided(f"{name} can be cut by `lat` and `lon` alone. Remove `{key}`.")
    if not selection.lat or selection.lat[0] < SOUTH:
        raise NotProvided(
            f"{name} begins at {SOUTH}°N, so it lacks {selection.region or 'the globe'}. "
            f"Ask for a box within `lat: [{SOUTH}, 90]`."
        )
    inside = select_cells(fields.sel(cell=common_cells(selection)["cell"]), selection)
    years = {
        year: experiment
        for (first, last), experiment in held.items()
        if (first, last) in needs.periods
        for year in range(first, last + 1)
    }
    by_year = xr.DataArray(list(years.values()), {"year": list(years)}, "year")
    return inside.sel(experiment=by_year).drop_vars("experiment")
