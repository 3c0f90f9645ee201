"""Choosing a subset, beside a plain loop over all combinations, and how near swapping comes."""

from itertools import combinations
from unittest.mock import patch

import numpy as np
from harness import beside, row, timed, within

from climweigh.methods import subset_search
from climweigh.methods.subset import Subset
from climweigh.validation.training import Training


def ensemble(models, seed=0):
    """Unrelated models, each with a map of 46 regions: a pattern times its warming, and noise."""
    rng = np.random.default_rng(seed)
    maps = np.outer(rng.normal(3, 0.6, models), rng.uniform(0.7, 2, 46))
    return Training.of({"x": rng.normal(size=models)}, maps + rng.normal(0, 0.4, maps.shape))


def choose(training, size):
    """From the runs to the chosen ones, with the weights and the distances."""
    fit = Subset(size=size, range=[3.0, 4.6]).fit(training)
    return fit, np.flatnonzero(fit.weights({}))


def plain_loop(fit, size):
    distances = fit.distances
    typical = (distances @ fit.matched([{}])[0]).tolist()
    rows = distances.tolist()

    def cost(chosen):
        apart = sum(rows[i][j] for i, j in combinations(chosen, 2))
        return 2 * sum(typical[i] for i in chosen) / size - 2 * apart / size**2

    return min(combinations(range(len(rows)), size), key=cost)


def worst_excess():
    """By how much swapping exceeds the least energy distance, where all subsets can be tried."""
    excess = []
    for models, size in (40, 5), (30, 7), (24, 12), (24, 15), (100, 3):
        for seed in range(8):
            training, method = ensemble(models, seed), Subset(size=size, range=[3.0, 4.6])
            (exact,) = method.fit(training).findings({})
            with patch.object(subset_search, "MOST_COMBINATIONS", 0):
                (swapped,) = method.fit(training).findings({})
            assert exact.is_exact
            excess.append(swapped.cost / exact.cost - 1)
    return max(excess)


if __name__ == "__main__":
    ours, (fit, chosen) = timed(lambda: choose(ensemble(40), 5), repeats=3)
    theirs, best = timed(lambda: plain_loop(fit, 5))
    assert tuple(chosen) == best
    within("Five of 40 models, exactly: CPU", ours, 1)
    beside("The same", ours, "a plain loop", theirs, 20)
    within("15 of 100 models: CPU", timed(lambda: choose(ensemble(100), 15))[0], 5)
    excess = worst_excess()
    row(
        "Swapping above the optimum, at worst in 40 cases",
        f"{excess:z.2%}",
        "1%",
        "",
        "under it",
        excess < 0.01,
    )
