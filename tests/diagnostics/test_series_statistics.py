import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from climweigh.core.ensemble import from_series
from climweigh.core.errors import ClimweighError
from climweigh.diagnostics import settings as kinds
from climweigh.diagnostics.compute import diagnose


def runs(*series, first=2000, model=None):
    labels = [{"model": model or f"M{n}", "member": f"r{n + 1}"} for n in range(len(series))]
    return from_series(labels, (dict(enumerate(one, first)) for one in series), units="K")


def red_noise(seed, years, a=0.6):
    values = np.random.default_rng(seed).normal(size=years)
    for year in range(1, years):
        values[year] += a * values[year - 1]
    return values


def test_change_from_a_baseline():
    change = diagnose(kinds.Mean(period=(2002, 2003), baseline=(2000, 2001)), runs([1, 2, 5, 8]))
    assert change.value.item() == 5


def test_a_trend_uses_the_real_years_when_some_are_missing():
    ramp = 0.02 * np.arange(30.0)
    ramp[3:9] = np.nan
    trend = diagnose(kinds.Trend(period=(2000, 2029), coverage=0.7), runs(ramp))
    assert trend.value.item() == pytest.approx(0.2)
    assert trend.attrs["units"] == "K/decade"
    assert "24 of 30 years" in trend.note.item()


def test_a_run_that_does_not_cover_the_period_is_excluded_with_the_count():
    mean = diagnose(kinds.Mean(period=(2081, 2100)), runs(range(100), range(101)))
    assert mean.fault.values.tolist() == ["has 19 of 20 years for 2081-2100 (ends in 2099)", ""]


def test_plain_and_detrended_sd():
    series, period = runs([1, 2, 3, 4, 5]), (2000, 2004)
    assert diagnose(kinds.StandardDeviation(period=period), series).value == pytest.approx(2.5**0.5)
    assert diagnose(kinds.StandardDeviation(period=period, detrend=True), series).value < 1e-12


def test_psi_by_hand():
    # The squares sum to 12 and the lag products to 5: SD = sqrt(2), a = 5/12.
    psi = kinds.Psi(period=(2000, 2005), window=None, detrend=False)
    assert diagnose(psi, runs([2, 1, 1, -1, -1, -2])).value.item() == pytest.approx(
        (2 / -np.log(5 / 12)) ** 0.5
    )


@pytest.mark.parametrize("estimator", ["acf", "pearson"])
@pytest.mark.parametrize("lag", [1, 2])
def test_psi_of_long_red_noise_is_its_theoretical_value(estimator, lag):
    psi = kinds.Psi(period={"first": 20_000}, window=None, estimator=estimator, lag=lag)
    expected = (1 - 0.6**2) ** -0.5 / (-np.log(0.6)) ** 0.5
    assert diagnose(psi, runs(red_noise(0, 20_000))).value == pytest.approx(expected, rel=0.04)


@given(st.integers(0, 99), st.floats(0.1, 10), st.floats(-1, 1))
def test_psi_scales_with_the_noise_and_ignores_a_line(seed, factor, slope):
    noise = red_noise(seed, 70)
    both = runs(noise, 287 + factor * noise + slope * np.arange(70))
    plain, changed = diagnose(kinds.Psi(period=(2000, 2069)), both).value.values
    assert_allclose(changed, factor * plain, rtol=1e-7)


def test_undefined_windows_are_counted_and_a_run_with_no_others_is_excluded():
    zigzag = np.tile([9.0, -9.0], 30)
    mixed = np.concatenate([np.sin(np.arange(40) / 2), zigzag[:20]])
    psi = diagnose(kinds.Psi(period=(2000, 2059), window=20), runs(mixed, zigzag))
    assert 0 < psi.undefined_windows[0] < 21
    assert f"undefined in {psi.undefined_windows[0].item()} of 41 windows" in psi.note[0].item()
    assert psi.fault[0] == ""
    assert "undefined in 41 of 41" in psi.fault[1].item()


def test_a_window_longer_than_the_period_is_refused():
    with pytest.raises(ClimweighError, match=r"55 years does not fit a period of 30"):
        diagnose(kinds.Psi(period=(2000, 2029)), runs(red_noise(0, 30)))


def test_control_periods_count_from_each_runs_own_ends():
    control = runs([np.nan, 1, 2, 3, np.nan], [4, 5, 6, 7, 8])
    assert diagnose(kinds.Mean(period={"first": 2}), control).value.values.tolist() == [1.5, 4.5]
    assert diagnose(kinds.Mean(period={"last": 2}), control).value.values.tolist() == [2.5, 7.5]


def test_removing_the_ensemble_mean_leaves_the_unforced_variance():
    forced = 5 * np.sin(np.arange(5000) / 9)
    members = runs(*(forced + red_noise(seed, 5000, a=0) for seed in range(3)), model="M")
    sd = diagnose(kinds.StandardDeviation(period={"first": 5000}, unforced=True), members)
    assert_allclose(sd.value, 1, rtol=0.03)
