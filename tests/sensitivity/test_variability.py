import math

import numpy as np
import pytest
import scipy
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose

from climweigh.core.errors import ClimweighError
from climweigh.diagnostics import statistics
from climweigh.inference import kalman
from climweigh.physics.two_layer import TwoLayerModel
from climweigh.sensitivity.psi import windowed_psi

PRIOR = {"distribution": "uniform", "loc": 0, "scale": 10}
WHOLE = "whole series"


def study(kind, **given):
    analysis = {"kind": f"variability-{kind}", "period": [1, 150], "prior": PRIOR, **given}
    return {"analyses": {"a": analysis}}


def covariance(model, step, years):
    """Of the output, from scipy's Lyapunov solvers and none of the code under test."""
    drift, source = model.tendency(), np.diag([model.noise**2, 0])
    if step == "euler":
        carry = np.eye(2) + drift
        state = scipy.linalg.solve_discrete_lyapunov(carry, source)
    else:
        carry = scipy.linalg.expm(drift)
        state = scipy.linalg.solve_continuous_lyapunov(drift, -source)
    lags = [np.linalg.matrix_power(carry, lag) @ state for lag in range(years)]
    if step == "annual-mean":  # the double integral of exp(A |t - s|) P over two years
        powers = [np.linalg.matrix_power(drift, k) for k in range(25)]
        once, twice = (sum(a / math.factorial(k + n) for k, a in enumerate(powers)) for n in (1, 2))
        lags = [2 * twice @ state, *(once @ once @ x for x in lags[:-1])]
    return scipy.linalg.toeplitz([lag[0, 0] for lag in lags])


def simulated(model, years, count=1, step="annual-mean"):
    shocks = np.random.default_rng(3).standard_normal((years + 1, 3, count))
    return model.yearly(step).simulate(shocks).T


@pytest.mark.parametrize("step", ["euler", "exact", "annual-mean"])
@pytest.mark.parametrize("count", [1, 12])
@settings(max_examples=6)
@given(st.floats(0.6, 15), st.floats(0.2, 1.2), st.sampled_from([0, 0.07]), st.booleans())
def test_the_filter_equals_the_dense_gaussian(step, count, sensitivity, exchange, error, forced):
    models = [TwoLayerModel(s, exchange=exchange, efficacy=1.3) for s in (sensitivity, 3.0)]
    series, forcing = simulated(models[0], 75, count, step), np.linspace(0, 0.5 * forced, 75)
    if forced:
        series[:, [0, 1, 33, 74]] = np.nan
    seen = np.isfinite(series[0])
    both = TwoLayerModel(np.array([sensitivity, 3.0]), exchange=exchange, efficacy=1.3)
    drive = forcing if forced else None
    found = kalman.log_likelihood(both.yearly(step), series, forcing=drive, error=error)
    for row, model in zip(found, models, strict=True):
        mean = model.yearly(step).respond(forcing[:, None])[seen, 0]
        dense = (covariance(model, step, 75) + error**2 * np.eye(75))[np.ix_(seen, seen)]
        expected = scipy.stats.multivariate_normal(mean, dense).logpdf(series[:, seen])
        assert_allclose(row, expected, rtol=0, atol=1e-8)


def test_blocks_of_sets_do_not_change_the_answer_and_unstable_sets_get_none():
    system = TwoLayerModel(np.linspace(0.1, 10, 2500)).yearly("euler")
    series = simulated(TwoLayerModel(3.0), 40, 20)
    together = kalman.log_likelihood(system, series)
    assert_allclose(together[2400:, 7], kalman.log_likelihood(system[2400:], series[7:8])[:, 0])
    assert (np.isneginf(together).all(axis=1) == ~system.stable).all() and not system.stable[0]


@given(st.sampled_from([None, 10, 55]), st.booleans(), st.floats(0.4, 8))
def test_psi_from_running_sums_equals_the_diagnostic(window, detrend, sensitivity):
    series = 288 + simulated(TwoLayerModel(sensitivity), 90, 5, "euler") + 0.002 * np.arange(90)
    windows = sliding_window_view(series, window or 90, axis=-1)
    expected = statistics.mean(statistics.psi(statistics.anomalies(windows, detrend=detrend)))
    assert_allclose(windowed_psi(series.T, window, detrend=detrend), expected, rtol=1e-7)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ({"step": "euler"}, [0.053, 0.102, 0.144, 0.181]),
        ({"step": "euler", "exchange": 0}, [0.066, 0.161, 0.297, 0.508]),
        ({"step": "exact"}, [0.054, 0.102, 0.144, 0.180]),
        ({}, [0.061, 0.119, 0.170, 0.214]),
    ],
)
def test_mean_psi_against_an_independent_calculation(outcome_of, value, model, expected):
    given = {"models": {"m": model}, "values": [0.1], "detrend": False, "runs": 2000}
    result = outcome_of(study("psi", **given), "a")
    found = [value(result, f"mean of Ψ at S = {s}") for s in (1, 2.5, 5, 10)]
    assert_allclose(found, expected, rtol=0.02)


def test_windowed_psi_against_a_plain_recursion(outcome_of, value):
    rng, upper, deep, record = np.random.default_rng(1), 0, 0, []
    for _ in range(950):
        flux, noise = 0.7 * (upper - deep), rng.normal(0, 0.05, 3000)
        upper, deep = upper - (3.7 / 5 * upper + 1.3 * flux) / 7.3 + noise, deep + flux / 106
        record.append(upper)
    expected = windowed_psi(np.array(record[800:]), 55, detrend=True).mean()
    given = {"models": {"m": {"step": "euler"}}, "values": [0.1], "window": 55, "runs": 2000}
    found = value(outcome_of(study("psi", **given), "a"), "mean of Ψ at S = 5")
    assert found == pytest.approx(expected, rel=0.02)


def test_posteriors_from_psi_against_an_independent_calculation(outcome_of, percentiles, value):
    unsure = {"exchange": {"loc": 0.7, "scale": 0.2, "lower": 0}, "efficacy": "normal(1.3, 0.3)"}
    models = {"known": {"step": "euler"}, "unsure": {"step": "euler", **unsure}}
    result = outcome_of(study("psi", models=models, values=[0.05, 0.1, 0.2], detrend=False), "a")
    expected = {
        "known, Ψ = 0.05": [0.76, 1.01, 1.48],
        "known, Ψ = 0.1": [1.83, 3.34, 8.31],
        "known, Ψ = 0.2": [4.54, 7.70, 9.78],
        "unsure, Ψ = 0.05": [0.74, 1.04, 1.71],
    }
    for method, points in expected.items():  # both sides have sampling error
        assert_allclose(percentiles(result, method)[::2], points, rtol=0.04, err_msg=method)
    assert value(result, "unstable grid points", method="known") > 0


def test_what_a_whole_series_could_tell(outcome_of, percentiles):
    result = outcome_of("annan2020", "whole-series")
    expected = {2.5: [1.94, 3.31, 6.88], 1: [0.83, 1.07, 1.49], 5: [3.20, 5.72, 9.15]}
    for truth, points in expected.items():  # means of 2,000 replicates on both sides
        assert_allclose(percentiles(result, f"true S = {truth}")[::2], points, rtol=0.02)
    assert {one.caveat for one in result.estimates} == {"synthetic"}


def test_control_runs_are_laid_over_the_simple_model(mirror, outcome_of):
    result = outcome_of("annan2020", "unforced", "annual means")
    runs = [run for own in result.overlay.values() for run in own]
    assert len(runs) == sum(run.status != "excluded" for run in result.runs) > 50
    assert all(0.02 < run.psi < 1 and 1.5 < run.sensitivity < 6 for run in runs)
    assert "has no 'sensitivity'" in {run.reason for run in result.runs}


@pytest.fixture
def own(tmp_path):
    """A study of a user's files: a world with S = 3, forced, with noisy and missing years."""
    forcing = 3 * np.sin(np.arange(120) / 6) + np.linspace(0, 4, 120)
    world = TwoLayerModel(3.0, efficacy=1.3)
    clean = simulated(world, 120)[0] + world.yearly().respond(forcing[:, None])[:, 0]
    series = (clean + np.random.default_rng(5).normal(0, 0.04, 120))[20:]
    series[[10, 50]] = np.nan

    def make(shift=0.0, factor=1.0, **more):
        content = {
            "observations": {},
            "diagnostics": {"x": {"statistic": "series", "variable": "x"}},
        }
        for name, values in ("t", factor * series + shift), ("f", forcing):
            table = np.c_[np.arange(2020 - len(values), 2020), values][np.isfinite(values)]
            path = tmp_path / f"{name}.csv"
            np.savetxt(path, table, "%d,%.10f", header="year,x", comments="")
            content["observations"][name] = {"path": str(path), "variable": "x"}
        observed, drive = ({"observations": name, "diagnostic": "x"} for name in "tf")
        given = {"period": [1920, 2019], "spin_up": 20, "error": 0.04, "observed": observed}
        return content | study("series", **given | {"forcing": {"all": drive}} | more)

    make.series, make.forcing = series, forcing
    return make


@pytest.mark.parametrize("spread", [0, 0.2])
def test_a_users_series_gives_the_dense_posterior(outcome_of, percentiles, own, spread):
    axis, seen, logs = np.linspace(1.5, 5, 141), np.isfinite(own.series), []
    for sensitivity in axis:
        model = TwoLayerModel(sensitivity, efficacy=1.3)
        mean = model.yearly().respond(own.forcing[:, None])[20:, 0]
        dense = covariance(model, "annual-mean", 100) + 0.04**2 * np.eye(100)
        dense += 1e3 + spread**2 * np.outer(mean, mean)  # an unknown baseline, and the factor
        normal = scipy.stats.multivariate_normal(mean[seen], dense[np.ix_(seen, seen)])
        logs.append(normal.logpdf(own.series[seen]))
    density = np.exp(np.array(logs) - max(logs))
    cumulative = scipy.integrate.cumulative_trapezoid(density, axis, initial=0)
    expected = np.interp([0.05, 0.17, 0.5, 0.83, 0.95], cumulative / cumulative[-1], axis)
    model = {"scales": {"all": f"normal(1, {spread})"}}
    prior = {"distribution": "uniform", "loc": 1.5, "scale": 3.5}
    found = percentiles(outcome_of(own(shift=287, model=model, prior=prior), "a"), WHOLE)
    assert_allclose(found, expected, atol=0.01)


def test_uncertain_parameters_widen_the_range_and_keep_the_truth(
    outcome_of, percentiles, value, own
):
    known = percentiles(outcome_of(own(), "a"), WHOLE)
    model = {"exchange": "uniform(0.4, 1)", "noise": "uniform(0.02, 0.12)"}
    result = outcome_of(own(model=model, draws=256), "a")
    unsure = percentiles(result, WHOLE)
    assert unsure[0] < 3 < unsure[4] and unsure[4] - unsure[0] > known[4] - known[0]
    assert value(result, "noise") == pytest.approx(0.05, abs=0.015)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"factor": 10}, "does not describe the series"),
        ({"factor": 0}, "not all the same"),
        ({"spin_up": 50}, "'f' has no x for 1870-1899"),
        ({"error": -0.1}, "error must be positive"),
        ({"model": {"noise": 0}}, "noise must be positive"),
        ({"model": {"scales": {"al": 2}}}, "Did you mean 'all'"),
        ({"prior": {"distribution": "flat"}, "model": {"noise": 0.5}, "forcing": {}}, "describe"),
        ({"prior_holds": [{"record": "t"}]}, "counted twice"),
        ({"truths": [3]}, "either an `observed` series or `truths`"),
    ],
)
def test_refusals_of_a_series(outcome_of, own, changes, message):
    with pytest.raises(ClimweighError, match=message):
        outcome_of(own(**changes), "a")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (study("psi", values=[5], runs=500), "come near psi = 5"),
        (study("psi", values=[0.2], runs=500, prior={"distribution": "flat"}), "improper"),
        (study("psi", values=[0.1], window=200), "does not fit"),
        (study("psi", values=[0.1], period=[1, 20_000]), "over the limit"),
        (study("series", truths=[0.1], model={"step": "euler"}), "unstable at S = 0.1"),
        (study("series", truths=[3], replicates=20, prior={"distribution": "flat"}), "improper"),
    ],
)
def test_refusals_of_an_experiment(outcome_of, content, message):
    with pytest.raises(ClimweighError, match=message):
        outcome_of(content, "a")
