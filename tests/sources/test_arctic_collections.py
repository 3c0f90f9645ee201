"""The sea-ice and regional temperature collections."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from climweigh.core.errors import NotProvided
from climweigh.sources.collections import atlas
from climweigh.sources.collections.pinned import packaged_table
from climweigh.sources.settings import Collection


@pytest.mark.parametrize(
    ("name", "variable", "mean", "trend"),
    [
        ("uhh-osisaf", "siarea", 5.2415, -0.08343),
        ("uhh-nsidc-nt", "siarea", 4.7744, -0.07884),
        ("uhh-nsidc-bt", "siarea", 5.8614, -0.09167),
        ("nsidc-index", "siextent", 6.2768, -0.08925),
    ],
)
def test_observed_september_ice(mirror, name, variable, mean, trend):
    ice = Collection(collection=name).runs(variable).sel(month=9, year=slice(1980, 2013))[0]
    assert_allclose([ice.mean(), np.polyfit(ice.year, ice, 1)[0]], [mean, trend], atol=6e-5)


def test_extent_is_never_given_for_area():
    with pytest.raises(NotProvided, match="nsidc-index has no 'siarea'"):
        Collection(collection="nsidc-index").runs("siarea")


def test_the_regions_cover_the_globe():
    total = sum(float(row["area"]) for row in packaged_table("atlas_regions.csv"))
    assert total == pytest.approx(4 * np.pi * 6.371**2, abs=0.1)


@pytest.mark.parametrize(
    ("name", "scenario", "model"),
    [("cmip6-regions", "ssp245", "CESM2"), ("cmip5-regions", "rcp45", "CCSM4")],
)
def test_the_regions_average_to_the_files_own_world_mean(mirror, name, scenario, model):
    source = Collection(collection=name, scenario=scenario, models=[model])
    files = atlas.downloads(source, "tas", None)
    assert len(files) == 2
    world = pd.concat(pd.read_csv(mirror / file.address, comment="#").world for file in files)
    tas = source.runs("tas")
    tas = tas.isel(run=tas.model.values == model)
    ours = tas.weighted(tas.area).mean("cell").dropna("year").values.ravel()
    assert_allclose(ours - 273.15, world, atol=0.1)


def test_ice_and_regions_are_the_same_runs(mirror):
    chosen = {"scenario": "ssp585", "models": ["CESM2"]}
    ice, regions = (
        Collection(collection=name, **chosen)
        .runs("tas")
        .sel(run="CESM2 r4i1p1f1", year=slice(1950, 2099))
        for name in ("cmip6-ice", "cmip6-regions")
    )
    annual = regions.weighted(regions.area).mean(["cell", "month"])
    assert np.corrcoef(np.diff(ice), np.diff(annual))[0, 1] > 0.99


def test_without_a_scenario_the_ice_ends_with_the_historical_years(mirror):
    assert Collection(collection="cmip6-ice").runs("siarea").year[-1] == 2014


@pytest.mark.parametrize(
    ("first_line", "caveat"), [("#Stand-in: made up", True), ("#Dataset", False)]
)
def test_a_stand_in_is_known_by_its_first_line(tmp_path, monkeypatch, first_line, caveat):
    path = tmp_path / atlas.downloads(Collection(collection="w5e5"), "tas", None)[0].address
    path.parent.mkdir(parents=True)
    path.write_text(f'{first_line}\n"date","ARO","world"\n"1980-02",-20,14\n')
    monkeypatch.setenv("CLIMWEIGH_MIRROR", str(tmp_path))
    tas = Collection(collection="w5e5").runs("tas")
    assert ("a stand-in for W5E5" in tas.attrs.get("inputs", "")) == caveat
    assert tas.sel(year=1980, month=2, cell="ARO").item() == pytest.approx(253.15)
    assert tas.notnull().sum() == 1
