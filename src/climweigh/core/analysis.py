"""What every kind of analysis has in common: its settings, its data and its result.

A kind is a subclass of `Analysis` that is listed in `study.settings`. It says in `uses` which
diagnostics it reads, and `estimate` turns those into its own subclass of `Outcome`.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import Field, NonNegativeFloat

from climweigh.core.errors import NotProvided
from climweigh.core.outcome import Estimate, Outcome, RunStatus
from climweigh.core.presentation import Status
from climweigh.core.settings import Settings

if TYPE_CHECKING:
    import xarray as xr

Use = tuple[str, str]  #: the names of a data set and of a diagnostic
KindOfOutcome = TypeVar("KindOfOutcome", bound=Outcome, covariant=True)


class Stage(StrEnum):
    """The parts of an analysis that can be computed apart. Each is a rule of the workflow."""

    WEIGHT_MODELS = "weight_models"
    FIT_CONSTRAINTS = "fit_constraints"
    CROSS_VALIDATE = "cross_validate"
    ESTIMATE_SENSITIVITY = "estimate_sensitivity"


@dataclass(frozen=True)
class Data:
    """The diagnostics that an analysis `uses`, each an ensemble with the variable `value`."""

    found: Mapping[Use, "xr.Dataset"]
    missing: Mapping[Use, str]  #: why a data set could not give a diagnostic
    detailed: bool = True  #: whether to compute the checks and the arrays behind figures too

    def __getitem__(self, use: Use) -> "xr.Dataset":
        if use not in self.found:
            raise NotProvided(self.missing[use])
        return self.found[use]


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
        None,
        description="The largest difference that counts as agreement. Leave it out only if "
        "the values are of other data, so that ours need not match.",
    )
    status: Literal["fitted", "unchecked input", "other data"] | None = Field(
        None,
        description="Why agreement would not count as `reproduced`. Default: `other data` without "
        "a tolerance, and `unchecked input` if ours or theirs has a caveat in `inputs`.",
    )
    inputs: str = Field("", description="A caveat on the values, shown beside them.")

    def status_of(self, difference: float, *, has_caveat: bool) -> Status:
        """The status of a published value from which ours differs by this much.

        A difference beyond the tolerance gives `differs`, whatever `status` is stated.
        """
        if self.tolerance is None:
            return self.status or "other data"
        if not abs(difference) <= self.tolerance + 1e-12:
            return "differs"
        return self.status or ("unchecked input" if has_caveat else "reproduced")


class Analysis(Settings):
    """Settings that every kind of analysis takes."""

    kind: str
    title: str = Field("", description="The heading in the report.")
    description: str = Field("", description="A paragraph for the report.")
    inputs: str = Field("", description="Which inputs are fitted, substituted or unchecked.")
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

    #: The stages in which the kind is computed.
    stages: ClassVar[tuple[Stage, ...]] = (Stage.ESTIMATE_SENSITIVITY,)
    #: The optional result tables that the kind writes.
    tables: ClassVar[tuple[str, ...]] = ("evidence",)
    #: Whether it can use runs that are censored, such as those that never cross a value.
    takes_censored: ClassVar[bool] = False

    def uses(self) -> list[Use]:
        """The diagnostics that the analysis reads, and of which data sets."""
        return []

    def compared(self) -> tuple[list[str], list[str]]:
        """The observed products that the models are compared with, and the diagnostics compared."""
        return [], []

    def estimate(self, data: Data) -> Outcome:
        """All that the analysis finds under these settings."""
        raise NotImplementedError

    def compute(self, data: Data, stages: Collection[Stage]) -> dict[Stage, Any]:
        """The products of these `stages`. A kind with one stage need only define `estimate`."""
        return {stage: self.estimate(data) for stage in stages}

    def outcome(self, products: Mapping[Stage, Any]) -> Outcome:
        """The outcome, put together from the products of all its stages."""
        (outcome,) = products.values()
        return outcome

    def across_variants(self, outcomes: Mapping[str, Any]) -> Outcome:
        """The main setting's outcome, with whatever only all variants together can show.

        `outcomes` are by the variant's label, which is empty for the main setting.
        """
        return outcomes[""]


@dataclass(frozen=True)
class DiagnosticValue:
    """One run's value of a diagnostic that is a number: a row of `diagnostics.csv`."""

    dataset: str
    diagnostic: str
    model: str
    member: str
    value: float
    units: str
    window_sd: float | None = None
    undefined_windows: int | None = None


@dataclass(frozen=True)
class VariantResult(Generic[KindOfOutcome]):
    """An analysis's outcome under one choice of settings, and what it rests on."""

    label: str  #: empty for the main setting
    changed: tuple[str, ...]  #: the dotted paths of the settings that differ from the main ones
    outcome: KindOfOutcome
    runs: list[RunStatus]  #: of every data set that it reads
    diagnostics: list[DiagnosticValue]
    citations: list[str]  #: of its methods, diagnostics and data
    caveat: str  #: on inputs that are synthetic, fitted or unchecked


@dataclass(frozen=True)
class AnalysisResult(Generic[KindOfOutcome]):
    """An analysis under its main setting and all its variants."""

    name: str
    settings: Analysis
    variants: list[VariantResult[KindOfOutcome]]  #: the main setting first

    @property
    def main(self) -> KindOfOutcome:
        """The outcome under the main setting."""
        return self.variants[0].outcome

    @property
    def headlines(self) -> list[tuple[str, Estimate]]:
        """The leading estimates under every setting, each with its variant's label."""
        return [(one.label, found) for one in self.variants for found in one.outcome.headlines]
