"""Lining an ensemble's diagnostics up by run. Joins go by label, never by position."""

import numpy as np
import xarray as xr

from climweigh.core.ensemble import LABELS, exclude, remark
from climweigh.core.names import member_order, model_key
from climweigh.sources.experiments import IDEALISED


def join_by_run(diagnostics: dict[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    """The same runs in every diagnostic, each run with the faults and notes of all.

    The runs are those of the first diagnostic that has members of its own. A property of the model
    (a table by model, or a result of another idealised experiment) serves all its members: it comes
    from the first sound run with the same physics, or else the first sound run.
    """
    base = min(diagnostics.values(), key=lambda one: (_per_model(one), bool(_idealised(one))))
    runs = base.coords.to_dataset().drop_dims([dim for dim in base.dims if dim != "run"])
    taken = {}
    for name, diagnostic in diagnostics.items():
        by_model = _per_model(diagnostic) or _idealised(diagnostic) != _idealised(base)
        rows = _matches(base, diagnostic, by_model=by_model and diagnostic is not base)
        taken[name] = diagnostic.isel(run=np.maximum(rows, 0))
        found = zip(rows, taken[name].fault.values, taken[name].note.values, strict=True)
        faults, notes = zip(
            *((f, n) if row >= 0 else (f"has no {name}", "") for row, f, n in found), strict=True
        )
        runs = remark(exclude(runs, faults), notes)
    labels = {label: runs[label].variable for label in ("run", "unlisted", *LABELS)}
    return {name: diagnostic.assign_coords(labels) for name, diagnostic in taken.items()}


def _per_model(diagnostic: xr.Dataset) -> bool:
    return bool(diagnostic.attrs.get("per_model"))


def _idealised(diagnostic: xr.Dataset) -> str:
    experiment = diagnostic.attrs.get("experiment", "")
    return experiment if experiment in IDEALISED else ""


def _matches(base: xr.Dataset, other: xr.Dataset, *, by_model: bool) -> list[int]:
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
