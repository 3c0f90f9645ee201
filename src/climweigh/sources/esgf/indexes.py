"""Reading the three kinds of ESGF index into replicas.

The records are read as the index gives them, because intake-esgf's own reading stops at a record
without a checksum, drops STAC's replicas and does not say which node is the original.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

import requests

from climweigh.core.errors import ClimweighError
from climweigh.sources.esgf.names import Query
from climweigh.sources.esgf.replicas import Checksum, RemoteFile, Replica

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
    """Solr and Globus have a record for each data set on each node, and one for each file."""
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
    """The data set's name gives the folders."""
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
