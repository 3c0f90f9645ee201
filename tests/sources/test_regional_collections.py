"""The Atlas's land and rain, and the observed records to 2025."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.sources.region_names import ar6_regions
from climweigh.sources.selection import Selection

RAIN = {"variable": "pr", "surface": "land"}
RECORDS = {
    "hadcrut5-2025": ("HadCRUT5", 1850),
    "gistemp-2025": ("GISTEMPv4", 1880),
    "noaaglobaltemp-2025": ("NOAAGlobalTempv6", 1850),
    "berkeley-2025": ("Berkeley-HighRes", 1850),
    "kadow-2025": ("Kadow2026", 1850),
}


@pytest.mark.parametrize("name", RECORDS)
def test_records_to_2025(name, reference):
    product, first = RECORDS[name]
    expected = reference("observed_global_2025.csv").set_index("product").loc[product]
    source = cw.source(collection=name)
    series = source.series(Selection())
    assert series.year.values[[0, -1]].tolist() == [first, 2025]
    assert ("2026 dropped" in series.note.item()) == (expected["last"] == 2026)
    assert series.sel(year=2025).item() == pytest.approx(expected.anomaly_2025_from_1961_1990, 1e-4)
    trend = cw.diagnose(source, statistic="trend", period=(1981, 2025))
    assert trend.item() == pytest.approx(expected.trend_1981_2025, 1e-4)


def test_land_temperature(reference):
    expected = reference("atlas_land_ssp245_runs.csv")
    source = cw.source(
        collection="cmip6-regions", scenario="ssp245", models=sorted({*expected.model})
    )
    keys = {"surface": "land", "months": "equal", "statistic": "mean", "period": (1991, 2020)}
    apart = cw.diagnose(source, regions=["mediterranean", "South Asia"], cells=True, **keys)
    found = [apart.sel(run=f"{r.model} {r.member}", cell=r.region) for r in expected.itertuples()]
    assert_allclose(np.array(found) - 273.15, expected.mean_1991_2020, atol=1e-4)
    # A union weights its regions by their land, of which the South Atlantic has none.
    union = cw.diagnose(source, regions=["MED", "SAO"], **keys)
    assert_allclose(union, apart.sel(cell="MED"))
    with pytest.raises(cw.ClimweighError, match="Spain lies in MED"):
        cw.diagnose(source, regions="Spain", **keys)


@pytest.mark.parametrize("scenario", ["ssp126", "ssp245", "ssp370", "ssp585"])
def test_each_scenario_has_land_temperature_in_an_archive_and_rain_in_few_requests(scenario):
    source = cw.source(collection="cmip6-regions", scenario=scenario)
    tas, rain = source.downloads(Selection(surface="land")), source.downloads(Selection(**RAIN))
    assert len(tas) >= 2 * 29
    assert all(one.sha256 and one.tarball for one in tas)
    assert 2 * 29 <= len(rain) <= 70


def test_what_is_held_only_over_land_says_so():
    source = cw.source(collection="cmip6-regions", scenario="ssp370")
    for variable in ("tas", "pr"):
        with pytest.raises(cw.ClimweighError, match="only for `surface: land`"):
            source.downloads(Selection(variable=variable))


@pytest.fixture
def rain_files(tmp_path, monkeypatch):
    """Fills a mirror with made-up files: 2 mm/day, but 1.5 in the Mediterranean from 2015."""
    monkeypatch.setenv("CLIMWEIGH_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("CLIMWEIGH_CACHE", str(tmp_path / "cache"))

    def write(source, units="mm/day"):
        for remote in source.downloads(Selection(**RAIN)):
            future = "_ssp" in remote.address
            names = [*ar6_regions(), "world"]
            special = {"EAO": "NA", "SAO": "NA", "MED": "1.5" if future else "2"}
            row = ",".join(special.get(name, "2") for name in names)
            years = range(2015, 2021) if future else range(2010, 2015)
            lines = [f"#Units: {units}", ",".join(f'"{name}"' for name in ["date", *names])]
            lines += [f'"{year}-{month:02}",{row}' for year in years for month in range(1, 13)]
            path = tmp_path / "mirror" / remote.address
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n".join(lines) + "\n")
        return source

    return write


def test_rain_in_files_of_the_atlas_layout(rain_files):
    models = rain_files(cw.source(collection="cmip6-regions", scenario="ssp245", models=["MIROC6"]))
    keys = {**RAIN, "statistic": "mean", "regions": "MED"}
    change = cw.diagnose(
        models, period=(2016, 2020), baseline=(2010, 2014), change="percent", **keys
    )
    assert change.sel(run="MIROC6 r1i1p1f1") == pytest.approx(-25)
    observed = cw.diagnose(rain_files(cw.source(collection="w5e5")), period=(2010, 2014), **keys)
    assert (observed.item(), observed.units) == (pytest.approx(2), "mm/day")


def test_a_file_without_a_checksum_is_refused_in_other_units(rain_files):
    source = rain_files(cw.source(collection="w5e5"), units="mm/month")
    with pytest.raises(cw.ClimweighError, match="does not have the expected content"):
        source.series(Selection(**RAIN))
