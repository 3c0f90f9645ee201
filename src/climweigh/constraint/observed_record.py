"""One observed record with its errors, from the annual temperature of several products."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from climweigh.constraint.blending import BLENDING_SD
from climweigh.constraint.observation import in_models_units
from climweigh.constraint.settings import Constraint
from climweigh.core import least_squares
from climweigh.core.analysis import Data
from climweigh.core.arrays import interpolate_gaps
from climweigh.core.errors import ClimweighError, some
from climweigh.core.types import Array
from climweigh.validation.records import RECORD_ERROR, ObservedRecord, RecordErrors

ALIGNED_YEARS = 50  # products are brought to one baseline over the last years that they share
SMOOTHED_YEARS = 11  # the products' spread is pooled over so many years
STRANGEST = 2  # a record whose yearly steps lie so many times beyond all runs' is refused


def by_place(series: xr.Dataset, like: xr.Dataset, years: Array) -> Array:
    """A series as (run, place, year), on the regions of `like`."""
    space, given = [dim for dim in like.value.dims if dim not in ("run", "year")], series.value
    if series is not like and space:
        given = given.reindex({dim: like[dim] for dim in space})
    positions = series.get_index("year").get_indexer(pd.Index(years))
    values = given.variable.transpose("run", *space, "year").values
    values = np.where(positions >= 0, values.take(positions, axis=-1), np.nan)
    return values.reshape(len(values), -1, len(years))


def products_holding(
    name: str, settings: Constraint, data: Data, runs: xr.Dataset
) -> Iterator[tuple[str, xr.Dataset]]:
    """Each product that holds a series, in the units of the runs."""
    for product in settings.observations:
        found = data.found.get((product, name))
        if found is not None and not found.fault.values[0]:
            if set(found.value.dims) != set(runs.value.dims) or found.sizes["run"] > 1:
                raise ClimweighError(
                    f"The {name} has the dimensions {dict(found.value.sizes)} in '{product}'. Give "
                    f"one series with the models' dimensions, {runs.value.dims}."
                )
            yield product, in_models_units(f"The {name}", product, found, runs)


def shared_years(products: dict[str, xr.Dataset]) -> tuple[int, int]:
    """The first and the last of the years that all these products span."""
    if not products:
        raise ClimweighError(
            "The analysis has neither `observations` nor `predictors`. Add a product. To test the "
            "methods alone, give the years that would be observed: `record: [1850, 2024]`."
        )
    held = [one.year.values[_has_value(one.value.variable)] for one in products.values()]
    first, last = max(int(years[0]) for years in held), min(int(years[-1]) for years in held)
    if first > last:
        raise ClimweighError(
            f"The products {some(list(products))} share no year: one ends in {last}, and another "
            f"starts in {first}. Use products that overlap."
        )
    return first, last


def _has_value(series: xr.Variable) -> Array:
    values = series.transpose("year", ...).values
    return np.asarray(~np.isnan(values.reshape(len(values), -1)).all(axis=1))


@dataclass(frozen=True)
class JointRecord:
    """The mean of some products, which need not share a baseline or all their years."""

    products: list[str]
    years: Array
    values: Array  #: (place, year), NaN where no product has a value
    sd: Array  #: their spread, or the mean of the errors that they state if that is larger
    blended: float  #: the share of them that blend air and sea temperature

    @classmethod
    def of(
        cls,
        products: dict[str, xr.Dataset],
        data: Data,
        runs: xr.Dataset,
        years: Array,
        wanted: Array,
        *,
        is_global: bool,
    ) -> "JointRecord":
        """From the products' values in those of the `years` that are `wanted`."""
        values = np.concatenate([by_place(one, runs, years) for one in products.values()])
        values = _aligned(np.where(wanted, values, np.nan), list(products))
        mean = least_squares.mean(np.moveaxis(values, 0, -1))
        near = np.abs(np.subtract.outer(years, years)) <= SMOOTHED_YEARS // 2
        squares = np.nansum(np.square(values - mean), axis=0) @ near
        freedom = np.maximum(np.isfinite(values).sum(axis=0) - 1, 0) @ near
        sd = np.sqrt(squares / np.where(freedom > 0, freedom, np.nan))
        uses = ((product, RECORD_ERROR) for product in products if is_global)
        if stated := [by_place(data[use], runs, years)[0] for use in uses if use in data.found]:
            sd = np.fmax(sd, least_squares.mean(np.stack(stated, axis=-1)))
        sd = interpolate_gaps(sd)  # a year whose error is unknown takes that of its neighbours
        blended = np.mean([one.attrs.get("blended", 0) for one in products.values()])
        return cls(list(products), years, mean, sd, float(blended))

    def observed(self, where: Array, error: float | None, *, blending: bool) -> ObservedRecord:
        """The record in the years at these positions. A stated `error` is its whole error."""
        sd = self.sd[:, where] if error is None else np.full_like(self.sd[:, where], error)
        scale = BLENDING_SD * self.blended if blending and error is None else 0.0
        errors = RecordErrors(self.years[where], sd, scale) if sd.any() or scale else None
        return ObservedRecord(self.values[:, where].ravel(), errors=errors)

    def require_like(self, runs: Array, where: Array) -> None:
        """Refuse a record that varies from year to year far more, or far less, than the runs."""
        squares = np.square(np.diff(np.concatenate([self.values[None, :, where], runs])))
        ours, *theirs = np.sqrt(least_squares.mean(squares.reshape(len(squares), -1)))
        known = [one for one in theirs if one > 0]
        if known and (ours < min(known) / STRANGEST or ours > max(known) * STRANGEST):
            raise ClimweighError(
                f"The record of {some(self.products)} changes by {ours:.2g} K from one year to the "
                f"next, and the runs by {min(known):.2g} to {max(known):.2g} K. Give annual means "
                "that are not smoothed, of the same region, with their true `units`."
            )


def _aligned(values: Array, products: list[str]) -> Array:
    """The products' values (product, place, year), less their means over the same recent years."""
    held = np.isfinite(values)
    shared: Array = np.all(held | ~held.any(axis=-1, keepdims=True), axis=0) & held.any(axis=0)
    if (held.any(axis=(0, 2)) & ~shared.any(axis=-1)).any():
        raise ClimweighError(
            f"The products {some(products)} share no year, so their baselines cannot be matched. "
            "Use products that overlap."
        )
    recent = shared & (shared[:, ::-1].cumsum(axis=1)[:, ::-1] <= ALIGNED_YEARS)
    return np.asarray(values - least_squares.mean(np.where(recent, values, np.nan))[..., None])
