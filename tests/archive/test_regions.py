"""Means over named regions and over the user's polygons, on every kind of grid."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pyproj
import pytest
import shapefile
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.cli import main
from climweigh.sources import polygons
from climweigh.sources.archive import sphere
from climweigh.sources.archive.field import StoredField
from climweigh.sources.archive.grid import HorizontalGrid
from climweigh.sources.archive.overlap import overlaps
from climweigh.sources.archive.spatial import common_grid
from climweigh.sources.regions import Region, regions_of
from climweigh.sources.selection import Selection

YEAR = {"period": (2000, 2000)}
FINE = {"lat": np.arange(-87.5, 90, 5), "lon": np.arange(2.5, 360, 5)}
ONE_YEAR = {"years": (2000, 2000)}


def box(west, south, east, north):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def sin(degrees):
    return np.sin(np.radians(degrees))


def region(*rings):
    shape, _ = polygons.Projection("", None).place([[np.array(ring, float) for ring in rings]])
    return Region("", shape)


@pytest.fixture
def geojson(tmp_path):
    """Writes features, given by name as lists of rings, and returns the key `regions`."""

    def write(top=None, **features):
        entries = [
            {
                "type": "Feature",
                "properties": {"NAME": name, "rank": number},
                "geometry": {"type": "Polygon", "coordinates": rings},
            }
            for number, (name, rings) in enumerate(features.items())
        ]
        content = {"type": "FeatureCollection", "features": entries} | (top or {})
        (tmp_path / "own.geojson").write_text(json.dumps(content))
        return {"file": tmp_path / "own.geojson"}

    return write


def by_column(t, lat, lon):
    """280 K in the cells from 0 to 60°E, 281 K in the next, and so on."""
    return 280 + lon // 60


@pytest.mark.parametrize(
    ("rings", "expected"),
    [
        ([box(40, 0, 70, 10)], 280 + 1 / 3),
        ([box(-30, -80, 10, 80)], (3 * 285 + 280) / 4),
        ([box(170, 0, 210, 10)], 282.75),
        ([box(170, 0, -150, 10)], 282.75),
        ([box(-180, 70, 180, 90)], 282.5),
        ([[[0, -70], [80, -70], [160, -70], [-120, -70], [-60, -70]]], 282.5),
        ([box(30, -30, 90, 30), box(40, -30, 60, 0)], 280 + 30 / 50),
    ],
)
def test_cells_count_by_their_share_inside(rings, expected, cmip, diagnosed, geojson):
    cmip(values=by_column, **ONE_YEAR)
    assert diagnosed(regions=geojson(a=rings), **YEAR).value.item() == pytest.approx(expected)


def test_a_slanting_edge_encloses_its_true_area():
    # The integral of (1 - lat / 60°) cos(lat) is (1 - cos 60°) / 60°, and the base is 60° long.
    assert region([[0, 0], [60, 0], [0, 60]]).area == pytest.approx(0.5 * sphere.RADIUS**2, 1e-5)


def test_several_regions_are_their_union_or_each_apart(cmip, diagnosed, geojson):
    cmip(values=by_column, **ONE_YEAR)
    regions = geojson(a=[box(0, 0, 80, 30)], b=[box(60, 0, 120, 30)], c=[box(121, 1, 122, 2)])
    union = diagnosed(regions=regions | {"where": {"rank": [0, 1]}}, **YEAR)
    assert union.value.item() == pytest.approx(280.5)  # the overlap counts once
    assert "smaller" not in union.note.item()
    apart = diagnosed(regions=regions, cells=True, season="monthly", **YEAR)
    assert apart.cell.values.tolist() == ["a", "b", "c"]
    assert_allclose(apart.value.sel(month=3)[0], [280.25, 281, 282])
    assert apart.area[1] == pytest.approx(sphere.SPHERE / 24 / 1e12)
    assert "c: smaller than one cell" in apart.note.item()
    cut = diagnosed(regions=regions | {"where": {"NAME": "a"}}, lon=(50, 100), **YEAR)
    assert cut.value.item() == pytest.approx(280 + 2 / 3)


def tilted_grid(*, corners):
    """A global grid of 5 degrees about another pole, so that the true poles lie inside cells."""
    grid = common_grid(5)
    nodes = np.meshgrid(np.linspace(-90, 90, 37), np.linspace(-180, 180, 73), indexing="ij")

    def tilt(lat, lon):
        x, y, z = np.moveaxis(sphere.unit_vectors(lat, lon + 1), -1, 0)
        x, z = 0.6 * x + 0.8 * z, 0.6 * z - 0.8 * x
        return np.degrees(np.arcsin(z)), np.degrees(np.arctan2(y, x))

    around = tuple(sphere.around_cells(one).reshape(-1, 4) for one in tilt(*nodes))
    tilted = HorizontalGrid((36 * 72,), *tilt(grid.lat, grid.lon), corners=around, origin="made")
    return (
        tilted if corners else HorizontalGrid(tilted.shape, tilted.lat, tilted.lon)
    ), tilted.area


GRIDS = [(common_grid(5), common_grid(5).area), *(tilted_grid(corners=c) for c in (True, False))]


@given(st.integers(-180, 180), st.integers(10, 170), st.integers(-95, 75), st.integers(15, 60))
def test_the_shares_add_up_to_the_area_and_the_middle_of_a_box(west, width, south, height):
    south, north = max(south, -90), min(south + height, 90)
    shape = region(box(west, south, west + width, north))
    for grid, area in GRIDS:
        (found,) = overlaps(grid, area, [shape])
        weights = area[found.cells] * found.share
        true = sphere.RADIUS**2 * np.radians(width) * (sin(north) - sin(south))
        assert weights.sum() == pytest.approx(true, rel=1e-9 if grid.edges else 2e-3)
        middle = weights @ sin(grid.lat[found.cells]) / weights.sum()
        assert middle == pytest.approx((sin(north) + sin(south)) / 2, abs=0.02)


@given(st.integers(0, 1000))
def test_rows_and_columns_give_the_shares_that_clipping_gives(seed):
    import shapely

    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    star = rng.uniform(5, 30, (9, 1)) * np.c_[np.cos(angles), np.sin(angles)]
    centre = np.array([rng.uniform(-180, 180), rng.uniform(-55, 55)])
    shape, grid = region(centre + star, centre + star / 10), common_grid(15)
    cells = shapely.box(grid.lon - 7.5, sin(grid.lat - 7.5), grid.lon + 7.5, sin(grid.lat + 7.5))
    clipped = shapely.area(shapely.intersection(cells, shape.shape)) / shapely.area(cells)
    assert_allclose(overlaps(grid, grid.area, [shape])[0].of_all(len(cells)), clipped, atol=1e-8)


def test_a_tiny_region_takes_the_value_of_its_unstructured_cell(cmip, diagnosed, geojson):
    grid = GRIDS[1][0]
    cell = np.hypot(grid.lat - 40, grid.lon - 179).argmin()
    values = np.where(np.arange(len(grid.lat)) == cell, 290.0, 280.0)
    cmip(values=values, lat=grid.lat, lon=grid.lon, corners=grid.corners, **ONE_YEAR)
    lat, lon = grid.lat[cell], grid.lon[cell]
    found = diagnosed(regions=geojson(a=[box(lon, lat, lon + 0.01, lat + 0.01)]), **YEAR)
    assert found.value.item() == pytest.approx(290)
    assert "smaller than one cell" in found.note.item()


@pytest.mark.parametrize("zipped", [False, True])
def test_a_shapefile_about_the_pole_in_its_own_projection(zipped, tmp_path, cmip, diagnosed):
    cmip(values=lambda t, lat, lon: 250 + 10 * (lon < 90), **FINE, **ONE_YEAR)
    with shapefile.Writer(tmp_path / "caps") as file:
        file.field("title", "C")
        file.poly([box(-1e6, -1e6, 1e6, 1e6)[::-1]])
        file.record("Cap")
    regions = {"file": tmp_path / "caps.shp", "name": "title"}
    with pytest.raises(cw.ClimweighError, match=r"beyond the globe.*`crs`"):
        diagnosed(regions=regions, **YEAR)
    equal_area = pyproj.CRS("+proj=laea +lat_0=90 +R=6371000")
    (tmp_path / "caps.prj").write_text(equal_area.to_wkt("WKT1_ESRI"))
    assert {path.suffix for path in Selection(regions=regions).paths()} == {".shp", ".dbf", ".prj"}
    if zipped:
        with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
            for path in tmp_path.glob("caps.*"):
                archive.write(path, f"folder/{path.name}")
        regions["file"] = tmp_path / "all.zip"
    found = diagnosed(regions=regions, cells=True, **YEAR).sel(cell="Cap")
    assert (found.value.item(), found.area.item()) == pytest.approx((252.5, 4), rel=1e-4)


def test_geojson_in_a_declared_projection(cmip, diagnosed, geojson):
    cmip(values=by_column, **ONE_YEAR)
    metres = 6378137 * np.pi / 180  # in a degree of longitude, on the web's Mercator map
    crs = {"crs": {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::3857"}}}
    regions = geojson(crs, a=[box(40 * metres, 0, 70 * metres, 2e6)])
    assert diagnosed(regions=regions, **YEAR).value.item() == pytest.approx(280 + 1 / 3)


@pytest.mark.parametrize(
    ("ring", "keys", "words"),
    [
        ([[0, 0], [10, 10], [10, 0], [0, 10]], {}, r"feature 1 \('a'\) crosses itself at \(5 5\)"),
        ([[0, 0], [10, 0], [20, 0]], {}, "encloses no area"),
        ([[0, 0], [10, 0]], {}, "without three sound points"),
        ([[0, 0], [1, "x"], [2, 2]], {}, r"no lists of \[x, y\]"),
        (box(0, 100, 10, 120), {}, r"must be \[longitude, latitude\]"),
        (box(120, 0, -80, 10), {}, "either way round the globe"),
        (box(-179, -60, 179, 60), {}, "either way round the globe"),
        (box(0, 0, 9, 9), {"where": {"NAME": "b"}}, "no feature with NAME 'b'"),
        (box(0, 0, 9, 9), {"where": {"NAM": "a"}}, "have no 'NAM'. Did you mean 'NAME'"),
        (box(0, 0, 9, 9), {"crs": "EPSG:0"}, "projection 'EPSG:0' is unknown"),
    ],
)
def test_a_bad_polygon_gets_one_message(ring, keys, words, cmip, diagnosed, geojson):
    cmip(**ONE_YEAR)
    with pytest.raises(cw.ClimweighError, match=words):
        diagnosed(regions=geojson(a=[ring]) | keys, **YEAR)


@pytest.mark.parametrize("name", ["a.geojson", "a.zip", "a.shp"])
def test_a_file_that_holds_no_polygons(name, tmp_path):
    for path in (name, "a.dbf"):
        (tmp_path / path).write_text("nothing")
    with pytest.raises(cw.ClimweighError, match="cannot be read as GeoJSON or as a shapefile"):
        regions_of(Selection(regions={"file": tmp_path / name}))


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("regions.MOST_VERTICES", "limit of 1 vertices"),
        ("regions.MOST_REGIONS", "at most 1 can be kept apart"),
        ("polygons.LARGEST_FILE", "the limit for polygons"),
    ],
)
def test_the_limits(limit, words, geojson, monkeypatch):
    monkeypatch.setattr(f"climweigh.sources.{limit}", 1)
    regions = geojson(a=[box(0, 0, 9, 9)], b=[box(9, 9, 20, 20)])
    with pytest.raises(cw.ClimweighError, match=words):
        regions_of(Selection(regions=regions, cells=True))


def test_a_model_must_cover_a_region_and_a_product_is_blank_beyond(cmip, write, diagnosed, geojson):
    part = {"lat": np.arange(2.5, 30, 5), "lon": np.arange(2.5, 30, 5)}
    cmip("Cut", **part, **ONE_YEAR)
    cmip("Holed", values=lambda t, lat, lon: np.where(lon > 30, 1e20, 288), **FINE, **ONE_YEAR)
    regions = geojson(inside=[box(5, 5, 20, 20)], half=[box(10, 5, 50, 20)])
    assert not any(diagnosed(regions=regions | {"where": {"rank": 0}}, **YEAR).fault.values)
    cut, holed = diagnosed(regions=regions, cells=True, **YEAR).fault.values
    assert "covers 50% of half" in cut
    assert "has values for 50% of half" in holed
    product = diagnosed({"path": write("obs.nc", **part)}, regions=regions, cells=True, **YEAR)
    assert_allclose(product.value, [[288, np.nan]])
    assert "no value for half" in product.note.item()


@pytest.mark.parametrize("cells", [False, True])
def test_models_are_averaged_where_a_region_is_observed(cells, cmip, write, diagnosed, geojson):
    cmip(values=by_column, **FINE, **ONE_YEAR)
    gaps = write("obs.nc", lambda t, lat, lon: np.where(lon > 70, 1e20, 288), **FINE)
    regions = geojson(a=[box(41, 0, 80, 10)])
    found = diagnosed(masks=[{"path": gaps}], regions=regions, cells=cells, **YEAR)
    assert found.value.item() == pytest.approx(280 + 10 / 29)
    assert "observed 74% of its region" in found.note.item()


def test_many_diagnostics_of_regions_read_a_file_once(cmip, tmp_path, geojson, monkeypatch):
    for number, model in enumerate("ABCDE"):
        cmip(model, values=280 + number**2, **ONE_YEAR)
    regions, reads, blocks = (
        geojson(a=[box(0, 0, 9, 9)], b=[box(9, 9, 70, 20)]),
        [],
        StoredField.blocks,
    )
    monkeypatch.setattr(StoredField, "blocks", lambda *args: reads.append(1) or blocks(*args))
    mean = {"statistic": "mean", **YEAR}
    diagnostics = {name: mean | {"regions": regions | {"where": {"NAME": name}}} for name in "ab"}
    diagnostics["both"] = mean | {"regions": regions, "cells": True}
    analysis = {"ensemble": "own", "target": "both", "predictors": ["a", "b"]}
    analysis["observed"] = {name: {"value": 282, "sd": 1} for name in "ab"}
    content = {"ensembles": {"own": {"archive": tmp_path / "archive"}}, "diagnostics": diagnostics}
    study = cw.Study(content | {"analyses": {"main": analysis}})
    study.data(study.variants["main"][0])
    assert len(reads) == 5


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["med", "Northern Europe", "MEDITERRANEAN", "s.e.asia"], ["MED", "NEU", "SEA"]),
        (["spain", "ESP", "es", "724"], ["Spain"]),
        (["FRA", "fr", "NOR", "no", "Kosovo", "CYP"], ["France", "Norway", "Kosovo", "Cyprus"]),
        (
            ["SAU", "SA", "South Africa", "NZL"],
            ["SAU", "Saudi Arabia", "South Africa", "New Zealand"],
        ),
        (["Cote d'Ivoire", "United States"], ["Ivory Coast", "United States of America"]),
    ],
)
def test_names(names, expected, mirror):
    assert [one.name for one in regions_of(Selection(regions=names))] == expected


def test_groups_and_the_areas_of_countries(mirror):
    groups = ["ar6", "AR6 land", "AR6-ocean"]
    assert [len(regions_of(Selection(regions=one))) for one in groups] == [58, 46, 15]
    found = regions_of(Selection(regions=["Spain", "Russia"]))
    assert_allclose([one.area / 1e12 for one in found], [0.506, 17.1], rtol=0.02)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Spian", "Did you mean 'Spain'"),
        ("-99", "named '-99'"),
        ("Madagascar", "MG for the country"),
    ],
)
def test_an_unknown_region(name, words, mirror, write, refusal):
    assert words in refusal(write("a.nc"), f"--regions={name}")


@pytest.mark.parametrize(
    ("file", "variable", "column", "offset", "tolerance"),
    [
        ("precip", "precip", "gpcp_pr_mm_day", 0, 0.02),
        ("air.2m", "air", "ncep2_tas_degC", 273.15, 0.05),
    ],
)
def test_real_climatologies(file, variable, column, offset, tolerance, mirror, reference, capsys):
    expected = reference("ar6_regions_observed.csv").set_index("region")
    # The table's lattice of 0.1° misplaces the edges of Gaussian rows, which shows on Antarctica's
    # steep coast: it has -27.784. This is the same sum with rows 0.01° apart.
    expected.loc["EAN", "ncep2_tas_degC"] = -27.843
    (path,) = mirror.glob(f"KNR8070/*/*/data/{file}.mon.ltm.1991-2020.nc")
    assert not main(
        ["series", str(path), "--variable", variable, "--regions", "AR6", "--cells", "--csv"]
    )
    header, row = (line.split(",")[1:] for line in capsys.readouterr().out.splitlines())
    found = pd.Series(row, header).astype(float) - offset
    assert_allclose(found[expected.index], expected[column], atol=tolerance)
    name = "tas" if offset else "pr"
    product = cw.source(path=path, variables={name: variable})
    mean = cw.diagnose(
        product, variable=name, statistic="mean", period=(1991, 2020), regions="AR6", cells=True
    )
    assert_allclose(mean[0] - offset, expected[column], atol=tolerance)
    assert_allclose(mean.area, expected.area_1e6km2, rtol=0.005)


def test_series_of_a_file_of_polygons(write, series, geojson):
    regions = geojson(a=[box(40, 0, 70, 10)], b=[box(200, 0, 210, 10)])
    found, _ = series(write("a.nc", by_column), "--regions", regions["file"], "--where", "NAME=a")
    assert found == pytest.approx({"2000": 280 + 1 / 3})


def test_the_pinned_mask_stands_in_for_sftlf(mirror, cmip, diagnosed):
    """Two thirds of the world's land lie north of the equator."""
    tilted = GRIDS[1][0]
    cmip("A", values=lambda t, lat, lon: 280 + (lat > 0), **ONE_YEAR)
    cmip(
        "B",
        values=280 + (tilted.lat > 0),
        lat=tilted.lat,
        lon=tilted.lon,
        corners=tilted.corners,
        **ONE_YEAR,
    )
    land = diagnosed(surface="land", **YEAR)
    assert_allclose(land.value, 280.675, atol=0.01)
    assert all("pinned 0.25° mask" in note for note in land.note.values)


def test_polygons_libraries_load_only_for_regions(write):
    code = "import sys; from climweigh.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", code, "series", write("a.nc"), "--variable", "tas"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in loaded
    assert not {"shapely", "pyproj", "shapefile"} & set(loaded)
