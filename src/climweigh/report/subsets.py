"""Weights to take away, and chosen runs, in words."""

from collections.abc import Iterator

import xarray as xr

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.core.errors import some
from climweigh.core.types import Row
from climweigh.figures.words import in_brackets
from climweigh.report.wording import Note, Section, note, number, score, stated, weights_of
from climweigh.validation.findings import Match, Screened, SubsetChosen

POOR_MATCH = 0.25  # of the SD that is wanted: a mean or an SD that is further off draws a warning


@note.register
def _(found: Match) -> Note:
    goal = "the stated range" if found.stated else "the headline"
    text = (
        f"The {weights_of(found.method)} give the target a mean of {number(found.mean)} and an "
        f"SD of {number(found.sd)}, where {goal} has {number(found.wanted_mean)} and "
        f"{number(found.wanted_sd)}. They amount to {found.effective_size:.1f} models of equal "
        "weight."
    )
    off = max(abs(found.mean - found.wanted_mean), abs(found.sd - found.wanted_sd))
    if off > POOR_MATCH * found.wanted_sd:
        return Note(
            f"{text} That is a poor match: weights cannot reach beyond the models.", "warning"
        )
    return Note(text)


@note.register
def _(found: SubsetChosen) -> Note:
    count = len(found.runs)
    text = f"The choice ({found.method}) is {', '.join(one.run for one in found.runs)}. "
    if count > 1:
        text += (
            f"{count} runs cannot span the whole range: that of {count} random ones holds "
            f"{(count - 1) / (count + 1):.0%} of outcomes"
        )
    else:
        text += "One run has no range"
    if found.outside:
        below, above = found.outside
        text += f", and {below:.0%} of the weight lies below this choice and {above:.0%} above"
    if found.lacking:
        text += f". {found.lacking} of the runs lack a target in `also`, and could not be chosen"
    return Note(f"{text}.")


@note.register
def _(found: Screened) -> Note:
    low, high = found.range
    text = f"The screen keeps the {found.kept} models whose '{found.name}' is {low:g} to {high:g}"
    return Note(f"{text}, and drops {some(found.dropped)}." if found.dropped else f"{text}: all.")


def subset_sections(outcome: ConstraintOutcome) -> Iterator[Section]:
    """Each chosen subset with its nearest alternatives, and the skill of other sizes."""
    headline = outcome.headlines[0]
    units = in_brackets(headline.shown_units)
    for found in (one for one in outcome.findings if isinstance(one, SubsetChosen)):
        search = "the best of all that are allowed"
        if not found.is_exact:
            search = "the best that swapping runs could find, as there are too many to try all"
        table: list[Row] = [
            {
                "Run": one.run,
                "Family": one.family,
                f"{headline.name}{units}": stated(headline, one.value),
                "Nearest alternative": one.alternative or "none",
                "It would add": f"{one.extra_cost:.2g}" if one.alternative else "",
            }
            for one in sorted(found.runs, key=lambda one: one.value)
        ]
        text = (
            f"This subset has a cost of {number(found.cost)}, which is {search}. If a run is not "
            "available to you, its alternative adds the least to that cost."
        )
        yield Section(f"The runs that {found.method} chooses", text, table)
    for method, curve in outcome.validation.by_size.items():
        text = (
            f"The perfect-model test of {method} at each size, against all models with equal "
            "weights. A subset's 5–95% range is too narrow, and the more so the fewer runs it has."
        )
        yield Section("How many runs are enough?", text, list(_by_size(curve)))


def _by_size(curve: xr.Dataset) -> Iterator[Row]:
    for one in (curve.sel(size=size) for size in curve["size"].values):
        yield {
            "Runs": str(one["size"].item()),
            "CRPSS": score(one.crpss.item()),
            "its 5–95%": f"{score(one.crpss_p05.item())} to {score(one.crpss_p95.item())}",
            "In 5–95%": f"{one.coverage90.item():.0%}",
        }
