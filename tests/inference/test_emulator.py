from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose

from climweigh.core.errors import ClimweighError
from climweigh.inference.emulator import Emulator
from climweigh.inference.objective import gradient
from climweigh.inference.posterior import Grid

GRID = Grid({"x": np.linspace(0, 1, 21), "y": np.linspace(0, 1, 17)})
CORNERS = list(product([0.0, 1.0], repeat=2))
DESIGNS = {
    "gridded": np.array(list(product(np.linspace(0, 1, 12), np.linspace(0, 1, 13)))),
    "scattered": np.concatenate([CORNERS, np.random.default_rng(0).random((150, 2))]),
}


def truth(x, y):
    return 5 * np.sin(2 * x) / (1 + y)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_smooth_function_is_recovered_in_any_order(design):
    points = np.random.default_rng(1).permutation(DESIGNS[design])
    emulator = Emulator(points, truth(*points.T)[:, None])
    (field,) = emulator.fields(GRID)
    assert emulator.gridded == (design == "gridded")
    assert_allclose(field, truth(GRID["x"], GRID["y"]), atol=2e-3)
    assert emulator.inside(GRID).all()


@pytest.mark.parametrize("design", DESIGNS)
def test_noise_is_measured_and_kept_out_of_the_slopes(design):
    points = DESIGNS[design]
    noise = np.random.default_rng(2).normal(0, 0.2, len(points))
    emulator = Emulator(points, (truth(*points.T) + noise)[:, None])
    (field,) = emulator.fields(GRID)
    assert emulator.left_out_error() == pytest.approx([0.2], rel=0.25)
    error = gradient(GRID, field - truth(GRID["x"], GRID["y"]))[0]
    assert error.std() < 0.6  # differences of neighbouring runs would be wrong by about 1.6


def test_the_left_out_error_exposes_what_the_runs_do_not_resolve():
    points = DESIGNS["gridded"]
    jagged = np.random.default_rng(3).normal(size=12)[np.rint(11 * points[:, 0]).astype(int)]
    emulator = Emulator(points, (jagged + points[:, 1])[:, None])
    assert emulator.left_out_error()[0] > 0.5


def test_the_hull_of_a_triangle():
    points = np.concatenate([CORNERS[:3], np.random.default_rng(4).random((40, 2)) / 2])
    inside = Emulator(points, points[:, :1]).inside(GRID)
    assert (inside == (GRID["x"] + GRID["y"] <= 1 + 1e-12)).all()


@pytest.mark.parametrize(("count", "message"), [(19, "too few"), (4001, "over the limit")])
def test_too_few_or_too_many_runs(count, message):
    points = np.random.default_rng(5).random((count, 2))
    with pytest.raises(ClimweighError, match=message):
        Emulator(points, points)
