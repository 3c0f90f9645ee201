"""Scatters, distributions and variants, against planted relationships and known densities."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import pdist

import climweigh as cw
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.figures.densities import density_curve, mass_on_bounds
from climweigh.figures.kinds import offers_of, offers_of_study
from climweigh.figures.names import quantity_name, variant_name
from climweigh.figures.numbering import places_apart
from climweigh.figures.style import styled
from climweigh.inference.regression import Regression
from climweigh.report.answers import answer_of

TARGET = np.linspace(2, 5, 12)
#: Its scatter is orthogonal to the target, so the regression on that is exactly 1 - 2 y.
PREDICTOR = 1 - 2 * TARGET + 0.8 * np.tile([1, -1, -1, 1], 3)


def run(methods=("ols",), columns=None, **changes):
    columns = {"x": PREDICTOR, "y": TARGET} | (columns or {})
    rows = pd.DataFrame(columns).assign(model=list("ABCDEFGHIJKL")).to_dict("records")
    methods = methods if isinstance(methods, dict) else list(methods)
    analysis = {"ensemble": "models", "predictors": ["x"], "target": "y", "methods": methods}
    analysis |= {"observed": {"x": {"value": -5, "sd": 0.3}}} | changes
    return cw.Study({"ensembles": {"models": {"table": rows}}, "analyses": {"a": analysis}}).run()


def drawn(out, name, **options):
    with styled():
        return offers_of(out.result)[name].drawn(options)


def main_figures(out):
    return [name for name, offer in offers_of(out.result).items() if offer.is_main]


def line(axes, label):
    (found,) = (one for one in axes.lines if one.get_label() == label)
    return found.get_data()


def medians(axes):
    return [one.get_xdata()[0] for one in axes.lines if one.get_marker() == "o"]


def test_the_density_of_random_draws_has_no_sampling_noise():
    draws = np.random.default_rng(0).gamma(4, size=2**16)
    for distribution in Distribution.from_draws(draws), Distribution.from_sample(draws):
        x, density = density_curve(distribution, 1, 9)
        assert_allclose(density, stats.gamma(4).pdf(x), atol=0.005)
        assert np.count_nonzero(np.diff(np.sign(np.diff(density)))) <= 3


@given(st.floats(-1.5, 1.5), st.floats(0.01, 100))
def test_probability_on_a_bound_is_no_part_of_the_curve(centre, scale):
    clipped = Distribution.student(centre * scale, scale).clip((0, None))
    x, density = density_curve(clipped, -scale, (centre + 3) * scale)
    assert x[0] == 0
    assert_allclose(density * scale, stats.norm.pdf(x / scale - centre), atol=0.006)
    assert mass_on_bounds(clipped)[0] == pytest.approx(stats.norm.cdf(-centre), abs=0.008)


def test_a_density_that_is_infinite_at_its_bound_stops_short_of_it():
    squared = Distribution.student(2.2, 0.8).clip((0, None)).transform(np.square)
    x, density = density_curve(squared, 0, 20)
    assert 0 < x[0] < 0.3
    assert_allclose(density, stats.norm(2.2, 0.8).pdf(x**0.5) / (2 * x**0.5), rtol=0.03)


def test_a_density_on_a_grid_keeps_its_edge():
    grid = np.linspace(0, 20, 2001)
    x, density = density_curve(Distribution.from_density(grid, np.exp(-grid)), -1, 5)
    assert_allclose(density, np.exp(-x), atol=0.006)
    clipped = Distribution.from_density(grid, np.exp(-grid)).clip((1.009, None))
    x, density = density_curve(clipped, -1, 5)
    assert_allclose(density, np.exp(-x), atol=0.006)


def test_the_distribution_states_its_histogram_and_the_probability_on_a_bound():
    out = run(columns={"ecs": TARGET - 2}, target="ecs", observed={"x": {"value": -2, "sd": 0}})
    drawing = drawn(out, "distributions")
    top, bottom = drawing.figure.axes
    mass = float(out.outcome.estimate("ols").distribution.cdf(0))
    assert mass > 0.3
    assert bottom.get_yticklabels()[1].get_text() == f"least squares ({mass:.0%} at 0)"
    assert -0.1 < bottom.get_xlim()[0] <= 0
    assert top.get_legend().get_texts()[0].get_text() == "models with equal weights"
    with pytest.raises(ClimweighError, match=r"no method 'olz'.*'ols'"):
        drawn(out, "distributions", methods=["olz"])


def test_the_scatter_draws_the_headlines_regression_in_its_own_direction():
    axes, strip = drawn(run(["ols", "bayes"], headline="bayes"), "constraint").figure.axes
    y, x = line(axes, "Bayesian regression")
    assert (strip.get_xlabel(), axes.get_ylabel()) == ("Y", "x")
    assert_allclose(x, 1 - 2 * y, atol=0.02)
    axes, _ = drawn(run(["ols", "bayes"], headline="ols"), "constraint").figure.axes
    x, y = line(axes, "least squares")
    assert_allclose(y, np.polyval(np.polyfit(PREDICTOR, TARGET, 1), x), atol=1e-6)


def test_the_bayesian_band_holds_its_share_of_further_models():
    rng = np.random.default_rng(1)
    y = rng.normal(size=(3000, 1))
    fit = Regression.fit(y, 1 + 2 * y[:, 0] + rng.normal(0, 0.5, 3000))
    band = fit.predictive(np.array([-1.0, 2.0])).quantile([0.05, 0.95])
    assert_allclose(band, np.add.outer([-0.822, 0.822], [-1, 5]), atol=0.06)


def test_many_predictors_are_all_drawn_or_named():
    rng = np.random.default_rng(2)
    columns = {f"p{number}": TARGET + rng.normal(size=12) for number in range(13)}
    out = run([], columns, predictors=list(columns), observed={})
    drawing = drawn(out, "constraint")
    assert [one.get_xlabel() for one in drawing.figure.axes] == list(columns)[:12]
    assert drawing.caption.endswith("not drawn: p12.")
    (axes,) = drawn(out, "constraint", predictors=["p12"]).figure.axes
    x, y = line(axes, "least squares, one predictor")
    assert_allclose(y, np.polyval(np.polyfit(columns["p12"], TARGET, 1), x))
    assert main_figures(out) == ["constraint"]


def test_a_methods_setting_is_drawn_with_that_method():
    methods = {"knutti": {"sigma_d": 1, "sigma_s": 0.01}, "ols": {}}
    vary = {"methods.knutti.sigma_d": [0.05], "observed.x.value": [-8]}
    out = run(methods, vary=vary, headline="ols")
    (axes,) = drawn(out, "variants").figure.axes
    names = [one.get_text() for one in axes.get_yticklabels()]
    assert names == ["main setting", "value of x = −8", "main setting", "σ_D = 0.05"]
    fitted = np.polyval(np.polyfit(PREDICTOR, TARGET, 1), [-5, -8])
    assert medians(axes)[:2] == pytest.approx(fitted, abs=0.01)
    assert medians(axes)[3] == TARGET[np.abs(PREDICTOR + 5).argmin()]
    assert main_figures(out) == ["constraint", "distributions", "variants"]


def test_a_variants_published_value_is_drawn_with_its_caveat():
    paper = {"source": "A", "variant": "low", "values": {"mean": 4.25}, "inputs": "read by eye"}
    out = run(variants={"low": {"observed.x.value": -8}}, published=[paper])
    drawing = drawn(out, "variants")
    x, y = line(drawing.figure.axes[0], "A: mean")
    assert (x[0], round(y[0])) == (4.25, 1)
    assert "read by eye" in drawing.caption


@pytest.mark.parametrize(("value", "is_main"), [(-5, None), (-5.01, False)])
def test_variants_that_change_little_are_no_main_figure(value, is_main):
    offer = offers_of(run(vary={"observed.x.value": [value]}).result).get("variants")
    assert (offer and offer.is_main) is is_main


@pytest.fixture(scope="module")
def series():
    """Each model rises by its own step every year, so five years have the SD step √2."""
    years = np.arange(2000, 2012)
    rows = [
        {"model": name, "year": int(year), "tas": step * float(year - 2000)}
        for step, name in enumerate("ABCD", 1)
        for year in years
    ]
    change = {"statistic": "mean", "period": [2010, 2011], "baseline": [2000, 2001]}
    diagnostics = {
        "sd": {"statistic": "sd", "period": [2000, 2008], "window": 5, "ddof": 0},
        "change": change | {"label": "Warming"},
        "course": {"statistic": "series", "period": [2005, 2011]},
    }
    analysis = {"ensemble": "models", "predictors": ["sd"], "target": "change", "also": ["course"]}
    analysis |= {"methods": ["knutti"], "observed": {"sd": {"value": 3, "sd": 0.5}}}
    content = {"ensembles": {"models": {"table": rows}}, "diagnostics": diagnostics}
    return cw.Study(content | {"analyses": {"a": analysis}}).run()


def test_a_predictor_is_drawn_in_each_of_its_windows(series):
    table = drawn(series, "windows").table.set_index("last year of the window")
    assert table.index.tolist() == list(range(2004, 2009))
    assert_allclose(table[list("ABCD")], np.tile(np.sqrt(2) * np.arange(1, 5), (5, 1)))


def test_a_projection_leads_with_its_course_and_names_its_baseline(series):
    assert main_figures(series) == ["series", "distributions"]
    assert "distributions-course" not in offers_of(series.result)
    label = drawn(series, "distributions").figure.axes[1].get_xlabel()
    assert label.startswith("Warming in 2010–2011 relative to 2000–2001")


def test_with_nothing_observed_the_answer_is_the_correlation():
    answer = answer_of(run(observed={}).chapter)
    assert answer.value == f"r = −{-np.corrcoef(PREDICTOR, TARGET)[0, 1]:.2f}"


def test_an_archives_scenario_is_named_without_brackets():
    source = cw.source(
        synthetic_archive={"seed": 1, "families": 3, "members": 1}, scenario="ssp245"
    )
    mean = cw.diagnose(source, statistic="mean", period=(2081, 2100))
    assert mean.attrs["scenario"] == "ssp245"


def test_ecs_belongs_to_no_scenario(mirror):
    models = cw.source(collection="cmip6-global", scenario="ssp245", members="first")
    trend = cw.diagnose(models, statistic="trend", period=(1981, 2014))
    late = cw.diagnose(models, statistic="mean", period=(2081, 2100), baseline=(1995, 2014))
    data = {"trend": trend, "late": late, "ecs": cw.diagnose(models, statistic="ecs")}
    for target, scenario in {"late": "ssp245", "ecs": ""}.items():
        own = {name: data[name] for name in ("trend", target)}
        out = cw.constrain(own, target=target, observed={"trend": (0.2, 0.02)}, methods=["ols"])
        assert out.result.main.headlines[0].scenario == scenario


def test_draws_of_a_ratio_with_a_very_long_tail_give_a_curve_with_one_peak():
    draws = 1 / np.random.default_rng(0).normal(0.6, 0.22, 200_000)
    x, density = density_curve(Distribution.from_draws(draws[draws > 0], moments=0), 0.9, 4)
    assert np.count_nonzero(np.diff(np.sign(np.diff(density)))) == 1
    assert_allclose(density, stats.norm.pdf(1 / x, 0.6, 0.22) / x**2, atol=0.02)


def test_a_density_that_falls_all_the_way_from_an_infinite_start_has_no_spike():
    root = Distribution.student(1.1, 0.6).clip((0, None))
    squared = Distribution(root.values**2, root.cumulative)
    x, density = density_curve(squared, 0, 7.5)
    exact = stats.norm.pdf(np.sqrt(x), 1.1, 0.6) / (2 * np.sqrt(x))
    assert 0 < x[0] < 0.3
    assert_allclose(density, exact, atol=0.02)


def test_a_map_that_is_asked_for_beside_one_number_is_a_main_figure():
    late = {"statistic": "mean", "period": [2081, 2100], "baseline": [1995, 2014]}
    diagnostics = {"late": late, "map": late | {"cells": True}}
    diagnostics["trend"] = {"statistic": "trend", "period": [1981, 2014]}
    analysis = {"ensemble": "models", "predictors": ["trend"], "target": "late", "also": ["map"]}
    analysis |= {"methods": ["ols"], "observed": {"trend": {"value": 0.2, "sd": 0.03}}}
    models = {"synthetic_archive": {"seed": 1, "families": 5, "members": 1}, "scenario": "ssp245"}
    content = {"ensembles": {"models": models}, "diagnostics": diagnostics}
    out = cw.Study(content | {"analyses": {"a": analysis}}).run()
    assert main_figures(out) == ["series", "distributions", "maps-ols"]


@pytest.mark.parametrize(
    ("label", "shown"),
    [
        ("observations=hadcrut5+gistemp", "observations = HadCRUT5 + GISTEMP"),
        ("observations=my-own", "observations = my-own"),
        ("headline=jeffreys", "headline = Jeffreys' prior"),
        ("ensemble=cmip5-rcp85", "ensemble = CMIP5, RCP8.5"),
        ("diagnostics.psi.window=35", "window of Ψ = 35 years"),
        ("diagnostics.psi.window=null", "window of Ψ = none"),
        ("diagnostics.psi.estimator=pearson", "estimator of Ψ = Pearson"),
        ("ice-ssp126-2090-2099", "ice, SSP1-2.6, 2090–2099"),
        ("1861-1880 to 2006-2018", "1861–1880 to 2006–2018"),
        ("without GFDL-ESM4", "without GFDL-ESM4"),
    ],
)
def test_a_variant_is_named_as_a_paper_would_write_it(label, shown):
    assert variant_name(label) == shown


@given(st.integers(2000, 2100), st.integers(0, 30), st.sampled_from([0, 1.5, 2]))
def test_a_quantitys_name_says_nothing_twice(first, length, level):
    facts = {"period": (first, first + length), "baseline": (1850, 1900), "level": level}
    name = quantity_name("Rain", "rcp45", **facts)
    assert name.endswith("relative to 1850–1900 under RCP4.5")
    assert quantity_name(name, "rcp45", **facts) == name


@given(st.lists(st.tuples(st.floats(0.5, 29.5), st.floats(0.5, 19.5)), min_size=2, max_size=8))
def test_numbered_circles_neither_overlap_nor_leave_the_plot(points):
    places = places_apart(np.array(points), (30, 20))
    assert pdist(places).min() > 0.999
    assert ((places > 0.499) & (places < [29.501, 19.501])).all()


def test_models_on_one_spot_keep_their_place_and_have_legible_numbers():
    x, y = np.r_[PREDICTOR[:9], [PREDICTOR[8]] * 3], np.r_[TARGET[:9], [TARGET[8]] * 3]
    paper = {"source": "A", "label": "A", "values": {"p50": 3}, "inputs": "read by eye"}
    drawing = drawn(run(columns={"x": x, "y": y}, published=[paper]), "constraint")
    drawing.figure.draw_without_rendering()
    axes, strip = drawing.figure.axes
    assert_allclose(line(axes, "models"), [x, y])
    boxes = [one.get_window_extent() for one in axes.texts]
    assert [one.count_overlaps(boxes) for one in boxes] == [1] * 12
    assert boxes[0].contains(*axes.transData.transform((x[0], y[0])))
    expected = np.polyval(np.polyfit(x, y, 1), -5)
    assert line(strip, "result of least squares")[1] == pytest.approx([expected], abs=0.01)
    assert "read by eye" in drawing.caption


def test_the_caption_of_variants_says_what_the_main_setting_has():
    caption = drawn(run(vary={"observed.x.sd": [2]}), "variants").caption
    assert "The main setting has SD of x = 0.3." in caption


def test_a_relationship_with_nothing_observed_has_no_bar_among_the_answers():
    results = [run(title=title).result for title in "AB"] + [run(title="C", observed={}).result]
    with styled():
        (axes,) = offers_of_study(results)["estimates"].draw().figure.axes
    assert [one.get_text() for one in axes.get_yticklabels()] == ["A", "B"]


def test_a_crowd_of_models_in_a_corner_finds_room_for_its_numbers():
    crowd = 0.5 + np.random.default_rng(0).random((12, 2))
    assert pdist(places_apart(crowd, (30, 20))).min() > 0.999
