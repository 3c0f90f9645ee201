"""Diagnostics of netCDF sources, a few runs at a time, under the mask of the observations."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
import xarray as xr

from climweigh.core.ensemble import remark, run_coordinates
from climweigh.core.errors import NotProvided
from climweigh.core.names import model_key
from climweigh.core.types import Array
from climweigh.core.units import conversion, convertible
from climweigh.diagnostics import statistics
from climweigh.diagnostics.of_model import reduce_model
from climweigh.diagnostics.reduced import Periods, Reduced, layout, shared_attributes, shares, stack
from climweigh.diagnostics.settings import Diagnostic
from climweigh.diagnostics.wants import Listings, Want
from climweigh.sources.archive.model import Model
from climweigh.sources.families import known_models
from climweigh.sources.settings import NetCDF

BATCH = 4_000_000  # values that are diagnosed at once
#: Gives the runs of a series, model by model. Raises `NotProvided` if there is no such series.
Provider = Callable[[Want], Iterable[Reduced]]


def reduce_now(want: Want, *, headers_only: bool = False) -> Iterator[Reduced]:
    """A `Provider` that reads the source's files."""
    choice = Listings().choose(want)
    for name, entries in choice.files.items():
        model = Model(name, entries, want.source, headers_only=headers_only)
        yield from (run for _, run in reduce_model(model, [want]))
    yield from unread(choice.set_aside)


def unread(set_aside: Iterable[Sequence[str]]) -> list[Reduced]:
    """Runs without values, from their model, member and fault."""
    return [Reduced(dict(zip(("model", "member", "fault"), run, strict=True))) for run in set_aside]


def periods_of(diagnostic: Diagnostic) -> Periods:
    """The years that a diagnostic is computed from. None are listed if it takes all."""
    period, baseline = (getattr(diagnostic, name, None) for name in ("period", "baseline"))
    return [one for one in (period, baseline) if one] if period else []


def to_ensemble(
    runs: Sequence[Reduced], want: Want, periods: Periods = (), *, coasts: bool = False
) -> xr.DataArray:
    """(run, year[, month][, cell]). A run with a spoiled year in the `periods` is marked faulty.

    Cells that are less than half of the selected surface are blank, unless `coasts` are kept.
    """
    runs = [run.used_for(periods) for run in runs]
    dims, cells = layout(want.selection)
    held = np.concatenate([run.years for run in runs])
    span = range(held.min(), held.max() + 1) if len(held) else [1]
    years = np.array(sorted(want.years or span))
    # The packaged list gives a model one institution, whoever published its runs.
    listed = [model_key(run.labels["model"]) in known_models() for run in runs]
    labels = [
        r.labels | ({"institution": ""} if k else {}) for r, k in zip(runs, listed, strict=True)
    ]
    coords = {**run_coordinates(labels), "year": years, **dims}
    values = stack(runs, years, [*map(len, dims.values())], float)
    if cells and want.selection.surface != "all" and not coasts:
        for run, share in zip(values, shares(runs, values.shape[-1]), strict=True):
            run[..., share < 0.5 - 1e-6] = np.nan
    return xr.DataArray(
        values,
        coords | {name: ("cell", values) for name, values in cells.items()},
        ("run", "year", *dims),
        attrs=shared_attributes(runs),
    )


def series_in_parts(
    source: NetCDF, diagnostic: Diagnostic, masks: Sequence[NetCDF], provide: Provider
) -> Iterator[list[xr.DataArray]]:
    """The series behind a diagnostic, blank wherever one of the `masks` has no observation."""
    observed = _observed(diagnostic, masks, provide) if masks else None
    first, *others = Want.of(source, diagnostic if observed is None else diagnostic.as_field())
    partners = [{_name(run): run for run in provide(want)} for want in others]
    together = getattr(diagnostic, "unforced", False)
    periods = periods_of(diagnostic)
    for runs in _batches(_in_one_unit(provide(first)), by_model=together):
        series = [to_ensemble(runs, first, periods, coasts=not diagnostic.cells)]
        if observed is not None:
            series = [_masked(series[0], shares(runs, observed.shape[-1]), observed, diagnostic)]
        for want, found in zip(others, partners, strict=True):
            lack = {"fault": f"has no {want.selection.variable}"}
            paired = [found.get(_name(run), Reduced(run.labels | lack)) for run in runs]
            series.append(to_ensemble(paired, want, periods))
        yield series


def _name(run: Reduced) -> tuple[str, str]:
    return run.labels["model"], run.labels["member"]


def _in_one_unit(runs: Iterable[Reduced]) -> Iterator[Reduced]:
    units = ""
    for run in runs:
        if not run.labels["fault"] and run.units != (units := units or run.units):
            if convertible(run.units, units):
                convert = conversion(run.units, units, difference=run.anomaly)
                run = replace(run, values=convert(run.values))
            else:
                fault = f"is in {run.units}, but the runs before it in {units} (see `units`)"
                run = Reduced(run.labels | {"fault": fault})
        yield replace(run, units=units)


def _batches(runs: Iterable[Reduced], *, by_model: bool) -> Iterator[list[Reduced]]:
    batch: list[Reduced] = []
    size = 0
    for _, group in groupby(runs, lambda run: _name(run)[: 1 if by_model else 2]):
        members = list(group)
        size = max(size, *(run.values.size for run in members))
        if batch and size * (len(batch) + len(members)) > BATCH:
            yield batch
            batch = []
        batch += members
    yield batch


def _observed(diagnostic: Diagnostic, masks: Sequence[NetCDF], provide: Provider) -> Array | None:
    """(year[, month], cell): where every product has a value. None if that is everywhere.

    For a mean of land, everywhere is wherever there is land, and likewise for the sea.
    """
    observed, complete, periods = None, True, periods_of(diagnostic)
    for source in masks:
        (want,) = Want.of(source, diagnostic.as_field())
        try:
            runs = [run.used_for(periods) for run in provide(want)]
        except NotProvided:
            continue
        for run in (run for run in runs if not run.labels["fault"]):
            field = to_ensemble([run], want, periods, coasts=not diagnostic.cells)
            present = np.isfinite(field.values[0])
            present |= ~present.any(axis=-1, keepdims=True)  # its own diagnostic reports such gaps
            beside_the_point = not diagnostic.cells and shares([run], present.shape[-1])[0] == 0
            complete &= bool((present | beside_the_point).all())
            observed = present if observed is None else observed & present
    return None if complete else observed


def _masked(
    field: xr.DataArray, surface: Array, observed: Array, diagnostic: Diagnostic
) -> xr.DataArray:
    """For an area mean, cells enter as departures from their own means over the years.

    Cells that come and go then make no trend. `surface` is the selected part of each cell.
    """
    field = field.copy(data=np.where(observed, field.values, np.nan))
    if diagnostic.cells:
        return field
    values = np.moveaxis(field.values, 1, -1)  # (run[, month], cell, year)
    present = np.isfinite(values)
    recorded = present.any(axis=-2, keepdims=True).sum(axis=-1)
    enough = present.sum(axis=-1) >= np.maximum(diagnostic.coverage * recorded - 1e-9, 1)
    beyond = field.area.values * np.isnan(surface)  # the cells that the run's grid does not reach
    counted = field.area.values * np.nan_to_num(surface)
    area = counted.reshape(len(counted), *[1] * (enough.ndim - 2), -1) * enough
    climate = statistics.mean(values)[..., None]
    mean = _area_mean(values - climate, area) + _area_mean(climate, area)
    share = area.reshape(len(area), -1).mean(axis=1) / (counted + beyond).mean(axis=1).clip(1e-300)
    series = field.isel(cell=0, drop=True).copy(data=np.moveaxis(mean, -1, 1))
    note = "{} averaged over the observed {:.0%} of its region"
    return remark(series, [note.format(diagnostic.variable, s) if s else "" for s in share])


def _area_mean(values: Array, area: Array) -> Array:
    """(..., year) from (..., cell, year)."""
    weights = area[..., None] * np.isfinite(values)
    total = weights.sum(axis=-2)
    return np.asarray(np.nansum(values * weights, axis=-2) / np.where(total > 0, total, np.nan))
