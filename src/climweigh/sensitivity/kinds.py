"""The kinds of analysis that estimate sensitivity from a few observed numbers or a series."""

from climweigh.core.analysis import Analysis
from climweigh.sensitivity.budget.settings import Budget
from climweigh.sensitivity.synthesis.settings import Synthesis
from climweigh.sensitivity.variability.settings import PsiAnalysis, SeriesAnalysis

KINDS: tuple[type[Analysis], ...] = (PsiAnalysis, SeriesAnalysis, Budget, Synthesis)
