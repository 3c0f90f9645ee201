"""What every kind of analysis has in common.

A kind is a subclass of `Analysis`, registered in `study.kinds`. Its `steps` name the functions
that compute it, each called once per variant as `function(settings, data) -> Result`. Its figures
are drawn by `draw(result)` in the module of `climweigh.figures` that has the kind's name.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field, NonNegativeFloat

from climweigh.core.errors import NotProvided, join_notes
from climweigh.core.settings import Settings

if TYPE_CHECKING:
    import xarray as xr

Use = tuple[str, str]  #: the names of a data set and of a diagnostic


class Published(Settings):
    """Values from the literature, set beside ours in `published.csv`."""

    source: str = Field(description="Where the values come from.")
    label: str = Field("", description="A short name. With it, the range is drawn in the figures.")
    method: str = Field("", description="Which of our methods to compare; default the headline.")
    quantity: str = Field("", description="Which of our quantities, if there are several.")
    variant: str = Field("", description="Which variant; default the main setting.")
    values: dict[Literal["mean", "sd", "p05", "p17", "p50", "p83", "p95", "value"], float] = Field(
        description="Columns of `estimates.csv`, or `value` for a quantity in `evidence.csv`."
    )
    tolerance: NonNegativeFloat | None = Field(
        None, description="The largest difference that counts as agreement; none for context."
    )
    inputs: str = Field("", description="A caveat on the values, such as `model-recalled`.")


class Analysis(Settings):
    """Settings that every kind of analysis takes."""

    kind: str
    title: str = Field("", description="The heading in the report.")
    description: str = Field("", description="A paragraph for the report.")
    inputs: str = Field(
        "", description="Which inputs are fitted, substituted, model-recalled or model-transcribed."
    )
    vary: dict[str, list[Any]] = Field(
        {},
        description="Alternatives to try, by dotted path: within the analysis (`observations`), "
        "or from the top of the study (`diagnostics.trend.period`).",
    )
    vary_together: bool = Field(False, description="Try every combination, not one at a time.")
    variants: dict[str, dict[str, Any]] = Field(
        {}, description="Named variants, each of which may change several dotted paths."
    )
    published: list[Published] = Field([], description="Values to compare ours with.")

    #: For each rule that the kind needs (`estimate`, `cross_validate`): "module:function".
    steps: ClassVar[dict[str, str]]
    #: The optional result tables that the kind writes.
    tables: ClassVar[tuple[str, ...]] = ("evidence",)

    def uses(self) -> list[Use]:
        """The diagnostics that the analysis reads, and of which data sets."""
        return []


@dataclass(frozen=True)
class Data:
    """The diagnostics that an analysis `uses`, each an ensemble with a variable `value`."""

    found: dict[Use, "xr.Dataset"]
    missing: dict[Use, str]  #: why a data set could not give a diagnostic
    main: bool = True  #: false for a variant, whose arrays are not kept

    def __getitem__(self, use: Use) -> "xr.Dataset":
        if use not in self.found:
            raise NotProvided(self.missing[use])
        return self.found[use]

    def caveats(self) -> str:
        """What the sources say of their inputs: synthetic, model-recalled and so on."""
        return join_notes(*(dataset.attrs.get("inputs", "") for dataset in self.found.values()))
