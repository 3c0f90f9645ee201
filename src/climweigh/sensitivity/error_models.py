"""How far the truth may lie from a simulator's instance, and the likelihood that follows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, cast

import numpy as np
from pydantic import Field, PositiveFloat

from climweigh.core.errors import ClimweighError, about
from climweigh.core.settings import Names, Settings
from climweigh.core.types import Array
from climweigh.inference.posterior import Grid
from climweigh.inference.whitening import Misfit, whitener
from climweigh.sensitivity.grid_fit import (
    ErrorLaw,
    WhitenedObservable,
    fit_on_grid,
    residual_groups,
)
from climweigh.sensitivity.observables import Measurement
from climweigh.sensitivity.simulators import (
    SimulatorOutputs,
)


class ErrorModel(Settings):
    """How far the truth may lie from an instance."""

    observables: Names = Field(
        [], description="The observables that it is applied to; by default all."
    )


class GaussianErrors(ErrorModel):
    """Normal errors that follow an AR(1) process within each observable."""

    kind: Literal["gaussian"] = "gaussian"
    sd: PositiveFloat | Literal["unknown"] | None = Field(
        None,
        description="The SD of every value; by default the observables' own. If `unknown`, it "
        "and an offset are integrated out.",
    )
    autocorrelation: float = Field(
        0.0, gt=-1, lt=1, description="The errors' correlation from one value to the next."
    )


class ControlCovariance(ErrorModel):
    """The covariance of control runs plus observational errors, under each observable's `law`."""

    kind: Literal["control"] = "control"
    inflation: PositiveFloat = Field(1.0, description="Multiplies the control runs' variance.")


class ToleranceErrors(ErrorModel):
    """Discrete errors: an instance is consistent with the data, or it is not."""

    kind: Literal["tolerance"] = "tolerance"
    within: PositiveFloat = Field(description="In units of each observable's `sd`, if it has one.")
    misfit: Literal["largest", "mean"] = Field(
        "largest", description="Whether the largest or the mean absolute error counts."
    )


AnyErrors = Annotated[
    GaussianErrors | ControlCovariance | ToleranceErrors, Field(discriminator="kind")
]


@dataclass(frozen=True)
class UnknownScale:
    """The law of some normal residuals whose SD is unknown, and integrated out."""

    size: int

    def log_likelihood(self, squares: Array) -> Array:
        """The log likelihood, less a constant."""
        return np.asarray(-self.size / 2 * np.log(np.maximum(squares, 1e-300)))


@dataclass(frozen=True)
class AppliedErrors:
    """An error model, applied to some observables.

    Likelihoods are relative to that of a perfect fit, a constant that all base models share.
    """

    settings: AnyErrors
    whitened: list[WhitenedObservable]

    @classmethod
    def of(cls, settings: AnyErrors, observed: list[Measurement]) -> "AppliedErrors":
        """Find each observable's matrix, and the law of its residuals."""
        whitened = []
        for one in observed:
            with about(f"observable '{one.name}'"):
                matrix = _matrix(settings, one)
            law: ErrorLaw = Misfit(len(matrix))
            if isinstance(settings, ControlCovariance):
                law = one.misfit(len(matrix))
            elif isinstance(settings, GaussianErrors) and settings.sd == "unknown":
                law = UnknownScale(len(matrix))
            whitened.append(WhitenedObservable(one, matrix, law))
        return cls(settings, whitened)

    @property
    def targets(self) -> Array:
        """All observed values, in units of the error."""
        return np.concatenate([one.target for one in self.whitened])

    @property
    def unscaled(self) -> bool:
        """Whether the errors' size is unknown. Then no fit is perfect, and only ratios count."""
        return isinstance(self.whitened[0].law, UnknownScale)

    @property
    def log_perfect(self) -> float:
        """The log density of a perfect fit, for continuous errors of a known size."""
        volume = sum(np.log(np.linalg.svdvals(one.matrix)).sum() for one in self.whitened)
        return float(volume + sum(cast(Misfit, one.law).log_peak for one in self.whitened))

    def log_likelihood(self, grid: Grid, outputs: SimulatorOutputs) -> Array:
        """The log likelihood of each instance."""
        if isinstance(self.settings, ToleranceErrors):
            return _consistent(self.settings, self.targets, outputs.fields())
        return fit_on_grid(
            grid, residual_groups(outputs, self.whitened), jeffreys=False
        ).log_likelihood


def _consistent(settings: ToleranceErrors, values: Array, fields: Iterable[Array]) -> Array:
    misfit = np.zeros(())
    for value, field in zip(values, fields, strict=True):
        size = np.abs(field - value)
        mean = settings.misfit == "mean"
        misfit = misfit + size / len(values) if mean else np.maximum(misfit, size)
    return np.where(misfit <= settings.within * (1 + 1e-12), 0.0, -np.inf)


def _matrix(settings: AnyErrors, observed: Measurement) -> Array:
    count = len(observed.values)
    if isinstance(settings, ToleranceErrors):
        return np.diag(1 / np.where(observed.sd > 0, observed.sd, 1))
    if isinstance(settings, ControlCovariance):
        if observed.variability is None:
            raise ClimweighError(
                "it has no variability. Give `segments` or `control` (for heat, with `radiation`)."
            )
        covariance = settings.inflation * observed.variability + observed.error_covariance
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
