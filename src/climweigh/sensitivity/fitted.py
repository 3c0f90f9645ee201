"""A calibrated simulator's values, beside the observations that it was calibrated on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.types import Array
from climweigh.inference.posterior import Posterior
from climweigh.sensitivity.grid_fit import WhitenedObservable
from climweigh.sensitivity.observables import AnyObservable
from climweigh.sensitivity.simulators import (
    PolynomialSimulator,
    Simulator,
    SimulatorOutputs,
    exact_outputs,
)

POINTS = 2000  # of the grid, at even steps of the posterior's cumulative probability
CURVE = 101  # times at which a polynomial is evaluated


@dataclass(frozen=True)
class FittedObservable:
    """One observable as the likelihood sees it, that is, without the EOFs that it leaves out."""

    name: str
    settings: AnyObservable
    observed: Array
    sd: Array  #: of each observed value's whole error; 0 if it is unknown
    low: Array  #: the 5% point of each simulated value, over the posterior
    high: Array  #: the 95% point
    best: Array | None  #: the values of the best fit, unless several fit equally well
    times: Array | None = None  #: of the simulated values, if they are finer than the observed


@dataclass(frozen=True)
class FittedSimulator:
    """What a simulator gives for each observable, once it is calibrated."""

    observables: list[FittedObservable]
    best: dict[str, float]  #: the parameters of the best fit; empty if several fit equally well


def fitted(
    simulator: Simulator,
    outputs: SimulatorOutputs,
    whitened: Sequence[WhitenedObservable],
    posterior: Posterior,
    data: Data,
) -> FittedSimulator:
    """Take the whitened outputs back to their own units, at the best fit and over the posterior."""
    grid = posterior.grid
    log = np.where(posterior.density > 0, posterior.likelihood.log, -np.inf)
    has_best = np.count_nonzero(log == log.max()) == 1
    total = np.cumsum(posterior.density * grid.volumes())
    spread = np.searchsorted(total, total[-1] * (np.arange(POINTS) + 0.5) / POINTS)
    points = np.unravel_index(np.append(log.argmax(), spread), grid.shape)
    parameters = {name: grid.axes[name][at] for name, at in zip(grid.axes, points, strict=True)}
    fields, observables = outputs.fields(), []
    for one in whitened:
        back, settings, times = np.linalg.pinv(one.matrix), one.measurement.settings, None
        own = islice(fields, len(one.matrix))
        simulated = back @ [np.broadcast_to(field, grid.shape)[points] for field in own]
        if isinstance(simulator, PolynomialSimulator) and back.shape[0] == back.shape[1]:
            times, simulated = _curves(simulator, parameters, settings, data)
        low, high = np.quantile(simulated[:, 1:], [0.05, 0.95], axis=1)
        best, sd = simulated[:, 0] if has_best else None, np.linalg.norm(back, axis=1)
        name, observed = one.measurement.name, back @ one.target
        observables.append(FittedObservable(name, settings, observed, sd, low, high, best, times))
    at = {name: float(values[0]) for name, values in parameters.items()}
    return FittedSimulator(observables, at if has_best else {})


def with_stated_errors(
    fit: FittedSimulator, whitened: Sequence[WhitenedObservable]
) -> FittedSimulator:
    """The fit with each observable's own `sd`, for an error model that has no variance."""
    pairs = zip(fit.observables, whitened, strict=True)
    return replace(fit, observables=[replace(one, sd=w.measurement.sd) for one, w in pairs])


def _curves(
    simulator: PolynomialSimulator,
    parameters: dict[str, Array],
    settings: AnyObservable,
    data: Data,
) -> tuple[Array, Array]:
    """Times from the first observation to the last, and the polynomials (time, point) at them."""
    observed = vars(settings)["times"]
    times = np.linspace(min(observed), max(observed), CURVE)
    wanted = [(settings.model_copy(update={"times": times}), np.eye(CURVE))]
    return times, np.array(list(exact_outputs(simulator, parameters, wanted, data)))
