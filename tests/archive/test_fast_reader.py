"""The fast reader and the fast distances, against the plain ways."""

import os
import subprocess
import sys

import h5py
import netCDF4
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from climweigh.core.distances import pairwise_distances
from climweigh.core.errors import ClimweighError
from climweigh.sources.archive import netcdf


@settings(max_examples=150)
@given(
    dtype=st.sampled_from(["<f4", ">f4", "<f8", "<i2", "u1"]),
    chunk=st.tuples(
        st.sampled_from([1, 1, 3, 8]),
        st.integers(1, 3),
        st.sampled_from([20, 17]),
        st.sampled_from([31, 16]),
    ),
    filters=st.fixed_dictionaries(
        {
            "complevel": st.integers(0, 4),
            "shuffle": st.booleans(),
            "fletcher32": st.sampled_from([False, False, False, True]),
        }
    ),
    level=st.sampled_from([0, 2, slice(None)]),
    steps=st.sets(st.integers(0, 6), min_size=1),
    unwritten=st.integers(0, 9),
)
def test_it_reads_what_netcdf4_reads(
    tmp_path_factory, dtype, chunk, filters, level, steps, unwritten
):
    path, steps = tmp_path_factory.mktemp("chunks") / "a.nc", np.array(sorted(steps))
    values = np.random.default_rng(0).uniform(0, 200, (7, 3, 20, 31))
    with netCDF4.Dataset(path, "w") as file:
        for name, size in zip("tzyx", (None, 3, 20, 31), strict=True):
            file.createDimension(name, size)
        file.createVariable("t", "f8", "t")[:] = np.arange(7)
        endian = "big" if dtype[0] == ">" else "native"
        kind = np.dtype(dtype)
        data = file.createVariable(
            "v", kind, tuple("tzyx"), "zlib", chunksizes=chunk, endian=endian, **filters
        )
        for step in set(range(7)) - {unwritten}:
            data[step] = values[step].astype(kind)
    with netCDF4.Dataset(path) as file:
        file.set_auto_mask(False)
        expected = file["v"][:][steps][:, level]
    picks = (None, level, slice(None), slice(None))
    for read in (netcdf.read_steps, netcdf.read_with_netcdf4):
        np.testing.assert_array_equal(
            np.concatenate([*read(str(path), "v", picks, steps)]), expected
        )


@settings(max_examples=80)
@given(
    format=st.sampled_from(
        ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA", "NETCDF4"]
    ),
    dtype=st.sampled_from(["f4", "f8", "i2", "i1"]),
    unlimited=st.booleans(),
    alone=st.booleans(),
    title=st.text("aé", max_size=5),
    levels=st.tuples(st.integers(0, 1), st.sampled_from([0, 2, slice(None)])),
    steps=st.sets(st.integers(0, 4), min_size=1),
)
def test_uncompressed_values_are_found_without_netcdf4(
    tmp_path_factory, format, dtype, unlimited, alone, title, levels, steps
):
    path, steps = tmp_path_factory.mktemp("plain") / "a.nc", np.array(sorted(steps))
    # A step of bytes or of short integers does not fill whole words, and so may be padded.
    values = np.random.default_rng(0).uniform(0, 99, (5, 3, 3, 17, 19)).astype(dtype)
    with netCDF4.Dataset(path, "w", format=format) as file:
        file.title, file.numbers = title, np.arange(3, dtype="i2")
        for name, size in zip("tmzyx", (None if unlimited else 5, 3, 3, 17, 19), strict=True):
            file.createDimension(name, size)
        file.createVariable("height", "f4")
        for name in ["v"] if alone else ["before", "v", "after"]:
            data = file.createVariable(name, dtype, tuple("tmzyx") if name == "v" else "t")
            data.units, data[:] = title, values if name == "v" else np.arange(5)
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(netcdf, "read_with_netcdf4")
        read = [*netcdf.read_steps(str(path), "v", (None, *levels, *[slice(None)] * 2), steps)]
    np.testing.assert_array_equal(np.concatenate(read), values[:, *levels][steps])


@pytest.mark.parametrize("size", [257, 1024, 300_001])
@pytest.mark.parametrize("lowest", [0, 254])
def test_the_checksum_is_that_of_hdf5_and_shows_one_changed_bit(tmp_path, size, lowest):
    path, arguments = tmp_path / "a.nc", ("v", (None, slice(None)), np.arange(1))
    values = np.random.default_rng(size).integers(lowest, 256, (1, size), "u1")
    with h5py.File(path, "w") as file:
        data = file.create_dataset("v", data=values, chunks=values.shape, fletcher32=True)
        last = data.id.get_chunk_info(0).byte_offset + size - 1
    np.testing.assert_array_equal(*netcdf.read_steps(str(path), *arguments), values)
    content = bytearray(path.read_bytes())
    content[last] ^= 1
    path.write_bytes(content)
    with pytest.raises(ClimweighError, match="Fletcher32"):
        list(netcdf.read_steps(str(path), *arguments))


@pytest.mark.parametrize("version", ["earliest", "latest"])
@pytest.mark.parametrize("unlimited", ["", "t", "y", "ty"])
@pytest.mark.parametrize("user_block", [0, 512])
@pytest.mark.parametrize("compression", [None, "gzip"])
def test_chunks_are_found_in_each_kind_of_index(
    tmp_path, monkeypatch, version, unlimited, user_block, compression
):
    monkeypatch.setattr(netcdf, "BLOCK", 1)
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    path, values = tmp_path / "a.nc", np.random.default_rng(0).normal(size=(9, 40, 50))
    values[::3, 20:] = -7  # these chunks are never written
    most = [None if dim in unlimited else n for dim, n in zip("tyx", values.shape, strict=True)]
    layout = {"chunks": (1, 20, 30), "maxshape": most, "compression": compression}
    with h5py.File(path, "w", libver=version, userblock_size=user_block) as file:
        data = file.create_dataset("v", values.shape, float, fillvalue=-7, **layout)
        for step, rows in enumerate([20, 40, 40] * 3):
            data[step, :rows] = values[step, :rows]
    read = netcdf.read_steps(str(path), "v", (None, slice(None), slice(None)), np.arange(9))
    np.testing.assert_array_equal(np.concatenate([*read]), values)


def test_a_classic_file_that_ends_early_is_refused(tmp_path):
    path = tmp_path / "a.nc"
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("t", None), file.createDimension("x", 300)
        file.createVariable("v", "f4", ("t", "x"))[:] = np.ones((2, 300))
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(ClimweighError, match="cut short"):
        list(netcdf.read_steps(str(path), "v", (None, slice(None)), np.arange(2)))


@pytest.fixture
def published(write):
    values = np.random.default_rng(0).normal(288, 5, (12, 30, 60))
    grid = {"lat": np.arange(-87, 90, 6), "lon": np.arange(3, 360, 6)}
    return write("a.nc", values, dtype="f4", compression="zlib", chunksizes=(1, 30, 60), **grid)


def test_published_layouts_take_the_fast_way(published, series, monkeypatch):
    monkeypatch.delattr(netcdf, "read_with_netcdf4")
    assert series(published)[0]["2000"] == pytest.approx(288, abs=0.2)


def test_the_command_prints_everything_before_its_quick_exit(published, series):
    words = "series", published, "--variable", "tas", "--csv", "--season", "monthly"
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    command = [sys.executable, "-m", "climweigh.cli", *words]
    printed = subprocess.check_output(command, text=True, env=buffered)
    rows = (line.split(",") for line in printed.split()[1:])
    assert {time: float(value) for time, value in rows} == series(published, *words[-2:])[0]


def test_threads_keep_the_order(published, series, monkeypatch):
    monkeypatch.setattr(netcdf, "BLOCK", 1)
    results = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(series(published, "--season", "monthly"))
    assert results[0] == results[1]
    assert len(set(results[0][0].values())) == 12


@pytest.mark.parametrize("threads", "13")
def test_repairs_and_refusals_come_in_the_order_of_the_steps(
    write, series, refusal, monkeypatch, threads
):
    monkeypatch.setattr(netcdf, "BLOCK", 1)
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    grid = {"lat": np.arange(-87, 90, 6), "lon": np.arange(3, 360, 6)}
    values = np.add.outer(280.0 + np.arange(12), np.zeros((30, 60)))
    values[2, 4, :3], values[7, 9, :2] = -999, 1e30  # the first is found only after averaging
    means, notes = series(write("a.nc", values, **grid), "--season", "monthly")
    assert list(means.values()) == pytest.approx(280 + np.arange(12), abs=1e-9)
    assert "repaired: 5 unflagged fill values in a.nc" in notes
    values[5, 0, 0], values[6, 0, 0] = 412.5, 523.5
    assert "is 412.5 'K'" in refusal(write("b.nc", values, **grid), "--season", "monthly")


def test_a_corrupt_chunk_is_refused(published, refusal):
    with h5py.File(published) as file:
        start = file["tas"].id.get_chunk_info(5).byte_offset + 2000
    content = published.read_bytes()
    published.write_bytes(content[:start] + bytes(50) + content[start + 50 :])
    assert "a.nc is unreadable" in refusal(published)


@given(st.integers(0, 99), st.integers(-12, 0))
def test_distances_are_exact_for_near_duplicates(seed, exponent):
    rng = np.random.default_rng(seed)
    values, area = rng.normal(288, 5, (8, 500)), rng.dirichlet(np.ones(500))
    values[1:4] = values[0] + 10.0**exponent * rng.normal(size=(3, 500))
    values[5] = values[4]
    direct = np.sqrt((values[:, None] - values) ** 2 @ area)
    np.testing.assert_allclose(pairwise_distances(values, area), direct, rtol=1e-8)


def test_distances_between_large_fields_take_in_every_cell():
    rng = np.random.default_rng(0)
    values, area = rng.normal(288, 5, (4, 10_368)), rng.dirichlet(np.ones(10_368))
    direct = np.sqrt((values[:, None] - values) ** 2 @ area)
    np.testing.assert_allclose(pairwise_distances(values, area), direct, rtol=1e-12)
