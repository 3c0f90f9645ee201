"""How a method fared in the tests on withheld models, and so which range to use."""

from collections.abc import Iterator
from dataclasses import replace

from climweigh.constraint.outcome import (
    HindcastResult,
    Transfer,
    Validation,
)
from climweigh.figures.words import counted
from climweigh.methods.votes import Equal
from climweigh.report.records import beyond_the_observed
from climweigh.report.wording import (
    Note,
    score,
)
from climweigh.validation.scores import FEWEST_GROUPS, Skill, advice

OVERCONFIDENT = 0.85  # a 5-95% range that holds fewer truths than this


def verdict(skill: Skill) -> str:
    """A few words on one method's row of `skill.csv`."""
    words = ["skilful" if skill.is_shown else "no demonstrable skill"]
    words = [] if skill.method == Equal.name else words
    return ", ".join(words + ["overconfident"] * (skill.coverage90 < OVERCONFIDENT))


def transfers_of(validation: Validation, method: str) -> list[Transfer]:
    """A method's tests on another generation of models."""
    return [one for one in validation.transfers if one.skill.method == method]


def trust(validation: Validation, method: str, name: str) -> Iterator[Note]:
    """How one method, which is called `name`, fared in each test, or why it was not tested."""
    if method in validation.untested:
        yield Note(f"{name} could not be tested: {validation.untested[method]}.", "warning")
    if skill := validation.skill.get(method):
        if method != Equal.name:
            skill = replace(skill, method=name)
            yield _on_skill(skill)
            yield from beyond_the_observed(skill, validation.observed_to)
        held = f"The 5–95% range of {name} held {skill.coverage90:.0%} of the withheld truths"
        if skill.coverage90 < OVERCONFIDENT:
            yield Note(f"{held}, not 90%: it is overconfident.", "warning")
        else:
            yield Note(f"{held}.")
    if method in validation.skill:
        yield from _across_generations(validation, method, name)
    if validation.hindcast and method != Equal.name:
        yield from _hindcast_as_grounds(validation.hindcast, method, name)


def _across_generations(validation: Validation, method: str, name: str) -> Iterator[Note]:
    own = transfers_of(validation, method)
    if not own:
        yield Note(f"{name} was not tested on another generation of models.")
        return
    shares = " and ".join(
        f"{one.skill.coverage90:.0%} of the truths of {one.tested_on} when trained on "
        f"{one.trained_on}"
        for one in own
    )
    held = f"Across generations, the 5–95% range of {name} held {shares}"
    if min(one.skill.coverage90 for one in own) < OVERCONFIDENT:
        yield Note(f"{held}: it is overconfident about another generation.", "warning")
    else:
        yield Note(f"{held}.")
    if method != Equal.name and (weak := [one for one in own if not one.skill.is_shown]):
        scores = ", or when ".join(
            f"{one.direction} (CRPSS {score(one.skill.crpss)}; 5–95%: {crpss_range(one.skill)})"
            for one in weak
        )
        yield Note(f"{name} has no demonstrable skill when {scores}.", "warning")


def _hindcast_as_grounds(hindcast: HindcastResult, method: str, name: str) -> Iterator[Note]:
    """How a method fared in the hindcast. It earns trust only if it also beat equal weights."""
    own = next((one for one in hindcast.scores if one.estimate.method == method), None)
    if own is None:
        return
    text = f"In the hindcast, the 5–95% range of {name} "
    if not own.held:
        yield Note(f"{text}missed the observed value.", "warning")
        return
    text += "held the observed value"
    gain, skill = f"CRPSS {score(own.crpss)}", hindcast.skill
    among_models = _score_with_range(skill) if skill else "not known"
    if own.crpss > 0 and skill and skill.is_shown:
        yield Note(
            f"{text}, and it beat equal weights: {gain} on the real record, and {among_models} on "
            "withheld models."
        )
        return
    yield Note(
        f"{text}, but that is no ground for trust: it has no demonstrable skill against equal "
        f"weights there. The score is {gain} on the real record, and {among_models} on withheld "
        "models.",
        "warning",
    )


def crpss_range(skill: Skill) -> str:
    """The 5-95% range of a skill score."""
    return f"{score(skill.crpss_p05)} to {score(skill.crpss_p95)}"


def _score_with_range(skill: Skill) -> str:
    return f"{score(skill.crpss)} (5–95%: {crpss_range(skill)})"


def _on_skill(skill: Skill) -> Note:
    test = f"with each {skill.leave_out} withheld in turn, its CRPSS is {_score_with_range(skill)}"
    if skill.groups < FEWEST_GROUPS:
        test += f", from only {counted(skill.groups, 'independent test')}"
    if skill.is_shown:
        return Note(f"{skill.method} has skill: {test}.")
    remedy = "Prefer the unweighted range."
    if advice(skill) == "both":
        remedy = (
            f"It did better than equal weights, but {skill.groups} independent tests cannot rule "
            "out chance. Quote the unweighted range beside it."
        )
    return Note(f"{skill.method} has no demonstrable skill: {test}. {remedy}", "warning")
