"""The results of `make papers`, which `make integration` runs first."""

import json
import re

import pandas as pd
import pytest

from climweigh.study.shipped import ROOT, shipped_studies

pytestmark = pytest.mark.integration
RESULTS = ROOT / "results"
STUDIES = [name for name in shipped_studies() if name != "my-archive"]
HEADERS = {
    "estimates": "analysis variant method quantity kind units mean sd p05 p17 p50 p83 p95 n_models "
    "inputs",
    "skill": "analysis variant method leave_out crps crpss crpss_p05 crpss_p95 coverage66 "
    "coverage90 width90 correlation inputs crpss_beyond",
    "weights": "analysis variant method model member family weight model_weight",
    "diagnostics": "analysis variant dataset diagnostic model member value units window_sd "
    "undefined_windows",
    "evidence": "analysis variant method quantity kind value inputs",
    "runs": "analysis variant dataset model member institution family generation status reason",
    "projections": "analysis variant method quantity units year region mean p05 p17 p50 p83 p95 "
    "crpss crpss_p05 crpss_p95 coverage90 inputs",
    "published": "analysis quantity published ours tolerance agrees inputs source status",
}
#: The published values that ours are known to miss, by study.
MISSES = {
    "renoult2020": ["hargreaves2012: likelihood, ecs, p05"],
    "lewis2014": [
        *(f"priors: jeffreys, S, {key}" for key in ("p50", "p05", "p95")),
        *(f"priors: no-jacobian, S, {key}" for key in ("p05", "p95")),
    ],
    "energy-budget": ["historical: sampled ratio, S, p95"],
    "sherwood2020": [
        "sherwood: uniform prior on S, S, p95",
        "sherwood: span of the tests, S, p95",
        "annan2006: combined evidence, P(S > 4.5)",
    ],
}


def table(study, name):
    return pd.read_csv(RESULTS / study / f"{name}.csv", dtype={"variant": str}).fillna(
        {"variant": ""}
    )


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_writes_whole_tables_and_agrees_with_its_paper(study):
    for path in (RESULTS / study).glob("*.csv"):
        assert list(pd.read_csv(path).columns) == HEADERS[path.stem].split()
    estimates = table(study, "estimates")
    assert (estimates.p05 <= estimates.p95).all()
    if (RESULTS / study / "published.csv").exists():
        published = table(study, "published")
        assert published.ours.notna().all()
        missed = published.query("status == 'differs'")
        assert list(missed.analysis + ": " + missed.quantity) == MISSES.get(study, [])
    assert json.loads((RESULTS / study / "provenance.json").read_bytes())["citations"]


def test_the_index_shows_every_study_and_every_published_value():
    page = (RESULTS / "index.html").read_text(encoding="utf-8")
    assert set(re.findall(r'href="\./([^"]+)/report.html"', page)) >= set(STUDIES)
    assert page.count('<p class="sentence">') == page.count("<img ") >= len(STUDIES)
    tables = (RESULTS / study / "published.csv" for study in STUDIES)
    values = sum(len(pd.read_csv(path)) for path in tables if path.exists())
    assert page.count('<td data-label="Status">') >= values > 0


def test_cox2018_reproduces_the_paper_and_fails_in_cmip6():
    ours = table("cox2018", "estimates").set_index(["analysis", "variant", "method"]).sort_index()
    assert ours.loc[("cmip5", "", "ols"), ["mean", "p17", "p83"]].values.ravel() == pytest.approx(
        [2.76, 2.16, 3.36], abs=0.02
    )
    r = table("cox2018", "evidence").query("variant == '' and kind == 'correlation'")
    r = r.set_index(["analysis", "quantity"]).value
    assert r["cmip5", "r(psi)"] == pytest.approx(0.771, abs=0.001)
    assert r["control-cox", "r(control-sd)"] == pytest.approx(0.715, abs=0.001)
    assert r["control-cox", "r(control-psi)"] == pytest.approx(0.676, abs=0.001)
    assert r["cmip6", "r(psi-historical)"] == pytest.approx(0.081, abs=0.001)


def test_schlund2020_agrees_in_all_22_cases_and_cmip5_is_overconfident_about_cmip6():
    assert table("schlund2020", "published").agrees.tolist() == [True] * 22
    evidence = table("schlund2020", "evidence").query("analysis == 'cmip5' and method == 'ols'")
    held = evidence[evidence.quantity == "coverage90, trained on CMIP5 and tested on CMIP6"].value
    assert len(held) == 11
    assert held.max() < 0.85


def test_warming_is_near_an_independent_calculation_in_all_four_scenarios():
    ours = table("warming", "estimates").query("variant == '' and method == 'trajectory'")
    ours = ours.set_index(["analysis", "quantity"])
    for scenario, median in {"126": 1.08, "245": 2.06, "370": 3.05, "585": 3.85}.items():
        own = ours.loc[f"ssp{scenario}-2100"]
        assert own.p50["warming-2100"] == pytest.approx(median, abs=0.1)
        assert 2020 < own.p05["year-of-1.5"] < own.p95["year-of-1.5"] < own.p95["year-of-2"]


@pytest.mark.parametrize(
    ("study", "model", "words"),
    [
        ("cox2018", "E3SM-1-0", "ends in 1999"),
        ("cox2018", "HadGEM2-ES", "first control year dropped"),
        ("warming", "KIOST-ESM", "identical to those of IPSL-CM5A2-INCA"),
        ("warming", "INM-CM5-0", "identical to INM-CM5-0 r3i1p1f1"),
        ("cox2018", "EC-Earth3-Veg", "1880 missing"),
        ("warming", "HadCRUT5.1", "2025 dropped"),
    ],
)
def test_the_collections_faults_are_in_the_list_of_runs(study, model, words):
    runs = table(study, "runs")
    assert runs[runs.model == model].reason.str.contains(words, regex=False).any()
