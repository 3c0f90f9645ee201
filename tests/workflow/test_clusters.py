"""File systems on which locks fail, and the profile for a cluster."""

import errno
import fcntl

import pytest

from climweigh.commands.run import _with_profiles
from climweigh.core.locks import lock
from climweigh.study.shipped import ROOT


@pytest.mark.parametrize(
    ("number", "free"),
    [(errno.EACCES, False), (errno.EAGAIN, False), (errno.ENOLCK, True), (524, True)],
)
def test_only_two_errors_mean_that_a_lock_is_held(monkeypatch, number, free):
    def fail(*arguments):
        raise OSError(number, "no lock")

    monkeypatch.setattr(fcntl, "lockf", fail)
    assert lock(0, fcntl.LOCK_EX | fcntl.LOCK_NB) is free


@pytest.mark.parametrize("words", [["--profile", "slurm"], ["--profile=slurm"]])
def test_slurm_names_the_shipped_profile_unless_the_user_has_one(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    assert _with_profiles(words) == ["--profile", str(ROOT / "workflow/profiles/slurm")]
    (tmp_path / "slurm").mkdir()
    assert _with_profiles(words) == ["--profile", "slurm"]
