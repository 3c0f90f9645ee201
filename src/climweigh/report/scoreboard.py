"""A study's published values, counted by how ours stand beside them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from climweigh.core.types import Row
from climweigh.report.labels import in_words
from climweigh.report.wording import number

#: Every status, and what it means.
MEANINGS = {
    "reproduced": "within the tolerance",
    "differs": "outside the tolerance",
    "fitted": "matches, but an input was fitted to it",
    "unchecked input": "matches, but rests on an input with a caveat",
    "other data": "need not match, and is shown for context",
}


@dataclass(frozen=True)
class Scoreboard:
    """Rows of `published.csv`, whose numbers may be text, with words for their keys."""

    rows: list[Row]
    titles: Mapping[str, str]  #: of the analyses
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  #: by analysis and key

    @classmethod
    def of(
        cls, rows: Iterable[Row], titles: Mapping[str, str], labels: Mapping[str, Mapping[str, str]]
    ) -> "Scoreboard":
        """Build a scoreboard from rows of `published.csv`.

        Results that version 0.1 stored have no `status`, so it is inferred from other columns.
        """
        return cls(
            [{**row, "status": row.get("status") or _status(row)} for row in rows], titles, labels
        )

    @property
    def counts(self) -> dict[str, int]:
        """How many values have each status."""
        return {status: sum(row["status"] == status for row in self.rows) for status in MEANINGS}

    def table(self, status: str = "") -> list[Row]:
        """The values of one status, or all, for reading."""
        has_several = len(self.titles) != 1
        return [
            {
                "Analysis": (self.titles.get(row["analysis"]) or row["analysis"]) * has_several,
                "Quantity": in_words(row["quantity"], self.labels.get(row["analysis"], {})),
                "Published": _as_given(row["published"]),
                "Ours": _ours(row),
                "Tolerance": _as_given(row["tolerance"]),
                **({} if status else {"Status": row["status"]}),
                "Source": row["source"] + (f" (inputs: {row['inputs']})" if row["inputs"] else ""),
            }
            for row in self.rows
            if status in ("", row["status"])
        ]


def _ours(row: Row) -> str:
    """Our value, with more digits if a miss would otherwise be rounded into the tolerance."""
    ours, published, tolerance = (_float(row[key]) for key in ("ours", "published", "tolerance"))
    for digits in range(3, 10):
        is_hidden = abs(float(f"{ours:.{digits}g}") - published) <= tolerance + 1e-12
        if row["status"] != "differs" or not is_hidden:
            break
    return number(ours, digits)


def _status(row: Row) -> str:
    if row["agrees"] == "True":
        return "unchecked input" if row["inputs"] else "reproduced"
    return "differs" if row["agrees"] == "False" else "other data"


def _float(value: float | str | None) -> float:
    return math.nan if value is None or value == "" else float(value)


def _as_given(value: float | str | None) -> str:
    return "" if math.isnan(given := _float(value)) else f"{given:g}".replace("-", "−")
