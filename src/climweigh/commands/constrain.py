"""`climweigh constrain`: every method and its skill on one table, by the workflow's own code."""

import math
import sys
from dataclasses import replace
from pathlib import Path
from typing import cast

from climweigh.constraint.checks import MOST_RUNS
from climweigh.constraint.cross_validate import cross_validate
from climweigh.constraint.estimate import estimate
from climweigh.constraint.settings import Constraint
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.result import Result
from climweigh.core.types import Row
from climweigh.methods.registry import METHODS
from climweigh.report.tables import COLUMNS, number, to_csv
from climweigh.report.trust import SHARED_ERRORS, trust, verdict
from climweigh.sources.text.files import read_sheets
from climweigh.sources.text.numbers import BadCell, parse_numbers
from climweigh.study.data import read_data
from climweigh.study.load import load_study


def main(
    table: str,
    target: str,
    observed: list[str],
    method: list[str] | None,
    leave_out: str,
    csv: bool,
    lower: float | None = None,
    upper: float | None = None,
) -> None:
    """Print a row per method; notes go to standard error."""
    if not Path(table).exists():
        raise ClimweighError(f"There is no file {table}. Check the path.")
    length = min(map(len, read_sheets(Path(table)).values()))  # a text file is parsed only once
    if length > 2 * MOST_RUNS:
        raise ClimweighError(
            f"{table} has {length:,} rows, and the limit for one analysis is {MOST_RUNS:,} runs."
        )
    method = [name.lower() for name in method or METHODS]
    for name in set(method) - set(METHODS):
        raise ClimweighError(f"There is no method '{name}'. {suggest(name, METHODS)}")
    result = Result()
    values = _observed(observed, result)
    analysis = {
        "ensemble": table,
        "predictors": list(values),
        "target": target,
        "observed": values,
        "methods": method,
        "validation": {"leave_out": leave_out},
    }
    content = {
        "ensembles": {table: {"table": Path(table)}},
        "diagnostics": {
            target: {"statistic": "value", "variable": target, "bounds": (lower, upper)}
        },
        "analyses": {"constrain": analysis},
    }
    (variant,) = load_study(Path("arguments"), content).variants["constrain"]
    data = replace(read_data(variant), main=False)
    for step in (estimate, cross_validate):
        result.merge(step(cast(Constraint, variant.analysis), data), analysis=Path(table).stem)
    skill = {row["method"]: row for row in result.rows("skill")}
    rows = [row | skill.get(row["method"], {}) for row in result.rows("estimates")]
    columns = list(dict.fromkeys(COLUMNS["estimates"] + COLUMNS["skill"]))
    print(to_csv(rows, columns) if csv else _text(rows), end="", flush=True)
    print(*_notes(result), sep="\n", file=sys.stderr)


def _observed(arguments: list[str], result: Result) -> dict[str, Row]:
    values: dict[str, Row] = {}
    for argument in arguments:
        column, _, text = argument.rpartition("=")
        try:
            parts = [parse_numbers([part.strip()]).item() for part in text.split(":")]
        except BadCell:
            parts = []
        if not column or len(parts) not in (1, 2) or any(map(math.isnan, parts)):
            raise ClimweighError(
                f"--observed {argument} should read COL=VALUE:SD, as in psi=0.13:0.02."
            )
        if column in values:
            raise ClimweighError(f"--observed names '{column}' twice. Give it once.")
        value, sd = [*parts, 0.0][:2]
        if sd < 0:
            raise ClimweighError(f"--observed {argument}: a standard deviation cannot be negative.")
        if len(parts) == 1:
            result.note(f"'{column}' is taken as exact. Give its one-sigma error as {argument}:SD.")
        values[column] = {"value": value, "sd": sd}
    return values


def _text(rows: list[Row]) -> str:
    lines = [["method", "median", "17–83%", "5–95%", "CRPSS", "its 5–95%", "in 5–95%", ""]]
    for row in rows:
        ranges = [
            f"{number(row[a])} to {number(row[b])}" for a, b in (("p17", "p83"), ("p05", "p95"))
        ]
        tested = ["", "", "", "not tested"]
        if "crpss" in row:
            spread = f"{row['crpss_p05']:+z.2f} to {row['crpss_p95']:+z.2f}"
            tested = [f"{row['crpss']:+z.2f}", spread, f"{row['coverage90']:.0%}", verdict(row)]
        lines.append([row["method"], number(row["p50"]), *ranges, *tested])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    table = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    return "\n".join([f"{rows[0]['quantity']} from {rows[0]['n_models']} models", *table, ""])


def _notes(result: Result) -> list[str]:
    (headline,) = result.rows("estimates", headline=True)
    notes = [note["text"] for note in trust(result, headline["method"]) + result.rows("notes")]
    evidence = {row["quantity"]: row["value"] for row in result.rows("evidence", method="")}
    notes += [
        f"{name} = {value:.2f} (p = {evidence['p' + name[1:]]:.2g})."
        for name, value in evidence.items()
        if name.startswith("r(") and name.endswith("across families")
    ]
    notes += [f"No estimate by {r['method']}: {r['reason']}." for r in result.rows("unsuitable")]
    estimated = {row["method"] for row in result.rows("estimates", headline=False)}
    notes += [
        f"{row['method']} could not be tested: {row['reason']}."
        for row in result.rows("untested")
        if row["method"] in estimated
    ]
    notes += [
        f"{row['model']} {row['member']}".strip() + f" is excluded: {row['reason']}."
        for row in result.rows("runs", status="excluded")
    ]
    return [*notes, SHARED_ERRORS]
