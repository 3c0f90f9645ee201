from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from climweigh.validation.significance import Candidate, correlation, p_value, search_p_value


def candidate(x, y, families=None):
    families = families or [f"{number:02}" for number in range(len(y))]
    return Candidate(families, np.reshape(x, (len(y), -1)), np.asarray(y))


@given(st.integers(0, 1000), st.integers(3, 40))
def test_correlation_and_its_p_value_are_scipys(seed, count):
    x, y = np.random.default_rng(seed).normal(size=(2, count))
    r = correlation(x, y)
    assert (r, p_value(r, count)) == pytest.approx(tuple(stats.pearsonr(x, y)))


def test_a_constant_has_no_correlation():
    assert correlation(np.full(7, 0.1), np.arange(7.0)) == 0


@pytest.mark.parametrize("others", [[], list("bdf")])
def test_the_search_agrees_with_counting_every_permutation(others):
    x, y = np.array([[1.0, 2, 3, 4, 6], [2, 0, 5, 1, 3]]), np.array([1.0, 3, 2, 5, 4])
    best = [max(abs(np.corrcoef(one, order)[0, 1]) for one in x) for order in permutations(y)]
    exact = np.mean(np.array(best) >= best[0] - 1e-12)
    variants = [candidate(one, y, list("acegh")) for one in x]
    if others:  # a variant of other families, which can never win
        variants.append(candidate(np.ones(3), [1.0, 2, 3], others))
    assert search_p_value(variants) == pytest.approx(exact, abs=0.015)


def test_repeating_a_variant_costs_nothing_and_independent_ones_cost_as_sidak_says():
    rng = np.random.default_rng(3)
    y = rng.normal(size=30)
    variants = [candidate(x, y) for x in rng.normal(size=(10, 30))]
    best = min(variants, key=Candidate.smallest_p)
    assert search_p_value([best] * 5) == search_p_value([best])
    assert search_p_value(variants) == pytest.approx(1 - (1 - best.smallest_p()) ** 10, abs=0.04)
