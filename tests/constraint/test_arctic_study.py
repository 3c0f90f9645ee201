"""The Arctic study against an independent calculation from the same files."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from climweigh.study.data import read_data
from climweigh.study.load import load_study
from climweigh.study.shipped import find_study
from climweigh.study.yaml_file import read_yaml

pytestmark = pytest.mark.usefixtures("mirror")
BOTH = ("estimate", "cross_validate")


@pytest.fixture(scope="module")
def arctic(analyse):
    return analyse("knutti2017", "arctic", steps=BOTH)


def summary(result, quantity="ice-2050", method="knutti"):
    (row,) = result.rows("estimates", method=method, quantity=quantity)
    return [row["mean"], row["p05"], row["p95"]]


def assert_weights(result, table, column="w_037"):
    ours = {
        f"{r['model']}_{r['member']}": r["weight"] for r in result.rows("weights", method="knutti")
    }
    assert ours.keys() == set(table.run)
    assert_allclose([ours[run] for run in table.run], table[column], rtol=0, atol=1e-6)


def test_weights_and_projections_at_the_papers_sigmas(arctic, reference):
    assert_weights(arctic, reference("arctic_weights_A_ssp126.csv"))
    assert_allclose(summary(arctic), [2.144, 0.342, 3.232], atol=5e-4)
    assert_allclose(summary(arctic, "ice-2100"), [1.612, 0.276, 3.833], atol=5e-4)
    assert_allclose(summary(arctic, method="equal"), [2.379, 0.204, 6.162], atol=5e-4)
    assert arctic.rows("estimates", headline=True)[0]["method"] == "calibrated"


def test_each_diagnostic_alone(arctic):
    expected = {
        "ice-mean": [2.116, 0.351, 3.538],
        "ice-trend": [1.185, 0.218, 3.210],
        "tas-climate": [2.001, 0.342, 2.864],
        "tas-variability": [2.595, 0.351, 6.153],
    }
    for name, values in expected.items():
        (row,) = arctic.rows("alone", diagnostic=name, quantity="ice-2050")
        assert_allclose([row["mean"], row["p05"], row["p95"]], values, atol=5e-4)


@pytest.mark.parametrize(
    ("variant", "expected"),
    [
        ("methods.knutti.sigma_d=0.57", [1.777, 0.218, 3.232]),
        ("ice area and trend", [1.835, 0.204, 3.232]),
        ("NASA Team", [1.703, 0.342, 3.232]),
    ],
)
def test_variants_of_the_checklist(analyse, variant, expected):
    assert_allclose(summary(analyse("knutti2017", "arctic", variant)), expected, atol=5e-4)


@pytest.mark.parametrize(
    ("name", "ensemble", "scenario"),
    [("arctic", "A", "ssp585"), ("members", "B", "ssp126"), ("members", "B", "ssp585")],
)
def test_other_ensembles_with_a_weight_for_every_run(analyse, reference, name, ensemble, scenario):
    study = read_yaml(find_study("knutti2017"))
    for source in study["ensembles"].values():
        source["scenario"] = scenario
    knutti = {"sigma_d": 0.37, "members": "separate", "scale": "runs"}
    changes = {"methods": {"knutti": knutti}, "also": ["ice-2100"], "vary": {}, "variants": {}}
    study["analyses"] = {name: study["analyses"][name] | changes}
    assert_weights(analyse(study, name), reference(f"arctic_weights_{ensemble}_{scenario}.csv"))


@pytest.mark.parametrize(
    ("test", "left_out"), [("each run withheld", "self"), ("each family withheld", "family")]
)
def test_the_perfect_model_curves_are_near_those_with_fixed_scales(
    arctic, reference, test, left_out
):
    """The reference keeps the whole ensemble's scales in each fold, and has its own families."""
    table = reference("arctic_perfect_model_curves.csv")
    table = table.query("ensemble == 'A' and scenario == 'ssp126' and target == '2046-55'")
    table = table[table.left_out == left_out]
    ours = arctic.arrays["sigma"].sel(test=test)
    assert_allclose(ours.sigma_d, table.sigma_D)
    for column, score in ("r", "correlation"), ("coverage", "coverage90"), ("crpss", "crpss"):
        assert np.median(abs(ours[score].values - table[column].values)) < 0.05


def test_at_the_papers_sigma_the_weights_are_skilful_but_overconfident(arctic):
    (skill,) = arctic.rows("skill", method="knutti")
    assert 0.59 <= skill["coverage90"] <= 0.73
    assert skill["crpss_p05"] > 0


def test_only_analyses_that_read_the_stand_in_say_so():
    variants = load_study(find_study("knutti2017")).variants
    by_label = {variant.label: variant for variant in variants["arctic"]}

    def caveats(variant):
        observed = {
            use: read for use, read in variant.reads.items() if use[0] not in ("cmip6", "members")
        }
        return read_data(type(variant)(variant.label, variant.analysis, observed)).caveats()

    assert caveats(by_label[""]) == "model-transcribed stand-in for W5E5"
    assert caveats(by_label["ice area alone"]) == caveats(variants["members"][0]) == ""
