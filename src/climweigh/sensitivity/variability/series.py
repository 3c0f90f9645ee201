"""The posterior from the exact likelihood of a whole series."""

import numpy as np
import scipy

from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.estimates import PERCENTILES, add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.limits import check_limits
from climweigh.physics.two_layer import TwoLayerModel
from climweigh.sensitivity.posteriors import LABELS, add_posterior, posterior_of, sensitivity_axis
from climweigh.sensitivity.variability import shared
from climweigh.sensitivity.variability.kalman import Whitened, log_likelihood, whiten
from climweigh.sensitivity.variability.settings import SeriesAnalysis

METHOD = "whole series"
DRAWN = 20  # replicates in the figure
FEWEST = 15  # effective draws of the uncertain parameters


def estimate(settings: SeriesAnalysis, data: Data) -> Result:
    """S from an observed series, or how well it is recovered from simulated ones."""
    result, forcing = Result(), shared.read_forcing(settings, data)
    if settings.observed:
        series = shared.read_observed(settings, data, result, gaps=True)
        _observed(result, settings, series, forcing)
    else:
        _perfect_model(result, settings, forcing)
    result.cite(shared.CITATION)
    return result


def _perfect_model(result: Result, settings: SeriesAnalysis, forcing: Array) -> None:
    model, prior = settings.model, settings.prior
    axis = sensitivity_axis(prior.support, 0.02)
    parameters = shared.draw_parameters(model, 1, settings.seed, error=settings.error)
    error = parameters.pop("error")
    total = forcing.T @ shared.draw_scales(model, list(settings.forcing), 1, settings.seed)
    system = TwoLayerModel(axis, **parameters).yearly(model.step)
    shared.count_unstable(result, system.stable[:, None], axis, METHOD)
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
        _summarise(result, settings, truth, axis, np.exp(log - log.max(axis=1, keepdims=True)))


def _summarise(
    result: Result, settings: SeriesAnalysis, truth: float, axis: Array, densities: Array
) -> None:
    """The replicates' mean percentiles, and how often their ranges hold the truth."""
    method, prior = f"true S = {truth:g}", settings.prior
    each = Distribution.from_density(axis, densities)
    check_limits(
        result,
        Distribution(axis, each.cumulative.mean(axis=0)),
        quantity="S",
        method=method,
        support=prior.support,
        proper=prior.proper,
        natural=(0, None),
    )
    quantiles = each.quantile(list(PERCENTILES.values()))
    row = {"method": method, "quantity": "S", "units": "K", "label": LABELS["S"]}
    row |= {"kind": "mean over replicates", "inputs": "synthetic"}
    means = dict(zip(PERCENTILES, quantiles.mean(axis=1).tolist(), strict=True))
    result.add("estimates", {**row, **means, "headline": truth == settings.truths[0]})
    held = np.mean((quantiles[0] <= truth) & (truth <= quantiles[-1]))
    add_evidence(result, held, quantity="truths within 5–95%", kind="coverage", method=method)
    shown = densities[:DRAWN] / np.trapezoid(densities[:DRAWN], axis)[:, None]
    result.add("replicates", {"method": method, "truth": truth, "S": axis, "densities": shown})


def _observed(result: Result, settings: SeriesAnalysis, series: Array, forcing: Array) -> None:
    model, prior, axis = settings.model, settings.prior, sensitivity_axis(settings.prior.support)
    drawn = shared.draw_parameters(model, settings.draws, settings.seed, error=settings.error)
    nodes = axis if len(drawn["error"]) == 1 else shared.coarse_nodes(axis, 0.08)
    log, misfit, stable = _on_grid(settings, nodes, drawn, series, forcing)
    shared.count_unstable(result, stable, nodes, METHOD)
    curve = shared.refine(nodes, scipy.special.logsumexp(log, axis=1), axis)
    marginal = posterior_of(prior, axis, curve)
    weights = scipy.special.softmax(
        log + (prior.log_on(nodes) + np.log(np.gradient(nodes)))[:, None]
    )
    _check_fit(result, weights, misfit, int(np.isfinite(series).sum()))
    if weights.shape[1] > 1:
        _check_draws(result, weights, nodes)
    add_posterior(
        result,
        marginal,
        prior,
        method=METHOD,
        headline=True,
        thresholds=settings.thresholds,
    )
    for name, values in drawn.items():
        if np.ptp(values) > 0:
            mean = weights.sum(axis=0) @ values
            add_evidence(result, mean, quantity=name, kind="posterior mean", method=METHOD)


def _on_grid(
    settings: SeriesAnalysis, nodes: Array, drawn: dict[str, Array], series: Array, forcing: Array
) -> tuple[Array, ...]:
    """On (S, draw): the log likelihood, the sum of squared innovations, and stability."""
    scales = shared.draw_scales(settings.model, list(settings.forcing), 512, settings.seed)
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
        system = TwoLayerModel(np.repeat(batch, count), **sets).yearly(settings.model.step)
        whitened = whiten(system, columns, forcing=drive, error=error, products=True)
        parts.append((*_integrate(whitened, scales[free]), system.stable))
    return tuple(np.concatenate(each).reshape(-1, count) for each in zip(*parts, strict=True))


def _integrate(whitened: Whitened, scales: Array) -> tuple[Array, Array]:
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


def _check_fit(result: Result, weights: Array, squares: Array, years: int) -> None:
    """Refuse a series that the model cannot have made."""
    ratio = float((weights * squares).sum()) / (years - 1)
    add_evidence(
        result, ratio, quantity="variance of innovations", kind="1 if it fits", method=METHOD
    )
    if not 1e-4 < scipy.special.chdtr(years - 1, ratio * (years - 1)) < 1 - 1e-4:
        raise ClimweighError(
            f"The model does not describe the series: its year-to-year errors have {ratio:.2g} "
            "times the variance that it expects, which would be mistaken for evidence on S. Check "
            "the units and `forcing`, or let `noise` and `error` be uncertain."
        )


def _check_draws(result: Result, weights: Array, nodes: Array) -> None:
    """Refuse a posterior that few draws carry. Else say, by bootstrap, what more would change."""
    count, effective = weights.shape[1], 1 / np.sum(weights.sum(axis=0) ** 2)
    add_evidence(result, effective, quantity="effective draws", kind="count", method=METHOD)
    if effective < FEWEST:
        raise ClimweighError(
            f"Only {effective:.0f} of the {count} draws of the parameters suit the series, and "
            f"{FEWEST} are needed. Raise `draws`, or narrow their distributions."
        )
    again = np.random.default_rng(0).exponential(size=(100, count)) @ weights.T
    resampled = Distribution.from_density(nodes, again / np.gradient(nodes))
    median, top = resampled.quantile([0.5, 0.95]).std(axis=1)
    result.note(
        f"In effect {effective:.0f} of {count:,} draws of the parameters carry the posterior. That "
        f"leaves a sampling error of {median:.2f} K in its median and {top:.2f} K in its 95% point."
    )
