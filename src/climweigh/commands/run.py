"""`climweigh run`: Snakemake on the shipped workflow, with its output made readable."""

import json
import re
import subprocess
import sys
from collections.abc import Iterable

from climweigh.core.errors import ClimweighError
from climweigh.study.shipped import ROOT, find_study

CORES = re.compile(r"-c\w*|--cores(=.*)?|-j\w*|--jobs(=.*)?|--(workflow-)?profile(=.*)?")
TALKATIVE = re.compile(r"-[a-zA-Z]*[np][a-zA-Z]*|--dry-?run|-q.*|--quiet.*|--verbose")
CHATTER = re.compile(
    r"\s*$|Assuming|Building DAG|Using shell|Provided cores|Rules claiming|Conda env|Select jobs"
    r"|Execute \d|\[.*\]$|Finished jobid|Complete log"
)
PROGRESS = re.compile(r"\d+ of \d+ steps")
FAILURE = re.compile(r"RuleException|Error in |Exiting because|WorkflowError|Complete log")


def main(study: str, options: list[str]) -> int:
    """Run the workflow in the current folder."""
    if any(option.startswith(("--config", "-C")) for option in options):
        raise ClimweighError("`run` takes the study itself, not --config: climweigh run STUDY.yaml")
    command = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    if not any(map(CORES.fullmatch, options)):
        command += ["--cores", "all"]
    if not any(map(TALKATIVE.fullmatch, options)):
        command += ["--quiet", "rules", "host"]
    path = json.dumps(str(find_study(study).absolute()), ensure_ascii=False)
    command += ["--rerun-incomplete", *options, "--config", f"study={path}"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, errors="replace") as process:
        _relay(process.stderr or ())
    return process.returncode


def _relay(lines: Iterable[str]) -> None:
    """Pass progress on. Snakemake's account of a failure is shown only if we have no better."""
    withheld: list[str] = []
    speaking = explained = False
    for line in lines:
        speaking = line.startswith("climweigh: ") or (speaking and not FAILURE.match(line))
        explained |= speaking
        if speaking:
            sys.stderr.write(line)
        elif withheld or FAILURE.match(line):
            withheld.append(line)
        elif PROGRESS.match(line) and sys.stderr.isatty():
            print(line.strip(), end="\r", file=sys.stderr, flush=True)
        elif not CHATTER.match(line):
            sys.stderr.write(line)
    if not explained:
        sys.stderr.writelines(withheld)
