"""`trajectory` and `kcc` on made-up worlds, whose truths are planted."""

import weakref
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

import climweigh as cw
from climweigh.constraint.beyond import trials_beyond
from climweigh.constraint.case import build_case
from climweigh.inference.conditioning import persistence, random_walk
from climweigh.methods.annual_series import filled
from climweigh.methods.kcc import KCC, fitted_noise
from climweigh.methods.trajectory import Trajectory, fitted_amounts
from climweigh.validation.timing import CrossingRule

YEARS = np.arange(1950, 2061)
COURSE = ((YEARS - 1950) / 70) ** 2
BASELINE, PERIOD, LAST = (1981, 2000), (2041, 2060), 2020
MODELS = [f"M{number}" for number in range(12)]
FAMILIES = {model: f"F{number // 2}" for number, model in enumerate(MODELS)}
RATES = np.random.default_rng(5).permutation(np.linspace(0.6, 1.6, 12))
BOTH = ["kcc", "trajectory"]


def noise(seed, *shape, sd=0.05):
    return lfilter([sd], [1, -0.3], np.random.default_rng(seed).normal(size=(*shape, len(YEARS))))


def labelled(values, *dims):
    coords = {"model": MODELS, "year": YEARS, "region": ["north", "south"]}
    dims = (*dims, "year")
    return xr.DataArray(values, {dim: coords[dim] for dim in dims}, dims, attrs={"units": "K"})


def mean_of(series, years):
    return series.sel(year=slice(*years)).mean("year")


def diagnosed(values, statistic, **attrs):
    """An array with the attributes that `cw.diagnose` gives."""
    known = {"statistic": statistic, "limits": [np.nan] * 2, "temperatures": "differences"}
    return values.assign_attrs(known | {"units": "K", "baseline": BASELINE} | attrs)


def change(series):
    return diagnosed(mean_of(series, PERIOD) - mean_of(series, BASELINE), "mean", period=PERIOD)


GLOBE = labelled(287 + RATES[:, None] * COURSE + noise(0, 12), "model")


def world(rate, seed=1):
    return labelled(rate * COURSE + noise(seed))


def constrain(observed, runs=GLOBE, target=None, more=(), **keys):
    arrays = {"target": change(runs) if target is None else target, "global record": runs}
    keys = {"record": (1950, LAST), "detailed": False, "families": FAMILIES} | keys
    given = observed if isinstance(observed, dict) else {"global record": observed}
    return cw.constrain(arrays | dict(more), target="target", observed=given, **keys)


def percentiles(out, method="trajectory"):
    return out.distribution(method).quantile([0.05, 0.5, 0.95])


@pytest.mark.parametrize("rate", [0.7, 1.4])
def test_a_planted_rate_of_warming_is_found(rate):
    out, truth = constrain(world(rate)), float(change(labelled(rate * COURSE)))
    assert out.outcome.headlines[0].method == "trajectory"
    assert out.estimates.method.tolist() == ["equal", "family", *BOTH, "matched"]
    for method in BOTH:
        low, _, high = percentiles(out, method)
        assert low < truth < high < low + np.ptp(percentiles(out, "equal")) / 2
    beyond = out.skill.set_index("method").crpss_beyond
    assert beyond["trajectory"] > 0.7 > beyond["kcc"] > 0.3


@settings(max_examples=3)
@given(st.floats(-300, 300), st.permutations(range(12)))
def test_baselines_and_the_order_of_the_runs_do_not_matter(offset, order):
    runs = (GLOBE + np.arange(12)[:, None]).isel(model=list(order)).assign_attrs(units="K")
    moved = constrain((world(1) + offset).assign_attrs(units="K"), runs)
    for method in BOTH:
        assert percentiles(moved, method) == pytest.approx(
            percentiles(constrain(world(1)), method), abs=1e-6
        )


def test_years_after_the_record_are_never_seen():
    spoiled = world(1).where(YEARS <= LAST, 5)
    assert constrain(spoiled).estimates.equals(constrain(world(1)).estimates)


def test_the_withheld_familys_future_cannot_change_its_prediction():
    changed = GLOBE.copy()
    changed[:2, YEARS > LAST] += 5
    before, after = (constrain(world(1), one, detailed=True) for one in (GLOBE, changed))
    before, after = (out.outcome.validation.trials.upper.loc[BOTH] for out in (before, after))
    own = (before.family == "F0").values
    assert after[:, own].values == pytest.approx(before[:, own].values, abs=1e-6)
    assert (abs(after - before)[:, ~own].max("run") > 0.1).all()


def test_a_future_that_the_past_says_nothing_about_gives_no_skill():
    future = np.maximum(YEARS - LAST, 0) / 40
    runs = labelled(COURSE + RATES[:, None] * future + noise(2, 12), "model")
    skill = constrain(world(1), runs).skill.set_index("method")
    assert (skill.crpss_p05[BOTH] < 0).all()
    assert (skill.crpss[BOTH] < 0.15).all()


def test_gaps_in_runs_and_in_the_record_change_little():
    runs = GLOBE.copy()
    runs[:3, :20] = runs[5, 55:60] = np.nan
    observed = world(1.2).where((YEARS > 1955) & (YEARS != 1990))
    for method in BOTH:
        whole = percentiles(constrain(world(1.2)), method)[1]
        assert percentiles(constrain(observed, runs), method)[1] == pytest.approx(whole, abs=0.05)


def test_a_gap_is_bridged_along_the_other_runs():
    values = np.array([[0.0, 1, 4, 9, 16], [10, 11, np.nan, np.nan, 26]])[:, None]
    assert filled(values, np.full(2, 0.5))[1, 0].tolist() == pytest.approx([10, 11, 14, 19, 26])


@given(st.integers(0, 2**32 - 1), st.floats(0.05, 0.9))
def test_a_gap_gets_the_level_on_both_sides_and_the_runs_own_departures(seed, share):
    rng = np.random.default_rng(seed)
    values, known = rng.normal(size=(4, 2, 60)), rng.random(60) > share
    known[[20, 40]], known[30] = True, False
    values[2:, :, ~known] = np.nan
    found = filled(values, np.array([1.0, 0, 0, 0]))  # so that the first run is the course
    years, gaps = np.flatnonzero(known), np.flatnonzero(~known)
    assert np.array_equal(found[..., known], values[..., known])
    for run, place in np.ndindex(2, 2):
        own = (values[2 + run, place] - values[0, place])[known]
        level = np.array([own[abs(years - year) <= 10].mean() for year in years])
        departures = np.interp(gaps, years, level) + np.resize(own - level, len(gaps))
        assert found[2 + run, place, gaps] == pytest.approx(values[0, place, gaps] + departures)


def test_a_record_with_a_large_error_loses_its_skill():
    exact, vague = (
        constrain(world(1), record={"years": (1950, LAST), "error": sd}) for sd in (0, 3)
    )
    for method in BOTH:
        assert np.ptp(percentiles(vague, method)) > 3 * np.ptp(percentiles(exact, method))
    assert (vague.skill.set_index("method").crpss_p05[BOTH] < 0).all()


def test_a_series_is_tied_to_the_record_and_drawn_whole():
    series = diagnosed(GLOBE - mean_of(GLOBE, BASELINE), "series")
    observed = world(1.3)
    field = constrain(observed, target=series).outcome.fields()["target"]
    expected = (observed - mean_of(observed, BASELINE)).sel(year=slice(LAST)).values
    for method in BOTH:
        own = field.sel({"method": method})
        assert own.expected.sel(year=slice(LAST)).values == pytest.approx(expected, abs=1e-6)
        assert np.corrcoef(own.trajectories.sel(year=[2050, 2060]).T)[0, 1] > 0.3


def test_a_crossing_is_the_middle_of_the_first_window_beyond_the_value():
    rule = CrossingRule(1.5, True, 3, np.arange(2000, 2006))
    paths = np.array([[0, 0, 3, 0, 3, 3], [0, 0, 0, 1, 1, 9], [0, 0, 0, 0, 0, 0]])
    assert rule.first_years(paths, 2004).tolist() == [2003, 2004, np.inf]
    assert rule.first_years(paths, 2003).tolist() == [2003, np.inf, np.inf]


def test_the_year_of_a_crossing_is_that_of_the_planted_course():
    rule = CrossingRule(1.0, True, 11, YEARS)
    first = rule.first_years((GLOBE - mean_of(GLOBE, BASELINE)).values, 2055)
    keys = {"threshold": 1.0, "above": 1, "window": 11, "censored_at": 2055, "units": "year"}
    years = diagnosed(xr.DataArray(first, {"model": MODELS}), "crossing", **keys)
    truth = rule.first_years(1.1 * (COURSE - COURSE[31:51].mean()), 2055)
    out = constrain(world(1.1), target=years)
    for method in BOTH:
        low, _, high = percentiles(out, method)
        assert low <= truth <= high < low + 10
    assert out.skill.set_index("method").crpss_beyond["trajectory"] > 0.3


def regional(globe, amplification, seed):
    local = noise(seed, *np.shape(amplification), sd=0.15)
    return np.asarray(amplification)[..., None] * np.asarray(globe)[..., None, :] + local


def test_a_region_follows_the_globe_and_its_own_record_tells_more():
    amplification = np.random.default_rng(3).normal([2, 0.8], [0.4, 0.01], (12, 2))
    regions = labelled(regional(GLOBE - 287, amplification, 4), "model", "region")
    own = labelled(regional(world(1), [2.6, 0.8], 6), "region")
    keys = {"target": change(regions), "more": {"record of target": regions}}
    alone = constrain(world(1), **keys).projections
    both = constrain({"global record": world(1), "record of target": own}, **keys).projections
    warming = float(change(labelled(COURSE)))
    for method in BOTH:
        before, after = (one[one.method == method].set_index("region") for one in (alone, both))
        assert before.p50["south"] == pytest.approx(0.8 * warming, rel=0.12)
        missed, misses = (abs(one.p50["north"] - 2.6 * warming) for one in (before, after))
        assert misses < missed
        assert (after.p95 - after.p05)["north"] < 0.7 * (before.p95 - before.p05)["north"]
    assert after.p05["north"] < 2.6 * warming < after.p95["north"]  # by trajectory


def case_with(monkeypatch, observed, **keys):
    """The case that `constrain` builds."""
    cases = []
    monkeypatch.setattr(
        "climweigh.constraint.case.build_case",
        lambda *given: cases.append(build_case(*given)) or cases[-1],
    )
    constrain(observed, methods=["trajectory"], **keys)
    return cases[0]


@pytest.mark.parametrize("of_regions", [False, True])
def test_records_that_are_taken_together_get_the_answers_that_each_gets_alone(
    monkeypatch, of_regions
):
    observed, keys = {"global record": world(1)}, {"record": {"years": (1950, LAST), "error": 0.03}}
    if of_regions:
        regions = labelled(regional(GLOBE - 287, np.outer(RATES, [2, 1]), 4), "model", "region")
        observed["record of target"] = labelled(regional(world(1), [2.6, 0.8], 6), "region")
        keys |= {"target": change(regions), "more": {"record of target": regions}}
    training = case_with(monkeypatch, observed, **keys).training
    records = [one for run in range(12) for one in training.pseudo_observations(run)][:22]
    for index, name in [(3, "global record"), (7, list(observed)[-1])]:
        values = records[index][name].value.copy()
        values[30 + index] = np.nan
        records[index] = records[index] | {name: replace(records[index][name], value=values)}
    records[10] = training.pseudo_observation(5)  # it has no errors
    for fit in (KCC().fit(training), Trajectory().fit(training)):
        together = fit.forecast(records)
        for index, one in enumerate(records):
            alone = fit.forecast([one])
            assert together.centre[index] == pytest.approx(alone.centre[0], abs=1e-9)
            assert together.scale[index] == pytest.approx(alone.scale[0], abs=1e-9)
        if not of_regions:
            assert fit.median(records[0]) == pytest.approx(fit.predict(records[0]).quantile(0.5)[0])


def test_a_regional_fit_is_freed_as_soon_as_its_fold_ends(monkeypatch):
    regions = labelled(regional(GLOBE - 287, np.outer(RATES, [2, 1]), 4), "model", "region")
    own = labelled(regional(world(1), [2.6, 0.8], 6), "region")
    observed = {"global record": world(1), "record of target": own}
    keys = {"target": change(regions), "more": {"record of target": regions}}
    training = case_with(monkeypatch, observed, **keys).training
    for method in (KCC(), Trajectory()):
        fit = method.fit(training)
        fit.forecast(training.pseudo_observations(0))
        left = weakref.ref(fit)
        del fit
        assert left() is None


def test_the_amounts_of_planted_shapes_are_found():
    shapes = np.stack([np.outer(COURSE, COURSE), random_walk(len(YEARS))])
    covariance = 0.09 * shapes[0] + 0.001 * shapes[1] + 0.01 * persistence(0.3, len(YEARS))
    models = np.random.default_rng(0).multivariate_normal(COURSE, covariance, 3000)
    found = fitted_amounts(models, np.full(3000, 1 / 3000), shapes)
    assert found == pytest.approx([0.09, 0.001], rel=0.3)


def test_the_noise_of_kcc_is_that_of_planted_series():
    covariance = 0.03 * persistence(0.2, 150) + 0.01 * persistence(0.85, 150)
    series = np.random.default_rng(0).multivariate_normal(np.full(150, 7.0), covariance, 60)
    found = fitted_noise(series, np.arange(150), 150)
    first = found.of(found.shapes[:, 0, :4]).mean(axis=(0, 1))
    assert first[0] - first[1:] == pytest.approx(covariance[0, 0] - covariance[0, 1:4], rel=0.1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"record": (2005, 2020)}, "share 16 years of the record in 2005-2020, and at least 20"),
        ({"record": (1950, 2060)}, "the target lies within the record, which ends in 2060"),
        ({"target": mean_of(GLOBE, PERIOD)}, "predicts a change from a `baseline`.*`predictors`"),
        ({"observed": 100 * world(1)}, "from one year to the next.*their true `units`"),
        ({"observed": labelled(COURSE / 2)}, "annual means that are not smoothed"),
        ({"observed": (1.1, 0.1)}, "Give a DataArray with a `year` dimension"),
        ({"methods": ["ols"]}, "these methods need `predictors`"),
        ({"record": {"forcing": "ssp999"}}, "no forcing for 'ssp999'"),
        ({"record": {"years": (1950, LAST), "regional": True}}, "`regional: true`, but no"),
    ],
)
def test_what_cannot_be_constrained_is_refused_with_the_remedy(changes, message):
    with pytest.raises(cw.ClimweighError, match=message):
        constrain(**{"observed": world(1)} | changes)


def change_to(period, **keys):
    return {"statistic": "mean", "period": period, "baseline": [1995, 2014]} | keys


REAL = {
    "ensembles": {
        "globe": {"collection": "cmip6-global", "scenario": "ssp245", "members": "first"},
        "europe": {"collection": "cmip6-europe", "scenario": "ssp245", "members": "first"},
        "other": {"collection": "cmip6-global", "scenario": "ssp585"},
    },
    "observations": {
        name: {"collection": name}
        for name in ("hadcrut5", "noaaglobaltemp", "berkeley", "hadcrut5-europe")
    },
    "diagnostics": {
        "warming": change_to([2081, 2100]),
        "europe": change_to([2081, 2100], regions=["EU"]),
        "trend": {"statistic": "trend", "period": [1981, 2024]},
        "early": {"statistic": "trend", "period": [1981, 2014]},
    },
}
PRODUCTS = ["hadcrut5", "noaaglobaltemp", "berkeley"]


def real(**keys):
    analysis = {"ensemble": "globe", "observations": PRODUCTS, "target": "warming"} | keys
    return cw.Study(REAL | {"analyses": {"one": analysis}})


def case_of(study):
    (variant,) = study.variants["one"]
    return build_case(variant.analysis, study.data(variant))


def test_real_answers_lie_near_those_of_an_independent_calculation(mirror):
    """With all members it gives 2.06 K, and 1.83, 2.03 and 1.86 K for three earlier ends."""
    study = real(record={"error": 0}, methods=["trajectory"])
    content = study.settings.model_dump(exclude_unset=True)
    content["ensembles"]["globe"]["members"] = "all"
    out = cw.Study(content).run()
    assert percentiles(out)[1] == pytest.approx(2.06, abs=0.06)
    earlier = [one.estimate.p50 for one in out.outcome.validation.what_ifs[:3]]
    assert earlier == pytest.approx([1.83, 2.03, 1.86], abs=0.06)
    assert any("already observed, up to 2024" in note for note in out.notes)


def test_a_pseudo_observation_holds_the_observed_years_alone(mirror):
    case = case_of(real(record=[1900, 2010]))
    for seen in case.training.pseudo_observations(0):
        assert [len(one.value) for one in seen.values()] == [111]
    errors = case.observation["global record"].errors
    assert errors.scale_sd == pytest.approx(0.1 / 1.645, rel=1e-3)
    assert errors.sd[0, [0, -1]] == pytest.approx([0.06, 0.02], abs=0.01)  # as HadCRUT5 states


def test_a_notebook_and_a_study_give_the_same_answer(mirror):
    models = cw.source(**REAL["ensembles"]["globe"])
    runs = {
        "warming": cw.diagnose(models, **REAL["diagnostics"]["warming"]),
        "global record": models,
    }
    observed = {"global record": [cw.source(collection=name) for name in PRODUCTS]}
    out = cw.constrain(
        runs, target="warming", observed=observed, methods="trajectory", detailed=False
    )
    case = case_of(real())
    found = Trajectory().fit(case.training).predict(case.observation)[0]
    assert percentiles(out) == pytest.approx(found.quantile([0.05, 0.5, 0.95]))


def test_skill_beyond_the_observed_is_empty_if_the_record_ends_with_the_baseline(mirror):
    late, early = (
        real(predictors=[one], methods=["ols"]).run().skill for one in ("trend", "early")
    )
    assert (late.crpss_beyond < late.crpss).all()
    assert early.crpss_beyond.isna().all()


def test_beside_predictors_the_record_is_read_if_it_is_asked_for(mirror):
    assert "trajectory" not in real(predictors=["trend"]).settings.analyses["one"].chosen()
    assert (
        "trajectory"
        in real(predictors=["trend"], record=[1850, 2024]).settings.analyses["one"].chosen()
    )
    out = real(predictors=["trend"], methods=["trajectory", "calibrated"]).run().outcome
    assert out.headlines[0].method == "calibrated"
    assert len(out.validation.what_ifs) == 5


def test_a_region_is_read_beside_the_globe_or_else_leads(mirror):
    keys = {"ensemble": "europe", "target": "europe"}
    both = real(**keys, observations=[*PRODUCTS, "hadcrut5-europe"], record={"source": "globe"})
    calendar = case_of(both).training.calendar
    spans = {name: calendar.years[seen[[0, -1]]].tolist() for name, seen in calendar.seen.items()}
    assert spans == {"global record": [1850, 2024], "record of europe": [1950, 2024]}
    alone = case_of(real(**keys, observations=["hadcrut5-europe"]))
    assert alone.training.calendar.lead == "record of europe"
    with pytest.raises(cw.ClimweighError, match=r"'europe' has none.*`record: .source: NAME"):
        case_of(real(**keys))
    with pytest.raises(cw.ClimweighError, match="'other', which follows ssp585"):
        real(**keys, record={"source": "other"})


def from_tables(folder, target, runs=GLOBE, units="K", **keys):
    """A study of a user's own tables, which are in K."""
    runs.to_dataframe("tas").dropna().reset_index().to_csv(folder / "runs.csv", index=False)
    world(1.1).sel(year=slice(LAST)).to_dataframe("tas").to_csv(folder / "record.csv")
    content = {
        "ensembles": {"runs": {"table": str(folder / "runs.csv"), "units": "K"}},
        "observations": {"record": {"path": str(folder / "record.csv"), "units": "K"}},
        "diagnostics": {"target": {"baseline": list(BASELINE), "units": units} | target},
    }
    analysis = {"ensemble": "runs", "observations": ["record"], "target": "target"}
    analysis |= {"methods": ["trajectory"]} | keys
    return cw.Study(content | {"analyses": {"one": analysis}})


def answer_of(study):
    case = case_of(study)
    return Trajectory().fit(case.training).predict(case.observation)[0].quantile([0.05, 0.5, 0.95])


def crossing(value):
    return {"statistic": "crossing", "above": value, "window": 11}


def test_a_crossing_in_fahrenheit_is_that_in_kelvin(tmp_path):
    expected = answer_of(from_tables(tmp_path, crossing(1)))
    found = answer_of(from_tables(tmp_path, crossing(1.8), units="degF"))
    assert found.tolist() == expected.tolist()


def test_a_crossing_is_constrained_if_every_run_lacks_a_year(tmp_path):
    runs = GLOBE.copy()
    runs.values[np.arange(12), 2 + np.arange(12)] = np.nan
    expected = answer_of(from_tables(tmp_path, crossing(1)))
    found = answer_of(from_tables(tmp_path, crossing(1) | {"coverage": 0.9}, runs))
    assert found == pytest.approx(expected, abs=1)


def test_a_crossing_that_is_past_has_no_skill_beyond_the_observed(tmp_path):
    skill = from_tables(tmp_path, crossing(0.1)).run().skill.set_index("method")
    assert skill.crpss["trajectory"] == pytest.approx(1)
    assert skill.crpss_beyond["trajectory"] == 0


def test_products_that_share_no_year_are_refused():
    parts = [world(1).sel(year=slice(1980)), world(1).sel(year=slice(1990, LAST))]
    with pytest.raises(cw.ClimweighError, match="one ends in 1980, and another starts in 1990"):
        constrain({"global record": parts}, record={})


def beyond_by_hand(known, truth):
    """The CRPSS of equal votes against the known part plus equal votes for the rest."""

    def crps(sample, value):
        return np.abs(sample - value).mean() - np.abs(sample - sample[:, None]).mean() / 2

    others = np.arange(12) // 2 != np.arange(12)[:, None] // 2
    equal = sum(crps(truth[others[run]], truth[run]) for run in range(12))
    rest = truth - known
    return 1 - equal / sum(crps(rest[others[run]], rest[run]) for run in range(12))


@pytest.mark.parametrize(("first", "level"), [(1950, BASELINE), (2001, (2001, 2010))])
def test_skill_beyond_the_observed_knows_no_year_before_the_record(first, level):
    known = mean_of(GLOBE, (LAST - 9, LAST)) - mean_of(GLOBE, level)
    skill = constrain(world(1), record=(first, LAST)).skill.set_index("method")
    expected = beyond_by_hand(known.values, change(GLOBE).values)
    assert skill.crpss_beyond["equal"] == pytest.approx(expected)


def test_skill_beyond_the_observed_knows_no_year_after_a_regions_record():
    regions = labelled(regional(GLOBE - 287, np.tile([2, 0.8], (12, 1)), 4), "model", "region")
    own = labelled(regional(world(1), [2, 0.8], 6), "region").sel(year=slice(2005))
    unseen = (YEARS > 2005) & (YEARS <= LAST)
    spoiled = regions.copy(data=regions.values + unseen * RATES[:, None, None])
    first, second = (
        constrain(
            {"global record": world(1), "record of target": own},
            target=change(regions),
            more={"record of target": one},
        ).skill.set_index("method")
        for one in (regions, spoiled)
    )
    assert second.crpss_beyond["equal"] == pytest.approx(first.crpss_beyond["equal"])


@pytest.mark.parametrize("has_own_record", [False, True])
def test_the_forecast_from_what_is_observed_learns_no_pattern_from_the_withheld_family(
    monkeypatch, has_own_record
):
    found = []

    def kept(case, last):
        found.append(trials_beyond(case, last))
        return found[-1]

    monkeypatch.setattr("climweigh.constraint.cross_validate.trials_beyond", kept)
    regions = labelled(regional(GLOBE - 287, np.tile([2, 0.8], (12, 1)), 4), "model", "region")
    changed = regions.copy()
    changed[:2, :, YEARS > LAST] += 5
    own = labelled(regional(world(1), [2, 0.8], 6), "region").sel(year=slice(2005))
    records = {"record of target": own} if has_own_record else {}
    for one in (regions, changed):
        more = dict.fromkeys(records, one)
        constrain({"global record": world(1)} | records, target=change(one), more=more)
    before, after = (one.predicted for one in found)
    moved = np.abs(after - before) > 1e-9
    assert moved.sum() == 10  # all but the two models of the family that was changed
