"""Asking ESGF's indexes for data sets.

intake-esgf says which indexes there are. Its catalogue is not used, since it reports a dead index
as an empty search. Importing it changes the process's signal handler and warning filters, so only
`climweigh esgf` does.
"""

import signal
import sys
from collections.abc import Sequence
from types import ModuleType

import requests

from climweigh.core.errors import ClimweighError
from climweigh.sources.esgf.indexes import read_globus, read_solr, read_stac
from climweigh.sources.esgf.names import Query
from climweigh.sources.esgf.replicas import Replica

STAC_HOSTS = ("discovery.east.esgf.io", "discovery.west.esgf.io")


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
