"""Censored values: those of which a record shows only that they lie beyond its end.

A run that never loses its sea ice has no year of crossing. Its value is infinite, and the
diagnostic's attribute `censored_at` is the last year in which every run could have shown one.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import xarray as xr

YEARS = ("", "year", "years", "yr")  # the units that a calendar year may have


def record_end(*diagnostics: "xr.Dataset") -> float:
    """The value up to which all these runs were followed. It is infinite if nothing limits that.

    Where runs are infinite and no end is stated, the largest finite value is all that is known.
    """
    if stated := [one.attrs["censored_at"] for one in diagnostics if "censored_at" in one.attrs]:
        return float(min(stated))
    if not any(np.isinf(one.value.values).any() for one in diagnostics):
        return math.inf
    values = np.concatenate([one.value.values.ravel() for one in diagnostics])
    return float(max(values[np.isfinite(values)], default=math.inf))


def is_date(end: float, units: str) -> bool:
    """Whether a quantity whose record has this end is a calendar year.

    >>> is_date(2100, "year"), is_date(150, "year"), is_date(math.inf, "")
    (True, False, False)
    """
    return units in YEARS and 1000 <= end < 10_000
