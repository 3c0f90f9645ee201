"""`climweigh run`: Snakemake on the shipped workflow, with its output made readable."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.study.shipped import ROOT, find_study

SNAKEMAKE = [sys.executable, "-P", "-m", "climweigh.commands.launch"]
CORES = re.compile(r"-c\w*|--cores(=.*)?|-j\w*|--jobs(=.*)?|--(workflow-)?profile(=.*)?")
TALKATIVE = re.compile(r"-[a-zA-Z]*[np][a-zA-Z]*|--dry-?run|-q.*|--quiet.*|--verbose")
CHATTER = re.compile(
    r"\s*$|Assuming|Building DAG|Using shell|Provided cores|Rules claiming|Conda env|Select jobs"
    r"|Execute \d|\[.*\]$|Finished jobid|Complete log|Elapsed time"
)
PROGRESS = re.compile(r"\d+ of \d+ steps")
FAILURE = re.compile(r"RuleException|Error in |Exiting because|\w*Error\b|Traceback|--- Logging")
FULL = 1e6  # bytes free


def main(study: str, options: list[str]) -> int:
    """Run the workflow in the current folder."""
    if any(option.startswith(("--config", "-C")) for option in options):
        raise ClimweighError("`run` takes the study itself, not --config: climweigh run STUDY.yaml")
    command = [*SNAKEMAKE, "--snakefile", str(ROOT / "workflow" / "Snakefile")]
    if not any(map(CORES.fullmatch, options)):
        command += ["--cores", "all"]
    if not any(map(TALKATIVE.fullmatch, options)):
        command += ["--quiet", "rules", "host"]
    path = json.dumps(str(find_study(study).absolute()), ensure_ascii=False)
    command += ["--scheduler", "greedy"]  # the default starts a solver to choose each next job
    # The workflow holds its own lock, which a killed run does not leave behind.
    command += [
        "--nolock",
        "--rerun-incomplete",
        *_with_profiles(options),
        "--config",
        f"study={path}",
    ]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as process:
        unexplained = _relay(process.stderr or ())
    if process.returncode and shutil.disk_usage(".").free < FULL:
        raise ClimweighError(f"The disk of {Path.cwd()} is full. Free some space and run again.")
    sys.stderr.writelines(unexplained)
    return process.returncode


def _with_profiles(options: list[str]) -> list[str]:
    """`--profile slurm` means the shipped profile, unless there is a folder of that name here."""
    shipped = {path.name: str(path) for path in (ROOT / "workflow" / "profiles").iterdir()}
    words = []
    for option in options:
        words += option.split("=", 1) if option.startswith("--profile=") else [option]
    return [
        shipped.get(word, word) if before == "--profile" and not Path(word).is_dir() else word
        for before, word in pairwise(["", *words])
    ]


def _relay(lines: Iterable[str]) -> list[str]:
    """Pass progress on, and return Snakemake's account of a failure if we gave no better."""
    withheld: list[str] = []
    explained = False
    for line in lines:
        explained |= line.startswith("climweigh: ")  # our own message is the last thing said
        if explained:
            sys.stderr.write(line)
        elif withheld or FAILURE.match(line):
            withheld.append(line)
        elif PROGRESS.match(line) and sys.stderr.isatty():
            print(line.strip(), end="\r", file=sys.stderr, flush=True)
        elif not CHATTER.match(line):
            sys.stderr.write(line)
    return [] if explained else withheld
