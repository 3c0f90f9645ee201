"""Sensitivity from the variability of global temperature (Annan et al. 2020).

There are two forms. One uses psi, a single statistic of a series, whose likelihood is simulated.
The other uses the exact likelihood of the whole series. Each is an analysis of its own, and a line
of evidence for a synthesis.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import scipy
from pydantic import Field, NonNegativeInt, PositiveFloat, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, suggest
from climweigh.core.outcome import (
    PERCENTILES,
    Estimate,
    Evidence,
    Finding,
    Outcome,
    RunStatus,
    SteppedAside,
)
from climweigh.core.settings import Names, Settings, Years
from climweigh.core.types import Array
from climweigh.diagnostics import statistics
from climweigh.inference.inputs import Input, draw, positive, terms_behind
from climweigh.inference.kalman import FilteredSeries, log_likelihood, whiten
from climweigh.inference.likelihood import Datum, combine_data, log_of
from climweigh.inference.priors import Prior
from climweigh.physics.two_layer import TwoLayerModel
from climweigh.sensitivity.bayesian import (
    RECORD,
    SURFACE,
    Bayesian,
    Item,
    named,
    series_name,
    sort_items,
)
from climweigh.sensitivity.evidence import (
    LABELS,
    LineLikelihood,
    LineOfEvidence,
    SharedParameters,
    check_sensitivity,
    describe_posterior,
    line_holder,
    on_shared_grid,
    posterior_of,
    sensitivity_axis,
)
from climweigh.sensitivity.reading import (
    ObservedSeries,
    annual,
    measured_in,
    model_means,
    observed_series,
    with_sensitivity,
)

CITATION = "Annan, Hargreaves, Mauritsen and Stevens 2020, Earth Syst. Dynam. 11, 709"

PARAMETERS = ("upper_capacity", "deep_capacity", "exchange", "efficacy", "forcing_2x", "noise")
MOST_SIMULATED, MOST_FILTERED = 8_000_000, 40_000_000  # years, over all runs or all draws

SHOWN = np.array([0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10])  # K: the figure's sensitivities
KERNEL = 0.3  # the SD of the kernel that turns simulations into a density, in SDs of ln psi
BLOCK = 256  # runs whose psi is found at once
FEWEST_NEAR = 5  # simulations near the value of psi, at the sensitivity that suits it best
FEWEST_DRAWS = 15  # effective draws of the uncertain parameters
DRAWN = 20  # replicates in the figure
WHOLE_SERIES = "whole series"  # the method of the exact likelihood's row


class EnergyBalanceModel(Settings):
    """A stochastic energy-balance model. Each parameter is a number, distribution or formula."""

    step: Literal["annual-mean", "exact", "euler"] = Field(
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
        for given in (*(getattr(self, name) for name in PARAMETERS), *self.scales.values()):
            terms_behind(given or 0.0, {})
        return self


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


class PsiSettings(VariabilitySettings):
    """How psi is computed and simulated."""

    window: int | None = Field(None, ge=5, description="Average psi over windows of these years.")
    detrend: bool = Field(True, description="Remove a line from each window, not just the mean.")
    runs: int = Field(4000, ge=500, le=200_000, description="Simulations at each sensitivity.")

    @model_validator(mode="after")
    def _window_fits(self) -> Self:
        if (self.window or 0) > self.length:
            raise ValueError(f"a window of {self.window} years does not fit in {self.length}.")
        return self


class WholeSeriesSettings(VariabilitySettings):
    """How the exact likelihood of a series is computed."""

    error: Input = Field(0.0, description="The SD of each year's observation, K.")
    draws: int = Field(
        1024, ge=64, le=65_536, description="How many sets of the uncertain parameters are drawn."
    )

    @model_validator(mode="after")
    def _error_names_no_terms(self) -> Self:
        terms_behind(self.error, {})
        return self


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
    drawn = draw(inputs, {}, _needed(inputs, count), seed)
    for name, values in drawn.items():
        if name in ("exchange", *more) and not values.any():
            continue  # these may be exactly zero
        drawn[name] = positive(name, values)
    return drawn


def draw_scales(model: EnergyBalanceModel, parts: list[str], count: int, seed: int) -> Array:
    """(part, draw) factors on the forcing; one draw if none is uncertain."""
    inputs = {name: model.scales.get(name, 1.0) for name in parts}
    count = _needed(inputs, count)
    scales = np.reshape(list(draw(inputs, {}, count, seed).values()), (len(parts), count))
    return np.random.default_rng(seed).permutation(scales, axis=1)  # apart from the parameters


def _needed(inputs: dict[str, Input], count: int) -> int:
    return 1 if all(isinstance(one, float) for one in inputs.values()) else count


def read_forcing(settings: VariabilitySettings, data: Data) -> Array:
    """(part, year), from the start of the spin-up to the period's end. Unforced, there is none."""
    first, last = settings.period
    years = np.arange(first - settings.spin_up * bool(settings.forcing), last + 1)
    parts = [observed_series(data, part.use, years, "W m-2") for part in settings.forcing.values()]
    return np.reshape(parts, (len(parts), len(years)))


def read_observed(settings: VariabilitySettings, data: Data, *, gaps: bool) -> Array:
    """The observed series in the period, in K."""
    assert settings.observed
    years = np.arange(settings.period[0], settings.period[1] + 1)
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
    """Interpolate from the nodes. Beside a node with no likelihood, there is none."""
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


# Psi


def windowed_psi(series: Array, window: int | None, *, detrend: bool) -> Array:
    """Psi of each run (year, run), averaged over the moving windows in which it is defined.

    It equals the `psi` diagnostic, but from running sums, so its cost is free of the window.
    """
    n = window or len(series)
    y = series - series.mean(axis=0)
    middle = (np.arange(len(y) - n + 1) + (n - 1) / 2)[:, None]
    level, first, last = _sums(y, n) / n, y[: len(middle)], y[n - 1 :]
    lever = n * (n**2 - 1) / 12
    slope = detrend * (_sums(y * np.arange(len(y))[:, None], n) - n * middle * level) / lever
    squares = _sums(y * y, n) - n * level**2 - lever * slope**2
    rise = slope * (n - 1)
    jumps = _sums(np.diff(y, axis=0) ** 2, n - 1) - slope * (2 * (last - first) - rise)
    ends = (first - level + rise / 2) ** 2 + (last - level - rise / 2) ** 2
    with np.errstate(all="ignore"):
        correlation = 1 - (jumps + ends) / (2 * squares)
        defined = (correlation > 0) & (correlation < 1)
        psi = np.sqrt(squares / n / -np.log(np.where(defined, correlation, 0.5)))
        return np.asarray(np.where(defined, psi, 0).sum(axis=0) / defined.sum(axis=0))


def _sums(values: Array, length: int) -> Array:
    if length == len(values):
        return np.asarray(values.sum(axis=0, keepdims=True))
    totals = np.cumsum(values, axis=0)
    return np.concatenate([totals[length - 1 : length], totals[length:] - totals[:-length]])


@dataclass(frozen=True)
class PsiSimulations:
    """Psi in many runs at each sensitivity. They share random numbers, so curves are smooth."""

    nodes: Array
    psi: Array  #: (S, run); NaN where it is undefined or the step unstable
    stable: Array  #: (S, draw)

    def log_likelihood(self, value: float) -> Array:
        """The density of ln psi at a value, less a constant. A run without psi counts as a miss.

        The runs are drawn in towards their mean, so that the kernels add no variance.
        """
        logs = np.log(self.psi / value)
        centre = statistics.mean(logs)[:, None]
        sd = statistics.standard_deviation(logs - centre, ddof=1)
        distances = (centre + (logs - centre) * np.sqrt(1 - KERNEL**2)) / (KERNEL * sd[:, None])
        near = np.nansum(np.exp(-(distances**2) / 2), axis=1)
        if near.max() < FEWEST_NEAR:
            raise ClimweighError(
                f"At no sensitivity that the prior allows do the simulations come near psi = "
                f"{value:.3g} K. Check its units, the model's `noise` and the forcing."
            )
        return log_of(np.nan_to_num(near / sd))


def simulate_psi(
    settings: PsiSettings, model: EnergyBalanceModel, nodes: Array, forcing: Array
) -> PsiSimulations:
    """Run one model at each of these sensitivities."""
    runs, seed, years = settings.runs, settings.seed, settings.length
    parameters = draw_parameters(model, runs, seed)
    total = forcing.T @ draw_scales(model, list(settings.forcing), runs, seed)
    shocks = np.random.default_rng(seed).standard_normal((years + 1, 3, runs))
    psi, stable = np.full((len(nodes), runs), np.nan), []
    for row, sensitivity in zip(psi, nodes, strict=True):
        system = TwoLayerModel(sensitivity, **parameters).yearly(model.step)
        stable.append(system.stable)
        if system.stable.any():
            series = system.simulate(shocks)
            if settings.forcing:
                series += system.respond(total)[-years:]
            blocks = np.array_split(series, runs // BLOCK, axis=1)
            found = [windowed_psi(one, settings.window, detrend=settings.detrend) for one in blocks]
            row[:] = np.where(system.stable, np.concatenate(found), np.nan)
    return PsiSimulations(nodes, psi, np.array(stable))


def psi_nodes(axis: Array) -> Array:
    """The sensitivities at which psi is simulated. They include those that the figure shows."""
    nodes = coarse_nodes(axis, 0.1)
    near = np.abs(np.log(nodes[:, None] / SHOWN)).min(axis=1) < 0.04
    near[[0, -1]] = False
    return np.union1d(nodes[~near], SHOWN)


def observed_psi(settings: PsiSettings, data: Data) -> Evidence:
    """Psi of the observed series, in K."""
    assert settings.observed
    series, name = read_observed(settings, data, gaps=False), settings.observed.observations
    (value,) = windowed_psi(series[:, None], settings.window, detrend=settings.detrend)
    if np.isnan(value):
        raise ClimweighError(f"'{name}' has no psi, as its autocorrelation is nowhere positive.")
    return Evidence(f"Ψ of {name}", float(value), "observed")


class PsiLine(PsiSettings, VariabilityLine):
    """Psi of global temperature as a line of evidence, as in a `variability-psi` analysis."""

    type: Literal["variability-psi"]
    value: PositiveFloat | None = Field(
        None, description="A value of psi in K, in place of an `observed` series."
    )

    @model_validator(mode="after")
    def _has_one_value(self) -> Self:
        if bool(self.value) == bool(self.observed):
            raise ValueError("give either an `observed` series or a `value` of psi.")
        self._require_feasible(self.runs, MOST_SIMULATED, self.model)
        return self

    def _on_axis(
        self,
        name: str,
        model: EnergyBalanceModel,
        axis: Array,
        shared: SharedParameters,
        data: Data,
    ) -> LineLikelihood:
        observed = [replace(observed_psi(self, data), method=name)] if self.observed else []
        nodes = psi_nodes(axis)
        simulations = simulate_psi(self, model, nodes, read_forcing(self, data))
        log = refine(nodes, simulations.log_likelihood(self.value or observed[0].value), axis)
        return LineLikelihood(
            log, items=(*observed, *count_unstable(simulations.stable, nodes, name))
        )


class OverlaidRuns(Settings):
    """Runs of climate models, to lay over the simple model."""

    series: str = Field(description="A diagnostic with `statistic: series`.")
    sensitivity: str = Field(description="The diagnostic that gives each model's sensitivity.")


@dataclass(frozen=True)
class PsiSpread:
    """The mean and SD of a simple model's psi at one sensitivity, all in K."""

    sensitivity: float
    mean: float
    sd: float


@dataclass(frozen=True)
class PsiOfRun:
    """A climate model's run: its sensitivity and its psi, both in K."""

    model: str
    sensitivity: float
    psi: float


@dataclass(frozen=True)
class RunsWithinRange(Finding):
    """The share of climate models' runs within a simple model's 5-95% range of psi."""

    model: str
    share: float
    n_models: int


@dataclass(frozen=True, kw_only=True)
class PsiOutcome(Outcome):
    """The posteriors from psi, and psi against sensitivity."""

    spreads: dict[str, list[PsiSpread]]  #: by simple model
    overlay: dict[str, list[PsiOfRun]]  #: by ensemble
    observed: Evidence | None  #: psi of the observed series
    methods: dict[str, dict[str, str]]  #: each estimate's method, by simple model and value of psi


class PsiAnalysis(PsiSettings, VariabilityAnalysis):
    """Psi against sensitivity in a simple model, and the posterior from a value of psi."""

    kind: Literal["variability-psi"]
    models: dict[str, EnergyBalanceModel] = Field(
        {"two layers": EnergyBalanceModel()},
        min_length=1,
        max_length=8,
        description="The simple models, by name. The first leads.",
    )
    values: list[PositiveFloat] = Field(
        [], max_length=20, description="Supposed values of psi, K, beside that of `observed`."
    )
    ensembles: dict[str, OverlaidRuns] = Field(
        {}, description="Climate models to compare, by the ensemble's name."
    )

    @model_validator(mode="after")
    def _has_a_value(self) -> Self:
        if not (self.values or self.observed):
            raise ValueError("give an `observed` series, or supposed `values` of psi.")
        self._require_feasible(self.runs, MOST_SIMULATED, *self.models.values())
        return self

    def uses(self) -> list[Use]:
        overlays = self.ensembles.items()
        return super().uses() + [(n, d) for n, o in overlays for d in (o.series, o.sensitivity)]

    def estimate(self, data: Data) -> PsiOutcome:
        """For each model: psi against S, the posteriors, and how climate models compare."""
        forcing = read_forcing(self, data)
        items: list[Item] = [*self.check_observed(data)]
        values = {f"Ψ = {value:g}": value for value in self.values}
        if observed := observed_psi(self, data) if self.observed else None:
            items.append(observed)
            values = {observed.quantity: observed.value} | values
        overlay, spreads = {}, {}
        for name in self.ensembles:
            overlay[name], statuses = self._overlay(name, data)
            items += statuses
        axis = sensitivity_axis(self.prior.support)
        nodes, runs = psi_nodes(axis), [run for own in overlay.values() for run in own]
        methods: dict[str, dict[str, str]] = {}
        for index, (name, model) in enumerate(self.models.items()):
            simulations = simulate_psi(self, model, nodes, forcing)
            items += count_unstable(simulations.stable, nodes, name)
            spreads[name] = list(_spreads(simulations))
            items += [
                Evidence(f"{key} of Ψ at S = {one.sensitivity:g}", value, "simulated", name)
                for one in spreads[name]
                for key, value in (("mean", one.mean), ("sd", one.sd))
            ]
            for label, value in values.items():
                method = f"{name}, {label}"
                try:
                    log = refine(nodes, simulations.log_likelihood(value), axis)
                except ClimweighError as error:
                    if not methods:  # the headline
                        raise
                    items.append(SteppedAside(str(error).rstrip("."), method=method))
                    continue
                marginal = posterior_of(self.prior, axis, log)
                items += describe_posterior(
                    marginal,
                    self.prior,
                    method=method,
                    headline=not methods,
                    thresholds=self.thresholds,
                )[1]
                methods.setdefault(name, {})[label] = method
            items += _compare_with_runs(simulations, runs, name, leads=index == 0)
        return PsiOutcome(
            **sort_items(items),
            citations=[CITATION],
            spreads=spreads,
            overlay=overlay,
            observed=observed,
            methods=methods,
        )

    def _overlay(self, name: str, data: Data) -> tuple[list[PsiOfRun], list[RunStatus]]:
        from climweigh.core.ensemble import exclude

        years, chosen = np.arange(self.period[0], self.period[1] + 1), self.ensembles[name]
        runs = annual(data, (name, chosen.series), years, "K")
        psi = windowed_psi(runs.value.values.T, self.window, detrend=self.detrend)
        reason = f"has no psi for {years[0]}-{years[-1]}: years are missing, or it is undefined"
        runs = exclude(runs.assign(psi=("run", psi)), [reason * bool(np.isnan(x)) for x in psi])
        known = measured_in(data, (name, chosen.sensitivity), "K")
        runs, sensitivity, statuses = with_sensitivity(name, runs, known)
        columns = runs.model.values.tolist(), sensitivity.tolist(), runs.psi.values.tolist()
        return list(map(PsiOfRun, *columns)), statuses


def _spreads(simulations: PsiSimulations) -> Iterator[PsiSpread]:
    for sensitivity, psi in zip(simulations.nodes, simulations.psi, strict=True):
        defined = psi[np.isfinite(psi)]
        if sensitivity in SHOWN and len(defined) > len(psi) / 2:
            yield PsiSpread(float(sensitivity), float(defined.mean()), float(defined.std()))


def _compare_with_runs(
    simulations: PsiSimulations, runs: list[PsiOfRun], name: str, *, leads: bool
) -> Iterator[Item]:
    """How many climate models' runs lie within the simple model's range at their sensitivity."""
    sound = np.isfinite(simulations.psi).mean(axis=1) > 0.5
    if not runs or not sound.any():
        return
    sensitivity, psi = np.array([(run.sensitivity, run.psi) for run in runs]).T
    bands = np.nanquantile(simulations.psi[sound], [0.05, 0.95], axis=1)
    low, high = (np.interp(sensitivity, simulations.nodes[sound], band) for band in bands)
    shares = model_means(np.array([run.model for run in runs]), (low <= psi) & (psi <= high))
    share = float(np.mean(list(shares.values())))
    yield Evidence("runs within 5–95% of Ψ", share, "coverage", name)
    yield RunsWithinRange(name, share, len(shares), method="" if leads else name)


# The whole series


@dataclass(frozen=True)
class SamplingError(Finding):
    """How many draws of the parameters carry a posterior, and the error in K that this leaves."""

    effective: float
    draws: int
    of_median: float
    of_p95: float


def series_likelihood(
    settings: WholeSeriesSettings,
    model: EnergyBalanceModel,
    axis: Array,
    log_prior: Callable[[Array], Array],
    data: Data,
    line: str = "",
) -> LineLikelihood:
    """The likelihood of the observed series at each S of an axis, all else integrated out.

    The prior on S does not enter it, but weights the checks of the fit and of the draws. `line` is
    the name of the synthesis's line, if it is one.
    """
    method = line or WHOLE_SERIES
    forcing, series = read_forcing(settings, data), read_observed(settings, data, gaps=True)
    drawn = draw_parameters(model, settings.draws, settings.seed, error=settings.error)
    nodes = axis if len(drawn["error"]) == 1 else coarse_nodes(axis, 0.08)
    log, misfit, stable = _on_grid(settings, model, nodes, drawn, series, forcing)
    items = list(count_unstable(stable, nodes, method))
    curve = refine(nodes, scipy.special.logsumexp(log, axis=1), axis)
    joint = log + (log_prior(nodes) + np.log(np.gradient(nodes)))[:, None]
    if not np.isfinite(joint.max()):
        return LineLikelihood(curve)  # no probability is left, which the posterior refuses
    weights = scipy.special.softmax(joint)
    ratio = _check_fit(weights, misfit, int(np.isfinite(series).sum()))
    items.append(Evidence("variance of innovations", ratio, "1 if it fits", method))
    if weights.shape[1] > 1:
        error = replace(_check_draws(weights, nodes), method=line)
        items += [Evidence("effective draws", error.effective, "count", method), error]
    items += [
        Evidence(name, float(weights.sum(axis=0) @ values), "posterior mean", method)
        for name, values in drawn.items()
        if np.ptp(values) > 0
    ]
    return LineLikelihood(curve, items=tuple(items))


def _on_grid(
    settings: WholeSeriesSettings,
    model: EnergyBalanceModel,
    nodes: Array,
    drawn: dict[str, Array],
    series: Array,
    forcing: Array,
) -> tuple[Array, ...]:
    """On (S, draw): the log likelihood, the sum of squared innovations, and stability."""
    scales = draw_scales(model, list(settings.forcing), 512, settings.seed)
    free = np.ptp(scales, axis=1) > 0
    # Filtered together: the series under the known forcing, a constant, and each uncertain part.
    drive = np.vstack(
        [scales[~free, 0] @ forcing[~free], np.zeros(forcing.shape[1]), forcing[free]]
    )
    columns = np.zeros_like(drive)
    columns[0, -len(series) :], columns[1] = series - np.nanmean(series), 1
    columns[0, : -len(series)] = np.nan
    columns[:, np.isnan(columns[0])] = np.nan
    count, parts = len(drawn["error"]), []
    for batch in np.array_split(nodes, min(len(nodes), 1 + len(nodes) * count // 2048)):
        sets = {name: np.tile(values, len(batch)) for name, values in drawn.items()}
        error = sets.pop("error")
        system = TwoLayerModel(np.repeat(batch, count), **sets).yearly(model.step)
        whitened = whiten(system, columns, forcing=drive, error=error, products=True)
        parts.append((*_integrate(whitened, scales[free]), system.stable))
    return tuple(np.concatenate(each).reshape(-1, count) for each in zip(*parts, strict=True))


def _integrate(whitened: FilteredSeries, scales: Array) -> tuple[Array, Array]:
    """Integrate out the series' baseline, under a flat prior, and the factors on the forcing.

    Returns the log likelihood, and the sum of squared innovations at the best factors.
    """
    products, level = whitened.squares, whitened.squares[:, 1, 1]
    rest = products - products[:, :, 1, None] * products[:, None, 1] / level[:, None, None]
    mix = np.vstack([np.ones(scales.shape[1]), np.zeros(scales.shape[1]), scales])
    squares = rest.reshape(len(rest), -1) @ (mix[:, None] * mix).reshape(-1, mix.shape[1])
    least = squares.min(axis=1)
    average = np.log(np.exp((least[:, None] - squares) / 2).mean(axis=1)) - least / 2
    return whitened.log_scale - np.log(level) / 2 + average, least


def _check_fit(weights: Array, squares: Array, years: int) -> float:
    """The variance of the innovations. Refuses a series that the model cannot have made."""
    ratio = float((weights * squares).sum()) / (years - 1)
    if not 1e-4 < scipy.special.chdtr(years - 1, ratio * (years - 1)) < 1 - 1e-4:
        raise ClimweighError(
            f"The model does not describe the series: its year-to-year errors have {ratio:.2g} "
            "times the variance that it expects, which would be mistaken for evidence on S. Check "
            "the units and `forcing`, or let `noise` and `error` be uncertain."
        )
    return ratio


def _check_draws(weights: Array, nodes: Array) -> SamplingError:
    """Refuse a posterior that few draws carry. Else say, by bootstrap, what more would change."""
    count, effective = weights.shape[1], 1 / np.sum(weights.sum(axis=0) ** 2)
    if effective < FEWEST_DRAWS:
        raise ClimweighError(
            f"Only {effective:.0f} of the {count} draws of the parameters suit the series, and "
            f"{FEWEST_DRAWS} are needed. Raise `draws`, or narrow their distributions."
        )
    again = np.random.default_rng(0).exponential(size=(100, count)) @ weights.T
    resampled = Distribution.from_density(nodes, again / np.gradient(nodes))
    median, top = resampled.quantile([0.5, 0.95]).std(axis=1)
    return SamplingError(float(effective), count, float(median), float(top))


class WholeSeriesLine(WholeSeriesSettings, VariabilityLine):
    """A series of global temperature as a line of evidence, as in `variability-series`."""

    type: Literal["variability-series"]
    observed: ObservedSeries = Field(description="A series of global temperature.")

    @model_validator(mode="after")
    def _is_feasible(self) -> Self:
        self._require_feasible(self.draws, MOST_FILTERED, self.model)
        return self

    def _on_axis(
        self,
        name: str,
        model: EnergyBalanceModel,
        axis: Array,
        shared: SharedParameters,
        data: Data,
    ) -> LineLikelihood:
        def log_prior(nodes: Array) -> Array:
            return np.asarray(np.interp(nodes, shared.sensitivity.ravel(), shared.log_prior))

        return series_likelihood(self, model, axis, log_prior, data, name)


@dataclass(frozen=True)
class Replicates:
    """The posteriors from the first few series that were simulated with one true S."""

    truth: float  #: K
    sensitivity: Array
    densities: Array  #: (series, S)


@dataclass(frozen=True, kw_only=True)
class SeriesOutcome(Outcome):
    """The posterior from an observed series, or those from simulated ones."""

    replicates: list[Replicates]  #: empty for an observed series


class SeriesAnalysis(WholeSeriesSettings, VariabilityAnalysis):
    """The posterior from the exact likelihood of a whole series, observed or simulated."""

    kind: Literal["variability-series"]
    model: EnergyBalanceModel = Field(
        EnergyBalanceModel(), description="The model. Its uncertain parameters are integrated out."
    )
    truths: list[PositiveFloat] = Field(
        [], max_length=8, description="In place of `observed`: simulate series with these S."
    )
    replicates: int = Field(2000, ge=1, le=20_000, description="Series for each of the `truths`.")

    @model_validator(mode="after")
    def _has_a_series(self) -> Self:
        if bool(self.truths) == bool(self.observed):
            raise ValueError("give either an `observed` series or `truths` to simulate.")
        inputs = self.error, *(getattr(self.model, name) for name in PARAMETERS)
        if self.truths and not all(
            isinstance(one, float) for one in (*inputs, *self.model.scales.values())
        ):
            raise ValueError("with `truths`, only S is uncertain: give the rest as numbers.")
        size = (self.replicates, MOST_SIMULATED) if self.truths else (self.draws, MOST_FILTERED)
        self._require_feasible(*size, self.model)
        return self

    def estimate(self, data: Data) -> SeriesOutcome:
        """S from an observed series, or how well it is recovered from simulated ones."""
        if not self.observed:
            return _perfect_model(self, read_forcing(self, data))
        held, axis = self.check_observed(data), sensitivity_axis(self.prior.support)
        line = series_likelihood(self, self.model, axis, self.prior.log_on, data)
        marginal = posterior_of(self.prior, axis, line.log)
        _, items = describe_posterior(
            marginal, self.prior, method=WHOLE_SERIES, headline=True, thresholds=self.thresholds
        )
        return SeriesOutcome(
            **sort_items([*held, *line.items, *items]), citations=[CITATION], replicates=[]
        )


def _perfect_model(settings: SeriesAnalysis, forcing: Array) -> SeriesOutcome:
    model, prior = settings.model, settings.prior
    axis = sensitivity_axis(prior.support, 0.02)
    parameters = draw_parameters(model, 1, settings.seed, error=settings.error)
    error = parameters.pop("error")
    total = forcing.T @ draw_scales(model, list(settings.forcing), 1, settings.seed)
    system = TwoLayerModel(axis, **parameters).yearly(model.step)
    items, replicates = list(count_unstable(system.stable[:, None], axis, WHOLE_SERIES)), []
    for truth in settings.truths:
        world = TwoLayerModel(truth, **parameters).yearly(model.step)
        if not world.stable.all():
            raise ClimweighError(f"The Euler step is unstable at S = {truth:g}. Use `step: exact`.")
        rng = np.random.default_rng([settings.seed, round(1000 * truth)])
        series = world.simulate(rng.standard_normal((len(total) + 1, 3, settings.replicates)))
        series += world.respond(total) + error * rng.standard_normal(series.shape)
        series[: -settings.length] = np.nan
        drive = total[:, 0] if settings.forcing else None
        log = log_likelihood(system, series.T, forcing=drive, error=error).T
        posterior_of(prior, axis, log[0])  # refuses if no probability is left
        log += prior.log_on(axis)
        densities = np.exp(log - log.max(axis=1, keepdims=True))
        items += _summarise(settings, truth, Distribution.from_density(axis, densities), axis)
        shown = densities[:DRAWN] / np.trapezoid(densities[:DRAWN], axis)[:, None]
        replicates.append(Replicates(truth, axis, shown))
    return SeriesOutcome(**sort_items(items), citations=[CITATION], replicates=replicates)


def _summarise(
    settings: SeriesAnalysis, truth: float, each: Distribution, axis: Array
) -> Iterator[Item]:
    """The replicates' mean percentiles, and how often their ranges hold the truth."""
    method = f"true S = {truth:g}"
    checked = check_sensitivity(
        Distribution(axis, each.cumulative.mean(axis=0)), settings.prior, method
    )
    yield from checked.evidence
    yield from checked.findings
    quantiles = each.quantile(list(PERCENTILES.values()))
    means: dict[str, Any] = dict(zip(PERCENTILES, quantiles.mean(axis=1).tolist(), strict=True))
    yield Estimate(
        method=method,
        quantity="S",
        units="K",
        label=LABELS["S"],
        kind="mean over replicates",
        caveat="synthetic",
        headline=truth == settings.truths[0],
        **means,
    )
    held = np.mean((quantiles[0] <= truth) & (truth <= quantiles[-1]))
    yield Evidence("truths within 5–95%", float(held), "coverage", method)
