"""A calibration's simulator as a table of runs, with a study that calibrates that table."""

import csv
import io
import math
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import scipy
import yaml

from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError
from climweigh.core.files import write_text
from climweigh.core.types import Array
from climweigh.inference.emulator import MOST_SCATTERED
from climweigh.sensitivity.calibration import Calibration
from climweigh.sensitivity.observables import Measurement, Observable, observe
from climweigh.sensitivity.parameters import varying
from climweigh.sensitivity.simulators import TabulatedSimulator, exact_outputs


def export(
    settings: Calibration, data: Data, folder: Path, *, runs: int = 1000, scattered: bool = False
) -> Path:
    """Write `runs.csv`, each observable's covariance and `study.yaml`, whose path is returned."""
    if isinstance(settings.simulator, TabulatedSimulator):
        raise ClimweighError(f"Its simulator is a table already: {settings.simulator.table}.")
    if folder.exists() and any(folder.iterdir()):
        raise ClimweighError(f"{folder} is not empty, and was left as it is. Name a new folder.")
    names = varying(settings.parameters)
    fewest, most = max(10 * len(names), 3 ** len(names)), MOST_SCATTERED if scattered else 100_000
    if not fewest <= runs <= most:
        raise ClimweighError(
            f"{runs:,} runs are too few or too many. Ask for {fewest} to {most:,}."
        )
    observed = list(observe(settings.observables, settings.control, data)[0].values())
    values = _design(settings, runs, scattered)
    wanted = [(one.settings, np.eye(len(one.values))) for one in observed]
    outputs = exact_outputs(settings.simulator, values, wanted, data)
    header = names + [column for one in observed for column in _columns(one)]
    _write(folder / "runs.csv", header, np.column_stack([*(values[n] for n in names), *outputs]))
    analysis = {
        "kind": "calibration",
        "inputs": settings.inputs,
        **settings.model_dump(mode="json", include={"prior_holds"}, exclude_defaults=True),
        "simulator": {"table": "runs.csv"},
        "parameters": {
            name: settings.parameters[name].model_dump(mode="json", exclude_defaults=True)
            for name in names
        },
        "observables": {
            one.name: _observable(one, folder / f"covariance-{number}.csv")
            for number, one in enumerate(observed, 1)
        },
    }
    study = {"title": "Calibration of a table of runs", "analyses": {"table": analysis}}
    text = yaml.safe_dump(study, sort_keys=False, allow_unicode=True, default_flow_style=None)
    write_text(folder / "study.yaml", text)
    return folder / "study.yaml"


def _design(settings: Calibration, runs: int, scattered: bool) -> dict[str, Array]:
    """Each parameter's value in each run. Runs crowd towards a physical bound, where outputs bend.

    A scattered design includes the corners, so that it spans the whole grid.
    """
    names = varying(settings.parameters)
    if scattered:
        corners = np.array(list(product([0.0, 1.0], repeat=len(names))))
        inner = scipy.stats.qmc.Halton(len(names), seed=0).random(runs - len(corners))
        unit = np.concatenate([corners, inner])
    else:
        side = np.linspace(0, 1, math.ceil(runs ** (1 / len(names)) - 1e-9))
        unit = np.array(list(product(side, repeat=len(names))))
    values = {name: np.full(len(unit), p.axis()[0]) for name, p in settings.parameters.items()}
    for name, share in zip(names, unit.T, strict=True):
        parameter = settings.parameters[name]
        values[name] += np.ptp(parameter.axis()) * share ** (
            1 if parameter.bounds[0] is None else 2
        )
    return values


def _columns(observed: Measurement) -> list[str]:
    return [f"{observed.name}.{number + 1}" for number in range(len(observed.values))]


def _observable(observed: Measurement, path: Path) -> dict[str, Any]:
    shared = set(Observable.model_fields)
    entry = observed.settings.model_dump(mode="json", include=shared, exclude_defaults=True)
    entry |= {"columns": _columns(observed), "values": observed.values.tolist()}
    entry["record"] = list(dict.fromkeys([observed.data[0].record, *observed.settings.record]))
    if years := observed.data[0].years:
        entry["period"] = list(years)
    if observed.variability is not None:
        _write(path, _columns(observed), observed.variability)
        entry |= {"covariance": path.name, "dof": int(observed.dof)}
    return entry


def _write(path: Path, header: list[str], rows: Array) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows.tolist()])
    write_text(path, text.getvalue())
