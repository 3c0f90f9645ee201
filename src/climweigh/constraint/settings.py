"""How a study asks for a constraint."""

import math
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PrivateAttr,
    ValidationInfo,
    create_model,
    model_validator,
)

from climweigh.core.analysis import Analysis, Data, Stage, Use
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.settings import Names, Settings, Years
from climweigh.core.uncertain import Uncertain
from climweigh.methods.matched import default_leader
from climweigh.methods.registry import METHODS
from climweigh.methods.votes import Equal
from climweigh.validation.interface import Method
from climweigh.validation.training import Protocol


class ObservedValue(Settings):
    """An observed diagnostic's value and uncertainty, where they are not the defaults."""

    value: float | None = Field(None, description="Default: the mean over the observed products.")
    sd: NonNegativeFloat | Literal["products", "windows"] | None = Field(
        None,
        description="The error as one standard deviation: a number, the spread of the products "
        "(the default, if there are several), or that of the moving windows. It counts in full.",
    )
    half_width: NonNegativeFloat | None = Field(
        None, description="The error as the half-width of a range, in place of `sd`."
    )
    level: float = Field(0.95, gt=0, lt=1, description="The probability within `half_width`.")
    dof: PositiveFloat | None = Field(
        None, description="Make the error Student's t; `sd` is then its scale."
    )
    variability: NonNegativeFloat | Literal["members", "windows"] = Field(
        "members",
        description="The SD of internal variability. A method adds only the part that its "
        "training runs lack.",
    )

    @property
    def has_error(self) -> bool:
        """Whether the error is stated, and so is not the default."""
        return self.sd is not None or self.half_width is not None

    @property
    def error_as_number(self) -> float | None:
        """The error as one SD, or as the scale of Student's t, if it is stated as a number."""
        if self.half_width is None:
            return None if isinstance(self.sd, str) else self.sd
        dof = self.dof or math.inf
        return float(Uncertain.from_half_width(0, self.half_width, level=self.level, dof=dof).error)

    @model_validator(mode="after")
    def _one_error(self) -> Self:
        if self.sd is not None and self.half_width is not None:
            raise ValueError("give the error as `sd` or as `half_width`, not both.")
        if self.value is not None and not self.has_error:
            raise ValueError(
                f"the value {self.value:g} needs its error: `sd` (one sigma), or `half_width` "
                "(95% unless `level` says otherwise)."
            )
        return self


def _by_name(methods: Any) -> Any:
    """Accept a list of names, or `name:` with nothing after it, as asking for default settings."""
    if isinstance(methods, str):
        methods = [methods]
    if isinstance(methods, list):
        entries = (entry if isinstance(entry, dict) else {str(entry): {}} for entry in methods)
        methods = {name: settings for entry in entries for name, settings in entry.items()}
    if isinstance(methods, dict):
        return {Equal.name: {}} | {name: settings or {} for name, settings in methods.items()}
    return methods


def _left_out(method: Method | None) -> bool:
    return method is None


_FIELDS: dict[str, Any] = {
    name: (method | None, Field(None, exclude_if=_left_out)) for name, method in METHODS.items()
}
Methods = create_model("Methods", __base__=Settings, __doc__="Methods by name.", **_FIELDS)
if TYPE_CHECKING:
    from climweigh.constraint.outcome import ConstraintOutcome

    ChosenMethods = Any
else:
    _Name = Literal[tuple(METHODS)]
    _Written = Methods | list[_Name | Methods] | _Name
    ChosenMethods = Annotated[Methods, BeforeValidator(_by_name, _Written)]


class Record(Settings):
    """The observed annual temperature that `trajectory` and `kcc` read."""

    years: Years | None = Field(None, description="Default: the years that the observations share.")
    regional: bool | None = Field(
        None,
        description="Whether to read the record of the target's own regions too. Default: if a "
        "product holds it.",
    )
    error: NonNegativeFloat | None = Field(
        None,
        description="The whole error of each year, as one SD in K. Default: the products' spread "
        "or their own stated error, and the uncertainty between air and blended temperature.",
    )
    regional_error: NonNegativeFloat | None = Field(
        None, description="The same for the regions' own record."
    )
    source: str | None = Field(
        None, description="Take the runs' global mean from the same runs of this other ensemble."
    )
    forcing: bool | str = Field(
        True,
        description="The scenario whose published forcing shapes the prior, such as `ssp245`. "
        "`true` takes the ensemble's, which is downloaded, and `false` none.",
    )


def _from_years(record: Any) -> Any:
    return record if isinstance(record, dict | Record) else {"years": record}


RecordOrYears = Annotated[Record, BeforeValidator(_from_years, Record | Years)]


def _default_methods(settings: dict[str, Any]) -> list[str]:
    """The default methods whose inputs the analysis has.

    If it has predictors, those that read the record run only if `record` is given too.
    """
    has_predictors = bool(settings.get("predictors"))
    reads_record = not has_predictors or settings.get("record") != Record()
    methods = (method() for method in METHODS.values() if method.runs_by_default)
    return [
        one.name
        for one in methods
        if (reads_record if one.reads_record else has_predictors or not one.needs_predictors)
    ]


class Hindcast(Settings):
    """A test against the real record, with the same ensemble, observations and methods."""

    predictors: Names = Field([], description="Diagnostics of the early record.")
    record: Years | None = Field(
        None, description="The early years, for methods that read them all."
    )
    target: str = Field(description="A diagnostic of later years that have been observed.")
    observed: dict[str, ObservedValue] = Field(
        {}, description="The observed value or error of each predictor, by its name."
    )
    methods: ChosenMethods | None = Field(
        None,
        description="Default: the analysis's methods with their default settings, since a prior or "
        "a diagnostic chosen for the projection need not suit the hindcast.",
    )

    @model_validator(mode="after")
    def _has_an_early_record(self) -> Self:
        if not (self.predictors or self.record):
            raise ValueError("a hindcast needs `predictors`, or `record: [first year, last year]`.")
        return self


class Constraint(Analysis):
    """Predict a target from the observed record or from predictors, and test each method."""

    kind: Literal["constraint"] = "constraint"
    ensemble: Names = Field(min_length=1, description="An ensemble, or several to pool.")
    observations: Names = Field(
        [], description="Observed products. Each serves the predictors and records that it holds."
    )
    predictors: Names = Field(
        [], description="Diagnostics, or a table's columns. Without any, the whole record is read."
    )
    record: RecordOrYears = Field(
        Record(), description="[first year, last year] of the observed record, or its settings."
    )
    target: str = Field(description="The diagnostic to predict: a number, a series or a map.")
    also: Names = Field(
        [], description="Further targets, given the same weights. Each uses the runs that have it."
    )
    requires: Names = Field(
        [], description="Use only the runs that have these diagnostics too, as to compare variants."
    )
    observed: dict[str, ObservedValue] = Field(
        {},
        description="The observed value or error of each predictor, or of a term of a predictor's "
        "formula, by its name.",
    )
    blending_error: bool = Field(
        True,
        description="Add the uncertainty between air and blended temperature to the default error "
        "of a trend or a change that is observed by `blended` products.",
    )
    mask: Literal["common", "own"] = Field(
        "common",
        description="`common` compares fields and area means only where every run and the "
        "observations have values. `own` takes area means as they are, gaps or not. For fields it "
        "is ESMValTool's way: each run is compared with the observations wherever both have "
        "values, and runs with each other wherever all runs have.",
    )
    methods: ChosenMethods = Field(
        default_factory=_default_methods,
        validate_default=True,
        description="Names, or settings by name. `equal` always runs. Default: all that suit the "
        "`predictors` and the `record` that are given; with neither, those that read the record.",
    )
    headline: str | None = Field(
        None,
        description="The method that the report leads with. Default: the last in the tables, which "
        "is `calibrated` with predictors and `trajectory` without; `ols` if the last cannot "
        "serve; and the first weighting that uses the observations if some runs never cross.",
    )
    validation: Protocol = Field(Protocol(), description="How the perfect-model test is run.")
    thresholds: list[float] = Field(
        [],
        description="Report the probability above each of these, and of a crossing by each.",
    )
    hindcast: Hindcast | None = Field(
        None, description="Also predict a later part of the real record from an earlier one."
    )

    other_generation: str | None = Field(
        None,
        description="An ensemble that serves only in a test: it predicts the analysis's own "
        "models, and they predict it.",
    )

    #: Methods that were given as objects, which need not be registered: the context `methods`.
    _own_methods: dict[str, Method] = PrivateAttr({})

    stages = (Stage.WEIGHT_MODELS, Stage.FIT_CONSTRAINTS, Stage.CROSS_VALIDATE)
    tables = ("skill", "weights", "evidence", "projections")
    takes_censored = True

    @model_validator(mode="after")
    def _names_agree(self, info: ValidationInfo) -> Self:
        if own := (info.context or {}).get("methods"):
            self._own_methods = own
        if self.headline and self.headline not in self.chosen():
            choices = suggest(self.headline, self.chosen())
            raise ValueError(f"the headline '{self.headline}' is not among `methods`. {choices}")
        if self.target in self.observed_diagnostics():
            raise ValueError(f"'{self.target}' is both target and predictor. Choose another.")
        if not (self.observed_diagnostics() or self.reads_record) and any(
            method.needs_observation for method in self.chosen().values()
        ):
            whole = [name for name, method in METHODS.items() if method.reads_record]
            raise ValueError(
                f"these methods need `predictors`. Give some, or choose from {', '.join(whole)}."
            )
        if self.other_generation in (*self.ensemble, *self.observations):
            raise ValueError(
                f"`other_generation` is '{self.other_generation}', which the analysis uses "
                "already. Name another ensemble. Pooled generations are tested without it."
            )
        if self.hindcast:
            self.as_hindcast(self.hindcast)
        return self

    def require_observed_names(self, terms: Collection[str] = ()) -> None:
        """Refuse a name in `observed` that is neither a predictor nor one of their `terms`."""
        known = [*self.observed_diagnostics(), *terms]
        if unknown := set(self.observed) - set(known):
            name = min(unknown)
            raise ClimweighError(
                f"`observed` names '{name}', which is no predictor. {suggest(name, known)}"
            )
        if self.hindcast:
            self.as_hindcast(self.hindcast).require_observed_names()

    def as_hindcast(self, hindcast: Hindcast) -> "Constraint":
        """The hindcast as an analysis of its own."""
        shared = self.model_dump(
            include={"ensemble", "observations", "validation", "mask", "blending_error"}
        )
        own = hindcast.model_dump()
        own["record"] = self.record.model_dump() | {"years": hindcast.record}
        if not hindcast.methods:
            methods = [
                (name, one)
                for name, one in self.chosen().items()
                if one.runs_by_default and not one.follows_leader
            ]
            own["methods"] = [
                name for name, one in methods if hindcast.record or not one.reads_record
            ]
        return Constraint.model_validate(shared | own)

    def chosen(self) -> dict[str, Method]:
        """The methods to run, by name: the registered ones in their order, then the user's own.

        A method that follows another brings the default headline with it, if there is no other.
        A few chosen runs are no distribution to follow.
        """
        listed = {name: getattr(self.methods, name) for name in METHODS} | self._own_methods
        given = [one for one in listed.values() if one]
        listed = {name: one and one.beside(given) for name, one in listed.items()}
        informed = [one for one in listed.values() if one and one.needs_observation]
        leaders = [one for one in informed if not (one.follows_leader or one.chooses_runs)]
        if not leaders and any(method.follows_leader for method in informed):
            leader = default_leader(has_predictors=bool(self.predictors))
            listed[leader.name] = leader
        return {name: method for name, method in listed.items() if method}

    @property
    def reads_record(self) -> bool:
        """Whether any of its methods reads the whole record."""
        return any(method.reads_record for method in self.chosen().values())

    def observed_diagnostics(self) -> list[str]:
        """The diagnostics that are compared with observations."""
        own = (name for method in self.chosen().values() for name in method.observed_diagnostics())
        return list(dict.fromkeys([*self.predictors, *own]))

    def model_diagnostics(self) -> list[str]:
        """The diagnostics that methods may learn from."""
        own = (name for method in self.chosen().values() for name in method.model_diagnostics())
        return list(dict.fromkeys([*self.observed_diagnostics(), *own]))

    def targets(self) -> list[str]:
        """The target, and the further ones."""
        return list(dict.fromkeys([self.target, *self.also]))

    def uses(self) -> list[Use]:
        """The diagnostics that it reads. Observed targets are only drawn, and may be missing."""
        observed = [*self.observed_diagnostics(), *self.targets()]
        modelled = dict.fromkeys([*self.model_diagnostics(), *self.targets(), *self.requires])
        tested = [*self.model_diagnostics(), self.target, *self.requires]
        return [
            *((ensemble, name) for ensemble in self.ensemble for name in modelled),
            *((self.other_generation, name) for name in tested if self.other_generation),
            *((product, name) for product in self.observations for name in observed),
            *(self.as_hindcast(self.hindcast).uses() if self.hindcast else ()),
        ]

    def compared(self) -> tuple[list[str], list[str]]:
        names = self.observed_diagnostics()
        if self.hindcast:  # its target is observed too
            early = self.as_hindcast(self.hindcast)
            own = [*early.observed_diagnostics(), early.target]
            names += [name for name in own if name not in (*names, *self.targets())]
        return self.observations if self.mask == "common" else [], names

    def estimate(self, data: Data) -> "ConstraintOutcome":
        return self.outcome(self.compute(data, self.stages))

    def compute(self, data: Data, stages: Collection[Stage]) -> dict[Stage, Any]:
        # Reading a study must not load xarray, which these need.
        from climweigh.constraint.cross_validate import cross_validate
        from climweigh.constraint.predictions import Problem, fit_constraints, weight_models

        functions: dict[Stage, Any] = {
            Stage.WEIGHT_MODELS: weight_models,
            Stage.FIT_CONSTRAINTS: fit_constraints,
            Stage.CROSS_VALIDATE: cross_validate,
        }
        if set(stages) == {Stage.FIT_CONSTRAINTS} and all(
            method.gives_weights for method in self.chosen().values()
        ):
            return {Stage.FIT_CONSTRAINTS: {}}  # there is nothing to fit
        problem = Problem(self, data)
        return {stage: functions[stage](problem) for stage in stages}

    def outcome(self, products: Mapping[Stage, Any]) -> "ConstraintOutcome":
        from climweigh.constraint.outcome import assemble

        weighting, regressions, validation = (products[stage] for stage in self.stages)
        return assemble(weighting, regressions, validation, self.chosen())

    def across_variants(self, outcomes: Mapping[str, Any]) -> "ConstraintOutcome":
        from climweigh.constraint.outcome import with_search

        return with_search(outcomes, self.validation.seed)
