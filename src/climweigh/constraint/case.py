"""From labelled diagnostics to the training runs and the observation that methods take."""

import json
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from climweigh.constraint.cells import Cells
from climweigh.constraint.checks import (
    note_twins,
    require_size,
    require_target,
    with_informative_predictors,
)
from climweigh.constraint.join import join_by_run, pool
from climweigh.constraint.observe import observe, products_of
from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Data
from climweigh.core.ensemble import exclude, ledger, usable
from climweigh.core.errors import ClimweighError, about, some
from climweigh.core.names import model_key
from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.validation.quantity import Quantity
from climweigh.validation.training import Observation, Training


@dataclass(frozen=True)
class Case:
    """One analysis's inputs."""

    target: str
    training: Training
    observation: Observation | None  #: None if nothing was observed
    runs: dict[str, xr.Dataset]  #: each diagnostic of the runs that are used
    cells: dict[str, Cells]
    record: Result  #: the ledger of runs, and notes on the inputs

    def quantity(self, name: str) -> Quantity:
        """Any of the analysis's diagnostics, as methods take it."""
        return self.cells[name].quantity(self.runs[name].value, self.runs[name].attrs["limits"])


def build_case(settings: Constraint, data: Data, further: str | None = None) -> Case:
    """Join the diagnostics, set aside the unusable runs, and refuse if too few remain.

    With a `further` target, only the runs that have that too are used.
    """
    record = Result()
    names = [*settings.model_diagnostics(), settings.target, *settings.requires]
    names += [further] if further else []
    parts = {one: _sound_runs(names, data, one, record) for one in settings.ensemble}
    runs = {name: pool(name, {one: part[name] for one, part in parts.items()}) for name in names}
    labels = runs[settings.target]
    require_size(labels, record.rows("runs"))
    products = products_of(
        settings.observations, settings.observed_diagnostics(), data, runs, record
    )
    cells = {
        name: Cells.of(runs[name].value, *([products[name].value] if name in products else []))
        for name in names
    }
    for name in (name for name in names if not cells[name].valid.any()):
        raise ClimweighError(
            f"There is no cell in which all runs and the observations have '{name}'. "
            "Widen its region, or lower its `coverage`."
        )
    inputs = settings.model_diagnostics()
    quantities = {
        name: cells[name].quantity(runs[name].value, runs[name].attrs["limits"])
        for name in (*inputs, settings.target)
    }
    training = Training(
        {
            k: labels[k].values.astype(str)
            for k in ("run", "model", "family", "institution", "generation")
        },
        {name: quantities[name] for name in inputs},
        tuple(settings.predictors),
        quantities[settings.target],
        settings.validation,
    )
    require_target(training, settings.target)
    training = with_informative_predictors(training, record)
    observation = observe(settings, products, runs, cells, training, record)
    note_twins(training, record)
    _note_unlisted(labels, record)
    return Case(settings.target, training, observation, runs, cells, record)


def further_case(settings: Constraint, data: Data, main: Case, name: str) -> Case:
    """The case of a target in `also`. It shares the main one's training if it has the same runs."""
    with about(f"The further target '{name}'"):
        own = build_case(settings, data, name)
    if np.array_equal(own.training.labels["run"], main.training.labels["run"]):
        return replace(own, training=main.training, observation=main.observation)
    return own


def _sound_runs(
    names: list[str], data: Data, ensemble: str, record: Result
) -> dict[str, xr.Dataset]:
    joined = join_by_run({name: data[ensemble, name] for name in names})
    labels = next(iter(joined.values()))
    first: dict[tuple[object, ...], str] = {}
    values = [diagnostic.value.transpose("run", ...).values for diagnostic in joined.values()]
    twins = [
        run if fault else first.setdefault((model, *(hash(v[i].tobytes()) for v in values)), run)
        for i, (run, model, fault) in enumerate(
            zip(labels.run.values, labels.model.values, labels.fault.values, strict=True)
        )
    ]
    pairs = zip(labels.run.values, twins, strict=True)
    labels = exclude(labels, ["" if run == twin else f"identical to {twin}" for run, twin in pairs])
    rows = ledger(labels, ensemble)
    record.add("runs", *rows)
    named = {model for one in joined.values() for model in json.loads(one.attrs.get("named", "[]"))}
    _require_named(sorted(named), rows)
    return {name: usable(one.assign_coords(fault=labels.fault)) for name, one in joined.items()}


def _require_named(models: list[str], rows: list[Row]) -> None:
    for model in models:
        own = [row for row in rows if model_key(row["model"]) == model_key(model)]
        if all(row["status"] == "excluded" for row in own):
            why = f"{own[0]['member']} {own[0]['reason']}".strip() if own else "it has no run"
            raise ClimweighError(
                f"The study names {model}, but it cannot be used: {why}. Change the period, or "
                "remove it from `models`."
            )


def _note_unlisted(labels: xr.Dataset, record: Result) -> None:
    pairs = zip(labels.model.values, labels.unlisted.values, strict=True)
    if models := list(dict.fromkeys(model for model, unlisted in pairs if unlisted)):
        record.note(
            f"Not in the family list, so each counts as a family of its own: {some(models)}. "
            "If some are related, the skill is overstated: give their families."
        )
