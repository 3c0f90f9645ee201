"""xarray objects take the same way as files, and so give the same numbers and refusals."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import climweigh as cw

PERIOD = {"period": (2001, 2009)}
DIAGNOSTICS = [
    {"statistic": "trend", **PERIOD},
    {"statistic": "mean", "season": "DJF", "lat": (30, 90), **PERIOD},
    {"statistic": "mean", "cells": True, "resolution": 30, "baseline": (2000, 2001), **PERIOD},
]


def climate(rate):
    return lambda t, lat, lon: 288 - lat / 5 + np.cos(2 * np.pi * t) + rate * (t - 2000) + lon / 99


def stacked(runs, dim):
    """The Datasets of some runs, by label, along a new dimension."""
    labelled = [one.expand_dims({dim: [label]}) for label, one in runs.items()]
    return xr.concat(labelled, dim, join="outer")


def opened(path, **options):
    with xr.open_dataset(path, **options) as file:
        return file.load().set_coords([name for name in file if name.endswith("_bnds")])


def by_year(values, **coords):
    years = {"year": 2000 + np.arange(np.shape(values)[-1])}
    return xr.DataArray(values, coords | years, name="tas", attrs={"units": "K"})


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
@pytest.mark.parametrize("lazy", [False, True])
def test_a_dataset_gives_the_numbers_of_its_files(cmip, tmp_path, calendar, lazy):
    rates = {"A": {"r1i1p1f1": 0.01, "r2i1p1f1": 0.02}, "B": {"r2i1p1f1": 0.03}}
    models = {
        model: stacked(
            {
                m: opened(cmip(model, member=m, values=climate(r), calendar=calendar))
                for m, r in own.items()
            },
            "member",
        )
        for model, own in rates.items()
    }
    data = stacked(models, "model")
    data = data.chunk(time=7) if lazy else data
    for settings in DIAGNOSTICS:
        ours, theirs = (
            cw.diagnose(one, **settings)
            for one in (cw.source(data), cw.source(archive=tmp_path / "archive"))
        )
        assert ours.run.values.tolist() == ["A r1i1p1f1", "A r2i1p1f1", "B r2i1p1f1"]
        assert np.isfinite(ours).all()
        assert_allclose(ours, theirs, rtol=1e-14)
        assert ours.attrs["units"] == theirs.attrs["units"]
    first = cw.diagnose(cw.source(data.tas, members="first"), months="equal", **DIAGNOSTICS[0])
    assert_allclose(first, [0.1, np.nan, 0.3])
    assert first.fault.values.tolist() == ["", "not the first member", ""]


def test_intake_esm_keys_join_historical_runs_to_their_scenario(cmip):
    def runs(experiment, years, values):
        files = {
            member: opened(cmip("CanESM5", years, value, experiment=experiment, member=member))
            for member, value in values.items()
        }
        return stacked(files, "member_id").expand_dims(dcpp_init_year=[np.nan])

    data = {
        "CMIP.CCCma.CanESM5.historical.Amon.gn": runs(
            "historical", (2013, 2014), {"r1i1p1f1": 287, "r2i1p1f1": 288}
        ),
        "ScenarioMIP.CCCma.CanESM5.ssp245.Amon.gn": runs("ssp245", (2015, 2016), {"r1i1p1f1": 290}),
    }
    change = cw.diagnose(
        cw.source(data, scenario="ssp245"),
        statistic="mean",
        period=(2015, 2016),
        baseline=(2013, 2014),
    )
    assert_allclose(change, [3, np.nan])
    assert change.fault.values[1] == "no ssp245 run of this member"
    assert change.family.values[0] == "CanAM"


def test_experiments_along_a_dimension_are_joined_without_their_padding():
    values = [[[287, 288, np.nan, np.nan], [np.nan, np.nan, 290, 291]]]
    data = by_year(values, model=["A"], experiment=["historical", "ssp245"])
    series = cw.diagnose(cw.source(data, scenario="ssp245"), statistic="series")
    assert_allclose(series, [[287, 288, 290, 291]])
    joined = by_year([[[287, 288, 290]]], model=["A"], scenario=["ssp245"]).sel(scenario="ssp245")
    assert_allclose(cw.diagnose(cw.source(joined), statistic="series"), [[287, 288, 290]])


def test_each_model_of_a_mapping_keeps_its_own_grid_and_calendar(write):
    coarse = {"lat": [-45, 45], "lon": [90, 270], "calendar": "360_day"}
    data = {"GFDL-CM2.1": opened(write("a.nc", 287)), "B": opened(write("b.nc", 289, **coarse))}
    mean = cw.diagnose(cw.source(data, scenario="ssp245"), statistic="mean", period=(2000, 2000))
    assert mean.to_series().to_dict() == pytest.approx({"B": 289, "GFDL-CM2.1": 287})
    assert mean.attrs["units"] == "K"


@given(st.integers(0, 99), st.sampled_from(["year", "YS", "YE", "MS"]))
def test_a_plain_series_has_the_mean_of_its_years(seed, steps):
    values = np.random.default_rng(seed).normal(288, 1, (2, 6))
    data = by_year(values, model=["A", "B"])
    if steps != "year":
        each = np.repeat(values, 12 if steps == "MS" else 1, axis=1)
        time = xr.date_range("2000", periods=each.shape[1], freq=steps)
        data = xr.DataArray(each, {"model": data.model, "time": time}, name="tas", attrs=data.attrs)
    mean = cw.diagnose(cw.source(data.T), statistic="mean", period=(2001, 2004))
    assert_allclose(mean, values[:, 1:5].mean(axis=1), rtol=1e-12)


def test_data_without_models_are_one_observed_product():
    record = cw.source(by_year([0.1, 0.2, 0.3]), name="Record")
    trend = cw.diagnose(record, statistic="trend", period=(2000, 2002))
    assert trend.to_series().to_dict() == pytest.approx({"Record": 1.0})
    assert repr(record) == "source(<xarray data of an observed product>, name='Record')"


def test_a_fill_mark_is_repaired_and_the_users_array_is_left_alone(write):
    data = opened(write("a.nc")).tas.expand_dims(model=["A"]).copy()
    data[0, 3, 2, 2] = -999
    mean = cw.diagnose(cw.source(data), statistic="mean", period=(2000, 2000))
    assert mean.item() == pytest.approx(288)
    assert mean.repaired.item()
    assert data[0, 3, 2, 2] == -999


@pytest.mark.parametrize("decoded", [True, False])
def test_flags_of_packed_values_are_no_ice(write, decoded):
    def packed(file):
        file["siconc"].setncatts(
            {
                "scale_factor": np.float32(0.01),
                "flag_values": np.uint8([251, 254]),
                "flag_meanings": "lake land",
            }
        )

    values = np.full((12, 6, 6), 50)
    values[:, 3, 0] = 254
    path = write("a.nc", values, variable="siconc", units="1", dtype="u1", fill=255, edit=packed)
    settings = {"variable": "siconc", "statistic": "mean", "period": (2000, 2000)}
    mean = cw.diagnose(cw.source(opened(path, decode_cf=decoded)), **settings)
    assert mean.item() == pytest.approx(50)


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda tas: tas.copy(data=tas.values - 273.15), "look like degrees Celsius"),
        (lambda tas: tas.sel(lat=slice(0, 90)), "its cells lie in 15°N–75°N"),
        (lambda tas: tas.where(tas.lat > 0), "has values for 50% of the globe"),
        (lambda tas: tas.drop_attrs(deep=False), "has no units"),
        (lambda tas: tas.isel(time=slice(11)), "has no values"),
    ],
)
def test_faults_exclude_a_run_as_they_do_in_files(write, spoil, fault):
    sound = opened(write("a.nc")).tas
    source = cw.source({"A": sound, "B": spoil(sound)})
    mean = cw.diagnose(source, statistic="mean", period=(2000, 2000))
    assert_allclose(mean, [288, np.nan])
    assert fault in mean.fault.values[1]


@pytest.mark.parametrize(
    ("data", "settings", "message"),
    [
        ([1, 2], {}, "given as a list"),
        (by_year([2.0]).rename(None).assign_attrs(units="mm/day"), {}, "has no name"),
        (by_year([288.0]).drop_attrs(), {}, "Every run is excluded.*has no units"),
        (by_year([288.0]).rename(year="time").assign_coords(time=[0]), {}, "cannot read the time"),
        ({("A", "ssp245"): by_year([288.0])}, {}, "is not a model and a member"),
        ({"ScenarioMIP.X.A.ssp245.Amon.gn": by_year([288.0])}, {}, "with `scenario`"),
        (by_year([288.0]), {"collection": "hadcrut5"}, "either data or `collection`"),
        (by_year([288.0]), {"scenaro": "ssp245"}, "Did you mean 'scenario'"),
        (by_year([[288.0]] * 2, model=["A", "A"]), {}, "<A> twice"),
        (by_year([[288.0]], model=["A"]).drop_vars("model"), {}, "has no labels"),
        (by_year([[288.0]], model=["A"]).isel(year=0, drop=True), {}, "no dimension `time`"),
        ({"a.b.c.d": by_year([288.0])}, {}, "is not like CMIP"),
        ({}, {}, "no run"),
    ],
)
def test_bad_data_are_refused_with_the_remedy(data, settings, message):
    with pytest.raises(cw.ClimweighError, match=message):
        cw.diagnose(cw.source(data, **settings), statistic="mean", period=(2000, 2000))


def test_an_unnamed_temperature_whose_time_counts_years():
    data = by_year([288.0, 288.5, 289.0]).rename(year="time").rename(None)
    mean = cw.diagnose(cw.source(data), statistic="mean", period=(2001, 2002))
    assert mean.item() == pytest.approx(288.75)


def test_keys_that_pair_a_model_with_a_member():
    runs = {("A", "r1i1p1f1"): 287.0, ("A", "r2i1p1f1"): 288.0, ("B", 1): 289.0}
    source = cw.source({key: by_year([value]) for key, value in runs.items()})
    mean = cw.diagnose(source, statistic="mean", period=(2000, 2000))
    assert mean.model.values.tolist() == ["A", "A", "B"]
    assert mean.member.values.tolist() == ["r1i1p1f1", "r2i1p1f1", "r1"]
    assert_allclose(mean, list(runs.values()))


def monthly(values, units="degC", lat=(-60.0, -20, 20, 60)):
    """Three years of `tas` with one value for each latitude."""
    coords = {"time": xr.date_range("2000", periods=36, freq="MS"), "lat": list(lat)}
    field = np.broadcast_to(np.reshape(values, (-1, 1)), (36, len(lat), 4))
    coords["lon"] = [0.0, 90, 180, 270]
    return xr.DataArray(field, coords, name="tas", attrs={"units": units})


def mean_of(field, source=None, **keys):
    product = cw.source(field, **source or {})
    return cw.diagnose(product, statistic="mean", period=(2000, 2002), **keys)


@pytest.mark.parametrize(
    ("values", "units", "kelvin", "anomaly"),
    [
        (0.5, "degC", 0.5, 1),
        (0.9, "degF", 0.5, 1),
        (26, "degC", 299.15, 0),
        ([-30, 26, 26, -30], "degC", 299.15, 0),  # although its global mean is near zero
    ],
)
def test_tropics_near_zero_degrees_are_anomalies(values, units, kelvin, anomaly):
    found = mean_of(monthly(values, units), lat=(-30, 30))
    assert (found.item(), found.anomaly) == (pytest.approx(kelvin), anomaly)


def test_a_cold_region_in_degrees_celsius_is_no_anomaly():
    found = mean_of(monthly(0.5, lat=(55.0, 65, 75, 85)), lat=(50, 90))
    assert found.item() == pytest.approx(273.65)


def test_one_month_of_every_year_has_no_annual_mean():
    septembers = monthly(26)[8::12]
    with pytest.raises(cw.ClimweighError, match="holds only SEP of each year, so it has no annual"):
        mean_of(septembers)
    assert mean_of(septembers, season="SEP").item() == pytest.approx(299.15)


def test_the_months_of_a_climatology_may_come_in_any_order():
    cycle = monthly(20)[:12].rename(time="month").assign_coords(month=np.arange(1, 13))
    cycle = (cycle + cycle.month).rename("tas").assign_attrs(units="degC")
    found = mean_of(
        cycle.roll(month=6, roll_coords=True), {"climatology": (2000, 2002)}, season="FEB"
    )
    assert found.item() == pytest.approx(273.15 + 22)


def test_a_ratio_is_not_made_a_percentage_twice():
    keys = {"statistic": "formula", "units": "%"}
    keys["terms"] = {"a": mean_of(monthly(303, "K")), "b": mean_of(monthly(300, "K"))}
    source = cw.source(monthly(300, "K"))
    assert cw.diagnose(source, formula="(a - b) / b", **keys).item() == pytest.approx(1)
    with pytest.raises(cw.ClimweighError, match="Remove the factor"):
        cw.diagnose(source, formula="100 * (a - b) / b", **keys)
