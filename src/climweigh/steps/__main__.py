"""Run one job: `python -m climweigh.steps STEP JOB_FILE [INPUT ...] OUTPUT`."""

import gc
import sys

from climweigh.steps import configure_process
from climweigh.steps.client import run_in_server

if __name__ == "__main__":
    if (status := run_in_server(sys.argv[1:])) is None:
        configure_process()
        from climweigh.steps.job import run

        run(*sys.argv[1:])
        gc.freeze()  # or Python would sweep every object on its way out
    sys.exit(status)
