import numpy as np
import pytest
import scoringrules
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError

LEVELS = [0.05, 0.17, 0.5, 0.83, 0.95]
samples = st.lists(st.tuples(st.integers(-50, 50), st.integers(1, 9)), min_size=1, max_size=20).map(
    lambda pairs: np.array(pairs, float).T
)


def test_equal_weights_give_the_middle_value():
    assert Distribution.from_sample([5, 3, 1, 2, 4]).quantile(0.5) == 3


@given(samples, st.floats(0.001, 0.999))
def test_quantiles_are_numpys_inverted_cdf(sample, level):
    values, weights = sample
    level = round(level, 3) + 1e-7  # off the steps, where rounding decides
    expected = np.quantile(values, level, weights=weights, method="inverted_cdf")
    assert Distribution.from_sample(values, weights).quantile(level) == expected


@given(samples, st.floats(1e-6, 1e6))
def test_scale_order_and_weightless_outliers_change_nothing(sample, factor):
    values, weights = sample
    plain = Distribution.from_sample(values, weights)
    other = Distribution.from_sample([-1e3, *values[::-1], 1e3], [0, *weights[::-1] * factor, 0])
    assert_allclose(other.quantile([0, *LEVELS, 1]), plain.quantile([0, *LEVELS, 1]))
    assert_allclose([other.mean(), other.sd()], [plain.mean(), plain.sd()], atol=1e-9)


@given(samples, st.integers(-60, 60))
def test_crps_of_a_sample_is_its_energy_form(sample, truth):
    x, w = sample[0], sample[1] / sample[1].sum()
    expected = w @ np.abs(x - truth) - w @ np.abs(x[:, None] - x) @ w / 2
    assert_allclose(Distribution.from_sample(x, w).crps(truth), expected, atol=1e-9)


@pytest.mark.parametrize("truth", [-30.0, 0.5, 2.0, 7.0])
def test_crps_of_continuous_distributions_matches_scoringrules(truth):
    normal, student = Distribution.student(2.0, 1.5), Distribution.student(2.0, 1.5, 6)
    assert_allclose(normal.crps(truth), scoringrules.crps_normal(truth, 2.0, 1.5), atol=1e-4)
    assert_allclose(student.crps(truth), scoringrules.crps_t(truth, 6, 2.0, 1.5), atol=2e-4)


def test_a_density_gives_exact_moments_whatever_its_scale():
    flat = Distribution.from_density([0, 1, 4, 6], [7, 7, 7, 7])
    assert_allclose([flat.mean(), flat.sd(), flat.cdf(1.5)], [3, 6 / 12**0.5, 0.25])
    assert_allclose(flat.quantile(LEVELS), 6 * np.array(LEVELS))


def test_tail_probabilities_count_a_value_as_reached():
    sample = Distribution.from_sample([1, 2, 3, 4])
    assert [float(sample.cdf(x)) for x in (0, 1, 2.5, 4)] == [0, 0.25, 0.5, 1]


def test_a_bound_holds_the_probability_beyond_it():
    area = Distribution.student(0.0, 1.0).clip((0, None))
    assert area.quantile(0.4) == 0
    assert_allclose([area.cdf(0), area.mean()], [0.5, 1 / np.sqrt(2 * np.pi)], atol=1e-4)


def test_moments_that_do_not_exist_are_missing():
    assert np.isnan(Distribution.student(0.0, 1.0, dof=1).mean())
    assert np.isnan(Distribution.student(0.0, 1.0, dof=2).sd())
    unbounded = Distribution.from_sample([1, 2, 3, np.inf])
    assert unbounded.quantile([0.5, 0.95]).tolist() == [2, np.inf]
    assert np.isnan(unbounded.mean())


def test_further_dimensions_are_independent():
    rng = np.random.default_rng(0)
    values, weights, truth = rng.normal(size=(4, 9)), rng.random(9), rng.normal(size=4)
    whole = Distribution.from_sample(values, weights)
    for cell in range(4):
        one = Distribution.from_sample(values[cell], weights)
        assert_allclose(whole.quantile(LEVELS)[:, cell], one.quantile(LEVELS))
        assert_allclose(whole.crps(truth)[cell], one.crps(truth[cell]))


@pytest.mark.parametrize(
    ("values", "weights"), [([1, np.nan], [1, 1]), ([1, 2], [1, -1]), ([1, 2], [0, 0])]
)
def test_a_broken_sample_is_refused(values, weights):
    with pytest.raises(ClimweighError):
        Distribution.from_sample(values, weights)
