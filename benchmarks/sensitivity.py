"""Sherwood's baseline, and the exact likelihood of a series beside statsmodels'."""

from importlib.util import find_spec

import numpy as np
from harness import beside, row, timed, within

import climweigh as cw
from climweigh.core.analysis import Data
from climweigh.inference.kalman import log_likelihood
from climweigh.physics.two_layer import TwoLayerModel
from climweigh.sensitivity import lines
from climweigh.sensitivity.synthesis import combine

LEVELS = [0.05, 0.17, 0.5, 0.83, 0.95]
SENSITIVITIES = np.linspace(0.5, 10, 1000)


def baseline():
    settings = cw.Study.load("sherwood2020").settings.analyses["sherwood"]

    def quantiles(case):
        lines._table.cache_clear()
        return combine(case, Data({}, {})).effective().quantile(LEVELS)

    seconds, ours = timed(lambda: quantiles(settings), 5)
    finer = quantiles(settings.model_copy(update={"resolution": 3}))
    within("Sherwood's baseline, from nothing cached: CPU", seconds, 0.5)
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
        (seconds, logs), theirs = timed(lambda series=series: ours(series), 15), None
        if find_spec("statsmodels"):
            few = series[:5]  # the peer takes each series alone, so the rest cost the same
            theirs, expected = timed(lambda few=few: peer(few, steps), 3)
            np.testing.assert_allclose(logs[:, :5], expected, atol=1e-4)
            theirs *= count / len(few)
        work = f"Exact likelihood, 1,000 parameter sets, {count} series of 150 years: CPU"
        beside(work, seconds, "statsmodels" + " (scaled from 5)" * (count > 5), theirs, target)
    short, long = (timed(lambda s=simulated(20, n): ours(s), 3)[0] for n in (150, 1500))  # noqa: B008
    work, ratio = "The same, 20 series: 1,500 years against 150", long / short
    row(work, f"{long:.3g} s", f"{short:.3g} s", f"{ratio:.1f}", "linear: under 12", ratio < 12)


if __name__ == "__main__":
    baseline()
    kalman()
