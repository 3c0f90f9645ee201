"""Compute the diagnostics that one analysis and its variants use."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import xarray as xr

from climweigh.core.errors import NotProvided
from climweigh.core.result import Result, SavedArrays
from climweigh.diagnostics.of_source import diagnose_parts
from climweigh.steps.job import unpack


def run(output: Path, reads: dict[str, dict[str, Any]]) -> Result:
    """An array for each read, or the reason why there is none."""
    result = Result()
    for key, read in reads.items():
        source, diagnostic = unpack(read["source"]), unpack(read["diagnostic"])
        try:
            result.arrays[key] = diagnose_parts(source, diagnostic, _parts(read["series"]))
        except NotProvided as reason:
            result.add("missing", {"key": key, "reason": str(reason)})
    return result


def _parts(series: dict[str, list[str]]) -> Iterator[list[xr.DataArray]]:
    """The series of one `reduce` job after another, so that only one is in memory."""
    for folders in zip(*series.values(), strict=True):
        pairs = list(zip(series, map(Path, folders), strict=True))
        for key, folder in pairs:
            for row in Result.load(folder, arrays=False).rows("missing", key=key):
                raise NotProvided(row["reason"])
        yield [SavedArrays(folder)[key].value for key, folder in pairs]
