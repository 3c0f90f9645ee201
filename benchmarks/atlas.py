"""`climweigh run atlas` from nothing, on two cores. It needs `CLIMWEIGH_MIRROR`."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from harness import CLIMWEIGH, row, within


def megabytes(process: psutil.Process) -> float:
    """The memory of a process and of all its descendants. What forks share is counted once."""
    total = 0
    for one in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += one.memory_full_info().pss
    return total / 2**20


def main() -> None:
    if not os.environ.get("CLIMWEIGH_MIRROR"):
        row("`run atlas`", "", "CLIMWEIGH_MIRROR is not set")
        return
    with tempfile.TemporaryDirectory() as name, Path(name, "log").open("w") as log:
        environment = os.environ | {"CLIMWEIGH_CACHE": str(Path(name, "cache"))}
        start, peak = time.perf_counter(), 0.0
        command = [*CLIMWEIGH, "run", "atlas", "--cores", "2"]
        run = psutil.Popen(command, cwd=name, env=environment, stdout=log, stderr=subprocess.STDOUT)
        while run.poll() is None:
            peak = max(peak, megabytes(run))
            time.sleep(0.2)
        wall, used = time.perf_counter() - start, os.times()
        if run.returncode:
            sys.exit(Path(name, "log").read_text()[-2000:])
    cpu = used.children_user + used.children_system
    within(f"`run atlas` ({cpu:.0f} CPU s): wall", wall, 90)
    within("`run atlas`: all its processes together", peak, 1000, "MB")


if __name__ == "__main__":
    main()
