from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from climweigh.core.errors import ClimweighError

RATIO, IMPLICIT = "sampled ratio", "Bayes, implicit prior"
PRIORS = {"uniform": {"distribution": "uniform", "loc": 0, "scale": 10}}
PLAIN = {"warming": "normal(0.77, 0.08)", "forcing": "normal(1.6, 0.598)"}


def study(**given):
    return {"analyses": {"a": {"kind": "energy-budget", **given}}}


@pytest.mark.parametrize(
    ("case", "ratio", "uniform", "cauchy"),
    [
        ("glacial", [0.98, 2.06, 3.76], [1.03, 2.18, 4.16], [1.08, 2.19, 3.86]),
        ("historical", [1.05, 1.77, 4.50], [1.16, 2.12, 6.34], [1.17, 2.06, 4.65]),
        ("feedback", [1.07, 1.61, 3.21], [1.23, 2.18, 6.93], [1.24, 2.10, 4.85]),
    ],
)
def test_three_cases_against_an_independent_calculation(
    outcome_of, percentiles, case, ratio, uniform, cauchy
):
    result = outcome_of("energy-budget", case)
    assert_allclose(percentiles(result, RATIO)[::2], ratio, atol=0.02)
    assert_allclose(percentiles(result, "Bayes, uniform prior")[::2], uniform, atol=0.015)
    assert_allclose(percentiles(result, "Bayes, Cauchy prior")[::2], cauchy, atol=0.015)
    assert_allclose(percentiles(result, IMPLICIT), percentiles(result, RATIO), atol=0.01)


@settings(max_examples=6)
@given(st.floats(0.6, 1.2), st.floats(1.8, 3), st.floats(0.1, 0.5), st.floats(0, 0.4))
def test_the_ratio_is_bayes_under_its_implicit_prior(outcome_of, percentiles, t, q, sd, pattern):
    content = study(
        terms={"shared": "normal(1, 0.1)"},
        warming=f"normal({t}, 0.1)",
        forcing=f"{q} * shared + normal(0, {sd})",
        forcing_2x="3.7 * shared",
        pattern_effect=f"{pattern} * normal(1, 0.5)",
        priors=PRIORS,
        runaway="drop",
    )
    result = outcome_of(content, "a")
    assert_allclose(percentiles(result, IMPLICIT), percentiles(result, RATIO), rtol=0.02)


def test_a_feedback_read_as_a_distribution_assumes_one_over_s_squared(outcome_of):
    prior = outcome_of("energy-budget", "feedback").implicit_prior
    product = prior.values * prior.sensitivity**2
    assert_allclose(product, product[0])


def test_lewis_and_curry_2015(outcome_of, percentiles, value):
    result = outcome_of("energy-budget", "lewis-curry")
    assert_allclose(percentiles(result, RATIO), [1.04, 1.24, 1.65, 2.47, 4.10], atol=0.02)
    assert_allclose(percentiles(result, RATIO, "TCR"), [0.90, 1.05, 1.34, 1.83, 2.54], atol=0.01)
    assert value(result, "draws without balance") == pytest.approx(0.0055, abs=3e-4)
    assert np.isnan(result.estimates[0].mean)


def test_more_heat_uptake_raises_the_top_most(outcome_of, percentiles):
    expected = {"": [1.43, 2.34, 4.60], "uptake=0.83": [1.53, 2.57, 5.16]}
    for variant, points in expected.items():
        result = outcome_of("energy-budget", "heat-uptake", variant)
        assert_allclose(percentiles(result, "Bayes, Cauchy prior")[::2], points, atol=0.01)


def test_a_pattern_effect_by_hand(outcome_of, percentiles):
    result = outcome_of(
        study(warming=1, forcing=2.5, uptake=0.5, forcing_2x=4, pattern_effect=0.4), "a"
    )
    assert_allclose(percentiles(result, RATIO), 4 / (2 - 0.4))
    assert_allclose(percentiles(result, RATIO, "TCR"), 4 / 2.5)


def test_a_ratio_that_often_runs_away_has_an_infinite_bound(outcome_of, percentiles):
    found = percentiles(outcome_of(study(warming=1, forcing="normal(1, 1)"), "a"), RATIO)
    assert found[2] == pytest.approx(3.7, abs=0.01) and found[4] == np.inf


def test_the_upper_bound_follows_the_cut_and_says_so(outcome_of, percentiles, notes):
    result = outcome_of(study(**PLAIN, priors={"p": {"distribution": "flat", "upper": 20}}), "a")
    assert percentiles(result, "Bayes, p")[4] == pytest.approx(8.99, abs=0.02)
    assert "S = 20" in notes(result, "warning")[0]


@pytest.fixture
def planted(tmp_path):
    """Warming of 1 K, forcing of 2.5 W m-2, and a heat content that gains 0.2 and then 0.7."""
    years = np.arange(1950, 2021)
    late = years >= 1990
    heat = np.cumsum(np.where(late, 0.7, 0.2)) * 16.0967  # ZJ in a year of 1 W m-2
    content = {"observations": {}, "diagnostics": {"x": {"statistic": "series", "variable": "x"}}}
    for name, series, units in ("t", late, "K"), ("f", 2.5 * late, "W m-2"), ("h", heat, "ZJ"):
        path = Path(tmp_path, f"{name}.csv")
        np.savetxt(path, np.c_[years, series], "%d,%.6f", header="year,x", comments="")
        content["observations"][name] = {"path": str(path), "variable": "x", "units": units}
    changes = {name: {"observations": name, "diagnostic": "x"} for name in "tfh"}
    changes["h"] |= {"of": "uptake", "earlier": 9}
    given = {"warming": "t", "forcing": "f", "uptake": "h", "changes": changes, "forcing_2x": 4}
    periods = {"base": [1950, 1980], "final": [2000, 2020]}
    return lambda **more: content | study(**given | periods | more)


def test_a_budget_from_a_users_series(outcome_of, percentiles, planted):
    assert_allclose(percentiles(outcome_of(planted(), "a"), RATIO), 4 / (2.5 - 0.5), rtol=1e-4)
    with pytest.raises(ClimweighError, match="'t' has no x for 2021-2030"):
        outcome_of(planted(final=[2000, 2030]), "a")
    held = [{"record": "h", "years": [1990, 2005]}]
    with pytest.raises(ClimweighError, match=r"'x of h' \(2000-2020\).*counted twice"):
        outcome_of(planted(prior_holds=held), "a")


def test_todays_budget(mirror, outcome_of, percentiles, value):
    label = "1861-1880 to 2006-2018"
    with_effect, without = (
        outcome_of("energy-budget", "today", label + end) for end in ("", ", no pattern effect")
    )
    # Sherwood et al. 2020, for the same periods from other data, within their stated errors.
    assert value(without, "warming") == pytest.approx(1.03, abs=0.085)
    assert value(without, "uptake") == pytest.approx(0.6, abs=0.183)
    plain = percentiles(without, RATIO)[2]
    assert 3.93 / percentiles(with_effect, RATIO)[2] == pytest.approx(3.93 / plain - 0.5, abs=0.02)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (PLAIN | {"priors": {"p": {"distribution": "flat"}}}, "prior 'p'.*improper"),
        (PLAIN | {"warming": {"loc": 1, "scale": -0.1}}, "must be positive"),
        (PLAIN | {"warming": "normal(1, -0.1)"}, "warming: a standard deviation is -0.1"),
        (PLAIN | {"warming": 0.8, "priors": PRIORS}, "needs an error"),
        (PLAIN | {"forcing": "normal(-2, 0.5)"}, "same sign"),
        (PLAIN | {"forcing_2x": {"loc": 3.7}}, "forcing_2x: give its `scale`"),
        (PLAIN | {"feedback": -2}, "`feedback` alone"),
        (PLAIN | {"uptake": "heat"}, "no term is named 'heat'"),
        ({"feedback": "normal(2.3, 0.7)"}, "stable feedback is negative"),
    ],
)
def test_refusals(outcome_of, given, message):
    with pytest.raises(ClimweighError, match=message):
        outcome_of(study(**given), "a")
