"""Whatever goes wrong, `climweigh run` again gives the tables of an undisturbed run."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

pytestmark = pytest.mark.integration

COMMAND = [sys.executable, "-m", "climweigh.cli", "run", "study.yaml"]


def start(project, *options, **popen):
    return subprocess.Popen(
        [*COMMAND, *options],
        cwd=project.folder,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **popen,
    )


def wait_for_job(run, rule):
    """The process of a job of this rule, once it has begun to write."""
    while run.poll() is None:
        for child in psutil.Process(run.pid).children(recursive=True):
            try:
                work = Path(child.cwd(), "results/study/work", rule)
            except psutil.Error:
                continue
            if any(work.glob(f".*.{child.pid}.partial")):
                return child
        time.sleep(0.01)
    pytest.fail(f"no {rule} job ran")


def command_of(run, rule):
    """The process that Snakemake started for the job, and for which a fork does the work."""
    every = psutil.Process(run.pid).children(recursive=True)
    return next(one for one in every if one.status() != "zombie" and rule in one.cmdline())


@pytest.fixture
def outdated(copy):
    """A finished project in which one analysis must be computed again."""
    shutil.rmtree(copy.folder / "results/study/work/fit_constraints/first")
    return copy


def test_one_core_and_no_job_server_give_the_same_tables(copy, finished, tables, monkeypatch):
    shutil.rmtree(copy.folder / "results")
    (deep := copy.folder / ("too long for the path of a socket " * 4)).mkdir()
    monkeypatch.setenv("TMPDIR", str(deep))
    copy.climweigh("run", "study.yaml", "-c1")
    assert tables(copy) == tables(finished)


def test_a_killed_job(outdated, finished, tables):
    with start(outdated) as run:
        wait_for_job(run, "fit_constraints").kill()
        assert "fit_constraints" in run.communicate()[1]
    results = outdated.folder / "results" / "study"
    assert run.returncode
    assert not (results / "estimates.csv").exists()  # no old result passes as new
    assert (results / "previous" / "estimates.csv").read_bytes() == tables(finished)["estimates"]
    outdated.climweigh("run", "study.yaml")
    assert tables(outdated) == tables(finished)
    assert not [*results.rglob("*.partial"), *results.glob("previous")]


def test_a_job_ends_when_its_command_is_killed(outdated):
    with start(outdated) as run:
        job = wait_for_job(run, "fit_constraints")
        job.suspend()
        command = command_of(run, "fit_constraints")
        command.kill()
        command.wait(10)
        job.resume()
        run.communicate()
    assert run.returncode
    assert not job.is_running()
    assert not (outdated.folder / "results/study/work/fit_constraints/first").exists()


def test_a_killed_workflow_and_a_second_run_while_it_lived(outdated, finished, tables):
    with start(outdated) as run:
        wait_for_job(run, "fit_constraints")
        os.killpg(run.pid, signal.SIGSTOP)
        assert "Another run" in outdated.climweigh("run", "study.yaml", status=1).stderr
        os.killpg(run.pid, signal.SIGKILL)
    outdated.climweigh("run", "study.yaml")
    assert tables(outdated) == tables(finished)


def test_a_first_run_keeps_a_second_out(copy):
    shutil.rmtree(copy.folder / "results")
    with start(copy) as run:
        wait_for_job(run, "diagnose")
        os.killpg(run.pid, signal.SIGSTOP)
        try:
            assert "Another run" in copy.climweigh("run", "study.yaml", status=1).stderr
        finally:
            os.killpg(run.pid, signal.SIGKILL)


def test_a_job_that_outlives_its_workflow_cannot_overwrite_newer_results(outdated, study):
    with start(outdated) as run:
        orphan = wait_for_job(run, "fit_constraints")
        orphan.suspend()
        others = set(psutil.Process(run.pid).children(recursive=True))
        for process in [*others - {orphan, command_of(run, "fit_constraints")}, run]:
            process.kill()
    changed = study()
    changed["analyses"]["first"]["observed"]["x"]["value"] = 50.0
    outdated.write(changed)
    with start(outdated) as again:
        assert "Waiting for the jobs" in again.stderr.readline()
        orphan.resume()
        again.communicate()
    assert again.returncode == 0
    assert (
        outdated.table("estimates").query("analysis == 'first' and method == 'ols'").p50.item() > 9
    )


def test_a_full_disk(outdated, finished, tables):
    room = (finished.folder / "results/study/report.html").stat().st_size - 2000

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    with start(outdated, preexec_fn=no_room) as run:
        message = run.communicate()[1]
    assert run.returncode
    assert "Is the disk full?" in message
    assert "Traceback" not in message
    outdated.climweigh("run", "study.yaml")
    assert tables(outdated) == tables(finished)


def test_a_refusal_inside_a_job_is_the_one_message_on_the_terminal(copy, study):
    few = study()
    few["ensembles"]["runs"]["models"] = ["M0", "M1"]
    copy.write(few)
    said = copy.climweigh("run", "study.yaml", status=1).stderr
    assert said.count("climweigh: ") == 1
    assert "has 2 usable model(s), and a constraint needs at least 3" in said
    assert "Error" not in said


def test_two_studies_share_a_cache_in_which_a_file_is_corrupt(project, mirror, monkeypatch, tables):
    monkeypatch.setenv("CLIMWEIGH_CACHE", str(project.folder / "cache"))
    content = {
        "ensembles": {"cmip5": {"collection": "cmip5-global"}},
        "diagnostics": {
            "trend": {"statistic": "trend", "period": [1971, 2005]},
            "ecs": {"statistic": "ecs"},
        },
        "analyses": {
            "a": {"ensemble": "cmip5", "predictors": "trend", "target": "ecs", "methods": "equal"}
        },
        "figures": {"dpi": 50},
    }
    for name in ("study", "other"):
        project.write(content, f"{name}.yaml")
    project.climweigh("run", "study.yaml", "fetch")
    assert not (project.folder / "results/study/work/diagnose").exists()
    cached = next((project.folder / "cache").rglob("cmip5.RData"))
    whole = cached.read_bytes()
    cached.write_bytes(whole[:1000])
    with start(project, "-c1") as run:
        project.climweigh("run", "other.yaml", "-c1")
        run.communicate()
    assert run.returncode == 0
    assert tables(project) == tables(project, "other")
    assert set(project.table("estimates").n_models) == {25}
    assert cached.read_bytes() == whole
