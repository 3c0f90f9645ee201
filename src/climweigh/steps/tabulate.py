"""Write the study's tables, its series and maps, and its provenance."""

import json
import platform
from importlib.metadata import version
from pathlib import Path
from typing import Any

from climweigh.constraint.outcome import ConstraintOutcome
from climweigh.core.analysis import AnalysisResult
from climweigh.core.files import sha256, write_text
from climweigh.report.tables import COLUMNS, rows, to_csv
from climweigh.steps.analyses import assembled
from climweigh.steps.codec import save
from climweigh.steps.export_diagnostics import write_netcdf
from climweigh.steps.fingerprint import library_versions
from climweigh.steps.folder import PUBLIC
from climweigh.steps.job import PRODUCT, Job

FORMAT = 1  # of the results folder


def tabulate(job: Job) -> None:
    """Write the CSV files, `fields/`, `series/` and `provenance.json`. Hand on the citations."""
    for output, task in job.tasks():
        public = output / PUBLIC
        results = [assembled(job, analysis) for analysis in task["analyses"]]
        for table in task["tables"]:
            found = [row for result in results for row in rows(table, result)]
            write_text(public / f"{table}.csv", to_csv(found, COLUMNS[table]))
        for result in results:
            if isinstance(result.main, ConstraintOutcome):
                _write_arrays(public, result.main, task["targets"][result.name], task["fields"])
        provenance = _provenance(job, task, results)
        write_text(public / "provenance.json", json.dumps(provenance, indent=1) + "\n")
        save(output / PRODUCT, provenance["citations"])


def _write_arrays(
    public: Path, outcome: ConstraintOutcome, files: dict[str, str], promised: list[str]
) -> None:
    """`files` gives each target's file name, and the rule has `promised` some files as outputs."""
    fields, series = outcome.fields(), outcome.series()
    for target, file in files.items():
        if target in fields or f"fields/{file}" in promised:
            write_netcdf(public / "fields" / file, fields.get(target, "It is one number."))
        if target in series:
            write_netcdf(public / "series" / file, series[target])


def _provenance(job: Job, task: dict[str, Any], results: list[AnalysisResult]) -> dict[str, Any]:
    downloads, citations = job.product_of("fetch/all")
    citations += [one for result in results for v in result.variants for one in v.citations]
    opened = [row for model in task["models"] for row in job.product_of(model)]
    versions = {"climweigh": version("climweigh"), "python": platform.python_version()}
    return {
        "format": FORMAT,
        "versions": versions | library_versions(),
        "settings": task["study"],
        "inputs": downloads | {str(file): sha256(file) for file in task["files"]},
        "archive_inputs": {row.pop("file"): row for row in opened},
        "citations": sorted(set(citations)),
    }
