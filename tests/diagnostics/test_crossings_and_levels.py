"""The year of a crossing, and periods at a warming level."""

import numpy as np
import pytest
import xarray as xr
import yaml
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import climweigh as cw
from climweigh.diagnostics.join import pool
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.settings import Crossing

inf, nan = np.inf, np.nan
LEVEL = {"warming_level": 1, "window": 2, "baseline": (2000, 2001)}


def steps(crossing, length=20):
    """Below 1 until this many years after 2000, and above it from then on."""
    return [0.01 * year + 2 * (year >= crossing) for year in range(length)]


def test_each_kind_of_run_has_its_documented_crossing(series_table):
    source = series_table(
        A=steps(5),
        B=steps(99),
        C=steps(99, 18),  # ends a little early, and ends the search
        D=steps(19, 30),  # crosses after that
        E=steps(3, 8),  # far too short
        F=[0.1, None, *steps(4, 18)],
        G=[*steps(2, 10), None, *steps(0, 9)],  # its gap is after the crossing
        H=steps(0),
    )
    year = cw.diagnose(source, statistic="crossing", above=1)
    assert_array_equal(year, [2005, inf, inf, inf, nan, nan, 2002, 2000])
    assert (year.censored_at, year.units) == (2017, "year")
    assert "crosses in 2019" in year.note.values[3]
    assert "ends in 2007" in year.fault.values[4]
    assert "missing 2001" in year.fault.values[5]
    assert "already above 1 in 2000" in year.note.values[7]
    early = cw.diagnose(source, statistic="crossing", above=1, period=(2002, 2007))
    assert_array_equal(early, [2005, inf, inf, inf, 2003, 2006, 2002, 2002])
    assert early.censored_at == 2007


def test_pooled_ensembles_are_searched_to_the_same_year(series_table):
    sources = {
        "long": series_table(A=steps(15), B=steps(4)),
        "short": series_table(C=steps(99, 10)),
    }
    pooled = pool(
        "it", {key: diagnose_source(one, Crossing(above=1)) for key, one in sources.items()}
    )
    assert_array_equal(pooled.value, [inf, 2004, inf])
    assert pooled.censored_at == 2009


@given(st.integers(0, 999), st.integers(1, 6))
def test_a_crossing_is_the_middle_of_the_first_window_beyond_the_value(series_table, seed, window):
    values = np.r_[np.zeros(6), np.random.default_rng(seed).normal(size=14).cumsum() / 2]
    passed = [i for i in range(21 - window) if values[i : i + window].mean() < -0.5]
    source = series_table({"anomaly": True}, A=values.tolist())
    year = cw.diagnose(source, statistic="crossing", below=-0.5, window=window)
    assert year.item() == (2000 + passed[0] + window // 2 if passed else inf)


def test_the_value_of_a_crossing_is_in_the_diagnostic_s_units(series_table):
    source = series_table(A=[287.0, 287.5, 288.5, 289.0])
    assert cw.diagnose(source, statistic="crossing", above=15, units="degC").item() == 2002
    change = {"baseline": (2000, 2000), "units": "degF"}
    assert cw.diagnose(source, statistic="crossing", above=3, **change).item() == 2003


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"above": 1.5}, "Every run is above 1.5 K from its first year"),
        ({}, "either `below` or `above`"),
        ({"above": 1, "below": 2}, "either `below` or `above`"),
        ({"above": 1, "cells": True}, "one series"),
    ],
)
def test_a_crossing_without_a_meaning_is_refused(series_table, settings, message):
    with pytest.raises(cw.ClimweighError, match=message):
        cw.diagnose(series_table(A=[287, 288]), statistic="crossing", **settings)


def test_ten_of_34_models_keep_their_september_ice_under_ssp126(mirror, examples):
    settings = yaml.safe_load(examples("warming-levels.md", "yaml")[1])["diagnostics"]
    ice = cw.source(collection="cmip6-ice", scenario="ssp126", members="first")
    year = cw.diagnose(ice, **settings["ice-free"])
    assert (np.isinf(year).sum(), year.notnull().sum(), year.censored_at) == (10, 34, 2099)


def test_each_kind_of_run_has_its_documented_warming_level(series_table):
    source = series_table(
        A=[0, 0, 0.5, 1, 1.5, 2.5, *[3] * 6],
        B=[0, 0, *[0.7] * 9, 0.9],
        C=[0, 0, 0.1, 0.2],
        D=[0, 0, 0.1, None, 0.2, 0.3, 1, 2, *[3] * 4],
        E=[0, 0, 0.8, 0.9, None, 1, 2, *[3] * 5],
    )
    mean = cw.diagnose(source, statistic="mean", period=LEVEL)
    assert_allclose(mean, [1.25, nan, nan, 1.5, nan])
    assert_array_equal(mean.level_year, [2003, inf, nan, 2006, nan])
    assert_allclose(mean.peak_warming[:2], [3, 0.8])
    assert mean.warming_level == 1
    assert mean.fault.values[1] == "never reaches 1 K of global warming (ends in 2011)"
    assert "ends in 2003" in mean.fault.values[2]
    assert "missing 2004" in mean.fault.values[4]
    assert_allclose(cw.diagnose(source, statistic="trend", period=LEVEL)[[0, 3]], [5, 10])
    assert_allclose(cw.diagnose(source, statistic="series", period=LEVEL)[0], [1, 1.5])


def test_data_without_a_global_mean_need_another_source_for_it(series_table):
    land = series_table({"surface": "land"}, A=[0, 0, 2, 4, 6], B=[0, 0, 1, 3, 5])
    with pytest.raises(cw.ClimweighError, match=r"needs the global mean.*source: NAME"):
        cw.diagnose(land, statistic="mean", surface="land", period=LEVEL)
    period = LEVEL | {"source": series_table(A=[0, 0, 0, 1, 2])}
    mean = cw.diagnose(land, statistic="mean", surface="land", period=period)
    assert_allclose(mean, [5, nan])
    assert mean.fault.values[1] == "has no global mean temperature"


@pytest.mark.parametrize("part", ["north", "land"])
def test_a_grid_that_covers_part_of_the_globe_gives_no_warming_level(part):
    lat, lon = np.arange(-85, 90, 10.0), np.arange(5, 360, 10.0)
    values = 280 + np.array([0, 0, 1, 2, 3.0])[:, None, None] + np.zeros((18, 36))
    coords = {"year": np.arange(2000, 2005), "lat": lat, "lon": lon}
    tas = xr.DataArray(values + lat[:, None] / 100, coords, name="tas", attrs={"units": "K"})
    tas = tas.sel(lat=slice(50, 90)) if part == "north" else tas.where(tas.lon < 110)
    source = cw.source(tas.expand_dims(model=["A"]))
    with pytest.raises(cw.ClimweighError, match="A: for its warming level"):
        cw.diagnose(source, statistic="mean", lat=(60, 90), lon=(0, 100), period=LEVEL)


def test_that_no_run_reaches_a_level_is_an_answer(series_table):
    mean = cw.diagnose(series_table(A=[0, 0, *[0.5] * 4]), statistic="mean", period=LEVEL)
    assert mean.level_year.item() == inf
    assert np.isnan(mean.item())


def test_a_warming_level_from_another_scenario_is_refused():
    low, high = (cw.source(synthetic={}, scenario=name) for name in ("ssp126", "ssp585"))
    with pytest.raises(cw.ClimweighError, match="the same `scenario`"):
        cw.diagnose(low, statistic="mean", period={"warming_level": 2, "source": high})


def test_the_start_years_of_real_runs_are_those_computed_independently(reference):
    source = cw.source(collection="cmip6-global", scenario="ssp245", physics="pool")
    for level, known in reference("warming_levels_ssp245.csv").groupby("level"):
        ours = cw.diagnose(source, statistic="mean", period={"warming_level": level})
        runs = ours.level_year.to_dataframe(name="ours").reset_index()
        both = known.merge(runs, on=["model", "member"]).dropna(subset=["ours", "start"])
        assert len(both) > 0.95 * len(known)
        assert_array_equal(both.ours, both.start)


def test_the_study_at_a_warming_level_in_the_docs_runs(examples):
    content = yaml.safe_load(examples("warming-levels.md", "yaml")[0])
    study = cw.Study(content)
    estimates = study.run().estimates.query("method == 'equal'")
    assert estimates["mean"].iloc[0] > estimates["mean"].iloc[-1] > 0  # 2 K, then 1.5 K
    found = study.data(study.variants["winter"][0])["models", "at-2"]
    start = int(found.level_year[0])
    fixed = content["diagnostics"]["at-2"] | {"period": (start, start + 19)}
    first = cw.source(**content["ensembles"]["models"], models=[found.model.values[0]])
    assert_allclose(found.value[0], cw.diagnose(first, **fixed)[0])


@pytest.mark.parametrize("page", ["warming-levels.md", "derived.md"])
def test_the_python_in_the_docs_runs(examples, page):
    (code,) = examples(page, "python")
    assert "assert" in code
    exec(code, {})
