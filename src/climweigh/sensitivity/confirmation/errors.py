"""Error models: from an instance's residuals to the probability of the data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from climweigh.core.errors import ClimweighError, about
from climweigh.core.types import Array
from climweigh.inference.whitening import Misfit, whitener
from climweigh.sensitivity.confirmation.settings import (
    AnyErrors,
    ControlCovariance,
    Gaussian,
    Tolerance,
)
from climweigh.sensitivity.simulators.observed import Observed


@dataclass(frozen=True)
class Errors:
    """An error model, applied to some observables.

    Likelihoods are relative to that of a perfect fit, a constant that all base models share.
    """

    settings: AnyErrors
    observed: list[Observed]
    matrices: list[Array]  #: each takes an observable's residuals to units of the error

    @classmethod
    def of(cls, settings: AnyErrors, observed: list[Observed]) -> "Errors":
        """Build each observable's matrix."""
        matrices = []
        for one in observed:
            with about(f"observable '{one.name}'"):
                matrices.append(_matrix(settings, one))
        return cls(settings, observed, matrices)

    @property
    def wanted(self) -> list[tuple[object, Array]]:
        """What to ask of a simulator."""
        return [(one.settings, m) for one, m in zip(self.observed, self.matrices, strict=True)]

    @property
    def targets(self) -> list[Array]:
        """The observed values, in units of the error."""
        return [m @ one.values for one, m in zip(self.observed, self.matrices, strict=True)]

    @property
    def unscaled(self) -> bool:
        """Whether the errors' size is unknown. Then no fit is perfect, and only ratios count."""
        return isinstance(self.settings, Gaussian) and self.settings.sd == "unknown"

    @property
    def log_perfect(self) -> float:
        """The log density of a perfect fit; 0 for discrete errors, whose evidence is a mass."""
        if isinstance(self.settings, Tolerance):
            return 0.0
        volume = sum(np.log(np.linalg.svdvals(matrix)).sum() for matrix in self.matrices)
        return float(volume + sum(misfit.log_peak for misfit in self._misfits))

    def log_likelihood(self, fields: Iterator[Array]) -> Array:
        """From a simulator's outputs, in the order of `wanted`."""
        if isinstance(self.settings, Tolerance):
            return _consistent(self.settings, np.concatenate(self.targets), fields)
        log = np.zeros(())
        for values, misfit in zip(self.targets, self._misfits, strict=True):
            squares = sum((field - x) ** 2 for x, field in zip(values, fields, strict=False))
            if self.unscaled:
                log = log - len(values) / 2 * np.log(np.maximum(squares, 1e-300))
            else:
                log = log + misfit.log_likelihood(np.asarray(squares))
        return log

    @property
    def _misfits(self) -> list[Misfit]:
        estimated = isinstance(self.settings, ControlCovariance)
        pairs = zip(self.observed, map(len, self.matrices), strict=True)
        return [one.misfit(size) if estimated else Misfit(size) for one, size in pairs]


def _consistent(settings: Tolerance, values: Array, fields: Iterable[Array]) -> Array:
    misfit = np.zeros(())
    for value, field in zip(values, fields, strict=True):
        size = np.abs(field - value)
        mean = settings.misfit == "mean"
        misfit = misfit + size / len(values) if mean else np.maximum(misfit, size)
    return np.where(misfit <= settings.within * (1 + 1e-12), 0.0, -np.inf)


def _matrix(settings: AnyErrors, observed: Observed) -> Array:
    count = len(observed.values)
    if isinstance(settings, Tolerance):
        return np.diag(1 / np.where(observed.sd > 0, observed.sd, 1))
    if isinstance(settings, ControlCovariance):
        if observed.variability is None:
            raise ClimweighError(
                "it has no variability. Give `segments` or `control` (for heat, with `radiation`)."
            )
        covariance = settings.inflation * observed.variability + observed.measurement
        return whitener(covariance, observed.settings.truncation)
    correlation = settings.autocorrelation ** np.abs(np.subtract.outer(*[np.arange(count)] * 2))
    if settings.sd == "unknown":
        if count < 3:
            raise ClimweighError("an unknown `sd` needs at least 3 values.")
        contrasts = np.diff(np.eye(count), axis=0)  # blind to an offset
        return whitener(contrasts @ correlation @ contrasts.T) @ contrasts
    sd = np.full(count, settings.sd) if settings.sd else observed.sd
    if not sd.all():
        raise ClimweighError("it has no `sd`. Give one to it, or to the error model.")
    common = observed.settings.scale_sd * observed.values / sd
    # Triangular, so that each row is a value given the earlier ones.
    return np.asarray(
        np.linalg.inv(np.linalg.cholesky(correlation + np.outer(common, common))) / sd
    )
