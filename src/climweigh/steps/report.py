"""Collect the figures, and write the report."""

import json
import shutil

from climweigh.core.files import write_text
from climweigh.report import page
from climweigh.steps.analyses import assembled
from climweigh.steps.folder import PUBLIC
from climweigh.steps.job import Job


def report(job: Job) -> None:
    """Write `figures/` and `report.html`. Then remove what the study no longer has."""
    for output, task in job.tasks():
        figures = output / PUBLIC / "figures"
        figures.mkdir(parents=True)
        pictures: dict[str, list[page.Picture]] = {analysis: [] for analysis in task["plots"]}
        listing = []
        for analysis, plot in task["plots"].items():
            drawn = job.folder_of(plot)
            for name, caption in job.product_of(plot).items():
                stem = f"{drawn.name}-{name}"
                for suffix in ("png", "pdf"):
                    shutil.copyfile(drawn / f"{name}.{suffix}", figures / f"{stem}.{suffix}")
                image = (drawn / f"{name}.png").read_bytes()
                pictures[analysis].append(page.Picture(stem, caption, image))
                listing.append({"analysis": analysis, "stem": stem, "caption": caption})
        results = [assembled(job, analysis) for analysis in task["analyses"]]
        html = page.report(task["study"], results, pictures, job.product_of("tabulate/all"))
        write_text(output / PUBLIC / "report.html", html)
        write_text(output / "figures.json", json.dumps({"figures": listing}))
        job.folder.sweep(task["tasks"], task["jobs"])
