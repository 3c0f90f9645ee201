"""What `cw.constrain` is given as observed: numbers, products and records."""

import reprlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import xarray as xr

from climweigh.constraint.observation import in_models_units
from climweigh.core.analysis import Use
from climweigh.core.ensemble import run_coordinates
from climweigh.core.errors import ClimweighError, NotProvided
from climweigh.core.names import LABELS
from climweigh.diagnostics.conversion import DIFFERENCES, has_units
from climweigh.diagnostics.of_source import Evaluator
from climweigh.diagnostics.settings import Value
from climweigh.sources.settings import Source
from climweigh.study.given_runs import as_diagnostic, as_record
from climweigh.study.records import stated_error
from climweigh.validation.records import RECORD_ERROR


def split_observed(
    observed: Mapping[str, Any], of_models: Callable[[Value], xr.Dataset]
) -> tuple[dict[str, Any], dict[Use, xr.Dataset]]:
    """Split `observed` into stated numbers, in a study's form, and arrays by product and name.

    `of_models` gives the models' values of a predictor, to whose units a number is converted.
    """
    stated, products = {}, dict[Use, xr.Dataset]()
    for name, given in observed.items():
        if isinstance(given, Mapping):
            stated[name] = dict(given)
            continue
        given = given.tolist() if isinstance(given, np.ndarray) else given
        arrays = list(filter(_is_product, parts_of(given)))
        numbers = [part for part in parts_of(given) if not _is_product(part)]
        keys = ["sd"] if arrays else ["value", "sd"]
        if not (arrays or numbers) or len(numbers) > len(keys) or not all(map(is_number, numbers)):
            raise ClimweighError(
                f"The observed '{name}' is {reprlib.repr(given)}. Give it as (value, sd), such as "
                "(0.21, 0.01)."
            )
        if isinstance(given, list) and sum(isinstance(x, xr.DataArray) for x in numbers) > 1:
            raise ClimweighError(
                f"The observed '{name}' is a list of two unlabelled arrays, which could be two "
                "products or a value and its error. Give it as a tuple, (value, sd)."
            )
        stated[name] = {} if arrays else {"sd": 0.0}
        for key, one in zip(keys, numbers, strict=False):
            has_own_units = isinstance(one, xr.DataArray) and one.attrs.get("units")
            if has_own_units and has_units(models := of_models(Value(variable=name))):
                one = _converted(one, name, models, is_error=key == "sd")
            stated[name][key] = float(one)
        for number, array in enumerate(arrays, 1):
            product = as_diagnostic(_as_product(array, number), Value(variable=name), {})
            _add_product(products, name, product)
    return stated, products


def observed_records(records: Mapping[str, Any]) -> dict[Use, xr.Dataset]:
    """The observed records by product and name, with the error that a published record states."""
    products: dict[Use, xr.Dataset] = {}
    for name, given in records.items():
        for number, one in enumerate(parts_of(given), 1):
            found = as_record(name, _as_product(one, number), {})
            product = _add_product(products, name, found)
            if isinstance(one, Source) and (read := stated_error(one)):
                with suppress(NotProvided):
                    products[product, RECORD_ERROR] = Evaluator().diagnose(read)
    return products


def parts_of(given: Any) -> list[Any]:
    """What is given for one name, as a list: its products, or a value and its error."""
    return list(given) if isinstance(given, tuple | list) else [given]


def _is_product(part: Any) -> bool:
    """Whether it is an array with dimensions, or one product that was taken out of such."""
    return isinstance(part, xr.DataArray) and bool(part.ndim or "run" in part.coords)


def _converted(number: xr.DataArray, name: str, models: xr.Dataset, *, is_error: bool) -> float:
    """An array without dimensions, in the units of the models."""
    own = as_diagnostic(_as_product(number, 1), Value(variable=name), {})
    own = own.assign_attrs(temperatures=DIFFERENCES) if is_error else own
    return float(in_models_units(f"'{name}'", "observed", own, models).value.item())


def _add_product(products: dict[Use, xr.Dataset], name: str, found: xr.Dataset) -> str:
    """Add one product's observation of the diagnostic `name`, and return the product's name."""
    product = str(found.model.values[0])
    if (product, name) in products:
        raise ClimweighError(
            f"The observed '{name}' has {product} twice. Give it once, or give each product its "
            "own `name` in `cw.source`."
        )
    products[product, name] = found
    return product


def _as_product(given: Any, number: int) -> Any:
    """Give an array that has no `run` dimension one run. By default that is `observed NUMBER`."""
    if not isinstance(given, xr.DataArray) or "run" in given.dims:
        return given
    labels = {
        key: given[key].item() for key in LABELS if key in given.coords and not given[key].ndim
    }
    labels = labels if "run" in given.coords else {}
    coords = run_coordinates([{"model": f"observed {number}"} | labels])
    return given.expand_dims("run").assign_coords(coords)


def is_number(value: Any) -> bool:
    """Whether it is a real number, or an array of one without dimensions."""
    if isinstance(value, np.ndarray | xr.DataArray) and not value.ndim:
        value = value.item()
    return isinstance(value, Real) and not isinstance(value, bool)
