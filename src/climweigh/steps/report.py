"""Collect the figures, and write the report."""

import json
import shutil

from climweigh.core.files import write_text
from climweigh.core.presentation import PREVIEW
from climweigh.report import page
from climweigh.steps.analyses import assembled
from climweigh.steps.folder import PUBLIC
from climweigh.steps.job import Job


def report(job: Job) -> None:
    """Write `figures/`, `report.html`, and a card for the index. Then remove what is outdated."""
    for output, task in job.tasks():
        figures = output / PUBLIC / "figures"
        figures.mkdir(parents=True)
        pictures: dict[str, list[page.Picture]] = {analysis: [] for analysis in task["plots"]}
        listing = []
        for analysis, plot in task["plots"].items():
            drawn = job.folder_of(plot)
            for saved in job.product_of(plot):
                stem = saved.name if saved.number else f"{drawn.name}-{saved.name}"
                suffixes = [*dict.fromkeys(task["study"]["figures"]["formats"]), "csv"]
                for suffix in suffixes:
                    shutil.copyfile(drawn / f"{saved.name}.{suffix}", figures / f"{stem}.{suffix}")
                image = (drawn / f"{saved.name}.{PREVIEW}").read_bytes()
                pictures[analysis].append(page.Picture(saved, stem, suffixes, image))
                listing.append({"analysis": analysis, "stem": stem, "caption": saved.caption})
        results = [assembled(job, analysis) for analysis in task["analyses"]]
        shown = page.Report(task["study"], results, pictures)
        html = shown.html(job.product_of("tabulate/all"), task["command"])
        write_text(output / PUBLIC / "report.html", html)
        write_text(output / "figures.json", json.dumps({"figures": listing, "card": shown.card()}))
        if shown.figure:
            (output / PREVIEW).write_bytes(shown.figure.webp)
        job.folder.sweep(task["tasks"], task["jobs"])
