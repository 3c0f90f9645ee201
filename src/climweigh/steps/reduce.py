"""Read each model's netCDF files once, and reduce its runs to every series that is wanted."""

from climweigh.sources.archive.listing import FileEntry
from climweigh.sources.archive.reduce import reduce_to_folder
from climweigh.sources.archive.runs import ModelFiles
from climweigh.steps.codec import save
from climweigh.steps.job import PRODUCT, Job


def reduce(job: Job) -> None:
    """Write the series as netCDF files, and hand on the list of the files that were opened."""
    for output, task in job.tasks():
        files = [FileEntry(*file) for file in task["files"]]
        model = ModelFiles(task["model"], files, task["requests"][0].source)
        reduce_to_folder(model, task["requests"], output)
        save(output / PRODUCT, model.opened_files())
