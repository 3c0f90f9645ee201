"""Expected values are from an independent calculation of the same model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from climweigh.core.errors import ClimweighError
from climweigh.study.shipped import find_study
from climweigh.study.yaml_file import read_yaml

KEYS = "p05", "p10", "p50", "p90", "p95"


@pytest.fixture
def run(mirror, outcome_of):
    def changed(variant="", **changes):
        study = read_yaml(find_study("lewis2014"))
        study["analyses"]["priors"] |= {"coverage": None, **changes}
        return outcome_of(study, "priors", variant)

    return changed


def quantiles(result, method, keys=KEYS, quantity="S"):
    row = vars(result.estimate(method, quantity))
    if quantity == "S":
        row = row | dict(zip(("p10", "p90"), result.deciles[method], strict=True))
    return [row[key] for key in keys]


def test_every_method(run, value):
    result = run()
    for method, bound in ("no-jacobian", 8.81), ("profile", 4.96):
        assert value(result, f"{method} / jeffreys, p95") == pytest.approx(bound / 5.02, abs=0.005)
    for method, expected in {
        "jeffreys": [1.29, 1.46, 2.33, 4.12, 5.02],
        "profile": [1.28, 1.45, 2.31, 4.06, 4.96],
        "uniform": [1.60, 1.84, 3.40, 9.98, 13.80],
        "no-jacobian": [1.39, 1.59, 2.70, 6.10, 8.81],
        "no-jacobian-feedback": [1.07, 1.21, 1.89, 3.17, 3.78],
        "uniform-feedback": [1.19, 1.34, 2.14, 3.79, 4.66],
        "no-jacobian-tcr": [1.28, 1.45, 2.29, 3.94, 4.75],
        "uniform-tcr": [1.42, 1.61, 2.60, 4.74, 5.88],
        "uniform-observables": [1.44, 1.63, 2.68, 5.05, 6.39],
    }.items():
        assert_allclose(quantiles(result, method), expected, atol=0.01, err_msg=method)
    assert_allclose(quantiles(result, "jeffreys"), quantiles(result, "transformation"), atol=1e-3)
    transient = quantiles(result, "jeffreys", KEYS[::2], "TCR")
    assert_allclose(transient, [1.09, 1.71, 2.64], atol=0.01)
    assert value(result, "uniform / jeffreys, p50") == pytest.approx(1.46, abs=0.005)
    assert value(result, "uniform / jeffreys, p95") == pytest.approx(2.75, abs=0.005)
    assert value(result, "observed probability within reach") == pytest.approx(0.974, abs=5e-4)
    prior = result.jeffreys.prior[
        abs(result.sensitivity - 5).argmin(), abs(result.jeffreys.axes["k"] - 2.5).argmin()
    ]
    assert prior == pytest.approx(0.00041, abs=2e-5)
    assert result.estimate("profile").kind == "confidence interval"
    assert value(result, "upper limit of S", method="uniform") == 20
    assert not [one for one in result.findings if one.method == "jeffreys"]


@pytest.mark.parametrize(
    ("variant", "objective", "uniform_p95"),
    [
        ("corrected heat content", [1.26, 2.24, 4.61], 11.82),
        ("unfitted warming", [1.88, 2.84, 5.07], 13.14),
        ("likelihood recovered from the density", [1.29, 2.32, 4.96], 10.9),
    ],
)
def test_variants(run, variant, objective, uniform_p95):
    result = run(variant)
    assert_allclose(quantiles(result, "jeffreys", KEYS[::2]), objective, atol=0.01)
    assert_allclose(quantiles(result, "uniform", ["p95"]), uniform_p95, atol=0.05)


def test_a_normal_warming(run):
    result = run(warming={"period": [1900, 1999], "mean": 0.86, "sd": 0.23})
    assert_allclose(quantiles(result, "jeffreys", KEYS[::2]), [1.14, 2.39, 4.61], atol=0.01)


def test_a_published_density_gives_the_likelihood_behind_it(run, tmp_path):
    x, path = np.linspace(0.1, 3, 59), tmp_path / "warming.csv"
    table = np.column_stack([x, stats.lognorm.pdf(x, 0.275, scale=0.84)])
    np.savetxt(path, table, delimiter=",", header="value,density", comments="")
    result = run(warming={"period": [1900, 1999], "density": str(path)})
    assert_allclose(quantiles(result, "uniform", KEYS[::2]), [1.60, 3.40, 13.80], atol=0.01)


def test_coverage(run):
    result = run(coverage={"truths": [[2.4, 0.4]], "draws": 2000})
    expected = {"uniform": (0.234, 0.009), "jeffreys": (0.042, 0.045), "profile": (0.045, 0.052)}
    for method, shares in expected.items():
        (row,) = (one for one in result.coverage if one.method == method)
        for side, share in zip(("below", "above"), shares, strict=True):
            error = np.sqrt(2 * share * (1 - share) / 2000)  # both are simulations
            assert getattr(row, side) == pytest.approx(share, abs=3 * error)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prior_holds": [{"record": "hadcrut4", "years": [1990, 2020]}]}, "counted twice"),
        ({"warming": {"period": [1900, 1999], "median": 840, "log_sd": 0.2}}, "values and units"),
        ({"warming": {"period": [1900, 2030], "median": 1, "log_sd": 0.2}}, "no co2 for 2012-2030"),
        ({"warming": {"period": [1600, 1999], "median": 1, "log_sd": 0.2}}, "starts in 1750"),
        ({"coverage": {"truths": [[30, 1]]}}, "outside the ranges"),
        ({"parameters": {"S": {"range": [0, 9]}, "k": {"range": [0, 3]}}}, "S must be above 0"),
    ],
)
def test_refusals(run, changes, message):
    with pytest.raises(ClimweighError, match=message):
        run(**changes)
