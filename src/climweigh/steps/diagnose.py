"""Compute diagnostics from series."""

from collections.abc import Iterator
from typing import Any

from climweigh.core.errors import NotProvided
from climweigh.diagnostics.of_source import Evaluator
from climweigh.sources.archive.listing import SeriesRequest
from climweigh.sources.archive.reduced import ReducedRun, unread
from climweigh.steps.codec import load, save
from climweigh.steps.job import PRODUCT, Job


def diagnose(job: Job) -> None:
    """Hand on each diagnostic as a Dataset, or else the reason why its source cannot give it."""
    places: dict[str, dict[str, Any]] = {}

    def reduced_runs(request: SeriesRequest) -> Iterator[ReducedRun]:
        place = places[request.key]
        if "missing" in place:
            raise NotProvided(place["missing"])
        for model in place["models"]:
            for path in sorted(job.folder_of(model).glob(f"{request.name}-*.npz")):
                yield from load(path)
        yield from unread(place["set_aside"])

    evaluator = Evaluator(reduced_runs)  # one for all tasks, so that each series is read once
    for output, task in job.tasks():
        places |= task["series"]
        try:
            save(output / PRODUCT, evaluator.diagnose(task["read"]))
        except NotProvided as reason:
            save(output / PRODUCT, str(reason))
