"""All that a study says of each region, gathered from its analyses and their variants."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from climweigh.constraint.outcome import ConstraintOutcome, is_projection
from climweigh.constraint.spread import SpreadOutcome
from climweigh.core.analysis import AnalysisResult, VariantResult
from climweigh.core.outcome import Estimate
from climweigh.methods.votes import Equal
from climweigh.validation.findings import RecordsRead
from climweigh.validation.scores import OwnSkill, Skill

Span = tuple[int, ...]  #: the first and the last year, or nothing
Range = tuple[float, ...]  #: the values at the levels of `PERCENTILES`


@dataclass(frozen=True)
class Subject:
    """What is estimated, whatever the season, the scenario and the time."""

    statistic: str
    variable: str
    surface: str
    label: str  #: empty for a mean, a series or a trend, which the other fields describe in full
    units: str
    baseline: Span
    at_level: bool


@dataclass(frozen=True)
class Question:
    """What one by-region target asks."""

    subject: Subject
    season: str
    scenario: str
    period: Span
    level: float  #: the global warming in K, if the subject is `at_level`, and otherwise 0
    #: Its analysis and variant, if an earlier one asks the same.
    setting: tuple[str, str] = ("", "")


@dataclass(frozen=True)
class Answer:
    """One question's answer in one region."""

    question: Question
    constrained: Range | None  #: None if no method uses the observations
    unweighted: Range
    skill: OwnSkill | None  #: None if it was not tested
    n_models: int
    record: Span  #: of the observed temperature, if the constraint reads only that
    caveat: str


@dataclass(frozen=True)
class Region:
    """One region's answers, in the order of the study, and its split of spread."""

    label: str
    answers: list[Answer]
    field: xr.Dataset  #: a summary that holds the region, and so knows its outline
    spread: SpreadOutcome | None = None

    @property
    def variance(self) -> xr.DataArray:
        """(method, source, year), if it has a `spread`."""
        assert self.spread
        return self.spread.variance.sel(cell=self.label)


@dataclass(frozen=True)
class Date:
    """When a series crosses a value, under one scenario."""

    constrained: Estimate
    unweighted: Estimate
    skill: Skill | None


def regions_of(results: Sequence[AnalysisResult]) -> list[Region]:
    """The regions of every target that keeps its regions apart."""
    regions: dict[str, Region] = {}
    asked: dict[tuple[str, Question], list[tuple[str, Answer]]] = {}
    for name, variant in _constraints(results):
        for target, field in variant.outcome.predictions[Equal.name].fields.items():
            if "cell" not in field.expected.dims or not is_projection(field.expected):
                continue
            for label, answer in _answers(variant, target):
                earlier = asked.setdefault((label, answer.question), [])
                if any(answer == one for _, one in earlier):
                    continue  # a setting that changes only another method
                earlier.append((name, answer))
                if len(earlier) > 1:
                    is_same_analysis = name == earlier[0][0] and bool(variant.label)
                    setting = "" if is_same_analysis else name, variant.label
                    answer = replace(answer, question=replace(answer.question, setting=setting))
                regions.setdefault(label, Region(label, [], field)).answers.append(answer)
    spreads = [one.main for one in results if isinstance(one.main, SpreadOutcome)]
    for spread in reversed([one for one in spreads if "cell" in one.variance.dims]):
        for label in regions.keys() & set(spread.variance.cell.values.tolist()):
            regions[label] = replace(regions[label], spread=spread)
    return list(regions.values())


def dates_of(results: Sequence[AnalysisResult]) -> dict[tuple[str, str], Date]:
    """Each constrained crossing, by its name and scenario. Of several, a tested one comes first."""
    dates: dict[tuple[str, str], Date] = {}
    for _, variant in _constraints(results):
        outcome, (main,) = variant.outcome, variant.outcome.headlines
        for one in outcome.predictions[main.method].estimates:
            skill = outcome.validation.skill.get(main.method) if one.headline else None
            earlier = dates.get(key := (one.name, one.scenario))
            if one.is_date and (not earlier or (skill and not earlier.skill)):
                dates[key] = Date(one, outcome.estimate(Equal.name, one.quantity), skill)
    return dates


def _constraints(
    results: Sequence[AnalysisResult],
) -> Iterator[tuple[str, VariantResult[ConstraintOutcome]]]:
    for result in results:
        if isinstance(result.main, ConstraintOutcome):
            yield from ((result.name, variant) for variant in result.variants)


def _answers(
    variant: VariantResult[ConstraintOutcome], target: str
) -> Iterator[tuple[str, Answer]]:
    """Each region's label and its answer for one target. A series answers for its last year."""
    outcome, (main,) = variant.outcome, variant.outcome.headlines
    equal, estimate = (
        outcome.predictions[Equal.name].fields[target],
        outcome.estimate(Equal.name, target),
    )
    when = {}
    if "year" in equal.dims:
        when = {"year": int(equal.expected.dropna("year", how="all").year[-1])}

    def ranges(summary: xr.Dataset) -> list[Range]:
        return list(map(tuple, summary.quantiles.sel(when).transpose("cell", ...).values.tolist()))

    labels = list(map(str, equal.cell.values))
    own = outcome.predictions[main.method].fields.get(target) if main.method != Equal.name else None
    constrained = dict(zip(labels, ranges(own), strict=True)) if own else {}
    skills = {}
    if own and target == main.quantity and main.method in outcome.validation.by_cell:
        scores = outcome.validation.by_cell[main.method].sel(when)
        groups = outcome.validation.skill[main.method].groups
        columns = (scores[name].values.tolist() for name in ("crpss", "coverage90", "crpss_p05"))
        skills = {
            label: OwnSkill(crpss, held, low, groups)
            for label, crpss, held, low in zip(labels, *columns, strict=True)
            if np.isfinite(crpss)
        }
    read = [one for one in outcome.findings if isinstance(one, RecordsRead)]
    years = read[0].years if read and not outcome.inputs.relationships else []
    question = _question(equal, estimate.scenario, when.get("year"))
    shared = estimate.n_models or 0, tuple(years[:1] + years[-1:]), variant.caveat
    for label, unweighted in zip(labels, ranges(equal), strict=True):
        if np.isfinite(unweighted).all():
            own_range = constrained.get(label)
            own_range = own_range if own_range and np.isfinite(own_range).all() else None
            yield label, Answer(question, own_range, unweighted, skills.get(label), *shared)


def _question(summary: xr.Dataset, scenario: str, year: int | None) -> Question:
    attrs = summary.attrs
    statistic, level = attrs.get("statistic", ""), float(attrs.get("warming_level", 0))
    subject = Subject(
        statistic,
        attrs.get("variable", ""),
        attrs.get("surface", "all"),
        "" if statistic in ("mean", "series", "trend") else attrs["long_name"],
        attrs["units"],
        tuple(attrs.get("baseline", ())),
        "warming_level" in attrs,
    )
    period = (year, year) if year else tuple(attrs.get("period", ()))
    return Question(subject, attrs.get("season", "annual"), scenario, period, level)
