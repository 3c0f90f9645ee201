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


def test_only_the_first_of_several_errors_is_told(tmp_path):
    done = run(tmp_path, "assert number == 0, f'piece {number}'")
    assert done.stderr.count("Traceback") == 1
    assert done.stderr.endswith("AssertionError: piece 1\n")


def test_a_killed_job_leaves_neither_its_fork_nor_a_file(tmp_path, tmp_path_factory, monkeypatch):
    """`run` returns only when the fork has ended too, and its result is too large for a pipe."""
    monkeypatch.setenv("TMPDIR", str(temporary := tmp_path_factory.mktemp("temporary")))
    done = run(tmp_path, "return os.kill(job, 9) if os.getpid() == job else 'x' * 10**6")
    assert (done.returncode, done.stderr) == (-9, "")
    assert not list(temporary.iterdir())
