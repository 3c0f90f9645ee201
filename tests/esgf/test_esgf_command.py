import hashlib
import signal
import socket
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.settings import Mean
from climweigh.sources.archive.times import month_spans
from climweigh.sources.esgf import transfer
from climweigh.sources.esgf.search import client, default_indexes
from climweigh.sources.settings import Archive, Synthetic

THREE = {f"tas_{part}.nc": part.encode() * 9 for part in ("one", "two", "six")}
SEARCH = "/esg-search/search"


def path_of(federation, name, node="a"):
    return next(p for p in federation.served if p.startswith(f"/{node}/") and p.endswith(name))


def test_a_search_fills_a_folder_that_archive_reads(publish, originals, esgf, tmp_path):
    for experiment, files in originals.items():
        publish(files, experiment)
    publish(experiment="piControl")
    said = esgf("--experiment", "ssp245")
    assert "1950-01 to 2014-12" in said
    assert "piControl" not in said
    mean = Mean(period=(2005, 2024))
    found = diagnose_source(Archive(archive=tmp_path / "archive", scenario="ssp245"), mean)
    planted = diagnose_source(Synthetic(synthetic={"families": 1}), mean)
    assert_allclose(found.value, planted.value[:1], atol=0.005)


def test_a_second_run_fetches_only_what_is_empty_or_damaged(
    federation, publish, esgf, held, tmp_path
):
    publish()
    esgf()
    federation.requests.clear()
    next(tmp_path.rglob("tas_one.nc")).write_bytes(b"")
    next(tmp_path.rglob("tas_two.nc")).write_bytes(b"x" * 27)
    esgf()
    assert federation.downloads() == ["tas_one.nc", "tas_two.nc"]
    assert held() == THREE


@pytest.mark.parametrize(
    ("served", "reason"),
    [
        (503, "HTTP 503"),
        (b"x" * 27, "wrong sha256 checksum"),
        (b"<html>", "6 bytes, not 27"),
        (lambda node: node.answer(b"two", headers={"Content-Length": 27}), "broke off"),
    ],
)
def test_one_failed_file_of_three_is_named_and_not_kept(
    federation, publish, esgf, held, served, reason
):
    publish()
    federation.served[path_of(federation, "tas_two.nc")] = served
    (line,) = (line for line in esgf(status=1).splitlines() if line.startswith("  "))
    assert line.startswith("  tas_two.nc: 127.0.0.1")
    assert line.endswith(reason)
    assert held().keys() == {"tas_one.nc", "tas_six.nc"}


def test_when_all_fail_all_are_named_and_a_damaged_copy_is_set_aside(
    federation, publish, esgf, held, tmp_path
):
    publish()
    esgf()
    for path in list(tmp_path.rglob("*.nc")):
        path.write_bytes(b"")
    federation.served.clear()
    assert esgf(status=1).count("HTTP 404") == 3
    assert held().keys() == {name.replace(".nc", ".damaged") for name in THREE}


def test_a_replica_stands_in_and_only_the_newest_version_is_fetched(
    federation, publish, esgf, held
):
    publish({"tas_old.nc": b"old"}, version="v9", node="c")
    publish(node="a")
    publish(node="b")
    federation.served[path_of(federation, "tas_one.nc", "a")] = b"x" * 27
    federation.served[path_of(federation, "tas_two.nc", "b")] = 503
    esgf()
    assert held() == THREE


def test_md5_is_verified_and_a_file_without_a_usable_checksum_is_refused(publish, esgf, held):
    one, two, six = publish()
    one |= {"checksum_type": ["MD5"], "checksum": [hashlib.md5(b"one" * 9).hexdigest()]}
    two |= {"checksum_type": ["MD5"], "checksum": one["checksum"]}
    six |= {"checksum_type": ["CRC9"]}
    said = esgf(status=1)
    assert "wrong md5" in said
    assert "tas_six.nc: the index gives no checksum" in said
    assert held().keys() == {"tas_one.nc"}


def test_files_that_the_index_counts_but_does_not_list_are_missed(federation, publish, esgf):
    federation.records.remove(publish()[2])
    assert "the index lists 2 of its 3 files" in esgf(status=1)


def test_a_gap_between_files_matters_only_within_the_years_asked_for(publish, esgf):
    publish({f"tas_{span}.nc": b"x" for span in ("185001-189912", "195001-201412")})
    assert "no file has tas of 1900-01 to 1949-12" in esgf("--dry-run", status=1)
    assert "In all: 1 file(s)" in esgf("--dry-run", "--years", "1980", "2014")
    assert "any of the years 2050-2060" in esgf("--years", "2050", "2060", status=1)


def test_a_file_that_holds_less_than_its_name_says_is_named(publish, originals, esgf):
    content = list(originals["historical"].values())[-1]
    publish({"tas_201001-201612.nc": content, "tas_201701-201712.nc": b"<html>"})
    said = esgf(status=1)
    assert "tas_201001-201612.nc: it lacks 2015-01 to 2016-12" in said
    assert "tas_201701-201712.nc is unreadable" in said


def test_nothing_matches_is_not_unreachable(publish, esgf):
    publish()
    said = esgf("--model", "syn01-a", status=1)
    assert said.startswith("climweigh: Nothing in CMIP6 matches")
    assert "source_id=syn01-a" in said


@pytest.mark.parametrize(
    ("served", "words"),
    [
        (503, "is unreachable (HTTP 503)"),
        (b"<html>", "is unreachable (its answer is not JSON)"),
        (b"{}", "is not that of an ESGF index"),
        (lambda _: time.sleep(0.4), "is unreachable (no answer in time)"),
    ],
)
def test_a_failing_index_is_not_an_empty_search(federation, esgf, monkeypatch, served, words):
    monkeypatch.setattr(transfer, "TIMEOUT", 0.2 if callable(served) else 60)
    federation.served[SEARCH] = served
    assert words in esgf(status=1)


def test_one_dead_index_of_two_is_not_passed_over(federation, publish, esgf, held):
    publish()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dead = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        said = esgf("--index", federation.url, index=dead, status=1)
    assert f"{dead} is unreachable (no connection)" in said
    assert not held()


def test_a_globus_index_gives_the_same_files(federation, publish, esgf, held):
    publish()
    federation.served[SEARCH] = b'{"response": {"numFound": 0}}'  # named only to allow its host
    assert "In all: 3 file(s)" in esgf("--index", "globus:made-up", "--dry-run")
    assert not held()
    esgf("--index", "globus:made-up")
    assert held() == THREE


def test_many_data_sets_are_all_found(publish, esgf, held):
    for number in range(17):
        publish({f"tas_{number}.nc": b"x"}, model=f"M{number}")
    esgf()
    assert len(held()) == 17


def test_of_a_cmip5_data_set_only_the_wanted_variable_is_fetched(federation, esgf, tmp_path):
    name = "cmip5.output1.I.M.historical.mon.atmos.Amon.r1i1p1.v1"
    facets = {"experiment": "historical", "time_frequency": "mon", "ensemble": "r1i1p1"}
    files = {"tas_a.nc": b"a", "pr_a.nc": b"b"}
    federation.publish(name, files, project="CMIP5", variable=["tas", "pr"], **facets)
    esgf("--project", "CMIP5", "--member", "r1i1p1")
    assert list(tmp_path.rglob("*.nc")) == [
        tmp_path.joinpath("archive", *name.split("."), "tas_a.nc")
    ]


def test_with_a_mirror_the_default_index_is_not_asked(federation, publish, esgf):
    publish()
    assert default_indexes("CMIP6") == ["globus:made-up"]
    assert "CLIMWEIGH_MIRROR is set, so ESGF is not contacted" in esgf(index=None, status=1)
    assert not federation.requests


def test_with_a_mirror_neither_a_link_nor_a_redirection_leads_to_another_host(
    federation, publish, esgf, held
):
    one, *_ = publish()
    alias = federation.url.replace("127.0.0.1", "localhost")  # the same server
    one["url"] = [one["url"][0].replace(federation.url, alias)]
    moved = {"Location": f"{alias}/moved"}
    federation.served[path_of(federation, "tas_two.nc")] = lambda node: node.answer(b"", 302, moved)
    assert esgf(status=1).count("localhost is not contacted") == 2
    assert held().keys() == {"tas_six.nc"}


def test_a_name_that_would_leave_the_folder_is_refused(publish, esgf, held):
    publish(model="/elsewhere")
    assert "no usable path" in esgf(status=1)
    assert not held()


def test_bad_options_and_a_missing_extra_say_what_to_do(esgf, monkeypatch):
    assert "grid_label=gn" in esgf("--facet", "gn", status=1)
    assert "ends before it starts" in esgf("--years", "2000", "1990", status=1)
    assert "Write https://HOST" in esgf(index="an-index", status=1)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "intake_esgf", None)
        assert "pip install '.[esgf]'" in esgf(status=1)


def test_ctrl_c_is_not_the_clients(federation):
    handler = signal.getsignal(signal.SIGINT)
    assert not getattr(handler, "__module__", "").startswith(client().__name__)


@given(st.sets(st.integers(24000, 24009)))
def test_stretches_name_exactly_the_months(months):
    named = set()
    for part in filter(None, month_spans(months).split(", ")):
        ends = [24000 + int(end[5:]) - 1 for end in part.split(" to ")]
        named |= set(range(ends[0], ends[-1] + 1))
    assert named == months
