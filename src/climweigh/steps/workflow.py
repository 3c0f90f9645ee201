"""What the Snakefile asks of a plan, and what is said when a run ends.

Snakemake ignores the handlers (`onstart` and so on) of a workflow that is imported as a module, so
none is used.
"""

import atexit
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from climweigh.core.errors import ClimweighError
from climweigh.core.settings import digest
from climweigh.steps.folder import RECORDS, ResultsFolder
from climweigh.steps.locks import claim_study
from climweigh.steps.owner import SHIPPED, names_of, record_owner, require_owner
from climweigh.steps.plan import Plan
from climweigh.steps.staleness import prepare_jobs
from climweigh.study.load import LoadedStudy, load_study
from climweigh.study.shipped import ROOT, find_study, shipped_studies
from climweigh.study.yaml_file import as_written, read_yaml

PREFIX = "climweigh: "  # of every message meant for the user
CLEARED = f"{RECORDS}/cleared"  #: marks that `set_aside` has run for a rule, in this run
_prepared: dict[Path, LoadedStudy] = {}  # by results folder: a workflow may import this one twice


def plan_workflow(config: dict[str, Any], workflow: Any) -> Plan:
    """The plan for Snakemake's config. In the main process, the jobs are also prepared."""
    try:
        study, files = _study(config, workflow)
        if set("{}") & set(study.name) or study.name in (".", ".."):
            raise ClimweighError(
                f"Rename the study '{study.name}': it cannot hold braces, or be only dots."
            )
        # A module's `prefix` moves the paths in the rules, and the jobs must know where to.
        plan = Plan(study, Path(workflow.modifier.modify_path(f"results/{study.name}/")))
        if workflow.is_main_process:
            _prepare(plan, _owner(files, config, plan.results))
    except (ClimweighError, OSError) as error:
        sys.exit(f"{PREFIX}{error}")
    return plan


def _study(config: dict[str, Any], workflow: Any) -> tuple[LoadedStudy, list[Path]]:
    """The study, and the files that define it.

    `study=NAME` names a study; any other config is one; with none, it is the demo.
    """
    if set(config) <= {"study"}:
        path = _nearby(find_study(str(config["study"]))) if config else shipped_studies()["demo"]
        return load_study(path), [path]
    files = list(dict.fromkeys(_nearby(Path(file)) for file in workflow.configfiles))
    last = _nearby(Path(workflow.configfiles[-1])) if files else Path("study.yaml")
    config = as_written(config, last) if files else config
    # Reading the file also checks it: Snakemake lets a repeated key pass.
    if not files or read_yaml(last) != config:
        snakefile = Path(workflow.main_snakefile).resolve()
        if snakefile not in (ROOT / "Snakefile", ROOT / "workflow" / "Snakefile"):
            files.append(snakefile)  # the user's workflow states the study, or a part of it
    else:
        files = [last]
    return load_study(last, config), files


def _nearby(path: Path) -> Path:
    """Relative if it lies in the current folder, so that the folder can be moved."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _owner(files: list[Path], config: dict[str, Any], results: Path) -> list[str]:
    if not files:
        return [f"the study given with --config ({digest(str(config))})"]
    if len(files) == 1 and files[0].resolve() in shipped_studies().values():
        return [SHIPPED]
    return names_of(files, results)


def _prepare(plan: Plan, owner: list[str]) -> None:
    results = plan.results.resolve()
    if results in _prepared:
        if _prepared[results].settings != plan.study.settings:
            raise ClimweighError(
                f"Two modules would write different studies to {plan.results}. Give each a "
                "`prefix`, or a study file with a name of its own."
            )
        return
    _prepared[results] = plan.study
    _refuse_inputs_among_outputs(plan)
    claim_study(plan.results / "work")
    require_owner(plan.results, owner)
    if not prepare_jobs(plan, owner):
        record_owner(plan.results, owner)  # as the first job would, if any were to run
    for job in plan.jobs.values():
        if job.publishes:
            (plan.results / CLEARED / job.rule).unlink(missing_ok=True)
    atexit.register(_say_how_it_ended, plan, _logs(plan))


def _refuse_inputs_among_outputs(plan: Plan) -> None:
    outputs = {path.resolve() for path in map(plan.results.joinpath, plan.published)}
    inputs = {path for job in plan.jobs.values() for path in job.files}
    for path in sorted(inputs):
        if path.name in plan.published and path.resolve() in outputs:
            raise ClimweighError(
                f"The study reads {path}, and would also write it. Move that file elsewhere."
            )


def upstream(plan: Plan, rule: str) -> Callable[[Any], list[str]]:
    """An input function: the stamps of the jobs that a rule's job needs, before any `prefix`."""

    def stamps(wildcards: Any) -> list[str]:
        job = plan.jobs[rule, wildcards.get("job", "all")]
        paths = dict.fromkeys(need.stamp.relative_to(plan.results) for need in job.needs)
        return [f"results/{plan.study.name}/{path}" for path in paths]

    return stamps


def per_attempt(amount: int) -> Callable[[Any, int], int]:
    """A resource that grows when a job is tried again."""
    return lambda wildcards, attempt: amount * attempt


def _logs(plan: Plan) -> dict[Path, int]:
    """The jobs' logs, and when each last changed."""
    logs = (job.log for job in plan.jobs.values())
    return {log: log.stat().st_ctime_ns for log in logs if log.is_file()}


def _say_how_it_ended(plan: Plan, earlier_logs: dict[Path, int]) -> None:
    """Name the report, or show why jobs failed: the first refusal, or else the end of each log."""
    new_logs = {log for log, changed in _logs(plan).items() if earlier_logs.get(log) != changed}
    started = [job for job in plan.jobs.values() if job.log in new_logs]
    failed = {
        job.log: job.log.read_text(errors="replace") for job in started if not job.stamp.exists()
    }
    refusals = [text[text.index(PREFIX) :] for text in failed.values() if PREFIX in text]
    crashes = [f"{PREFIX}{log} ends:\n{text[-3000:]}" for log, text in failed.items() if text]
    for message in refusals[:1] or crashes:
        print(message.strip(), file=sys.stderr)
    folder = ResultsFolder(plan.results)
    if failed and any(folder.listed(f"previous/{job.key}") for job in plan.jobs.values()):
        print(f"The earlier results are in {plan.results / 'previous'}.", file=sys.stderr)
    if not failed and plan.last.log in new_logs:
        print(f"{PREFIX}the report is {plan.results / 'report.html'}", file=sys.stderr)
