"""Lining an ensemble's diagnostics up by run. Joins go by label, never by position."""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np
import xarray as xr

from climweigh.core.ensemble import concatenate, first_identical
from climweigh.core.errors import ClimweighError, join_notes
from climweigh.core.names import LABELS, REPAIRED, member_order, model_key, run_label
from climweigh.core.units import OtherUnits
from climweigh.diagnostics.conversion import has_units, like
from climweigh.sources.archive.variables import IDEALISED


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
