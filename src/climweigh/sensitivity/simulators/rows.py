"""From a posterior or a profile to the rows of the result tables."""

import numpy as np

from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.estimates import PERCENTILES, add_estimate, add_evidence
from climweigh.core.result import Result
from climweigh.core.types import Array
from climweigh.inference.limits import check_limits
from climweigh.inference.posterior import Posterior, widths
from climweigh.inference.profile import confidence_limits
from climweigh.sensitivity.simulators.outputs import Outputs
from climweigh.sensitivity.simulators.parameters import Parameter

BOX = {"p10": 0.1, "p90": 0.9}
POOR_EMULATOR = 0.3  # the left-out error, in units of the noise
COARSE, UNRESOLVED = 0.8, 0.99  # the probability on two neighbouring points of an axis


def add_marginal(
    result: Result,
    marginal: Distribution,
    name: str,
    parameter: Parameter,
    *,
    method: str,
    headline: bool = False,
    check: bool = True,
) -> None:
    """Record a parameter's distribution and, with `check`, the bounds that its range sets."""
    if check:
        marginal = check_limits(
            result, marginal, quantity=name, method=method, natural=parameter.bounds
        )
    box = {key: float(marginal.quantile(level)) for key, level in BOX.items()}
    add_estimate(
        result,
        marginal,
        method=method,
        quantity=name,
        units=parameter.units,
        headline=headline,
        thresholds=parameter.thresholds,
        label=parameter.label,
        **box,
    )


def check_step(result: Result, posterior: Posterior, name: str) -> None:
    """Refuse a posterior that an axis is too coarse for, and warn if it nearly is."""
    grid = posterior.grid
    mass = grid.integrate(posterior.density, keep=(name,)) * widths(grid.axes[name])
    share = float((mass[1:] + mass[:-1]).max())
    text = (
        f"Two points of the grid, near {name} = {grid.axes[name][mass.argmax()]:.3g}, hold "
        f"{share:.0%} of the probability, so the grid does not resolve it. Use a smaller `step` or "
        "a `range` around that value, and check the observations' units."
    )
    if share > UNRESOLVED:
        raise ClimweighError(text)
    if share > COARSE:
        result.note(text, level="warning")


def add_profile(result: Result, profile: Array, name: str, parameter: Parameter) -> None:
    """Record confidence limits. One that the grid does not reach is infinite, or physical."""
    levels, axis = PERCENTILES | BOX, parameter.axis()
    limits = confidence_limits(axis, profile, levels.values())
    low, high = parameter.bounds
    limits = np.clip(limits, -np.inf if low is None else low, high).tolist()
    row = {"method": "profile", "quantity": name, "kind": "confidence interval"}
    row |= {"units": parameter.units, "label": parameter.label}
    result.add("estimates", row | dict(zip(levels, limits, strict=True)) | {"headline": False})


def add_emulator_check(result: Result, outputs: Outputs, method: str = "") -> None:
    """If the simulator was emulated, say how well."""
    if not (emulator := outputs.emulator):
        return
    error = float(emulator.left_out_error().max())
    add_evidence(result, error, quantity="emulator error", kind="left-out RMS", method=method)
    layout = "gridded runs, each plane" if emulator.gridded else "scattered runs, each"
    text = (
        f"{method}: " * bool(method) + f"The emulator of {len(emulator.points):,} {layout} left "
        f"out in turn, misses its worst output by {error:.2g} SD of the noise (RMS)."
    )
    if error > POOR_EMULATOR:
        advice = "That is enough to shift the result. Add runs, or average more members."
        result.note(f"{text} {advice}", level="warning")
    else:
        result.note(text)
    if outside := 1 - np.mean(outputs.inside):
        result.note(f"{outside:.1%} of the grid lies outside the runs, and has no probability.")
