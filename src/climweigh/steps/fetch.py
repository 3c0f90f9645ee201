"""Download the files that the study needs."""

import sys
from contextlib import suppress

from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.core.files import sha256
from climweigh.sources.selection import Selection
from climweigh.sources.settings import Source
from climweigh.steps.codec import save
from climweigh.steps.job import PRODUCT, Job


def fetch(job: Job) -> None:
    """Fill the cache, and hand on what `download` returns."""
    for output, task in job.tasks():
        save(output / PRODUCT, download(task["series"]))
        for name in task["pinned"]:
            _fetch_ahead(name)


def _fetch_ahead(name: str) -> None:
    """Only opening the gridded files shows whether they need it, so a failure is theirs to tell."""
    from climweigh.sources.collections.pinned import pinned
    from climweigh.sources.download import fetch

    try:
        fetch([pinned(name)])
    except ClimweighError as error:
        print(
            f"The pinned file '{name}' may be needed later and was not fetched. {error}",
            file=sys.stderr,
        )


def download(series: list[tuple[Source, Selection]]) -> tuple[dict[str, str], list[str]]:
    """Fetch the files of these series. Returns their checksums by address, and the citations."""
    remotes, citations = [], []
    for source, selection in series:
        with suppress(NotProvided):  # the analysis that needs it will say so
            remotes += source.downloads(selection)
            citations.append(source.citation)
    if not (remotes := list(dict.fromkeys(remotes))):
        return {}, citations
    from climweigh.sources.download import fetch

    fetched = zip(remotes, fetch(remotes), strict=True)
    return {remote.address: remote.sha256 or sha256(path) for remote, path in fetched}, citations
