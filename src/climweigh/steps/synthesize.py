"""Write a synthetic archive, for the jobs that read any other archive."""

from functools import partial

from climweigh.sources.synthetic.files import write_archive
from climweigh.steps.job import Job
from climweigh.steps.second_core import sharing


def synthesize(job: Job) -> None:
    """Write the files of an ensemble, or of its held-out real world."""
    for output, task in job.tasks():
        with sharing() as hand_over:
            for half in (slice(0, None, 2), slice(1, None, 2)):
                hand_over(partial(write_archive, task["world"], task["scenarios"], output, half))
