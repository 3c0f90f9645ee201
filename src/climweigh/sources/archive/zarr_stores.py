"""Zarr stores on disk, of version 2 or 3, as a `Store`."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from climweigh.core.errors import ClimweighError
from climweigh.core.types import Array
from climweigh.sources.archive.in_memory import XarrayStore
from climweigh.sources.archive.store import Header, Picks, Prepare, Unreadable

#: What zarr, its codecs and xarray raise when metadata or a chunk is damaged.
DAMAGE = (OSError, ValueError, KeyError, TypeError, RuntimeError, EOFError)


@dataclass(frozen=True)
class ZarrStore:
    """A folder that holds one Zarr group. Its values are read as they are stored."""

    path: str

    @contextmanager
    def header(self) -> Iterator[Header]:
        with self._reading(), self._opened.header() as header:
            yield header

    def steps(
        self, variable: str, picks: Picks, steps: Array, prepare: Prepare = np.asarray
    ) -> Iterator[Any]:
        with self._reading():
            yield from self._opened.steps(variable, picks, steps, prepare)

    @cached_property
    def _opened(self) -> XarrayStore:
        if find_spec("zarr") is None:
            raise ClimweighError(
                f"{self.path} is a Zarr store, and reading it needs the package zarr. Install it "
                "with: pip install 'climweigh[zarr]'"
            )
        dataset = xr.open_dataset(
            Path(self.path).absolute(),
            engine="zarr",
            consolidated=False,  # the arrays' own metadata are as quick to read, and never stale
            cache=False,
            mask_and_scale=False,
            decode_times=False,
            decode_timedelta=False,
        )
        return XarrayStore(self.path, dataset, dict(dataset.attrs))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except DAMAGE as error:
            remedy = "Check that it is a whole Zarr group, as xarray writes one"
            raise Unreadable(self.path, error, remedy) from None
