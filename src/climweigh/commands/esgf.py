"""`climweigh esgf`: search ESGF, and fill a folder that `archive` can read."""

import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from climweigh.core.errors import ClimweighError
from climweigh.sources.esgf import coverage
from climweigh.sources.esgf.search import RemoteFile, default_indexes, search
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
    first, last = years or (0, 9999)
    if first > last:
        raise ClimweighError(f"--years {first} {last} ends before it starts.")
    months, session = range(12 * first, 12 * last + 12), _session(index)
    wanted = MONTHLY | wanted | _facets(facet)
    if not (indexes := index or default_indexes(project)):
        raise ClimweighError(f"intake-esgf has no index for {project}. Name one with --index.")
    with session:
        files, faults = list[RemoteFile](), list[str]()
        for dataset in search(indexes, project, wanted, session):
            faults += [f"{dataset.name}: {one}" for one in coverage.listing_faults(dataset, months)]
            own = coverage.files_within(dataset, months)
            held = coverage.stretches(m for file in own for m in coverage.named_months(file.path))
            print(f"{dataset.name}: {_amount(own)}  {held}".rstrip())
            files += own
        if not files and not faults:
            raise ClimweighError(f"Nothing that matches has any of the years {first}-{last}.")
        print(f"In all: {_amount(files)}", flush=True)
        if not dry_run:
            faults += _fill(Path(folder), files, session)
    if faults:
        advice = (
            "" if dry_run else f"\nThe other files are in {folder}. Run again to fetch the rest."
        )
        raise ClimweighError("\n  ".join(["The data are incomplete.", *faults]) + advice)
    if not dry_run:
        print(f"Every file is verified. In your study, write `archive: {folder}`.")


def _session(indexes: list[str]) -> Session:
    """With a mirror, only the hosts that the command itself names."""
    if not os.environ.get("CLIMWEIGH_MIRROR"):
        return Session()
    if not indexes:
        raise ClimweighError(
            "CLIMWEIGH_MIRROR is set, so ESGF is not contacted. Unset it, or name an index "
            "with --index."
        )
    return Session({urlsplit(name.replace("stac:", "https://")).hostname for name in indexes})


def _facets(pairs: list[str]) -> dict[str, list[str]]:
    facets: dict[str, list[str]] = {}
    for pair in pairs:
        name, _, values = pair.partition("=")
        if not (name and values):
            raise ClimweighError(f"--facet '{pair}' has no value. Write it as grid_label=gn,gr.")
        facets.setdefault(name, []).extend(values.split(","))
    return facets


def _amount(files: list[RemoteFile]) -> str:
    return f"{len(files):,} file(s), {sum(file.size or 0 for file in files) / 1e6:,.1f} MB"


def _fill(folder: Path, files: list[RemoteFile], session: Session) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    absent = [file for file in files if not (folder / file.path).exists()]
    if sum(file.size or 0 for file in absent) > (free := shutil.disk_usage(folder).free):
        raise ClimweighError(
            f"{folder} has room for {free / 1e6:,.0f} MB, not for {_amount(absent)}. Ask for "
            "fewer models, members or --years."
        )
    failures = zip(files, download(files, folder, session), strict=True)
    faults = ((file, one or coverage.content_fault(folder / file.path)) for file, one in failures)
    return [f"{file.path.name}: {fault}" for file, fault in faults if fault]
