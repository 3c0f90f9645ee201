"""The likelihood of each type of line, on a grid of S, F2x and zeta (Sherwood et al. 2020).

Here `damping` is minus the feedback: F2x / S, or F2x / ECS for a climate in equilibrium. A line's
own inputs are integrated out on a table of damping and F2x, which the grid then interpolates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.inputs import draw, positive
from climweigh.inference.likelihood import log_of
from climweigh.inference.quadrature import DRAWS, Spread
from climweigh.inference.regression import Regression
from climweigh.sensitivity.balance import balance_likelihood
from climweigh.sensitivity.posteriors import sensitivity_axis
from climweigh.sensitivity.reading import measured_in, model_means, with_sensitivity
from climweigh.sensitivity.synthesis.settings import (
    Direct,
    Emergent,
    Glacial,
    Historical,
    Line,
    Pliocene,
)

STEP = 0.04  # of the tables, in log sensitivity


@dataclass(frozen=True)
class Shared:
    """The parameters that all lines share, shaped to broadcast as (S, F2x, zeta)."""

    sensitivity: Array
    forcing_2x: Array
    stretch: Array  #: 1 + zeta, which is ECS / S
    resolution: int

    def __getitem__(self, quantity: str) -> Array:
        if quantity == "feedback":
            return -self.forcing_2x / self.sensitivity
        return self.sensitivity * self.stretch if quantity == "ECS" else self.sensitivity


def log_likelihood(line: Line, shared: Shared, data: Data, result: Result) -> Array:
    """A line's log likelihood. An emergent constraint lists its runs in `result`."""
    if isinstance(line, Direct):
        return _direct(line, shared)
    nodes = sensitivity_axis((0, np.inf), STEP / shared.resolution)
    if isinstance(line, Emergent):
        log = _emergent(line, nodes, data, result)
        return np.asarray(np.interp(np.log(shared[line.of]), np.log(nodes), log))
    forcings = tuple(shared.forcing_2x.ravel().tolist())
    table = _table(type(line), line.model_dump_json(), forcings, shared.resolution)
    wanted = np.log(shared["S" if isinstance(line, Historical) else "ECS"])[:, 0]
    columns = [np.interp(wanted, np.log(nodes), column) for column in table.T]
    return np.stack(columns, axis=1)


def _direct(line: Direct, shared: Shared) -> Array:
    estimate = _spread(line, "estimate")
    if line.of == "feedback" and estimate.at(0) > 0:
        raise ClimweighError(
            f"its feedback is {estimate.at(0):+.3g} W m-2 K-1, but a stable one is negative. Check "
            "its sign."
        )
    return estimate.log_density(shared[line.of])


@lru_cache(32)  # tests and variants share most lines
def _table(kind: type[Line], settings: str, forcings: tuple[float, ...], resolution: int) -> Array:
    """The log likelihood on (sensitivity, F2x)."""
    sensitivity = sensitivity_axis((0, np.inf), STEP / resolution)[:, None, None]
    forcing_2x = np.array(forcings)[:, None]
    line = kind.model_validate_json(settings)
    return log_of(_BALANCES[kind](line, forcing_2x / sensitivity, forcing_2x, 0.25 / resolution))


def _historical(line: Historical, damping: Array, forcing_2x: Array, step: float) -> Array:
    drawn = draw({"other_forcing": line.other_forcing, "uptake": line.uptake}, line.terms, DRAWS)
    pattern, weights = _spread(line, "pattern_effect").nodes(2 * step)
    total, co2 = damping + pattern, line.co2_doublings * forcing_2x
    net = Spread.from_draws(drawn["other_forcing"] - drawn["uptake"])
    each = balance_likelihood(_spread(line, "warming"), net, lambda t: total * t - co2, step=step)
    return np.asarray(each @ weights)


def _glacial(line: Glacial, damping: Array, forcing_2x: Array, step: float) -> Array:
    curvature, weights = _spread(line, "state_dependence").nodes(2 * step)
    co2 = line.co2_doublings * forcing_2x
    warming, forcing = _spread(line, "warming"), _spread(line, "other_forcing")
    if warming.at(0) * (total := forcing.at(0) + np.median(co2)) < 0:
        raise ClimweighError(
            f"a warming of {warming.at(0):+.3g} K goes against its forcing of {total:+.3g} W m-2. "
            "Check their signs: a cooling is negative."
        )
    each = balance_likelihood(
        warming, forcing, lambda t: damping * t - co2 - curvature * t**2 / 2, step=step
    )
    return np.asarray(each @ weights)


def _pliocene(line: Pliocene, damping: Array, forcing_2x: Array, step: float) -> Array:
    inputs = {name: getattr(line, name) for name in ("co2", "other_gases", "earth_system")}
    drawn = draw(inputs, line.terms, DRAWS // 4)
    doublings = np.log2(positive("co2", drawn["co2"]) / line.reference_co2)
    forcing = Spread.from_draws(
        doublings * (1 + drawn["other_gases"]) * (1 + drawn["earth_system"])
    )
    per_kelvin = (damping / forcing_2x)[..., 0]
    return balance_likelihood(
        _spread(line, "warming"), forcing, lambda t: per_kelvin * t, step=step / 2
    )


_BALANCES: dict[type[Line], Callable[..., Array]] = {
    Historical: _historical,
    Glacial: _glacial,
    Pliocene: _pliocene,
}


def _emergent(line: Emergent, sensitivity: Array, data: Data, result: Result) -> Array:
    predictor = data[line.ensemble, line.predictor]
    target = measured_in(data, (line.ensemble, line.target), "K")
    if predictor.value.ndim != 1:
        raise ClimweighError(f"The predictor '{line.predictor}' must be one number for each run.")
    runs, targets = with_sensitivity(result, line.ensemble, predictor, target)
    y, x = (list(model_means(runs.model.values, v).values()) for v in (targets, runs.value.values))
    fitted = Regression.fit(y, x, line.coefficients)
    return fitted.log_likelihood(sensitivity, line.observed, error=line.sd)


def _spread(line: Line, name: str) -> Spread:
    return Spread.of(getattr(line, name), name, line.terms)
