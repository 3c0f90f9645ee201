"""The results of a `synthesis` analysis: the posterior, its tests and their envelope."""

from dataclasses import replace

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.estimates import add_evidence
from climweigh.core.result import Result
from climweigh.sensitivity.posteriors import LABELS, add_posterior, add_sensitivity
from climweigh.sensitivity.synthesis.combine import Combination, combine
from climweigh.sensitivity.synthesis.settings import COMBINED, ENVELOPE, Synthesis

CITATIONS = (
    "Annan and Hargreaves 2006, Geophys. Res. Lett. 33, L06704",
    "Sherwood et al. 2020, Rev. Geophys. 58",
)
CONFLICT = 0.01  # of a line's peak likelihood: three SDs, if it is normal


def estimate(settings: Synthesis, data: Data) -> Result:
    """S and ECS under the lines in use; for the main setting, also the tests of robustness."""
    result = Result()
    main = combine(settings, data, result)
    marginal = _add(result, main, COMBINED, settings.thresholds)
    if main.shared.stretch.size > 1 or main.shared.stretch.item() != 1:
        equilibrium = replace(main.equilibrium(), moments=marginal.moments)
        add_sensitivity(result, equilibrium, COMBINED, "ECS")
    _add_mode(result, main, marginal)
    _check_agreement(result, main)
    settings.note_held(result)
    result.cite(*CITATIONS)
    if data.main:
        _check_all_are_used(result, settings)
        _add_likelihoods(result, main, marginal)
        _add_tests(result, settings, data)
    return result


def _add(result: Result, case: Combination, method: str, thresholds: list[float]) -> Distribution:
    return add_posterior(
        result,
        case.effective(),
        case,
        method=method,
        headline=method == COMBINED,
        thresholds=thresholds,
    )


def _check_agreement(result: Result, main: Combination) -> None:
    """Likelihoods that barely overlap still multiply to a narrow posterior, which none supports."""
    for name in main.lines:
        if (share := main.agreement(name)) < CONFLICT:
            result.note(
                f"The line '{name}' conflicts with the other lines or the prior: under the "
                f"posterior its likelihood is {share:.1g} of its peak, so the range is too narrow. "
                "Check the values, their signs and their units.",
                level="warning",
            )


def _check_all_are_used(result: Result, settings: Synthesis) -> None:
    used = {*settings.combined, *(n for test in settings.tests.values() for n in test.use or ())}
    for name in (name for name in settings.lines if name not in used):
        text = f"The line '{name}' is not part of this result. To combine it, add it to `use`."
        result.note(text, level="warning")


def _add_mode(result: Result, main: Combination, marginal: Distribution) -> None:
    """The mode, from a parabola through the grid's three highest points, and the 95% range."""
    grid = main.posterior.grid
    axis, density = grid.axes["S"], grid.integrate(main.posterior.density, keep=("S",))
    peak = int(density.argmax())
    mode = axis[peak]
    if 0 < peak < len(axis) - 1:
        curvature, slope, _ = np.polyfit(axis[peak - 1 : peak + 2], density[peak - 1 : peak + 2], 2)
        mode = -slope / (2 * curvature)
    low, high = marginal.quantile([0.025, 0.975])
    for name, value in {"2.5% point": low, "mode": mode, "97.5% point": high}.items():
        add_evidence(result, value, quantity=f"{name} of S", kind="summary", method=COMBINED)


def _add_likelihoods(result: Result, main: Combination, marginal: Distribution) -> None:
    grid = main.posterior.grid
    shown = grid.axes["S"] <= max(10.5, 1.3 * float(marginal.quantile(0.95)))
    curves = {name: main.marginal_likelihood(name) for name in main.lines}
    density = grid.integrate(main.posterior.density, keep=("S",))
    for name, curve in (*curves.items(), ("", density / density.max())):
        result.add("likelihoods", {"line": name, "S": grid.axes["S"][shown], "value": curve[shown]})


def _add_tests(result: Result, settings: Synthesis, data: Data) -> None:
    spanned = [COMBINED]
    for name, test in settings.all_tests().items():
        try:
            _add(result, combine(settings.under(test), data, Result()), name, settings.thresholds)
        except ClimweighError as error:
            if name in settings.tests:
                raise ClimweighError(f"test '{name}': {error}") from None
            result.add("unsuitable", {"method": name, "reason": str(error).rstrip(".")})
            spanned.clear()  # an envelope that left out the widest test would mislead
        if test.envelope and spanned:
            spanned.append(name)
    if len(spanned) > 1:
        _add_envelope(result, spanned)
    if settings.thresholds:
        table = [
            {"Calculation": row["method"]}
            | {
                tail["quantity"]: f"{tail['value']:.2%}"
                for tail in result.rows("evidence", method=row["method"], kind="tail probability")
            }
            for row in result.rows("estimates", quantity="S", kind="distribution")
        ]
        result.section("Tail probabilities", table=table)


def _add_envelope(result: Result, spanned: list[str]) -> None:
    rows = [result.rows("estimates", method=method, quantity="S")[0] for method in spanned]
    ends = {key: min(row[key] for row in rows) for key in ("p05", "p17")}
    ends |= {key: max(row[key] for row in rows) for key in ("p83", "p95")}
    names = {"method": ENVELOPE, "quantity": "S", "kind": "envelope", "label": LABELS["S"]}
    result.add("estimates", {**names, "units": "K", **ends, "headline": False})
    result.note(
        f"The envelope, {ends['p17']:.1f} to {ends['p83']:.1f} K ({ends['p05']:.1f} to "
        f"{ends['p95']:.1f} K), is no probability distribution. It joins the lowest lower and the "
        f"highest upper percentiles of: {'; '.join(spanned)}."
    )
