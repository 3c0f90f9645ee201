"""A change in percent of its baseline, where that has a meaning."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from climweigh.core import units
from climweigh.core.ensemble import exclude, inherit, remark
from climweigh.core.errors import ClimweighError
from climweigh.diagnostics import statistics
from climweigh.diagnostics.periods import over_years

if TYPE_CHECKING:
    import xarray as xr

#: The fault of a run whose baseline cannot be divided by.
NEAR_ZERO = "has a baseline too near zero for a change in percent"
DRIEST = 0.01  # mm/day: less rain than this counts as none
NEGLIGIBLE = 0.01  # the share of a value that counts as nothing beside it


def percent_change(later: xr.DataArray, baseline: xr.DataArray, variable: str) -> xr.DataArray:
    """100 (later - mean) / mean, with the mean over the last dimension of `baseline`, its years.

    Where that mean is near zero a cell is left blank, and a run without any other cell is excluded.
    """
    given = baseline.attrs.get("units", "")
    if baseline.attrs.get("anomaly"):
        raise ClimweighError(
            f"'{variable}' is given as anomalies, so it has no change in percent. Use absolute "
            "values, or remove `change: percent`."
        )
    if units.is_temperature(given) and units.conversion(given, "K").offset:
        raise ClimweighError(
            f"'{variable}' is in {given}, whose zero is arbitrary, so it has no change in percent. "
            "Remove `change: percent`."
        )
    mean = over_years(baseline, statistics.mean(baseline.values))
    size = abs(later).max("year") if "year" in later.dims else abs(later)
    blank = _is_near_zero(baseline, size.transpose(*mean.dims).values)
    divisor = mean.variable.copy(data=np.where(blank, np.nan, mean.values))
    change = inherit(100 * (later / divisor - 1), baseline)
    lost, held = (one.reshape(len(one), -1).sum(axis=1) for one in (blank, mean.notnull().values))
    counts = list(zip(lost, held, strict=True))
    note = "no change in percent for {} of {} values, whose baseline is near zero"
    change = remark(change, [note.format(n, of) if 0 < n < of else "" for n, of in counts])
    return exclude(change, [NEAR_ZERO if 0 < n == of else "" for n, of in counts])


def _is_near_zero(baseline: xr.DataArray, later: np.ndarray) -> np.ndarray:
    """Whether each mean is lost in its own noise, has years of both signs, or is negligible."""
    values, given = baseline.values, baseline.attrs.get("units", "")
    mean = statistics.mean(values)
    spread = statistics.standard_deviation(values - mean[..., None], ddof=1)
    error = spread / np.sqrt(np.maximum(np.isfinite(values).sum(axis=-1), 1))
    both_signs = (values * np.sign(mean)[..., None] < -NEGLIGIBLE * abs(mean)[..., None]).any(-1)
    near = (abs(mean) <= 2 * error) | both_signs | (abs(mean) <= NEGLIGIBLE * later)
    if units.is_rain(given):
        near |= abs(mean) < units.conversion(units.RAIN, given)(DRIEST)
    return np.asarray(near)
