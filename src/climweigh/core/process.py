"""Starting a process of our own quickly: imports are most of a small job's time."""

import gc
import sys


def start_quickly() -> None:
    """Call this first in a command or a job, and never from library code."""
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    # xarray would import dask if it is installed, which takes half a second. We do not use it.
    sys.modules.setdefault("dask", None)  # type: ignore[arg-type]
