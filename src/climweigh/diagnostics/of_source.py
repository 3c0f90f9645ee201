"""Diagnostics of a source's runs, labelled for analysis."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import xarray as xr

from climweigh.core.ensemble import concatenate, ledger, require_usable
from climweigh.core.errors import ClimweighError, join_notes
from climweigh.core.settings import validated
from climweigh.diagnostics import compute
from climweigh.diagnostics.conversion import with_stated_units
from climweigh.diagnostics.settings import AnyDiagnostic, Diagnostic, Read
from climweigh.sources.families import label_families
from climweigh.sources.reader import Provider, SeriesReader
from climweigh.sources.settings import NetCDF, Source


def diagnose(source: Source, /, **settings: Any) -> xr.DataArray:
    """Compute one diagnostic for every run of a source.

    Args:
        source: What `cw.source` gives.
        **settings: The keys of a diagnostic in a study file, such as `statistic`, `variable`,
            `period`, `baseline`, `season`, `lat` and `units`.

    Returns:
        The values by `run`, in the units that the attribute `units` names. A run that is excluded
        has NaN, and its reason in the coordinate `fault`.

    >>> import climweigh as cw
    >>> models = cw.source(synthetic={"seed": 1})
    >>> trend = diagnose(models, statistic="trend", period=(1981, 2014))
    >>> trend.name, trend.dims, trend.units
    ('tas_trend', ('run',), 'K/decade')
    """
    if not isinstance(source, Source):
        raise ClimweighError(
            f"The source is given as a {type(source).__name__}. Pass it to `cw.source` first."
        )
    diagnostic: Diagnostic = validated(AnyDiagnostic, settings)
    if diagnostic.source:
        raise ClimweighError("`source` names an ensemble of a study. Pass that source itself.")
    result = _diagnose(source, diagnostic, (), SeriesReader() if source.may_change else source.kept)
    require_usable(source.models or (), ledger(result, ""))
    value = result.value.where(result.fault == "").assign_attrs(result.attrs | result.value.attrs)
    suffix = f"_{diagnostic.statistic}" if diagnostic.takes_years else ""
    return value.rename(diagnostic.variable + suffix)


def diagnose_source(
    source: Source, diagnostic: Diagnostic, masks: Sequence[NetCDF] = ()
) -> xr.Dataset:
    """Read a source and compute one diagnostic, with all that an analysis takes of it.

    A gridded source counts only the cells and years that all of `masks` observe.
    """
    return _diagnose(source, diagnostic, masks, SeriesReader())


class Evaluator:
    """Computes the diagnostics of a study, and reads each series once.

    Args:
        saved: Gives the runs of a `SeriesRequest` that the workflow has reduced and saved, or
            raises `NotProvided`. Without it, gridded sources are reduced in memory.
    """

    def __init__(self, saved: Provider | None = None) -> None:
        self._reader = SeriesReader(saved)

    def expect(self, reads: Iterable[Read]) -> None:
        """Announce reads, so that all their series come from one pass over each model's files."""
        self._reader.expect(request for read in reads for request in read.requests())

    def diagnose(self, read: Read) -> xr.Dataset:
        """One diagnostic of one data set. Raises `NotProvided` if the source cannot give it."""
        return _diagnose(read.source, read.diagnostic, read.masks, self._reader)


def _diagnose(
    source: Source, diagnostic: Diagnostic, masks: Sequence[NetCDF], reader: SeriesReader
) -> xr.Dataset:
    """The diagnostic of each part of the runs in turn, with the source's families and caveats."""
    parts = source.read(diagnostic.needs(source), reader, masks)
    results = [compute.diagnose(diagnostic, *series, terms=source.terms) for series in parts]
    filled = [bool(one.value.notnull().any()) for one in results]
    sound = results[filled.index(True) if any(filled) else 0]
    if "year" in sound.dims:  # runs without values add no years
        pairs = zip(results, filled, strict=True)
        results = [one if own else one.reindex(year=sound.year) for one, own in pairs]
    result = concatenate(results).assign_attrs(sound.attrs)
    result.value.attrs = sound.value.attrs
    result = with_stated_units(result, diagnostic, getattr(source, "anomaly", None))
    return label_families(result, source.families).assign_attrs(
        inputs=join_notes(*(one.attrs.get("inputs", "") for one in results), source.inputs),
        named=json.dumps(source.models or []),
        scenario=str(source.scenario or ""),
        citations=json.dumps([one for one in (diagnostic.citation, source.credit) if one]),
    )
