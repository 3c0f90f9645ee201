"""Asking ESGF's three kinds of index for data sets, in each project's own spelling.

intake-esgf says which indexes there are. Importing it changes the process's signal handler and
warning filters, so only `climweigh esgf` does. Its catalogue is not used: it reports a dead index
as an empty search, stops at a record without a checksum, drops STAC's replicas and does not say
which node is the original.
"""

import hashlib
import re
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

import requests

from climweigh.core.errors import ClimweighError
from climweigh.sources.archive.variables import EXPERIMENTS
from climweigh.sources.esgf.replicas import Checksum, RemoteFile, Replica

#: Each project's names for what the command calls variable, experiment, model and so on.
COMMON = {"variable": "variable_id", "experiment": "experiment_id", "model": "source_id"}
BRANDING = "variable_branding_suffix"
FACETS = {
    "CMIP5": {"member": "ensemble", "table": "cmor_table", "frequency": "time_frequency"},
    "CMIP6": COMMON | {"member": "member_id", "table": "table_id"},
    "CMIP7": COMMON | {"member": "variant_label", "table": BRANDING},
}
#: CMIP5's spellings of facets' values, with the later ones.
SINCE_CMIP6 = {"experiment": EXPERIMENTS, "variable": {"sic": "siconc"}}
#: CMIP7 has no tasmax or tasmin. They are tas with a branding suffix that begins like this.
EXTREMES = {"tmaxavg": "max", "tminavg": "min"}


@dataclass(frozen=True)
class Query:
    """A search, as the command line gives it."""

    project: str
    wanted: dict[str, list[str]]  #: by the command's names, or else by the index's

    @property
    def facets(self) -> dict[str, list[str]]:
        """What to send to an index."""
        facets = {self._facet(name): self._spelled(name) for name in self.wanted}
        if self.project == "CMIP7":
            stored = (
                name.removesuffix("max").removesuffix("min") for name in facets["variable_id"]
            )
            facets["variable_id"] = list(dict.fromkeys([*facets["variable_id"], *stored]))
        return {name: values for name, values in facets.items() if values}

    def accepts(self, facets: dict[str, list[str]]) -> bool:
        """Whether a data set that the index found is wanted: CMIP7's tas may be its tasmax."""
        if self.project != "CMIP7":
            return True
        return bool(self.values("variable", facets) & set(self._spelled("variable")))

    def values(self, name: str, facets: dict[str, list[str]]) -> set[str]:
        """The variables, experiments or models that a data set with these facets answers to."""
        own = set(facets.get(self._facet(name), ()))
        time_label = "".join(facets.get(BRANDING, ())).partition("-")[0]
        if name != "variable" or time_label not in EXTREMES:
            return own
        extremes = {variable + EXTREMES[time_label] for variable in own}
        return extremes | own if self.facets.get(BRANDING) else extremes

    def unmatched(self, found: list[dict[str, list[str]]]) -> list[str]:
        """The variables, experiments and models that none of these data sets answers to."""
        missed = []
        for name in COMMON:
            matched = {value for facets in found for value in self.values(name, facets)}
            missed += [f"{name} {value}" for value in self._spelled(name) if value not in matched]
        return missed

    def _facet(self, name: str) -> str:
        return FACETS[self.project].get(name, name)

    def _spelled(self, name: str) -> list[str]:
        spellings = SINCE_CMIP6.get(name, {})
        if self.project == "CMIP5":
            spellings = {later: early for early, later in spellings.items()}
        return [spellings.get(value, value) for value in self.wanted.get(name, ())]


BATCH = 15  # data sets in one request for their files: a longer address is refused
PAGE, STAC_PAGE = 1000, 100  # records in one answer
MULTIHASHES = {"sha256": "1220", "sha512": "1340", "md5": "d50110"}  # their prefixes
PLAIN_NAME = re.compile(r"\w[\w.+-]*")
NETCDF = re.compile(r"(.*\.nc4?)(_\d+)?")  # a file published twice is listed again as .nc_0

Record = dict[str, Any]


def read_solr(url: str, query: Query, session: requests.Session) -> list[Replica]:
    """Search a Solr index."""
    base = url.rstrip("/").removesuffix("/search").removesuffix("/esg-search")
    fixed: Record = {"format": "application/solr+json", "distrib": True, "limit": PAGE}

    def records(facets: Record) -> Iterator[Record]:
        offset, total = 0, 1
        while offset < total:
            asked = fixed | {"latest": True, "retracted": False, "offset": offset} | facets
            response = session.get(f"{base}/esg-search/search", params=asked)
            response.raise_for_status()
            page = response.json()["response"]
            total, docs = page["numFound"], page.get("docs", [])
            if offset < total and not docs:
                raise LookupError(f"it lists {offset} of {total} records")
            yield from docs
            offset += len(docs)

    return _read_records(records, query)


def read_globus(index: Any, query: Query) -> list[Replica]:
    """Search a Globus index, given as intake-esgf's object for it."""

    def records(facets: Record) -> Iterator[Record]:
        filters = [
            {"type": "match_any", "field_name": name, "values": values}
            for name, values in facets.items()
        ]
        asked = {"q": "", "filters": filters, "limit": PAGE}
        for page in index.client.paginated.scroll(index.index_id, asked):
            for hit in page["gmeta"]:
                yield hit["entries"][0]["content"] | {"id": hit["subject"]}

    return _read_records(records, query)


def _read_records(records: Callable[[Record], Iterator[Record]], query: Query) -> list[Replica]:
    """The replicas in a Solr or Globus index, which has records of data sets and of files."""
    current = {"project": [query.project], "latest": [True], "retracted": [False]}
    replicas = {}
    for record in records({"type": ["Dataset"]} | current | query.facets):
        dataset, _, node = record["id"].partition("|")
        replicas[record["id"]] = _replica(dataset, node, record)
    only = {}
    if query.project == "CMIP5":  # its data sets hold many variables, and its count is of them all
        only = {"variable": query.facets["variable"]}
        for replica in replicas.values():
            replica.stated = 0
    ids = sorted(name for name, replica in replicas.items() if query.accepts(replica.facets))
    for start in range(0, len(ids), BATCH):
        for record in records({"type": ["File"], "dataset_id": ids[start : start + BATCH]} | only):
            replica = replicas[record["dataset_id"]]
            entries = [entry.split("|") for entry in _listed(record.get("url"))]
            links = [entry[0] for entry in entries if entry[-1] == "HTTPServer"]
            in_id = record["id"].partition("|")[0].removeprefix(f"{replica.dataset}.")
            name = _file_name(links[0]) if links else record.get("title", in_id)
            kind, digest = (_listed(record.get(key))[:1] for key in ("checksum_type", "checksum"))
            checksum = checksum_of("".join(kind), "".join(digest))
            replica.add(record["id"], _file(replica, name, record.get("size"), checksum, links))
    return [replicas[name] for name in ids]


def read_stac(url: str, query: Query, session: requests.Session) -> list[Replica]:
    """Search a STAC index. It has one item for a data set, with every node's links in it."""
    from pystac_client import Client
    from pystac_client.stac_api_io import StacApiIO

    transport = StacApiIO()
    transport.session = session
    catalogue = Client.open(url, stac_io=transport)
    # Some properties have the project's name in front of theirs. Any item shows which.
    sample = next(catalogue.search(collections=query.project, max_items=1).items_as_dicts(), None)
    if sample is None:
        return []
    names = {_unprefixed(name): name for name in sample["properties"]}
    conditions = [
        {"op": "in", "args": [{"property": names.get(name, name)}, values]}
        for name, values in query.facets.items()
    ]
    found = catalogue.search(
        collections=query.project, limit=STAC_PAGE, filter={"op": "and", "args": conditions}
    )
    replicas = []
    for item in found.items_as_dicts():
        properties = {_unprefixed(name): value for name, value in item["properties"].items()}
        replica = _replica(item["id"], url.partition("://")[2], properties)
        withdrawn = _says(properties, "retracted", True) or _says(properties, "latest", False)
        if query.accepts(replica.facets) and not withdrawn:
            for key, asset in item["assets"].items():
                _add_asset(replica, key, asset)
            replicas.append(replica)
    return replicas


def _add_asset(replica: Replica, key: str, asset: Record) -> None:
    """List an asset with the links of its alternates, if it is a netCDF file."""
    places = [asset, *(asset.get("alternate") or {}).values()]
    addresses = [one["href"] for one in places if NETCDF.fullmatch(_file_name(one["href"]))]
    if addresses:
        links = [one for one in addresses if urlsplit(one).scheme in ("http", "https")]
        digest = next((one["file:checksum"] for one in places if one.get("file:checksum")), "")
        name, size = _file_name(addresses[0]), asset.get("file:size")
        replica.add(key, _file(replica, name, size, checksum_of("", digest), links))


def _replica(dataset: str, node: str, record: Record) -> Replica:
    facets = {name: _listed(value) for name, value in record.items()}
    stated = int("".join(facets.get("number_of_files", ())) or 0)
    return Replica(dataset, node, facets, _says(record, "replica", False), stated)


def _file(
    replica: Replica, name: str, size: int | None, checksum: Checksum | None, links: list[str]
) -> RemoteFile:
    """A file of a data set, in the folders that the parts of the data set's name give."""
    if match := NETCDF.fullmatch(name):
        name = match[1]
    parts = [*replica.dataset.split("."), name]
    if not all(map(PLAIN_NAME.fullmatch, parts)):
        raise ClimweighError(
            f"The index lists '{name}' of '{replica.dataset}', which is no usable path."
        )
    sizes, checksums = [int(size)] if size else [], [checksum] if checksum else []
    return RemoteFile(Path(*parts), frozenset(sizes), frozenset(checksums), tuple(links))


def checksum_of(kind: str, digest: str) -> Checksum | None:
    """A checksum, if it can be verified. Without a kind, it is a multihash or a bare digest.

    >>> checksum_of("SHA-256", "AB" * 32) == Checksum("sha256", "ab" * 32)
    True
    >>> checksum_of("", "d50110" + "ab" * 16) == Checksum("md5", "ab" * 16)
    True
    >>> checksum_of("CRC9", "ab"), checksum_of("MD5", "")
    (None, None)
    """
    algorithm, digest = kind.lower().replace("-", ""), digest.strip().lower()
    if algorithm:
        usable = digest and algorithm in hashlib.algorithms_available
        return Checksum(algorithm, digest) if usable else None
    for algorithm, prefix in MULTIHASHES.items():
        length = 2 * hashlib.new(algorithm).digest_size
        if match := re.fullmatch(f"(?:{prefix})?([0-9a-f]{{{length}}})", digest):
            return Checksum(algorithm, match[1])
    return None


def _listed(value: object) -> list[str]:
    """A record's field as a list of texts. Indexes give a single value with or without a list."""
    return [str(one) for one in (value if isinstance(value, list) else [value]) if one is not None]


def _says(record: Record, name: str, truth: bool) -> bool:
    """Whether a field is present and has this value, which may be written as text."""
    return "".join(_listed(record.get(name))).capitalize() == str(truth)


def _unprefixed(name: str) -> str:
    return name.rpartition(":")[2]


def _file_name(link: str) -> str:
    return PurePosixPath(urlsplit(link).path).name


STAC_HOSTS = ("discovery.east.esgf.io", "discovery.west.esgf.io")


def client() -> ModuleType:
    """Import intake-esgf, without its handler for Ctrl-C and without its cache."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        import intake_esgf
    except ModuleNotFoundError:
        raise ClimweighError("This needs intake-esgf. In a clone: pip install '.[esgf]'") from None
    signal.signal(signal.SIGINT, handler)
    intake_esgf.conf.set(requests_cache={"expire_after": "DO_NOT_CACHE", "backend": "memory"})
    return intake_esgf


def default_indexes(project: str) -> list[str]:
    """The indexes that intake-esgf's configuration enables. STAC serves CMIP7 alone."""
    conf = client().conf
    kinds = {"stac": "stac:"} if project == "CMIP7" else {"globus": "globus:", "solr": "https://"}
    enabled = [
        prefix + name
        for kind, prefix in kinds.items()
        for name, is_enabled in conf[f"{kind}_indices"].items()
        if is_enabled
    ]
    if project == "CMIP7" and not enabled:  # releases before 2026 do not know the STAC hosts
        return [f"stac:{host}" for host in STAC_HOSTS if host not in conf["stac_indices"]]
    return enabled


def address(index: str) -> str:
    """The URL of a Solr or STAC index.

    >>> address("stac:example.org"), address("stac:http://example.org/api")
    ('https://example.org', 'http://example.org/api')
    """
    place = index.removeprefix("stac:")
    return place if "://" in place or place == index else f"https://{place}"


def search(indexes: Sequence[str], query: Query, session: requests.Session) -> list[list[Replica]]:
    """Return the replicas of the newest version of every matching data set.

    Every index must answer, except that STAC indexes mirror each other, so one of them is enough.
    """
    found: dict[str, dict[str, Replica]] = {}  # by data set and node
    failures: dict[str, ClimweighError] = {}
    for index in indexes:
        try:
            replicas = _ask(index, query, session)
        except ClimweighError as error:
            if not index.startswith("stac:"):
                raise
            failures[index] = error
            continue
        for replica in replicas:
            # Several indexes may list one node's copy. The fullest listing is kept.
            nodes = found.setdefault(replica.dataset, {})
            if replica.node not in nodes or len(replica.files) > len(nodes[replica.node].files):
                nodes[replica.node] = replica
    answered = [index for index in indexes if index not in failures]
    if failures and not any(index.startswith("stac:") for index in answered):
        raise ClimweighError("\n".join(map(str, failures.values())))
    for index in failures:
        print(f"The index {index} gave no usable answer, so its mirror is used.", file=sys.stderr)
    if not found:
        asked = " ".join(f"{name}={','.join(values)}" for name, values in query.facets.items())
        raise ClimweighError(
            f"Nothing in {query.project} matches {asked}, says {' and '.join(answered)}. Check "
            "the spelling and the letter case, or ask for less."
        )
    by_age = sorted(found, key=lambda name: name.rpartition(".")[2].lstrip("v").zfill(12))
    newest = {name.rpartition(".")[0]: name for name in by_age}
    return [list(found[name].values()) for name in sorted(newest.values())]


def cause(error: Exception) -> str:
    """Why a request failed, in a few words."""
    if status := getattr(getattr(error, "response", error), "status_code", None):
        return f"HTTP {status}"
    causes = {
        requests.Timeout: "no answer in time",
        requests.ConnectionError: "no connection",
        requests.JSONDecodeError: "its answer is not JSON",
        requests.RequestException: "the transfer broke off",
    }
    for failure in error, error.__context__:  # the STAC client wraps the error of a request
        for kind, text in causes.items():
            if isinstance(failure, kind):
                return text
    return str(error)


def _ask(index: str, query: Query, session: requests.Session) -> list[Replica]:
    core = client().core
    from globus_sdk import GlobusError
    from pystac import STACError, STACTypeError
    from pystac_client.errors import ClientTypeError
    from pystac_client.exceptions import APIError
    from pystac_client.warnings import PystacClientWarning

    misunderstood = (LookupError, TypeError, AttributeError, ValueError)
    not_stac = (STACError, STACTypeError, ClientTypeError, PystacClientWarning)
    kind, _, place = index.partition(":")
    try:
        if kind in ("http", "https"):
            return read_solr(index, query, session)
        if kind == "stac" and place:
            return read_stac(address(index), query, session)
        if kind == "globus" and place:
            globus = core.GlobusESGFIndex(place)
            globus.session = session
            return read_globus(globus, query)
    except (requests.RequestException, GlobusError, APIError) as error:
        raise ClimweighError(
            f"The index {index} is unreachable ({cause(error)}), so nothing is known of what it "
            "holds. Try again later, or name another with --index."
        ) from None
    except misunderstood + not_stac as error:
        raise ClimweighError(
            f"The answer of {index} is not that of an ESGF index ({error!r}). Check --index."
        ) from None
    raise ClimweighError(f"'{index}' is no index. Write https://HOST, globus:NAME or stac:HOST.")
