"""Read a data set's runs, and reduce them to the series that diagnostics start from."""

from pathlib import Path
from typing import Any

from climweigh.core.errors import NotProvided
from climweigh.core.result import Result
from climweigh.diagnostics.series import read_series
from climweigh.steps.job import unpack


def run(output: Path, source: dict[str, Any], selection: dict[str, Any]) -> Result:
    """An array named by the selection's digest, or the reason why the data set has none."""
    result, wanted = Result(), unpack(selection)
    try:
        series = read_series(unpack(source), wanted)
        result.arrays[wanted.digest()] = series.to_dataset(name="value")
    except NotProvided as reason:
        result.add("missing", {"key": wanted.digest(), "reason": str(reason)})
    return result
