"""Time the estimates of sensitivity: `python benchmarks/sensitivity.py [--no-studies]`.

Times are CPU seconds on one thread, the best of several. The peer is statsmodels, if installed.
The two studies that read data need `CLIMWEIGH_MIRROR`, and are skipped without it.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec

import numpy as np

from climweigh.core.analysis import Data
from climweigh.core.result import Result
from climweigh.physics.two_layer import TwoLayerModel
from climweigh.sensitivity.synthesis import lines
from climweigh.sensitivity.synthesis.combine import combine
from climweigh.sensitivity.variability.kalman import log_likelihood
from climweigh.study.load import load_study
from climweigh.study.shipped import find_study

LEVELS = [0.05, 0.17, 0.5, 0.83, 0.95]
SENSITIVITIES = np.linspace(0.5, 10, 1000)


def best(work, repeats=5):
    """The least CPU time, and the result."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return min(times), result


def row(work, ours, other, ratio, target, met):
    print(f"| {work} | {ours} | {other} | {ratio} | {target} | {'yes' if met else 'NO'} |")


def within(work, value, limit, units):
    ours, other = f"{value:.3g} {units}", f"{limit:g} {units}"
    row(work, ours, other, f"{value / limit:.2f}", f"under {other}", value < limit)


def baseline():
    settings = load_study(find_study("sherwood2020")).settings.analyses["sherwood"]

    def quantiles(case):
        lines._table.cache_clear()
        return combine(case, Data({}, {}), Result()).effective().quantile(LEVELS)

    seconds, ours = best(lambda: quantiles(settings))
    finer = quantiles(settings.model_copy(update={"resolution": 3}))
    within("Sherwood's baseline, from nothing cached", seconds, 0.5, "s")
    within("Its percentiles against grids three times as fine", abs(ours - finer).max(), 0.01, "K")


def ours(series):
    return log_likelihood(TwoLayerModel(SENSITIVITIES, efficacy=1.3).yearly("euler"), series)


def simulated(count, years):
    shocks = np.random.default_rng(0).standard_normal((years + 1, 3, count))
    return TwoLayerModel(2.5, efficacy=1.3).yearly("euler").simulate(shocks).T


def peer(series, steps):
    """statsmodels' low-level filter, built once for each series and given ready matrices."""
    from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

    logs = np.empty((len(steps), len(series)))
    for column, values in enumerate(series):
        model = KalmanFilter(k_endog=1, k_states=2, k_posdef=1)
        model.bind(values.copy())
        model["design"], model["selection"] = np.eye(1, 2), np.eye(2, 1)
        model["state_cov"] = [[0.05**2]]
        model.initialize_stationary()
        for index, step in enumerate(steps):
            model["transition"] = step
            logs[index, column] = model.loglike()
    return logs


def kalman():
    steps = np.eye(2) + TwoLayerModel(SENSITIVITIES, efficacy=1.3).tendency()
    for count, target in (1, 30), (200, 200):
        series = simulated(count, 150)
        seconds, logs = best(lambda series=series: ours(series), 15 if count == 1 else 5)
        work = f"Exact likelihood: 1,000 parameter sets, {count} series of 150 years"
        if not find_spec("statsmodels"):
            print(f"| {work} | {seconds:.3g} s | statsmodels is not installed | | {target}x | |")
            continue
        timed = series[:5]  # the peer takes each series alone, so the rest cost the same
        theirs, expected = best(lambda timed=timed: peer(timed, steps), 3)
        np.testing.assert_allclose(logs[:, :5], expected, atol=1e-4)
        theirs *= count / len(timed)
        other = f"statsmodels {theirs:.3g} s" + " (from 5 series)" * (count > 5)
        ratio = theirs / seconds
        row(work, f"{seconds:.3g} s", other, f"{ratio:.0f}x", f"{target}x", ratio >= target)
    short, long = (best(lambda s=simulated(20, n): ours(s), 3)[0] for n in (150, 1500))  # noqa: B008
    work, ratio = "The same, 20 series: 1,500 years against 150", long / short
    row(work, f"{long:.3g} s", f"{short:.3g} s", f"{ratio:.1f}", "linear: under 12", ratio < 12)


def study(name):
    command = [sys.executable, "-m", "climweigh.cli", "run", name, "-c1"]
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, cwd=folder, **quiet) as process:
            _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"`climweigh run {name}` failed.")
    seconds = usage.ru_utime + usage.ru_stime
    if name == "sherwood2020":
        within(f"The study {name}", seconds, 30, "s")
    within(f"The study {name} ({seconds:.0f} s): largest process", usage.ru_maxrss / 2**20, 1, "GB")


if __name__ == "__main__":
    print("| Work | Ours | Peer or limit | Ratio | Target | Met |\n|---|---|---|---|---|---|")
    # First, while this process is small: a child's peak memory starts from its parent's.
    for name in (
        () if "--no-studies" in sys.argv else ("sherwood2020", "energy-budget", "annan2020")
    ):
        if name == "sherwood2020" or os.environ.get("CLIMWEIGH_MIRROR"):
            study(name)
        else:
            print(f"| The study {name} | skipped: CLIMWEIGH_MIRROR is not set | | | | |")
    baseline()
    kalman()
