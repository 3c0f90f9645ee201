"""Jeffreys' factor, profiles, pivots, whitening and bounds on Bayes factors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from climweigh.core.errors import ClimweighError
from climweigh.core.uncertain import Uncertain
from climweigh.inference.bayes_factors import against_catch_all
from climweigh.inference.likelihood import Likelihood
from climweigh.inference.objective import (
    Information,
    LognormalPivot,
    NormalPivot,
    RatioPivot,
    confidence_limits,
    jacobian,
    profile_along,
    recover_likelihood,
)
from climweigh.inference.posterior import Grid, Posterior
from climweigh.inference.whitening import Misfit, whitener
from climweigh.physics.diffusive import DiffusiveModel

seeds = st.integers(0, 10_000)


def log_factor(grid, outputs):
    information = Information(grid)
    for output in outputs:
        information.add(output)
    return information.log_factor()


@given(seeds)
def test_a_linear_simulator_has_a_constant_factor(seed):
    matrix = np.random.default_rng(seed).normal(size=(5, 3))
    grid = Grid({name: np.array([0, 0.3, 1, 2]) for name in "xyz"})
    outputs = [a * grid["x"] + b * grid["y"] + c * grid["z"] for a, b, c in matrix]
    assert_allclose(log_factor(grid, outputs), np.linalg.slogdet(matrix.T @ matrix)[1] / 2)


def test_the_factor_of_polar_coordinates_is_their_jacobian():
    grid = Grid({"r": np.linspace(1, 2, 11), "angle": np.linspace(0, 1, 201)})
    x, y = grid["r"] * np.cos(grid["angle"]), grid["r"] * np.sin(grid["angle"])
    radius = np.broadcast_to(grid["r"], grid.shape)
    assert_allclose(np.exp(log_factor(grid, [x, y])), radius, rtol=1e-4)
    assert_allclose(jacobian(grid, x, y), radius, rtol=1e-4)


def test_only_the_objective_posterior_ignores_the_parameterisation():
    def quantiles(grid, s, k):
        response = DiffusiveModel(s, k).run(np.linspace(0, 2, 100), np.eye(100)[[50, 99]])
        z = [
            (response.surface[..., 0] - 0.4) / 0.15,
            (response.surface[..., 1] - 0.8) / 0.15,
            (response.heat[..., 1] - 40) / 12,
        ]
        likelihood = Likelihood(-0.5 * sum(each**2 for each in z), ())
        priors = log_factor(grid, z), np.zeros(())
        marginals = (Posterior(grid, log, False, likelihood).marginal("x") for log in priors)
        return np.array([marginal.quantile([0.05, 0.5, 0.95]) for marginal in marginals])

    plain = Grid({"x": np.linspace(0.5, 10, 191), "y": np.linspace(0.5, 3, 51)})
    other = Grid({"x": np.linspace(0.1, 2, 191), "y": np.linspace(0.25, 9, 151)})
    objective, uniform = quantiles(plain, plain["x"], plain["y"])
    same, changed = 1 / quantiles(other, 1 / other["x"], np.sqrt(other["y"]))[:, ::-1]
    assert_allclose(same, objective, rtol=0.003)
    assert uniform[2] > 1.1 * changed[2]


def test_parameters_that_the_outputs_cannot_separate_are_refused():
    grid = Grid({"x": np.arange(4.0), "y": np.arange(4.0)})
    with pytest.raises(ClimweighError, match=r"1 output\(s\) cannot determine 2 parameters"):
        log_factor(grid, [grid["x"]])
    with pytest.raises(ClimweighError, match="cannot tell 'y'"):
        log_factor(grid, [grid["x"] + grid["y"], 3 * (grid["x"] + grid["y"])])


@given(st.floats(-0.8, 0.8), st.floats(-1, 1))
def test_the_profile_of_a_normal_gives_its_exact_interval(correlation, centre):
    x, y = np.linspace(-5, 5, 23), np.linspace(-7, 7, 19)
    dx = x[:, None] - centre
    log = -0.5 * (dx**2 - 2 * correlation * dx * y + y**2) / (1 - correlation**2)
    limits = confidence_limits(x, profile_along(log, 0), [0.05, 0.5, 0.95])
    assert_allclose(limits, centre + stats.norm.ppf([0.05, 0.5, 0.95]), atol=1e-6)


def test_a_likelihood_that_levels_off_has_no_upper_limit():
    x = np.linspace(0.2, 50, 2491)
    low, peak, high = confidence_limits(x, -0.5 * (1 / x - 1) ** 2, [0.05, 0.5, 0.95])
    assert (low, peak, high) == pytest.approx((1 / 2.644854, 1, np.inf), abs=1e-3)


@pytest.mark.parametrize(
    "pivot",
    [NormalPivot(Uncertain(1, 0.2)), LognormalPivot(1, 0.3, 0.5), RatioPivot(1, 0.3, 1, 0.2)],
)
def test_a_pivot_is_standard_normal_at_the_truth(pivot):
    noise = np.random.default_rng(0).standard_normal((2, 5000))
    assert stats.kstest(pivot.redrawn(1.7, noise).z(np.array(1.7)), "norm").pvalue > 0.01
    x = np.linspace(0.5, 2, 1501)
    assert_allclose(pivot.slope(x), np.gradient(pivot.z(x), x, edge_order=2), rtol=1e-5)


@given(st.floats(0.1, 0.5), st.floats(0, 1), st.floats(0.1, 100))
def test_a_planted_likelihood_is_recovered(log_sd, shift, scale):
    x = np.linspace(0.01, 5, 300)
    fit = recover_likelihood(x, scale * stats.lognorm.pdf(x, log_sd, -shift, 1 + shift))
    assert fit.error < 1e-4
    assert_allclose([fit.pivot.log_sd, fit.pivot.shift], [log_sd, shift], atol=2e-3)


def test_the_fit_to_the_density_of_heat_capacity():
    x, per_area = np.linspace(0, 3, 601), 1e12 / 5.10072e14
    fit = recover_likelihood(
        x, RatioPivot(144.7 * per_area, 45 * per_area, 0.338, 0.066).density(x)
    )
    found = fit.pivot.shift, fit.pivot.median + fit.pivot.shift, fit.pivot.log_sd, fit.error
    assert_allclose(found, [0.763, 1.602, 0.1936, 0.021], rtol=0.02)


@given(seeds, st.integers(1, 4))
def test_whitened_values_have_unit_covariance(seed, kept):
    rows = np.random.default_rng(seed).normal(size=(4, 6))
    matrix = whitener(rows.T @ rows, kept)
    assert_allclose(matrix @ rows.T @ rows @ matrix.T, np.eye(kept), atol=1e-8)
    with pytest.raises(ClimweighError, match=r"truncation of 5 is above the rank.*, 4"):
        whitener(rows.T @ rows, 5)


@pytest.mark.parametrize(("law", "freedom"), [("student", 11), ("hotelling", 8)])
def test_the_likelihood_is_a_multivariate_t(law, freedom):
    residual, misfit = np.array([0.3, -1, 2, 0.5]), Misfit(4, 11, law)
    peer = stats.multivariate_t(shape=np.eye(4) * 11 / freedom, df=freedom)
    ours = misfit.log_peak + misfit.log_likelihood(residual @ residual)
    assert ours == pytest.approx(peer.logpdf(residual))


def test_only_hotellings_law_is_calibrated_with_few_segments():
    draws = np.random.default_rng(0).standard_normal((3000, 12, 6))
    squares = [np.sum((whitener(x[1:].T @ x[1:] / 11) @ x[0]) ** 2) for x in draws]
    exact, paper = (
        np.mean([Misfit(6, 11, law).p_value(r2) < 0.05 for r2 in squares])
        for law in ("hotelling", "student")
    )
    assert exact == pytest.approx(0.05, abs=0.012)
    assert paper > 0.15


@given(st.floats(-20, 0), st.floats(-20, 0), st.floats(-20, 0), st.floats(0, 1))
def test_the_bounds_hold_whatever_the_catch_all_does(model, rivals, unknown, share):
    low, high = against_catch_all(model, rivals, 0.0, share)
    factor = np.exp(model) / ((1 - share) * np.exp(rivals) + share * np.exp(unknown))
    assert low * (1 - 1e-9) <= factor <= high * (1 + 1e-9)
