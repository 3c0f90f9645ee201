"""The forecast that adds nothing to what is already observed.

A change from 1995-2014 is partly known once the record runs to 2024. This forecast takes that part
from the truth itself, as the mean of the record's last ten years, and gives the rest equal votes.
It knows no year that the records lack. Skill against it is `crpss_beyond`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from climweigh.constraint.case import Case
from climweigh.constraint.timing import timing_of, years_of
from climweigh.core.arrays import interpolate_gaps
from climweigh.core.distribution import Distribution
from climweigh.core.types import Array
from climweigh.validation.interface import Fit
from climweigh.validation.perfect_model import Trials, perfect_model_test
from climweigh.validation.timing import Timing
from climweigh.validation.training import Observation, Quantity, Training

LAST_YEARS = 10  # their mean is the present level
# What `_Continued` reads of each run. The first two end with the last observed year.
PAST = "the series, as far as its own record tells"
SHARED = "what the leading series adds, for each unit of a place's share in it"
WHOLE, LEAD = "the whole series", "the whole leading series"


@dataclass(frozen=True)
class _Observed:
    """The series from which a target is partly known."""

    timing: Timing
    years: Array
    series: Array  #: (run, place, year), with gaps
    is_own: bool  #: if not, it is one series, which is scaled to each of the target's cells
    record: str = ""  #: its name among the records, if it is one of them


def last_observed_year(case: Case) -> int | None:
    """The record's last year, if that is after the target's baseline and before its end."""
    calendar, target = case.training.calendar, case.runs[case.target]
    used = (case.runs[name] for name in case.training.predictors)
    ends = [max(years_of(one), default=0) for one in used if not one.attrs["experiment"]]
    ends += [int(calendar.years[calendar.seen[calendar.lead][-1]])] if calendar else []
    spans = years_of(target)
    if not (ends and spans):
        return None
    timing = timing_of(target.attrs, case.cells[case.target], np.arange(min(spans), max(spans) + 1))
    if timing and timing.level:  # the warming up to the baseline is known, and the level is given
        return max(ends) if timing.weights.any() and timing.baseline_end <= max(ends) else None
    return max(ends) if timing and timing.baseline_end < max(ends) < max(spans) else None


def trials_beyond(case: Case, last: int) -> Trials | None:
    """The perfect-model test of this module's forecast, if the runs have series up to `last`."""
    if not (observed := _observed(case)) or last not in observed.years:
        return None
    training, calendar = case.training, case.training.calendar
    series = {WHOLE: interpolate_gaps(observed.series)}
    parts = {PAST: series[WHOLE]}
    if calendar and training.target.timing:
        series[LEAD] = interpolate_gaps(training.series[calendar.lead].values[:, None])
        parts = _as_far_as_observed(series[WHOLE], series[LEAD], observed, training)
    past = {name: Quantity.of(one[..., observed.years <= last]) for name, one in parts.items()}
    diagnostics = {name: training.diagnostics[name] for name in filter(None, [observed.record])}
    training = replace(
        training,
        diagnostics=diagnostics | past,
        series={name: Quantity.of(one) for name, one in series.items()},
        imitations=training.imitations if observed.record else None,
    )
    return perfect_model_test(lambda runs: _Continued(runs, observed), training)


class _Continued(Fit):
    """The truth's past, which then goes on from its present level as each training run's does."""

    def __init__(self, training: Training, observed: _Observed) -> None:
        self.training, self.observed = training, observed
        timing, votes, whole = observed.timing, training.votes, training.target.values
        series = self._by_place(training.series[WHOLE].values)
        self.slope: float | Array = 1.0  #: of each of the target's cells against the one series
        if not observed.is_own:
            slopes = timing.slopes(timing.cells_of_one(series[:, 0]), whole, votes)
            self.slope = slopes[timing.place]
        if SHARED in training.diagnostics:
            lead = timing.cells_of_one(training.series[LEAD].values)
            self.share = timing.slopes(lead, timing.cells(series), votes)
        if timing.crossing:
            whole = timing.cells(series)
        past = self._past({name: one.values for name, one in training.diagnostics.items()})
        self.rest = whole - self._known(past)

    def _by_place(self, values: Array) -> Array:
        return values.reshape(*values.shape[:-1], self.observed.series.shape[1], -1)

    def _past(self, values: Mapping[str, Array]) -> Array:
        """(..., place, year): the series up to the last observed year, in a new array."""
        past = self._by_place(values[PAST]).copy()
        if SHARED in values:
            past += self.share[:, None] * self._by_place(values[SHARED])
        return past

    def _known(self, past: Array) -> Array:
        """(..., cell): the target if the series (..., place, year) stayed at its present level."""
        timing, years = self.observed.timing, past.shape[-1]
        present = past[..., -LAST_YEARS:].mean(axis=-1, keepdims=True)
        sums = past @ timing.weights[:, :years].T + present * timing.weights[:, years:].sum(axis=1)
        return np.asarray(self.slope * sums[..., timing.place * self.observed.is_own, timing.row])

    def predict(self, observation: Observation) -> Distribution:
        observed, calendar = self.observed, self.training.calendar
        past = self._past({name: one.value for name, one in observation.items()})
        if calendar and observed.record:  # with the errors that the methods are given too
            seen = calendar.seen[observed.record]
            record = observation[observed.record].value.reshape(-1, len(seen))
            record = observed.timing.at_places(record) if observed.is_own else record
            past[:, seen] = np.where(np.isnan(record), past[:, seen], record)
        values = self._known(past) + self.rest
        if rule := observed.timing.crossing:
            values = rule.first_years(values, self.training.target.censored_at)[:, None]
        return Distribution.from_sample(values.T, self.training.votes)


def _observed(case: Case) -> _Observed | None:
    """The target's own series if the methods see it, or else the one that they do see."""
    training, calendar = case.training, case.training.calendar
    if calendar and (timing := training.target.timing):
        is_own = timing.series in calendar.seen or bool(timing.crossing)
        name = timing.series if is_own else calendar.lead
        series = training.series_by_place(name)
        series = timing.at_places(series) if is_own else series
        return _Observed(timing, calendar.years, series, is_own, name * (name in calendar.seen))
    target = case.runs[case.target]
    for runs in (case.runs[name] for name in (case.target, *training.predictors)):
        if "record" in runs:
            record = runs.record.transpose("run", "year").dropna("year", how="all")
            years = np.arange(record.year[0], record.year[-1] + 1)
            timing = timing_of(target.attrs, case.cells[case.target], years)
            if timing and not timing.crossing and years[-1] >= max(years_of(target)):
                return _Observed(timing, years, record.reindex(year=years).values[:, None], False)
    return None


def _as_far_as_observed(
    series: Array, lead: Array, observed: _Observed, training: Training
) -> dict[str, Array]:
    """`PAST` and `SHARED` as (run, place, year), with nothing that the records do not tell.

    Where a place has no record of its own, it follows its share of the leading series. That share
    is learnt in each fold, so the two parts stay apart here.
    """
    calendar = training.calendar
    assert calendar

    def held(name: str) -> Array:
        """(place, year): 0 where a record has a value, and NaN elsewhere."""
        seen, values = calendar.seen[name], training.diagnostics[name].values
        has = np.isfinite(values).any(axis=0).reshape(-1, len(seen))
        marks = np.full((len(has), len(calendar.years)), np.nan)
        marks[:, seen] = np.where(has, 0, np.nan)
        return marks

    lead = _carried_on(lead, held(calendar.lead))
    if observed.record == calendar.lead:
        return {PAST: lead}
    lead = np.broadcast_to(lead, series.shape)
    if not observed.record:
        return {PAST: np.zeros_like(series), SHARED: lead}
    marks = observed.timing.at_places(held(observed.record))
    return {PAST: _carried_on(series, marks), SHARED: lead - _carried_on(lead, marks)}


def _carried_on(series: Array, marks: Array) -> Array:
    """Series (run, place, year) from the years whose `marks` are not NaN.

    Between them a series is a straight line, and beyond them it keeps its nearest level.
    """
    known, years = np.zeros_like(series), np.arange(series.shape[-1])
    for place, held in enumerate(np.isfinite(marks)):
        for run, values in enumerate(series[:, place, held] if held.any() else ()):
            ends = values[:LAST_YEARS].mean(), values[-LAST_YEARS:].mean()
            known[run, place] = np.interp(years, years[held], values, *ends)
    return known
