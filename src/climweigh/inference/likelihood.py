"""A likelihood knows which data it used, so that no datum is counted twice."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array


@dataclass(frozen=True)
class Datum:
    """A record, or some years of it."""

    record: str
    years: tuple[int, int] | None = None  #: None stands for all of it
    holder: str = ""  #: what used it, such as "the prior", for messages

    def overlaps(self, other: "Datum") -> bool:
        """Whether the two share any observation."""
        if self.record.casefold() != other.record.casefold():
            return False
        if self.years is None or other.years is None:
            return True
        return self.years[0] <= other.years[1] and other.years[0] <= self.years[1]

    def __str__(self) -> str:
        years = f" ({self.years[0]}-{self.years[1]})" if self.years else ""
        return f"'{self.record}'{years}" + (f" in {self.holder}" if self.holder else "")


def combine_data(*evidence: Iterable[Datum]) -> tuple[Datum, ...]:
    """The union of these sets of data. It refuses two that overlap, which would count twice."""
    held: tuple[Datum, ...] = ()
    for new in map(tuple, evidence):
        for datum, old in product(new, held):
            if datum.overlaps(old):
                raise ClimweighError(
                    f"{datum} would be counted twice: the evidence so far already holds {old}. "
                    "Use each record once, or periods that do not overlap."
                )
        held += new
    return held


@dataclass(frozen=True)
class Likelihood:
    """The log probability of some data, on a grid of parameters. Multiply independent ones."""

    log: Array
    data: tuple[Datum, ...]

    def __mul__(self, other: "Likelihood") -> "Likelihood":
        return Likelihood(self.log + other.log, combine_data(self.data, other.data))


def log_normal(x: ArrayLike, mean: ArrayLike, sd: ArrayLike) -> Array:
    """The log density of a normal distribution."""
    z = np.subtract(x, mean) / sd
    return np.asarray(-0.5 * z**2 - np.log(sd) - 0.5 * np.log(2 * np.pi))


def log_of(values: ArrayLike) -> Array:
    """The logarithm: minus infinity at zero."""
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))
