"""From labelled diagnostics to the training runs and the observation that methods take."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from climweigh.constraint.observation import (
    Cells,
    observe,
    products_of,
    require_same_gaps,
    use_own_masks,
)
from climweigh.constraint.observed_terms import blending_of_formulas, with_observed_terms
from climweigh.constraint.question import ON_AVERAGE
from climweigh.constraint.records import build_records, record_names
from climweigh.constraint.settings import Constraint
from climweigh.constraint.timing import mixing_of, timing_of, with_own_series
from climweigh.constraint.warming_levels import levels_not_reached
from climweigh.core.analysis import Data
from climweigh.core.arrays import varies
from climweigh.core.censoring import is_date, record_end
from climweigh.core.ensemble import exclude, first_identical, ledger, require_usable, usable
from climweigh.core.errors import ClimweighError, about, join_notes, some
from climweigh.core.outcome import Finding, RunStatus
from climweigh.core.types import Array
from climweigh.diagnostics.conversion import like
from climweigh.diagnostics.join import join_by_run, pool
from climweigh.methods.annual_series import filled
from climweigh.sources.families import divided_families, relatives_by_name
from climweigh.validation.findings import (
    CensoredRuns,
    ConstantPredictor,
    CopiedRuns,
    DividedFamilies,
    LevelNotReached,
    RelativesByName,
    RepeatedPredictor,
    UnlistedModels,
)
from climweigh.validation.records import GLOBAL_RECORD, record_of
from climweigh.validation.significance import correlation
from climweigh.validation.training import Observation, Quantity, Training

FEWEST_MODELS = 3
MOST_MODELS, MOST_RUNS = 500, 5000  # distance matrices grow as the square
OVERSHOOT = 1e-3  # of the target's range: so far beyond a bound is taken for rounding
TRAINING_LABELS = ("run", "model", "family", "institution", "generation")


@dataclass(frozen=True)
class Case:
    """The inputs of one constraint: joined by run, checked, and in the form that methods take."""

    target: str
    training: Training
    observation: Observation | None  #: None if nothing was observed
    runs: dict[str, xr.Dataset]  #: each diagnostic of the runs that are used
    cells: dict[str, Cells]
    ledger: list[RunStatus]  #: every run and observed product, used or not
    findings: list[Finding]

    def quantity(self, name: str) -> Quantity:
        """Any of the analysis's diagnostics, as methods take it."""
        runs, cells = self.runs[name], self.cells[name]
        return _timed(_quantity(runs, cells), name, runs.attrs, cells, self.training)

    def series_behind(self, name: str, series: xr.DataArray, cells: Cells) -> Quantity:
        """The annual series behind a diagnostic, without gaps. It is given less its baseline."""
        attrs = self.runs[name].attrs
        baseline = attrs.get("baseline" if attrs["statistic"] == "mean" else "period")
        of_series = {"statistic": "series", "baseline": baseline}
        given = cells.quantity(series, attrs["limits"])
        values = filled(given.values[:, None], self.training.votes)[:, 0]
        quantity = Quantity(values, given.area, given.bounds)
        return _timed(quantity, name, of_series, cells, self.training)

    def label_of_mean(self, name: str) -> str:
        """The label of a diagnostic's mean over its cells. That of a series names its years."""
        label, valid = self.runs[name].attrs["label"], self.cells[name].valid
        if "year" in valid.dims:
            years = valid.year.values[valid.any(set(valid.dims) - {"year"}).values]
            span = f"{years[0]}–{years[-1]}"
            label += f", years {span}" * (span not in label)
        return str(label + ON_AVERAGE)

    def target_attrs(self) -> dict[str, Any]:
        """The attributes with which figures label the target, or its mean."""
        attrs, end = dict(self.runs[self.target].value.attrs), self.training.target.censored_at
        if len(self.training.target.area) > 1:
            attrs["long_name"] = self.label_of_mean(self.target)
        if np.isfinite(end):
            attrs["censored_at"] = end
        return attrs | {"units": ""} if is_date(end, attrs["units"]) else attrs


def build_case(settings: Constraint, data: Data, further: str | None = None) -> Case:
    """Join the diagnostics, set aside the unusable runs, and refuse if too few remain.

    With a `further` target, only the runs that have that too are used.
    """
    names = [*settings.model_diagnostics(), settings.target, *settings.requires]
    names += [further] if further else []
    targets = [settings.target, *filter(None, [further])]
    of_records = record_names(settings, data, targets)
    joined = {one: _joined([*names, *of_records], data, one) for one in settings.ensemble}
    for part in joined.values():  # only a record's changes count, so its baseline does not matter
        part.update({name: part[name].assign_attrs(anomaly=1) for name in of_records})
    statuses = [row for name, part in joined.items() for row in ledger(part[names[0]], name)]
    runs = {
        name: _pooled(name, {ensemble: usable(part[name]) for ensemble, part in joined.items()})
        for name in (*names, *of_records)
    }
    labels = runs[settings.target]
    _require_size(labels, statuses)
    blending = blending_of_formulas(settings, data)
    settings, data, of_terms = with_observed_terms(settings, data)
    observed = settings.observed_diagnostics()
    of_predictors = _products_of_predictors(settings, data, of_records)
    products, listed = products_of(of_predictors, observed, data, runs)
    for name in observed:
        require_same_gaps(settings, data, name)
    cells = {name: _common_cells(name, runs[name], products.get(name)) for name in names}
    training = Training(
        {label: labels[label].values.astype(str) for label in TRAINING_LABELS},
        {name: _quantity(runs[name], cells[name]) for name in settings.model_diagnostics()},
        tuple(settings.predictors),
        _quantity(labels, cells[settings.target]),
        settings.validation,
    )
    _require_target(training, settings.target)
    training, dropped = _with_informative_predictors(training)
    observation, remarks = observe(settings, products, runs, cells, training.capped(), blending)
    for name in products if settings.mask == "own" else ():
        if observation and len(training.diagnostics[name].area) > 1:
            own = training.diagnostics[name], observation[name]
            use_own_masks(*own, runs[name].value, products[name].value)
    if of_records:
        records = build_records(settings, data, of_records, runs, targets, training)
        training, listed = records.added_to(training), list(dict.fromkeys(listed + records.ledger))
        _timed(training.target, settings.target, labels.attrs, cells[settings.target], training)
        observation = {**(observation or {}), **records.observation} or None
        remarks += records.findings
    training = training.observed_like(observation)
    findings = [*dropped, *of_terms, *remarks, *_copied_runs(training), *_unlisted_models(labels)]
    findings += [*_censored_runs(runs), *levels_not_reached(settings, data, runs)]
    return Case(settings.target, training, observation, runs, cells, statuses + listed, findings)


def build_cases(settings: Constraint, data: Data) -> dict[str, Case]:
    """The case of the target, and that of each further one.

    Targets that the same runs have share their training, and so their fits. The main case's ledger
    says which runs lack a further one.
    """
    cases = {settings.target: build_case(settings, data)}
    for name in settings.targets()[1:]:
        main = cases[settings.target]
        with about(f"The further target '{name}'"):
            own = build_case(settings, data, name)
        alike = (one for one in cases.values() if _same_runs_and_years(own.training, one.training))
        if earlier := next(alike, None):
            own = replace(own, training=earlier.training, observation=earlier.observation)
        cases[name] = own
        about_it = [
            one
            for one in own.findings
            if isinstance(one, CensoredRuns | LevelNotReached) and one.name == name
        ]
        cases[settings.target] = replace(
            main,
            ledger=_with_remarks_on(name, main, own),
            findings=main.findings + [one for one in about_it if one not in main.findings],
        )
    if any(method.chooses_runs for method in settings.chosen().values()):
        cases[settings.target] = _with_further_targets(cases.pop(settings.target), cases)
    return {name: cases[name] for name in settings.targets()}


def _with_further_targets(main: Case, others: dict[str, Case]) -> Case:
    """The main case, whose training holds the other cases' targets too."""
    runs, further = main.training.labels["run"], {}
    for name, case in others.items():
        own, held = case.quantity(name), np.isin(runs, case.training.labels["run"])
        values = np.full((len(runs), len(own.area)), np.nan)
        values[held] = own.values
        further[name] = Quantity(values, own.area, own.bounds, own.censored_at)
    return replace(main, training=replace(main.training, further=further))


def _same_runs_and_years(one: Training, other: Training) -> bool:
    if one.series.keys() != other.series.keys():
        return False
    if one.calendar and other.calendar and len(one.calendar.years) != len(other.calendar.years):
        return False
    return np.array_equal(one.labels["run"], other.labels["run"])


def _products_of_predictors(settings: Constraint, data: Data, of_records: list[str]) -> list[str]:
    """The products that must hold a predictor: all but those that serve only as records."""
    observed, found = settings.observed_diagnostics(), []
    records = [GLOBAL_RECORD, *map(record_of, settings.targets())] if of_records else []
    for product in settings.observations:
        held = [data[product, name] for name in records if (product, name) in data.found]
        is_record = any(not one.fault.values[0] for one in held)
        if not (observed or is_record) and of_records:
            why = held[0].fault.values[0] if held else data.missing[product, GLOBAL_RECORD]
            raise ClimweighError(
                f"'{product}' holds neither the global record nor the target's own: "
                f"{why.rstrip('.')}. Remove it from `observations`."
            )
        if observed and (not is_record or any((product, one) in data.found for one in observed)):
            found.append(product)
    return found or settings.observations * bool(observed and not settings.observed)


def _timed(
    quantity: Quantity, name: str, attrs: Mapping[Any, Any], cells: Cells, training: Training
) -> Quantity:
    """The quantity with its `timing`, if the runs have records and it follows from such series."""
    calendar = training.calendar
    if not calendar or not (timing := timing_of(attrs, cells, calendar.years)):
        return quantity
    quantity.timing = None if timing.crossing else timing
    for record in (one for one in (calendar.lead, record_of(name)) if one in training.series):
        series = training.series_by_place(record)
        mixing = np.ones((1, 1)) if series.shape[1] == 1 else mixing_of(cells)
        if own := with_own_series(
            timing, quantity.values, quantity.censored_at, record, series, mixing
        ):
            quantity.timing = own
            break
    return quantity


def _with_remarks_on(target: str, main: Case, further: Case) -> list[RunStatus]:
    """The main case's ledger, with what a further target's ledger says of the runs in use."""
    others = {(run.dataset, run.model, run.member): run for run in further.ledger}

    def remarked(run: RunStatus) -> RunStatus:
        other = others.get((run.dataset, run.model, run.member))
        if not other or run.status == "excluded":
            return run
        if other.status == "excluded":
            cause = f"not used for {target}: {other.reason.split('; ')[0]}"
            return replace(run, reason=join_notes(run.reason, cause))
        status = other.status if other.status == "repaired" else run.status
        return replace(run, status=status, reason=join_notes(run.reason, other.reason))

    return list(map(remarked, main.ledger))


def _joined(names: list[str], data: Data, ensemble: str) -> dict[str, xr.Dataset]:
    """An ensemble's diagnostics on the same runs. A member that repeats another is marked."""
    joined = join_by_run({name: data[ensemble, name] for name in names})
    labels = joined[names[0]]
    values = [diagnostic.value.transpose("run", ...).values for diagnostic in joined.values()]
    by_chance = np.isfinite(record_end(*joined.values()))  # members may well cross in one year
    twins = first_identical(
        None if fault or by_chance else (model, *(hash(one[run].tobytes()) for one in values))
        for run, (model, fault) in enumerate(
            zip(labels.model.values, labels.fault.values, strict=True)
        )
    )
    run_names = labels.run.values
    reasons = [f"identical to {run_names[twin]}" * (twin != run) for run, twin in enumerate(twins)]
    labels = exclude(labels, reasons)
    named = {model for one in joined.values() for model in json.loads(one.attrs.get("named", "[]"))}
    require_usable(sorted(named), ledger(labels, ensemble) if named else [])
    return {name: exclude(one, reasons) for name, one in joined.items()}


def _pooled(name: str, parts: dict[str, xr.Dataset]) -> xr.Dataset:
    """A diagnostic of all ensembles. If their records end, all stop where the shortest does."""
    runs = pool(name, parts)
    end = record_end(*(like(part, runs) for part in parts.values()))
    infinite = np.isinf(runs.value.values)
    if infinite.any() and (runs.value.ndim > 1 or np.isneginf(runs.value.values).any()):
        raise ClimweighError(
            f"'{name}' has infinite values. Only one number per run may be `inf`, which means that "
            "the run never crosses. Correct the values, or make them NaN if they are missing."
        )
    if infinite.any() and np.isinf(end):
        raise ClimweighError(f"No run has a finite '{name}'. Choose a value that some runs cross.")
    if np.isinf(end):
        return runs
    value = runs.value.copy(data=np.where(runs.value > end, np.inf, runs.value))
    return runs.assign(value=value).assign_attrs(censored_at=end)


def _quantity(runs: xr.Dataset, cells: Cells) -> Quantity:
    return cells.quantity(runs.value, runs.attrs["limits"], runs.attrs.get("censored_at", np.inf))


def _censored_runs(runs: dict[str, xr.Dataset]) -> list[Finding]:
    found: list[Finding] = []
    for name, one in runs.items():
        if "censored_at" in one.attrs and (never := np.isinf(one.value.values)).any():
            models = set(one.model.values.tolist())
            without = sorted(models - set(one.model.values[~never]))
            counts = int(never.sum()), len(never), without, len(models)
            found.append(CensoredRuns(name, one.attrs["censored_at"], *counts))
    return found


def _common_cells(name: str, runs: xr.Dataset, products: xr.Dataset | None) -> Cells:
    cells = Cells.of(runs.value) if products is None else Cells.of(runs.value, products.value)
    if not cells.valid.any():
        raise ClimweighError(
            f"There is no cell in which all runs and the observations have '{name}'. "
            "Widen its region, or lower its `coverage`."
        )
    return cells


def _require_size(labels: xr.Dataset, statuses: list[RunStatus]) -> None:
    """Refuse too few models, and too many models or runs."""
    name, models, runs = statuses[0].dataset, len(set(labels.model.values)), labels.sizes["run"]
    if models > MOST_MODELS or runs > MOST_RUNS:
        raise ClimweighError(
            f"'{name}' has {runs:,} runs of {models:,} models, and the limit for one analysis is "
            f"{MOST_RUNS:,} runs and {MOST_MODELS} models. Choose fewer models or members."
        )
    if models < FEWEST_MODELS:
        reasons = Counter(run.reason.split("; ")[0] for run in statuses if run.status == "excluded")
        causes = "".join(f" {n} excluded run(s): {reason}." for reason, n in reasons.most_common(2))
        remedy = ", or choose a period or scenario that they cover" if reasons else ""
        raise ClimweighError(
            f"'{name}' has {models} usable model(s), and a constraint needs at least "
            f"{FEWEST_MODELS}.{causes} Add models{remedy}."
        )


def _require_target(training: Training, name: str) -> None:
    """Refuse a target that is constant, beyond its bounds, or one of the predictors."""
    if training.target.is_censored and np.isinf(training.target.values).all():
        raise ClimweighError(
            f"No run crosses by {training.target.censored_at:g}, so there is nothing to constrain "
            f"in the target {name}. Choose a value that some runs cross, or another scenario."
        )
    values, (low, high) = training.target.capped().values, training.target.bounds
    if not (training.target.is_censored or varies(values).any()):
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
            + " ECS and TCR are positive unless `bounds` says otherwise."
            * (side == "lower bound 0")
        )
    for predictor in training.predictors:
        if np.array_equal(training.diagnostics[predictor].values, training.target.values):
            raise ClimweighError(
                f"The predictor '{predictor}' is the target '{name}' itself. Choose another."
            )


def _with_informative_predictors(training: Training) -> tuple[Training, list[Finding]]:
    """Drop the predictors that are constant or repeat an earlier one, with a finding for each."""
    kept: dict[str, Array] = {}
    dropped: list[Finding] = []
    for name in training.predictors:
        values = training.diagnostics[name].capped().values
        if not varies(training.averaging @ values).any():
            dropped.append(ConstantPredictor(name))
        elif earlier := next((one for one in kept if _repeats(values, kept[one])), None):
            dropped.append(RepeatedPredictor(name, earlier))
        else:
            kept[name] = values
    if training.predictors and not kept:
        raise ClimweighError(
            f"The predictor {some(training.predictors)} is the same in every model, so it cannot "
            "constrain anything. Choose another."
        )
    return replace(training, predictors=tuple(kept)), dropped


def _repeats(one: Array, other: Array) -> bool:
    if one.shape[1] == other.shape[1] == 1:
        return bool(abs(correlation(one[:, 0], other[:, 0])) > 1 - 1e-12)
    return np.array_equal(one, other)


def _copied_runs(training: Training) -> list[Finding]:
    quantities = [training.target, *training.diagnostics.values()]
    if all(np.isfinite(one.censored_at) for one in quantities):  # years coincide by chance
        return []
    names, groups = training.labels["run"], training.labels[training.protocol.unit]
    twins = first_identical(
        tuple(hash(one.values[run].tobytes()) for one in quantities) for run in range(len(names))
    )
    pairs = [
        (str(names[run]), str(names[twin]))
        for run, twin in enumerate(twins)
        if groups[twin] != groups[run]
    ]
    return [CopiedRuns(pairs)] if pairs else []


def _unlisted_models(labels: xr.Dataset) -> list[Finding]:
    models = list(dict.fromkeys(labels.model.values[labels.unlisted.values > 0].tolist()))
    families = labels.family.values.tolist()
    relatives = relatives_by_name(labels.model.values.tolist(), families)
    findings: list[Finding] = [UnlistedModels(models)] if models else []
    findings += [RelativesByName(relatives)] if relatives else []
    return findings + ([DividedFamilies(wider)] if (wider := divided_families(families)) else [])
