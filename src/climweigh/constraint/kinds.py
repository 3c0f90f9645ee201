"""Further kinds of analysis of an ensemble."""

from climweigh.core.analysis import Analysis

KINDS: tuple[type[Analysis], ...] = ()
