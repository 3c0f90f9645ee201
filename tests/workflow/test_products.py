"""What other rules, stage targets and `snakemake --report` can ask for."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from climweigh.study.shipped import ROOT


def test_the_documented_rule_reads_a_diagnostic_and_the_weights(copy, finished, tables, snakemake):
    shutil.rmtree(copy.folder / "results")
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.S)
    for theirs, ours in {
        "cmip6/trend": "runs/x",
        '"knutti"': '"equal"',
        '"main"': '"first"',
    }.items():
        assert theirs in example
        example = example.replace(theirs, ours)
    (copy.folder / "Snakefile").write_text(example)
    snakemake(copy)
    table, runs = (pd.read_csv(copy.folder / name) for name in ("mine.csv", "runs.csv"))
    assert table.value.tolist() == runs.x.tolist()
    assert table.weight.tolist() == [1 / 8] * 8
    assert tables(copy) == tables(finished)


@pytest.mark.parametrize(
    ("target", "rules"),
    [
        ("diagnostics", {"diagnose"}),
        ("weights", {"diagnose", "weight_models"}),
        ("tables", {"fetch", "diagnose", "weight_models", "fit_constraints", "cross_validate"}),
    ],
)
def test_a_stage_target_stops_after_its_stage(copy, planned, target, rules):
    shutil.rmtree(copy.folder / "results")
    assert {job.split("/")[0] for job in planned(copy, target)} == rules


def test_snakemakes_report_holds_the_tables_and_the_figures_with_their_captions(copy):
    copy.climweigh("run", "study.yaml", "--report", "snakemake.html")
    page = (copy.folder / "snakemake.html").read_text(encoding="utf-8")
    figures = [path.name for path in copy.folder.glob("results/study/figures/*.png")]
    assert len(figures) > 4
    for words in [*figures, "estimates.csv", "Dots are medians", "Bayes factors"]:
        assert words in page


def test_fetch_is_all_that_needs_the_network(project, mirror, monkeypatch):
    """The outlines and the land mask are published files too."""
    times = pd.date_range("2000-01-01", periods=24, freq="MS") + pd.Timedelta(days=14)
    coords = {"time": times, "lat": np.arange(-85.0, 90, 10), "lon": np.arange(5.0, 360, 10)}
    field = xr.DataArray(np.full((24, 18, 36), 288.0), coords, attrs={"units": "K"})
    for model in "ABC":
        name = f"tas_Amon_{model}_historical_r1i1p1f1_gn_200001-200112.nc"
        (project.folder / "models").mkdir(exist_ok=True)
        (field + ord(model) - 65).assign_attrs(units="K").to_dataset(name="tas").to_netcdf(
            project.folder / "models" / name
        )
    mean = {"statistic": "mean", "period": [2000, 2001], "experiment": "historical"}
    content = {
        "ensembles": {"own": {"archive": "models"}},
        "diagnostics": {
            "spain": mean | {"regions": "Spain"},
            "land": mean | {"regions": "MED", "surface": "land"},
        },
        "analyses": {
            "a": {"ensemble": "own", "predictors": "spain", "target": "land", "methods": "equal"}
        },
    }
    project.write(content)
    monkeypatch.setenv("CLIMWEIGH_CACHE", str(project.folder / "cache"))
    project.climweigh("run", "study.yaml", "fetch")
    (project.folder / "nothing").mkdir()
    monkeypatch.setenv("CLIMWEIGH_MIRROR", str(project.folder / "nothing"))
    project.climweigh("run", "study.yaml", "diagnostics")
    land = xr.load_dataarray(project.folder / "results/study/diagnostics/own/land.nc")
    assert land.values.ravel() == pytest.approx([288, 289, 290])


def test_a_panel_of_the_paper_is_not_drawn_again_and_the_leading_figure_always_is(copy, study):
    figures = copy.folder / "results/study/figures"
    assert (figures / "first-constraint.png").exists()
    assert not (figures / "first-skill.png").exists()
    content = study() | {"lead": {"figure": "first-skill"}}
    panels = [{"analysis": "first", "figure": "constraint"}]
    content["figures"]["paper"] = {1: {"caption": "The line.", "panels": panels}}
    copy.write(content)
    copy.climweigh("run", "study.yaml")
    drawn = {path.stem for path in figures.glob("*.png")}
    assert {"figure-1", "first-skill", "second-constraint"} <= drawn
    assert "first-constraint" not in drawn
