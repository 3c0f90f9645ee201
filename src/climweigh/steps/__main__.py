"""Run one job: `python -m climweigh.steps JOB_FILE OUTPUT_FOLDER`.

A step is a module with `run(output, **settings) -> Result`. It writes in a temporary folder. Its
files are then put in place, and the stamp that marks the job as done is written last.
"""

import gc
import importlib
import json
import os
import sys
from pathlib import Path
from typing import Any

from climweigh.core.errors import ClimweighError, some
from climweigh.core.files import remove, write_text
from climweigh.steps.folder import PUBLIC, STAMP, job_of
from climweigh.steps.locks import announce_job
from climweigh.steps.owner import record_owner
from climweigh.steps.signatures import last_change


def main(job_file: str, output: str) -> None:
    """Run the step that the job file names."""
    place = Path(output)
    temporary = place.with_name(f".{place.name}.{os.getpid()}.partial")
    try:
        announce_job(place.parents[1])
        job = json.loads(Path(job_file).read_bytes())
        for abandoned in place.parent.glob(f".{place.name}.*.partial"):  # by a killed job
            if abandoned.name.rsplit(".", 2)[0] == f".{place.name}":
                remove(abandoned)
        temporary.mkdir(parents=True)
        importlib.import_module(job["step"]).run(temporary, **job["settings"]).save(temporary)
        _require_planned_inputs(job)
        _publish(job, temporary, place)
    except (ClimweighError, OSError) as error:
        sys.exit(f"climweigh: {error}")
    finally:
        remove(temporary)


def _require_planned_inputs(job: dict[str, Any]) -> None:
    """The job's digest would be untrue if it had read anything else than was planned."""
    changed = [path for path, then in job["files"].items() if last_change(Path(path)) != then]
    changed += [path for path, digest in job["needs"].items() if Path(path).read_text() != digest]
    if changed:
        raise ClimweighError(f"{some(changed)} changed while the study ran. Run it again.")


def _publish(job: dict[str, Any], temporary: Path, place: Path) -> None:
    folder, key = job_of(place)
    record_owner(folder.root, job["owner"])
    if (place / "tables.json").exists() and not folder.listed(key):
        # Nothing says which of these files are the user's. The first job to find so tells them.
        folder.keep([f"work/{key}"], say=not (folder.root / "kept" / "work").exists())
    files = {}
    for path in sorted(path for path in temporary.rglob("*") if path.is_file()):
        name = path.relative_to(temporary)
        public = name.is_relative_to(PUBLIC)
        files[str(name.relative_to(PUBLIC) if public else "work" / Path(key, name))] = path
    folder.publish(key, files)
    if job["sweep_all_but"]:
        folder.sweep(job["sweep_all_but"])
    write_text(place / STAMP, job["digest"])


if __name__ == "__main__":
    # HDF5's locks fail on some parallel file systems. No job reads a file that is being written.
    os.environ["HDF5_USE_FILE_LOCKING"] = "FALSE"
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    main(*sys.argv[1:])
    gc.freeze()  # or Python would sweep every object on its way out
