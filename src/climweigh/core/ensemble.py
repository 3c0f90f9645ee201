"""An ensemble: xarray data on a labelled `run` dimension. Observations have the same form.

Every run carries the text coordinates in `LABELS`. A run that cannot be used stays in the
ensemble, with the reason in `fault`, so that none is lost silently; `note` records repairs and
remarks, and `repaired` is set if there was a repair. Further dimensions are `year`, `month` and
`cell`, the last with an `area` coordinate. Reading a study imports this module, so it loads xarray
only when that is needed.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from climweigh.core.errors import ClimweighError, join_notes
from climweigh.core.names import LABELS, REPAIRED, model_key, run_label
from climweigh.core.outcome import RunStatus
from climweigh.core.types import Array, Repair

if TYPE_CHECKING:
    import xarray as xr


Runs = TypeVar("Runs", "xr.Dataset", "xr.DataArray")


def run_coordinates(runs: Sequence[Mapping[str, str]]) -> dict[str, tuple[str, Array]]:
    """Coordinates of the `run` dimension, from one mapping of labels per run."""
    columns = {label: [str(run.get(label, "")) for run in runs] for label in LABELS}
    columns["run"] = [run_label(run["model"], run.get("member", "")) for run in runs]
    return {name: ("run", np.array(values, dtype=object)) for name, values in columns.items()}


def from_series(
    runs: Sequence[Mapping[str, str]], series: Iterable[Mapping[int, float]], **attrs: object
) -> xr.DataArray:
    """An ensemble (run, year) from each run's values by year. Missing years become NaN."""
    import xarray as xr

    series = list(series)
    first = min((min(values) for values in series if values), default=0)
    last = max((max(values) for values in series if values), default=0)
    table = np.full((len(series), last - first + 1), np.nan)
    for row, values in zip(table, series, strict=True):
        row[np.array(list(values), dtype=int) - first] = list(values.values())
    coords = {**run_coordinates(runs), "year": np.arange(first, last + 1)}
    return xr.DataArray(table, dims=("run", "year"), coords=coords, attrs=attrs)


def concatenate(parts: Sequence[Runs]) -> Runs:
    """The runs of several ensembles in one, on the union of their years."""
    import xarray as xr

    if len(parts) == 1:
        return parts[0]
    return xr.concat(parts, "run", join="outer", coords="minimal", compat="override")


def exclude(ensemble: Runs, reasons: Sequence[str]) -> Runs:
    """Mark the runs that have a reason as faulty. A run keeps the first fault found."""
    if not any(reasons):
        return ensemble
    faults = [str(old or new) for old, new in zip(ensemble.fault.values, reasons, strict=True)]
    return ensemble.assign_coords(fault=("run", np.array(faults, dtype=object)))


def remark(ensemble: Runs, notes: Sequence[str]) -> Runs:
    """Add a note to the runs that have one. A `Repair` also flags its run as repaired."""
    if not any(notes):
        return ensemble
    pairs = zip(ensemble.note.values, notes, strict=True)
    merged = [join_notes(old, new) for old, new in pairs]
    ensemble = ensemble.assign_coords(note=("run", np.array(merged, dtype=object)))
    return flag_repairs(ensemble, [isinstance(note, Repair) for note in notes])


def flag_repairs(ensemble: Runs, repaired: Sequence[object]) -> Runs:
    """Flag the runs for which `repaired` is true. A run keeps a flag that it has."""
    if not any(repaired):
        return ensemble
    pairs = zip(ensemble.repaired.values, repaired, strict=True)
    flags = [REPAIRED if old or new else "" for old, new in pairs]
    return ensemble.assign_coords(repaired=("run", np.array(flags, dtype=object)))


def inherit(ensemble: Runs, other: xr.Dataset | xr.DataArray) -> Runs:
    """Give the runs the faults, notes and repairs that the same runs have in `other`."""
    ensemble = remark(exclude(ensemble, other.fault.values.tolist()), other.note.values.tolist())
    return flag_repairs(ensemble, other.repaired.values.tolist())


def same_runs(other: Runs, like: xr.Dataset | xr.DataArray, lack: str) -> Runs:
    """`other` on the runs of `like`. A run that it does not have gets `lack` as its fault."""
    if np.array_equal(other.run.values, like.run.values):
        return other
    labels = dict.fromkeys(LABELS, "") | {"fault": lack}
    return other.reindex(run=like.run.values, fill_value=labels)


def usable(ensemble: Runs) -> Runs:
    """The runs that have no fault."""
    sound = ensemble.fault.values == ""
    return ensemble if sound.all() else ensemble.isel(run=sound)


def ledger(ensemble: Runs, dataset: str) -> list[RunStatus]:
    """Every run's row of `runs.csv`: used, repaired or excluded, and why."""
    rows = []
    columns = (map(str, ensemble.coords.variables[label].values.tolist()) for label in LABELS)
    for labels in zip(*columns, strict=True):
        run = dict(zip(LABELS, labels, strict=True))
        fault, note, repaired = run.pop("fault"), run.pop("note"), run.pop("repaired")
        status: Any = "excluded" if fault else "repaired" if repaired else "used"
        rows.append(RunStatus(dataset, **run, status=status, reason=join_notes(fault, note)))
    return rows


def require_usable(models: Iterable[str], runs: Sequence[RunStatus]) -> None:
    """Refuse if one of the models that a study names has no run that can be used."""
    for model in models:
        own = [run for run in runs if model_key(run.model) == model_key(model)]
        if all(run.status == "excluded" for run in own):
            why = f"{own[0].member} {own[0].reason}".strip() if own else "it has no run"
            raise ClimweighError(
                f"The study names {model}, but it cannot be used: {why}. Change the period, or "
                "remove it from `models`."
            )


def first_identical(keys: Iterable[Hashable | None]) -> list[int]:
    """For each run, the position of the first that has the same key. None matches nothing.

    >>> first_identical(["a", "b", None, "a", None])
    [0, 1, 2, 0, 4]
    """
    first: dict[Hashable, int] = {}
    return [run if key is None else first.setdefault(key, run) for run, key in enumerate(keys)]


def spans(years: Iterable[int]) -> str:
    """Years as ranges.

    >>> spans([1880, 1951, 1952, 1953])
    '1880, 1951-1953'
    """
    ordered = np.fromiter(years, int)
    blocks = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    return ", ".join(f"{b[0]}-{b[-1]}" if len(b) > 1 else f"{b[0]}" for b in blocks if len(b))
