"""Run one job: `python -m climweigh.steps STEP JOB_FILE [INPUT ...] OUTPUT`."""

import errno
import gc
import importlib
import os
import sys
from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.steps.job import Job, module_of

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main(step: str, job_file: str, *files: str) -> None:
    """Run the step of this name. Of the `files`, the last is its output and the others inputs."""
    *inputs, output = map(Path, filter(None, files))
    try:
        with Job(Path(job_file), inputs, output) as job:
            getattr(importlib.import_module(module_of(step)), step)(job)
    except (ClimweighError, OSError) as error:
        hint = ". Is the disk full?" if getattr(error, "errno", None) in NO_ROOM else ""
        sys.exit(f"climweigh: {error}{hint}")


if __name__ == "__main__":
    # HDF5's locks fail on some parallel file systems. No job reads a file that is being written.
    os.environ["HDF5_USE_FILE_LOCKING"] = "FALSE"
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    main(*sys.argv[1:])
    gc.freeze()  # or Python would sweep every object on its way out
