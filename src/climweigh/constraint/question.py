"""What a constraint asks and what was observed: the facts that a sentence on its answer needs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from climweigh.constraint.case import Case

#: The years at the end and at the start of a record whose means are compared. A record that starts
#: in 1850 is thus compared with 1850-1900. A short one has `RECENT` years at both ends.
RECENT, EARLY = 10, 51

ON_AVERAGE = ", on average"  #: ends the label of the mean of a target that is a map or a series


@dataclass(frozen=True)
class ObservedNumber:
    """A predictor's observed value, and the SD of its error. Both are NaN for a field."""

    label: str
    units: str
    value: float
    error: float


@dataclass(frozen=True)
class RecordChange:
    """How much the leading record rose between its first years and its last."""

    early: tuple[int, int]
    recent: tuple[int, int]
    value: float


@dataclass(frozen=True)
class Question:
    """The main target's definition, and the observations that constrain it."""

    statistic: str
    variable: str
    measure: str
    season: str
    region: str  #: in words; empty for the globe
    period: tuple[int, ...]
    baseline: tuple[int, ...]
    observed: list[ObservedNumber]
    record: RecordChange | None
    level: float = 0.0  #: of global warming in K, if the target is taken at one


def question_of(case: "Case") -> Question:
    """The facts of the main target's case."""
    attrs, observation = case.runs[case.target].attrs, case.observation or {}
    observed = []
    for name in (one for one in case.training.predictors if one in observation):
        own, one = case.runs[name].attrs, observation[name]
        numbers = (one.value, one.error) if np.size(one.value) == 1 else (np.nan, np.nan)
        value, error = (float(np.ravel(number)[0]) for number in numbers)
        observed.append(ObservedNumber(own["label"], own["units"], value, error))
    statistic, variable, measure, season, region = (
        str(attrs.get(key, "")) for key in ("statistic", "variable", "measure", "season", "region")
    )
    period, baseline = (tuple(map(int, attrs.get(key, ()))) for key in ("period", "baseline"))
    change, level = _change(case), float(attrs.get("warming_level", 0))
    return Question(
        statistic, variable, measure, season, region, period, baseline, observed, change, level
    )


def _change(case: "Case") -> RecordChange | None:
    calendar, observation = case.training.calendar, case.observation or {}
    if not calendar or calendar.lead not in observation:
        return None
    years = calendar.years[calendar.seen[calendar.lead]]
    values = np.reshape(observation[calendar.lead].value, (-1, len(years)))[0]
    years, values = years[np.isfinite(values)], values[np.isfinite(values)]
    count = EARLY if len(years) >= 2 * EARLY else RECENT
    early, recent = years < years[0] + count, years > years[-1] - RECENT
    return RecordChange(
        (int(years[0]), int(years[early][-1])),
        (int(years[recent][0]), int(years[-1])),
        float(values[recent].mean() - values[early].mean()),
    )
