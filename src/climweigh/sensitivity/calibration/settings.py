"""The settings of a `calibration` analysis."""

from typing import ClassVar, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from climweigh.core.analysis import Analysis, Use
from climweigh.core.settings import Settings
from climweigh.sensitivity.evidence import Record
from climweigh.sensitivity.simulators.parameters import Parameter
from climweigh.sensitivity.simulators.settings import (
    HOLDS,
    AnyObservable,
    Control,
    Simulator,
    check_match,
    uses_of,
)


class Measurement(Settings):
    """An independent estimate of a parameter."""

    mean: float = Field(description="The estimate.")
    sd: PositiveFloat = Field(description="Its standard deviation.")


class Calibrated(Parameter):
    """A parameter to calibrate."""

    measured: Measurement | None = Field(
        None, description="What is known of it otherwise. It counts as one more observation."
    )


class Calibration(Analysis):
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
    prior_holds: list[Record] = Field([], description=HOLDS)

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
