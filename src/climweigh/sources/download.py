"""Pinned files, downloaded once into a cache and checked by sha256 every time they are used.

GitHub limits anonymous requests, so the many files of a large collection come in one archive.
"""

import hashlib
import os
import sys
import tarfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import platformdirs
import requests
import urllib3
from tqdm import tqdm

from climweigh.core.errors import ClimweighError
from climweigh.core.files import atomic
from climweigh.core.locks import one_at_a_time
from climweigh.core.settings import digest
from climweigh.sources.web import Client

HOST = "https://raw.githubusercontent.com"
ARCHIVE_HOST = "https://codeload.github.com"
CONNECTIONS = 4
FEW = 40  # up to this many files of a collection are fetched one by one
ARCHIVE_ATTEMPTS = 3
LARGEST = 50_000_000  # bytes; no file that is pinned in an archive comes near this
USE_A_MIRROR = "set CLIMWEIGH_MIRROR to a folder or URL that holds the files"

_one_thread_at_a_time = threading.Lock()  # a file lock keeps out other processes only


@dataclass(frozen=True, eq=False)
class Tarball:
    """The archive of one commit. Only a repository of modest size should be given one."""

    commit: str  #: owner/repository/commit
    checksums: Mapping[str, str]  #: the sha256 of every file that is pinned in it, by address


def _is_no_web_page(content: bytes) -> bool:
    text = content.decode("utf-8-sig", errors="replace").strip()
    return bool(text) and not text.startswith("<")


@dataclass(frozen=True)
class Remote:
    """A file at a fixed commit of a public repository."""

    address: str  #: owner/repository/commit/path
    sha256: str  #: empty if unknown
    tarball: Tarball | None = field(default=None, compare=False, repr=False)
    #: Judges the content of a file whose checksum is unknown.
    looks_right: Callable[[bytes], bool] = field(default=_is_no_web_page, compare=False, repr=False)

    def accepts(self, content: bytes) -> bool:
        """Whether these bytes are the file."""
        if self.sha256:
            return hashlib.sha256(content).hexdigest() == self.sha256
        return self.looks_right(content)


@dataclass(frozen=True)
class _Cache:
    """A folder laid out as a mirror is, so that it can serve as one."""

    folder: Path
    host: str

    def path(self, remote: Remote) -> Path:
        """Where a file is kept. One without a checksum is kept apart for each host.

        So a mirror's stand-in gives way to the real file, unless the cache is read-only.
        """
        shared = self.folder / remote.address
        if remote.sha256:
            return shared
        own = self.folder / f"from-{digest(self.host)}" / remote.address
        read_only = self.folder.exists() and not os.access(self.folder, os.W_OK)
        return shared if read_only and not own.exists() else own

    def holds(self, remote: Remote) -> bool:
        try:
            return remote.accepts(self.path(remote).read_bytes())
        except OSError:
            return False

    def store(self, remote: Remote, content: bytes) -> None:
        for path in {self.path(remote), self.folder / remote.address}:
            with atomic(path) as partial:
                partial.write_bytes(content)


def fetch(remotes: Sequence[Remote]) -> list[Path]:
    """Return the local copy of each file, downloading those that are missing or damaged.

    Each file enters the cache as soon as it is whole, so an interrupted call loses nothing.
    `CLIMWEIGH_MIRROR`, a folder or a URL, replaces the host. `CLIMWEIGH_CACHE` moves the cache.
    """
    host = os.environ.get("CLIMWEIGH_MIRROR", "").rstrip("/") or HOST
    folder = Path(
        os.environ.get("CLIMWEIGH_CACHE") or platformdirs.user_cache_dir("climweigh")
    ).expanduser()
    cache = _Cache(folder, host)
    if missing := [remote for remote in dict.fromkeys(remotes) if not cache.holds(remote)]:
        try:
            with _one_thread_at_a_time, one_at_a_time(folder / "lock"):
                # Another job may have fetched some of them while this one waited for the lock.
                _obtain([remote for remote in missing if not cache.holds(remote)], cache)
        except OSError as error:
            raise ClimweighError(
                f"The cache {folder} has no sound, readable copy of {missing[0].address}, and "
                f"cannot be filled ({error}). Ask its owner to run the study once, or set "
                "CLIMWEIGH_CACHE to a folder that you can write to and that has room."
            ) from None
    for remote in remotes:
        if not remote.sha256 and not (folder / remote.address).exists():
            with suppress(OSError):  # only the cache's use as a mirror depends on this copy
                cache.store(remote, cache.path(remote).read_bytes())
    return [cache.path(remote) for remote in remotes]


def _obtain(missing: list[Remote], cache: _Cache) -> None:
    if not cache.host.startswith(("http://", "https://")):
        for remote in missing:
            _copy(remote, cache)
        return
    with closing(Client(cache.host, is_mirror=cache.host != HOST)) as client:
        for tarball in dict.fromkeys(remote.tarball for remote in missing):
            if tarball:
                _download_tarball(tarball, missing, cache, client)
        _download_singly([remote for remote in missing if not cache.holds(remote)], cache, client)


def _copy(remote: Remote, cache: _Cache) -> None:
    source = Path(cache.host.removeprefix("file://")).expanduser() / remote.address
    try:
        content = source.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        raise ClimweighError(f"The mirror has no file {source}. Check CLIMWEIGH_MIRROR.") from None
    except OSError as error:
        raise ClimweighError(f"Cannot read the mirror's {source}: {error.strerror}.") from None
    _check_and_store(remote, content, str(source), cache)


def _check_and_store(remote: Remote, content: bytes, origin: str, cache: _Cache) -> None:
    if not remote.accepts(content):
        expected = f"the pinned checksum {remote.sha256}"
        if not remote.sha256:
            expected = f"the expected content (it begins {content[:40]!r})"
        raise ClimweighError(
            f"{origin} does not have {expected}, so it was discarded. Run again; if that fails "
            "too, the host's or the mirror's copy has changed, or a proxy answers in its place."
        )
    cache.store(remote, content)


def _download_singly(remotes: list[Remote], cache: _Cache, client: Client) -> None:
    def download(remote: Remote) -> None:
        url = f"{cache.host}/{quote(remote.address)}"
        with _explained(url, cache.host):
            content = client.get(url, lambda response: response.content)
        _check_and_store(remote, content, url, cache)

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        jobs = [pool.submit(download, remote) for remote in remotes]
        try:
            bar = {"total": len(jobs), "unit": "file", "delay": 1, "file": sys.stdout}
            for job in tqdm(as_completed(jobs), "Downloading", **bar):
                job.result()
        finally:
            client.close()  # or a thread that is waiting for the host would hold up the exit
            pool.shutdown(cancel_futures=True)


class _DamagedTarball(requests.RequestException):
    """Too many pinned files did not arrive for them to be fetched one by one."""


def _download_tarball(
    tarball: Tarball, missing: list[Remote], cache: _Cache, client: Client
) -> None:
    """Fill the cache from the archive, unless single requests would be few.

    Files that the cache already holds count too, so that many small calls do not add up to many
    requests. What is still missing on return is to be fetched singly.
    """
    wanted = {remote.address for remote in missing if remote.tarball is tarball}
    pinned = [Remote(address, checksum) for address, checksum in tarball.checksums.items()]
    lacking = {remote.address: remote for remote in pinned if not cache.holds(remote)}
    held = len(pinned) - len(lacking)
    if held + len(wanted) <= FEW or len(lacking) <= FEW:
        return

    def unpack(response: requests.Response) -> None:
        with suppress(tarfile.TarError, urllib3.exceptions.HTTPError):  # judged by what is lacking
            _keep_pinned_files(response, tarball.commit, lacking, cache)
        if len(lacking) > FEW and wanted & lacking.keys():
            raise _DamagedTarball(
                f"the archive is cut short or damaged, and {len(lacking):,} of its "
                f"{len(pinned):,} pinned files, such as {min(wanted & lacking.keys())}, are "
                "absent or have a wrong checksum. The sound ones are kept"
            )

    host = cache.host if client.is_mirror else ARCHIVE_HOST
    repository, commit = tarball.commit.rsplit("/", 1)
    url = f"{host}/{repository}/tar.gz/{commit}"
    with _explained(url, host):
        try:
            client.get(url, unpack, ARCHIVE_ATTEMPTS)
        except requests.HTTPError as error:
            is_plain_mirror = client.is_mirror and error.response.status_code < 500
            if not is_plain_mirror:
                raise


def _keep_pinned_files(
    response: requests.Response, commit: str, lacking: dict[str, Remote], cache: _Cache
) -> None:
    """Store the sound files of a streamed archive, and strike each of them from `lacking`.

    A name in the archive serves only to look up a pinned file. It is never used as a path.
    """
    response.raw.decode_content = True
    length = response.headers.get("Content-Length", "")
    title = f"Downloading {commit.rpartition('/')[0]}"
    total = int(length) if length.isdecimal() else None
    with (
        tqdm.wrapattr(response.raw, "read", total, desc=title, delay=1, file=sys.stdout) as stream,
        tarfile.open(fileobj=stream, mode="r|*") as archive,
    ):
        for member in archive:
            # Everything lies in one folder, which is named after the repository and the commit.
            remote = lacking.get("/".join([commit, *PurePosixPath(member.name).parts[1:]]))
            if not (remote and member.isfile() and member.size <= LARGEST):
                continue
            file = archive.extractfile(member)
            if file and remote.accepts(content := file.read()):
                cache.store(remote, content)
                del lacking[remote.address]
            if not lacking:
                return


@contextmanager
def _explained(url: str, host: str) -> Iterator[None]:
    """Turn a failed request into a message that says what to do."""
    try:
        yield
    except (requests.ConnectionError, requests.Timeout):
        raise ClimweighError(
            f"Cannot reach {host} to download {url.removeprefix(host + '/')}. Check the "
            f"connection and run again, or {USE_A_MIRROR}."
        ) from None
    except requests.RequestException as error:
        if error.response is not None:
            cause = f"HTTP {error.response.status_code}"
        else:
            cause = str(error) if isinstance(error, _DamagedTarball) else "the transfer broke off"
        raise ClimweighError(
            f"Cannot download {url}: {cause}. Run again to go on from here, or {USE_A_MIRROR}."
        ) from None
