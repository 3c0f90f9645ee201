"""Runs as they would have been observed: with the real observation's errors drawn and added.

The errors of one run come in pairs of opposite sign, and their sizes are spread evenly over the
runs that serve as truths. A few draws for each run thus leave little chance in the mean scores.
Every draw follows from the seed and the names of the run and the diagnostic, so all methods and
all folds see the same ones, in whatever order the runs come.
"""

import zlib
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import scipy

from climweigh.core.arrays import varies
from climweigh.core.distribution import standard_quantiles
from climweigh.core.types import Array

if TYPE_CHECKING:
    from climweigh.validation.training import Observation, Observed, Training


def _draws(training: "Training") -> int:
    """How many times each run is observed with errors.

    The default is lower for a target of many cells, which is slower to score and has steadier
    scores.
    """
    return training.protocol.error_draws or (4 if len(training.target.area) == 1 else 2)


class Draws:
    """Random errors of unit scale for one diagnostic of one run, a row per pseudo-observation.

    Each call gives new ones, independent of those before.
    """

    def __init__(self, errors: "_Errors", run: str) -> None:
        self._errors, self._run, self._calls = errors, run, 0
        self._rng = errors.stream(run)
        self._pairs = _draws(errors.training) // 2

    def independent(self, size: int, dof: float = np.inf) -> Array:
        """(draw, size): normal or Student's t, and independent from one column to the next."""
        self._calls += 1
        offsets = self._rng.random(size)
        offsets[0] = self._errors.offsets(self._calls).get(self._run, offsets[0])
        strata = np.arange(self._pairs)[:, None]
        within = np.where(strata % 2, 1 - offsets, offsets)
        levels = self._rng.permuted(strata + within, axis=0) / self._pairs
        half = standard_quantiles((1 + levels) / 2, dof) * self._rng.choice([-1, 1], levels.shape)
        return np.vstack([half, -half])

    def coherent(self, dof: float = np.inf) -> Array:
        """(draw, cell): correlated between the cells as the models' differences are.

        Independent errors would average out over a field, which those of real products do not.
        """
        if len(self._errors.quantity.area) == 1:
            return self.independent(1, dof)
        patterns = self._errors.patterns
        normal = self.independent(len(patterns)) @ patterns
        return normal if np.isinf(dof) else standard_quantiles(scipy.special.ndtr(normal), dof)


class Imitations:
    """The pseudo-observations of an ensemble's runs. Its subsets share them."""

    def __init__(self, training: "Training", observation: "Observation") -> None:
        self._errors = {name: _Errors(training, name, one) for name, one in observation.items()}
        exact = all(one.is_exact for one in self._errors.values())
        self.count = 1 if exact else _draws(training)  #: for each run

    def of(self, name: str, run: str, true_value: Array) -> list["Observed"] | None:
        """`count` observations of a run's diagnostic; None if it is not one that is observed."""
        if name not in self._errors:
            return None
        errors = self._errors[name]
        if errors.is_exact:
            return [replace(errors.observed, value=true_value)] * self.count
        return errors.imitate(run, true_value)

    def first(self, name: str, runs: Array, true_values: Array) -> Array:
        """(run, cell): the first observation of each of these runs' values of a diagnostic."""
        if name not in self._errors or self._errors[name].is_exact:
            return true_values
        each = map(self._errors[name].imitate, runs.tolist(), true_values)
        return np.stack([draws[0].value for draws in each])


class _Errors:
    """The error and the excess variability that one observed diagnostic has and the runs lack."""

    def __init__(self, training: "Training", name: str, observed: "Observed") -> None:
        self.training, self.name, self.quantity = training, name, training.diagnostics[name]
        excess = training.capped().excess_variance(name, observed)
        if observed.variability is not None and (excess < 0).any():  # a run keeps all of its own
            own = np.sqrt(observed.variability**2 - np.minimum(excess, 0))
            observed = replace(observed, variability=own if (excess > 0).any() else None)
        self.observed, self.excess = observed, np.sqrt(np.maximum(excess, 0))
        self.is_exact = observed.is_exact and not self.excess.any()
        self._offsets: dict[int, dict[str, float]] = {}
        self._imitated: dict[tuple[str, int], list[Observed]] = {}

    def stream(self, key: str) -> np.random.Generator:
        names = (zlib.crc32(one.encode()) for one in (self.name, key))
        return np.random.default_rng([self.training.protocol.seed, *names])

    def offsets(self, call: int) -> dict[str, float]:
        """A number from 0 to 1 for each truth, evenly spaced and in a random order."""
        if call not in self._offsets:
            runs = sorted(self.training.labels["run"][self.training.truths].tolist())
            places = self.stream(f"call {call}").permutation(len(runs)) + 0.5
            self._offsets[call] = dict(zip(runs, (places / len(runs)).tolist(), strict=True))
        return self._offsets[call]

    @cached_property
    def patterns(self) -> Array:
        """(model, cell): the models' departures from their mean, of length 1 in each cell."""
        means = self.training.averaging @ self.quantity.values
        departures = means - means.mean(axis=0)
        departures[:, ~varies(means)] = 1
        return np.asarray(departures / np.linalg.norm(departures, axis=0))

    def imitate(self, run: str, true_value: Array) -> list["Observed"]:
        if (key := (run, hash(true_value.tobytes()))) not in self._imitated:
            draws = Draws(self, run)
            found = self.observed.imitate(true_value, draws)
            if self.excess.any():
                added = zip(found, self.excess * draws.coherent(), strict=True)
                found = [replace(one, value=one.value + more) for one, more in added]
            if self.name not in self.training.series:  # no method takes a record's distances
                self.quantity.remember_near(true_value, np.stack([one.value for one in found]))
            self._imitated[key] = found
        return self._imitated[key]
