"""Signatures of the user's files: each changes whenever its file's content does.

A file's status is its size, its inode, its date, and the time at which the inode last changed.
The system sets that last time at every write or replacement, and a program cannot set it back. So
a file with the same status has the same content, and need not be read to find that out.
"""

import json
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from climweigh.core.files import sha256, write_text

SETTLED = 3  # seconds after which a further change is sure to give a file another status


class Signatures:
    """Checksums, each remembered in the file `memory` for as long as its file's status stays."""

    def __init__(self, memory: Path) -> None:
        self._memory = memory
        self._remembered: dict[str, list[str]] = {}
        self._found: dict[str, list[str]] = {}
        with suppress(FileNotFoundError, ValueError):
            self._remembered = json.loads(memory.read_bytes())

    def checksum(self, path: Path) -> str:
        """The checksum of a file, or the reason why it has none."""
        if str(path) not in self._found:
            status = _status(path)
            known_status, checksum = self._remembered.get(str(path), ["", ""])
            if known_status != status:
                try:
                    if path.stat().st_ctime > time.time() - SETTLED:
                        status = ""  # too recent to be remembered
                    checksum = sha256(path)
                except OSError as error:  # the job that reads the file will report it
                    status, checksum = "", type(error).__name__
            self._found[str(path)] = [status, checksum]
        return self._found[str(path)][1]

    def of_files(self, paths: Collection[Path], *, read: bool) -> dict[str, str]:
        """Each file's checksum; or its status, if the files are too large to `read` for that."""
        return {str(path): self.checksum(path) if read else _status(path) for path in paths}

    def save(self) -> None:
        """Remember the checksums that were asked for."""
        if self._found != self._remembered:
            write_text(self._memory, json.dumps(self._found))


def last_change(path: Path) -> list[int]:
    """A file's size and date, in a form on which all machines of a cluster agree."""
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_size, int(status.st_mtime)]


def _status(path: Path) -> str:
    try:
        status = path.stat()
    except OSError as error:
        return type(error).__name__
    return f"{status.st_size} {status.st_ino} {status.st_mtime_ns} {status.st_ctime_ns}"
