"""The two-layer energy-balance model (Held et al. 2010; Geoffroy et al. 2013).

    Cm dT/dt = F - (F2x / S) T - efficacy * exchange * (T - D)
    Cd dD/dt = exchange * (T - D)

T and D are the temperature anomalies of the upper and deep layers. With no exchange it is the
one-layer model. Parameters may be arrays: they broadcast, and lead every result.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from climweigh.core.types import Array


@dataclass(frozen=True)
class Response:
    """Year-end anomalies, (..., year)."""

    surface: Array  #: K
    deep: Array  #: K
    imbalance: Array  #: net downward radiation, W m-2


@dataclass(frozen=True)
class TwoLayerModel:
    """The model's parameters."""

    sensitivity: float | Array  #: S, K per doubling of CO2
    upper_capacity: float | Array = 7.3  #: Cm, W yr m-2 K-1
    deep_capacity: float | Array = 106.0  #: Cd, W yr m-2 K-1
    exchange: float | Array = 0.7  #: W m-2 K-1
    efficacy: float | Array = 1.0  #: of deep-ocean heat uptake
    forcing_2x: float | Array = 3.7  #: F2x, W m-2

    def tendency(self) -> Array:
        """A in d(T, D)/dt = A (T, D) + (F / Cm, 0), per year: (..., 2, 2)."""
        loss = self.efficacy * self.exchange / self.upper_capacity
        gain = self.exchange / self.deep_capacity
        damping = self.forcing_2x / self.sensitivity / self.upper_capacity
        entries = np.stack(np.broadcast_arrays(-damping - loss, loss, gain, -gain), axis=-1)
        return entries.reshape(*entries.shape[:-1], 2, 2)

    def transition(self) -> Array:
        """exp(A): the exact step of one year, from A's two real eigenvalues."""
        tendency = self.tendency()
        middle = np.trace(tendency, axis1=-2, axis2=-1)[..., None, None] / 2
        traceless = tendency - middle * np.eye(2)
        gap = np.sqrt(np.maximum(-np.linalg.det(traceless), 1e-12))[..., None, None]
        slow, fast = np.exp(middle + gap), np.exp(middle - gap)
        return np.asarray((slow + fast) / 2 * np.eye(2) + (slow - fast) / (2 * gap) * traceless)

    def run(self, forcing: ArrayLike) -> Response:
        """The response, from rest, to forcing (..., year) that is constant within each year."""
        forcing = np.asarray(forcing, float)
        feedback = np.asarray(self.forcing_2x / self.sensitivity)[..., None]
        equilibrium, step = forcing / feedback, self.transition()
        shape = np.broadcast_shapes(equilibrium.shape, (*step.shape[:-2], 1))
        surface, deep = np.empty(shape), np.empty(shape)
        upper = lower = np.zeros(shape[:-1])
        for year in range(shape[-1]):
            goal = equilibrium[..., year]
            upper, lower = upper - goal, lower - goal
            upper, lower = (
                goal + step[..., 0, 0] * upper + step[..., 0, 1] * lower,
                goal + step[..., 1, 0] * upper + step[..., 1, 1] * lower,
            )
            surface[..., year], deep[..., year] = upper, lower
        extra = np.asarray((self.efficacy - 1) * self.exchange)[..., None] * (surface - deep)
        return Response(surface, deep, forcing - feedback * surface - extra)
