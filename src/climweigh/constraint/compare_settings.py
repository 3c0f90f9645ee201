"""The settings of a `comparison` analysis."""

from typing import ClassVar, Literal

from pydantic import Field

from climweigh.core.analysis import Analysis, Use
from climweigh.core.settings import Names, Settings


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

    steps: ClassVar = {"estimate": "climweigh.constraint.compare:compare"}

    def uses(self) -> list[Use]:
        return [
            (dataset, name)
            for sample in self.samples.values()
            for dataset in (sample.ensemble, *sample.observations)
            for name in sample.diagnostics
        ]
