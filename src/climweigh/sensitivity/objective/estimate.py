"""Every method's estimate of sensitivity, from the same two observations."""

from typing import get_args

import numpy as np
import xarray as xr

from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError, about
from climweigh.core.estimates import add_estimate, add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.jeffreys import Information
from climweigh.inference.likelihood import Datum, Likelihood, combine_data, log_of
from climweigh.inference.pivots import Lognormal, Normal, Pivot, Ratio, recover_likelihood
from climweigh.inference.posterior import Posterior
from climweigh.inference.profile import profile_along
from climweigh.sensitivity.objective import settings as kinds
from climweigh.sensitivity.objective.coverage import coverage
from climweigh.sensitivity.objective.surfaces import GIGAJOULES, Surfaces, surfaces
from climweigh.sensitivity.records import HEAT, SURFACE, named
from climweigh.sensitivity.simulators.observed import read_columns
from climweigh.sensitivity.simulators.parameters import grid_of
from climweigh.sensitivity.simulators.rows import add_marginal, add_profile, check_step

METHODS = get_args(kinds.Method)
POOR_FIT = 0.05  # of a density's peak


def estimate(settings: kinds.PriorsCompared, data: Data) -> Result:
    """The estimates, how far they differ, and the coverage test."""
    result = Result()
    observed = {"warming": settings.warming, "heat capacity": settings.heat_capacity}
    used = combine_data(settings.held(data), _data_used(settings))
    settings.note_held(result)
    pivots = [_pivot(name, one, result) for name, one in observed.items()]
    grid = grid_of({name: settings.parameters[name] for name in ("S", "k")})
    model = surfaces(settings, grid, data)
    _check_reach(model, pivots, result)
    posteriors = _posteriors(model, pivots, used)
    for name in grid.axes:
        check_step(result, posteriors["jeffreys"], name)
    profile = profile_along(posteriors["uniform"].likelihood.log, 0)
    sensitivity = settings.parameters["S"]
    for method in METHODS:
        if method == "profile":
            add_profile(result, profile, "S", sensitivity)
        else:
            add_marginal(result, posteriors[method].marginal("S"), "S", sensitivity, method=method)
    result.rows("estimates", method=settings.headline)[0]["headline"] = True
    _add_transient(model, posteriors["jeffreys"], result)
    _compare(result, grid.axes["S"])
    if data.main:
        result.arrays["priors"] = _arrays(posteriors, profile)
    if data.main and settings.coverage:
        result.add("coverage", *coverage(settings, settings.coverage, grid, pivots, data))
        _report_coverage(result, settings.headline)
    result.cite(
        "Frame et al. 2005, Geophys. Res. Lett. 32, L09702",
        "Lewis 2014, J. Climate, doi:10.1175/JCLI-D-13-00584.1",
    )
    return result


def _data_used(settings: kinds.PriorsCompared) -> tuple[Datum, ...]:
    """Both rest on surface temperature. As in the papers, they still count as independent."""
    warming, capacity = settings.warming, settings.heat_capacity
    first = named([SURFACE, *warming.record], warming.period, "the warming")
    return first + named([SURFACE, HEAT, *capacity.record], capacity.period, "the heat capacity")


def _pivot(name: str, observed: kinds.Capacity, result: Result) -> Pivot:
    match observed:
        case kinds.NormalEstimate():
            return Normal(observed.mean, observed.sd)
        case kinds.LognormalEstimate():
            return Lognormal(observed.median, observed.log_sd)
        case kinds.HeatRatio():
            heat, heat_sd = GIGAJOULES * observed.heat, GIGAJOULES * observed.heat_sd
            ratio = Ratio(heat, heat_sd, observed.warming, observed.warming_sd)
            if not observed.recover_over:
                return ratio
            x, source = np.linspace(*observed.recover_over, 601), "`recover_over`"
            density = ratio.density(x)
        case _:
            x, density = read_columns(observed.density, ["value", "density"]).T
            source = str(observed.density)
    with about(source):
        fit = recover_likelihood(x, density)
    add_evidence(result, fit.error, quantity=f"fit to the density of {name}", kind="largest error")
    result.note(
        f"The likelihood of {name} is recovered from its density, by a fit whose largest error is "
        f"{fit.error:.1%} of the peak. A uniform prior's upper bound is sensitive to such errors.",
        level="warning" if fit.error > POOR_FIT else "info",
    )
    return fit.pivot


def _posteriors(
    model: Surfaces, pivots: list[Pivot], used: tuple[Datum, ...]
) -> dict[str, Posterior]:
    """Jeffreys' prior differentiates the pivots on the grid; the transformation does not."""
    pairs = list(zip(pivots, (model.warming, model.capacity), strict=True))
    information = Information(model.grid)
    for pivot, values in pairs:
        information.add(pivot.z(values))
    likelihood = Likelihood(-0.5 * np.sum([pivot.z(x) ** 2 for pivot, x in pairs], axis=0), used)
    slopes = np.prod([pivot.slope(x) for pivot, x in pairs], axis=0)
    priors = model.of_likelihood() | {name: slopes * f for name, f in model.of_density().items()}
    logs = {name: log_of(prior) for name, prior in priors.items()}
    logs["jeffreys"] = information.log_factor()
    return {name: Posterior(model.grid, log, False, likelihood) for name, log in logs.items()}


def _check_reach(model: Surfaces, pivots: list[Pivot], result: Result) -> None:
    """A change of variables must be one to one, and should reach what was observed."""
    density = pivots[0].density(model.warming) * pivots[1].density(model.capacity)
    reached = float(model.grid.integrate(density * np.abs(model.jacobian)))
    add_evidence(result, reached, quantity="observed probability within reach", kind="probability")
    text = f"On this grid the model reaches {reached:.1%} of the observables' probability"
    if reached < 0.001:
        raise ClimweighError(f"{text}. Check their values and units, and the ranges of S and k.")
    result.note(f"{text}; the rest is left out.", level="warning" if reached < 0.9 else "info")
    if model.jacobian.min() < 0 < model.jacobian.max():
        result.note(
            "Two pairs of S and k can give the same observables, so the transformation counts "
            "some probability twice. Narrow the ranges.",
            level="warning",
        )


def _add_transient(model: Surfaces, posterior: Posterior, result: Result) -> None:
    mass = posterior.density * model.grid.volumes()
    sample = Distribution.from_sample(model.transient.ravel(), mass.ravel())
    add_estimate(result, sample, method="jeffreys", quantity="TCR", units="K")


def _compare(result: Result, axis: Array) -> None:
    objective, uniform = (result.rows("estimates", method=m)[0] for m in ("jeffreys", "uniform"))
    ratios = {key: uniform[key] / objective[key] for key in ("p50", "p95")}
    for key, ratio in ratios.items():
        add_evidence(result, ratio, quantity=f"uniform / jeffreys, {key}", kind="ratio")
    result.note(
        f"A prior uniform in S from {axis[0]:g} to {axis[-1]:g} K multiplies the median of "
        f"Jeffreys' posterior by {ratios['p50']:.2f} and its 95% bound by {ratios['p95']:.2f}."
    )


def _report_coverage(result: Result, headline: str) -> None:
    table: dict[str, dict[str, str]] = {method: {"Method": method} for method in METHODS}
    for row in result.rows("coverage"):
        truth = f"S = {row['S']:g}, k = {row['k']:g}"
        table[row["method"]][truth] = f"{100 * row['below']:.1f} / {100 * row['above']:.1f}"
        for side, bound in ("below", "5%"), ("above", "95%"):
            name = f"truth {side} the {bound} limit, {truth}"
            add_evidence(result, row[side], quantity=name, kind="coverage", method=row["method"])
    result.section(
        "Coverage in simulation",
        f"The percentage of {row['draws']:,} simulated sets of observations in which the true S "
        "lies below the 5% limit / above the 95% limit. The ideal is 5 / 5. This is a frequentist "
        "criterion, in a world where the model is true; it does not make a prior anyone's belief.",
        list(table.values()),
    )
    held = [1 - row["below"] - row["above"] for row in result.rows("coverage", method=headline)]
    result.note(
        f"In simulation, the 5–95% range of {headline} held the true S in {min(held):.0%} to "
        f"{max(held):.0%} of the draws."
    )


def _arrays(posteriors: dict[str, Posterior], profile: Array) -> xr.Dataset:
    jeffreys = posteriors["jeffreys"]
    densities = [one.grid.integrate(one.density, keep=("S",)) for one in posteriors.values()]
    return xr.Dataset(
        {
            "density": (("method", "S"), densities),
            "profile": ("S", np.exp(profile - profile.max())),
            "prior": (("S", "k"), np.exp(jeffreys.log_prior - jeffreys.log_prior.max())),
            "posterior": (("S", "k"), jeffreys.density),
        },
        {**jeffreys.grid.axes, "method": list(posteriors)},
    )
