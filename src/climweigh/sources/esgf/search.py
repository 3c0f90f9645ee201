"""Asking ESGF's indexes for files, through intake-esgf.

Its catalogue reports a dead index as an empty search, so its index classes are called directly.
Importing it changes the process's signal handler and warning filters: only `climweigh esgf` does.
"""

import re
import signal
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

import requests

from climweigh.core.errors import ClimweighError

BATCH = 15  # data sets in one request for their files: a longer address is refused
COUNT = "number_of_files"
#: Each project's names for what the command calls variable, experiment, model and so on.
COMMON = {"variable": "variable_id", "experiment": "experiment_id", "model": "source_id"}
FACETS = {
    "CMIP5": {"member": "ensemble", "table": "cmor_table", "frequency": "time_frequency"},
    "CMIP6": COMMON | {"member": "member_id", "table": "table_id"},
    "CMIP7": COMMON | {"member": "variant_label", "table": "variable_branding_suffix"},
}
MULTIHASHES = {"1220": "sha256", "1340": "sha512", "d50110": "md5"}  # by prefix
PLAIN_NAME = re.compile(r"\w[\w.+-]*")


@dataclass
class RemoteFile:
    """A file as an index describes it."""

    path: Path  #: within the archive
    size: int | None
    algorithm: str  #: by its name in hashlib; empty if the index gives no checksum
    checksum: str
    links: list[str]  #: of all replicas


@dataclass
class Dataset:
    """One version of one run's variable; in CMIP5, of all its variables in one table."""

    name: str
    expected: int = 0  #: how many files it has, if the index says
    files: dict[Path, RemoteFile] = field(default_factory=dict)


def client() -> ModuleType:
    """intake-esgf, with Ctrl-C left as it was and nothing cached."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        import intake_esgf
    except ModuleNotFoundError:
        raise ClimweighError("This needs intake-esgf. In a clone: pip install '.[esgf]'") from None
    signal.signal(signal.SIGINT, handler)
    intake_esgf.conf.set(requests_cache={"expire_after": "DO_NOT_CACHE", "backend": "memory"})
    return intake_esgf


def default_indexes(project: str) -> list[str]:
    """Those that intake-esgf's configuration enables. STAC serves CMIP7 alone."""
    kinds = {"stac": "stac:"} if project == "CMIP7" else {"globus": "globus:", "solr": "https://"}
    return [
        prefix + name
        for kind, prefix in kinds.items()
        for name, enabled in client().conf[f"{kind}_indices"].items()
        if enabled
    ]


def search(
    indexes: Sequence[str], project: str, wanted: dict[str, list[str]], session: requests.Session
) -> list[Dataset]:
    """The newest version of every matching data set. Every index must answer."""
    if project.lower() not in client().projects.projects:
        raise ClimweighError(
            f"intake-esgf {client().__version__} does not know {project}. Upgrade it; its "
            "releases from 2026 on need Python 3.12."
        )
    facets = {FACETS[project].get(name, name): values for name, values in wanted.items() if values}
    found: dict[str, Dataset] = {}
    for name in indexes:
        index = _connect(name, session)
        try:
            _gather(index, project, facets, found)
        except _service_errors() as error:
            raise ClimweighError(
                f"The index {name} is unreachable ({cause(error)}), so nothing is known of what "
                "it holds. Try again later, or name another with --index."
            ) from None
        except (LookupError, TypeError, AttributeError) as error:
            raise ClimweighError(
                f"The answer of {name} is not that of an ESGF index ({error!r}). Check --index."
            ) from None
    if not found:
        asked = " ".join(f"{name}={','.join(values)}" for name, values in facets.items())
        raise ClimweighError(
            f"Nothing in {project} matches {asked}, says {' and '.join(indexes)}. Check the "
            "spelling and the letter case, or ask for less."
        )
    by_age = sorted(found, key=lambda name: name.rpartition(".")[2].lstrip("v").zfill(12))
    newest = {name.rpartition(".")[0]: name for name in by_age}
    return [found[name] for name in sorted(newest.values())]


def cause(error: Exception) -> str:
    """Why a request failed, in a few words."""
    if (answer := getattr(error, "response", None)) is not None:
        return f"HTTP {answer.status_code}"
    causes = {
        requests.Timeout: "no answer in time",
        requests.ConnectionError: "no connection",
        requests.JSONDecodeError: "its answer is not JSON",
        requests.RequestException: "the transfer broke off",
    }
    return next((text for kind, text in causes.items() if isinstance(error, kind)), str(error))


def _service_errors() -> tuple[type[Exception], ...]:
    from globus_sdk import GlobusError
    from pystac_client.exceptions import APIError

    return requests.RequestException, GlobusError, APIError


def _connect(name: str, session: requests.Session) -> Any:
    kind, _, place = name.partition(":")
    core = client().core
    if kind in ("http", "https"):
        index = core.SolrESGFIndex(distrib=True)
        index.url = name.rstrip("/").removesuffix("/search").removesuffix("/esg-search")
    elif kind in ("globus", "stac") and place:
        index = (core.GlobusESGFIndex if kind == "globus" else core.STACESGFIndex)(place)
    else:
        raise ClimweighError(f"'{name}' is no index. Write https://HOST, globus:NAME or stac:HOST.")
    index.session = session
    return index


def _gather(
    index: Any, project: str, facets: dict[str, list[str]], found: dict[str, Dataset]
) -> None:
    """Add an index's data sets and files to those already found."""
    records: list[dict[str, Any]] = []
    with (
        warnings.catch_warnings(),
        client().conf.set(additional_df_cols=[COUNT]),
        suppress(client().exceptions.NoSearchResults),
    ):
        warnings.filterwarnings("ignore", f"Expected column '{COUNT}'")
        current = {"type": "Dataset", "project": project, "latest": True, "retracted": False}
        records = index.search(**current | facets).to_dict("records")
    for record in records:
        name = record["id"].partition("|")[0]
        dataset = found.setdefault(name, Dataset(name))
        if project != "CMIP5" and (count := record.get(COUNT) or 0) > dataset.expected:
            dataset.expected = int(count)
    only = {"variable": facets["variable"]} if project == "CMIP5" else {}
    for info in _file_infos(index, sorted({record["id"] for record in records}), only):
        dataset = found[info["dataset_id"].partition("|")[0]]
        new = _describe(dataset.name, info)
        known = dataset.files.setdefault(new.path, new)
        known.links = list(dict.fromkeys(known.links + new.links))


def _file_infos(index: Any, ids: list[str], only: dict[str, list[str]]) -> Iterator[dict[str, Any]]:
    for start in range(0, len(ids), BATCH):
        with suppress(client().exceptions.NoSearchResults):
            yield from index.get_file_info(ids[start : start + BATCH], **only)


def _describe(dataset: str, info: dict[str, Any]) -> RemoteFile:
    """The data set's name gives the folders. The client's own paths differ between releases."""
    links = info.get("HTTPServer", [])
    name = PurePosixPath(urlsplit(links[0]).path if links else info["path"]).name
    parts = [*dataset.split("."), name]
    if not all(map(PLAIN_NAME.fullmatch, parts)):
        raise ClimweighError(f"The index lists '{name}' of '{dataset}', which is no usable path.")
    algorithm, checksum = hash_of(info.get("checksum_type"), info.get("checksum", ""))
    return RemoteFile(Path(*parts), info.get("size"), algorithm, checksum, links)


def hash_of(kind: str | None, checksum: str) -> tuple[str, str]:
    """The algorithm and the digest. Without a kind, the checksum is a multihash, as in STAC.

    >>> hash_of("SHA-256", "AB12"), hash_of(None, "d50110ab12"), hash_of(None, "")
    (('sha256', 'ab12'), ('md5', 'ab12'), ('', ''))
    """
    checksum = checksum.strip().lower()
    if kind:
        return kind.lower().replace("-", ""), checksum
    prefix = next((one for one in MULTIHASHES if checksum.startswith(one)), "")
    return MULTIHASHES.get(prefix, ""), checksum.removeprefix(prefix)
