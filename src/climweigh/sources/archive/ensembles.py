"""Reduced runs as ensembles, a few runs at a time, under the mask of the observations."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import xarray as xr

from climweigh.core import least_squares
from climweigh.core.ensemble import remark, run_coordinates
from climweigh.core.errors import NotProvided
from climweigh.core.names import OWN_GAPS, model_key
from climweigh.core.types import Array
from climweigh.core.units import conversion, convertible
from climweigh.sources.archive.climatologies import serving
from climweigh.sources.archive.listing import SeriesRequest
from climweigh.sources.archive.reduced import (
    Periods,
    ReducedRun,
    layout,
    shared_attributes,
    shares,
    stack,
)
from climweigh.sources.archive.spatial import common_overlaps
from climweigh.sources.families import known_models
from climweigh.sources.reader import Provider
from climweigh.sources.selection import Needs, Selection
from climweigh.sources.settings import NetCDF

BATCH = 2_000_000  # values that are diagnosed at once


def to_ensemble(
    runs: Sequence[ReducedRun],
    request: SeriesRequest,
    periods: Periods = (),
    *,
    coasts: bool = False,
) -> xr.DataArray:
    """The runs as an ensemble, (run, year[, month][, cell]).

    A run with a spoiled year in the `periods` is marked faulty. Cells that are less than half of
    the selected surface are blank, unless `coasts` are kept.
    """
    runs = [run.used_for(periods) for run in runs]
    dims, cells = layout(request.selection)
    held = np.concatenate([run.years for run in runs])
    span = range(held.min(), held.max() + 1) if len(held) else [1]
    years = np.array(sorted(request.years or span))
    # The packaged list gives a model one institution, whoever published its runs.
    listed = [model_key(run.labels["model"]) in known_models() for run in runs]
    labels = [
        r.labels | ({"institution": ""} if k else {}) for r, k in zip(runs, listed, strict=True)
    ]
    coords = {**run_coordinates(labels), "year": years, **dims}
    values = stack(runs, years, [*map(len, dims.values())], float)
    if cells and request.selection.surface != "all" and not coasts:
        for run, share in zip(values, shares(runs, values.shape[-1]), strict=True):
            run[..., share < 0.5 - 1e-6] = np.nan
    undated = any(run.climatology for run in runs)  # then its years must not be shown
    return xr.DataArray(
        values,
        coords | {name: ("cell", values) for name, values in cells.items()},
        ("run", "year", *dims),
        attrs=shared_attributes(runs) | ({"undated": 1} if undated else {}),
    )


def series_in_parts(
    source: NetCDF, needs: Needs, masks: Sequence[NetCDF], provide: Provider
) -> Iterator[list[xr.DataArray]]:
    """The needed series of a few runs at a time, blank wherever a mask has no observation.

    The attribute `gaps` names what an area mean leaves out, so that two means can be compared.
    """
    is_a_mask = any(one.reading == source.reading for one in masks)

    def served(request: SeriesRequest) -> Iterator[ReducedRun]:
        return (serving(run, needs) for run in provide(request))

    observed = [_observed(one, needs, masks, served) for one in needs.selections]
    requests = [
        source.request(one, needs) if mask is None else source.field_request(one, needs)
        for one, mask in zip(needs.selections, observed, strict=True)
    ]
    partners = [{_name(run): run for run in _in_one_unit(served(one))} for one in requests[1:]]
    for batch in _batches(_in_one_unit(served(requests[0])), by_model=needs.whole_models):
        paired = [batch]
        for request, found in zip(requests[1:], partners, strict=True):
            lack = {"fault": f"has no {request.selection.variable}"}
            paired.append([found.get(_name(run), ReducedRun(run.labels | lack)) for run in batch])
        part = []
        for selection, request, runs, mask in zip(
            needs.selections, requests, paired, observed, strict=True
        ):
            series = to_ensemble(runs, request, needs.periods, coasts=not selection.is_map)
            if selection.is_map:
                gaps = ""  # maps are compared in the cells that all of them have
            elif not is_a_mask and _has_own_gaps(runs, series, mask, needs.periods):
                gaps = OWN_GAPS
            else:
                gaps = "" if mask is None else f"{zlib.crc32(mask.tobytes()):08x}"
            if mask is not None:
                series = _masked(
                    series, shares(runs, mask.shape[-1]), mask, selection, needs.coverage
                )
            part.append(series.assign_attrs(gaps=gaps))
        yield part


def _has_own_gaps(
    runs: list[ReducedRun], series: xr.DataArray, mask: Array | None, periods: Periods
) -> bool:
    """Whether an observed product lacks a part of its region that the mask, if any, leaves in."""
    if mask is None:
        return any(run.is_patchy(periods) for run in runs)
    for run, values, share in zip(runs, series.values, shares(runs, mask.shape[-1]), strict=True):
        if run.is_observed and (mask & ~_with_empty_steps(np.isfinite(values)) & (share > 0)).any():
            return True
    return False


def _with_empty_steps(present: Array) -> Array:
    """Where (..., cell) has values, if a step without any counts as whole."""
    return np.asarray(present | ~present.any(axis=-1, keepdims=True))


def _name(run: ReducedRun) -> tuple[str, str]:
    return run.labels["model"], run.labels["member"]


def _in_one_unit(runs: Iterable[ReducedRun]) -> Iterator[ReducedRun]:
    units = ""
    for run in runs:
        if not run.labels["fault"] and run.units != (units := units or run.units):
            if convertible(run.units, units):
                convert = conversion(run.units, units, difference=run.anomaly)
                run = replace(run, values=convert(run.values))
            else:
                fault = f"is in {run.units}, but the runs before it in {units} (see `units`)"
                run = ReducedRun(run.labels | {"fault": fault})
        yield replace(run, units=units)


def _batches(runs: Iterable[ReducedRun], *, by_model: bool) -> Iterator[list[ReducedRun]]:
    batch: list[ReducedRun] = []
    size = 0
    for _, group in groupby(runs, lambda run: _name(run)[: 1 if by_model else 2]):
        members = list(group)
        size = max(size, *(run.values.size for run in members))
        if batch and size * (len(batch) + len(members)) > BATCH:
            yield batch
            batch = []
        batch += members
    yield batch


def _observed(
    selection: Selection, needs: Needs, masks: Sequence[NetCDF], provide: Provider
) -> Array | None:
    """(year[, month], cell): where every product has a value. None if that is everywhere.

    For a mean of land, everywhere is wherever there is land, and likewise for the sea.
    """
    observed, complete = None, True
    for source in masks:
        request = source.field_request(selection, needs)
        try:
            runs = [run.used_for(needs.periods) for run in provide(request)]
        except NotProvided:
            continue
        for run in (run for run in runs if not run.labels["fault"]):
            field = to_ensemble([run], request, needs.periods, coasts=not selection.is_map)
            present = np.isfinite(field.values[0])
            if needs.coverage == 1 or not present.any():  # then the product's own fault says more
                present = _with_empty_steps(present)
            beside_the_point = not selection.is_map and shares([run], present.shape[-1])[0] == 0
            complete &= bool((present | beside_the_point).all())
            observed = present if observed is None else observed & present
    return None if complete else observed


def _masked(
    field: xr.DataArray, surface: Array, observed: Array, selection: Selection, coverage: float
) -> xr.DataArray:
    """A field on the observed cells alone, or its area mean if the selection asks for that.

    In an area mean, cells enter as departures from their own means over the years, so that cells
    which come and go make no trend. `surface` is the selected part of each cell.
    """
    field = field.copy(data=np.where(observed, field.values, np.nan))
    if selection.is_map:
        return field
    if not selection.regions:
        series, share = _masked_mean(field, surface, coverage)
    else:
        means = []
        for overlap in common_overlaps(selection):
            cells = np.searchsorted(field.cell.values, overlap.cells)
            part = field.isel(cell=cells)
            part = part.assign_coords(area=part.area * overlap.share)
            means.append(_masked_mean(part, surface[:, cells], coverage))
        series, share = means[0][0], np.mean([share for _, share in means], axis=0)
        if selection.by_region:
            dims, regions = layout(selection)
            series = series.expand_dims(cell=dims["cell"], axis=-1)
            series = series.copy(data=np.stack([mean.values for mean, _ in means], axis=-1))
            series = series.assign_coords(area=("cell", regions["area"]))
    note = "{} averaged over the observed {:.0%} of its region"
    return remark(series, [note.format(selection.variable, s) if s else "" for s in share])


def _masked_mean(
    field: xr.DataArray, surface: Array, coverage: float
) -> tuple[xr.DataArray, Array]:
    """The area mean of a field with gaps, and for each run the share of the area that it takes."""
    values = np.moveaxis(field.values, 1, -1)  # (run[, month], cell, year)
    present = np.isfinite(values)
    recorded = present.any(axis=-2, keepdims=True).sum(axis=-1)
    enough = present.sum(axis=-1) >= np.maximum(coverage * recorded - 1e-9, 1)
    beyond = field.area.values * np.isnan(surface)  # the cells that the run's grid does not reach
    counted = field.area.values * np.nan_to_num(surface)
    area = counted.reshape(len(counted), *[1] * (enough.ndim - 2), -1) * enough
    climate = least_squares.mean(values)[..., None]
    mean = _area_mean(values - climate, area) + _area_mean(climate, area)
    share = area.reshape(len(area), -1).mean(axis=1) / (counted + beyond).mean(axis=1).clip(1e-300)
    return field.isel(cell=0, drop=True).copy(data=np.moveaxis(mean, -1, 1)), share


def _area_mean(values: Array, area: Array) -> Array:
    """The area mean, (..., year), of the values that are there in (..., cell, year)."""
    weights = area[..., None] * np.isfinite(values)
    total = weights.sum(axis=-2)
    return np.asarray(np.nansum(values * weights, axis=-2) / np.where(total > 0, total, np.nan))
