"""A study's published values, counted by how ours stand beside them."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from climweigh.core.types import Row
from climweigh.figures.names import method_name, variant_name
from climweigh.report.wording import number

#: Every status, and what it means.
MEANINGS = {
    "reproduced": "within the tolerance",
    "differs": "outside the tolerance",
    "fitted": "matches, but an input was fitted to it",
    "unchecked input": "matches, but rests on an input with a caveat",
    "other data": "need not match, and is shown for context",
}
COLUMN_NAMES = {"p50": "median", "sd": "SD"}


@dataclass(frozen=True)
class Scoreboard:
    """Rows of `published.csv`, whose numbers may be text, and the titles of their analyses."""

    rows: list[Row]
    titles: Mapping[str, str]

    @classmethod
    def of(cls, rows: Iterable[Row], titles: Mapping[str, str]) -> "Scoreboard":
        """Version 0.1 wrote no `status`. There it follows from `agrees` and the caveat."""
        return cls([{**row, "status": row.get("status") or _status(row)} for row in rows], titles)

    @property
    def counts(self) -> dict[str, int]:
        """How many values have each status."""
        return {status: sum(row["status"] == status for row in self.rows) for status in MEANINGS}

    def table(self, status: str = "") -> list[Row]:
        """The values of one status, or all, for reading."""
        return [
            {
                "Analysis": self.titles.get(row["analysis"]) or row["analysis"],
                "Quantity": ", ".join(map(_in_words, row["quantity"].split(", "))),
                "Published": _as_given(row["published"]),
                "Ours": number(_float(row["ours"])),
                "Tolerance": _as_given(row["tolerance"]),
                **({} if status else {"Status": row["status"]}),
                "Source": row["source"] + (f" (inputs: {row['inputs']})" if row["inputs"] else ""),
            }
            for row in self.rows
            if status in ("", row["status"])
        ]


def _status(row: Row) -> str:
    if row["agrees"] == "True":
        return "unchecked input" if row["inputs"] else "reproduced"
    return "differs" if row["agrees"] == "False" else "other data"


def _in_words(part: str) -> str:
    if part not in COLUMN_NAMES and re.fullmatch(r"p\d\d", part):
        return f"{int(part[1:])}% point"
    return COLUMN_NAMES.get(part) or (variant_name(part) if "=" in part else method_name(part))


def _float(value: float | str | None) -> float:
    return math.nan if value is None or value == "" else float(value)


def _as_given(value: float | str | None) -> str:
    return "" if math.isnan(given := _float(value)) else f"{given:g}".replace("-", "−")
