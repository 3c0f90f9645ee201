"""Units are converted or refused, and so are values that no climate has."""

import fcntl
import os
import subprocess
import sys

import h5py
import numpy as np
import pytest
import xarray as xr

from climweigh.sources.archive import netcdf

DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]).reshape(-1, 1, 1)
YEAR = {"period": (2000, 2000)}
RAIN = 3  # mm/day
REGIONS = {
    "globe": {},
    "Europe": {"lat": np.arange(37.5, 70, 5), "lon": np.arange(-7.5, 40, 5)},
    "one valley": {"lat": [46, 46.1], "lon": [8, 8.1]},
}


def labelled(name, **attrs):
    return {"variable": name, "edit": lambda file: file[name].setncatts(attrs)}


@pytest.mark.parametrize(
    ("name", "stored", "attrs", "expected"),
    [
        ("tas", 59.0, {"units": "degF"}, 288.15),
        ("tas", 1.8, {"units": "degF", "units_metadata": "temperature: difference"}, 1),
        ("psl", 101.3, {"units": "kPa"}, 101300),
        ("pr", 3 * 365.25, {"units": "mm/year"}, RAIN),
        ("pr", 3.0 * DAYS, {"units": "kg m-2 month-1"}, RAIN),
        ("pr", 3.0 * DAYS, {"units": "mm", "cell_methods": "area: mean time: sum"}, RAIN),
        ("pr", 3, {"units": "mm", "cell_methods": "time: sum within days time: mean"}, RAIN),
        ("tp", 0.003, {"units": "m", "GRIB_stepType": "avgad"}, RAIN),
        ("ssrd", 180 * 86400, {"units": "J m**-2", "GRIB_stepType": "avgad"}, 180),
        ("rsds", 15.552 * DAYS, {"units": "MJ m-2", "cell_methods": "time: sum"}, 180),
    ],
)
def test_units_are_converted(name, stored, attrs, expected, write, diagnosed):
    path = write("a.nc", stored, **labelled(name, **attrs))
    run = diagnosed({"path": path}, variable=name, season="FEB", **YEAR)
    assert run.value.item() == pytest.approx(expected)


@pytest.mark.parametrize(("name", "units"), [("pr", "mm"), ("pr", "kg m-2"), ("rsds", "J m-2")])
def test_an_amount_without_its_period_is_refused(name, units, write, refusal):
    path = write("a.nc", 90.0, variable=name, units=units)
    assert "over what time" in refusal(path, "--variable", name)


def test_files_and_runs_in_other_units_are_converted(cmip, diagnosed):
    cmip("A", (2000, 2000), 10.0, variable="wind", units="m s-1")
    cmip("A", (2001, 2001), 36.0, variable="wind", units="km/h")
    cmip("B", (2000, 2001), 72.0, variable="wind", units="km/h")
    np.testing.assert_allclose(diagnosed(variable="wind", period=(2000, 2001)).value, [10, 20])


@pytest.mark.parametrize(
    ("region", "factor"),
    [
        (region, factor)
        for region in REGIONS
        for factor in (86400, 30, 1 / 30, 1 / 86400)
        if (region, factor) != ("one valley", 1 / 30)  # that is a desert's rain
    ],
)
def test_rain_in_the_wrong_units_is_refused(region, factor, write, series, refusal):
    def rain(factor):
        values = lambda t, lat, lon: np.where(lon % 120 < 60, 2.5 * factor, 1e20)  # noqa: E731
        path = write("a.nc", values, variable="pr", units="mm/day", **REGIONS[region])
        return path, "--variable", "pr"

    assert series(*rain(1))[0] == pytest.approx({"2000": 2.5})
    assert "true units" in refusal(*rain(factor))


@pytest.mark.parametrize(
    ("name", "units", "values", "lat", "lon"),
    [
        ("pr", "mm/day", [0] * 11 + [0.1], [22, 24, 26], [22, 26, 30]),  # the eastern Sahara
        ("pr", "mm/day", [1] * 5 + [90, 300, 60] + [1] * 4, [25.2, 25.3], [91.7, 91.8]),  # Khasi
        ("rsdt", "W m-2", [0, 0, 50] + [400] * 7 + [0, 0], [75, 85], [90, 270]),  # polar night
        ("tas", "K", [195] * 12, [-82, -81], [70, 80]),  # the Antarctic plateau
    ],
)
def test_extreme_climates_are_read(name, units, values, lat, lon, write, series):
    path = write(
        "a.nc", np.reshape(values, (-1, 1, 1)), variable=name, units=units, lat=lat, lon=lon
    )
    monthly, _ = series(path, "--variable", name, "--season", "monthly")
    assert list(monthly.values()) == pytest.approx(values)


def test_real_rain_is_possible_in_any_part_of_the_world(mirror, series, tmp_path):
    (path,) = mirror.glob("KNR8070/**/precip.mon.ltm.1991-2020.nc")
    rain = xr.load_dataset(path, decode_times=False).drop_encoding()  # which would round it
    parts = [(15, 32.5, 0, 55), (20, 30, 10, 35), (-90, -70, 0, 360), (-30, 0, 240, 290)]
    for south, north, west, east in [*parts, (-10, 10, 90, 180), (15, 27.5, 85, 100)]:
        rain.sel(lat=slice(south, north), lon=slice(west, east)).to_netcdf(tmp_path / "cut.nc")
        box = "--variable", "precip", "--lat", south, north, "--lon", west, east
        assert series(tmp_path / "cut.nc", *box)[0] == pytest.approx(series(path, *box)[0])


def test_an_impossible_value_is_named_by_month_and_cell(write, refusal):
    values = np.full((12, 6, 6), 240.0)
    values[2, 4, 1] = -240
    message = refusal(write("a.nc", values, variable="rlut"), "--variable", "rlut")
    assert "rlut in 2000-03 is -240 'W m-2' at 45°N 90°E" in message
    assert "opposite sign" in refusal(write("a.nc", -240.0, variable="rlut"), "--variable", "rlut")


def test_a_model_in_kelvin_is_no_anomaly_unless_it_is_said_to_be(write, series, refusal, diagnosed):
    path = write("a.nc", 14.8, attrs={"source_id": "A", "experiment_id": "historical"})
    assert "look like degrees Celsius" in refusal(path)
    assert series(path, "--anomaly")[0] == pytest.approx({"2000": 14.8})
    assert diagnosed({"path": path}, **YEAR).anomaly  # a product is judged by its values
    near_zero = write("b.nc", 0.8, attrs={"source_id": "A", "experiment_id": "historical"})
    assert series(near_zero)[0] == pytest.approx({"2000": 0.8})  # no global mean in °C is so low


def test_a_mark_far_from_the_values_of_any_variable_is_missing(write, series):
    values = np.tile([4.0, 6.0], (12, 6, 3))
    values[0, 0, :2] = -999
    path = write("a.nc", values, variable="wind", units="m s-1")
    assert series(path, "--variable", "wind")[0] == pytest.approx({"2000": 5})


@pytest.mark.parametrize("dtype", ["i2", "f4"])
@pytest.mark.parametrize(("limit", "mark"), [("valid_min", -7), ("valid_max", 70)])
def test_one_limit_counts_without_the_other(limit, mark, dtype, write, series):
    own = labelled("x", **{limit: np.array(5, dtype)})
    path = write("a.nc", [mark] + [5] * 5, dtype=dtype, fill=False, **own)
    assert series(path, "--variable", "x")[0] == pytest.approx({"2000": 5})


@pytest.mark.parametrize("unflagged", [0, 2])
def test_nan_that_is_declared_twice_is_no_repair(unflagged, write, series):
    values = np.full((12, 30, 60), 288.0)
    values[3, 0, :5], values[3, 1, :unflagged] = np.nan, 1e30
    grid = {"lat": np.arange(-87, 90, 6), "lon": np.arange(3, 360, 6)}
    path = write("a.nc", values, fill=np.nan, **grid, **labelled("tas", missing_value=np.nan))
    means, notes = series(path)
    assert means == pytest.approx({"2000": 288})
    assert "repaired: 2 unflagged fill values" in notes if unflagged else "repaired" not in notes


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
@pytest.mark.parametrize("writer", ["netCDF", "HDF5"])
def test_checksums_are_verified_on_the_fast_way(writer, dtype, write, monkeypatch):
    values = np.random.default_rng(0).uniform(0, 255, (2, 33, 61)).astype(dtype)
    grid = {"lat": np.arange(33), "lon": np.arange(61), "months": 2, "dtype": dtype, "fill": False}
    path = write("a.nc", values, zlib=True, fletcher32=True, chunksizes=(1, 33, 61), **grid)
    if writer == "HDF5":
        with h5py.File(path, "w") as file:
            filters = {"compression": "gzip", "shuffle": True, "fletcher32": True}
            file.create_dataset("tas", data=values, chunks=(1, 33, 61), **filters)
    monkeypatch.delattr(netcdf, "read_with_netcdf4")
    arguments = str(path), "tas", (None, slice(None), slice(None)), np.arange(2)
    np.testing.assert_array_equal(np.concatenate([*netcdf.read_steps(*arguments)]), values)
    with h5py.File(path, "r+") as file:
        stored = file["tas"].id.read_direct_chunk((1, 0, 0))[1]
        last = file["tas"].id.get_create_plist().get_filter(0)[0] != h5py.h5z.FILTER_FLETCHER32
        summed = stored if last else bytes(netcdf.deflate.zlib_decompress(stored, 10**6))
        damaged = summed[:-1] + bytes([summed[-1] ^ 1])
        damaged = damaged if last else bytes(netcdf.deflate.zlib_compress(damaged))
        file["tas"].id.write_direct_chunk((1, 0, 0), damaged)
    with pytest.raises(netcdf.Unreadable, match="Fletcher32"):
        list(netcdf.read_steps(*arguments))


def test_a_file_that_cannot_be_locked_is_read(write):
    path = write("a.nc")
    command = [sys.executable, "-m", "climweigh.cli", "series", path, "--variable", "tas", "--csv"]
    settings = {name: value for name, value in os.environ.items() if "HDF5" not in name}
    with path.open("rb") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        done = subprocess.run(command, env=settings, capture_output=True, text=True, check=False)
    assert done.stdout == "time,value\n2000,288\n", done.stderr


@pytest.mark.parametrize(("west", "east", "mark"), [(70, 70, 9999), (10, 190, -99.9)])
def test_a_mark_in_a_variable_of_unknown_range_is_missing(west, east, mark, write, series):
    def values(t, lat, lon):
        return np.where(lat > 45, mark, np.where(lon % 360 < 180, west, east))

    path = write("a.nc", values, variable="hurs", units="%")
    found, _ = series(path, "--variable", "hurs")
    assert next(iter(found.values())) == pytest.approx((west + east) / 2)
