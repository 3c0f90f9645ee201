"""`climweigh series`: one run's netCDF files as a series, by the code that the workflow uses."""

import math
import sys
from csv import writer
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from climweigh.core.errors import ClimweighError
from climweigh.sources.archive.one_run import series_of_files
from climweigh.sources.selection import Selection
from climweigh.sources.settings import NetCDF

POLYGON_SUFFIXES = (".geojson", ".json", ".shp", ".zip")


def main(files: list[str], variable: str, csv: bool, **options: Any) -> None:
    """Print the series. Notes go to standard error."""
    given = {name: value for name, value in options.items() if value is not None}
    polygons: dict[str, Any] = {
        key: given.pop(key) for key in ("where", "name", "crs") if key in given
    }
    if polygons or "regions" in given:
        given["regions"] = _regions(given.get("regions", []), polygons)
    if given.get("cells") and "regions" not in given:
        raise ClimweighError("--cells keeps regions apart, so it needs --regions.")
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
    if series.regions:
        table = writer(sys.stdout, delimiter="," if csv else "\t", lineterminator="\n")
        table.writerow(["time", *series.regions])
        table.writerows([time, *(_text(one, csv) for one in row)] for time, row in series.rows)
        return
    units = f" ({series.units})" * (series.units not in ("", "1"))
    print("time,value" if csv else f"{'time':9}{variable} {selection.measure}{units}")
    for time, value in series.rows:
        text = _text(float(value), csv)
        print(f"{time},{text}" if csv else f"{time:9}{text}")


def _text(value: float, csv: bool) -> str:
    return f"{value:.10g}" if math.isfinite(value) else "" if csv else "missing"


def _regions(names: list[str], polygons: dict[str, Any]) -> list[str] | dict[str, Any]:
    """The key `regions` of a study, from --regions and the options for a file of polygons."""
    files = [
        name
        for name in names
        if Path(name).suffix.lower() in POLYGON_SUFFIXES or Path(name).is_file()
    ]
    if not (files or polygons):
        return names
    if len(names) != 1 or not files:
        raise ClimweighError(
            "--regions takes either names or one file, and --where, --name and --crs need a file."
        )
    where: dict[str, list[str]] = {}
    for condition in polygons.get("where", ()):
        key, equals, value = condition.partition("=")
        if not equals:
            raise ClimweighError(f"--where: '{condition}' will not do. Write PROPERTY=VALUE.")
        where.setdefault(key, []).append(value)
    return polygons | {"file": files[0], "where": where}
