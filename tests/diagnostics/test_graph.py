"""Diagnostics as a graph, `cw.diagnose`, and reading each series once."""

import subprocess
import sys
from typing import Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.core.ensemble import from_series, ledger, remark
from climweigh.core.types import Repair
from climweigh.diagnostics.compute import diagnose
from climweigh.diagnostics.graph import signed_sum
from climweigh.diagnostics.join import join_by_run
from climweigh.diagnostics.of_source import diagnose_source
from climweigh.diagnostics.settings import Diagnostic, Mean, Series, Trend
from climweigh.sources.families import label_families
from climweigh.sources.synthetic import series as synthetic


def runs(first=2000, **values):
    labels = [{"model": model} for model in values]
    return from_series(labels, (dict(enumerate(one, first)) for one in values.values()), units="K")


def table(**values):
    rows = [
        {"model": model, "year": year, "tas": value}
        for model, own in values.items()
        for year, value in enumerate(own, 2000)
    ]
    return {"table": rows}


class TrendRatio(Diagnostic):
    """A statistic of two other diagnostics, of which no other code knows."""

    statistic: Literal["trend-ratio"] = "trend-ratio"

    def inputs(self):
        return [Trend(period=(2002, 2003)), Trend(period=(2000, 2001))]

    def compute(self, late, early):
        return late / early.variable

    def units_from(self, late, early):
        return "1" if late == early == "K/decade" else "unknown"


def test_a_new_statistic_is_one_class():
    source = cw.source(**table(A=[0, 1, 1, 4], B=[0, 2, 2, 3]))
    ratio = diagnose_source(source, TrendRatio())
    assert_allclose(ratio.value, [3, 0.5])
    assert (ratio.attrs["units"], ratio.attrs["label"]) == ("1", "Temperature trend-ratio")
    assert len(TrendRatio().needs(source).selections) == 1


def test_a_sum_goes_by_label_and_keeps_the_faults_and_repairs_of_its_terms():
    first = runs(A=[10, 20], B=[30, 40], C=[50, 60])
    second = remark(runs(2001, B=[1, 2], A=[3, 4]), [Repair("mended"), "noticed"])
    total = signed_sum([first, second], {"rsdt": 1, "rsut": -1})
    assert_allclose(total, [[np.nan, 17], [np.nan, 39], [np.nan, np.nan]])
    assert [(run.status, run.reason) for run in ledger(total, "")] == [
        ("used", "noticed"),
        ("repaired", "mended"),
        ("excluded", "has no rsut"),
    ]


def test_a_repair_is_a_flag_that_survives_a_join_and_no_wording_sets_it():
    plain = runs(A=[1, 2], B=[3, 4])
    noted = remark(plain, [Repair("a value was dropped"), "the modellers repaired: a bug"])
    mean = Mean(period=(2000, 2001))
    joined = join_by_run(
        {
            name: label_families(diagnose(mean, one), {})
            for name, one in {"x": plain, "y": noted}.items()
        }
    )
    assert [run.status for run in ledger(joined["x"], "")] == ["repaired", "used"]


@given(st.integers(0, 99), st.floats(-300, 300))
def test_a_change_is_the_difference_of_two_means_whatever_the_zero(seed, zero):
    values = np.random.default_rng(seed).normal(size=10)
    series, spans = runs(A=values + zero), {"period": (2006, 2009), "baseline": (2000, 2002)}
    expected = values[6:] - values[:3].mean()
    assert_allclose(diagnose(Series(**spans), series).value[0], expected, atol=1e-10)
    assert_allclose(diagnose(Mean(**spans), series).value, expected.mean(), atol=1e-10)


def test_excluded_runs_are_nan_with_their_reason():
    source = cw.source(**table(A=[1, 2, 3], B=[4, 6, 9], C=[7, 8]), exclude=["B"])
    trend = cw.diagnose(source, statistic="trend", period="2000-2002", units="mK/year")
    assert_allclose(trend, [1000, np.nan, np.nan])
    assert (trend.name, trend.units, trend.long_name) == (
        "tas_trend",
        "mK/year",
        "Temperature trend, 2000–2002",
    )
    assert trend.fault.values.tolist() == [
        "",
        "the study excludes the model",
        "has 2 of 3 years for 2000-2002 (ends in 2001)",
    ]


@pytest.mark.parametrize(
    ("source", "settings", "message"),
    [
        ({"colection": "hadcrut5"}, {}, "Did you mean 'collection'"),
        ({"path": "absent.csv"}, {}, "does not exist"),
        ({"synthetic": {}}, {"statistic": "trnd"}, "Did you mean 'trend'"),
        ({"synthetic": {}}, {"perod": (1, 2)}, "Did you mean 'period'"),
        ({"synthetic": {}}, {"source": "other"}, "Pass that source itself"),
        (
            table(A=[1, 2, 3], B=[4, 6]) | {"models": ["A", "B"]},
            {},
            "names B, but it cannot be used",
        ),
    ],
)
def test_bad_keywords_are_refused(source, settings, message):
    with pytest.raises(cw.ClimweighError, match=message):
        cw.diagnose(cw.source(**source), **{"statistic": "mean", "period": (2000, 2002)} | settings)


def test_a_source_is_read_once_and_its_kept_values_cannot_be_changed(monkeypatch):
    calls, read = [], synthetic.read
    monkeypatch.setattr(synthetic, "read", lambda *given: calls.append(given) or read(*given))
    source = cw.source(synthetic={"families": 1})
    cw.diagnose(source, statistic="series").values[:] = 0
    assert (cw.diagnose(source, statistic="mean", period=(1850, 1900)) > 280).all()
    assert len(calls) == 1
    assert source == cw.source(synthetic={"families": 1})


def test_a_file_that_has_changed_is_read_again(tmp_path):
    path = tmp_path / "record.csv"
    source = cw.source(path=path)
    for value in (0.5, 0.25):
        path.write_text(f"year,tas\n2000,{value}\n2001,{value}\n", encoding="utf-8")
        assert cw.diagnose(source, statistic="mean", period=(2000, 2001)).item() == value


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("diagnostics.settings, climweigh.sources.reader", "xarray pandas netCDF4"),
        (
            "sources.archive.reduce, climweigh.commands.series",
            "xarray pandas climweigh.diagnostics",
        ),
    ],
)
def test_planning_and_reducing_load_only_what_they_need(modules, unwanted):
    code = f"import sys, climweigh.{modules}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not set(unwanted.split()) & set(loaded.stdout.split())
