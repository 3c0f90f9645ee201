"""What the workflow's rules run: the only code that knows the results folder.

Each rule runs the function of its own name, which reads files, calls the library and writes files.
The work is divided into tasks, such as one stage of one analysis (`tasks`). A job does those of its
tasks that are out of date (`staleness`, `job`), and the Snakefile learns of both from `workflow`.
"""

import gc
import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


class _WithoutDask(PathFinder):
    """Hides dask. No job uses it, but xarray and pint would take half a second to import it."""

    @classmethod
    def find_spec(
        cls, fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return None if fullname == "dask" else super().find_spec(fullname, path, target)


def configure_process() -> None:
    """Set up a process that runs jobs, before it imports their libraries."""
    # HDF5's locks fail on some parallel file systems. No job reads a file that is being written.
    os.environ["HDF5_USE_FILE_LOCKING"] = "FALSE"
    sys.meta_path[:] = [_WithoutDask if one is PathFinder else one for one in sys.meta_path]
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
