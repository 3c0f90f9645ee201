"""Published values beside ours."""

from collections.abc import Iterator

from climweigh.core.errors import ClimweighError, join_notes, some
from climweigh.core.result import Result
from climweigh.core.types import Row


def compare_published(analyses: dict[str, Row], results: Result) -> Iterator[Row]:
    """The rows of `published.csv`, from each analysis's settings."""
    for analysis, settings in analyses.items():
        for entry in settings["published"]:
            for column, published in entry["values"].items():
                row = _our_row(results, analysis, entry, column)
                name = [entry["variant"], row["method"], row["quantity"], column]
                tolerance, ours = entry["tolerance"], row.get(column)
                close = ours is not None and abs(ours - published) <= (tolerance or 0) + 1e-12
                yield {
                    "analysis": analysis,
                    "quantity": ", ".join(part for part in name if part not in ("", "value")),
                    "published": published,
                    "ours": ours,
                    "tolerance": tolerance,
                    "agrees": None if tolerance is None else close,
                    "inputs": join_notes(entry["inputs"], row.get("inputs", "")),
                    "source": entry["source"],
                }


def _our_row(results: Result, analysis: str, entry: Row, column: str) -> Row:
    table = "evidence" if column == "value" else "estimates"
    named = {key: entry[key] for key in ("method", "quantity") if entry[key]}
    rows = results.rows(table, analysis=analysis, variant=entry["variant"], **named)
    if not rows:
        have = results.rows(table, analysis=analysis)
        names = dict.fromkeys(f"{row['method']} {row['quantity']}".strip() for row in have)
        raise ClimweighError(
            f"Analysis '{analysis}': a `published` entry asks for {named}, variant "
            f"'{entry['variant']}', but {table}.csv has no such row. It has: {some(names, 12)}."
        )
    leading = {row["method"] for row in results.rows(table, analysis=analysis, headline=True)}
    return next((row for row in rows if row["method"] in leading), rows[0])
