"""Psi against sensitivity in a simple model, and the posterior from one value of psi."""

from dataclasses import dataclass

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.ensemble import exclude
from climweigh.core.errors import ClimweighError
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.diagnostics import statistics
from climweigh.inference.likelihood import log_of
from climweigh.physics.two_layer import TwoLayerModel
from climweigh.sensitivity.posteriors import add_posterior, posterior_of, sensitivity_axis
from climweigh.sensitivity.reading import annual, measured_in, model_means, with_sensitivity
from climweigh.sensitivity.variability import shared
from climweigh.sensitivity.variability.settings import Model, PsiAnalysis

SHOWN = np.array([0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10])  # K: the figure's sensitivities
KERNEL = 0.3  # the SD of the kernel that turns simulations into a density, in SDs of ln psi
FEWEST = 5  # simulations near the value, at the sensitivity that suits it best
BLOCK = 256  # runs whose psi is found at once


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
class Simulations:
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
        if near.max() < FEWEST:
            raise ClimweighError(
                f"At no sensitivity that the prior allows do the simulations come near psi = "
                f"{value:.3g} K. Check its units, the model's `noise` and the forcing."
            )
        return log_of(np.nan_to_num(near / sd))


def simulate(settings: PsiAnalysis, model: Model, nodes: Array, forcing: Array) -> Simulations:
    """Run one model at each of these sensitivities."""
    runs, seed, years = settings.runs, settings.seed, settings.length
    parameters = shared.draw_parameters(model, runs, seed)
    total = forcing.T @ shared.draw_scales(model, list(settings.forcing), runs, seed)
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
    return Simulations(nodes, psi, np.array(stable))


def estimate(settings: PsiAnalysis, data: Data) -> Result:
    """For each model: psi's spread against S, the posteriors, and how climate models compare."""
    result, prior = Result(), settings.prior
    forcing, values = shared.read_forcing(settings, data), _values(settings, data, result)
    axis = sensitivity_axis(prior.support)
    nodes = shared.coarse_nodes(axis, 0.1)
    near = np.abs(np.log(nodes[:, None] / SHOWN)).min(axis=1) < 0.04
    near[[0, -1]] = False
    nodes = np.union1d(nodes[~near], SHOWN)
    _overlay(result, settings, data)
    for name, model in settings.models.items():
        simulations = simulate(settings, model, nodes, forcing)
        shared.count_unstable(result, simulations.stable, nodes, name)
        _describe(result, simulations, name)
        for label, value in values.items():
            method = f"{name}, {label}"
            try:
                log = shared.refine(nodes, simulations.log_likelihood(value), axis)
            except ClimweighError as error:
                if not result.rows("estimates"):
                    raise
                result.add("unsuitable", {"method": method, "reason": str(error).rstrip(".")})
                continue
            add_posterior(
                result,
                posterior_of(prior, axis, log),
                prior,
                method=method,
                headline=not result.rows("estimates"),
                thresholds=settings.thresholds,
            )
            result.add("cases", {"method": method, "model": name, "case": label})
        _compare(result, simulations, name, leads=name == next(iter(settings.models)))
    result.cite(shared.CITATION)
    return result


def _values(settings: PsiAnalysis, data: Data, result: Result) -> dict[str, float]:
    supposed = {f"Ψ = {value:g}": value for value in settings.values}
    if not settings.observed:
        return supposed
    series = shared.read_observed(settings, data, result, gaps=False)
    name = settings.observed.observations
    (value,) = windowed_psi(series[:, None], settings.window, detrend=settings.detrend)
    if np.isnan(value):
        raise ClimweighError(f"'{name}' has no psi, as its autocorrelation is nowhere positive.")
    add_evidence(result, value, quantity=f"Ψ of {name}", kind="observed")
    return {f"Ψ of {name}": float(value)} | supposed


def _describe(result: Result, simulations: Simulations, name: str) -> None:
    for sensitivity, psi in zip(simulations.nodes, simulations.psi, strict=True):
        defined = psi[np.isfinite(psi)]
        if sensitivity in SHOWN and len(defined) > len(psi) / 2:
            spread = {"mean": defined.mean(), "sd": defined.std()}
            result.add("psi", {"model": name, "S": sensitivity, **spread})
            for key, value in spread.items():
                quantity = f"{key} of Ψ at S = {sensitivity:g}"
                add_evidence(result, value, quantity=quantity, kind="simulated", method=name)


def _overlay(result: Result, settings: PsiAnalysis, data: Data) -> None:
    years = np.arange(settings.period[0], settings.period[1] + 1)
    for name, overlay in settings.ensembles.items():
        runs = annual(data, (name, overlay.series), years, "K")
        psi = windowed_psi(runs.value.values.T, settings.window, detrend=settings.detrend)
        reason = f"has no psi for {years[0]}-{years[-1]}: years are missing, or it is undefined"
        runs = exclude(runs.assign(psi=("run", psi)), [reason * bool(np.isnan(x)) for x in psi])
        known = measured_in(data, (name, overlay.sensitivity), "K")
        runs, sensitivity = with_sensitivity(result, name, runs, known)
        for model, s, value in zip(runs.model.values, sensitivity, runs.psi.values, strict=True):
            result.add("overlay", {"ensemble": name, "model": model, "S": s, "psi": value})


def _compare(result: Result, simulations: Simulations, name: str, *, leads: bool) -> None:
    """How many climate models' runs lie within the simple model's range at their sensitivity."""
    runs, sound = result.rows("overlay"), np.isfinite(simulations.psi).mean(axis=1) > 0.5
    if not runs or not sound.any():
        return
    models, sensitivity, psi = (np.array([r[key] for r in runs]) for key in ("model", "S", "psi"))
    bands = np.nanquantile(simulations.psi[sound], [0.05, 0.95], axis=1)
    low, high = (np.interp(sensitivity, simulations.nodes[sound], band) for band in bands)
    shares = model_means(models, (low <= psi) & (psi <= high))
    share = float(np.mean(list(shares.values())))
    add_evidence(result, share, quantity="runs within 5–95% of Ψ", kind="coverage", method=name)
    text = (
        f"{name}: its 5–95% range of Ψ holds {share:.0%} of the runs of {len(shares)} climate "
        "models, each model counting once."
    )
    if poor := share < 0.75:
        text += " It does not describe them, so its posterior says little about the real world."
    note = {"level": "warning" if poor else "info", "text": text}
    result.add("notes", note | {"method": "" if leads else name})
