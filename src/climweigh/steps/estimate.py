"""Compute an analysis's estimates, and list the runs and diagnostics behind them."""

import json
from pathlib import Path
from typing import Any

from climweigh.core.analysis import Analysis, Data
from climweigh.core.result import Result
from climweigh.steps.variants import run_variants


def run(output: Path, **job: Any) -> Result:
    """Of a variant's runs and diagnostics, only those that differ from the main setting's stay."""
    result = run_variants(**job, finish=_list_inputs)
    for table in ("runs", "diagnostics"):
        main = {str({**row, "variant": ""}) for row in result.rows(table, variant="")}
        result.tables[table] = [
            row
            for row in result.rows(table)
            if not row["variant"] or str({**row, "variant": ""}) not in main
        ]
    return result


def _list_inputs(result: Result, analysis: Analysis, data: Data) -> None:
    listed = {row["dataset"] for row in result.rows("runs")}
    for (dataset, name), runs in data.found.items():
        from climweigh.core.ensemble import ledger, usable

        result.cite(*json.loads(runs.attrs["citations"]))
        if dataset not in listed:  # an analysis that selects runs lists them itself
            known = {str(row) for row in result.rows("runs", dataset=dataset)}
            result.add("runs", *(row for row in ledger(runs, dataset) if str(row) not in known))
        if runs.value.ndim == 1:
            runs = usable(runs)
            columns = [
                key
                for key in ("model", "member", "value", "window_sd", "undefined_windows")
                if key in runs
            ]
            shared = {"dataset": dataset, "diagnostic": name, "units": runs.attrs["units"]}
            for values in zip(*(runs[key].values.tolist() for key in columns), strict=True):
                result.add("diagnostics", shared | dict(zip(columns, values, strict=True)))
