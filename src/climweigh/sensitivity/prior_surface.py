"""A noninformative prior over two parameters, and its height at the points that a study names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import Evidence
from climweigh.core.types import Array


@dataclass(frozen=True)
class PriorSurface:
    """The prior, scaled to a peak of 1, and the posterior that it leads to."""

    axes: dict[str, Array]  #: of the two parameters, by name
    prior: Array  #: NaN where the simulator is not known
    posterior: Array  #: with any other parameters integrated out
    at: dict[str, float]  #: the other parameters' values, at the posterior's peak
    marked: Sequence[tuple[float, float]]  #: the points at which its height is reported

    def heights(self) -> list[Evidence]:
        """The prior at each marked point, interpolated, as a share of its peak."""
        (first, x), (second, y) = self.axes.items()
        found = []
        for one, two in self.marked:
            if not (x[0] <= one <= x[-1] and y[0] <= two <= y[-1]):
                raise ClimweighError(
                    f"`prior_at` has [{one:g}, {two:g}]. Choose {first} from {x[0]:g} to "
                    f"{x[-1]:g}, and {second} from {y[0]:g} to {y[-1]:g}."
                )
            height = float(np.interp(one, x, [np.interp(two, y, row) for row in self.prior]))
            name = f"prior at {first} = {one:g}, {second} = {two:g}"
            found.append(Evidence(name, height, "share of the peak"))
        return found
