"""Sensitivity from the variability of global temperature (Annan et al. 2020).

This is what its two forms, `psi` and `whole_series`, share. Each is an analysis of its own, and a
line of evidence for a synthesis.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy
from pydantic import Field, NonNegativeInt, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.outcome import Evidence, Finding
from climweigh.core.settings import Names, Settings, Years
from climweigh.core.types import Array
from climweigh.inference.inputs import Input, draw, positive, terms_behind
from climweigh.inference.likelihood import Datum, combine_data
from climweigh.inference.priors import Prior
from climweigh.physics.two_layer import Step
from climweigh.sensitivity.bayesian import RECORD, SURFACE, Bayesian, Item, named, series_name
from climweigh.sensitivity.evidence import (
    LineLikelihood,
    LineOfEvidence,
    SharedParameters,
    line_holder,
    on_shared_grid,
)
from climweigh.sensitivity.reading import ObservedSeries, observed_series, years_in

CITATION = "Annan, Hargreaves, Mauritsen and Stevens 2020, Earth Syst. Dynam. 11, 709"

PARAMETERS = ("upper_capacity", "deep_capacity", "exchange", "efficacy", "forcing_2x", "noise")
MOST_SIMULATED = 8_000_000  # years, over all runs


class EnergyBalanceModel(Settings):
    """A stochastic energy-balance model. Each parameter is a number, distribution or formula."""

    step: Step = Field(
        "annual-mean",
        description="The exact solution's mean over each year, or its value at the year's end, or "
        "one forward step a year as in Annan et al. 2020.",
    )
    upper_capacity: Input = Field(7.3, description="The mixed layer's heat capacity, W yr m-2 K-1.")
    deep_capacity: Input = Field(106.0, description="The deep ocean's heat capacity, W yr m-2 K-1.")
    exchange: Input = Field(
        0.7, description="The layers' exchange of heat, W m-2 K-1; 0 gives one layer."
    )
    efficacy: Input = Field(1.3, description="The efficacy of deep-ocean heat uptake.")
    forcing_2x: Input = Field(3.7, description="F2x, W m-2.")
    noise: Input = Field(0.05, description="The SD that one year's noise adds, K.")
    scales: dict[str, Input] = Field({}, description="A factor on each part of the `forcing`.")

    @model_validator(mode="after")
    def _names_no_terms(self) -> Self:
        for given in self.inputs:
            terms_behind(given or 0.0, {})
        return self

    @property
    def inputs(self) -> list[Input]:
        """Its parameters, and the factors on the forcing."""
        return [*(getattr(self, name) for name in PARAMETERS), *self.scales.values()]


class LineModel(EnergyBalanceModel):
    """The energy-balance model of a line in a synthesis, which can share the synthesis's F2x."""

    forcing_2x: Input | None = Field(  # type: ignore[assignment]
        None, description="An F2x of this line's own, in W m-2. By default it is the synthesis's."
    )


class VariabilitySettings(Settings):
    """The series and the forcing that both forms of evidence from variability take."""

    period: Years = Field(description="The years analysed; [1, 150] for 150 undated ones.")
    observed: ObservedSeries | None = Field(None, description="A series of global temperature.")
    forcing: dict[str, ObservedSeries] = Field(
        {},
        max_length=12,
        description="The parts of the forcing, by name; none for an unforced model.",
    )
    spin_up: int = Field(100, ge=0, le=2000, description="Years of forcing before the period.")
    seed: NonNegativeInt = Field(0, description="The seed of the simulations and draws.")

    @model_validator(mode="after")
    def _is_long_enough(self) -> Self:
        if self.length < 10:
            raise ValueError(f"the period has {self.length} years, and needs 10 or more.")
        return self

    @property
    def length(self) -> int:
        """The number of years in the period."""
        return self.period[1] - self.period[0] + 1

    def uses(self) -> list[Use]:
        """The observed series and the parts of the forcing."""
        return [one.use for one in (self.observed, *self.forcing.values()) if one]

    def observed_data(self, data: Data, holder: str) -> tuple[Datum, ...]:
        """The data behind the observed series, if there is one."""
        if not self.observed:
            return ()
        return named([series_name(data, self.observed.use), SURFACE], self.period, holder)

    def _require_feasible(self, runs: int, most: int, *models: EnergyBalanceModel) -> None:
        for name in (name for model in models for name in model.scales):
            if name not in self.forcing:
                raise ValueError(f"`forcing` has no part '{name}'. {suggest(name, self.forcing)}")
        if runs * (self.length + self.spin_up * bool(self.forcing)) > most:
            raise ValueError(
                f"{runs:,} runs of {self.length:,} years are over the limit of {most:,} "
                "years in all. Ask for fewer."
            )


class VariabilityAnalysis(VariabilitySettings, Bayesian):
    """What the two analyses of variability add to their evidence."""

    prior: Prior = Field(description="The prior on S, in K.")
    thresholds: list[float] = Field([], description="Give the probability of S above these, K.")

    def check_observed(self, data: Data) -> list[Finding]:
        """Refuse an observed series that the prior already holds, or else say what it holds."""
        combine_data(self.held(data), self.observed_data(data, "the observed series"))
        return self.prior_findings() if self.observed else []


class VariabilityLine(VariabilitySettings, LineOfEvidence):
    """What the two forms of variability take as lines of a synthesis."""

    model: LineModel = Field(
        LineModel(), description="The model. Its uncertain parameters are integrated out."
    )
    record: Names = Field(
        [], description=f"{RECORD} Surface temperature in the `period` always counts."
    )

    def stated_data(self, name: str) -> tuple[Datum, ...]:
        return named([*self.record, SURFACE], self.period, line_holder(name))

    def likelihood(self, name: str, shared: SharedParameters, data: Data) -> LineLikelihood:
        def at(axis: Array, forcing_2x: Input) -> LineLikelihood:
            model = self.model.model_copy(update={"forcing_2x": forcing_2x})
            return self._on_axis(name, model, axis, shared, data)

        found = on_shared_grid(shared, self.model.forcing_2x, at)
        return replace(found, data=self.observed_data(data, line_holder(name)))

    def _on_axis(
        self,
        name: str,
        model: EnergyBalanceModel,
        axis: Array,
        shared: SharedParameters,
        data: Data,
    ) -> LineLikelihood:
        raise NotImplementedError


@dataclass(frozen=True)
class UnstableSteps(Finding):
    """The Euler step is unstable at some grid points, which have zero likelihood."""

    count: int
    total: int
    highest: float  #: the highest S among them, in K


def draw_parameters(
    model: EnergyBalanceModel, count: int, seed: int, **more: Input
) -> dict[str, Array]:
    """`count` draws of the parameters and of `more`; only one if none is uncertain."""
    inputs = {name: getattr(model, name) for name in PARAMETERS} | more
    drawn = draw(inputs, {}, 1 if are_numbers(inputs.values()) else count, seed)
    for name, values in drawn.items():
        if name in ("exchange", *more) and not values.any():
            continue  # these may be exactly zero
        drawn[name] = positive(name, values)
    return drawn


def draw_scales(model: EnergyBalanceModel, parts: list[str], count: int, seed: int) -> Array:
    """(part, draw) factors on the forcing; one draw if none is uncertain."""
    inputs = {name: model.scales.get(name, 1.0) for name in parts}
    count = 1 if are_numbers(inputs.values()) else count
    scales = np.reshape(list(draw(inputs, {}, count, seed).values()), (len(parts), count))
    return np.random.default_rng(seed).permutation(scales, axis=1)  # apart from the parameters


def are_numbers(inputs: Iterable[Input]) -> bool:
    """Whether none of these inputs is a distribution or a formula."""
    return all(isinstance(one, float) for one in inputs)


def read_forcing(settings: VariabilitySettings, data: Data) -> Array:
    """(part, year), from the start of the spin-up to the period's end. Unforced, there is none."""
    first, last = settings.period
    years = np.arange(first - settings.spin_up * bool(settings.forcing), last + 1)
    parts = [observed_series(data, part.use, years, "W m-2") for part in settings.forcing.values()]
    return np.reshape(parts, (len(parts), len(years)))


def read_observed(settings: VariabilitySettings, data: Data, *, gaps: bool) -> Array:
    """The observed series in the period, in K."""
    assert settings.observed
    years = years_in(settings.period)
    series = observed_series(data, settings.observed.use, years, "K", gaps=gaps)
    if (count := np.isfinite(series).sum()) < 10 or np.nanstd(series) < 1e-9:
        raise ClimweighError(
            f"'{settings.observed.observations}' has {count} years in {years[0]}-{years[-1]}. "
            "It needs 10 or more, which are not all the same."
        )
    return series


def coarse_nodes(axis: Array, step: float) -> Array:
    """Fewer sensitivities, for costly work: `step` apart in log S near 1 K, wider far from it."""
    low, high = np.arcsinh(np.log(axis[[0, -1]]))
    nodes = np.exp(np.sinh(np.linspace(low, high, max(int((high - low) / step), 8))))
    return np.concatenate([axis[:1], nodes[1:-1], axis[-1:]])


def refine(nodes: Array, log_likelihood: Array, axis: Array) -> Array:
    """A log likelihood on a finer axis. It is minus infinity beside any node where it is so."""
    known = np.isfinite(log_likelihood)
    if known.sum() < 2:
        return np.full(axis.shape, -np.inf)
    curve = scipy.interpolate.Akima1DInterpolator(np.log(nodes[known]), log_likelihood[known])
    possible = np.interp(axis, nodes, known.astype(float)) == 1
    return np.where(possible, curve(np.log(axis.clip(*nodes[known][[0, -1]]))), -np.inf)


def count_unstable(stable: Array, nodes: Array, method: str) -> Iterator[Item]:
    """Count the grid points, (S, draw), at which the model's step is unstable."""
    unstable = int((~stable).sum())
    yield Evidence("unstable grid points", float(unstable), "count", method)
    if unstable:
        highest = float(nodes[~stable.all(axis=1)].max())
        yield UnstableSteps(unstable, stable.size, highest, method=method)
