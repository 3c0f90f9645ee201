"""Whole annual records, for the methods that read them in place of predictors.

A record is among `Training.diagnostics` with its observed years alone, so a pseudo-observation
cannot show a truth's future. The runs' whole series are in `Training.series`, under the same name.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from climweigh.core.types import Array
from climweigh.inference.conditioning import persistence
from climweigh.validation.imitation import Draws
from climweigh.validation.training import Observed

GLOBAL_RECORD = "global record"
RECORD_ERROR = "error of the global record"  #: as a product states it, by year
FORCING = "scenario forcing"  #: the data set that holds `FORCING_PARTS`
FORCING_PARTS = ("total", "aerosol", "natural")
FEWEST_YEARS = 20  #: of a record
ERROR_PERSISTENCE = 0.9  #: the correlation of a record's errors in neighbouring years


def record_of(target: str) -> str:
    """The name of the series that a target is computed from, in its own regions and season."""
    return f"record of {target}"


def is_record(name: str) -> bool:
    """Whether this is the name of a record."""
    return name == GLOBAL_RECORD or name.startswith(record_of(""))


@dataclass(frozen=True, eq=False)
class RecordErrors:
    """The sizes of an observed record's errors, and their correlation between years."""

    years: Array
    sd: Array  #: (place, year)
    scale_sd: float = 0.0  #: of a factor on all of its changes, as between air and sea temperature

    @cached_property
    def correlation(self) -> Array:
        """The correlation (year, year) of the errors in different years."""
        offsets = self.years - self.years[0]
        return persistence(ERROR_PERSISTENCE, int(offsets[-1]) + 1)[np.ix_(offsets, offsets)]

    @cached_property
    def factor(self) -> Array:
        """The Cholesky factor of `correlation`."""
        return np.linalg.cholesky(self.correlation)

    def covariance(self, course: Array) -> Array:
        """The errors' covariance (..., place, year, year), if the true series is near `course`."""
        measured = self.sd[:, :, None] * self.correlation * self.sd[:, None, :]
        return np.asarray(measured + self.scale_sd**2 * course[..., None] * course[..., None, :])


@dataclass(frozen=True)
class ObservedRecord(Observed):
    """An observed record. Its `value` is (place, year) in one row, with NaN where it has none."""

    errors: RecordErrors | None = None

    @property
    def is_exact(self) -> bool:
        return self.errors is None

    def imitate(self, true_value: Array, draws: Draws) -> list[Self]:
        assert self.errors
        true, sd = true_value.reshape(self.errors.sd.shape), self.errors.sd
        scales = draws.independent(1)[..., None] * self.errors.scale_sd
        normal = draws.independent(sd.size).reshape(-1, *sd.shape)
        held = np.maximum(np.isfinite(true).sum(axis=1, keepdims=True), 1)
        changes = true - np.nansum(true, axis=1, keepdims=True) / held
        values = true + scales * changes + sd * (normal @ self.errors.factor.T)
        return [replace(self, value=one.ravel()) for one in values]


def errors_of(observed: Observed) -> RecordErrors | None:
    """A record's errors. A run that stands in for it unchanged has none."""
    return observed.errors if isinstance(observed, ObservedRecord) else None
