"""A small archive study through a real Slurm. It needs root, and Debian's Slurm packages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from climweigh.study.shipped import ROOT

pytestmark = pytest.mark.integration
TABLES = ["estimates", "skill", "weights", "diagnostics", "evidence", "runs"]
STUDY = {
    "ensembles": {"models": {"archive": "archive", "scenario": "ssp585"}},
    "diagnostics": {
        "trend": {"statistic": "trend", "period": [1980, 2014], "lat": [0, 90]},
        "warming": {"statistic": "mean", "period": [2041, 2050], "baseline": [1995, 2014]},
    },
    "analyses": {
        "warming": {
            "ensemble": "models",
            "predictors": "trend",
            "target": "warming",
            "observed": {"trend": {"value": 0.3, "sd": 0.02}},
        }
    },
}


@pytest.fixture
def climweigh_with_executor(tmp_path_factory):
    """In an environment of its own: once installed, the executor looks for Slurm at every start."""
    if os.geteuid() or not shutil.which("slurmctld"):
        pytest.skip("needs root, slurmctld, slurmd, slurm-client, munge and iproute2")
    home = tmp_path_factory.mktemp("environment")
    subprocess.run([sys.executable, "-m", "venv", home], check=True)
    install = ["install", "--quiet", "--constraint", ROOT / "requirements.lock", f"{ROOT}[slurm]"]
    subprocess.run([home / "bin" / "python", "-m", "pip", *install], check=True)
    return home / "bin" / "climweigh"


def test_slurm_gives_the_tables_of_a_local_run(
    project, climweigh_with_executor, tmp_path_factory, monkeypatch
):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    from made_up_archive import write_run

    for model in range(5):
        years = {"historical": (1980, 2014), "ssp585": (2015, 2050)}
        write_run(project.folder / "archive", model, 1, (6, 12), years)
    for name in ("local", "cluster"):
        project.write(STUDY, f"{name}.yaml")
    project.climweigh("run", "local.yaml")
    state = tmp_path_factory.mktemp("slurm")
    slurm = ["unshare", "--net", "--mount", Path(__file__).with_name("with-slurm"), state]
    run = [climweigh_with_executor, "run", "cluster.yaml", "--profile=slurm"]
    run += ["--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"]
    subprocess.run([*slurm, *run], cwd=project.folder, check=True, timeout=900)
    # One job for each model, one for the diagnostics, and one for the analysis's four rules.
    assert (state / "jobs.txt").read_text().count("JobState=COMPLETED") == 7
    for table in TABLES:
        local, cluster = (
            project.folder / "results" / s / f"{table}.csv" for s in ("local", "cluster")
        )
        assert cluster.read_bytes() == local.read_bytes()
