"""What a reader should know about a constraint's inputs and about its methods' fits."""

from dataclasses import dataclass

from climweigh.core.outcome import Finding
from climweigh.core.types import Array

FEW_GROUPS = 6  #: a spread that rests on fewer families draws `SpreadFromFewGroups`


@dataclass(frozen=True)
class ConstantPredictor(Finding):
    """A predictor is the same in every model, and is left out."""

    name: str


@dataclass(frozen=True)
class RepeatedPredictor(Finding):
    """A predictor is an earlier one in other units, and is left out."""

    name: str
    earlier: str


@dataclass(frozen=True)
class CopiedRuns(Finding):
    """Pairs of runs are the same in all their numbers, yet are not withheld together."""

    pairs: list[tuple[str, str]]


@dataclass(frozen=True)
class UnlistedModels(Finding):
    """Models whose family is unknown, so that each counts as one of its own."""

    models: list[str]


@dataclass(frozen=True)
class RelativesByName(Finding):
    """Unlisted models, each with the listed one whose name it extends and whose family it has."""

    relatives: dict[str, str]


@dataclass(frozen=True)
class DividedFamilies(Finding):
    """Families that the user gave, each with the listed one that it is part of but kept from."""

    wider: dict[str, str]


@dataclass(frozen=True)
class ErrorNotStated(Finding):
    """A predictor was observed by one product, which says nothing of its own error."""

    name: str


@dataclass(frozen=True)
class BlendingError(Finding):
    """The uncertainty between air and blended temperature was added to predictors' errors."""

    #: Each one's name, the SD that was added (for a field, its root mean square), and its units.
    added: list[tuple[str, float, str]]


@dataclass(frozen=True)
class RecordsRead(Finding):
    """The observed records that the methods which read them are conditioned on."""

    years: list[int]
    products: list[str]
    is_global: bool  #: if not, the target's own series leads
    has_error: bool
    is_blended: bool
    scenario: str  #: of the forcing; empty if there is none
    regional_products: list[str]  #: those that hold the target's own regions, beside the globe
    regional_years: list[int]
    regions: tuple[int, int]  #: how many are observed, and how many there are


@dataclass(frozen=True)
class Match(Finding):
    """How well weights give the target the mean and the SD that they are meant to."""

    wanted_mean: float
    wanted_sd: float
    mean: float
    sd: float
    effective_size: float
    stated: bool  #: whether those are of a stated range, and not of the headline


@dataclass(frozen=True)
class ChosenRun:
    """A run of a subset, and the run of another model that would best take its place."""

    run: str
    family: str
    value: float  #: of the target, or of its mean
    alternative: str  #: empty if no other is allowed
    extra_cost: float


@dataclass(frozen=True)
class SubsetChosen(Finding):
    """The runs that a method chooses."""

    runs: list[ChosenRun]
    is_exact: bool  #: whether every subset was tried
    cost: float
    #: The shares of the weight that lie below and above all chosen runs, as a mean over the cells.
    outside: tuple[float, float] | None = None
    lacking: int = 0  #: the runs that lack a further target


@dataclass(frozen=True)
class Screened(Finding):
    """The models that pass a screen on a diagnostic, and those that do not."""

    name: str
    range: tuple[float, float]
    kept: int
    dropped: list[str]


@dataclass(frozen=True)
class OutsideEnsemble(Finding):
    """An observed predictor lies beyond every run, in this `share` of its area."""

    name: str
    share: float
    numbers: tuple[float, float, float] | None  #: if it is one number: that, and the runs' range
    units: str = ""


@dataclass(frozen=True)
class NoRelationship(Finding):
    """The predictors do not help to predict a withheld `unit`, such as a family."""

    unit: str


@dataclass(frozen=True)
class SpreadFromFewGroups(Finding):
    """A method's spread is estimated from only this many independent errors."""

    count: int
    unit: str

    @classmethod
    def if_few(cls, groups: Array, unit: str) -> list[Finding]:
        """The finding if these groups, numbered from 0, are fewer than `FEW_GROUPS`."""
        count = int(groups.max()) + 1
        return [cls(count, unit)] if count < FEW_GROUPS else []


@dataclass(frozen=True)
class CoverageNotReached(Finding):
    """No value of a parameter up to `largest` makes a range hold the `wanted` share of truths."""

    parameter: str
    largest: float
    used: float
    wanted: float
    reached: float


@dataclass(frozen=True)
class NoMembersToTuneOn(Finding):
    """A parameter was to be chosen from the models' members, but none has several."""

    parameter: str
    used: float


@dataclass(frozen=True)
class IgnoredDiagnostic(Finding):
    """A diagnostic is the same in most models, so a method's weights ignore it."""

    name: str


@dataclass(frozen=True)
class CensoredRuns(Finding):
    """Some runs have not crossed by the `end` of a diagnostic's record."""

    name: str
    end: float
    runs: int  #: that have not crossed
    all_runs: int
    models: list[str]  #: none of whose runs has crossed
    all_models: int


@dataclass(frozen=True)
class CensoredFit(Finding):
    """A regression took the runs that have not crossed by `end` to cross at some later time."""

    end: float


@dataclass(frozen=True)
class Contrast:
    """A diagnostic's mean over the runs that are used and over those that are left out.

    Each model has one vote on each side.
    """

    name: str
    units: str
    used: float
    left_out: float


@dataclass(frozen=True)
class LevelNotReached(Finding):
    """Runs never get to a diagnostic's warming `level`, and so are left out of it."""

    name: str
    level: float  #: in K
    runs: list[str]
    models: list[str]  #: that have no run left
    runs_used: int
    models_used: int
    peak_warming: Contrast
    predictors: list[Contrast]  #: those that are one number, and that the runs left out have
