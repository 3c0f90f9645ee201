"""The settings of an `energy-budget` analysis."""

from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from climweigh.core.analysis import Use
from climweigh.core.settings import Names, Years
from climweigh.inference.inputs import Input, Terms, terms_behind
from climweigh.inference.priors import Prior
from climweigh.sensitivity.reading import ObservedSeries
from climweigh.sensitivity.records import RECORD, Bayesian

RATIO, IMPLICIT = "sampled ratio", "Bayes, implicit prior"  # the methods of two rows


class Change(ObservedSeries):
    """A term that is an observed series' change from the `base` period to the `final` one."""

    of: Literal["mean", "uptake"] = Field(
        "mean", description="What changes: its mean, or the W m-2 that a heat content in ZJ gains."
    )
    range: tuple[str, str] | None = Field(
        None, description="For a mean: data sets of its 5% and 95% series, correlated in time."
    )
    error: str | None = Field(
        None, description="For an uptake: the diagnostic that gives each year's SD."
    )
    share: float = Field(
        1.0, gt=0, le=1, description="For an uptake: the series' share of the Earth's heat."
    )
    earlier: Input | None = Field(
        None, description="For an uptake: the Earth's in a base period before the series, W m-2."
    )

    @model_validator(mode="after")
    def _settings_apply(self) -> Self:
        idle = {"mean": ("error", "share", "earlier"), "uptake": ("range",)}[self.of]
        for name in idle:
            if getattr(self, name) != type(self).model_fields[name].default:
                raise ValueError(f"`{name}` has no meaning with `of: {self.of}`.")
        terms_behind(self.earlier or 0.0, {})
        return self

    def uses(self) -> list[Use]:
        """What to read."""
        bounds = [(dataset, self.diagnostic) for dataset in self.range or ()]
        return [self.use, *bounds] + ([(self.observations, self.error)] if self.error else [])


class Budget(Bayesian):
    """S = F2x / ((forcing - uptake) / warming - pattern_effect), or -F2x / feedback."""

    kind: Literal["energy-budget"]
    warming: Input | None = Field(None, description="The observed change and its error, K.")
    forcing: Input | None = Field(None, description="The change in forcing, W m-2.")
    uptake: Input | None = Field(None, description="The change in heat uptake. With it comes TCR.")
    feedback: Input | None = Field(
        None, description="In place of those three, an observed one: W m-2 K-1, negative if stable."
    )
    forcing_2x: Input = Field(3.7, description="F2x, W m-2.")
    pattern_effect: Input = Field(
        0.0, description="How much more stable the observed feedback is than the long-term one."
    )
    terms: Terms = Field({}, description="Named inputs, which formulas may share.")
    changes: dict[str, Change] = Field(
        {}, max_length=100, description="Further terms, from observed series."
    )
    base: Years | None = Field(None, description="The earlier period of the `changes`.")
    final: Years | None = Field(None, description="The later one.")
    record: Names = Field([], description=f"{RECORD} Those of the `changes` are known.")
    years: Years | None = Field(None, description="The years of `record`; default all of them.")
    priors: dict[str, Prior] = Field(
        {},
        max_length=20,
        description="On S, by name. The first leads; with none, only the ratio is given.",
    )
    runaway: Literal["infinite", "drop"] = Field(
        "infinite", description="What the ratio does with a draw that has no stable balance."
    )
    thresholds: list[float] = Field([], description="Give the probability of S above these, K.")

    steps: ClassVar = {"estimate": "climweigh.sensitivity.budget.estimate:estimate"}

    @model_validator(mode="after")
    def _is_one_budget(self) -> Self:
        given = self.budget.keys() - {"forcing_2x", "pattern_effect"}
        if given != {"feedback"} and given - {"uptake"} != {"warming", "forcing"}:
            raise ValueError(
                "give `warming` and `forcing`, with any `uptake`; or `feedback` alone."
            )
        if self.changes and not (self.base and self.final and self.base[1] < self.final[0]):
            raise ValueError(
                "`changes` need a `base` period that ends before a `final` one starts."
            )
        if (implicit := IMPLICIT.removeprefix("Bayes, ")) in self.priors:
            raise ValueError(f"a prior cannot be named '{implicit}', which names another result.")
        for name in self.terms.keys() & self.changes.keys():
            raise ValueError(f"'{name}' is in both `terms` and `changes`. Rename one.")
        terms = self.terms | dict.fromkeys(self.changes, 0.0)
        behind = {name: terms_behind(one, terms) for name, one in self.budget.items()}
        for alone in (
            behind.keys() & {"warming", "feedback", "pattern_effect"} if self.priors else ()
        ):
            for other in behind.keys() - {alone}:
                if both := sorted(behind[alone] & behind[other]):
                    raise ValueError(
                        f"{alone} and {other} both use the term '{both[0]}', but Bayes' theorem "
                        f"here needs {alone} to be independent. Part them, or give no `priors`."
                    )
        return self

    @property
    def budget(self) -> dict[str, Input]:
        """The inputs that are given."""
        names = "warming", "forcing", "uptake", "feedback", "forcing_2x", "pattern_effect"
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def uses(self) -> list[Use]:
        return [use for change in self.changes.values() for use in change.uses()]
