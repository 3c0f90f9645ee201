"""The kinds of analysis that a study can hold."""

from climweigh.constraint import kinds as further
from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Analysis
from climweigh.sensitivity import kinds, simulator_kinds

KINDS: tuple[type[Analysis], ...] = (
    Constraint,
    *further.KINDS,
    *kinds.KINDS,
    *simulator_kinds.KINDS,
)
