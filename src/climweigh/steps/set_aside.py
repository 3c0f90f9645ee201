"""Clear the places of a job's tables or report: `python -m climweigh.steps.set_aside JOB_FILE`.

Snakemake deletes a rule's outputs before it runs, whoever wrote them. So this runs first, at the
start of the run. It also means that a failed run cannot leave outdated results looking new.
"""

import json
import sys
from pathlib import Path

from climweigh.core.result import Result
from climweigh.steps.folder import job_of
from climweigh.steps.locks import announce_job


def main(job_file: str) -> None:
    """Move what the job wrote before to `previous/`, and the user's files to `kept/`."""
    job = json.loads(Path(job_file).read_bytes())
    output = Path(job["output"])
    folder, key = job_of(output)
    announce_job(folder.root / "work")
    written = [name for name in folder.listed(key) if not name.startswith("work/")]
    folder.withdraw(key, [*job["publishes"], *(written or _written_without_a_list(output))])


def _written_without_a_list(output: Path) -> list[str]:
    """The tables or figures of a results folder that has no list, as version 0.1 left it."""
    if not (output / "tables.json").exists():
        return []
    if output.parent.name == "tabulate":
        from climweigh.report.tables import COLUMNS

        return [f"{table}.csv" for table in COLUMNS]
    figures = Result.load(output, arrays=False).rows("figures")
    return [f"figures/{row['stem']}.{suffix}" for row in figures for suffix in ("png", "pdf")]


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except OSError as error:
        sys.exit(f"climweigh: {error}")
