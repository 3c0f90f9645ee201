"""Zarr stores, and chunked data of any kind, give the numbers that netCDF files give."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import climweigh as cw
from climweigh.cli import main
from climweigh.core.errors import ClimweighError
from climweigh.sources.archive import in_memory, zarr_stores
from climweigh.steps.staleness import Checksums

pytestmark = pytest.mark.filterwarnings("ignore:Consolidated metadata")
YEARS = {"statistic": "series", "period": (2013, 2014)}


def run(first=2013, level=280.0, **attrs):
    """Two years, of which the second is 1 K warmer. The hemispheres differ by 20 K."""
    time = xr.date_range(
        f"{first}-01-01", periods=24, freq="MS", calendar="noleap", use_cftime=True
    )
    values = level + np.arange(24)[:, None, None] // 12 + np.repeat([[-10.0], [10.0]], 4, axis=1)
    coords = {"time": time.shift(14, "D"), "lat": [-45.0, 45.0], "lon": [45.0, 135, 225, 315]}
    tas = xr.DataArray(values.astype("f4"), coords, attrs={"units": "K"})
    return tas.to_dataset(name="tas").assign_attrs(attrs)


@pytest.mark.parametrize(
    ("version", "consolidated"), [(2, True), (2, False), (3, True), (3, False)]
)
def test_a_packed_store_with_a_gap_is_read_as_its_netcdf_file_is(tmp_path, version, consolidated):
    data = run()
    data.tas[:, 0, 0] = np.nan
    packed = {"dtype": "i2", "scale_factor": 0.5, "add_offset": 270.0, "_FillValue": 99}
    data.to_netcdf(tmp_path / "x.nc", encoding={"tas": packed})
    encoding = {"tas": packed | {"chunks": (5, 1, 3)}}
    data.to_zarr(
        tmp_path / "x.zarr", zarr_format=version, consolidated=consolidated, encoding=encoding
    )
    store, file = (
        cw.diagnose(cw.source(path=tmp_path / f"x.{e}"), **YEARS) for e in ("zarr", "nc")
    )
    assert_array_equal(store, file)
    assert_allclose(store, [[(3 * 270 + 4 * 290) / 7, (3 * 271 + 4 * 291) / 7]])


def test_pangeos_layout_with_a_scenario_and_two_versions(tmp_path):
    for activity, experiment, version, first, level in [
        ("CMIP", "historical", "v20190101", 2013, 270.0),
        ("CMIP", "historical", "v20200101", 2013, 280.0),
        ("ScenarioMIP", "ssp245", "v20190101", 2015, 282.0),
    ]:
        folder = f"CMIP6/{activity}/CCCma/CanESM5/{experiment}/r1i1p1f1/Amon/tas/gn/{version}"
        identity = {"source_id": "CanESM5", "experiment_id": experiment}
        data = run(first, level, **identity, variant_label="r1i1p1f1")
        data.to_zarr(tmp_path / folder, zarr_format=2)
    series = cw.diagnose(cw.source(archive=tmp_path, scenario="ssp245"), statistic="series")
    assert_allclose(series, [[280, 281, 282, 283]])


def test_series_reads_a_store_and_names_a_damaged_one(tmp_path, capsys):
    run().to_zarr(store := tmp_path / "x.zarr", zarr_format=2)
    assert main(["series", f"{store}/", "--variable", "tas", "--csv"]) == 0
    assert capsys.readouterr().out.split() == ["time,value", "2013,280", "2014,281"]
    (store / "tas/0.0.0").write_bytes(b"not a chunk" * 9)
    assert main(["series", str(store), "--variable", "tas"]) == 1
    assert "x.zarr is unreadable" in capsys.readouterr().err


def test_without_zarr_the_extra_is_named(tmp_path, monkeypatch):
    run().to_zarr(tmp_path / "x.zarr")
    monkeypatch.setattr(zarr_stores, "find_spec", lambda name: None)
    with pytest.raises(ClimweighError, match=r"climweigh\[zarr\]"):
        cw.diagnose(cw.source(archive=tmp_path), **YEARS)


def test_a_chunk_that_is_rewritten_with_its_old_size_and_date_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr("climweigh.steps.staleness.SETTLED", 0)
    run().to_zarr(store := tmp_path / "x.zarr", zarr_format=2)
    checksums = Checksums(Path("no memory"))
    before, chunk = checksums.of(store), store / "tas/0.0.0"
    assert checksums.of(shutil.copytree(store, tmp_path / "copy.zarr")) == before
    date = chunk.stat().st_mtime_ns
    chunk.write_bytes(chunk.read_bytes()[::-1])
    os.utime(chunk, ns=(date, date))
    assert checksums.of(store) != before


@given(st.sets(st.integers(0, 23), min_size=1), st.integers(1, 24), st.integers(1, 30))
def test_any_steps_of_any_chunks_are_read_in_bounded_lots(steps, chunk, most):
    values, steps = np.arange(24.0 * 3).reshape(3, 24), np.array(sorted(steps))
    data = xr.Dataset({"x": (("cell", "time"), values)}).chunk(time=chunk, cell=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(in_memory, "AT_ONCE", 6)
        patch.setattr(in_memory, "MOST_AT_ONCE", 3 * most)
        blocks = list(in_memory.XarrayStore("x", data, {}).steps("x", (slice(None), None), steps))
    assert_array_equal(np.concatenate(blocks), values.T[steps])
    assert max(map(len, blocks)) <= most
