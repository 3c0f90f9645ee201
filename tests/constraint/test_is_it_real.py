"""Significance, influence, generations, the hindcast and the search among variants."""

import numpy as np
import pytest
from scipy import stats

import climweigh as cw
from climweigh.core.errors import ClimweighError
from climweigh.report.verdicts import trust, verdict


def of_table(rows, **more):
    analysis = {"ensemble": "runs", "predictors": "x", "target": "y", "methods": ["calibrated"]}
    return {"ensembles": {"runs": {"table": rows}}, "analyses": {"a": analysis | more}}


def evidence(result, method=None):
    return {
        one.quantity: one.value for one in result.outcome.evidence if method in (None, one.method)
    }


def test_copies_of_a_few_families_are_not_significant():
    x, y = [0, 1, 2, 3, 4], [0, 2, 1, 4, 2]
    rows = [
        {"model": f"m{i}x{copy + 3}", "family": f"f{i}", "x": x[i] + copy / 100, "y": y[i]}
        for i in range(5)
        for copy in range(-3, 4)
    ]
    result = cw.Study(of_table(rows)).run()
    found = evidence(result)
    assert found["p(x)"] < 0.001
    across = found["r(x) across families"], found["p(x) across families"]
    assert across == pytest.approx(tuple(stats.pearsonr(x, y)))
    assert any("significant" in one.text for one in result.chapter.notes if one.level == "warning")


@pytest.mark.parametrize(("families", "words"), [(4, "no demonstrable skill"), (6, "skilful")])
def test_a_few_families_cannot_demonstrate_skill(families, words):
    rows = [
        {"model": f"m{i}", "family": f"f{i % families}", "x": i, "y": i + np.sin(i).item()}
        for i in range(24)
    ]
    skill = cw.Study(of_table(rows)).run().outcome.validation.skill["calibrated"]
    assert skill.crpss_p05 > 0.5
    assert verdict(skill).startswith(words)


def test_the_outlier_that_makes_a_correlation_is_named():
    x, y = np.random.default_rng(0).normal(size=(2, 12)).tolist()
    rows = [{"model": f"m{i}", "x": x[i], "y": y[i]} for i in range(12)]
    rows.append({"model": "far", "x": 20, "y": 20})
    observed = {"x": {"value": 5, "sd": 0.1}}
    found = evidence(cw.Study(of_table(rows, observed=observed)).run())
    assert found["r(x) without far"] == pytest.approx(stats.pearsonr(x, y).statistic)
    (rest,) = cw.Study(of_table(rows[:-1], observed=observed)).run().outcome.headlines
    assert found["median without far"] == pytest.approx(rest.p50)


@pytest.mark.parametrize("slope", [1, -1])
def test_a_relationship_that_reverses_fails_in_the_other_generation(slope):
    x, noise = np.random.default_rng(0).normal(size=(2, 24)).tolist()
    rows = [
        {
            "model": f"m{i}",
            "generation": "new" if i % 2 else "old",
            "x": x[i],
            "y": x[i] * (slope if i % 2 else 1) + 0.1 * noise[i],
        }
        for i in range(24)
    ]
    result = cw.Study(of_table(rows)).run()
    found = evidence(result, method="calibrated")
    for direction in ("trained on old and tested on new", "trained on new and tested on old"):
        assert slope * found[f"crpss, {direction}"] > 0.7
    notes = " ".join(
        note.text for note in trust(result.outcome.validation, "calibrated", "calibrated")
    )
    assert ("no demonstrable skill when trained on" in notes) == (slope < 0)


def test_the_best_of_independent_variants_pays_for_the_search():
    y, *noise = np.random.default_rng(0).normal(size=(9, 12))
    noise[7] += 0.9 * y
    rows = [
        {"model": f"m{i}", "y": y[i], **{f"x{k}": x[i] for k, x in enumerate(noise)}}
        for i in range(12)
    ]
    vary = {"predictors": [f"x{k}" for k in range(1, len(noise))]}
    result = cw.Study(of_table(rows, predictors="x0", methods=["equal"], vary=vary)).run()
    alone = [stats.pearsonr(x, y).pvalue for x in noise]
    found = evidence(result)
    assert found[f"p of the best variant (predictors=x{np.argmin(alone)})"] == pytest.approx(
        min(alone)
    )
    searched = found["p of the best variant, allowing for the search"]
    assert searched == pytest.approx(1 - (1 - min(alone)) ** 8, abs=0.04)


def hindcasting(folder, later, early=(1961, 1990), last=2024):
    """Models that warm steadily, and a record that warms by 0.02 K a year until 1990."""
    years = np.arange(1961, 2025)
    runs = [f"m{i},{year},{287 + i / 300 * (year - 1990)}" for i in range(12) for year in years]
    (folder / "runs.csv").write_text("\n".join(["model,year,tas", *runs]))
    record = [f"{y},{(0.02 if y <= 1990 else later) * (y - 1990)}" for y in years if y <= last]
    (folder / "record.csv").write_text("\n".join(["year,tas", *record]))
    exact = {"early": {"sd": 0.005}}
    return {
        "ensembles": {"runs": {"table": folder / "runs.csv"}},
        "observations": {"record": {"path": folder / "record.csv"}},
        "diagnostics": {
            "early": {"statistic": "trend", "period": list(early)},
            "late": {"statistic": "mean", "period": [2015, 2024], "baseline": [1990, 1990]},
        },
        "analyses": {
            "a": {
                "ensemble": "runs",
                "observations": "record",
                "predictors": "early",
                "target": "late",
                "observed": exact,
                "methods": ["calibrated"],
                "hindcast": {"predictors": "early", "target": "late", "observed": exact},
            }
        },
    }


@pytest.mark.parametrize(("later", "outcome"), [(0.02, "held"), (0.03, "missed")])
def test_the_hindcast_sees_only_the_early_record(tmp_path, later, outcome):
    result = cw.Study(hindcasting(tmp_path, later)).run()
    assert evidence(result)["hindcast observed"] == pytest.approx(29.5 * later)
    median = evidence(result, method="calibrated")["hindcast p50"]
    assert median == pytest.approx(29.5 * 0.02, abs=0.002)
    *_, note = trust(result.outcome.validation, "calibrated", "calibrated")
    assert f"{outcome} the observed value" in note.text
    assert ("it beat equal weights" in note.text) == (note.level == "info") == (outcome == "held")


def test_a_hindcast_that_holds_without_skill_is_no_ground_for_trust(tmp_path):
    """With so large an error the prediction is the models' range, which holds the record."""
    study = hindcasting(tmp_path, 0.02)
    study["analyses"]["a"]["hindcast"]["observed"] = {"early": {"sd": 5}}
    result = cw.Study(study).run()
    *_, note = trust(result.outcome.validation, "calibrated", "calibrated")
    assert "held the observed value, but that is no ground for trust" in note.text
    assert note.level == "warning"
    ours, equal = (evidence(result, method) for method in ("calibrated", "equal"))
    gain = 1 - ours["hindcast CRPS"] / equal["hindcast CRPS"]
    assert ours["hindcast CRPSS"] == pytest.approx(gain)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"early": (1961, 2015)}, "uses data up to 2015, but its target 'late' starts in 2015"),
        ({"last": 2020}, "'record' cannot give 'late'.*ends in 2020"),
    ],
)
def test_a_hindcast_that_would_be_no_test_is_refused(tmp_path, change, message):
    with pytest.raises(ClimweighError, match=message):
        cw.Study(hindcasting(tmp_path, 0.02, **change)).run()
