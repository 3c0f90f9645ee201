"""Pseudo-observations have the real observation's errors."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.core.distances import distances_to
from climweigh.methods import knutti
from climweigh.methods.calibrated import Calibrated
from climweigh.methods.discrepancy import Discrepancy
from climweigh.methods.ols import OLS
from climweigh.methods.votes import Equal
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.scores import skill
from climweigh.validation.training import Observed, Protocol, Training


def world(models=60, members=1, cells=(), internal=0.0, **protocol):
    """The predictor is the target, a standard normal value, and any internal variability."""
    rng = np.random.default_rng(1)
    model = np.repeat(np.arange(models), members)
    y = scipy.stats.norm.ppf((rng.permutation(models) + 0.5) / models)[model]
    x = np.multiply.outer(y, np.ones(cells)) + internal * rng.normal(size=(len(y), *cells))
    names = {"model": [f"m{i}" for i in model], "family": [f"f{i % 12}" for i in model]}
    return Training.of({"x": x}, y, protocol=Protocol(**protocol), **names)


def like(training, error=0.0, **more):
    value = np.zeros_like(training.diagnostics["x"].area)
    return training.observed_like({"x": Observed(value, error, **more)})


def errors(training):
    """(truth, draw, cell)."""
    true = training.diagnostics["x"].values
    return np.array(
        [
            [one["x"].value - true[run] for one in training.pseudo_observations(run)]
            for run in training.truths
        ]
    )


def scores(method, training):
    trials = (perfect_model_test(one.fit, training) for one in (method, Equal()))
    return skill(*trials, training)


@pytest.mark.parametrize(("dof", "draws"), [(np.inf, 2), (3, 2), (np.inf, 6)])
def test_the_errors_have_the_stated_distribution_and_the_method_is_told(dof, draws):
    training = like(world(error_draws=draws), 0.5, dof=dof)
    law = scipy.stats.norm(0, 0.5) if np.isinf(dof) else scipy.stats.t(dof, 0, 0.5)
    assert scipy.stats.kstest(errors(training).ravel(), law.cdf).statistic < 1 / (60 * draws)
    assert {(one["x"].error, one["x"].dof) for one in training.pseudo_observations(0)} == {
        (0.5, dof)
    }


def test_only_variability_beyond_the_members_is_added():
    training = world(members=3, internal=0.3)
    own = pd.Series(training.diagnostics["x"].values[:, 0]).groupby(training.labels["model"]).var()
    more = like(training, variability=0.5)
    assert errors(more).var() == pytest.approx(0.25 - own.mean(), rel=0.01)
    assert more.pseudo_observations(0)[0]["x"].variability == 0.5
    less = like(training, variability=0.1)
    assert not errors(less).any()
    assert less.pseudo_observations(0)[0]["x"].variability is None


def test_a_run_is_observed_once_if_there_is_no_error_or_it_is_turned_off():
    for training in like(world()), like(world(error_draws=0), 0.5):
        assert_allclose(errors(training), np.zeros((60, 1, 1)))


def test_two_predictors_have_independent_errors():
    x = np.arange(300.0)
    both = dict.fromkeys("xz", Observed(np.zeros(1), 1.0))
    training = Training.of({"x": x, "z": x}, x).observed_like(both)
    seen = [(one, x[run]) for run in training.truths for one in training.pseudo_observations(run)]
    drawn = np.array([[one[name].value[0] - true for name in "xz"] for one, true in seen]).T
    assert abs(np.corrcoef(drawn)[0, 1]) < 0.1


def test_a_fields_error_does_not_average_out_and_its_distances_are_exact():
    sd = np.linspace(0.5, 1, 20)
    training = like(world(cells=(20,), internal=0.1), sd)
    drawn = errors(training)
    assert_allclose(drawn.std(axis=(0, 1)), sd, rtol=0.2)
    assert drawn.mean(axis=2).std() > 0.6  # independent errors would leave 0.17
    fold = training.subset(training.labels["family"] != "f0").diagnostics["x"]
    seen = training.pseudo_observations(0)[1]["x"].value
    assert_allclose(fold.distances_from(seen), distances_to(fold.values, seen, fold.area))


@pytest.mark.parametrize("error", [0.5, 1.0, 5.0])
def test_the_skill_is_that_which_the_error_leaves(error):
    """The posterior SD is error / sqrt(1 + error^2), and CRPS is proportional to the SD."""
    found = [scores(Calibrated(), like(world(seed=seed), error)) for seed in range(3)]
    crpss = [one["crpss"] for one in found]
    assert np.mean(crpss) == pytest.approx(1 - error / np.hypot(1, error), abs=0.03)
    assert np.ptp(crpss) < 0.03
    assert found[0]["coverage90"] == pytest.approx(0.9, abs=0.05)


def test_opposite_errors_do_not_cancel_in_the_correlation():
    found = scores(OLS(), like(world(internal=0.01), 1.0))
    assert found["correlation"] == pytest.approx(0.5**0.5, abs=0.01)


@pytest.mark.parametrize("method", [OLS(), Discrepancy()])
def test_the_coarser_prediction_scores_as_the_fine_one(method):
    fit, seen = method.fit(world(internal=0.5)), {"x": Observed(np.ones(1), 0.5, 5)}
    truths = np.linspace(-1, 2, 7)[:, None]
    assert_allclose(
        fit.predict_for_scoring(seen).crps(truths), fit.predict(seen).crps(truths), 0.02
    )


def test_sigma_is_tuned_on_the_same_pseudo_observations(monkeypatch):
    training, method = like(world(24, 2, internal=0.1), 1.0), knutti.Knutti()
    whole = method.fit(training)
    assert whole.sigma_d > 2 * method.fit(world(24, 2, internal=0.1)).sigma_d
    monkeypatch.setattr(knutti.KnuttiFit, "_typical_distance", lambda _, name: whole.scales[name])
    trials = perfect_model_test(partial(method.sweep, sigmas=knutti.SIGMAS), training)
    assert whole.sigma_d == knutti.choose_sigma(training.truth_votes @ trials.covered90, 0.9)[0]


def test_a_worthless_observation_has_no_skill_in_whatever_order_the_rows_come():
    rng = np.random.default_rng(0)
    tcr = rng.normal(2, 0.4, 30)
    table = pd.DataFrame({"tcr": tcr, "y": 2 * tcr + rng.normal(0, 0.3, 30)})
    table["model"] = [f"m{i}" for i in range(30)]

    def crpss(rows, sd):
        out = cw.constrain(rows, target="y", observed={"tcr": (1.8, sd)}, methods=["calibrated"])
        return out.skill.set_index("method").crpss["calibrated"]

    assert crpss(table, 0.01) > 0.4
    assert abs(crpss(table, 5)) < 0.03
    assert crpss(table[::-1], 0.4) == pytest.approx(crpss(table, 0.4), abs=1e-12)
