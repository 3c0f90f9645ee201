"""Figures 1 to 3 of a weighting study, from gridded diagnostics with planted answers."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Data, Published
from climweigh.core.ensemble import run_coordinates
from climweigh.core.errors import ClimweighError
from climweigh.core.presentation import PaperFigure
from climweigh.diagnostics.compute import diagnose
from climweigh.diagnostics.conversion import with_stated_units
from climweigh.diagnostics.settings import Mean
from climweigh.figures import fields, series, skill, weights
from climweigh.figures.axes import make_equal, stop_at_zero
from climweigh.figures.paper import compose
from climweigh.figures.style import styled
from climweigh.sources.families import label_families

BIASES = [-4.0, -3.0, -2.0, -1.0, 0.5, 3.0]  # K, of each model
TODAY, FUTURE = (2000, 2009), (2085, 2094)
DIAGNOSTICS = {
    "today": Mean(period=TODAY, cells=True, label="Temperature"),
    "warming": Mean(period=FUTURE, baseline=TODAY, cells=True, label="Warming"),
    "ice": Mean(variable="siconc", period=TODAY, cells=True),
    "future-ice": Mean(variable="siconc", period=FUTURE, cells=True),
    "mean": Mean(period=TODAY),
    "target": Mean(period=FUTURE),
}


def cells(south, north, west, east, step=5):
    lat, lon = (
        x.ravel()
        for x in np.meshgrid(
            np.arange(south, north, step), np.arange(west, east, step) % 360, indexing="ij"
        )
    )
    bounds = {"south": lat, "north": lat + step, "west": lon, "east": lon + step}
    centres = {"lat": lat + step / 2, "lon": lon + step / 2}
    area = np.sin(np.radians(lat + step)) - np.sin(np.radians(lat))
    coords = {name: ("cell", x) for name, x in (bounds | centres | {"area": area}).items()}
    return xr.Dataset(coords={"cell": np.arange(len(lat)), **coords})


def world(grid, biases, last_year):
    """Each run is uniformly biased, and has ice wherever it is below 271 K."""
    labels = [
        {"model": f"M{i}", "member": "r1", "family": f"F{i // 2}"} for i in range(len(biases))
    ]
    bias = xr.DataArray(biases, run_coordinates(labels), "run")
    year = xr.DataArray(np.arange(2000, last_year + 1), dims="year")
    year["year"] = year
    climate = 300 - 0.4 * abs(grid.lat) + 2 * np.cos(np.radians(grid.lon))
    tas = bias + (0.04 + 0.004 * bias) * (year - 2000) * (0.5 + abs(grid.lat) / 90) + climate
    ice = (15 + 20 * (271 - tas)).clip(0, 100)
    return {"tas": tas.assign_attrs(units="K"), "siconc": ice.assign_attrs(units="%")}


def weighted(grid, **changes):
    settings = Constraint.model_validate(
        {
            "ensemble": "models",
            "observations": "real",
            "predictors": ["today", "mean"],
            "target": "target",
            "also": ["today", "warming", "ice", "future-ice"],
            "observed": {"mean": {"sd": 0.1}},
            "methods": {"knutti": {"sigma_d": 0.3}},
        }
        | changes
    )
    sources = {"models": world(grid, BIASES, 2099), "real": world(grid, [0.0], 2020)}
    found = {}
    for source, name in settings.uses():
        series = sources[source][DIAGNOSTICS[name].variable]
        if not DIAGNOSTICS[name].cells:
            series = series.weighted(series.area).mean("cell", keep_attrs=True)
        values = with_stated_units(diagnose(DIAGNOSTICS[name], series), DIAGNOSTICS[name], None)
        found[source, name] = label_families(values, {})
    return settings.estimate(Data(found, {}))


@pytest.fixture(scope="module")
def arctic():
    return weighted(cells(60, 90, 0, 360))


def drawn(painter, result):
    with styled():
        return {offer.name: offer.draw().figure for offer in painter(result)}


def test_maps_show_the_ice_edges_of_their_own_years(arctic):
    figures = drawn(fields.draw, arctic)
    today, change = (
        [text.get_text() for text in figures[name].legends[0].texts]
        for name in ("maps-knutti", "maps-knutti-warming")
    )
    assert today == ["observed ice edge, 2000–2009", "modelled ice edge, 2000–2009"]
    assert change == ["modelled ice edge, 2000–2009", "modelled ice edge, 2085–2094"]


def test_a_future_field_has_no_bias(arctic):
    observed = {name for name, field in arctic.fields().items() if "observed" in field}
    assert observed == {"today", "ice"}


def test_regions_are_charted_by_name():
    grid = cells(60, 70, 0, 5).drop_vars(["south", "north", "west", "east"])
    axes = drawn(fields.draw, weighted(grid.assign_coords(cell=["a", "b"]), also=["today"]))[
        "regions"
    ].axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["a", "b"]
    assert_allclose(axes.lines[0].get_xdata(), np.mean(BIASES), rtol=0.03)


def test_runs_are_coloured_by_weight_whatever_the_headline():
    result = weighted(cells(60, 70, 0, 10), also=[], headline="equal")
    axes = drawn(series.draw, result)["series"].axes[0]
    shares = 6 * np.array([run.weight for run in result.predictions["knutti"].weights])
    counts = [len(c.get_segments()) for c in axes.collections if isinstance(c, LineCollection)]
    assert counts == np.histogram(shares, [0, 0.5, 1, 2, 6])[0].tolist()
    assert counts[-1] > 0


def test_the_sigma_figure_has_a_curve_for_each_test(arctic):
    legend = drawn(skill.tuning, arctic)["sigma"].legends[0]
    assert [text.get_text().split(":")[0] for text in legend.texts] == [
        "each family withheld",
        "each run withheld",
        "one model per institution",
        "used here",
    ]


def test_the_tree_joins_the_odd_model_last(arctic):
    axes = drawn(weights.draw, arctic)["family-tree"].axes[0]
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert "M5 (F2)" in (names[0], names[-1])


def with_options(offers, name, **options):
    with styled():
        return next(one for one in offers if one.name == name).drawn(options)


def shares(arctic):
    return np.array([run.weight for run in arctic.predictions["knutti"].weights])


def test_runs_change_colour_at_the_stated_weights(arctic):
    (axes,) = with_options(
        series.draw(arctic), "series", show="runs", steps=[5, 0.5, 1]
    ).figure.axes
    counts = [len(c.get_segments()) for c in axes.collections if isinstance(c, LineCollection)]
    assert counts == np.histogram(shares(arctic), [0, 0.005, 0.01, 0.05, 1])[0].tolist()
    assert 0 < counts[-1] < len(BIASES)
    labels = [text.get_text() for text in axes.get_legend().texts]
    assert labels[:4] == ["weight up to 0.5%", "over 0.5%", "over 1%", "over 5%"]
    assert not any(isinstance(one, PolyCollection) for one in axes.collections)


def test_a_published_range_stands_beside_its_own_method_and_period(arctic):
    theirs = {"source": "A paper", "values": {"p05": 270, "p95": 274}}
    published = [
        Published(**theirs, label="Theirs", method="knutti"),
        Published(**theirs, label="Another method", method="equal"),
        Published(**theirs, label="Another quantity", method="knutti", quantity="warming"),
    ]
    (axes,) = with_options(series.draw(arctic, published), "series", show="ranges").figure.axes
    lines = {line.get_label(): line for line in axes.lines}
    assert list(lines["Theirs"].get_ydata()) == [270, 274]
    assert 2085 < lines["Theirs"].get_xdata()[0] < 2094
    assert not {"Another method", "Another quantity"} & lines.keys()


def test_a_legend_stays_inside_its_figure(arctic):
    figure = with_options(series.draw(arctic), "series").figure
    figure.draw_without_rendering()
    texts = [text for axes in figure.axes for text in axes.get_legend().texts]
    assert max(text.get_window_extent().x1 for text in texts) < figure.bbox.x1


def test_a_method_without_a_range_is_refused(arctic):
    with pytest.raises(ClimweighError, match=r"no range of 'knuti'.*knutti"):
        with_options(series.draw(arctic), "series", method="knuti")


def test_a_row_of_mean_maps_has_the_planted_bias_in_its_table(arctic):
    options = {"centre": "mean", "spread": False, "letters": "first"}
    drawing = with_options(fields.draw(arctic), "maps-knutti", **options)
    titles = [one.get_title("left") for one in drawing.figure.axes if one.get_title("left")]
    assert titles == ["(a) unweighted", "Knutti weights", "difference"]
    table = drawing.table.set_index("method")
    assert len(table) == 2 * 6 * 72
    for method, own in ("equal", None), ("knutti", shares(arctic)):
        bias = (table["mean"] - table.observed)[method]  # a bias also speeds the warming a little
        assert_allclose(bias, np.average(BIASES, weights=own), rtol=0.03)
    # The unweighted mean bias is -1.08 K and the median -1.5 K, so the bar tells them apart.
    (bar,) = (one for one in drawing.figure.axes if one.get_xlabel() == "Mean bias (K)")
    assert -1.3 < bar.get_xlim()[0] < np.mean(BIASES)


def test_the_test_of_sigma_in_three_plots_with_a_published_value(arctic):
    plots = ["predicted", "correlation", "coverage90"]
    drawing = with_options(skill.tuning(arctic), "sigma", plots=plots, marks={"theirs": 0.37})
    predicted, correlation, coverage = drawing.figure.axes
    assert predicted.get_xlim() == predicted.get_ylim()
    own = arctic.validation.tuning["knutti"].isel(test=0)
    assert_allclose(correlation.lines[0].get_ydata(), own.correlation)
    assert_allclose(coverage.lines[0].get_ydata(), 100 * own.coverage90)
    lines = {line.get_label(): line.get_xdata()[0] for line in coverage.lines}
    assert (lines["theirs: 0.37"], lines["used here: 0.30"]) == (0.37, 0.3)


def test_the_table_of_weights_names_each_model(arctic):
    table = with_options(weights.draw(arctic), "weights").table
    assert table.model[0] == f"M{np.argmin(np.abs(BIASES))}"
    assert table["Knutti weights (%)"].sum() == pytest.approx(100)


@given(st.lists(st.tuples(st.integers(-3, 40), st.integers(-3, 40)), min_size=2, max_size=5))
def test_axes_hold_every_point_and_are_negative_only_if_one_is(points):
    x, y = np.transpose(points)
    square, plain = Figure().subplots(2)
    for axes in square, plain:
        axes.plot(x, y)
    make_equal([square])
    stop_at_zero([plain])
    assert square.get_xlim() == square.get_ylim()
    for (low, high), values in (square.get_xlim(), np.append(x, y)), (plain.get_ylim(), y):
        assert low <= values.min() <= values.max() <= high
        assert (low < 0) == (values.min() < 0)


def test_a_papers_figure_of_maps_keeps_their_tables(arctic):
    parts = [{"figure": name} for name in ("maps-knutti", "maps-knutti-warming")]
    offers = {"": {one.name: one for one in fields.draw(arctic)}}
    with styled():
        table = compose(PaperFigure(caption="Maps", panels=parts), offers).table
    assert table.groupby("panel")["observed"].count().to_dict() == {1: 2 * 6 * 72, 2: 0}


def test_one_long_bar_does_not_squeeze_the_markers():
    axes = Figure().subplots()
    axes.plot([0, 8], [1, 7], "o")
    axes.vlines([8], 0, 500)
    make_equal([axes])
    assert axes.get_ylim() == pytest.approx((0, 10.4))
