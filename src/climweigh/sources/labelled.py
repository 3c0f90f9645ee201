"""The user's own xarray and pandas data, with their runs labelled."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from climweigh.core.ensemble import run_coordinates
from climweigh.core.errors import ClimweighError
from climweigh.core.names import LABELS, MEMBER_DIMENSIONS, MODEL_DIMENSIONS, model_key
from climweigh.sources.members import run_order
from climweigh.sources.text.run_names import split_run
from climweigh.sources.text.table import MODEL_HEADERS, names_any


def as_rows(frame: pd.DataFrame) -> list[dict[Hashable, Any]]:
    """A DataFrame as the rows of a table, in text, so that it is checked just as a file is."""
    if frame.empty:
        raise ClimweighError("The table of runs is empty. Give it a row for each run.")
    frame = with_labels_as_columns(frame)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ClimweighError(f"The table has two columns '{twice}'. Rename one.")
    cells = frame.astype(object).map(str).astype(object).where(frame.notna(), None)
    return cells.to_dict("records")


def with_labels_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with the labels in its index as columns, and all its headers as text.

    If no column or level is called `model`, the first level of the index without a known name holds
    the models, unless it merely numbers the rows. The next, if it has no name, holds the members.
    """
    frame = frame.set_axis([str(header) for header in frame.columns], axis="columns")
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    taken = {str(name).lower() for name in (*frame.columns, *frame.index.names)}
    has_model, has_member = (
        bool(taken & set(one)) for one in (MODEL_DIMENSIONS, MEMBER_DIMENSIONS)
    )
    has_model |= any(names_any([header], MODEL_HEADERS) for header in frame.columns)
    labels = {}
    for level in levels:
        name = "" if level.name is None else str(level.name)
        known = name.lower() in (*LABELS, *MODEL_DIMENSIONS, *MEMBER_DIMENSIONS)
        if not (known or has_model or pd.api.types.is_numeric_dtype(level)):
            name, has_model = "model", True
        elif not (name or has_member) and has_model and len(levels) > 1:
            name, has_member = "member", True
        if name and name not in frame.columns:
            labels[name] = level
    if not has_model:
        raise ClimweighError(
            "Nothing says which model each value belongs to. Put the models' names in the index, "
            "or in a column `model`."
        )
    return pd.concat([pd.DataFrame(labels), frame.reset_index(drop=True)], axis="columns")


def as_ensemble(array: xr.DataArray, name: str, carried: Iterable[str] = ()) -> xr.DataArray:
    """An array with its runs along `run`, labelled and in order. `name` is for messages.

    Its runs lie along the coordinates `model` and perhaps `member`. A combination of model and
    member that has no value at all is taken for padding, and left out. Of the runs' other
    coordinates, only those in `carried` are kept.
    """
    if isinstance(array.indexes.get("run"), pd.MultiIndex):  # as `stack` leaves it
        array = array.reset_index("run")
    models = next((key for key in (*MODEL_DIMENSIONS, "run") if key in array.coords), None)
    members = next((key for key in MEMBER_DIMENSIONS if key in array.coords), None)
    labelled = [dim for key in (models, members) if key for dim in array.coords[key].dims]
    along = [dim for dim in array.dims if dim in (*labelled, "run", *MEMBER_DIMENSIONS)]
    if not along or models is None:
        raise ClimweighError(
            f"{name} has the dimensions {array.dims}, and no labels that name its models. Give it "
            "a dimension `model`, with the models' names as its coordinate."
        )
    names = pd.Series(array.coords[models].values.ravel(), dtype=object)
    if not array.size or names.isna().any() or (names == "").any():
        raise ClimweighError(f"{name} is empty, or has a run without a model's name. Name each.")
    sizes = {dim: array.sizes[dim] for dim in along}

    def texts(coordinate: str | None) -> list[str]:
        label = (
            array.coords[coordinate].variable if coordinate in array.coords else xr.Variable((), "")
        )
        return [str(one) for one in label.set_dims(sizes).values.ravel()]

    columns = {label: texts(label) for label in LABELS}
    columns |= {"model": texts(models), "member": texts(members)}
    runs = [
        dict(zip(columns, labels, strict=True)) for labels in zip(*columns.values(), strict=True)
    ]
    spelling: dict[str, str] = {}
    for run in runs:
        model, member, _ = split_run(run["model"])
        run |= {
            "model": spelling.setdefault(model_key(model), model),
            "member": run["member"] or member,
        }
    other = [dim for dim in array.dims if dim not in along]
    values = array.transpose(*along, *other).values
    values = values.reshape(len(runs), *values.shape[len(along) :])
    kept = np.arange(len(runs))
    if len(along) > 1:
        kept = kept[~np.isnan(values).reshape(len(runs), -1).all(axis=1)]
    kept = np.array(
        sorted(kept, key=lambda i: run_order((runs[i]["model"], runs[i]["member"]))), int
    )
    coords = {
        key: one for key, one in array.coords.items() if one.dims and set(one.dims) <= set(other)
    }
    by_run = {key: array[key].variable.set_dims(sizes) for key in carried if key in array.coords}
    ensemble = xr.DataArray(
        values[kept],
        {key: one.variable for key, one in coords.items()}
        | {key: ("run", one.values.ravel()[kept]) for key, one in by_run.items()}
        | run_coordinates([runs[i] for i in kept]),
        ("run", *other),
        attrs=array.attrs,
    )
    if (repeated := ensemble.get_index("run").duplicated()).any():
        raise ClimweighError(
            f"{name} has the run {ensemble.run.values[repeated][0]} twice. Tell a model's runs "
            "apart with a coordinate `member`."
        )
    return ensemble
