"""`climweigh series`: one run's netCDF files as a series, by the code that the workflow uses."""

import math
import sys
from typing import Any

from pydantic import ValidationError

from climweigh.core.errors import ClimweighError
from climweigh.sources.archive.one_run import series_of_files
from climweigh.sources.selection import Selection
from climweigh.sources.settings import NetCDF


def main(files: list[str], variable: str, csv: bool, **options: Any) -> None:
    """Print the series. Notes go to standard error."""
    given = {name: value for name, value in options.items() if value is not None}
    try:
        source = NetCDF(**{k: given.pop(k) for k in NetCDF.model_fields if k in given})
        selection = Selection(**given)
    except ValidationError as error:
        problem = error.errors()[0]
        option = "".join(f"--{name}: " for name in problem["loc"][:1])
        raise ClimweighError(option + problem["msg"].removeprefix("Value error, ")) from None
    series = series_of_files(files, variable, source, selection)
    for note in series.notes:
        print(f"note: {note}", file=sys.stderr)
    print("time,value" if csv else f"{'time':9}{variable} {selection.measure} ({series.units})")
    for time, value in series.rows:
        text = f"{value:.10g}" if math.isfinite(value) else "" if csv else "missing"
        print(f"{time},{text}" if csv else f"{time:9}{text}")
