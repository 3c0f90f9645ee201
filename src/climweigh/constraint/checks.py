"""What an analysis's runs must satisfy before any method sees them."""

from collections import Counter
from dataclasses import replace

import numpy as np
import xarray as xr

from climweigh.core.errors import ClimweighError, some
from climweigh.core.result import Result
from climweigh.core.types import Array, Row
from climweigh.validation.significance import correlation
from climweigh.validation.training import Training, varies

FEWEST_MODELS = 3
MOST_MODELS, MOST_RUNS = 500, 5000  # distance matrices grow as the square
OVERSHOOT = 1e-3  # of the target's range: so far beyond a bound is taken for rounding


def require_size(labels: xr.Dataset, rows: list[Row]) -> None:
    """Refuse too few models, and too many models or runs. `rows` is the ledger."""
    name, models, runs = rows[0]["dataset"], len(set(labels.model.values)), labels.sizes["run"]
    if models > MOST_MODELS or runs > MOST_RUNS:
        raise ClimweighError(
            f"'{name}' has {runs:,} runs of {models:,} models, and the limit for one analysis is "
            f"{MOST_RUNS:,} runs and {MOST_MODELS} models. Choose fewer models or members."
        )
    if models < FEWEST_MODELS:
        excluded = [row for row in rows if row["status"] == "excluded"]
        reasons = Counter(row["reason"].split("; ")[0] for row in excluded).most_common(2)
        causes = "".join(f" {count} excluded run(s): {reason}." for reason, count in reasons)
        raise ClimweighError(
            f"'{name}' has {models} usable model(s), and a constraint needs at least "
            f"{FEWEST_MODELS}.{causes} Add models"
            + ", or choose a period or scenario that they cover" * bool(excluded)
            + "."
        )


def require_target(training: Training, name: str) -> None:
    """Refuse a target that is constant, beyond its bounds, or one of the predictors."""
    values, (low, high) = training.target.values, training.target.bounds
    if not varies(values).any():
        raise ClimweighError(
            f"The target {name} is the same in every run, so there is nothing to constrain. "
            "Choose another, or an earlier period."
        )
    beyond = np.abs(values - np.clip(values, low, np.inf if high is None else high))
    if beyond.max() > OVERSHOOT * np.ptp(values):
        run, cell = np.unravel_index(beyond.argmax(), beyond.shape)
        side = f"lower bound {low:g}" if low is not None and values[run, cell] < low else ""
        raise ClimweighError(
            f"{training.labels['run'][run]} has {name} = {values[run, cell]:g}, beyond its "
            f"{side or f'upper bound {high:g}'}. Correct the bound, or exclude the run."
        )
    for predictor in training.predictors:
        if np.array_equal(training.diagnostics[predictor].values, values):
            raise ClimweighError(
                f"The predictor '{predictor}' is the target '{name}' itself. Choose another."
            )


def with_informative_predictors(training: Training, record: Result) -> Training:
    """Without the predictors that are constant, or an earlier one in other units."""
    kept: dict[str, Array] = {}
    for name in training.predictors:
        values = training.diagnostics[name].values
        if not varies(training.averaging @ values).any():
            record.note(f"'{name}' is the same in every model, so it is left out.", level="warning")
        elif twin := next((one for one in kept if _repeats(values, kept[one])), None):
            record.note(
                f"'{name}' repeats '{twin}' in every run, so it and its observed value are left "
                "out.",
                level="warning",
            )
        else:
            kept[name] = values
    if not kept:
        raise ClimweighError(
            f"The predictor {some(training.predictors)} is the same in every model, so it cannot "
            "constrain anything. Choose another."
        )
    return replace(training, predictors=tuple(kept))


def note_twins(training: Training, record: Result) -> None:
    """Warn of runs that are the same in all their numbers, yet are not withheld together."""
    quantities = [training.target, *training.diagnostics.values()]
    labels, groups = training.labels["run"], training.labels[training.protocol.unit]
    first: dict[int, int] = {}
    twins = []
    for run in range(len(labels)):
        twin = first.setdefault(hash(tuple(one.values[run].tobytes() for one in quantities)), run)
        if groups[twin] != groups[run]:
            twins.append(f"{labels[run]} = {labels[twin]}")
    if twins:
        record.note(
            f"These runs have the same predictors and target: {some(twins)}. If they are copies, "
            "they count twice and the skill is overstated: keep one of each.",
            level="warning",
        )


def _repeats(one: Array, other: Array) -> bool:
    if one.shape[1] == other.shape[1] == 1:
        return bool(abs(correlation(one[:, 0], other[:, 0])) > 1 - 1e-12)
    return np.array_equal(one, other)
