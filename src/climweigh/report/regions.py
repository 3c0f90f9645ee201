"""The part of a report where a reader picks a region, and gets its sentence, figures and tables."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median

from climweigh.constraint.by_region import (
    Answer,
    Date,
    Question,
    Range,
    Region,
    Subject,
    dates_of,
    regions_of,
)
from climweigh.core.analysis import AnalysisResult
from climweigh.core.outcome import Estimate
from climweigh.core.units import typeset
from climweigh.figures.names import scenario_name, statistic_name, variable_name, variant_name
from climweigh.figures.regions import RangesFigure, SpreadFigure, WorldMap
from climweigh.figures.words import (
    and_units,
    at_level,
    capital,
    fixed,
    in_brackets,
    season_name,
    years,
)
from climweigh.report.spread import shares_in_words
from climweigh.report.verdicts import OVERCONFIDENT
from climweigh.report.wording import chance, errors_beside, span, stated
from climweigh.sources.region_names import full_name
from climweigh.validation.scores import Advice, OwnSkill, Skill, advice

MOST_DRAWN = 100  # regions that get figures; with more, each has its sentence and table alone
MOST_ROWS = 24  # of a figure


@dataclass(frozen=True)
class Cell:
    """One answer in a table."""

    constrained: str
    unweighted: str
    skill: str
    advice: Advice


@dataclass(frozen=True)
class Table:
    """Answers by row and by column. A cell is None where the study does not ask."""

    title: str
    columns: list[str]
    rows: dict[str, list[Cell | None]]


@dataclass(frozen=True)
class Panel:
    """All that is shown of one region."""

    name: str
    label: str
    value: str  #: the median that the text recommends, in large type
    range: str
    sentence: str
    trust: str
    warns: bool
    figures: list[tuple[bytes, str]]  #: each as SVG, with its caption
    tables: list[Table]


@dataclass(frozen=True)
class Picker:
    """The regions in the order of their names, their map, and the dates of any crossings."""

    panels: list[Panel]
    map: WorldMap | None
    dates: Table | None


def picker(results: Sequence[AnalysisResult]) -> Picker | None:
    """The panels and the map of a study's regions, or None if it has no targets by region."""
    if not (regions := regions_of(results)):
        return None
    from climweigh.sources.outlines import Outline, outlines_of  # which loads shapely

    outlines: dict[str, Outline] = {}
    for field in {id(one.field): one.field for one in regions}.values():
        outlines = outlines_of(field) | outlines
    names = {one.label: full_name(one.label) for one in regions}
    names |= {label: one.name for label, one in outlines.items()}
    regions.sort(key=lambda one: names[one.label].casefold())
    painter = _Painter() if len(regions) <= MOST_DRAWN else None
    rings = [outlines[one.label].rings(5) if one.label in outlines else [] for one in regions]
    return Picker(
        [_panel(one, names[one.label], painter) for one in regions],
        WorldMap.of(rings) if any(rings) else None,
        dates_table(dates_of(results)),
    )


def sentence(answer: Answer, name: str, decimals: int) -> str:
    """One answer for the region of this name, with all that is needed to quote it."""
    question, subject = answer.question, answer.question.subject
    when = f" in {years(question.period)}" if question.period else ""
    if subject.at_level:
        when = f" {at_level(question.level)}"
    if subject.baseline:
        when += f", relative to {years(subject.baseline)},"
    under = f"under {scenario_name(question.scenario)}, " if question.scenario else ""
    models = f"{answer.n_models} models" + " that reach this level" * subject.at_level

    def told(values: Range) -> str:
        low, middle, high = _points(values, decimals)
        units = f" {typeset(subject.units)}".rstrip()
        return f"{middle}{units} (median; 5–95%: {low} to {high}{units})"

    text = f"{name}: {under}the {_quantity(subject, question.season)}{when} is "
    if answer.constrained:
        evidence = "the observations"
        if answer.record:
            evidence = f"the observed temperature record of {years(answer.record)}"
        if advice(answer.skill) == "unweighted":
            text += f"{told(answer.unweighted)}, from {models}, unweighted. "
            text += f"Constrained by {evidence}, it would be {told(answer.constrained)}."
        else:
            text += f"{told(answer.constrained)}, from {models} constrained by {evidence}. "
            text += f"Unweighted, it is {told(answer.unweighted)}."
    else:
        text += f"{told(answer.unweighted)}, from {models}, unweighted."
    return text + (f" Inputs: {answer.caveat}." if answer.caveat else "")


def trust(answer: Answer) -> str:
    """How the constraint fared in the region, and which range to use."""
    if not answer.constrained:
        return "No observation constrains this range."
    if not (skill := answer.skill):
        return "The constraint was not tested for this quantity here. Use the unweighted range."
    text = (
        f"On withheld models, the errors in this region were {errors_beside(skill.crpss)} with "
        f"equal weights, and the 5–95% range held {skill.coverage90:.0%} of the truths"
    )
    text += ", so it is too narrow." if skill.coverage90 < OVERCONFIDENT else "."
    if advice(skill) == "constrained":
        return text
    if advice(skill) == "both":
        return (
            f"{text} With {skill.groups} independent tests, that gain could be chance: quote the "
            "unweighted range beside the constrained one."
        )
    return f"{text} The constraint shows no skill here: use the unweighted range."


def dates_table(dates: dict[tuple[str, str], Date]) -> Table | None:
    """A table of each crossing's year under each scenario, or None if there are no crossings."""
    if not dates:
        return None
    names, scenarios = (sorted(set(keys)) for keys in zip(*dates, strict=True))
    cells = {key: _date_cell(one) for key, one in dates.items()}
    rows = {scenario_name(one): [cells.get((name, one)) for name in names] for one in scenarios}
    return Table("The year in which each value is reached", names, rows)


def _date_cell(date: Date) -> Cell:
    def told(one: Estimate, never: str) -> str:
        (end, reached), *_ = one.crossed_by().items()
        if not reached:
            return f"{never} by {end:g}"
        likely = f"{chance(reached)} chance by {end:g}"
        if math.isinf(one.p50):
            return likely
        return f"{stated(one, one.p50)} ({span(one)})" + f"; {likely}" * math.isinf(one.p95)

    return Cell(
        told(date.constrained, "not reached"),
        told(date.unweighted, "no run reaches it"),
        _score(date.skill),
        advice(date.skill),
    )


class _Painter:
    """Draws the regions' figures. Regions with the same rows reuse one layout, to save time."""

    def __init__(self) -> None:
        self._ranges, self._spread = cache(RangesFigure), cache(SpreadFigure)

    def figures(self, region: Region, name: str) -> list[tuple[bytes, str]]:
        """The ranges of the first answer's variable and season, and the split of spread."""
        lead = region.answers[0].question

        def kind(one: Question) -> tuple[object, ...]:
            own = one.subject
            return one.season, own.variable, own.surface, own.label, own.units, bool(own.baseline)

        rows: list[tuple[str, Answer | None]] = []
        alike = [one for one in region.answers if kind(one.question) == kind(lead)][:MOST_ROWS]
        for subject, answers in _by_subject(alike).items():
            rows += [(f"From {years(subject.baseline)}", None)] if subject.baseline else []
            rows += [(_row(one.question), one) for one in answers]
        labels, shown = zip(*rows, strict=True)
        quantity = _quantity(lead.subject, lead.season)
        figure = self._ranges(labels, capital(quantity), lead.subject.units)
        caption = f"{name}: the {quantity}. Bars span 17–83% and 5–95%, and ticks are medians."
        drawn = [(figure.draw(shown).encode(), caption)]
        if spread := region.spread:
            variance, attrs = region.variance, spread.variance.attrs
            what = variable_name(attrs["variable"], attrs["season"])
            caption = f"The sources of spread in {what}. {shares_in_words(spread, variance)}"
            drawn.append((self._spread(spread.window).draw(variance).encode(), caption))
        return drawn


def _panel(region: Region, name: str, painter: _Painter | None) -> Panel:
    lead, groups = region.answers[0], _by_subject(region.answers)
    subject = lead.question.subject
    decimals = _decimals(groups[subject])
    constrained = lead.constrained if advice(lead.skill) != "unweighted" else None
    low, middle, high = _points(constrained or lead.unweighted, decimals)
    return Panel(
        name,
        region.label,
        and_units(middle, subject.units),
        f"5–95%: {low} to {high}, {'constrained' if constrained else 'unweighted'}",
        sentence(lead, name, decimals),
        trust(lead),
        not (constrained and lead.skill and lead.skill.coverage90 >= OVERCONFIDENT),
        painter.figures(region, name) if painter else [],
        [_table(one, answers) for one, answers in groups.items()],
    )


def _by_subject(answers: Sequence[Answer]) -> dict[Subject, list[Answer]]:
    """Group the answers by subject, and sort each group by time and then by scenario."""
    groups: dict[Subject, list[Answer]] = {one.question.subject: [] for one in answers}
    for one in sorted(
        answers, key=lambda a: (a.question.period, a.question.level, a.question.scenario)
    ):
        groups[one.question.subject].append(one)
    return groups


def _table(subject: Subject, answers: list[Answer]) -> Table:
    decimals = _decimals(answers)
    seasons = sorted(
        {one.question.season for one in answers}, key=lambda one: (one != "annual", one)
    )

    def told(values: Range) -> str:
        low, middle, high = _points(values, decimals)
        return f"{middle} ({low} to {high})".replace(
            " to ", "\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}"
        )

    rows: dict[str, list[Cell | None]] = {}
    for one in answers:
        constrained = told(one.constrained) if one.constrained else ""
        score = _score(one.skill) if one.constrained else ""
        cell = Cell(constrained, told(one.unweighted), score, advice(one.skill))
        row = (
            f"{_row(one.question)}, {one.n_models} models"
            if subject.at_level
            else _row(one.question)
        )
        rows.setdefault(row, [None] * len(seasons))[seasons.index(one.question.season)] = cell
    title = capital(_quantity(subject))
    title += f" from {years(subject.baseline)}" if subject.baseline else ""
    title += " at each level of global warming" * subject.at_level
    title += in_brackets(subject.units)
    return Table(title, [capital(season_name(one)) for one in seasons], rows)


def _score(skill: OwnSkill | Skill | None) -> str:
    if not skill:
        return "not tested"
    verdict = {"constrained": "skill", "both": "unproven", "unweighted": "no skill"}[advice(skill)]
    gain = f"{skill.crpss:+z.0%}".replace("-", "−") if skill.crpss >= -1 else "errors over double"
    return f"{verdict} ({gain}), held\N{NO-BREAK SPACE}{skill.coverage90:.0%}"


def _row(question: Question) -> str:
    when = f"{question.level:g} K" if question.subject.at_level else years(question.period)
    name, label = question.setting
    parts = when, scenario_name(question.scenario), name, label and variant_name(label)
    return ", ".join(filter(None, parts))


def _quantity(subject: Subject, season: str = "") -> str:
    if subject.label:
        return f"value of “{subject.label}”"
    what = variable_name(subject.variable, season)
    what += f" over {subject.surface}" if subject.surface != "all" else ""
    return f"{statistic_name(subject.statistic, has_baseline=bool(subject.baseline))} {what}"


def _decimals(answers: list[Answer]) -> int:
    """The number of decimals that resolves about a tenth of the median unweighted range."""
    width = median(one.unweighted[-1] - one.unweighted[0] for one in answers)
    return max(0, 1 - math.floor(math.log10(2 * width))) if width > 0 else 2


def _points(values: Range, decimals: int) -> list[str]:
    """The 5% point, the median and the 95% point of a range, as text."""
    return [fixed(one, decimals) for one in values[::2]]
