"""`climweigh diagnose`: each diagnostic that is one number, for every run and observed product."""

import math
import sys
from csv import writer

from climweigh.core.errors import ClimweighError, about, some
from climweigh.core.names import run_label
from climweigh.study.study import Study
from climweigh.study.survey import RunValue, run_values

COLUMNS = ("dataset", "diagnostic", "model", "member", "value", "units", "status")


def main(study: str, csv: bool) -> None:
    """Print the values. What could not be computed is told on standard error."""
    loaded = Study.load(study, to_run=False)
    with about(str(loaded.path)):
        values, lacking = run_values(loaded)
        notes = [f"no data set gives '{name}': {reason}" for name, reason in lacking.items()]
        if not values:
            remedy = (
                "It needs `ensembles` or `observations`, and a diagnostic such as a mean or a "
                "trend. Series and those with `cells: true` are not printed."
            )
            raise ClimweighError(notes[0] if notes else f"there is no number to print. {remedy}")
    if csv:
        writer(sys.stdout, lineterminator="\n").writerows(
            [COLUMNS, *(_row(one, "") for one in values)]
        )
        notes += _exclusions(values)
    else:
        rows = [(*COLUMNS, "reason"), *((*_row(one, ".6g"), one.run.reason) for one in values)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            print("  ".join(map(str.ljust, row, widths)).rstrip())
    for note in notes:
        print(f"note: {note}", file=sys.stderr)


def _row(one: RunValue, digits: str) -> tuple[str, ...]:
    run, value = one.run, "" if one.value is None else format(one.value, digits)
    if digits and one.value == math.inf:
        value = f">{one.censored_at}"
    return run.dataset, one.diagnostic, run.model, run.member, value, one.units, run.status


def _exclusions(values: list[RunValue]) -> list[str]:
    """One note for each reason, since the CSV table has no column for it."""
    runs: dict[tuple[str, str, str], list[str]] = {}
    for one in values:
        if one.value is None:
            key = one.run.dataset, one.diagnostic, one.run.reason
            runs.setdefault(key, []).append(run_label(one.run.model, one.run.member))
    return [
        f"'{name}' of '{dataset}' excludes {some(labels)}: {reason}"
        for (dataset, name, reason), labels in runs.items()
    ]
