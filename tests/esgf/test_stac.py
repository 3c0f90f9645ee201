import socket

import pytest

from climweigh.sources.esgf.search import client, default_indexes

FILES = {"tas_one.nc": b"one", "tas_two.nc": b"two"}


@pytest.fixture
def cmip7(federation, esgf):
    """Runs the command with both STAC indexes."""

    def run(*options, status=0, east=f"{federation.url}/east"):
        indexes = ["--index", f"stac:{east}", f"stac:{federation.url}/west"]
        return esgf("--project", "CMIP7", *indexes, *options, index=None, status=status)

    return run


def test_two_indexes_give_each_file_of_every_page_once(federation, cmip7, held):
    for number in range(5):
        federation.publish_item({f"tas_{number}.nc": b"x"}, branding=f"tavg-h{number}m-hxy-u")
    assert "Note" not in cmip7()
    assert sorted(held()) == federation.downloads() == [f"tas_{n}.nc" for n in range(5)]


@pytest.mark.parametrize("first_node", [503, b"owt", "globus"])
def test_an_alternate_stands_in(federation, cmip7, held, first_node):
    asset = federation.publish_item(FILES)["tas_two.nc"]
    if first_node == "globus":
        asset["href"] = "globus://endpoint/tas_two.nc"
    else:
        federation.served[asset["href"].removeprefix(federation.url)] = first_node
    cmip7()
    assert held() == FILES


def test_an_alternate_with_other_content_is_refused(federation, cmip7, held):
    asset = federation.publish_item(FILES)["tas_two.nc"]
    federation.served[asset["href"].removeprefix(federation.url)] = 503
    federation.served[asset["alternate"]["b"]["href"].removeprefix(federation.url)] = b"owt"
    assert "wrong sha256 checksum" in cmip7(status=1)
    assert held().keys() == {"tas_one.nc"}


def test_an_asset_without_a_checksum_costs_only_its_own_file(federation, cmip7, held):
    del federation.publish_item(FILES)["tas_two.nc"]["file:checksum"]
    assert "tas_two.nc: the index gives no checksum" in cmip7(status=1)
    assert held().keys() == {"tas_one.nc"}


@pytest.mark.parametrize("failure", [503, b"<html>", b"{}"])
@pytest.mark.parametrize("down", ["east", "west"])
def test_one_of_the_two_mirrors_is_enough(federation, cmip7, held, down, failure):
    federation.publish_item(FILES)
    federation.served[f"/{down}"] = failure
    assert f"/{down} gave no usable answer" in cmip7()
    assert held() == FILES


def test_both_mirrors_down_is_not_an_empty_search(federation, cmip7):
    assert "Nothing in CMIP7 matches" in cmip7(status=1)
    federation.served["/west"] = 503
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        said = cmip7(east=f"http://127.0.0.1:{deaf.getsockname()[1]}/east", status=1)
    assert "/east is unreachable (no connection)" in said
    assert "/west is unreachable (HTTP 503)" in said


def test_the_newest_version_that_is_not_retracted_is_taken(federation, cmip7, held):
    federation.publish_item({"tas_old.nc": b"x"}, version="v20250101")
    federation.publish_item(FILES, version="v20260101")
    federation.publish_item({"tas_bad.nc": b"x"}, version="v20260601", retracted=True)
    cmip7()
    assert held() == FILES


@pytest.mark.parametrize(
    ("options", "brands"),
    [
        ([], {"tavg"}),
        (["--variable", "tasmax"], {"tavg", "tmaxavg"}),
        (["--variable", "tasmin", "tasmax"], {"tavg", "tmaxavg", "tminavg"}),
        (["--table", "tminavg-h2m-hxy-u"], {"tminavg"}),
    ],
)
def test_daily_extremes_are_told_from_the_mean(federation, cmip7, held, options, brands):
    for brand in "tavg", "tmaxavg", "tminavg":
        federation.publish_item({f"tas_{brand}.nc": b"x"}, branding=f"{brand}-h2m-hxy-u")
    assert "Nothing was found" not in cmip7(*options)
    assert held().keys() == {f"tas_{brand}.nc" for brand in brands}


def test_cmip7_has_default_indexes_unless_they_are_turned_off(federation, monkeypatch):
    hosts = ["discovery.east.esgf.io", "discovery.west.esgf.io"]
    monkeypatch.setitem(client().conf, "stac_indices", {"an.older.host": False})
    assert default_indexes("CMIP7") == [f"stac:{host}" for host in hosts]
    monkeypatch.setitem(client().conf, "stac_indices", dict.fromkeys(hosts, False))
    assert default_indexes("CMIP7") == []
