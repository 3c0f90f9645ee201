"""One way in for every kind of source."""

import importlib

import xarray as xr

from climweigh.core.ensemble import exclude
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.names import model_key
from climweigh.sources.faults import note_gaps
from climweigh.sources.members import not_chosen, run_order
from climweigh.sources.settings import Source


def load(source: Source, variable: str, experiment: str | None = None) -> xr.DataArray:
    """All runs of a source, in order, with the faulty and the unwanted ones marked.

    Raises `NotProvided` if the source does not hold the variable.
    """
    ensemble = importlib.import_module(source.reader).read(source, variable, experiment)
    runs = list(zip(ensemble.model.values, ensemble.member.values, strict=True))
    found = {model_key(model): model for model, _ in runs}
    for model in [*(source.models or ()), *source.exclude] if experiment is None else ():
        if model_key(model) not in found:
            raise ClimweighError(
                f"The study names the model '{model}', but there is no run of it. "
                + suggest(model, found.values())
            )
    sound = [run for run, fault in zip(runs, ensemble.fault.values, strict=True) if not fault]
    reasons = not_chosen(sound, source)
    ensemble = exclude(ensemble, [reasons.get(run, "") for run in runs])
    ensemble = ensemble.isel(run=sorted(range(len(runs)), key=lambda i: run_order(runs[i])))
    return note_gaps(ensemble) if "year" in ensemble.dims else ensemble
