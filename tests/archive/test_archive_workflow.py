"""An archive in a study: the jobs, what they read, when they rerun, and `climweigh check`."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

from climweigh.cli import main
from climweigh.core.files import write_text
from climweigh.sources.archive import netcdf
from climweigh.steps import codec
from climweigh.steps.folder import ResultsFolder
from climweigh.steps.job import run as run_job
from climweigh.steps.staleness import Checksums, outdated_jobs
from climweigh.steps.tasks import study_tasks
from climweigh.study.study import Study

FOLDER = ResultsFolder(Path("results/study"))
WORK = FOLDER.root / "work"


def climate(rate):
    def values(t, lat, lon):
        noise = np.random.default_rng(int(1000 * rate)).normal(0, 0.1, np.broadcast(t, lat).shape)
        return 280 + 10 * rate * np.cos(np.radians(lat)) + rate * (t - 2000) / 10 + noise

    return values


@pytest.fixture
def study(cmip, write, project, monkeypatch):
    monkeypatch.chdir(project.folder)
    for number, model in enumerate("ABCD"):
        cmip(model, (2000, 2009), climate(0.2 + number / 10), attrs={"tracking_id": f"id-{model}"})
        for scenario in ("ssp126", "ssp585"):
            cmip(model, (2010, 2019), climate(0.2 + number / 10), experiment=scenario)
    cmip("E", (2000, 2009))
    write("obs.nc", lambda *at: np.where(at[1] > -60, climate(0.33)(*at), 1e20), months=120)
    past, grid = {"period": [2000, 2009]}, {"cells": True, "resolution": 30}
    return {
        "ensembles": {"cmip": {"archive": "archive", "scenario": "ssp585"}},
        "observations": {"obs": {"path": "obs.nc"}},
        "diagnostics": {
            "climate": {"statistic": "mean", **past, **grid},
            "trend": {"statistic": "trend", **past},
            "warming": {"statistic": "mean", "period": [2015, 2019], "baseline": [2000, 2004]},
            "map": {"statistic": "mean", "period": [2015, 2019], "season": "DJF", **grid},
        },
        "analyses": {
            "main": {
                "ensemble": "cmip",
                "observations": "obs",
                "predictors": ["climate", "trend"],
                "observed": {"trend": {"sd": 0.02}},
                "target": "warming",
                "also": "map",
                "methods": {"knutti": {"sigma_d": 0.5, "sigma_s": 0.5}},
                "vary": {"ensembles.cmip.scenario": ["ssp126"]},
            }
        },
        "figures": {"dpi": 50},
    }


@pytest.fixture
def plan(project):
    """Writes a study and its job files, and returns its tasks."""

    def make(content):
        project.write(content)
        tasks = study_tasks(Study.load("study.yaml"), FOLDER.root)
        for job, outdated in outdated_jobs(tasks, FOLDER, Checksums(Path("no memory"))).items():
            write_text(FOLDER.job_file(job), outdated.settings)
        return tasks

    return make


def arguments(job):
    files = [FOLDER.job_file(job), *WORK.glob("reduce/*.json"), WORK / f"{job}.json"]
    return [job.split("/")[0], *map(str, files)]


def run_jobs(tasks, *rules):
    for job in dict.fromkeys(task.job for task in tasks if task.rule in rules):
        run_job(*arguments(job))


def reduce_jobs(tasks):
    return {
        task.settings["model"]: json.loads(FOLDER.job_file(task.job).read_text())[task.key][
            "digest"
        ]
        for task in tasks
        if task.rule == "reduce"
    }


def changed(before, after):
    return {model for model in after if before.get(model) != after[model]}


def test_each_step_of_each_file_is_read_once(study, plan, monkeypatch):
    counts, read_steps = Counter(), netcdf.read_steps

    def counting(path, name, picks, wanted, prepare):
        counts.update((path, step) for step in wanted)
        return read_steps(path, name, picks, wanted, prepare)

    monkeypatch.setattr(netcdf, "read_steps", counting)
    run_jobs(plan(study), "reduce")
    assert len(counts) == (4 * 3 + 1) * 120
    assert set(counts.values()) == {1}


def test_jobs_give_what_the_library_gives(study, plan, monkeypatch):
    monkeypatch.setattr("climweigh.steps.reduce.PENDING", 1)
    tasks, library = plan(study), Study.load("study.yaml")
    main = library.variants["main"][0]
    expected = library.data(main).found
    monkeypatch.setattr("climweigh.sources.archive.ensembles.BATCH", 1)
    run_jobs(tasks, "reduce", "diagnose")
    assert len(expected) == 8
    for use, diagnostic in expected.items():
        saved = codec.load(WORK / "diagnose" / main.reads[use].key / "product.npz")
        xr.testing.assert_allclose(saved.value, diagnostic.value)
    (stored,) = codec.load(next(WORK.glob("reduce/a-*/*-0000.npz")))
    assert stored.labels["model"] == "A"


def test_only_the_model_that_changed_is_reduced_again(study, plan, cmip):
    first = reduce_jobs(plan(study))
    assert set(first) == {*"ABCDE", "obs"}
    study["analyses"]["main"]["methods"]["knutti"]["sigma_d"] = 0.9
    study["ensembles"]["cmip"] |= {"families": {"A": "B"}, "exclude": ["E"]}
    study["figures"]["dpi"] = 60
    cmip("A", variable="pr")
    assert changed(first, reduce_jobs(plan(study))) == set()
    cmip("F")
    cmip("C", (1990, 1999))
    cmip("B", (2000, 2009), climate(0.9), attrs={"tracking_id": "id-B"})
    os.utime(next(Path("archive").glob("tas_Amon_D_historical*")), (1, 1))
    assert changed(first, reduce_jobs(plan(study))) == {"B", "C", "F"}


def replace_unnoticeably(path):
    """Change one byte near the end of a file, and keep its size and date."""
    before, content = path.stat(), bytearray(path.read_bytes())
    content[-100] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize("large", [False, True])
def test_a_file_replaced_with_the_same_size_and_date_is_read_again(study, plan, monkeypatch, large):
    if large:  # such files must not be read for a checksum
        monkeypatch.setattr("climweigh.steps.tasks.SMALL_MODEL", 0)
        monkeypatch.setattr("climweigh.steps.tasks.SMALL_PRODUCT", 0)
        monkeypatch.delattr("climweigh.steps.staleness.sha256")
    first = reduce_jobs(plan(study))
    assert changed(first, reduce_jobs(plan(study))) == set()
    replace_unnoticeably(Path("obs.nc"))
    replace_unnoticeably(next(Path("archive").glob("tas_Amon_B_ssp585*")))
    assert changed(first, reduce_jobs(plan(study))) == {"obs", "B"}


def test_a_replaced_file_of_areas_is_read_again(study, plan):
    shutil.copy("obs.nc", "areas.nc")
    study["observations"]["obs"]["areas"] = "areas.nc"
    first = reduce_jobs(plan(study))
    replace_unnoticeably(Path("areas.nc"))
    assert changed(first, reduce_jobs(plan(study))) == {"obs"}


def test_a_file_that_changes_while_the_study_runs_leaves_no_result(study, plan, cmip):
    made = plan(study)
    os.utime(cmip("A", (2000, 2009), climate(0.9)), (1000, 1000))
    with pytest.raises(SystemExit, match=r"tas_Amon_A_historical\S+ changed while the study ran"):
        run_jobs(made, "reduce")
    assert not list(WORK.glob("reduce/a-*"))


def test_a_model_is_reduced_without_xarray_or_pandas(study, plan):
    job = next(task.job for task in plan(study) if task.rule == "reduce")
    command = [sys.executable, "-X", "importtime", "-m", "climweigh.steps", *arguments(job)]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "netCDF4" in imported
    assert not {"xarray", "pandas", "scipy"} & set(imported)


def test_a_job_reads_files_that_hdf5_cannot_lock(study, plan, cmip, monkeypatch):
    monkeypatch.delenv("HDF5_USE_FILE_LOCKING", raising=False)
    path = cmip("A", (2000, 2009), climate(0.9))
    task = next(task for task in plan(study) if task.settings.get("model") == "A")
    with path.open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        subprocess.run([sys.executable, "-m", "climweigh.steps", *arguments(task.job)], check=True)
    runs = [run for saved in (WORK / task.key).glob("*-0000.npz") for run in codec.load(saved)]
    assert runs
    assert not any(run.labels["fault"] or run.spoiled for run in runs)


def test_each_synthetic_world_is_written_once_and_read_by_jobs_that_wait_for_it(study, plan):
    world = {"synthetic_archive": {"seed": 1, "families": 3}, "scenario": "ssp245"}
    study["ensembles"]["cmip"] = world
    vary = {"ensembles.cmip.scenario": ["ssp585"], "ensembles.cmip.members": ["first"]}
    study["analyses"]["main"]["vary"] = vary
    tasks = plan(study)
    writers = [task for task in tasks if task.rule == "synthesize"]
    assert [task.settings["scenarios"] for task in writers] == [["ssp245"], ["ssp585"]]
    assert writers[0].name == "cmip" != writers[1].name
    readers = [task for task in tasks if task.rule == "reduce" and task.settings["model"] != "obs"]
    assert len(readers) == 2 * len({task.settings["model"] for task in readers}) >= 6
    for task in readers:
        (writer,) = task.needs
        assert all(
            Path(path).is_relative_to(WORK / writer.key) for path, *_ in task.settings["files"]
        )


def test_check_reads_only_two_months_of_a_run(study, project, cmip, monkeypatch, capsys):
    cmip("F")
    cmip("F", (2010, 2017), experiment="ssp585")
    cmip("G", (2000, 2009), lambda t, lat, lon: np.where(lat > 30, 288, 1e20))
    cmip("G", (2010, 2019), lambda t, lat, lon: np.where(lat > 30, 288, 1e20), experiment="ssp585")
    read_steps = netcdf.read_steps

    def at_most_two(path, name, picks, wanted, prepare):
        assert len(wanted) <= 2
        return read_steps(path, name, picks, wanted, prepare)

    monkeypatch.setattr(netcdf, "read_steps", at_most_two)
    project.write(study)
    assert main(["check", "study.yaml"]) == 0
    out = capsys.readouterr().out
    assert "cmip: 4 used" in out
    assert "has values for 25% of the globe" in out
    assert "no ssp585 run of this member\n    E r1i1p1f1" in out
    assert "3 of 5 years for 2015-2019" in out
    study["ensembles"]["cmip"]["models"] = [*"ABCF"]
    project.write(study)
    assert main(["check", "study.yaml"]) == 1
    assert "names F, but it cannot be used" in capsys.readouterr().err


def test_a_study_runs_and_records_its_files(study, project):
    project.write(study)
    project.climweigh("run", "study.yaml", "-c2")
    runs = project.table("runs").query("variant == '' and dataset == 'cmip'")
    assert runs.status.tolist() == ["used"] * 4 + ["excluded"]
    weights = project.table("weights").query("variant == '' and method == 'knutti'")
    assert weights.model[weights.weight.idxmax()] == "B"
    provenance = json.loads((project.folder / "results/study/provenance.json").read_text())
    first = provenance["archive_inputs"][
        "archive/tas_Amon_A_historical_r1i1p1f1_gn_200001-200912.nc"
    ]
    assert first["tracking_id"] == "id-A"
    field = xr.load_dataset(project.folder / "results/study/fields/main-map.nc")
    runs = xr.load_dataset(project.folder / "results/study/diagnostics/cmip/map.nc")
    assert runs.fault.values.astype(bool).tolist() == [False] * 4 + [True]
    np.testing.assert_allclose(
        field.expected.sel({"method": "equal"}), runs.value.mean("run"), rtol=1e-6
    )
    assert field.expected.units == runs.value.units == "K"
    series = xr.load_dataset(project.folder / "results/study/series/main-warming.nc")
    assert {"method", "level", "year"} == set(series.quantiles.dims)
