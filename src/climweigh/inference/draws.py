"""Evenly spread draws, for integrating over a few uncertain quantities without random noise."""

import numpy as np

from climweigh.core.distribution import levels, standard_quantiles
from climweigh.core.types import Array


def even_draws(count: int, dofs: list[float]) -> Array:
    """(len(dofs), count) independent standard draws: Student's t, or normal for infinite `dof`.

    The points are Roberts' low-discrepancy sequence. In a few dimensions, 2^16 of them give
    quantiles to about 0.001 standard deviations.
    """
    root = 2.0
    for _ in range(60):  # the positive root of x^(d+1) = x + 1
        root = (1 + root) ** (1 / (len(dofs) + 1))
    steps = root ** -np.arange(1.0, len(dofs) + 1)
    uniform = (0.5 + np.outer(steps, np.arange(count))) % 1
    table = levels(4097)
    rows = zip(uniform, dofs, strict=True)
    return np.stack([np.interp(row, table, standard_quantiles(table, dof)) for row, dof in rows])
