"""Objective, uniform and profile estimates of each parameter, and whether the simulator fits."""

from itertools import combinations

import numpy as np
import xarray as xr

from climweigh.core.analysis import Data
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.posterior import Posterior
from climweigh.inference.profile import profile_along
from climweigh.inference.whitening import Misfit
from climweigh.sensitivity.calibration.fit import Block, Fit, fit
from climweigh.sensitivity.calibration.settings import Calibration
from climweigh.sensitivity.simulators.observed import observe
from climweigh.sensitivity.simulators.parameters import varying
from climweigh.sensitivity.simulators.rows import (
    add_emulator_check,
    add_marginal,
    add_profile,
    check_step,
)

POOR_FIT = 0.05  # a p-value


def estimate(settings: Calibration, data: Data) -> Result:
    """Calibrate the simulator."""
    result = Result()
    held = settings.held(data)
    settings.note_held(result)
    observed = observe(settings.observables, settings.control, data, result)
    blocks = [Block.of(one) for one in observed.values()]
    fitted = fit(settings, blocks, held, data)
    posteriors = {method: fitted.posterior(method) for method in ("objective", "uniform")}
    names, profiles = varying(settings.parameters), {}
    for name in names:
        parameter = settings.parameters[name]
        for method, posterior in posteriors.items():
            add_marginal(result, posterior.marginal(name), name, parameter, method=method)
        profiles[name] = profile_along(fitted.likelihood.log, list(fitted.grid.axes).index(name))
        add_profile(result, profiles[name], name, parameter)
        check_step(result, posteriors["objective"], name)
    result.rows("estimates", method=settings.headline)[0]["headline"] = True
    _check_fit(result, fitted, blocks)
    add_emulator_check(result, fitted.outputs)
    _check_hull(result, fitted, posteriors["objective"])
    if data.main:
        result.arrays["calibration"] = _arrays(fitted, posteriors, profiles)
    result.cite("Forest et al. 2006, Geophys. Res. Lett.", "Lewis 2013, J. Climate 26, 7414-7429")
    return result


def _check_hull(result: Result, fitted: Fit, posterior: Posterior) -> None:
    """Warn if the probability presses against the edge of the runs."""
    known, edge = np.asarray(fitted.outputs.inside), np.zeros(fitted.grid.shape, bool)
    if known.all():
        return
    for axis in range(edge.ndim):
        inside, marks = np.moveaxis(known, axis, 0), np.moveaxis(edge, axis, 0)
        marks[1:] |= ~inside[:-1]
        marks[:-1] |= ~inside[1:]
    if (share := float(fitted.grid.integrate(posterior.density * edge))) > 0.01:
        result.note(
            f"{share:.0%} of the probability lies at the edge of the runs, which therefore sets "
            "some bounds. Add runs beyond it.",
            level="warning",
        )


def _check_fit(result: Result, fitted: Fit, blocks: list[Block]) -> None:
    result.section(
        "What was compared",
        table=[
            {
                "Observable": block.observed.name,
                "Values": len(block.observed.values),
                "EOFs kept": len(block.whitener),
                "Degrees of freedom of the covariance": block.observed.dof,
                "Likelihood": block.misfit.law if block.observed.dof < np.inf else "gaussian",
            }
            for block in blocks
        ],
    )
    add_evidence(result, fitted.least_squares, quantity="smallest r2", kind="fitted value")
    if not fitted.surplus:
        result.note("There are as many parameters as values, so the fit cannot be checked.")
        return
    loosest = min((block.misfit for block in blocks), key=lambda m: (m.law == "gaussian", m.dof))
    p = Misfit(fitted.surplus, loosest.dof, loosest.law).p_value(fitted.least_squares)
    add_evidence(result, p, quantity="goodness of fit", kind="p-value")
    text = (
        f"The best fit leaves a squared residual of {fitted.least_squares:.3g} on "
        f"{fitted.surplus} degrees of freedom (p = {p:.2g})"
    )
    if p < POOR_FIT:
        cause = "the simulator or the errors are wrong, and the ranges are too narrow"
        result.note(f"{text}: {cause}. Try fewer EOFs, or larger errors.", level="warning")
    else:
        result.note(f"{text}, which the errors can explain.")


def _arrays(
    fitted: Fit, posteriors: dict[str, Posterior], profiles: dict[str, Array]
) -> xr.Dataset:
    """Axes are numbered, since a parameter's name need not be one that netCDF allows."""
    grid, names = fitted.grid, list(profiles)
    arrays = xr.Dataset(coords={"method": list(posteriors)})
    for i, name in enumerate(names):
        arrays.coords[f"x{i}"] = f"x{i}", grid.axes[name], {"long_name": name}
        arrays[f"profile{i}"] = f"x{i}", np.exp(profiles[name] - profiles[name].max())
    for size in 1, 2:
        for places in combinations(range(len(names)), size):
            keep = tuple(names[i] for i in places)
            values = [grid.integrate(one.density, keep) for one in posteriors.values()]
            dimensions = ("method", *(f"x{i}" for i in places))
            arrays["density" + "_".join(map(str, places))] = dimensions, values
    if len(names) > 1:
        best = np.unravel_index(posteriors["objective"].density.argmax(), grid.shape)
        at = dict(zip(grid.axes, best, strict=True))
        plane = tuple(slice(None) if name in names[:2] else at[name] for name in grid.axes)
        log = np.where(fitted.outputs.inside, fitted.log_factor, np.nan)[plane]
        where = ", ".join(f"{name} = {grid.axes[name][at[name]]:.3g}" for name in names[2:])
        arrays["factor"] = ("x0", "x1"), np.exp(log - np.nanmax(log)), {"comment": where}
    return arrays
