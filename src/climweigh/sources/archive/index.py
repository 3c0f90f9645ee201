"""Listing an archive. CMIP's file names say what a file holds, so few files are opened."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from climweigh.core.errors import ClimweighError
from climweigh.sources.archive.variables import EXPERIMENTS, cmip_name, qualified_name
from climweigh.sources.settings import NETCDF_SUFFIXES, Archive, NetCDF

MEMBER = r"(?:[a-z0-9]+-)?r\d+i\d+[a-z]?p\d+"
_RUN = r"(?P<model>[^_]+)_(?P<experiment>[^_]+)"
_END = r"(?:_(?P<span>\d+(?:-\d+)?))?\.nc4?"
#: Compiling these takes longer than reading a small file, so it waits until they are needed.
NAMES = {
    "CMIP6": (
        rf"(?P<variable>[^_]+)_(?P<table>[^_]+)_{_RUN}_(?P<member>{MEMBER}f\d+)_(?P<grid>g\w*?){_END}"
    ),
    "CMIP5": (
        rf"(?P<variable>[^_]+)_(?P<table>[^_]+)_{_RUN}_(?P<member>{MEMBER})(?:_(?P<grid>g\d+))?{_END}"
    ),
    "CMIP7": (
        r"(?P<variable>[^_]+)_(?P<table>(?P<branding>[a-z]+(?:-[^_-]+){3})_[^_]+_(?P<region>[^_]+))"
        rf"_(?P<grid>g[^_]*)_{_RUN}_(?P<member>{MEMBER}f\d+){_END}"
    ),
    # The domain stands in for the grid, and the table begins with the regional model's version.
    "CORDEX": (
        r"(?P<variable>[^_]+)_(?P<grid>[A-Z]+-\d+i?)_(?P<driver>[^_]+)_(?P<experiment>[^_]+)"
        rf"_(?P<member>{MEMBER}(?:f\d+)?)_(?:[^_]+_)?(?P<model>[^_]+)"
        rf"_(?P<table>[^_]+_(?:mon|day|sem|fx|\d+hr)){_END}"
    ),
}
VERSION = re.compile(r"v\d+|\d{8}|latest")
#: What tells realisations apart in names of files or folders: r3, member_03, or the 3 of x.3.nc.
REALISATION = (
    r"(?i)(?<![a-z\d])(?:r|mem(?:ber)?|ens|run|reali[sz]ation)[_-]?(\d+)(?![a-z\d])"
    r"|[._](\d{1,3})\.nc4?$"
)


class Entry(NamedTuple):
    """One variable in one file. Size and time of change stand in for a checksum."""

    path: str
    size: int
    modified: int  #: in nanoseconds
    version: str
    variable: str  #: by its CMIP6 name
    stored: str  #: its name in the file
    model: str
    experiment: str = "historical"
    member: str = ""
    generation: str = ""  #: empty for an observed product
    table: str = "mon"  #: or CMIP7's branding, frequency and region
    grid: str = ""
    span: str = ""  #: the dates in the file's name
    fault: str = ""
    position: int = -1  #: along the file's dimension of members, if it has one


def list_entries(source: NetCDF) -> list[Entry]:
    """Everything that the source's files hold, in a fixed order."""
    if not isinstance(source, Archive):
        return _from_header(source, _stat(str(source.root), "")[1], {}, source.root.stem)
    if not source.archive.is_dir():
        raise ClimweighError(f"{source.archive} is no folder. For one netCDF file, write `path:`.")
    entries: list[Entry] = []
    starts: dict[Entry, tuple[str, str]] = {}
    for file in _distinct(_walk(str(source.archive), "", ())):
        if file.fault:
            entries.append(file._replace(model=str(Path(file.path).relative_to(source.archive))))
        else:
            entries += entries_from_name(file) or _from_header(source, file, starts)
    entries = _as_realisations(entries, starts)
    if not entries:
        raise ClimweighError(
            f"{source.archive} holds no netCDF file with a time axis, at any depth. Point "
            "`archive` at the folder with the model output."
        )
    return sorted(entries)


def _stat(path: str, version: str) -> tuple[object, Entry]:
    """What all links to the file share, and its entry so far."""
    try:
        status = Path(path).stat()
    except OSError:  # a link to nothing; reading it will say so
        return path, Entry(path, 0, 0, version, "", "", "")
    identity = status.st_dev, status.st_ino or path, path.rpartition(os.sep)[2]
    return identity, Entry(path, status.st_size, status.st_mtime_ns, version, "", "", "")


def _walk(folder: str, version: str, above: tuple[object, ...]) -> Iterator[tuple[object, Entry]]:
    """Every netCDF file, with the version in its path. Links are followed, but not in circles."""
    status = Path(folder).stat()
    if (identity := (status.st_dev, status.st_ino or folder)) in above:
        return
    with os.scandir(folder) as listing:
        items = [item for item in listing if not item.name.startswith((".", "lost+found"))]
    for item in sorted(items, key=lambda item: (item.name == "latest", item.name)):
        if item.is_dir():
            name = Path(item.path).resolve().name if item.name == "latest" else item.name
            inner = name if VERSION.fullmatch(name) else version
            yield from _walk(item.path, inner, (*above, identity))
        elif item.name.lower().endswith(NETCDF_SUFFIXES):
            yield _stat(item.path, version)
        elif item.is_symlink() and not Path(item.path).exists():
            fault = (
                f"{item.path} is a link to {Path(item.path).readlink()}, which is not there. "
                "Mount or restore that, or remove the link."
            )
            yield item.path, Entry(item.path, 0, 0, version, "", "", "", fault=fault)


def _distinct(files: Iterable[tuple[object, Entry]]) -> list[Entry]:
    """One path to each file in each version."""
    kept: dict[tuple[object, str], Entry] = {}
    for identity, file in files:
        kept.setdefault((identity, file.version), file)
    versioned = {identity for identity, version in kept if version}
    return [file for key, file in kept.items() if file.version or key[0] not in versioned]


def _with(file: Entry, facets: dict[str, Any]) -> Entry:
    return file._replace(**facets)


def entries_from_name(file: Entry) -> list[Entry]:
    """The file's one entry, if its name follows CMIP or CORDEX."""
    name = Path(file.path).name
    for generation, pattern in NAMES.items() if name.count("_") > 3 else ():
        if match := re.fullmatch(pattern, name):
            facets = match.groupdict("")
            labels = {key: facets.pop(key) for key in ("branding", "region") if key in facets}
            facets["stored"] = facets["variable"]
            facets["variable"] = qualified_name(facets["stored"], facets["table"], **labels)
            facets["experiment"] = EXPERIMENTS.get(facets["experiment"], facets["experiment"])
            if "driver" in facets:
                facets["model"] = f"{facets.pop('driver')}_{facets['model']}"
            return [_with(file, facets | {"generation": generation})]
    return []


def name_by_attributes(stored: str, attrs: dict[str, Any]) -> str:
    """A variable's name, qualified by the table or the CMIP7 labels in a file's attributes."""
    usual = {"temporal": "tavg", "vertical": "u", "horizontal": "hxy", "area": "u"}
    branding = "-".join(str(attrs.get(f"{kind}_label", one)) for kind, one in usual.items())
    branding = str(attrs.get("branding_suffix", branding))
    if branding.count("-") != 3 or not {"branding_suffix", "temporal_label"} & attrs.keys():
        return qualified_name(stored, str(attrs.get("table_id", "")))
    return qualified_name(stored, branding=branding, region=str(attrs.get("region", "glb")))


def _from_header(
    source: NetCDF, file: Entry, starts: dict[Entry, tuple[str, str]], product: str = ""
) -> list[Entry]:
    """A file that names no experiment is an observed product, as is any given a `product` name.

    Entries that may be one of several members go into `starts`, with their first time and label.
    """
    from climweigh.sources.archive.header import Unreadable, describe, stated_identity

    try:
        attrs, variables = describe(file.path)
    except Unreadable as error:
        if product:
            raise
        return [file._replace(model=Path(file.path).name, fault=str(error))]
    stated = stated_identity(attrs)
    if product or not {"model", "experiment"} <= stated.keys():
        name = source.name or product or stated.get("model") or source.root.resolve().name
        file = file._replace(model=name)
    else:
        era = attrs.get("mip_era") or ("CMIP5" if "model_id" in attrs else "CMIP6")
        domain = attrs.get("domain_id", attrs.get("CORDEX_domain", ""))
        stated |= {"generation": str(era), "grid": str(attrs.get("grid_label", domain))}
        file = _with(file, stated)
    renamed = {stored: name for name, stored in source.variables.items()}
    entries = []
    for name, content in variables.items():
        if name not in renamed and cmip_name(name) in source.variables:
            continue
        variable = renamed.get(name) or name_by_attributes(name, attrs)
        entry = file._replace(variable=variable, stored=name, table=content.pace)
        if len(content.members) > 1:
            entries += [entry._replace(member=m, position=i) for i, m in enumerate(content.members)]
            continue
        entries.append(entry)
        within = os.path.relpath(file.path, source.root)
        tags = [f"r{int(one or other)}" for one, other in re.findall(REALISATION, within)]
        if not entry.member and content.start and (labels := [*content.members, *tags]):
            starts[entry] = content.start, labels[0]
    return entries


def _as_realisations(entries: list[Entry], starts: dict[Entry, tuple[str, str]]) -> list[Entry]:
    """Numbered files are members if they begin at the same time. Else they are parts of one."""
    labels: dict[tuple[str, str, str, str], set[str]] = {}
    for entry, (start, label) in starts.items():
        labels.setdefault((entry.model, entry.variable, entry.experiment, start), set()).add(label)
    several = {key[:2] for key, found in labels.items() if len(found) > 1}
    return [
        entry._replace(member=starts[entry][1])
        if entry in starts and (entry.model, entry.variable) in several
        else entry
        for entry in entries
    ]
