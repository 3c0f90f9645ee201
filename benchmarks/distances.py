"""Distances among 1,000 runs of 40,000 cells, beside ESMValTool's, which take minutes."""

from importlib.util import find_spec

import numpy as np
from harness import beside, timed, within

from climweigh.core.distances import pairwise_distances

RUNS, CELLS = 1000, 40_000


def main() -> None:
    rng = np.random.default_rng(0)
    values, area = rng.normal(288, 5, (RUNS, CELLS)), rng.dirichlet(np.full(CELLS, 10))
    twins = np.arange(1, RUNS, 10)  # every tenth run all but repeats the one before
    values[twins] = values[twins - 1] + 1e-7 * rng.normal(size=(len(twins), CELLS))
    (seconds, ours), peer = timed(lambda: pairwise_distances(values, area)), None
    if find_spec("esmvaltool"):
        from esmvaltool.diag_scripts.weighting.climwip.core_functions import distance_matrix

        peer, theirs = timed(lambda: distance_matrix(values, np.broadcast_to(area, values.shape)))
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)
    beside(f"Distances, {RUNS:,} runs of {CELLS:,} cells: CPU", seconds, "ESMValTool", peer, 50)
    direct = np.sqrt((values[twins] - values[twins - 1]) ** 2 @ area)
    error = np.abs(ours[twins, twins - 1] / direct - 1).max()
    within("Their relative error for runs 1e-7 apart", error, 1e-12, "")


if __name__ == "__main__":
    main()
