"""What the perfect-model test cannot see: blended records, what-ifs and another generation."""

import re

import numpy as np
import pandas as pd
import pytest

import climweigh as cw
from climweigh.constraint.case import build_case
from climweigh.core.errors import ClimweighError

YEARS = np.arange(1961, 2025)
SD = 0.1 / 1.644854  # of a 5-95% range of 10% either way
DIAGNOSTICS = {
    "trend": {"statistic": "trend", "period": [1981, 2020]},
    "long": {"statistic": "trend", "period": [1961, 2020], "per": "year"},
    "change": {"statistic": "mean", "period": [2011, 2020], "baseline": [1961, 1970]},
    "spread": {"statistic": "sd", "period": [1981, 2020]},
    "ratio": {
        "statistic": "formula",
        "formula": "a * b / c",
        "terms": {"a": "change", "b": "trend", "c": "long"},
    },
    "square": {"statistic": "formula", "formula": "a * a", "terms": {"a": "trend"}},
    "y": {"statistic": "value", "variable": "y", "source": "targets"},
}


def record(rate):
    """Steady warming, which quickens after 2012."""
    return rate * (YEARS - 1961) + 0.01 * np.maximum(YEARS - 2012, 0)


def slope(series, first, last):
    inside = (first <= YEARS) & (last >= YEARS)
    return 10 * np.polyfit(YEARS[inside], series[inside], 1)[0]


@pytest.fixture
def study(tmp_path):
    """Models warm steadily, and `y` is ten times their trend in K per decade."""
    rates = np.linspace(0.01, 0.035, 8)
    noise = np.random.default_rng(0).normal(0, 1e-4, (8, len(YEARS)))
    runs = [
        (f"m{i}", year, 287 + rate * (year - 1961) + error)
        for i, rate in enumerate(rates)
        for year, error in zip(YEARS, noise[i], strict=True)
    ]
    pd.DataFrame(runs, columns=["model", "year", "tas"]).to_csv(tmp_path / "runs.csv", index=False)
    for name, rate in ("a", 0.019), ("b", 0.021):
        pd.Series(record(rate), pd.Index(YEARS, name="year"), name="tas").to_csv(
            tmp_path / f"{name}.csv"
        )
    targets = [{"model": f"m{i}", "y": 100 * rate} for i, rate in enumerate(rates)]

    def make(predictor="trend", blended="ab", **more):
        analysis = {"ensemble": "runs", "observations": ["a", "b"], "methods": ["ols"]}
        return cw.Study(
            {
                "ensembles": {
                    "runs": {"table": tmp_path / "runs.csv"},
                    "targets": {"table": targets},
                },
                "observations": {
                    name: {"path": tmp_path / f"{name}.csv", "blended": name in blended}
                    for name in "ab"
                },
                "diagnostics": DIAGNOSTICS,
                "analyses": {"x": analysis | {"predictors": predictor, "target": "y"} | more},
            }
        )

    return make


def observed(study):
    ((variant,),) = study.variants.values()
    (one,) = build_case(variant.analysis, study.data(variant)).observation.values()
    return one.value.item(), np.asarray(one.error).item()


@pytest.mark.parametrize(
    ("name", "times"), [("trend", 1), ("change", 1), ("spread", 0), ("ratio", 1), ("square", 2)]
)
def test_blending_adds_to_the_default_error_of_trends_and_changes(study, name, times):
    value, spread = observed(study(name, blending_error=False))
    assert observed(study(name, blended="")) == (value, spread)
    expected = np.hypot(spread, times * SD * value)
    assert observed(study(name)) == pytest.approx((value, expected), rel=3e-3)


def test_only_blended_products_count_and_a_stated_error_is_the_whole(study):
    a, b = (slope(record(rate), 1981, 2020) for rate in (0.019, 0.021))
    expected = np.hypot(np.std([a, b], ddof=1), SD * a / 2)
    assert observed(study(blended="a"))[1] == pytest.approx(expected)
    assert observed(study(observed={"trend": {"sd": 0.003}}))[1] == 0.003


def test_the_published_records_are_known_to_be_blended():
    names = "hadcrut5", "berkeley-2025", "igcc-temperature", "w5e5", "cmip6-global"
    assert [cw.source(collection=name).is_blended for name in names] == [1, 1, 1, 0, 0]


def medians(result):
    rows = result.evidence.query("kind == 'what-if' and quantity.str.startswith('p50')")
    return dict(zip(rows.quantity.str.removeprefix("p50 if the "), rows.value, strict=True))


def test_the_what_ifs_of_a_trend(study):
    result, mean = study().run(), record(0.02)
    expected = {f"record ends in {y}": 10 * slope(mean, 1981, y) for y in (2010, 2016, 2018, 2024)}
    for rate in 0.02, 0.04:
        expected[f"pattern effect is {rate} K per decade"] = 10 * (slope(mean, 1981, 2020) + rate)
    assert medians(result) == pytest.approx(expected, abs=1e-3)
    (section,) = (one for one in result.chapter.sections if one.title.startswith("What if"))
    assert section.table[-1]["Change of the median"] == "+0.40"
    assert "an SD of 0.013 K/decade to 'trend'" in str(result)
    assert "from a language model's memory, unchecked" in str(result)
    assert "not tested on another generation" in str(result)


def test_the_what_ifs_of_a_change_and_of_a_trend_that_starts_early(study):
    found = medians(study("change").run())  # over 50 years, 1 K is a `y` of 2
    assert found["record ends in 2010"] == pytest.approx(2, abs=1e-3)
    assert found["pattern effect is 0.02 K per decade"] == pytest.approx(
        2 * (1 + 0.036 + 0.002 * (2015.5 - 1981)), abs=1e-3
    )
    lifted = record(0.02) + 0.004 * np.maximum(YEARS - 1981, 0)
    found = medians(study("long").run())
    assert found["pattern effect is 0.04 K per decade"] == pytest.approx(
        10 * slope(lifted, 1961, 2020), abs=1e-3
    )


def test_what_ifs_need_global_warming_and_a_last_year_needs_a_record(study):
    assert not medians(study("spread").run())
    stated = study(observed={"trend": {"value": 0.2, "sd": 0.01}}).run()
    assert list(medians(stated).values()) == pytest.approx([2.2, 2.4], abs=1e-3)


def two_generations(shift, old_models=12, **more):
    """The older models' target is `shift` higher, and their predictor is in other units."""
    x, noise = np.linspace(-1, 1, 12), 0.05 * np.sin(2.4 * np.arange(12))
    new = [{"model": f"n{i}", "x [K]": x[i], "y": x[i] + noise[i]} for i in range(12)]
    old = [
        {"model": f"o{i}", "x [mK]": 1e3 * x[i], "y": x[i] - noise[i] + shift} for i in range(12)
    ]
    analysis = {"ensemble": "new", "predictors": "x", "target": "y", "methods": ["ols"]}
    analysis["observed"] = {"x": {"value": 0.5, "sd": 0.02}}
    ensembles = {"new": {"table": new}, "old": {"table": old[:old_models]}}
    return cw.Study({"ensembles": ensembles, "analyses": {"a": analysis | more}}).run()


@pytest.mark.parametrize(("shift", "least", "most"), [(0, 85, 100), (1, 0, 0)])
def test_another_generation_tests_the_answer_and_leaves_it_alone(shift, least, most):
    result = two_generations(shift, other_generation="old")
    pd.testing.assert_frame_equal(result.estimates, two_generations(shift).estimates)
    held = re.search(r"(\d+)% of the truths of new when trained on old and (\d+)% of", str(result))
    assert all(least <= int(share) <= most for share in held.groups())
    assert ("overconfident about another generation" in str(result)) == bool(shift)


@pytest.mark.parametrize(
    ("other", "message"), [("new", "uses already"), ("old", "'old'.*2 usable"), ("odl", "odl")]
)
def test_an_unusable_other_generation_is_refused(other, message):
    with pytest.raises(ClimweighError, match=message):
        two_generations(0, old_models=2, other_generation=other)
