"""Plain Snakemake runs the same workflow as the command."""

import shutil
import subprocess
import sys

from climweigh.study.shipped import ROOT, shipped_studies


def test_a_configfile_is_the_same_study_as_the_commands(copy, snakemake):
    said = snakemake(copy, "-s", ROOT / "Snakefile", "--configfile", "study.yaml")
    assert "Nothing to be done" in said


def test_without_a_study_it_is_the_demo(project, snakemake):
    assert "results/demo/report.html" in snakemake(project, "-s", ROOT / "Snakefile", "-n")


def test_init_lists_copies_and_never_overwrites(project):
    listed = project.climweigh("init").stdout
    assert [line.split()[0] for line in listed.splitlines()] == list(shipped_studies())
    project.climweigh("init", "demo")
    copied = project.folder / "demo.yaml"
    assert copied.read_bytes() == shipped_studies()["demo"].read_bytes()
    copied.write_text("my edits")
    assert "already here" in project.climweigh("init", "demo", status=1).stderr
    assert copied.read_text() == "my edits"


def test_check_lists_the_runs_and_writes_nothing(finished, project, study):
    table = (finished.folder / "runs.csv").read_text()
    (project.folder / "runs.csv").write_text(table + "Late,1,1,\n")
    project.write(study())
    said = project.climweigh("check", "study.yaml").stdout
    assert "runs: 8 used" in said
    assert "runs: 1 excluded: has no y\n    Late" in said
    assert not (project.folder / "results").exists()


def test_a_misspelt_study_or_key_is_one_line(project, study):
    said = project.climweigh("run", "cox2019", status=1).stderr
    assert (
        said == "climweigh: There is no file or shipped study 'cox2019'. Did you mean 'cox2018'?\n"
    )
    project.write({"analysis": {}})
    said = project.climweigh("run", "study.yaml", status=1).stderr
    assert said == "climweigh: study.yaml: unknown key 'analysis'. Did you mean 'analyses'?\n"


def test_a_script_beside_the_study_does_not_hide_a_library_from_the_jobs(copy, finished, tables):
    shutil.rmtree(copy.folder / "results")
    (copy.folder / "xarray.py").write_text("raise SystemExit('This is my own script.')")
    copy.climweigh("run", "study.yaml")
    assert tables(copy) == tables(finished)


def test_reading_a_study_imports_nothing_heavy():
    code = (
        "import sys; from climweigh.steps.workflow import *; "
        "[study_tasks(Study.load(name), Path()) "
        "for name in shipped_studies() if name != 'my-archive']; "
        "print(*{'xarray', 'pandas', 'matplotlib', 'scipy.special'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_job_uses_xarray_and_pint_without_importing_dask():
    code = (
        "import importlib.util, sys; assert importlib.util.find_spec('dask');"
        "from climweigh.steps import configure_process; configure_process();"
        "import pint, xarray; xarray.DataArray([1.0], {'x': [0]}).where(True).mean();"
        "assert 'dask' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
