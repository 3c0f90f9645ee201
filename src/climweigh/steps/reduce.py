"""Read each model's netCDF files once, and reduce its runs to every series that is wanted."""

from collections.abc import Sequence
from pathlib import Path

from climweigh.sources.archive.listing import FileEntry, SeriesRequest
from climweigh.sources.archive.reduce import reduce_model
from climweigh.sources.archive.reduced import ReducedRun
from climweigh.sources.archive.runs import ModelFiles
from climweigh.steps.codec import save
from climweigh.steps.job import PRODUCT, Job

PENDING = 32 << 20  # bytes of reduced runs that are kept before they are written


def reduce(job: Job) -> None:
    """Write the series, and hand on the list of the files that were opened."""
    for output, task in job.tasks():
        files = [FileEntry(*file) for file in task["files"]]
        model = ModelFiles(task["model"], files, task["requests"][0].source)
        _write_series(model, task["requests"], output)
        save(output / PRODUCT, model.opened_files())


def _write_series(model: ModelFiles, requests: Sequence[SeriesRequest], folder: Path) -> None:
    """Write the runs of each series as `NAME-0000.npz` and so on, for `diagnose` to read."""
    pending: dict[str, list[ReducedRun]] = {}
    written = 0

    def flush() -> None:
        for name, runs in pending.items():
            save(folder / f"{name}-{written:04}.npz", runs)
        pending.clear()

    for request, run in reduce_model(model, requests):
        pending.setdefault(request.name, []).append(run)
        if sum(one.values.nbytes for runs in pending.values() for one in runs) > PENDING:
            flush()
            written += 1
    flush()
