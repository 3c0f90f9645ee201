"""A linear, noisy system with two states and one output, stepped once a year.

    (state, output)[t] = carry @ state[t - 1] + gain * forcing[t] + noise[t]

Leading dimensions run over sets of parameters.
"""

from dataclasses import dataclass

import numpy as np

from climweigh.core.types import Array


@dataclass(frozen=True)
class StateSpace:
    """The system's matrices. Rows are the two states and the output."""

    carry: Array  #: (..., 3, 2); zero where unstable
    gain: Array  #: (..., 3)
    noise: Array  #: covariance, (..., 3, 3)
    stationary: Array  #: the states' covariance in the long run, (..., 2, 2)
    stable: Array  #: (...)

    @classmethod
    def of(cls, carry: Array, gain: Array, noise: Array) -> "StateSpace":
        """Broadcast the matrices, and mark the sets whose states would grow without bound."""
        shape = np.broadcast_shapes(carry.shape[:-2], gain.shape[:-1], noise.shape[:-2])
        trace, determinant = _invariants(np.broadcast_to(carry, (*shape, 3, 2)))
        stable = (determinant < 1) & (np.abs(trace) < 1 + determinant)  # Jury's test
        carry = np.where(stable[..., None, None], carry, 0)
        gain, noise = np.broadcast_to(gain, (*shape, 3)), np.broadcast_to(noise, (*shape, 3, 3))
        return cls(carry, gain, noise, _stationary(carry, noise[..., :2, :2]), stable)

    def __getitem__(self, sets: slice) -> "StateSpace":
        return StateSpace(*(part[sets] for part in vars(self).values()))

    def canonical(self) -> "StateSpace":
        """The same outputs, from the states that need least arithmetic.

        Its `carry` is [[trace, 1], [-determinant, 0], [1, 0]].
        """
        trace, determinant = _invariants(self.carry)
        output, basis, carry = self.carry[..., 2:, :], *map(np.zeros_like, (self.noise, self.carry))
        basis[..., :1, :2], basis[..., 2, 2] = output, 1
        basis[..., 1:2, :2] = output @ self.carry[..., :2, :] - trace[..., None, None] * output
        carry[..., 0, 0], carry[..., 1, 0], carry[..., [0, 2], [1, 0]] = trace, -determinant, 1
        gain = (basis @ self.gain[..., None])[..., 0]
        noise, stationary = _moved(basis, self.noise), _moved(basis[..., :2, :2], self.stationary)
        return StateSpace(carry, gain, noise, stationary, self.stable)

    def simulate(self, shocks: Array) -> Array:
        """Unforced outputs (year, run), from standard normal `shocks` (year + 1, 3, run).

        The runs start in the stationary state. There is one set of parameters, or one for each run.
        """
        carry, root = (_entries(matrix) for matrix in (self.carry, _root(self.noise)))
        state = _apply(_entries(_root(self.stationary)), shocks[0, :2])
        output = np.empty((len(shocks) - 1, shocks.shape[-1]))
        for year, shock in enumerate(shocks[1:]):
            step = _apply(carry, state) + _apply(root, shock)
            state, output[year] = step[:2], step[2]
        return output

    def respond(self, forcing: Array) -> Array:
        """The mean output (year, set) from rest, under forcing (year, set)."""
        carry, gain = _entries(self.carry), self.gain.reshape(-1, 3).T
        state, output = np.zeros((2, 1)), []
        for now in forcing:
            step = _apply(carry, state) + gain * now
            state = step[:2]
            output.append(step[2])
        return np.array(output)


def _invariants(carry: Array) -> tuple[Array, Array]:
    a, b, c, d = (carry[..., row, column] for row in (0, 1) for column in (0, 1))
    return np.asarray(a + d), np.asarray(a * d - b * c)


def _moved(matrix: Array, covariance: Array) -> Array:
    return np.asarray(matrix @ covariance @ matrix.swapaxes(-1, -2))


def _stationary(carry: Array, noise: Array) -> Array:
    """The solution of P = M P M' + Q, by the Cayley-Hamilton theorem."""
    trace, determinant = (x[..., None, None] for x in _invariants(carry))
    rest = carry[..., :2, :] - trace * np.eye(2)
    square, cross = noise + _moved(rest, noise), rest @ noise
    scale = (1 - determinant) * (1 + determinant - trace) * (1 + determinant + trace)
    return np.asarray(
        ((1 + determinant) * square + trace * (cross + cross.swapaxes(-1, -2))) / scale
    )


def _root(covariance: Array) -> Array:
    """Cholesky's factor, of a covariance that may be singular."""
    rest, columns = covariance, []
    for index in range(covariance.shape[-1]):
        pivot = rest[..., index, index, None]
        free = pivot > 1e-12 * covariance[..., index, index, None]
        columns.append(rest[..., index] / np.sqrt(np.where(free, pivot, np.inf)))
        rest = rest - columns[-1][..., None] * columns[-1][..., None, :]
    return np.stack(columns, axis=-1)


def _entries(matrix: Array) -> Array:
    """(row, column, set), so that arithmetic runs along the sets."""
    return np.ascontiguousarray(np.moveaxis(matrix.reshape(-1, *matrix.shape[-2:]), 0, -1))


def _apply(matrix: Array, vectors: Array) -> Array:
    if matrix.shape[-1] == 1:
        return np.asarray(matrix[..., 0] @ vectors)
    return np.asarray(np.einsum("ij...,j...->i...", matrix, vectors))
