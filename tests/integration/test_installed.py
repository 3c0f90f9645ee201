"""Installed in a clean environment outside the checkout, the command runs the demo."""

import os
import subprocess
import sys

import pandas as pd
import pytest

from climweigh.study.shipped import ROOT

pytestmark = pytest.mark.integration
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command, **options):
    environment = CLEAN | {
        name: os.environ[name] for name in ("CLIMWEIGH_MIRROR", "CLIMWEIGH_CACHE")
    }
    subprocess.run(list(map(str, command)), check=True, env=environment, **options)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_installed_command_gives_the_demos_report(origin, tmp_path):
    home, work = tmp_path / "my environment", tmp_path / "my work"
    work.mkdir()
    run(sys.executable, "-m", "venv", home)
    pip = [home / "bin" / "python", "-m", "pip", "--quiet"]
    if origin == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        run(*pip, "install", "--constraint", ROOT / "requirements.lock", *tmp_path.glob("*.whl"))
    else:  # without the lock, as a user would
        run(*pip, "install", f"git+{ROOT.as_uri()}")
    run(home / "bin" / "climweigh", "run", cwd=work)
    assert "how far to trust it" in (work / "results/demo/report.html").read_text(encoding="utf-8")
    ours, theirs = (pd.read_csv(root / "results/demo/estimates.csv") for root in (ROOT, work))
    pd.testing.assert_frame_equal(ours, theirs, rtol=1e-6)
