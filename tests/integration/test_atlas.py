"""The atlas that `make papers` wrote, and the tutorial's edit of it."""

import numpy as np
import pandas as pd
import pytest

from climweigh.study.shipped import ROOT, find_study

pytestmark = pytest.mark.integration
RESULTS = ROOT / "results" / "atlas"


def table(name):
    return pd.read_csv(RESULTS / f"{name}.csv", dtype={"variant": str}).fillna({"variant": ""})


def test_every_region_has_36_answers_each_with_its_counterpart_and_its_skill():
    rows = table("projections").query("analysis != 'spread' and region.notna()")
    for method in ("equal", "trajectory"):
        own = rows[rows.method == method]
        assert own.groupby("region").size().tolist() == [4 * 2 * 3 + 4 * 3] * 46
        assert own[["p05", "p50", "p95", "crpss", "coverage90"]].notna().all(axis=None)


def test_unweighted_warming_equals_an_independent_calculation(reference):
    main = "analysis == 'ssp245' and variant == '' and method == 'equal'"
    ours, theirs = table("projections").query(main), reference("atlas_land_ssp245_means.csv")
    assert set(theirs.models) == set(table("estimates").query(main).n_models)
    theirs = theirs.set_index("region").change_2081_2100[ours.region]
    # The reference weights the months equally, and the study by their days.
    assert ours["mean"].values == pytest.approx(theirs.values, abs=0.02)


def test_each_level_has_a_date_under_each_scenario_and_the_unreached_one_is_said_so():
    dates = table("projections").query("units == 'year' and method == 'trajectory'")
    assert dates.groupby("quantity").size().tolist() == [4] * 4
    # Under SSP1-2.6 only CanESM5 reaches 3 K, and no model 4 K, so neither date can be tested.
    assert dates[dates.crpss.isna()].variant.tolist() == ["ssp126 3 and 4 K"] * 2
    assert "no run reaches it" in (RESULTS / "report.html").read_text("utf-8")


def test_scenario_spread_is_near_that_of_the_scenarios_own_means():
    rows = table("projections").query("variant == '' and method == 'equal'")
    means = rows[rows.analysis.str.startswith("ssp")].groupby("region")["mean"].std(ddof=0)
    split = rows.query("quantity == 'scenario variance' and year == 2091").set_index("region")
    # The split uses only the models that all four scenarios share.
    assert np.sqrt(split["mean"])[means.index].values == pytest.approx(means.values, rel=0.15)


@pytest.mark.parametrize(("region", "name"), [("MED", "Mediterranean"), ("Spain", "Spain")])
def test_one_edit_gives_one_region_or_country(project, mirror, region, name):
    text = find_study("atlas").read_text("utf-8")
    assert text.count("regions: AR6-land") == 1
    edited = text.replace("regions: AR6-land", f"regions: [{region}]")
    (project.folder / "study.yaml").write_text(edited, "utf-8")
    project.climweigh("run", "study.yaml")
    rows = project.table("projections").dropna(subset="region")
    assert set(rows.region) == {region}
    said = rows.inputs.astype(str).str.contains("Spain is approximated by the mean of its AR6")
    assert set(said) == {region == "Spain"}
    report = (project.folder / "results/study/report.html").read_text("utf-8")
    assert f"{name}: under SSP2-4.5, the change in annual temperature over land" in report
