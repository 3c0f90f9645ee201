"""Letting a job use a second core, if its rule was given one."""

import multiprocessing
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Work = Callable[[], object]  #: it leaves files, as a fork cannot return a value


@contextmanager
def sharing() -> Iterator[Callable[[Work], None]]:
    """Gives a function that hands work to a fork if none is busy, and else does it at once."""
    two_cores = os.environ.get("OMP_NUM_THREADS", "1") != "1"
    forks: list[tuple[multiprocessing.process.BaseProcess, Work]] = []

    def hand_over(work: Work) -> None:
        if two_cores and not (forks and forks[-1][0].is_alive()):
            forks.append((multiprocessing.get_context("fork").Process(target=work), work))
            forks[-1][0].start()
        else:
            work()

    try:
        yield hand_over
    finally:
        for fork, _ in forks:
            fork.join()
    for fork, work in forks:
        if fork.exitcode:
            work()  # to raise its error here
