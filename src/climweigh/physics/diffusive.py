"""A mixed layer over an infinitely deep diffusive ocean (Frame et al. 2005; Lewis 2014).

    C dT/dt = F - (F2x / S) T - (the flux into a half-space of diffusivity Kv whose top is at T)
    dH/dt = F - (F2x / S) T

Its transfer function is 1 / (C s + b sqrt(s) + F2x / S), with b proportional to k = sqrt(Kv), so
the response to a step is known in closed form. S and k may be arrays: they broadcast, and lead
every result.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from climweigh.core.types import Array

YEAR = 3.15576e7  # s
EARTH_AREA = 5.10072e14  # m2
WATER_CAPACITY = 4.1e6  # J m-3 K-1
ZETTAJOULES = YEAR * EARTH_AREA / 1e21  # in 1 W yr m-2 over the whole Earth
NODES = 48  # of the step response in ln t: it is then interpolated to about 1e-9
SHORTEST = 300  # years that the nodes span, so that most runs share them


@dataclass(frozen=True)
class DiffusiveResponse:
    """The surface's warming and the ocean's gain of heat, from a state of rest."""

    surface: Array  #: K
    heat: Array  #: W yr m-2, per unit area of the whole Earth


@dataclass(frozen=True)
class DiffusiveModel:
    """The model's parameters.

    >>> round(float(DiffusiveModel(3.0, 1.0).transient_response()), 3)
    1.471
    """

    sensitivity: float | Array  #: S, K per doubling of CO2
    root_diffusivity: float | Array  #: k, cm s-1/2
    forcing_2x: float = 3.71  #: F2x, W m-2
    depth: float = 75.0  #: of the mixed layer, m
    ocean_fraction: float = 1.0

    def step_response(self, time: ArrayLike) -> DiffusiveResponse:
        """The exact response (..., time) at these years after a step of 1 W m-2."""
        water = self.ocean_fraction * WATER_CAPACITY / YEAR
        capacity, root = water * self.depth, np.sqrt(np.ravel(time))
        sensitivity, k = np.broadcast_arrays(self.sensitivity, self.root_diffusivity)
        uptake = water * np.sqrt(1e-4 * YEAR) * k.reshape(-1, 1)
        feedback = self.forcing_2x / sensitivity.reshape(-1, 1)
        found = np.empty((2, len(feedback), len(root)))
        real = (uptake**2 >= 4 * capacity * feedback)[:, 0]
        for roots_are_real in True, False:
            points = np.flatnonzero(real == roots_are_real)
            for some in np.array_split(points, len(points) // 1000 + 1):
                found[:, some] = _step(capacity, uptake[some], feedback[some], root, roots_are_real)
        return DiffusiveResponse(*found.reshape(2, *k.shape, len(root)))

    def run(self, forcing: ArrayLike, weights: ArrayLike | None = None) -> DiffusiveResponse:
        """The mid-year response (..., year) to one series of forcing, constant within each year.

        With `weights` (output, year), it is their sums over the years, (..., output), and no
        series is held in memory.
        """
        steps = np.diff(np.asarray(forcing, float), prepend=0)
        count = len(steps)
        lag = np.subtract.outer(np.arange(count), np.arange(count))
        by_lag = np.where(lag >= 0, steps[lag], 0)
        if weights is not None:
            by_lag = np.asarray(weights) @ by_lag
        horizon = max(count, SHORTEST)
        times, to_years = _interpolation(horizon)
        if horizon not in self._at_nodes:
            self._at_nodes[horizon] = self.step_response(times)
        step, kernel = self._at_nodes[horizon], (by_lag @ to_years[:count]).T
        return DiffusiveResponse(step.surface @ kernel, step.heat @ kernel)

    def transient_response(self) -> Array:
        """TCR in K: the warming when a steady rise reaches F2x after 70 years."""
        return self.run(self.forcing_2x * np.arange(71) / 70, np.eye(71)[-1:]).surface[..., 0]

    @cached_property
    def _at_nodes(self) -> dict[int, DiffusiveResponse]:
        """Step responses by the years that they span, shared between forcings."""
        return {}


def _step(
    capacity: float, uptake: Array, feedback: Array, root: Array, real: bool
) -> tuple[Array, Array]:
    """Warming and heat after a step in forcing, at times whose square roots are `root`.

    The two rates of decay are `real`, or else complex conjugates of which one is enough.
    """
    discriminant = np.abs(uptake**2 - 4 * capacity * feedback)
    gap = np.sqrt(np.maximum(discriminant, 1e-10 * uptake**2))  # off a double root
    fast = (uptake + gap * (1 if real else 1j)) / (2 * capacity)
    slow = feedback / (capacity * fast) if real else fast.conj()
    remaining = heat = np.zeros(())
    for rate, other in [(slow, fast), (fast, slow)][: 1 + real]:
        decay, share = scipy.special.erfcx(rate * root), (2 - real) * other / (other - rate)
        remaining = remaining + (share * decay).real
        heat = heat + (share / rate**2 * (decay - 1 + 2 / np.sqrt(np.pi) * rate * root)).real
    return (1 - remaining) / feedback, heat


def _interpolation(years: int) -> tuple[Array, Array]:
    """Chebyshev nodes in ln t, and the matrix (year, node) that takes them to each mid-year."""
    nodes, width = chebyshev.chebpts1(NODES), np.log(2 * years + 1)
    wanted = 2 * np.log(2 * np.arange(years) + 1) / width - 1
    known = chebyshev.chebvander(nodes, NODES - 1)
    matrix = chebyshev.chebvander(wanted, NODES - 1) @ np.linalg.inv(known)
    return 0.5 * np.exp((nodes + 1) / 2 * width), matrix
