"""How a file stores its values, and which of them it declares to be missing."""

import re
from contextlib import suppress
from typing import Any

import netCDF4
import numpy as np

from climweigh.core.types import Array
from climweigh.sources.plausibility import HUGE, MOST_MARKS


class Missing:
    """Blanks what a variable declares missing or invalid, and the usual huge fill values."""

    def __init__(self, attrs: dict[str, Any], dtype: Any, *, is_mask: bool = False) -> None:
        """The `flag_values` of a mask are its categories. Those of data stand for no value."""
        self.unflagged = 0  #: how many values were blanked that no flag accounts for
        default: Any = netCDF4.default_fillvals[dtype.str[1:]] if dtype.kind != "f" else []
        flags = _numbers(attrs.get("flag_values", []), dtype)
        self.meanings = dict(zip(flags, str(attrs.get("flag_meanings", "")).split(), strict=False))
        self._flags = {
            *_numbers(attrs.get("_FillValue", default), dtype),
            *_numbers(attrs.get("missing_value", []), dtype),
            *([] if is_mask else flags),
        }
        self._holes = [
            flag for flag, meaning in self.meanings.items() if re.search("(?i)pol.*hole", meaning)
        ]
        self._valid, self._is_float = _valid_range(attrs, dtype), dtype.kind == "f"

    def pole_hole(self, values: Array) -> Array | None:
        """Which values are flagged as the satellites' pole hole, if there is such a flag."""
        return np.isin(values, self._holes) if self._holes else None

    def blank(self, values: Array) -> tuple[float, float, bool]:
        """Set them to NaN. Returns the range of the rest, and whether any is missing."""
        low, high = float(values.min()), float(values.max())
        flags = [flag for flag in self._flags if np.isnan(low) or low <= flag <= high]
        gaps = bool(flags) or not -HUGE <= low <= high <= HUGE
        if gaps:
            missing = ~((values >= -HUGE) & (values <= HUGE))
            self.unflagged += int(np.count_nonzero(missing))
            for flag in flags:
                hits = np.isnan(values) if np.isnan(flag) else values == values.dtype.type(flag)
                if abs(flag) <= HUGE:
                    missing |= hits
                else:
                    self.unflagged -= int(np.count_nonzero(hits))
            low, high = set_aside(values, missing)
        least, most = self._valid
        if low < least or high > most:
            invalid = (values < least) | (values > most)
            if not self._is_float or _are_marks(values, invalid):
                self.unflagged += int(np.count_nonzero(invalid))
                gaps, (low, high) = True, set_aside(values, invalid)
        return low, high, gaps


def set_aside(values: Array, missing: Array) -> tuple[float, float]:
    """Blank these values. Returns the range of the rest."""
    np.copyto(values, np.nan, where=missing)
    return float(np.fmin.reduce(values, None)), float(np.fmax.reduce(values, None))


def packing(attrs: dict[str, Any]) -> tuple[float, float]:
    """The scale and offset from stored values to those in the file's units."""
    return float(attrs.get("scale_factor", 1)), float(attrs.get("add_offset", 0))


def stored_type(variable: Any) -> Any:
    """A classic file has no unsigned integers, and marks them with an attribute."""
    unsigned = str(getattr(variable, "_Unsigned", "")).lower() == "true"
    return np.dtype(variable.dtype.str[1:].replace("i", "u" if unsigned else "i"))


def _numbers(stated: Any, dtype: Any) -> list[float]:
    """An attribute's numbers, as the variable would store them."""
    stated = np.ravel(stated)
    if stated.dtype.kind == "i" and dtype.kind == "u" and stated.itemsize == dtype.itemsize:
        stated = stated.astype(dtype)
    with suppress(ValueError), np.errstate(over="ignore"):  # a number may be given as text
        return list(stated.astype(dtype if dtype.kind == "f" else float).tolist())
    return []


def _valid_range(attrs: dict[str, Any], dtype: Any) -> tuple[float, float]:
    """The least and the greatest valid stored value. Either may be stated without the other."""
    stated = [attrs.get("valid_min"), attrs.get("valid_max")]
    if np.size(attrs.get("valid_range", [])) == 2:
        stated = list(attrs["valid_range"])
    limits = [-np.inf, np.inf]
    for side, limit in enumerate(stated):
        kind = np.asarray(limit).dtype.kind
        # A limit in floating point on packed values is in the unpacked units, not the stored ones.
        if kind in "iu" or (kind == "f" and packing(attrs) == (1, 0)):
            limits[side] = _numbers(limit, dtype)[0]
    return (limits[0], limits[1]) if limits[0] < limits[1] else (-np.inf, np.inf)


def _are_marks(values: Array, invalid: Array) -> bool:
    """A range in floating point is often left over from other units, and would cut off real data.

    It is believed if only a few distinct numbers lie outside it, and some inside.
    """
    inside = np.isfinite(values) & ~invalid
    return bool(inside.any()) and len(np.unique(values[invalid])) <= MOST_MARKS
