"""The settings of the `variability-psi` and `variability-series` analyses."""

from typing import ClassVar, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from climweigh.core.analysis import Use
from climweigh.core.errors import suggest
from climweigh.core.settings import Settings, Years
from climweigh.inference.inputs import Input, terms_behind
from climweigh.inference.priors import Prior
from climweigh.sensitivity.reading import ObservedSeries
from climweigh.sensitivity.records import Bayesian

PARAMETERS = ("upper_capacity", "deep_capacity", "exchange", "efficacy", "forcing_2x", "noise")
MOST_SIMULATED, MOST_FILTERED = 8_000_000, 40_000_000  # years, over all runs or all draws


class Model(Settings):
    """A stochastic energy-balance model. Each parameter is a number, distribution or formula."""

    step: Literal["annual-mean", "exact", "euler"] = Field(
        "annual-mean",
        description="The exact solution's mean over each year, or its value at the year's end, or "
        "one forward step a year as in Annan et al. 2020.",
    )
    upper_capacity: Input = Field(7.3, description="Of the mixed layer, W yr m-2 K-1.")
    deep_capacity: Input = Field(106.0, description="Of the deep ocean, W yr m-2 K-1.")
    exchange: Input = Field(0.7, description="Between them, W m-2 K-1; 0 gives one layer.")
    efficacy: Input = Field(1.3, description="Of deep-ocean heat uptake.")
    forcing_2x: Input = Field(3.7, description="F2x, W m-2.")
    noise: Input = Field(0.05, description="The SD that one year's noise adds, K.")
    scales: dict[str, Input] = Field({}, description="A factor on each part of the `forcing`.")

    @model_validator(mode="after")
    def _names_no_terms(self) -> Self:
        for given in (*(getattr(self, name) for name in PARAMETERS), *self.scales.values()):
            terms_behind(given, {})
        return self


class Variability(Bayesian):
    """What the two analyses of variability share."""

    period: Years = Field(description="The years analysed; [1, 150] for 150 undated ones.")
    observed: ObservedSeries | None = Field(None, description="A series of global temperature.")
    forcing: dict[str, ObservedSeries] = Field(
        {}, max_length=12, description="Its parts, by name; none for an unforced model."
    )
    spin_up: int = Field(100, ge=0, le=2000, description="Years of forcing before the period.")
    prior: Prior = Field(description="On S.")
    thresholds: list[float] = Field([], description="Give the probability of S above these, K.")
    seed: NonNegativeInt = Field(0, description="Of the simulations and draws.")

    @model_validator(mode="after")
    def _is_long_enough(self) -> Self:
        if self.length < 10:
            raise ValueError(f"the period has {self.length} years, and needs 10 or more.")
        return self

    @property
    def length(self) -> int:
        """Of the period, in years."""
        return self.period[1] - self.period[0] + 1

    def uses(self) -> list[Use]:
        return [one.use for one in (self.observed, *self.forcing.values()) if one]

    def _require_feasible(self, runs: int, most: int, *models: Model) -> None:
        for name in (name for model in models for name in model.scales):
            if name not in self.forcing:
                raise ValueError(f"`forcing` has no part '{name}'. {suggest(name, self.forcing)}")
        if runs * (self.length + self.spin_up * bool(self.forcing)) > most:
            raise ValueError(
                f"{runs:,} runs of {self.length:,} years are over the limit of {most:,} "
                "years in all. Ask for fewer."
            )


class Overlay(Settings):
    """Runs of climate models, to lay over the simple model."""

    series: str = Field(description="A diagnostic with `statistic: series`.")
    sensitivity: str = Field(description="The diagnostic that gives each model's sensitivity.")


class PsiAnalysis(Variability):
    """Psi against sensitivity in a simple model, and the posterior from a value of psi."""

    kind: Literal["variability-psi"]
    models: dict[str, Model] = Field(
        {"two layers": Model()}, min_length=1, max_length=8, description="The first leads."
    )
    window: int | None = Field(None, ge=5, description="Average psi over windows of these years.")
    detrend: bool = Field(True, description="Remove a line from each window, not just the mean.")
    values: list[PositiveFloat] = Field(
        [], max_length=20, description="Supposed values of psi, K, beside that of `observed`."
    )
    ensembles: dict[str, Overlay] = Field({}, description="By the ensemble's name.")
    runs: int = Field(4000, ge=500, le=200_000, description="Simulations at each sensitivity.")

    steps: ClassVar = {"estimate": "climweigh.sensitivity.variability.psi:estimate"}

    @model_validator(mode="after")
    def _has_a_value(self) -> Self:
        if not (self.values or self.observed):
            raise ValueError("give an `observed` series, or supposed `values` of psi.")
        if (self.window or 0) > self.length:
            raise ValueError(f"a window of {self.window} years does not fit in {self.length}.")
        self._require_feasible(self.runs, MOST_SIMULATED, *self.models.values())
        return self

    def uses(self) -> list[Use]:
        overlays = self.ensembles.items()
        return super().uses() + [(n, d) for n, o in overlays for d in (o.series, o.sensitivity)]


class SeriesAnalysis(Variability):
    """The posterior from the exact likelihood of a whole series, observed or simulated."""

    kind: Literal["variability-series"]
    model: Model = Field(Model(), description="Uncertain parameters are integrated out.")
    error: Input = Field(0.0, description="The SD of each year's observation, K.")
    draws: int = Field(1024, ge=64, le=65_536, description="Of the uncertain parameters.")
    truths: list[PositiveFloat] = Field(
        [], max_length=8, description="In place of `observed`: simulate series with these S."
    )
    replicates: int = Field(2000, ge=1, le=20_000, description="Series for each of the `truths`.")

    steps: ClassVar = {"estimate": "climweigh.sensitivity.variability.series:estimate"}

    @model_validator(mode="after")
    def _has_a_series(self) -> Self:
        if bool(self.truths) == bool(self.observed):
            raise ValueError("give either an `observed` series or `truths` to simulate.")
        terms_behind(self.error, {})
        inputs = self.error, *(getattr(self.model, name) for name in PARAMETERS)
        if self.truths and not all(
            isinstance(one, float) for one in (*inputs, *self.model.scales.values())
        ):
            raise ValueError("with `truths`, only S is uncertain: give the rest as numbers.")
        size = (self.replicates, MOST_SIMULATED) if self.truths else (self.draws, MOST_FILTERED)
        self._require_feasible(*size, self.model)
        return self
