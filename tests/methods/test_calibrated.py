from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from climweigh.core.errors import Unsuitable
from climweigh.methods.calibrated import Calibrated
from climweigh.methods.votes import Equal
from climweigh.report.chapter import note
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.scores import skill
from climweigh.validation.training import Observed, Protocol, Quantity, Training

LEVELS = [0.05, 0.5, 0.95]
seeds = st.integers(0, 10_000)


def quantiles(training, **observed):
    observation = {
        name: one if isinstance(one, Observed) else Observed(np.ravel(one).astype(float))
        for name, one in observed.items()
    }
    return Calibrated().fit(training).predict(observation).quantile(LEVELS).squeeze()


def scores(training):
    trials = (perfect_model_test(method.fit, training) for method in (Calibrated(), Equal()))
    return skill(*trials, training)


def line(seed=0, count=30, scatter=0.5):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=count)
    return x, 3 + 2 * x + scatter * rng.normal(size=count)


def bounded(training, bounds):
    return replace(training, target=Quantity(training.target.values, training.target.area, bounds))


def test_an_exact_line_is_recovered():
    x, y = line(scatter=0)
    assert_allclose(quantiles(Training.of({"x": x}, y), x=0.5), 4, atol=0.002)


def test_a_predictor_that_says_nothing_leaves_the_errors_of_the_mean():
    # Each of 1, 2, 3, 6 misses the mean of the others by 8/3, 4/3, 0 and 4.
    rms = np.sqrt((64 / 9 + 16 / 9 + 0 + 16) / 4)
    training = Training.of({"x": np.ones(4)}, [1, 2, 3, 6])
    assert_allclose(quantiles(training, x=7), stats.t(3, 3, rms).ppf(LEVELS), atol=2e-3)


@pytest.mark.parametrize("error", [0, 0.5, 2])
def test_a_large_sample_gives_the_conditional_normal_distribution(error):
    x, y = line(count=4000)
    gain = 1 / (1 + error**2)  # x is standard normal, and is seen through this error
    exact = stats.norm(3 + 2 * gain, np.sqrt(0.25 + 4 * (1 - gain))).ppf(LEVELS)
    found = quantiles(Training.of({"x": x}, y), x=Observed(np.ones(1), error))
    assert_allclose(found, exact, atol=0.1)


def members_world(variability):
    rng = np.random.default_rng(1)
    forced, model = rng.normal(size=600), np.repeat(np.arange(600), 3)
    x = forced[model] + variability * rng.normal(size=len(model))
    return Training.of({"x": x}, 2 * forced[model], model=model, family=model % 40)


@pytest.mark.parametrize(("stated", "total"), [(None, 0.5), (0.5, 0.5), (0.1, 0.5), (1.0, 1.0)])
def test_internal_variability_counts_once(stated, total):
    gain = 1 / (1 + total**2)
    exact = stats.norm(2 * gain, 2 * np.sqrt(1 - gain)).ppf(LEVELS)
    found = quantiles(members_world(0.5), x=Observed(np.ones(1), variability=stated))
    assert_allclose(found, exact, atol=0.15)


def test_heavy_tailed_error_widens_the_range():
    x, y = line()
    normal, heavy = (
        np.ptp(quantiles(Training.of({"x": x}, y), x=Observed(np.zeros(1), 0.3, dof)))
        for dof in (np.inf, 2)
    )
    assert heavy > 1.2 * normal


def test_the_range_widens_outside_the_ensemble():
    x, y = line()
    widths = [np.ptp(quantiles(Training.of({"x": x}, y), x=value)) for value in (0, 3, 10)]
    assert widths[0] < widths[1] < widths[2]
    assert widths[2] > 2 * widths[0]


def test_twenty_noise_predictors_give_no_skill_and_an_honest_range():
    rng = np.random.default_rng(0)
    found = []
    for _ in range(25):
        noise = {str(column): rng.normal(size=36) for column in range(20)}
        found.append(scores(Training.of(noise, rng.normal(size=36), family=np.arange(36) % 12)))
    assert -0.05 < np.mean([one["crpss"] for one in found]) < 0.03
    assert 0.87 < np.mean([one["coverage90"] for one in found]) < 0.93


def test_one_real_predictor_is_found_among_more_predictors_than_models():
    x, y = line(scatter=0.3)
    noise = np.random.default_rng(1).normal(size=(60, 30))
    predictors = {"x": x} | {str(column): values for column, values in enumerate(noise)}
    found = scores(Training.of(predictors, y, family=np.arange(30) % 15))
    assert found["crpss"] > 0.4
    assert found["coverage90"] > 0.8


def test_a_pattern_planted_in_a_field_is_found():
    rng = np.random.default_rng(2)
    x, y = line(count=40)
    field = np.outer(x, np.sin(np.arange(500))) + 2 * rng.normal(size=(40, 500))
    found = scores(Training.of({"field": field}, y, family=np.arange(40) % 10))
    assert found["crpss"] > 0.5
    assert found["coverage90"] > 0.8


@given(seeds)
def test_a_field_leaves_half_the_degrees_of_freedom_for_the_spread(seed):
    rng = np.random.default_rng(seed)
    field = rng.normal(size=(16, 11))
    exact = field @ rng.choice([-1, 1], 11)  # so that passing through every model fits best
    fit = Calibrated().fit(Training.of({"field": field}, exact, family=np.arange(16) % 8))
    assert fit.parameters(None)["degrees of freedom"] >= 7 / 2


def test_a_cell_without_area_does_not_count():
    x, y = line()
    field = Quantity.of(np.c_[x, 100 * y], area=[1, 0])
    training = replace(Training.of({"x": x}, y), diagnostics={"x": field})
    assert_allclose(quantiles(training, x=[0.5, -900]), quantiles(Training.of({"x": x}, y), x=0.5))


def test_each_cell_of_a_series_has_its_own_slope_and_spread():
    x, y = line()
    alone = quantiles(Training.of({"x": x}, y), x=1)
    series = quantiles(Training.of({"x": x}, np.c_[y, 10 + 3 * y, np.full(30, 7)]), x=1)
    assert_allclose(series, np.c_[alone, 10 + 3 * alone, [7, 7, 7]])


@pytest.mark.parametrize("families", [4, 8])
def test_the_range_holds_with_few_families(families):
    held = []
    for seed in range(300):
        x, y = line(seed, families + 1)
        low, _, high = quantiles(Training.of({"x": x[1:]}, y[1:]), x=x[0])
        held.append(low <= y[0] <= high)
    assert 0.85 < np.mean(held) < 0.98


def test_few_families_draw_a_warning_and_one_is_refused():
    x, y = line()
    (found,) = Calibrated().fit(Training.of({"x": x}, y, family=np.arange(30) % 3)).findings(None)
    assert "only 3 independent errors" in note(found).text
    with pytest.raises(Unsuitable, match="only one"):
        Calibrated().fit(Training.of({"x": x}, y, family=np.zeros(30)))
    by_model = Training.of({"x": x}, y, family=np.zeros(30), protocol=Protocol(leave_out="model"))
    assert quantiles(by_model, x=0)[1] == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize(
    ("bounds", "shape"),
    [
        ((1, None), lambda x: 1 + x**2),
        ((None, 1), lambda x: 1 - x**2),
        ((0, 4), lambda x: 4 * np.sin(x) ** 2),
    ],
)
def test_a_line_on_the_unbounded_scale_is_recovered(bounds, shape):
    x = np.linspace(0.1, 1.4, 20)
    training = bounded(Training.of({"x": x}, shape(x)), bounds)
    assert_allclose(quantiles(training, x=0.5), shape(0.5), atol=0.002)
    assert_allclose(quantiles(training, x=-5), shape(0))


@given(seeds, st.sampled_from([(0, None), (None, 6), (0, 6)]), st.floats(-20, 20))
def test_predictions_stay_within_bounds(seed, bounds, value):
    x, y = line(seed, 12)
    training = bounded(Training.of({"x": x}, np.clip(y, *bounds)), bounds)
    values = Calibrated().fit(training).predict({"x": Observed(np.array([value]))}).values
    assert_allclose(values, np.clip(values, *bounds), rtol=0)
    assert (np.diff(values) >= 0).all()


@given(seeds, st.sampled_from([-1e-9, 0.01, 1e9]), st.sampled_from([1e-12, 1.8, 1e12]))
def test_units_do_not_matter(seed, a, b):
    x, y = line(seed, 15)
    z = np.random.default_rng(seed + 1).normal(size=(15, 4)) + x[:, None]
    plain = quantiles(Training.of({"x": x, "z": z}, y), x=Observed(np.ones(1), 0.2), z=z[0])
    converted = Training.of({"x": a * (x + 273), "z": z / a}, b * (y + 32))
    found = quantiles(converted, x=Observed(np.array([a * 274]), abs(a) * 0.2), z=z[0] / a)
    assert_allclose(found / b - 32, plain, atol=1e-6)


@given(seeds)
def test_order_and_repeated_members_do_not_matter(seed):
    x, y = line(seed, 12)
    runs = np.random.default_rng(seed).permutation([*range(12), 0, 0, 0, 5])
    plain = Training.of({"x": x}, y, family=np.arange(12) % 5)
    shuffled = Training.of({"x": x[runs]}, y[runs], model=runs, family=runs % 5)
    assert_allclose(quantiles(shuffled, x=1), quantiles(plain, x=1))
