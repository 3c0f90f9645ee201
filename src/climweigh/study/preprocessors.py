"""The keys of a diagnostic that do what the steps of an ESMValTool preprocessor do."""

import math
import re
from typing import Any

from climweigh.core.seasons import MONTHS

Keys = dict[str, Any]


STATISTICS = {"mean": "mean", "std_dev": "sd"}


def with_steps(keys: Keys, steps: Keys) -> tuple[Keys, list[str]]:
    """A diagnostic's keys with a preprocessor's steps, and the ways in which the two differ."""
    keys, differences = dict(keys), []
    for step, options in steps.items():
        if step == "custom_order" or options is False:
            continue
        options = options or {}
        if (counterpart := _counterpart(step, options)) is None:
            differences.append(f"`{step}: {options}` is not carried over")
            continue
        keys |= counterpart
        if step == "regrid" and options.get("scheme") != "area_weighted":
            differences.append(f"regridding is area-weighted, not {options.get('scheme')}")
        if step == "mask_landsea":
            differences.append(f"a cell counts by its share of {keys['surface']}")
    by_year = {"annual_statistics", "seasonal_statistics", "extract_month"} & steps.keys()
    if keys["statistic"] != "mean" and not by_year and keys.get("season") != "monthly":
        differences.append(f"the {keys['statistic']} is that of yearly means, not of all months")
    order = list(steps) if steps.get("custom_order") else ["area_statistics", "climate_statistics"]
    averaged = keys["statistic"] == "sd" and not keys["cells"]
    if averaged and order.index("area_statistics") > order.index("climate_statistics"):
        differences.append("the sd is that of the area mean, not the mean of the cells' sd")
    for key, statistics in {"detrend": ["sd"], "baseline": ["mean", "series"]}.items():
        if keys["statistic"] not in statistics and keys.pop(key, None):
            differences.append(f"a {keys['statistic']} is computed without `{key}`")
    if keys["cells"]:
        for key in keys.keys() & {"lat", "lon"}:
            keys[key] = _to_cell_edges(keys[key], keys.get("resolution", 2.5))
    else:
        del keys["cells"]
        if keys.pop("resolution", None):
            differences.append("the area mean is taken on each model's own grid")
    return keys, differences


def _counterpart(step: str, options: Keys) -> Keys | None:
    """The keys of a diagnostic that do what a preprocessor's step does, if there are any."""
    mean = options.get("operator", "mean") == "mean"
    whole = options.get("period", "full") == "full"
    match step:
        case "regrid" if grid := re.fullmatch(r"([\d.]+)x\1", str(options["target_grid"])):
            return {"resolution": float(grid[1])}
        case "mask_landsea":
            return {"surface": {"sea": "land", "land": "sea"}[options["mask_out"]]}
        case "extract_region":
            west, east = options["start_longitude"], options["end_longitude"]
            lat = {"lat": [options["start_latitude"], options["end_latitude"]]}
            return lat | ({} if east - west >= 360 else {"lon": [west, east]})
        case "extract_season":
            return {"season": options["season"].upper()}
        case "extract_month":
            return {"season": MONTHS[options["month"] - 1]}
        case "extract_time" if years := _whole_years(options):
            return {"period": years}
        case "extract_levels" if len(levels := as_list(options["levels"])) == 1:
            return None if isinstance(levels[0], str | dict) else {"level": levels[0]}
        case "area_statistics" if mean:
            return {"cells": False}
        case "annual_statistics" if mean:
            return {"months": "equal"}
        case "seasonal_statistics" if mean:
            return {}
        case "detrend" if options.get("method", "linear") == "linear":
            return {"detrend": True}
        case "linear_trend" if options.get("coordinate", "time") == "time":
            return {"statistic": "trend"}
        case "climate_statistics" if statistic := STATISTICS.get(options.get("operator", "mean")):
            if str(options.get("period")).startswith("mon"):
                return {"statistic": statistic, "season": "monthly"}
            return {"statistic": statistic} if whole else None
        case "anomalies" if whole and not options.get("standardize"):
            years = _whole_years(options.get("reference") or {})
            return {"baseline": years} if years else None
        case "convert_units":
            return {"units": options["units"]}
    return None


def _whole_years(dates: Keys) -> list[int] | None:
    """The years from the start to the end. An end on 1 January is not included."""
    if dates.get("start_month") != 1:
        return None
    if (dates["end_month"], dates["end_day"]) == (1, 1):
        return [dates["start_year"], dates["end_year"] - 1]
    return [dates["start_year"], dates["end_year"]] if dates["end_month"] == 12 else None


def _to_cell_edges(ends: list[float], size: float) -> list[float]:
    """The box around the cells whose centres lie between these ends, both included.

    >>> _to_cell_edges([30, 76.25], 2.5), _to_cell_edges([-10, 39], 2.5)
    ([30.0, 77.5], [-10.0, 40.0])
    """
    low, high = ((end + 90) / size for end in ends)
    return [math.ceil(low - 0.5) * size - 90, math.floor(high + 0.5) * size - 90]


def as_list(value: Any) -> list[Any]:
    """A recipe's value as a list, since it may give one item alone."""
    return value if isinstance(value, list) else [value]
