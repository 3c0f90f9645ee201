"""The settings of a `confirmation` analysis."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from climweigh.core.analysis import Use
from climweigh.core.errors import suggest
from climweigh.core.settings import Names, Settings
from climweigh.core.types import Array
from climweigh.inference.priors import Prior
from climweigh.sensitivity.records import Bayesian
from climweigh.sensitivity.simulators.parameters import Parameter, varying
from climweigh.sensitivity.simulators.settings import (
    AnyObservable,
    Control,
    Simulator,
    check_match,
    uses_of,
)

Share = Annotated[float, Field(ge=0, le=1)]


class Uncertain(Parameter):
    """A parameter of a base model, with its prior."""

    values: list[float] | None = Field(None, description="In place of a range: all that it can be.")
    weights: list[NonNegativeFloat] | None = Field(None, description="Their prior; default equal.")
    prior: Prior | None = Field(None, description="Cut to the range; default uniform.")

    @model_validator(mode="after")
    def _has_one_prior(self) -> Self:
        if self.values and (self.range or not (np.diff(self.values) > 0).all()):
            raise ValueError("`values` must ascend, and take the place of `range`.")
        if self.weights and (self.prior or len(self.weights) != len(self.values or ())):
            raise ValueError("`weights` needs as many `values`, and takes the place of `prior`.")
        return self

    @property
    def count(self) -> int:
        return len(self.values) if self.values and self.value is None else super().count

    def axis(self) -> Array:
        return np.array(self.values) if self.values and self.value is None else super().axis()


class BaseModel(Settings):
    """A simulator and a prior over its instances."""

    simulator: Simulator = Field(description="The diffusive-ocean model, `powers` or a `table`.")
    parameters: dict[str, Uncertain] = Field(min_length=1, description="By name.")
    weight: PositiveFloat = Field(1.0, description="Its prior probability, on any scale.")


class ErrorModel(Settings):
    """How far the truth may lie from an instance."""

    observables: Names = Field([], description="Those that it is applied to; default all.")


class Gaussian(ErrorModel):
    """Normal errors that follow an AR(1) process within each observable."""

    kind: Literal["gaussian"] = "gaussian"
    sd: PositiveFloat | Literal["unknown"] | None = Field(
        None,
        description="Of every value; by default the observables' own errors. If `unknown`, it "
        "and an offset are integrated out.",
    )
    autocorrelation: float = Field(0.0, gt=-1, lt=1, description="From one value to the next.")


class ControlCovariance(ErrorModel):
    """The covariance of control runs plus observational errors, under each observable's `law`."""

    kind: Literal["control"] = "control"
    inflation: PositiveFloat = Field(1.0, description="Multiplies the control runs' variance.")


class Tolerance(ErrorModel):
    """Discrete errors: an instance is consistent with the data, or it is not."""

    kind: Literal["tolerance"] = "tolerance"
    within: PositiveFloat = Field(description="In units of each observable's `sd`, if it has one.")
    misfit: Literal["largest", "mean"] = Field("largest", description="Of the absolute errors.")


AnyErrors = Annotated[Gaussian | ControlCovariance | Tolerance, Field(discriminator="kind")]


class Split(Settings):
    """What it costs to calibrate on some values and confirm with the rest."""

    first: int = Field(ge=1, description="How many values calibrate.")
    draws: int = Field(20_000, ge=0, le=1_000_000, description="Simulated data sets per model.")
    seed: NonNegativeInt = Field(0, description="Of those.")


class Confirmation(Bayesian):
    """Each base model's calibration and evidence, from one pass over the data."""

    kind: Literal["confirmation"] = "confirmation"
    models: dict[str, BaseModel] = Field(
        min_length=1,
        max_length=20,
        description="By name. The first is compared with each of the others.",
    )
    observables: dict[str, AnyObservable] = Field(min_length=1, description="The data, by name.")
    errors: dict[str, AnyErrors] = Field(
        max_length=20, description="Two or more error models, by name. The first leads the report."
    )
    control: Control | None = Field(None, description="For errors of kind `control`.")
    headline: Names = Field([], description="The parameters that lead; default the first.")
    relevance: Share = Field(
        1.0, description="The probability that these data follow the instance that is true."
    )
    catch_all: list[Share] = Field(
        [], description="Probabilities that no listed model is true, given that this one is not."
    )
    split: Split | None = Field(None, description="Under the first error model.")

    steps: ClassVar = {"estimate": "climweigh.sensitivity.confirmation.estimate:estimate"}

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if len(self.errors) < 2:
            raise ValueError(
                "give at least two `errors`: a Bayes factor can change by orders of magnitude from "
                "one error model to another."
            )
        for model in self.models.values():
            check_match(model.simulator, model.parameters, self.observables)
        for name in (name for errors in self.errors.values() for name in errors.observables):
            if name not in self.observables:
                raise ValueError(f"no observable is '{name}'. {suggest(name, self.observables)}")
        free = varying(next(iter(self.models.values())).parameters)
        for name in set(self.headline) - set(free):
            raise ValueError(f"the first model does not vary '{name}'. {suggest(name, free)}")
        return self

    def uses(self) -> list[Use]:
        simulators = [model.simulator for model in self.models.values()]
        return uses_of(simulators, self.observables.values(), self.control)
