"""Autocorrelation against lag, checked on planted autoregressive noise."""

import numpy as np
import pytest
from scipy.signal import lfilter

from climweigh.core.analysis import Data
from climweigh.core.ensemble import exclude, from_series
from climweigh.core.errors import ClimweighError
from climweigh.figures.kinds import offers_of
from climweigh.sensitivity.correlogram import CONTROL, DETRENDED, RESIDUAL, Correlogram
from climweigh.study.running import run_alone


def red_noise(memory, shape, seed=0):
    return lfilter([1], [1, -memory], np.random.default_rng(seed).standard_normal(shape))


def ensemble(values, models=None):
    models = models or ["A"] * len(values)
    runs = [{"model": model, "member": f"r{n + 1}i1p1f1"} for n, model in enumerate(models)]
    series = [dict(enumerate(row, 1)) for row in values]
    return from_series(runs, series).to_dataset(name="value").assign_attrs(units="K")


def analyse(forced, control=None, models=None, **changes):
    found = {("e", "tas"): ensemble(forced, models)}
    if control is not None:
        found["e", "control"], changes["control"] = ensemble(control), "control"
    years = np.shape(forced)[1]
    given = {"period": (1, years), "window": years, "lags": 3} | changes
    settings = Correlogram(kind="correlogram", ensemble="e", series="tas", **given)
    return run_alone("lags", settings, Data(found, {}))


def test_a_curved_response_misleads_detrending_alone_and_the_figure_shows_it():
    response = 8 * np.linspace(-1, 1, 1000) ** 2
    result = analyse(red_noise(0.5, (20, 1000)) + response, red_noise(0.7, (1, 20_000), seed=1))
    curves = result.main.curves
    assert curves[RESIDUAL].mean(axis=0) == pytest.approx(0.5 ** np.arange(4), abs=0.03)
    assert curves[CONTROL].mean(axis=0) == pytest.approx(0.7 ** np.arange(4), abs=0.03)
    # The parabola has variance 64 * 4/45 and autocorrelation 1; the noise has variance 4/3.
    expected = (256 / 45 + 0.5 * 4 / 3) / (256 / 45 + 4 / 3)
    assert result.main.estimate(DETRENDED).mean == pytest.approx(expected, abs=0.015)
    assert result.main.evidence[0].value == pytest.approx(expected - 0.5, abs=0.03)
    (axes,) = offers_of(result)["lags"].draw().figure.axes
    (line,) = (one for one in axes.lines if one.get_label() == "control run (20 stretches)")
    assert line.get_xydata()[2] == pytest.approx([2, 0.49], abs=0.03)


def test_an_alternating_series_has_the_autocorrelation_that_arithmetic_gives():
    swing = np.resize([1.0, -1.0], 10)
    curves = analyse([swing, -swing]).main.curves[RESIDUAL]
    assert curves[0] == pytest.approx([1, -0.9, 0.8, -0.7])


@pytest.mark.parametrize("seed", range(4))
def test_a_shared_trend_an_offset_and_a_scale_change_nothing(seed):
    noise, (offset, slope, scale) = red_noise(0.4, (3, 60), seed), red_noise(0, 3, seed)
    plain = analyse(noise, window=25).main.curves
    moved = analyse(scale * noise + offset + slope * np.arange(60), window=25).main.curves
    for way in DETRENDED, RESIDUAL:
        assert plain[way].shape == (6, 4)
        assert moved[way] == pytest.approx(plain[way])


def test_a_member_with_a_gap_is_excluded_and_a_shared_control_counts_once():
    forced, control = red_noise(0.4, (3, 20)), red_noise(0.4, (1, 70), seed=1)
    forced[1, 4] = control[0, 15] = np.nan
    outcome = analyse(forced, np.vstack([control, control])).main
    assert [run.reason for run in outcome.runs if run.status == "excluded"] == ["lacks 5"]
    assert (outcome.members, len(outcome.curves[CONTROL])) == (2, 2)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"models": ["A", "B"]}, "has 2 models"),
        ({"forced": red_noise(0, (1, 20))}, "two members or more"),
        ({"forced": np.tile(red_noise(0, 20), (2, 1))}, "do not vary"),
        ({"control": red_noise(0, (1, 12))}, "no 20 years without a gap"),
        ({"window": 30}, "does not fit in a period of 20"),
        ({"lags": 11}, "Set `lags` to 10 or less"),
    ],
)
def test_what_has_no_correlogram_is_refused(changes, message):
    with pytest.raises((ClimweighError, ValueError), match=message):
        analyse(**{"forced": red_noise(0, (2, 20))} | changes)


def test_models_that_the_ensemble_excludes_do_not_count():
    runs = exclude(ensemble(red_noise(0, (3, 20)), ["B", "A", "A"]), ["not chosen", "", ""])
    given = {"ensemble": "e", "series": "tas", "period": (1, 20), "window": 20, "lags": 3}
    outcome = Correlogram(kind="correlogram", **given).estimate(Data({("e", "tas"): runs}, {}))
    assert (outcome.model, outcome.members) == ("A", 2)
