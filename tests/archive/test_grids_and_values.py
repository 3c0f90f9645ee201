"""Coordinates, areas, halos, fill values, units and regridding."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from climweigh.sources.archive.grid import HorizontalGrid
from climweigh.sources.archive.spatial import common_grid, spreader
from climweigh.sources.archive.sphere import in_box

LAT, LON = np.arange(-89.5, 90), np.arange(0.5, 360)
ICE = ["--variable", "siconc", "--season", "JAN", "--measure"]
JANUARY = ["--season", "JAN"]


def pattern(t, lat, lon):
    """Its mean over the sphere is 280 + 30 * 2 / 3."""
    lat, lon = np.radians(lat), np.radians(lon)
    return 280 + 30 * np.cos(lat) ** 2 + 5 * np.cos(lat) * np.sin(lon) + 3 * np.sin(lat) + 0 * t


def tilted(step=6, tilt=40):
    """A curvilinear global grid: a regular one with its poles moved."""

    def turn(lat, lon):
        lat, lon, angle = np.radians(lat), np.radians(lon), np.radians(tilt)
        x, y, z = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
        x, z = x * np.cos(angle) + z * np.sin(angle), z * np.cos(angle) - x * np.sin(angle)
        return np.degrees(np.arcsin(z.clip(-1, 1))), np.degrees(np.arctan2(y, x))

    south, west = np.meshgrid(np.arange(-90, 90, step), np.arange(0, 360, step), indexing="ij")
    lat, lon = turn(south + step / 2, west + step / 2)
    up, along = step * np.array([[0, 0, 1, 1], [0, 1, 1, 0]])
    return {"lat": lat, "lon": lon, "corners": turn(south[..., None] + up, west[..., None] + along)}


def reshaped(grid, change):
    corners = tuple(map(change, grid["corners"]))
    return {"lat": change(grid["lat"]), "lon": change(grid["lon"]), "corners": corners}


def rename(file):
    file.renameVariable("lat", "nav_lat")
    file["nav_lat"].delncattr("units")
    file.renameVariable("lat_bnds", "nav_lat_bnds")
    file.createVariable("height", "f8")[...] = 2


def transpose(file):
    file.renameVariable("tas", "old")
    turned = file.createVariable("tas", "f8", ("lon", "time", "lat"))
    turned[:], turned.units = np.transpose(file["old"][:], (2, 0, 1)), "K"


GRIDS = {
    "plain": {"lat": LAT, "lon": LON},
    "descending": {"lat": LAT[::-1], "lon": LON[::-1]},
    "from -180": {"lat": LAT, "lon": LON - 180},
    "from -300": {"lat": LAT, "lon": np.arange(512) * 360 / 512 - 300},
    "wrapped": {"lat": LAT, "lon": np.roll(LON, 50)},
    "repeated column": {"lat": LAT, "lon": np.arange(361)},
    "transposed": {"lat": LAT, "lon": LON, "edit": transpose},
    "Gaussian": {"lat": np.degrees(np.arcsin(np.polynomial.legendre.leggauss(96)[0])), "lon": LON},
    "curvilinear": tilted(2) | {"edit": rename},
    "unstructured": reshaped(tilted(2), lambda a: a.reshape(-1, *a.shape[2:])),
}


@pytest.mark.parametrize("grid", GRIDS)
def test_every_grid_gives_one_answer(grid, write, series, diagnosed):
    path = write("a.nc", pattern, months=1, **GRIDS[grid])
    mean = series(path, *JANUARY)[0]["2000"]
    assert mean == pytest.approx(300, abs=0.004)
    field = diagnosed({"path": path}, period=(2000, 2000), season="JAN", cells=True, resolution=5)
    assert field.value[0].weighted(field.area).mean() == pytest.approx(mean, abs=0.003)
    np.testing.assert_allclose(field.value[0], pattern(0, field.lat, field.lon), atol=0.15)


def test_regridding_shares_cells_by_their_overlap(write, diagnosed):
    path = write("a.nc", [[280.0, 286, 292]] * 2, lat=[-45, 45], lon=[60, 180, 300])
    field = diagnosed({"path": path}, period=(2000, 2000), cells=True, resolution=90, lat=(0, 90))
    np.testing.assert_allclose(field.value[0], [288, 292, 280, 284])
    assert field.cell.values.tolist() == [4, 5, 6, 7]
    assert field.west.values.tolist() == [-180, -90, 0, 90]


@settings(max_examples=12)
@given(st.sampled_from([3, 6, 10]), st.integers(0, 90), st.sampled_from([2.5, 5, 20]))
def test_regridding_keeps_totals(step, tilt, resolution):
    cells = reshaped(tilted(2 * step, tilt), lambda a: a.reshape(-1, *a.shape[2:]))
    grid = HorizontalGrid(cells["lat"].shape, **cells)
    spread = spreader(grid, grid.area > 0, resolution)(grid.area)
    assert spread.sum() == pytest.approx(5.1006e14, rel=1e-4)
    assert np.median(np.abs(spread / common_grid(resolution).area - 1)) < 0.02


def test_files_in_another_order_of_cells_join_but_shifted_ones_do_not(write, series, refusal):
    lat, lon = LAT[5::10], LON[::10]
    first = write("a.nc", pattern, lat=lat, lon=lon)
    turned = write("b.nc", pattern, lat=lat[::-1] + 5e-5, lon=lon - 180, start=(2001, 1))
    values, _ = series(first, turned, "--lat", 0, 60, "--lon", 10, 100)
    assert values["2001"] == pytest.approx(values["2000"], abs=1e-4)
    shifted = write("c.nc", pattern, lat=lat, lon=lon + 5, start=(2001, 1))
    assert "different grids" in refusal(first, shifted)


def test_boxes_cross_meridians_and_share_no_cell():
    def count(*lon):
        return in_box(np.zeros(360), np.arange(360.0), None, lon).sum()

    assert (count(-10, 40), count(350, 40), count(170, -170), count(0, 360)) == (50, 50, 20, 360)
    assert count(0, 40) + count(40, 90) == count(0, 90)
    halves = [in_box(np.arange(-90.0, 91), np.zeros(181), lat, None) for lat in ((-90, 0), (0, 90))]
    assert (halves[0] ^ halves[1]).all()


def test_senseless_options_are_refused(write, refusal):
    path = write("a.nc")
    assert "no cell with its centre in 1°N–2°N" in refusal(path, "--lat", 1, 2)
    assert "[south, north]" in refusal(path, "--lat", 60, 0)
    assert "no season" in refusal(path, "--season", "XYZ")
    assert "Did you mean 'tas'" in refusal(path, "--variable", "tass")
    assert "needs a concentration" in refusal(path, "--measure", "area")
    assert "no pressure level" in refusal(path, "--level", 50000)


def test_ice_north_of_70(write, series):
    def wrapped_bounds(file):
        file.createVariable("lon_bnds", "f8", ("lon", "bnds"))[:] = np.c_[LON - 1, LON] % 360

    shared = {"variable": "siconc", "lat": LAT, "lon": LON - 0.5, "months": 1}
    half = write("a.nc", lambda t, lat, lon: 50 * (lat > 70), edit=wrapped_bounds, **shared)
    fraction = write("b.nc", lambda t, lat, lon: 1.0 * (lat > 70), units="1", **shared)
    expected = [(half, "extent", 15.380), (half, "area", 7.690), (fraction, "area", 15.380)]
    for path, measure, value in expected:
        assert series(path, *ICE, measure)[0]["2000"] == pytest.approx(value, abs=5e-4)
    everywhere = write("c.nc", 15.0, dtype="f4", **shared)
    assert series(everywhere, *ICE, "extent")[0]["2000"] == pytest.approx(510.06, abs=0.01)


def test_a_curvilinear_grid_needs_corners_or_areas(write, series, refusal):
    grid = {"lat": tilted(30)["lat"], "lon": tilted(30)["lon"]}
    path = write("a.nc", 100.0, variable="siconc", **grid)
    assert "needs areacello" in refusal(path, *ICE, "area")
    areas = write("areas.nc", 1e6, variable="areacello", units="km2", months=0, **grid)
    assert series(path, *ICE, "area", "--areas", areas)[0] == {"2000": 72}
    other = write("other.nc", 1e6, variable="areacello", months=0)
    message = refusal(path, *ICE, "area", "--areas", other)
    assert "6 x 6" in message
    assert "6 x 12" in message


def test_areas_and_land_come_from_any_run_of_the_model(cmip, diagnosed):
    grid, box = {"lat": [0, 10], "lon": [0, 10]}, {"lat": (-5, 15), "lon": (-5, 15)}
    cmip(values=[[280.0, 290], [300, 310]], **grid)
    fixed = {"years": None, "table": "fx", "experiment": "piControl", "member": "r2i1p1f1", **grid}
    cmip(values=[[1, 1], [0, 2]], variable="areacella", **fixed)
    cmip(values=[[100, 50], [0, 0]], variable="sftlf", **fixed)
    for surface, expected in {"all": 297.5, "land": 425 / 1.5, "sea": 765 / 2.5}.items():
        assert diagnosed(period=(2000, 2001), surface=surface, **box).value == pytest.approx(
            expected
        )


def test_global_areas_that_do_not_sum_to_the_globe_give_way_to_bounds(cmip, diagnosed):
    cmip(values=lambda t, lat, lon: 280 + 10 * (lat > 30))
    cmip(values=1e10, variable="areacella", years=None, table="fx")
    run = diagnosed(period=(2000, 2001))
    assert run.value == pytest.approx(282.5)
    assert "repaired: areas taken from the cells' bounds" in run.note.item()


@pytest.mark.parametrize("masked", [None, np.s_[:, -2:], np.s_[:, :2]])
def test_halos_change_nothing(masked, write, diagnosed):
    def with_halo(array):
        wide = np.concatenate([array, array[:, :2]], axis=1)
        return np.concatenate([wide, wide[-1:, ::-1]])

    grid, values = tilted(30), np.random.default_rng(0).uniform(0, 100, (6, 12))
    padded = with_halo(values)
    if masked:
        padded[masked] = 1e20
    plain = write("a.nc", values, variable="siconc", **grid)
    halo = write("b.nc", padded, variable="siconc", **reshaped(grid, with_halo))
    for measure in ("mean", "extent"):
        one, other = (
            diagnosed({"path": path}, variable="siconc", measure=measure, period=(2000, 2000))
            for path in (plain, halo)
        )
        assert other.value.item() == pytest.approx(one.value.item(), rel=1e-12)
        assert (one.note.item(), other.note.item()) == (
            "",
            "repaired: 26 repeated halo cells dropped",
        )


def test_cells_that_meet_at_a_pole_are_kept_and_those_without_a_place_are_not(write, series):
    grid = tilted(30, 0)
    grid["lat"][-1], grid["lat"][0, 0] = 90, 1e30
    values = np.full((6, 12), 280.0)
    values[-1, 1:], values[0, 0] = 292, 399
    path = write("a.nc", values, **grid)
    assert series(path, "--lat", 80, 90) == ({"2000": pytest.approx(291)}, "")
    assert series(path, "--lat", -90, 0)[0] == {"2000": pytest.approx(280)}


@pytest.mark.parametrize("fill", [1e20, -1e30, 1e33, 9.97e36, np.nan, -999, 0])
def test_unflagged_fill_values_are_masked_and_counted(fill, write, series):
    def holed(value):
        return lambda t, lat, lon: np.where(lat > 60, value, pattern(t, lat, lon))

    flagged, held = series(write("a.nc", holed(1e20), dtype="f4"))
    unflagged, notes = series(write("b.nc", holed(fill), dtype="f4", fill=False))
    assert unflagged == flagged
    assert held == "note: the values cover 93% of the globe, within 75°S–45°N\n"
    assert "72 unflagged fill values" in notes


def test_minus_999_counts_where_it_is_possible(write, series):
    assert (
        series(write("a.nc", -999.0, variable="x", units="m"), "--variable", "x")[0]["2000"] == -999
    )


def test_land_in_an_ocean_field_is_masked_by_its_areas_or_reported(cmip, diagnosed):
    cmip(values=lambda t, lat, lon: 10.0 * (lon > 100), variable="tos", table="Omon")
    assert "may be land" in diagnosed(variable="tos", period=(2000, 2001)).note.item()
    cmip(values=[1e20] * 2 + [1e12] * 4, variable="areacello", table="Ofx", years=None)
    run = diagnosed(variable="tos", period=(2000, 2001))
    assert (run.value.item(), run.note.item()) == (pytest.approx(283.15), "")


def test_missing_ice_is_not_ice_free(write, series):
    values = np.array([1e20, 0, 0.5, 90]).reshape(-1, 1, 1)
    path = write("a.nc", values, variable="siconc", months=4)
    assert np.isnan(series(path, *ICE, "extent")[0]["2000"])
    for month in ("FEB", "MAR"):
        assert series(path, *ICE, "extent", "--season", month)[0] == {"2000": 0}


def test_celsius_and_kelvin_agree(cmip, diagnosed, series):
    cmip("A", values=lambda t, lat, lon: 273.15 + t / 100)
    path = cmip("B", values=lambda t, lat, lon: t / 100, units="degC")
    np.testing.assert_allclose(diagnosed(period=(2000, 2000)).value, 293.155, atol=1e-4)
    np.testing.assert_allclose(diagnosed(statistic="trend", period=(2000, 2009)).value, 0.1)
    assert series(path)[0]["2000"] == pytest.approx(20.005, abs=1e-4)


def test_one_mislabelled_file_is_refused_or_repaired_by_name(cmip, diagnosed):
    cmip(years=(2000, 2000), values=16.85, variable="tos")
    wrong = cmip(years=(2001, 2001), values=290.0, variable="tos")
    fault = diagnosed(variable="tos", period=(2000, 2001)).fault.item()
    assert str(wrong) in fault
    assert "look like kelvin" in fault
    run = diagnosed({"units": {"tos_*_2001*": "K"}}, variable="tos", period=(2000, 2001))
    assert run.value == pytest.approx(290)
    assert "repaired: " in run.note.item()


@pytest.mark.parametrize(
    ("variable", "units", "value", "words"),
    [
        ("siconc", "%", 0.9, "values look like fractions"),
        ("siconc", "1", 90.0, "values look like percentages"),
        ("pr", "kg m-2 s-1", 3.0, "look like mm/day"),
        ("pr", "mm/day", 3e-5, "not 1 to 6"),
        ("tas", "", 288.0, "has no units"),
        ("tas", "furlongs", 288.0, "'furlongs'"),
    ],
)
def test_wrong_units_are_refused(variable, units, value, words, write, refusal):
    path = write("a.nc", value, variable=variable, units=units)
    assert words in refusal(path, "--variable", variable)


def test_a_second_file_in_celsius_labelled_kelvin_is_refused(write, refusal):
    assert "b.nc look like" in refusal(write("a.nc"), write("b.nc", 15.0, start=(2001, 1)))


def test_a_level_is_chosen_in_pascals(write, series, refusal):
    def levels(file):
        file.createDimension("plev", 2)
        axis = file.createVariable("plev", "f4", "plev")
        axis[:], axis.units = [850, 500], "hPa"
        air = file.createVariable("ta", "f4", ("time", "plev", "lat", "lon"))
        air[:, 0], air[:, 1], air.units = 280, 250, "K"

    path = write("a.nc", edit=levels)
    assert series(path, "--variable", "ta", "--level", 50000)[0] == {"2000": 250}
    assert "85000, 50000 Pa" in refusal(path, "--variable", "ta")


def test_single_precision_is_summed_in_double(write, series):
    values = np.random.default_rng(0).normal(288, 1, (12, 180, 360)).astype("f4")
    weights = np.broadcast_to(np.cos(np.radians(LAT))[:, None], values.shape)
    path = write("a.nc", values, dtype="f4", lat=LAT, lon=LON, calendar="360_day")
    expected = np.average(values.astype(float), weights=weights)
    assert series(path)[0]["2000"] == pytest.approx(expected, rel=1e-9)
