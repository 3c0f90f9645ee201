"""Draw an analysis's figures, or the one of the whole study."""

import importlib
import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from climweigh.core.errors import join_notes
from climweigh.core.result import Result, SavedArrays
from climweigh.core.types import Row
from climweigh.figures.style import Drawing, save, styled
from climweigh.steps.folder import arrays_in


def run(
    output: Path,
    results: list[str],
    painter: str,
    dpi: int,
    context: Sequence[Row] = (),
    arrays: bool = True,
) -> Result:
    """A PNG and a PDF of each figure, and a table of their names and captions."""
    computed, listing = Result({"context": list(context)}), Result()
    for folder in map(Path, results):
        computed.merge(Result.load(folder, arrays=False))
        for path in arrays_in(folder) if arrays else ():
            computed.arrays[path.stem] = SavedArrays(folder)[path.stem]
    caveats = join_notes(*(row["inputs"] for row in computed.rows("estimates", variant="")))
    with styled(), _sharing(partial(save, folder=output, dpi=dpi, caveats=caveats)) as hand_over:
        for drawing in importlib.import_module(painter).draw(computed):
            hand_over(drawing)
            listing.add("figures", {"name": drawing.name, "caption": drawing.caption})
    return listing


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
