"""Atomic writes and checksums."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name for a file or folder, and move it to `path` once it is whole.

    A file at `path` is replaced. A folder with anything in it is not.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.urandom(4).hex()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        remove(partial)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def read_text(path: Path) -> str:
    """The text of a file that an editor or a spreadsheet saved."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def update_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically, unless the file already holds it."""
    if not path.is_file() or path.read_bytes() != text.encode():
        write_text(path, text)


def files_of(path: Path) -> list[Path]:
    """The file itself, or all the files in a folder such as a Zarr store, sorted by path."""
    return sorted(one for one in path.rglob("*") if one.is_file()) if path.is_dir() else [path]


def size_and_date(path: Path) -> tuple[int, int]:
    """The bytes of a file or of all in a folder, and the latest date in nanoseconds."""
    found = [one.stat() for one in files_of(path)]
    return sum(one.st_size for one in found), max((one.st_mtime_ns for one in found), default=0)


def sha256(path: Path) -> str:
    """The checksum of a file's bytes, or of the names and checksums of a folder's files."""
    if path.is_dir():
        lines = (f"{one.relative_to(path)} {sha256(one)}\n" for one in files_of(path))
        return hashlib.sha256("".join(lines).encode()).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def last_change(path: Path) -> list[int]:
    """A file's size and date, in a form on which all machines of a cluster agree."""
    try:
        size, date = size_and_date(path)
    except OSError:
        return []
    return [size, date // 10**9]
