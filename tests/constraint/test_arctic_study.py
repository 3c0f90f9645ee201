"""The Arctic study against an independent calculation from the same files."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.constraint.predictions import Problem, weight_models
from climweigh.figures.densities import density_curve
from climweigh.study.running import take_inventory
from climweigh.study.shipped import find_study
from climweigh.study.yaml_file import read_yaml

pytestmark = pytest.mark.usefixtures("mirror")


@pytest.fixture(scope="module")
def study():
    return cw.Study.load("knutti2017")


@pytest.fixture(scope="module")
def arctic(study):
    return study.run("arctic", variants=False).outcome


def summary(estimate):
    return [estimate.mean, estimate.p05, estimate.p95]


def assert_weights(prediction, table, column="w_037"):
    ours = {f"{run.model}_{run.member}": run.weight for run in prediction.weights}
    assert ours.keys() == set(table.run)
    assert_allclose([ours[run] for run in table.run], table[column], rtol=0, atol=1e-6)


def test_weights_and_projections_at_the_papers_sigmas(arctic, reference):
    assert_weights(arctic.predictions["knutti"], reference("arctic_weights_A_ssp126.csv"))
    assert_allclose(
        summary(arctic.estimate("knutti", "ice-2050")), [2.144, 0.342, 3.232], atol=5e-4
    )
    assert_allclose(
        summary(arctic.estimate("knutti", "ice-2100")), [1.612, 0.276, 3.833], atol=5e-4
    )
    assert_allclose(summary(arctic.estimate("equal", "ice-2050")), [2.379, 0.204, 6.162], atol=5e-4)
    assert arctic.headlines[0].method == "calibrated"


def test_each_diagnostic_alone(study, arctic):
    expected = {
        "ice-mean": [2.116, 0.351, 3.538],
        "ice-trend": [1.185, 0.218, 3.210],
        "tas-climate": [2.001, 0.342, 2.864],
        "tas-variability": [2.595, 0.351, 6.153],
    }
    for name, values in expected.items():
        alone = arctic.predictions["knutti"].alone[study.settings.diagnostics[name].label]
        (found,) = (one for one in alone if one.quantity == "ice-2050")
        assert_allclose(summary(found), values, atol=5e-4)


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("methods.knutti.sigma_d=0.57", [1.777, 0.218, 3.232]),
        ("ice area and trend", [1.835, 0.204, 3.232]),
        ("NASA Team", [1.703, 0.342, 3.232]),
    ],
)
def test_variants_of_the_checklist(study, variant, expected):
    (chosen,) = (one for one in study.variants["arctic"] if one.label == variant)
    found = Problem(chosen.analysis, study.data(chosen)).estimate("knutti", "ice-2050")
    assert_allclose(summary(found), expected, atol=5e-4)


@pytest.mark.parametrize(
    ("name", "ensemble", "scenario"),
    [("arctic", "A", "ssp585"), ("members", "B", "ssp126"), ("members", "B", "ssp585")],
)
def test_other_ensembles_with_a_weight_for_every_run(reference, name, ensemble, scenario):
    study = read_yaml(find_study("knutti2017"))
    del study["figures"], study["claims"], study["lead"]  # they name the other analyses
    for source in "cmip6", "members":
        study["ensembles"][source]["scenario"] = scenario
    knutti = {"sigma_d": 0.37, "members": "separate", "scale": "runs"}
    changes = {"methods": {"knutti": knutti}, "also": ["ice-2100"], "vary": {}, "variants": {}}
    study["analyses"] = {name: study["analyses"][name] | changes | {"headline": "knutti"}}
    loaded = cw.Study(study, find_study("knutti2017"))
    (main,) = loaded.variants[name]
    weighting = weight_models(Problem(main.analysis, replace(loaded.data(main), detailed=False)))
    assert_weights(
        weighting.predictions["knutti"], reference(f"arctic_weights_{ensemble}_{scenario}.csv")
    )


@pytest.mark.parametrize(
    ("test", "left_out"), [("each run withheld", "self"), ("each family withheld", "family")]
)
def test_the_perfect_model_curves_are_near_those_with_fixed_scales(
    arctic, reference, test, left_out
):
    """The reference keeps the whole ensemble's scales in each fold, and has its own families."""
    table = reference("arctic_perfect_model_curves.csv")
    table = table[table.left_out == left_out]
    ours = arctic.validation.tuning["knutti"].sel(test=test)
    assert_allclose(ours.setting, table.sigma_D)
    for column, score in ("r", "correlation"), ("coverage", "coverage90"), ("crpss", "crpss"):
        assert np.median(abs(ours[score].values - table[column].values)) < 0.05


def test_at_the_papers_sigma_the_weights_gain_but_are_overconfident(arctic):
    skill = arctic.validation.skill["knutti"]
    assert 0.59 <= skill.coverage90 <= 0.73
    assert skill.crpss > 0


def test_only_analyses_that_read_the_stand_in_say_so(study):
    variants = study.variants
    by_label = {variant.label: variant for variant in variants["arctic"]}

    def caveats(variant):
        observed = {
            use: read for use, read in variant.reads.items() if use[0] not in ("cmip6", "members")
        }
        return take_inventory(study.data(replace(variant, reads=observed))).caveat

    assert (
        caveats(by_label[""]) == "a stand-in for W5E5, copied out by a language model and unchecked"
    )
    assert caveats(by_label["ice area alone"]) == caveats(variants["members"][0]) == ""


def test_the_papers_sigma_is_compared_only_with_each_run_withheld(study):
    compared = [
        variant.analysis
        for name, analysis in study.settings.analyses.items()
        for one in analysis.published
        for variant in study.variants[name]
        if one.quantity == "sigma_D" and variant.label == one.variant
    ]
    assert [one.validation.leave_out for one in compared] == ["run"]
    assert compared[0].chosen()["knutti"].sigma_d is None


def test_ice_that_is_nearly_gone_draws_no_spike(arctic):
    """The curve holds the probability between its ends, which a spike's triangle would exceed."""
    found = arctic.estimate("calibrated", "ice-2050").distribution
    x, height = density_curve(found, 0, 7.5)
    assert np.trapezoid(height, x) == pytest.approx(found.cdf(x[-1]) - found.cdf(x[0]), abs=0.02)
