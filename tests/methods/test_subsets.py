"""Matched weights, subsets of runs, and the screen."""

import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.special
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

import climweigh as cw
from climweigh.cli import main
from climweigh.methods import subset_search
from climweigh.methods.climsips import ClimSIPS
from climweigh.methods.matched import tilted
from climweigh.methods.subset import Subset
from climweigh.methods.subset_search import SubsetSearch
from climweigh.validation.findings import Match, SubsetChosen
from climweigh.validation.training import Observed, Training

CLIMSIPS = "almerrifield/ClimSIPS/6914b774e2fd501ed004721c1be3ae15f37f14d2"


def table(count=24, seed=0):
    """Models in families of two, whose warming follows their trend. Rain is unrelated."""
    rng = np.random.default_rng(seed)
    trend = rng.normal(0.25, 0.05, count)
    runs = {
        "model": [f"M{n}" for n in range(count)],
        "family": [f"F{n // 2}" for n in range(count)],
    }
    runs |= {"trend": trend, "warming": 10 * trend + rng.normal(0, 0.25, count)}
    return pd.DataFrame(runs | {"rain": rng.normal(size=count), "tcr": 7 * trend})


RUNS = table()


def constrain(methods=None, runs=RUNS, **keys):
    keys = {"observed": {"trend": (0.23, 0.01)}, "detailed": False} | keys
    return cw.constrain(runs, target="warming", methods=methods, **keys)


def weights_of(out, method):
    return out.weights.query("method == @method").set_index("model").weight


def chosen(out, method="subset"):
    weights = weights_of(out, method)
    return set(weights.index[weights > 0])


def finding(out, kind):
    return next(one for one in out.outcome.findings if isinstance(one, kind))


@given(st.integers(0, 1000), st.floats(-4, 4), st.floats(0.05, 3))
def test_the_tilt_is_the_one_that_a_general_optimiser_finds(seed, mean, sd):
    rng = np.random.default_rng(seed)
    values, votes = rng.normal(size=15), rng.dirichlet(np.ones(15))
    z = (values - mean) / sd
    terms = np.column_stack([z, z**2 - 1])

    def cost(tilt):
        return scipy.special.logsumexp(terms @ tilt, b=votes) + 0.01 * tilt @ tilt

    weights = tilted(values, votes, np.array([[mean, sd]]))[0]
    tilt = -(weights @ terms) / 0.02  # where the slope of the cost is 0
    assert weights.sum() == pytest.approx(1)
    best = scipy.optimize.minimize(cost, np.zeros(2), method="Nelder-Mead").fun
    entropy = scipy.special.rel_entr(weights, votes).sum()
    assert -entropy - 0.01 * tilt @ tilt == pytest.approx(best, rel=1e-3, abs=1e-3)


def test_by_default_the_weights_carry_the_headline_over_to_the_users_values():
    out = constrain()
    headline, carried = out.distribution(), out.apply(RUNS.set_index("model").warming)
    assert out.outcome.headlines[0].method == "calibrated"
    assert carried.mean() == pytest.approx(headline.mean(), abs=0.01)
    assert carried.sd() == pytest.approx(headline.sd(), rel=0.03)
    assert not {"subset", "climsips", "screen"} & set(out.estimates.method)


@pytest.mark.parametrize(("votes", "share"), [("family", 1 / 4), ("between", 1 / 2), ("model", 1)])
def test_relatives_share_the_votes_that_are_tilted(votes, share):
    runs = RUNS.assign(family=["big"] * 4 + list(RUNS.model[4:]))
    runs.loc[[0, 4], "warming"] = 2.3
    weights = weights_of(constrain({"matched": {"votes": votes}}, runs), "matched")
    assert weights["M0"] / weights["M4"] == pytest.approx(share)


def test_the_weights_follow_a_stated_headline():
    out = constrain(["ols", "calibrated", "matched"], headline="ols")
    assert finding(out, Match).wanted_sd == pytest.approx(out.distribution("ols").sd())


def test_a_stated_range_is_matched_and_is_not_tested():
    out = constrain(
        {"matched": {"range": [2.0, 2.8]}, "subset": {}}, observed=None, predictors=["trend"]
    )
    matched = out.distribution("matched")
    assert (matched.mean(), matched.sd()) == pytest.approx((2.4, 0.4 / 1.645), abs=0.01)
    assert out.distribution("subset").mean() == pytest.approx(2.4, abs=0.05)
    assert "matched" not in out.skill.method.tolist()
    assert any("withheld models cannot test it" in note for note in out.notes)


def test_a_headline_beyond_the_models_is_called_a_poor_match():
    notes = constrain(["ols", "matched"], observed={"trend": (0.5, 0.01)}).notes
    assert any("poor match" in note for note in notes)


def by_a_plain_loop(single, pairs, groups, size, required=()):
    allowed = (
        one
        for one in combinations(range(len(single)), size)
        if len(own := set(groups[list(one)])) == size and own >= set(required)
    )
    return min(
        allowed,
        key=lambda one: sum(single[list(one)]) + sum(pairs[p] for p in combinations(one, 2)),
    )


@settings(max_examples=40)
@given(st.integers(0, 1000), st.integers(1, 5), st.integers(0, 2), st.booleans())
def test_the_search_finds_what_a_plain_loop_finds(seed, size, required, exactly):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.r_[np.arange(6), rng.integers(0, 6, 6)])
    single, points = rng.normal(size=12), rng.normal(size=(12, 3))
    pairs, needed = (
        -np.linalg.norm(points[:, None] - points, axis=-1),
        [4, 1][: min(required, size)],
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subset_search, "MOST_COMBINATIONS", 10**6 * exactly)
        search = SubsetSearch(pairs, groups, size, needed)
    assert search.is_exact == exactly
    assert tuple(search.best(single)) == by_a_plain_loop(single, pairs, groups, size, needed)


def test_the_subset_has_the_least_energy_distance_over_all_targets():
    out = constrain({"matched": {}, "subset": {"size": 3}}, also=["rain"])
    values, weights = (
        RUNS[["warming", "rain"]].values,
        weights_of(out, "matched")[RUNS.model].values,
    )
    values = values / values.std(axis=0)
    distances = np.sqrt(np.square(values[:, None] - values).mean(axis=-1))
    best = by_a_plain_loop(2 * distances @ weights / 3, -2 * distances / 9, RUNS.family.values, 3)
    assert chosen(out) == set(RUNS.model[list(best)])
    own = distances[list(best)]
    energy = 2 * (own @ weights).mean() - own[:, best].mean() - weights @ distances @ weights
    found = finding(out, SubsetChosen)
    assert (found.cost, found.is_exact) == (pytest.approx(energy), True)
    assert all(one.alternative not in chosen(out) and one.extra_cost > 0 for one in found.runs)


def test_models_can_be_kept_in_or_out():
    free = chosen(constrain({"subset": {"size": 3}}))
    hottest = RUNS.model[RUNS.warming.idxmax()]
    held = chosen(constrain({"subset": {"size": 3, "include": hottest, "exclude": sorted(free)}}))
    assert (hottest in held, held & free, len(held)) == (True, set(), 3)


def test_the_same_runs_serve_a_further_target_that_some_lack():
    free = sorted(chosen(constrain({"subset": {"size": 3}}, also=["rain"])))
    runs = RUNS.assign(rain=RUNS.rain.where(RUNS.model != free[0]))
    out = constrain({"subset": {"size": 3}}, runs, also=["rain"])
    assert free[0] not in chosen(out)
    rain = RUNS.rain[RUNS.model.isin(chosen(out))].mean()
    assert out.distribution("subset", "rain").mean() == pytest.approx(rain)


def test_skill_is_given_against_the_size():
    out = constrain({"subset": {"size": 4}}, detailed=True)
    curve = out.outcome.validation.by_size["subset"]
    assert curve["size"].values.tolist() == [1, 2, 3, 4, 5, 6, 8, 10]
    assert curve.crpss.sel(size=4) == pytest.approx(out.skill.crpss.iloc[-1])
    assert curve.coverage90.sel(size=2) < 0.5 < curve.coverage90.sel(size=8)
    line = out.plot("subset-size").axes[0].lines[0]
    assert line.get_ydata().tolist() == curve.crpss.values.tolist()
    assert {"The runs that subset chooses", "How many runs are enough?"} <= {
        section.title for section in out.chapter.sections
    }


def test_climsips_finds_all_optima_of_the_authors_matrices(mirror, reference):
    optima = reference("climsips_subsets.csv")
    assert len(optima) == 168
    for case, rows in optima.groupby("case"):
        name = f"precomputed_predictor_outfiles/perf_ind_spread_metrics_{case}.nc"
        given = xr.load_dataset(mirror / CLIMSIPS / name).fillna(0)
        for row in rows.itertuples():
            method = ClimSIPS(alpha=row.alpha, beta=row.beta)
            single = method.of_runs(given.delta_q.values)
            pairs = method.of_pairs(given.delta_i.values, given.change.values)
            search = SubsetSearch(pairs, np.arange(row.n), row.size)
            best = search.best(single)
            assert set(given.member.values[best]) == set(row.subset.split())
            assert search.cost(single, best) == pytest.approx(row.cost, abs=1e-4)


def test_climsips_takes_the_nearest_for_performance_and_the_extremes_for_spread():
    nearest = RUNS.model[(RUNS.trend - 0.23).abs().nsmallest(2).index]
    extremes = RUNS.model[[RUNS.warming.idxmin(), RUNS.warming.idxmax()]]
    for beta, expected in (0, nearest), (1, extremes):
        out = constrain({"climsips": {"size": 2, "alpha": 0, "beta": beta}})
        assert chosen(out, "climsips") == set(expected)


def test_the_screen_gives_equal_votes_to_the_models_in_its_range():
    out = constrain(["screen"])
    inside = RUNS.set_index("model").tcr.between(1.4, 2.2)
    assert weights_of(out, "screen").to_dict() == pytest.approx((inside / inside.sum()).to_dict())
    assert "screen" in out.skill.method.tolist()


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"subset": {"size": 13}}, "one run per family, and there are only 12 for a `size` of 13"),
        ({"subset": {"include": ["M0", "M1"]}}, "M0 and M1 must both be included, but they share"),
        ({"subset": {"size": 1, "include": ["M0", "M2"]}}, "2 models must be included"),
        ({"subset": {"include": "M0", "exclude": "m0"}}, "both includes and excludes M0"),
        ({"climsips": {"exclude": "M99"}}, "names M99, which is not among the models"),
        ({"climsips": {"alpha": 0.8, "beta": 0.8}}, r"alpha \+ beta is 1.6"),
        ({"matched": {"range": [7, 9]}}, "The range 7 to 9 of matched lies outside all models"),
        ({"matched": {"range": [3, 2]}}, "does not ascend"),
        ({"screen": {"range": [0.1, 1.0]}}, "The screen leaves 1 of 24 models, and at least 3"),
        ({"screen": {"diagnostic": "rain"}}, "a screen on 'rain' needs its `range`"),
    ],
)
def test_what_cannot_be_had_gets_one_message(methods, message):
    with pytest.raises(cw.ClimweighError, match=message):
        constrain(methods)


def test_the_command_takes_settings_and_prints_weights(tmp_path, capsys):
    RUNS.to_csv(path := tmp_path / "runs.csv", index=False)
    arguments = "--target warming --observed trend=0.23:0.01 --method subset --also rain --weights"
    main(
        [
            "constrain",
            str(path),
            *arguments.split(),
            "--set",
            "subset.size=3",
            "subset.exclude=M1,M2",
        ]
    )
    rows = [line.split(",") for line in capsys.readouterr().out.splitlines()]
    printed = {row[3] for row in rows if row[2] == "subset" and float(row[6]) > 0}
    expected = constrain({"subset": {"size": 3, "exclude": ["M1", "M2"]}}, also=["rain"])
    assert printed == chosen(expected)


def test_each_region_has_the_skill_that_it_would_have_alone():
    labels = {"model": RUNS.model.values, "family": ("model", RUNS.family.values)}
    regions = xr.DataArray(RUNS[["warming", "rain"]].values, labels, ("model", "region"))
    runs = {
        "warming": regions.assign_coords(region=["hot", "wet"]),
        "trend": regions[:, 0].copy(data=RUNS.trend),
    }
    keys = {"validation": {"error_draws": 0}}
    both = constrain(["ols"], runs, **keys).projections.query("method == 'ols'").set_index("region")
    for region, column in ("hot", "warming"), ("wet", "rain"):
        alone = constrain(["ols"], RUNS.assign(warming=RUNS[column]), **keys).skill.iloc[-1]
        scores = ["crpss", "crpss_p05", "crpss_p95", "coverage90"]
        assert both.loc[region, scores].tolist() == pytest.approx(alone[scores].tolist())


def test_only_the_chosen_runs_need_values():
    members = [RUNS.assign(member=f"r{n}", warming=RUNS.warming + n / 50) for n in (1, 2, 3)]
    out = constrain({"subset": {"size": 3}}, runs := pd.concat(members), headline="subset")
    picked = out.weights.query("method == 'subset' and weight > 0")[["model", "member"]]
    assert out.apply(picked.assign(crop=[1, 2, 6])).mean() == pytest.approx(3)
    assert out.apply(dict(zip(picked.model, [1, 2, 6], strict=True))).mean() == pytest.approx(3)
    sibling = picked[:1].assign(member="r2" if picked.member.iloc[0] == "r1" else "r1", crop=99)
    both = pd.concat([picked.assign(crop=[1, 2, 6]), sibling])
    assert out.apply(both).mean() == pytest.approx(3)
    with pytest.raises(cw.ClimweighError, match="which have all the weight"):
        out.apply(RUNS[~RUNS.model.isin(picked.model)][["model", "rain"]], missing="drop")
    with pytest.raises(cw.ClimweighError, match="has 4 columns beside its labels"):
        out.apply(runs)


def test_a_subset_does_not_follow_another_subset():
    out = constrain(["subset", "climsips"])
    assert out.outcome.headlines[0].method == "calibrated"
    assert chosen(out) == chosen(constrain(["subset"]))


def test_a_subset_takes_the_votes_of_the_matched_weights():
    runs = RUNS.assign(family=np.where(RUNS.rain > 0, "wet", RUNS.model))

    def cost(matched, subset):
        methods = {"matched": matched, "subset": subset | {"size": 2}}
        return finding(constrain(methods, runs, also=["rain"]), SubsetChosen).cost

    assert cost({"votes": "model"}, {}) == cost({}, {"votes": "model"}) != cost({}, {})


def test_a_stated_range_or_a_screen_needs_no_predictor(tmp_path, capsys):
    out = constrain({"matched": {"range": [2.0, 2.8]}, "subset": {}}, observed=None)
    assert out.estimates.method.tolist() == ["equal", "matched", "subset"]
    assert out.distribution().mean() == pytest.approx(2.4, abs=0.01)
    kept = RUNS.warming[RUNS.tcr.between(1.4, 2.2)]
    assert constrain(["screen"], observed=None).distribution().mean() == pytest.approx(kept.mean())
    RUNS.to_csv(path := tmp_path / "runs.csv", index=False)
    words = ["constrain", str(path), "--target", "warming", "--csv"]
    assert main([*words, "--set", "matched.range=2,2.8"]) == 0
    assert pd.read_csv(io.StringIO(capsys.readouterr().out))["mean"][1] == pytest.approx(2.4, 0.01)
    assert main(words) == 1
    assert "--observed COL=VALUE:SD" in capsys.readouterr().err


def test_the_influence_on_a_subset_of_maps_starts_from_that_subset():
    labels = {"model": RUNS.model.values, "family": ("model", RUNS.family.values)}
    regions = xr.DataArray(RUNS[["warming", "rain"]].values, labels, ("model", "region"))
    runs = {
        "warming": regions.assign_coords(region=["hot", "wet"]),
        "trend": regions[:, 0].copy(data=RUNS.trend),
    }
    keys = {"headline": "subset", "detailed": True, "validation": {"error_draws": 0}}
    out = constrain({"subset": {"size": 3}}, runs, **keys)
    means = RUNS[RUNS.model.isin(chosen(out))][["warming", "rain"]].mean(axis=1)
    assert out.outcome.validation.influence.median == pytest.approx(means.median())


def test_a_stated_range_that_outlasts_the_runs_keeps_its_chance_of_crossing():
    years = np.r_[np.linspace(2015, 2079, 17), 7 * [np.inf]]
    methods = {"matched": {"range": [2040, 2100]}}
    out = constrain(methods, RUNS.assign(warming=years), observed=None, censored_at=2080)
    stated = scipy.special.ndtr((2080 - 2070) / (30 / 1.645))
    assert out.distribution().cdf(2080) == pytest.approx(stated, abs=0.1)


def test_an_unconstrained_headline_is_named_as_what_cannot_be_followed():
    notes = constrain(["ols", "screen", "subset"], headline="screen").notes
    assert any("subset: it follows the headline, and screen uses no obs" in one for one in notes)


def test_a_subset_is_chosen_anew_for_the_same_value_with_another_error():
    training = Training.of({"trend": RUNS.trend}, RUNS.warming, family=RUNS.family)
    fit, medians = Subset(size=3).fit(training), []
    for error in (0.001, 1.0):
        observation = {"trend": Observed(np.array([0.33]), error)}
        (prediction,) = fit.predict_each_for_scoring([observation])
        medians.append(prediction.quantile(0.5).item())
    assert medians[0] > 3  # warming is ten times the trend
    assert medians[1] == pytest.approx(RUNS.warming.median(), abs=0.25)  # this says nothing
