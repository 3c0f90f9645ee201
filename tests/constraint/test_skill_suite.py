"""The leading methods on the real runs of the skill suite."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import climweigh as cw
from climweigh.constraint.beyond import last_observed_year, trials_beyond
from climweigh.constraint.case import build_case
from climweigh.methods.calibrated import Calibrated
from climweigh.methods.kcc import KCC
from climweigh.methods.trajectory import Trajectory
from climweigh.methods.votes import Equal
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.scores import skill
from climweigh.validation.training import Protocol, Quantity

FIRST = {
    "global-cmip6": "ssp126-2041-2060",
    "global-cmip5": "rcp45-2041-2060",
    "arctic": "ice-ssp126-2046-2055",
}


@pytest.fixture(scope="module")
def cases(mirror):
    study = cw.Study.load("skill-suite")
    return {
        variant.label or FIRST[name]: build_case(variant.analysis, study.data(variant))
        for name, variants in study.variants.items()
        for variant in variants
    }


def scores(training):
    trials = (perfect_model_test(method.fit, training) for method in (Calibrated(), Equal()))
    return {name: float(value) for name, value in skill(*trials, training).items()}


def test_the_runs_and_families_are_the_fixed_ones(cases, reference):
    expected = reference("skill_suite_runs.csv")
    assert set(cases) == set(expected.case)
    for name, rows in expected.groupby("case"):
        used = pd.DataFrame(cases[name].ledger)
        used = used[
            (used.status != "excluded") & used.model.isin(cases[name].training.labels["model"])
        ]
        members = dict(zip(rows.model, map(set, rows.members.str.split()), strict=True))
        assert used.groupby("model").member.agg(set).to_dict() == members
        ours, theirs = (set(one.groupby("family").model.agg(frozenset)) for one in (used, rows))
        assert ours == theirs


def test_skill_and_coverage_reach_their_thresholds(cases):
    """An independent calculation with Kuma's families gives 0.335 and 94% for the globe."""
    table = pd.DataFrame({name: scores(case.training) for name, case in cases.items()}).T
    cmip6, cmip5, arctic = (table[table.index.str.startswith(key)] for key in ("ssp", "rcp", "ice"))
    world = pd.concat([cmip6, cmip5])
    assert world.crpss.mean() >= 0.29
    assert min(cmip6.crpss.mean(), cmip5.crpss.mean()) >= 0.25
    assert arctic.crpss.mean() >= 0.42
    assert table.coverage90.min() >= 0.82
    assert world.crpss.mean() == pytest.approx(0.335, abs=0.005)
    assert world.coverage90.mean() == pytest.approx(0.94, abs=0.005)
    assert 0.87 <= arctic.coverage90.mean() <= 0.93


def test_the_methods_that_read_the_record_match_an_independent_calculation(cases):
    """It gives `kcc` 0.349 at 90%, and 0.205 to the warming that is observed with equal votes."""
    rows = []
    for case in (case for name, case in cases.items() if not name.startswith("ice")):
        training = case.training
        equal = perfect_model_test(Equal().fit, training)
        trials = {m.name: perfect_model_test(m.fit, training) for m in (Trajectory(), KCC())}
        trials["observed"] = trials_beyond(case, last_observed_year(case))
        rows += [{"method": k} | skill(one, equal, training) for k, one in trials.items()]
    means = pd.DataFrame(rows).set_index("method").astype(float).groupby("method").mean()
    assert means.crpss["observed"] == pytest.approx(0.205, abs=0.003)
    assert means.crpss["kcc"] == pytest.approx(0.349, abs=0.01)
    assert means.coverage90["kcc"] == pytest.approx(0.90, abs=0.01)
    assert means.crpss["trajectory"] >= 0.40
    assert 0.88 <= means.coverage90["trajectory"] <= 0.93


def test_the_products_disagreement_costs_skill_for_sea_ice_but_not_coverage(cases):
    case = cases["ice-ssp585-2046-2055"]
    with_errors = replace(case.training, protocol=Protocol()).observed_like(case.observation)
    observed, exact = scores(with_errors), scores(case.training)
    assert 0 < observed["crpss_p05"] < observed["crpss"] < exact["crpss"]
    assert observed["coverage90"] >= 0.85


@pytest.mark.parametrize("name", ["rcp85-2081-2100", "ice-ssp585-2046-2055"])
def test_noise_has_no_skill_on_real_targets(cases, name):
    training, rng, found = cases[name].training, np.random.default_rng(0), []
    for _ in range(15):
        noise = {str(i): Quantity.of(rng.normal(size=len(training.votes))) for i in range(20)}
        found.append(scores(replace(training, diagnostics=noise, predictors=tuple(noise)))["crpss"])
    assert -0.05 <= np.mean(found) <= 0.03
