import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from climweigh.methods.predictors import Patterns
from climweigh.validation.training import Training


def fields(seed):
    rng = np.random.default_rng(seed)
    return 288 + rng.normal(size=(12, 20)), 288 + rng.normal(size=20)


@given(st.integers(0, 99))
def test_a_subset_of_a_subset_has_its_own_runs_distances(seed):
    values, other = fields(seed)
    whole = Training.of({"x": values}, values[:, 0]).diagnostics["x"]
    part, own = whole.subset(np.arange(2, 12)).subset(np.array([7, 1])), values[[9, 3]]
    assert np.array_equal(part.values, own)
    for field in (other, values[0], other):
        assert_allclose(part.distances_from(field), np.sqrt(((own - field) ** 2).mean(axis=1)))


@given(st.integers(0, 99))
def test_patterns_from_distances_are_the_eofs_of_the_model_means(seed):
    values, other = fields(seed)
    training = Training.of({"x": values}, values[:, 0], model=np.arange(12) // 2)
    patterns = Patterns(training.diagnostics["x"], training)
    means = values.reshape(6, 2, 20).mean(axis=1)
    eofs = np.linalg.svd(means - means.mean(axis=0))[2][:5]
    expected = (np.vstack([values, other]) - means.mean(axis=0)) @ (eofs.T * np.sign(eofs.sum(1)))
    expected /= np.sqrt((expected[:12] ** 2).mean(axis=0).sum())
    assert_allclose(np.vstack([patterns.scores, patterns.of(other)]), expected, atol=1e-8)
