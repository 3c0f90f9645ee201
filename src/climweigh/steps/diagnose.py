"""Compute diagnostics from series."""

from collections.abc import Iterator
from typing import Any

from climweigh.core.errors import NotProvided
from climweigh.diagnostics.of_source import Evaluator
from climweigh.sources.archive.listing import SeriesRequest
from climweigh.sources.archive.reduced import ReducedRun, saved_runs, unread
from climweigh.steps.codec import save
from climweigh.steps.job import PRODUCT, Job


def diagnose(job: Job) -> None:
    """Hand on each diagnostic as a Dataset, or else the reason why its source cannot give it."""
    places: dict[str, dict[str, Any]] = {}

    def reduced_runs(request: SeriesRequest) -> Iterator[ReducedRun]:
        place = places[request.key]
        if "missing" in place:
            raise NotProvided(place["missing"])
        for model in place["models"]:
            yield from saved_runs(job.folder_of(model), request)
        yield from unread(place["set_aside"])

    evaluator = Evaluator(reduced_runs)  # one for all tasks, so that each series is read once
    for output, task in job.tasks():
        places |= task["series"]
        try:
            save(output / PRODUCT, evaluator.diagnose(task["read"]))
        except NotProvided as reason:
            save(output / PRODUCT, str(reason))
