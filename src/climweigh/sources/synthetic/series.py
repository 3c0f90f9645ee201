"""The synthetic world's global means, in memory."""

import numpy as np
import xarray as xr

from climweigh.core.ensemble import run_coordinates
from climweigh.sources.archive.variables import IDEALISED
from climweigh.sources.selection import require_provided
from climweigh.sources.settings import Synthetic
from climweigh.sources.synthetic.world import (
    LAST_HISTORICAL,
    LAST_OBSERVED,
    PREINDUSTRIAL,
    SCENARIOS,
    YEARS,
    models,
    simulate,
)


def read(source: Synthetic, variable: str, experiment: str | None) -> xr.DataArray:
    """`tas` or `rtnt` as annual global means, or each model's true `ecs`."""
    world = source.synthetic
    name = experiment or source.scenario or "ssp245"
    experiments = ("historical", *SCENARIOS, *(() if world.real_world else IDEALISED))
    for word, known in (variable, ("tas", "rtnt", "ecs")), (name, experiments):
        require_provided("The synthetic source", word, known)
    runs = [
        (model, member)
        for model in models(world)
        for member in model.labels[: 1 if name in IDEALISED else None]
    ]
    labels = [{"model": m.name, "member": member, "family": m.family} for m, member in runs]
    coords = run_coordinates(labels)
    anomaly = name in IDEALISED[1:] or variable == "rtnt"
    attrs = {"units": "W m-2" if variable == "rtnt" else "K", "inputs": "synthetic"}
    if variable == "ecs":
        ecs = [model.physics.sensitivity for model, _ in runs]
        return xr.DataArray(ecs, dims="run", coords=coords, attrs=attrs)
    responses = [simulate(world, model, member, name) for model, member in runs]
    values = np.array([one.surface if variable == "tas" else one.imbalance for one in responses])
    if not anomaly:
        values += [[PREINDUSTRIAL + model.bias] for model, _ in runs]
    years = np.arange(1, values.shape[1] + 1) if name in IDEALISED else YEARS
    series = xr.DataArray(values, dims=("run", "year"), coords={**coords, "year": years})
    last = LAST_OBSERVED if world.real_world else LAST_HISTORICAL if name == "historical" else None
    return series.sel(year=slice(last)).assign_attrs(attrs, anomaly=int(anomaly))
