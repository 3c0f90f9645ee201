"""Distances among 1,000 runs of 40,000 cells, beside ESMValTool: `python benchmarks/distances.py`.

The peer is `pip install --no-deps esmvaltool==2.15.0`, in a copy of the environment or in a folder
on PYTHONPATH. It takes several minutes; `--runs` makes the case smaller.
"""

import argparse
import time

import numpy as np
from reading import row

from climweigh.core.distances import pairwise_distances

CELLS = 40_000


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    runs = parser.parse_args().runs
    rng = np.random.default_rng(0)
    values, area = rng.normal(288, 5, (runs, CELLS)), rng.dirichlet(np.full(CELLS, 10))
    twins = np.arange(1, runs, 10)  # every tenth run all but repeats the one before
    values[twins] = values[twins - 1] + 1e-7 * rng.normal(size=(len(twins), CELLS))
    ours, seconds = timed(pairwise_distances, values, area)
    work = f"Distances, {runs:,} runs of {CELLS:,} cells, CPU"
    print("| Work | Ours | Peer or limit | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    try:
        from esmvaltool.diag_scripts.weighting.climwip.core_functions import distance_matrix
    except ImportError:
        row(work, f"{seconds:.2f} s", "ESMValTool is not installed")
    else:
        theirs, peer = timed(distance_matrix, values, np.broadcast_to(area, values.shape))
        np.testing.assert_allclose(ours, theirs, rtol=1e-6)
        ratio = peer / seconds
        row(
            work,
            f"{seconds:.2f} s",
            f"ESMValTool {peer:.1f} s",
            f"{ratio:.0f}x",
            "50x",
            ratio >= 50,
        )
    direct = np.sqrt((values[twins] - values[twins - 1]) ** 2 @ area)
    error = np.abs(ours[twins, twins - 1] / direct - 1).max()
    row("Relative error for runs 1e-7 apart", f"{error:.0e}", "1e-12", "", "under", error < 1e-12)


if __name__ == "__main__":
    main()
