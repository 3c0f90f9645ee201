from dataclasses import replace

import numpy as np
import pytest
import scoringrules
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from climweigh.core.distribution import Distribution
from climweigh.core.errors import Unsuitable
from climweigh.methods.registry import METHODS
from climweigh.methods.votes import Equal
from climweigh.validation.perfect_model import CENTRAL, Trials, perfect_model_test, score
from climweigh.validation.scores import skill
from climweigh.validation.training import Protocol, Quantity, Training


def related(seed=0, **protocol):
    """Six families of two models, with one to five members each."""
    rng = np.random.default_rng(seed)
    model = np.repeat(np.arange(12), 1 + np.arange(12) % 5)
    forced = rng.normal(size=12)[model]
    x, y = forced + 0.3 * rng.normal(size=(2, len(model)))
    return Training.of({"x": x}, y, model=model, family=model // 2, protocol=Protocol(**protocol))


@pytest.mark.parametrize(
    "name", [name for name, one in METHODS.items() if not one.reads_record and name != "screen"]
)
def test_the_withheld_familys_targets_cannot_change_their_prediction(name):
    training = related()
    withheld = training.labels["family"] == 2
    changed = replace(training, target=Quantity.of(training.target.values[:, 0] + 5 * withheld))
    before, after = (perfect_model_test(METHODS[name]().fit, one) for one in (training, changed))
    own = withheld[training.truths]
    for field in ("predicted", "lower", "upper"):
        assert_array_equal(getattr(before, field)[own], getattr(after, field)[own])
    assert not np.allclose(before.predicted[~own], after.predicted[~own])


@given(st.sampled_from(["family", "model", "run"]), st.integers(1, 6))
def test_each_truth_is_tested_once_without_its_group(leave_out, members):
    training = related(leave_out=leave_out, members=members)
    labels, tested = training.labels[leave_out], []
    for truths, remaining in training.folds():
        assert_array_equal(remaining, ~np.isin(labels, labels[truths]))
        tested += list(truths)
    model = training.labels["model"]
    first = [run for run in range(len(model)) if (model[:run] == model[run]).sum() < members]
    assert sorted(tested) == first
    assert_allclose(np.bincount(model[first], training.truth_votes), 1 / 12)


def test_equal_votes_score_as_in_scoringrules():
    training = related()
    y, model, family = training.target.values[:, 0], *map(training.labels.get, ("model", "family"))
    expected = []
    for run in training.truths:
        others = family != family[run]
        copies = 60 // np.bincount(model)[model[others]]  # gives every model 60 members
        expected.append(
            scoringrules.crps_ensemble(y[run], np.repeat(y[others], copies), estimator="nrg")
        )
    assert_allclose(perfect_model_test(Equal().fit, training).crps, expected)


def test_a_map_scores_the_area_mean_of_its_cells():
    prediction, truth, area = Distribution.student([0, 1], [1, 2]), [0.3, 5.0], [0.75, 0.25]
    found = Trials(*(cells @ area for cells in score(prediction, np.array(truth))))
    expected = scoringrules.crps_normal(np.array(truth), np.array([0, 1]), np.array([1, 2])) @ area
    assert found.crps == pytest.approx(expected, rel=1e-3)
    assert found.covered90 == 0.75
    # The truths lie on the edges of the central 23.6% and 95.4% ranges.
    assert_allclose(found.covered, 0.75 * (CENTRAL > 0.236))


def test_a_truth_on_a_bound_is_held_by_the_ranges_that_reach_it():
    prediction = Distribution.student([0.5], [1]).clip((0, None))  # 30.9% lies on the bound
    found = Trials(*(cells[..., 0] for cells in score(prediction, np.zeros(1))))
    assert_array_equal(found.covered, CENTRAL > 1 - 2 * 0.309)


@given(st.integers(0, 1000))
def test_the_calibration_curve_agrees_with_the_quantiles(seed):
    trials = perfect_model_test(Equal().fit, related(seed))
    assert_array_equal(trials.covered[:, np.isclose(CENTRAL, 0.9)].ravel(), trials.covered90)


def test_each_model_counts_once_and_families_are_the_units_of_the_range():
    training = Training.of({"x": range(4)}, range(4), model=list("aaab"), family=list("aaab"))
    baseline = replace(perfect_model_test(Equal().fit, training), crps=np.ones(4))
    found = skill(replace(baseline, crps=np.array([0.1, 0.2, 0.3, 0.8])), baseline, training)
    # Without a family the ratio is 0.8 or 0.2, so the jackknife's SD of its log is log(2).
    reach = np.exp(6.31375 * np.hypot(np.log(2), 0.6 / 2))  # Student's 95% point for 1 degree
    expected = [1 - 0.5 * reach, 0.5, 1 - 0.5 / reach]
    assert_allclose([found[k] for k in ("crpss_p05", "crpss", "crpss_p95")], expected, 1e-5)
    same = skill(baseline, baseline, training)
    assert same["crpss_p05"] == same["crpss_p95"] == 0


def test_another_source_is_used_without_the_truths_relatives():
    tested = Training.of({"x": [0, 0]}, [0, 0], family=["a", "z"])
    source = Training.of({"x": [0, 0, 0]}, [10, 1, 4], family=["a", "b", "c"])
    assert_allclose(perfect_model_test(Equal().fit, tested, source).predicted, [2.5, 5])


def test_one_family_cannot_be_tested():
    with pytest.raises(Unsuitable, match="all runs belong to one family"):
        perfect_model_test(Equal().fit, Training.of({"x": range(3)}, range(3), family=list("aaa")))
