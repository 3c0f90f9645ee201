"""Importing this module does what both Snakemake's process and nearly every job would do first.

That is to load all settings, and to build the validators of the usual ones. Each takes several
milliseconds, and is otherwise built where it is first used.
"""

import climweigh.steps.tasks  # noqa: F401
from climweigh.constraint.settings import Constraint
from climweigh.diagnostics.settings import Mean, Trend
from climweigh.sources.selection import Selection
from climweigh.sources.settings import Archive, Collection

for usual in (Selection, Mean, Trend, Archive, Collection, Constraint):
    usual.model_rebuild()
