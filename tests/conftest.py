"""Fixtures for all tests. Nothing here can reach a host other than loopback."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import settings

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

_NAMED = os.environ.get("CLIMWEIGH_MIRROR", "")
MIRROR = Path(_NAMED).resolve() if _NAMED and Path(_NAMED).is_dir() else None


@pytest.fixture(scope="session", autouse=True)
def _offline(tmp_path_factory):
    """Without a mirror, an empty folder stands in for the host. The user's cache is left alone."""
    with pytest.MonkeyPatch.context() as patch:
        empty = tmp_path_factory.mktemp("no-mirror")
        patch.setenv("CLIMWEIGH_MIRROR", str(MIRROR or empty))
        patch.setenv("CLIMWEIGH_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def mirror():
    """The folder of real data."""
    if MIRROR is None:
        pytest.skip("needs real data: set CLIMWEIGH_MIRROR to a mirror folder")
    return MIRROR


@pytest.fixture(scope="session")
def reference(mirror):
    """Reads a table of values that were computed independently from the real data."""
    return lambda name: pd.read_csv(Path(__file__).parent / "reference" / name)


@dataclass
class Project:
    """A user's folder, in which the real command runs."""

    folder: Path

    def write(self, content, name="study.yaml"):
        (self.folder / name).write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")

    def climweigh(self, *arguments, status=0):
        command = [sys.executable, "-m", "climweigh.cli", *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def table(self, name, study="study"):
        path = self.folder / "results" / study / f"{name}.csv"
        return pd.read_csv(path, dtype={"variant": str}).fillna({"variant": ""})


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Makes a folder that several tests can share, with a space in its path."""
    return lambda: Project(tmp_path_factory.mktemp("a project"))
