"""`cw.constrain` compares like with like: the same diagnostic, area, cells and units."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import climweigh as cw

MODELS = ["CESM2", "CanESM5", "GFDL-CM4", "INM-CM5-0", "MIROC6", "MRI-ESM2-0"]
TARGET = pd.Series([1.0, 2, 3, 4, 5, 6], MODELS)
LAT, LON = np.arange(-75.0, 90, 30), np.arange(15.0, 360, 30)
TREND = {"statistic": "trend", "period": (1981, 2010)}


def world(number):
    """It warms by `number` times 0.1 K a decade, and four times as fast north of 60°N."""
    years = xr.DataArray(np.arange(1971, 2011), dims="year")
    lat, lon = xr.DataArray(LAT, dims="lat"), xr.DataArray(LON, dims="lon")
    warming = 0.01 * number * (years - 1971) * (1 + 3 * (lat > 60))
    field = 270 + 25 * np.cos(np.radians(lat)) + warming + number * lon / 360
    field = field.assign_coords(year=years, lat=lat, lon=lon).transpose("year", "lat", "lon")
    return field.rename("tas").assign_attrs(units="K")


@pytest.fixture(scope="module")
def models():
    return cw.source({name: world(number) for name, number in TARGET.items()})


def median(x, observed, **settings):
    runs = {"x": x, "y": TARGET}
    out = cw.constrain(runs, target="y", observed={"x": observed}, methods=["ols"], **settings)
    return float(out.distribution("ols").quantile(0.5))


GAPS = {
    "always": lambda field: field.where(field.lat < 60),
    "until 2000": lambda field: field.where((field.lat < 60) | (field.year >= 2000)),
}


@pytest.mark.parametrize("blank", GAPS.values(), ids=GAPS)
def test_observations_with_gaps_need_a_mask_and_then_give_the_truth(models, blank):
    product = cw.source(blank(world(4)))
    other = cw.source(world(4).where(world(4).lat > -60))
    whole = cw.source(world(4))
    wrong = (None, None), (product, None), (None, product), (other, product), (other, other)
    for of_models, of_product in (*wrong, (whole, whole)):
        x = cw.diagnose(models, mask=of_models, **TREND)
        seen = cw.diagnose(product, mask=of_product, **TREND)
        with pytest.raises(cw.ClimweighError, match="not a mean of the same area"):
            median(x, (seen, 1e-4))
    x, seen = (cw.diagnose(one, mask=product, **TREND) for one in (models, product))
    assert median(x, (seen, 1e-4)) == pytest.approx(4, abs=1e-3)


def test_mask_own_compares_the_means_as_they_are(models):
    seen = cw.diagnose(cw.source(GAPS["always"](world(4))), **TREND)
    arctic = (1 - np.sin(np.radians(60))) / 2
    found = median(cw.diagnose(models, **TREND), (seen, 1e-4), mask="own")
    assert found == pytest.approx(4 / (1 + 3 * arctic), abs=1e-3)


def test_gaps_outside_the_period_or_the_region_need_no_mask(models):
    early = world(4).where((world(4).lat < 60) | (world(4).year >= 1981))
    for field, keys in (early, TREND), (GAPS["always"](world(4)), TREND | {"lat": (-30, 30)}):
        x, seen = (cw.diagnose(one, **keys) for one in (models, cw.source(field)))
        assert median(x, (seen, 1e-4)) == pytest.approx(4, abs=1e-3)


def test_a_formula_of_means_with_gaps_needs_the_mask_too(models):
    product = cw.source(GAPS["always"](world(4)))

    def doubled(source, **mask):
        term = cw.diagnose(source, **mask, **TREND)
        return cw.diagnose(source, statistic="formula", formula="2 * a", terms={"a": term})

    with pytest.raises(cw.ClimweighError, match="not a mean of the same area"):
        median(doubled(models), (doubled(product), 1e-4))
    x, seen = (doubled(one, mask=[product]) for one in (models, product))
    assert median(x, (seen, 1e-4)) == pytest.approx(4, abs=1e-3)


def test_a_mask_must_be_a_gridded_source(models):
    with pytest.raises(cw.ClimweighError, match=r"`mask` is 'land'\. Give an observed product"):
        cw.diagnose(models, mask="land", **TREND)
    with pytest.raises(cw.ClimweighError, match="`mask` needs gridded data, a `period` in years"):
        cw.diagnose(models, mask=cw.source(world(4)), statistic="series")


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"lat": (60, 90)}, r"differ in `lat`: none against \[60.0, 90.0\]"),
        ({"period": (1971, 2010)}, r"differ in `period`: \[1981, 2010\] against \[1971, 2010\]"),
        ({"statistic": "sd"}, "differ in `statistic`: trend against sd"),
    ],
)
def test_another_diagnostic_of_the_observations_is_refused(models, slip, words):
    seen = cw.diagnose(cw.source(world(4)), **TREND | slip)
    with pytest.raises(cw.ClimweighError, match=words):
        median(cw.diagnose(models, **TREND), (seen, 1e-4))


def test_a_difference_that_is_meant_is_allowed(models):
    seen = cw.diagnose(cw.source(world(4)), statistic="trend", period=(1971, 2010))
    del seen.attrs["definition"]
    assert median(cw.diagnose(models, **TREND), (seen, 1e-4)) == pytest.approx(4, abs=1e-3)


def weights(x, seen):
    methods = {"knutti": {"sigma_d": 0.5}}
    out = cw.constrain({"x": x, "y": TARGET}, target="y", observed={"x": seen}, methods=methods)
    return out.weights.query("method == 'knutti'").set_index("model").weight


MAPS = xr.concat([world(n).mean("year") for n in TARGET], pd.Index(MODELS, name="model"))
RELABELLED = {
    "from -180": lambda field: field.assign_coords(lon=(field.lon + 180) % 360 - 180).sortby("lon"),
    "north first": lambda field: field.sortby("lat", ascending=False),
    "rounded": lambda field: field.assign_coords(lon=field.lon + 1e-5),
    "with a repeated longitude": lambda field: xr.concat(
        [field, field.isel(lon=[0]).assign_coords(lon=[375.0])], "lon"
    ),
}


@pytest.mark.parametrize("relabel", RELABELLED.values(), ids=RELABELLED)
def test_an_observed_map_is_matched_by_place(relabel):
    seen = world(4).mean("year") + np.cos(np.radians(world(4).lon / 2))
    assert_allclose(weights(MAPS, relabel(seen)), weights(MAPS, seen), rtol=1e-9)


def test_an_observed_map_on_another_grid_is_refused(models):
    seen = world(4).mean("year")
    with pytest.raises(cw.ClimweighError, match="different grids: `lon` is 0, 30, 60"):
        weights(MAPS, seen.assign_coords(lon=LON - 15))
    keys = {"statistic": "mean", "period": (1981, 2010), "cells": True}
    x, product = cw.diagnose(models, resolution=30, **keys), cw.source(world(4))
    assert weights(x, cw.diagnose(product, resolution=30, **keys)).idxmax() == "INM-CM5-0"
    with pytest.raises(cw.ClimweighError, match="Give both the same `resolution`"):
        weights(x, cw.diagnose(product, resolution=10, **keys))


def test_products_stay_products_when_they_are_squeezed(models):
    x = cw.diagnose(models, **TREND)
    both = [cw.diagnose(cw.source(world(n), name=f"p{n}"), per="year", **TREND) for n in (3, 4)]
    assert median(x, [one.squeeze() for one in both]) == median(x, both)
    assert median(x, both) == pytest.approx(3.5, abs=0.01)


def test_a_number_with_units_is_converted_and_its_error_takes_no_offset():
    x = xr.DataArray(287 + TARGET.values, {"model": MODELS}, attrs={"units": "K"})
    runs = {"x": x, "y": TARGET + np.array([0.1, -0.1, 0, 0, -0.1, 0.1])}

    def estimates(*observed):
        return cw.constrain(runs, target="y", observed={"x": observed}, methods=["ols"]).estimates

    in_fahrenheit = [xr.DataArray(one, attrs={"units": "degF"}) for one in (62.6, 0.9)]
    assert_allclose(estimates(*in_fahrenheit).p95, estimates(290.15, 0.5).p95)


def test_a_list_of_two_bare_arrays_is_ambiguous(models):
    with pytest.raises(cw.ClimweighError, match="two products or a value and its error"):
        median(cw.diagnose(models, **TREND), [xr.DataArray(0.4), xr.DataArray(0.5)])


def test_a_regression_takes_the_mask_in_its_own_period(models):
    product = cw.source(GAPS["always"](world(4)))
    terms = {"of": {"statistic": "series", "lat": (0, 90)}, "against": {"statistic": "series"}}
    keys = {"statistic": "regression", "period": (1981, 2010), "mask": product, **terms}
    slopes = [cw.diagnose(one, **keys).values for one in (models, product)]
    assert_allclose(np.concatenate(slopes), 1, rtol=1e-3)  # south of 60°N, all warms alike


def test_a_study_refuses_a_predictor_with_gaps_that_it_cannot_mask(tmp_path):
    GAPS["always"](world(4)).to_netcdf(tmp_path / "product.nc")
    course = {"statistic": "series", "baseline": [1971, 1980]}
    analysis = {"ensemble": "models", "observations": "product", "predictors": "x", "target": "y"}
    content = {
        "ensembles": {"models": {"synthetic_archive": {"families": 3, "members": 1}}},
        "observations": {"product": {"path": str(tmp_path / "product.nc")}},
        "diagnostics": {"x": course, "y": TREND},
        "analyses": {"a": analysis | {"methods": ["knutti"]}},
    }
    with pytest.raises(cw.ClimweighError, match="not a mean of the same area in 'product'"):
        cw.Study(content).run()


def test_one_region_may_be_spelled_in_two_ways(models):
    x = cw.diagnose(models, lon=(-30, 60), **TREND)
    seen = cw.diagnose(cw.source(world(4)), lon=(330, 60), lat=(-90, 90), **TREND)
    assert median(x, (seen, 1e-4)) == pytest.approx(4, abs=1e-3)


def test_the_terms_of_a_formula_are_compared_too(models):
    def doubled(source, lat):
        terms = {"a": TREND | {"lat": lat}}
        return cw.diagnose(source, statistic="formula", formula="2 * a", terms=terms)

    with pytest.raises(cw.ClimweighError, match=r"differ in `a\.lat`"):
        median(doubled(models, (60, 90)), (doubled(cw.source(world(4)), (-90, -60)), 1e-4))


ENSEMBLE = cw.source(synthetic={"seed": 1, "families": 4}, scenario="ssp245")
REAL = cw.source(synthetic={"seed": 1, "real_world": 3.0})
LATER = {"statistic": "mean", "period": (2081, 2100), "baseline": (1995, 2014)}


def from_the_record(later, of_runs=ENSEMBLE, record=REAL):
    runs, observed = {"later": later, "global record": of_runs}, {"global record": record}
    keys = {"detailed": False, "record": (1900, 2020)}
    return cw.constrain(runs, target="later", observed=observed, **keys).estimates.p95


def test_a_record_may_start_with_its_newest_year():
    later, record = cw.diagnose(ENSEMBLE, **LATER), cw.diagnose(REAL, statistic="series")
    backwards = record.sortby("year", ascending=False)
    assert_allclose(from_the_record(later, record=backwards), from_the_record(later, record=record))


def test_a_record_must_fit_its_target():
    later = cw.diagnose(ENSEMBLE, **LATER)
    other = cw.source(synthetic={"seed": 1, "families": 4}, scenario="ssp585")
    with pytest.raises(cw.ClimweighError, match="follows ssp245, but the 'global record' follows"):
        from_the_record(later, other)
    with pytest.raises(cw.ClimweighError, match=r"the record's own change plus 0\.85\."):
        from_the_record(later.copy(data=later + 0.85))


def test_a_target_may_be_at_a_warming_level():
    at_level = cw.diagnose(ENSEMBLE, **LATER | {"period": {"warming_level": 3}})
    runs = {"x": cw.diagnose(ENSEMBLE, **TREND), "y": at_level}
    out = cw.constrain(runs, target="y", observed={"x": (0.2, 0.02)}, methods=["family"])
    missed = set(at_level.model.values[np.isinf(at_level.level_year)])
    assert missed
    assert set(out.runs.query("status == 'excluded'").model) == missed
