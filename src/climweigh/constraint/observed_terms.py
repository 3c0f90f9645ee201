"""The observation of a formula, from its terms.

A product that holds every term gives the formula's value by itself, and needs nothing from here.
This module serves the rest: terms from different products, and values or errors stated for terms.
"""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from climweigh.constraint.blending import BLENDING_SD, has_blending_error
from climweigh.constraint.observation import in_models_units, require_sound
from climweigh.constraint.settings import Constraint, ObservedValue
from climweigh.core.analysis import Data
from climweigh.core.ensemble import run_coordinates
from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import Finding
from climweigh.diagnostics.derived import lined_up
from climweigh.diagnostics.formulas import WithUnits, calculate
from climweigh.validation.findings import ErrorNotStated

STEP = 1e-3  # of a term's error: the step with which the formula's slope is found
Recipe = Mapping[str, Any]  # a formula's attribute `formula`, or the entry of one of its terms


@dataclass(frozen=True)
class ObservedTerm:
    """One term's observed value, in the units that it has in the models."""

    value: xr.DataArray
    error: float | None  #: None if it is not known
    stated: ObservedValue | None
    products: list[str]
    anomaly: bool


def with_observed_terms(settings: Constraint, data: Data) -> tuple[Constraint, Data, list[Finding]]:
    """The analysis and its data, with each formula observed as a whole.

    A formula that no one product holds gets a product that is named after those of its terms.
    """
    observed, found = dict(settings.observed), dict(data.found)
    joint, partial, findings = list[str](), set[str](), list[Finding]()
    for name in settings.observed_diagnostics():
        models = data[settings.ensemble[0], name]
        if "formula" not in models.attrs:
            continue
        recipe, own = json.loads(models.attrs["formula"]), observed.get(name, ObservedValue())
        leaves = _named_leaves(recipe, name, settings)
        stated = [key for key, (path, _) in leaves.items() if _stated(settings, key, path)]
        is_whole = any((product, name) in data.found for product in settings.observations)
        has_error = own.has_error
        if has_error and (unused := set(stated) - set(settings.observed_diagnostics())):
            raise ClimweighError(
                f"`observed` has both '{name}' and its term '{min(unused)}'. Remove one."
            )
        if own.value is not None or (is_whole and (has_error or not stated)):
            continue
        if not (settings.observations or stated):
            continue
        terms = {key: _term(key, *leaf, settings, data) for key, leaf in leaves.items()}
        values = lined_up({key: term.value for key, term in terms.items()})
        value = _worked_out(recipe, name, values)
        if not is_whole:
            used = list(dict.fromkeys(one for term in terms.values() for one in term.products))
            product = " + ".join(used if len(used) > 1 else [*used, "stated values"])
            anomaly = any(term.anomaly for term in terms.values())
            found[product, name] = _as_product(value, product, models, anomaly=anomaly)
            joint, partial = [*joint, product], partial | set(used)
        if has_error or all(term.error is None for term in terms.values()):
            continue
        if value.ndim:
            if stated:
                raise ClimweighError(
                    f"'{name}' is a series or a field, so the error of its term '{stated[0]}' is "
                    f"not carried through. State the error of '{name}' itself in `observed`."
                )
            continue
        findings += [ErrorNotStated(key) for key, term in terms.items() if term.error is None]
        observed[name] = own.model_copy(update=_propagated(recipe, name, terms))
    if observed == settings.observed and not joint:
        return settings, data, findings
    names = settings.observed_diagnostics()
    idle = {one for one in partial if not any((one, name) in found for name in names)}
    products = [one for one in dict.fromkeys([*settings.observations, *joint]) if one not in idle]
    changes = {"observed": observed, "observations": products}
    return settings.model_copy(update=changes), replace(data, found=found), findings


def blending_of_formulas(settings: Constraint, data: Data) -> dict[str, float]:
    """The SD that blended products add to each formula that is one number and has no stated error.

    All terms are off by the same factor, so it cancels in a ratio of two.
    """
    found = {}
    for name in settings.observed_diagnostics() if settings.blending_error else ():
        models, own = data[settings.ensemble[0], name], settings.observed.get(name, ObservedValue())
        if "formula" not in models.attrs or models.value.ndim > 1 or own.has_error:
            continue
        recipe = json.loads(models.attrs["formula"])
        leaves = _named_leaves(recipe, name, settings)
        shares = {key: _blended_share(key, leaf[0], settings, data) for key, leaf in leaves.items()}
        if not any(shares.values()):
            continue
        values = {key: _term(key, *leaf, settings, data).value for key, leaf in leaves.items()}
        low, high = (
            _worked_out(recipe, name, {k: x * (1 + step * shares[k]) for k, x in values.items()})
            for step in (-STEP, STEP)
        )
        if abs(slope := float(high - low) / (2 * STEP)) > 1e-9 * abs(float(high)):
            found[name] = BLENDING_SD * abs(slope)
    return found


def _blended_share(key: str, path: str, settings: Constraint, data: Data) -> float:
    """The share of a term's products that are blended; 0 if its error is stated."""
    held = [data[one, path] for one in settings.observations if (one, path) in data.found]
    if not held or (_stated(settings, key, path) or ObservedValue()).has_error:
        return 0.0
    return float(np.mean([has_blending_error(one.attrs) for one in held]))


def _stated(settings: Constraint, name: str | None, path: str) -> ObservedValue | None:
    return settings.observed.get(path) or settings.observed.get(name or path)


def _named_leaves(recipe: Recipe, name: str, settings: Constraint) -> dict[str, tuple[str, Recipe]]:
    """Each observed term's path and recipe, by its name, or by its path if it has no name."""
    return {term["name"] or path: (path, term) for path, term in _leaves(recipe, name, settings)}


def _leaves(recipe: Recipe, above: str, settings: Constraint) -> Iterator[tuple[str, Recipe]]:
    """The observed terms with their paths. A nested formula is expanded, unless it is stated."""
    for symbol, term in recipe["terms"].items():
        path = f"{above}.{symbol}"
        if "formula" in term and not _stated(settings, term["name"], path):
            yield from _leaves(term, path, settings)
        else:
            yield path, term


def _term(key: str, path: str, recipe: Recipe, settings: Constraint, data: Data) -> ObservedTerm:
    """One term's observation. Its value and error default to the products' mean and spread."""
    stated = _stated(settings, key, path)
    given = stated or ObservedValue()
    if given.variability != "members" and key not in settings.observed_diagnostics():
        raise ClimweighError(
            f"`observed` gives the term '{key}' a `variability`. Give that to its formula."
        )
    models = xr.Dataset(attrs=dict(recipe))
    held = {one: data[one, path] for one in settings.observations if (one, path) in data.found}
    values = []
    for product, term in held.items():
        require_sound(product, key, term)
        alike = in_models_units(f"'{key}'", product, term, models)
        values.append(alike.value.isel(run=0, drop=True))
    if given.value is None and not values:
        raise ClimweighError(
            f"No observation holds '{key}', which is a term of a predictor. Add one to "
            f"`observations`, or state it, as in `observed: {{{key}: {{value: 1.0, sd: 0.1}}}}`."
        )
    if given.value is None:
        value = xr.concat(values, "product", join="inner").mean("product", skipna=False)
    else:
        value = xr.DataArray(given.value)
    error = _error(key, given, values)
    anomaly = given.value is None and any(one.attrs["anomaly"] for one in held.values())
    return ObservedTerm(value, error, stated, list(held), anomaly)


def _error(key: str, given: ObservedValue, values: list[xr.DataArray]) -> float | None:
    if (error := given.error_as_number) is not None:
        return error
    if given.sd != "windows" and len(values) > 1 and not values[0].ndim:
        return float(np.std(values, ddof=1))
    if given.sd is not None:
        raise ClimweighError(
            f"The error of the term '{key}' is `{given.sd}`, but a term takes a number, or the "
            f"spread of two or more products. It has {len(values)}."
        )
    return None


def _worked_out(recipe: Recipe, above: str, values: Mapping[str, xr.DataArray]) -> xr.DataArray:
    """A formula's value in its own units, from those of the terms at its ends."""
    terms = {}
    for symbol, term in recipe["terms"].items():
        path = f"{above}.{symbol}"
        key = term["name"] or path
        value = values[key] if key in values else _worked_out(term, path, values)
        terms[symbol] = WithUnits.of(value, term)
    result = calculate(recipe["formula"], terms)
    value = (result.to(recipe["units"]) if result.units else result).values
    return xr.DataArray(value).where(np.isfinite(value))


def _propagated(recipe: Recipe, name: str, terms: Mapping[str, ObservedTerm]) -> dict[str, float]:
    """The formula's entry in `observed`, to first order in the terms' independent errors."""
    values = {key: term.value for key, term in terms.items()}
    variance = 0.0
    for key, term in terms.items():
        low, high = (
            float(_worked_out(recipe, name, values | {key: term.value + step * (term.error or 0)}))
            for step in (-STEP, STEP)
        )
        variance += ((high - low) / (2 * STEP)) ** 2
    if not math.isfinite(variance):
        raise ClimweighError(f"'{name}' has no value at its observed terms. Check `observed`.")
    found = {"sd": math.sqrt(variance)}
    stated = [term.stated for term in terms.values() if term.stated]
    if any(one.value is not None for one in stated):
        found["value"] = float(_worked_out(recipe, name, values))
    if dofs := [one.dof for one in stated if one.dof]:
        found["dof"] = min(dofs)
    return found


def _as_product(value: xr.DataArray, name: str, like: xr.Dataset, *, anomaly: bool) -> xr.Dataset:
    record = value.expand_dims("run").assign_coords(run_coordinates([{"model": name}]))
    record = record.assign_coords(unlisted=("run", [0])).assign_attrs(like.value.attrs)
    return record.to_dataset(name="value").assign_attrs(like.attrs, anomaly=int(anomaly))
