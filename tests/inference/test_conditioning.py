"""Conditioning on a series, against the dense Gaussian formulas."""

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from climweigh.inference.conditioning import Candidates, Conditioning, persistence, random_walk

YEARS = 12


@given(st.integers(0, 1000))
def test_the_mixture_is_that_of_the_dense_formulas(seed):
    rng = np.random.default_rng(seed)
    shapes = np.stack([random_walk(YEARS), persistence(0.4, YEARS)])
    amounts, curves = rng.uniform(0.1, 1, (3, 2)), rng.normal(size=(YEARS, 2))
    factor, seen = rng.normal(size=(2, 2)), np.sort(rng.choice(9, 6, replace=False))
    error, observed = 0.1 * np.eye(6), rng.normal(size=6)
    weights = rng.normal(size=(2, YEARS))
    weights -= weights.mean(axis=1, keepdims=True)

    conditioning = Conditioning(Candidates(shapes, amounts), seen, error, curves)
    spread, contrasts = conditioning.spread(factor), conditioning.contrasts(weights)
    update = conditioning.update(conditioning.whiten(observed[:, None] + 288), spread)
    shift, variance = update.moments(contrasts)

    differences, found = np.diff(np.eye(6), axis=0), []
    for own in amounts:
        prior = np.tensordot(own, shapes, 1) + curves @ factor @ factor.T @ curves.T
        of_steps = differences @ (prior[np.ix_(seen, seen)] + error) @ differences.T
        across = weights @ prior[:, seen] @ differences.T
        gain = across @ np.linalg.inv(of_steps)
        likelihood = scipy.stats.multivariate_normal(cov=of_steps).pdf(np.diff(observed))
        left = weights @ prior @ weights.T - gain @ across.T
        found.append((likelihood, gain @ np.diff(observed), left))
    likelihoods, means, covariances = map(np.array, zip(*found, strict=True))
    shares = likelihoods / likelihoods.sum()
    second = shares @ (np.einsum("cii->ci", covariances) + means**2)
    assert shift[:, 0] == pytest.approx(shares @ means, abs=1e-8)
    assert variance[:, 0] == pytest.approx(second - (shares @ means) ** 2, abs=1e-8)
    assert conditioning.covariances(contrasts, spread) == pytest.approx(covariances, abs=1e-8)


def test_a_random_walk_goes_on_from_its_last_value():
    walk = Candidates(random_walk(YEARS)[None], np.array([[2.0]]))
    conditioning = Conditioning(walk, np.arange(4), np.zeros((4, 4)))
    update = conditioning.update(
        conditioning.whiten(np.array([[5.0], [7], [6], [8]])), conditioning.spread()
    )
    last_less_first = np.eye(YEARS)[[-1]] - np.eye(YEARS)[[0]]
    shift, variance = update.moments(conditioning.contrasts(last_less_first))
    assert (shift.item(), variance.item()) == pytest.approx((8 - 5, 2 * 8))
