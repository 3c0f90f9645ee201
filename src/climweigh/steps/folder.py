"""A results folder: whose it is, who is writing to it, and which files climweigh wrote in it.

Every result is put in place or deleted here. A file is climweigh's own only if the list names it
and its content is still what was written. Any other file is the user's, and is never deleted or
overwritten: if it is in the way, it moves to `kept/`.

The list has a part for each task, so that jobs on different machines never write to one file.
"""

import errno
import fcntl
import json
import os
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from climweigh.core.errors import ClimweighError, some
from climweigh.core.files import sha256, write_text
from climweigh.core.locks import lock

RECORDS = ".climweigh"  #: the folder of climweigh's own bookkeeping
STAMP = "job.digest"  #: in a task's folder: the digest of all that its result was made from
PUBLIC = "public"  #: what a step writes in this subfolder goes to the top of the results folder
SHIPPED = "the shipped study"  #: the owner of a folder that a shipped study wrote
RUN, JOBS = 0, 1  # the bytes of the lock file that a run holds, and that its jobs hold
PREFIX = "climweigh: "  #: of every message meant for the user
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def refusals() -> Iterator[None]:
    """End the process with one message if the input is refused, or a file cannot be used."""
    try:
        yield
    except (ClimweighError, OSError) as error:
        hint = ". Is the disk full?" if getattr(error, "errno", None) in NO_ROOM else ""
        sys.exit(f"{PREFIX}{error}{hint}")


@dataclass(frozen=True)
class ResultsFolder:
    """Files are named by their path within `root`, and tasks and jobs as `rule/name`."""

    root: Path

    def listed(self, task: str) -> dict[str, str]:
        """The files that a task wrote when it last ran, and their checksums."""
        try:
            return json.loads(self._part(task).read_bytes())
        except (FileNotFoundError, ValueError):  # without its list, every file counts as the user's
            return {}

    def holds(self, name: str, checksum: str | None) -> bool:
        """Whether a file is there, and is as it was written."""
        path = self.root / name
        return checksum is not None and path.is_file() and sha256(path) == checksum

    def publish(self, task: str, files: Mapping[str, Path]) -> None:
        """Replace what a task wrote before by these finished files, which are moved into place.

        The order of the steps lets the process be killed between any two of them.
        """
        self._delete(task)
        self.keep(files)
        self._list(task, {name: sha256(path) for name, path in files.items()})
        for name, path in files.items():
            _move(path, self.root / name)

    def keep(self, names: Iterable[str]) -> None:
        """Move whatever has these names to `kept/`, and say so."""
        found = [name for name in names if os.path.lexists(self.root / name)]
        for name in found:
            _move(self.root / name, self.root / self._unused(f"kept/{name}"))
        if found:
            print(
                f"Moved to {self.root / 'kept'}, because climweigh has no record of writing it as "
                f"it is now: {some(found)}"
            )

    def withdraw(self, task: str, names: Iterable[str]) -> None:
        """Free these names: the task's own files move to `previous/`, and the user's to `kept/`."""
        listed, names = self.listed(task), list(dict.fromkeys(names))
        earlier, moves = self.listed(f"previous/{task}"), {}
        for name in names:
            if self.holds(name, listed.get(name)):
                place = f"previous/{name}"
                moves[name] = (
                    place if self.holds(place, earlier.get(place)) else self._unused(place)
                )
                earlier[moves[name]] = listed[name]
        if moves:
            self._list(f"previous/{task}", earlier)
        for name, place in moves.items():
            _move(self.root / name, self.root / place)
        self.keep(names)

    def sweep(self, tasks: Collection[str], jobs: Collection[str] = ()) -> None:
        """Delete what was withdrawn to `previous/`, and the files of all other tasks and jobs."""
        for task in self._recorded("written").difference(tasks):
            self._delete(task)
            self._part(task).unlink()
        for job in self._recorded("jobs").difference(jobs):
            for name in (f"work/{job}.json", f"logs/{job}.log", f"benchmarks/{job}.tsv"):
                self._unlink(name)
            self.finish_job(job)
            self.job_file(job).unlink()

    def job_file(self, job: str) -> Path:
        """The settings of a job's tasks."""
        return self.root / RECORDS / "jobs" / f"{job}.json"

    def pending_file(self, job: str) -> Path:
        """The list of the tasks that a job has to do. It is there until the job has finished."""
        return self.root / RECORDS / "pending" / f"{job}.json"

    def finish_job(self, job: str) -> None:
        """Note that a job has nothing left to do, and that its next run must be prepared anew."""
        self.pending_file(job).unlink(missing_ok=True)
        (self.root / RECORDS / "cleared" / Path(job).parent).unlink(missing_ok=True)

    @property
    def lock_file(self) -> Path:
        """The file whose lock keeps a second run out."""
        return self.root / "work" / "lock"

    def claim(self) -> None:
        """Keep other runs out until this process ends.

        A killed run leaves nothing to unlock, but its jobs can outlive it, so this waits for them.
        """
        file = self._open_lock()
        if not lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB, RUN):
            raise ClimweighError(f"Another run is writing to {self.root}. Wait for it, or stop it.")
        if not lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB, JOBS):
            print("Waiting for the jobs that an earlier run left behind.", file=sys.stderr)
            lock(file, fcntl.LOCK_EX, JOBS)
        lock(file, fcntl.LOCK_UN, JOBS)

    def announce_job(self) -> None:
        """Make a later run wait until this process ends."""
        lock(self._open_lock(), fcntl.LOCK_SH, JOBS)

    @property
    def owner_file(self) -> Path:
        """The record of the study that the folder belongs to."""
        return self.root / RECORDS / "study.json"

    @property
    def owner(self) -> list[str]:
        """The names of the study that the folder belongs to, if it belongs to any."""
        return json.loads(self.owner_file.read_bytes()) if self.owner_file.exists() else []

    def names_of(self, files: Sequence[Path]) -> list[str]:
        """The names by which the folder knows the study that these files define.

        A study is known by where its file lies, seen from here. So it may be edited, and the whole
        project may be moved or copied. A study outside the project need not move with it, so it is
        also known by its absolute path.
        """
        results = self.root.resolve()
        places = [file.parent.resolve() / file.name for file in files]
        names = [" with ".join(os.path.relpath(place, results) for place in places)]
        if not all(place.is_relative_to(results.parent.parent) for place in places):
            names.append(" with ".join(map(str, places)))
        return names

    def require_owner(self, names: Sequence[str]) -> None:
        """Refuse the folder if it holds the results of another study than the one so named."""
        owner = self.owner
        # The copy that `climweigh init` makes takes the place of the shipped study.
        own_copy = owner == [SHIPPED] and names == self.names_of([Path(f"{self.root.name}.yaml")])
        if not owner or own_copy or set(owner) & set(names):
            return
        if names == [SHIPPED]:
            remedy = "Name that file to run it again, or run the shipped study from another folder."
        else:
            remedy = (
                "Rename the study's file, run it from another folder, or move those results away. "
                f"If it is the same study in a new place, delete {self.owner_file}."
            )
        raise ClimweighError(
            f"{self.root} holds the results of {self._as_typed(owner[0])}, which "
            f"{self._as_typed(names[0])} would overwrite. {remedy}"
        )

    def _as_typed(self, study: str) -> str:
        if not study.startswith(".."):
            return study
        files = (self.root.resolve() / file for file in study.split(" with "))
        return " with ".join(map(os.path.relpath, files))

    def _open_lock(self) -> int:
        self.lock_file.parent.mkdir(parents=True, exist_ok=True)
        return os.open(self.lock_file, os.O_RDWR | os.O_CREAT, 0o666)

    def _recorded(self, kind: str) -> set[str]:
        records = self.root / RECORDS / kind
        files = (file.relative_to(records) for file in records.rglob("*.json"))
        return {file.as_posix().removesuffix(".json") for file in files}

    def _part(self, task: str) -> Path:
        return self.root / RECORDS / "written" / f"{task}.json"

    def _list(self, task: str, files: Mapping[str, str]) -> None:
        write_text(self._part(task), json.dumps(files, indent=1))

    def _delete(self, task: str) -> None:
        for name, checksum in self.listed(task).items():
            if self.holds(name, checksum):
                self._unlink(name)

    def _unlink(self, name: str) -> None:
        """Delete a file, and the folders that this leaves empty."""
        with suppress(FileNotFoundError):
            (self.root / name).unlink()
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):
                    (self.root / folder).rmdir()

    def _unused(self, name: str) -> str:
        """The name itself if nothing has it, or else the name with a number."""
        path = Path(name)
        names = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
        return next(one.as_posix() for one in names if not os.path.lexists(self.root / one))


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)  # a folder of the results may be a link to another disk
