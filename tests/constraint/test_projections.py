"""Projections by year and region, and the tilt of an ensemble at a warming level."""

import numpy as np
import pytest
import xarray as xr
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.validation.findings import LevelNotReached

RATES = {"A": 0.005, "B": 0.01, "C": 0.02, "D": 0.03, "E": 0.04}  # K a year, from 1950 on


def run(target, **analysis):
    rows = [
        {"model": model, "year": year, "tas": 287 + rate * max(year - 1950, 0)}
        for model, rate in RATES.items()
        for year in range(1850, 2101)
    ]
    trend = {"statistic": "trend", "period": [1981, 2010]}
    analysis |= {"ensemble": "runs", "predictors": ["trend"], "target": "y", "methods": ["ols"]}
    content = {
        "ensembles": {"runs": {"table": rows}},
        "diagnostics": {"trend": trend, "y": target | {"baseline": [1850, 1900]}},
        "analyses": {"a": analysis | {"observed": {"trend": {"value": 0.25, "sd": 0.01}}}},
    }
    return cw.Study(content).run("a")


def test_a_series_has_a_row_for_each_variant_method_and_year():
    out = run({"statistic": "series", "period": [2049, 2050]}, vary={"observed.trend.value": [0.3]})
    table = out.projections
    assert " ".join(table) == (
        "analysis variant method quantity units year region mean p05 p17 p50 p83 p95 "
        "crpss crpss_p05 crpss_p95 coverage90 inputs"
    )
    assert table.year.tolist() == [2049, 2050] * 4
    assert_allclose(table.query("year == 2050")["mean"], [2.1, 2.5, 2.1, 3.0], atol=1e-3)
    assert_allclose(table.loc[1, "p05":"p95"].astype(float), [0.5, 0.5, 2, 4, 4])
    assert_allclose(out.plot("projection").axes[0].lines[0].get_ydata(), [1.98, 2])


def test_the_series_behind_a_target_is_listed_and_that_of_a_predictor_is_not():
    table = run({"statistic": "mean", "period": [2081, 2100]}).projections
    assert set(table.quantity) == {"y"}
    assert_allclose(table.query("year == 2100")["mean"], [3.15, 3.75], atol=1e-3)


def test_a_crossing_has_a_row_for_its_date_with_the_skill_of_each_method():
    out = run({"statistic": "crossing", "above": 0.7, "window": 1})
    table = out.projections.set_index("method")
    assert (table.units.tolist(), table.year.isna().all()) == (["year", "year"], True)
    assert table.p50["equal"] == pytest.approx(1950 + 0.7 / RATES["C"], abs=1)
    for other, columns in (out.estimates, ["p05", "p95"]), (out.skill, ["crpss", "coverage90"]):
        assert_allclose(table[columns], other.set_index("method").loc[table.index, columns])


def test_each_row_has_its_own_year_and_region():
    models = {"model": ["A", "B", "C"]}
    x = xr.DataArray([1.0, 2, 6], models)
    y = x * xr.DataArray([[1, 10], [2, 20]], {"year": [2050, 2100], "region": ["NEU", "MED"]})
    out = cw.constrain({"x": x, "y": y}, target="y", observed={"x": (2, 1)}, methods=[])
    found = out.projections.set_index(["region", "year"]).p50.to_dict()
    assert found == {("NEU", 2050): 2, ("NEU", 2100): 4, ("MED", 2050): 20, ("MED", 2100): 40}


def test_the_runs_that_miss_a_warming_level_are_set_against_the_others():
    out = run({"statistic": "mean", "period": {"warming_level": 2}})
    (found,) = (one for one in out.outcome.findings if isinstance(one, LevelNotReached))
    assert (found.models, found.runs_used, found.models_used) == (["A", "B"], 3, 3)
    peak, (trend,) = found.peak_warming, found.predictors
    # The middle of the last window is 140.5 years after 1950.
    assert_allclose([peak.used, peak.left_out], 140.5 * np.array([0.03, 0.0075]))
    assert (trend.used, trend.left_out) == pytest.approx((0.3, 0.075))
    assert any("2 of 5 runs never reach 2 K" in note and "tilted" in note for note in out.notes)


def test_a_level_that_all_runs_reach_needs_no_remark():
    out = run({"statistic": "mean", "period": {"warming_level": 0.5}})
    assert not any("tilted" in note for note in out.notes)


def test_a_map_has_no_rows_and_its_coordinates_say_what_they_are():
    x = xr.DataArray([1.0, 2, 6], {"model": ["A", "B", "C"]})
    y = x * xr.DataArray([[1, 10], [2, 20]], {"lat": [0, 60], "lon": [0, 90]})
    out = cw.constrain({"x": x, "y": y}, target="y", observed={"x": (2, 1)}, methods=["ols"])
    assert out.projections.empty
    assert (out.field("y").lat.units, out.field("y").lon.units) == ("degrees_north", "degrees_east")
