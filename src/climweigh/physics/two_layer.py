"""The two-layer energy-balance model (Held et al. 2010; Geoffroy et al. 2013).

    Cm dT/dt = F - (F2x / S) T - efficacy * exchange * (T - D)
    Cd dD/dt = exchange * (T - D)

T and D are the temperature anomalies of the upper and deep layers. With no exchange it is the
one-layer model. White noise in the upper layer gives it internal variability (Hasselmann 1976).
Parameters may be arrays: they broadcast, and lead every result.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy
from numpy.typing import ArrayLike

from climweigh.core.types import Array
from climweigh.physics.state_space import StateSpace

Step = Literal["annual-mean", "exact", "euler"]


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
    noise: float | Array = 0.05  #: the SD that a year's noise would give T if undamped, K

    def tendency(self) -> Array:
        """A in d(T, D)/dt = A (T, D) + (F / Cm, 0), per year: (..., 2, 2)."""
        loss = self.efficacy * self.exchange / self.upper_capacity
        gain = self.exchange / self.deep_capacity
        damping = self.forcing_2x / self.sensitivity / self.upper_capacity
        entries = np.stack(np.broadcast_arrays(-damping - loss, loss, gain, -gain), axis=-1)
        return entries.reshape(*entries.shape[:-1], 2, 2)

    def transition(self) -> Array:
        """exp(A): the exact step of one year, from A's two real eigenvalues."""
        rates, parts = self._modes()
        return np.asarray((np.exp(rates)[..., None, None] * parts).sum(axis=-3))

    def yearly(self, step: Step = "annual-mean") -> StateSpace:
        """The noisy model from year to year.

        `exact` solves the equations and gives T at each year's end; `annual-mean` gives its mean
        over the year, as observations and model runs do; `euler` is one forward step a year.
        """
        if step == "euler":
            carry = np.eye(2) + self.tendency()
            impulse, weights = np.array([[1.0], [0.0], [1.0]]), np.ones(1)
            output = carry[..., :1, :]
        else:
            carry = self.transition()
            output, impulse, weights = self._within_year(mean=step == "annual-mean")
        coupled = np.where(np.asarray(self.exchange)[..., None, None] == 0, [[1], [0]], 1)
        variance = np.square(self.noise)[..., None, None]
        return StateSpace.of(
            np.concatenate([carry * coupled, output], axis=-2),  # an idle deep layer stays at 0
            impulse @ weights / np.asarray(self.upper_capacity)[..., None],
            variance * (impulse * weights) @ np.swapaxes(impulse, -1, -2),
        )

    def _within_year(self, *, mean: bool) -> tuple[Array, Array, Array]:
        """The output's row; and what an impulse adds to (T, D, output), at Gaussian nodes."""
        rates, parts = self._modes()
        nodes, weights = np.polynomial.legendre.leggauss(20)
        ages, weights = (nodes + 1) / 2, weights / 2
        decay = np.exp(rates[..., None] * ages)
        if mean:
            whole, seen = (
                scipy.special.exprel(rates),
                ages * scipy.special.exprel(rates[..., None] * ages),
            )
        else:
            whole, seen = np.exp(rates), decay
        state = np.swapaxes(parts[..., 0], -1, -2) @ decay
        impulse = np.concatenate([state, parts[..., None, :, 0, 0] @ seen], axis=-2)
        return whole[..., None, :] @ parts[..., 0, :], impulse, weights

    def _modes(self) -> tuple[Array, Array]:
        """The rates (..., mode) and parts (..., mode, 2, 2) in exp(A t) = sum(exp(rate t) part)."""
        tendency = self.tendency()
        middle = np.trace(tendency, axis1=-2, axis2=-1)[..., None, None] / 2
        traceless = tendency - middle * np.eye(2)
        gap = np.sqrt(np.maximum(-np.linalg.det(traceless), 1e-12))[..., None, None]
        parts = [np.eye(2) / 2 + sign * traceless / (2 * gap) for sign in (1, -1)]
        return (middle + gap * [1, -1])[..., 0, :], np.stack(parts, axis=-3)

    def run(self, forcing: ArrayLike) -> Response:
        """The response, from rest, to forcing (..., year) that is constant within each year."""
        forcing = np.asarray(forcing, float)
        feedback = np.asarray(self.forcing_2x / self.sensitivity)[..., None]
        equilibrium, step = forcing / feedback, self.transition()
        shape = np.broadcast_shapes(equilibrium.shape, (*step.shape[:-2], 1))
        goals = np.moveaxis(np.broadcast_to(equilibrium, shape), -1, 0).copy()  # a year is a row
        step = np.moveaxis(step, (-2, -1), (0, 1)).copy()
        layers = np.empty((2, *goals.shape))
        upper = lower = np.zeros(shape[:-1])
        for year, goal in enumerate(goals):
            upper, lower = upper - goal, lower - goal
            upper, lower = (
                goal + step[0, 0] * upper + step[0, 1] * lower,
                goal + step[1, 0] * upper + step[1, 1] * lower,
            )
            layers[0, year], layers[1, year] = upper, lower
        surface, deep = np.moveaxis(layers, 1, -1)
        extra = np.asarray((self.efficacy - 1) * self.exchange)[..., None] * (surface - deep)
        return Response(surface, deep, forcing - feedback * surface - extra)
