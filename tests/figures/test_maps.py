"""What maps colour and hatch, from planted fields, and where their projections put things."""

import json
import re
from itertools import product

import numpy as np
import pytest
import shapely
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.text import Text
from numpy.testing import assert_allclose

from climweigh.core.presentation import Figures
from climweigh.figures.colours import palette, scale_of
from climweigh.figures.globe import View
from climweigh.figures.layers import CellLattice, GridLayer, RegionLayer
from climweigh.figures.maps import maps
from climweigh.figures.projections import Conic, Cylindrical, EqualEarth, Polar
from climweigh.figures.saving import save
from climweigh.figures.style import styled
from climweigh.sources.outlines import Outline, outlines_of

CHANGE = {"long_name": "Change", "variable": "tas", "units": "K", "baseline": [1995, 2014]}
PLACES = {"west": (165, 5), "across": (175, 5), "beyond": (185, 5), "east": (195, 5)}
BOXES = {
    "west": "POLYGON ((160 0, 170 0, 170 10, 160 10, 160 0))",
    "across": "MULTIPOLYGON (((170 0, 180 0, 180 10, 170 10, 170 0)), "
    "((-180 0, -179 0, -179 10, -180 10, -180 0)))",
    "beyond": "POLYGON ((-179 0, -170 0, -170 10, -179 10, -179 0))",
    "east": "POLYGON ((-170 0, -160 0, -160 10, -170 10, -170 0))",
}


def cells(south, north, west, east, step=5):
    lon, lat = np.meshgrid(np.arange(west, east, step) % 360, np.arange(south, north, step))
    lon, lat = lon.ravel(), lat.ravel()
    bounds = {"south": lat, "north": lat + step, "west": lon, "east": lon + step}
    centres = {"lat": lat + step / 2, "lon": lon + step / 2}
    return xr.Dataset(coords={name: ("cell", x) for name, x in (bounds | centres).items()})


@pytest.fixture(params=["grid", "regions"])
def places(request):
    """The four `PLACES` on both sides of the date line, as cells or as regions."""
    if request.param == "grid":
        return cells(0, 10, 160, 200, step=10)
    return xr.Dataset(
        coords={"cell": list(BOXES)}, attrs={"outlines": json.dumps({"polygons": BOXES})}
    )


def planted(places, medians, widths=1.0, above=1.0, below=None, **attrs):
    """A field whose values are given by (method, place). Its range is skewed."""
    zeros = np.zeros((2, places.sizes["cell"]))
    medians, widths, above = np.broadcast_arrays(zeros + medians, widths, above)
    quantiles = np.stack([medians - 0.2 * widths, medians, medians + 0.8 * widths], axis=1)
    variables = {
        "quantiles": (("method", "level", "cell"), quantiles),
        "expected": (("method", "cell"), medians + 0.3 * widths),
        "above_zero": (("method", "cell"), above),
        "below_zero": (("method", "cell"), 1 - above if below is None else 0 * above + below),
    }
    field = places.assign(variables).assign_attrs(CHANGE | attrs)
    return field.assign_coords({"method": ["equal", "ols"], "level": [0.05, 0.5, 0.95]})


class Chart:
    """A drawn field, read as a reader would: by a place's colour and the bar beneath it."""

    def __init__(self, field):
        with styled():
            self.drawing = maps(field, "ols", [])
        layer = GridLayer(field) if "south" in field.coords else RegionLayer(outlines_of(field))
        self.points = [layer.view.project(*place) for place in PLACES.values()]
        self.bars = {
            one.get_xlabel().split(" (")[0]: one._colorbar
            for one in self.drawing.figure.axes
            if hasattr(one, "_colorbar")
        }

    def panels(self, label):
        return self.bars[label].ax._colorbar_info["parents"]

    def colours(self, panel):
        fill = next(one for one in panel.collections if isinstance(one, PathCollection))
        parts = list(zip(fill.get_paths(), fill.get_facecolors(), strict=True))
        return [
            next((colour for path, colour in parts if len(path) and path.contains_point(at)), None)
            for at in self.points
        ]

    def shows(self, label, values):
        """Whether each of the (panel, place) values lies in the step of that place's colour."""
        bar = self.bars[label]
        steps, key = bar.norm.boundaries, bar.cmap(np.arange(bar.cmap.N))
        read = np.array(
            [
                [abs(key - colour).sum(axis=1).argmin() for colour in self.colours(panel)]
                for panel in self.panels(label)
            ]
        )
        return bool(((steps[read] <= values) & (values <= steps[read + 1])).all())

    def hatched(self, panel):
        paths = [one.get_path() for one in panel.patches if isinstance(one, PathPatch)]
        return [any(path.contains_point(at) for path in paths) for at in self.points]


def test_each_place_has_the_colours_of_its_median_and_its_width(places):
    medians = np.array([[1.1, 4.3, -2.2, 6.4], [0.6, 3.2, -0.3, 5.7]])
    widths = np.array([[2.1, 8.3, 4.4, 6.2], [1.4, 2.6, 4.7, 3.3]])
    chart = Chart(planted(places, medians, widths))
    assert chart.shows("Median", medians)
    assert not chart.shows("Median", medians[::-1])
    assert chart.shows("Width of the 5–95% range", widths)
    assert chart.shows("Shift of the median", [[-0.5, -1.1, 1.9, -0.7]])
    assert chart.shows("Change in width", [[-33.3, -68.7, 6.8, -46.8]])


def test_widths_that_barely_differ_look_alike(places):
    widths = np.array([[1.85] * 4, [1.81] * 4])
    with styled():
        figure = maps(planted(places, [1.0] * 4, widths), "ols", []).figure
    (bar,) = (one for one in figure.axes if one.get_xlabel().startswith("Width"))
    assert bar.get_xlim() == (0, 2)


def test_an_observed_field_is_drawn_as_its_bias_and_is_not_hatched(places):
    field = planted(places, [281.1, 284.3, 277.8, 286.4], above=0.5)
    chart = Chart(field.assign(observed=("cell", [280.0, 281, 280, 290])))
    assert chart.shows("Median bias", [1.1, 3.3, -2.2, -3.6])
    assert not any(chart.hatched(chart.panels("Median bias")[0]))


def test_hatching_is_exactly_where_under_80_per_cent_is_on_one_side(places):
    eight_votes = sum([0.1] * 7) + 0.1  # a rounding error below 0.8
    above = [[0.79, eight_votes, 0.21, 0.2], [1, 0.5, 0, 0.7]]
    chart = Chart(planted(places, [1, 2, -1, -2], above=above))
    unweighted, constrained = map(chart.hatched, chart.panels("Median"))
    assert (unweighted, constrained) == ([True, False, True, False], [False, True, False, True])
    assert "Hatching marks less than 80%" in chart.drawing.caption


def test_agreement_on_no_change_is_not_hatched(places):
    chart = Chart(planted(places, [0, 0, -1, -2], above=0.0, below=[0, 0.2, 0.8, 1]))
    assert not any(chart.hatched(chart.panels("Median")[1]))
    assert "Everywhere, at least 80%" in chart.drawing.caption


def test_drying_is_brown_and_a_place_without_a_value_is_blank(places):
    chart = Chart(planted(places, [-20, 20, 5, np.nan], variable="pr", units="%"))
    dry, wet, _, blank = chart.colours(chart.panels("Median")[0])
    assert dry[0] > dry[1] > dry[2]
    assert wet[0] < min(wet[1], wet[2])
    assert blank is None


@pytest.mark.parametrize(("variable", "units", "red"), [("tas", "K", 3), ("siconc", "%", -3)])
def test_warming_and_the_loss_of_ice_are_red(variable, units, red):
    name = palette({"variable": variable, "units": units}, signed=True)
    scale = scale_of(np.array([-4.0, 4]), name, signed=True)
    (r, _, b, _), (other_r, _, other_b, _) = scale.colours(scale.norm(np.array([red, -red])))
    assert (r > b + 0.2, other_b > other_r + 0.2) == (True, True)


@given(st.floats(-1e3, 1e3), st.floats(0.01, 1e3))
def test_the_scale_of_a_change_is_centred_on_zero(low, span):
    scale = scale_of(np.array([low, low + span]), "gray", signed=True)
    middles, shades = (scale.steps[1:] + scale.steps[:-1]) / 2, scale.colours.colors[:, 0] - 0.5
    assert abs(scale.steps).min() < 1e-9
    assert scale.beyond == "neither"
    assert (np.sign(shades) == np.sign(middles)).all()
    by_size = abs(shades)[np.argsort(abs(middles))]
    assert (np.diff(by_size) > -0.005).all()  # whatever the sign, to one shade in 256


def test_projections_put_known_points_in_their_places():
    # Equal Earth is 2.05458 times as wide as high, and its poles are 0.59247 of the equator.
    (equator, _), (pole, height) = EqualEarth()(np.array([180, 180]), np.array([0, 90]))
    assert (equator / height, pole / equator) == pytest.approx((2.05458, 0.59247), abs=1e-5)
    # Snyder 1987's example for the sphere: 35°N, 75°W from an origin at 23°N, 96°W.
    place, origin = Conic((29.5, 45.5))(np.array([21, 0]), np.array([35, 23]))
    assert_allclose(place - origin, [0.2952720, 0.2416774], atol=1e-6)
    # From a pole, the equator is a chord of √2 away, and east is to the right of Greenwich.
    lon, lat = np.array([0, 90]), np.array([0, 0])
    assert_allclose(Polar(1)(lon, lat), 2**0.5 * np.array([[0, -1], [1, 0]]), atol=1e-12)
    assert_allclose(Polar(-1)(lon, lat), 2**0.5 * np.array([[0, 1], [1, 0]]), atol=1e-12)
    assert_allclose(Cylindrical(60)(np.array(180), np.array(30)), [np.pi / 2, 1])


@pytest.mark.parametrize(
    "projection",
    [EqualEarth(), Polar(1), Polar(-1), Conic((35, 60)), Conic((-50, -30)), Cylindrical(15)],
)
@given(lon=st.floats(-170, 170), lat=st.floats(-80, 80))
def test_projections_keep_areas_and_do_not_mirror(projection, lon, lat):
    step = 1e-3
    east, west, north, south = projection(
        lon + np.array([step, -step, 0, 0]), lat + np.array([0, 0, step, -step])
    )
    area = np.linalg.det([east - west, north - south]) / np.radians(2 * step) ** 2
    assert area == pytest.approx(np.cos(np.radians(lat)), rel=1e-5)


@pytest.mark.parametrize(
    ("box", "projection", "lon"),
    [
        ((60, 90, 0, 360), Polar(1), (-180, 180)),
        ((-90, -50, 0, 360), Polar(-1), (-180, 180)),
        ((-90, 90, 0, 360), EqualEarth(), (-180, 180)),
        ((-20, 20, 0, 360), Cylindrical(0), (-180, 180)),
        ((30, 60, -10, 40), Conic((35, 55)), (-10, 40)),
        ((-30, 30, 150, 270), Cylindrical(0), (150, 270)),
    ],
)
def test_each_grid_gets_the_view_that_suits_it(box, projection, lon):
    grid = cells(*box)
    layer = GridLayer(grid)
    assert layer.view.projection == projection
    assert_allclose([layer.view.west, layer.view.east], lon)
    centres = (layer.grid.lon[1:] + layer.grid.lon[:-1]) / 2
    assert_allclose(layer.grid.spread(grid.lon.values)[0], centres % 360)


def test_regions_across_the_date_line_stay_together():
    regions = xr.Dataset(
        coords={"cell": list(BOXES)}, attrs={"outlines": json.dumps({"polygons": BOXES})}
    )
    view = RegionLayer(outlines_of(regions)).view
    assert 150 < view.west < 160 < 200 < view.east < 210
    assert View(0, 10, 160, 200).project(180, 0).tolist() == [0, 0]


def test_an_edge_is_one_closed_ring_at_the_planted_latitude():
    grid = cells(60, 90, 0, 360)
    (line,) = CellLattice(grid).contours(15 + 3 * (grid.lat.values - 71), 15)
    assert_allclose(line[:, 1], 71)
    assert np.ptp(line[:, 0]) == pytest.approx(360)


def test_cells_that_are_left_out_stay_empty():
    grid = cells(30, 45, 0, 15).isel(cell=[0, 2, 8])
    table = CellLattice(grid).spread(np.array([1.0, 2.0, 3.0]))
    assert_allclose(table, [[1, np.nan, 2], [np.nan] * 3, [np.nan, np.nan, 3]])


def test_a_name_that_has_no_room_gives_way_to_a_label_that_is_explained():
    arc = shapely.MultiPolygon([shapely.box(-170, 65, 100, 78)])  # its corners make no such shape
    layer = RegionLayer({"RA": Outline("A rather long name for a ring", arc)})
    small, large = Figure().subplots(2)
    assert layer.name(small, 1) == ["RA is A rather long name for a ring"]
    assert layer.name(large, 12) == []
    assert [one.texts[0].get_text() for one in (small, large)] == ["RA", layer.outlines["RA"].name]
    radius = np.hypot(*small.texts[0].get_position())
    assert 2 * np.sin(np.radians(6)) < radius < 2 * np.sin(np.radians(12.5))


def test_a_caption_says_if_the_median_and_the_mean_move_apart(places):
    medians = np.array([[1.0], [1.1]])
    apart = Chart(planted(places, medians, widths=np.array([[2.0], [1.0]])))  # means: 1.6, 1.4
    assert "The median rises in 100% of the places, but the mean in 0%" in apart.drawing.caption
    assert "skewed" not in Chart(planted(places, medians)).drawing.caption


@pytest.mark.parametrize("box", [(30, 75, -10, 40), (0, 40, 0, 40), (60, 90, 0, 360)])
def test_no_title_of_a_map_touches_the_main_title_or_a_colour_bar(box, tmp_path):
    grid = cells(*box, step=5)
    ramp = np.linspace(1, 2, grid.sizes["cell"])
    field = planted(grid, [ramp, 1.2 * ramp], [ramp, 0.8 * ramp], long_name="Warming " * 9)
    with styled():
        drawing = maps(field, "ols", [])
        save(drawing, "map", tmp_path, Figures(formats=["png"]))
        figure = drawing.figure
        titles = [one for one in figure.findobj(Text) if re.match(r"\([a-f]\)", one.get_text())]
        others = [*figure.texts, *(one.xaxis.label for one in figure.axes if one.get_xlabel())]
        assert (len(titles), len(others)) == (6, 5)
        for title, other in product(titles, others):
            assert not title.get_window_extent().overlaps(other.get_window_extent()), (title, other)
