"""Make a results folder ready for the jobs that are about to run. Both steps import little.

python -m climweigh.steps.prepare prepare PLAN CHANGED
python -m climweigh.steps.prepare set_aside JOB_FILE
"""

import json
import os
import sys
from pathlib import Path

from climweigh.core.files import write_text
from climweigh.steps.folder import ResultsFolder, refusals

LONG_AGO = (86_400, 86_400)  # seconds since 1970. Snakemake takes zero for no date at all.
OLD_TABLES = "estimates skill weights diagnostics evidence runs published"


def prepare(plan_file: Path, changed: Path) -> None:
    """Note whose folder it is, and tell each outdated job its settings and its pending tasks."""
    plan = json.loads(plan_file.read_bytes())
    folder = ResultsFolder(Path(plan["results"]))
    folder.announce_job()
    _keep_results_of_the_first_release(folder)
    write_text(folder.owner_file, json.dumps(plan["owner"]))
    for job, (settings, pending) in plan["jobs"].items():
        write_text(folder.pending_file(job), json.dumps(pending))
        write_text(folder.job_file(job), settings)
    # Snakemake wants this input to be older than the outputs, and a file server's clock may lag.
    os.utime(changed, LONG_AGO)


def set_aside(job_file: Path) -> None:
    """Move what a job published before to `previous/`, and files in its way to `kept/`.

    Snakemake deletes a rule's outputs before it runs, whoever wrote them, so this runs first. It
    also means that a failed run cannot leave outdated results looking new.
    """
    folder = ResultsFolder(job_file.parents[3])
    folder.announce_job()
    for key, task in json.loads(job_file.read_bytes()).items():
        written = [name for name in folder.listed(key) if not name.startswith("work/")]
        folder.withdraw(key, [*task["publishes"], *written])


def _keep_results_of_the_first_release(folder: ResultsFolder) -> None:
    """Version 0.1 kept no list of its files, so any of them may be the user's own by now."""
    work, names = folder.root / "work", []
    for tables in sorted(work.glob("*/*/tables.json")):
        job = tables.parent.relative_to(work).as_posix()
        if folder.listed(job) or not (work / "jobs" / f"{job}.json").exists():
            continue
        if job == "tabulate/all":
            names += [f"{table}.csv" for table in OLD_TABLES.split()]
        if job == "report/all":
            stems = [row["stem"] for row in json.loads(tables.read_bytes()).get("figures", [])]
            names += [f"figures/{Path(stem).name}.{to}" for stem in stems for to in ("png", "pdf")]
        names.append(f"work/{job}")
    folder.keep([*names, "provenance.json", "report.html"] if names else [])


if __name__ == "__main__":
    with refusals():
        step = prepare if sys.argv[1] == "prepare" else set_aside
        step(*map(Path, sys.argv[2:]))
