"""The figures of each kind of analysis."""

from collections.abc import Callable, Iterator
from typing import Any

from climweigh.constraint.combined import CombinedOutcome
from climweigh.constraint.comparison import ComparisonOutcome
from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.constraint.spread import SpreadOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.core.errors import join_notes
from climweigh.core.outcome import Outcome
from climweigh.figures import constraint, distributions, evidence, simulators, spread
from climweigh.figures.style import Drawing, stamp
from climweigh.sensitivity.budget import BudgetOutcome
from climweigh.sensitivity.calibration import CalibrationOutcome
from climweigh.sensitivity.confirmation import ConfirmationOutcome
from climweigh.sensitivity.priors_compared import PriorsOutcome
from climweigh.sensitivity.psi import PsiOutcome
from climweigh.sensitivity.synthesis import SynthesisOutcome
from climweigh.sensitivity.whole_series import SeriesOutcome

PAINTERS: dict[type[Outcome], Callable[[Any], Iterator[Drawing]]] = {
    ConstraintOutcome: constraint.draw,
    ComparisonOutcome: distributions.comparison,
    SpreadOutcome: spread.draw,
    CombinedOutcome: evidence.combined,
    PsiOutcome: evidence.variability_psi,
    SeriesOutcome: evidence.variability_series,
    BudgetOutcome: evidence.energy_budget,
    SynthesisOutcome: evidence.synthesis,
    PriorsOutcome: simulators.priors_compared,
    CalibrationOutcome: simulators.calibration,
    ConfirmationOutcome: simulators.confirmation,
}


def draw(result: AnalysisResult) -> Iterator[Drawing]:
    """Every figure of an analysis, one at a time. Call it within `style.styled`."""
    return _stamped(PAINTERS[type(result.main)](result), [result])


def draw_overview(results: list[AnalysisResult]) -> Iterator[Drawing]:
    """The figure of a whole study. Call it within `style.styled`."""
    return _stamped(distributions.overview(results), results)


def _stamped(drawings: Iterator[Drawing], results: list[AnalysisResult]) -> Iterator[Drawing]:
    caveats = join_notes(
        *(one.caveat for result in results for one in (*result.main.estimates, result.variants[0]))
    )
    for drawing in drawings:
        stamp(drawing.figure, caveats)
        yield drawing
