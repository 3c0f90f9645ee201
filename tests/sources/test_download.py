import hashlib
import socket
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from climweigh.core.errors import ClimweighError
from climweigh.sources import download
from climweigh.sources.collections import cmip6
from climweigh.sources.download import Remote, fetch
from climweigh.sources.settings import Collection


def body(number):
    return f"file {number}\n".encode() * 50


def remotes(count):
    return [Remote(f"o/r/c/{n}", hashlib.sha256(body(n)).hexdigest()) for n in range(count)]


class Handler(BaseHTTPRequestHandler):
    """Serves `body(n)`, after the faults that are queued for n."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        number = int(self.path.rsplit("/", 1)[1])
        self.server.requests[number] += 1
        self.server.ports.add(self.client_address[1])
        queued = self.server.faults.get(number)
        fault = queued.pop(0) if queued else None
        content = b"something else" if fault == "corrupt" else body(number)
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Length", str(len(content)))
        self.send_header(*(("Retry-After", "7") if fault == 429 else ("Location", "/o/r/c/999")))
        self.end_headers()
        self.wfile.write(content[:20] if fault == "cut" else content)
        self.close_connection = fault == "cut"

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.faults, server.requests, server.ports, server.waits = {}, Counter(), set(), []
        monkeypatch.setenv("CLIMWEIGH_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("CLIMWEIGH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setattr(download._download.retry, "sleep", server.waits.append)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_many_files_share_a_few_connections_and_are_fetched_once(server):
    paths = fetch(remotes(200))
    assert [path.read_bytes() for path in paths] == [body(n) for n in range(200)]
    assert fetch(remotes(200)) == paths
    assert set(server.requests.values()) == {1}
    assert len(server.ports) <= download.CONNECTIONS


def test_a_failing_server_is_given_longer_and_longer(server):
    server.faults[0] = [503, 500, "cut", 429]
    assert fetch(remotes(1))[0].read_bytes() == body(0)
    assert server.waits == [0.5, 1, 2, 7]


def test_a_failed_download_names_the_file_and_goes_on_where_it_stopped(server):
    server.faults[30] = [503] * download.ATTEMPTS
    with pytest.raises(ClimweighError, match="o/r/c/30: HTTP 503"):
        fetch(remotes(60))
    assert len(fetch(remotes(60))) == 60
    assert {number for number, count in server.requests.items() if count > 1} == {30}


@pytest.mark.parametrize("status", [404, 302])
def test_a_missing_or_moved_file_is_not_tried_again_or_followed(server, status):
    server.faults[0] = [status]
    with pytest.raises(ClimweighError, match=f"HTTP {status}"):
        fetch(remotes(1))
    assert server.requests == {0: 1}


def test_a_wrong_checksum_is_refused_and_not_cached(server, tmp_path):
    server.faults[0] = ["corrupt"]
    with pytest.raises(ClimweighError, match="pinned checksum"):
        fetch(remotes(1))
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and path.stat().st_size]


@pytest.mark.parametrize("damage", [b"", b"bit rot"])
def test_a_damaged_cached_file_is_fetched_again(server, damage):
    fetch(remotes(1))[0].write_bytes(damage)
    assert fetch(remotes(1))[0].read_bytes() == body(0)


def test_an_unpinned_file_from_one_host_is_not_taken_for_anothers(server, tmp_path, monkeypatch):
    unpinned = [Remote("o/r/c/5", "")]
    assert fetch(unpinned)[0].read_bytes() == body(5)
    (tmp_path / "o/r/c").mkdir(parents=True)
    (tmp_path / "o/r/c/5").write_text("a stand-in")
    monkeypatch.setenv("CLIMWEIGH_MIRROR", str(tmp_path))
    assert fetch(unpinned)[0].read_text() == "a stand-in"


def test_an_unreachable_host_is_named(server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("CLIMWEIGH_MIRROR", host)
        with pytest.raises(ClimweighError, match=f"Cannot reach {host}.*CLIMWEIGH_MIRROR"):
            fetch(remotes(500))
    assert len(server.waits) < 100  # it gave up without trying every file


def test_a_study_asks_only_for_the_files_it_needs():
    source = Collection(
        collection="cmip6-global", scenario="ssp245", models=["CESM2"], members="first"
    )
    assert [remote.address.split("/")[-1] for remote in cmip6.downloads(source, "tas", None)] == [
        "CESM2_historical_r4i1p1f1_means.csv",
        "CESM2_ssp245_r4i1p1f1_means.csv",
    ]
