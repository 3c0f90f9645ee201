import re
import shutil
import subprocess
import sys

import numpy as np
import pytest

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
            "figures": {"dpi": 50},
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
    """The jobs that a dry run would start, as `rule/name`, apart from the three that gather."""

    def jobs(project):
        done = project.climweigh("run", "study.yaml", "-n")
        said = done.stdout + done.stderr
        found = set(re.findall(r"output: results/study/work/(\S+)/job.digest", said))
        return found - {"plot/all-analyses", "tabulate/all", "report/all"}

    return jobs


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
