"""Gather every analysis's rows into the study's tables, and record its provenance."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from climweigh.core.files import sha256, write_text
from climweigh.core.result import Result
from climweigh.report.published import compare_published
from climweigh.report.tables import COLUMNS, to_csv
from climweigh.steps.fingerprint import library_versions
from climweigh.steps.folder import PUBLIC

FORMAT = 1  # of the results folder


def run(
    output: Path,
    study: dict[str, Any],
    results: list[str],
    files: list[str],
    tables: list[str],
) -> Result:
    """Write the CSV files and `provenance.json`, and hand all rows on to the report."""
    gathered = Result()
    for computed in results:
        gathered.merge(Result.load(Path(computed), arrays=False))
    gathered.add("inputs", *({"file": file, "sha256": sha256(Path(file))} for file in files))
    gathered.add("published", *compare_published(study["analyses"], gathered))
    for table in tables:
        write_text(output / PUBLIC / f"{table}.csv", to_csv(gathered.rows(table), COLUMNS[table]))
    versions = {"climweigh": version("climweigh"), "python": platform.python_version()}
    provenance = {
        "format": FORMAT,
        "versions": versions | library_versions(),
        "settings": study,
        "inputs": {row["file"]: row["sha256"] for row in gathered.rows("inputs")},
        "archive_inputs": {
            row.pop("file"): row for row in gathered.tables.pop("archive_inputs", [])
        },
        "citations": sorted({row["reference"] for row in gathered.rows("citations")}),
    }
    write_text(output / PUBLIC / "provenance.json", json.dumps(provenance, indent=1) + "\n")
    return gathered
