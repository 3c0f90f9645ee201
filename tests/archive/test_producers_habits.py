"""Files as their producers and users write them, made with xarray. Answers are by hand."""

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from climweigh.core.errors import ClimweighError
from climweigh.sources.archive.sphere import column_edges, row_edges

LAT, LON = np.arange(-85.0, 90, 10), np.arange(5.0, 360, 10)
DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
MONTHS = [f"2001-{month:02}" for month in range(1, 13)]
#: North of 30N is a quarter of the globe, so the global mean is 281 plus the month's number.
VALUES = 280.0 + np.arange(1, 13)[:, None, None] + 4 * (LAT[:, None] > 30) + 0 * LON
MEANS = dict(zip(MONTHS, 281.0 + np.arange(1, 13), strict=True))


def plain(values=VALUES, name="tas", **attrs):
    values = np.broadcast_to(values, VALUES.shape).copy()
    return xr.Dataset(
        {name: (("time", "lat", "lon"), values, {"units": "K"} | attrs)},
        {"time": pd.date_range("2001", periods=12, freq="MS"), "lat": LAT, "lon": LON},
    )


def timed(values, name="time", **attrs):
    return plain().drop_vars("time").rename(time=name).assign_coords({name: (name, values, attrs)})


@pytest.fixture
def save(tmp_path):
    def write(data, name="file.nc", **options):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        data.to_netcdf(tmp_path / name, **options)
        return tmp_path / name

    return write


def two_releases():
    final, early = plain().tas.copy(), plain().tas.copy()
    final[9:], early[:9] = np.nan, np.nan
    both = xr.concat([final, early], pd.Index([1, 5], name="expver"))
    return both.transpose("time", "expver", ...).to_dataset()


def stale_bounds():
    edges = np.c_[LAT - 5, LAT + 5]
    return plain().assign(lat_bnds=(("lat", "two"), np.roll(edges, 4, axis=0)))


SECONDS = (plain().time.values - np.datetime64("1970")) / np.timedelta64(1, "s")
HABITS = {
    "valid_time": lambda: (
        plain()
        .rename(time="valid_time", lat="latitude", lon="longitude")
        .isel(latitude=slice(None, None, -1))
        .assign_coords(number=0, expver=("valid_time", ["0001"] * 12))
    ),
    "expver": two_releases,
    "date": lambda: timed(20010101 + 100 * np.arange(12), "date"),
    "absolute months": lambda: timed(200101.5 + np.arange(12), units="month as %Y%m.%f"),
    "months since": lambda: timed(
        492.5 + np.arange(12), "T", units="months since 1960-01-01", calendar="360"
    ),
    "year zero": lambda: timed(
        2001 * 365 + DAYS.cumsum() - 15, units="days since 0000-01-01", calendar="365"
    ),
    "bare origin": lambda: timed(DAYS.cumsum() - 15, units="days since 2001"),
    "hours since 1800": lambda: timed(
        SECONDS / 3600 + 62091 * 24, units="hours since 1800-1-1 00:00:0.0"
    ),
    "single-precision time": lambda: timed(
        (SECONDS + 25567 * 86400).astype("f4"), units="seconds since 1900-01-01"
    ),
    "decimal years": lambda: timed((2001 + np.arange(12) / 12).round(3), units="year A.D."),
    "time last, lon first": lambda: plain().transpose("lon", "lat", "time"),
    "time backwards": lambda: plain().isel(time=slice(None, None, -1)),
    "singleton depth": lambda: plain().expand_dims(zlev=[0.0], axis=1),
    "radians": lambda: plain().assign_coords(
        lat=("lat", np.radians(LAT), {"units": "radian"}),
        lon=("lon", np.radians(LON), {"units": "radian"}),
    ),
    "shuffled axes": lambda: plain().isel(lat=np.arange(18) * 5 % 18, lon=np.arange(36) * 7 % 36),
    "packed time": lambda: timed(
        np.arange(12), units="days since 2001-01-01", scale_factor=30.5, add_offset=15.0
    ),
    "axes spread over two dimensions": lambda: (
        plain()
        .drop_vars(["lat", "lon"])
        .rename(lat="y", lon="x")
        .assign_coords(lat=(("y", "x"), LAT[:, None] + 0 * LON), lon=(("y", "x"), [LON] * 18))
    ),
    "stale bounds": stale_bounds,
}


@pytest.mark.parametrize("habit", HABITS)
def test_one_answer_however_the_axes_are_written(habit, save, series):
    assert series(save(HABITS[habit]()), "--season", "monthly")[0] == pytest.approx(MEANS)


PACKED = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 290.0, "_FillValue": -32767}
BY_STEP = {"zlib": True, "chunksizes": (1, 1, 18, 36)}


@pytest.mark.parametrize("encoding", [PACKED, PACKED | BY_STEP, BY_STEP | {"fletcher32": True}])
def test_releases_merge_under_any_encoding(encoding, save, series):
    path = save(two_releases(), encoding={"tas": encoding})
    assert series(path, "--season", "monthly")[0] == pytest.approx(MEANS)


def test_big_endian_values_with_an_unwritten_month(save, series):
    path = save(plain().rename(tas="other"))
    with netCDF4.Dataset(path, "a") as file:
        options = {"zlib": True, "chunksizes": (1, 18, 36), "endian": "big"}
        tas = file.createVariable("tas", ">f4", ("time", "lat", "lon"), **options)
        tas.units, tas[:11] = "K", VALUES[:11]
    expected = MEANS | {"2001-12": np.nan}
    assert series(path, "--season", "monthly")[0] == pytest.approx(expected, nan_ok=True)


def test_a_file_for_each_month_needs_no_time_dimension(save, series):
    paths = [save(plain().isel(time=i), f"{i}.nc") for i in range(12)]
    assert series(*paths)[0] == pytest.approx({"2001": 281 + 6.526027})


def test_means_by_year_from_groupby(save, series):
    values, notes = series(save(timed(np.arange(1990, 2002), "year")))
    assert values == pytest.approx({str(1990 + i): 282 + i for i in range(12)})
    assert notes == ""


def test_a_box_cut_across_greenwich_keeps_its_widths(save, series):
    data = plain(280 + 6.0 * (LON == 35)).sel(lon=[5, 15, 25, 35, 345, 355])
    assert series(save(data))[0] == pytest.approx({"2001": 281})


def test_two_bands_do_not_take_the_gap_between_them(save, series):
    data = plain(280 + 10.0 * (np.abs(LAT[:, None]) == 65)).sel(lat=LAT[np.abs(LAT) > 60])
    south, north = np.sin(np.radians([60, 70]))
    assert series(save(data))[0]["2001"] == pytest.approx(280 + 10 * (north - south) / (1 - south))


@pytest.mark.parametrize("seed", range(20))
def test_any_part_of_an_even_grid_keeps_its_cells(seed):
    random = np.random.default_rng(seed)
    count = random.integers(8, 600)
    step, kept = 360 / count, random.integers(2, count + 1)
    lon = (random.uniform(0, 360) + step * random.permutation(kept)) % 360 - random.choice([0, 180])
    np.testing.assert_allclose(np.diff(column_edges(lon)), step)
    lat = -90 + step / 2 * (0.5 + random.permutation(kept))
    np.testing.assert_allclose(row_edges(lat), np.c_[lat - step / 4, lat + step / 4], atol=1e-9)


@pytest.mark.parametrize(
    ("name", "mark", "attrs"),
    [
        ("sst", -1000, {"units": "C"}),  # under ice
        ("tas", -999, {"scale_factor": 1.0, "add_offset": 0.0}),
        ("tas", 9999, {}),
        ("tas", -99.9, {}),
        ("siconc", 120, {"units": "%"}),  # land
        ("wind", -9.99, {"units": "m/s", "missing_value": "-9.99"}),
        ("wind", -9.99, {"units": "m/s", "missing_value": -9.99}),
    ],
)
def test_marks_are_not_averaged(name, mark, attrs, save, series):
    level = 280 if name == "tas" else 20
    path = save(plain(np.where(LON < 90, mark, level).astype("f4"), name))
    with netCDF4.Dataset(path, "a") as file:
        file[name].setncatts(attrs)
    assert series(path, "--variable", name)[0] == pytest.approx({"2001": level})


@pytest.mark.parametrize("flag", [{"valid_range": [0, -6]}, {"flag_values": [-2, -1]}])
def test_unsigned_bytes_in_a_classic_file(flag, save, series):
    stored = np.where(LON < 90, 254, 200).astype("u1").view("i1")
    path = save(plain(stored, "siconc", units="1"), format="NETCDF3_CLASSIC")
    with netCDF4.Dataset(path, "a") as file:
        file["siconc"].setncatts({"_Unsigned": "true", "scale_factor": 0.004})
        file["siconc"].setncatts({key: np.array(one, "i1") for key, one in flag.items()})
    assert series(path, "--variable", "siconc")[0] == pytest.approx({"2001": 0.8})


def test_monthly_totals_of_rain(save, series, diagnosed):
    path = save(plain(3.0 * DAYS[:, None, None], "precip", units="mm/month"))
    assert series(path, "--variable", "precip", "--season", "FEB")[0] == pytest.approx({"2001": 84})
    for season in ("annual", "FEB"):
        rate = diagnosed({"path": path}, variable="pr", period=[2001, 2001], season=season)
        assert (rate.value.item(), rate.units) == (pytest.approx(3), "mm/day")


def test_levels_in_hectopascals(save, series):
    data = xr.concat([plain(), plain(250.0)], pd.Index([850, 500], name="level"))
    data.level.attrs["units"] = "millibar"
    assert series(save(data), "--level", 50000)[0] == pytest.approx({"2001": 250})


def polar_map(**mapping):
    """40 x 30 cells of 25 km on Lambert's equal-area map of the sphere, all ice."""
    y, x = 25.0 * (np.arange(40) - 19.5), 25.0 * (np.arange(30) - 9.5)
    lat = 90 - 2 * np.degrees(np.arcsin(np.hypot(x, y[:, None]) / 2 / 6371))
    attrs = {"units": "%", "grid_mapping": "crs"}
    return xr.Dataset(
        {
            "ice_conc": (("time", "y", "x"), np.full((12, 40, 30), 80.0), attrs),
            "crs": ((), 0, mapping),
        },
        {
            "time": plain().time,
            "y": ("y", y, {"units": "km"}),
            "x": ("x", x, {"units": "km"}),
            "lat": (("y", "x"), lat),
            "lon": (("y", "x"), np.degrees(np.arctan2(x, -y[:, None]))),
        },
    )


EXTENT = ("--variable", "ice_conc", "--measure", "extent")


@pytest.mark.parametrize("kind", ["lambert_azimuthal_equal_area", "another_map"])
def test_projected_grids_need_no_corners(kind, save, series):
    values, notes = series(save(polar_map(grid_mapping_name=kind)), *EXTENT)
    assert values["2001"] == pytest.approx(1200 * 625e-6, rel=1e-4)
    assert "areas taken from" in notes


def test_a_grid_on_no_declared_map_needs_areas(save, series, refusal):
    data = polar_map()
    assert "no corners" in refusal(save(data), *EXTENT)
    data["tarea"] = ("y", "x"), np.full((40, 30), 5e12), {"units": "centimeter^2"}
    data.ice_conc.attrs["cell_measures"] = "area: tarea"
    assert series(save(data), *EXTENT)[0] == pytest.approx({"2001": 1200 * 500e-6})


def octants():
    """The globe as eight triangles, with coordinates in radians."""
    west = np.tile([0.0, 90, 180, 270], 2)
    pole = np.repeat([90.0, -90], 4)
    radians = {"units": "radian"}
    return xr.Dataset(
        {
            "tas": (("time", "ncells"), np.tile(280.0 + np.arange(8), (12, 1)), {"units": "K"}),
            "clat_bnds": (("ncells", "nv"), np.radians(np.c_[0 * pole, 0 * pole, pole])),
            "clon_bnds": (("ncells", "nv"), np.radians(np.c_[west, west + 90, west])),
        },
        {
            "time": plain().time,
            "clat": ("ncells", np.radians(pole / 3), radians),
            "clon": ("ncells", np.radians(west + 45), radians),
        },
    )


def test_corners_that_joining_repeated_for_each_time(save, series):
    halves = [octants().isel(time=part) for part in (slice(6), slice(6, 12))]
    joined = xr.concat(halves, "time", data_vars="all", coords="all")
    assert joined.clat_bnds.dims == ("time", "ncells", "nv")
    assert series(save(joined))[0] == pytest.approx({"2001": 283.5})
    assert series(save(joined), "--lat", 0, 90)[0] == pytest.approx({"2001": 281.5})


def test_a_land_mask_with_a_time_and_no_units(save, series):
    mask = plain(1.0 * (LAT[:, None] > 30), "land", units="").isel(time=[0])
    options = "--surface", "land", "--land-fraction", save(mask, "land.nc"), "--season", "JAN"
    assert series(save(plain()), *options)[0] == pytest.approx({"2001": 285})


def bounded(edges):
    edges = np.array(edges, float)
    attrs = {"units": "days since 2001-01-01", "bounds": "time_bnds"}
    data = plain().isel(time=slice(len(edges)))
    return data.assign_coords(time=("time", edges.mean(axis=1), attrs)).assign(
        time_bnds=(("time", "two"), edges)
    )


REFUSED = {
    "90 to 92 days apart": lambda: bounded([[0, 90], [90, 181], [181, 273]]),
    "a mean over many years": lambda: bounded([[0, 10957]]),
    "10800 days apart": lambda: bounded([[0, 10800]]),
    "shorter than a month": lambda: bounded([[14, 15]]),
    "no time axis": lambda: plain().mean("time", keep_attrs=True),
    "dimensions (time, lat, lon)": lambda: timed(MONTHS),
    "calendar 'lunar'": lambda: timed(range(12), units="months since 2001-1-1", calendar="lunar"),
    "limit is 100,000": lambda: timed(1e12 * np.arange(12), units="months since 2001-1-1"),
    "outside the possible 150 to 400 K": lambda: plain(100 * VALUES),
    "is -1950 'K' at 85°S 165°W": lambda: plain(np.where(LON < 200, -10 * LON, VALUES)),
    "should be a number": lambda: plain().assign_coords(lat=[f"{one}N" for one in LAT]),
    "18 values along 'lat'": lambda: plain().assign_coords(
        lat=("lat", LAT, {"standard_name": "grid_latitude"})
    ),
    "No pair of latitude and longitude": lambda: plain().drop_vars(["lat", "lon"]),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_is_no_monthly_field_is_refused(words, save, refusal):
    message = refusal(save(REFUSED[words]()), "--season", "monthly")
    assert words in message
    assert "file.nc" in message


@pytest.mark.parametrize(
    ("shape", "words"),
    [((12, 10_000, 20_000), "200,000,000 cells"), ((10**9, 1, 1), "1,000,000,000 time steps")],
)
def test_limits_are_checked_from_the_header(shape, words, tmp_path, refusal):
    with netCDF4.Dataset(tmp_path / "big.nc", "w") as file:
        for name, size in zip(("time", "lat", "lon"), shape, strict=True):
            file.createDimension(name, size)
            axis = file.createVariable(name, "f4", name, zlib=True)
            axis[0] = 0
        file.createVariable("tas", "f4", ("time", "lat", "lon"), zlib=True)
    assert words in refusal(tmp_path / "big.nc")


def test_too_many_runs_are_refused_from_their_names(tmp_path, diagnosed):
    (tmp_path / "archive").mkdir()
    for run in range(1, 10_002):
        (tmp_path / "archive" / f"tas_Amon_A_historical_r{run}i1p1f1_gn.nc").touch()
    with pytest.raises(ClimweighError, match="10,001 runs, but the limit is 10,000"):
        diagnosed(period=[2001, 2001])


def test_a_products_folder_with_strays(save, diagnosed):
    save(two_releases().rename(tas="t2m"), "archive/era5.nc", encoding={"t2m": PACKED})
    save(timed(MONTHS).rename(tas="notes"), "archive/text-times.nc")
    save(timed(range(1, 13), "month"), "archive/climatology.nc")
    save(plain(1.0 * (LAT[:, None] > 30), "lsm", units="(0 - 1)"), "archive/mask.nc")
    save(bounded([[14, 15]]), "archive/one-day.nc")
    field = diagnosed(period=[2001, 2001], season="MAR", cells=True, resolution=30).value
    np.testing.assert_allclose(field.values[0], 283 + 4 * (field.lat > 30), rtol=1e-6)
    land = diagnosed(period=[2001, 2001], season="MAR", surface="land")
    assert land.value.item() == pytest.approx(287, abs=1e-4)
    assert "climatology.nc not used" in land.note.item()


@pytest.mark.parametrize(
    ("name", "units", "values", "words"),
    [
        ("psl", "Pa", 1013.0, "look like hPa"),
        ("psl", "hPa", 101300.0, "look like Pa"),
        ("siconc", "%", 100 * LAT[:, None].clip(0), "outside the possible -5 to 110 %"),
    ],
)
def test_values_in_other_units_are_not_taken_for_marks(name, units, values, words, save, refusal):
    assert words in refusal(save(plain(values, name, units=units)), "--variable", name)
