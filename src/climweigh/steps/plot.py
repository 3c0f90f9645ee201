"""Draw the figures of analyses, or the one of the whole study."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from climweigh.figures.kinds import draw, draw_overview
from climweigh.figures.style import Drawing, save, styled
from climweigh.steps import codec
from climweigh.steps.analyses import assembled
from climweigh.steps.job import PRODUCT, Job


def plot(job: Job) -> None:
    """Write a PNG and a PDF of each figure, and hand on their captions by name."""
    for output, task in job.tasks():
        results, captions = [assembled(job, analysis) for analysis in task["analyses"]], {}
        with styled(), _sharing(partial(save, folder=output, dpi=task["dpi"])) as hand_over:
            for drawing in draw_overview(results) if len(results) > 1 else draw(results[0]):
                hand_over(drawing)
                captions[drawing.name] = drawing.caption
        codec.save(output / PRODUCT, captions)


@contextmanager
def _sharing(work: Callable[[Drawing], None]) -> Iterator[Callable[[Drawing], None]]:
    """Saving is most of the job. Given a second core, a fork saves whenever it is free."""
    two_cores = os.environ.get("OMP_NUM_THREADS", "1") != "1"
    forks: list[tuple[multiprocessing.process.BaseProcess, Drawing]] = []

    def hand_over(drawing: Drawing) -> None:
        if two_cores and not (forks and forks[-1][0].is_alive()):
            forks.append(
                (multiprocessing.get_context("fork").Process(target=work, args=[drawing]), drawing)
            )
            forks[-1][0].start()
        else:
            work(drawing)

    try:
        yield hand_over
    finally:
        for fork, _ in forks:
            fork.join()
    for fork, drawing in forks:
        if fork.exitcode:
            work(drawing)  # to raise its error here
