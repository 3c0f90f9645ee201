"""How the headline's answer moves with what the perfect-model test cannot see.

Each `Alternative` is other training runs and another observation, from which the headline predicts.
There are two kinds: the record ends in another year, or the pattern of sea-surface warming has held
the observed warming down (Armour et al. 2024).
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from climweigh.constraint.blending import is_trend_or_change
from climweigh.constraint.case import Case, build_case
from climweigh.constraint.outcome import PATTERN_START, Supposition, WhatIf
from climweigh.constraint.predictions import Problem
from climweigh.constraint.settings import Constraint, ObservedValue
from climweigh.core.analysis import Data
from climweigh.core.errors import Unsuitable
from climweigh.core.outcome import Estimate
from climweigh.core.types import Array
from climweigh.core.units import OtherUnits, conversion
from climweigh.diagnostics import statistics
from climweigh.sources.archive.variables import cmip_name
from climweigh.validation.records import FEWEST_YEARS, GLOBAL_RECORD
from climweigh.validation.training import Observation, Training

YEARS_BACK = (10, 4, 2)  #: the record is also ended so many years earlier
SHORTEST_TREND = 10  # years
PATTERN_RATES = (0.02, 0.04)  #: K per decade, by which the observed warming may have been held down


@dataclass(frozen=True)
class Alternative:
    """What a method would learn from and predict from, under one supposition."""

    kind: Supposition
    amount: float  #: the last year, or the rate in K per decade
    training: Training
    observation: Observation


def what_ifs(problem: Problem) -> list[WhatIf]:
    """The headline's estimate under each alternative that suits the analysis and the method."""
    method, case = problem.methods[problem.headline], problem.case
    if not (method.needs_observation and case.observation):
        return []
    main, found = problem.estimate(problem.headline, case.target), []
    names = ("method", "quantity", "units", "label", "scenario", "censored_at")
    described = {name: getattr(main, name) for name in names}
    kinds = record_alternatives if problem.methods[problem.leader].reads_record else alternatives
    for one in kinds(problem.settings, problem.data, case):
        with suppress(Unsuitable):
            if one.training is case.training and len(case.training.target.area) == 1:
                predicted = problem.fit(problem.headline, case).predict(one.observation)[0]
            else:
                predicted = method.predict_mean(_with_further(one.training, case), one.observation)
            estimate = Estimate.of(predicted, n_models=one.training.n_models, **described)
            found.append(WhatIf(one.kind, one.amount, replace(estimate, distribution=None)))
    return found


def _with_further(training: Training, case: Case) -> Training:
    """Other training runs, with the further targets for which the case's own are chosen."""
    if not case.training.further:
        return training
    if not np.array_equal(training.labels["run"], case.training.labels["run"]):
        raise Unsuitable("the runs to choose from are not the same")
    return replace(training, further=case.training.further)


def alternatives(settings: Constraint, data: Data, case: Case) -> Iterator[Alternative]:
    """The alternatives of an analysis that observes only trends and changes of global warming."""
    names = settings.observed_diagnostics()
    if names and all(_is_global_warming(case.runs[name]) for name in names):
        yield from _other_last_years(settings, data, case)
        with suppress(OtherUnits):
            yield from _pattern_effects(case, names)


def record_alternatives(settings: Constraint, data: Data, case: Case) -> Iterator[Alternative]:
    """The alternatives of a method that reads the whole record."""
    calendar = case.training.calendar
    assert calendar
    first, last = calendar.years[calendar.seen[calendar.lead][[0, -1]]].tolist()
    for year in (last - back for back in YEARS_BACK):
        regional = False if settings.record.regional is False else None
        shorter = settings.record.model_copy(update={"years": (first, year), "regional": regional})
        if (calendar.years[calendar.seen[calendar.lead]] <= year).sum() >= FEWEST_YEARS:
            other = build_case(settings.model_copy(update={"record": shorter}), data)
            yield Alternative("last year", year, other.training, other.observation or {})
    for rate in PATTERN_RATES if calendar.lead == GLOBAL_RECORD and last > PATTERN_START else ():
        observation = dict(case.observation or {})
        for name, seen in calendar.seen.items():  # a region is taken to lack as much as the globe
            values = observation[name].value.reshape(-1, len(seen))
            raised = values + held_down(calendar.years[seen], rate)
            observation[name] = replace(observation[name], value=raised.ravel())
        yield Alternative("pattern effect", rate, case.training, observation)


def held_down(years: Array, rate: float) -> Array:
    """The warming in K that each year lacks, if it was held down by `rate` K per decade.

    >>> held_down(np.array([1950, 1981, 2021]), 0.02).tolist()
    [0.0, 0.0, 0.08]
    """
    return np.asarray(np.maximum(years - PATTERN_START, 0) * rate / 10)


def _is_global_warming(runs: xr.Dataset) -> bool:
    attrs = runs.attrs
    return (
        is_trend_or_change(attrs)
        and runs.value.ndim == 1
        and "period" in attrs
        and (cmip_name(attrs["variable"]), attrs["season"], attrs["region"])
        == ("tas", "annual", "")
        and not (attrs["experiment"] or attrs["units"] == "%")
    )


def _pattern_effects(case: Case, names: list[str]) -> Iterator[Alternative]:
    for rate in PATTERN_RATES:
        observation, moved = dict(case.observation or {}), False
        for name in names:
            observed, attrs = observation[name], case.runs[name].attrs
            spans = [attrs[key] for key in ("period", "baseline") if key in attrs]
            years = np.arange(np.min(spans), np.max(spans) + 1)
            lacking = xr.DataArray([held_down(years, rate)], {"year": years}, ("run", "year"))
            shift = _statistic(lacking.assign_attrs(units="K"), attrs)
            observation[name] = replace(observed, value=observed.value + shift)
            moved |= bool(shift.any())
        if moved:
            yield Alternative("pattern effect", rate, case.training, observation)


def _other_last_years(settings: Constraint, data: Data, case: Case) -> Iterator[Alternative]:
    """The alternatives in which the record ends a few years earlier, or as late as it can."""
    names = settings.observed_diagnostics()
    held = {use: one for use, one in data.found.items() if use[1] in names}
    held = {use: one for use, one in held.items() if use[0] != settings.other_generation}
    stated = [settings.observed.get(name, ObservedValue()).value for name in names]
    if any(value is not None for value in stated) or not all("record" in x for x in held.values()):
        return
    last = max(case.runs[name].attrs["period"][1] for name in names)
    products = [one for (dataset, _), one in held.items() if dataset in settings.observations]
    latest = _last_shared_year([*products, *(case.runs[name] for name in names)])
    target_starts = case.runs[case.target].attrs.get("period", [np.inf])[0]
    if case.runs[case.target].attrs["experiment"]:  # its years are not the calendar's
        target_starts = np.inf
    for year in [last - back for back in YEARS_BACK] + [latest] * (last < latest < target_starts):
        with suppress(Unsuitable, OtherUnits):
            moved = {use: _ending_in(year, last, one) for use, one in held.items()}
            other = build_case(settings, replace(data, found={**data.found, **moved}))
            yield Alternative("last year", year, other.training, other.observation or {})


def _last_shared_year(diagnostics: Iterable[xr.Dataset]) -> int:
    complete = (set(one.record.dropna("year").year.values.tolist()) for one in diagnostics)
    return int(max(set.intersection(*complete), default=0))


def _ending_in(year: int, last: int, diagnostic: xr.Dataset) -> xr.Dataset:
    """The diagnostic of a record that ends in `year`, and not in `last`.

    A trend keeps its first year, and a mean its length.
    """
    first, end = diagnostic.attrs["period"]
    if end < last and end <= year:
        return diagnostic
    if diagnostic.attrs["statistic"] == "trend":
        period, usable = [first, year], year - first + 1 >= SHORTEST_TREND
    else:
        period = [first + year - end, year]
        usable = year > diagnostic.attrs["baseline"][1]
    if not usable:
        raise Unsuitable("too little of the record is left")
    values = _statistic(diagnostic.record, diagnostic.attrs | {"period": period})
    if not np.isfinite(values[diagnostic.fault.values == ""]).all():
        raise Unsuitable("a run lacks those years")
    value = diagnostic.variables["value"].copy(data=values)
    return diagnostic.assign(value=value).assign_attrs(period=period)


def _statistic(record: xr.DataArray, attrs: Mapping[Any, Any]) -> Array:
    """The trend or the change that `attrs` describe, in their units, of series (run, year)."""

    def over(key: str) -> Array:
        at = record.get_index("year").get_indexer(np.arange(attrs[key][0], attrs[key][1] + 1))
        return np.where(at >= 0, record.values[..., at], np.nan)

    units = record.attrs["units"]
    if attrs["statistic"] == "trend":
        values, units = statistics.trend(over("period")), f"{units}/year"
    else:
        values = statistics.mean(over("period")) - statistics.mean(over("baseline"))
    return np.asarray(conversion(units, attrs["units"], difference=True)(values))
