"""What a reader should know about a constraint's inputs and about its methods' fits."""

from dataclasses import dataclass

from climweigh.core.outcome import Finding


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
class ErrorNotStated(Finding):
    """A predictor was observed by one product, which says nothing of its own error."""

    name: str


@dataclass(frozen=True)
class OutsideEnsemble(Finding):
    """An observed predictor lies beyond every run, in this `share` of its area."""

    name: str
    share: float
    numbers: tuple[float, float, float] | None  #: if it is one number: that, and the runs' range


@dataclass(frozen=True)
class NoRelationship(Finding):
    """The predictors do not help to predict a withheld `unit`, such as a family."""

    unit: str


@dataclass(frozen=True)
class SpreadFromFewGroups(Finding):
    """A method's spread is estimated from only this many independent errors."""

    count: int
    unit: str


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
