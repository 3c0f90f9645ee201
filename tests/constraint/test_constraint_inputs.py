"""Joins, exclusions, refusals and the observed uncertainty, through a whole analysis."""

import numpy as np
import pytest
from scipy import stats

import climweigh as cw
from climweigh.core.errors import ClimweighError

X = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]
Y = [2.4, 3.6, 6.5, 7.4, 10.6, 11.5, 14.3, 15.7]
ROWS = [{"model": f"m{i}", "x": x, "y": y} for i, (x, y) in enumerate(zip(X, Y, strict=True))]


def study(rows=ROWS, observed=None, **more):
    analysis = {
        "ensemble": "runs",
        "predictors": "x",
        "target": "y",
        "observed": {"x": observed or {"value": 4.0, "sd": 0.5}},
        "methods": ["ols", "calibrated"],
    }
    return {"ensembles": {"runs": {"table": rows}}, "analyses": {"a": analysis | more}}


def spread(result, method="calibrated"):
    return result.distribution(method).quantile([0.05, 0.5, 0.95]).tolist()


@pytest.mark.parametrize(("labels", "leader"), [({}, "calibrated"), ({"family": "one"}, "ols")])
def test_calibrated_leads_if_it_can(labels, leader):
    content = study([row | labels for row in ROWS])
    del content["analyses"]["a"]["methods"]
    (headline,) = cw.Study(content).run().outcome.headlines
    assert headline.method == leader


def test_tables_are_joined_by_model_name():
    content = study(
        [{"model": row["model"], "x": row["x"]} for row in ROWS] + [{"model": "lone", "x": 9}]
    )
    targets = [{"model": row["model"].upper(), "y": row["y"]} for row in reversed(ROWS)]
    content["ensembles"]["targets"] = {"table": targets}
    content["diagnostics"] = {"y": {"statistic": "value", "variable": "y", "source": "targets"}}
    result = cw.Study(content).run()
    assert spread(result) == pytest.approx(spread(cw.Study(study()).run()))
    (excluded,) = result.runs.query("status == 'excluded'").itertuples()
    assert (excluded.model, excluded.reason) == ("lone", "has no 'y'")


def test_an_identical_member_is_listed_and_not_counted():
    rows = [row | {"member": "r1"} for row in ROWS] + [ROWS[0] | {"member": "r2"}]
    (excluded,) = cw.Study(study(rows)).run().runs.query("status == 'excluded'").itertuples()
    assert excluded.member == "r2"
    assert "identical to" in excluded.reason


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (study(ROWS[:2]), "2 usable model.*at least 3"),
        (study([row | {"x": 4.0} for row in ROWS]), "x is the same in every model"),
        (study([row | {"y": 4.0} for row in ROWS]), "y is the same in every run"),
        (study(observed={"value": 4.0}), "needs its error"),
        (study(observed={"value": 4.0, "sd": 1, "half_width": 2}), "not both"),
        (study(observed={"sd": 1}), "No observation holds 'x'"),
        (study(target="x"), "both target and predictor"),
        (study(headline="knutti"), "not among `methods`"),
        (study([row | {"family": "one"} for row in ROWS], headline="calibrated"), "only one"),
    ],
)
def test_refusals_say_why(content, message):
    with pytest.raises(ClimweighError, match=message):
        cw.Study(content).run()


def test_a_named_model_that_cannot_be_used_is_refused():
    content = study([*ROWS, {"model": "gap", "x": None, "y": 1.0}])
    content["ensembles"]["runs"]["models"] = ["m0", "m1", "m2", "gap"]
    with pytest.raises(ClimweighError, match="names gap, but it cannot be used"):
        cw.Study(content).run()


def test_an_error_may_be_one_sigma_or_a_95_percent_range():
    wide = cw.Study(study(observed={"value": 4.0, "half_width": 0.5 * 1.959964})).run()
    assert spread(wide) == pytest.approx(spread(cw.Study(study()).run()))


@pytest.mark.parametrize("variability", ["members", 3.0])
def test_scatter_and_error_each_count_once(variability):
    """Single runs already hold their variability, so stating it adds nothing."""
    observed = {"value": 4.5, "sd": 0.5, "variability": variability}
    result = cw.Study(study(observed=observed, methods={"ols": {"errors": "gaussian"}})).run()
    line = stats.linregress(X, Y)
    scatter = np.sum((Y - line.intercept - line.slope * np.array(X)) ** 2) / 6
    variance = scatter * (1 + 1 / 8 + 0.5**2 / 42) + (0.5 * line.slope) ** 2
    found = result.outcome.estimate("ols")
    assert (found.mean, found.sd) == pytest.approx((np.mean(Y), variance**0.5), rel=2e-3)


@pytest.mark.parametrize(("value", "warned"), [(4.0, False), (12.0, True)])
def test_an_observation_outside_the_ensemble_draws_a_warning(value, warned):
    notes = cw.Study(study(observed={"value": value, "sd": 0.5})).run().chapter.notes
    assert (
        any("outside the ensemble" in one.text for one in notes if one.level == "warning") == warned
    )
