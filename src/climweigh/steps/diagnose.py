"""Compute the diagnostics that one analysis and its variants use."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import xarray as xr

from climweigh.core.errors import NotProvided
from climweigh.core.result import Result
from climweigh.diagnostics import reduced
from climweigh.diagnostics.of_netcdf import series_in_parts, unread
from climweigh.diagnostics.of_source import diagnose_parts
from climweigh.diagnostics.selection import Selection
from climweigh.diagnostics.series import read_series
from climweigh.diagnostics.wants import Want
from climweigh.sources.settings import NetCDF, Source
from climweigh.steps.folder import arrays_in
from climweigh.steps.job import unpack


def run(output: Path, reads: dict[str, dict[str, Any]]) -> Result:
    """An array for each read, or the reason why there is none. Only one field is in memory."""
    result, kept = Result(), dict[str, xr.DataArray]()

    def whole(source: Source, selection: Selection) -> xr.DataArray:
        if (key := source.digest() + selection.digest()) not in kept:
            kept[key] = read_series(source, selection)
        return kept[key]

    for key, read in reads.items():
        source, diagnostic = unpack(read["source"]), unpack(read["diagnostic"])
        try:
            if isinstance(source, NetCDF):
                masks, provide = map(unpack, read["masks"]), partial(_runs, read["series"])
                parts = series_in_parts(source, diagnostic, list(masks), provide)
            else:
                parts = iter([[whole(source, one) for one in diagnostic.selections()]])
            Result(arrays={key: diagnose_parts(source, diagnostic, parts)}).save(output)
        except NotProvided as reason:
            result.add("missing", {"key": key, "reason": str(reason)})
    return result


def _runs(series: dict[str, dict[str, Any]], want: Want) -> Iterator[reduced.Reduced]:
    """A series that a job for each model wrote."""
    place, name = series[want.key], want.name
    if "missing" in place:
        raise NotProvided(place["missing"])
    for folder in place["folders"]:
        for path in arrays_in(Path(folder)):
            if path.name.startswith(f"{name}-"):
                yield from reduced.read(path)
    yield from unread(place["set_aside"])
