"""Expected values are from an independent calculation, or are computed here by other means."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import climweigh as cw
from climweigh.core.errors import ClimweighError
from climweigh.study.shipped import find_study
from climweigh.study.yaml_file import read_yaml

B = "B(linear / quadratic)"
EXAMPLE = read_yaml(find_study("steele2013"))["analyses"]["example"]
Y = EXAMPLE["observables"]["y"]


@pytest.fixture(scope="module")
def example(outcome_of):
    def run(variant="", **changes):
        plain = {"split": None} | ({} if variant else {"variants": {}})
        return outcome_of({"analyses": {"a": EXAMPLE | plain | changes}}, "a", variant)

    return run


def value(result, quantity, method="gaussian"):
    (found,) = values(result, quantity=quantity, method=method)
    return found


def values(result, **where):
    return [one.value for one in result.evidence if where.items() <= vars(one).items()]


def section(title, **changes):
    study = cw.Study({"analyses": {"a": EXAMPLE | {"split": None, "variants": {}} | changes}})
    (found,) = (one for one in study.run().chapter.sections if one.title == title)
    return found.table


def exactly(expected):
    return pytest.approx(expected, abs=1e-9)


def test_one_pass_calibrates_and_confirms(example):
    result = example()
    assert value(result, "Z(linear)") == exactly(-6.8510357346)
    assert value(result, "Z(quadratic)") == exactly(-7.7986678890)
    assert value(result, B) == exactly(2.5795943410)
    assert value(result, "P(linear)") == exactly(0.7206387359)
    pairs = np.array(list(product([1, 2, 3, 4], repeat=2)))
    fits = stats.norm.pdf(Y["values"], pairs[:, :1] * Y["times"] + pairs[:, 1:]).prod(axis=1)
    (alpha,) = result.headlines
    assert alpha.mean == exactly(np.average(pairs[:, 0], weights=fits))


def test_plausibility_reverses_the_verdict(example):
    assert value(example("small slopes more plausible"), B) == exactly(0.5078949159)


def test_data_that_cannot_discriminate(example):
    result = example(observables={"y": {"times": [0, 1], "values": [1.8, 3.9]}})
    assert value(result, B) == 1


def test_an_irrelevant_past_neither_confirms_nor_calibrates(example):
    result = example("past irrelevant")
    assert set(values(result, quantity=B)) == {1}
    assert_allclose([one.mean for one in result.estimates], 2.5)
    shared = (2.5795943410 + 1) / 2
    assert value(example(relevance=0.5), B) == exactly((2.5795943410 + shared) / (1 + shared))


def test_discrete_errors(example):
    errors = {str(d): {"kind": "tolerance", "within": d} for d in (1.25, 0.75, 0.25)}
    result = example(errors=errors)
    assert value(result, "Z(linear)", "1.25") == exactly(3 / 16)
    assert value(result, B, "1.25") == exactly(1.5)
    assert value(result, B, "0.75") == np.inf
    assert not values(result, quantity=B, method="0.25")
    assert section("Bayes factors", errors=errors)[2][B] == "undefined"
    with pytest.raises(ClimweighError, match=r"'0.25': no instance of any model is consistent"):
        example(errors=dict(reversed(errors.items())))


@pytest.mark.parametrize(
    ("share", "low", "high"),
    [
        (0.1, 0.7670459197, 2.8662159344),
        (0.5, 0.2012929789, 5.1591886819),
        (1, 0.1047327859, np.inf),
    ],
)
def test_bounds_against_a_catch_all(example, share, low, high):
    bounds = values(example(catch_all=[share]), kind="indeterminate")[:2]
    assert bounds == exactly([low, high])


def test_only_an_unlikely_catch_all_lets_a_model_be_confirmed(example):
    verdicts = [
        row["Verdict"] for row in section("Against a catch-all", catch_all=[0.0668, 0.0669])
    ]
    assert verdicts == ["confirmed", "indeterminate", "disconfirmed", "disconfirmed"]


def test_what_splitting_costs(example):
    result = example(split={"first": 3, "draws": 50_000})
    found = {one.quantity: one.value for one in result.evidence if one.kind == "splitting"}
    assert found[f"{B}, first values"] == exactly(1.2092736078)
    assert found[f"{B}, the rest, given the first"] == exactly(2.1331767470)
    assert found[f"{B}, the rest, best instances plugged in"] == exactly(np.exp(6.125))
    assert found[f"{B}, all values, wrongly counted twice"] == exactly(6.6543069639)
    bits = [value for name, value in found.items() if name.startswith("bits")]
    assert_allclose(bits, [2.0092, 3.0388], atol=5e-5)
    shares = [value for name, value in found.items() if name.startswith("share")]
    assert_allclose(shares[:4], [0.852, 0.798, 0.592, 0.358], atol=0.007)  # three standard errors
    assert_allclose(shares[4:], [0.009, 0.046], atol=0.003)


def test_the_guard_stops_what_would_inflate_the_factor(example):
    assert value(example(observables={"y": Y, "copy": Y}), B) == exactly(3.9344203444)
    with pytest.raises(ClimweighError, match=r"counted twice.* holds 'y' in the"):
        example(observables={"y": Y, "copy": Y | {"record": "y"}})
    with pytest.raises(ClimweighError, match=r"counted twice.* holds 'y' in the"):
        example(prior_holds=[{"record": "y"}])
    assert value(example(prior_holds=[{"record": "fossils"}]), B) == exactly(2.5795943410)


@given(st.floats(-0.9, 0.9), st.floats(0.5, 2))
def test_the_evidence_of_a_normal_prior_is_known(example, rho, sd):
    slope = {"range": [-6, 10], "step": 0.02, "prior": {"loc": 2, "scale": 1}}
    model = {
        "simulator": {"powers": {"a": 1, "b": 0}},
        "parameters": {"a": slope, "b": {"value": 2}},
    }
    errors = {"gaussian": {"kind": "gaussian", "sd": sd, "autocorrelation": rho}}
    result = example(models={"m": model}, errors=errors | {"other": {"kind": "gaussian", "sd": 1}})
    times, lags = np.array(Y["times"]), np.abs(np.subtract.outer(range(5), range(5)))
    marginal = stats.multivariate_normal(2 * times + 2, sd**2 * rho**lags + np.outer(times, times))
    assert value(result, "Z(m)") == pytest.approx(marginal.logpdf(Y["values"]), abs=1e-7)


def test_an_unknown_error_ignores_an_offset_and_cannot_beat_a_catch_all(example):
    errors = {name: {"kind": "gaussian", "sd": "unknown"} for name in ("gaussian", "again")}
    shifted = Y | {"values": [y + 10 for y in Y["values"]]}
    result = example(errors=errors, observables={"y": shifted}, catch_all=[0.01])
    t, y = np.array(Y["times"]), np.array(Y["values"])
    sums = [sum(np.var(y - a * t**power) ** -2 for a in (1, 2, 3, 4)) for power in (1, 2)]
    assert value(result, B) == pytest.approx(sums[0] / sums[1])
    assert value(result, "B(linear / all else), catch-all 0.01, lower") == 0


def with_alpha(**alpha):
    parameters = {"alpha": alpha, "beta": {"value": 2}}
    return {"models": {"m": EXAMPLE["models"]["linear"] | {"parameters": parameters}}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (with_alpha(range=[0, 5], prior={"distribution": "flat"}), "need proper priors"),
        (with_alpha(range=[0, 5], prior={"scale": 1, "lower": 6}), "prior of 'alpha' is zero"),
        (with_alpha(values=[1, 2], weights=[1]), "as many `values`"),
        (with_alpha(range=[0, 1000]), "near alpha = 0.* does not resolve it"),
        (with_alpha(range=[-1, 5], bounds=[0, None]), "beyond its `bounds`"),
        (with_alpha(value=1), "every parameter is fixed"),
        ({"errors": {"one": {"kind": "gaussian", "sd": 1}}}, "at least two `errors`"),
        ({"errors": {"a": {"kind": "gaussian"}, "b": {"kind": "control"}}}, "has no `sd`"),
        ({"errors": {"b": {"kind": "control"}, "a": {"kind": "gaussian"}}}, "no variability"),
        ({"split": {"first": 5}}, "only 5 values"),
        ({"headline": "alfa"}, "Did you mean 'alpha'"),
    ],
)
def test_refusals(example, changes, message):
    with pytest.raises(ClimweighError, match=message):
        example(**changes)


@pytest.mark.parametrize(
    ("variant", "expected"), [("", [3.9, 1.9, 107, 4.6e5]), ("to 2019", [2.4, 1.6, 147, 1.9e5])]
)
def test_natural_forcing(mirror, outcome_of, variant, expected):
    study = read_yaml(find_study("steele2013"))
    # The other calculation used only the control runs that have net radiation too.
    study["diagnostics"]["n"] = {
        "statistic": "series",
        "variable": "rtnt",
        "experiment": "piControl",
    }
    study["analyses"]["natural-forcing"]["control"]["radiation"] = "n"
    result = outcome_of(study, "natural-forcing", variant)
    factors = values(result, kind="Bayes factor")
    assert_allclose(factors, expected, rtol=0.035)  # two digits are known
    if not variant:
        (row,) = (one for one in result.headlines if one.quantity == "aerosol")
        assert_allclose(row.percentiles[::2], [-1.32, -0.80, -0.15], atol=0.01)


def test_the_consistency_filter(mirror, outcome_of):
    """The other calculation gave the ends of each range a whole cell, where we give them half."""
    result = outcome_of("steele2013", "consistency")
    masses = values(result, kind="consistent prior mass")
    assert_allclose(masses, [0.024, 0.029, 0.088, 0.109], rtol=0.03)
    (row,) = result.headlines
    assert_allclose(row.percentiles[::2], [-1.05, -0.79, 0.23], atol=0.01)
