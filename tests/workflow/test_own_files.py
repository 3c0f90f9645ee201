"""climweigh deletes and overwrites only what it wrote itself, for the same study."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from climweigh.cli import main
from climweigh.core.errors import ClimweighError
from climweigh.core.files import write_text
from climweigh.steps.folder import SHIPPED, ResultsFolder

pytestmark = pytest.mark.integration

MINE = [
    "notes.csv",
    "published.csv",
    "figures/mine.svg",
    "previous/estimates.csv",
    "logs/cluster/job.log",
    "logs/plot/second.log",
    "diagnostics/runs/mine.nc",
    "work/plot/mine.json",
    "work/fit_constraints/mine/data.nc",
    "work/fit_constraints/first/mine.nc",
    "work/fit_constraints/second/notes.txt",
]


def put(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"my {name}")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def holds_mine(folder, names):
    return all((folder / name).read_text() == f"my {name}" for name in names)


def test_the_users_files_survive_a_failure_and_a_rerun(copy, study, finished, tables):
    results = copy.folder / "results/study"
    edited = ["weights.csv", "figures/first-constraint.png", "figures/second-constraint.png"]
    assert all((results / name).exists() for name in edited)
    put(results, MINE + edited)
    said = copy.climweigh("run", "study.yaml").stderr
    assert "weights.csv changed after climweigh wrote it" in said
    assert holds_mine(results, MINE + edited)

    content = study()
    del content["analyses"]["second"]
    copy.write(content | {"ensembles": {"runs": {"table": "runs.csv", "models": ["M0", "M1"]}}})
    assert "weights.csv" in copy.climweigh("run", "study.yaml", status=1).stdout
    assert holds_mine(results, MINE)
    assert (results / "previous/estimates-2.csv").read_bytes() == tables(finished)["estimates"]

    copy.write(content)
    copy.climweigh("run", "study.yaml")
    assert holds_mine(results, MINE)
    assert contents(results / "kept") == {name: f"my {name}".encode() for name in edited}
    assert set(copy.table("weights").analysis) == {"first"}
    assert not [*results.glob("figures/second*"), *results.glob("*/*/shared-2*")]
    assert not (results / "work/plot/second").exists()
    assert list(contents(results / "previous")) == ["estimates.csv"]
    assert list(contents(results / "work/fit_constraints/second")) == ["notes.txt"]


def test_an_edited_table_survives_a_forced_run_without_handlers(copy, finished, tables):
    results = copy.folder / "results/study"
    put(results, ["weights.csv", "report.html"])
    copy.climweigh("run", "study.yaml", "--no-hooks", "--forcerun", "tabulate")
    assert contents(results / "kept") == {
        "weights.csv": b"my weights.csv",
        "report.html": b"my report.html",
    }
    assert tables(copy) == tables(finished)


def test_a_table_that_the_study_no_longer_has_goes(copy, study):
    content = study()
    content["analyses"]["first"]["published"] = [{"source": "A paper", "values": {"p50": 1.0}}]
    copy.write(content)
    copy.climweigh("run", "study.yaml")
    assert (copy.folder / "results/study/published.csv").exists()
    copy.write(study())
    copy.climweigh("run", "study.yaml")
    assert not list(copy.folder.rglob("published.csv"))


def test_a_study_cannot_read_the_table_that_it_writes(project, finished, study):
    (project.folder / "results/study").mkdir(parents=True)
    shutil.copy(finished.folder / "runs.csv", project.folder / "results/study")
    project.write(study() | {"ensembles": {"runs": {"table": "results/study/runs.csv"}}})
    assert "would also write it" in project.climweigh("run", "study.yaml", status=1).stderr


def write_as_the_first_release_did(results):
    """It had no list of its files, and each job left a `tables.json` in a folder of its own."""
    figure = {
        "name": "constraint",
        "caption": "Old.",
        "analysis": "gone",
        "stem": "gone-constraint",
    }
    jobs = {f"{rule}/first": {} for rule in ("diagnose", "estimate", "cross_validate", "plot")}
    jobs |= {"fetch/all": {}, "tabulate/all": {}, "report/all": {"figures": [figure]}}
    for job, tables in jobs.items():
        write_text(results / f"work/{job}/tables.json", json.dumps(tables))
        write_text(results / f"work/jobs/{job}.json", json.dumps({"step": job, "code": "0" * 12}))
        put(results, [f"work/{job}/.snakemake_timestamp", f"logs/{job}.log"])
    put(results, ["work/estimate/first/scatter.nc", "work/plot/first/constraint.png"])
    put(results, ["estimates.csv", "skill.csv", "report.html", "figures/gone-constraint.png"])
    write_text(results / "provenance.json", json.dumps({"format": 1, "settings": {"title": ""}}))
    write_text(
        results / "published.csv",
        "analysis,quantity,published,ours,tolerance,agrees,inputs,source\n"
        "gone,p50,2.8,2.76,0.1,True,,An old paper\n",
    )


def test_a_folder_of_the_first_release_reruns_and_loses_nothing(copy, finished, tables):
    results = copy.folder / "results/study"
    shutil.rmtree(results)
    write_as_the_first_release_did(results)
    put(results, ["figures/mine.svg", "work/estimate/first/mine.nc"])
    before = {n: c for n, c in contents(results).items() if not n.startswith("logs")}
    assert main(["index", str(results.parent)]) == 0
    page = (results.parent / "index.html").read_text()
    assert "gone-constraint.png" in page
    assert "An old paper" in page

    copy.climweigh("run", "study.yaml")
    after = contents(results)
    assert [n for n, c in before.items() if c not in (after.get(n), after.get(f"kept/{n}"))] == []
    assert holds_mine(results, ["figures/mine.svg"])
    outdated = {"figures/gone-constraint.png", "published.csv", "work/estimate/first/scatter.nc"}
    assert not outdated & set(after)
    assert tables(copy) == tables(finished)
    assert "Nothing to be done" in copy.climweigh("run", "study.yaml").stderr


def test_index_replaces_only_its_own_page(copy):
    results = copy.folder / "results"
    put(results, ["index.html", "mine/report.html"])
    for _ in range(2):
        assert main(["index", str(results)]) == 0
    assert "All studies" in (results / "index.html").read_text()
    assert contents(results / "kept") == {"index.html": b"my index.html"}


NAMES = st.sampled_from(["a.csv", "b.csv", "figures/a.png", "previous/a.csv", "kept/a.csv"])
OURS = st.sets(st.sampled_from(["a.csv", "b.csv", "figures/a.png"]))
ACTIONS = st.one_of(
    st.tuples(st.just("edit"), NAMES),
    st.tuples(st.sampled_from(["publish", "withdraw"]), OURS),
    st.tuples(st.just("sweep"), st.sampled_from([[], ["job"]])),
)


@given(st.lists(ACTIONS, max_size=12))
def test_in_any_order_of_events_the_users_files_stay_and_ours_can_all_be_removed(actions):
    with tempfile.TemporaryDirectory() as name:
        folder, users = ResultsFolder(Path(name, "results")), set()
        folder.root.mkdir()
        for number, (action, what) in enumerate(actions):
            if action == "edit":
                users.discard(contents(folder.root).get(what))
                (folder.root / what).parent.mkdir(exist_ok=True)
                (folder.root / what).write_text(f"user {number}")
                users.add(f"user {number}".encode())
            elif action == "publish":
                files = {one: Path(name, one.replace("/", "-")) for one in what}
                for path in files.values():
                    path.write_text(f"ours {number}")
                folder.publish("job", files)
                assert all((folder.root / one).read_text() == f"ours {number}" for one in what)
            elif action == "withdraw":
                folder.withdraw("job", what)
                assert not any((folder.root / one).exists() for one in what)
            else:
                folder.sweep(what)
        folder.sweep([])
        assert sorted(contents(folder.root).values()) == sorted(users)


@pytest.mark.parametrize("other", ["tropics/study.yaml", "study.yml"])
def test_another_study_with_the_same_stem_is_refused(copy, other):
    (copy.folder / "tropics").mkdir()
    shutil.copy(copy.folder / "runs.csv", copy.folder / "tropics")
    shutil.copy(copy.folder / "study.yaml", copy.folder / other)
    before = contents(copy.folder / "results")
    said = copy.climweigh("run", other, status=1).stderr
    assert f"results/study holds the results of study.yaml, which {other} would overwrite" in said
    assert contents(copy.folder / "results") == before


def test_a_renamed_study_takes_its_folder_along_by_the_remedy_given(copy):
    (copy.folder / "study.yaml").rename(copy.folder / "study.yml")
    said = copy.climweigh("run", "study.yml", status=1).stderr
    (copy.folder / said.split("delete ")[1].strip(".\n")).unlink()
    assert "tabulate" not in copy.climweigh("run", "study.yml").stderr
    shutil.copy(copy.folder / "study.yml", copy.folder / "study.yaml")
    assert "the results of study.yml" in copy.climweigh("run", "study.yaml", status=1).stderr


def names_of(files, results):
    return ResultsFolder(results).names_of(files)


def record_owner(results, names):
    write_text(ResultsFolder(results).owner_file, json.dumps(names))


def may_write(file, results):
    try:
        ResultsFolder(results).require_owner(names_of([Path(file)], results))
    except ClimweighError:
        return False
    return True


def test_the_copy_that_init_makes_succeeds_the_shipped_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    results = Path("results/demo")
    record_owner(results, [SHIPPED])
    assert may_write("demo.yaml", results)
    assert not may_write("elsewhere/demo.yaml", results)
    record_owner(results, names_of([Path("demo.yaml")], results))
    with pytest.raises(ClimweighError, match=r"of demo\.yaml, which the shipped study would"):
        ResultsFolder(results).require_owner([SHIPPED])


def test_a_study_outside_the_project_is_known_after_the_project_moves(tmp_path):
    study, results = tmp_path / "studies/study.yaml", tmp_path / "project/results/study"
    record_owner(results, names_of([study], results))
    (tmp_path / "old").mkdir()
    shutil.move(tmp_path / "project", tmp_path / "old")
    assert may_write(study, tmp_path / "old/project/results/study")
    assert not may_write(tmp_path / "study.yaml", tmp_path / "old/project/results/study")


def test_studies_that_reach_one_folder_by_different_names_are_told_apart(tmp_path):
    """As on a file system that ignores case, or where projects link to one scratch folder."""
    (tmp_path / "scratch").mkdir()
    for project in ("a", "b"):
        (tmp_path / project).mkdir()
        (tmp_path / project / "results").symlink_to(tmp_path / "scratch")
    results = tmp_path / "a/results/study"
    record_owner(results, names_of([tmp_path / "a/study.yaml"], results))
    assert may_write(tmp_path / "a/study.yaml", results)
    assert not may_write(tmp_path / "a/Study.yaml", results)
    assert not may_write(tmp_path / "b/study.yaml", tmp_path / "b/results/study")
