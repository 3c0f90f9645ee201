"""The study file as a whole."""

from typing import TYPE_CHECKING, Annotated, Any, Self, Union

from pydantic import BeforeValidator, Field, model_validator

from climweigh.constraint.combined import Combined
from climweigh.constraint.comparison import Comparison
from climweigh.constraint.settings import Constraint
from climweigh.constraint.spread import Spread
from climweigh.core.analysis import Analysis
from climweigh.core.errors import suggest
from climweigh.core.presentation import Claim, Figures, Lead
from climweigh.core.settings import WHOLE_STUDY, Settings, slug
from climweigh.diagnostics.plans import Definitions
from climweigh.diagnostics.settings import AnyDiagnostic
from climweigh.sensitivity.budget import Budget
from climweigh.sensitivity.calibration import Calibration
from climweigh.sensitivity.confirmation import Confirmation
from climweigh.sensitivity.correlogram import Correlogram
from climweigh.sensitivity.priors_compared import PriorsCompared
from climweigh.sensitivity.psi import PsiAnalysis
from climweigh.sensitivity.synthesis import Synthesis
from climweigh.sensitivity.whole_series import SeriesAnalysis
from climweigh.sources.settings import AnySource

#: The kinds of analysis that a study can hold.
KINDS: tuple[type[Analysis], ...] = (
    Constraint,
    Combined,
    Comparison,
    Spread,
    PsiAnalysis,
    SeriesAnalysis,
    Correlogram,
    Budget,
    Synthesis,
    PriorsCompared,
    Calibration,
    Confirmation,
)


def _constraint_by_default(analysis: Any) -> Any:
    return {"kind": "constraint", **analysis} if isinstance(analysis, dict) else analysis


if TYPE_CHECKING:
    AnyAnalysis = Analysis
else:
    AnyAnalysis = Annotated[
        Union[KINDS],  # noqa: UP007
        Field(discriminator="kind"),
        BeforeValidator(_constraint_by_default),
    ]


class StudyFile(Settings):
    """Data, diagnostics of them, and analyses of those."""

    title: str = Field("", description="The report's heading; default the file's name.")
    description: str = Field("", description="A paragraph for the report.")
    ensembles: dict[str, AnySource] = Field({}, description="Model runs, by a name of your choice.")
    observations: dict[str, AnySource] = Field({}, description="Observed products, by name.")
    diagnostics: dict[str, AnyDiagnostic] = Field({}, description="What is computed from them.")
    analyses: dict[str, AnyAnalysis] = Field(
        {}, description="The questions, by name. Only `climweigh diagnose` does without any."
    )
    lead: Lead = Field(Lead(), description="What the report's first screen shows.")
    claims: list[Claim] = Field([], description="The conclusions of the study's paper.")
    figures: Figures = Field(Figures(), description="Which figures are drawn, and how.")

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        if both := self.ensembles.keys() & self.observations.keys():
            raise ValueError(
                f"'{min(both)}' names both an ensemble and an observation. Rename one."
            )
        named = {
            "`lead`": {self.lead.analysis, *(one.analysis for one in self.lead.numbers)} - {""}
        }
        named |= {f"the claim '{claim.text}'": claim.analyses() for claim in self.claims}
        for number, figure in self.figures.paper.items():
            named[f"figure {number}"] = {panel.analysis for panel in figure.panels} - {""}
        for where, names in named.items():
            if unknown := names - self.analyses.keys():
                choices = suggest(min(unknown), self.analyses)
                raise ValueError(f"{where} names '{min(unknown)}', which is no analysis. {choices}")
        return self

    @model_validator(mode="after")
    def _leading_figure_can_exist(self) -> Self:
        """Check the start of `lead.figure`. The report checks the rest, which needs results."""
        numbered = [f"figure-{number}" for number in self.figures.paper]
        starts = tuple(f"{owner}-" for owner in (*map(slug, self.analyses), WHOLE_STUDY))
        if (name := self.lead.figure) and name not in numbered and not name.startswith(starts):
            choices = ", ".join([*numbered, *(f"{start}NAME" for start in starts)])
            raise ValueError(
                f"`lead.figure` is '{name}', but the study draws no such figure. "
                f"Use one of: {choices}."
            )
        return self

    def definitions(self) -> Definitions:
        """What the names in its diagnostics and analyses stand for."""
        return Definitions(self.ensembles | self.observations, self.diagnostics, self.observations)
