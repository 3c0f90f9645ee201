"""Formulas, regressions, monthly anomalies, changes in percent and the units of rain."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.constraint.case import build_case
from climweigh.core.ensemble import from_series
from climweigh.diagnostics.compute import diagnose
from climweigh.diagnostics.formulas import WithUnits, calculate
from climweigh.diagnostics.settings import Mean
from climweigh.study.survey import run_values

LAT, LON = np.arange(-87.5, 90, 5), np.arange(15, 360, 30.0)
SERIES = {"statistic": "series"}
PERCENT = {
    "statistic": "mean",
    "period": (2003, 2004),
    "baseline": (2000, 2002),
    "change": "percent",
}


def formula(text, **terms):
    return {"statistic": "formula", "formula": text, "terms": terms}


def mean(first, last=None, **settings):
    return {"statistic": "mean", "period": [first, last or first], **settings}


@pytest.mark.parametrize(
    ("text", "a", "b", "value", "units"),
    [
        ("a / b", (6, "K"), (2, "K"), 3, "1"),
        ("a / b", (8.64, "mm/day"), (5e-5, "kg m-2 s-1"), 2, "1"),
        ("a / b", (6, "%"), (2, "K"), 3, "% K-1"),
        ("a * b", (6, "W m-2 K-1"), (2, "K"), 12, "W m-2"),
        ("a / b", (6, "million km2/decade"), (2, "K/decade"), 3, "10^6 km2 K-1"),
        ("a - b", (290, "K", 1), (10, "degC", 1), 6.85, "K"),
        ("a + b", (10, "degC", 1), (9, "degF", 0), 15, "degC"),
        ("a / b", (26.85, "degC", 1), (-123.15, "degC", 1), 2, "1"),
        ("sqrt(a**2 + b**2)", (3, "m s-1"), (4, "m s-1"), 5, "m s-1"),
        ("-a + 2 * b - 1", (3, "K"), (4, "K"), 4, "K"),
        ("log(a) / b", (100, "%"), (4, "K"), 0, "K-1"),
    ],
)
def test_units_go_through_a_formula(text, a, b, value, units):
    result = calculate(text, {"a": WithUnits(*a), "b": WithUnits(*b)})
    assert (result.values, result.units) == (pytest.approx(value), units)


@pytest.mark.parametrize("text", ["a + b", "log(a)", "sqrt(a)", "1 - c", "a - d", "2 ** a"])
def test_units_that_do_not_fit_are_refused(text):
    terms = dict(zip("abcd", (WithUnits(1.0, u) for u in ("K", "mm/day", "%", "")), strict=True))
    with pytest.raises(cw.ClimweighError, match=r"do not fit.*Correct the formula"):
        calculate(text, terms)


@given(st.floats(200, 320), st.floats(200, 320), st.sampled_from(["a - b", "a / b", "(a + b) / 2"]))
def test_a_formula_does_not_depend_on_the_scale_of_its_temperatures(a, b, text):
    kelvin = {"a": WithUnits(a, "K", 1), "b": WithUnits(b, "K", 1)}
    expected = calculate(text, kelvin)
    other = calculate(text, {"a": kelvin["a"].to("degF"), "b": kelvin["b"].to("degC")})
    assert other.to(expected.units).values == pytest.approx(expected.values, abs=1e-9)


def chain(length):
    links = {f"d{i}": formula("a", a=f"d{i + 1}") for i in range(length)}
    return links | {f"d{length}": mean(2000)}


@pytest.mark.parametrize(
    ("diagnostics", "message"),
    [
        (
            {"x": formula("a", a="y"), "y": formula("a", a="x")},
            "x -> y -> x are defined in a circle",
        ),
        (chain(9), "limit of 8 levels"),
        ({"x": formula("a", a="trnd"), "trend": mean(2000)}, "Did you mean 'trend'"),
        ({"x": formula("a + c", a=mean(2000))}, "'c', which is not among its `terms`"),
        ({"x": formula("a.real", a=mean(2000))}, "not allowed in a formula"),
        ({"x": formula("a" + "+a" * 150, a=mean(2000))}, "limit of 200 parts"),
        ({"x": formula("a", a=mean(2000)) | {"season": "JJA"}}, "Give that to its terms"),
        ({"x": formula("a", a={"statistic": "mean", "perod": 1})}, "x.terms.a.*'period'"),
        ({"x": mean(2000, season="monthly-anomalies")}, "Choose another season"),
        ({"x": mean(2000, change="percent")}, "needs a `baseline`"),
        ({"x": {"statistic": "regression", "of": mean(2000), "against": SERIES}}, "two series"),
        ({"x": formula("a", a={"statistic": "crossing", "above": 400})}, "never cross"),
    ],
)
def test_a_bad_definition_gets_one_message(diagnostics, message):
    content = {"ensembles": {"m": {"synthetic": {"families": 1}}}, "diagnostics": diagnostics}
    with pytest.raises(cw.ClimweighError, match=message):
        run_values(cw.Study(content, to_run=False))


def test_a_formula_joins_sources_by_model_and_keeps_their_exclusions(series_table):
    runs = series_table(A=[1, 3], B=[2, 6], C=[4, None], D=[1, 2], E=[1, 5])
    rows = [
        {"model": model, "ecs (K)": ecs} for model, ecs in zip("EBAC", (0, 2, 4, 1), strict=True)
    ]
    ecs = {"statistic": "value", "variable": "ecs", "source": cw.source(table=rows)}
    ratio = cw.diagnose(runs, **formula("warming / ecs", warming=mean(2000, 2001), ecs=ecs))
    assert_allclose(ratio, [0.5, 2, np.nan, np.nan, np.nan])
    assert ratio.fault.values[2:].tolist() == [
        "has 1 of 2 years for 2000-2001 (ends in 2000)",
        "has no 'ecs'",
        "has no value of warming / ecs",
    ]
    scaled = cw.diagnose(runs, **formula("a / b", a=SERIES, b=mean(2000)))
    assert_allclose(scaled.sel(run="B"), [1, 3])


def field(values, units, years):
    time = pd.date_range(f"{years[0]}-01", periods=12 * len(years), freq="MS") + pd.Timedelta(
        days=14
    )
    values = np.broadcast_to(values, (len(time), len(LAT), len(LON)))
    return xr.DataArray(values, {"time": time, "lat": LAT, "lon": LON}, attrs={"units": units})


def test_the_examples_in_the_docs_agree_with_hand_arithmetic(examples):
    """The land warms 1.5 times as fast as the sea, and loses 0.8% of albedo for each K."""
    years = np.arange(1995, 2101)
    land = (LON < 100) * np.ones((len(LAT), 1))
    warming = 0.02 * (years - 1995).repeat(12)[:, None, None] * (1 + 0.5 * land)
    season = 3 * np.tile(np.sin(np.arange(12)), len(years))
    nino = 27 + season + 0.9 * (-1.0) ** years.repeat(12)
    variables = {
        "tas": field(280 + warming + LAT[:, None] / 50, "K", years),
        "rsds": field(200 + LAT[:, None] * 0, "W m-2", years),
        "rsus": field(200 * (0.4 - 0.008 * warming), "W m-2", years),
        "tos": field(nino[:, None, None] - abs(LAT[:, None]) / 10, "degC", years),
        "sftlf": xr.DataArray(100 * land, {"lat": LAT, "lon": LON}, attrs={"units": "%"}),
    }
    source = cw.source({"A": xr.Dataset(variables)})
    named = yaml.safe_load(examples("derived.md", "yaml")[1])["diagnostics"]
    contrast = named["land-sea-contrast"] | {"terms": {k: named[k] for k in ("land", "sea")}}
    assert cw.diagnose(source, **contrast).item() == pytest.approx(1.5, rel=1e-4)
    series = {"of": named["albedo"], "against": named["spring"]}
    feedback = cw.diagnose(source, **named["snow-albedo-feedback"] | series)
    assert (feedback.item(), feedback.units) == (pytest.approx(-0.8, rel=1e-4), "% K-1")
    sd = cw.diagnose(source, **named["nino34"])
    assert sd.item() == pytest.approx(0.9 * (240 / 239) ** 0.5, rel=1e-4)
    cells = SERIES | {"cells": True, "resolution": 30}
    pattern = cw.diagnose(source, statistic="regression", of=cells, against=SERIES)
    assert_allclose([pattern.min(), pattern.max()], np.array([1, 1.5]) / 1.125, rtol=1e-3)


def test_statistics_of_monthly_anomalies_are_those_of_the_months_in_order():
    values = np.random.default_rng(1).normal(size=(2, 6, 12)) + 5 * np.sin(np.arange(12))
    rows = [
        {"model": "A", "year": 2000 + year, "month": month + 1, "x": x, "y": values[1, year, month]}
        for (year, month), x in np.ndenumerate(values[0])
    ]
    source, keys = cw.source(table=rows), {"season": "monthly-anomalies", "period": (2000, 2005)}
    x, y = (values - values.mean(axis=1, keepdims=True)).reshape(2, -1)
    trend = cw.diagnose(source, variable="x", statistic="trend", **keys)
    assert_allclose(trend, 120 * np.polyfit(np.arange(72), x, 1)[0])
    lagged = cw.diagnose(source, variable="x", statistic="autocorrelation", detrend=False, **keys)
    assert_allclose(lagged, x[1:] @ x[:-1] / (x @ x))
    of, against = (SERIES | keys | {"variable": name} for name in "yx")
    slope = cw.diagnose(source, statistic="regression", of=of, against=against)
    assert_allclose(slope, np.polyfit(x, y, 1)[0])
    since = cw.diagnose(source, **against, baseline=(2000, 2001)).transpose("run", "year", "month")
    assert_allclose(since[0], values[0] - values[0, :2].mean(axis=0))


def test_the_constraint_on_arctic_amplification_in_the_docs(examples):
    content = yaml.safe_load(examples("derived.md", "yaml")[0])
    study = cw.Study(content)
    means = study.run().estimates.query("method == 'ols'")["mean"]
    assert len(set(means)) == 2  # the variant changes a term
    main = study.variants["amplification"][0]
    world = cw.source(**content["observations"]["world"])
    a, b = (
        10
        * np.polyfit(np.arange(43), cw.diagnose(world, **SERIES, period=(1979, 2021), **box)[0], 1)[
            0
        ]
        for box in ({"lat": (66, 90)}, {})
    )
    observed = build_case(main.analysis, study.data(main)).observation["so-far"]
    assert_allclose(observed.value, a / b)
    assert_allclose(observed.error, a / b * np.hypot(0.05 / a, 0.01 / b), rtol=1e-6)


def test_the_terms_of_a_predictor_take_the_mask_of_the_observations(examples, tmp_path):
    content = yaml.safe_load(examples("derived.md", "yaml")[0])
    years = np.arange(1979, 2022)
    tas = field(
        280 + 0.02 * (years - 1979).repeat(12)[:, None, None] - abs(LAT[:, None]) / 9, "K", years
    )
    tas.where(abs(tas.lat) < 75).to_dataset(name="tas").to_netcdf(tmp_path / "gappy.nc")
    content["observations"]["world"] = {"path": str(tmp_path / "gappy.nc")}
    content["analyses"]["amplification"]["predictors"] += ["arctic-trend", "global-trend"]
    study = cw.Study(content)
    data = study.data(study.variants["amplification"][0])
    ratio, a, b = (data["models", name] for name in ("so-far", "arctic-trend", "global-trend"))
    assert "averaged over the observed" in ratio.note.values[0]
    assert_allclose(ratio.value, a.value / b.value)


def observed_ratio(products, observed):
    rows = [{"model": f"M{i}", "x (K)": 2 + i, "y (K)": 1 + i % 3, "z": i * i} for i in range(6)]
    tables = {name: {"table": [{"model": name, **row}]} for name, row in products.items()}
    analysis = {"ensemble": "m", "predictors": "ratio", "target": "z", "observed": observed}
    study = cw.Study(
        {
            "ensembles": {"m": {"table": rows}},
            "observations": tables,
            "diagnostics": {"ratio": formula("a / b", a="x", b=formula("2 * c", c="y"))},
            "analyses": {"it": analysis | {"observations": list(products), "methods": "ols"}},
        }
    )
    (main,) = study.variants["it"]
    found = build_case(main.analysis, study.data(main)).observation["ratio"]
    assert len(study.run().estimates)
    return float(found.value[0]), float(np.squeeze(found.error))


@pytest.mark.parametrize(
    ("products", "observed", "expected"),
    [
        ({"P": {"x (K)": 4, "y (K)": 1}, "Q": {"x (K)": 4, "y (K)": 2}}, {}, (1.5, 0.5**0.5)),
        ({"P": {"x (K)": 3}, "Q": {"x (K)": 5}, "R": {"y (K)": 2}}, {}, (1, 2**0.5 / 4)),
        ({"P": {"x (K)": 4}, "R": {"y (K)": 2}}, {"ratio": {"sd": 0.3}}, (1, 0.3)),
        ({"P": {"x (K)": 4}}, {"x": {"sd": 0.12}, "y": {"value": 2, "sd": 0.08}}, (1, 0.05)),
        ({}, {"x": {"value": 4, "sd": 0.12}, "ratio.b": {"value": 4, "sd": 0.16}}, (1, 0.05)),
    ],
)
def test_a_formula_is_observed_through_its_terms(products, observed, expected):
    assert observed_ratio(products, observed) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("observed", "message"),
    [
        ({"x": {"sd": 0.1}}, "No observation holds 'y'"),
        ({"x": {"sd": 0.1}, "ratio": {"sd": 0.1}}, "both 'ratio' and its term 'x'"),
        ({"w": {"sd": 0.1}}, "'w', which is no predictor"),
    ],
)
def test_observed_terms_that_do_not_add_up_are_refused(observed, message):
    with pytest.raises(cw.ClimweighError, match=message):
        observed_ratio({"P": {"x (K)": 4}}, observed)


def test_a_change_in_percent_excludes_baselines_near_zero(series_table):
    source = series_table(
        {"variable": "x", "anomaly": False},
        A=[1.9, 2, 2.1, 2.4, 2.6],
        B=[-1, 2, 2, 3, 3],
        C=[0, 0, 0, 1, 1],
        D=[0.001, 0.001, 0.001, 1, 1],
    )
    change = cw.diagnose(source, variable="x", **PERCENT)
    assert_allclose(change, [25, np.nan, np.nan, np.nan])
    assert change.units == "%"
    assert all("near zero" in fault for fault in change.fault.values[1:])
    assert_allclose(cw.diagnose(source, variable="x", **PERCENT | SERIES)[0], [20, 30])


@pytest.mark.parametrize(
    ("settings", "values", "message"),
    [
        ({"variable": "x", "anomaly": True}, [1, 1, 1, 2, 2], "given as anomalies"),
        ({"variable": "x", "anomaly": False}, [0, 0, 0, 2, 2], "too near zero"),
    ],
)
def test_a_change_in_percent_without_a_meaning_is_refused(series_table, settings, values, message):
    with pytest.raises(cw.ClimweighError, match=message):
        cw.diagnose(series_table(settings, A=values), variable="x", **PERCENT)


def test_a_temperature_in_celsius_has_no_change_in_percent():
    series = from_series([{"model": "A"}], [dict.fromkeys(range(2000, 2005), 14.0)], units="degC")
    with pytest.raises(cw.ClimweighError, match="zero is arbitrary"):
        diagnose(Mean(**PERCENT), series)


def test_rain_is_in_mm_a_day_and_a_desert_has_no_change_in_percent():
    years = np.arange(2000, 2005)
    rain = np.where(LON < 30, 0.001, 3.0) * np.array([1, 1, 1, 1.1, 1.1]).repeat(12)[:, None, None]
    source = cw.source({"A": xr.Dataset({"pr": field(rain / 86400, "kg m-2 s-1", years)})})
    wet = {"variable": "pr", "lon": (30, 360)}
    for settings, value, units in [
        (mean(2000), 3, "mm/day"),
        (mean(2000, units="kg m-2 s-1"), 3 / 86400, "kg m-2 s-1"),
        ({"statistic": "trend", "period": (2002, 2003)}, 3, "mm/day/decade"),
    ]:
        found = cw.diagnose(source, **wet, **settings)
        assert (found.item(), found.units) == (pytest.approx(value, rel=1e-4), units)
    change = cw.diagnose(source, variable="pr", cells=True, resolution=30, **PERCENT)[0]
    assert_allclose(change, np.where(change.lon % 360 < 30, np.nan, 10), rtol=1e-4)
    assert "6 of 72" in change.note.item()


def rain_study(rain, **analysis):
    return cw.Study(
        {
            "ensembles": {"m": {"synthetic": {}}},
            "diagnostics": {name: mean(2000, variable="pr", **rain) for name in ("now", "then")},
            "analyses": {
                "it": {"ensemble": "m", "predictors": "now", "target": "then", **analysis}
            },
        }
    )


@pytest.mark.parametrize(
    ("rain", "analysis"),
    [
        ({}, {"observed": {"now": {"value": 3e-5, "sd": 1e-6}}}),
        ({}, {"observed": {"now": {"half_width": 1e-6}}}),
        ({}, {"observed": {"now": {"variability": 1e-6}}}),
        ({}, {"thresholds": [0, 4e-5]}),
        ({}, {"vary": {"thresholds": [[4e-5]]}}),
        ({}, {"methods": {"discrepancy": {"mean": 3e-5}}}),
        ({}, {"methods": {"bayes": {"inadequacy": {"now": 1e-6}}}}),
        ({}, {"methods": {"bayes": {"prior": {"distribution": "normal", "loc": 0, "scale": 1}}}}),
        ({"bounds": [0, 1e-3]}, {}),
    ],
)
def test_numbers_for_rain_that_could_be_in_either_unit_need_its_units(rain, analysis):
    with pytest.raises(cw.ClimweighError, match="give the diagnostic `units: kg m-2 s-1` or"):
        rain_study(rain, **analysis)
    assert rain_study(rain | {"units": "kg m-2 s-1"}, **analysis).variants


def test_numbers_for_rain_that_can_only_be_in_mm_a_day_need_no_units():
    stated = {"observed": {"now": {"value": 2.7, "sd": 0.001}}, "thresholds": [0, 3]}
    assert rain_study({"bounds": [0, None]}, **stated).variants
