"""Sensitivity from psi, one statistic of a series' variability, whose likelihood is simulated."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.ensemble import exclude
from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import Evidence, Finding, Outcome, RunStatus, SteppedAside
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.diagnostics import statistics
from climweigh.inference.likelihood import log_of
from climweigh.physics.two_layer import TwoLayerModel
from climweigh.sensitivity.bayesian import Item, sort_items
from climweigh.sensitivity.evidence import (
    LineLikelihood,
    SharedParameters,
    describe_posterior,
    posterior_of,
    sensitivity_axis,
)
from climweigh.sensitivity.reading import (
    annual,
    measured_in,
    model_means,
    with_sensitivity,
    years_in,
)
from climweigh.sensitivity.variability import (
    CITATION,
    MOST_SIMULATED,
    EnergyBalanceModel,
    VariabilityAnalysis,
    VariabilityLine,
    VariabilitySettings,
    coarse_nodes,
    count_unstable,
    draw_parameters,
    draw_scales,
    read_forcing,
    read_observed,
    refine,
)

SHOWN = np.array([0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10])  # K: the figure's sensitivities
KERNEL = 0.3  # the SD of the kernel that turns simulations into a density, in SDs of ln psi
BLOCK = 256  # runs whose psi is found at once
FEWEST_NEAR = 5  # simulations near the value of psi, at the sensitivity that suits it best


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
class PsiFit:
    """A straight line through a simple model's mean psi, over a range of sensitivity in K."""

    model: str
    between: tuple[float, float]
    intercept: float
    slope: float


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
    fit: PsiFit | None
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
    fit_between: tuple[float, float] | None = Field(
        None, description="Fit a line to the first model's mean psi between these sensitivities, K."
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
            for one in spreads[name]:
                items += [
                    Evidence(mean_of_psi(one.sensitivity), one.mean, "simulated", name),
                    Evidence(f"sd of Ψ at S = {one.sensitivity:g}", one.sd, "simulated", name),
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
        fit = None
        if self.fit_between:
            leader = next(iter(spreads))
            fit = fit_psi(leader, spreads[leader], self.fit_between)
            top = spreads[leader][-1].sensitivity
            items += [
                Evidence(quantity, value, "parameter", leader)
                for quantity, value in (
                    ("intercept of the line", fit.intercept),
                    ("slope of the line", fit.slope),
                    (f"Ψ on the line at S = {top:g}", fit.intercept + fit.slope * top),
                )
            ]
        return PsiOutcome(
            **sort_items(items),
            citations=[CITATION],
            spreads=spreads,
            fit=fit,
            overlay=overlay,
            observed=observed,
            methods=methods,
        )

    def _overlay(self, name: str, data: Data) -> tuple[list[PsiOfRun], list[RunStatus]]:

        years, chosen = years_in(self.period), self.ensembles[name]
        runs = annual(data, (name, chosen.series), years, "K")
        psi = windowed_psi(runs.value.values.T, self.window, detrend=self.detrend)
        reason = f"has no psi for {years[0]}-{years[-1]}: years are missing, or it is undefined"
        runs = exclude(runs.assign(psi=("run", psi)), [reason * bool(np.isnan(x)) for x in psi])
        known = measured_in(data, (name, chosen.sensitivity), "K")
        runs, sensitivity, statuses = with_sensitivity(name, runs, known)
        columns = runs.model.values.tolist(), sensitivity.tolist(), runs.psi.values.tolist()
        return list(map(PsiOfRun, *columns)), statuses


def mean_of_psi(sensitivity: float) -> str:
    """The name in `evidence.csv` of the mean psi at a sensitivity."""
    return f"mean of Ψ at S = {sensitivity:g}"


def _spreads(simulations: PsiSimulations) -> Iterator[PsiSpread]:
    for sensitivity, psi in zip(simulations.nodes, simulations.psi, strict=True):
        defined = psi[np.isfinite(psi)]
        if sensitivity in SHOWN and len(defined) > len(psi) / 2:
            yield PsiSpread(float(sensitivity), float(defined.mean()), float(defined.std()))


def fit_psi(model: str, spreads: list[PsiSpread], between: tuple[float, float]) -> PsiFit:
    """The least-squares line through the mean psi at the sensitivities in a range."""
    low, high = between
    points = [(one.sensitivity, one.mean) for one in spreads if low <= one.sensitivity <= high]
    if len(points) < 2:
        known = ", ".join(f"{one.sensitivity:g}" for one in spreads)
        raise ClimweighError(
            f"`fit_between` runs from {low:g} to {high:g} K, but must hold two of the "
            f"sensitivities at which '{model}' has a mean psi: {known}. Widen it."
        )
    sensitivities, means = np.transpose(points)
    slope, intercept = np.polyfit(sensitivities, means, 1)
    return PsiFit(model, between, float(intercept), float(slope))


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
