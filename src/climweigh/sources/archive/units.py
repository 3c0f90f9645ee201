"""Units, and their conversion to the standard ones."""

import re
from dataclasses import dataclass

from climweigh.core.errors import ClimweighError
from climweigh.sources.archive.sphere import RADIUS

_CELSIUS: tuple[str, ...] = (
    "degc",
    "celsius",
    "degreesc",
    "degreec",
    "degreescelsius",
    "degreecelsius",
    "c",
    "°c",
)
_CELSIUS += ("degcelsius", "degreescentigrade", "centigrade")
_PER_MONTH = ("mm/month", "mmmonth-1", "mm/mon", "mmpermonth", "kgm-2month-1")
_KELVIN = ("k", "kelvin", "degk", "degreesk", "degreek", "degreeskelvin")
#: For each standard unit, the spellings and the scale and offset that lead to it.
FAMILIES: dict[str, dict[str, tuple[float, float]]] = {
    "K": dict.fromkeys(_KELVIN, (1, 0)) | dict.fromkeys(_CELSIUS, (1, 273.15)),
    "Pa": dict.fromkeys(("pa", "pascal", "pascals"), (1, 0))
    | dict.fromkeys(("hpa", "mb", "mbar", "millibar", "millibars", "hectopascal"), (100, 0)),
    "kg m-2 s-1": dict.fromkeys(("kgm-2s-1", "kg/m2/s", "kg/m2s", "mm/s", "mms-1"), (1, 0))
    | dict.fromkeys(("mm/day", "mmday-1", "mmd-1", "mm/d", "kgm-2d-1"), (1 / 86400, 0))
    | dict.fromkeys(("kgm-2day-1", "kg/m2/day", *_PER_MONTH), (1 / 86400, 0))
    | dict.fromkeys(("mm/hr", "mm/h", "mmh-1", "mmhr-1"), (1 / 3600, 0))
    | dict.fromkeys(("m/day", "mday-1", "md-1"), (1000 / 86400, 0))
    | dict.fromkeys(("m/s", "ms-1"), (1000, 0)),
    "W m-2": dict.fromkeys(("wm-2", "w/m2", "watt/m2", "watts/m2"), (1, 0)),
    "m2": dict.fromkeys(("m2", "meter2", "meters2", "metre2"), (1, 0))
    | dict.fromkeys(("cm2", "centimeter2"), (1e-4, 0))
    | dict.fromkeys(("sr", "steradian", "radians2"), (RADIUS**2, 0))
    | {"km2": (1e6, 0)},
    "%": dict.fromkeys(("%", "percent"), (1, 0))
    | dict.fromkeys(("1", "fraction", "(0-1)", "0-1"), (100, 0)),
}
STANDARD = {
    **dict.fromkeys(("tas", "tasmax", "tasmin", "ts", "ta", "tos", "thetao"), "K"),
    **dict.fromkeys(("psl", "ps"), "Pa"),
    **dict.fromkeys(("rsdt", "rsut", "rlut", "rsds", "rlds", "rsutcs", "rlutcs"), "W m-2"),
    **dict.fromkeys(("siconc", "siconca", "sftlf", "sftof", "clt"), "%"),
    **dict.fromkeys(("areacella", "areacello"), "m2"),
    "pr": "kg m-2 s-1",
}


@dataclass(frozen=True)
class Conversion:
    """standard = scale * value + offset."""

    units: str
    scale: float = 1
    offset: float = 0
    per_month: bool = False  #: the values are totals, still to be divided by their months' days


def conversion(variable: str, units: str, path: str) -> Conversion:
    """From a file's units to the variable's standard ones. An unlisted variable may keep its own.

    >>> conversion("tos", "degC", "tos.nc")
    Conversion(units='K', scale=1, offset=273.15, per_month=False)
    """
    key = re.sub(r"[\s_.*^]", "", units.lower().removesuffix(".0"))
    families = [STANDARD[variable]] if variable in STANDARD else ["K", "Pa", "W m-2"]
    for family in families:
        if key in FAMILIES[family] and (variable in STANDARD or key != "c"):
            return Conversion(family, *FAMILIES[family][key], per_month=key in _PER_MONTH)
    if variable in ("sftlf", "sftof"):  # masks seldom have units, and their values tell
        return Conversion("%")
    if key and variable not in STANDARD:
        return Conversion(units.strip())
    found = f"the units '{units}', not {families[0]} or the like" if key else "no units"
    example = " (such as m/day or mm/month)" if variable == "pr" else ""
    raise ClimweighError(f"{path}: {variable} has {found}. State them with `units`{example}.")
