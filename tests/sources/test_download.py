import gzip
import hashlib
import io
import os
import random
import socket
import stat
import tarfile
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote

import pytest
import requests
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.core.settings import digest
from climweigh.sources import download, web
from climweigh.sources.collections import atlas, cmip6
from climweigh.sources.download import FEW, Remote, Tarball, fetch
from climweigh.sources.settings import Collection
from climweigh.study.shipped import shipped_studies
from climweigh.study.study import Study

ARCHIVE = "o/r/tar.gz/c"
NOON = "Mon, 01 Jun 2026 12:00:00 GMT"  # 1780315200 seconds after 1970
W5E5 = atlas.downloads(Collection(collection="w5e5"), "tas", None)
TABLE = b'#Project: W5E5\n"date","ARO","world"\n"1980-02",-20.5,14.5\n'


def body(number):
    """Incompressible, so that a file's place in an archive is proportional to its number."""
    return random.Random(number).randbytes(500)


def remotes(count):
    return [Remote(f"o/r/c/{n}", hashlib.sha256(body(n)).hexdigest()) for n in range(count)]


LARGE = Tarball("o/r/c", {remote.address: remote.sha256 for remote in remotes(200)})
COLLECTION = [Remote(address, sha256, LARGE) for address, sha256 in LARGE.checksums.items()]


def pack(files):
    """An archive as GitHub makes it. A file's content is bytes, or the target of a link."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", pax_headers={"comment": "c"}) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size, member.mode = len(data), 0o600
            archive.addfile(member, io.BytesIO(data))
    return gzip.compress(content.getvalue(), 1)


FILES = {f"r-c/{n}": body(n) for n in range(200)}
WHOLE = pack(FILES)


def answer(content=b"", status=200, **headers):
    """An answer with these headers, in which an underscore stands for a hyphen."""

    def send(handler):
        handler.send_response_only(status)
        for name, value in ({"Content_Length": len(content), "Date": NOON} | headers).items():
            if value is not None:
                handler.send_header(name.replace("_", "-"), value)
        if "Content_Length" in headers:
            handler.send_header("Connection", "close")
        handler.end_headers()
        handler.wfile.write(content)

    return send


class Handler(BaseHTTPRequestHandler):
    """Gives the answers that are queued for an address, and then its content."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        server, address = self.server, unquote(self.path[1:])
        server.requests[address] += 1
        server.ports.add(self.client_address[1])
        if queued := server.queued.get(address):
            queued.pop(0)(self)
        elif (content := server.content(address)) is None:
            answer(status=404)(self)
        else:
            answer(content)(self)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.queued, self.requests, self.ports = {}, Counter(), set()
        self.files = {f"o/r/c/{n}": body(n) for n in range(200)} | {ARCHIVE: WHOLE}
        self.content = self.files.get

    def handle_error(self, *_):
        """A client hangs up once it has what it needs of an archive."""


@pytest.fixture
def server(tmp_path, monkeypatch):
    with Server() as server:
        monkeypatch.setenv("CLIMWEIGH_MIRROR", server.url)
        monkeypatch.setenv("CLIMWEIGH_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def as_github(server, monkeypatch):
    """The server takes the place of both of GitHub's hosts, and no mirror is named."""
    monkeypatch.setattr(download, "HOST", server.url)
    monkeypatch.setattr(download, "ARCHIVE_HOST", f"{server.url}/codeload")
    monkeypatch.delenv("CLIMWEIGH_MIRROR")


@pytest.fixture
def waits(monkeypatch):
    """The seconds that were waited. They pass at once."""
    waited = []
    monkeypatch.setattr(web.Client, "sleep", lambda _, seconds: waited.append(seconds))
    monkeypatch.setattr(web.Client, "now", lambda _: sum(waited))
    return waited


@pytest.fixture
def cached(tmp_path):
    """Every file in the test's folder except the cache's lock, by its path within the cache."""
    return lambda: {
        os.path.relpath(path, tmp_path / "cache"): path.read_bytes()
        for path in tmp_path.rglob("*")
        if path.is_file() and path.name != "lock"
    }


def expected(numbers):
    return {f"o/r/c/{n}": body(n) for n in numbers}


# Single files


def test_many_files_share_a_few_connections_and_are_fetched_once(server):
    paths = fetch(remotes(200))
    assert [path.read_bytes() for path in paths] == [body(n) for n in range(200)]
    assert fetch(remotes(200)) == paths
    assert set(server.requests.values()) == {1}
    assert len(server.ports) <= download.CONNECTIONS


def test_a_failing_server_is_given_longer_and_longer(server, waits):
    cut = answer(body(0)[:20], Content_Length=500)
    server.queued["o/r/c/0"] = [answer(status=503), answer(status=500), cut]
    assert fetch(remotes(1))[0].read_bytes() == body(0)
    assert waits == [0.5, 1, 2]


def test_a_failed_download_names_the_file_and_goes_on_where_it_stopped(server, waits):
    server.queued["o/r/c/30"] = [answer(status=503)] * web.ATTEMPTS
    with pytest.raises(ClimweighError, match="o/r/c/30: HTTP 503"):
        fetch(remotes(60))
    assert len(fetch(remotes(60))) == 60
    assert {address for address, count in server.requests.items() if count > 1} == {"o/r/c/30"}


@pytest.mark.parametrize("status", [404, 403, 302])
def test_a_missing_forbidden_or_moved_file_is_not_tried_again_or_followed(server, status):
    server.queued["o/r/c/0"] = [answer(status=status, Location="/o/r/c/1")]
    with pytest.raises(ClimweighError, match=f"HTTP {status}"):
        fetch(remotes(1))
    assert server.requests == {"o/r/c/0": 1}


def test_a_wrong_checksum_is_refused_and_not_cached(server, cached):
    server.files["o/r/c/0"] = b"something else"
    with pytest.raises(ClimweighError, match="pinned checksum"):
        fetch(remotes(1))
    assert not cached()


@pytest.mark.parametrize("damage", [b"", b"bit rot"])
def test_a_damaged_cached_file_is_fetched_again_without_its_archive(server, damage):
    fetch(COLLECTION)[7].write_bytes(damage)
    assert fetch(COLLECTION)[7].read_bytes() == body(7)
    assert server.requests == {ARCHIVE: 1, "o/r/c/7": 1}


def test_an_unreachable_host_is_named(server, waits, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"http://127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv("CLIMWEIGH_MIRROR", host)
        for wanted in remotes(500), COLLECTION:
            with pytest.raises(ClimweighError, match=f"Cannot reach {host}.*CLIMWEIGH_MIRROR"):
                fetch(wanted)
    assert len(waits) < 100  # it gave up without trying every file


def test_a_study_asks_only_for_the_files_it_needs():
    source = Collection(
        collection="cmip6-global", scenario="ssp245", models=["CESM2"], members="first"
    )
    assert [remote.address.split("/")[-1] for remote in cmip6.downloads(source, "tas", None)] == [
        "CESM2_historical_r4i1p1f1_means.csv",
        "CESM2_ssp245_r4i1p1f1_means.csv",
    ]


# Archives


def test_one_request_brings_every_pinned_file_and_nothing_else(server, cached, tmp_path):
    others = {
        "r-c/unpinned": b"x",
        "r-c/../../../../outside": b"x",
        str(tmp_path / "absolute"): b"x",
        "r-c/link": str(tmp_path),
        "r-c/link/through": b"x",
        "other/5": "/o/r/c/6",
    }
    server.files[ARCHIVE] = pack(others | FILES)
    fetch(COLLECTION[: FEW + 1])
    assert cached() == expected(range(200))
    fetch(COLLECTION)
    assert server.requests == {ARCHIVE: 1}


def test_a_few_files_are_not_worth_an_archive(server):
    fetch(COLLECTION[:FEW])
    assert server.requests.keys() == expected(range(FEW)).keys()


@settings(max_examples=10, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.randoms(), st.integers(1, 70))
def test_calls_for_any_parts_in_any_order_make_few_requests(server, monkeypatch, rng, size):
    server.requests.clear()
    order = rng.sample(range(200), 200)
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("CLIMWEIGH_CACHE", folder)
        for part in (order[start : start + size] for start in range(0, 200, size)):
            paths = fetch([COLLECTION[n] for n in part])
            assert [path.read_bytes() for path in paths] == [body(n) for n in part]
    assert server.requests[ARCHIVE] == 1
    assert server.requests.total() <= FEW + 1


def test_threads_that_fetch_at_once_share_one_archive(server):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fetch, [COLLECTION[start::4] for start in range(4)]))
    assert server.requests == {ARCHIVE: 1}


HALF = len(WHOLE) // 2
DAMAGED = {
    "the connection breaks": answer(WHOLE[:HALF], Content_Length=len(WHOLE)),
    "it ends early": answer(WHOLE[:HALF], Content_Length=None),
    "bytes are lost": answer(WHOLE[:HALF] + WHOLE[HALF + 999 :]),
    "files differ": answer(pack(FILES | {f"r-c/{n}": b"x" for n in range(100, 200)})),
    "files are absent": answer(pack({f"r-c/{n}": body(n) for n in range(100)})),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_damaged_archive_is_tried_again(server, waits, cached, damage):
    server.queued[ARCHIVE] = [DAMAGED[damage]]
    fetch(COLLECTION)
    assert cached() == expected(range(200))
    assert server.requests == {ARCHIVE: 2}


@pytest.mark.parametrize("damage", DAMAGED)
def test_an_archive_that_stays_damaged_leaves_its_sound_files_and_an_error(
    server, waits, cached, damage
):
    server.queued[ARCHIVE] = [DAMAGED[damage]] * 9
    with pytest.raises(ClimweighError, match=f"{ARCHIVE}: the archive is cut short or damaged"):
        fetch(COLLECTION)
    assert expected(range(70)).items() <= cached().items() <= expected(range(200)).items()
    assert server.requests == {ARCHIVE: 3}


@pytest.mark.parametrize("wrong", [answer(b"<html>Log in</html>"), answer(), answer(status=502)])
def test_something_else_in_place_of_an_archive_leads_to_no_single_requests(server, waits, wrong):
    server.queued[ARCHIVE] = [wrong] * 9
    with pytest.raises(ClimweighError, match=f"Cannot download .*{ARCHIVE}"):
        fetch(COLLECTION)
    assert server.requests == {ARCHIVE: 3}


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, len(WHOLE) - 1), st.integers(1, 255))
def test_one_wrong_byte_anywhere_in_an_archive_does_no_harm(server, waits, monkeypatch, at, bits):
    server.requests.clear()
    server.queued[ARCHIVE] = [answer(WHOLE[:at] + bytes([WHOLE[at] ^ bits]) + WHOLE[at + 1 :])]
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("CLIMWEIGH_CACHE", folder)
        assert [path.read_bytes() for path in fetch(COLLECTION)] == [body(n) for n in range(200)]
    assert server.requests.total() <= FEW + 2


def test_the_one_wrong_file_of_an_archive_is_fetched_by_itself(server):
    server.files[ARCHIVE] = pack(FILES | {"r-c/9": b"x"})
    assert fetch(COLLECTION)[9].read_bytes() == body(9)
    assert server.requests == {ARCHIVE: 1, "o/r/c/9": 1}


@pytest.mark.parametrize("status", [404, 403, 301])
def test_a_mirror_without_archives_serves_single_files(server, cached, status):
    server.queued[ARCHIVE] = [answer(status=status, Location="/elsewhere")]
    fetch(COLLECTION[:50])
    assert cached() == expected(range(50))
    assert server.requests.keys() == {ARCHIVE, *expected(range(50))}


def test_github_is_asked_at_its_host_for_archives_and_never_for_every_file(server, as_github):
    with pytest.raises(ClimweighError, match=f"codeload/{ARCHIVE}: HTTP 404"):
        fetch(COLLECTION)
    server.files[f"codeload/{ARCHIVE}"] = WHOLE
    fetch(COLLECTION)
    assert server.requests == {f"codeload/{ARCHIVE}": 2}


# Waiting


@pytest.mark.parametrize(
    ("refusal", "seconds", "words"),
    [
        (answer(status=429, Retry_After=1800), 1800, "30 min"),
        (answer(status=503, Retry_After=130), 130, "2 min 10 s"),
        (answer(status=403, Retry_After=60), 60, "60 s"),
        (answer(status=429, Retry_After="Mon, 01 Jun 2026 12:10:00 GMT"), 600, "10 min"),
        (answer(status=429, Retry_After="Mon Jun  1 12:10:00 2026"), 600, "10 min"),
        (answer(status=429, Retry_After="Mon, 01 Jun 2026 11:00:00 GMT"), 0.5, "1 s"),
        (answer(status=403, x_ratelimit_remaining=0, x_ratelimit_reset=1780316100), 900, "15 min"),
        (answer(status=429, x_ratelimit_remaining=9, x_ratelimit_reset=1780316100), 5, "5 s"),
        (answer(b"API rate limit exceeded", status=403), 5, "5 s"),
        (answer(status=429, Retry_After="soon"), 5, "5 s"),
    ],
)
@pytest.mark.parametrize(("address", "wanted"), [("o/r/c/0", remotes(1)), (ARCHIVE, COLLECTION)])
def test_a_wait_is_made_in_full_and_announced(
    server, waits, capsys, address, wanted, refusal, seconds, words
):
    server.queued[address] = [refusal]
    assert fetch(wanted)[0].read_bytes() == body(0)
    assert waits == [seconds]
    assert f"Waiting {words}, until " in capsys.readouterr().out
    assert server.requests == {address: 2}


@pytest.mark.parametrize("status", [429, 403])
def test_githubs_refusals_without_a_time_outlast_a_block_of_half_an_hour(
    server, as_github, waits, status
):
    server.queued["o/r/c/0"] = [answer(status=status)] * 9
    assert fetch(remotes(1))[0].read_bytes() == body(0)
    assert waits == [5, 10, 20, 40, 80, 160, 320, 640, 1280]


@pytest.mark.parametrize(
    ("asked", "waited", "words"),
    [(7200, 0, "120 min"), (1500, 3000, "25 min"), (1, 20, "1 s"), (10**30, 0, ".* min.*")],
)
def test_past_the_limit_of_waiting_the_user_is_told_when_to_come_back(
    server, waits, asked, waited, words
):
    server.queued["o/r/c/0"] = [answer(status=429, Retry_After=asked)] * 99
    with pytest.raises(ClimweighError, match=rf"Wait {words}, until \d\d:\d\d.* run again"):
        fetch(remotes(1))
    assert sum(waits) == waited


def test_a_pause_holds_back_every_thread_and_is_announced_once(server, monkeypatch, capsys):
    """The first request of each thread is refused. Time stands still until all of them sleep."""
    count, clock, made = download.CONNECTIONS, [0], []
    all_asked = threading.Barrier(count, timeout=60)
    all_asleep = threading.Barrier(
        count, lambda: (made.append(server.requests.total()), clock.append(600)), timeout=60
    )
    monkeypatch.setattr(web.Client, "now", lambda _: clock[-1])
    monkeypatch.setattr(web.Client, "sleep", lambda *_: all_asleep.wait())

    def refuse(handler):
        all_asked.wait()
        answer(status=429, Retry_After=600)(handler)

    server.queued = {f"o/r/c/{n}": [refuse] for n in range(count)}
    fetch(remotes(30))
    assert made == [count]
    assert capsys.readouterr().out.count("Waiting 10 min") == 1


def test_a_thread_that_was_not_refused_pauses_too(server, monkeypatch):
    asleep, clock, slept = threading.Event(), [0], []

    def sleep(_, seconds):
        slept.append(seconds)
        if len(slept) == 1:  # the refused thread; meanwhile, another wants to make a request
            other.start()
            assert asleep.wait(60)
        else:
            assert "o/r/c/1" not in server.requests
            clock.append(600)
            asleep.set()

    monkeypatch.setattr(web.Client, "now", lambda _: clock[-1])
    monkeypatch.setattr(web.Client, "sleep", sleep)
    client = web.Client(server.url, is_mirror=True)
    other = threading.Thread(target=client.get, args=[f"{server.url}/o/r/c/1", bool])
    server.queued["o/r/c/0"] = [answer(status=429, Retry_After=600)]
    client.get(f"{server.url}/o/r/c/0", bool)
    other.join()
    client.close()
    assert slept == [600, 600]


def test_a_failure_does_not_sit_out_another_threads_pause(server):
    refused = threading.Event()
    server.queued = {
        "o/r/c/0": [lambda handler: (answer(status=429, Retry_After=3000)(handler), refused.set())],
        "o/r/c/1": [lambda handler: (refused.wait(1), answer(status=404)(handler))],
    }
    with pytest.raises(ClimweighError, match="HTTP 404"):
        fetch(remotes(2)[::-1])


def test_without_the_hosts_clock_a_date_is_compared_with_ours(monkeypatch):
    monkeypatch.setattr(web.time, "time", lambda: 1780315200 - 45)
    response = requests.Response()
    response.headers["Retry-After"] = NOON
    assert web.seconds_asked(response) == 45


# The cache


@contextmanager
def another_user(cache):
    """Act as somebody who may read the cache but not write to it."""
    folders = [cache, *(path for path in cache.rglob("*") if path.is_dir())]
    for folder in folders:
        folder.chmod(0o555)
    if is_root := os.getuid() == 0:
        os.setresuid(65534, 65534, 0)
    try:
        yield
    finally:
        if is_root:
            os.setresuid(0, 0, 0)
        for folder in folders:
            folder.chmod(0o755)


@pytest.fixture
def umask():
    before = os.umask(0o022)
    yield os.umask
    os.umask(before)


@pytest.mark.parametrize(("mask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_cached_files_get_ordinary_permissions(server, umask, tmp_path, monkeypatch, mask, mode):
    umask(mask)
    server.files[W5E5[0].address] = TABLE
    paths = fetch(COLLECTION + W5E5)
    monkeypatch.setenv("CLIMWEIGH_MIRROR", str(tmp_path / "cache"))
    monkeypatch.setenv("CLIMWEIGH_CACHE", str(tmp_path / "second"))
    paths += fetch(COLLECTION + W5E5)
    assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {mode}


def test_a_cache_serves_as_a_mirror_for_every_file(server, tmp_path, monkeypatch):
    server.files[W5E5[0].address] = TABLE
    fetch(remotes(1) + W5E5)
    monkeypatch.setenv("CLIMWEIGH_MIRROR", str(tmp_path / "cache"))
    monkeypatch.setenv("CLIMWEIGH_CACHE", str(tmp_path / "second"))
    assert [path.read_bytes() for path in fetch(remotes(1) + W5E5)] == [body(0), TABLE]


def test_a_read_only_cache_serves_what_it_holds_and_names_what_it_lacks(server, umask, monkeypatch):
    server.files[W5E5[0].address] = TABLE
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("CLIMWEIGH_CACHE", folder)
        fetch(remotes(1) + W5E5)
        monkeypatch.setenv("CLIMWEIGH_MIRROR", f"{server.url}/another")
        with another_user(Path(folder)):
            assert [path.read_bytes() for path in fetch(remotes(1) + W5E5)] == [body(0), TABLE]
            with pytest.raises(ClimweighError, match=r"copy of o/r/c/1.*set CLIMWEIGH_CACHE"):
                fetch(remotes(2))


def test_an_unpinned_file_from_one_host_is_not_taken_for_anothers(server, tmp_path, monkeypatch):
    unpinned = [Remote("o/r/c/5", "")]
    assert fetch(unpinned)[0].read_bytes() == body(5)
    (tmp_path / "o/r/c").mkdir(parents=True)
    (tmp_path / "o/r/c/5").write_text("a stand-in")
    monkeypatch.setenv("CLIMWEIGH_MIRROR", str(tmp_path))
    assert fetch(unpinned)[0].read_text() == "a stand-in"


@pytest.mark.parametrize(
    "wrong",
    [
        b"",
        b"<!DOCTYPE html>\n<html>date,ARO</html>\n",
        b'{"message": "Not Found"}\n',
        b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
        gzip.compress(TABLE, mtime=0),
        TABLE[:-3],
        TABLE.rsplit(b'"1980', 1)[0],
        TABLE + b"<html>Log in</html>\n",
        TABLE.replace(b"1980", b"2050"),
        TABLE.replace(b"ARO", b"Arctic"),
    ],
)
def test_wrong_content_is_never_cached_as_the_unpinned_file(server, cached, wrong):
    server.files[W5E5[0].address] = wrong
    with pytest.raises(ClimweighError, match=r"W5E5\.csv does not have the expected content"):
        fetch(W5E5)
    assert not cached()


@pytest.mark.parametrize(("held", "count"), [(TABLE, 0), (b"<html>Log in</html>", 1)])
def test_an_unpinned_file_kept_by_host_alone_is_used_if_sound_and_shared(
    server, tmp_path, held, count
):
    address = W5E5[0].address
    server.files[address] = TABLE
    path = tmp_path / "cache" / f"from-{digest(server.url)}" / address
    path.parent.mkdir(parents=True)
    path.write_bytes(held)
    assert fetch(W5E5)[0].read_bytes() == (tmp_path / "cache" / address).read_bytes() == TABLE
    assert server.requests.total() == count


# The shipped studies


@cache
def from_mirror(mirror, address):
    """A file of the mirror, or the archive of all its files of one commit."""
    if "/tar.gz/" not in address:
        return (mirror / address).read_bytes()
    owner, repository, _, commit = address.split("/")
    folder = mirror / owner / repository / commit
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return pack({f"{repository}-{commit}/{p.relative_to(folder)}": p.read_bytes() for p in files})


@pytest.fixture(scope="module")
def real_content(mirror):
    yield lambda address: from_mirror(mirror, address)
    from_mirror.cache_clear()


@pytest.mark.parametrize("name", sorted(shipped_studies().keys() - {"my-archive"}))
def test_no_shipped_study_needs_more_than_a_hundred_requests(server, real_content, name):
    """Each series is fetched by itself, as the jobs do if they start before `fetch` does."""
    server.content = real_content
    variants = [variant for each in Study.load(name).variants.values() for variant in each]
    reads = {read.key: read for variant in variants for read in variant.reads.values()}
    files = set()
    for read in reads.values():
        for selection in read.diagnostic.needs(read.source).selections:
            with suppress(NotProvided):
                files.update(fetch(read.source.downloads(selection)))
    assert set(server.requests.values()) <= {1}
    assert min(len(files), 1) <= server.requests.total() <= min(len(files), 100)


@pytest.mark.parametrize("damage", ["cut", "corrupted"])
def test_the_real_archive_survives_damage(server, real_content, waits, mirror, damage):
    server.content = real_content
    address = "/tar.gz/".join(cmip6.COMMIT.rsplit("/", 1))
    whole = real_content(address)
    half = len(whole) // 2
    rest = b"" if damage == "cut" else bytes(99_999) + whole[half + 99_999 :]
    server.queued[address] = [answer(whole[:half] + rest, Content_Length=len(whole))]
    wanted = cmip6.downloads(Collection(collection="cmip6-global"), "tas", None)
    for remote, path in zip(wanted, fetch(wanted), strict=True):
        assert path.read_bytes() == (mirror / remote.address).read_bytes()
    assert server.requests.total() <= 1 + FEW


def test_the_user_of_a_run_sees_the_wait(server, real_content, project):
    server.content = real_content
    (remote,) = W5E5
    server.queued[remote.address] = [answer(status=429, Retry_After=1)]
    assert "Waiting 1 s, until" in project.climweigh("run", "knutti2017", "fetch").stdout
