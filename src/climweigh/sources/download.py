"""Pinned files, downloaded once into a cache and checked by sha256 every time they are used."""

import os
import shutil
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import pooch
import requests
import tenacity
from tqdm import tqdm

from climweigh.core.errors import ClimweighError
from climweigh.core.locks import one_at_a_time
from climweigh.core.settings import digest

HOST = "https://raw.githubusercontent.com"
CONNECTIONS = 4
ATTEMPTS = 7  # for a busy or failing server, with waits that double from FIRST_WAIT
ATTEMPTS_TO_CONNECT = 3
FIRST_WAIT, LONGEST_WAIT, TIMEOUT = 0.5, 120.0, 30.0  # seconds

_thread = threading.local()


@dataclass(frozen=True)
class Remote:
    """A file at a fixed commit of a public repository."""

    address: str  #: owner/repository/commit/path
    sha256: str  #: empty if unknown


def fetch(remotes: Sequence[Remote]) -> list[Path]:
    """The local copy of each file, downloading those that are missing or damaged.

    Each file enters the cache as soon as it is whole, so an interrupted call loses nothing.
    `CLIMWEIGH_MIRROR`, a folder or a URL, replaces the host. `CLIMWEIGH_CACHE` moves the cache.
    """
    host = os.environ.get("CLIMWEIGH_MIRROR", "").rstrip("/") or HOST
    cache = Path(os.environ.get("CLIMWEIGH_CACHE") or pooch.os_cache("climweigh")).expanduser()
    # A file without a checksum is trusted only as what this host served.
    paths = {r: cache / ("" if r.sha256 else f"from-{digest(host)}") / r.address for r in remotes}
    if not all(_is_whole(path, remote) for remote, path in paths.items()):
        with one_at_a_time(cache / "lock"):  # another job may be fetching the same files
            _retrieve_all(host, {r: path for r, path in paths.items() if not _is_whole(path, r)})
    return [paths[remote] for remote in remotes]


def _retrieve_all(host: str, paths: dict[Remote, Path]) -> None:
    pooch.get_logger().setLevel("WARNING")
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        jobs = [pool.submit(_retrieve, host, remote, path) for remote, path in paths.items()]
        try:
            bar = {"total": len(jobs), "unit": "file", "delay": 1, "file": sys.stdout}
            for job in tqdm(as_completed(jobs), "Downloading", **bar):
                job.result()
        finally:
            pool.shutdown(cancel_futures=True)


def _is_whole(path: Path, remote: Remote) -> bool:
    if not path.exists():
        return False
    return pooch.file_hash(path) == remote.sha256 if remote.sha256 else path.stat().st_size > 0


def _retrieve(host: str, remote: Remote, path: Path) -> None:
    web = host.startswith(("http://", "https://"))
    where = f"{host}/{quote(remote.address) if web else remote.address}"
    try:
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        downloader = _download if web else _copy
        pooch.retrieve(where, remote.sha256 or None, path.name, path.parent, downloader=downloader)
    except (requests.ConnectionError, requests.Timeout):
        raise ClimweighError(
            f"Cannot reach {host} to download {path.name}. Check the connection and run again, or "
            "set CLIMWEIGH_MIRROR to a folder or URL that holds the files."
        ) from None
    except requests.RequestException as error:
        answer = error.response
        cause = "the transfer broke off" if answer is None else f"HTTP {answer.status_code}"
        raise ClimweighError(
            f"Cannot download {where}: {cause}. Run again to go on from here, or set "
            "CLIMWEIGH_MIRROR to a folder or URL that holds the file."
        ) from None
    except ValueError:
        raise ClimweighError(
            f"{where} does not have the pinned checksum {remote.sha256}, so it was discarded. "
            "Run again; if that fails too, the host's or the mirror's copy has changed."
        ) from None


def _copy(source: str, target: str, _: object) -> None:
    path = Path(source.removeprefix("file://")).expanduser()
    if not path.is_file():
        raise ClimweighError(f"The mirror has no file {path}. Check CLIMWEIGH_MIRROR.")
    shutil.copyfile(path, target)


def _worth_retrying(state: tenacity.RetryCallState) -> bool:
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, requests.HTTPError):
        return error.response.status_code == 429 or error.response.status_code >= 500
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return state.attempt_number < ATTEMPTS_TO_CONNECT
    return isinstance(error, requests.RequestException)


def _wait(state: tenacity.RetryCallState) -> float:
    response = getattr(state.outcome and state.outcome.exception(), "response", None)
    asked = "" if response is None else response.headers.get("Retry-After", "")
    doubled = FIRST_WAIT * 2.0 ** (state.attempt_number - 1)
    return min(max(doubled, float(asked) if asked.isdigit() else 0), LONGEST_WAIT)


@tenacity.retry(
    retry=_worth_retrying, wait=_wait, stop=tenacity.stop_after_attempt(ATTEMPTS), reraise=True
)
def _download(url: str, target: str, _: object) -> None:
    if not hasattr(_thread, "session"):
        _thread.session = requests.Session()
    # A mirror may not send us elsewhere.
    response = _thread.session.get(url, timeout=TIMEOUT, allow_redirects=url.startswith(f"{HOST}/"))
    if response.status_code != 200:
        raise requests.HTTPError(response=response)
    Path(target).write_bytes(response.content)
