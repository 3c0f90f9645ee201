"""Listing an archive, and choosing the files for a series: models, experiments, versions, grids.

CMIP's file names say what a file holds, so few files are opened.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISDIR
from typing import Any, NamedTuple

from climweigh.core.errors import ClimweighError, NotProvided, some, suggest
from climweigh.core.files import size_and_date
from climweigh.core.names import member_order, model_key
from climweigh.core.settings import digest
from climweigh.sources.archive.preprocessed import named_by_group, preprocessed_entries
from climweigh.sources.archive.store import Unreadable, require_within
from climweigh.sources.archive.variables import (
    EXPERIMENTS,
    FIXED,
    cmip_name,
    may_continue,
    qualified_name,
)
from climweigh.sources.members import not_chosen, require_named
from climweigh.sources.selection import Selection
from climweigh.sources.settings import CHOOSING_RUNS, NETCDF_SUFFIXES, Archive, NetCDF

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
ZARR_MARKS = (".zgroup", "zarr.json")  # a folder with one of these is a Zarr store
VERSION = re.compile(r"v\d+|\d{8}|latest")
#: What tells realisations apart in names of files or folders: r3, member_03, or the 3 of x.3.nc.
REALISATION = (
    r"(?i)(?<![a-z\d])(?:r|mem(?:ber)?|ens|run|reali[sz]ation)[_-]?(\d+)(?![a-z\d])"
    r"|[._](\d{1,3})\.(?:nc4?|zarr)$"
)


class FileEntry(NamedTuple):
    """One variable in one file. The file's size and date serve in place of a checksum."""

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
    group: str = ""  #: DIAGNOSTIC/VARIABLE_GROUP, if ESMValTool preprocessed it


def list_file(source: NetCDF) -> list[FileEntry]:
    """The variables of an observed product that is one file."""
    return entries_from_header(source, _stat(str(source.root), "")[1], {}, source.root.stem)


def list_folder(source: Archive) -> list[FileEntry]:
    """Everything that an archive's files hold, in a fixed order."""
    if not source.archive.is_dir():
        raise ClimweighError(f"{source.archive} is no folder. For one netCDF file, write `path:`.")
    entries: list[FileEntry] = []
    starts: dict[FileEntry, tuple[str, str]] = {}
    for file in _distinct(_walk(str(source.archive), "", ())):
        if file.fault:
            entries.append(file._replace(model=str(Path(file.path).relative_to(source.archive))))
        else:
            named = preprocessed_entries(file) or entries_from_name(file)
            entries += named or entries_from_header(source, file, starts)
    entries = named_by_group(_as_realisations(entries, starts))
    if not entries:
        raise ClimweighError(
            f"{source.archive} holds no netCDF file with a time axis and no Zarr store, at any "
            "depth. Point `archive` at the folder with the model output."
        )
    return sorted(entries)


def _stat(path: str, version: str) -> tuple[object, FileEntry]:
    """A key that all links to a file share, and an entry with only its path, size and date."""
    try:
        status = Path(path).stat()
    except OSError:  # a link to nothing; reading it will say so
        return path, FileEntry(path, 0, 0, version, "", "", "")
    identity = status.st_dev, status.st_ino or path, path.rpartition(os.sep)[2]
    size, date = status.st_size, status.st_mtime_ns
    if S_ISDIR(status.st_mode):
        size, date = size_and_date(Path(path))
    return identity, FileEntry(path, size, date, version, "", "", "")


def _walk(
    folder: str, version: str, above: tuple[object, ...]
) -> Iterator[tuple[object, FileEntry]]:
    """Every netCDF file and Zarr store, with its version. Links are followed, not in circles."""
    status = Path(folder).stat()
    if (identity := (status.st_dev, status.st_ino or folder)) in above:
        return
    with os.scandir(folder) as listing:
        items = list(listing)
    if any(item.name in ZARR_MARKS for item in items):
        yield _stat(folder, version)
        return
    items = [item for item in items if not item.name.startswith((".", "lost+found"))]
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
            yield item.path, FileEntry(item.path, 0, 0, version, "", "", "", fault=fault)


def _distinct(files: Iterable[tuple[object, FileEntry]]) -> list[FileEntry]:
    """One path to each file in each version."""
    kept: dict[tuple[object, str], FileEntry] = {}
    for identity, file in files:
        kept.setdefault((identity, file.version), file)
    versioned = {identity for identity, version in kept if version}
    return [file for key, file in kept.items() if file.version or key[0] not in versioned]


def entries_from_name(file: FileEntry) -> list[FileEntry]:
    """The file's one entry, if its name follows CMIP or CORDEX."""
    name = Path(file.path).name
    for generation, pattern in NAMES.items() if name.count("_") > 3 else ():
        if match := re.fullmatch(pattern, name):
            facets: dict[str, Any] = match.groupdict("")
            labels = {key: facets.pop(key) for key in ("branding", "region") if key in facets}
            facets["stored"] = facets["variable"]
            facets["variable"] = qualified_name(facets["stored"], facets["table"], **labels)
            facets["experiment"] = EXPERIMENTS.get(facets["experiment"], facets["experiment"])
            if "driver" in facets:
                facets["model"] = f"{facets.pop('driver')}_{facets['model']}"
            return [file._replace(**facets, generation=generation)]
    return []


def name_by_attributes(stored: str, attrs: dict[str, Any]) -> str:
    """A variable's name, qualified by the table or the CMIP7 labels in a file's attributes."""
    usual = {"temporal": "tavg", "vertical": "u", "horizontal": "hxy", "area": "u"}
    branding = "-".join(str(attrs.get(f"{kind}_label", one)) for kind, one in usual.items())
    branding = str(attrs.get("branding_suffix", branding))
    if branding.count("-") != 3 or not {"branding_suffix", "temporal_label"} & attrs.keys():
        return qualified_name(stored, str(attrs.get("table_id", "")))
    return qualified_name(stored, branding=branding, region=str(attrs.get("region", "glb")))


def entries_from_header(
    source: NetCDF, file: FileEntry, starts: dict[FileEntry, tuple[str, str]], product: str = ""
) -> list[FileEntry]:
    """The entries of a file, from what its header says.

    A file that names no experiment is an observed product, as is any given a `product` name.
    Entries that may be one of several members go into `starts`, with their first time and label.
    """
    from climweigh.sources.archive.climatologies import years_in_name
    from climweigh.sources.archive.header import describe, stated_identity

    timeless = bool(source.climatology or years_in_name(file.path))
    try:
        attrs, variables = describe(source.store(file.path), timeless=timeless)
    except Unreadable as error:
        if product:
            raise
        return [file._replace(model=Path(file.path).name, fault=str(error))]
    stated: dict[str, Any] = stated_identity(attrs)
    if product or not {"model", "experiment"} <= stated.keys():
        name = source.name or product or stated.get("model") or source.root.resolve().name
        file = file._replace(model=name)
    else:
        era = attrs.get("mip_era") or ("CMIP5" if "model_id" in attrs else "CMIP6")
        domain = attrs.get("domain_id", attrs.get("CORDEX_domain", ""))
        stated |= {"generation": str(era), "grid": str(attrs.get("grid_label", domain))}
        file = file._replace(**stated)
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


def _as_realisations(
    entries: list[FileEntry], starts: dict[FileEntry, tuple[str, str]]
) -> list[FileEntry]:
    """The entries, with numbered files taken for members if they begin at the same time."""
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


@dataclass(frozen=True)
class ChosenFiles:
    """The files behind one variable of a source."""

    files: dict[str, list[FileEntry]]  #: of each model that is to be read
    set_aside: list[tuple[str, str, str]]  #: the model, member and reason of the other runs


def by_model(entries: Iterable[FileEntry]) -> dict[str, list[FileEntry]]:
    """The entries of each model, under one of its spellings."""
    spelt: dict[str, list[FileEntry]] = {}
    for entry in entries:
        spelt.setdefault(entry.model, []).append(entry)
    names: dict[str, str] = {}
    models: dict[str, list[FileEntry]] = {}
    for name in sorted(spelt, key=lambda name: (model_key(name), name)):
        models.setdefault(names.setdefault(model_key(name), name), []).extend(spelt[name])
    return models


def choose(
    models: dict[str, list[FileEntry]],
    source: NetCDF,
    variable: str,
    experiment: str | None,
    from_control: bool = False,
) -> ChosenFiles:
    """The files that each model has of a variable, and the runs that are set aside.

    Raises `NotProvided` if no model has the variable in these experiments.
    """
    require_named(source, models)
    named = {model_key(name) for name in source.models or ()}
    products = {name: files for name, files in models.items() if model_key(name) in named}
    if products and not any(entry.generation for files in products.values() for entry in files):
        models = products  # observations, of which the model runs beside them are no part
    experiments, stored = source.experiments(experiment), cmip_name(variable)
    unwanted = not_chosen([(name, "") for name in models], source.of_all_members())
    if source.models is None and any(entries[0].generation for entries in models.values()):
        strays = (
            name for name, entries in models.items() if not any(e.generation for e in entries)
        )
        reason = "its files name no model and experiment (list it in `models` to use it)"
        unwanted = {(name, ""): reason for name in strays} | unwanted
    needed = {*experiments, *(["piControl"] if from_control else [])}
    if experiment is None:  # only the scenarios' headers will tell which of these they continue
        present = {entry.experiment for entries in models.values() for entry in entries}
        needed |= {one for one in present for name in source.scenarios if may_continue(name, one)}
    choice, seen = ChosenFiles({}, []), set()
    for name, entries in models.items():
        held = [e for e in entries if e.variable == stored and _pace(e) is not None]
        runs = [entry for entry in held if entry.experiment in experiments]
        seen |= {entry.experiment for entry in runs}
        if runs and (name, "") not in unwanted:
            choice.files[name] = [entry for entry in held if entry.experiment in needed]
            choice.files[name] += [entry for entry in entries if entry.variable in FIXED]
            choice.set_aside.extend((name, "", e.fault) for e in entries if e.fault)
            continue
        lack = f"has no monthly {variable} of {' or '.join(experiments)}"
        reason = entries[0].fault or unwanted.get((name, ""), lack)
        members = sorted({e.member for e in runs or entries}, key=member_order)
        choice.set_aside.extend((name, one, reason) for one in members[: None if runs else 1])
    # ESMValTool may have cut a variable from the historical runs alone.
    cut = any(entry.group for files in choice.files.values() for entry in files)
    continued = experiment or cut or not source.scenarios or seen & {*source.scenarios}
    if not seen or not continued:
        raise _absent(models, source, variable, source.scenarios if seen else experiments)
    count = sum(
        len({e.member for e in files if e.experiment in experiments and e.variable == stored})
        for files in choice.files.values()
    )
    require_within(source.root, count, "runs", "Choose fewer with `models` or `exclude`")
    return choice


def _absent(
    models: dict[str, list[FileEntry]], source: NetCDF, variable: str, experiments: list[str]
) -> NotProvided:
    entries = [entry for each in models.values() for entry in each]
    held = [entry for entry in entries if entry.variable == cmip_name(variable)]
    if not held and all(entry.fault for entry in entries):
        return NotProvided(entries[0].fault)
    if not held:
        known = sorted({entry.variable for entry in entries} - {"", *FIXED})
        return NotProvided(
            f"{source.root} has no '{variable}'. {suggest(variable, known)} If it goes by another "
            f"name there, write `variables: {{{variable}: NAME}}`. If it has no time axis, state "
            "its years with `climatology`."
        )
    if known := sorted({entry.experiment for entry in held if _pace(entry) is not None}):
        wanted = " or ".join(experiments)
        remedy = " Name a scenario with `scenario`." if experiments == ["historical"] else ""
        return NotProvided(
            f"{source.root} has no {variable} of {wanted}. {suggest(wanted, known)}{remedy}"
        )
    return NotProvided(f"{source.root} has {variable} only by day or finer. Make monthly means.")


def _pace(entry: FileEntry) -> int | None:
    """0 if a file holds monthly means, 1 if it holds annual ones, and None for anything else."""
    table = entry.table.split("_")[1] if entry.generation == "CMIP7" and entry.span else entry.table
    if "mon" in table and not table.endswith(("Pt", "C")):
        return 0
    return 1 if table.endswith(("yr", "ann")) else None


def best_dataset(
    entries: Sequence[FileEntry], grid: str, generation: str = ""
) -> tuple[list[FileEntry], list[str]]:
    """The files of one table, grid and version of a run's variable, and notes on the choice."""
    notes = []
    for name, rank in (
        ("generation", lambda e: (e.generation == generation, e.generation)),
        ("table", _table_rank),
        ("grid", lambda e: (e.grid == grid, e.grid == "gn", e.grid == "gr", e.grid[-1:] != "z")),
        ("version", _version_rank),
    ):
        chosen = getattr(max(entries, key=rank), name)
        others = [entry for entry in entries if getattr(entry, name) != chosen]
        entries = [entry for entry in entries if getattr(entry, name) == chosen]
        if others:
            passed = (
                f"{label or 'unlabelled'}{_beyond(entries, others, name, label)}"
                for label in sorted({getattr(entry, name) for entry in others})
            )
            notes.append(f"{entries[0].experiment} {name} {chosen} used, not {some(passed)}")
    return list(entries), notes


def _table_rank(entry: FileEntry) -> tuple[object, ...]:
    usual = entry.table in ("Amon", "Omon", "SImon", "OImon", "Lmon")
    gridded = "-hxy-" in entry.table, not entry.table.endswith("Z")  # a field serves any region
    newest = entry.table if entry.generation == "CORDEX" else ""
    return _pace(entry) == 0, usual, *gridded, "-u_" in entry.table, newest


def _version_rank(entry: FileEntry) -> float:
    return float("inf") if entry.version == "latest" else int(entry.version.lstrip("v") or -1)


def _beyond(used: Sequence[FileEntry], others: Sequence[FileEntry], name: str, label: str) -> str:
    """A warning if the files passed over hold years that the chosen ones do not."""
    extra = _years(e for e in others if getattr(e, name) == label) - _years(used)
    return f" (which alone has years from {min(extra)} to {max(extra)})" if extra else ""


def _years(entries: Iterable[FileEntry]) -> set[int]:
    ends = ([int(date[:4]) for date in entry.span.split("-")] for entry in entries if entry.span)
    return {year for pair in ends for year in range(pair[0], pair[-1] + 1)}


@dataclass(frozen=True)
class SeriesRequest:
    """One series that is to be made from the files of one source."""

    source: NetCDF
    selection: Selection
    years: frozenset[int] | None = None  #: the years to read, or None for all

    @property
    def name(self) -> str:
        """A name for this series that is unique within one model's output folder."""
        return digest([self.source.model_dump(include=CHOOSING_RUNS), self.selection.digest()])

    @property
    def key(self) -> str:
        """A name for this series that is unique within a study, whatever its years."""
        return digest([self.source.digest(), self.selection.digest()])

    def widened(self, other: "SeriesRequest") -> "SeriesRequest":
        """The same series, for the years of both requests."""
        years = None if self.years is None or other.years is None else self.years | other.years
        return SeriesRequest(self.source, self.selection, years)


class Listings:
    """Chooses the files for each request, and lists each source only once.

    `files` lists a source. The default is its own method `files`.
    """

    def __init__(self, files: Callable[[NetCDF], list[FileEntry]] | None = None) -> None:
        self._files = files or (lambda source: source.files())
        self._models: dict[str, dict[str, list[FileEntry]]] = {}

    def choose(self, request: SeriesRequest) -> ChosenFiles:
        """The files that a series needs. Raises `NotProvided` if the source has no such series."""
        source, selection = request.source, request.selection
        if (key := source.reading) not in self._models:
            self._models[key] = by_model(self._files(source))
        variable, experiment = selection.variable, selection.experiment
        return choose(self._models[key], source, variable, experiment, selection.from_control)
