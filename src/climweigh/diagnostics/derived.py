"""Diagnostics that are made of others: lining their terms up, and labelling what comes out."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude, inherit
from climweigh.core.errors import ClimweighError, join_notes
from climweigh.core.least_squares import fit_line
from climweigh.core.names import OWN_GAPS
from climweigh.core.seasons import MONTHLY_ANOMALIES
from climweigh.core.units import is_percent
from climweigh.diagnostics import statistics
from climweigh.diagnostics.compute import describe
from climweigh.diagnostics.conversion import DIFFERENCES, with_stated_units
from climweigh.diagnostics.crossings import crossing_years
from climweigh.diagnostics.formulas import WithUnits, calculate, multiplies_by_100, quotient
from climweigh.diagnostics.join import join_by_run, partners
from climweigh.diagnostics.periods import cut, exclude_blank
from climweigh.diagnostics.settings import Crossing, Diagnostic, Formula, Regression

FEWEST_POINTS = 3  # of a regression
#: What a diagnostic at a warming level holds for each run, beside its value.
OF_LEVELS = ("level_year", "peak_warming")


def derive(diagnostic: Diagnostic, parts: Mapping[str, xr.Dataset]) -> xr.Dataset:
    """A crossing, a formula or a regression, from the results of its `parts`."""
    if isinstance(diagnostic, Crossing):
        result = _crossing(diagnostic, *parts.values())
        units = diagnostic.units or result.attrs["threshold_units"]  # for its default label
        return _labelled(result, diagnostic.model_copy(update={"units": units}), parts)
    joined = join_by_run(_as_one_product(dict(parts)))
    if isinstance(diagnostic, Formula):
        result = _formula(diagnostic, joined)
    else:
        assert isinstance(diagnostic, Regression)
        result = _regression(diagnostic, joined["of"], joined["against"])
    if levelled := [one for one in joined.values() if "warming_level" in one.attrs]:
        highest = max(levelled, key=lambda one: one.attrs["warming_level"])
        result = result.assign({name: highest[name].variable for name in OF_LEVELS})
        result.attrs["warming_level"] = highest.attrs["warming_level"]
    result = _labelled(result, diagnostic, parts)
    result = with_stated_units(result, diagnostic, None)
    if isinstance(diagnostic, Formula):
        result.attrs["formula"] = json.dumps(_recipe(diagnostic, result, parts))
    return result


def _require_one_factor_of_100(formula: Formula, units: str | None) -> None:
    if units == "1" and is_percent(formula.units or "") and multiplies_by_100(formula.formula):
        raise ClimweighError(
            f"'{formula.formula}' multiplies by 100, and `units: %` would do so again. Remove the "
            "factor from the formula."
        )


def at_level(series: xr.DataArray, levels: xr.Dataset) -> xr.DataArray:
    """A series whose runs have the coordinates `OF_LEVELS`, and a fault if they lack the level."""
    rows = np.array([0] if _are_products(series, levels) else partners(series, levels))
    found = levels.isel(run=np.maximum(rows, 0))
    known = (rows >= 0) & (series.fault.values == "")
    series = series.assign_coords(
        {name: ("run", np.where(known, found[name].values, np.nan)) for name in OF_LEVELS}
    )
    series = exclude(series, ["has no global mean temperature" * int(row < 0) for row in rows])
    labels = {key: ("run", np.where(known, found[key].values, "")) for key in ("note", "repaired")}
    return inherit(series, found.assign_coords(labels))


def lined_up(values: Mapping[str, xr.DataArray]) -> dict[str, xr.DataArray]:
    """Terms on the years that they share. Their cells and months must be the same."""
    try:
        xr.align(*values.values(), join="exact", exclude=["year"], copy=False)
        _require_same_places(list(values.values()))
    except ValueError:
        raise ClimweighError(
            f"The terms {', '.join(values)} are not on the same cells. Give them the same region "
            "and `resolution`."
        ) from None
    shared = xr.align(*values.values(), join="inner", copy=False)
    if any(one.sizes.get("year") == 0 for one in shared):
        raise ClimweighError(
            f"The terms {', '.join(values)} have no year in common. Give them the same `period`."
        )
    return dict(zip(values, shared, strict=True))


def _require_same_places(values: list[xr.DataArray]) -> None:
    """Raise ValueError if cells that are numbered alike lie in different places."""
    for key in ("lat", "lon"):
        places = [one[key].values for one in values if key in one.coords]
        if not all(np.array_equal(one, places[0]) for one in places):
            raise ValueError(key)


def _are_products(*sets: xr.Dataset | xr.DataArray) -> bool:
    """Whether each is one record without a member, as an observed product is."""
    return all(one.sizes["run"] == 1 and not one.member.values[0] for one in sets)


def _as_one_product(parts: dict[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    """The parts under one joint name if all are observed products, so that they can be joined."""
    if not _are_products(*parts.values()):
        return parts
    name = np.array([" + ".join(dict.fromkeys(one.model.item() for one in parts.values()))], object)
    return {key: one.assign_coords(run=name, model=("run", name)) for key, one in parts.items()}


def _crossing(crossing: Crossing, series: xr.Dataset) -> xr.Dataset:
    if crossing.period:
        series = series.sel(year=slice(*crossing.period))
    value = crossing.below if crossing.above is None else crossing.above
    assert value is not None
    result = crossing_years(
        series,
        value,
        above=crossing.above is not None,
        window=crossing.window,
        coverage=crossing.coverage,
    )
    rule = {"threshold": value, "above": int(crossing.above is not None), "window": crossing.window}
    units = series.value.attrs.get("units", "")
    return result.assign_attrs(rule, threshold_units=units, temperatures=DIFFERENCES)


def _formula(formula: Formula, terms: dict[str, xr.Dataset]) -> xr.Dataset:
    for name, term in terms.items():
        if np.isinf(term.value.values[term.fault.values == ""]).any():
            raise ClimweighError(
                f"Some runs never cross in the term '{name}', so '{formula.formula}' has no value "
                "for them. Use the crossing by itself, or a value that every run crosses."
            )
    values = lined_up({name: term.value for name, term in terms.items()})
    measured = {name: WithUnits.of(values[name], term.attrs) for name, term in terms.items()}
    result = calculate(formula.formula, measured)
    _require_one_factor_of_100(formula, result.units)
    order = [dim for dim in ("run", "year", "month", "cell") if dim in result.values.dims]
    anomaly = any(term.attrs["anomaly"] for term in terms.values())
    attrs = {"units": result.units, "temperatures": result.temperatures, "anomaly": int(anomaly)}
    value = _finite(result.values.transpose(*order, ...), f"has no value of {formula.formula}")
    return value.to_dataset(name="value").assign_attrs(attrs)


def _regression(regression: Regression, of: xr.Dataset, against: xr.Dataset) -> xr.Dataset:
    terms = {"of": of, "against": against}
    for key, term in terms.items():
        if "year" not in term.value.dims:
            raise ClimweighError(
                f"A regression needs two series, but `{key}` is '{term.attrs['label']}'. Give it "
                "`statistic: series`."
            )
    pooled = [term.attrs["season"] == MONTHLY_ANOMALIES for term in terms.values()]
    if pooled[0] != pooled[1]:
        raise ClimweighError(
            f"Only one of `of` and `against` has `season: {MONTHLY_ANOMALIES}`. Give it to both."
        )
    y, x = lined_up({key: term.value for key, term in terms.items()}).values()
    y, x = (one.transpose("run", ..., "year") for one in xr.broadcast(y + 0 * x, x + 0 * y))
    if regression.period:
        y, x = (cut(one, regression.period, regression.coverage) for one in (y, x))
    runs = y.isel(year=0, drop=True)
    if pooled[0]:
        runs = runs.isel(month=0, drop=True)
    points = [
        one.transpose(*runs.dims, "year", ...).values.reshape(*runs.shape, -1) for one in (x, y)
    ]
    if regression.detrend:
        points = [statistics.anomalies(one, detrend=True) for one in points]
    enough = np.isfinite(points[0]).sum(axis=-1) >= FEWEST_POINTS + regression.detrend
    slope = np.where(enough, fit_line(*points).slope, np.nan)
    rise = quotient(WithUnits(slope, of.attrs["units"]), WithUnits(1.0, against.attrs["units"]))
    reason = "has too few years with both series, or `against` does not vary"
    attrs = {"units": rise.units, "temperatures": DIFFERENCES, "anomaly": 0}
    return _finite(runs.copy(data=rise.values), reason).to_dataset(name="value").assign_attrs(attrs)


def _finite(value: xr.DataArray, reason: str) -> xr.DataArray:
    """The value with NaN wherever it is not finite. A run with nothing left is excluded."""
    return exclude_blank(value.where(np.isfinite(value)), reason)


def _labelled(
    result: xr.Dataset, diagnostic: Diagnostic, parts: Mapping[str, xr.Dataset]
) -> xr.Dataset:
    """The result with a diagnostic's attributes, and with the caveats and credits of its parts."""
    given = [part.attrs for part in parts.values()]
    by_run = [one for one in given if not one.get("per_model")]
    attrs = {key: value for key, value in result.attrs.items() if key != "baseline"}
    attrs |= describe(diagnostic, result.attrs) | {"anomaly": result.attrs["anomaly"]}
    if not isinstance(diagnostic, Crossing):
        first = min(by_run or given, key=lambda one: bool(one["experiment"]))
        attrs |= {key: first.get(key, "") for key in ("season", "experiment", "scenario")}
        attrs |= {"variable": "", "per_model": int(not by_run)}
        for key in ("period", "baseline"):  # from the first year of any term to the last
            if years := [year for one in given for year in one.get(key, ())]:
                attrs.setdefault(key, [min(years), max(years)])
    attrs["inputs"] = join_notes(*(one.get("inputs", "") for one in given))
    if outlines := [one["outlines"] for one in given if "outlines" in one]:
        attrs["outlines"] = outlines[0]
    if gaps := {one["gaps"] for one in given if "gaps" in one}:
        attrs["gaps"] = OWN_GAPS if OWN_GAPS in gaps else "".join(sorted(gaps))
    for key in ("named", "citations"):
        attrs[key] = joined_lists(one.get(key, "[]") for one in given)
    result = result.assign_attrs(attrs)
    result.value.attrs = {"units": attrs["units"], "long_name": attrs["label"]}
    return result


def joined_lists(lists: Iterable[str]) -> str:
    """Attributes that are lists in JSON, as one such list with each entry once."""
    return json.dumps(list(dict.fromkeys(entry for one in lists for entry in json.loads(one))))


def _recipe(
    formula: Formula, result: xr.Dataset, parts: Mapping[str, xr.Dataset]
) -> dict[str, Any]:
    """What it takes to work the formula out again from other values of its terms."""
    terms = {}
    for symbol, part in parts.items():
        given = formula.terms[symbol]
        term = {key: part.attrs[key] for key in ("units", "temperatures", "statistic")}
        term["name"] = given if isinstance(given, str) else None
        terms[symbol] = term | json.loads(part.attrs.get("formula", "{}"))
    return {"formula": formula.formula, "terms": terms, "units": result.attrs["units"]}
