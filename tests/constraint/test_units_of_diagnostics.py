"""Units are converted or refused, and a further target leaves the main one alone."""

import numpy as np
import pandas as pd
import pytest

import climweigh as cw
from climweigh.core.errors import ClimweighError

YEARS = np.arange(2001, 2021)
RATES = dict(zip("ABCDEF", (0.01, 0.02, 0.03, 0.04, 0.05, 0.07), strict=True))
TREND = {"statistic": "trend", "period": [2001, 2010]}
LATER = {"statistic": "mean", "period": [2011, 2020]}


@pytest.fixture
def answer(tmp_path):
    """Six models on straight lines from 288 K, observed at 0.025 K a year."""

    def run(x=TREND, y=LATER, value=0.25):
        rows = [
            (model, year, 288 + rate * (year - 2001))
            for model, rate in RATES.items()
            for year in YEARS
        ]
        pd.DataFrame(rows, columns=["model", "year", "tas"]).to_csv(tmp_path / "m.csv", index=False)
        analysis = {"ensemble": "m", "predictors": "x", "target": "y", "methods": ["ols"]}
        content = {
            "ensembles": {"m": {"table": tmp_path / "m.csv"}},
            "diagnostics": {"x": x, "y": y},
            "analyses": {"a": analysis | {"observed": {"x": {"value": value, "sd": 0}}}},
        }
        found = cw.Study(content).run().outcome.estimate("ols")
        return pytest.approx(found.p50), found.units

    return run


def test_a_level_converts_with_its_offset_and_a_change_without(answer):
    assert answer() == (288 + 0.025 * 14.5, "K")
    assert answer(y=LATER | {"units": "degC"}) == (14.85 + 0.025 * 14.5, "degC")
    change = LATER | {"baseline": [2001, 2010]}
    assert answer(y=change | {"units": "degF"}) == (1.8 * 0.25, "degF")


@pytest.mark.parametrize(("units", "value"), [("K/century", 2.5), ("degF", 0.45), ("K/yr", 0.025)])
def test_a_stated_observation_is_in_the_units_of_its_diagnostic(answer, units, value):
    assert answer(x=TREND | {"units": units}, value=value) == (288 + 0.025 * 14.5, "K")


def test_units_of_another_quantity_are_refused(answer):
    with pytest.raises(ClimweighError, match="is in K, and its `units` ask for mm/day"):
        answer(y=LATER | {"units": "mm/day"})


@pytest.mark.parametrize("value", [250, 0.00002])
def test_an_observation_of_another_magnitude_is_refused(answer, value):
    with pytest.raises(ClimweighError, match="in the models' units"):
        answer(value=value)


PSI = [0.21, 0.19, 0.11, 0.12, 0.08, 0.10, 0.18, 0.17]
ECS = [5.15, 4.68, 2.60, 2.66, 1.83, 1.92, 4.13, 4.56]
TABLE = pd.DataFrame({"model": list("ABCDEFGH"), "psi": PSI, "ecs": ECS})


def study(*tables, diagnostics=(), **settings):
    ensembles = {f"e{n}": {"table": t.to_dict("records")} for n, t in enumerate(tables)}
    analysis = {"ensemble": list(ensembles), "predictors": "psi", "target": "ecs"}
    analysis |= {"observed": {"psi": {"value": 0.13, "sd": 0}}, "methods": ["ols"], **settings}
    return {"ensembles": ensembles, "diagnostics": dict(diagnostics), "analyses": {"a": analysis}}


def line(x, y):
    return pytest.approx(np.polyval(np.polyfit(x, y, 1), 0.13))


def test_pooled_tables_are_brought_to_one_unit():
    kelvin = TABLE[:4].rename(columns={"ecs": "ecs (K)"})
    fahrenheit = TABLE[4:].assign(ecs=1.8 * TABLE.ecs).rename(columns={"ecs": "ecs (°F)"})
    found = cw.Study(study(kelvin, fahrenheit)).run().outcome.estimate("ols")
    assert (found.p50, found.units) == (line(PSI, ECS), "K")
    with pytest.raises(ClimweighError, match="without units in 'e1' and in K in 'e0'"):
        cw.Study(study(kelvin, TABLE[4:])).run()


def test_a_further_target_uses_its_own_models():
    crop = [3.0, 1.0, -2.0, 0.5, -4.0]
    table = TABLE.assign(crop=[*crop, None, None, None]).astype(object)
    result = cw.Study(study(table.where(table.notna(), None), also="crop")).run()
    main, further = result.outcome.predictions["ols"].estimates
    assert (main.n_models, main.p50) == (8, line(PSI, ECS))
    assert (further.n_models, further.p50) == (5, line(PSI[:5], crop))
    (last,) = result.runs.query("model == 'H'").itertuples()
    assert (last.status, last.reason) == ("used", "not used for crop: has no crop")
    result = cw.Study(study(table.where(table.notna(), None), requires="crop")).run()
    assert result.outcome.estimate("ols").p50 == line(PSI[:5], ECS[:5])


def test_nearly_collinear_predictors_do_not_suit_least_squares():
    table = TABLE.assign(twin=np.round(1.8 * TABLE.psi + 0.001 * (TABLE.index % 3), 3))
    observed = {"psi": {"value": 0.13, "sd": 0}, "twin": {"value": 0.25, "sd": 0}}
    settings = {"predictors": list(observed), "observed": observed, "methods": ["ols", "kalman"]}
    result = cw.Study(study(table, **settings)).run()
    assert result.estimates.method.tolist() == ["equal", "kalman"]
    assert "cannot be told apart" in result.outcome.predictions["ols"].findings[0].reason


def test_a_predictor_that_all_members_share_gives_likelihood_weights():
    members = [TABLE.assign(member=f"r{k}", ecs=TABLE.ecs + (k - 2) / 50) for k in (1, 2, 3)]
    settings = {"observed": {"psi": {"value": 0.13, "sd": 0.03}}, "methods": ["likelihood"]}
    unbounded = pd.concat(members).rename(columns={"ecs": "y"})  # a bound would cut the kernels
    result = cw.Study(study(unbounded, target="y", **settings)).run()
    by_hand = np.average(ECS, weights=np.exp(-0.5 * ((TABLE.psi - 0.13) / 0.03) ** 2))
    assert result.outcome.estimate("likelihood").mean == pytest.approx(by_hand, 1e-4)
    assert 0 < result.skill.set_index("method").crps["likelihood"] < 1
