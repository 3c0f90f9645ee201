"""`climweigh series` on real files, against values computed independently with xarray and NumPy."""

import pytest
import xarray as xr

OPTIONS = {
    "domain_mean": [],
    "mean_lat_ge_60": ["--lat", 60, 90],
    "nh_extent_km2": ["--lat", 0, 90, "--measure", "extent"],
    "nh_area_km2": ["--lat", 0, 90, "--measure", "area"],
    "first_step": ["--season", "monthly"],
    "first_september": ["--season", "SEP"],
    "first_full_year_plain": ["--months", "equal"],
    "first_full_year_day_weighted": [],
    "iitm_ta": ["--level", 100000],
    "hadgem2_rcp85": ["--overlap", "first"],
    "mpi_tos": ["--halo", "keep"],  # the reference counts two repeated columns twice: see below
}
TOLERANCE = {"km2": {"rel": 1e-4}, "Pa": {"abs": 0.2}}


@pytest.fixture(scope="module")
def cases(reference):
    table = reference("netcdf_cases.csv")
    assert len(table) == 73
    return list(table.itertuples())


@pytest.mark.parametrize("row", range(73))
def test_matches_the_independent_value(row, cases, mirror, series):
    case = cases[row]
    options = [*OPTIONS[case.quantity], *OPTIONS[case.when], *OPTIONS.get(case.case, [])]
    files = [mirror / name for name in case.files.split(";")]
    values, _ = series(*files, "--variable", case.variable, *options)
    time, value = next(iter(values.items()))
    if case.case != "cru_absolute":
        assert int(time[:4]) == case.year
    value *= 1e6 if case.units == "km2" else 1
    assert value == pytest.approx(case.by_hand, **TOLERANCE.get(case.units, {"abs": 0.002}))


def test_a_real_unequal_overlap_is_refused(cases, mirror, refusal):
    files = next(case.files for case in cases if case.case == "hadgem2_rcp85").split(";")
    message = refusal(*(mirror / name for name in files), "--variable", "tas")
    assert "2099-12" in message
    assert message.count("tas_Amon_HadGEM2-ES_rcp85") == 2


def test_a_real_halo_is_dropped_by_default(cases, mirror, series, tmp_path):
    path = mirror / next(case.files for case in cases if case.case == "mpi_tos")
    ocean = xr.load_dataset(path, decode_times=False)
    assert ocean.isel(x=[0, 1]).equals(ocean.isel(x=[254, 255]))
    ocean.isel(x=slice(254)).to_netcdf(tmp_path / "cut.nc")
    options = ["--variable", "tos", "--season", "monthly", "--lat", 60, 90]
    values, notes = series(path, *options)
    assert values == pytest.approx(series(tmp_path / "cut.nc", *options, "--halo", "keep")[0])
    assert "440 repeated halo cells" in notes
