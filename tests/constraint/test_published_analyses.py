"""The published methods in whole analyses: other targets, whole records, and bad input."""

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import climweigh as cw
from climweigh.core.errors import ClimweighError
from climweigh.core.outcome import SteppedAside
from climweigh.figures.distributions import bin_edges
from climweigh.study.shipped import find_study

NAMES = ["likelihood", "ols", "bayes", "kalman", "discrepancy"]
COX = yaml.safe_load(find_study("demo").read_text(encoding="utf-8"))["ensembles"]["cox"]["table"]


def synthetic(predictor, **analysis):
    change = {"baseline": [1995, 2014]}
    return {
        "ensembles": {"models": {"synthetic": {"seed": 1}, "scenario": "ssp245"}},
        "observations": {"world": {"synthetic": {"seed": 1, "real_world": 3.0}}},
        "diagnostics": {
            "trend": {"statistic": "trend", "period": [1981, 2024]},
            "record": {"statistic": "series", "period": [1850, 2024], **change},
            "warming": {"statistic": "mean", "period": [2081, 2100], **change},
            "path": {"statistic": "series", "period": [2000, 2020], "baseline": [2000, 2000]},
            "ecs": {"statistic": "value", "variable": "ecs"},
        },
        "analyses": {
            "it": {
                "ensemble": "models",
                "observations": "world",
                "predictors": predictor,
                "observed": {predictor: {"sd": 0.01}},
                "methods": NAMES,
                **analysis,
            }
        },
    }


def tabular(rows=COX, **observed):
    analysis = {"ensemble": "cox", "predictors": "psi", "target": "ecs", "methods": NAMES}
    analysis["observed"] = {"psi": observed or {"value": 0.13, "sd": 0.016}}
    return {"ensembles": {"cox": {"table": rows}}, "analyses": {"it": analysis}}


def ranges(result, **where):
    table = result.estimates
    for column, value in where.items():
        table = table[table[column] == value]
    return table[["p05", "p50", "p95"]].to_numpy()


def unsuitable(result):
    return [one.method for one in result.outcome.findings if isinstance(one, SteppedAside)]


def test_every_method_serves_further_targets_and_a_series():
    result = cw.Study(synthetic("trend", target="warming", also=["path", "ecs"])).run()
    path = result.field("path").quantiles.sel({"method": NAMES})
    assert_allclose(path.sel(year=2000), 0, atol=1e-9)  # the baseline, on which all models agree
    assert (path.sel(year=2020).diff("level") > 0).all()
    direct = cw.Study(synthetic("trend", target="ecs")).run()
    for name in set(NAMES) - {"likelihood"}:  # whose weights carry over without their kernel
        assert_allclose(ranges(result, quantity="ecs", method=name), ranges(direct, method=name))


def test_kalman_conditions_on_the_whole_record():
    result = cw.Study(synthetic("record", target="ecs")).run()
    unweighted, kalman = ranges(result)
    assert kalman[0] < 3 < kalman[2] and np.ptp(kalman) < np.ptp(unweighted)
    assert set(unsuitable(result)) == set(NAMES) - {"kalman"}


def test_a_95_percent_half_width_is_1_96_sigma():
    stated = cw.Study(tabular(value=0.13, half_width=1.959964 * 0.016)).run()
    assert_allclose(ranges(stated), ranges(cw.Study(tabular()).run()), atol=1e-5)


def test_target_and_predictor_are_paired_by_model():
    study = tabular([{"model": row["model"], "psi": row["psi"]} for row in COX])
    study["ensembles"]["other"] = {"table": COX[::-1]}
    study["diagnostics"] = {"ecs": {"statistic": "value", "variable": "ecs", "source": "other"}}
    assert_allclose(ranges(cw.Study(study).run()), ranges(cw.Study(tabular()).run()))


def test_densities_integrate_to_one():
    curves = [one.distribution for one in cw.Study(tabular()).run().outcome.estimates]
    totals = [np.diff(curve.cdf(bin_edges(curve, 100))).sum() for curve in curves]
    assert_allclose(totals, np.ones(1 + len(NAMES)), atol=0.005)


def test_an_observation_outside_the_ensemble_draws_a_warning():
    notes = cw.Study(tabular(value=0.5, sd=0.016)).run().chapter.notes
    assert any("outside the ensemble" in one.text for one in notes if one.level == "warning")


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (tabular(COX[:2]), "at least 3"),
        (tabular([row | {"psi": 0.1} for row in COX]), "the same in every model"),
        (tabular(value=0.13), "needs its error"),
    ],
)
def test_refusals(study, message):
    with pytest.raises(ClimweighError, match=message):
        cw.Study(study).run()


@pytest.mark.parametrize("rows", [COX[:3], COX[:5]])
def test_small_ensembles_give_numbers_or_reasons(rows):
    result = cw.Study(tabular(rows)).run()
    listed = [*result.estimates.method, *unsuitable(result)]
    assert sorted(listed) == sorted(["equal", *NAMES])
    assert np.isfinite(ranges(result)).all()


def test_a_stated_prior_does_not_reach_another_target():
    def other(bayes):
        study = tabular([row | {"other": 100 * row["ecs"]} for row in COX])
        study["analyses"]["it"] |= {"also": ["other"], "methods": {"bayes": bayes}}
        return ranges(cw.Study(study).run(), method="bayes")[:, 1]

    default, stated = other({}), other({"prior": {"loc": 5.0, "scale": 0.1}})
    assert stated[0] > 4.5 > default[0]
    assert stated[1] == default[1]
