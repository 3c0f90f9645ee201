"""Identities, invariances and planted truths that the published methods must satisfy."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.methods import registry
from climweigh.methods.bayes import Bayes
from climweigh.methods.discrepancy import Discrepancy
from climweigh.methods.kalman import Kalman
from climweigh.methods.likelihood import LikelihoodWeights
from climweigh.methods.ols import OLS
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.training import Observed, Quantity, Training

LEVELS = [0.05, 0.17, 0.5, 0.83, 0.95]
METHODS = [
    registry.METHODS[name] for name in ("likelihood", "ols", "bayes", "kalman", "discrepancy")
]
every_method = pytest.mark.parametrize("method", [m() for m in METHODS], ids=lambda m: m.name)
regressions = pytest.mark.parametrize(
    "method", [OLS(), Bayes(), Kalman(), Discrepancy()], ids=lambda m: m.name
)


def world(seed=0, models=20, noise=0.5):
    rng = np.random.default_rng(seed)
    y = rng.normal(3, 1, models)
    return y + rng.normal(0, noise, models), y, rng


def seen(value, error=0.0, **options):
    return Observed(np.atleast_1d(np.asarray(value, float)), error, **options)


def quantiles(method, training, **observation):
    return method.fit(training).predict(observation).quantile(LEVELS).squeeze()


def width(method, training, **observation):
    return np.ptp(quantiles(method, training, **observation), axis=0)


factors = st.builds(
    lambda sign, power: sign * 10.0**power, st.sampled_from([-1, 1]), st.integers(-9, 9)
)


@every_method
@settings(max_examples=8)
@given(seed=st.integers(0, 999), a=factors, b=factors, origin=st.sampled_from([0, -40, 288]))
def test_units_signs_and_origins_do_not_matter(method, seed, a, b, origin):
    x, y, rng = world(seed)
    other = y + rng.normal(size=20)
    plain = Training.of({"x": x, "z": other}, y)
    expected = quantiles(method, plain, x=seen(3.2, 0.3), z=seen(3, 0.5))
    converted = Training.of({"x": a * (x + origin), "z": other}, b * (y + origin))
    found = quantiles(method, converted, x=seen(a * (3.2 + origin), 0.3 * abs(a)), z=seen(3, 0.5))
    assert_allclose(np.sort(found / b - origin), expected, atol=0.01)


@every_method
def test_order_and_identical_members_do_not_matter(method):
    x, y, rng = world()
    runs = rng.permutation(np.r_[np.arange(20), [4] * 9, [7] * 2])
    copies = Training.of({"x": x[runs]}, y[runs], model=runs)
    expected = quantiles(method, Training.of({"x": x}, y), x=seen(3.5, 0.2))
    assert_allclose(quantiles(method, copies, x=seen(3.5, 0.2)), expected, atol=1e-6)


@regressions
def test_the_range_widens_with_the_error_and_its_tails(method):
    x, y, _ = world()
    training = Training.of({"x": x}, y)
    errors = seen(3), seen(3, 0.4), seen(3, 0.4, dof=3)
    widths = [width(method, training, x=one) for one in errors]
    assert (np.diff(widths) > 0.05).all()


@pytest.mark.parametrize(
    "method", [OLS(), Bayes(), Kalman(), Discrepancy(confidence=1)], ids=lambda m: m.name
)
def test_internal_variability_counts_once(method):
    """Eight members of each model say what a single run of each says."""
    x, y, rng = world(models=600, noise=0.3)
    model = np.repeat(np.arange(600), 8)
    runs = x[model] + rng.normal(0, 0.4, len(model))
    many = Training.of({"x": runs}, y[model], model=model)
    single = width(method, Training.of({"x": runs[::8]}, y), x=seen(3))
    means = width(method, Training.of({"x": many.averaging @ runs}, y), x=seen(3))
    # Least squares keeps the steeper slope of the means, so it is a little wider than it need be.
    assert width(method, many, x=seen(3)) == pytest.approx(single, rel=0.12)
    assert means < 0.85 * single
    stated = width(method, many, x=seen(3, variability=0.4))
    assert stated == pytest.approx(width(method, many, x=seen(3)), rel=0.02)


@every_method
def test_a_bounded_target_stays_within_its_bounds(method):
    x, y, _ = world()
    area = Quantity.of(np.maximum(y - 2.5, 0), bounds=(0, None))
    training = replace(Training.of({"x": x}, y), target=area)
    prediction = method.fit(training).predict({"x": seen(2, 0.2)})
    assert prediction.values.min() == 0 and prediction.cdf(0)[0] > 0.2


@regressions
def test_each_cell_of_a_map_is_predicted_as_if_alone(method):
    x, y, rng = world()
    cells = np.column_stack([np.full(20, 7.0), y[:, None] + rng.normal(size=(20, 140))])
    together = quantiles(method, Training.of({"x": x}, cells), x=seen(3.5, 0.2))
    assert_allclose(together[:, 0], 7, atol=1e-9)
    for cell in (1, 140):
        alone = quantiles(method, Training.of({"x": x}, cells[:, cell]), x=seen(3.5, 0.2))
        assert_allclose(together[:, cell], alone, atol=0.03)


@regressions
def test_a_perfect_relationship_gives_the_planted_value(method):
    y = np.linspace(1, 5, 12)
    found = quantiles(method, Training.of({"x": 10 - 2 * y}, y), x=seen(4))
    assert found[2] == pytest.approx(3, abs=1e-3)
    assert np.ptp(found) < 0.01 or method.name == "discrepancy"


@every_method
def test_an_observation_far_outside_gives_finite_numbers(method):
    x, y, _ = world()
    found = quantiles(method, Training.of({"x": x}, y), x=seen(1e3, 0.1))
    assert np.isfinite(found).all() and found[2] > y.mean()


@pytest.mark.parametrize("method", [OLS(), Bayes(), Kalman()], ids=lambda m: m.name)
def test_ranges_are_calibrated_where_the_relationship_is_linear(method):
    x, y, rng = world(models=200)
    training = Training.of(
        {"x": x, "z": x + rng.normal(0, 0.3, 200)}, y, family=np.arange(200) % 10
    )
    assert perfect_model_test(method.fit, training).covered90.mean() == pytest.approx(0.9, abs=0.04)


@pytest.mark.parametrize("method", [m() for m in METHODS if m is not Kalman], ids=lambda m: m.name)
def test_a_field_is_declined_with_the_reason(method):
    x, y, _ = world()
    with pytest.raises(Unsuitable, match="'x' is a field"):
        method.fit(Training.of({"x": np.column_stack([x, y])}, y))


@regressions
def test_two_models_are_too_few(method):
    with pytest.raises(Unsuitable, match="models or more, and has 2"):
        method.fit(Training.of({"x": [1, 2]}, [1, 3]))


@pytest.mark.parametrize("method", [OLS(), Bayes(), Discrepancy()], ids=lambda m: m.name)
def test_a_repeated_predictor_is_declined(method):
    x, y, _ = world()
    with pytest.raises(Unsuitable, match="repeats the others"):
        method.fit(Training.of({"x": x, "z": 2 * x}, y))


def test_ols_with_two_predictors_is_the_textbook_prediction_interval():
    x, y, rng = world()
    z = y + rng.normal(size=20)
    design, new = np.column_stack([np.ones(20), x, z]), np.array([1, 4.0, 2.5])
    coefficients, (squares,), *_ = np.linalg.lstsq(design, y)
    scale = np.sqrt(squares / 17 * (1 + new @ np.linalg.inv(design.T @ design) @ new))
    found = quantiles(OLS(), Training.of({"x": x, "z": z}, y), x=seen(4), z=seen(2.5))
    assert_allclose(found, stats.t.ppf(LEVELS, 17, new @ coefficients, scale), atol=0.001)


@settings(max_examples=10)
@given(seed=st.integers(0, 999), error=st.sampled_from([0, 0.3]))
def test_full_confidence_is_least_squares(seed, error):
    x, y, rng = world(seed, models=10)
    training = Training.of({"x": x, "z": rng.normal(size=10)}, y)
    observation = {"x": seen(3.5, error), "z": seen(0.5)}
    expected = quantiles(OLS(), training, **observation)
    found = quantiles(Discrepancy(confidence=1), training, **observation)
    assert_allclose(found, expected, atol=0.01 * np.ptp(expected))
    assert width(Discrepancy(confidence=0.6), training, **observation) > np.ptp(expected)


def test_kalman_without_shrinkage_is_gaussian_conditioning():
    x, y, rng = world()
    field = x[:, None] + rng.normal(size=(20, 3))
    joint, observed = np.cov(field.T, y), np.array([3.0, 4.0, 3.5])
    gain = np.linalg.solve(joint[:3, :3] + 0.3**2 * np.eye(3), joint[:3, 3])
    mean, variance = y.mean() + gain @ (observed - field.mean(0)), joint[3, 3] - gain @ joint[:3, 3]
    found = quantiles(Kalman(shrinkage=0), Training.of({"x": field}, y), x=seen(observed, 0.3))
    assert_allclose(found, stats.norm.ppf(LEVELS, mean, variance**0.5), atol=0.001)


@pytest.mark.parametrize(("signal", "most"), [(0.5, 0.4), (0.0, 1.15)])
def test_kalman_takes_a_record_longer_than_the_ensemble(signal, most):
    _, y, rng = world(models=40)
    record = signal * np.outer(y, np.linspace(0, 1, 150)) + rng.normal(0, 0.5, (40, 150))
    training = Training.of({"record": record}, y)
    trials = perfect_model_test(Kalman().fit, training)
    assert np.sqrt(np.mean((trials.predicted - y) ** 2)) < most * y.std()
    assert trials.covered90.mean() >= 0.8
    with pytest.raises(Unsuitable, match="152 models or more without `shrinkage`"):
        Kalman(shrinkage=0).fit(training)


def test_kalman_declines_an_error_without_a_variance():
    x, y, _ = world()
    with pytest.raises(Unsuitable, match="no variance"):
        Kalman().fit(Training.of({"x": x}, y)).predict({"x": seen(3, 0.1, dof=2)})


def test_likelihood_weights_are_the_observations_density():
    x, y, _ = world()
    fit = LikelihoodWeights().fit(Training.of({"x": x}, y))
    for dof, density in (np.inf, stats.norm(3, 0.4).pdf(x)), (3, stats.t(3, 3, 0.4).pdf(x)):
        assert_allclose(fit.weights({"x": seen(3, 0.4, dof=dof)}), density / density.sum(), 1e-4)


def test_a_models_members_sharpen_its_likelihood_but_add_no_votes():
    training = Training.of({"x": [-1, 1, 2]}, [0, 0, 1], model=["a", "a", "b"])
    weights = LikelihoodWeights().fit(training).weights({"x": seen(1, 1.0)})
    # The members' variance is 2: a's mean is 1 + 2 (1 + 1/2) from reality, b's run 1 + 2 (1 + 1).
    a, b = stats.norm.pdf(1, [0, 2], np.sqrt([4, 5]))
    assert_allclose(weights, np.array([a / 2, a / 2, b]) / (a + b))


def test_bayes_counts_overlapping_predictors_as_one_and_independent_ones_as_two():
    x, y, rng = world(models=300)
    one = width(Bayes(), Training.of({"x": x}, y), x=seen(3))
    twin, other = x + rng.normal(0, 0.05, 300), y + rng.normal(0, 0.5, 300)
    overlapping = width(Bayes(), Training.of({"x": x, "z": twin}, y), x=seen(3), z=seen(3))
    independent = width(Bayes(), Training.of({"x": x, "z": other}, y), x=seen(3), z=seen(3))
    assert overlapping == pytest.approx(one, rel=0.03)
    assert independent == pytest.approx(one / np.sqrt(2), rel=0.08)


def test_inadequacy_acts_as_a_further_error():
    x, y, _ = world()
    training = Training.of({"x": x}, y)
    found = quantiles(Bayes(inadequacy={"x": 0.4}), training, x=seen(4, 0.3))
    assert_allclose(found, quantiles(Bayes(), training, x=seen(4, 0.5)))


@pytest.mark.parametrize(
    ("prior", "expected"),
    [
        ({"distribution": "uniform", "loc": -1, "scale": 10}, stats.uniform(-1, 10)),
        ({"distribution": "gamma", "shape": {"a": 0.8}}, stats.gamma(0.8)),
        ({"loc": 50, "scale": 2}, stats.norm(50, 2)),
    ],
)
def test_a_useless_observation_returns_the_prior(prior, expected):
    x, y, _ = world()
    found = quantiles(Bayes(prior=prior), Training.of({"x": x}, y), x=seen(3, 1e6))
    assert_allclose(found, expected.ppf(LEVELS), atol=0.01)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (Bayes(prior={"distribution": "flat"}), "cannot be `flat`"),
        (Bayes(inadequacy={"trnd": 1}), "Did you mean 'trend'"),
    ],
)
def test_bad_bayesian_settings_are_refused(method, message):
    x, y, _ = world()
    with pytest.raises(ClimweighError, match=message):
        method.fit(Training.of({"trend": x}, y))


def test_the_defaults_do_not_import_scipy_stats():
    code = """
import sys, numpy as np
from climweigh.methods.registry import METHODS
from climweigh.validation.training import Observed, Training
training = Training.of({"x": [1, 2, 4, 3, 6, 5]}, range(6))
for method in (one for one in METHODS.values() if one.runs_by_default and not one.reads_record):
    method().fit(training).predict({"x": Observed(np.ones(1), 0.5, 4)})
sys.exit("scipy.stats" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_kalman_counts_variability_beyond_the_members_in_full():
    """Two members at ±0.3 have a variance of 0.18, so a stated 0.5 lacks 0.25 - 0.18."""
    x, y, _ = world()
    model = np.repeat(np.arange(len(x)), 2)
    pairs = Training.of({"x": x[model] + np.tile([0.3, -0.3], len(x))}, y[model], model=model)
    as_error = width(Kalman(), pairs, x=seen(3, error=0.07**0.5))
    assert width(Kalman(), pairs, x=seen(3, variability=0.5)) == pytest.approx(as_error)
    assert as_error > width(Kalman(), pairs, x=seen(3))
