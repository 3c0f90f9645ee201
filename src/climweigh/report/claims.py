"""Whether a paper's conclusions recur, by the checks that the study states for them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import about
from climweigh.core.presentation import Cell, Claim
from climweigh.report import tables
from climweigh.report.wording import number


@dataclass(frozen=True)
class CheckedClaim:
    """A conclusion, and what our results say of it."""

    text: str
    recurs: bool
    grounds: str  #: our number beside what the claim needs, as a sentence
    analysis: str  #: the name of the one that holds that number
    caveat: str  #: on the inputs behind it


def check(claims: Iterable[Claim], results: Sequence[AnalysisResult]) -> list[CheckedClaim]:
    """Each claim with its verdict."""
    by_name, checked = {result.name: result for result in results}, []

    def value_of(cell: Cell) -> tuple[float, str]:
        row = tables.named_row(by_name[cell.analysis], cell, cell.table)
        return float(row[cell.column]), row["inputs"]

    for claim in claims:
        with about(f"The claim '{claim.text}'"):
            ours, caveat = value_of(claim.check)
            needs, recurs = [], True
            for side, bound in ("above", claim.above), ("below", claim.below):
                if bound is None:
                    continue
                limit = value_of(bound)[0] if isinstance(bound, Cell) else bound
                shown = (
                    f"{bound.label} ({number(limit)})" if isinstance(bound, Cell) else f"{limit:g}"
                )
                needs.append(f"{side} {shown}")
                recurs &= ours > limit if side == "above" else ours < limit
        label = claim.check.label
        grounds = f"{label[0].upper()}{label[1:]} is {number(ours)}"
        grounds += f", and the claim needs it {' and '.join(needs)}."
        checked.append(CheckedClaim(claim.text, recurs, grounds, claim.check.analysis, caveat))
    return checked
