import numpy as np
import pytest
import scipy
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from climweigh.physics.two_layer import TwoLayerModel

models = st.builds(
    TwoLayerModel,
    sensitivity=st.floats(0.5, 20),
    upper_capacity=st.floats(5, 20),
    deep_capacity=st.floats(30, 300),
    exchange=st.floats(0.1, 1.5),
    efficacy=st.floats(0.5, 2),
)


@given(models)
def test_the_exact_step_is_the_matrix_exponential(model):
    assert_allclose(model.transition(), scipy.linalg.expm(model.tendency()), atol=1e-12)


def test_one_layer_relaxes_exponentially():
    response = TwoLayerModel(3.0, exchange=0.0).run(np.full(30, 3.7))
    expected = 3 * (1 - np.exp(-np.arange(1, 31) * 3.7 / 3 / 7.3))
    assert_allclose(response.surface, expected)
    assert_allclose(response.imbalance, 3.7 * (1 - expected / 3))


def test_doubling_ends_at_the_sensitivity():
    response = TwoLayerModel(np.array([1.0, 4.0]), efficacy=1.3).run(np.full(8000, 3.7))
    assert_allclose([response.surface[:, -1], response.deep[:, -1]], [[1, 4], [1, 4]], atol=1e-6)


def test_euler_is_the_stated_recursion():
    # By hand: T1 = 3.7 / 7.3, and T2 = T1 + (3.7 - (3.7 / 2 + 1.3 * 0.7) T1) / 7.3.
    system = TwoLayerModel(2.0, efficacy=1.3).yearly("euler")
    assert_allclose(system.respond(np.full((2, 1), 3.7))[:, 0], [0.506849, 0.822068], atol=1e-6)


@given(models)
def test_the_yearly_form_responds_as_the_model_runs(model):
    forcing = np.random.default_rng(1).normal(size=40)
    found = model.yearly("exact").respond(forcing[:, None])[:, 0]
    assert_allclose(found, model.run(forcing).surface, atol=1e-10)


@given(models)
def test_annual_means_match_van_loans_method(model):
    drift = np.zeros((3, 3))  # of (T, D, the integral of T)
    drift[:2, :2], drift[2, 0] = model.tendency(), 1
    source = np.diag([model.noise**2, 0, 0])
    block = scipy.linalg.expm(np.block([[-drift, source], [np.zeros((3, 3)), drift.T]]))
    system = model.yearly("annual-mean")
    assert_allclose(system.carry, block[3:, 3:].T[:, :2], atol=1e-10)
    assert_allclose(system.noise, block[3:, 3:].T @ block[:3, 3:], atol=1e-12)


@given(models, st.sampled_from(["euler", "exact"]))
def test_the_stationary_covariance_solves_lyapunovs_equation(model, step):
    system = model.yearly(step)
    expected = scipy.linalg.solve_discrete_lyapunov(system.carry[:2], system.noise[:2, :2])
    assert_allclose(system.stationary, expected, rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize(
    ("exchange", "expected"),
    [(0.7, [0.0539, 0.1083, 0.1608, 0.2179]), (0.0, [0.0684, 0.1740, 0.3486, 0.6975])],
)
def test_psi_of_an_endless_record(exchange, expected):
    model = TwoLayerModel(np.array([1, 2.5, 5, 10]), exchange=exchange, efficacy=1.3)
    system = model.yearly("euler")
    variance = system.stationary[:, 0, 0]
    lagged = (system.carry[:, :2] @ system.stationary)[:, 0, 0]
    assert_allclose(np.sqrt(variance / -np.log(lagged / variance)), expected, atol=6e-5)


def test_only_euler_is_unstable_and_only_below_027():
    model = TwoLayerModel(np.array([0.01, 0.26, 0.28, 1e4]), efficacy=1.3)
    assert model.yearly("euler").stable.tolist() == [False, False, True, True]
    assert model.yearly("annual-mean").stable.all()


@pytest.mark.parametrize("sets", [1, 40_000])
def test_simulations_are_stationary_from_their_first_year(sets):
    # The mean over a year of an Ornstein-Uhlenbeck process with damping k.
    k = 3.7 / 3 / 7.3
    expected = 0.05**2 / k**3 * (k - 1 + np.exp(-k))
    system = TwoLayerModel(np.full(sets, 3.0), exchange=0.0).yearly()
    runs = system.simulate(np.random.default_rng(0).standard_normal((6, 3, 40_000)))
    assert_allclose(runs.var(axis=1), expected, rtol=0.025)
