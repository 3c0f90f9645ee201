"""Further kinds of analysis of an ensemble."""

from typing import Literal, Self

from pydantic import Field, model_validator

from climweigh.constraint.settings import Constraint, ObservedValue
from climweigh.core.analysis import Analysis, Use
from climweigh.core.errors import suggest
from climweigh.core.settings import Names, Settings, Years
from climweigh.inference.priors import Prior
from climweigh.methods.bayes import Relationship


class Evidence(Relationship):
    """One of the constraints that are combined: an ensemble, and what is observed."""

    ensemble: Names = Field(min_length=1, description="An ensemble, or several to pool.")
    observations: Names = Field([], description="Each serves the predictors that it holds.")
    predictors: Names = Field(min_length=1, description="Diagnostics, or a table's columns.")
    observed: dict[str, ObservedValue] = Field({}, description="By predictor.")
    target: str | None = Field(None, description="If this ensemble has another name for it.")
    record: str | None = Field(
        None,
        description="What was observed. Two constraints may not share years of one record. "
        "Default: each predictor's variable, whichever product or region it comes from.",
    )
    years: Years | None = Field(
        None, description="The years behind a predictor that has no period, as in a table."
    )

    @model_validator(mode="after")
    def _is_observed(self) -> Self:
        if not self.observations and not self.observed:
            raise ValueError("nothing is observed. Give `observations`, or values in `observed`.")
        for name in set(self.observed) - set(self.predictors):
            choices = suggest(name, self.predictors)
            raise ValueError(f"`observed` names '{name}', which is no predictor. {choices}")
        return self


class Combined(Analysis):
    """Update one prior by several independent Bayesian constraints in turn."""

    kind: Literal["combined"] = "combined"
    target: str = Field(description="The number to predict.")
    prior: Prior | None = Field(
        None, description="Default: that of `bayes`, from the ensembles' average mean and variance."
    )
    constraints: dict[str, Evidence] = Field(
        min_length=1, max_length=50, description="By a name of your choice."
    )
    thresholds: list[float] = Field([], description="Report the probability above each of these.")

    steps = {"estimate": "climweigh.constraint.combine:combine"}  # noqa: RUF012

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        for name, one in self.constraints.items():
            if name in ("prior", "combined"):
                raise ValueError(f"'{name}' names a row of the results. Rename the constraint.")
            if (target := one.target or self.target) in one.predictors:
                raise ValueError(f"'{target}' is both target and predictor. Choose another.")
        return self

    def alone(self, name: str) -> Constraint:
        """One of the constraints, as an analysis of its own."""
        one = self.constraints[name]
        shared = one.model_dump(include={"ensemble", "observations", "predictors", "observed"})
        target = one.target or self.target
        return Constraint.model_validate({**shared, "target": target, "methods": []})

    def uses(self) -> list[Use]:
        return [use for name in self.constraints for use in self.alone(name).uses()]


class Sample(Settings):
    """One of the distributions that are compared."""

    ensemble: str = Field(description="The runs.")
    diagnostics: Names = Field(
        min_length=1, description="One number per run; several are pooled, as for parts of a run."
    )
    observations: Names = Field([], description="Products to set beside the runs.")


class Comparison(Analysis):
    """Compare how diagnostics are distributed over runs, with each other and with observations."""

    kind: Literal["comparison"] = "comparison"
    quantity: str = Field(description="What all the diagnostics measure: the axis's label.")
    samples: dict[str, Sample] = Field(
        min_length=1, max_length=50, description="By label. The first leads the report."
    )

    steps = {"estimate": "climweigh.constraint.compare:compare"}  # noqa: RUF012

    def uses(self) -> list[Use]:
        return [
            (dataset, name)
            for sample in self.samples.values()
            for dataset in (sample.ensemble, *sample.observations)
            for name in sample.diagnostics
        ]


KINDS: tuple[type[Analysis], ...] = (Combined, Comparison)
