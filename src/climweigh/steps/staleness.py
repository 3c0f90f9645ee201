"""Which tasks and jobs are out of date. Nothing here goes by dates, and looking writes nothing.

A task's digest covers all that its result depends on: its settings, its code, the user's files that
it reads, and the digests of the tasks that it needs. A finished task leaves its digest beside its
result. It is up to date if that digest is right and its files are all as it wrote them.
"""

import hashlib
import json
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from climweigh.core.errors import some
from climweigh.core.files import files_of, last_change, sha256, update_text
from climweigh.core.settings import digest
from climweigh.steps.codec import encode
from climweigh.steps.fingerprint import fingerprint
from climweigh.steps.folder import STAMP, ResultsFolder
from climweigh.steps.job import module_of
from climweigh.steps.tasks import Task

SETTLED = 3  # seconds after which a further change is sure to give a file another status


class Checksums:
    """Checksums of files, each remembered for as long as its file's status stays.

    A file's status is its size, its inode, its date, and the time at which the inode last changed.
    The system sets that last time at every write or replacement, and a program cannot set it back.
    So a file with the same status has the same content, and need not be read to find that out.
    """

    def __init__(self, memory: Path) -> None:
        self._memory = memory
        self._known: dict[str, list[str]] = {}
        with suppress(FileNotFoundError, ValueError):
            self._known = json.loads(memory.read_bytes())

    def of(self, path: Path) -> str:
        """The checksum of a file, or the reason why it has none."""
        status = _status(path)
        known_status, checksum = self._known.get(str(path), ["", ""])
        if known_status != status:
            try:
                status = status if _is_settled(path) else ""
                checksum = sha256(path)
            except OSError as error:  # the job that reads the file will report it
                status, checksum = "", type(error).__name__
            self._known[str(path)] = [status, checksum]
        return checksum

    def remember(self, paths: Iterable[Path]) -> None:
        """Save the checksums of these files for the next run, unless they changed just now."""
        settled = (path for path in paths if path.exists() and _is_settled(path))
        known = {str(path): self._known[str(path)] for path in settled if self.of(path)}
        update_text(self._memory, json.dumps(known))


@dataclass(frozen=True)
class OutdatedJob:
    """A job that has to run."""

    settings: str  #: the text of its job file
    pending: list[str]  #: the tasks that it has to do, which may be none if only its list changed


def outdated_jobs(
    tasks: Sequence[Task], folder: ResultsFolder, checksums: Checksums
) -> dict[str, OutdatedJob]:
    """The jobs that have to run, by name."""
    described: dict[str, dict[str, Any]] = {}
    outdated, jobs = set[str](), dict[str, list[Task]]()
    for task in tasks:
        described[task.key] = own = _describe(task, described, checksums)
        waits = any(need.key in outdated for need in task.needs)
        if waits or not _is_done(task, own["digest"], folder, checksums):
            outdated.add(task.key)
        jobs.setdefault(task.job, []).append(task)
    found: dict[str, OutdatedJob] = {}
    for job, members in jobs.items():
        settings = json.dumps({task.key: described[task.key] for task in members})
        output = json.dumps({task.key: described[task.key]["digest"] for task in members})
        inputs = {need.job for task in members for need in task.needs}
        is_whole = (
            _holds(folder.job_file(job), settings)
            and _holds(folder.root / "work" / f"{job}.json", output)
            and not folder.pending_file(job).exists()
            and all((folder.root / "work" / f"{name}.json").exists() for name in inputs)
        )
        if not is_whole or any(task.key in outdated for task in members):
            # What a job publishes is set aside whenever it runs, and so is written again.
            pending = [task.key for task in members if task.key in outdated or task.publishes]
            found[job] = OutdatedJob(settings, pending)
    return found


def _describe(task: Task, earlier: dict[str, Any], checksums: Checksums) -> dict[str, Any]:
    """A task as its job file has it. Its digest heeds the order of keys, as the results do."""
    own = {
        "settings": encode(task.settings),
        "needs": {need.key: earlier[need.key]["digest"] for need in task.needs},
        "files": {str(path): checksums.of(path) for path in task.files},
    }
    causes = [own, fingerprint(module_of(task.rule)), list(map(_status, task.large_files))]
    return own | {
        "digest": hashlib.sha256(json.dumps(causes).encode()).hexdigest(),
        "large_files": {str(path): last_change(path) for path in task.large_files},
        "publishes": task.publishes,
        "after": sorted({need.job for need in task.needs}),  # Snakemake reruns it if these change
    }


def _is_done(task: Task, digest: str, folder: ResultsFolder, checksums: Checksums) -> bool:
    """A table or figure may have been edited by hand, but not what other jobs read."""
    if not _holds(folder.root / "work" / task.key / STAMP, digest):
        return False
    listed = folder.listed(task.key)
    if not listed or not all((folder.root / name).is_file() for name in listed):
        return False
    edited = [name for name, then in listed.items() if checksums.of(folder.root / name) != then]
    if any(name.startswith("work/") for name in edited):
        return False
    if edited:
        print(
            f"In {folder.root}, {some(edited)} changed after climweigh wrote it. To have a file "
            "written again, move it away.",
            file=sys.stderr,
        )
    return True


def _holds(path: Path, text: str) -> bool:
    return path.is_file() and path.read_bytes() == text.encode()


def _is_settled(path: Path) -> bool:
    return all(one.stat().st_ctime <= time.time() - SETTLED for one in files_of(path))


def _status(path: Path) -> str:
    try:
        found = [one.stat() for one in files_of(path)]
    except OSError as error:
        return type(error).__name__
    lines = [f"{one.st_size} {one.st_ino} {one.st_mtime_ns} {one.st_ctime_ns}" for one in found]
    return lines[0] if len(lines) == 1 else digest(lines)
