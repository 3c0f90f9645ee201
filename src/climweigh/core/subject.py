"""Saying what a refusal is about."""

from collections.abc import Iterator
from contextlib import contextmanager

from climweigh.core.errors import ClimweighError


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Put the subject in front of any refusal raised within."""
    try:
        yield
    except ClimweighError as error:
        text = str(error) if str(error).endswith((".", "?", ".)")) else f"{error}."
        raise ClimweighError(f"{subject}: {text}") from None
