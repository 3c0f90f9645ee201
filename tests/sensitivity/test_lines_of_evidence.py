"""Variability and the energy budget as lines of a synthesis."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats

import climweigh as cw
from climweigh.core.errors import ClimweighError
from climweigh.physics.two_layer import TwoLayerModel

ALL, LEVELS = "combined evidence", [0.05, 0.17, 0.5, 0.83, 0.95]
PRIOR = {"distribution": "uniform", "lower": 0.5, "upper": 10}
BUDGET = {"warming": "normal(1, 0.1)", "forcing": "normal(2.4, 0.3)", "uptake": "normal(0.6, 0.1)"}
PSI = {"period": [1850, 1949], "runs": 500, "detrend": False}
SERIES = {"period": [1850, 1949], "observed": {"observations": "t", "diagnostic": "x"}}
HISTORICAL = {
    "type": "historical",
    "record": "thermometers",
    "years": [1900, 2000],
    "warming": {"loc": 1, "scale": 0.1},
    "co2_doublings": 0.5,
    "other_forcing": {"loc": 0, "scale": 0.3},
    "uptake": 0.5,
}


@pytest.fixture(scope="module")
def run(outcome_of, tmp_path_factory):
    """Runs an analysis beside a record of 1850-1949 from an unforced world with S = 2."""
    shocks = np.random.default_rng(3).standard_normal((101, 3, 1))
    series = TwoLayerModel(2.0, efficacy=1.3).yearly().simulate(shocks)[:, 0]
    path = tmp_path_factory.mktemp("record") / "t.csv"
    np.savetxt(path, np.c_[np.arange(1850, 1950), series], "%d,%.8f", header="year,x", comments="")
    content = {
        "observations": {"t": {"path": str(path), "variable": "x"}},
        "diagnostics": {"x": {"statistic": "series", "variable": "x"}},
    }
    return lambda **analysis: outcome_of(content | {"analyses": {"a": analysis}}, "a")


@pytest.fixture(scope="module")
def synthesis(run):
    return lambda lines, **more: run(
        kind="synthesis", lines=lines, **{"prior": PRIOR, "forcing_2x": 3.7} | more
    )


def quantiles(axis, density):
    cumulative = integrate.cumulative_trapezoid(density, axis, initial=0)
    return np.interp(LEVELS, cumulative / cumulative[-1], axis)


@pytest.mark.parametrize(
    ("kind", "inputs"),
    [
        ("energy-budget", BUDGET),
        ("energy-budget", BUDGET | {"forcing_2x": "normal(4.2, 0.4)", "pattern_effect": 0.3}),
        ("energy-budget", {"feedback": "normal(-1.6, 0.5)"}),
        ("variability-psi", PSI | SERIES),
        ("variability-series", SERIES),
        ("variability-series", SERIES | {"model": {"noise": "uniform(0.04, 0.06)"}, "draws": 64}),
    ],
)
def test_a_synthesis_of_one_line_is_the_analysis_itself(run, synthesis, kind, inputs):
    prior = {"priors": {"p": PRIOR}} if kind == "energy-budget" else {"prior": PRIOR}
    (alone,) = run(kind=kind, **inputs, **prior).headlines
    (found,) = synthesis({"only": {"type": kind, **inputs}}).headlines
    assert_allclose(found.percentiles, alone.percentiles, atol=0.005)


@settings(max_examples=5)
@given(st.floats(-2.5, -1), st.floats(2, 4))
def test_a_budget_and_an_estimate_multiply(synthesis, feedback, estimate):
    lines = {
        "budget": {"type": "energy-budget", "feedback": {"loc": feedback, "scale": 0.5}},
        "ice": {"type": "direct", "record": "ice", "estimate": {"loc": estimate, "scale": 1}},
    }
    axis = np.linspace(0.5, 10, 4001)
    density = stats.norm.pdf(-3.7 / axis, feedback, 0.5) * stats.norm.pdf(axis, estimate)
    assert_allclose(
        synthesis(lines).estimate(ALL).percentiles, quantiles(axis, density), atol=0.003
    )


def test_a_budget_and_variability_multiply(run, synthesis):
    edges = np.linspace(0.5, 10, 1901)
    alone = (
        run(kind="energy-budget", **BUDGET, priors={"p": PRIOR}),
        run(kind="variability-series", **SERIES, prior=PRIOR),
    )
    # Under a uniform prior each posterior is its likelihood.
    masses = [np.diff(one.headlines[0].distribution.cdf(edges)) for one in alone]
    expected = quantiles((edges[1:] + edges[:-1]) / 2, masses[0] * masses[1])
    lines = {
        "budget": {"type": "energy-budget", "years": [1950, 2020], **BUDGET},
        "series": {"type": "variability-series", **SERIES},
    }
    both = synthesis(lines)
    assert_allclose(both.estimate(ALL).percentiles, expected, atol=0.005)
    without = both.estimate("without series").percentiles
    assert_allclose(without, alone[0].headlines[0].percentiles, atol=0.005)


def test_a_budget_shares_the_forcing_of_doubled_co2(synthesis):
    """An observed feedback is then the same evidence as a direct estimate of the feedback."""
    prior, feedback = {"of": "feedback", "loc": -1, "scale": 1}, {"loc": -1.5, "scale": 0.3}
    lines = (
        {"type": "energy-budget", "feedback": feedback},
        {"type": "direct", "record": "x", "of": "feedback", "estimate": feedback},
    )
    shared = {"prior": prior, "forcing_2x": {"loc": 4, "scale": 0.5}}
    found, expected = (synthesis({"x": one}, **shared).estimate(ALL).percentiles for one in lines)
    assert_allclose(found, expected, atol=0.002)


def test_variability_is_evidence_on_the_feedback(synthesis):
    line = {"x": {"type": "variability-series", **SERIES}}
    plain = synthesis(line).estimate(ALL).percentiles
    doubled = synthesis(line, forcing_2x=7.4, prior=PRIOR | {"lower": 1, "upper": 20})
    assert_allclose(doubled.estimate(ALL).percentiles, 2 * np.array(plain), rtol=0.002)


def test_a_test_changes_a_line_by_a_dotted_path(synthesis):
    line = {"type": "variability-psi", "value": 0.1, **PSI}
    tests = {"louder": {"change": {"psi": {"model.noise": 0.08}}}}
    tested = synthesis({"psi": line}, tests=tests)
    louder = synthesis({"psi": line | {"model": {"noise": 0.08}}}).estimate(ALL)
    assert tested.estimate("louder").percentiles == louder.percentiles
    assert louder.p50 < tested.estimate(ALL).p50


LINES = {
    "budget": {"type": "energy-budget", "years": [1940, 2020], **BUDGET},
    "undated budget": {"type": "energy-budget", "record": "my own", **BUDGET},
    "psi": {"type": "variability-psi", "value": 0.1, **PSI},
    "series": {"type": "variability-series", **SERIES},
    "historical": HISTORICAL,
}


@pytest.mark.parametrize(
    "names",
    [
        ("budget", "historical"),
        ("historical", "undated budget"),
        ("psi", "historical"),
        ("psi", "series"),
        ("series", "budget"),
    ],
)
def test_two_lines_from_one_record_are_refused(synthesis, names):
    first, second = names
    with pytest.raises(ClimweighError, match=rf"line '{second}' would be counted twice.*'{first}'"):
        synthesis({name: LINES[name] for name in names})


def test_a_series_that_the_prior_holds_is_refused(synthesis):
    changes = {"changes": {"w": SERIES["observed"]}, "base": [1850, 1870], "final": [1930, 1949]}
    budget = {"type": "energy-budget", **BUDGET, "warming": "w + normal(1, 0.1)", **changes}
    for line in budget, LINES["series"]:
        with pytest.raises(ClimweighError, match=r"'x of t'.* in the line 'mine' would be counted"):
            synthesis({"mine": line}, prior_holds=[{"record": "t"}])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (LINES["budget"] | {"warming": 1}, "line 'x': warming.*needs an error"),
        (LINES["budget"] | {"forcing": "normal(-2, 0.3)"}, "same sign"),
        (LINES["budget"] | {"priors": {}}, "unknown key 'priors'"),
        (
            LINES["budget"]
            | {"terms": {"e": "normal(1, 0.1)"}, "warming": "e", "forcing": "2 * e"},
            "both use the term 'e'",
        ),
        (LINES["psi"] | SERIES, "either an `observed` series or a `value`"),
        (LINES["series"] | {"model": {"noise": 0.5}}, "does not describe the series"),
    ],
)
def test_refusals(synthesis, line, message):
    with pytest.raises(ClimweighError, match=message):
        synthesis({"x": line})


def test_the_documented_example_narrows_what_either_line_gives():
    page = Path(__file__).parents[2] / "docs" / "methods" / "sensitivity.md"
    (example,) = re.findall(r"```yaml\n(analyses:.*?)```", page.read_text("utf-8"), re.S)
    outcome = cw.Study(yaml.safe_load(example)).run().outcome
    methods = ALL, "without budget", "without early variability"
    both, *alone = (np.ptp(outcome.estimate(method).percentiles) for method in methods)
    assert both < min(alone)
