import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from climweigh.steps.folder import ResultsFolder
from climweigh.steps.staleness import Checksums, outdated_jobs
from climweigh.steps.tasks import study_tasks
from climweigh.study.study import Study

GATHERING = {"export_diagnostics/all", "plot/all-analyses", "tabulate/all", "report/all"}
TABLES = ["estimates", "skill", "weights", "diagnostics", "evidence", "runs"]


@pytest.fixture(scope="session")
def study():
    """A small study of one table, with two analyses. Call it for a copy to change."""

    def content():
        def analysis(predictor):
            observed = {predictor: {"value": 0.5, "sd": 0.1}}
            methods = {"ols": {"errors": "student"}}
            shared = {"ensemble": "runs", "target": "y", "observed": observed, "methods": methods}
            return {**shared, "predictors": [predictor]}

        return {
            "ensembles": {"runs": {"table": "runs.csv"}},
            "analyses": {"first": analysis("x"), "second": analysis("z")},
            "figures": {"dpi": 50, "formats": "png"},
        }

    return content


@pytest.fixture(scope="session")
def finished(new_project, study):
    """The study, run once on two cores."""
    project = new_project()
    values = np.random.default_rng(0).normal(size=(8, 3))
    rows = [f"M{n},{x:.3f},{z:.3f},{x + z + e:.3f}\n" for n, (x, z, e) in enumerate(values)]
    (project.folder / "runs.csv").write_text("model,x,z,y\n" + "".join(rows))
    project.write(study())
    project.climweigh("run", "study.yaml", "-c2")
    return project


@pytest.fixture
def copy(finished, project):
    """A copy of the finished project, to disturb."""
    shutil.copytree(finished.folder, project.folder, dirs_exist_ok=True)
    return project


@pytest.fixture(scope="session")
def tables():
    """The bytes of a project's result tables."""
    return lambda project, study="study": {
        name: (project.folder / "results" / study / f"{name}.csv").read_bytes() for name in TABLES
    }


@pytest.fixture(scope="session")
def planned():
    """The jobs that a dry run would start, as `rule/batch`, apart from those that gather.

    The analysis `first` is in the batch `shared-1`, and `second` in `shared-2`.
    """

    def jobs(project, *options):
        done = project.climweigh("run", "study.yaml", "-n", *options)
        said = done.stdout + done.stderr
        return set(re.findall(r"output: results/study/work/(\S+)\.json", said)) - GATHERING

    return jobs


@pytest.fixture(scope="session")
def pending():
    """The tasks that a run would do, apart from those that gather. This starts no process."""

    def tasks(project):
        with chdir(project.folder):
            folder = ResultsFolder(Path("results/study"))
            every = study_tasks(Study.load("study.yaml"), folder.root)
            jobs = outdated_jobs(every, folder, Checksums(Path("no memory")))
        return {task for job in jobs.values() for task in job.pending} - GATHERING

    return tasks


@pytest.fixture(scope="session")
def snakemake():
    """Runs plain Snakemake in a project, and returns what it said."""

    def run(project, *options, status=0):
        command = [sys.executable, "-m", "snakemake", "-c2", *map(str, options)]
        done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def fitted(finished):
    """The least-squares line of the first analysis, at an observed value."""
    x, y = np.loadtxt(finished.folder / "runs.csv", delimiter=",", skiprows=1, usecols=(1, 3)).T
    return np.polynomial.Polynomial.fit(x, y, 1)
