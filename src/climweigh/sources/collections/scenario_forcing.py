"""The effective radiative forcing of each scenario, by agent, as assessed in IPCC AR6."""

import xarray as xr

from climweigh.core.ensemble import from_series
from climweigh.core.errors import NotProvided
from climweigh.sources.collections.pinned import pinned
from climweigh.sources.download import Remote, fetch
from climweigh.sources.selection import require_provided
from climweigh.sources.settings import Collection
from climweigh.sources.text.table import read_table

#: Variables that are sums of the files' columns.
SUMS = {
    "aerosol": ("aerosol-radiation_interactions", "aerosol-cloud_interactions"),
    "natural": ("solar", "volcanic"),
}


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The scenario's one file, which has the past as well."""
    if experiment not in (None, source.scenario):
        raise NotProvided(
            f"{source.collection} holds the past and {source.scenario} as one series, so it has no "
            f"'{experiment}'. Remove `experiment`, and choose years with `period`."
        )
    return [pinned(f"{source.collection}-{source.scenario}")]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """One agent's forcing from 1750 to 2500, in W m-2."""
    table = read_table(*fetch(downloads(source, variable, experiment))).under_header(0)
    require_provided(source.collection, variable, [*table.header[1:], *SUMS])
    columns = [table.numbers(name) for name in SUMS.get(variable, (variable,))]
    years = zip(map(int, table.numbers(0)), *columns, strict=True)
    values = {year: sum(parts) for year, *parts in years}
    labels = {"model": f"AR6 forcing, {source.scenario}"}
    return from_series([labels], [values], units="W m-2", anomaly=1)
