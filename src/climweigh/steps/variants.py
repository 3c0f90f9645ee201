"""Calling an analysis's function once for each variant."""

import pkgutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from climweigh.core.analysis import Analysis, Data
from climweigh.core.errors import about, join_notes
from climweigh.core.result import Result, SavedArrays
from climweigh.steps.job import unpack


def run_variants(
    name: str,
    function: str,
    diagnostics: str | None,
    variants: list[dict[str, Any]],
    finish: Callable[[Result, Analysis, Data], None] | None = None,
) -> Result:
    """All variants' rows, labelled by analysis and variant, and the main setting's arrays.

    If the function's module has a `compare_variants`, that is given the rows of all variants, and
    the rows that it returns join those of the main setting.
    """
    folder = Path(diagnostics or "")
    saved = Result.load(folder, arrays=False) if diagnostics else Result()
    reasons = {row["key"]: row["reason"] for row in saved.rows("missing")}
    read = cache(SavedArrays(folder).__getitem__)
    merged, caveats = Result(), {}
    for variant in variants:
        analysis, label = unpack(variant["analysis"]), variant["label"]
        keys = {(dataset, diagnostic): key for dataset, diagnostic, key in variant["reads"]}
        found = {use: read(key) for use, key in keys.items() if key not in reasons}
        missing = {use: reasons[key] for use, key in keys.items() if key in reasons}
        data = Data(found, missing, main=not label)
        with about(f"Analysis '{name}'" + (f", variant {label}" if label else "")):
            result = pkgutil.resolve_name(function)(analysis, data)
        if finish:
            finish(result, analysis, data)
        caveats[label] = join_notes(analysis.inputs, data.caveats())
        merged.merge(
            Result(result.tables, {} if label else result.arrays), analysis=name, variant=label
        )
    module = pkgutil.resolve_name(function.partition(":")[0])
    if compare := getattr(module, "compare_variants", None):
        merged.merge(compare(merged), analysis=name, variant="")
    for row in (row for table in ("estimates", "evidence", "skill") for row in merged.rows(table)):
        row["inputs"] = join_notes(row.get("inputs", ""), caveats[row["variant"]])
    return merged
