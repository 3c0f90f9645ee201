"""Which files a synthetic archive has. A plan needs to know before they are written."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from climweigh.sources.archive.listing import FileEntry
from climweigh.sources.selection import require_provided
from climweigh.sources.settings import World
from climweigh.sources.synthetic.world import (
    LAST_HISTORICAL,
    LAST_OBSERVED,
    SCENARIOS,
    YEARS,
    SyntheticModel,
    models,
    stream,
)

SPLIT = 1950  # earlier years are in a file of their own
TABLES = {"tas": "Amon", "siconc": "SImon", "pr": "Amon"}
VERSION = "v20250101"


def entries(world: World, scenarios: Sequence[str], folder: Path) -> list[FileEntry]:
    """What listing the written folder gives, apart from the files' sizes and times."""
    for name in scenarios:
        require_provided("The synthetic source", name, SCENARIOS)
    if world.real_world:
        (real,) = models(world)
        return [
            FileEntry(str(folder / f"{name}.nc"), 0, 0, "", name, name, real.name)
            for name in sorted(set(world.variables))
        ]
    return sorted(
        _in_cmip_layout(folder, model, variable, member, experiment, span)
        for model in models(world)
        for member in model.labels
        for experiment, span in _spans(world, model, scenarios)
        for variable in set(world.variables)
    )


def years_of(world: World, entry: FileEntry) -> range:
    """The years that a file holds."""
    if not entry.span:
        return range(world.first_year, LAST_OBSERVED + 1)
    first, last = (int(date[:4]) for date in entry.span.split("-"))
    return range(first, last + 1)


def _spans(
    world: World, model: SyntheticModel, scenarios: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """The experiment and the dates of each file of a run. Some families have shorter files."""
    longest = stream(world, model.family, "files").choice([50, 100])
    if world.first_year < SPLIT:
        yield "historical", f"{world.first_year}01-{SPLIT - 1}12"
    periods = {"historical": (SPLIT, LAST_HISTORICAL + 1)}
    periods |= dict.fromkeys(scenarios, (LAST_HISTORICAL + 1, int(YEARS[-1]) + 1))
    for experiment, (start, stop) in periods.items():
        for first, after in pairwise([*range(start, stop, longest), stop]):
            yield experiment, f"{first}01-{after - 1}12"


def _in_cmip_layout(
    folder: Path, model: SyntheticModel, variable: str, member: str, experiment: str, span: str
) -> FileEntry:
    table, activity = TABLES[variable], "CMIP" if experiment == "historical" else "ScenarioMIP"
    run = model.name, experiment, member
    name = f"{'_'.join([variable, table, *run, 'gn', span])}.nc"
    path = folder.joinpath(activity, model.family, *run, table, variable, "gn", VERSION, name)
    return FileEntry(str(path), 0, 0, VERSION, variable, variable, *run, "CMIP6", table, "gn", span)
