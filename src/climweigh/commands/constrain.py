"""`climweigh constrain`: every method and its skill on one table."""

import math
import re
import sys
from pathlib import Path
from typing import Any

from climweigh.constraint.case import MOST_RUNS
from climweigh.core.analysis import AnalysisResult
from climweigh.core.distribution import Bounds
from climweigh.core.errors import ClimweighError, suggest
from climweigh.diagnostics.settings import Value
from climweigh.methods.registry import METHODS
from climweigh.report import tables
from climweigh.sources.settings import RunTable
from climweigh.sources.text.files import read_sheets
from climweigh.sources.text.numbers import BadCell, parse_numbers
from climweigh.study.constrain import constrain, stand_alone


def main(
    table: str,
    target: str,
    observed: list[str],
    method: list[str] | None,
    leave_out: str,
    csv: bool,
    lower: float | None = None,
    upper: float | None = None,
    setting: list[str] | None = None,
    also: list[str] | None = None,
    weights: bool = False,
) -> None:
    """Print a row per method; notes go to standard error."""
    if not Path(table).exists():
        raise ClimweighError(f"There is no file {table}. Check the path.")
    length = min(map(len, read_sheets(Path(table)).values()))  # a text file is parsed only once
    if length > 2 * MOST_RUNS:
        raise ClimweighError(
            f"{table} has {length:,} rows, and the limit for one analysis is {MOST_RUNS:,} runs."
        )
    values = _observed(observed)
    methods = _methods(method, setting or [], has_predictors=bool(values))
    if not (values or stand_alone(methods)):
        raise ClimweighError(
            "There is no predictor. Give one with --observed COL=VALUE:SD, or state a range of the "
            "target with --set matched.range=LOW,HIGH."
        )
    out = constrain(
        RunTable(table=Path(table)),
        target=target,
        observed=values,
        methods=methods,
        leave_out=leave_out,
        bounds=_bounds(target, lower, upper),
        name=Path(table).stem,
        detailed=False,
        also=also or [],
    )
    if weights:
        print(
            tables.to_csv(tables.rows("weights", out.result), tables.COLUMNS["weights"]),
            end="",
            flush=True,
        )
    else:
        print(_csv(out.result) if csv else f"{out.chapter.summary_text()}\n", end="", flush=True)
    exact = [
        f"'{column}' is taken as exact. Give its one-sigma error as {column}={parts[0]:g}:SD."
        for column, parts in values.items()
        if len(parts) == 1
    ]
    headline = f"The headline method is {out.result.main.headlines[0].method}."
    print(headline, *exact, *out.notes, sep="\n", file=sys.stderr)


def _methods(
    names: list[str] | None, settings: list[str], *, has_predictors: bool
) -> dict[str, dict[str, Any]]:
    """The methods by name, with their settings. Giving a method a setting asks for it too."""
    default = [
        name
        for name, one in METHODS.items()
        if has_predictors and one.runs_by_default and not one.reads_record
    ]
    methods: dict[str, dict[str, Any]] = {name.lower(): {} for name in names or default}
    for argument in settings:
        if not (parts := re.fullmatch(r"(\w+)\.(\w+)=(.+)", argument)):
            raise ClimweighError(
                f"--set {argument} should read METHOD.KEY=VALUE, as in subset.size=3."
            )
        name, key, text = parts.groups()
        values = text.strip("[]").split(",")
        methods.setdefault(name.lower(), {})[key] = (
            [one.strip() for one in values] if values[1:] else values[0]
        )
    if unknown := set(methods) - set(METHODS):
        raise ClimweighError(
            f"There is no method '{min(unknown)}'. {suggest(min(unknown), METHODS)}"
        )
    return methods


def _bounds(target: str, lower: float | None, upper: float | None) -> Bounds:
    """Each side as it is given, or else the column's default. An infinite bound is none."""
    lower = Value(variable=target).limits[0] if lower is None else lower
    return None if lower == -math.inf else lower, None if upper == math.inf else upper


def _csv(result: AnalysisResult) -> str:
    """Each method's estimate and its skill in one row."""
    skill = {row["method"]: row for row in tables.rows("skill", result)}
    main = result.main.headlines[0].quantity
    rows = [
        row | (skill.get(row["method"], {}) if row["quantity"] == main else {})
        for row in tables.rows("estimates", result)
    ]
    columns = dict.fromkeys(tables.COLUMNS["estimates"] + tables.COLUMNS["skill"])
    return tables.to_csv(rows, [one for one in columns if one != "crpss_beyond"])  # it needs years


def _observed(arguments: list[str]) -> dict[str, list[float]]:
    """By column: the observed value, and its error if that is given."""
    values: dict[str, list[float]] = {}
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
        if any(sd < 0 for sd in parts[1:]):
            raise ClimweighError(f"--observed {argument}: a standard deviation cannot be negative.")
        values[column] = parts
    return values
