import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pydantic import ValidationError
from scipy import stats

from climweigh.core.errors import ClimweighError
from climweigh.inference.likelihood import Datum, Likelihood, combine_data, log_normal
from climweigh.inference.posterior import Grid, Posterior
from climweigh.inference.priors import Prior

LINE = Grid({"x": np.linspace(-12, 12, 2401)})
spans = st.tuples(st.integers(0, 12), st.integers(0, 12)).map(lambda ends: tuple(sorted(ends)))


def reading(value, sd, name="thermometer"):
    return Likelihood(log_normal(value, LINE["x"], sd), (Datum(name),))


def test_the_truncated_cauchy_prior_has_its_known_percentiles():
    prior = Prior(distribution="cauchy", loc=2.5, scale=3, lower=0, upper=10)
    assert_allclose(prior.quantile([0.05, 0.5, 0.95]), [0.45, 3.26, 8.34], atol=0.005)


@given(st.floats(-2, 1), st.floats(0.1, 4))
def test_a_truncated_density_integrates_to_one(lower, width):
    prior = Prior(distribution="t", shape={"df": 3}, lower=lower, upper=lower + width)
    x = np.linspace(*prior.support, 2001)
    assert np.trapezoid(np.exp(prior.log_density(x)), x) == pytest.approx(1, abs=1e-5)
    assert prior.log_density(lower - 0.01) == -np.inf


def test_a_uniform_may_be_given_by_its_ends():
    prior = Prior(distribution="uniform", lower=-2, upper=8)
    again = Prior.model_validate_json(prior.model_dump_json())
    assert_allclose(again.quantile([0, 0.25, 1]), [-2, 0.5, 8])


def test_support_heeds_both_the_distribution_and_the_cuts():
    assert Prior(distribution="uniform", loc=1, scale=9, upper=4).support == (1, 4)
    assert Prior(distribution="flat", lower=0).support == (0, np.inf)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"scale": -1}, "must be positive"),
        ({"scale": 1, "lower": 2, "upper": 1}, "less than upper"),
        ({"lower": 0, "upper": 10}, "give its `scale`"),
        ({"distribution": "uniform", "upper": 10}, "needs both `lower` and `upper`"),
        ({"distribution": "flat", "scale": 10}, "takes only `power`"),
        ({"distribution": "uniform", "scale": 10, "power": -2}, "needs `distribution: flat`"),
        ({"distribution": "cauchi"}, "Did you mean 'cauchy'"),
        ({"distribution": "gamma"}, "needs `shape` keys"),
        ({"distribution": "gamma", "shape": {"a": -1}}, "no probability"),
        ({"distribution": "uniform", "scale": 2, "lower": 5}, "no probability"),
        ({"distribution": "flat"}, "improper"),
    ],
)
def test_bad_priors_are_refused(settings, message):
    with pytest.raises((ClimweighError, ValidationError), match=message):
        Prior(**settings).quantile(0.5)


@given(spans, spans)
def test_data_overlap_exactly_if_they_share_a_year(one, other):
    shared = set(range(one[0], one[1] + 1)) & set(range(other[0], other[1] + 1))
    assert Datum("a", one).overlaps(Datum("A", other)) == bool(shared)
    assert Datum("a").overlaps(Datum("a", other))
    assert not Datum("a", one).overlaps(Datum("b", one))


def test_a_refusal_names_the_record_its_years_and_who_holds_it():
    held, new = Datum("HadCRUT", (1850, 2000), "the prior"), Datum("HadCRUT", (1990, 2020))
    with pytest.raises(ClimweighError, match=r"1990-2020.*'HadCRUT' \(1850-2000\) in the prior"):
        combine_data([held], [new])


@given(st.floats(-3, 3), st.floats(0.2, 2))
def test_a_normal_update_has_its_conjugate_answer(value, sd):
    posterior = Posterior.from_priors(LINE, {"x": Prior()}).update(reading(value, sd))
    marginal, variance = posterior.marginal("x"), 1 + sd**2
    assert_allclose(marginal.mean(), value / variance, atol=1e-6)
    assert_allclose(marginal.sd(), sd / variance**0.5, rtol=1e-3)
    evidence = -(value**2) / (2 * variance) - np.log(2 * np.pi * variance) / 2
    assert posterior.log_evidence() == pytest.approx(evidence, abs=1e-6)


def test_the_order_of_evidence_does_not_matter_and_none_counts_twice():
    start = Posterior.from_priors(LINE, {"x": Prior()})
    a, b = reading(1, 1, "a"), reading(2, 0.5, "b")
    assert_allclose(start.update(a).update(b).density, start.update(b * a).density)
    with pytest.raises(ClimweighError, match="'a' would be counted twice"):
        start.update(a).update(b).update(a)


def test_a_marginal_integrates_the_other_parameters_out():
    grid = Grid({"x": np.linspace(-7, 7, 281), "y": np.linspace(-7, 7, 141)})
    total = Likelihood(log_normal(3, grid["x"] + grid["y"], 1), (Datum("sum"),))
    posterior = Posterior.from_priors(grid, {"x": Prior(), "y": Prior()}).update(total)
    assert_allclose(posterior.marginal("x").mean(), 1, atol=1e-6)


def test_no_probability_and_improper_evidence_are_errors_not_nan():
    beyond = Posterior.from_priors(LINE, {"x": Prior(distribution="uniform", loc=20)})
    with pytest.raises(ClimweighError, match="leave no probability on the grid of x"):
        beyond.marginal("x")
    flat = Posterior.from_priors(LINE, {"x": Prior(distribution="flat")}).update(reading(0, 1))
    with pytest.raises(ClimweighError, match="proper priors"):
        flat.log_evidence()


@pytest.mark.parametrize("shape", [{}, {"df": 4.0}])
def test_a_value_with_an_error_agrees_with_scipy(shape):
    name = "t" if shape else "norm"
    prior = Prior(distribution=name, shape=shape, loc=2, scale=0.5)
    exact, levels = getattr(stats, name)(**shape, loc=2, scale=0.5), [0, 0.05, 0.6, 1]
    assert prior.uncertain is not None
    np.testing.assert_allclose(prior.quantile(levels), exact.ppf(levels))
    np.testing.assert_allclose(prior.log_density([-1, 2.2]), exact.logpdf([-1, 2.2]))
