"""The kinds of analysis that calibrate or confirm a simulator."""

from climweigh.core.analysis import Analysis

KINDS: tuple[type[Analysis], ...] = ()
