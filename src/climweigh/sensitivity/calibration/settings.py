"""The settings of a `calibration` analysis."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from climweigh.core.analysis import Use
from climweigh.inference.regression import Normal
from climweigh.sensitivity.records import Bayesian
from climweigh.sensitivity.simulators.parameters import Parameter
from climweigh.sensitivity.simulators.settings import (
    AnyObservable,
    Control,
    Simulator,
    check_match,
    uses_of,
)


class Calibrated(Parameter):
    """A parameter to calibrate."""

    measured: Normal | None = Field(
        None, description="What is known of it otherwise. It counts as one more observation."
    )


class Calibration(Bayesian):
    """A simulator's parameters from observations: with a uniform prior, an objective one, none."""

    kind: Literal["calibration"] = "calibration"
    simulator: Simulator = Field(description="The diffusive-ocean model, or a `table` of runs.")
    parameters: dict[str, Calibrated] = Field(
        min_length=1, description="By name. The first that varies leads the report."
    )
    observables: dict[str, AnyObservable] = Field(
        min_length=1, description="What is compared, by name. Their likelihoods are multiplied."
    )
    control: Control | None = Field(None, description="For observables that are `of` a series.")
    headline: Literal["objective", "uniform", "profile"] = Field(
        "objective", description="The method that leads the report."
    )

    steps: ClassVar = {"estimate": "climweigh.sensitivity.calibration.estimate:estimate"}

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        check_match(self.simulator, self.parameters, self.observables)
        heat = any(getattr(one, "of", "") == "heat" for one in self.observables.values())
        if heat and self.control and not self.control.radiation:
            raise ValueError("the variability of heat content needs `control.radiation`.")
        return self

    def uses(self) -> list[Use]:
        return uses_of([self.simulator], self.observables.values(), self.control)
