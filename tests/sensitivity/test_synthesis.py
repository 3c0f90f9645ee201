import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.core.analysis import Data
from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import SteppedAside
from climweigh.sensitivity.synthesis import SynthesisPrior

ALL = "combined evidence"
UNIFORM = {"distribution": "uniform", "loc": 0, "scale": 20}
Z = np.array([-1.6449, -0.9542, 0, 0.9542, 1.6449])


def direct(record, loc=3, scale=1, **more):
    return {"type": "direct", "record": record, "estimate": {"loc": loc, "scale": scale}, **more}


def study(lines, prior=UNIFORM, **more):
    return {"analyses": {"a": {"kind": "synthesis", "lines": lines, "prior": prior, **more}}}


@pytest.fixture(scope="module")
def sherwood(outcome_of):
    return outcome_of("sherwood2020", "sherwood")


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        (ALL, [2.25, 2.55, 3.10, 3.88, 4.68]),
        ("without process", [2.04, 2.39, 3.05, 4.06, 5.16]),
        ("without historical", [2.00, 2.32, 2.90, 3.73, 4.60]),
        ("without glacial", [2.27, 2.61, 3.23, 4.14, 5.11]),
        ("without Pliocene", [2.21, 2.53, 3.11, 4.01, 5.05]),
        ("without palaeoclimate", [2.24, 2.60, 3.32, 4.59, 6.35]),
        ("with emergent constraints", [2.38, 2.69, 3.23, 3.99, 4.75]),
        ("fat tails", [2.18, 2.50, 3.10, 3.96, 4.89]),
        ("uniform prior on S", [2.42, 2.78, 3.45, 4.46, 5.55]),
    ],
)
def test_sherwood_against_an_independent_calculation(sherwood, percentiles, method, expected):
    assert_allclose(percentiles(sherwood, method), expected, atol=0.015)  # 0.01, and their rounding


def test_all_archived_combinations(reference, percentiles):
    base = cw.Study.load("sherwood2020").settings.analyses["sherwood"]
    still = base.lines["historical"].model_copy(update={"pattern_effect": 0.0})
    names = {"P": "process", "H": "historical", "C": "glacial", "W": "Pliocene", "H0": "still"}
    names["E"], archive = "emergent constraints", reference("sherwood_targets.csv")
    assert len(archive) == 18
    for _, row in archive.iterrows():
        use = [names[letter] for letter in row["lines"].split("+")]
        prior = base.prior if row["prior"] == "UL" else SynthesisPrior(**UNIFORM)
        changes = {"use": use, "prior": prior, "lines": base.lines | {"still": still}}
        result = base.model_copy(update=changes).estimate(Data({}, {}, detailed=False))
        expected = [row[f"ECS_archive_SEEN_p{level}"] for level in (5, 17, 50, 83, 95)]
        tolerance = 0.02 if len(use) > 1 else 0.06
        assert_allclose(percentiles(result, ALL, "ECS"), expected, atol=tolerance, err_msg=use)


def test_fat_tails_raise_the_chance_of_a_high_sensitivity(sherwood, value):
    for name in "P(S > 4.5)", "P(S > 6)":
        assert value(sherwood, name, method="fat tails") > value(sherwood, name, method=ALL) > 0


def test_the_envelope_is_no_distribution_and_omits_what_it_should(sherwood, notes):
    (row,) = (one for one in sherwood.estimates if one.kind == "envelope")
    assert_allclose([row.p05, row.p17, row.p83, row.p95], [2, 2.32, 4.46, 5.55], atol=0.015)
    assert np.isnan([row.p50, row.mean, row.sd]).all() and row.distribution is None
    assert any("no probability distribution" in text for text in notes(sherwood))


def test_the_2006_product(outcome_of, value):
    result = outcome_of("sherwood2020", "annan2006")
    found = [value(result, f"{name} of S") for name in ("2.5% point", "mode", "97.5% point")]
    assert_allclose(found, [1.66, 2.93, 4.87], atol=0.005)
    assert value(result, "P(S > 4.5)", method=ALL) == pytest.approx(0.055, abs=5e-4)


@settings(max_examples=10)
@given(st.floats(3, 5), st.floats(3, 5), st.floats(0.2, 0.6))
def test_normal_lines_add_their_precisions(outcome_of, percentiles, one, other, sd):
    lines = {"x": direct("x", one, sd), "y": direct("y", other, 0.5)}
    result = outcome_of(study(lines, {"distribution": "flat"}), "a")
    variance = 1 / (sd**-2 + 4)
    expected = variance * (one / sd**2 + 4 * other) + Z * variance**0.5
    assert_allclose(percentiles(result, ALL), expected, atol=0.005)


def test_a_uniform_prior_on_the_feedback_makes_its_estimate_a_distribution(outcome_of, percentiles):
    prior = {"of": "feedback", "distribution": "uniform", "loc": -20, "scale": 20}
    result = outcome_of(study({"x": direct("x", -2, 0.3, of="feedback")}, prior, zeta=0.5), "a")
    assert_allclose(percentiles(result, ALL), 4 / (2 - 0.3 * Z), atol=0.003)
    assert_allclose(percentiles(result, ALL, "ECS"), 6 / (2 - 0.3 * Z), atol=0.003)


def test_an_emergent_constraint_recovers_a_planted_line(outcome_of, percentiles):
    truth = np.linspace(1.5, 5.5, 200)
    seen = 2 * truth + 1 + 0.3 * np.resize([1, -1, -1, 1], 200)
    rows = [
        {"model": f"m{k}", "ecs": float(s), "x": float(x)}
        for k, (s, x) in enumerate(zip(truth, seen, strict=True))
    ]
    line = {"type": "emergent", "record": "x", "ensemble": "e", "predictor": "x", "target": "ecs"}
    content = study({"mine": line | {"observed": 8, "sd": 0.4}, "old": direct("y", 3, 0.25)})
    result = outcome_of(content | {"ensembles": {"e": {"table": rows}}}, "a")
    assert_allclose(percentiles(result, "without old"), 3.5 + 0.25 * Z, atol=0.01)
    assert_allclose(percentiles(result, ALL), 3.25 + 0.25 * Z / 2**0.5, atol=0.01)
    assert sum(run.status == "used" for run in result.runs) == 200


def test_periods_that_do_not_overlap_may_be_combined(outcome_of, percentiles):
    lines = {"x": direct("T", 8, years=[1850, 1949]), "y": direct("T", 10, years=[1950, 2020])}
    assert percentiles(outcome_of(study(lines), "a"), ALL)[2] == pytest.approx(9, abs=0.005)


@pytest.fixture
def warnings_of(notes):
    return lambda result: " ".join(notes(result, "warning"))


def test_lines_that_conflict_are_flagged(outcome_of, sherwood, warnings_of):
    assert "conflicts" not in warnings_of(sherwood)
    apart = study({"x": direct("x", 2, 0.3), "y": direct("y", 6, 0.3)})
    assert "The line 'y' conflicts" in warnings_of(outcome_of(apart, "a"))


def test_a_line_that_is_never_used_is_flagged(outcome_of, sherwood, warnings_of):
    assert "not part" not in warnings_of(sherwood)
    result = outcome_of(study({"x": direct("x"), "mine": direct("y")}, use="x"), "a")
    assert "The line 'mine' is not part" in warnings_of(result)


def test_a_prior_with_an_infinite_density_keeps_its_quantiles(outcome_of, percentiles):
    arcsine = {"distribution": "beta", "shape": {"a": 0.5, "b": 0.5}, "loc": 1, "scale": 4}
    found = percentiles(outcome_of(study({"x": direct("x", 3, 1000)}, arcsine), "a"), ALL)
    levels = np.array([0.05, 0.17, 0.5, 0.83, 0.95])
    assert_allclose(found, 1 + 4 * np.sin(np.pi * levels / 2) ** 2, atol=0.03)


def test_a_bound_set_by_the_cut_is_flagged(outcome_of, notes):
    result = outcome_of(study({"x": direct("x", -1.3, 0.44, of="feedback")}), "a")
    (note,) = notes(result, "warning")
    assert "S = 20" in note and "95%" in note


def test_a_left_out_line_may_leave_no_posterior_and_then_no_envelope(outcome_of):
    lines = {"x": direct("x", -1.3, 0.44, of="feedback"), "y": direct("y")}
    result = outcome_of(study(lines, {"distribution": "flat"}), "a")
    assert [one.method for one in result.findings if isinstance(one, SteppedAside)] == ["without y"]
    assert "envelope" not in {one.kind for one in result.estimates}


HELD = [{"record": "T", "years": [1900, 2000]}]
LATE = direct("t", years=[1980, 2020])
SHARING = {"type": "glacial", "record": "g", "co2_doublings": -0.5, "terms": {"e": "normal(0, 1)"}}


def test_a_line_named_twice_counts_once(outcome_of):
    once, twice = (outcome_of(study({"y": LATE}, use=["y"] * n), "a") for n in (1, 2))
    assert twice.estimates[0].sd == once.estimates[0].sd


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (study({"x": direct("T"), "y": LATE}), r"'t' \(1980-2020\) in the line 'y'.*the line 'x'"),
        (study({"y": LATE}, prior_holds=HELD), r"counted twice.*'T' \(1900-2000\) in the prior"),
        (
            study({"x": direct("T"), "y": LATE}, use="y", tests={"old": {"use": ["x", "y"]}}),
            "test 'old'.*counted twice",
        ),
        (study({"x": direct("x", 1.3, 0.44, of="feedback")}), "a stable one is negative"),
        (study({"g": SHARING | {"warming": "e + 5", "other_forcing": -6}}), "cooling is negative"),
        (study({"y": LATE}, use="z"), "no line is named 'z'"),
        (study({"y": LATE}, tests={"t": {"change": {"y": {"estimat": 1}}}}), "mean 'estimate'"),
        (study({"x": direct("x", 3, -1)}), "standard deviation must be positive"),
        (study({"x": direct("x", estimate=3)}), "line 'x': estimate.*needs an error"),
        (study({"x": direct("x", 3, 1e-3)}), "narrower than the grid"),
        (study({"x": direct("x", estimate="uniform(30, 40)")}), "leave no probability"),
        (
            study({"x": direct("x", -1.3, 0.44, of="feedback")}, {"distribution": "flat"}),
            "improper",
        ),
        (study({"y": LATE}, UNIFORM | {"of": "feedback"}), "stable one is negative"),
        (study({"y": LATE}, forcing_2x=-4), "forcing_2x must be positive"),
        (study({"g": SHARING | {"warming": "e - 5", "other_forcing": "e"}}), "both use the term"),
    ],
)
def test_refusals(outcome_of, content, message):
    with pytest.raises(ClimweighError, match=message):
        outcome_of(content, "a")
