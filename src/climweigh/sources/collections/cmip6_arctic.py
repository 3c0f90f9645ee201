"""`siarea` of cmip6-ice and `tas` of cmip6-regions, as one ensemble."""

from types import ModuleType

import xarray as xr

from climweigh.sources.collections import atlas, cmip6_ice
from climweigh.sources.collections.pinned import require_held
from climweigh.sources.download import Remote
from climweigh.sources.settings import Collection

READERS = {"siarea": cmip6_ice, "tas": atlas}


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The files of the collection that holds the variable."""
    return _reader(source, variable).downloads(source, variable, experiment)


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """The runs that have the variable. An analysis of both keeps those that have both."""
    return _reader(source, variable).read(source, variable, experiment)


def _reader(source: Collection, variable: str) -> ModuleType:
    require_held(source.collection, variable, None, READERS)
    return READERS[variable]
