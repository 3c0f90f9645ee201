import numpy as np
import pytest
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.core.errors import NotProvided
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.collections.pinned import packaged_table
from climweigh.sources.selection import Selection

EU = {"regions": ["EU"]}
FORCING = "ar6-scenario-forcing"


def series(variable, **source):
    return cw.diagnose(cw.source(**source), statistic="series", variable=variable).squeeze("run")


@pytest.fixture(scope="module")
def europe(mirror):
    return cw.source(collection="cmip6-europe", scenario="ssp245", physics="pool")


@pytest.mark.parametrize(
    ("column", "keys"),
    [
        ("mean_1961_1990", {"statistic": "mean", "period": (1961, 1990)}),
        ("trend_1981_2024", {"statistic": "trend", "period": (1981, 2024)}),
        (
            "change_2081_2100",
            {"statistic": "mean", "period": (2081, 2100), "baseline": (1995, 2014)},
        ),
    ],
)
def test_european_runs_have_the_reference_values(europe, reference, column, keys):
    expected = reference("europe_ssp245_runs.csv")
    ours = cw.diagnose(
        europe, **EU, **keys, coverage=0.5
    )  # the reference takes the years there are
    ours = ours.sel(run=(expected.model + " " + expected.member).values)
    assert_allclose(ours, expected[column], rtol=5e-6, atol=1e-4)


def test_european_runs_join_the_global_ones_member_by_member(europe):
    """A member's weather shows in both series, so its own global run fits better than others."""
    keys = {"statistic": "series", "period": (1850, 2014)}
    ours = cw.diagnose(europe, **EU, **keys).dropna("run")
    models = {row["model"] for row in packaged_table("cmip6_files.csv")}
    assert set(ours.model.values) - models == {"EC-Earth3-Veg-LR"}  # which has no global series
    world = cw.diagnose(cw.source(collection="cmip6-global", models=["MPI-ESM1-2-LR"]), **keys)
    shared = [run for run in ours.run.values if run in world.dropna("run").run.values]
    assert len(shared) == 10
    steps = [one.sel(run=shared).diff("year").values for one in (ours, world)]
    r = np.corrcoef(*(one - one.mean(axis=0) for one in steps))[:10, 10:]
    assert np.diag(r).mean() > 0.1 > abs(r[~np.eye(10, dtype=bool)].mean())


def test_the_observed_european_trend(mirror):
    record = cw.source(collection="hadcrut5-europe")
    trend = cw.diagnose(record, **EU, statistic="trend", period=(1981, 2024))
    assert trend.item() == pytest.approx(0.384, abs=5e-4)


@pytest.mark.parametrize("collection", ["cmip6-europe", "hadcrut5-europe"])
@pytest.mark.parametrize(
    "place", [{}, {"cells": True}, {"regions": ["EU", "MED"]}, {"lat": (0, 9)}]
)
def test_europe_stands_for_nothing_else(collection, place):
    source = cw.source(collection=collection)
    for ask in (source.series, source.downloads):
        with pytest.raises(NotProvided, match=r"holds the region EU alone.*`regions: \[EU\]`"):
            ask(Selection(**place))


@pytest.mark.parametrize("collection", ["hadcrut5", "hadcrut5-2025", "igcc-temperature"])
def test_the_globe_does_not_stand_for_europe(mirror, collection):
    with pytest.raises(NotProvided, match="no region 'EU'"):
        cw.source(collection=collection).series(Selection(**EU))


@pytest.mark.parametrize("scenario", CATALOG[FORCING].scenarios)
def test_the_agents_of_each_scenario_add_up_to_its_total(mirror, scenario):
    source = cw.source(collection=FORCING, scenario=scenario)
    agents = "co2 ch4 n2o other_wmghg o3 h2o_stratospheric contrails bc_on_snow land_use aerosol"
    total = source.runs("total")
    assert total.year.values[[0, -1]].tolist() == [1750, 2500]
    parts = sum(source.runs(name).values for name in [*agents.split(), "natural"])
    assert_allclose(parts, total.values, atol=1e-9)


@pytest.mark.parametrize("kind", ["ssp", "rcp"])
def test_the_forcing_in_2100_rises_with_the_scenarios_number(mirror, kind):
    names = sorted(name for name in CATALOG[FORCING].scenarios if name.startswith(kind))
    ends = [series("total", collection=FORCING, scenario=one).sel(year=2100) for one in names]
    assert len(ends) >= 4
    assert (np.diff(ends) > 0).all()


def test_aerosol_forcing_is_that_assessed_in_ar6(mirror):
    aerosol = series("aerosol", collection=FORCING, scenario="ssp245")
    assert (aerosol.units, aerosol.sel(year=1750).item()) == ("W m-2", 0)
    assert aerosol.sel(year=slice(2005, 2014)).mean() == pytest.approx(-1.3, abs=0.05)


def test_forcing_needs_a_scenario_and_a_known_agent(mirror):
    with pytest.raises(cw.ClimweighError, match=r"needs a `scenario`\. Give one of ssp119"):
        cw.source(collection=FORCING)
    with pytest.raises(NotProvided, match="Did you mean 'aerosol'"):
        series("aerosols", collection=FORCING, scenario="rcp45")


@pytest.mark.parametrize(
    ("collection", "in_1850"),
    [("hadcrut5", 0.0883), ("hadcrut4", 0.1094), ("berkeley", 0.0867), ("cowtan-way", 0.07)],
)
def test_a_records_error_is_one_sigma_in_each_of_its_years(mirror, collection, in_1850):
    error, tas = (series(name, collection=collection) for name in ("tas_error", "tas"))
    assert (error.units, error.sel(year=1850).item()) == ("K", pytest.approx(in_1850, abs=1e-4))
    assert np.array_equal(error > 0, tas.notnull())
    assert error.sel(year=2010) < in_1850


@pytest.mark.parametrize("name", ["gistemp", "noaaglobaltemp", "hadcrut5-2025", "hadcrut5-europe"])
def test_other_records_state_no_error(name):
    with pytest.raises(NotProvided, match="tas_error"):
        cw.source(collection=name).runs("tas_error")
