"""Run one job: `python -m climweigh.steps JOB_FILE OUTPUT_FOLDER`.

A step is a module with `run(output, **settings) -> Result`. Its folder appears only when whole.
"""

import gc
import importlib
import json
import sys
from pathlib import Path

from climweigh.core.errors import ClimweighError
from climweigh.core.files import atomic
from climweigh.steps.locks import announce_job


def main(job_file: str, output: str) -> None:
    """Run the step that the job file names."""
    try:
        announce_job(Path(output).parents[1])
        job = json.loads(Path(job_file).read_text(encoding="utf-8"))
        with atomic(Path(output)) as folder:
            folder.mkdir()
            importlib.import_module(job["step"]).run(folder, **job["settings"]).save(folder)
    except (ClimweighError, OSError) as error:
        sys.exit(f"climweigh: {error}")


if __name__ == "__main__":
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    main(*sys.argv[1:])
    gc.freeze()  # or Python would sweep every object on its way out
