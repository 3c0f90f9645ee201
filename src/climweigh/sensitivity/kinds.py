"""The kinds of analysis that estimate sensitivity from a few observed numbers or a series."""

from climweigh.core.analysis import Analysis

KINDS: tuple[type[Analysis], ...] = ()
