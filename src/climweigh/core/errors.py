"""The errors that users see as one message, without a traceback, and help in wording them."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache


class ClimweighError(Exception):
    """Input that climweigh refuses. The message names the thing, its value and the remedy."""


class NotProvided(ClimweighError):
    """A source does not hold the variable or experiment that was asked of it."""


class Unsuitable(ClimweighError):
    """A method cannot serve an analysis. It is listed with this reason, and the others go on."""


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Put the subject in front of any refusal raised within."""
    try:
        yield
    except ClimweighError as error:
        text = str(error) if str(error).endswith((".", "?", ".)")) else f"{error}."
        raise ClimweighError(f"{subject}: {text}") from None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or lists the choices if none is near.

    >>> suggest("perod", ["period", "baseline"])
    "Did you mean 'period'?"
    """
    by_lower = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(word.lower(), by_lower, n=1):
        return f"Did you mean '{by_lower[near[0]]}'?"
    if not by_lower:
        return "There are none to choose from."
    return f"Choose from: {some(by_lower.values(), 20)}."


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items as text, and how many were left out.

    >>> some("abcd", 2)
    'a, b and 2 more'
    """
    words = [str(item) for item in items]
    rest = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


@lru_cache(maxsize=4096)  # most runs have the same few notes, which are joined again and again
def join_notes(*notes: str) -> str:
    """Several notes as one, each remark once."""
    return "; ".join(dict.fromkeys(part for note in notes for part in note.split("; ") if part))
