"""Which module reads each collection. Every one of them has `downloads` and `read`."""

from types import ModuleType

from climweigh.sources.collections import (
    annual_records,
    atlas,
    cmip5,
    cmip6,
    cmip6_ice,
    ecs_constraints,
    europe,
    indicators,
    observed_ice,
    records,
    scenario_forcing,
    sensitivities,
    snow_albedo,
    winter_fields,
)
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.selection import require_provided

#: By the `reader` of a catalogue entry. A collection may take each variable from another module.
READERS: dict[str, ModuleType | dict[str, ModuleType]] = {
    "annual_records": annual_records,
    "atlas": atlas,
    "cmip5": cmip5,
    "cmip6": cmip6,
    "cmip6_arctic": {"siarea": cmip6_ice, "tas": atlas},
    "cmip6_ice": cmip6_ice,
    "ecs_constraints": ecs_constraints,
    "europe": europe,
    "indicators": indicators,
    "observed_ice": observed_ice,
    "records": records,
    "scenario_forcing": scenario_forcing,
    "sensitivities": sensitivities,
    "snow_albedo": snow_albedo,
    "winter_fields": winter_fields,
}


def reader_of(collection: str, variable: str) -> ModuleType:
    """The module that reads this variable of the collection."""
    reader = READERS[CATALOG[collection].reader]
    if not isinstance(reader, dict):
        return reader
    require_provided(collection, variable, reader)
    return reader[variable]
