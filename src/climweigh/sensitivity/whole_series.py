"""Sensitivity from the exact likelihood of a whole series of global temperature."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import scipy
from pydantic import Field, PositiveFloat, model_validator

from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import PERCENTILES, Estimate, Evidence, Finding, Outcome
from climweigh.core.types import Array
from climweigh.inference.inputs import Input, terms_behind
from climweigh.inference.kalman import FilteredSeries, log_likelihood, whiten
from climweigh.physics.two_layer import TwoLayerModel
from climweigh.sensitivity.bayesian import Item, sort_items
from climweigh.sensitivity.evidence import (
    LABELS,
    LineLikelihood,
    SharedParameters,
    check_sensitivity,
    describe_posterior,
    posterior_of,
    sensitivity_axis,
)
from climweigh.sensitivity.reading import ObservedSeries
from climweigh.sensitivity.variability import (
    CITATION,
    MOST_SIMULATED,
    EnergyBalanceModel,
    VariabilityAnalysis,
    VariabilityLine,
    VariabilitySettings,
    are_numbers,
    coarse_nodes,
    count_unstable,
    draw_parameters,
    draw_scales,
    read_forcing,
    read_observed,
    refine,
)

MOST_FILTERED = 40_000_000  # years, over all draws
FEWEST_DRAWS = 15  # effective draws of the uncertain parameters
DRAWN = 20  # replicates in the figure
WHOLE_SERIES = "whole series"  # the method of the exact likelihood's row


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
        if self.truths and not are_numbers([self.error, *self.model.inputs]):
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
