"""Lining an ensemble's diagnostics up by run. Joins go by label, never by position."""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr

from climweigh.core.ensemble import concatenate, first_identical
from climweigh.core.errors import ClimweighError, join_notes
from climweigh.core.names import LABELS, REPAIRED, member_order, model_key, run_label
from climweigh.core.types import Array
from climweigh.core.units import OtherUnits
from climweigh.diagnostics.conversion import has_units, like
from climweigh.sources.archive.variables import IDEALISED

LATITUDES, LONGITUDES = ("lat", "latitude"), ("lon", "longitude")  #: as dimensions of users' arrays
SAME_PLACE = 1e-4  # degrees, which allows for coordinates in single precision


def join_by_run(diagnostics: dict[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    """The same runs in every diagnostic, each run with the faults and notes of all.

    The runs are those of the first diagnostic that has members of its own. A property of the model
    (a table by model, or a result of another idealised experiment) serves all its members: it comes
    from the first sound run with the same physics, or else the first sound run.
    """
    base = min(diagnostics.values(), key=lambda one: (_per_model(one), bool(_idealised(one))))
    faults, notes, repaired = (base[label].values for label in ("fault", "note", "repaired"))
    taken = {}
    for name, diagnostic in diagnostics.items():
        by_model = _per_model(diagnostic) or _idealised(diagnostic) != _idealised(base)
        rows = np.array(partners(base, diagnostic, by_model=by_model and diagnostic is not base))
        in_order = np.array_equal(rows, range(diagnostic.sizes["run"]))  # a field needs no copy
        taken[name] = own = diagnostic if in_order else diagnostic.isel(run=np.maximum(rows, 0))
        lacks = rows < 0
        faults = np.where(
            faults != "", faults, np.where(lacks, f"has no '{name}'", own.fault.values)
        )
        notes = np.array(list(map(join_notes, notes, np.where(lacks, "", own.note.values))), object)
        repaired = np.where(~lacks & (own.repaired.values != ""), REPAIRED, repaired)
    labels: dict[str, Any] = {label: base[label].variable for label in ("run", "unlisted", *LABELS)}
    labels |= {"fault": ("run", faults), "note": ("run", notes), "repaired": ("run", repaired)}
    return {name: diagnostic.assign_coords(labels) for name, diagnostic in taken.items()}


def pool(name: str, parts: dict[str, xr.Dataset]) -> xr.Dataset:
    """One diagnostic of several ensembles. A model that is in two has the labels of the first."""
    if len(parts) == 1:
        return next(iter(parts.values()))
    _require_alike(name, parts)
    named = {f"'{ensemble}'": part for ensemble, part in parts.items()}
    runs = concatenate(list(in_common_units(f"'{name}'", named).values()))
    if ends := [
        part.attrs["censored_at"] for part in parts.values() if "censored_at" in part.attrs
    ]:
        # All runs are searched for a crossing to the same year.
        runs["value"] = runs.value.where(~(runs.value > min(ends)), np.inf)
        runs.attrs["censored_at"] = min(ends)
    own = first_identical(model_key(model) for model in runs.model.values)
    labels = {key: runs[key].values[own] for key in ("model", "family", "institution", "unlisted")}
    labels["run"] = np.array(list(map(run_label, labels["model"], runs.member.values)), object)
    for run, count in Counter(labels["run"]).most_common(1):
        if count > 1:
            raise ClimweighError(f"{run} is in two of the pooled ensembles. Exclude it from one.")
    return runs.assign_coords({key: ("run", values) for key, values in labels.items()})


def in_common_units(subject: str, parts: dict[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    """Several data sets' values of one quantity, by name, all in the units of the first."""
    first, model = next(iter(parts.items()))
    converted = {}
    for name, part in parts.items():
        try:
            converted[name] = like(part, model)
        except OtherUnits as reason:
            shown = [
                f"in {d.attrs['units']}" if has_units(d) else "without units" for d in (part, model)
            ]
            raise ClimweighError(
                f"{subject} is {shown[0]} in {name} and {shown[1]} in {first}, and {reason}. State "
                "the true `units` on the data set, or in brackets in the column's name."
            ) from None
    return converted


def on_cells_of(models: xr.Dataset, observed: xr.Dataset, subject: str) -> xr.Dataset:
    """An observed field or series on the cells and years of the models' own, with NaN for gaps.

    Cells are matched by their places, whatever the convention of longitudes. `subject` names the
    observations if their grid is another.
    """
    labels = {dim: models[dim] for dim in models.value.dims if dim != "run"}
    for dim in labels.keys() & {*LATITUDES, *LONGITUDES}:
        ours, theirs = models[dim].values, observed[dim].values
        is_same = _degrees_apart(np.subtract.outer(theirs.astype(float), ours)) < SAME_PLACE
        is_part = is_same.any(axis=0).all() or is_same.any(axis=1).all()
        if not (is_part or (is_same.any() and abs(_step(ours) - _step(theirs)) < SAME_PLACE)):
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
            if (_degrees_apart(apart) > SAME_PLACE).any():
                raise ClimweighError(
                    f"{subject} and the models are on different grids: cells of the same number "
                    f"differ in `{key}`. Give both the same `resolution`."
                )


def _degrees_apart(difference: Array) -> Array:
    return np.asarray(np.abs((difference + 180) % 360 - 180))


def _require_alike(name: str, parts: dict[str, xr.Dataset]) -> None:
    for (first, one), (second, other) in combinations(parts.items(), 2):
        if set(one.value.dims) != set(other.value.dims):
            problem = "has other dimensions", "Reduce both to the same region or grid"
        elif bool(one.attrs["anomaly"]) != bool(other.attrs["anomaly"]):
            problem = "is on another baseline", "Give the diagnostic a `baseline`"
        else:
            continue
        raise ClimweighError(
            f"'{name}' {problem[0]} in '{first}', so it cannot be pooled with '{second}'. "
            f"{problem[1]}."
        )


def _per_model(diagnostic: xr.Dataset) -> bool:
    return bool(diagnostic.attrs.get("per_model"))


def _idealised(diagnostic: xr.Dataset) -> str:
    experiment = diagnostic.attrs.get("experiment", "")
    return experiment if experiment in IDEALISED else ""


def partners(
    base: xr.Dataset | xr.DataArray, other: xr.Dataset, *, by_model: bool = False
) -> list[int]:
    """For each run of `base`, the position of its partner in `other`, or -1."""
    ours, theirs = (
        [
            (model_key(model), member)
            for model, member in zip(d.model.values, d.member.values, strict=True)
        ]
        for d in (base, other)
    )
    if not by_model:
        positions = {run: position for position, run in enumerate(theirs)}
        return [positions.get(run, -1) for run in ours]
    faults = other.fault.values
    candidates: dict[str, list[int]] = {}
    for position, (model, _) in enumerate(theirs):
        candidates.setdefault(model, []).append(position)

    def best(model: str, member: str) -> int:
        def rank(position: int) -> tuple[object, ...]:
            order = member_order(theirs[position][1])
            return bool(faults[position]), order.physics != member_order(member).physics, order

        return min(candidates.get(model, ()), key=rank, default=-1)

    return [best(*run) for run in ours]
