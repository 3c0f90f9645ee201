"""The Bayesian regression's quadratures, against brute force."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats

from climweigh.inference.draws import even_draws
from climweigh.inference.regression import Coefficients, Regression

PRIORS = Coefficients(slope={"mean": -1, "sd": 0.7}, intercept={"mean": 0.5, "sd": 2}, scatter=5)


def models(seed, count):
    rng = np.random.default_rng(seed)
    y = rng.normal(3, 1, count)
    return y, -0.6 * y + rng.normal(0, 0.4, count)


def by_matrices(y, x, target, observed, error):
    """p(models, observation) / p(models), each a multivariate normal averaged over sigma."""
    sigmas = np.geomspace(1e-3, 300, 200)

    def density(y, x, extra):
        shared = 0.7**2 * np.outer(y, y) + 2**2 + np.diag(extra)
        each = [
            stats.multivariate_normal.pdf(x, 0.5 - y, shared + s**2 * np.eye(len(y)))
            for s in sigmas
        ]
        return each @ (sigmas * stats.halfcauchy.pdf(sigmas, scale=5))

    exact = np.zeros(len(y))
    both = density(np.r_[y, target], np.r_[x, observed], np.r_[exact, error**2])
    return both / density(y, x, exact)


@settings(max_examples=10)
@given(seed=st.integers(0, 999), count=st.integers(3, 30), target=st.floats(1, 5))
def test_the_likelihood_is_the_ratio_of_two_evidences(seed, count, target):
    y, x = models(seed, count)
    log = Regression.fit(y, x, PRIORS).log_likelihood(target, -2, error=0.3)
    assert np.exp(log) == pytest.approx(by_matrices(y, x, target, -2, 0.3), rel=0.005)


@pytest.mark.parametrize("dof", [1, 4])
def test_a_student_error_is_a_convolution(dof):
    line, true = Regression.fit(*models(0, 12)), np.linspace(-8, 4, 241)
    exact = np.exp([line.log_likelihood(3.0, one) for one in true])
    expected = integrate.trapezoid(exact * stats.t.pdf(0.5, dof, true, 0.4), true)
    assert np.exp(line.log_likelihood(3.0, 0.5, error=0.4, dof=dof)) == pytest.approx(
        expected, 1e-3
    )


@pytest.mark.parametrize("observed", [-3.0, -1.7, 0.0])
def test_the_normal_score_matches_the_integrated_density(observed):
    line = Regression.fit(*models(0, 12))
    below, _ = integrate.quad(lambda x: np.exp(line.log_likelihood(3.0, x)), -20, observed)
    assert line.normal_score(3.0, observed) == pytest.approx(stats.norm.ppf(below), abs=1e-4)


@pytest.mark.parametrize("dimensions", [2, 3, 4, 6])
def test_even_draws_are_independent(dimensions):
    directions = np.random.default_rng(0).normal(size=(8, dimensions))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    sums = directions @ even_draws(2**16, [np.inf] * dimensions)
    assert_allclose(np.quantile(sums, 0.95, axis=1), stats.norm.ppf(0.95), atol=0.01)
