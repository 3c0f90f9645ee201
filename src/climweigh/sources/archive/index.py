"""Listing an archive. CMIP's file names say what a file holds, so few files are opened."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from climweigh.core.errors import ClimweighError
from climweigh.sources.archive.variables import EXPERIMENTS, cmip_name
from climweigh.sources.settings import NETCDF_SUFFIXES, Archive, NetCDF

MEMBER = r"(?:[a-z0-9]+-)?r\d+i\d+[a-z]?p\d+"
_RUN = r"(?P<model>[^_]+)_(?P<experiment>[^_]+)"
_END = r"(?:_(?P<span>\d+(?:-\d+)?))?\.nc4?"
NAMES = {
    "CMIP6": re.compile(
        rf"(?P<variable>[^_]+)_(?P<table>[^_]+)_{_RUN}_(?P<member>{MEMBER}f\d+)_(?P<grid>g\w*?){_END}"
    ),
    "CMIP5": re.compile(
        rf"(?P<variable>[^_]+)_(?P<table>[^_]+)_{_RUN}_(?P<member>{MEMBER})(?:_(?P<grid>g\d+))?{_END}"
    ),
    "CMIP7": re.compile(
        r"(?P<variable>[^_]+)_(?P<table>(?P<time>[a-z]+)(?:-[^_-]+){3}_[^_]+_[^_]+)_(?P<grid>g[^_]*)"
        rf"_{_RUN}_(?P<member>{MEMBER}f\d+){_END}"
    ),
}
VERSION = re.compile(r"v\d+|\d{8}|latest")
BRANDS = {"tavg": "", "ti": "", "tmaxavg": "max", "tminavg": "min"}  # CMIP7's time labels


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


def list_entries(source: NetCDF) -> list[Entry]:
    """Everything that the source's files hold, in a fixed order."""
    if not isinstance(source, Archive):
        return _from_header(source, _stat(str(source.root), "")[1], product=source.root.stem)
    if not source.archive.is_dir():
        raise ClimweighError(f"{source.archive} is no folder. For one netCDF file, write `path:`.")
    entries = []
    for file in _distinct(_walk(str(source.archive), "", ())):
        entries += _from_name(file) or _from_header(source, file)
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


def _distinct(files: Iterable[tuple[object, Entry]]) -> list[Entry]:
    """One path to each file in each version."""
    kept: dict[tuple[object, str], Entry] = {}
    for identity, file in files:
        kept.setdefault((identity, file.version), file)
    versioned = {identity for identity, version in kept if version}
    return [file for key, file in kept.items() if file.version or key[0] not in versioned]


def _with(file: Entry, facets: dict[str, Any]) -> Entry:
    return file._replace(**facets)


def _from_name(file: Entry) -> list[Entry]:
    name = Path(file.path).name
    for generation, pattern in NAMES.items():
        if match := pattern.fullmatch(name):
            facets = match.groupdict("")
            stored, time = facets["variable"], facets.pop("time", "tavg")
            facets["variable"] = cmip_name(stored) + BRANDS.get(time, f"_{time}")
            facets["experiment"] = EXPERIMENTS.get(facets["experiment"], facets["experiment"])
            return [_with(file, facets | {"stored": stored, "generation": generation})]
    return []


def _from_header(source: NetCDF, file: Entry, product: str = "") -> list[Entry]:
    """A file that names no experiment is an observed product, as is any given a `product` name."""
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
        stated |= {"generation": str(era), "grid": str(attrs.get("grid_label", ""))}
        file = _with(file, stated)
    renamed = {stored: name for name, stored in source.variables.items()}
    suffix = BRANDS.get(str(attrs.get("temporal_label", "tavg")), "_other")
    return [
        file._replace(variable=renamed.get(name, cmip_name(name) + suffix), stored=name, table=step)
        for name, step in variables.items()
        if name in renamed or cmip_name(name) not in source.variables
    ]
