"""The published methods on the papers' tables, against independent calculations."""

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

from climweigh.methods.bayes import Bayes
from climweigh.methods.discrepancy import Discrepancy
from climweigh.methods.kalman import Kalman
from climweigh.methods.likelihood import LikelihoodWeights
from climweigh.methods.ols import OLS
from climweigh.study.shipped import find_study
from climweigh.validation.training import Observed, Training

LEVELS = [0.05, 0.5, 0.95]
CAUCHY = {"distribution": "cauchy", "loc": 2.5, "scale": 3, "lower": 0}
GAMMA = {"distribution": "gamma", "shape": {"a": 2}, "scale": 2}
GLACIAL, PLIOCENE = Observed(np.array([-2.2]), 0.4), Observed(np.array([0.8]), 1.0)
PSI = Observed(np.array([0.13]), 0.016)


def shipped(study, ensemble, predictor, *generations):
    content = yaml.safe_load(find_study(study).read_text(encoding="utf-8"))
    rows = content["ensembles"][ensemble]["table"]
    rows = [row for row in rows if not generations or row["generation"] in generations]
    return Training.of({"x": [row[predictor] for row in rows]}, [row["ecs"] for row in rows])


def paleo(period, *generations):
    return shipped("renoult2020", period, period, *generations)


@pytest.fixture(scope="module")
def cox():
    return shipped("demo", "cox", "psi")


def predict(method, training, observed):
    return method.fit(training).predict({"x": observed})[0]


def parameters(method, training):
    return list(method.fit(training).parameters(None).values())


def renoult(period, prior=CAUCHY):
    slope = {"mean": -1 if period == "glacial" else 1, "sd": 1}
    priors = {"slope": slope, "intercept": {"mean": 0, "sd": 1}, "scatter": 5}
    return Bayes(prior=prior, coefficients={"x": priors})


@pytest.mark.parametrize(
    ("period", "generations", "prior", "expected"),
    [
        ("glacial", [], CAUCHY, [0.61, 2.66, 5.21]),
        ("glacial", ["PMIP2"], CAUCHY, [0.95, 2.68, 4.52]),
        ("glacial", ["PMIP2"], GAMMA, [1.04, 2.63, 4.49]),
        ("glacial", ["PMIP2", "PMIP3"], CAUCHY, [0.71, 2.63, 4.79]),
        ("glacial", ["PMIP2", "PMIP3"], GAMMA, [0.87, 2.59, 4.77]),
        ("glacial", ["PMIP3"], CAUCHY, [0.66, 2.77, 5.52]),
        ("pliocene", [], CAUCHY, [0.51, 2.34, 4.43]),
        ("pliocene", ["PlioMIP1"], CAUCHY, [0.46, 2.42, 4.98]),
    ],
)
def test_bayes_on_the_paleoclimate_models(period, generations, prior, expected):
    observed = GLACIAL if period == "glacial" else PLIOCENE
    posterior = predict(renoult(period, prior), paleo(period, *generations), observed)
    assert_allclose(posterior.quantile(LEVELS), expected, atol=0.02)


@pytest.mark.parametrize(
    ("period", "generations", "expected"),
    [
        ("glacial", ["PMIP2"], [-0.621, -0.514, 0.522]),
        ("glacial", [], [-0.422, -1.102, 0.543]),
        ("pliocene", [], [0.741, -0.807, 0.434]),
    ],
)
def test_posterior_means_of_the_coefficients(period, generations, expected):
    assert_allclose(parameters(renoult(period), paleo(period, *generations)), expected, atol=0.001)


def test_a_cauchy_prior_leaves_the_posterior_a_mean_but_no_sd():
    posterior = predict(renoult("glacial"), paleo("glacial"), GLACIAL)
    assert np.isfinite(posterior.mean()) and np.isnan(posterior.sd())
    assert np.isfinite(predict(renoult("glacial", GAMMA), paleo("glacial"), GLACIAL).sd())


@pytest.mark.parametrize(
    ("method", "period", "generations", "expected"),
    [
        (OLS(), "glacial", ["PMIP2"], [1.18, 2.80, 4.35]),
        (OLS(), "glacial", ["PMIP2", "PMIP3"], [1.59, 3.03, 4.44]),
        (OLS(), "glacial", [], [1.58, 3.02, 4.43]),
        (OLS(), "pliocene", [], [0.77, 2.61, 4.33]),
        (Kalman(), "glacial", ["PMIP2"], [1.76, 2.89, 4.02]),
        (Kalman(), "glacial", ["PMIP2", "PMIP3"], [1.95, 3.13, 4.30]),
        (Kalman(), "glacial", [], [1.85, 3.08, 4.31]),
        (Kalman(), "pliocene", [], [2.05, 3.20, 4.34]),
    ],
)
def test_the_comparators_of_renoult(method, period, generations, expected):
    observed = GLACIAL if period == "glacial" else PLIOCENE
    prediction = predict(method, paleo(period, *generations), observed)
    assert_allclose(prediction.quantile(LEVELS), expected, atol=0.02)


def test_hargreaves_with_student_errors():
    training, observed = paleo("glacial", "PMIP2"), Observed(np.array([-1.8]), 0.36, dof=6)
    assert_allclose(parameters(OLS(), training), [0.089, -1.228, 0.603], atol=0.001)
    regression = predict(OLS(), training, observed)
    assert_allclose(regression.quantile(LEVELS), [0.54, 2.33, 3.96], atol=0.02)
    assert regression.cdf(0) > 0.01  # not clipped
    fit = LikelihoodWeights().fit(training)
    weights = [0.04, 0.03, 0.41, 0.01, 0.19, 0.04, 0.27]
    assert_allclose(fit.weights({"x": observed}), weights, atol=0.005)
    assert_allclose(fit.predict({"x": observed})[0].quantile(LEVELS), [1.10, 2.47, 4.14], atol=0.02)
    vague = fit.predict({"x": Observed(np.array([-1.8]), 1e4)})[0]
    assert_allclose(vague.quantile(LEVELS), [1.35, 3.14, 4.88], atol=0.02)


def test_cox(cox):
    method = OLS(errors="gaussian")
    assert_allclose(parameters(method, cox), [1.232, 12.076, 0.555], atol=0.001)
    ecs = predict(method, cox, PSI)
    expected = [1.79, 2.22, 2.80, 3.39, 3.81]
    assert_allclose(ecs.quantile([0.05, 0.17, 0.5, 0.83, 0.95]), expected, atol=0.01)
    assert ecs.cdf(1.5) == pytest.approx(0.017, abs=0.001)
    assert 1 - ecs.cdf(4.5) == pytest.approx(0.0026, abs=0.0003)


def test_kalman_on_the_cox_table(cox):
    ecs = predict(Kalman(), cox, PSI)
    assert_allclose([ecs.mean(), ecs.sd()], [2.839, 0.567], atol=0.001)


def test_bowmans_snow_albedo_interval():
    first, second = np.array([[1, 1, -1, -1], [1, -1, 1, -1]]) * np.sqrt(3 / 4)
    target = -0.905 + 0.317 * (0.86 * first + np.sqrt(1 - 0.86**2) * second)
    training = Training.of({"x": -0.860 + 0.244 * first}, target)
    feedback = predict(Kalman(), training, Observed(np.array([-0.87]), 0.04))
    assert_allclose(feedback.mean() + feedback.sd() * np.array([-2, 2]), [-1.25, -0.58], atol=0.005)


@pytest.mark.parametrize(
    ("confidence", "discrepancies", "expected"),
    [
        (1.0, [0, 0, 0], [1.72, 2.20, 2.80, 3.41, 3.87]),
        (0.99, [0.467, 3.72, 0.333], [1.57, 2.19, 2.80, 3.42, 4.03]),
        (0.90, [0.950, 6.76, 0.541], [1.34, 2.09, 2.80, 3.51, 4.25]),
        (0.66, [1.783, 12.33, 0.905], [0.80, 1.81, 2.80, 3.79, 4.79]),
        (0.50, [2.573, 17.68, 1.148], [0.31, 1.54, 2.80, 4.06, 5.27]),
    ],
)
def test_williamson_and_sansom(cox, confidence, discrepancies, expected):
    method = Discrepancy(confidence=confidence, mean=3, sd=1.5)
    assert_allclose(parameters(method, cox), discrepancies, rtol=0.005)
    ecs = predict(method, cox, PSI)
    assert_allclose(ecs.quantile([0.05, 0.17, 0.5, 0.83, 0.95]), expected, atol=0.02)
