"""Runs that never cross: in distributions, methods, scores, tables, words and figures."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats

import climweigh as cw
from climweigh.commands import constrain as command
from climweigh.core.distribution import Distribution
from climweigh.core.errors import ClimweighError
from climweigh.methods.censored_normal import CensoredNormal
from climweigh.methods.ols import OLS
from climweigh.report import page
from climweigh.validation.findings import CensoredRuns
from climweigh.validation.perfect_model import score
from climweigh.validation.training import Observed, Quantity, Training

NEVER = np.inf
YEARS = [2030, 2045, 2040, 2070, 2060, NEVER, 2090, NEVER]
AREAS = [1.0, 2, 3, 4, 5, 6, 7, 8]
HOW_TO = (Path(__file__).parents[2] / "docs/how-to/crossings.md").read_text(encoding="utf-8")
ICE, WARMING = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", HOW_TO, re.DOTALL))
years = st.one_of(st.integers(2015, 2100).map(float), st.just(NEVER))


def constrained(free=YEARS, area=AREAS, value=5.5, **settings):
    runs = pd.DataFrame({"model": list("ABCDEFGH"), "area": area, "free": free})
    settings = {"censored_at": 2100, "methods": ["likelihood", "ols"]} | settings
    return cw.constrain(runs, target="free", observed={"area": (value, 1.0)}, **settings)


def training(x, y, end):
    labels = dict.fromkeys(("run", "model", "family"), np.arange(len(x)))
    target = Quantity.of(np.where(y > end, NEVER, y), censored_at=end)
    return Training(labels, {"x": Quantity.of(x)}, ("x",), target)


def test_a_distribution_with_mass_on_never():
    found = Distribution.from_sample([2030, 2050, NEVER, NEVER], [1, 2, 0.5, 0.5])
    assert found.quantile([0.25, 0.75, 0.76, 1]).tolist() == [2030, 2050, NEVER, NEVER]
    assert found.cdf([2029, 2030, 2100, 1e300, NEVER]).tolist() == [0, 0.25, 0.75, 0.75, 1]
    assert np.isnan([found.mean(), found.sd()]).all()
    assert found.crps(2040) == found.crps(NEVER) == np.inf


def test_never_without_weight_changes_nothing():
    found = Distribution.from_sample([-2, 2, NEVER], [1, 1, 0])
    assert (found.mean(), found.sd(), found.crps(0), found.quantile(1)) == (0, 2, 1, 2)


@given(st.lists(years, min_size=1, max_size=8), years)
def test_the_score_is_the_sum_of_each_year_s_brier_score(sample, truth):
    each = [(np.mean(np.array(sample) <= y) - (truth <= y)) ** 2 for y in range(2000, 2100)]
    assert_allclose(Distribution.from_sample(sample).crps(truth, until=2100), sum(each), atol=1e-9)


@given(st.floats(2000, 2200), st.floats(1, 50), st.floats(2000, 2100))
def test_censoring_keeps_every_probability_within_the_record(centre, scale, year):
    whole = Distribution.student(centre, scale)
    cut = whole.censor(2100)
    assert_allclose(cut.cdf([year, 1e9]), whole.cdf([year, 2100]), atol=1e-12)


@pytest.mark.parametrize(("never", "held"), [(0.04, [0, 0]), (0.1, [0, 1]), (0.2, [1, 1])])
def test_a_range_holds_never_only_if_it_reaches_beyond_the_record(never, held):
    prediction = Distribution.from_sample([[2050, 2150]], [1 - never, never])
    *_, crps, in66, in90, central = (
        one[..., 0] for one in score(prediction, np.array([NEVER]), 2100)
    )
    assert [in66, in90] == held
    assert central[17] == in90
    assert_allclose(crps, 50 * (1 - never) ** 2)


def test_the_regression_finds_a_planted_line_that_dropping_the_late_runs_misses():
    rng = np.random.default_rng(1)
    x = rng.normal(size=1500)
    y = 2090 + 30 * x + rng.normal(0, 15, len(x))
    fit = OLS().fit(training(x, y, 2100))
    assert_allclose(list(fit.parameters(None).values()), [2090, 30, 15], atol=1.5)
    assert np.polyfit(x[y <= 2100], y[y <= 2100], 1)[0] < 25
    crossed = fit.predict({"x": Observed(np.array([0.5]), 0.4)}).cdf(2100)
    assert_allclose(crossed, stats.norm.cdf(2100, 2105, np.hypot(15, 12)), atol=0.03)


def test_the_regression_maximises_the_censored_likelihood():
    x, y = np.array(AREAS), np.array(YEARS)

    def loss(p):
        line = stats.norm(p[0] + p[1] * x, abs(p[2]))
        return -np.where(np.isinf(y), line.logsf(2100), line.logpdf(np.minimum(y, 2100))).sum()

    best = optimize.minimize(loss, [2010, 12, 15], method="Powell", tol=1e-10).x
    fit = OLS().fit(training(x, y, 2100))
    assert_allclose([*list(fit.parameters(None).values())[:2], fit.scatter], best, atol=1e-3)


def test_without_censored_runs_the_regression_is_least_squares():
    rng = np.random.default_rng(2)
    runs, seen = training(*rng.normal(size=(2, 9)), 1e3), {"x": Observed(np.array([1.5]))}
    fits = CensoredNormal(runs, gaussian=False), OLS().fit(runs)
    assert_allclose(*(fit.predict(seen).quantile([0.05, 0.5, 0.83]) for fit in fits), rtol=1e-6)


def test_the_regression_s_percentiles_hold_as_often_as_they_claim():
    rng, ranks = np.random.default_rng(3), []
    for _ in range(300):
        x = rng.normal(size=31)
        y = 2085 + 25 * x + rng.normal(0, 15, 31)
        predicted = OLS().fit(training(x[1:], y[1:], 2100)).predict({"x": Observed(x[:1])})[0]
        ranks.append(predicted.cdf(y[0]) if y[0] <= 2100 else rng.uniform(predicted.cdf(2100), 1))
    assert stats.kstest(ranks, "uniform").pvalue > 0.05


def test_likelihood_weights_do_not_smear_never():
    out = constrained(thresholds=[2050, 2150])
    density = stats.norm.pdf(AREAS, 5.5, 1)
    found = out.evidence.query("kind == 'crossing probability'").set_index(["method", "quantity"])
    expected = density[np.isfinite(YEARS)].sum() / density.sum()
    assert_allclose(found.value["likelihood", "P(free <= 2100)"], expected, atol=1e-6)
    assert found.value["equal"].to_dict() == {"P(free <= 2050)": 3 / 8, "P(free <= 2100)": 6 / 8}
    assert not out.evidence.quantity.str.contains("2150").any()
    assert any("no probability for 2150" in note for note in out.notes)


class Mine(cw.Method):
    name = "mine"

    def fit(self, training):
        assert np.isfinite(training.target.values).all()
        return OLS().fit(training)


def test_a_regression_steps_aside_by_default_and_the_headline_serves():
    out = constrained(methods=["family", "bayes", "kalman", "discrepancy", "calibrated", Mine()])
    assert list(out.estimates.method) == list(out.skill.method) == ["equal", "family"]
    assert out.outcome.headlines[0].method == "family"
    assert constrained(methods=["knutti", "ols"]).outcome.headlines[0].method == "knutti"
    assert any(re.match("No estimate by mine: .* not crossed by 2100", n) for n in out.notes)
    with pytest.raises(ClimweighError, match=r"calibrated cannot serve.*not crossed by 2100"):
        constrained(methods=["calibrated"], headline="calibrated")


def test_a_censored_predictor_serves_no_method_that_uses_it():
    out = constrained(AREAS, YEARS, 2050, censored_at=None, methods=None)
    assert list(out.estimates.method) == ["equal", "family"]
    assert out.evidence.value.notna().all()


@pytest.mark.parametrize("free", [YEARS, [2030, 2050, *[NEVER] * 6]])
def test_nothing_is_shown_as_infinite_or_as_no_number(free):
    out = constrained(free, methods=["knutti", "likelihood", "ols"])
    assert np.isfinite(out.skill.loc[:, "crps":"correlation"]).all().all()
    assert out.estimates.loc[:, "p05":"p95"].notna().all().all()
    assert out.evidence.value.notna().all()
    html = page.Report({"title": "", "description": ""}, [out.result], {}).html()
    figures = out.figures()
    titles = [axes.get_title("left") for one in figures.values() for axes in one.axes]
    assert "after 2100" in html
    assert not re.search(r"∞|\binf\b|\bnan\b|e\+03|20\d\d\.\d\b", f"{html} {out!r} {titles}")
    years, percent = figures["crossing"].axes[0].lines[0].get_data()
    assert (years[-1], percent[-1]) == (2100, pytest.approx(100 * np.isfinite(free).mean()))


def test_a_crossing_that_hardly_any_run_makes_is_not_scored():
    out = constrained([2090] + [NEVER] * 7, methods=["knutti"])
    assert out.skill.empty
    assert any("hardly any run crosses" in note for note in out.notes)


def test_members_that_both_never_cross_are_no_copies():
    runs = pd.DataFrame({"model": list("AABCC"), "member": ["r1", "r2", "r1", "r1", "r2"]})
    runs = runs.assign(ecs=[2.0, 2, 3, 4, 4], free=[NEVER, NEVER, 2050, 2030, 2035])
    out = cw.constrain(runs, target="free", observed={"ecs": (3, 1)}, methods=[])
    assert set(out.runs.status) == {"used"}
    assert CensoredRuns("free", 2050, 2, 5, ["A"], 3) in out.outcome.findings


def test_arrays_may_hold_never_and_state_their_end():
    area, free = (xr.DataArray(one, {"model": list("ABCDEFGH")}) for one in (AREAS, YEARS))
    runs = {"area": area, "free": free.assign_attrs(censored_at=2080)}
    out = cw.constrain(runs, target="free", observed={"area": (5, 1)}, methods=[])
    assert out.distribution().cdf(3000) == 5 / 8


def test_the_command_reads_bounds(tmp_path, capsys):
    rows = ["A,1,2030", "B,2,2150", "C,3,>2300", "D,4,>2100", "E,5,2060"]
    (table := tmp_path / "ice.csv").write_text("\n".join(["model,area,free", *rows]))
    command.main(str(table), "free", ["area=3:1"], ["equal"], "family", False)
    printed = capsys.readouterr()
    assert re.search(r"equal +after 2100 +2030 to after 2100", printed.out)
    assert "40% by 2100" in printed.err


@pytest.mark.parametrize(
    ("free", "message"), [([NEVER] * 8, "No run crosses by 2100"), ([-NEVER, *YEARS[1:]], "-inf")]
)
def test_what_cannot_be_constrained_is_refused(free, message):
    with pytest.raises(ClimweighError, match=message):
        constrained(free)


def test_an_analysis_that_needs_values_refuses_a_bound():
    rows = [
        {"model": m, "x": x, "y": y}
        for m, x, y in zip("ABCD", AREAS, [2, 3, 4, ">6"], strict=False)
    ]
    one = {"ensemble": "runs", "predictors": ["x"], "observed": {"x": {"value": 2, "sd": 1}}}
    analysis = {"kind": "combined", "target": "y", "constraints": {"one": one}}
    study = cw.Study({"ensembles": {"runs": {"table": rows}}, "analyses": {"a": analysis}})
    with pytest.raises(ClimweighError, match=r"'y' of D .* is a bound"):
        study.run("a")


def test_the_how_to_s_python():
    exec(re.search(r"```python\n(.*?)```", HOW_TO, re.DOTALL)[1], {})


def test_the_first_ice_free_september(mirror):
    out = cw.Study(ICE).run("ice")
    main = out.diagnostics.query("variant == '' and diagnostic == 'ice-free'")
    used = out.weights.query("variant == '' and method == 'equal'").merge(
        main, on=["model", "member"]
    )
    assert (len(used), np.isinf(used.value).sum()) == (34, 10)
    assert_allclose(out.distribution("equal").cdf(2099), 24 / 34)
    by_2050 = out.evidence.query("quantity == 'P(ice-free <= 2050)' and method == 'equal'").value
    assert by_2050.iloc[0] < by_2050.iloc[1]


def test_the_year_of_one_and_a_half_kelvin(mirror):
    out = cw.Study(WARMING).run("warming")
    equal, weighted = out.outcome.estimates
    assert equal.p95 == NEVER
    assert 2025 <= weighted.p50 <= 2040  # AR6 has the early 2030s


def test_a_crossing_as_a_further_target_a_hindcast_and_a_comparison():
    rates = {"A": 0.004, "B": 0.012, "C": 0.021, "D": 0.03, "E": 0.045}  # K a year from 1950 on

    def table(rates):
        pairs = ((model, year) for model in rates for year in range(1950, 2021))
        return [{"model": m, "year": y, "tas": 287 + rates[m] * (y - 1950)} for m, y in pairs]

    shared = {"predictors": ["early"], "observed": {"early": {"sd": 0.02}}, "methods": ["ols"]}
    content = {
        "ensembles": {"runs": {"table": table(rates)}},
        "observations": {"seen": {"table": table({"world": 0.024})}},
        "diagnostics": {
            "early": {"statistic": "trend", "period": [1950, 1965]},
            "late": {"statistic": "mean", "period": [2001, 2020]},
            "year": {"statistic": "crossing", "above": 288, "period": [1966, 2020]},
        },
        "analyses": {
            "a": shared | {"ensemble": "runs", "observations": ["seen"], "target": "late"},
            "b": {"kind": "comparison", "quantity": "year"},
        },
    }
    content["analyses"]["a"] |= {"also": ["year"], "hindcast": shared | {"target": "year"}}
    content["analyses"]["b"]["samples"] = {"all": {"ensemble": "runs", "diagnostics": ["year"]}}
    study = cw.Study(content)
    for name in "ab":
        out = study.run(name)
        assert out.evidence.query("quantity == 'P(year <= 2020)'").value.iloc[0] == pytest.approx(
            0.6
        )
        assert (
            "after 2020" in page.Report({"title": "", "description": ""}, [out.result], {}).html()
        )
        assert out.figures()
    hindcast = study.run("a").outcome.validation.hindcast
    # The runs cross in 1973, 1984 and 1998, and the world in 1992.
    by_hand = 11 * 0.2**2 + 8 * 0.4**2 + 6 * 0.6**2 + 22 * 0.4**2
    assert (hindcast.truth, hindcast.scores[0].crps) == (1992, pytest.approx(by_hand))
