"""The result tables as CSV, and their numbers as text."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

from climweigh.core.types import Row

_COLUMNS = {
    "estimates": "analysis variant method quantity kind units mean sd p05 p17 p50 p83 p95 n_models "
    "inputs",
    "skill": "analysis variant method leave_out crps crpss crpss_p05 crpss_p95 coverage66 "
    "coverage90 width90 correlation inputs",
    "weights": "analysis variant method model member family weight model_weight",
    "diagnostics": "analysis variant dataset diagnostic model member value units window_sd "
    "undefined_windows",
    "evidence": "analysis variant method quantity kind value inputs",
    "runs": "analysis variant dataset model member institution family generation status reason",
    "published": "analysis quantity published ours tolerance agrees inputs source",
}
COLUMNS = {table: columns.split() for table, columns in _COLUMNS.items()}


def to_csv(rows: Iterable[Row], columns: Sequence[str]) -> str:
    """The rows under a header. What is missing or not a number is left empty."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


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


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.10g}"
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return value
