"""What each method says of a series or a map, with the observed one beside it."""

from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from climweigh.constraint.case import Case
from climweigh.constraint.cells import Cells
from climweigh.core.distribution import Distribution
from climweigh.core.estimates import PERCENTILES
from climweigh.validation.interface import Fit, Method, WeightedFit
from climweigh.validation.quantity import Quantity

LEVELS = list(PERCENTILES.values())
BLOCK = 1_000_000  # values
Fitted = dict[str, tuple[Method, Fit]]  #: by the method's name


@dataclass(frozen=True)
class Target:
    """One of an analysis's targets: the runs that have it, and the methods fitted to those."""

    case: Case
    fits: Fitted


def predict_other(
    case: Case, method: Method, fit: Fit, target: Quantity, *, main: bool = False
) -> Distribution:
    """Another target of the same runs: weights carry over, and a regression is fitted anew.

    A stated prior carries over only to the `main` target's own cells and their mean.
    """
    observation = case.observation or {}
    if isinstance(fit, WeightedFit):
        return Distribution.from_sample(target.values.T, fit.weights(observation))
    method = method if main else method.for_another_target()
    return method.fit(replace(case.training, target=target)).predict(observation)


def summaries(case: Case, name: str, values: xr.DataArray, fits: Fitted) -> xr.Dataset:
    """Each method's mean and quantiles of (run, ...) values that belong to the target `name`."""
    cells = Cells.of(values)
    target = cells.quantity(values, case.runs[name].attrs["limits"])
    main = name == case.target and values.name == "value"
    means, quantiles = [], []
    for method, fit in fits.values():
        parts = _blocks(target) if isinstance(fit, WeightedFit) else [target]
        predictions = (predict_other(case, method, fit, part, main=main) for part in parts)
        table = np.hstack([np.vstack([one.mean(), one.quantile(LEVELS)]) for one in predictions])
        means.append(table[0])
        quantiles.append(table[1:])
    variables = {
        "expected": cells.restore(np.stack(means), "method"),
        "quantiles": cells.restore(np.stack(quantiles), "method", "level"),
    }
    return xr.Dataset(
        {key: one.assign_attrs(values.attrs) for key, one in variables.items()},
        {"method": list(fits), "level": LEVELS},
        {**values.attrs, "name": name, "definition": case.runs[name].attrs["definition"]},
    )


def _blocks(target: Quantity) -> list[Quantity]:
    """A few cells at a time, since a weighted sample holds every run twice for each cell."""
    count = min(-(-target.values.size // BLOCK), len(target.area))
    return [Quantity.of(part) for part in np.array_split(target.values, count, axis=1)]


def field(case: Case, name: str, products: list[xr.Dataset], fits: Fitted) -> xr.Dataset:
    """The summaries of a target, and the mean of the products that hold the very same thing."""
    runs = case.runs[name]
    result = summaries(case, name, runs.value, fits)
    cells = {dim: runs[dim] for dim in runs.value.dims if dim != "run"}
    observed = [
        product.value.isel(run=0).reindex(cells).transpose(*cells).values
        for product in products
        if not (product.fault.values[0] or product.attrs["anomaly"] or runs.attrs["anomaly"])
        and set(product.value.dims) == set(runs.value.dims)
    ]
    if observed and np.isfinite(mean := np.mean(observed, axis=0)).any():
        result["observed"] = list(cells), mean, runs.value.attrs
    return result
