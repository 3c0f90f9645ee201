"""From a distribution to the rows of `estimates.csv` and `evidence.csv`."""

from collections.abc import Iterable

import numpy as np

from climweigh.core.distribution import Distribution
from climweigh.core.result import Result

PERCENTILES = {"p05": 0.05, "p17": 0.17, "p50": 0.5, "p83": 0.83, "p95": 0.95}


def add_estimate(
    result: Result,
    distribution: Distribution,
    *,
    method: str,
    quantity: str,
    units: str,
    headline: bool = False,
    thresholds: Iterable[float] = (),
    **columns: object,
) -> None:
    """Record the distribution of one number, its density for the figures, and tail probabilities.

    `columns` go into the row as they are: `n_models`, `inputs`, or a `kind` other than
    "distribution". The report opens with the rows marked `headline`.
    """
    names = {"method": method, "quantity": quantity}
    quantiles = distribution.quantile(list(PERCENTILES.values()))
    summary = {
        "mean": float(distribution.mean()),
        "sd": float(distribution.sd()),
        **dict(zip(PERCENTILES, quantiles.tolist(), strict=True)),
    }
    row = {**names, "kind": "distribution", "units": units, **summary, "headline": headline}
    result.add("estimates", row | columns)
    if curve := _density(distribution):
        result.add("densities", names | curve)
    for threshold in thresholds:
        above = 1 - float(distribution.cdf(threshold))
        name = f"P({quantity} > {threshold:g})"
        add_evidence(result, above, method=method, quantity=name, kind="tail probability")


def add_evidence(
    result: Result, value: float, *, quantity: str, kind: str, method: str = "", **columns: object
) -> None:
    """Record one number that bears on an estimate: a Bayes factor, a p-value, a fitted value."""
    row = {"method": method, "quantity": quantity, "kind": kind, "value": float(value)}
    result.add("evidence", row | columns)


def _density(distribution: Distribution) -> dict[str, object]:
    """Probability per unit in even bins: few for a sample of runs, many for a smooth density."""
    ends = distribution.quantile([0.001, 0.05, 0.5, 0.95, 0.999])
    if not np.isfinite(ends[2]):
        return {}
    reach = 2 * np.diff(ends[1:4])[np.isfinite(np.diff(ends[1:4]))].max(initial=0)
    low, high = max(ends[0], ends[2] - 2 * reach), min(ends[4], ends[2] + 2 * reach)
    if not np.isfinite([low, high]).all() or high - low <= 1e-12 * abs(high):
        return {}
    mass = np.diff(distribution.cumulative)
    jumps = distribution.values[1:] == distribution.values[:-1]
    sample = mass[jumps].sum() > 0.999 and len(mass) < 10_000
    edges = np.linspace(low - 1e-9 * (high - low), high, 13 if sample else 101)
    density = np.diff(distribution.cdf(edges)) / np.diff(edges)
    return {"edges": edges, "density": density, "sample": bool(sample)}
