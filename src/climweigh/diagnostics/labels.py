"""What a diagnostic is called, its units, and the record of how it was defined."""

import calendar
import math
from collections.abc import Mapping
from typing import Any

from climweigh.diagnostics import settings as kinds
from climweigh.diagnostics.selection import MONTHS

NAMES = {"sd": "SD", "psi": "Ψ", "ecs": "ECS", "tcr": "TCR"}
VARIABLES = {
    "tas": "temperature",
    "pr": "precipitation",
    "siarea": "sea-ice area",
    "siextent": "sea-ice extent",
    "siconc": "sea ice",
}


def describe(diagnostic: kinds.Diagnostic, attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes of a diagnostic, given those of the series behind it."""
    units = attrs.get("units", "")
    if isinstance(diagnostic, kinds.Trend):
        units = f"{units}/{diagnostic.per}"
    elif isinstance(diagnostic, kinds.Autocorrelation):
        units = ""
    level = isinstance(diagnostic, kinds.Mean | kinds.Series) and diagnostic.baseline is None
    spans = {key: getattr(diagnostic, key, None) for key in ("period", "baseline")}
    return {
        "label": diagnostic.label or _label(diagnostic),
        "units": units,
        # Only a level keeps the source's own baseline, and so cannot be compared across them.
        "anomaly": int(level and attrs.get("anomaly", 0)),
        "experiment": diagnostic.experiment or "",
        "statistic": diagnostic.statistic,
        "limits": [math.nan if bound is None else bound for bound in diagnostic.bounds],
        "variable": diagnostic.variable,
        "measure": diagnostic.measure,
        "season": diagnostic.season,
        **{key: list(span) for key, span in spans.items() if isinstance(span, tuple)},
    }


def name_of_series(diagnostic: kinds.Diagnostic) -> str:
    """The variable in words, after its season.

    >>> name_of_series(kinds.Series(variable="siconc", measure="extent", season="SEP"))
    'September sea-ice extent'
    """
    variable, season = diagnostic.variable, diagnostic.season
    measured = {"extent": "siextent", "area": "siarea"}.get(diagnostic.measure, variable)
    name = VARIABLES.get(measured, variable)
    if season in MONTHS:
        return f"{calendar.month_name[MONTHS.index(season) + 1]} {name}"
    if season != "annual":
        return f"{season} {name}"
    return name[0].upper() + name[1:] if variable in VARIABLES else name


def _label(diagnostic: kinds.Diagnostic) -> str:
    name = NAMES.get(diagnostic.statistic, diagnostic.statistic)
    if isinstance(diagnostic, kinds.Value):
        return NAMES.get(diagnostic.variable.lower(), diagnostic.variable)
    if isinstance(diagnostic, kinds.GregoryECS | kinds.TCR):
        return name
    season = "" if diagnostic.season == "annual" else f"{diagnostic.season} "
    baseline = getattr(diagnostic, "baseline", None)
    what = diagnostic.variable if diagnostic.measure == "mean" else f"ice {diagnostic.measure}"
    what += f" at {diagnostic.level / 100:g} hPa" if diagnostic.level else ""
    label = f"{season}{what} {'change' if baseline else name}"
    if diagnostic.region:
        label += f", {diagnostic.region}"
    if period := getattr(diagnostic, "period", None):
        label += f", {_years(period)}"
    return label + (f" from {_years(baseline)}" if baseline else "")


def _years(period: tuple[int, int] | kinds.Stretch) -> str:
    if isinstance(period, tuple):
        return f"{period[0]}–{period[1]}"
    return f"first {period.first} years" if period.first else f"last {period.last} years"
