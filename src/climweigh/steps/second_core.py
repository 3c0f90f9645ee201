"""Letting a job use a second core, if its rule was given one."""

import multiprocessing
import os
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


def on_two_cores(pieces: Sequence[Callable[[], Result]]) -> list[Result]:
    """The result of each piece of work. This process and one fork each take the next free piece."""
    if os.environ.get("OMP_NUM_THREADS", "1") == "1" or len(pieces) < 2:
        return [piece() for piece in pieces]
    job = os.getpid()
    with tempfile.TemporaryDirectory(prefix="climweigh-") as claims:

        def share() -> dict[int, Result]:
            # The fork takes no further piece once its job has been killed.
            numbers = (one for one in range(len(pieces)) if job in (os.getpid(), os.getppid()))
            return {one: pieces[one]() for one in numbers if _claim(Path(claims, str(one)))}

        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe(duplex=False)
        fork = context.Process(target=lambda: theirs.send(share()))
        with ours, theirs:
            fork.start()
            theirs.close()
            try:
                done = share()
                with suppress(EOFError):  # then its pieces are done again, to raise its error here
                    done |= ours.recv()
            finally:
                fork.kill()
                fork.join()
    return [done[one] if one in done else pieces[one]() for one in range(len(pieces))]


def _claim(path: Path) -> bool:
    """Whether this process is the first to ask for a path."""
    with suppress(FileExistsError):
        path.mkdir()
        return True
    return False
