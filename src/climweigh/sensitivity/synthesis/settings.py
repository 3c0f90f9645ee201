"""The settings of a `synthesis` analysis. Feedbacks are in W m-2 K-1, negative when stable."""

from itertools import combinations
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from climweigh.core.analysis import Use
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.settings import Names, Settings
from climweigh.inference.inputs import Input, Terms, terms_behind
from climweigh.inference.likelihood import Datum, combine_data
from climweigh.inference.priors import Prior
from climweigh.inference.regression import Coefficients
from climweigh.sensitivity.records import HEAT, SURFACE, Bayesian, Record, named

COMBINED, ENVELOPE = "combined evidence", "span of the tests"  # the methods of two rows


class Line(Record):
    """What every line of evidence takes. Its inputs are independent of each other."""

    terms: Terms = Field({}, description="Named inputs for its formulas to use.")

    #: The settings that are inputs.
    uncertain: ClassVar[tuple[str, ...]] = ()
    #: The records that every line of its type uses, whatever its `record` calls them.
    measures: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="after")
    def _inputs_are_independent(self) -> Self:
        behind = {name: terms_behind(getattr(self, name), self.terms) for name in self.uncertain}
        for one, other in combinations(behind, 2):
            if shared := sorted(behind[one] & behind[other]):
                raise ValueError(
                    f"{one} and {other} both use the term '{shared[0]}', but a line's inputs must "
                    "be independent."
                )
        return self


class Direct(Line):
    """An estimate of one quantity, whose density serves as the likelihood."""

    type: Literal["direct"]
    of: Literal["S", "ECS", "feedback"] = Field("S", description="What is estimated.")
    estimate: Input = Field(description="Its value and error: a distribution or a formula.")

    uncertain = ("estimate",)


class Historical(Line):
    """Warming = (forcing - uptake) / (pattern_effect - feedback), between two periods."""

    type: Literal["historical"]
    warming: Input = Field(description="The observed change and its error, K.")
    co2_doublings: float = Field(description="CO2's change in forcing, as a multiple of F2x.")
    other_forcing: Input = Field(description="The change in all other forcing, W m-2.")
    uptake: Input = Field(description="The change in the Earth's heat uptake, W m-2.")
    pattern_effect: Input = Field(0.0, description="How much more stable the period's feedback is.")

    uncertain = ("warming", "other_forcing", "uptake", "pattern_effect")
    measures = (SURFACE, HEAT)


class Glacial(Line):
    """A past cold climate in equilibrium, whose feedback changes with temperature."""

    type: Literal["glacial"]
    warming: Input = Field(description="The reconstructed change (negative) and its error, K.")
    co2_doublings: float = Field(description="CO2's forcing, as a multiple of F2x.")
    other_forcing: Input = Field(description="Ice sheets, other gases, vegetation and dust, W m-2.")
    state_dependence: Input = Field(0.0, description="The feedback's rise per K, W m-2 K-2.")

    uncertain = ("warming", "other_forcing", "state_dependence")


class Pliocene(Line):
    """A past warm climate: warming = log2(co2 / reference) (1 + gases) (1 + earth_system) ECS."""

    type: Literal["pliocene"]
    warming: Input = Field(description="The reconstructed change and its error, K.")
    co2: Input = Field(description="The concentration, ppm.")
    reference_co2: PositiveFloat = Field(284.0, description="The pre-industrial one, ppm.")
    other_gases: Input = Field(0.0, description="Their forcing, as a share of CO2's.")
    earth_system: Input = Field(0.0, description="Slow feedbacks' warming, as a share of the rest.")

    uncertain = ("warming", "co2", "other_gases", "earth_system")


class Emergent(Line):
    """An emergent constraint: the models' regression of an observable on sensitivity."""

    type: Literal["emergent"]
    of: Literal["S", "ECS"] = Field("S", description="What the models' `target` stands for.")
    ensemble: str = Field(description="The models. Members are averaged: one vote for each model.")
    predictor: str = Field(description="The diagnostic that is observed.")
    target: str = Field(description="The diagnostic that gives each model's sensitivity.")
    observed: float = Field(description="The predictor's observed value.")
    sd: NonNegativeFloat = Field(description="Its error, with variability that the means lack.")
    coefficients: Coefficients = Field(Coefficients(), description="The regression's priors.")


AnyLine = Annotated[
    Direct | Historical | Glacial | Pliocene | Emergent, Field(discriminator="type")
]


class SynthesisPrior(Prior):
    """A prior on S or on the feedback, independent of F2x."""

    of: Literal["S", "feedback"] = Field("S", description="The quantity that it describes.")


class Test(Settings):
    """A test of robustness: the main calculation with something replaced."""

    use: Names | None = Field(None, min_length=1, description="Other lines to combine.")
    prior: SynthesisPrior | None = Field(None, description="Another prior.")
    forcing_2x: Input | None = Field(None, description="Another F2x.")
    zeta: Input | None = Field(None, description="Another zeta.")
    change: dict[str, dict[str, Any]] = Field({}, description="By line, settings to replace.")
    envelope: bool = Field(True, description="Whether the envelope spans this test.")


class Synthesis(Bayesian):
    """Sensitivity from several lines of evidence (Sherwood et al. 2020)."""

    kind: Literal["synthesis"]
    lines: dict[str, AnyLine] = Field(min_length=1, max_length=50, description="By name.")
    use: Names | None = Field(None, min_length=1, description="The lines to combine; default all.")
    prior: SynthesisPrior = Field(description="On S, or with `of: feedback` on the feedback.")
    forcing_2x: Input = Field(4.0, description="F2x, W m-2, which all lines share.")
    zeta: Input = Field(0.0, description="ECS / S - 1, which the lines in equilibrium share.")
    ceiling: PositiveFloat | None = Field(
        None, description="Give S, and likewise ECS, on the condition that it is below this, K."
    )
    leave_out: bool = Field(True, description="Test the main setting without each line in turn.")
    tests: dict[str, Test] = Field(
        {}, max_length=50, description="Further tests of the main setting, by name."
    )
    thresholds: list[float] = Field([], description="Give the probability of S above these, K.")
    resolution: int = Field(1, ge=1, le=3, description="Divides the steps of all grids.")

    steps: ClassVar = {"estimate": "climweigh.sensitivity.synthesis.estimate:estimate"}

    @model_validator(mode="after")
    def _combines_each_datum_once(self) -> Self:
        for name in self.tests.keys() & {COMBINED, ENVELOPE}:
            raise ValueError(f"a test cannot be named '{name}', which names another result.")
        for name, test in {"": Test(), **self.tests}.items():
            try:
                case = self.under(test)
                for shared in case.forcing_2x, case.zeta:
                    terms_behind(shared, {})
                combine_data(self.held(), *map(case.data_of, case.combined))
            except ValidationError as error:
                first = error.errors()[0]
                place = "".join(f"{key}: " for key in first["loc"][:1])
                problem = first["msg"].removeprefix("Value error, ")
                raise ValueError(f"test '{name}': {place}{problem}") from None
            except (ValueError, ClimweighError) as error:
                raise ValueError(f"test '{name}': {error}" if name else str(error)) from None
        return self

    @property
    def combined(self) -> list[str]:
        """The names of the lines that are combined."""
        return self.use or list(self.lines)

    def data_of(self, name: str) -> tuple[Datum, ...]:
        """The data that a line is known to use before anything is read."""
        line = self.lines[name]
        return named([*line.record, *line.measures], line.years, f"the line '{name}'")

    def under(self, test: Test) -> Self:
        """These settings with a test's replacements."""
        for name in (*(test.use or self.combined), *test.change):
            if name not in self.lines:
                raise ValueError(f"no line is named '{name}'. {suggest(name, self.lines)}")
        lines = self.lines | {
            name: self.lines[name].model_validate(self.lines[name].model_dump() | changes)
            for name, changes in test.change.items()
        }
        given = {key: getattr(test, key) for key in ("use", "prior", "forcing_2x", "zeta")}
        replaced = {key: value for key, value in given.items() if value is not None}
        return self.model_copy(update=replaced | {"lines": lines})

    def all_tests(self) -> dict[str, Test]:
        """Each line left out, then the study's own tests."""
        names = self.combined if self.leave_out and len(self.combined) > 1 else []
        without = {
            f"without {name}": Test(use=[other for other in names if other != name])
            for name in names
        }
        return without | self.tests

    def uses(self) -> list[Use]:
        cases = [self, *map(self.under, self.tests.values())]
        lines = [case.lines[name] for case in cases for name in case.combined]
        return [
            (line.ensemble, diagnostic)
            for line in lines
            if isinstance(line, Emergent)
            for diagnostic in (line.predictor, line.target)
        ]
