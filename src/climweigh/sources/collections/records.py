"""Observed global temperature records and their errors, in their providers' formats."""

from statistics import NormalDist

import xarray as xr

from climweigh.core.errors import NotProvided
from climweigh.sources import observed
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import apply_errata, pinned
from climweigh.sources.download import Remote, fetch
from climweigh.sources.settings import Collection, ObservedFile

Z95 = NormalDist().inv_cdf(0.975)
#: A year's error as one standard deviation: the factor of each column, by its position from 1.
ERRORS = {
    "hadcrut4": {11: -0.5 / Z95, 12: 0.5 / Z95},  # the 95% range of all errors together
    "hadcrut5": {3: -0.5 / Z95, 4: 0.5 / Z95},
    "berkeley": {3: 1 / Z95},
    "cowtan-way": {3: 1.0},
}


def downloads(source: Collection, variable: str, experiment: str | None) -> list[Remote]:
    """The record's one file."""
    held = ("tas", "tas_error") if source.collection in ERRORS else ("tas",)
    if variable not in held or experiment not in (None, "historical"):
        wanted = f"{experiment} {variable}" if experiment else variable
        names = " and ".join(map(repr, held))
        raise NotProvided(f"{source.collection} holds observed {names}, not '{wanted}'.")
    return [pinned(source.collection)]


def read(source: Collection, variable: str, experiment: str | None) -> xr.DataArray:
    """Annual anomalies from the product's own baseline, or their errors, in K."""
    (remote,) = downloads(source, variable, experiment)
    options = {"path": fetch([remote])[0], **CATALOG[source.collection].options}

    def column(**choice: int) -> xr.DataArray:
        return observed.read(ObservedFile.model_validate(options | choice), "tas", experiment)

    record = column()
    if variable == "tas_error":
        factors = ERRORS[source.collection].items()
        record = record.copy(data=sum(factor * column(column=i).values for i, factor in factors))
    return apply_errata(record, [remote.sha256])
