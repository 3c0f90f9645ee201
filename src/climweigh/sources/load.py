"""One way in for every kind of source that is small enough to be read whole."""

import importlib

import xarray as xr

from climweigh.core.ensemble import exclude
from climweigh.sources.faults import note_gaps
from climweigh.sources.members import not_chosen, require_named, run_order
from climweigh.sources.settings import Source


def load(source: Source, variable: str, experiment: str | None = None) -> xr.DataArray:
    """All runs of a source, in order, with the faulty and the unwanted ones marked.

    Raises `NotProvided` if the source does not hold the variable.
    """
    ensemble = importlib.import_module(source.reader).read(source, variable, experiment)
    runs = list(zip(ensemble.model.values, ensemble.member.values, strict=True))
    if experiment is None:
        require_named(source, ensemble.model.values)
    sound = [run for run, fault in zip(runs, ensemble.fault.values, strict=True) if not fault]
    reasons = not_chosen(sound, source)
    ensemble = exclude(ensemble, [reasons.get(run, "") for run in runs])
    ensemble = ensemble.isel(run=sorted(range(len(runs)), key=lambda i: run_order(runs[i])))
    return note_gaps(ensemble) if "year" in ensemble.dims else ensemble
