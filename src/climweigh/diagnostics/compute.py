"""From series to a labelled diagnostic. Models and observations take this same path."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude
from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.diagnostics import statistics
from climweigh.diagnostics.graph import Terms, evaluate, leaves, value_of
from climweigh.diagnostics.settings import Diagnostic


def diagnose(
    diagnostic: Diagnostic, *series: xr.DataArray, terms: Terms = lambda variable: {}
) -> xr.Dataset:
    """Compute a diagnostic from the series that it needs, given in the order of its `needs`.

    The result holds `value`; `window_sd` if there are moving windows; and, for figures, the
    `record` of an area mean by year. A run that cannot give a value is marked faulty.
    """
    first = series[0]
    if ("year" in first.dims) != diagnostic.takes_years:
        holds = "a series" if "year" in first.dims else "one number per run"
        raise NotProvided(
            f"'{diagnostic.variable}' is {holds}, so it has no statistic '{diagnostic.statistic}'."
        )
    if diagnostic.from_control and not first.attrs.get("anomaly") and any(first.fault == ""):
        raise ClimweighError(
            "ECS and TCR need anomalies from the control run, not absolute values."
        )
    given = dict(zip((leaf.digest() for leaf in leaves(diagnostic, terms)), series, strict=True))
    result = evaluate(diagnostic, given, terms)
    empty = result.value.isnull().all([dim for dim in result.value.dims if dim != "run"]).values
    result = exclude(result, [f"has no {diagnostic.variable}" if one else "" for one in empty])
    result.attrs = result.value.attrs | describe(diagnostic, result.value.attrs)
    result.value.attrs = {"units": result.attrs["units"], "long_name": result.attrs["label"]}
    dated = isinstance(diagnostic.spans().get("period"), tuple) and not diagnostic.experiment
    dated = dated and not first.attrs.get("undated")
    if dated and set(first.dims) == {"run", "year"} and "year" not in result.dims:
        result["record"] = _record(diagnostic, value_of(diagnostic.selection(), given, terms))
    return result


def describe(diagnostic: Diagnostic, attrs: Mapping[str, Any]) -> dict[str, Any]:
    """The attributes of a diagnostic, given the `units` and the `anomaly` of its values."""
    return {
        "label": diagnostic.label or diagnostic.default_label(),
        "units": attrs.get("units", ""),
        # Only a level keeps the source's own baseline, and so cannot be compared across them.
        "anomaly": int(diagnostic.is_level and attrs.get("anomaly", 0)),
        "experiment": diagnostic.experiment or "",
        "statistic": diagnostic.statistic,
        "limits": [math.nan if bound is None else bound for bound in diagnostic.limits],
        "variable": diagnostic.variable,
        "measure": diagnostic.measure,
        "season": diagnostic.season,
        "region": diagnostic.region,
        "surface": diagnostic.surface,
        **{key: list(span) for key, span in diagnostic.spans().items() if isinstance(span, tuple)},
    }


def _record(diagnostic: Diagnostic, series: xr.DataArray) -> xr.DataArray:
    """The series behind a diagnostic, as figures show it."""
    base = diagnostic.drawn_about
    attrs = {"units": series.attrs.get("units", ""), "long_name": diagnostic.heading}
    attrs["anomaly"] = int(base is not None or series.attrs.get("anomaly", 0))
    values = series.transpose("run", "year").values
    if isinstance(base, tuple):
        mean = statistics.mean(series.sel(year=slice(*base)).values)[:, None]
        values = values - mean
        if diagnostic.in_percent:
            values, attrs["units"] = 100 * values / np.where(mean == 0, np.nan, mean), "%"
        attrs["long_name"] += f" relative to {base[0]}–{base[1]}"
    return xr.DataArray(values, {"year": series.year.values}, ("run", "year"), attrs=attrs)
