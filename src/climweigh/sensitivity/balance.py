"""The likelihood of a warming that balances a forcing, for the budget and the synthesis."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from climweigh.core.types import Array
from climweigh.inference.quadrature import Spread


def balance_likelihood(
    warming: Spread,
    forcing: Spread,
    needed: Callable[[float], Array],
    *,
    step: float = 0.2,
    weighted: bool = False,
) -> Array:
    """The likelihood of an observed warming that balances an uncertain forcing.

    `needed(t)` is the forcing that would give the warming t, on a grid of parameters. The integral
    of p(observed | t) dP(forcing <= needed(t)) is summed over cells of t, so it holds however
    narrow the forcing's distribution is. Where more warming needs less forcing, the balance is
    unstable and counts for nothing. `weighted` puts a factor |t| under the integral.
    """
    edges = warming.at(warming.scores(step))
    middles = (edges[1:] + edges[:-1]) / 2
    heights = np.exp(warming.log_density(middles)) * (np.abs(middles) if weighted else 1)
    cells = pairwise(forcing.cdf(needed(edge)) for edge in edges)
    parts = zip(heights, cells, strict=True)
    return np.asarray(sum(height * np.maximum(high - low, 0) for height, (low, high) in parts))
