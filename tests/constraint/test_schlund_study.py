"""The study `schlund2020`, beside an independent calculation from the same tables."""

import pandas as pd
import pytest
import yaml

import climweigh as cw
from climweigh.report.constraint import narrate
from climweigh.report.wording import Section
from climweigh.study.shipped import find_study

SUMMARY = ["mean", "p05", "p17", "p83", "p95"]
LABELS = ["BRA", "COX", "LIP", "SHD", "SHL", "SHS", "SU", "TIH", "TII", "VOL", "ZHA"]


def settings():
    return yaml.safe_load(find_study("schlund2020").read_text(encoding="utf-8"))


def value(collection, variable):
    return cw.diagnose(cw.source(collection=collection), statistic="value", variable=variable)


def by_variant(table, main):
    return table[table.method == "ols"].replace({"variant": {"": main}}).set_index("variant")


@pytest.fixture(scope="module")
def study(mirror):
    return cw.Study.load("schlund2020")


@pytest.mark.parametrize("phase", [5, 6])
def test_each_constraint_has_the_reference_values(study, reference, phase):
    expected = reference("schlund2020_constraints.csv").query("cmip == @phase").set_index("label")
    ours = by_variant(study.run(f"cmip{phase}").estimates, "SHL")
    assert sorted(ours.index) == list(expected.index) == LABELS
    assert ours.n_models.to_dict() == expected.n.to_dict()
    assert ours.loc[LABELS, SUMMARY].values == pytest.approx(expected[SUMMARY].values, abs=0.02)


def test_the_studys_errors_are_those_of_the_collection(reference):
    expected = reference("schlund2020_constraints.csv").query("cmip == 5")
    stated = settings()["analyses"]["together"]["observed"]
    for name, row in zip(expected.label.str.lower(), expected.itertuples(), strict=True):
        held = [value("ecs-constraints-observed", name + end).item() for end in ("", "_error")]
        assert held == pytest.approx([row.obs, row.obs_sd], rel=1e-4)
        assert stated[name]["sd"] == pytest.approx(row.obs_sd, rel=1e-3)


def test_cmip5_predicts_cmip6_as_in_the_reference(reference, tmp_path):
    """The reference takes the predictors as exact, and keeps a model's relatives in the fit."""
    content = settings()
    analysis = content["analyses"]["cmip5"] | {"validation": {"leave_out": "model"}}
    for changes in (analysis, *analysis["variants"].values()):
        changes["observed"] = {name: {"sd": 0} for name in changes["predictors"]}
    shared = {key: content[key] for key in ("ensembles", "observations", "diagnostics")}
    (path := tmp_path / "exact.yaml").write_text(
        yaml.safe_dump(shared | {"analyses": {"cmip5": analysis}})
    )
    result = cw.Study.load(str(path)).run("cmip5").result
    ours = {
        variant.label or "SHL": one.skill
        for variant in result.variants
        for one in variant.outcome.validation.transfers
        if (one.trained_on, one.skill.method) == ("CMIP5", "ols")
    }
    expected = reference("schlund2020_cmip5_predicts_cmip6.csv").set_index("label")
    for score, column in ("coverage90", "inside_90"), ("crps", "crps"):
        found = {label: getattr(skill, score) for label, skill in ours.items()}
        assert found == pytest.approx(expected[column].to_dict(), abs=0.002)
    told = (one for one in narrate(result.main, result) if isinstance(one, Section))
    (table,) = (one.table for one in told if one.title == "Each setting across generations")
    shown = {row["Variant"]: row["In 5–95%, CMIP5 to CMIP6"] for row in table}
    assert (len(shown), shown["BRA"], shown["ZHA"]) == (11, "51%", "76%")


def test_all_eleven_use_exactly_the_models_that_have_them(study):
    names = [label.lower() for label in LABELS]
    table = pd.concat(
        pd.DataFrame(
            {name: value(f"ecs-constraints-cmip{phase}", name).to_series() for name in names}
        )
        for phase in "56"
    )
    result = study.run("together", variants=False)
    runs = result.runs[result.runs.dataset != "observed"].set_index("model")
    assert len(runs) == 70
    assert set(runs.index[runs.status == "used"]) == set(table.dropna().index)
    assert runs.reason["BNU-ESM"] == "has no zha"


def test_the_models_are_those_of_the_papers_table_of_ecs(mirror):
    theirs = value("schlund2020", "ecs").to_series()
    ours = pd.concat(value(f"ecs-constraints-cmip{phase}", "ecs").to_series() for phase in "56")
    assert ours.to_dict() == pytest.approx(theirs.to_dict(), abs=0.0051)


def test_snow_albedo_has_the_reference_values_in_both_generations(study, reference):
    result, expected = study.run("snow-albedo"), reference("snow_albedo.csv").set_index("ensemble")
    ours = by_variant(result.estimates, "both").loc[expected.index]
    assert ours.n_models.tolist() == expected.n.tolist()
    assert ours[SUMMARY].values == pytest.approx(expected[SUMMARY].values, abs=0.002)
    r = result.evidence.query("quantity == 'r(seasonal)'").set_index("variant").value
    assert r[expected.index].tolist() == pytest.approx(expected.r.tolist(), abs=1e-5)
    models = result.runs[result.runs.dataset != "snow-observed"]
    assert not (models.family == models.model).any()  # every name is in the list of families
    assert not models.reason.any()
