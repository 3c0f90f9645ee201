"""Published annual series of forcing, heat content and temperature. A variable is a column."""

import xarray as xr

from climweigh.core.ensemble import from_series
from climweigh.core.errors import NotProvided, suggest
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import pinned, require_observed
from climweigh.sources.download import Remote, fetch
from climweigh.sources.settings import Collection
from climweigh.sources.text.series import time_series
from climweigh.sources.text.table import read_table


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The collection's one file."""
    require_observed(source.collection, experiment)
    return [pinned(source.collection)]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """One column by year, as an anomaly from the file's own baseline."""
    options = CATALOG[source.collection].options
    table = time_series(read_table(*fetch(downloads(source, variable, experiment))))
    column = table.find(options.get(variable, variable))
    if column is None:
        choices = suggest(variable, table.header)
        raise NotProvided(f"{source.collection} has no '{variable}'. {choices}")
    values = dict(zip(map(int, table.numbers(0)), table.numbers(column), strict=True))
    return from_series([{"model": options["name"]}], [values], units=options["units"], anomaly=1)
