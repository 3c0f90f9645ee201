"""How a file stores its values, and which of them stand for no value."""

from contextlib import suppress
from typing import Any

import netCDF4
import numpy as np

from climweigh.core.types import Array

HUGE = 1e19  # no climate variable comes near; every usual fill value is beyond
#: Stored values outside these are marks such as -999, -1000 or 9999, in any of a family's units.
POSSIBLE = {"K": (-500, 900), "%": (-50, 110), "Pa": (-50, 9e5), "W m-2": (-900, 9000)}
POSSIBLE |= {"kg m-2 s-1": (-50, 9998), "m2": (-50, HUGE)}
NEARLY_POSSIBLE = (-99, -99.9, -99.99)
MOST_MARKS = 8  # more distinct impossible values are data in other units, and stay to be refused


class Missing:
    """Blanks what a variable declares missing and what it cannot be, and counts the latter."""

    def __init__(self, attrs: dict[str, Any], dtype: Any, family: str) -> None:
        """`family` is the standard unit, if the stored values are known to be such a quantity."""
        self.unflagged = 0
        self._flags = _flags(attrs, dtype)
        self._marks = {*self._flags, *(NEARLY_POSSIBLE if family else ())}
        self._guessed = family in POSSIBLE
        limits: tuple[float, float] = POSSIBLE.get(family, (-HUGE, HUGE))
        self._least, self._most = limits
        # Only of packed values: a range in floating point is too often left over from other units.
        valid = attrs.get("valid_range", [attrs.get("valid_min"), attrs.get("valid_max")])
        if np.asarray(valid).dtype.kind in "iu" and dtype.kind != "f" and np.size(valid) == 2:
            least, most = np.asarray(valid).astype(dtype).tolist()
            if least < most:
                self._least, self._most, self._guessed = least, most, False

    def blank(self, values: Array) -> tuple[float, float, bool]:
        """Set them to NaN. Returns the range of the rest, and whether any is missing."""
        low, high = float(values.min()), float(values.max())
        marks = [values.dtype.type(mark) for mark in self._marks]
        marks = [mark for mark in marks if np.isnan(low) or low <= mark <= high]
        if not marks and self._least <= low and high <= self._most:
            return low, high, False
        missing, flagged = ~((values >= self._least) & (values <= self._most)), 0
        for mark in marks:
            hits = np.isnan(values) if np.isnan(mark) else values == mark
            declared = np.isnan(mark) or mark in self._flags
            flagged += int(np.count_nonzero(hits)) if declared else 0
            missing |= hits
        if self._guessed and np.count_nonzero(missing) > flagged:
            odd = values[missing]
            if len(np.unique(odd[np.abs(odd) < HUGE])) > MOST_MARKS:
                self._least, self._most, self._guessed = -HUGE, HUGE, False
                return self.blank(values)
        return *self.set_aside(values, missing, flagged), True

    def set_aside(self, values: Array, missing: Array, flagged: int = 0) -> tuple[float, float]:
        """Blank these values. Returns the range of the rest."""
        np.copyto(values, np.nan, where=missing)
        self.unflagged += int(np.count_nonzero(missing)) - flagged
        return float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))


def packing(attrs: dict[str, Any]) -> tuple[float, float]:
    """The scale and offset from stored values to those in the file's units."""
    return float(attrs.get("scale_factor", 1)), float(attrs.get("add_offset", 0))


def stored_type(variable: Any) -> Any:
    """A classic file has no unsigned integers, and marks them with an attribute."""
    unsigned = str(getattr(variable, "_Unsigned", "")).lower() == "true"
    return np.dtype(variable.dtype.str[1:].replace("i", "u" if unsigned else "i"))


def _flags(attrs: dict[str, Any], dtype: Any) -> list[float]:
    """The stored values that the file declares missing."""
    default: Any = netCDF4.default_fillvals[dtype.str[1:]] if dtype.kind != "f" else []
    flags: list[float] = []
    for name, absent in (("_FillValue", default), ("missing_value", []), ("flag_values", [])):
        stated = np.ravel(attrs.get(name, absent))
        if stated.dtype.kind == "i" and dtype.kind == "u" and stated.itemsize == dtype.itemsize:
            stated = stated.astype(dtype)
        with suppress(ValueError), np.errstate(over="ignore"):  # a number may be given as text
            flags += stated.astype(dtype if dtype.kind == "f" else float).tolist()
    return np.unique(flags).tolist()
