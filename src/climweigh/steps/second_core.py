"""Letting a job use a second core, if its rule was given one."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

Result = TypeVar("Result")


def on_two_cores(pieces: Sequence[Callable[[], Result]]) -> list[Result]:
    """The result of each piece of work. This process and one fork each take the next free piece.

    Whatever they leave undone is then done here in order, which raises the earliest error.
    """
    if os.environ.get("OMP_NUM_THREADS", "1") == "1" or len(pieces) < 2:
        return [piece() for piece in pieces]
    job, context = os.getpid(), multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)

    def help_out(counter: int) -> None:
        ours.close()  # or sending to a job that was killed would wait for ever
        with suppress(BrokenPipeError):
            theirs.send(_take_pieces(pieces, counter, job))

    with tempfile.TemporaryFile() as counter, ours, theirs:
        fork = context.Process(target=help_out, args=[counter.fileno()])
        fork.start()
        theirs.close()
        try:
            done = _take_pieces(pieces, counter.fileno(), job)
            with suppress(EOFError):  # the fork has died
                done |= ours.recv()
        finally:
            fork.kill()
            fork.join()
    return [done[one] if one in done else pieces[one]() for one in range(len(pieces))]


def _take_pieces(
    pieces: Sequence[Callable[[], Result]], counter: int, job: int
) -> dict[int, Result]:
    """Results by the number of their piece, until none is free, one fails or the job is killed.

    Both processes share one position in the open file `counter`. It counts the pieces taken.
    """
    done = {}
    while job in (os.getpid(), os.getppid()):
        if (number := os.lseek(counter, 1, os.SEEK_CUR) - 1) >= len(pieces):
            break
        try:
            done[number] = pieces[number]()
        except Exception:
            os.lseek(counter, len(pieces), os.SEEK_CUR)  # so that the other process stops too
            break
    return done
