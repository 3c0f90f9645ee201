import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from climweigh.core.errors import ClimweighError
from climweigh.inference.inputs import Spread, draw, parse, terms_behind
from climweigh.inference.likelihood import log_normal
from climweigh.inference.priors import Prior
from climweigh.sensitivity.evidence import balance_likelihood


def drawn(formula, **terms):
    return draw({"x": formula}, terms, 2**15)["x"]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("normal(1, 2)", [-2.290, 1, 4.290]),
        ("student(1, 2, 5)", [-3.030, 1, 5.030]),
        ("split(1, 1, 2)", [-0.645, 1, 4.290]),
        ("skewed(-1.9, -0.875, -0.1)", [-1.9, -0.875, -0.1]),
        ("skewed(1, 2, 3)", [1, 2, 3]),
        ("uniform(0, 10)", [0.5, 5, 9.5]),
        ("uniform68(16, 84)", [5, 50, 95]),
        ("-2 ** 2 + 6 / (1 + 2)", [-2, -2, -2]),
        (Prior(distribution="expon", scale=2), [0.103, 1.386, 5.991]),
    ],
)
def test_percentiles(formula, expected):
    assert_allclose(np.quantile(drawn(formula), [0.05, 0.5, 0.95]), expected, atol=0.01)


def test_a_term_is_drawn_once_and_a_call_each_time():
    assert drawn("a + a", a="normal(0, 1)").std() == pytest.approx(2, abs=0.01)
    assert drawn("normal(0, 1) + normal(0, 1)").std() == pytest.approx(2**0.5, abs=0.01)


def test_many_draws_stay_independent():
    columns = draw({str(k): "normal(0, 1)" for k in range(40)}, {}, 2**15)
    assert np.abs(np.corrcoef(list(columns.values())) - np.eye(40)).max() < 0.02


@pytest.mark.parametrize(
    "formula",
    ["a.real", "[1]", "'a'", "a if b else c", "open(1)", "normal(1)", "normal(1, sd=2)", "1 +", "",
     "1 % 2", "1j", "1e999", "+".join("1" * 5000), "\0"],
    ids=lambda text: ascii(text[:16]),
)  # fmt: skip
def test_only_arithmetic_is_a_formula(formula):
    with pytest.raises(ValueError, match=r"formula|function|must be normal\(mean, sd\)"):
        parse(formula)


def test_unknown_and_circular_terms_are_named():
    with pytest.raises(ValueError, match="Did you mean 'aerosol'"):
        terms_behind("aersol", {"aerosol": 1.0})
    with pytest.raises(ValueError, match="'a' is defined by itself"):
        terms_behind("a", {"a": "b", "b": "a + 1"})


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("normal(0, -1)", "x: a standard deviation is -1"),
        ("1 / 0", "not always a finite number"),
        ("9 ** 9 ** 9", "not always a finite number"),
        ("skewed(1, 5, 3)", "median strictly between"),
    ],
)
def test_impossible_values_are_refused(formula, message):
    with pytest.raises(ClimweighError, match=message):
        drawn(formula)


def test_the_density_of_a_formula_is_smooth_and_right():
    x = np.linspace(-12, 12, 25)
    found = Spread.of("normal(0, 3) + normal(0, 4)").log_density(x)
    assert_allclose(found, log_normal(x, 0, 5), atol=0.02)


@given(st.floats(0.3, 4), st.floats(0.02, 1))
def test_a_linear_balance_has_a_normal_likelihood(damping, sd):
    warming, forcing = Spread.of(Prior(loc=1, scale=0.3)), Spread.of(Prior(loc=1.5, scale=sd))
    found = balance_likelihood(warming, forcing, lambda t: np.array(damping * t), step=0.02)
    expected = np.exp(log_normal(1, 1.5 / damping, np.hypot(0.3, sd / damping)))
    assert found == pytest.approx(expected, abs=1e-3)
