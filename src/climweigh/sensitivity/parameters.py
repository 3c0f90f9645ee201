"""A simulator's parameters: the grid of their values, and what a posterior on it says of each."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from climweigh.core.distribution import Bounds, Distribution
from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import PERCENTILES, Estimate, Finding
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.inference.limits import check_limits
from climweigh.inference.objective import confidence_limits
from climweigh.inference.posterior import Grid, Posterior, widths
from climweigh.sensitivity.bayesian import Item

MOST_POINTS = 10_000_000  # of a grid
MOST_PARAMETERS = 12
COARSE, UNRESOLVED = 0.8, 0.99  # the probability on two neighbouring points of an axis


class Parameter(Settings):
    """The values that one parameter takes."""

    range: tuple[float, float] | None = Field(None, description="The lowest and highest value.")
    step: PositiveFloat | None = Field(
        None, description="The spacing of its values; by default the range has 60 steps."
    )
    value: float | None = Field(None, description="Fix it at this value, whatever its range.")
    bounds: Bounds = Field(
        (None, None), description="Physical limits, such as [0, null]. The grid may end on them."
    )
    units: str = Field("", description="The parameter's units.")
    label: str = Field("", description="The parameter's name in figures.")
    thresholds: list[float] = Field([], description="Report the probability above each of these.")

    @model_validator(mode="after")
    def _has_values(self) -> Self:
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError(f"range is {list(self.range)}. Write [lowest, highest].")
        low, high = self.bounds
        for end in self.range or ():
            if (low is not None and end < low) or (high is not None and end > high):
                raise ValueError(f"the range ends at {end:g}, which is beyond its `bounds`.")
        if not self.count:
            raise ValueError("give a `range`, or fix it with `value`.")
        if self.range and self.value is None and self.count < 3:
            raise ValueError(f"a step of {self.step:g} leaves under 3 points. Make it smaller.")
        return self

    @property
    def count(self) -> int:
        """How many values it takes."""
        if self.value is not None or self.range is None:
            return int(self.value is not None)
        steps = (self.range[1] - self.range[0]) / self.step if self.step else 60
        return round(min(steps, 1e15)) + 1

    def axis(self) -> Array:
        """Its values, ascending. The step is adjusted to end on the range's end."""
        if self.value is not None or self.range is None:
            return np.array([self.value], float)
        return np.linspace(*self.range, self.count)


def check_size(parameters: Mapping[str, Parameter], most: int = MOST_POINTS) -> None:
    """Refuse a grid that would not fit in memory."""
    if len(parameters) > MOST_PARAMETERS:
        raise ValueError(f"{len(parameters)} parameters are over the limit of {MOST_PARAMETERS}.")
    points = math.prod(parameter.count for parameter in parameters.values())
    if points > most:
        raise ValueError(
            f"a grid of {points:,} points is over the limit of {most:,}. Use a larger `step`."
        )


def grid_of(parameters: Mapping[str, Parameter]) -> Grid:
    """Every combination of the parameters' values."""
    return Grid({name: parameter.axis() for name, parameter in parameters.items()})


def varying(parameters: Mapping[str, Parameter]) -> list[str]:
    """The names of the parameters that are not fixed."""
    return [name for name, parameter in parameters.items() if parameter.count > 1]


def parameter_estimate(
    marginal: Distribution, name: str, parameter: Parameter, method: str, *, headline: bool = False
) -> Estimate:
    """The estimate of a parameter from its marginal posterior."""
    return Estimate.of(
        marginal,
        method=method,
        quantity=name,
        units=parameter.units,
        label=parameter.label,
        headline=headline,
    )


def describe_marginal(
    marginal: Distribution, name: str, parameter: Parameter, method: str, *, headline: bool
) -> list[Item]:
    """A parameter's estimate, its tail probabilities, and the bounds that its range sets."""
    checked = check_limits(marginal, quantity=name, method=method, natural=parameter.bounds)
    found = parameter_estimate(checked.marginal, name, parameter, method, headline=headline)
    return [*checked.evidence, *checked.findings, found, *found.tails(parameter.thresholds)]


def profile_limits(profile: Array, parameter: Parameter, levels: Iterable[float]) -> list[float]:
    """Confidence limits. One that the grid does not reach is infinite, or the physical bound."""
    low, high = parameter.bounds
    limits = confidence_limits(parameter.axis(), profile, levels)
    return list(np.clip(limits, -np.inf if low is None else low, high).tolist())


def profile_estimate(
    profile: Array, name: str, parameter: Parameter, *, headline: bool
) -> Estimate:
    """A parameter's confidence intervals, from its log profile likelihood."""
    limits: dict[str, Any] = dict(
        zip(PERCENTILES, profile_limits(profile, parameter, PERCENTILES.values()), strict=True)
    )
    return Estimate(
        method="profile",
        quantity=name,
        units=parameter.units,
        label=parameter.label,
        kind="confidence interval",
        headline=headline,
        **limits,
    )


@dataclass(frozen=True)
class CoarseGrid(Finding):
    """Two neighbouring points of a parameter's axis hold most of the probability."""

    parameter: str
    near: float
    share: float

    def __str__(self) -> str:
        """The finding in words. It is worded here because `check_step` also raises it."""
        return (
            f"Two points of the grid, near {self.parameter} = {self.near:.3g}, hold "
            f"{self.share:.0%} of the probability, so the grid does not resolve it. Use a smaller "
            "`step` or a `range` around that value, and check the observations' units."
        )


def check_step(posterior: Posterior, name: str) -> list[Finding]:
    """Refuse a posterior that an axis is too coarse for, and give a finding if it nearly is."""
    axis = posterior.grid.axes[name]
    mass = posterior.grid.integrate(posterior.density, keep=(name,)) * widths(axis)
    found = CoarseGrid(name, float(axis[mass.argmax()]), float((mass[1:] + mass[:-1]).max()))
    if found.share > UNRESOLVED:
        raise ClimweighError(str(found))
    return [found] if found.share > COARSE else []
