"""`cw.constrain`: a constraint on runs that are already in memory, or in one table."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Data, Use
from climweigh.core.distribution import Bounds
from climweigh.core.ensemble import exclude, run_coordinates
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.settings import validated
from climweigh.diagnostics.compute import describe
from climweigh.diagnostics.conversion import with_stated_units
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.settings import Value
from climweigh.sources.families import label_families
from climweigh.sources.labelled import as_ensemble
from climweigh.sources.settings import RunTable, Source
from climweigh.study import running
from climweigh.study.results import Results
from climweigh.study.variants import Variant
from climweigh.validation.interface import Method

ENSEMBLE = "runs"  # the data set's name in the tables
Runs = pd.DataFrame | xr.Dataset | Mapping[str, Any] | Source


def constrain(
    runs: Runs,
    *,
    target: str,
    observed: Mapping[str, Any] | None = None,
    methods: Sequence[str | Method] | Mapping[str, Any] | str | None = None,
    leave_out: str | None = None,
    bounds: Bounds = (None, None),
    families: Mapping[str, str] | None = None,
    name: str = "constraint",
    detailed: bool = True,
    **settings: Any,
) -> Results:
    """Predict a target from observed predictors by every method, and test each method.

    Args:
        runs: The models' values. Either a DataFrame with a row per run, which names the model in a
            column `model` or in its index; or a Dataset or a mapping of labelled arrays, such as
            `cw.diagnose` gives; or a `cw.source` that has one number per run. They are joined by
            model and member, and families are looked up from the models' names.
        target: The column or array to predict.
        observed: By predictor, in the models' units: `(value, sd)`; or a number that is exact; or
            a mapping with the keys of a study's `observed`; or what `cw.diagnose` gives for an
            observed product, or a list of those.
        methods: Names, settings by name, or `Method` objects. The default is all of them.
        leave_out: What the perfect-model test withholds with each truth. The default is `family`.
        bounds: Physical limits on the target, such as `(0, None)`.
        families: A family for each model that the packaged list lacks or has wrong.
        name: The analysis's name in the tables.
        detailed: Whether to run the further checks, and to keep what the figures need.
        **settings: Any other key of a study's constraint, such as `also`, `thresholds` or
            `headline`. `predictors` defaults to those in `observed`.

    >>> runs = pd.DataFrame({"psi": [0.1, 0.15, 0.2, 0.25], "ecs": [2.1, 2.9, 4.1, 4.9]})
    >>> runs["model"] = ["MIROC6", "GFDL-CM4", "CESM2", "CanESM5"]
    >>> out = constrain(runs, target="ecs", observed={"psi": (0.15, 0.01)}, methods=["ols"])
    >>> round(float(out.distribution().quantile(0.5)), 1)
    3.0
    """
    if unused := settings.keys() & {"ensemble", "observations", "hindcast", "vary", "variants"}:
        raise ClimweighError(f"`{min(unused)}` needs a study: see `cw.Study`.")
    stated, products = _split_observed(observed or {})
    listed, own = _split_methods(methods)
    if leave_out:
        settings["validation"] = {**settings.get("validation", {}), "leave_out": leave_out}
    content = {"ensemble": ENSEMBLE, "target": target, "predictors": list(observed or ())}
    content |= {"observed": stated, "observations": list(dict.fromkeys(p for p, _ in products))}
    analysis = validated(Constraint, content | listed | settings).with_methods(own)
    columns, found, missing = _Columns(runs, dict(families or {})), dict(products), {}
    for dataset, key in analysis.uses():
        if dataset == ENSEMBLE:
            limits = bounds if key == target else (None, None)
            found[dataset, key] = columns.get(validated(Value, {"variable": key, "bounds": limits}))
        elif (dataset, key) not in found:
            missing[dataset, key] = f"'{dataset}' was not given for '{key}'."
    data = Data(found, missing, detailed)
    computed, inventory = analysis.compute(data, analysis.stages), running.take_inventory(data)
    return Results(
        running.assemble(name, analysis, [Variant("", analysis)], [computed], [inventory])
    )


class _Columns:
    """The diagnostics in whatever the user passed, each as an ensemble."""

    def __init__(self, runs: Any, families: dict[str, str]) -> None:
        if not isinstance(runs, pd.DataFrame | xr.Dataset | Mapping | Source):
            raise ClimweighError(
                f"The runs are given as a {type(runs).__name__}. Give a DataFrame, a Dataset, or a "
                "mapping from names to labelled arrays."
            )
        if isinstance(runs, Mapping) and "model" in runs:  # the columns of a table
            runs = pd.DataFrame(runs)
        self.runs = _table(runs) if isinstance(runs, pd.DataFrame) else runs
        self.families = families

    def get(self, diagnostic: Value) -> xr.Dataset:
        name, values = diagnostic.variable, self.runs
        if not isinstance(values, Source):
            if name not in values:
                choices = suggest(name, map(str, values))
                raise ClimweighError(f"The runs have no '{name}'. {choices}")
            values = values[name]
        if isinstance(values, pd.Series | Mapping):
            values = _table(pd.Series(values).to_frame(name))
        if isinstance(values, Source):
            families = values.families | self.families
            return diagnose_source(values.model_copy(update={"families": families}), diagnostic)
        if not isinstance(values, xr.DataArray):
            raise ClimweighError(
                f"'{name}' has no labels that say which model each value belongs to. Give it as a "
                "Series or a DataArray by model, or as a column of a DataFrame."
            )
        return _as_diagnostic(values, diagnostic, self.families)


def _table(frame: pd.DataFrame) -> RunTable:
    """A DataFrame as a source, so that it is checked just as a table in a file is."""
    if "model" not in map(str.lower, map(str, frame.columns)):
        if pd.api.types.is_numeric_dtype(frame.index) and not frame.index.name:
            frame = frame.reset_index(drop=True)
        else:
            names = zip(frame.index.names, ("model", "member", "level"), strict=False)
            frame = frame.rename_axis([own or usual for own, usual in names]).reset_index()
    elif any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
        frame = frame.reset_index()
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ClimweighError(f"The table has two columns '{twice}'. Rename one.")
    rows = [
        {str(key): None if pd.isna(cell) else str(cell) for key, cell in row.items()}
        for row in frame.to_dict("records")
    ]
    return validated(RunTable, {"table": rows})


def _as_diagnostic(array: xr.DataArray, diagnostic: Value, families: dict[str, str]) -> xr.Dataset:
    """A labelled array with the attributes of a diagnostic. Those that it has already are kept."""
    name = diagnostic.variable
    if array.dtype.kind not in "fiu" or np.isinf(array.values).any():
        raise ClimweighError(f"'{name}' must hold finite numbers, or NaN where a run has none.")
    runs = as_ensemble(array.astype(float), f"'{name}'")
    empty = runs.isnull().all(runs.dims[1:]).values
    runs = exclude(runs, [f"has no {name}" if one else "" for one in empty])
    attrs = {"per_model": int(not any(runs.member.values)), **describe(diagnostic, array.attrs)}
    attrs |= {"label": array.attrs.get("long_name", attrs["label"]), **array.attrs}
    if diagnostic.bounds != (None, None):
        attrs["limits"] = describe(diagnostic, {})["limits"]
    runs.attrs = {"units": attrs["units"], "long_name": attrs["label"]}
    result = label_families(runs.to_dataset(name="value").assign_attrs(attrs), families)
    return result if "temperatures" in attrs else with_stated_units(result, diagnostic, None)


def _split_observed(observed: Mapping[str, Any]) -> tuple[dict[str, Any], dict[Use, xr.Dataset]]:
    """The values that are stated, as a study has them, and the products by name and predictor."""
    if not isinstance(observed, Mapping):
        raise ClimweighError("Give `observed` by predictor, as in {'trend': (0.21, 0.01)}.")
    stated, products = {}, {}
    for name, given in observed.items():
        if isinstance(given, Mapping):
            stated[name] = dict(given)
            continue
        parts = list(given) if isinstance(given, tuple | list) else [given]
        arrays = [part for part in parts if isinstance(part, xr.DataArray) and part.ndim]
        numbers = [part for part in parts if not (isinstance(part, xr.DataArray) and part.ndim)]
        keys = ["sd"] if arrays else ["value", "sd"]
        if not parts or len(numbers) > len(keys) or not all(map(_is_number, numbers)):
            raise ClimweighError(
                f"The observed '{name}' is {given!r}. Give it as (value, sd), such as (0.21, 0.01)."
            )
        stated[name] = {} if arrays else {"sd": 0.0}
        stated[name] |= dict(zip(keys, map(float, numbers), strict=False))
        for number, array in enumerate(arrays, 1):
            if "run" not in array.dims:
                array = array.expand_dims("run").assign_coords(
                    run_coordinates([{"model": f"observed {number}"}])
                )
            product = _as_diagnostic(array, Value(variable=name), {})
            if (use := (str(product.model.values[0]), name)) in products:
                raise ClimweighError(f"The observed '{name}' has {use[0]} twice. Give it once.")
            products[use] = product
    return stated, products


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) or (
        isinstance(value, np.ndarray | xr.DataArray) and not value.ndim
    )


def _split_methods(methods: Any) -> tuple[dict[str, Any], list[Method]]:
    """The setting `methods` for those that are named, and those that are given as objects."""
    if methods is None:
        return {}, []
    if not isinstance(methods, list | tuple):
        return {"methods": methods}, []
    own = [method for method in methods if isinstance(method, Method)]
    return {"methods": [method for method in methods if not isinstance(method, Method)]}, own
