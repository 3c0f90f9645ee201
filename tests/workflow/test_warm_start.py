"""The server that starts jobs ends with the process that it serves."""

import subprocess
import sys

import pytest

#: A library may catch the interruption while it is imported, or turn it into another error.
SCRIPT = """
import contextlib, os, pathlib, time
from climweigh.steps import warm_start

def deaf_import(modules):
    with contextlib.suppress(KeyboardInterrupt):
        pathlib.Path("importing").touch()
        time.sleep(1)

warm_start._import = deaf_import
warm_start.start_server()
while not os.path.exists("importing"):
    time.sleep(0.01)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the server")
def test_a_run_ends_even_if_an_import_in_the_server_swallows_its_signal(tmp_path):
    assert subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, timeout=30).returncode == 0
