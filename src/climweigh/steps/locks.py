"""One run of a study at a time.

A killed run leaves nothing to unlock, but its jobs can outlive it, so the next run waits for them.
"""

import fcntl
import os
import sys
from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.core.locks import lock

RUN, JOBS = 0, 1  # bytes of the lock file


def claim_study(work: Path) -> None:
    """Hold the study's folder until this process ends."""
    work.mkdir(parents=True, exist_ok=True)
    file = os.open(work / "lock", os.O_RDWR | os.O_CREAT, 0o666)
    if not lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB, RUN):
        raise ClimweighError(f"Another run is writing to {work.parent}. Wait for it, or stop it.")
    if not lock(file, fcntl.LOCK_EX | fcntl.LOCK_NB, JOBS):
        print("Waiting for the jobs that an earlier run left behind.", file=sys.stderr)
        lock(file, fcntl.LOCK_EX, JOBS)
    lock(file, fcntl.LOCK_UN, JOBS)


def announce_job(work: Path) -> None:
    """Make a later run wait until this process ends."""
    lock(os.open(work / "lock", os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_SH, JOBS)
