"""The operating system's file locks. They end with their process, so none is ever left behind."""

import errno
import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

HELD = (errno.EACCES, errno.EAGAIN)


def lock(file: int, operation: int, byte: int = 0) -> bool:
    """Apply `fcntl.lockf` to one byte; false if another process holds it.

    Any other error means that the file system has no locks, and the work goes on without one.
    Cluster file systems say so in many ways: Cray's with the number 524, for example.
    """
    try:
        fcntl.lockf(file, operation, 1, byte)
    except OSError as error:
        return error.errno not in HELD
    return True


@contextmanager
def one_at_a_time(path: Path) -> Iterator[None]:
    """Wait until no other process is inside this with the same path."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        lock(file.fileno(), fcntl.LOCK_EX)
        yield
