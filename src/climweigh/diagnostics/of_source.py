"""A diagnostic of a source's runs, labelled for analysis."""

import json
from collections.abc import Iterable, Sequence

import xarray as xr

from climweigh.core.ensemble import concatenate
from climweigh.core.errors import join_notes
from climweigh.diagnostics.compute import diagnose
from climweigh.diagnostics.series import read_series
from climweigh.diagnostics.settings import Diagnostic
from climweigh.sources.families import label_families
from climweigh.sources.settings import Source


def diagnose_source(source: Source, diagnostic: Diagnostic) -> xr.Dataset:
    """Read a source and compute a diagnostic, as the workflow does in two steps."""
    series = [read_series(source, selection) for selection in diagnostic.selections()]
    return diagnose_parts(source, diagnostic, [series])


def diagnose_parts(
    source: Source, diagnostic: Diagnostic, parts: Iterable[Sequence[xr.DataArray]]
) -> xr.Dataset:
    """The diagnostic of each part's series in turn, with the source's families and caveats."""
    result = concatenate([diagnose(diagnostic, *series) for series in parts])
    caveats = join_notes(result.attrs.get("inputs", ""), source.inputs)
    named = json.dumps(source.models or [])
    return label_families(result, source.families).assign_attrs(inputs=caveats, named=named)
