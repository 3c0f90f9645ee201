"""A simulator's parameters, and the grid that they span."""

import math
from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from climweigh.core.distribution import Bounds
from climweigh.core.settings import Settings
from climweigh.core.types import Array
from climweigh.inference.posterior import Grid

MOST_POINTS = 10_000_000  # of a grid
MOST_PARAMETERS = 12


class Parameter(Settings):
    """The values that one parameter takes."""

    range: tuple[float, float] | None = Field(None, description="Its lowest and highest value.")
    step: PositiveFloat | None = Field(None, description="The spacing; default 60 steps.")
    value: float | None = Field(None, description="Fix it at this value, whatever its range.")
    bounds: Bounds = Field(
        (None, None), description="Physical limits, such as [0, null]. The grid may end on them."
    )
    units: str = Field("", description="Its units.")
    label: str = Field("", description="Its name in figures.")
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
    """For validators: refuse a grid that would not fit in memory."""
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
    """The names of those that are not fixed."""
    return [name for name, parameter in parameters.items() if parameter.count > 1]
