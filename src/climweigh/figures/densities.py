"""The curve of a distribution's density, without sampling noise or a spike on a bound."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from climweigh.core.distribution import KNOTS, Distribution, levels, standard_quantiles
from climweigh.core.types import Array

MOST_RUNS = 5_000  # a larger sample is of random draws, and is shown as a curve
SMOOTHED_OVER = 51  # knots, which span one SD of a normal distribution
LEAST_TAIL = 5e-4  # beyond this probability, draws are too sparse to give a slope
POINTS = 400


def is_sample(distribution: Distribution) -> bool:
    """Whether it is a few weighted values, as of an ensemble's runs."""
    return _is_discrete(distribution) and len(distribution.values) <= 2 * MOST_RUNS


def _is_discrete(distribution: Distribution) -> bool:
    jumps = distribution.values[1:] == distribution.values[:-1]
    return bool(np.diff(distribution.cumulative)[jumps].sum() > 0.999)


def mass_on_bounds(distribution: Distribution) -> dict[float, float]:
    """The probability of exactly its lowest and exactly its highest value.

    >>> masses = mass_on_bounds(Distribution.student(0, 1).clip((0, None)))
    >>> round(masses[0], 3)
    0.5
    """
    values, cumulative = distribution.values, distribution.cumulative
    return {float(end): float(np.ptp(cumulative[values == end])) for end in values[[0, -1]]}


def density_curve(distribution: Distribution, low: float, high: float) -> tuple[Array, Array]:
    """Values from `low` to `high` that the quantity can take, and the density at each."""
    table = levels()
    is_table = len(distribution.values) == KNOTS and np.allclose(
        distribution.cumulative, table, atol=1e-6
    )
    if is_table or _is_discrete(distribution):
        knots, density = _from_quantiles(distribution)
    else:
        knots, density = _from_grid(distribution)
    if not len(knots):
        return knots, density
    first, last = distribution.quantile([0, 1])
    x = np.linspace(max(low, first), min(high, last), POINTS)
    density, held = np.interp(x, knots, density), distribution.values[[0, -1]]
    start = _spike_length(density) if x[0] in held else 0
    end = POINTS - (_spike_length(density[::-1]) if x[-1] in held else 0)
    return x[start:end], density[start:end]


def _spike_length(density: Array) -> int:
    """How many points at the start fall steeply, to a minimum or to a gentle slope.

    A fit on the square root of the distance from a bound has a density that is infinite there.
    """
    near = density[: POINTS // 10]
    lowest = int(near.argmin())
    if lowest < len(near) - 1:
        return lowest if near[0] > 1.05 * near[lowest] else 0
    return int(np.argmax(near[:-1] <= 1.05 * near[1:]))


def _from_grid(distribution: Distribution) -> tuple[Array, Array]:
    """The mean density between each two knots, at their middle."""
    is_finite = np.isfinite(distribution.values)
    values, mass = distribution.values[is_finite], np.diff(distribution.cumulative[is_finite])
    width = np.diff(values)
    apart = width > 1e-12 * np.abs(values[1:])
    for bound, held in mass_on_bounds(distribution).items():
        if held:  # the step that reached beyond the bound has been squeezed
            apart &= (values[:-1] != bound) & (values[1:] != bound)
    return (values[:-1] + width / 2)[apart], mass[apart] / width[apart]


def _from_quantiles(distribution: Distribution) -> tuple[Array, Array]:
    """The density from the slope of the quantiles against those of a normal distribution.

    That slope changes slowly, so local cubics remove the noise of draws and leave the shape.
    """
    table = levels()
    table = table[np.minimum(table, 1 - table) > LEAST_TAIL]
    values, scores = distribution.quantile(table), standard_quantiles(table)
    inside = (values > distribution.values[0]) & (values < distribution.values[-1])
    # The knot next to a bound may lie on it but for rounding.
    values, scores = values[inside][1:-1], scores[inside][1:-1]
    if len(np.unique(values)) < 5:
        return np.empty(0), np.empty(0)
    slope = _local_slope(values) / (scores[1] - scores[0])
    if not (slope > 0).all():  # a cubic follows a very long tail only on a logarithmic scale
        scale = float(np.ptp(distribution.quantile([0.25, 0.75]))) or float(np.ptp(values))
        tamed = np.arcsinh((values - distribution.quantile(0.5)) / scale)
        slope = _local_slope(tamed) * np.cosh(tamed) * scale / (scores[1] - scores[0])
    if not (slope > 0).all():  # a gap between two modes, which no cubic follows
        slope = np.gradient(values, scores)
    normal = np.exp(-(scores**2) / 2) / np.sqrt(2 * np.pi)
    values, density = values[slope > 0], normal[slope > 0] / slope[slope > 0]
    # Both go on in a straight line for two knots, which reaches any bound.
    values, density = (np.pad(one, 2, "reflect", reflect_type="odd") for one in (values, density))
    return values, density.clip(0)


def _local_slope(values: Array) -> Array:
    """The slope per step of a cubic that is fitted around each value."""
    length, places = min(SMOOTHED_OVER, len(values)), np.arange(len(values))
    fits = np.polynomial.polynomial.polyfit(
        np.arange(length), sliding_window_view(values - values[0], length).T, 3
    )
    starts = np.clip(places - length // 2, 0, len(values) - length)
    (_, linear, square, cube), at = fits[:, starts], places - starts
    return np.asarray(linear + 2 * square * at + 3 * cube * at**2)
