"""Write a synthetic archive, for the jobs that read any other archive."""

from climweigh.sources.synthetic.files import write_archive
from climweigh.steps.job import Job


def synthesize(job: Job) -> None:
    """Write the files of an ensemble, or of its held-out real world."""
    for output, task in job.tasks():
        write_archive(task["world"], task["scenarios"], output)
