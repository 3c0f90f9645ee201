"""`climweigh esgf`: search ESGF, and fill a folder that `archive` can read."""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from climweigh.core.errors import ClimweighError, some
from climweigh.sources.archive.times import month_spans
from climweigh.sources.esgf import coverage
from climweigh.sources.esgf.replicas import RemoteFile, Replica, choose
from climweigh.sources.esgf.search import Query, address, default_indexes, search
from climweigh.sources.esgf.transfer import Session, download

MONTHLY = {"frequency": ["mon", "fx"]}  # with the fixed fields: all that an archive is read for


def main(
    folder: str,
    project: str,
    index: list[str],
    facet: list[str],
    years: list[int] | None,
    dry_run: bool,
    **wanted: list[str],
) -> None:
    """List the matching data sets, and download them. Sound files are kept whatever else fails."""
    if years and years[0] > years[1]:
        raise ClimweighError(f"--years {years[0]} {years[1]} ends before it starts.")
    query, session = Query(project, MONTHLY | wanted | _facets(facet)), _session(index)
    if not (indexes := index or default_indexes(project)):
        raise ClimweighError(f"intake-esgf has no index for {project}. Name one with --index.")
    with session:
        datasets = search(indexes, query, session)
        files, faults = list[RemoteFile](), list[str]()
        for replicas in datasets:
            own, own_faults = _select(replicas, query, years, Path(folder))
            files += own
            faults += [f"{replicas[0].dataset}: {fault}" for fault in own_faults]
        if years and not files and not faults:
            raise ClimweighError(
                f"Nothing that matches has any of the years {years[0]}-{years[1]}."
            )
        print(f"In all: {_amount(files)}", flush=True)
        if not dry_run:
            faults += _fill(Path(folder), files, session)
    if missed := query.unmatched([replicas[0].facets for replicas in datasets]):
        print(
            f"Nothing was found for {some(missed, 20)}. Check the spelling and the other options."
        )
    if faults:
        advice = f"\nThe sound files are in {folder}. If a transfer failed, run again."
        listed = "\n  ".join(["The data are incomplete.", *faults])
        raise ClimweighError(listed if dry_run else listed + advice)
    if not dry_run:
        print(f"Every file is verified. In your study, write `archive: {folder}`.")


def _select(
    replicas: list[Replica], query: Query, years: list[int] | None, folder: Path
) -> tuple[list[RemoteFile], list[str]]:
    """Print a data set's line, and return the files to fetch and what is wrong with it."""
    months, notes = coverage.ALL_MONTHS, []
    if years and any(map(coverage.DATED.search, query.values("experiment", replicas[0].facets))):
        months = range(12 * years[0], 12 * years[1] + 12)
    elif years:
        notes.append("it is taken whole, since its years need not be calendar years")
    paths = {path for one in replicas for path in one.files if coverage.is_within(path, months)}
    try:
        chosen, note = choose(replicas, paths)
    except ClimweighError as error:
        return [], [str(error)]
    files = [chosen.files[path] for path in sorted(paths & chosen.files.keys())]
    held = month_spans(month for file in files for month in coverage.named_months(file.path))
    print(f"{chosen.dataset}: {_amount(files)}  {held}".rstrip())
    for remark in filter(None, [*notes, note]):
        print(f"    Note: {remark}.")
    faults = list(coverage.listing_faults(chosen, months))
    if strays := coverage.strays(chosen, folder, months):
        names = some(path.name for path in strays)
        faults.append(f"{strays[0].parent} also holds {names}, which it does not list. Move them")
    return files, faults


def _session(indexes: list[str]) -> Session:
    """With a mirror, only the hosts that the command itself names."""
    if not os.environ.get("CLIMWEIGH_MIRROR"):
        return Session()
    if not indexes:
        raise ClimweighError(
            "CLIMWEIGH_MIRROR is set, so ESGF is not contacted. Unset it, or name an index "
            "with --index."
        )
    return Session({urlsplit(address(name)).hostname for name in indexes})


def _facets(pairs: list[str]) -> dict[str, list[str]]:
    facets: dict[str, list[str]] = {}
    for pair in pairs:
        name, _, values = pair.partition("=")
        if not (name and values):
            raise ClimweighError(f"--facet '{pair}' has no value. Write it as grid_label=gn,gr.")
        facets.setdefault(name, []).extend(values.split(","))
    return facets


def _amount(files: list[RemoteFile]) -> str:
    return f"{len(files):,} file(s), {sum(file.size for file in files) / 1e6:,.1f} MB"


def _fill(folder: Path, files: list[RemoteFile], session: Session) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    absent = [file for file in files if not (folder / file.path).exists()]
    if sum(file.size for file in absent) > (free := shutil.disk_usage(folder).free):
        raise ClimweighError(
            f"{folder} has room for {free / 1e6:,.0f} MB, not for {_amount(absent)}. Ask for "
            "fewer models, members or --years."
        )
    failures = zip(files, download(files, folder, session), strict=True)
    faults = ((file, one or coverage.content_fault(folder / file.path)) for file, one in failures)
    return [f"{file.path.name}: {fault}" for file, fault in faults if fault]
