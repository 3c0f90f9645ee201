"""The figures of each kind of analysis."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from climweigh.constraint.combined import CombinedOutcome
from climweigh.constraint.comparison import ComparisonOutcome
from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.constraint.spread import SpreadOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import join_notes
from climweigh.core.outcome import Outcome
from climweigh.figures import (
    calibration,
    confirmation,
    constraint,
    distributions,
    evidence,
    overview,
    priors,
    spread,
    variability,
)
from climweigh.figures.style import Drawing, Offer, stamp
from climweigh.sensitivity.budget import BudgetOutcome
from climweigh.sensitivity.calibration import CalibrationOutcome
from climweigh.sensitivity.confirmation import ConfirmationOutcome
from climweigh.sensitivity.correlogram import CorrelogramOutcome
from climweigh.sensitivity.priors_compared import PriorsOutcome
from climweigh.sensitivity.psi import PsiOutcome
from climweigh.sensitivity.synthesis import SynthesisOutcome
from climweigh.sensitivity.whole_series import SeriesOutcome

PAINTERS: dict[type[Outcome], Callable[[Any], Iterator[Offer]]] = {
    ConstraintOutcome: constraint.draw,
    ComparisonOutcome: distributions.comparison,
    SpreadOutcome: spread.draw,
    CombinedOutcome: evidence.combined,
    PsiOutcome: variability.psi,
    SeriesOutcome: variability.whole_series,
    CorrelogramOutcome: variability.correlogram,
    BudgetOutcome: evidence.energy_budget,
    SynthesisOutcome: evidence.synthesis,
    PriorsOutcome: priors.draw,
    CalibrationOutcome: calibration.draw,
    ConfirmationOutcome: confirmation.draw,
}


def offers_of(result: AnalysisResult) -> dict[str, Offer]:
    """Every figure that an analysis can give, by name. None is drawn yet."""
    return {offer.name: offer for offer in PAINTERS[type(result.main)](result)}


def offers_of_study(results: Sequence[AnalysisResult]) -> dict[str, Offer]:
    """The figures that set a study's analyses side by side."""
    return {offer.name: offer for offer in overview.offers(results)}


def with_caveats(
    drawing: Drawing, results: Iterable[AnalysisResult], where: str = "image"
) -> Drawing:
    """The drawing with the caveats on these analyses' inputs, in the `image` or the `caption`."""
    caveats = join_notes(
        *(one.caveat for result in results for one in (*result.main.estimates, result.variants[0]))
    )
    if caveats and where == "caption":
        return replace(drawing, caption=f"{drawing.caption} Inputs: {caveats}.")
    stamp(drawing.figure, caveats)
    return drawing
