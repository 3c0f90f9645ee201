"""How a target follows from annual series: which years it weighs, and which series are its own."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climweigh.constraint.observation import Cells
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.core.units import OtherUnits, conversion
from climweigh.methods.annual_series import filled
from climweigh.validation.timing import CrossingRule, Timing

Attributes = Mapping[Any, Any]


def years_of(runs: xr.Dataset) -> list[int]:
    """The first and the last years of a diagnostic's period, its baseline and its values."""
    attrs = runs.attrs
    years = [
        year for key in ("period", "baseline", "level_baseline") for year in attrs.get(key, ())
    ]
    if "year" in runs.value.dims:
        shared = runs.value.notnull().all("run")
        shared = shared.any([dim for dim in shared.dims if dim != "year"]).values
        years += runs.year.values[shared][[0, -1]].tolist() if shared.any() else []
    if "window" in attrs:  # of a crossing
        years.append(attrs["censored_at"] + (attrs["window"] - 1) // 2)
    return list(map(int, years))


def timing_of(attrs: Attributes, cells: Cells, years: Array) -> Timing | None:
    """The timing of a diagnostic with these attributes and cells, among these years.

    It is None unless the diagnostic is a change from a baseline, a trend, or a change's crossing.
    """
    statistic, valid = attrs.get("statistic"), cells.valid
    if attrs.get("experiment"):
        return None
    baseline, period = (_mean_over(attrs.get(key), years) for key in ("baseline", "period"))
    rule, position = None, np.flatnonzero(valid.values)
    index = dict(zip(valid.dims, np.unravel_index(position, valid.shape or (1,)), strict=False))
    space = [index[dim] for dim in valid.dims if dim != "year"] or [0 * position]
    place = np.unique(space, axis=1, return_inverse=True)[1].ravel()
    row = np.zeros_like(place)
    if "warming_level" in attrs:
        start = _mean_over(attrs.get("level_baseline"), years)
        if statistic != "mean" or start is None or baseline is None:
            return None
        end = int(attrs["baseline"][1])
        return Timing((start - baseline)[None], row, place, end, level=attrs["warming_level"])
    if statistic == "trend" and period is not None:
        centred = (years - period @ years) * period
        return Timing((centred / (centred @ years))[None], row, place, int(attrs["period"][0]))
    if baseline is None:
        return None
    if statistic == "mean" and period is not None:
        picked = period[None]
    elif statistic == "series" and "year" in valid.dims:
        dates = valid.year.values[index["year"]]
        dates, row = np.unique(dates, return_inverse=True)
        picked = np.equal.outer(dates, years)
    elif statistic == "crossing" and "window" in attrs:
        dates = years if period is None else years[period > 0]
        rule = CrossingRule(_threshold(attrs), bool(attrs["above"]), int(attrs["window"]), dates)
        picked, row = np.equal.outer(dates, years), np.arange(len(dates))
        place = np.zeros_like(row)
    else:
        return None
    if not picked.any(axis=1).all():
        return None
    return Timing(picked - baseline, row, place, int(attrs["baseline"][1]), crossing=rule)


def _threshold(attrs: Attributes) -> float:
    """The value that is crossed. A change of temperature is given in K, as the records are."""
    with suppress(OtherUnits):
        in_kelvin = conversion(attrs.get("threshold_units", "K"), "K", difference=True)
        return float(in_kelvin(attrs["threshold"]))
    return float(attrs["threshold"])


def _mean_over(span: Any, years: Array) -> Array | None:
    """Weights that average over those of the years that lie in the span, if any do."""
    if span is None or not (inside := (span[0] <= years) & (years <= span[1])).any():
        return None
    return np.asarray(inside / inside.sum())


def with_own_series(
    timing: Timing, values: Array, end: float, name: str, series: Array, mixing: Array
) -> Timing | None:
    """The timing with `series` (run, place, year) as its own, if the `values` do follow from it.

    They may be in other units. `end` is the last year in which a crossing counts.
    """
    own = replace(timing, series=name, mixing=mixing)
    series = own.at_places(series)
    complete = np.isfinite(series[..., timing.weights.any(axis=0)]).all(axis=(1, 2))
    if len(mixing) != timing.place.max() + 1 or timing.level:
        return None
    if not complete.any():
        return own if _crosses_when_bridged(own, values, end, series) else None
    expected, values = own.cells(np.nan_to_num(series[complete])), values[complete]
    if timing.crossing:
        return (
            own
            if np.array_equal(timing.crossing.first_years(expected, end), values[:, 0])
            else None
        )
    scale = (expected * values).sum() / max(np.square(expected).sum(), 1e-300)
    if not scale or not np.allclose(scale * expected, values, 0, 1e-3 * np.abs(values).max()):
        _refuse_shifted(expected, values)
        return None
    return replace(own, weights=scale * timing.weights)


def _refuse_shifted(expected: Array, values: Array) -> None:
    """Refuse a target that is the series' own change plus a constant, as from another baseline.

    It would be taken for the change of some other place, and get too wide a range.
    """
    shift = values - expected
    if len(values) > 2 and np.ptp(shift) < 1e-6 * np.ptp(values):
        raise ClimweighError(
            f"The target is the record's own change plus {shift.mean():.3g}. Constrain the change "
            "itself and add that afterwards, or give the target the `baseline` that you want."
        )


def _crosses_when_bridged(timing: Timing, values: Array, end: float, series: Array) -> bool:
    """Whether series that all have gaps give the years of a crossing, to a year on average."""
    if not timing.crossing:
        return False
    bridged = filled(series, np.full(len(series), 1 / len(series)))
    years = timing.crossing.first_years(timing.cells(bridged), end)
    return bool(np.abs(np.minimum(years, end) - np.minimum(values[:, 0], end)).mean() <= 1)


def mixing_of(cells: Cells) -> Array:
    """(place, region): picks out the regions that have a valid cell."""
    valid = cells.valid.any("year") if "year" in cells.valid.dims else cells.valid
    return np.asarray(np.eye(valid.size)[valid.values.ravel()])
