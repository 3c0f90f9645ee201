"""How a study asks for the split of spread into scenario, model and internal variability."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from climweigh.constraint.settings import Constraint, Record, RecordOrYears
from climweigh.core.analysis import Analysis, Data, Stage, Use
from climweigh.core.outcome import Outcome
from climweigh.core.settings import Names
from climweigh.methods.matched import Matched
from climweigh.validation.records import FORCING

if TYPE_CHECKING:
    import xarray as xr

SOURCES = ("scenario", "model", "internal")


@dataclass(frozen=True, kw_only=True)
class SpreadOutcome(Outcome):
    """The variance from each source. It estimates no single number."""

    #: (method, source, year) or (method, source, year, cell). The methods are the unweighted one
    #: and then the constrained one, and a year is the middle of its `window`.
    variance: "xr.DataArray"
    window: int
    scenarios: list[str]
    models: list[str]  #: those that all scenarios share
    effective_models: list[float]  #: of the weights, in each scenario

    def overall(self) -> "xr.DataArray":
        """(method, source, year): the regions' variances, averaged by area."""
        variance = self.variance
        if "cell" not in variance.dims:
            return variance
        weighted = variance.weighted(variance.area) if "area" in variance.coords else variance
        return weighted.mean("cell", keep_attrs=True)

    def years_around(self, middle: int) -> tuple[int, int]:
        """The first and the last year of the window with this middle year."""
        first = middle - self.window // 2
        return first, first + self.window - 1


class Spread(Analysis):
    """Split the spread of a series into scenario, model and internal variability.

    It is split with one vote per model, and again with each scenario's `matched` weights.
    """

    kind: Literal["spread"] = "spread"
    ensembles: Names = Field(min_length=1, description="One for each scenario, at least two.")
    global_means: Names = Field(
        [],
        description="If those have no global mean: for each in turn, an ensemble that has it for "
        "the same runs.",
    )
    observations: Names = Field(min_length=1, description="Products that hold the record.")
    record: RecordOrYears = Field(Record(), description="The observed record, as in a constraint.")
    series: str = Field(description="A `series` with a `baseline`, of one area or by region.")
    target: str = Field(description="The change whose constrained distribution the weights match.")
    window: int = Field(20, ge=1, le=50, description="The averaging length, in years.")

    stages = (Stage.FIT_CONSTRAINTS,)
    tables = ("evidence", "projections")

    @model_validator(mode="after")
    def _ensembles_pair_up(self) -> Self:
        if len(self.ensembles) < 2:
            raise ValueError(
                f"`ensembles` names only '{self.ensembles[0]}'. Add one of another scenario."
            )
        if self.record.source or len(self.global_means) not in (0, len(self.ensembles)):
            raise ValueError(
                f"each of the {len(self.ensembles)} `ensembles` needs its own global mean. List "
                "them in `global_means`, in the same order, and give `record` no `source`."
            )
        return self

    def constraints(self) -> dict[str, Constraint]:
        """By ensemble, the constraint that gives its weights."""
        sources = dict(zip(self.ensembles, self.global_means, strict=False))
        return {
            name: Constraint.model_validate(
                {
                    "ensemble": [name],
                    "observations": self.observations,
                    "record": self.record.model_dump() | {"source": sources.get(name)},
                    "target": self.target,
                    "requires": [self.series],
                    "methods": [Matched.name],
                }
            )
            for name in self.ensembles
        }

    def uses(self) -> list[Use]:
        return [(name, one) for name in self.ensembles for one in (self.target, self.series)]

    def estimate(self, data: Data) -> SpreadOutcome:
        from climweigh.constraint.variances import split_spread  # which loads xarray

        return split_spread(self, data)


def in_scenario(use: Use, ensemble: str) -> Use:
    """What a `Spread` calls an input of one ensemble's constraint. Each has its own forcing."""
    return (f"{FORCING} of {ensemble}", use[1]) if use[0] == FORCING else use
