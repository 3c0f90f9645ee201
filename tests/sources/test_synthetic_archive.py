"""The synthetic archive, read by the ordinary reader, gives back what was planted."""

from pathlib import Path

import netCDF4
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.core.errors import ClimweighError
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.settings import Mean, Series
from climweigh.sources.archive.listing import Listings
from climweigh.sources.settings import Archive, Synthetic, SyntheticArchive, World
from climweigh.sources.synthetic import layout
from climweigh.sources.synthetic.climate import SyntheticClimate, atmosphere, kind_of, ocean
from climweigh.sources.synthetic.files import write_archive
from climweigh.sources.synthetic.world import models, simulate

WORLD, REAL = World(seed=1, families=4, members=2), World(seed=1, real_world=3.0)
ICE = {"variable": "siconc", "measure": "extent", "season": "SEP"}
CHANGE = {"period": (2081, 2100), "baseline": (1995, 2014)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic")
    write_archive(WORLD, ["ssp245"], folder / "models")
    write_archive(REAL, [], folder / "observed")
    return folder


@pytest.fixture(scope="module")
def archive(folder):
    return Archive(archive=folder / "models", scenario="ssp245")


@pytest.mark.parametrize(
    ("name", "world", "scenarios"), [("models", WORLD, ["ssp245"]), ("observed", REAL, [])]
)
def test_the_planned_files_are_those_that_a_listing_finds(folder, name, world, scenarios):
    listed = Archive(archive=folder / name).files()
    planned = layout.entries(world, scenarios, folder / name)
    assert [entry._replace(size=0, modified=0) for entry in listed] == planned


def test_it_has_several_grids_and_calendars_and_split_files(archive):
    calendars, shapes, entries = set(), {"tas": set(), "siconc": set()}, archive.files()
    for entry in entries:
        with netCDF4.Dataset(entry.path) as file:
            assert file.climweigh_inputs == "synthetic"
            assert file["lat"].ndim == (2 if entry.variable == "siconc" else 1)
            calendars.add(file["time"].calendar)
            shapes[entry.variable].add(file[entry.variable].shape[1:])
    assert min(map(len, [calendars, *shapes.values()])) > 1
    assert len({entry.span for entry in entries if entry.experiment == "historical"}) == 3


def test_its_global_means_and_families_are_those_of_the_world_in_memory(archive):
    series = Series(period=(1950, 2100))
    found = diagnose_source(archive, series)
    planted = diagnose_source(Synthetic(synthetic=WORLD, scenario="ssp245"), series)
    assert_allclose(found.value, planted.value, atol=0.01)  # values are rounded to 1/16 K
    assert list(found.family.values) == list(planted.family.values)
    assert found.inputs == "synthetic"


def test_the_arctic_warms_most_and_its_ice_follows_its_temperature(archive):
    globe, arctic = (diagnose_source(archive, Mean(**CHANGE, lat=lat)) for lat in (None, (70, 90)))
    assert (arctic.value > 1.8 * globe.value).all()
    then = {"period": (2046, 2055)}
    ice = diagnose_source(archive, Mean(**ICE, **then)).value
    assert np.corrcoef(ice, diagnose_source(archive, Mean(lat=(70, 90), **then)).value)[0, 1] < -0.7


def extent(years):
    """Of the real world in September: a count of cells that are 6,000 km / n square."""
    climate = SyntheticClimate(REAL, models(REAL)[0], "r1i1p1f1", "ssp245")
    lat, lon = ocean(kind_of(REAL, models(REAL)[0]))
    cover = climate.ice(years, lat.centres.ravel(), lon.centres.ravel())[:, 8].round()
    return 36 * (cover >= 15).mean()


def test_the_observed_ice_extent_is_a_count_of_equal_cells():
    found = diagnose_source(
        SyntheticArchive(synthetic_archive=REAL), Mean(**ICE, period=(1980, 2013))
    )
    assert found.value.item() == pytest.approx(extent(range(1980, 2014)), rel=1e-3)


def test_the_demos_planted_truths_are_the_real_worlds_future():
    study = cw.Study.load("demo").settings
    assert study.observations["observed"].synthetic_archive == REAL
    assert study.observations["world"].synthetic == REAL
    (real,) = models(REAL)
    surface = simulate(REAL, real, "r1i1p1f1", "ssp245").surface
    lat, lon = atmosphere(kind_of(REAL, real))
    y, x = (one.ravel() for one in np.meshgrid(lat.centres, lon.centres, indexing="ij"))
    area = np.repeat(np.ptp(np.sin(np.radians(lat.bounds)), axis=1), len(lon.centres))
    tas = SyntheticClimate(REAL, real, "r1i1p1f1", "ssp245").temperature(
        range(2090, 2100), y, x, area
    )
    truths = [
        extent(range(2046, 2056)),
        np.average(tas[:, 8].mean(axis=0), weights=area * (y >= 60)),
        surface[2081 - 1850 :].mean() - surface[1995 - 1850 : 2015 - 1850].mean(),
    ]
    stated = [e.values["p50"] for n in ("arctic", "warming") for e in study.analyses[n].published]
    assert stated == pytest.approx(truths, abs=0.005)


@given(st.integers(0, 999), st.integers(1, 6))
def test_another_family_adds_files_and_renames_none(seed, families):
    few, more = (
        set(layout.entries(World(seed=seed, families=n), ["ssp126", "ssp585"], Path()))
        for n in (families, families + 1)
    )
    assert few < more
    years = [
        y
        for e in few
        if e.member == "r1i1p1f1" and e[4:7] == ("tas", "tas", "Syn01-A")
        for y in layout.years_of(WORLD, e)
    ]
    assert sorted(years) == sorted([*range(1950, 2101), *range(2015, 2101)])


def small_study(**analysis):
    return {
        "ensembles": {
            "models": {"synthetic_archive": {"families": 3, "members": 1}, "scenario": "ssp245"}
        },
        "diagnostics": {
            "trend": {"statistic": "trend", "period": [1981, 2024]},
            "warming": {"statistic": "mean", **CHANGE},
        },
        "analyses": {
            "it": {"ensemble": "models", "predictors": "trend", "target": "warming"}
            | {"methods": ["family"], **analysis}
        },
    }


def test_a_generated_source_names_each_models_files_before_they_are_written(tmp_path):
    vary = {"ensembles.models.scenario": ["ssp585"], "ensembles.models.members": ["first"]}
    variants = cw.Study(small_study(vary=vary)).variants["it"]
    reads = [read for variant in variants for read in variant.reads.values()]
    requests = {request.source.reading: request for read in reads for request in read.requests()}
    assert [one.source.scenarios for one in requests.values()] == [["ssp245"], ["ssp585"]]
    listings = Listings(lambda source: source.files(tmp_path / source.reading))
    for reading, request in requests.items():
        chosen = listings.choose(request).files
        assert len(chosen) == len(models(World(families=3)))
        paths = [Path(file.path) for files in chosen.values() for file in files]
        assert all(path.is_relative_to(tmp_path / reading) for path in paths)
    assert not list(tmp_path.iterdir())


def test_an_unknown_scenario_gets_a_suggestion():
    source = SyntheticArchive(synthetic_archive=WORLD, scenario="ssp246")
    with pytest.raises(ClimweighError, match="Did you mean 'ssp2"):
        diagnose_source(source, Mean(**CHANGE))


def test_my_archive_needs_its_two_paths_and_nothing_else(folder, project):
    project.climweigh("init", "my-archive")
    said = project.climweigh("check", "my-archive.yaml", status=1).stderr
    assert "ensembles.models.archive: 'path/to/your/cmip-folder' is a placeholder" in said
    study = project.folder / "my-archive.yaml"
    text = study.read_text(encoding="utf-8")
    text = text.replace("path/to/your/cmip-folder", str(folder / "models"))
    text = text.replace("path/to/your/observations.nc", str(folder / "observed/tas.nc"))
    study.write_text(text, encoding="utf-8")
    runs = sum(model.members for model in models(WORLD))
    assert f"models: {runs} used" in project.climweigh("check", study).stdout
    (row,) = cw.Study.load(study).run("warming", variants=False).outcome.headlines
    assert (row.method, row.n_models) == ("calibrated", len(models(WORLD)))
