"""The pieces that a report is written in, and the two functions that each kind of analysis extends.

`note` puts one finding in a sentence, and `narrate` says whatever else an analysis has to say.
`report.constraint` and `report.sensitivity` register theirs.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Literal

from climweigh.core.analysis import AnalysisResult
from climweigh.core.outcome import Finding, Outcome, SteppedAside
from climweigh.core.types import Row


@dataclass(frozen=True)
class Note:
    """One thing that a reader should know, in a sentence or two."""

    text: str
    level: Literal["info", "warning"] = "info"
    method: str = ""  #: empty if it bears on every method


@dataclass(frozen=True)
class Section:
    """A part of an analysis's page: a paragraph, and a table whose keys are its headers."""

    title: str
    text: str = ""
    table: Sequence[Row] = ()


@singledispatch
def note(finding: Finding) -> Note | None:
    """A finding in words, or None if it needs none."""
    return Note(str(finding))


@note.register
def _(finding: SteppedAside) -> Note:
    what = f" of {finding.quantity}" if finding.quantity else ""
    return Note(f"No estimate{what} by {finding.method}: {finding.reason}.")


@singledispatch
def narrate(outcome: Outcome, result: AnalysisResult) -> Iterator[Note | Section]:
    """What an analysis has to say beyond its tables and findings. `outcome` is `result.main`."""
    yield from ()


def number(value: float | None, digits: int = 3) -> str:
    """A value for reading.

    >>> [number(x) for x in (2.0, -0.01234, 1234.5, math.inf, math.nan)]
    ['2.00', '−0.0123', '1234', '∞', '']
    """
    if value is None or math.isnan(value):
        return ""
    whole = 100 <= abs(value) < 1e6  # absolute temperatures keep a decimal
    text = f"{value:.{int(abs(value) < 1000)}f}" if whole else f"{value:#.{digits}g}"
    return text.replace("inf", "∞").replace("-", "−")
