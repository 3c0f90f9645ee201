"""Giving a computed diagnostic the units that the study asks for, or those of another data set."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from climweigh.core import units
from climweigh.core.errors import ClimweighError

if TYPE_CHECKING:
    import xarray as xr

    from climweigh.diagnostics.settings import Diagnostic


#: The attribute `temperatures` says whether a change of scale moves the zero.
LEVELS, DIFFERENCES, UNCLEAR = "levels", "differences", "unclear"


def has_units(diagnostic: xr.Dataset) -> bool:
    """Whether its source stated units. The trend of unstated units is in `/decade`."""
    return bool(diagnostic.attrs["units"].split("/")[0])


def in_units(diagnostic: xr.Dataset, wanted: str, temperatures: str = UNCLEAR) -> xr.Dataset:
    """The diagnostic in other units. Raises `OtherUnits` if there is no conversion.

    `temperatures` says what its values are, in case the diagnostic itself does not know.
    """
    given = diagnostic.attrs["units"]
    if given == wanted:
        return diagnostic
    if diagnostic.attrs["temperatures"] != UNCLEAR:
        temperatures = diagnostic.attrs["temperatures"]
    change = units.conversion(given, wanted, difference=temperatures == DIFFERENCES)
    if change.offset and temperatures == UNCLEAR:
        raise units.OtherUnits(
            f"values in {given} could be temperatures or temperature changes, which differ by "
            f"{abs(change.offset):g} in {wanted} (say which with `anomaly` on their data set)"
        )
    result = diagnostic.assign_attrs(units=wanted, temperatures=temperatures)
    result["value"] = change(diagnostic.value).assign_attrs(diagnostic.value.attrs, units=wanted)
    if "censored_at" in result.attrs:
        result.attrs["censored_at"] = float(change(result.attrs["censored_at"]))
    if "window_sd" in result:
        result["window_sd"] = diagnostic.window_sd * change.scale
    if "windows" in result:
        result["windows"] = change(diagnostic.windows)
    if "record" in result:
        result["record"] = _record_in(diagnostic.record, wanted)
    return result


def like(diagnostic: xr.Dataset, other: xr.Dataset) -> xr.Dataset:
    """The diagnostic in the units of the same diagnostic of another data set."""
    if has_units(diagnostic) != has_units(other):
        raise units.OtherUnits("only one of them states its units")
    return in_units(diagnostic, other.attrs["units"], other.attrs["temperatures"])


def with_stated_units(
    result: xr.Dataset, diagnostic: Diagnostic, anomaly: bool | None
) -> xr.Dataset:
    """Apply a diagnostic's `units`: they convert data that have units, and name those that do not.

    Rain that is stored in kg m-2 s-1 is given in mm/day, unless `units` ask for something else.
    `anomaly` is the source's own setting, if it has one.
    """
    result = result.assign_attrs(temperatures=diagnostic.temperatures(result, anomaly))
    per = diagnostic.rate_per
    is_flux = result.attrs["units"].removesuffix(f"/{per}") == units.RAIN_FLUX
    if not (wanted := diagnostic.units or (units.RAIN if diagnostic.is_rain and is_flux else "")):
        return result
    if not has_units(result):
        stated_per = re.search(r"(year|yr|decade|century)(\^?-1)?$", wanted)
        if per and stated_per and stated_per[1].replace("yr", "year") != per:
            raise ClimweighError(
                f"A trend is computed per {per}, but its `units` are {wanted}, and the data state "
                "none. Give the data set its `units`."
            )
        wanted += f"/{per}" if per and not stated_per else ""
        result["value"] = result.value.assign_attrs(units=wanted)
        return result.assign_attrs(units=wanted)
    given = result.attrs["units"]
    if per and units.convertible(given.removesuffix(f"/{per}"), wanted):
        wanted += f"/{per}"
    try:
        return in_units(result, wanted)
    except units.OtherUnits as reason:
        raise ClimweighError(
            f"'{result.attrs['label']}' is in {given}, and its `units` ask for {wanted}, but "
            f"{reason}. Correct or remove the diagnostic's `units`; those of mislabelled data "
            "belong on their data set."
        ) from None


def _record_in(record: xr.DataArray, wanted: str) -> xr.DataArray:
    """The series behind a diagnostic in the `wanted` units, less the time unit of a trend."""
    given = record.attrs["units"]
    for candidate in (wanted, wanted.rpartition("/")[0]):
        if units.convertible(given, candidate):
            change = units.conversion(given, candidate, difference=bool(record.attrs["anomaly"]))
            return change(record).assign_attrs(record.attrs, units=candidate)
    return record
