"""Downloading files. One gets its name in the archive only after its size and checksum agree.

intake-esgf's own downloads drop failed files in silence, and may skip the checksum.
"""

import hashlib
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
from tqdm import tqdm

from climweigh.core.errors import ClimweighError
from climweigh.core.files import atomic
from climweigh.sources.download import CONNECTIONS
from climweigh.sources.esgf.replicas import Checksum, RemoteFile
from climweigh.sources.esgf.search import cause

TIMEOUT = 60.0  # seconds of silence
BLOCK = 1 << 20  # bytes


class Session(requests.Session):
    """Every request has a time limit. Given `hosts`, no other is contacted, even by redirection."""

    def __init__(self, hosts: Collection[str | None] | None = None) -> None:
        super().__init__()
        self.hosts, self.stopped = hosts, False

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        host = urlsplit(request.url or "").hostname
        if self.hosts is not None and host not in self.hosts:
            raise ClimweighError(f"CLIMWEIGH_MIRROR is set, so {host} is not contacted. Unset it.")
        options["timeout"] = TIMEOUT
        return super().send(request, **options)


def download(files: Sequence[RemoteFile], folder: Path, session: Session) -> list[str]:
    """Fetch the files that are missing or damaged. For each file, why it failed, or nothing."""
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        try:
            faults = pool.map(lambda file: _obtain(file, folder / file.path, session), files)
            return list(tqdm(faults, "Downloading", len(files), unit="file", delay=1))
        except BaseException:
            session.stopped = True
            pool.shutdown(cancel_futures=True)
            raise


def _obtain(file: RemoteFile, path: Path, session: Session) -> str:
    """Fetch a file unless it is sound already, trying each link once. Returns why that failed."""
    if not file.checksums:
        return "the index gives no checksum that can be verified"
    if path.exists() and not _mismatch(file, path):
        return ""
    faults = []
    for link in file.links:
        try:
            with atomic(path) as partial:
                _save(link, partial, session)
                if fault := _mismatch(file, partial):
                    raise ClimweighError(fault)
            return ""
        except (requests.RequestException, ClimweighError) as error:
            faults.append(f"{urlsplit(link).netloc}: {cause(error)}")
    if path.exists():
        path.replace(path.with_suffix(".damaged"))
        faults.append("the copy here does not match either, and now ends in .damaged")
    return "; ".join(faults) or "the index gives no HTTP link"


def _save(link: str, path: Path, session: Session) -> None:
    with session.get(link, stream=True) as response, path.open("wb") as saved:
        response.raise_for_status()
        for block in response.iter_content(BLOCK):
            if session.stopped:
                raise KeyboardInterrupt
            saved.write(block)


def _mismatch(file: RemoteFile, path: Path) -> str:
    """How the file at `path` differs from what the index says, or nothing."""
    if file.sizes and (size := path.stat().st_size) not in file.sizes:
        return f"{size:,} bytes, not {file.size:,}"
    algorithms = sorted({checksum.algorithm for checksum in file.checksums})
    for algorithm in algorithms:
        with path.open("rb") as content:
            digest = hashlib.file_digest(content, algorithm).hexdigest()
        if Checksum(algorithm, digest) in file.checksums:
            return ""
    return f"wrong {' and '.join(algorithms)} checksum"
