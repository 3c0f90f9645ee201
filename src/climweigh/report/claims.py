"""Whether a paper's conclusions recur, and what a study found, by the numbers that it names."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import about
from climweigh.core.presentation import PLACEHOLDER, Cell, Claim, Lead
from climweigh.figures.words import capital
from climweigh.report import tables
from climweigh.report.wording import number


@dataclass(frozen=True)
class CheckedClaim:
    """A conclusion, and what our results say of it."""

    text: str
    recurs: bool
    grounds: str  #: our number beside what the claim needs, as a sentence
    analysis: str  #: the name of the analysis that gives our number
    caveat: str  #: on the inputs behind it


def check(claims: Iterable[Claim], results: Sequence[AnalysisResult]) -> list[CheckedClaim]:
    """Each claim with its verdict."""
    checked = []
    for claim in claims:
        with about(f"The claim '{claim.text}'"):
            ours, caveat = _value(claim.check, results)
            needs, recurs = [], True
            for side, bound in ("above", claim.above), ("below", claim.below):
                if bound is None:
                    continue
                limit = _value(bound, results)[0] if isinstance(bound, Cell) else bound
                shown = (
                    f"{bound.label} ({number(limit)})" if isinstance(bound, Cell) else f"{limit:g}"
                )
                needs.append(f"{side} {shown}")
                recurs &= ours > limit if side == "above" else ours < limit
        grounds = f"{capital(claim.check.label)} is {number(ours)}"
        grounds += f", and the claim needs it {' and '.join(needs)}."
        checked.append(CheckedClaim(claim.text, recurs, grounds, claim.check.analysis, caveat))
    return checked


def finding(lead: Lead, results: Sequence[AnalysisResult]) -> str:
    """The study's finding, with its numbers filled in. Skill and coverage are percentages."""
    shown = {}
    for cell in lead.numbers:
        with about(f"The number '{cell.label}' of `lead`"):
            value = _value(cell, results)[0]
        text = f"{value:z.0%}" if cell.table == "skill" else number(value, 2 + (abs(value) >= 10))
        shown[cell.label] = text.replace("-", "−")
    return PLACEHOLDER.sub(lambda found: shown[found[1]], lead.finding)


def _value(cell: Cell, results: Sequence[AnalysisResult]) -> tuple[float, str]:
    """The number, and the caveat on its inputs."""
    result = next(one for one in results if one.name == cell.analysis)
    row = tables.named_row(result, cell, cell.table)
    return float(row[cell.column]), row["inputs"]
