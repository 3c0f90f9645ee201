"""The settings of a `combined` analysis."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from climweigh.constraint.settings import Constraint, ObservedValue
from climweigh.core.analysis import Use
from climweigh.core.errors import suggest
from climweigh.core.settings import Names, Years
from climweigh.inference.priors import Prior
from climweigh.methods.bayes import Relationship
from climweigh.sensitivity.records import RECORD, Bayesian


class Evidence(Relationship):
    """One of the constraints that are combined: an ensemble, and what is observed."""

    ensemble: Names = Field(min_length=1, description="An ensemble, or several to pool.")
    observations: Names = Field([], description="Each serves the predictors that it holds.")
    predictors: Names = Field(min_length=1, description="Diagnostics, or a table's columns.")
    observed: dict[str, ObservedValue] = Field({}, description="By predictor.")
    target: str | None = Field(None, description="If this ensemble has another name for it.")
    record: Names = Field(
        [],
        description=f"{RECORD} Default: each predictor's variable, whichever product or region "
        "it comes from.",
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


class Combined(Bayesian):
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

    steps: ClassVar = {"estimate": "climweigh.constraint.combine:combine"}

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
