"""One line on a terminal that tells how far a long read has come."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Self, TypeVar

PATIENCE = 2.0  # seconds before a read counts as long
PAUSE = 0.1  # seconds between two drawings of the line

T = TypeVar("T")


class Progress:
    """The line is drawn only if standard error is a terminal, and is erased on leaving `with`."""

    def __init__(self) -> None:
        self._due = monotonic() + PATIENCE
        self._on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._model = self._line = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")

    def model(self, name: str, number: int, count: int) -> None:
        """Tell that a model's files are next."""
        self._model = f"model {number} of {count}, "
        if self._is_due():
            self._show(name)

    def file(self, path: str, number: int, count: int, share: float | None = None) -> None:
        """Tell which of a run's files is being read, and what share of its steps is done."""
        if self._is_due():
            which = f"file {number} of {count}, " * (count > 1)
            part = "header" if share is None else f"{share:.0%}"
            self._show(f"{which}{part} of {Path(path).name}")

    def around(self, items: Iterable[T]) -> Iterator[T]:
        """These items. The line is erased while the caller has one, since the caller may print."""
        for item in items:
            line = self._line
            self._draw("")
            yield item
            self._draw(line)

    def _is_due(self) -> bool:
        return self._on_terminal and monotonic() >= self._due

    def _show(self, text: str) -> None:
        self._due, columns = monotonic() + PAUSE, 0
        with suppress(OSError, ValueError):
            columns = os.get_terminal_size(sys.stderr.fileno()).columns
        self._draw(f"Reading {self._model}{text}"[: (columns or 80) - 1])  # it must not wrap

    def _draw(self, line: str) -> None:
        if line != self._line:
            print(f"\r{line.ljust(len(self._line))}", end="\r", file=sys.stderr, flush=True)
            self._line = line
