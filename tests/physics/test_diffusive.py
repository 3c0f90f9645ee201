import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from climweigh.physics.diffusive import DiffusiveModel

sensitivities, diffusivities = st.floats(0.1, 50), st.floats(0, 8)


@pytest.mark.parametrize(
    ("s", "k", "surface", "heat", "tcr"),
    [  # from an independent calculation, which agrees with a numerical Laplace inversion
        (3, 1, [0.03539, 0.25872, 0.55999], [0.48823, 7.56497, 45.42252], 1.47073),
        (3, 0, [0.04972, 0.56645, 0.80862], [0.48447, 5.51957, 7.87929], 2.66259),
        (1, 3, [0.02122, 0.09958, 0.18932], [0.47705, 7.07431, 43.03484], 0.51946),
        (10, 2, [0.02759, 0.18800, 0.59990], [0.49715, 9.08434, 84.40851], 1.28282),
    ],
)
def test_known_responses(s, k, surface, heat, tcr):
    model = DiffusiveModel(s, k)
    step = model.step_response([0.5, 9.5, 99.5])
    assert_allclose(step.surface, surface, atol=6e-6)
    assert_allclose(step.heat, heat, atol=6e-6)
    assert model.transient_response() == pytest.approx(tcr, abs=6e-6)


def test_without_diffusion_it_is_one_box():
    time, capacity = np.array([1.0, 20.0]), 4.1e6 * 75 / 3.15576e7
    step = DiffusiveModel(3.71, 0.0).step_response(time)
    assert_allclose(step.surface, 1 - np.exp(-time / capacity))
    assert_allclose(step.heat, capacity * step.surface)


def test_it_is_smooth_through_the_double_root():
    water = 4.1e6 / 3.15576e7
    k = np.sqrt(4 * water * 75) / (water * np.sqrt(3155.76))
    step = DiffusiveModel(3.71, k + np.array([-1e-4, 0, 1e-4])).step_response([30.0])
    assert_allclose(step.surface[1], step.surface[[0, 2]].mean(), rtol=1e-7)
    assert_allclose(step.heat[1], step.heat[[0, 2]].mean(), rtol=1e-7)


@given(sensitivities, diffusivities, st.integers(1, 700))
def test_a_run_is_the_convolution_of_exact_steps(s, k, years):
    model, forcing = DiffusiveModel(s, k), np.random.default_rng(years).normal(size=years)
    step, run = model.step_response(np.arange(years) + 0.5), model.run(forcing)
    changes = np.diff(forcing, prepend=0)
    assert_allclose(run.surface, np.convolve(changes, step.surface)[:years], atol=1e-7)
    assert_allclose(run.heat, np.convolve(changes, step.heat)[:years], atol=1e-5)


@given(sensitivities, diffusivities)
def test_heat_grows_by_the_imbalance(s, k):
    step = DiffusiveModel(s, k).step_response([19.99, 20, 20.01])
    rate = (step.heat[2] - step.heat[0]) / 0.02
    assert rate == pytest.approx(1 - 3.71 / s * step.surface[1], abs=1e-5)
