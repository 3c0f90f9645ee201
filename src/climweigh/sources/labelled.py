"""The user's own xarray data as an ensemble."""

import numpy as np
import xarray as xr

from climweigh.core.ensemble import run_coordinates
from climweigh.core.errors import ClimweighError
from climweigh.core.names import LABELS, MEMBER_DIMENSIONS, MODEL_DIMENSIONS, model_key
from climweigh.sources.members import run_order
from climweigh.sources.text.run_names import split_run


def as_ensemble(array: xr.DataArray, name: str) -> xr.DataArray:
    """An array with its runs along `run`, labelled and in order. `name` is for messages.

    Its runs lie along `run`, or along `model` and perhaps `member`. A combination of model and
    member that has no value at all is taken for padding, and left out.
    """
    along = [dim for dim in ("run", *MODEL_DIMENSIONS, *MEMBER_DIMENSIONS) if dim in array.dims]
    models = next((key for key in (*MODEL_DIMENSIONS, "run") if key in array.coords), None)
    if not along or models is None:
        raise ClimweighError(
            f"{name} has the dimensions {array.dims}, and no labels that name its models. Give it "
            "a dimension `model`, with the models' names as its coordinate."
        )
    members = next((key for key in MEMBER_DIMENSIONS if key in array.coords), None)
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
    ensemble = xr.DataArray(
        values[kept],
        {key: one.variable for key, one in coords.items()}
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
