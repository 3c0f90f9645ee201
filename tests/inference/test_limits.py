import numpy as np
import pytest

from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.inference.limits import HarmlessCut, LimitSetsBounds, check_limits, find_limits

FAR = np.geomspace(1, 1e4, 2000)


def normal(low, high):
    x = np.linspace(low, high, 2001)
    return Distribution.from_density(x, np.exp(-(x**2) / 2))


def test_a_grid_that_holds_the_posterior_is_not_mentioned():
    checked = check_limits(normal(-6, 6), quantity="x", proper=False)
    assert checked.marginal.moments == 2
    assert checked.evidence == checked.findings == []


@pytest.mark.parametrize(("ends", "moved"), [((-6, 2.3), "p95"), ((-2.3, 6), "p05")])
def test_the_bound_beside_a_short_grid_depends_on_it(ends, moved):
    # 1.07% of a normal lies beyond 2.3, which moves the near 5% point by 0.09 and the far by 0.005.
    (limit,) = (one for one in find_limits(normal(*ends)) if one.moved)
    assert (limit.cause, abs(limit.value)) == ("grid", 2.3)
    assert moved in limit.moved
    assert {"p05", "p95"} - set(limit.moved)


@pytest.mark.parametrize(("cut", "finding"), [(5, HarmlessCut), (1, LimitSetsBounds)])
def test_a_truncated_posterior_is_reported_with_its_cut(cut, finding):
    checked = check_limits(normal(-6, cut), quantity="x", support=(-np.inf, cut), proper=False)
    assert [(one.quantity, one.value) for one in checked.evidence] == [("upper limit of x", cut)]
    assert [type(one) for one in checked.findings] == [finding]


def test_a_natural_bound_is_no_limit():
    assert [one.side for one in find_limits(normal(0, 6), natural=(0, None))] == ["upper"]


def test_a_faint_tail_that_never_converges_is_refused():
    density = np.exp(-((FAR - 3) ** 2)) + 1e-6 / FAR
    marginal = Distribution.from_density(FAR, density)
    with pytest.raises(ClimweighError, match=r"improper.*`upper`"):
        check_limits(marginal, quantity="S", proper=False, natural=(1, None))


@pytest.mark.parametrize(("power", "moments"), [(-2, 0), (-3, 1), (-4, 2)])
def test_heavy_tails_lose_their_moments(power, moments):
    marginal = Distribution.from_density(FAR, FAR**power)
    assert check_limits(marginal, quantity="S", natural=(1, None)).marginal.moments == moments
