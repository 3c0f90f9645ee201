"""The settings of a `priors-compared` analysis."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, Tag, model_validator

from climweigh.core.analysis import Use
from climweigh.core.settings import Names, Settings, StudyPath, Years
from climweigh.sensitivity.records import RECORD, Bayesian
from climweigh.sensitivity.simulators.parameters import Parameter, varying
from climweigh.sensitivity.simulators.settings import Diffusive, check_match, tagged_by

MOST_WORK = 2_000_000_000  # of a coverage test: truths times draws times grid points

Method = Literal[
    "jeffreys",
    "transformation",
    "profile",
    "uniform",
    "uniform-feedback",
    "uniform-tcr",
    "uniform-observables",
    "no-jacobian",
    "no-jacobian-feedback",
    "no-jacobian-tcr",
]


class Estimate(Settings):
    """An estimate of an observable."""

    period: Years = Field(description="The years that it is taken over.")
    record: Names = Field([], description=RECORD)

    @model_validator(mode="after")
    def _spans_years(self) -> Self:
        if self.period[0] == self.period[1]:
            raise ValueError(f"period {list(self.period)} must be longer than one year.")
        return self


class NormalEstimate(Estimate):
    """With an additive error."""

    mean: float = Field(description="The estimate.")
    sd: PositiveFloat = Field(description="Its standard deviation.")


class LognormalEstimate(Estimate):
    """With a multiplicative error."""

    median: PositiveFloat = Field(description="The estimate.")
    log_sd: PositiveFloat = Field(description="The standard deviation of its logarithm.")


class PublishedDensity(Estimate):
    """Known only as a density, from which the likelihood is recovered."""

    density: StudyPath = Field(description="A table with the columns `value` and `density`.")


class HeatRatio(Estimate):
    """A gain of heat over a warming, each with a normal error."""

    heat: float = Field(description="The ocean's gain, in ZJ.")
    heat_sd: PositiveFloat = Field(description="Its standard deviation.")
    warming: PositiveFloat = Field(description="The surface's warming, in K.")
    warming_sd: PositiveFloat = Field(description="Its standard deviation.")
    recover_over: tuple[float, float] | None = Field(
        None, description="Use not the exact likelihood but one recovered from the density here."
    )


Warming = Annotated[
    Annotated[NormalEstimate, Tag("by mean")]
    | Annotated[LognormalEstimate, Tag("by median")]
    | Annotated[PublishedDensity, Tag("by density")],
    tagged_by("mean", "median", "density"),
]
Capacity = Annotated[
    Annotated[HeatRatio, Tag("by heat")]
    | Annotated[NormalEstimate, Tag("by mean")]
    | Annotated[LognormalEstimate, Tag("by median")]
    | Annotated[PublishedDensity, Tag("by density")],
    tagged_by("heat", "mean", "median", "density"),
]


class Coverage(Settings):
    """A test of each method's 5% and 95% limits on simulated observations."""

    truths: list[tuple[PositiveFloat, PositiveFloat]] = Field(
        min_length=1, max_length=20, description="The true values, each [S, k]."
    )
    draws: int = Field(1000, ge=100, le=100_000, description="Sets of observations per truth.")
    thinning: int = Field(2, ge=1, le=10, description="Use every nth point of each axis.")
    seed: NonNegativeInt = Field(0, description="Of the observations' errors.")


class PriorsCompared(Bayesian):
    """Sensitivity from attributable warming and effective heat capacity, under every prior."""

    kind: Literal["priors-compared"] = "priors-compared"
    simulator: Diffusive = Field(description="The model, with greenhouse forcing only.")
    parameters: dict[str, Parameter] = Field(description="The ranges of `S` and `k`.")
    warming: Warming = Field(description="Attributable warming in K: the trend times the period.")
    heat_capacity: Capacity = Field(
        description="Effective heat capacity in GJ m-2 K-1, between the period's two ends."
    )
    headline: Method = Field("jeffreys", description="The method that leads the report.")
    coverage: Coverage | None = Field(None, description="Run for the main setting only.")

    steps: ClassVar = {"estimate": "climweigh.sensitivity.objective.estimate:estimate"}

    @model_validator(mode="after")
    def _has_two_parameters(self) -> Self:
        check_match(self.simulator, self.parameters, {})
        if self.simulator.scaled or len(varying(self.parameters)) != 2:
            raise ValueError("two observables fit S and k: give each a range, and scale nothing.")
        ranges = [self.parameters[name].axis()[[0, -1]] for name in ("S", "k")]
        for truth in self.coverage.truths if self.coverage else ():
            if not all(low < x < high for x, (low, high) in zip(truth, ranges, strict=True)):
                raise ValueError(f"the truth {list(truth)} lies outside the ranges of S and k.")
        if test := self.coverage:
            points = self.parameters["S"].count * self.parameters["k"].count // test.thinning**2
            if len(test.truths) * test.draws * points > MOST_WORK:
                raise ValueError(
                    f"{len(test.truths) * test.draws:,} draws on {points:,} grid points are over "
                    f"the limit of {MOST_WORK:,} in all. Use fewer `draws`, or more `thinning`."
                )
        return self

    def uses(self) -> list[Use]:
        return self.simulator.uses()
