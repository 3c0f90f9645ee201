"""A change reruns what depends on it, and nothing else."""

import os
import shutil
from pathlib import Path

import pytest

import climweigh
from climweigh.steps import fingerprint as fingerprints
from climweigh.steps.job import module_of

ANALYSIS = ["weight_models", "fit_constraints", "cross_validate", "plot"]
STEPS = ["synthesize", "reduce", "diagnose", *ANALYSIS]


def of(name, *rules):
    return {f"{rule}/{name}" for rule in rules}


def test_nothing_reruns_in_a_moved_folder_or_for_a_file_saved_again(copy):
    (copy.folder / "runs.csv").touch()
    assert "Nothing to be done" in copy.climweigh("run", "study.yaml").stderr


def test_a_method_setting_reruns_its_analysis(copy, study, pending):
    changed = study()
    changed["analyses"]["first"]["methods"]["ols"]["errors"] = "gaussian"
    copy.write(changed)
    assert pending(copy) == of("first", *ANALYSIS)


def test_a_change_is_seen_when_the_downloads_change_too(copy, study, pending):
    changed = study()
    changed["analyses"]["first"]["observed"]["x"]["value"] = 0.7
    changed["observations"] = {"record": {"collection": "hadcrut5"}}
    changed["analyses"]["second"]["observations"] = ["record"]
    copy.write(changed)
    tasks = pending(copy)
    diagnosed = {task for task in tasks if task.startswith("diagnose/")}
    assert len(diagnosed) == 2  # the record's predictor and target, and nothing of the table
    assert tasks - diagnosed == {"fetch/all"} | of("first", *ANALYSIS) | of("second", *ANALYSIS)


def test_a_figure_setting_only_draws_again(copy, study, pending):
    copy.write(study() | {"figures": {"dpi": 60}})
    assert pending(copy) == {"plot/first", "plot/second"}


def test_words_and_published_values_compute_nothing(copy, study, planned, pending):
    content, paper = study() | {"title": "Another title"}, {"source": "A", "values": {"p50": 1.0}}
    content["analyses"]["first"] |= {"title": "One", "description": "Why.", "published": [paper]}
    copy.write(content)
    assert planned(copy) == set()
    copy.climweigh("run", "study.yaml")
    assert "<h1>Another title</h1>" in (copy.folder / "results/study/report.html").read_text()
    assert copy.table("published").published.tolist() == [1.0]
    paper["label"] = "A paper"  # so that it is drawn
    copy.write(content)
    assert pending(copy) == {"plot/first"}


def test_a_shared_job_computes_only_the_analyses_that_changed(copy, study, planned, fitted):
    content = study()
    observed = {"observed": {"x": {"value": 3.0, "sd": 0.1}}}
    content["analyses"]["third"] = content["analyses"]["first"] | observed
    copy.write(content)
    assert planned(copy) == of("shared-1", *ANALYSIS)
    products = [copy.folder / f"results/study/work/{rule}/first/product.npz" for rule in ANALYSIS]
    before = [path.stat().st_ctime_ns for path in products]
    copy.climweigh("run", "study.yaml")
    assert [path.stat().st_ctime_ns for path in products] == before
    medians = copy.table("estimates").query("method == 'ols'").set_index("analysis").p50
    assert medians[["first", "third"]].tolist() == pytest.approx(fitted([0.5, 3.0]), abs=0.01)
    assert "Nothing to be done" in copy.climweigh("run", "study.yaml").stderr


def test_an_analysis_that_moves_to_another_job_is_not_computed_again(copy, study, pending):
    copy.write(study() | {"analyses": dict(reversed(study()["analyses"].items()))})
    assert pending(copy) == set()


def test_an_input_replaced_by_an_older_file_of_the_same_size_is_read_again(copy, planned):
    table = copy.folder / "runs.csv"
    table.write_text(table.read_text().replace("M0,0", "M0,9"))
    os.utime(table, (0, 0))
    assert {"diagnose/shared-1", *of("shared-1", *ANALYSIS), "plot/shared-2"} <= planned(copy)


@pytest.fixture
def code(tmp_path_factory, monkeypatch):
    """A copy of the package to edit, and a function that gives each step's fingerprint of it."""
    source = tmp_path_factory.mktemp("source")
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(climweigh.__file__).parent, source / "climweigh", ignore=ignore)
    monkeypatch.setattr(fingerprints, "SOURCE", source)

    def forget():
        fingerprints.fingerprint.cache_clear()
        fingerprints._read.cache_clear()

    def of_steps():
        forget()
        return {step: fingerprints.fingerprint(module_of(step)) for step in STEPS}

    yield source / "climweigh", of_steps
    forget()


def differing(before, after):
    return {step for step in before if before[step] != after[step]}


@pytest.mark.parametrize(
    ("file", "first"),
    [
        ("figures/weights.py", "plot"),
        ("methods/ols.py", "weight_models"),
        ("diagnostics/statistics.py", "diagnose"),
        ("diagnostics/settings.py", "diagnose"),
    ],
)
def test_changed_code_reruns_its_first_user_and_no_step_before_it(code, file, first):
    package, of_steps = code
    before = of_steps()
    with (package / file).open("a") as changed:
        changed.write("\n")
    assert min(differing(before, of_steps()), key=STEPS.index) == first


def test_changed_packaged_data_reruns_its_users(copy, code, pending):
    package, of_steps = code
    of_steps()
    assert pending(copy) == set()
    with (package / "sources/families.csv").open("a") as changed:
        changed.write("\n")
    of_steps()
    assert {task.split("/")[0] for task in pending(copy)} >= {"diagnose", *ANALYSIS}


@pytest.mark.parametrize("library", ["matplotlib", "cftime", "h5py"])
def test_a_library_counts_for_the_steps_that_use_it(code, monkeypatch, library):
    _, of_steps = code
    before, upgraded = of_steps(), fingerprints.library_versions() | {library: "1000"}
    monkeypatch.setattr(fingerprints, "library_versions", lambda: upgraded)
    rerun = differing(before, of_steps())
    assert rerun == {"plot"} if library == "matplotlib" else "reduce" in rerun
