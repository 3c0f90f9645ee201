"""The split of spread, on planted variances and through the constraint's own weights."""

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

import climweigh as cw
from climweigh.constraint.spread import SOURCES, SpreadOutcome
from climweigh.constraint.variances import Responses, variances
from climweigh.report.spread import shares_in_words

YEARS = np.arange(1950, 2101)
BASELINE = (YEARS >= 1995) & (YEARS <= 2014)
RAMP = (YEARS - 2004.5) / 86  # 0 in the baseline, and 1 in 2081-2100


def split(rates, noise=0.0, window=20, weights=None, members=1, gaps=False):
    """The last window's (source, cell) of runs that warm at `rates` (scenario, model, cell)."""
    rng, scenarios = np.random.default_rng(0), []
    for own in np.repeat(np.array(rates, float), members, axis=1):
        values = own[:, None] * RAMP[:, None]
        values = values + noise * rng.standard_normal(values.shape)
        if gaps:
            values[0, [3, 70, -1]] = np.nan
        scenarios.append(Responses.of(values, np.arange(len(own)) // members, window, BASELINE))
    weights = weights or [np.ones(len(one.models)) for one in scenarios]
    return variances(scenarios, list(map(np.array, weights)))[:, -1]


@pytest.mark.parametrize("gaps", [False, True])
def test_straight_lines_give_the_variances_of_hand_arithmetic(gaps):
    rates = [[[1], [2], [3]], [[2], [4], [6]]]  # the means are 2 and 4, the variances 2/3 and 8/3
    assert split(rates, gaps=gaps).ravel() == pytest.approx([1, 5 / 3, 0], abs=1e-9)
    weights = [[1, 1, 0], [0, 1, 3]]  # the means are 1.5 and 5.5, the variances 1/4 and 3/4
    assert split(rates, weights=weights, gaps=gaps).ravel() == pytest.approx([4, 0.5, 0], abs=1e-9)


@pytest.mark.parametrize(("window", "members"), [(20, 1), (20, 3), (10, 1)])
def test_planted_noise_is_counted_as_internal_and_not_as_the_models(window, members):
    rates = np.add.outer([1.0, 3.0], np.tile([-0.5, 0.5], 10))[..., None] * np.ones(400)
    scenario, model, internal = split(rates, 2.0, window, members=members).mean(axis=1)
    warming = RAMP[-window:].mean()
    assert internal == pytest.approx(2.0**2 / window, rel=0.03)
    assert model == pytest.approx((0.5 * warming) ** 2, rel=0.06)
    assert scenario == pytest.approx(warming**2, rel=0.04)


def test_weights_apply_to_internal_variability_too():
    values = np.random.default_rng(1).standard_normal((2, len(YEARS), 3000)) * [[[1]], [[3]]]
    runs = Responses.of(values, np.array(["quiet", "loud"]), 10, BASELINE)
    internal = variances([runs], [np.array([3.0, 1.0])])[2].mean()
    assert internal == pytest.approx((0.75 * 1 + 0.25 * 9) / 10, rel=0.03)


@given(st.integers(0, 1000), st.floats(0.1, 10))
def test_offsets_and_order_change_nothing_and_a_factor_counts_squared(seed, factor):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=(2, 4, len(YEARS), 1)).cumsum(axis=2), rng.random((2, 4))
    models, order = np.array(list("abbc")), rng.permutation(4)
    weights[:, 2] = weights[:, 1]
    first = variances([Responses.of(one, models, 20, BASELINE) for one in values], weights)
    values = factor * values[:, order] + rng.normal(size=(2, 4, 1, 1))
    changed = [Responses.of(one, models[order], 20, BASELINE) for one in values]
    assert variances(changed, weights[:, order]) == pytest.approx(factor**2 * first, abs=1e-7)


def study(series=(), **analysis):
    world = {"seed": 1, "families": 6, "members": 1}
    change = {"baseline": [1995, 2014]}
    record = {"observations": ["real"], "record": {"forcing": False}, "target": "late"}
    spread = {"kind": "spread", "ensembles": ["low", "high"], "series": "course"}
    return {
        "ensembles": {
            "low": {"synthetic": world, "scenario": "ssp126"},
            "high": {"synthetic": world, "scenario": "ssp585"},
        },
        "observations": {"real": {"synthetic": {"seed": 1, "real_world": 3.0}}},
        "diagnostics": {
            "late": {"statistic": "mean", "period": [2081, 2100], **change},
            "course": {"statistic": "series", "period": [1950, 2100], **change, **dict(series)},
        },
        "analyses": {
            "spread": spread | record | analysis,
            **{
                name: {"ensemble": name, "methods": ["matched"], **record}
                for name in ("low", "high")
            },
        },
    }


def test_the_split_agrees_with_the_weights_and_the_warming_of_each_scenarios_constraint():
    whole = cw.Study(study())
    out = whole.run("spread")
    last = out.projections.query("year == 2091").set_index(["method", "quantity"])["mean"]
    means = {"equal": [], "matched": []}
    for name in ("low", "high"):
        source = cw.source(**study()["ensembles"][name])
        runs = cw.diagnose(source, statistic="series", period=(1950, 2100))
        smooth = [np.polynomial.Polynomial.fit(YEARS, run, 4)(YEARS) for run in runs.values]
        changes = [one[-20:].mean() - one[BASELINE].mean() for one in smooth]
        weights = whole.run(name).weights.set_index(["method", "model"]).weight
        for method, own in means.items():
            own.append(weights[method][runs.model.values] @ changes)
    for method, own in means.items():
        assert last[method, "scenario variance"] == pytest.approx(np.var(own))
    assert last["matched", "model variance"] < last["equal", "model variance"]
    assert set(out.projections.units) == {"K2"}
    assert "In 2081–2100, the choice among 2 scenarios" in repr(out)
    assert "synthetic" in out._repr_html_()
    assert len(out.plot().axes) == 4


def test_a_model_that_one_scenario_lacks_is_left_out_of_all_and_listed():
    content = study()
    models = cw.Study(content).run("spread").outcome.models
    content["ensembles"]["low"]["models"] = models[1:]
    out = cw.Study(content).run("spread")
    assert out.outcome.models == models[1:]
    listed = out.runs[(out.runs.dataset == "high") & (out.runs.model == models[0])]
    assert listed.reason.str.contains("no usable run in low").tolist() == [True]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (study(ensembles=["low", "low"]), "names only 'low'"),
        (study(global_means=["low"]), "needs its own global mean"),
        (study({"baseline": None}), "not a change by year"),
        (study({"statistic": "mean"}), "not a change by year"),
        (study({"period": [2050, 2100]}), "has 51 years of 'course'"),
        (study({"period": [1900, 2014]}), "after its baseline"),
    ],
)
def test_what_cannot_be_split_is_refused(content, words):
    with pytest.raises(cw.ClimweighError, match=words):
        cw.Study(content).run("spread")


def test_a_region_among_several_is_not_credited_with_the_shared_weights():
    coords = {"method": ["equal", "matched"], "source": list(SOURCES), "year": [2091]}
    values = np.array([[6.0, 3, 1], [6, 1.5, 1]])[..., None]
    variance = xr.DataArray(values, coords).expand_dims(cell=["MED", "NEU"], axis=-1)

    def words(cells):
        own = variance.sel(cell=cells)
        shared = {"window": 20, "scenarios": ["a", "b"], "models": [], "effective_models": []}
        return shares_in_words(
            SpreadOutcome(estimates=[], variance=own, **shared), own.sel(cell="MED")
        )

    assert words(["MED"]).endswith("The constraint lowers the models’ variance by 50%.")
    assert "50%" not in words(["MED", "NEU"])
    assert "matched to the mean of all 2 regions" in words(["MED", "NEU"])
