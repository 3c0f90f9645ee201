"""Run one job: `python -m climweigh.steps STEP JOB_FILE [INPUT ...] OUTPUT`."""

import gc
import importlib
import os
import sys
from pathlib import Path

from climweigh.steps.folder import refusals
from climweigh.steps.job import Job, module_of


def main(step: str, job_file: str, *files: str) -> None:
    """Run the step of this name. Of the `files`, the last is its output and the others inputs."""
    *inputs, output = map(Path, filter(None, files))
    with refusals(), Job(Path(job_file), inputs, output) as job:
        getattr(importlib.import_module(module_of(step)), step)(job)


if __name__ == "__main__":
    # HDF5's locks fail on some parallel file systems. No job reads a file that is being written.
    os.environ["HDF5_USE_FILE_LOCKING"] = "FALSE"
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    main(*sys.argv[1:])
    gc.freeze()  # or Python would sweep every object on its way out
