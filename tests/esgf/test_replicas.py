"""Nodes that disagree, and records that are repeated or lack something."""

import hashlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from climweigh.core.errors import ClimweighError
from climweigh.sources.esgf.replicas import Checksum, RemoteFile, Replica, choose

OLD = {"tas_one.nc": b"old one", "tas_two.nc": b"old two"}
DIFFERENT = {
    "content": {"tas_one.nc": b"old one", "tas_two.nc": b"new two"},
    "files": {"tas_first.nc": b"new", "tas_second.nc": b"new", "tas_third.nc": b"new"},
}


@pytest.fixture(params=["Solr", "Globus"])
def fill(request, federation, esgf):
    """Runs the command with each kind of index."""
    if request.param == "Solr":
        return esgf
    federation.served["/esg-search/search"] = b'{"response": {"numFound": 0}}'  # allows its host
    return lambda *options, **more: esgf("--index", "globus:made-up", *options, **more)


@pytest.mark.parametrize("difference", DIFFERENT)
def test_between_replicas_that_differ_the_user_chooses(publish, fill, held, difference):
    publish(OLD, node="a")
    publish(DIFFERENT[difference], node="b")
    publish({"tas_other.nc": b"other"}, model="Other")
    said = fill(status=1)
    assert "tas.gn.v20200101: its replicas differ" in said
    assert "--facet data_node=NODE" in said
    assert held() == {"tas_other.nc": b"other"}
    fill("--facet", "data_node=b")
    assert held() == {"tas_other.nc": b"other"} | DIFFERENT[difference]


@pytest.mark.parametrize("difference", DIFFERENT)
def test_of_replicas_that_differ_the_original_is_taken(publish, fill, held, difference):
    publish(OLD, node="a", replica=True)
    publish(DIFFERENT[difference], node="b", replica=False)
    publish(OLD, node="c", replica=True)
    assert "the original on b is taken" in fill()
    assert held() == DIFFERENT[difference]


def test_a_differing_replica_does_not_stand_in_for_the_original(federation, publish, esgf, held):
    publish(OLD, node="a", replica=True)
    publish(DIFFERENT["content"], node="b", replica=False)
    federation.served = {p: one for p, one in federation.served.items() if p.startswith("/a/")}
    assert "tas_two.nc: 127.0.0.1" in esgf(status=1)
    assert held() == {"tas_one.nc": b"old one"}


def test_a_partial_replica_is_no_contradiction(publish, esgf, held):
    publish({"tas_one.nc": OLD["tas_one.nc"]}, node="a")
    publish(OLD, node="b")
    assert "a has 1 file(s), b has 2 file(s); those of b are taken" in esgf()
    assert held() == OLD


def test_a_partial_replica_does_not_hide_an_unlisted_file(federation, publish, esgf):
    publish({"tas_one.nc": OLD["tas_one.nc"]}, node="a")
    federation.records.remove(publish(OLD, node="b")[1])
    assert "the index lists 1 of its 2 files" in esgf(status=1)


def test_replicas_need_agree_only_in_the_years_asked_for(publish, esgf):
    publish({"tas_185001-194912.nc": b"x"}, node="a")
    publish({"tas_195001-201412.nc": b"xx"}, node="b")
    assert "its replicas differ" in esgf("--dry-run", status=1)
    assert "1950-01 to 2014-12" in esgf("--dry-run", "--years", "1980", "2014")


def test_two_replicas_are_not_united_in_the_folder_either(publish, esgf):
    publish(OLD, node="a")
    publish(DIFFERENT["files"], node="b")
    esgf("--facet", "data_node=a")
    assert "also holds tas_one.nc, tas_two.nc" in esgf("--facet", "data_node=b", status=1)


@pytest.mark.parametrize("is_counted", [True, False])
@pytest.mark.parametrize("form", ["in the id", "in the link too", "after a stale record"])
def test_a_file_that_is_listed_twice_is_one_file(federation, publish, fill, held, form, is_counted):
    record = publish(OLD)[0]
    again = record | {"id": record["id"].replace(".nc|", ".nc_0|")}
    federation.records.append(again)
    federation.records[0]["number_of_files"] += is_counted
    if form == "in the link too":
        again["url"] = [record["url"][0].replace(".nc|", ".nc_0|")]
    if form == "after a stale record":
        record |= {"size": 5, "checksum": [hashlib.sha256(b"stale").hexdigest()]}
    assert "Every file is verified" in fill()
    assert held() == OLD


@pytest.mark.parametrize(
    "absent", [["checksum"], ["checksum", "checksum_type"], ["checksum", "size"]]
)
def test_a_record_without_a_checksum_costs_only_its_own_file(publish, fill, held, absent):
    record = publish(OLD)[0]
    for key in absent:
        del record[key]
    assert "tas_one.nc: the index gives no checksum" in fill(status=1)
    assert held() == {"tas_two.nc": b"old two"}
    publish(OLD, node="b")  # another node's record supplies it
    fill()
    assert held() == OLD


def test_a_record_without_a_link_costs_only_its_own_file(publish, fill, held):
    del publish(OLD)[0]["url"]
    assert "tas_one.nc: the index gives no HTTP link" in fill(status=1)
    assert held() == {"tas_two.nc": b"old two"}


CONTENTS = st.dictionaries(st.sampled_from("xyz"), st.sampled_from("12"), min_size=1)


@given(st.lists(st.tuples(CONTENTS, st.booleans()), min_size=1, max_size=4))
def test_what_is_chosen_is_what_one_node_holds_and_every_link_serves_it(nodes):
    replicas = []
    for node, (contents, is_original) in enumerate(nodes):
        replicas.append(Replica("set", str(node), {}, is_original, len(contents)))
        for name, content in contents.items():
            checksums = frozenset([Checksum("md5", content)])
            replicas[-1].add(name, RemoteFile(Path(name), frozenset(), checksums, (str(node),)))
    try:
        chosen, note = choose(replicas, {path for one in replicas for path in one.files})
    except ClimweighError:
        assert sum(is_original for _, is_original in nodes) != 1
        assert any(contents != nodes[0][0] for contents, _ in nodes)
        return
    served = {
        path.name: {nodes[int(link)][0][path.name] for link in file.links}
        for path, file in chosen.files.items()
    }
    taken = nodes[int(chosen.node)][0]
    assert served == {name: {content} for name, content in taken.items()}
    assert bool(note) == any(contents != taken for contents, _ in nodes)
