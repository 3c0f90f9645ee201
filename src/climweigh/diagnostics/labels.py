"""What a diagnostic is called, its units, and the record of how it was defined."""

import json
import math
from collections.abc import Mapping
from typing import Any

from climweigh.diagnostics import settings as kinds

NAMES = {"sd": "SD", "psi": "Ψ", "ecs": "ECS", "tcr": "TCR"}


def describe(diagnostic: kinds.Diagnostic, attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes of a diagnostic, given those of the series behind it."""
    units = attrs.get("units", "")
    if isinstance(diagnostic, kinds.Trend):
        units = f"{units}/{diagnostic.per}"
    elif isinstance(diagnostic, kinds.Autocorrelation):
        units = ""
    level = isinstance(diagnostic, kinds.Mean | kinds.Series) and diagnostic.baseline is None
    definition = diagnostic.model_dump(mode="json", exclude={"label", "units"}, exclude_none=True)
    return {
        "label": diagnostic.label or _label(diagnostic),
        "units": units,
        # Only a level keeps the source's own baseline, and so cannot be compared across them.
        "anomaly": int(level and attrs.get("anomaly", 0)),
        "experiment": diagnostic.experiment or "",
        "statistic": diagnostic.statistic,
        "limits": [math.nan if bound is None else bound for bound in diagnostic.bounds],
        "definition": json.dumps(definition),
    }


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
