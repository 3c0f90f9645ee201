"""Equal votes, family votes and the knutti weights, against arithmetic and invariances."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.core.errors import ClimweighError, Unsuitable
from climweigh.methods import knutti
from climweigh.methods.knutti import (
    SIGMAS,
    Coverage,
    Knutti,
    choose_sigma,
    performance_weights,
)
from climweigh.methods.votes import Equal, Family
from climweigh.report.chapter import note
from climweigh.validation.perfect_model import perfect_model_test
from climweigh.validation.training import Observed, Protocol, Training

SEEDS = st.integers(0, 10_000)


def observed(**values):
    return {name: Observed(np.atleast_1d(np.asarray(x, float))) for name, x in values.items()}


def weights_of(x, observation, model=None, **settings):
    training = Training.of({"x": x}, np.arange(len(x)), model=model)
    return Knutti(**settings).fit(training).weights(observed(x=observation))


def ensemble(seed, *, cells=(), leave_out="family"):
    """Nine models in five families, with one to four members, a number and a field."""
    rng = np.random.default_rng(seed)
    model = np.repeat(np.arange(9), rng.integers(1, 5, 9))

    def draw(*shape):
        return rng.normal(size=(9, *shape))[model] + 0.3 * rng.normal(size=(len(model), *shape))

    x = draw()
    return Training.of(
        {"x": x, "field": draw(4)},
        (draw(*cells).T + 2 * x).T.round(1),  # rounded, for ties
        model=model.astype(str),
        family=(model // 2).astype(str),
        protocol=Protocol(leave_out=leave_out),
    )


def test_votes_are_shared_among_members_and_relatives():
    training = Training.of({}, np.arange(5), model=list("aaabc"), family=list("xxxxy"))
    assert_allclose(Equal().fit(training).weights({}), [1 / 9, 1 / 9, 1 / 9, 1 / 3, 1 / 3])
    assert_allclose(Family().fit(training).weights({}), [1 / 12, 1 / 12, 1 / 12, 1 / 4, 1 / 2])


def test_three_models_by_hand():
    # Pairs are 1, 2 and 3 apart, so the scale is 2: S = 0.5, 1, 1.5 and D = 0.5, 0, 1.
    e = np.exp
    expected = [e(-1) / (1 + e(-1) + e(-9)), 1 / (1 + e(-1) + e(-4)), e(-4) / (1 + e(-4) + e(-9))]
    assert_allclose(weights_of([0, 1, 3], 1, sigma_d=0.5), expected / np.sum(expected))


def test_diagnostics_are_averaged_by_their_contributions():
    training = Training.of({"x": [0, 1, 3], "y": [30, 10, 0]}, np.arange(3))
    fit = Knutti(sigma_d=1, performance={"x": 3, "y": 1}, independence={"y": 1}).fit(training)
    assert_allclose(fit.distance(observed(x=0, y=0)), [0.375, 0.5, 1.125])
    assert_allclose(fit.separation[0], [0, 1, 1.5])


def test_identical_models_share_one_vote():
    assert_allclose(weights_of([0, 0, 9], 4.5, sigma_d=1, sigma_s=0.1), [0.25, 0.25, 0.5])


def test_distant_models_do_not_underflow():
    weights = performance_weights(np.array([0.9, 1.0, 1.1]), np.ones(3), 0.03)
    assert_allclose(np.log(weights), [0, -0.19 / 0.0009, -0.4 / 0.0009], atol=1e-9)


def test_a_huge_sigma_d_leaves_the_independence_weights():
    assert_allclose(weights_of([0, 0, 9], 0, sigma_d=1e9, sigma_s=0.1), [0.25, 0.25, 0.5])


@pytest.mark.parametrize("settings", [{"sigma_d": 0}, {"sigma_s": -1}, {"performance": {"x": -1}}])
def test_settings_that_are_not_positive_are_refused(settings):
    with pytest.raises(ClimweighError, match="greater than 0"):
        Knutti(**settings)


def test_a_missing_distance_names_the_model():
    with pytest.raises(ClimweighError, match="has no value for b"):
        weights_of([0, np.nan, 1], 0, model=list("abc"), sigma_d=1)


def test_a_diagnostic_without_spread_is_ignored_with_a_note():
    fit = Knutti(sigma_d=0.5).fit(Training.of({"x": [0, 1, 3], "flat": [2, 2, 2]}, np.arange(3)))
    assert_allclose(fit.weights(observed(x=1, flat=7)), weights_of([0, 1, 3], 1, sigma_d=0.5))
    assert "'flat' is the same" in note(fit.findings(None)[0]).text


@given(SEEDS, st.floats(1e-6, 1e6), st.floats(-100, 100))
def test_weights_ignore_units_and_order(seed, factor, offset):
    rng = np.random.default_rng(seed)
    x, order = rng.normal(size=(10, 3)), rng.permutation(10)
    model = np.array(list("aaabbcdefg"))
    settings = {"sigma_d": 0.6, "sigma_s": "members"}
    weights = weights_of(x, np.zeros(3), model, **settings)
    moved = weights_of(
        (x[order] + offset) * factor, np.full(3, offset * factor), model[order], **settings
    )
    assert_allclose(moved, weights[order], rtol=1e-6)
    assert weights.sum() == pytest.approx(1)


@given(SEEDS)
def test_among_independent_models_the_nearer_has_more_weight(seed):
    x = np.random.default_rng(seed).normal(size=8)
    weights = weights_of(x, 0.2, sigma_d=1, sigma_s=1e-9)
    assert (np.diff(weights[np.argsort(abs(x - 0.2))]) <= 0).all()


def test_sigma_s_lies_midway_between_members_and_models():
    # a's members are 2 apart and b's 4. The models are 10, 30 and 20 apart, so the scale is 20.
    training = Training.of({"x": [-1, 1, 8, 12, 30]}, np.arange(5), model=list("aabbc"))
    fit = Knutti(sigma_d=1, sigma_s="members").fit(training)
    assert fit.sigma_s == pytest.approx((3 / 20 + 20 / 20) / 2)
    assert fit.parameters(None)["sigma_S"] == fit.sigma_s


def test_without_members_sigma_s_is_the_papers_and_says_so():
    fit = Knutti(sigma_d=1, sigma_s="members").fit(Training.of({"x": [0, 1, 3]}, np.arange(3)))
    assert fit.sigma_s == 0.5
    assert "No model has several members" in note(fit.findings(None)[0]).text


@pytest.mark.parametrize("members", ["merged", "separate"])
def test_a_fold_knows_nothing_of_the_withheld_runs(members, monkeypatch):
    monkeypatch.setattr(knutti, "DENSE", 0)  # the path that reads the whole ensemble's distances
    whole = ensemble(3)
    first = whole.subset(whole.labels["family"] != "1")
    fold = first.subset(first.labels["family"] != "3")
    method = Knutti(sigma_s="members", members=members)
    weights = method.fit(fold).weights(whole.pseudo_observation(0))
    monkeypatch.undo()
    values = {name: quantity.values for name, quantity in fold.diagnostics.items()}
    labels = {name: fold.labels[name] for name in ("model", "family")}
    alone = method.fit(Training.of(values, fold.target.values, **labels))
    assert_allclose(weights, alone.weights(whole.pseudo_observation(0)))


@pytest.mark.parametrize("members", ["merged", "separate"])
@pytest.mark.parametrize(("leave_out", "cells"), [("family", ()), ("model", (3,)), ("run", ())])
@pytest.mark.parametrize("seed", range(3))
def test_the_coverage_curve_is_a_plain_perfect_model_test(
    seed, leave_out, cells, members, monkeypatch
):
    training = ensemble(seed, cells=cells, leave_out=leave_out)
    method = Knutti(members=members)
    whole = method.fit(training)
    if leave_out == "run" and members == "merged":
        # Tuning leaves the truth in its own model's mean distances; alone, it is the whole model.
        training = training.subset(np.diff(training.model_index, prepend=-1) != 0)
        whole = method.fit(training)
    # Tuning holds the scales fixed, so the plain test is given the same ones.
    monkeypatch.setattr(knutti.KnuttiFit, "_typical_distance", lambda _, name: whole.scales[name])
    trials = perfect_model_test(partial(method.sweep, sigmas=SIGMAS), training)
    plain = training.truth_votes @ trials.covered90
    distance = np.array([whole.distance(training.pseudo_observation(i)) for i in training.truths])
    coverage = Coverage(training, whole.averaging, distance[:, None], whole.similarity, 0.9)
    assert_allclose(coverage.curve(SIGMAS), plain)
    assert np.ptp(plain) > 0.1
    assert whole.sigma_d == choose_sigma(plain, 0.9)[0]


@pytest.mark.parametrize("level", [0.5, 0.8, 0.9, 0.99])
@pytest.mark.parametrize("cells", [(), (3,)])
@pytest.mark.parametrize("seed", range(4))
def test_the_search_for_sigma_finds_what_the_whole_curve_gives(seed, cells, level, monkeypatch):
    monkeypatch.setattr(knutti, "BLOCK", 500)  # few sigmas at a time, as in a large ensemble
    rng = np.random.default_rng(seed)
    x = rng.normal(size=40)
    training = Training.of({"x": x}, (x + rng.normal(0, 0.5, (*cells, 40))).T)
    fit = Knutti(sigma_d=1).fit(training)
    distance = np.abs(x[:, None, None] + rng.normal(0, 0.2, (40, 2, 1)) - x)
    coverage = Coverage(training, fit.averaging, distance, fit.similarity, level)
    assert coverage.search() == pytest.approx(choose_sigma(coverage.curve(SIGMAS), level))


def test_the_first_sigma_that_covers_is_chosen_or_else_the_best():
    curve = np.interp(SIGMAS, [0.1, 0.5, 0.7, 2], [0.5, 0.9, 0.8, 0.95])
    assert choose_sigma(curve, 0.9) == pytest.approx((0.5, 0.9))
    assert choose_sigma(curve, 0.99) == pytest.approx((2, 0.95))


def test_coverage_that_no_sigma_reaches_is_reported():
    # Whatever the weights, the lowest and the highest of five lie outside the others.
    fit = Knutti().fit(Training.of({"x": np.arange(5)}, np.arange(5)))
    (words,) = map(note, fit.findings(None))
    assert words.level == "warning"
    assert "No σ_D" in words.text
    assert "The best, 60%" in words.text


def test_one_family_cannot_choose_sigma_d():
    with pytest.raises(Unsuitable, match="set sigma_d"):
        Knutti().fit(Training.of({"x": [0, 1, 3]}, np.arange(3), family=list("xxx")))


def table_study(rows, **settings):
    analysis = {
        "ensemble": "runs",
        "predictors": ["x"],
        "target": "y",
        "observed": {"x": {"value": 1.2, "sd": 0.1}},
        "methods": {"family": {}, "knutti": settings},
    }
    return {"ensembles": {"runs": {"table": rows}}, "analyses": {"a": analysis}}


def table_rows():
    rng = np.random.default_rng(0)
    return [
        {"model": f"M{i // 2}", "member": f"r{i % 2 + 1}", "x": x, "y": 2 * x + e}
        for i, (x, e) in enumerate((rng.normal(size=(16, 2)) + 1).tolist())
    ]


def test_49_copies_of_a_member_change_no_weight():
    rows = table_rows()
    copies = [rows[0] | {"member": f"r{number}"} for number in range(3, 52)]
    before, after = (cw.Study(table_study(one)).run() for one in (rows, rows + copies))
    assert after.weights.equals(before.weights)
    assert sum(after.weights.method == "knutti") == 16
    assert sum(after.runs.status == "excluded") == 49


def test_weight_on_one_model_draws_a_warning():
    result = cw.Study(table_study(table_rows(), sigma_d=0.003)).run()
    warnings = [one.text for one in result.chapter.notes if one.level == "warning"]
    assert any("effective ensemble size 1.0" in text for text in warnings)
