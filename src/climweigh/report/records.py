"""The observed records in words: what was read, and how much of the skill is already observed."""

import math
from collections.abc import Iterator

from climweigh.constraint.blending import BLENDING_RANGE
from climweigh.core.ensemble import spans
from climweigh.core.errors import some
from climweigh.report.wording import UNCHECKED, Note, note, score
from climweigh.validation.findings import RecordsRead
from climweigh.validation.scores import FEWEST_GROUPS, Skill


def is_shown_beyond(skill: Skill) -> bool:
    """Whether the skill beyond the change that is already observed is more than chance."""
    return skill.crpss_beyond_p05 > 0 and skill.groups >= FEWEST_GROUPS


def beyond_the_observed(skill: Skill, last: int | None) -> Iterator[Note]:
    """What is left of a method's skill without the change that is observed up to `last`."""
    if last is None or skill.crpss <= 0:
        return
    part = f"Part of that score is change that is already observed, up to {last}"
    against = f"CRPSS {score(skill.crpss_beyond)} against the observed change plus equal weights"
    if math.isnan(skill.crpss_beyond):
        yield Note(f"{part}. How much cannot be told, since the target has no yearly series here.")
    elif skill.crpss_beyond >= skill.crpss:
        yield Note(f"What is already observed, up to {last}, would not give that score by itself.")
    elif is_shown_beyond(skill):
        yield Note(
            f"{part}. Beyond that, {skill.method} still makes the errors "
            f"{skill.crpss_beyond:.0%} smaller ({against})."
        )
    else:
        text = f"{part}. Beyond that, {skill.method} has no demonstrable skill ({against})."
        yield Note(text, "warning")


@note.register
def _(found: RecordsRead) -> Note:
    what = "global annual temperature" if found.is_global else "the target's own temperature"
    text = f"The record is {what} in {spans(found.years)}, from {some(found.products)}."
    if found.is_blended:
        text += (
            f" Its changes are taken to be uncertain by {BLENDING_RANGE:.0%} (IPCC AR6's figure, "
            f"{UNCHECKED}, and read as a 5–95% range), since it blends air and sea temperature and "
            "the models give air temperature."
        )
    if not found.has_error:
        text += (
            " It has no stated error, so its own measurement error is not counted: list several "
            "products, or state `record: {error: ...}`."
        )
    if not found.scenario:
        text += (
            " No scenario's forcing shapes the prior, which costs some skill: name one with "
            "`record: {forcing: ...}` if the runs follow it."
        )
    observed, count = found.regions
    if observed:
        whose = "The target's own record"
        if count > 1:
            whose = f"The own record of {observed} of the {count} regions"
        text += (
            f" {whose} in {spans(found.regional_years)}, from {some(found.regional_products)}, is "
            "read too."
        )
    return Note(text)
