"""What both analyses of variability need: drawn parameters, forcing, and a grid."""

import numpy as np
import scipy

from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.inputs import Input, draw, positive
from climweigh.inference.likelihood import combine_data
from climweigh.sensitivity.reading import observed_series
from climweigh.sensitivity.records import SURFACE, named, series_name
from climweigh.sensitivity.variability.settings import PARAMETERS, Model, Variability

CITATION = "Annan, Hargreaves, Mauritsen and Stevens 2020, Earth Syst. Dynam. 11, 709"


def draw_parameters(model: Model, count: int, seed: int, **more: Input) -> dict[str, Array]:
    """`count` draws of the parameters and of `more`; only one if none is uncertain."""
    inputs = {name: getattr(model, name) for name in PARAMETERS} | more
    drawn = draw(inputs, {}, _needed(inputs, count), seed)
    for name, values in drawn.items():
        if name in ("exchange", *more) and not values.any():
            continue  # these may be exactly zero
        drawn[name] = positive(name, values)
    return drawn


def draw_scales(model: Model, parts: list[str], count: int, seed: int) -> Array:
    """(part, draw) factors on the forcing; one draw if none is uncertain."""
    inputs = {name: model.scales.get(name, 1.0) for name in parts}
    count = _needed(inputs, count)
    scales = np.reshape(list(draw(inputs, {}, count, seed).values()), (len(parts), count))
    return np.random.default_rng(seed).permutation(scales, axis=1)  # apart from the parameters


def _needed(inputs: dict[str, Input], count: int) -> int:
    return 1 if all(isinstance(one, float) for one in inputs.values()) else count


def read_forcing(settings: Variability, data: Data) -> Array:
    """(part, year), from the start of the spin-up to the period's end. Unforced, there is none."""
    first, last = settings.period
    years = np.arange(first - settings.spin_up * bool(settings.forcing), last + 1)
    parts = [observed_series(data, part.use, years, "W m-2") for part in settings.forcing.values()]
    return np.reshape(parts, (len(parts), len(years)))


def read_observed(settings: Variability, data: Data, result: Result, *, gaps: bool) -> Array:
    """The observed series in the period, unless the prior already holds it."""
    assert settings.observed
    names = [series_name(data, settings.observed.use), SURFACE]
    combine_data(settings.held(data), named(names, settings.period, "the observed series"))
    settings.note_held(result)
    years = np.arange(settings.period[0], settings.period[1] + 1)
    series = observed_series(data, settings.observed.use, years, "K", gaps=gaps)
    if (count := np.isfinite(series).sum()) < 10 or np.nanstd(series) < 1e-9:
        raise ClimweighError(
            f"'{settings.observed.observations}' has {count} years in {years[0]}-{years[-1]}. "
            "It needs 10 or more, which are not all the same."
        )
    return series


def coarse_nodes(axis: Array, step: float) -> Array:
    """Fewer sensitivities, for costly work: `step` apart in log S near 1 K, wider far from it."""
    low, high = np.arcsinh(np.log(axis[[0, -1]]))
    nodes = np.exp(np.sinh(np.linspace(low, high, max(int((high - low) / step), 8))))
    return np.concatenate([axis[:1], nodes[1:-1], axis[-1:]])


def refine(nodes: Array, log_likelihood: Array, axis: Array) -> Array:
    """Interpolate from the nodes. Beside a node with no likelihood, there is none."""
    known = np.isfinite(log_likelihood)
    if known.sum() < 2:
        return np.full(axis.shape, -np.inf)
    curve = scipy.interpolate.Akima1DInterpolator(np.log(nodes[known]), log_likelihood[known])
    possible = np.interp(axis, nodes, known.astype(float)) == 1
    return np.where(possible, curve(np.log(axis.clip(*nodes[known][[0, -1]]))), -np.inf)


def count_unstable(result: Result, stable: Array, nodes: Array, method: str) -> None:
    """Record the grid points, (S, draw), at which the model's step is unstable."""
    unstable = int((~stable).sum())
    add_evidence(result, unstable, quantity="unstable grid points", kind="count", method=method)
    if unstable:
        highest = nodes[~stable.all(axis=1)].max()
        text = (
            f"{method}: the Euler step is unstable at {unstable:,} of {stable.size:,} grid points, "
            f"none above S = {highest:.2g} K. They have zero likelihood."
        )
        result.add("notes", {"level": "info", "text": text, "method": method})
