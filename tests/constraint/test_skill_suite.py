"""The calibrated method on the real runs of the skill suite."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import climweigh as cw
from climweigh.constraint.case import build_case
from climweigh.methods.calibrated import Calibrated
from climweigh.methods.votes import Equal
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.scores import skill
from climweigh.validation.training import Quantity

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
    """The thresholds are those of a perfectly measured record."""
    exact = {name: case.training.observed_like(None) for name, case in cases.items()}
    table = pd.DataFrame({name: scores(training) for name, training in exact.items()}).T
    cmip6, cmip5, arctic = (table[table.index.str.startswith(key)] for key in ("ssp", "rcp", "ice"))
    world = pd.concat([cmip6, cmip5])
    assert world.crpss.mean() >= 0.29
    assert min(cmip6.crpss.mean(), cmip5.crpss.mean()) >= 0.25
    assert arctic.crpss.mean() >= 0.42
    assert table.coverage90.min() >= 0.82
    for group in (world, arctic):
        assert 0.87 <= group.coverage90.mean() <= 0.93


def test_the_products_disagreement_costs_skill_for_sea_ice_but_not_coverage(cases):
    training = cases["ice-ssp585-2046-2055"].training
    observed, exact = scores(training), scores(training.observed_like(None))
    assert 0 < observed["crpss_p05"] < observed["crpss"] < exact["crpss"]
    assert observed["coverage90"] >= 0.85


@pytest.mark.parametrize("name", ["rcp85-2081-2100", "ice-ssp585-2046-2055"])
def test_noise_has_no_skill_on_real_targets(cases, name):
    training, rng, found = cases[name].training, np.random.default_rng(0), []
    for _ in range(15):
        noise = {str(i): Quantity.of(rng.normal(size=len(training.votes))) for i in range(20)}
        found.append(scores(replace(training, diagnostics=noise, predictors=tuple(noise)))["crpss"])
    assert -0.05 <= np.mean(found) <= 0.03
