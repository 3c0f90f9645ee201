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
from climweigh.core.outcome import Estimate, Finding, Outcome, SteppedAside
from climweigh.core.types import Row
from climweigh.figures.words import and_units, fixed

UNCHECKED = "from a language model's memory, unchecked"
ABSURD = -9  # a skill score below this, for errors over ten times as large, is put in words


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
    return text.removesuffix(".").replace("inf", "∞").replace("-", "−")


def stated(estimate: Estimate, value: float) -> str:
    """A value of an estimate's quantity for reading. One beyond the record's end is put in words.

    >>> free = Estimate(method="equal", quantity="free", units="year", censored_at=2100)
    >>> [stated(free, x) for x in (2043.6, math.inf, math.nan)]
    ['2044', 'after 2100', 'none']
    """
    if not estimate.has_end or math.isfinite(value):
        return number(value)
    beyond = f"{'after' if estimate.is_date else 'above'} {estimate.censored_at:g}"
    return "none" if math.isnan(value) else beyond


def span(estimate: Estimate, low: str = "p05", high: str = "p95") -> str:
    """The range between two of an estimate's percentiles."""
    start, end = getattr(estimate, low), getattr(estimate, high)
    if estimate.has_end and math.isinf(start):
        return stated(estimate, start)
    return f"{stated(estimate, start)} to {stated(estimate, end)}"


def chance(probability: float) -> str:
    """A probability in percent, which is rounded neither to impossible nor to certain.

    >>> [chance(x) for x in (0, 0.001, 0.706, 0.999, 1)]
    ['0%', '<1%', '71%', '>99%', '100%']
    """
    if 1e-12 < probability < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= probability < 1 - 1e-12 else f"{probability:.0%}"


def rounded(estimate: Estimate, value: float) -> str:
    """A value with as many decimals as the estimate's uncertainty warrants.

    The last digit is between a tenth and a hundredth of the 5-95% range. If a long tail would so
    leave the median fewer than two digits, it keeps those that the 17-83% range warrants.

    >>> wide = Estimate(method="equal", quantity="ecs", units="K", p05=1.9, p95=4.6)
    >>> narrow = Estimate(method="equal", quantity="r", units="", p05=0.31, p95=0.37)
    >>> rounded(wide, 3.1416), rounded(narrow, 0.34567), rounded(wide, math.inf)
    ('3.1', '0.346', 'no limit')
    """
    if estimate.has_end and not math.isfinite(value):
        return stated(estimate, value)
    if math.isinf(value):
        return "no limit"
    whole, inner = estimate.p95 - estimate.p05, 3 * (estimate.p83 - estimate.p17)
    widths = whole, max(inner, abs(estimate.p50)) if math.isfinite(whole) else inner
    width = min((one for one in widths if 0 < one < math.inf), default=0)
    if estimate.is_date:
        return f"{value:.0f}"
    if math.isnan(value) or not 1e-4 < width < 1e6:
        return number(value)
    decimals = 1 - math.floor(math.log10(width))
    return fixed(round(value, decimals), max(decimals, 0))


def with_units(estimate: Estimate, value: float) -> str:
    """A `rounded` value and its units."""
    return and_units(rounded(estimate, value), estimate.shown_units if math.isfinite(value) else "")


def rounded_span(estimate: Estimate) -> str:
    """The `rounded` 5-95% range, and its units."""
    if estimate.has_end and math.isinf(estimate.p05):
        return stated(estimate, estimate.p05)
    if estimate.p95 == math.inf and not estimate.has_end:
        return f"{with_units(estimate, estimate.p05)} and up, with no limit"
    return f"{rounded(estimate, estimate.p05)} to {with_units(estimate, estimate.p95)}"


def score(crpss: float) -> str:
    """A skill score as text. A huge negative one, from a near-perfect baseline, is put in words.

    >>> score(0.371), score(-1496.2)
    ('+0.37', 'far below 0')
    """
    return "far below 0" if crpss < ABSURD else f"{crpss:+z.2f}"


def errors_beside(crpss: float) -> str:
    """How a method's errors compare with a baseline's.

    >>> [errors_beside(x) for x in (0.37, 0.001, -0.2, -1496)]
    ['37% smaller than', 'about the same as', '20% larger than', 'more than twice as large as']
    """
    if crpss < -1:
        return "more than twice as large as"
    if not abs(crpss) >= 0.005:
        return "about the same as"
    return f"{chance(abs(crpss))} {'smaller' if crpss > 0 else 'larger'} than"


def weights_of(method: str) -> str:
    """What a method's weights are called, given its key or its title."""
    return method if method.endswith("weights") else f"{method} weights"
