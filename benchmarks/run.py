"""Print the table of docs/performance.md: `python benchmarks/run.py [PART ...]`."""

import os
import subprocess
import sys
from pathlib import Path

from harness import HEADER

COMMANDS = [
    "end_to_end",
    "reading",
    "regions",
    "tables",
    "scale",
    "features",
    "atlas",
    "released",
    "commands",
]  # on all cores
KERNELS = [
    "distances",
    "sigma",
    "sensitivity",
    "calibration",
    "trajectory",
    "subsets",
]  # on one thread

if __name__ == "__main__":
    print(HEADER, flush=True)
    for part in sys.argv[1:] or COMMANDS + KERNELS:
        threads = {"OMP_NUM_THREADS": "1"} if part in KERNELS else {}
        script = Path(__file__).with_name(f"{part}.py")
        subprocess.run([sys.executable, script], env=os.environ | threads, check=True)
