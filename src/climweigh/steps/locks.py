"""One run of a study at a time.

The locks are the operating system's, so they end with their process: a killed run leaves nothing
to unlock. Jobs can outlive a killed run, so the next one waits for them.
"""

import errno
import fcntl
import os
import sys
from pathlib import Path

from climweigh.core.errors import ClimweighError

UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)  # some cluster file systems
RUN, JOBS = 0, 1  # bytes of the lock file


def claim_study(work: Path) -> None:
    """Hold the study's folder until this process ends."""
    work.mkdir(parents=True, exist_ok=True)
    file = os.open(work / "lock", os.O_RDWR | os.O_CREAT, 0o666)
    if not _lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB, RUN):
        raise ClimweighError(f"Another run is writing to {work.parent}. Wait for it, or stop it.")
    if not _lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB, JOBS):
        print("Waiting for the jobs that an earlier run left behind.", file=sys.stderr)
        _lock(file, fcntl.LOCK_EX, JOBS)
    _lock(file, fcntl.LOCK_UN, JOBS)


def announce_job(work: Path) -> None:
    """Make a later run wait until this process ends."""
    _lock(os.open(work / "lock", os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_SH, JOBS)


def _lock(file: int, operation: int, byte: int) -> bool:
    try:
        fcntl.lockf(file, operation, 1, byte)
    except OSError as error:
        return error.errno in UNSUPPORTED
    return True
