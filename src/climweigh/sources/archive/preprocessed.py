"""ESMValTool's preprocessed files, in `preproc/DIAGNOSTIC/VARIABLE_GROUP/`, by their names."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from climweigh.sources.archive.variables import EXPERIMENTS, FIXED

if TYPE_CHECKING:
    from climweigh.sources.archive.listing import FileEntry

_YEARS = r"(?:_\d{4,8}-\d{4,8})?\.nc"
MODEL = (
    r"(?P<generation>CMIP[356])_(?P<model>[^_]+)_[^_]+_(?P<experiment>[^_]+)"
    rf"_(?P<member>r\d[^_]*)_(?P<stored>[^_]+)(?:_(?P<grid>g\w*?))?{_YEARS}"
)
OBSERVED = (
    rf"(?:OBS6?|native6)_(?P<model>[^_]+)_.+_(?P<stored>[a-zA-Z][^_]*){_YEARS}",
    rf"(?:obs4MIPs|obs4mips|ana4mips)_(?P<model>[^_]+)_(?:.+_)?(?P<stored>[a-zA-Z][^_]*){_YEARS}",
)
OVER_RUNS = r"(?:^|_)(?:MultiModel|Ensemble)[A-Z][^_]*_"


def preprocessed_entries(file: "FileEntry") -> list["FileEntry"]:
    """The file's entries, if ESMValTool named it.

    A run that joins several experiments is listed under the first and the last of them.
    """
    path = Path(file.path)
    if re.search(OVER_RUNS, path.name):
        return [file._replace(model=path.name, fault="is a statistic over runs, and no run")]
    if not path.name.startswith(("CMIP", "OBS", "native6", "obs4", "ana4")):
        return []
    matches = (re.fullmatch(pattern, path.name) for pattern in (MODEL, *OBSERVED))
    if (match := next(filter(None, matches), None)) is None:
        return []
    facets = match.groupdict("")
    joined = facets.get("experiment", "historical")
    parts = re.fullmatch(r"(historical|esm-hist)-((?:esm-?)?(?:ssp|rcp).+)", joined)
    experiments = ("historical", parts[2]) if parts else (EXPERIMENTS.get(joined, joined),)
    file = file._replace(
        variable=facets["stored"],
        stored=facets["stored"],
        model=facets["model"],
        member=facets.get("member", ""),
        generation=facets.get("generation", ""),
        grid=facets.get("grid", ""),
        group="/".join(path.absolute().parts[-3:-1]),
    )
    return [file._replace(experiment=experiment) for experiment in experiments]


def named_by_group(entries: Sequence["FileEntry"]) -> list["FileEntry"]:
    """Each preprocessed variable under every name that only its own group answers to.

    The names are DIAGNOSTIC/VARIABLE_GROUP, the variable group alone, and the CMIP name.
    """

    def names(entry: "FileEntry") -> set[str]:
        return {entry.group, entry.group.rpartition("/")[2], entry.stored}

    grouped = {entry for entry in entries if entry.group and entry.variable not in FIXED}
    holders: dict[str, set[tuple[str, str]]] = {}
    for entry in grouped:
        for name in names(entry):
            holders.setdefault(name, set()).add((entry.group, entry.stored))
    return [entry for entry in entries if entry not in grouped] + [
        entry._replace(variable=name)
        for entry in grouped
        for name in names(entry)
        if len(holders[name]) == 1
    ]
