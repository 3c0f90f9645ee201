"""How far to trust a constraint, in words that need no glossary."""

import math
from collections.abc import Iterator, Sequence

from climweigh.constraint.outcome import ConstraintOutcome, Validation
from climweigh.core.analysis import AnalysisResult
from climweigh.figures.words import capital, counted, listed
from climweigh.methods.votes import Equal
from climweigh.report.records import is_shown_beyond
from climweigh.report.verdicts import OVERCONFIDENT, transfers_of
from climweigh.report.wording import Note, errors_beside
from climweigh.validation.scores import FEWEST_GROUPS, Skill, advice

ONE_GENERATION = Note("This analysis was not tested on another generation of models.")


def held(coverage: float, n_models: int) -> str:
    """How many withheld models a range held. The count is rounded if some were held only at times.

    >>> held(15 / 16, 16), held(0.9, 16)
    ('15 of 16 withheld models', 'about 14 of 16 withheld models')
    """
    count = coverage * n_models
    models = counted(n_models, "withheld model")
    if abs(count - round(count)) < 1e-6:
        return f"{round(count)} of {models}"
    return (
        f"nearly all {models}" if round(count) == n_models else f"about {round(count)} of {models}"
    )


def in_brief(outcome: ConstraintOutcome, method: str) -> Note:
    """A few words for the table of all analyses."""
    if not (skill := outcome.validation.skill.get(method)):
        return Note("Not tested", "warning")
    shown = outcome.validation.skill[outcome.recommended(outcome.estimate(method)).method]
    text = "unweighted " * (shown is not skill) + f"range held {shown.coverage90:.0%}"
    is_sound = shown.coverage90 >= OVERCONFIDENT
    if method != Equal.name:
        doubt = " (could be chance)" * (skill.crpss >= 0.005 and not skill.is_shown)
        size = errors_beside(skill.crpss).removesuffix(" than").removesuffix(" as")
        text, is_sound = f"errors {size}{doubt}; {text}", is_sound and skill.is_shown
    others = [one.skill for one in transfers_of(outcome.validation, shown.method)]
    if (least := min((one.coverage90 for one in others), default=1)) < OVERCONFIDENT:
        text, is_sound = f"{text}, and {least:.0%} of another generation", False
    return Note(capital(text), "info" if is_sound else "warning")


def in_plain_words(outcome: ConstraintOutcome, method: str) -> Iterator[Note]:
    """How a method fared on withheld models, on another generation and on the real record."""
    validation, n_models = outcome.validation, outcome.inputs.n_models
    if not (skill := validation.skill.get(method)):
        why = f": {validation.untested[method]}" if method in validation.untested else ""
        yield Note(f"This result was not tested on withheld models{why}.", "warning")
        return
    covered = f"the 5–95% range held {held(skill.coverage90, n_models)}"
    is_narrow = skill.coverage90 < OVERCONFIDENT
    covered += f" ({skill.coverage90:.0%}), so it is too narrow" * is_narrow
    if method == Equal.name:
        text = f"No observation constrains this result. With equal weights, {covered}."
    else:
        text = f"Errors are {errors_beside(skill.crpss)} with equal weights; {covered}."
    yield Note(text, "warning" if is_narrow else "info")
    if method != Equal.name:
        yield from _which_range(skill, validation, n_models)
        yield from _already_observed(skill, validation.observed_to)
    yield _across_generations(validation, method)
    yield from _on_the_real_record(validation, method)


def _which_range(skill: Skill, validation: Validation, n_models: int) -> Iterator[Note]:
    tests = counted(skill.groups, "independent test")
    if advice(skill) == "both":
        text = f"With {tests}, that gain could be chance: quote the unweighted range beside it."
        yield Note(text, "warning")
    elif advice(skill) == "unweighted":
        why = "The constraint shows no skill beyond chance"
        if skill.groups < FEWEST_GROUPS:
            why = f"Skill cannot be shown with only {tests}"
        equal = validation.skill.get(Equal.name)
        own = f", which held {held(equal.coverage90, n_models)}" if equal else ""
        yield Note(f"{why}: prefer the unweighted range{own}.", "warning")


def _already_observed(skill: Skill, last: int | None) -> Iterator[Note]:
    if last is None or skill.crpss <= 0:
        return
    part = f"Part of the gain is change that is already observed, up to {last}"
    if math.isnan(skill.crpss_beyond):
        yield Note(f"{part}; how much cannot be told.")
    elif skill.crpss_beyond >= skill.crpss:
        yield Note(f"None of the gain comes from adding the change observed up to {last}.")
    else:
        size = errors_beside(skill.crpss_beyond)
        text = f"{part}. Allowing for that, errors are {size} with equal weights"
        if is_shown_beyond(skill):
            yield Note(f"{text}.")
        else:
            yield Note(text + ", which could be chance" * (skill.crpss_beyond > 0) + ".", "warning")


def _across_generations(validation: Validation, method: str) -> Note:
    own = transfers_of(validation, method)
    if not own:
        return ONE_GENERATION
    shares = listed(
        f"{one.skill.coverage90:.0%} of {one.tested_on} when trained on {one.trained_on}"
        for one in own
    )
    text, doubts = f"Across generations, the range held {shares}", []
    if narrow := dict.fromkeys(x.tested_on for x in own if x.skill.coverage90 < OVERCONFIDENT):
        doubts.append(f"it is too narrow for {listed(narrow)}")
    weak = dict.fromkeys(one.tested_on for one in own if not one.skill.is_shown)
    if weak and method != Equal.name:
        doubts.append(f"no gain over equal weights is shown for {' or '.join(weak)}")
    return Note(f"{text}: {', and '.join(doubts)}.", "warning") if doubts else Note(f"{text}.")


def repeated(result: AnalysisResult, results: Sequence[AnalysisResult]) -> Iterator[Note]:
    """How the same constraint fares where the study fits it anew to another generation."""
    asked, ours = _constraint(result), _generations(result)
    for other in results if asked and ours else ():
        if not (theirs := _generations(other)) or theirs & ours or _constraint(other) != asked:
            continue
        outcome = other.main
        if skill := outcome.validation.skill.get(outcome.headlines[0].method):
            text = f"Fitted anew to {listed(sorted(theirs))}, the same constraint"
            size = f"errors are {errors_beside(skill.crpss)} with equal weights"
            if skill.is_shown:
                yield Note(f"{text} has skill: {size}.")
            else:
                luck = ", which could be chance" * (skill.crpss > 0)
                yield Note(f"{text} shows no skill: {size}{luck}.", "warning")


def _generations(result: AnalysisResult) -> set[str]:
    return {run.generation for run in result.variants[0].runs if run.status != "excluded"} - {""}


def _constraint(result: AnalysisResult) -> tuple[object, ...]:
    """What two analyses share if they are the same constraint. It is empty for any other kind."""
    if not isinstance(outcome := result.main, ConstraintOutcome):
        return ()
    own, asked = outcome.headlines[0], outcome.inputs.question
    observed = [one.label for one in asked.observed]
    if own.method == Equal.name or not observed:
        return ()
    target = own.name, asked.region, asked.season, asked.period, asked.baseline, asked.level
    return own.method, observed, target, own.scenario if asked.period else ""


def _on_the_real_record(validation: Validation, method: str) -> Iterator[Note]:
    hindcast = validation.hindcast
    if not hindcast or method == Equal.name:
        return
    for own in (one for one in hindcast.scores if one.estimate.method == method):
        text = "Given only the earlier part of the real record, its range"
        if not own.held:
            yield Note(f"{text} missed what was observed later.", "warning")
        elif own.crpss > 0 and hindcast.skill and hindcast.skill.is_shown:
            yield Note(f"{text} held what was observed later, and it beat equal weights.")
        else:
            doubt = "but it showed no gain over equal weights there"
            if own.crpss < 0:
                doubt = f"but its error was {errors_beside(own.crpss)} with equal weights"
            yield Note(f"{text} held what was observed later, {doubt}.", "warning")
