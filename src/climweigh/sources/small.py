"""The series of sources that are read whole: collections, tables and the synthetic world.

Their faults are found here, historical runs are joined to their scenarios, and the runs, regions
and season are chosen.
"""

import calendar
from collections.abc import Mapping, Sequence

import numpy as np
import xarray as xr

from climweigh.core.ensemble import exclude, first_identical, inherit, remark, spans
from climweigh.core.errors import NotProvided, some, suggest
from climweigh.core.types import Repair
from climweigh.sources.members import RunName, not_chosen, require_named, run_order
from climweigh.sources.region_names import with_acronyms
from climweigh.sources.seasons import seasonal_means, unfinished_year
from climweigh.sources.selection import RegionFile, Selection
from climweigh.sources.settings import Source

OUTLYING = 8  # standard deviations; real control runs start within 6, part years beyond 15


def exclude_duplicates(series: xr.DataArray, experiment: str = "") -> xr.DataArray:
    """Of runs whose values are identical but for rounding, keep the first."""
    keys = []
    for fault, values in zip(series.fault.values, series.values, strict=True):
        finite = values[np.isfinite(values)]
        varies = len(finite) > 1 and finite.min() < finite.max()
        keys.append(finite.round(9).tobytes() if varies and not fault else None)
    reasons = [
        "" if twin == run else f"{experiment} identical to {series.run.values[twin]}".strip()
        for run, twin in enumerate(first_identical(keys))
    ]
    return exclude(series, reasons)


def drop_outlying_first_year(control: xr.DataArray) -> xr.DataArray:
    """Drop a control run's first value if it lies far from the next hundred: it is a part year."""
    values, notes = control.values.copy(), []
    for run in values:
        following = run[1:101][np.isfinite(run[1:101])]
        offset = run[0] - np.median(following[:30]) if len(following) >= 30 else 0
        outlying = bool(offset) and abs(offset) > OUTLYING * following.std()
        notes.append(
            Repair(f"repaired: first control year dropped, {offset:+.1f} off") if outlying else ""
        )
        if outlying:
            run[0] = np.nan
    return remark(control.copy(data=values), notes)


def note_gaps(series: xr.DataArray) -> xr.DataArray:
    """Note the years that are missing between a run's first and last."""
    present = (
        series.notnull().any([dim for dim in series.dims if dim not in ("run", "year")]).values
    )
    inside = (present.cumsum(axis=1) > 0) & (present[:, ::-1].cumsum(axis=1)[:, ::-1] > 0)
    every = series.year.values
    gaps = (spans(every[gap]) if gap.any() else "" for gap in inside & ~present)
    return remark(series, [f"{years} missing" if years else "" for years in gaps])


def pairing_faults(runs: Mapping[str, Sequence[RunName]]) -> dict[RunName, str]:
    """For every run of any of the experiments, what it lacks. No other member stands in."""
    faults = {run: "" for listed in runs.values() for run in listed}
    for experiment, listed in runs.items():
        for run in faults.keys() - set(listed):
            faults[run] = f"no {experiment} run of this member"
    return faults


def paired_runs(runs: Mapping[str, Sequence[RunName]], source: Source) -> dict[RunName, str]:
    """Every run of any of the experiments, with the reason if it is incomplete or not chosen."""
    faults = pairing_faults(runs)
    return faults | not_chosen([run for run, fault in faults.items() if not fault], source)


def join_experiments(
    historical: xr.DataArray, scenario: xr.DataArray | None = None
) -> xr.DataArray:
    """Join the same runs of two experiments, if there are two. A scenario counts from its start."""
    if scenario is None:
        return historical
    scenario = scenario.sel(run=historical.run)
    past, future = xr.align(historical, scenario.reset_coords(drop=True), join="outer")
    begun = future.notnull().cumsum("year") > 0
    overlaps = (begun & past.notnull()).sum("year").values
    note = "repaired: the scenario replaces {} overlapping historical year{}"
    joined = remark(
        past.where(~begun, future),
        [Repair(note.format(count, "s" * int(count > 1))) if count else "" for count in overlaps],
    )
    return inherit(joined, scenario).assign_attrs(historical.attrs)


def chosen_runs(ensemble: xr.DataArray, source: Source, experiment: str | None) -> xr.DataArray:
    """The runs in order, with those marked that the source's settings leave out."""
    runs = list(zip(ensemble.model.values, ensemble.member.values, strict=True))
    if experiment is None:
        require_named(source, ensemble.model.values)
    sound = [run for run, fault in zip(runs, ensemble.fault.values, strict=True) if not fault]
    reasons = not_chosen(sound, source)
    ensemble = exclude(ensemble, [reasons.get(run, "") for run in runs])
    ensemble = ensemble.isel(run=sorted(range(len(runs)), key=lambda i: run_order(runs[i])))
    return note_gaps(ensemble) if "year" in ensemble.dims else ensemble


def select_cells(series: xr.DataArray, selection: Selection) -> xr.DataArray:
    """The selection's regions, each apart or as their area mean, which needs all of them."""
    known = [str(name) for name in series.cell.values] if "cell" in series.dims else []
    if isinstance(selection.regions, RegionFile):
        raise NotProvided(
            f"'{selection.variable}' has no grid here, so the polygons of {selection.regions.file} "
            "do not apply. Use netCDF files."
        )
    regions = with_acronyms(selection.regions or ())
    for name in regions:
        if name not in known:
            raise NotProvided(
                f"'{selection.variable}' has no region '{name}'. {suggest(name, known)} "
                "Countries and other shapes need gridded data, such as netCDF files."
            )
    if not known:
        return series
    if regions:
        series = series.sel(cell=regions)
    if selection.cells:
        return series
    if not series.area.any():
        raise NotProvided(f"{some(regions)} has none of that `surface`. Choose another region.")
    series = series.isel(cell=series.area.values > 0)
    return series.weighted(series.area).mean("cell", skipna=False, keep_attrs=True)


def select_season(series: xr.DataArray, selection: Selection) -> xr.DataArray:
    """An ensemble's seasonal means. Month lengths are its `days` coordinate, or the Gregorian."""
    if "month" not in series.dims:
        if selection.season != "annual":
            raise NotProvided(
                f"'{selection.variable}' is annual here, so it has no season {selection.season}."
            )
        return series
    if selection.season == "monthly":
        return series
    if "days" in series.coords:
        days = series.days.values
    else:
        lengths = ([calendar.monthrange(y, m)[1] for m in range(1, 13)] for y in series.year.values)
        days = np.array(list(lengths))
    ordered = series.drop_vars("days", errors="ignore").transpose(..., "year", "month")
    means = seasonal_means(ordered.values, days, selection)
    seasonal = ordered.isel(month=0, drop=True).copy(data=means).transpose("run", "year", ...)
    if selection.season != "annual":
        return seasonal
    begun = np.isfinite(ordered.values[..., -1, :]).reshape(len(means), -1).any(axis=1)
    whole = np.isfinite(means[..., -1]).reshape(len(means), -1).any(axis=1)
    note = unfinished_year(series.year.values[-1])
    return remark(seasonal, [note if partial else "" for partial in begun & ~whole])
