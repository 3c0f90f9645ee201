"""Lining up a user's predictors and target by run: by their labels, wherever they have any."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from climweigh.core.ensemble import run_coordinates
from climweigh.core.errors import ClimweighError, some
from climweigh.core.names import model_key
from climweigh.core.types import Array
from climweigh.sources.families import label_families
from climweigh.sources.text.run_names import split_run
from climweigh.validation.training import Quantity

TARGET, MODEL, FAMILY = "the target", "`model`", "`family`"


@dataclass(frozen=True)
class Paired:
    """Values and labels whose rows are the same runs."""

    predictors: dict[str, Quantity]
    target: Quantity
    run: Array
    model: Array
    family: Array


def paired(predictors: Mapping[str, Any], target: Any, model: Any, family: Any) -> Paired:
    """Put all inputs in the order of the first that has labels, and refuse runs that one lacks."""
    given = {TARGET: target, MODEL: model, FAMILY: family}
    given |= {f"'{name}'": values for name, values in predictors.items()}
    columns = {name: _runs_first(values) for name, values in given.items() if values is not None}
    indexes = {name: index for name, one in columns.items() if (index := _index(one)) is not None}
    if indexes:
        columns = _aligned(columns, indexes)
    counts = {name: len(np.atleast_1d(values)) for name, values in columns.items()}
    if len(set(counts.values())) > 1:
        sizes = some((f"{name} has {count}" for name, count in counts.items()), 20)
        raise ClimweighError(f"Each input needs one row per run, but {sizes}.")
    index = next(iter(indexes.values()), pd.RangeIndex(counts[TARGET]))
    run = np.array([" ".join(map(str, np.atleast_1d(label))) for label in index])
    if index.has_duplicates:  # the members of a model, under its name
        run = np.array([f"{label} (row {row})" for row, label in enumerate(run)])
    models = _label(columns, MODEL, "model", _models_of(index))
    families = _label(columns, FAMILY, "family", None)
    if MODEL in columns and not indexes:
        run = np.array([f"{name} (row {row})" for row, name in enumerate(models)])
    return Paired(
        {name: _quantity(f"'{name}'", columns[f"'{name}'"], run) for name in predictors},
        _quantity(TARGET, columns[TARGET], run),
        run,
        *_with_families(models, families),
    )


def _runs_first(values: Any) -> Any:
    if isinstance(values, xr.DataArray):
        return values.transpose(*[dim for dim in ("run", "model") if dim in values.dims], ...)
    if isinstance(values, np.ma.MaskedArray) and values.dtype.kind in "fiu":
        return np.ma.filled(values.astype(float), np.nan)
    return values


def _index(values: Any) -> pd.Index | None:
    if isinstance(values, xr.DataArray):
        runs = values.dims[:1]
        labels = [key for key in ("model", "member") if key in values.coords]
        if runs and labels and all(values[key].dims == runs for key in labels):
            columns = [values[key].values for key in labels]
            return pd.MultiIndex.from_arrays(columns) if labels[1:] else pd.Index(columns[0])
        return values.indexes.get(runs[0]) if runs else None
    return values.index if isinstance(values, pd.Series | pd.DataFrame) else None


def _aligned(columns: dict[str, Any], indexes: dict[str, pd.Index]) -> dict[str, Any]:
    (first, order), *others = indexes.items()
    aligned = dict(columns)
    for name, index in others:
        if index.equals(order):
            continue
        if lone := set(index) ^ set(order):
            raise ClimweighError(
                f"{name} and {first} are labelled with different runs: only one of them has "
                f"{some(sorted(map(str, lone)))}. Select the runs that both have."
            )
        if index.has_duplicates or order.has_duplicates:
            raise ClimweighError(
                f"{name} and {first} are in different orders, and their labels repeat, so their "
                "rows cannot be paired. Label each run by its model and member."
            )
        if plain := columns.keys() - indexes.keys():
            raise ClimweighError(
                f"{name} and {first} are in different orders, and {min(plain)} has no labels to "
                "say which of them it follows. Give it labels too."
            )
        values, rows = columns[name], index.get_indexer(order)
        aligned[name] = values[rows] if isinstance(values, xr.DataArray) else values.iloc[rows]
    return aligned


def _models_of(index: pd.Index) -> Array:
    level = "model" if "model" in index.names else 0
    return np.asarray(index.get_level_values(level)).astype(str)


def _label(columns: dict[str, Any], argument: str, coordinate: str, default: Any) -> Any:
    """The argument if it was given, or else the coordinate that one of the arrays carries."""
    if argument in columns:
        labels = np.asarray(columns[argument])
        return labels if labels.dtype.kind in "iu" else np.where(pd.isna(labels), "", labels)
    for values in columns.values():
        if isinstance(values, xr.DataArray) and coordinate in values.coords:
            return values[coordinate].values.astype(str)
    return default


def _with_families(models: Array, families: Array | None) -> tuple[Array, Array]:
    """Give each model one spelling, and look up the families that are not given.

    Labels that are integers stay as they are.
    """
    if models.dtype.kind in "iu" or (families is not None and families.dtype.kind in "iu"):
        return models, models if families is None else families
    given = [""] * len(models) if families is None else families
    spelling: dict[str, str] = {}
    names = (split_run(str(name)).model for name in models)
    runs = [
        {"model": spelling.setdefault(model_key(name), name), "family": str(family)}
        for name, family in zip(names, given, strict=True)
    ]
    labelled = label_families(xr.Dataset(coords=run_coordinates(runs)), {})
    return labelled.model.values.astype(str), labelled.family.values.astype(str)


def _quantity(name: str, values: Any, run: Array) -> Quantity:
    area: Any = 1.0
    if isinstance(values, xr.DataArray) and "area" in values.coords:
        area = values.area.broadcast_like(values).transpose(*values.dims).values[0]
    try:
        quantity = Quantity.of(values, area)
    except (TypeError, ValueError) as error:
        raise ClimweighError(f"{name} must hold numbers, with a row per run ({error}).") from None
    if (gaps := ~np.isfinite(quantity.values).all(axis=1)).any():
        raise ClimweighError(f"{name} has no value for {some(run[gaps])}. Leave those runs out.")
    return quantity
