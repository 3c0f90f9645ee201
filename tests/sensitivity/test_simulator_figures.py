"""What the figures of simulators show, against hand arithmetic and independent values."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import climweigh as cw
from climweigh.core.errors import ClimweighError
from climweigh.figures.calibration import between_nodes
from climweigh.figures.kinds import offers_of
from climweigh.report.wording import note
from climweigh.sensitivity.calibration import GoodnessOfFit
from climweigh.sensitivity.prior_surface import PriorSurface
from climweigh.study.shipped import find_study
from climweigh.study.yaml_file import read_yaml

POINTS = {"y": {"times": [0, 1, 2], "values": [1, 3, 5], "sd": 1}}


@pytest.fixture
def drawn(tmp_path):
    def run(**settings):
        study = cw.Study({"analyses": {"a": {"observables": POINTS, **settings}}})
        figures = study.run().figures()
        for name, figure in figures.items():
            figure.savefig(tmp_path / f"{name}.png", dpi=50)
        return figures

    return run


@pytest.mark.parametrize(
    ("offset", "names"),
    [
        ({"value": 1}, ["marginals", "fit"]),
        ({"range": [-3, 5]}, ["marginals", "fit", "joint", "factor"]),
    ],
)
def test_one_or_two_parameters_with_awkward_names(drawn, offset, names):
    figures = drawn(
        kind="calibration",
        simulator={"powers": {"offset": 0, "$dy/dt$": 1}},
        parameters={"offset": offset, "$dy/dt$": {"range": [1.5, 2.5], "units": "K"}},
    )
    assert list(figures) == names
    assert figures["marginals"].axes[-1].get_xlabel() == "$dy/dt$ (K)"


def test_a_single_model_has_no_bayes_factor(drawn):
    model = {"simulator": {"powers": {"a": 1}}, "parameters": {"a": {"range": [0, 5]}}}
    errors = {"normal": {"kind": "gaussian"}, "tight": {"kind": "tolerance", "within": 0.1}}
    figures = drawn(kind="confirmation", models={"m": model}, errors=errors)
    assert list(figures) == ["fit", "calibration"]


def shipped(study, analysis, **changes):
    settings = read_yaml(find_study(study))
    for key in "lead", "claims", "figures":
        del settings[key]
    settings["analyses"] = {analysis: settings["analyses"][analysis] | changes}
    return cw.Study(settings).run(variants=False)


def line(values, **changes):
    analysis = {
        "kind": "calibration",
        "simulator": {"powers": {"a": 1, "b": 0}},
        "parameters": {"a": {"range": [0, 4], "step": 0.02}, "b": {"range": [-3, 5], "step": 0.04}},
        "observables": {"y": {"times": [0, 1, 2, 3], "values": values, "sd": 0.5}},
    }
    return cw.Study({"analyses": {"a": analysis | changes}}).run()


def texts(axes):
    return [text.get_text() for text in axes.texts]


def test_a_fitted_line_is_that_of_least_squares_with_its_confidence_band():
    # The residuals (1, -1, -1, 1) / 2 are orthogonal to a line, so the fit is 2 t + 1.
    (axes,) = line([1.5, 2.5, 4.5, 7.5]).plot("fit").axes
    t, best = axes.lines[0].get_data()
    assert_allclose(best, 2 * t + 1, atol=1e-9)
    band = axes.collections[0].get_paths()[0].vertices
    reach = stats.norm.ppf(0.95) * 0.5 * np.sqrt(1 / 4 + (band[:, 0] - 1.5) ** 2 / 5)
    assert_allclose(abs(band[:, 1] - 2 * band[:, 0] - 1), reach, atol=0.04)
    assert_allclose(axes.collections[1].get_segments()[0], [[0, 1], [0, 2]], atol=1e-9)


@pytest.mark.parametrize(
    ("size", "words"), [(0.01, "improbably small"), (0.3, "errors can explain"), (1, "too narrow")]
)
def test_a_residual_is_judged_in_both_tails(size, words):
    values = np.array([1, 3, 5, 7]) + size * np.array([1, -1, -1, 1])
    findings = line(values.tolist()).outcome.findings
    (fit,) = (one for one in findings if isinstance(one, GoodnessOfFit))
    assert fit.p == pytest.approx(np.exp(-8 * size**2))  # 16 size² on two degrees of freedom
    assert words in note(fit).text
    assert (note(fit).level == "warning") == (size != 0.3)


@settings(max_examples=25, derandomize=True)
@given(st.floats(1, 4), st.floats(0, 2))
def test_the_height_of_a_bilinear_prior_is_exact(s, k):
    axes = {"S": np.array([1.0, 2, 4]), "k": np.array([0.0, 0.5, 2])}
    prior = np.outer(axes["S"], 1 + axes["k"]) / 12
    (height,) = PriorSurface(axes, prior, prior, {}, [(s, k)]).heights()
    assert height.value == pytest.approx(s * (1 + k) / 12)


@settings(max_examples=25, derandomize=True)
@given(st.floats(-0.5, 0.5))
def test_a_density_between_its_nodes_follows_the_true_curve_better_than_straight_lines(mean):
    nodes = np.arange(-6, 6.1, 0.75)
    x, y = between_nodes(nodes, values := stats.norm.pdf(nodes, mean))
    truth = stats.norm.pdf(x, mean)
    assert_allclose(np.interp(nodes, x, y), values)
    assert y.min() >= 0
    assert abs(y - truth).max() < 0.5 * abs(np.interp(x, nodes, values) - truth).max()


@pytest.mark.parametrize(("slope", "scale"), [(3, "linear"), (90, "log")])
def test_settings_that_lie_far_apart_get_a_logarithmic_axis_and_say_so(slope, scale):
    other = {
        "observables.y.values": [1 + slope * t for t in range(4)],
        "parameters.a.range": [slope - 2, slope + 2],
    }
    drawing = offers_of(line([1, 3, 5, 7], variants={"steep": other}).result)["settings"].draw()
    assert drawing.figure.axes[0].get_xscale() == scale
    assert ("logarithmic" in drawing.caption) == (scale == "log")


def test_places_outside_the_grid_are_refused():
    with pytest.raises(ClimweighError, match=r"`prior_at` has \[9, 1\]. Choose a from 0 to 4"):
        line([1, 3, 5, 7], prior_at=[[9, 1]])
    with pytest.raises(ClimweighError, match=r"`cuts` has 6. Choose b from -3 to 5"):
        line([1, 3, 5, 7]).plot("factor", cuts=[6])


def test_the_example_has_its_two_curves_its_factors_and_its_catch_all():
    out = shipped("steele2013", "example", split=None)
    straight, curved, observed, *_ = out.plot("fit").axes[0].lines
    t = straight.get_xdata()
    assert_allclose([straight.get_ydata(), curved.get_ydata()], [2 * t + 2, t**2 + 3])
    assert_allclose(np.array(observed.get_ydata(), float), [1.8, 3.1, 3.9, 5.4, 6.6])
    gaussian, _, discrete, alone = texts(out.plot("bayes-factors").axes[0])
    assert (gaussian, discrete, alone) == ("2.6", "1.5", "∞")
    caption = offers_of(out.result)["bayes-factors"].draw().caption
    assert "'autocorrelated', normal errors, with a correlation of 0.6" in caption
    assert "'within 0.75', the largest misfit is at most 0.75" in caption
    (axes,) = out.plot("catch-all").axes
    bars = [10.0 ** one.get_xdata() for one in axes.lines if one.get_linewidth() > 2]
    assert_allclose(bars[1:3], [[0.7670459197, 2.8662159344], [0.2012929789, 5.1591886819]])
    assert texts(axes)[:2] == ["confirmed", "indeterminate"]


def test_instances_that_fit_equally_well_have_no_best():
    errors = {
        "wide": {"kind": "tolerance", "within": 1.25},
        "normal": {"sd": 1, "kind": "gaussian"},
    }
    fit = shipped("steele2013", "example", split=None, errors=errors).outcome.fits["linear"]
    (y,) = fit.observables
    assert (fit.best, y.best, y.sd.any()) == ({}, None, False)
    assert (y.low[0], y.high[0]) == (1, 3)  # the instances are (2, 2), (2, 3) and (3, 1)


def test_the_priors_figures_show_the_bounds_and_the_published_values(mirror):
    out = shipped("lewis2014", "priors", coverage=None)
    (axes,) = out.plot("bounds", methods=["no-jacobian", "no-jacobian-feedback"], up_to=12).axes
    assert_allclose(
        [one.get_segments()[0][0, 0] for one in axes.collections], [3.78, 8.81], atol=0.01
    )
    assert axes.lines[-1].get_xdata() == [11.8]
    top, bottom = out.plot("densities", methods=["uniform", "profile"], up_to=10).axes
    assert [one.get_label() for one in top.lines] == ["uniform in sensitivity"]
    boxes = [one for one in bottom.collections if one.get_label().endswith("10–90%")]
    boxes = [one.get_paths()[0].get_extents().intervalx for one in boxes]
    assert_allclose(boxes, [[1.84, 9.98], [1.45, 4.06]], atol=0.01)
    assert texts(bottom) == ["13.8"]
    shaded, cuts, _ = out.plot("prior", cuts=[2.5]).axes
    assert texts(shaded) == ["0.00041"]
    assert np.interp(5, *cuts.lines[0].get_data()) == pytest.approx(0.00041, abs=5e-6)


def test_the_real_calibration_shows_its_observations_and_its_rising_prior(mirror):
    out = shipped("lewis2013", "calibration")
    surface, ocean = out.outcome.fit.observables
    assert_allclose(surface.observed, [-0.0032, 0.0054, 0.0184, 0.2008, 0.3588], atol=1e-4)
    assert_allclose(1000 * surface.sd**2, [5.007, 4.883, 5.797, 7.391, 8.662], atol=1e-3)
    assert_allclose([ocean.observed, ocean.sd], [[145], [np.hypot(45, 44 * 0.5225)]], atol=0.01)
    assert_allclose(out.plot("fit").axes[0].lines[0].get_xdata(), np.arange(1950.5, 2000, 10))
    unmixed, mixed = out.plot("factor", cuts=[0, 4]).axes[1].lines
    assert (np.diff(unmixed.get_ydata()) > 0).all()  # as the study's caption says
    assert np.interp(5, *mixed.get_data()) == pytest.approx(0.001, abs=5e-5)
