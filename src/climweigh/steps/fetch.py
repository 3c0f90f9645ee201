"""Download the files that the study needs."""

import importlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from climweigh.core.errors import NotProvided
from climweigh.core.files import sha256
from climweigh.core.result import Result
from climweigh.sources.collections.catalog import CATALOG
from climweigh.steps.job import unpack


def run(output: Path, series: list[dict[str, Any]]) -> Result:
    """Fill the cache, and record each file's checksum and each collection's citation."""
    result, remotes = Result(), []
    for wanted in series:
        source = unpack(wanted["source"])
        with suppress(NotProvided):  # the analysis that needs it will say so
            reader = importlib.import_module(source.reader)
            remotes += reader.downloads(source, wanted["variable"], wanted["experiment"])
            result.cite(CATALOG[source.collection].citation)
    if remotes := list(dict.fromkeys(remotes)):
        from climweigh.sources.download import fetch

        for remote, path in zip(remotes, fetch(remotes), strict=True):
            result.add("inputs", {"file": remote.address, "sha256": remote.sha256 or sha256(path)})
    return result
