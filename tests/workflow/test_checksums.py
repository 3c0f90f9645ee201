"""A file's checksum follows its content, and costs little to find again."""

import hashlib
import os
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from climweigh.steps import staleness
from climweigh.steps.staleness import Checksums


def checksum(path):
    """As one run finds it."""
    known = Checksums(path.with_name("memory.json"))
    found = known.of(path)
    known.remember([path])
    return found


@given(st.lists(st.binary(min_size=4, max_size=4), min_size=2, max_size=5))
def test_quick_replacements_of_the_same_size_and_date_are_all_noticed(versions):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for content in versions:
            path.write_bytes(content)
            os.utime(path, (1000, 1000))
            assert checksum(path) == hashlib.sha256(content).hexdigest()


def test_a_file_is_read_again_only_once_it_was_replaced(tmp_path, monkeypatch):
    reads, sha256 = [], staleness.sha256
    monkeypatch.setattr(staleness, "sha256", lambda path: reads.append(path) or sha256(path))
    monkeypatch.setattr(staleness, "SETTLED", -1)
    for name in ("old", "new"):
        (tmp_path / name).write_text(name)
        os.utime(tmp_path / name, (1000, 1000))
    assert checksum(tmp_path / "old") == checksum(tmp_path / "old")
    assert len(reads) == 1
    (tmp_path / "new").replace(tmp_path / "old")
    assert checksum(tmp_path / "old") == hashlib.sha256(b"new").hexdigest()
