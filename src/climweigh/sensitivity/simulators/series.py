"""Annual series from a study's data: observed ones, and segments of control runs."""

import numpy as np
import xarray as xr

from climweigh.core.analysis import Data, Use
from climweigh.core.ensemble import exclude, ledger
from climweigh.core.errors import ClimweighError
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.diagnostics.statistics import anomalies
from climweigh.physics.diffusive import ZETTAJOULES
from climweigh.sensitivity.reading import annual, observed_series
from climweigh.sensitivity.simulators.settings import Control, Statistic, Sum


def first_year(data: Data, use: Use) -> int:
    """The first year in which a data set's only series has a value."""
    years = annual(data, use).year.values
    return int(years[np.isfinite(observed_series(data, use, years, gaps=True)).argmax()])


def summed(data: Data, parts: Sum, span: tuple[int, int], units: str = "W m-2") -> Array:
    """A sum of series over these years, which must all be there."""
    years = np.arange(span[0], span[1] + 1)
    signs = [1] * len(parts.add) + [-1] * len(parts.subtract)
    series = [observed_series(data, use, years, units) for use in parts.uses()]
    return np.asarray(signs @ np.array(series))


def operator(statistic: Statistic) -> Array:
    """The matrix (value, year) that takes a series over the statistic's span to its values.

    >>> operator(Statistic(of="heat", values=[0], statistic="trend", period=(1, 3), years=1))
    array([[-0.5,  0. ,  0.5]])
    """
    years = np.arange(statistic.span[0], statistic.span[1] + 1)

    def mean(first: int, last: int) -> Array:
        return np.asarray(((years >= first) & (years <= last)) / (last - first + 1))

    first, last = statistic.period
    if statistic.statistic == "trend":
        offsets = np.where(mean(first, last) > 0, years - (first + last) / 2, 0)
        return np.asarray(statistic.years * offsets[None] / (offsets**2).sum())
    starts = range(first, last + 1, statistic.years)
    means = np.array([mean(start, start + statistic.years - 1) for start in starts])
    return np.asarray(means - mean(*(statistic.baseline or statistic.period)))


def control_runs(control: Control, data: Data, result: Result) -> dict[str, Array]:
    """`surface` in K and yearly `heat` gain in ZJ, (run, year): each model's longest, detrended.

    Every run is listed in the result, with the reason if it is left out.
    """
    wanted = zip(control.uses(), ("K", "W m-2"), strict=False)
    series = xr.align(*(annual(data, use, None, units).value for use, units in wanted), join="left")
    runs, complete = series[0], np.all([np.isfinite(one.values) for one in series], axis=0)
    lengths, seen = complete.sum(axis=1), set()
    reasons = [""] * len(lengths)
    for run in np.argsort(-lengths, kind="stable"):
        model = runs.model.values[run]
        if lengths[run] < control.shortest:
            reasons[run] = f"has under {control.shortest} complete years"
        elif model in seen:
            reasons[run] = "the model has another control run at least as long"
        elif not runs.fault.values[run]:
            seen.add(model)
    runs = exclude(runs, reasons)
    result.add("runs", *ledger(runs, control.data))
    if not seen:
        raise ClimweighError(
            f"'{control.data}' has no control run of {control.shortest} complete years. Lower "
            "`control.shortest`, or add longer runs."
        )
    kept = runs.fault.values == ""
    return {
        name: scale * anomalies(np.where(complete, one.values, np.nan)[kept], detrend=True)
        for name, scale, one in zip(("surface", "heat"), (1, ZETTAJOULES), series, strict=False)
    }


def segments(runs: Array, statistic: Statistic) -> Array:
    """The statistic (segment, value) in segments that neither overlap nor have gaps."""
    matrix = operator(statistic)
    length, pieces = matrix.shape[1], []
    for run in runs:
        run = run[np.isfinite(run).argmax() :]
        pieces.append(run[: len(run) // length * length].reshape(-1, length))
    stacked = np.concatenate(pieces)
    whole = stacked[np.isfinite(stacked).all(axis=1)]
    if not len(whole):
        raise ClimweighError(f"no control run has {length} years without a gap.")
    return np.asarray((whole.cumsum(axis=1) if statistic.of == "heat" else whole) @ matrix.T)
