"""Data serve a region only if they cover it."""

import netCDF4
import numpy as np
import pytest
import xarray as xr
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from climweigh.sources.coverage import INLAND, OPEN_SEA, within

LAT, LON = np.arange(-87.5, 90, 5), np.arange(2.5, 360, 5)
GLOBE = {"lat": LAT, "lon": LON}
EUROPE = {"lat": np.arange(37.5, 70, 5), "lon": np.arange(-7.5, 40, 5)}
YEAR = {"period": (2000, 2000)}
ONE = {"years": (2000, 2000)}
EXTENT = {"variable": "siconc", "measure": "extent", **YEAR}
FILL = 1e20


def banded(t, lat, lon):
    """North of 30N is a quarter of the globe, so the global mean is 281."""
    return 280 + 4.0 * (lat > 30) + 0 * (t + lon)


def continents(lat, lon):
    return within(INLAND, lat, lon) | (lat < -70)


def curvilinear(lat, lon):
    lat, lon = np.meshgrid(lat, lon, indexing="ij")
    up, along = 2.5 * np.array([[-1, -1, 1, 1], [-1, 1, 1, -1]])
    return {"lat": lat, "lon": lon, "corners": (lat[..., None] + up, lon[..., None] + along)}


def unstructured(lat, lon, kept=lambda lat, lon: lat == lat):
    grid = curvilinear(lat, lon)
    cells = kept(grid["lat"], grid["lon"])
    corners = tuple(one[cells] for one in grid["corners"])
    return {"lat": grid["lat"][cells], "lon": grid["lon"][cells], "corners": corners}


def rewritten(path, change):
    change(xr.load_dataset(path, decode_times=False)).to_netcdf(path)
    return path


@pytest.mark.parametrize("kind", [dict, curvilinear, unstructured])
@pytest.mark.parametrize("cells", [False, True])
def test_a_cropped_model_serves_its_own_box_and_no_larger_one(kind, cells, cmip, diagnosed):
    cmip("Cut", values=banded, **ONE, **kind(**EUROPE))
    cmip("Whole", values=banded, **ONE, **kind(**GLOBE))
    shared = {"cells": cells, "resolution": 5, **YEAR}
    for box in ({}, {"lat": (35, 70)}, {"lat": (35, 85), "lon": (-10, 40)}):
        cut, whole = diagnosed(**shared, **box).fault.values
        assert "37.5°N–67.5°N 7.5°W–37.5°E" in cut
        assert whole == ""
    np.testing.assert_allclose(diagnosed(lat=(35, 70), lon=(-10, 40), **shared).value, 284)


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(-80, 30), st.floats(20, 50), st.floats(-170, 100), st.floats(20, 70))
def test_a_file_cut_to_a_box_serves_it_until_a_row_is_lost(
    write, series, refusal, south, height, west, width
):
    lon = LON - 180
    rows = LAT[(south - 1e-3 <= LAT) & (south + height > LAT)]
    columns = lon[(west - 1e-3 <= lon) & (west + width > lon)]
    box = [f"{edge:.6f}" for edge in (south, south + height, west, west + width)]
    options = ["--lat", *box[:2], "--lon", *box[2:]]
    whole, _ = series(write("a.nc", banded, lat=LAT, lon=lon), *options)
    assert series(write("b.nc", banded, lat=rows, lon=columns), *options)[0] == pytest.approx(whole)
    assert "c.nc covers" in refusal(write("c.nc", banded, lat=rows[2:], lon=columns), *options)


def test_series_with_an_open_box_says_what_it_averaged(write, series):
    values, notes = series(write("a.nc", banded, **EUROPE))
    assert values == pytest.approx({"2000": 284})
    # (sin 70 - sin 35) / 2 * 50 / 360
    assert "2.5% of the globe, within 37.5°N–67.5°N 7.5°W–37.5°E" in notes


@pytest.mark.parametrize("cells", [False, True])
def test_a_masked_model_is_a_cropped_one(cells, cmip, diagnosed):
    cmip(values=lambda t, lat, lon: np.where(lat > 30, 284, FILL), **ONE, **GLOBE)
    assert "values for 25% of the globe" in diagnosed(cells=cells, **YEAR).fault.item()
    np.testing.assert_allclose(diagnosed(lat=(30, 90), cells=cells, **YEAR).value, 284)


def test_air_over_land_serves_only_the_land(cmip, diagnosed):
    cmip(values=lambda t, lat, lon: np.where(lon < 90, 290, FILL), **ONE, **GLOBE)
    fixed = {"variable": "sftlf", "table": "fx", "years": None}
    cmip(values=100.0 * (LON < 90), **fixed, **GLOBE)
    assert diagnosed(surface="land", **YEAR).value.item() == pytest.approx(290)
    assert "25% of the globe" in diagnosed(**YEAR).fault.item()
    assert diagnosed(surface="sea", **YEAR).fault.item()


def test_an_ocean_variable_needs_only_the_sea(cmip, diagnosed):
    ocean = {"variable": "tos", "table": "Omon", **ONE}
    cmip("A", values=lambda t, *at: np.where(continents(*at), FILL, 10), **ocean, **GLOBE)
    cmip("B", values=10, **ocean, **unstructured(LAT, LON, lambda *at: ~continents(*at)))
    cmip("C", values=10, lat=LAT[LAT > -80], lon=LON, **ocean)

    def no_atlantic(t, lat, lon):
        return np.where(continents(lat, lon) | (lon > 290), FILL, 10)

    cmip("D", values=no_atlantic, **ocean, **GLOBE)
    cmip("E", values=10, lat=LAT[abs(LAT) < 40], lon=LON, **ocean)
    runs = diagnosed(variable="tos", **YEAR)
    np.testing.assert_allclose(runs.value, [283.15] * 3 + [np.nan] * 2)


def test_a_northern_ice_grid_serves_the_northern_ice(cmip, diagnosed):
    ice = {"variable": "siconc", "table": "SImon", "lon": LON, **ONE}
    for model, edge in {"A": 50, "B": 75, "C": 80}.items():
        cmip(model, values=lambda t, lat, lon: 90.0 * (lat > 70), lat=LAT[edge < LAT], **ice)
    north = diagnosed(lat=(0, 90), **EXTENT)
    assert north.value[0] == pytest.approx(15.380, abs=5e-4)
    assert "ice at the edge of its grid" in north.fault.values[1]
    assert "covers" in north.fault.values[2]
    assert all(diagnosed(**EXTENT).fault.values)
    assert all(diagnosed(lat=(-90, 0), **EXTENT).fault.values)


ZONAL = {
    "no longitude": lambda data: data.isel(lon=0, drop=True),
    "longitude 0": lambda data: data.isel(lon=[0]).assign_coords(lon=[0.0]),
}


@pytest.mark.parametrize("form", ZONAL)
def test_zonal_means_serve_bands_and_not_boxes(form, cmip, diagnosed):
    rewritten(cmip(values=banded, **ONE, **GLOBE), ZONAL[form])
    assert diagnosed(**YEAR).value.item() == pytest.approx(281)
    assert diagnosed(lat=(30, 90), lon=(-180, 180), **YEAR).value.item() == pytest.approx(284)
    assert "none of 10°W–40°E alone" in diagnosed(lon=(-10, 40), **YEAR).fault.item()
    assert "whole latitudes" in diagnosed(cells=True, **YEAR).fault.item()


def test_one_meridian_is_no_zonal_mean(cmip, diagnosed):
    rewritten(cmip(values=banded, **ONE, **GLOBE), lambda data: data.isel(lon=3))
    assert "of the globe" in diagnosed(**YEAR).fault.item()


@pytest.mark.parametrize("scalar", [False, True])
@pytest.mark.parametrize("lat", [None, (-90, 90), (60, 90)])
def test_a_field_mean_serves_only_what_it_is_the_mean_of(lat, scalar, cmip, diagnosed):
    def bounded(file):
        file.createVariable("lat_bnds", "f8", ("lat", "bnds"))[:] = lat
        file.createVariable("lon_bnds", "f8", ("lon", "bnds"))[:] = 0, 360

    centre = {"lat": [np.mean(lat or 0)], "lon": [180], "edit": bounded}
    path = cmip(**ONE, **(centre if lat else {"lat": [0], "lon": [0]}))
    if scalar:
        rewritten(path, lambda data: data.squeeze(["lat", "lon"]))
    served = [
        box
        for box in (None, (60, 90), (-30, 30))
        if np.isclose(diagnosed(lat=box, **YEAR).value, 288)
    ]
    assert served == [(60, 90) if lat == (60, 90) else None]


@pytest.mark.parametrize(
    ("attrs", "is_global"),
    [
        ({"title": "Global mean of land and ocean, from the European Centre"}, True),
        ({"history": "cdo fldmean -sellonlatbox,-180,180,-90,90 in.nc"}, True),
        ({"history": "cdo fldmean -sellonlatbox,-10,40,35,70 in.nc"}, False),
        ({"title": "Arctic mean temperature"}, False),
        ({"geospatial_lat_min": 60.0, "geospatial_lat_max": 90.0}, False),
        ({"region": "nh"}, False),
    ],
)
def test_a_file_without_a_grid_is_global_unless_it_says_otherwise(
    attrs, is_global, cmip, diagnosed
):
    rewritten(cmip(attrs=attrs, **ONE), lambda data: data.isel(lat=0, lon=0, drop=True))
    assert (diagnosed(**YEAR).value.item() == 288) == is_global
    assert "no latitude and longitude" in diagnosed(lat=(60, 90), **YEAR).fault.item()


def test_observations_may_have_gaps_but_not_be_of_another_region(cmip, write, diagnosed):
    cmip(values=banded, **ONE, **GLOBE)
    belt = {"path": write("belt.nc", banded, lat=LAT[abs(LAT) < 60], lon=LON)}
    north = (np.sin(np.pi / 3) - 0.5) / (2 * np.sin(np.pi / 3))
    for source in (None, belt):
        assert diagnosed(source, [belt], **YEAR).value.item() == pytest.approx(280 + 4 * north)
    europe = {"path": write("europe.nc", banded, **EUROPE)}
    assert "of the globe" in diagnosed(europe, [europe], **YEAR).fault.item()


@pytest.mark.parametrize("gap", [False, True])
def test_the_land_of_coastal_cells_counts_under_a_mask(gap, cmip, write, diagnosed):
    """The north is 20% land and a quarter of the globe; the south is all land and another."""
    land = 20.0 * (LAT[:, None] > 30) + 100 * (LAT[:, None] < -30)
    mask = {"land_fraction": write("land.nc", land, variable="sftlf", months=0, **GLOBE)}
    cmip(values=banded, **ONE, **GLOBE)
    seen = write("obs.nc", lambda *at: np.where(gap & (at[2] < 90), FILL, banded(*at)), **GLOBE)
    product = {"path": seen} | mask
    for source in (mask, product):
        run = diagnosed(source, [product], surface="land", resolution=30, **YEAR)
        assert run.value.item() == pytest.approx(280 + 4 * 20 / 120)
        assert ("observed 75% of its region" in run.note.item()) == gap


def test_the_open_sea_and_the_inland_agree_with_a_published_mask(mirror):
    (path,) = mirror.glob("SantanderMetGroup/**/land_sea_mask_025degree_binary.nc4")
    with netCDF4.Dataset(path) as file:
        lat, lon = np.meshgrid(file["lat"][::4], file["lon"][::4], indexing="ij")
        land = file["sftlf"][0, ::4, ::4]
    for box in OPEN_SEA:
        assert land[within((box,), lat, lon)].mean() < 0.02, box
    for box in INLAND:
        assert land[within((box,), lat, lon)].mean() > 0.95, box
