"""A diagnostic of a source's runs, labelled for analysis."""

import json
from collections.abc import Iterable, Sequence

import xarray as xr

from climweigh.core.ensemble import concatenate
from climweigh.core.errors import join_notes
from climweigh.diagnostics.compute import diagnose
from climweigh.diagnostics.conversion import with_stated_units
from climweigh.diagnostics.series import read_series
from climweigh.diagnostics.settings import Diagnostic
from climweigh.sources.families import label_families
from climweigh.sources.settings import NetCDF, Source

NETCDF = (
    "The files in {}: each data set's own citation and, for CMIP output, the modelling groups, the "
    "WCRP and ESGF. provenance.json lists the files' tracking ids."
)


def diagnose_source(
    source: Source, diagnostic: Diagnostic, masks: Sequence[NetCDF] = ()
) -> xr.Dataset:
    """Read a source and compute a diagnostic, without the workflow.

    A netCDF source counts only the cells and years that all of `masks` observe.
    """
    if isinstance(source, NetCDF):
        from climweigh.diagnostics.of_netcdf import reduce_now, series_in_parts

        parts = series_in_parts(source, diagnostic, masks, reduce_now)
        return diagnose_parts(source, diagnostic, parts)
    series = [read_series(source, selection) for selection in diagnostic.selections()]
    return diagnose_parts(source, diagnostic, [series])


def diagnose_parts(
    source: Source, diagnostic: Diagnostic, parts: Iterable[Sequence[xr.DataArray]]
) -> xr.Dataset:
    """The diagnostic of each part's series in turn, with the source's families and caveats."""
    results = [diagnose(diagnostic, *series) for series in parts]
    filled = [bool(one.value.notnull().any()) for one in results]
    sound = results[filled.index(True) if any(filled) else 0]
    if "year" in sound.dims:  # runs without values add no years
        pairs = zip(results, filled, strict=True)
        results = [one if own else one.reindex(year=sound.year) for one, own in pairs]
    result = concatenate(results).assign_attrs(sound.attrs)
    result.value.attrs = sound.value.attrs
    result = with_stated_units(result, diagnostic, getattr(source, "anomaly", None))
    caveats = join_notes(*(one.attrs.get("inputs", "") for one in results), source.inputs)
    named = json.dumps(source.models or [])
    attrs = {"inputs": caveats, "named": named, "scenario": str(source.scenario or "")}
    credit = NETCDF.format(source.root) if isinstance(source, NetCDF) and source.paths() else ""
    attrs["citations"] = json.dumps([one for one in (diagnostic.citation, credit) if one])
    return label_families(result, source.families).assign_attrs(attrs)
