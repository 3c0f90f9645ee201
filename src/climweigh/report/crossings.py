"""Crossings and warming levels in words: what becomes of the runs that never get there."""

from collections.abc import Iterator

from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import some
from climweigh.core.outcome import Estimate
from climweigh.core.types import Row
from climweigh.figures.words import and_units
from climweigh.methods.votes import Equal
from climweigh.report.wording import Note, Section, chance, note, number
from climweigh.validation.findings import CensoredFit, CensoredRuns, Contrast, LevelNotReached


def on_crossing(result: AnalysisResult, estimate: Estimate, name: str) -> Iterator[Note]:
    """The probability of crossing by each threshold, if the estimate is of a crossing.

    `name` is what its method is called.
    """
    thresholds, end = _thresholds(result, estimate), estimate.censored_at
    if not (crossed := estimate.crossed_by(thresholds)):
        return
    chances = ", ".join(f"{chance(one)} {_by(estimate, year)}" for year, one in crossed.items())
    subject = "of crossing" if estimate.is_date else f"of {estimate.quantity}"
    beyond = "never, or after" if estimate.is_date else "more than"
    rest = f"{chance(1 - crossed[end])} for {beyond} {end:g}"
    text = f"By {name}, the probability {subject} is {chances}."
    if crossed[end] < 1 - 1e-12:
        text += f" That leaves {rest}."
    if isinstance(result.settings, Constraint) and estimate.method != Equal.name:
        equal = result.main.estimate(Equal.name, estimate.quantity).crossed_by()[end]
        text += f" Unweighted, the probability is {chance(equal)} {_by(estimate, end)}."
    yield Note(text)
    if late := [f"{one:g}" for one in thresholds if one > end]:
        yield Note(f"The record ends at {end:g}, so there is no probability for {some(late)}.")


def crossing_sections(result: AnalysisResult) -> Iterator[Section]:
    """For each quantity that is a crossing: every method's probability by each threshold."""
    by_quantity: dict[str, list[Estimate]] = {}
    for one in result.main.estimates:
        if one.has_end:
            by_quantity.setdefault(one.quantity, []).append(one)
    for quantity, estimates in by_quantity.items():
        if len({one.censored_at for one in estimates}) > 1:  # the samples of a comparison
            continue
        table: list[Row] = []
        for one in estimates:
            crossed = one.crossed_by(_thresholds(result, one))
            row = {_by(one, year).capitalize(): chance(share) for year, share in crossed.items()}
            rest = "Never, or later" if one.is_date else "More"
            table.append({"Method": one.method, **row, rest: chance(1 - crossed[one.censored_at])})
        text = (
            f"The record ends at {one.censored_at:g}. A distribution with any probability on "
            "“never” has no mean and no SD."
        )
        if isinstance(result.settings, Constraint) and quantity == result.settings.target:
            text += (
                " The CRPS is integrated up to that end, and a range holds a run that never "
                "crosses if it reaches beyond the end. In correlations and in the widths of "
                "ranges, what lies beyond the end counts as lying at it."
            )
        yield Section(f"The probability of crossing: {estimates[0].name}", text, table)


def _thresholds(result: AnalysisResult, estimate: Estimate) -> list[float]:
    settings = result.settings
    if isinstance(settings, Constraint) and settings.target == estimate.quantity:
        return settings.thresholds
    return []


def _by(estimate: Estimate, value: float) -> str:
    return f"{'by' if estimate.is_date else 'up to'} {value:g}"


@note.register
def _(found: CensoredRuns) -> Note:
    text = f"In '{found.name}', {found.runs} of {found.all_runs} runs never cross"
    text += f" before the record ends at {found.end:g}"
    if found.all_runs == found.all_models:
        text += f": {some(found.models)}"
    elif found.models:
        text += (
            f", and {len(found.models)} of {found.all_models} models have no run that does: "
            f"{some(found.models)}"
        )
    return Note(
        f"{text}. They are kept, since the answer would be too early and too sure without them."
    )


@note.register
def _(found: CensoredFit) -> Note:
    return Note(
        f"Here {found.method} is a censored-normal regression. It takes the runs that have not "
        f"crossed by {found.end:g} to lie beyond that, with the same scatter about the line as the "
        "others. If the series levels off first, that can understate “never”: compare the weights."
    )


@note.register
def _(found: LevelNotReached) -> Note:
    count, lost = len(found.runs), len(found.models)
    text = (
        f"{count} of {count + found.runs_used} runs never reach{'es' * (count == 1)} "
        f"{found.level:g} K of global warming, so '{found.name}' leaves out "
        f"{some(found.runs)}. "
    )
    if lost:
        text += f"That removes {lost} of {lost + found.models_used} models altogether. "
    text += (
        "The remaining ensemble is tilted towards the runs that warm more: on average their "
        f"warming peaks at {_contrast(found.peak_warming)} in those left out"
    )
    text += "".join(f"; '{one.name}' is {_contrast(one)}" for one in found.predictors)
    return Note(
        f"{text}. The result holds for a world that reaches {found.level:g} K, and does not say "
        "how likely that is.",
        "warning",
    )


def _contrast(found: Contrast) -> str:
    used, left_out = (and_units(number(x), found.units) for x in (found.used, found.left_out))
    return f"{used}, against {left_out}"
