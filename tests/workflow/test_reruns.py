"""A change reruns what depends on it, and nothing else."""

import os
import shutil
from pathlib import Path

import pytest

import climweigh
from climweigh.study.shipped import ROOT


def of(analysis, *rules):
    return {f"{rule}/{analysis}" for rule in rules}


def test_nothing_reruns_in_a_moved_folder_or_for_a_file_saved_again(copy, planned):
    (copy.folder / "runs.csv").touch()
    assert "Nothing to be done" in copy.climweigh("run", "study.yaml").stderr


def test_a_method_setting_reruns_its_analysis_even_without_snakemakes_records(copy, study, planned):
    shutil.rmtree(copy.folder / ".snakemake")
    changed = study()
    changed["analyses"]["first"]["methods"]["ols"]["errors"] = "gaussian"
    copy.write(changed)
    assert planned(copy) == of("first", "estimate", "cross_validate", "plot")


def test_a_change_is_seen_when_the_downloads_change_too(copy, study, planned):
    changed = study()
    changed["analyses"]["first"]["observed"]["x"]["value"] = 0.7
    changed["observations"] = {"record": {"collection": "hadcrut5"}}
    changed["analyses"]["second"]["observations"] = ["record"]
    copy.write(changed)
    assert planned(copy) == of("first", "estimate", "cross_validate", "plot") | {
        "fetch/all",
        *of("second", "diagnose", "estimate", "cross_validate", "plot"),
    }


def test_a_figure_setting_only_draws_again(copy, study, planned):
    copy.write(study() | {"figures": {"dpi": 60}})
    assert planned(copy) == {"plot/first", "plot/second"}


def test_a_title_only_rewrites_the_report(copy, study, planned):
    copy.write(study() | {"title": "Another title"})
    assert planned(copy) == set()
    copy.climweigh("run", "study.yaml")
    assert "<h1>Another title</h1>" in (copy.folder / "results/study/report.html").read_text()


def test_an_input_replaced_by_an_older_file_of_the_same_size_is_read_again(copy, planned):
    table = copy.folder / "runs.csv"
    table.write_text(table.read_text().replace("M0,0", "M0,9"))
    os.utime(table, (0, 0))
    assert {"diagnose/first", "estimate/first", "estimate/second"} <= planned(copy)


@pytest.mark.parametrize(
    ("file", "rules"),
    [
        ("figures/weights.py", ["plot"]),
        ("methods/ols.py", ["estimate", "cross_validate", "plot"]),
        ("sources/families.csv", ["diagnose", "estimate", "cross_validate", "plot"]),
    ],
)
def test_changed_code_or_packaged_data_reruns_its_users(copy, planned, monkeypatch, file, rules):
    checkout = copy.folder / "checkout"
    shutil.copytree(Path(climweigh.__file__).parent, checkout / "src" / "climweigh")
    shutil.copytree(ROOT / "workflow", checkout / "workflow")
    shutil.copy(ROOT / "Snakefile", checkout)
    with (checkout / "src" / "climweigh" / file).open("a") as changed:
        changed.write("\n")
    monkeypatch.setenv("PYTHONPATH", str(checkout / "src"))
    assert planned(copy) == of("first", *rules) | of("second", *rules)


def test_a_removed_analysis_leaves_nothing_behind(copy, study):
    fewer = study()
    del fewer["analyses"]["second"]
    copy.write(fewer)
    copy.climweigh("run", "study.yaml")
    assert set(copy.table("estimates").analysis) == {"first"}
    results = copy.folder / "results" / "study"
    assert not [*results.glob("figures/second*"), *results.glob("work/*/second")]
