"""Write a synthetic archive, for the jobs that read any other archive."""

from functools import partial

from climweigh.sources.synthetic.files import write_archive
from climweigh.steps.job import Job
from climweigh.steps.second_core import on_two_cores


def synthesize(job: Job) -> None:
    """Write the files of an ensemble, or of its held-out real world."""
    for output, task in job.tasks():
        write = partial(write_archive, task["world"], task["scenarios"], output)
        on_two_cores([partial(write, slice(half, None, 2)) for half in (0, 1)])
