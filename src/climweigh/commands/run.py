"""`climweigh run`: Snakemake on the shipped workflow, with its output made readable."""

import json
import logging
import re
import shutil
import sys
import threading
from itertools import pairwise
from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.steps.warm_start import start_server
from climweigh.study.shipped import ROOT, find_study

#: Options that say how many jobs may run at once.
CORES = re.compile(r"-c\w*|--cores(=.*)?|-j\w*|--jobs(=.*)?|--(workflow-)?profile(=.*)?")
#: Options with which the user asks for Snakemake's own output.
TALKATIVE = re.compile(
    r"-[a-zA-Z]*[npq][a-zA-Z]*|--(dry-?run|printshellcmds|quiet|verbose|logger|report|lint).*"
)
FULL = 1e6  # bytes free


def main(study: str, options: list[str]) -> int:
    """Run the workflow in the current folder."""
    if any(option.startswith(("--config", "-C")) for option in options):
        raise ClimweighError("`run` takes the study itself, not --config: climweigh run STUDY.yaml")
    path = json.dumps(str(find_study(study).absolute()), ensure_ascii=False)
    words = ["--snakefile", str(ROOT / "workflow" / "Snakefile")]
    if not any(map(CORES.fullmatch, options)):
        words += ["--cores", "all"]
    words += ["--scheduler", "greedy"]  # the default starts a solver to choose each next job
    words += ["--nolock", "--rerun-incomplete"]  # the workflow's own lock ends with a killed run
    words += [*_with_profiles(options), "--config", f"study={path}"]

    is_brief = not any(map(TALKATIVE.fullmatch, options))
    if is_brief:  # so no dry run: the jobs' libraries can load while Snakemake does
        start_server()

    import snakemake.cli
    from snakemake.logging import logger

    from climweigh.steps.workflow import PLANS

    brief = _BriefLog()
    if is_brief:
        logger.addFilter(brief)
    logging.raiseExceptions = False  # or a full disk gives a traceback for each line of the log
    try:
        snakemake.cli.main(words)
    except SystemExit as ending:
        if isinstance(ending.code, str):  # the workflow's refusal of the study
            raise
        if ending.code and shutil.disk_usage(".").free < FULL:
            raise ClimweighError(
                f"The disk of {Path.cwd()} is full. Free some space and run again."
            ) from None
        if not any(log for plan in PLANS.values() for log in plan.failures().values()):
            sys.stderr.writelines(f"{line}\n" for line in brief.last_words(bool(ending.code)))
        return ending.code or 0
    finally:  # Snakemake leaves timers behind, and Python would wait up to a second for them
        for thread in threading.enumerate():
            if isinstance(thread, threading.Timer):
                thread.cancel()
    return 0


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


class _BriefLog(logging.Filter):
    """Lets Snakemake show its table of jobs, its progress and its warnings, and holds the rest.

    It goes by each record's level and `event`, as Snakemake's logger plugins do.
    """

    def __init__(self) -> None:
        super().__init__()
        self._errors: list[str] = []
        self._remarks: list[str] = []
        self._has_jobs = False

    def filter(self, record: logging.LogRecord) -> bool:
        from snakemake_interface_logger_plugins.common import LogEvent

        details = vars(record)
        if (event := details.get("event")) == LogEvent.RUN_INFO:
            self._has_jobs = True
            return True
        if event == LogEvent.PROGRESS and sys.stderr.isatty():
            print(f"{details['done']} of {details['total']} jobs done", end="\r", file=sys.stderr)
        elif record.levelno >= logging.ERROR:
            self._errors.append(record.getMessage())
        elif record.levelno == logging.INFO and not event:
            self._remarks.append(record.getMessage())
        return record.levelno == logging.WARNING and not self._errors

    def last_words(self, failed: bool) -> list[str]:
        """Snakemake's account of a failure, or of why it ran no job."""
        if failed:
            return self._errors
        return [] if self._has_jobs else self._remarks[-1:]
