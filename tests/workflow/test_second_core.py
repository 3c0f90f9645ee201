"""A job that is given two cores shares its pieces of work with one fork."""

import subprocess
import sys

import pytest

#: In a process of its own, as a job is. Each piece waits until both processes have begun one.
SCRIPT = """
import os, pathlib, time
from functools import partial
from climweigh.steps.second_core import on_two_cores

os.environ["OMP_NUM_THREADS"], job = "2", os.getpid()

def piece(number):
    pathlib.Path(str(os.getpid())).touch()
    while len(os.listdir()) < 2:
        time.sleep(0.01)
    {fault}
    return number, os.getpid()

numbers, processes = zip(*on_two_cores([partial(piece, number) for number in range(6)]))
print(*numbers, "by", len(set(processes)))
"""


def run(folder, fault=""):
    command = [sys.executable, "-c", SCRIPT.format(fault=fault)]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)


def test_both_processes_work_and_the_results_keep_their_order(tmp_path):
    assert run(tmp_path).stdout == "0 1 2 3 4 5 by 2\n"


def test_the_pieces_of_a_fork_that_dies_are_done_again(tmp_path):
    assert run(tmp_path, "if os.getpid() != job: os._exit(9)").stdout == "0 1 2 3 4 5 by 1\n"


@pytest.mark.parametrize("number", [0, 1])
def test_an_error_fails_the_job_whichever_process_meets_it(tmp_path, number):
    done = run(tmp_path, f"assert number != {number}, 'a bad piece'")
    assert done.returncode
    assert done.stderr.endswith("AssertionError: a bad piece\n")
