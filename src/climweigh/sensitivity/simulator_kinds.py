"""The kinds of analysis that calibrate or confirm a simulator."""

from climweigh.core.analysis import Analysis
from climweigh.sensitivity.calibration.settings import Calibration
from climweigh.sensitivity.confirmation.settings import Confirmation
from climweigh.sensitivity.objective.settings import PriorsCompared

KINDS: tuple[type[Analysis], ...] = (PriorsCompared, Calibration, Confirmation)
