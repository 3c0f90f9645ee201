"""What other rules, stage targets and `snakemake --report` can ask for."""

import re
import shutil

import pandas as pd
import pytest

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
    for words in [*figures, "estimates.csv", "with the headlines in bold", "Bayes factors"]:
        assert words in page
