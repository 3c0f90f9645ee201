"""Observed global temperature records, in their providers' formats."""

import xarray as xr

from climweigh.core.errors import NotProvided
from climweigh.sources import observed
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import apply_errata, pinned
from climweigh.sources.download import Remote, fetch
from climweigh.sources.settings import Collection, ObservedFile


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The record's one file."""
    if variable != "tas" or experiment not in (None, "historical"):
        wanted = f"{experiment} {variable}" if experiment else variable
        raise NotProvided(f"{source.collection} holds observed 'tas', not '{wanted}'.")
    return [pinned(source.collection)]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """Annual anomalies from the product's own baseline."""
    (remote,) = downloads(source, variable, experiment)
    options = {"path": fetch([remote])[0], **CATALOG[source.collection].options}
    record = observed.read(ObservedFile.model_validate(options), variable, experiment)
    return apply_errata(record, [remote.sha256])
