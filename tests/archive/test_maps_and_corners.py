"""Cell corners, declared maps, pole holes and masks of categories."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from climweigh.sources.archive.grid import HorizontalGrid

TIME = pd.date_range("2001", periods=12, freq="MS")
ICE = ("--variable", "siconc", "--measure")


def even_cells():
    lat, lon = np.meshgrid(np.arange(30.5, 50), np.arange(0.5, 20), indexing="ij")
    up, along = np.array([[-1, -1, 1, 1], [-1, 1, 1, -1]]) / 2
    return lat, lon, (lat.reshape(-1, 1) + up, lon.reshape(-1, 1) + along)


@settings(max_examples=30)
@given(st.integers(0, 399), st.sets(st.integers(0, 3), min_size=1), st.floats(60, 300))
def test_stray_corners_leave_every_area_as_it_was(cell, which, stray):
    lat, lon, corners = even_cells()
    true = 6371e3**2 * np.radians(1) ** 2 * np.cos(np.radians(lat.ravel()))
    corners[1][cell, list(which)] = stray
    grid = HorizontalGrid(lat.shape, lat.ravel(), lon.ravel(), corners=corners)
    np.testing.assert_allclose(grid.area, true, rtol=2e-3)
    assert "1 cell do" in grid.note


def test_corners_out_of_order_are_rebuilt():
    lat, lon, corners = even_cells()
    twisted = tuple(one[:, [0, 1, 3, 2]] for one in corners)
    areas = [
        HorizontalGrid(lat.shape, lat.ravel(), lon.ravel(), corners=c).area
        for c in (corners, twisted)
    ]
    np.testing.assert_allclose(*areas, rtol=2e-3)


def test_a_stray_corner_without_rows_to_rebuild_it_from_is_refused(write, refusal):
    lat, lon, corners = even_cells()
    corners[1][7, 1] = 200
    path = write("a.nc", lat=lat.ravel(), lon=lon.ravel(), corners=corners)
    assert "no corners that fit its centres" in refusal(path)


def on_map(path, y, x, units, mapping, values=80.0, **attrs):
    attrs = {"units": "%", "grid_mapping": "crs"} | attrs
    ice = ("time", "y", "x"), np.broadcast_to(values, (12, len(y), len(x))), attrs
    axes = {"y": ("y", y, {"units": units}), "x": ("x", x, {"units": units})}
    xr.Dataset({"siconc": ice, "crs": ((), 0, mapping)}, {"time": TIME, **axes}).to_netcdf(path)
    return path


EQUAL_AREA = {
    "grid_mapping_name": "lambert_azimuthal_equal_area",
    "latitude_of_projection_origin": 90.0,
    "longitude_of_projection_origin": 0.0,
}
WGS84 = {"semi_major_axis": 6378137.0, "inverse_flattening": 298.257223563}


@pytest.mark.parametrize("earth", [WGS84, {"earth_radius": 6371228.0}])
@pytest.mark.parametrize(("units", "kilometre"), [("km", 1), ("m", 1000)])
def test_an_equal_area_map_needs_no_latitudes(earth, units, kilometre, tmp_path, series):
    axis = 50.0 * kilometre * (np.arange(40) - 19.5)
    mapping = EQUAL_AREA | earth | {"false_easting": 3000.0 * kilometre}
    path = on_map(tmp_path / "a.nc", axis, axis + 3000 * kilometre, units, mapping)
    assert series(path, *ICE, "extent")[0]["2001"] == pytest.approx(4, rel=1e-4)
    # A cap of 5 degrees has 0.97 million km2.
    assert series(path, *ICE, "extent", "--lat", 85, 90)[0]["2001"] == pytest.approx(0.97, abs=0.03)


def test_a_stereographic_map_has_true_areas(tmp_path, series):
    """At the pole, a map that is true at 70N shrinks lengths by (1 + sin 70) / 2."""
    mapping = {
        "grid_mapping_name": "polar_stereographic",
        "standard_parallel": 70.0,
        "latitude_of_projection_origin": 90.0,
        "straight_vertical_longitude_from_pole": -45.0,
        "earth_radius": 6371e3,
    }
    axis = 10.0 * (np.arange(10) - 4.5)
    extent = series(on_map(tmp_path / "a.nc", axis, axis, "km", mapping), *ICE, "extent")[0]
    assert extent["2001"] == pytest.approx(0.01 * (2 / (1 + np.sin(np.radians(70)))) ** 2, rel=1e-4)


def test_a_rotated_pole_places_the_cells(tmp_path, series, refusal):
    """With the pole at 40N 170W, the origin of the rotated grid lies at 50N 10E."""
    mapping = {
        "grid_mapping_name": "rotated_latitude_longitude",
        "grid_north_pole_latitude": 40.0,
        "grid_north_pole_longitude": -170.0,
    }
    axis, values = np.arange(-5.0, 6), np.full((11, 11), 20.0)
    values[5, 5] = 60
    path = on_map(tmp_path / "a.nc", axis, axis, "degrees", mapping, values)
    box = "--lat", 49.6, 50.4, "--lon", 9.5, 10.5
    assert series(path, *ICE, "mean", *box)[0] == pytest.approx({"2001": 60})
    unknown = on_map(tmp_path / "b.nc", axis, axis, "km", {"grid_mapping_name": "mine"})
    assert "cannot use its grid mapping" in refusal(unknown, *ICE, "mean")


def test_a_flagged_pole_hole_is_ice_for_extent_alone(tmp_path, series):
    axis, stored = 100.0 * (np.arange(10) - 4.5), np.full((10, 10), 50, "u1")
    stored[4:6, 4:6], stored[0] = 251, 254
    flags = {"flag_values": np.uint8([251, 254]), "flag_meanings": "pole_hole_mask land_mask"}
    path = on_map(tmp_path / "a.nc", axis, axis, "km", EQUAL_AREA | WGS84, stored, **flags)
    extent, notes = series(path, *ICE, "extent")
    assert extent["2001"] == pytest.approx(0.90, rel=1e-4)
    assert "pole hole counts as ice" in notes
    assert series(path, *ICE, "area")[0]["2001"] == pytest.approx(0.43, rel=1e-4)


@pytest.mark.parametrize(
    ("meanings", "land", "sea"),
    [("sea land", 1, 0), ("land ocean", 0, 1), ("ocean lake land", 2, 0)],
)
def test_a_mask_of_categories_beside_the_data(meanings, land, sea, write, series):
    def add_mask(file):
        mask = file.createVariable("land_mask", "i1", ("lat", "lon"))
        mask[:] = np.where(file["tas"][0] > 285, land, sea)
        mask.flag_meanings, mask.flag_values = meanings, np.int8(range(len(meanings.split())))

    path = write("a.nc", lambda t, lat, lon: 280 + 10 * (lon < 100), edit=add_mask)
    for surface, expected in {"land": 290, "sea": 280}.items():
        assert series(path, "--surface", surface)[0] == pytest.approx({"2000": expected})


def test_a_mask_among_the_files_serves_series(cmip, series):
    data = cmip(years=(2000, 2000), values=lambda t, lat, lon: 280 + 10 * (lon < 100))
    mask = cmip(values=[100, 100, 0, 0, 0, 0], variable="sftlf", table="fx", years=None)
    assert series(data, mask, "--surface", "land")[0] == pytest.approx({"2000": 290})
