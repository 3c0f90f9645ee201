"""A running job: it hands its tasks to the step, and puts each one's files in place."""

import importlib
import json
import os
import resource
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from climweigh.core.errors import ClimweighError, some
from climweigh.core.files import last_change, remove, sha256, write_text
from climweigh.core.memory import keep_freed_memory
from climweigh.steps import codec
from climweigh.steps.folder import PUBLIC, STAMP, ResultsFolder, refusals

PRODUCT = "product.npz"  #: in a task's folder, the typed value that it hands on
ANALYSIS_STEPS = ("weight_models", "fit_constraints", "cross_validate", "estimate_sensitivity")
#: The usual steps in their order, and what their jobs import only when they come to need it.
LATE_IMPORTS = {
    "reduce": ["climweigh.sources.archive.netcdf", "h5py"],
    "diagnose": ["pint"],  # xarray imports it, to see whether an array is one of pint's
    "cross_validate": [
        "scipy.linalg",
        "scipy.special",
        "climweigh.study.variants",
        "climweigh.constraint.cross_validate",
    ],
    "plot": ["matplotlib.backends.backend_pdf", "PIL.PngImagePlugin", "PIL.WebPImagePlugin"],
    "tabulate": [],
    "report": [],
}


def module_of(step: str) -> str:
    """The module that holds the function of a step."""
    return f"climweigh.steps.{'analyses' if step in ANALYSIS_STEPS else step}"


def modules_of(step: str) -> list[str]:
    """What a step is sure to import: its own module, and those that it leaves until it runs."""
    return [module_of(step), *LATE_IMPORTS.get(step, ())]


def run(step: str, job_file: str, *files: str) -> None:
    """Run the step of this name. Of the `files`, the last is its output and the others inputs."""
    *inputs, output = map(Path, filter(None, files))
    keep_freed_memory()
    with refusals(), Job(Path(job_file), inputs, output) as job:
        getattr(importlib.import_module(module_of(step)), step)(job)


class Job:
    """One run of a rule.

    Args:
        file: The settings of its tasks, as the rule `prepare` wrote them.
        inputs: The outputs of the jobs before it.
        output: Where it lists its own tasks and their digests, once they are all done.
    """

    def __init__(self, file: Path, inputs: Sequence[Path], output: Path) -> None:
        self.folder = ResultsFolder(output.parents[2])
        self.folder.announce_job()
        self._key = f"{output.parent.name}/{output.stem}"
        self._inputs, self._output, self._started = inputs, output, time.perf_counter()
        self._tasks: dict[str, dict[str, Any]] = json.loads(file.read_bytes())
        self._temporary = output.with_name(f".{output.stem}.{os.getpid()}.partial")

    def __enter__(self) -> Self:
        for abandoned in self._output.parent.glob(".*.partial"):  # by a killed job
            if abandoned.name.rsplit(".", 2)[0] == f".{self._output.stem}":
                remove(abandoned)
        return self

    def __exit__(self, failure: type | None, *_: object) -> None:
        remove(self._temporary)
        if failure:
            return
        self._record_cost()
        self.folder.finish_job(self._key)
        digests = {key: task["digest"] for key, task in self._tasks.items()}
        write_text(self._output, json.dumps(digests))
        # Snakemake fails a job whose input is dated later than its output, as after unzipping.
        for path in self._inputs:
            if path.stat().st_mtime > self._output.stat().st_mtime:
                write_text(path, path.read_text())

    def tasks(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """For each task that is to be done, an empty folder to write in, and its settings.

        A task's files are put in place when the next task is asked for. A job that Snakemake was
        told to run by force has no list of pending tasks, and does them all.
        """
        pending = self.folder.pending_file(self._key)
        done: dict[str, str] = {}
        for path in self._inputs:
            done |= json.loads(path.read_bytes())
        for key in json.loads(pending.read_bytes()) if pending.exists() else self._tasks:
            task = self._tasks[key]
            _require_unchanged([key for key, one in task["needs"].items() if done.get(key) != one])
            self._temporary.mkdir(parents=True)
            yield self._temporary, codec.decode(task["settings"])
            _require_unchanged(_changed_files(task))
            self._publish(key, task["digest"])

    def folder_of(self, task: str) -> Path:
        """The folder of a task that this job needs, which is given as `rule/name`."""
        return self.folder.root / "work" / task

    def product_of(self, task: str) -> Any:
        """The value that a task hands on."""
        return codec.load(self.folder_of(task) / PRODUCT)

    def _record_cost(self) -> None:
        """Snakemake's `benchmark` would measure the command, and not a fork that works for it.

        The columns have Snakemake's names: seconds, megabytes at most, and CPU seconds.
        """
        used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
        megabytes = used[0].ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        cpu = sum(one.ru_utime + one.ru_stime for one in used)
        values = f"{time.perf_counter() - self._started:.2f}\t{megabytes:.0f}\t{cpu:.2f}"
        path = self.folder.root / "benchmarks" / f"{self._key}.tsv"
        write_text(path, f"s\tmax_rss\tcpu_time\n{values}\n")

    def _publish(self, key: str, digest: str) -> None:
        files = {}
        for path in sorted(path for path in self._temporary.rglob("*") if path.is_file()):
            name = path.relative_to(self._temporary)
            public = name.is_relative_to(PUBLIC)
            files[str(name.relative_to(PUBLIC) if public else "work" / Path(key, name))] = path
        write_text(stamp := self._temporary / STAMP, digest)
        self.folder.publish(key, files | {f"work/{key}/{STAMP}": stamp})  # the stamp goes last
        remove(self._temporary)


def _changed_files(task: dict[str, Any]) -> list[str]:
    changed = [path for path, then in task["files"].items() if sha256(Path(path)) != then]
    large = task["large_files"].items()
    return changed + [path for path, then in large if last_change(Path(path)) != then]


def _require_unchanged(changed: list[str]) -> None:
    """A task's digest would be untrue if it had read anything else than was planned."""
    if changed:
        raise ClimweighError(f"{some(changed)} changed while the study ran. Run it again.")
