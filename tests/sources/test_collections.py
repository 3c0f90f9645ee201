"""The published collections, and the real faults in them."""

import numpy as np
import pytest

from climweigh.core.ensemble import ledger
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.settings import Mean, Trend
from climweigh.sources.settings import Collection

pytestmark = pytest.mark.usefixtures("mirror")


def listed(collection, diagnostic=None, **settings):
    diagnostic = diagnostic or Trend(period=(1981, 2014))
    runs = diagnose_source(Collection(collection=collection, **settings), diagnostic)
    return {
        f"{run.model} {run.member}".strip(): f"{run.status}: {run.reason}"
        for run in ledger(runs, "")
    }


@pytest.mark.parametrize(
    ("product", "trend", "last"),
    [
        ("hadcrut4", 0.164226, 2019),
        ("hadcrut5", 0.175594, 2024),
        ("gistemp", 0.166524, 2024),
        ("noaaglobaltemp", 0.158184, 2024),
        ("berkeley", 0.175627, 2024),
        ("cowtan-way", 0.179775, 2019),
    ],
)
def test_observed_records_give_their_trend_and_end_in_a_whole_year(product, trend, last):
    source = Collection(collection=product)
    assert diagnose_source(source, Trend(period=(1981, 2014))).value.item() == pytest.approx(
        trend, abs=1e-6
    )
    assert source.runs("tas").dropna("year").year[-1] == last


def test_an_unfinished_observed_year_is_listed():
    assert listed("hadcrut5")["HadCRUT5.1"].startswith("repaired: repaired: 2025 dropped")


def test_faults_of_the_historical_runs_are_listed():
    runs = listed("cmip6-global", physics="pool")
    assert len(runs) == 643
    assert "excluded: historical identical to INM-CM5-0 r3i1p1f1" in runs["INM-CM5-0 r4i1p1f1"]
    assert "identical to CMCC-CM2-SR5 r3i1p2f1" in runs["CMCC-CM2-SR5 r4i1p2f1"]
    assert "excluded: has 19 of 34 years for 1981-2014 (ends in 1999)" in runs["E3SM-1-0 r1i1p1f1"]
    assert "1951-2000 missing" in runs["GISS-E2-1-G r7i1p3f1"]
    assert runs["EC-Earth3-Veg r10i1p1f1"] == "used: 1880 missing"


def test_the_wrong_one_of_two_identical_runs_is_excluded():
    models = ["KIOST-ESM", "IPSL-CM5A2-INCA"]
    runs = listed("cmip6-global", scenario="ssp126", models=models)
    assert runs["KIOST-ESM r1i1p1f1"].startswith("excluded: its ssp126 temperatures are identical")
    assert runs["IPSL-CM5A2-INCA r1i1p1f1"] == "used: "


def test_a_scenario_is_joined_to_its_own_member_and_physics_are_not_pooled():
    runs = listed("cmip6-global", scenario="ssp245", models=["CESM2", "CanESM5"])
    assert runs["CESM2 r1i1p1f1"] == "excluded: no ssp245 run of this member"
    assert runs["CESM2 r4i1p1f1"] == runs["CanESM5 r1i1p1f1"] == "used: "
    assert runs["CanESM5 r1i1p2f1"].startswith("excluded: other physics")
    assert sum("no historical run" in reason for reason in runs.values()) == 56


def test_the_scenario_wins_where_the_historical_run_goes_on():
    source = Collection(collection="cmip6-global", scenario="ssp585", models=["FGOALS-g3"])
    joined = source.runs("tas").sel(run="FGOALS-g3 r1i1p1f1")
    scenario = source.runs("tas", "ssp585").sel(run="FGOALS-g3 r1i1p1f1")
    assert np.array_equal(joined.sel(year=[2015, 2016]), scenario.sel(year=[2015, 2016]))
    assert "replaces 2 overlapping" in joined.note.item()


def test_only_the_outlying_first_control_years_are_dropped():
    runs = listed("cmip5-global", Mean(experiment="piControl", period={"first": 100}))
    repaired = {run for run, reason in runs.items() if "first control year dropped" in reason}
    assert repaired == {"HadGEM2-CC r1i1p1", "HadGEM2-ES r1i1p1"}


def test_a_slight_change_of_sunlight_drops_no_control_year_of_net_radiation(mirror):
    control = Mean(variable="rtnt", experiment="piControl", period={"first": 100})
    assert listed("cmip6-global", control, models=["E3SM-1-0"])["E3SM-1-0 r1i1p1f1"] == "used: "
