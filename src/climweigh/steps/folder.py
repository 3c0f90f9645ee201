"""A results folder, and the list of the files that climweigh wrote in it.

Every result is put in place or deleted here. A file is climweigh's own only if the list names it
and its content is still what was written. Any other file is the user's, and is never deleted or
overwritten: if it is in the way, it moves to `kept/`.

The list has a part for each job, so that jobs on different machines never write to one file.
"""

import json
import os
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from climweigh.core.errors import some
from climweigh.core.files import sha256, write_text

RECORDS = ".climweigh"  #: the folder of climweigh's own bookkeeping
STAMP = "job.digest"  #: in a job's folder: the digest of all that its result was made from
PUBLIC = "public"  #: what a step writes in this subfolder goes to the top of the results folder


@dataclass(frozen=True)
class ResultsFolder:
    """Files are named by their path within `root`, and jobs as `rule/name`."""

    root: Path

    def listed(self, job: str) -> dict[str, str]:
        """The files that a job wrote when it last ran, and their checksums."""
        try:
            return json.loads(self._part(job).read_bytes())
        except (FileNotFoundError, ValueError):  # without its list, every file counts as the user's
            return {}

    def holds(self, name: str, checksum: str | None) -> bool:
        """Whether a file is there, and is as it was written."""
        path = self.root / name
        return checksum is not None and path.is_file() and sha256(path) == checksum

    def publish(self, job: str, files: Mapping[str, Path]) -> None:
        """Replace what a job wrote before by these finished files, which are moved into place.

        The order of the steps lets the process be killed between any two of them.
        """
        self._delete(job)
        self.keep(files)
        self._list(job, {name: sha256(path) for name, path in files.items()})
        for name, path in files.items():
            _move(path, self.root / name)

    def keep(self, names: Iterable[str], *, say: bool = True) -> None:
        """Move whatever has these names to `kept/`, and say so."""
        found = [name for name in names if os.path.lexists(self.root / name)]
        for name in found:
            _move(self.root / name, self.root / self._unused(f"kept/{name}"))
        if found and say:
            print(
                f"Moved to {self.root / 'kept'}, because climweigh has no record of writing it as "
                f"it is now: {some(found)}"
            )

    def withdraw(self, job: str, names: Iterable[str]) -> None:
        """Free these names: the job's own files move to `previous/`, and the user's to `kept/`."""
        listed, names = self.listed(job), list(dict.fromkeys(names))
        earlier, moves = self.listed(f"previous/{job}"), {}
        for name in names:
            if self.holds(name, listed.get(name)):
                place = f"previous/{name}"
                moves[name] = (
                    place if self.holds(place, earlier.get(place)) else self._unused(place)
                )
                earlier[moves[name]] = listed[name]
        if moves:
            self._list(f"previous/{job}", earlier)
        for name, place in moves.items():
            _move(self.root / name, self.root / place)
        self.keep(names)

    def sweep(self, jobs: Collection[str]) -> None:
        """Delete what was withdrawn to `previous/`, and the files of any job that is not named."""
        parts = self.root / RECORDS / "written"
        for part in sorted(parts.rglob("*.json")):
            job = part.relative_to(parts).as_posix().removesuffix(".json")
            if job not in jobs:
                for name in (f"work/{job}/{STAMP}", f"work/jobs/{job}.json", f"logs/{job}.log"):
                    self._unlink(name)
                self._delete(job)
                part.unlink()

    def _part(self, job: str) -> Path:
        return self.root / RECORDS / "written" / f"{job}.json"

    def _list(self, job: str, files: Mapping[str, str]) -> None:
        write_text(self._part(job), json.dumps(files, indent=1))

    def _delete(self, job: str) -> None:
        for name, checksum in self.listed(job).items():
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


def job_of(output: Path) -> tuple[ResultsFolder, str]:
    """The results folder and the job that `results/STUDY/work/RULE/NAME` belongs to."""
    return ResultsFolder(output.parents[2]), f"{output.parent.name}/{output.name}"


def arrays_in(output: Path) -> list[Path]:
    """The netCDF files that a job wrote in its folder, without any that the user put there."""
    folder, job = job_of(output)
    return sorted(folder.root / name for name in folder.listed(job) if name.endswith(".nc"))


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)  # a folder of the results may be a link to another disk
