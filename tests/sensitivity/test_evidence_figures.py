"""The figures of variability, the budget and the synthesis, against values known beforehand."""

import numpy as np
import pytest

import climweigh as cw
from climweigh.core.errors import ClimweighError
from climweigh.figures.kinds import offers_of
from climweigh.figures.posteriors import AGREES, DIFFERS
from climweigh.sensitivity.psi import PsiSpread, fit_psi
from climweigh.steps.tasks import study_tasks

UNIFORM = {"distribution": "uniform", "lower": 0, "upper": 10}


def points(axes, label):
    (line,) = (one for one in axes.lines if one.get_label() == label)
    return line.get_xydata().T


@pytest.fixture(scope="module")
def psi():
    analysis = {
        "kind": "variability-psi",
        "period": [1, 150],
        "detrend": False,
        "runs": 500,
        "prior": UNIFORM,
        "values": [0.1, 0.05],
        "models": {"deep": {"step": "euler"}},
        "fit_between": [2, 5],
        "published": [{"source": "A", "quantity": "mean of Ψ at S = 5", "values": {"value": 0.15}}],
    }
    return cw.Study({"analyses": {"psi": analysis}}).run()


def test_the_line_is_fitted_to_the_means_in_its_range_alone():
    spreads = [PsiSpread(s, mean, 0.1) for s, mean in [(1, 9), (2, 1), (3, 3), (4, 2), (9, -9)]]
    fit = fit_psi("m", spreads, (2, 4))
    assert (fit.slope, fit.intercept) == pytest.approx((0.5, 0.5))
    with pytest.raises(ClimweighError, match="from 5 to 8 K, but must hold two"):
        fit_psi("m", spreads, (5, 8))


def test_psi_is_drawn_with_its_line_and_the_published_mean(psi):
    (axes,) = psi.plot("psi").axes
    s, means = axes.containers[0].lines[0].get_xydata().T.astype(float)
    # An independent simulation gives these means.
    assert np.interp([2.5, 5], s, means) == pytest.approx([0.102, 0.144], abs=0.004)
    inside = (s >= 2) & (s <= 5)
    residuals = means[inside] - np.interp(s[inside], *points(axes, "line fitted from 2 to 5 K"))
    assert (residuals.sum(), residuals @ s[inside]) == pytest.approx((0, 0), abs=1e-12)
    assert points(axes, "published mean").ravel().tolist() == [5, 0.15]
    with pytest.raises(ClimweighError, match="no model 'depe'"):
        psi.plot("psi", models=["depe"])


def test_chosen_posteriors_are_whole_densities(psi):
    (axes,) = psi.plot("posteriors", methods=["deep, Ψ = 0.1"]).axes
    s, density = points(axes, "deep, Ψ = 0.1 K")
    assert axes.get_legend_handles_labels()[1] == ["deep, Ψ = 0.1 K"]
    (bar,) = (one.get_xdata() for one in axes.lines if one.get_linewidth() == 2)
    shares = [np.trapezoid(density * (s < end), s) for end in bar]
    assert shares == pytest.approx([0.05, 0.95], abs=0.01)
    assert np.trapezoid(density, s) == pytest.approx(1, abs=0.005)
    assert np.trapezoid(density * (s < 3.34), s) == pytest.approx(0.5, abs=0.05)


def test_a_second_model_neither_squeezes_the_first_nor_needs_every_value():
    analysis = {
        "kind": "variability-psi",
        "period": [1, 150],
        "detrend": False,
        "runs": 500,
        "prior": UNIFORM,
        "values": [0.02, 1.0],
        "models": {"quiet": {"noise": 0.01}, "loud": {"noise": 0.2, "exchange": 0}},
    }
    results = cw.Study({"analyses": {"psi": analysis}}).run()
    assert list(results.outcome.methods["quiet"]) == ["Ψ = 0.02"]  # it never reaches 1 K
    legend = results.plot("posteriors").axes[0].get_legend()
    assert [one.get_text() for one in legend.texts] == ["Ψ = 0.02 K", "Ψ = 1 K"]
    drawing = offers_of(results.result)["psi"].draw()
    last = results.outcome.spreads["loud"][-1]
    assert last.mean < drawing.figure.axes[0].get_ylim()[1] < last.mean + 2 * last.sd
    assert drawing.caption.endswith("Bars that reach the top are cut.")


def test_a_budget_states_its_inputs_and_gives_the_ratio_one_colour_and_one_curve():
    offers = offers_of(cw.Study.load("energy-budget").run("glacial").result)
    whole, small = (offers[name].draw() for name in ("distributions", "posteriors"))
    assert "temperature change −5 K, forcing −9 W m⁻²." in whole.caption
    curves, bars = whole.figure.axes
    assert curves.get_ylabel() == "Probability density\n(per K)"
    names = [one.get_text() for one in bars.get_yticklabels()]
    assert names == ["Bayes, Cauchy prior", "Bayes, uniform prior", "sampled ratio"]
    handles, labels = small.figure.axes[0].get_legend_handles_labels()
    assert labels == names
    assert [one.get_color() for one in handles] == [one.get_color() for one in curves.lines]


def test_the_update_has_the_cauchy_prior_and_its_values_count_as_fitted():
    results = cw.Study.load("energy-budget").run("heat-uptake")
    assert results.published.status.tolist() == ["fitted"] * 6
    (axes,) = results.plot("variants").axes
    s, density = points(axes, "Cauchy prior")
    mass = np.arctan(7.5 / 3) + np.arctan(2.5 / 3)
    assert density == pytest.approx(3 / mass / (9 + (s - 2.5) ** 2), rel=2e-3)
    assert points(axes, AGREES)[0].tolist() == [1.41, 2.35, 4.61, 1.53, 2.57, 5.17]
    s, density = points(axes, "heat uptake = 0.68 W m⁻²")
    assert np.trapezoid(density * (s < 2.35), s) == pytest.approx(0.5, abs=0.02)


def test_the_implicit_prior_of_a_feedback_is_drawn_as_the_inverse_square():
    (axes,) = cw.Study.load("energy-budget").run("feedback").plot("priors").axes
    s, shape = points(axes, "the ratio's implicit prior")
    assert shape == pytest.approx((3.7 / 2.3 / s) ** 2, rel=5e-3)


def test_the_ratio_rises_from_its_first_point_without_a_level_stub():
    (axes,) = cw.Study.load("energy-budget").run("feedback").plot("posteriors").axes
    _, density = points(axes, "sampled ratio")
    assert (np.diff(density[: density.argmax()]) > 0).all()


def test_the_missed_bound_of_the_synthesis_differs_in_the_table_and_the_figure():
    results = cw.Study.load("sherwood2020").run("sherwood", variants=False)
    missed = results.published.query("status == 'differs'")
    assert missed.quantity.tolist() == ["uniform prior on S, S, p95", "span of the tests, S, p95"]
    bars = results.plot("distributions").axes[1]
    values, heights = points(bars, DIFFERS)
    rows = [bars.get_yticklabels()[round(height)].get_text() for height in heights]
    assert (values.tolist(), rows) == ([5.7, 5.7], ["uniform prior on S", "span of the tests"])


def test_the_workflow_gives_these_figures_the_published_values_that_have_no_label(tmp_path):
    tasks = study_tasks(cw.Study.load("sherwood2020"), tmp_path)
    (plot,) = (one for one in tasks if (one.rule, one.name) == ("plot", "sherwood"))
    (analysis,) = plot.settings["analyses"]
    assert {"p95": 5.7} in [entry.values for entry in analysis["settings"].published]


def test_a_ratio_without_an_upper_bound_is_drawn_without_its_runaway_draws():
    budget = {"kind": "energy-budget", "feedback": "normal(-1, 1)", "vary": {"forcing_2x": [4]}}
    (axes,) = cw.Study({"analyses": {"budget": budget}}).run().plot("variants").axes
    s, density = points(axes, "forcing 2x = 3.7 W m⁻²")
    # S = 3.7 / -feedback has the density N(3.7 / S; 1, 1) * 3.7 / S².
    assert np.interp(3.7, s, density) == pytest.approx(0.39894 / 3.7, rel=0.02)
    assert axes.get_xlim()[1] < 1000
