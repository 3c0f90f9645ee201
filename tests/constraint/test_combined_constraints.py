"""Independent constraints in sequence."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.core.errors import ClimweighError


def outcome_of(content, name):
    return cw.Study(content).run(name).outcome


def quantiles(result, method):
    return result.estimate(method).percentiles[::2]


def table(seed, column, models=300):
    """x = y + N(0, 0.5), exactly so in the sample."""
    y, noise = (
        np.linalg.qr(np.c_[np.ones(models), np.random.default_rng(seed).normal(size=(models, 2))])[
            0
        ].T[1:]
        * models**0.5
    )
    pairs = enumerate(zip((y + 0.5 * noise).tolist(), y.tolist(), strict=True))
    return {"table": [{"model": f"m{i}", column: x, "y": y} for i, (x, y) in pairs]}


def stated(names="abc", **changes):
    constraints = {
        name: {
            "ensemble": name,
            "predictors": name,
            "observed": {name: {"value": "abc".index(name), "sd": 0}},
        }
        | changes.get(name, {})
        for name in names
    }
    analysis = {"kind": "combined", "target": "y", "constraints": constraints}
    return {
        "ensembles": {name: table("abc".index(name), name) for name in names},
        "analyses": {"all": analysis | changes.get("analysis", {})},
    }


def recorded(first, second, product="world"):
    constraints = {
        name: {
            "ensemble": "models",
            "observations": observations,
            "predictors": name,
            "observed": {name: {"sd": 0.01}},
        }
        for name, observations in (("early", "world"), ("late", product))
    }
    return {
        "ensembles": {"models": {"synthetic": {"seed": 1}}},
        "observations": {
            "world": {"synthetic": {"seed": 1, "real_world": 3.0}},
            "other": {"synthetic": {"seed": 2, "real_world": 3.0}},
        },
        "diagnostics": {
            "early": {"statistic": "trend", "period": first},
            "late": {"statistic": "trend", "period": second},
            "ecs": {"statistic": "value", "variable": "ecs"},
        },
        "analyses": {"all": {"kind": "combined", "target": "ecs", "constraints": constraints}},
    }


def test_renoults_two_periods():
    result = cw.Study.load("renoult2020").run("combined", variants=False).outcome
    assert_allclose(quantiles(result, "glacial maximum"), [0.75, 2.71, 5.16], atol=0.02)
    assert_allclose(quantiles(result, "Pliocene"), [0.42, 2.23, 4.44], atol=0.02)
    assert_allclose(quantiles(result, "combined"), [0.80, 2.42, 4.01], atol=0.02)
    assert_allclose(quantiles(result, "prior"), [0.53, 3.90, 28.9], rtol=0.01)


def test_precisions_add_and_the_prior_counts_once():
    result = outcome_of(stated(analysis={"prior": {"loc": 0, "scale": 0.5}}), "all")
    # The prior at 0 and the observations 0, 1 and 2 each have a precision of 4.
    for method, mean, precision in ("b", 1 / 2, 8), ("a + b", 1 / 3, 12), ("combined", 3 / 4, 16):
        row = result.estimate(method)
        assert_allclose([row.mean, row.sd], [mean, precision**-0.5], atol=0.01)


def test_the_order_does_not_matter():
    forward, backward = (outcome_of(stated(names), "all") for names in ("abc", "cba"))
    assert_allclose(quantiles(forward, "combined"), quantiles(backward, "combined"), atol=0.001)


def test_one_constraint_is_the_bayes_method():
    study = stated("b")
    alone = study["analyses"]["all"]["constraints"]["b"]
    study["analyses"]["alone"] = {**alone, "target": "y", "methods": "bayes"}
    expected = quantiles(outcome_of(study, "alone"), "bayes")
    assert_allclose(quantiles(outcome_of(study, "all"), "combined"), expected, atol=1e-6)


def test_a_bound_that_the_priors_cut_sets_is_flagged():
    prior = {"distribution": "uniform", "lower": -9, "upper": 0.5}
    notes = cw.Study(stated("ab", analysis={"prior": prior})).run().chapter.notes
    assert any("The prior ends at y = 0.5" in one.text for one in notes if one.level == "warning")


def test_the_same_column_twice_is_refused():
    again = {"ensemble": "a", "predictors": "a", "observed": {"a": {"value": 1, "sd": 0.1}}}
    with pytest.raises(ClimweighError, match="'observed a' in the constraint 'b' would be counted"):
        outcome_of(stated("ab", b=again), "all")


def test_stated_years_of_a_named_record():
    early = {"record": "ice core", "years": [1000, 1500]}
    with pytest.raises(ClimweighError, match=r"'ice core' \(1500-1900\) in the constraint 'b'"):
        outcome_of(stated("ab", a=early, b=early | {"years": [1500, 1900]}), "all")
    later = outcome_of(stated("ab", a=early, b=early | {"years": [1501, 1900]}), "all")
    assert quantiles(later, "combined") == quantiles(outcome_of(stated("ab"), "all"), "combined")


@pytest.mark.parametrize("product", ["world", "other"])
def test_overlapping_periods_are_refused_whatever_the_product(product):
    with pytest.raises(ClimweighError, match=r"\(1981-2014\).* counted twice.*\(1951-1990\)"):
        outcome_of(recorded([1951, 1990], [1981, 2014], product), "all")


def test_separate_periods_combine():
    result = outcome_of(recorded([1941, 1980], [1981, 2014]), "all")
    assert np.ptp(quantiles(result, "combined")) < np.ptp(quantiles(result, "early"))


def test_targets_in_different_units_are_refused():
    study = stated("ab", b={"target": "other"})
    study["diagnostics"] = {
        name: {"statistic": "value", "variable": "y", "units": units}
        for name, units in (("y", "K"), ("other", "Pa"))
    }
    with pytest.raises(ClimweighError, match="'Pa' cannot be converted to 'K'"):
        outcome_of(study, "all")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"observed": {}}, "nothing is observed"),
        ({"observed": {"z": {"value": 1, "sd": 1}}}, "'z', which is no predictor"),
        ({"target": "a"}, "both target and predictor"),
    ],
)
def test_bad_settings(change, message):
    with pytest.raises(ClimweighError, match=message):
        outcome_of(stated("a", a=change), "all")
