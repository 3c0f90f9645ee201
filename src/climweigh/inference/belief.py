"""The prior of a Bayesian constraint, and a grid that suits its posterior."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from climweigh.core.distribution import finite_moments, levels
from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.inference.likelihood import log_normal
from climweigh.inference.priors import Prior

WIDENING = 2  # the default prior's SD, in SDs of the models


@dataclass(frozen=True)
class Belief:
    """A prior on each cell of the target, and the grid on which to update it."""

    centre: Array
    width: Array
    stated: Prior | None = None  #: without it, the prior is N(centre, width)

    @classmethod
    def of(cls, prior: Prior | None, mean: Array, sd: Array) -> Self:
        """The stated prior, or the default for models with this mean and SD."""
        if prior is None:
            return cls(mean, WIDENING * sd)
        if not prior.proper:
            raise ClimweighError(
                "The prior of a Bayesian constraint cannot be `flat`: the likelihood falls too "
                "slowly for a posterior to exist. Use `uniform`, with `lower` and `upper`."
            )
        low, centre, high = prior.quantile([0.16, 0.5, 0.84])
        return cls(np.full_like(mean, centre), np.full_like(mean, (high - low) / 2), prior)

    def grid(self, precision: Array, pull: Array) -> Array:
        """(point, cell), fine both under the prior and where the posterior will be.

        The log likelihood is roughly `pull` y - `precision` y^2 / 2.
        """
        count = 241 if len(self.centre) == 1 else 101
        total = precision + self.width**-2.0
        centre = (pull + self.centre / self.width**2) / total
        if self.stated:
            under = self.stated.quantile(levels(count))[:, None] + np.zeros_like(centre)
            ends = self.stated.quantile([0, 1])
            support = np.where(np.isfinite(ends), under[[0, -1], 0], ends)
        else:
            under = self.centre + np.outer(np.linspace(-5, 5, count // 3), self.width)
            support = np.array([-np.inf, np.inf])
        near = np.clip(centre, *support) + np.outer(np.sinh(np.linspace(-4, 4, count)), total**-0.5)
        return np.sort(np.vstack([under, np.clip(near, *support)]), axis=0)

    def log_density(self, grid: Array) -> Array:
        """Of the prior."""
        if self.stated:
            return self.stated.log_density(grid)
        return log_normal(grid, self.centre, self.width)

    def moments(self, constraints: int) -> int:
        """How many moments the posterior has. Each likelihood falls as 1 / |y| far out."""
        if not self.stated:
            return 2
        near, far = np.abs(
            self.stated.quantile([[1e-6, 1 - 1e-6], [1e-8, 1 - 1e-8]]) - self.centre[0]
        )
        growth = np.log((far / near).max())  # log(100) / a, if the tail holds |y|^-a
        return finite_moments(np.log(100) / max(growth, 1e-9) + constraints - 0.01)
