"""What the Snakefile knows of a study: its jobs, which are out of date, and how the run ended.

Reading the workflow writes nothing in the project, so a dry run leaves no trace. Snakemake goes by
dates, which copying or unzipping changes, so it is told what is out of date in this way:

- The plan goes to a temporary folder, beside an older file. So the rule `notice_changes` runs.
- The rule `prepare` follows it, and its outputs are the job files of the outdated jobs.
- Every other job's inputs are `ancient` wherever their dates would mislead.
"""

import atexit
import json
import os
import re
import sys
import tempfile
from collections import UserDict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from snakemake.io import ancient, expand

from climweigh.core.errors import ClimweighError
from climweigh.core.settings import digest
from climweigh.steps import client, warm_start
from climweigh.steps.folder import PREFIX, RECORDS, SHIPPED, ResultsFolder, refusals
from climweigh.steps.prepare import LONG_AGO
from climweigh.steps.staleness import Checksums, OutdatedJob, outdated_jobs
from climweigh.steps.tasks import Task, study_tasks
from climweigh.study.shipped import ROOT, find_study, shipped_studies
from climweigh.study.study import Study
from climweigh.study.yaml_file import as_written, read_yaml

InputFunction = Callable[[Any], Any]
#: The plans of this process by results folder, since a workflow may import this one twice.
PLANS: dict[Path, "Plan"] = {}


class Plan:
    """The jobs of the study that Snakemake's `config` names. Call `look_at` before using it."""

    def __init__(self, config: dict[str, Any], workflow: Any) -> None:
        with refusals():
            self.study, self._files = _study(config, workflow)
        self._config, self._is_main_process = config, workflow.is_main_process
        self._is_dry_run = workflow.output_settings.dryrun
        self.results = f"results/{self.study.name}"  #: as the rules have it, before any `prefix`
        self._jobs: dict[str, list[Task]] = {}
        self._outdated: dict[str, OutdatedJob] = {}
        self._temporary = tempfile.TemporaryDirectory(prefix="climweigh-")
        self.file = Path(self._temporary.name, "plan.json")  #: what `prepare` is to do
        self.changed = self.file.with_name("changed")  #: older than `file` until it is noticed
        self.owner_file: list[str] = []  #: the record of the folder's study, if it is to be written

    def look_at(self, results: Path) -> None:
        """Find the study's jobs, and which are out of date in this folder."""
        self.folder = ResultsFolder(results)
        with refusals():
            tasks = study_tasks(self.study, results)
            for task in tasks:
                self._jobs.setdefault(task.job, []).append(task)
            if self._is_main_process:  # and not the one that a cluster starts for each job
                self._find_outdated(tasks)
        if not self._is_main_process:
            os.environ.pop(client.ADDRESS, None)  # a submitted job must stay in its allocation
        elif not self._is_dry_run:
            warm_start.start_server()

    def claim(self) -> None:
        """Keep other runs out of the results folder, and create it if it is new."""
        with refusals():
            self.folder.claim()

    @property
    def outdated(self) -> list[str]:
        """The job files that `prepare` writes."""
        return list(map(self._job_file, self._outdated))

    def batches(self, rule: str) -> list[str]:
        """The names of a rule's jobs."""
        return [job.partition("/")[2] for job in self._jobs if job.startswith(f"{rule}/")]

    def published(self, rule: str, suffix: str) -> list[str]:
        """The files with this suffix that a rule writes outside `work/`."""
        (task,) = self._jobs[f"{rule}/all"]
        return [f"{self.results}/{name}" for name in task.publishes if name.endswith(suffix)]

    def job_file(self, job: str) -> str:
        """A job's settings, as an input. Only `prepare` writes them, so their date never counts."""
        return self._job_file(job) if job in self._outdated else ancient(self._job_file(job))

    def settings(self, rule: str) -> InputFunction:
        """An input function that gives the `job_file` of each job of a rule."""
        return lambda wildcards: self.job_file(_job(rule, wildcards))

    def needs(self, rule: str, output: str) -> InputFunction:
        """An input function that picks, of an earlier rule's `output`, what a rule's job reads."""

        def files(wildcards: Any) -> list[str]:
            job, found = _job(rule, wildcards), []
            needs = (need for task in self._jobs[job] for need in task.needs)
            for earlier in dict.fromkeys(
                n.job for n in needs if n.rule == Path(output).parent.name
            ):
                name = earlier.partition("/")[2]
                (file,) = expand(output, batch=name, archive=name)
                found.append(ancient(file) if self._would_mislead(earlier, job) else file)
            return found

        return files

    def captions(self) -> "Captions":
        """The captions of the study's figures, if those are up to date."""
        if "report/all" in self._outdated or not self._is_main_process:
            return Captions()
        listing = json.loads((self.folder.root / "work/report/all/figures.json").read_bytes())
        return Captions({row["stem"]: _as_rst(row["caption"]) for row in listing["figures"]})

    def failures(self) -> dict[Path, str]:
        """The logs of the jobs that this run started and that did not finish."""
        started = (
            job for job, changed in self._logs().items() if self._earlier.get(job) != changed
        )
        logs = (self._log(job) for job in started if not self._output(job).exists())
        return {log: log.read_text(errors="replace") for log in logs}

    def _find_outdated(self, tasks: list[Task]) -> None:
        other = PLANS.setdefault(self.folder.root.resolve(), self)
        if other.study.settings != self.study.settings:
            raise ClimweighError(
                f"Two modules would write different studies to {self.folder.root}. Give each a "
                "`prefix`, or a study file with a name of its own."
            )
        self._earlier = self._logs()
        _refuse_inputs_among_outputs(tasks, self.folder.root)
        if self.folder.lock_file.exists():  # a first run claims the folder when it starts
            self.folder.claim()
        self.folder.require_owner(owner := self._owner())
        if owner != self.folder.owner:
            self.owner_file = [f"{self.results}/{RECORDS}/{self.folder.owner_file.name}"]
        self._checksums = Checksums(self.folder.root / RECORDS / "checksums.json")
        self._outdated = outdated_jobs(tasks, self.folder, self._checksums)
        jobs = {job: [one.settings, one.pending] for job, one in self._outdated.items()}
        plan = {"results": str(self.folder.root), "owner": owner, "jobs": jobs}
        self.file.write_text(json.dumps(plan) if jobs or self.owner_file else "")
        self.changed.touch()
        os.utime(self.changed, LONG_AGO)
        if other is self:  # Snakemake ignores `onsuccess` and `onerror` in a module
            self._earlier = self._logs()
            atexit.register(self._end)

    def _owner(self) -> list[str]:
        if not self._files:
            return [f"the study given with --config ({digest(str(self._config))})"]
        if len(self._files) == 1 and self._files[0].resolve() in shipped_studies().values():
            return [SHIPPED]
        return self.folder.names_of(self._files)

    def _would_mislead(self, earlier: str, job: str) -> bool:
        """Whether Snakemake would run an up-to-date job because of an earlier job's output.

        All other inputs are left as they are, so that a job still follows one that is forced.
        """
        if job in self._outdated or not self._is_main_process:
            return False
        if earlier in self._outdated:
            return True
        names = [name for task in self._jobs[job] for name in task.publishes]
        outputs = [self._output(job), *map(self.folder.root.joinpath, names)]
        date = self._output(earlier).stat().st_mtime
        return any(path.stat().st_mtime < date for path in outputs if path.exists())

    def _job_file(self, job: str) -> str:
        return str(ResultsFolder(Path(self.results)).job_file(job))

    def _output(self, job: str) -> Path:
        return self.folder.root / "work" / f"{job}.json"

    def _log(self, job: str) -> Path:
        return self.folder.root / "logs" / f"{job}.log"

    def _logs(self) -> dict[str, int]:
        """When the log of each job last changed."""
        return {j: log.stat().st_ctime_ns for j in self._jobs if (log := self._log(j)).is_file()}

    def _end(self) -> None:
        """Name the report, or show why jobs failed: the first refusal, or the end of each log."""
        logs, root = self._logs(), self.folder.root
        if logs == self._earlier:
            return
        failed = self.failures()
        refused = [text[text.index(PREFIX) :] for text in failed.values() if PREFIX in text]
        crashes = [f"{PREFIX}{log} ends:\n{text[-3000:]}" for log, text in failed.items() if text]
        for message in refused[:1] or crashes:
            print(message.strip(), file=sys.stderr)
        if failed and self.folder.listed("previous/tabulate/all"):
            print(f"The earlier results are in {root / 'previous'}.", file=sys.stderr)
        if not failed and logs.get("report/all") != self._earlier.get("report/all"):
            print(f"{PREFIX}the report is {root / 'report.html'}", file=sys.stderr)
        tasks = [task for members in self._jobs.values() for task in members]
        written = (root / name for task in tasks for name in self.folder.listed(task.key))
        with suppress(OSError):  # they are only remembered to save time
            self._checksums.remember({*written, *(path for task in tasks for path in task.files)})


class Captions(UserDict[str, str]):
    """Captions in reStructuredText by the stem of each figure, for `snakemake --report`."""

    def __repr__(self) -> str:
        return f"{len(self)} captions"  # that report prints a rule's parameters with every figure


def per_attempt(amount: int) -> Callable[[Any, int], int]:
    """A resource that grows when a job is tried again."""
    return lambda wildcards, attempt: amount * attempt


def python(wildcards: Any, threads: int) -> str:
    """The interpreter, as a rule's parameter.

    Snakemake does not record a parameter that takes `threads`. So moving the environment reruns
    nothing, and Snakemake need not import pandas to see whether the parameter is a table.
    """
    return sys.executable


def _as_rst(text: str) -> str:
    """Text in which nothing is taken for markup."""
    return re.sub(r"([^a-zA-Z0-9 ])", r"\\\1", " ".join(text.split()))


def _job(rule: str, wildcards: Any) -> str:
    return f"{rule}/{next(iter(wildcards), 'all')}"


def _study(config: dict[str, Any], workflow: Any) -> tuple[Study, list[Path]]:
    """The study, and the files that define it.

    `study=NAME` names a study; any other config is one; with none, it is the demo.
    """
    if set(config) <= {"study"}:
        path = _nearby(find_study(str(config["study"]))) if config else shipped_studies()["demo"]
        files, config = [path], read_yaml(path)
    else:
        files = list(dict.fromkeys(_nearby(Path(file)) for file in workflow.configfiles))
        path = _nearby(Path(workflow.configfiles[-1])) if files else Path("study.yaml")
        config = as_written(config, path) if files else config
        snakefile = Path(workflow.main_snakefile).resolve()
        # Reading the file also checks it: Snakemake lets a repeated key pass.
        if files and read_yaml(path) == config:
            files = [path]
        elif snakefile not in (ROOT / "Snakefile", ROOT / "workflow" / "Snakefile"):
            files.append(snakefile)  # the user's workflow states the study, or a part of it
    study = Study(config, path)
    if set("{}") & set(study.name) or study.name in (".", ".."):
        raise ClimweighError(
            f"Rename the study '{study.name}': it cannot hold braces, or be only dots."
        )
    return study, files


def _nearby(path: Path) -> Path:
    """The path relative to the current folder if it lies there, so that the folder can be moved."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _refuse_inputs_among_outputs(tasks: list[Task], results: Path) -> None:
    outputs = {(results / name).resolve() for task in tasks for name in task.publishes}
    names = {path.name for path in outputs}
    inputs = {path for task in tasks for path in task.files if path.name in names}
    if both := [path for path in inputs if path.resolve() in outputs]:
        raise ClimweighError(
            f"The study reads {min(both)}, and would also write it. Move that file elsewhere."
        )
