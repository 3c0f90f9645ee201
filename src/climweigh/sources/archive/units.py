"""How the values of a netCDF variable are brought to its standard units."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from climweigh.core.errors import ClimweighError
from climweigh.core.units import (
    Conversion,
    OtherUnits,
    conversion,
    convertible,
    is_per_month,
    is_temperature,
)
from climweigh.sources.archive.sphere import RADIUS
from climweigh.sources.plausibility import POSSIBLE

RATES = ("kg m-2 s-1", "W m-2")  # files may give these as amounts that built up over some time
#: Other variables are converted only if they are temperatures, or their units look like these.
#: The patterns spare all the rest from loading the units library.
HINTS = {"Pa": r"pa|bar|^mb", "W m-2": r"^w"}


class UndeclaredPeriod(ClimweighError):
    """Values are amounts, such as mm, and the file does not say over what time they built up."""


@dataclass(frozen=True)
class Units:
    """A variable's units as stated, its standard units, and the way from one to the other."""

    stated: str
    standard: str
    convert: Conversion
    total_of: str = ""  #: `month` or `step` if the values must still be divided by its days


def read_units(variable: str, stated: str, attrs: Mapping[str, Any], path: str) -> Units:
    """The units of a variable with these attributes. Units that do not fit it are refused.

    >>> read_units("tos", "degC", {}, "tos.nc").convert
    Conversion(scale=1.0, offset=273.15)
    >>> read_units("pr", "mm", {"cell_methods": "time: sum"}, "pr.nc").total_of
    'step'
    """
    standard = _standard(variable, stated)
    if variable in ("sftlf", "sftof"):  # masks seldom have units, and their values tell
        return Units(stated, standard, Conversion())
    if not stated.strip():
        raise ClimweighError(f"{path}: {variable} has no units. State them with `units`.")
    if standard == "m2" and re.match("sr|steradian|rad", stated):
        return Units(stated, standard, Conversion(RADIUS**2))
    try:
        if standard in RATES:
            return _rate(stated, standard, attrs, f"{path}: {variable}")
        return Units(stated, standard, conversion(stated, standard))
    except OtherUnits:
        raise ClimweighError(
            f"{path}: {variable} has the units '{stated}', which cannot be converted to "
            f"{standard}. State the true units with `units`."
        ) from None


def is_pressure(units: str) -> bool:
    """Whether these are the units of a pressure."""
    return _standard("", units) == "Pa"


def _standard(variable: str, stated: str) -> str:
    if variable in POSSIBLE:
        return POSSIBLE[variable].units
    if is_temperature(stated) and stated.strip().upper() not in ("C", "F"):  # coulomb or farad
        return "K"
    for standard, hint in HINTS.items():
        if re.search(hint, stated, re.IGNORECASE) and convertible(stated, standard):
            return standard
    return stated.strip()


def _rate(stated: str, standard: str, attrs: Mapping[str, Any], subject: str) -> Units:
    amount = re.sub(r" of water.*", "", stated)
    if is_per_month(amount):
        daily = re.sub("mon(th)?", "day", amount, flags=re.IGNORECASE)
        return Units(stated, standard, conversion(daily, standard), total_of="month")
    # An amount names no time. Trying it as a rate first would load the units library.
    if not re.fullmatch("[cm]?m", amount) and convertible(amount, standard):
        return Units(stated, standard, conversion(amount, standard))
    convert = conversion(f"{amount}/day", standard)
    methods = re.findall(r"time: *(\w+(?: within \w+)?)", str(attrs.get("cell_methods", "")))
    # ERA5's monthly means are marked as averages of daily accumulations.
    if attrs.get("GRIB_stepType") == "avgad" or methods[:2] == ["sum within days", "mean"]:
        return Units(stated, standard, convert)
    if methods and all(method.startswith("sum") for method in methods):
        return Units(stated, standard, convert, total_of="step")
    raise UndeclaredPeriod(
        f"{subject} has the units '{stated}', but the file does not say over what time the amount "
        f"built up. State that with `units`, such as '{amount}/day' or '{amount}/month'."
    )
