"""The user's own labelled arrays, as the diagnostics and the records that an analysis takes."""

import reprlib
from typing import Any

import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude
from climweigh.core.errors import ClimweighError
from climweigh.diagnostics.compute import describe
from climweigh.diagnostics.conversion import with_stated_units
from climweigh.diagnostics.derived import OF_LEVELS
from climweigh.diagnostics.grids import LATITUDES
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.settings import Value
from climweigh.sources.families import label_families
from climweigh.sources.labelled import as_ensemble
from climweigh.sources.settings import Source
from climweigh.study.records import global_series
from climweigh.validation.records import GLOBAL_RECORD


def as_diagnostic(array: xr.DataArray, diagnostic: Value, families: dict[str, str]) -> xr.Dataset:
    """A labelled array with the attributes of a diagnostic.

    One from `cw.diagnose` keeps its own. Of any other, only `units` and `long_name` are read.
    """
    name = diagnostic.variable
    if array.dtype.kind not in "fiu" or np.isneginf(array.values).any():
        raise ClimweighError(
            f"'{name}' must hold finite numbers, NaN where a run has none, or `inf` where it never "
            "crosses."
        )
    runs = as_ensemble(array.astype(float), f"'{name}'", OF_LEVELS)
    if unlabelled := [dim for dim in runs.dims if dim not in runs.coords]:
        raise ClimweighError(
            f"The dimension '{unlabelled[0]}' of '{name}' has no labels. Give it a coordinate."
        )
    runs = runs.sortby("year") if "year" in runs.dims else runs
    if "area" not in runs.coords and (lat := next(iter(set(LATITUDES) & set(runs.dims)), None)):
        runs = runs.assign_coords(area=np.cos(np.radians(runs[lat].variable)))
    empty = runs.isnull().all(runs.dims[1:]).values
    runs = exclude(runs, [f"has no {name}" if one else "" for one in empty])
    own = array.attrs
    if not (diagnosed := {"statistic", "limits", "temperatures"} <= own.keys()):
        own = {key: str(own[key]) for key in ("units", "long_name") if key in own}
        if "censored_at" in array.attrs:
            own["censored_at"] = float(array.attrs["censored_at"])
    attrs = {"per_model": int(not any(runs.member.values)), **describe(diagnostic, own)}
    attrs |= {"label": own.get("long_name", attrs["label"]), **own}
    if diagnostic.bounds:
        attrs["limits"] = describe(diagnostic, {})["limits"]
    runs.attrs = {"units": attrs["units"], "long_name": attrs["label"]}
    result = runs.to_dataset(name="value").reset_coords(set(OF_LEVELS) & set(runs.coords))
    result = label_families(result.assign_attrs(attrs), families)
    return result if diagnosed else with_stated_units(result, diagnostic, None)


def as_record(name: str, given: Any, families: dict[str, str]) -> xr.Dataset:
    """Make a record from a labelled array of annual series, or from a source's global mean."""
    if isinstance(given, Source) and name == GLOBAL_RECORD:
        return diagnose_source(with_families(given, families), global_series())
    if not isinstance(given, xr.DataArray) or "year" not in given.dims:
        raise ClimweighError(
            f"The '{name}' is {reprlib.repr(given)}. Give a DataArray with a `year` dimension, "
            "such as `cw.diagnose(..., statistic='series')` gives."
        )
    return as_diagnostic(given, Value(variable=name), families)


def with_families(source: Source, families: dict[str, str]) -> Source:
    """The source with these families for some models, over any that it has."""
    return source.model_copy(update={"families": source.families | families})
