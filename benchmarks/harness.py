"""Timing commands and functions, and printing rows of the benchmark's Markdown table."""

import shutil
import subprocess
import sys
import time
from dataclasses import dataclass

HEADER = "| Work | Ours | Peer or limit | Ratio | Target | Met |\n|---|---|---|---|---|---|"
CLIMWEIGH = [sys.executable, "-m", "climweigh.cli"]
# A small process starts each command, because a child's peak memory includes its parent's.
STARTER = """import os, subprocess, sys, time
start = time.perf_counter()
_, status, used = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
cpu = used.ru_utime + used.ru_stime
print(time.perf_counter() - start, cpu, used.ru_maxrss / 1024, file=sys.stderr)
sys.exit(bool(status))"""


@dataclass(frozen=True)
class Cost:
    """Of a command and its children: seconds, and the megabytes of the largest process."""

    wall: float
    cpu: float
    megabytes: float
    output: str


def measure(command, repeats=1, *, without=None, **options):
    """The least cost of some runs of a command. The folder `without` is removed before each."""
    costs = []
    for _ in range(repeats):
        if without:
            shutil.rmtree(without, ignore_errors=True)
        started = [sys.executable, "-S", "-c", STARTER, *map(str, command)]
        done = subprocess.run(started, capture_output=True, text=True, **options)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        costs.append([float(word) for word in done.stderr.split()[-3:]])
    return Cost(*map(min, zip(*costs, strict=True)), done.stdout)


def timed(work, repeats=1):
    """The least CPU time of some calls, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def row(work, ours, other="", ratio="", target="", met=None):
    verdict = "" if met is None else "yes" if met else "**no**"
    print(f"| {work} | {ours} | {other} | {ratio} | {target} | {verdict} |", flush=True)


def amount(value, units):
    return f"{value:,.0f} {units}" if value >= 100 else f"{value:.3g} {units}".strip()


def within(work, value, limit, units="s"):
    """A row for something that must stay under a limit."""
    row(work, amount(value, units), amount(limit, units), "", "under it", value < limit)


def beside(work, ours, peer, theirs, target=None, units="s"):
    """A row for something that a peer does too. `theirs` is None if the peer is not installed."""
    goal = f"{target:g}x" if target else ""
    if theirs is None:
        row(work, amount(ours, units), f"{peer} is not installed", "", goal)
    else:
        ratio, other = theirs / ours, f"{peer} {amount(theirs, units)}"
        row(work, amount(ours, units), other, f"{ratio:.3g}x", goal, target and ratio >= target)
