"""Faults that a series' own values show."""

import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude, first_identical, remark, spans
from climweigh.core.types import Repair

OUTLYING = 8  # standard deviations; real control runs start within 6, part years beyond 15


def exclude_duplicates(series: xr.DataArray, experiment: str = "") -> xr.DataArray:
    """Of runs whose values are identical but for rounding, keep the first."""
    keys = []
    for fault, values in zip(series.fault.values, series.values, strict=True):
        finite = values[np.isfinite(values)]
        varies = len(finite) > 1 and finite.min() < finite.max()
        keys.append(finite.round(9).tobytes() if varies and not fault else None)
    reasons = [
        "" if twin == run else f"{experiment} identical to {series.run.values[twin]}".strip()
        for run, twin in enumerate(first_identical(keys))
    ]
    return exclude(series, reasons)


def drop_outlying_first_year(control: xr.DataArray) -> xr.DataArray:
    """Drop a control run's first value if it lies far from the next hundred: it is a part year."""
    values, notes = control.values.copy(), []
    for run in values:
        following = run[1:101][np.isfinite(run[1:101])]
        offset = run[0] - np.median(following[:30]) if len(following) >= 30 else 0
        outlying = bool(offset) and abs(offset) > OUTLYING * following.std()
        notes.append(
            Repair(f"repaired: first control year dropped, {offset:+.1f} off") if outlying else ""
        )
        if outlying:
            run[0] = np.nan
    return remark(control.copy(data=values), notes)


def note_gaps(series: xr.DataArray) -> xr.DataArray:
    """Note the years that are missing between a run's first and last."""
    present = (
        series.notnull().any([dim for dim in series.dims if dim not in ("run", "year")]).values
    )
    inside = (present.cumsum(axis=1) > 0) & (present[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    every = series.year.values
    gaps = (spans(every[gap]) if gap.any() else "" for gap in inside & ~present)
    return remark(series, [f"{years} missing" if years else "" for years in gaps])
