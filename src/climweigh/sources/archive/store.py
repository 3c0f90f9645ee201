"""What the reader needs of any holder of data: attributes, coordinates and time steps.

`netcdf.py` provides this for files, and `in_memory.py` for xarray objects. Values are given as
they are stored, neither masked nor unpacked, and times are numbers with CF units.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.core.units import Conversion

BLOCK = 1 << 19  # values at a time: enough that threads seldom wait for each other
#: For each of a variable's dimensions: None for time, an index, or `slice(None)` for all of it.
Picks = tuple[int | slice | None, ...]
#: Work on a block that has just been read. It may run on any thread, so it changes nothing else.
Prepare = Callable[[Array], Any]


@dataclass(frozen=True, eq=False)
class StoredArray:
    """One variable of a store. Indexing it reads its values."""

    name: str
    dimensions: tuple[str, ...]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    attrs: dict[str, Any]
    read: Callable[[Any], Any]

    @property
    def ndim(self) -> int:
        """The number of its dimensions."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of its values."""
        return math.prod(self.shape)

    def __getitem__(self, index: Any) -> Array:
        return np.asarray(self.read(index))


@dataclass(frozen=True)
class Header:
    """A store's global attributes and its variables."""

    path: str  #: what messages call the store
    attrs: dict[str, Any]
    variables: dict[str, StoredArray]

    def attribute(self, variable: str, name: str) -> str:
        """An attribute of a variable as text, which is empty if either is absent."""
        found = self.variables.get(variable)
        return "" if found is None else str(found.attrs.get(name, ""))


class Store(Protocol):
    """A netCDF file, or anything else that holds labelled arrays."""

    def header(self) -> AbstractContextManager[Header]:
        """Open the store. Its coordinates can be read for as long as it is open."""

    def steps(
        self, variable: str, picks: Picks, steps: Array, prepare: Prepare = np.asarray
    ) -> Iterator[Any]:
        """These rising time steps, in blocks of (step, ...) that the caller may change.

        Each block is given as `prepare` returns it, and in order.
        """


class Unreadable(ClimweighError):
    """A file is empty, cut short or no netCDF at all."""

    def __init__(
        self, path: str, cause: object, remedy: str = "Check the path, or download it again"
    ) -> None:
        super().__init__(f"{path} is unreadable ({cause}). {remedy}.")


#: The most that is read. Each limit is checked from names or headers, before any value is.
LIMITS = {"runs": 10_000, "cells": 50_000_000, "time steps": 240_000, "years": 100_000}


def require_within(where: object, count: int, what: str, remedy: str) -> None:
    """Refuse more of something than its limit."""
    if count > LIMITS[what]:
        raise ClimweighError(
            f"{where} has {count:,} {what}, but the limit is {LIMITS[what]:,}. {remedy}."
        )


def packing(attrs: dict[str, Any]) -> Conversion:
    """The conversion from stored values to those in the file's units."""
    return Conversion(float(attrs.get("scale_factor", 1)), float(attrs.get("add_offset", 0)))


@contextmanager
def header_of(store: Store) -> Iterator[Header]:
    """Open a store to interpret its attributes and coordinates, which may be of any wrong type."""
    with store.header() as header:
        try:
            yield header
        except (TypeError, ValueError) as error:
            remedy = "Look in its header for text or a list where there should be a number"
            raise Unreadable(header.path, error, remedy) from None
