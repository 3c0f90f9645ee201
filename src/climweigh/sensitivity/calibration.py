"""Calibration of any simulator, with and without a prior (Forest et al. 2006; Lewis 2013)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, combinations
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from climweigh.core.analysis import Data, Use
from climweigh.core.errors import ClimweighError, about
from climweigh.core.outcome import Evidence, Finding, Outcome
from climweigh.core.types import Array
from climweigh.inference.likelihood import Likelihood, combine_data
from climweigh.inference.objective import profile_along
from climweigh.inference.posterior import Grid, Posterior
from climweigh.inference.regression import NormalValue
from climweigh.inference.whitening import Law, Misfit, whitener
from climweigh.sensitivity.bayesian import Bayesian, Item, sort_items
from climweigh.sensitivity.fitted import FittedSimulator, fitted
from climweigh.sensitivity.grid_fit import (
    ResidualGroup,
    WhitenedObservable,
    fit_on_grid,
    residual_groups,
    simulate_whitened,
)
from climweigh.sensitivity.observables import AnyObservable, ControlRuns, Measurement, observe
from climweigh.sensitivity.parameters import (
    Parameter,
    check_step,
    describe_marginal,
    grid_of,
    profile_estimate,
    varying,
)
from climweigh.sensitivity.prior_surface import PriorSurface
from climweigh.sensitivity.simulators import (
    Simulator,
    SimulatorOutputs,
    check_emulator,
    check_match,
    uses_of,
)

CITATIONS = ("Forest et al. 2006, Geophys. Res. Lett.", "Lewis 2013, J. Climate 26, 7414-7429")
AT_EDGE = 0.01  # more probability than this at the edge of the runs is reported


class CalibratedParameter(Parameter):
    """A parameter to calibrate."""

    measured: NormalValue | None = Field(
        None, description="What is known of it otherwise. It counts as one more observation."
    )


@dataclass(frozen=True)
class ComparedObservable:
    """How one observable entered the likelihood."""

    name: str
    values: int
    eofs: int  #: how many were kept
    dof: float  #: of its covariance
    law: Law


@dataclass(frozen=True)
class GoodnessOfFit(Finding):
    """The best fit's squared residual. With no degree of freedom it has no p-value."""

    squares: float
    dof: int
    p: float | None


@dataclass(frozen=True)
class ProbabilityAtEdge(Finding):
    """A share of the probability lies at the edge of the simulator's runs."""

    share: float


@dataclass(frozen=True)
class ParameterCurves:
    """One parameter's marginal densities and its profile likelihood, on its axis."""

    axis: Array
    densities: dict[str, Array]  #: by method
    profile: Array  #: scaled to a peak of 1


@dataclass(frozen=True)
class JointDensity:
    """The posterior of two parameters, the others integrated out."""

    first: str
    second: str
    densities: dict[str, Array]  #: by method


@dataclass(frozen=True, kw_only=True)
class CalibrationOutcome(Outcome):
    """Objective, uniform and profile estimates of each parameter that varies."""

    compared: list[ComparedObservable]
    curves: dict[str, ParameterCurves]  #: by parameter
    pairs: list[JointDensity]  #: for the main setting only
    factor: PriorSurface | None  #: likewise, and only with two parameters or more
    fit: FittedSimulator | None  #: under the objective prior, for the main setting only


class Calibration(Bayesian):
    """A simulator's parameters from observations: with a uniform prior, an objective one, none."""

    kind: Literal["calibration"] = "calibration"
    simulator: Simulator = Field(description="The diffusive-ocean model, or a `table` of runs.")
    parameters: dict[str, CalibratedParameter] = Field(
        min_length=1, description="The parameters, by name. The first that varies leads the report."
    )
    observables: dict[str, AnyObservable] = Field(
        min_length=1, description="What is compared, by name. Their likelihoods are multiplied."
    )
    control: ControlRuns | None = Field(
        None, description="Control runs, for the variability of observables that are `of` a series."
    )
    headline: Literal["objective", "uniform", "profile"] = Field(
        "objective", description="The method that leads the report."
    )
    prior_at: list[tuple[float, float]] = Field(
        [],
        description="Values of the first two parameters that vary, at which the objective prior "
        "is reported as a share of its peak, for the main setting only.",
    )

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        check_match(self.simulator, self.parameters, self.observables)
        heat = any(getattr(one, "of", "") == "heat" for one in self.observables.values())
        if heat and self.control and not self.control.radiation:
            raise ValueError("the variability of heat content needs `control.radiation`.")
        if self.prior_at and len(varying(self.parameters)) < 2:
            raise ValueError("`prior_at` needs two parameters that vary. Set it to [].")
        return self

    def uses(self) -> list[Use]:
        return uses_of([self.simulator], self.observables.values(), self.control)

    def estimate(self, data: Data) -> CalibrationOutcome:
        """Calibrate the simulator, and check whether it fits."""
        measurements, statuses = observe(self.observables, self.control, data)
        whitened = [_whiten(one) for one in measurements.values()]
        used = combine_data(self.held(data), *(one.data for one in measurements.values()))
        grid, names = grid_of(self.parameters), varying(self.parameters)
        outputs = simulate_whitened(self.simulator, grid, whitened, data)
        fit = fit_on_grid(
            grid, chain(residual_groups(outputs, whitened), self._measured(grid)), jeffreys=True
        )
        assert fit.information
        likelihood = Likelihood(np.where(outputs.inside, fit.log_likelihood, -np.inf), used)
        priors = {"objective": fit.information.log_factor(), "uniform": np.zeros(())}
        posteriors = {
            method: Posterior(grid, log, False, likelihood) for method, log in priors.items()
        }
        items: list[Item] = [*self.prior_findings(), *statuses]
        curves = {}
        for name in names:
            parameter, leader = self.parameters[name], self.headline if name == names[0] else None
            for method, posterior in posteriors.items():
                items += describe_marginal(
                    posterior.marginal(name), name, parameter, method, headline=method == leader
                )
            profile = profile_along(likelihood.log, list(grid.axes).index(name))
            items.append(profile_estimate(profile, name, parameter, headline=leader == "profile"))
            items += check_step(posteriors["objective"], name)
            curves[name] = ParameterCurves(
                grid.axes[name], _densities(posteriors, name), np.exp(profile - profile.max())
            )
        compared = [_compared(one) for one in whitened]
        least = float(fit.squares.min(where=outputs.inside, initial=np.inf))
        items += _check_fit(least, fit.information.outputs - len(names), compared)
        items += check_emulator(outputs)
        items += _check_edge(outputs, posteriors["objective"])
        pairs = list(combinations(names, 2)) if data.detailed else []
        objective = posteriors["objective"]
        factor = _conversion_factor(objective, outputs, names, self.prior_at) if pairs else None
        items += factor.heights() if factor else []
        return CalibrationOutcome(
            **sort_items(items),
            citations=list(CITATIONS),
            compared=compared,
            curves=curves,
            pairs=[JointDensity(*pair, _densities(posteriors, *pair)) for pair in pairs],
            factor=factor,
            fit=fitted(self.simulator, outputs, whitened, objective, data)
            if data.detailed
            else None,
        )

    def _measured(self, grid: Grid) -> Iterator[ResidualGroup]:
        """The residual of each parameter that is `measured`, which counts as an observation."""
        for name, parameter in self.parameters.items():
            if parameter.measured and parameter.count > 1:
                yield [parameter.measured.uncertain.score(grid[name])], Misfit(1)


def _whiten(measurement: Measurement) -> WhitenedObservable:
    """Whiten by the variability and the observational error together."""
    variability = 0 if measurement.variability is None else measurement.variability
    covariance = measurement.error_covariance + variability
    with about(f"Observable '{measurement.name}'"):
        if not covariance.any():
            raise ClimweighError(
                "it has no error. Give `sd`, `segments`, `covariance` or `control` runs."
            )
        matrix = whitener(covariance, measurement.settings.truncation)
    return WhitenedObservable(measurement, matrix, measurement.misfit(len(matrix)))


def _compared(whitened: WhitenedObservable) -> ComparedObservable:
    one = whitened.measurement
    law: Law = one.settings.law if one.dof < np.inf else "gaussian"
    return ComparedObservable(one.name, len(one.values), len(whitened.matrix), one.dof, law)


def _check_fit(squares: float, surplus: int, compared: list[ComparedObservable]) -> Iterator[Item]:
    """Test the smallest squared residual, under the loosest of the observables' laws."""
    yield Evidence("smallest r2", squares, "fitted value")
    p = None
    if surplus:
        loosest = min(compared, key=lambda one: (one.law == "gaussian", one.dof))
        p = Misfit(surplus, loosest.dof, loosest.law).p_value(squares)
        yield Evidence("goodness of fit", p, "p-value")
    yield GoodnessOfFit(squares, surplus, p)


def _check_edge(outputs: SimulatorOutputs, posterior: Posterior) -> Iterator[Finding]:
    """Whether the probability presses against the edge of the runs."""
    known, edge = np.asarray(outputs.inside), np.zeros(posterior.grid.shape, bool)
    if known.all():
        return
    for axis in range(edge.ndim):
        inside, marks = np.moveaxis(known, axis, 0), np.moveaxis(edge, axis, 0)
        marks[1:] |= ~inside[:-1]
        marks[:-1] |= ~inside[1:]
    if (share := float(posterior.grid.integrate(posterior.density * edge))) > AT_EDGE:
        yield ProbabilityAtEdge(share)


def _densities(posteriors: dict[str, Posterior], *keep: str) -> dict[str, Array]:
    return {method: one.grid.integrate(one.density, keep) for method, one in posteriors.items()}


def _conversion_factor(
    objective: Posterior,
    outputs: SimulatorOutputs,
    names: list[str],
    marked: list[tuple[float, float]],
) -> PriorSurface:
    """The objective prior over the first two parameters, with the others at their best values."""
    grid = objective.grid
    best = dict(
        zip(grid.axes, np.unravel_index(objective.density.argmax(), grid.shape), strict=True)
    )
    plane = tuple(slice(None) if name in names[:2] else best[name] for name in grid.axes)
    log = np.where(outputs.inside, objective.log_prior, np.nan)[plane]
    at = {name: float(grid.axes[name][best[name]]) for name in names[2:]}
    axes = {name: grid.axes[name] for name in names[:2]}
    posterior = grid.integrate(objective.density, tuple(axes))
    return PriorSurface(axes, np.exp(log - np.nanmax(log)), posterior, at, marked)
