"""Between labelled fields and the flat arrays that methods take."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from climweigh.core.types import Array
from climweigh.validation.quantity import Quantity


@dataclass(frozen=True)
class Cells:
    """The cells of a diagnostic in which every run and the observations have a value."""

    valid: xr.DataArray

    @classmethod
    def of(cls, *fields: xr.DataArray) -> "Cells":
        """One mask for all these (run, ...) fields."""
        masks = [field.notnull().all("run") for field in fields]
        return cls(masks[0].copy(data=np.logical_and.reduce([mask.values for mask in masks])))

    def flatten(self, field: xr.DataArray) -> Array:
        """(run, cell) from (run, ...)."""
        values = field.transpose("run", *self.valid.dims).values
        flat, valid = values.reshape(len(values), -1), self.valid.values.ravel()
        return flat if valid.all() else flat[:, valid]

    def quantity(self, field: xr.DataArray, limits: Array | None = None) -> Quantity:
        """The runs' values in the valid cells."""
        area = self.valid.coords.get("area", xr.DataArray(1.0)).broadcast_like(self.valid)
        weights = area.transpose(*self.valid.dims).values.ravel()[self.valid.values.ravel()]
        low, high = (
            None if np.isnan(x) else x for x in ([np.nan] * 2 if limits is None else limits)
        )
        return Quantity.of(self.flatten(field), weights, (low, high))

    def restore(self, values: Array, *dims: str) -> xr.DataArray:
        """A labelled field from values (*dims, cell), with NaN in the other cells."""
        full = np.full((*values.shape[:-1], self.valid.size), np.nan)
        full[..., self.valid.values.ravel()] = values
        shape = (*values.shape[:-1], *self.valid.shape)
        return xr.DataArray(full.reshape(shape), self.valid.coords, (*dims, *self.valid.dims))
