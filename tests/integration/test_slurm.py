"""A regional study of an archive through a real Slurm. It needs root, and Debian's packages."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from climweigh.study.shipped import ROOT

pytestmark = pytest.mark.integration
TABLES = ["estimates", "skill", "weights", "diagnostics", "evidence", "runs"]
WORLD = {"seed": 1, "families": 3, "members": 1}
SUMMER = {"statistic": "mean", "season": "JJA", "period": [2041, 2060], "baseline": [1995, 2014]}
STUDY = {
    "ensembles": {"models": {"synthetic_archive": WORLD, "scenario": "ssp585"}},
    "observations": {"world": {"synthetic_archive": {"seed": 1, "real_world": 3.0}}},
    "diagnostics": {
        "warming": SUMMER | {"regions": ["MED"]},
        "by-region": SUMMER | {"regions": ["MED", "NEU"], "cells": True},
    },
    "analyses": {
        "warming": {
            "ensemble": "models",
            "observations": ["world"],
            "target": "warming",
            "also": ["by-region"],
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
    project, climweigh_with_executor, tmp_path_factory, mirror
):
    for name in ("local", "cluster"):
        project.write(STUDY, f"{name}.yaml")
    project.climweigh("run", "local.yaml")
    state = tmp_path_factory.mktemp("slurm")
    slurm = ["unshare", "--net", "--mount", Path(__file__).with_name("with-slurm"), state]
    run = [climweigh_with_executor, "run", "cluster.yaml", "--profile=slurm"]
    run += ["--slurm-init-seconds-before-status-checks=2", "--seconds-between-status-checks=2"]
    subprocess.run([*slurm, *run], cwd=project.folder, check=True, timeout=900)
    # Two jobs read the small models and the product, two diagnose, and one does the analysis.
    assert (state / "jobs.txt").read_text().count("JobState=COMPLETED") == 2 + 2 + 1
    assert "trajectory" in set(project.table("skill", "cluster").method)
    for table in [*TABLES, "projections"]:
        local, cluster = (
            project.folder / "results" / s / f"{table}.csv" for s in ("local", "cluster")
        )
        assert cluster.read_bytes() == local.read_bytes()
