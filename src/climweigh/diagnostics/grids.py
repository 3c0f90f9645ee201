"""Putting an observed field on the models' cells. Cells are matched by their places."""

import numpy as np
import xarray as xr

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.sources.archive.sphere import TOLERANCE, turn

#: The names that these dimensions have in users' arrays.
LATITUDES = ("lat", "latitude")
LONGITUDES = ("lon", "longitude")


def on_cells_of(models: xr.Dataset, observed: xr.Dataset, subject: str) -> xr.Dataset:
    """An observed field or series on the cells and years of the models' own, with NaN for gaps.

    Cells are matched by their places, whatever the convention of longitudes. `subject` names the
    observations if their grid is another.
    """
    labels = {dim: models[dim] for dim in models.value.dims if dim != "run"}
    for dim in labels.keys() & {*LATITUDES, *LONGITUDES}:
        ours, theirs = models[dim].values, observed[dim].values
        is_same = np.abs(turn(np.subtract.outer(theirs.astype(float), ours))) < TOLERANCE
        is_part = is_same.any(axis=0).all() or is_same.any(axis=1).all()
        if not (is_part or (is_same.any() and abs(_step(ours) - _step(theirs)) < TOLERANCE)):
            raise ClimweighError(
                f"{subject} and the models are on different grids: `{dim}` is {_start(theirs)} "
                f"and {_start(ours)}. Put both on one grid, as `cw.diagnose(..., cells=True)` does."
            )
        held = np.flatnonzero(is_same.any(axis=0))
        observed = observed.isel({dim: is_same.argmax(axis=0)[held]}).assign_coords(
            {dim: ours[held]}
        )
    observed = observed.reindex(labels) if labels else observed
    _require_same_places(models, observed, subject)
    return observed


def _step(degrees: Array) -> float:
    return float(np.median(np.diff(np.sort(degrees))))


def _start(degrees: Array) -> str:
    return ", ".join(f"{one:g}" for one in degrees[:3]) + ", ..." * (len(degrees) > 3)


def _require_same_places(models: xr.Dataset, observed: xr.Dataset, subject: str) -> None:
    """Refuse fields whose cells are numbered alike, but lie in different places."""
    for key in (*LATITUDES, *LONGITUDES):
        if all(key in one.coords and one[key].ndim for one in (models, observed)):
            apart = (observed[key].variable - models[key].variable).values
            if (np.abs(turn(apart)) > TOLERANCE).any():
                raise ClimweighError(
                    f"{subject} and the models are on different grids: cells of the same number "
                    f"differ in `{key}`. Give both the same `resolution`."
                )
