"""What the Snakefile asks of a plan, and what it does when a run starts, fails or succeeds."""

import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from climweigh.core.errors import ClimweighError
from climweigh.core.files import remove
from climweigh.steps.locks import claim_study
from climweigh.steps.plan import Plan
from climweigh.study.load import LoadedStudy, load_study
from climweigh.study.shipped import find_study, shipped_studies
from climweigh.study.yaml_file import read_yaml

PREFIX = "climweigh: "  # of every message meant for the user


def plan_workflow(config: dict[str, Any], configfiles: list[str], *, write: bool) -> Plan:
    """The plan for Snakemake's config. Only the main process may `write` job files."""
    try:
        plan = Plan(_study(config, configfiles))
        if set("{}") & set(plan.study.name):
            raise ClimweighError(f"Rename the study '{plan.study.name}': it cannot hold braces.")
        if write:
            claim_study(plan.results / "work")
            for job in plan.jobs.values():
                job.write()
    except (ClimweighError, OSError) as error:
        sys.exit(f"{PREFIX}{error}")
    return plan


def _study(config: dict[str, Any], configfiles: list[str]) -> LoadedStudy:
    """`study=NAME` names a study; any other config is one; with none, it is the demo."""
    if set(config) == {"study"}:
        return load_study(_nearby(find_study(str(config["study"]))))
    if not config:
        return load_study(shipped_studies()["demo"])
    if not configfiles:
        return load_study(Path("study.yaml"), config)
    read_yaml(Path(configfiles[-1]))  # for its checks: Snakemake lets a repeated key pass
    return load_study(_nearby(Path(configfiles[-1])), config)


def _nearby(path: Path) -> Path:
    """Relative if it lies in the current folder, so that the folder can be moved."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def upstream(plan: Plan, rule: str) -> Callable[[Any], list[str]]:
    """An input function: the results that a rule's job needs."""

    def results(wildcards: Any) -> list[str]:
        job = plan.jobs[rule, wildcards.get("job", "all")]
        return list(dict.fromkeys(need.output for need in job.needs))

    return results


def per_attempt(amount: int) -> Callable[[Any, int], int]:
    """A resource that grows when a job is tried again."""
    return lambda wildcards, attempt: amount * attempt


def on_start(plan: Plan, to_be_written: Iterable[str]) -> None:
    """Move outdated results to `previous/`, so that a failed run cannot leave them looking new."""
    for pattern in ("logs/*/*.log", ".*.partial", "work/*/.*.partial"):  # of earlier runs
        for path in plan.results.glob(pattern):
            remove(path)
    for path in map(Path, to_be_written):
        if path.parent == plan.results and path.exists():
            (plan.results / "previous").mkdir(exist_ok=True)
            remove(plan.results / "previous" / path.name)
            shutil.move(path, plan.results / "previous" / path.name)


def on_success(plan: Plan) -> None:
    """Drop the results that have been replaced, and those of jobs that the study no longer has."""
    if (report := plan.results / "report.html").exists():
        remove(plan.results / "previous")
        for file in plan.results.glob("work/jobs/*/*.json"):
            if (file.parent.name, file.stem) not in plan.jobs:
                remove(plan.results / "work" / file.parent.name / file.stem)
                file.unlink()
        print(f"{PREFIX}the report is {report}", file=sys.stderr)


def on_error(plan: Plan) -> None:
    """Show why jobs failed: the first refusal, or else the end of each log."""
    logs = {
        log: log.read_text(errors="replace") for log in sorted(plan.results.glob("logs/*/*.log"))
    }
    refusals = [text[text.index(PREFIX) :] for text in logs.values() if PREFIX in text]
    crashes = [f"{PREFIX}{log} ends:\n{text[-3000:]}" for log, text in logs.items() if text]
    for message in refusals[:1] or crashes:
        print(message.strip(), file=sys.stderr)
    if (plan.results / "previous").exists():
        print(f"The last complete results are in {plan.results / 'previous'}.", file=sys.stderr)
