"""How often each method's limits miss a known truth, over simulated observations."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import scipy

from climweigh.core.analysis import Data
from climweigh.core.distribution import Distribution
from climweigh.core.types import Array, Row
from climweigh.inference.pivots import Pivot
from climweigh.inference.posterior import Grid, widths
from climweigh.inference.profile import refined_maximum, signed_root
from climweigh.sensitivity.objective.settings import Coverage, PriorsCompared
from climweigh.sensitivity.objective.surfaces import Surfaces, surfaces

BATCH = 200_000  # draws times grid points that are handled at once


def coverage(
    settings: PriorsCompared, test: Coverage, grid: Grid, pivots: list[Pivot], data: Data
) -> Iterator[Row]:
    """For each truth and method, the shares of draws with the truth below and above the range."""
    coarse = Grid(
        {
            name: np.linspace(x[0], x[-1], max((len(x) - 1) // test.thinning + 1, 3))
            for name, x in grid.axes.items()
        }
    )
    model, rng = surfaces(settings, coarse, data), np.random.default_rng(test.seed)
    for sensitivity, k in test.truths:
        true = surfaces(settings, Grid({"S": np.array([sensitivity]), "k": np.array([k])}), data)
        noise = rng.standard_normal((2, 2, test.draws, 1, 1))
        ranks = _ranks(
            model, pivots, [true.warming.item(), true.capacity.item()], noise, sensitivity
        )
        for method, rank in ranks.items():
            misses = {"below": np.mean(rank < 0.05), "above": np.mean(rank > 0.95)}
            yield {"method": method, "S": sensitivity, "k": k, "draws": test.draws, **misses}


def _ranks(
    model: Surfaces, pivots: list[Pivot], truths: list[float], noise: Array, sensitivity: float
) -> dict[str, Array]:
    """Each method's probability of the true S or less, in each draw.

    Jeffreys' prior is not drawn apart: its posterior is that of the transformation.
    """
    axis, others = model.grid.axes["S"], model.grid.axes["k"]
    priors, factors = model.of_likelihood(), model.of_density()
    weights = np.stack(list(priors.values()), axis=-1) * widths(others)[:, None]
    marginals: dict[str, list[Array]] = defaultdict(list)
    profiles = []
    batches = min(-(-noise.shape[2] * model.warming.size // BATCH), noise.shape[2])
    for errors in np.array_split(noise, batches, axis=2):
        first, second = (pivots[i].redrawn(truths[i], errors[i]) for i in (0, 1))
        log = -0.5 * (first.z(model.warming) ** 2 + second.z(model.capacity) ** 2)
        profiles.append(refined_maximum(log))
        likelihood = np.exp(np.maximum(log, -300))
        density = likelihood * first.slope(model.warming) * second.slope(model.capacity)
        for names, joint in (priors, likelihood), (factors, density):
            for name, marginal in zip(names, (joint.swapaxes(0, 1) @ weights).T, strict=True):
                marginals[name].append(marginal)
    ranks = {
        name: Distribution.from_density(axis, np.concatenate(parts)).cdf([sensitivity])
        for name, parts in marginals.items()
    }
    roots = [np.interp(sensitivity, axis, root) for root in signed_root(np.concatenate(profiles))]
    return {"jeffreys": ranks["transformation"], "profile": scipy.special.ndtr(roots)} | ranks
