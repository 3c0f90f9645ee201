"""The kinds of analysis that a study can hold."""

from climweigh.constraint.combine_settings import Combined
from climweigh.constraint.compare_settings import Comparison
from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Analysis
from climweigh.sensitivity.budget.settings import Budget
from climweigh.sensitivity.calibration.settings import Calibration
from climweigh.sensitivity.confirmation.settings import Confirmation
from climweigh.sensitivity.objective.settings import PriorsCompared
from climweigh.sensitivity.synthesis.settings import Synthesis
from climweigh.sensitivity.variability.settings import PsiAnalysis, SeriesAnalysis

KINDS: tuple[type[Analysis], ...] = (
    Constraint,
    Combined,
    Comparison,
    PsiAnalysis,
    SeriesAnalysis,
    Budget,
    Synthesis,
    PriorsCompared,
    Calibration,
    Confirmation,
)
