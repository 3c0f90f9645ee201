"""netCDF files as a store: their headers, and the way from their bytes to arrays.

Published files are deflated, with time first. Their chunks are inflated here with libdeflate,
which is much faster than the zlib in HDF5. Any other layout goes through netCDF4.
"""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import groupby, product
from pathlib import Path
from typing import Any

import deflate
import h5py
import netCDF4
import numpy as np

from climweigh.core.types import Array
from climweigh.sources.archive.store import BLOCK, Header, Picks, StoredArray, Unreadable

MOST_THREADS = 3  # with more, checking and averaging cannot keep up
CHUNK_CACHE = 128 << 20  # bytes, at most
DEFLATE, SHUFFLE = h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE
CHECKSUM = h5py.h5z.FILTER_FLETCHER32
#: The filters that are undone here. netCDF takes its checksum before compressing, h5repack after.
PIPELINES = [
    pipeline
    for packed in ([DEFLATE], [SHUFFLE, DEFLATE])
    for pipeline in (packed, [CHECKSUM, *packed], [*packed, CHECKSUM])
]

Fetched = tuple[list[int], list[bytes] | Array]  #: a slab's wanted rows, and its content


@dataclass(frozen=True)
class NetCDFStore:
    """A netCDF file as a `Store`."""

    path: str

    @contextmanager
    def header(self) -> Iterator[Header]:
        with opened(self.path) as dataset:
            sizes = {name: len(dimension) for name, dimension in dataset.dimensions.items()}
            variables = {
                name: StoredArray(
                    name,
                    one.dimensions,
                    tuple(sizes[dim] for dim in one.dimensions),
                    np.dtype(one.dtype),
                    one.__dict__,
                    one.__getitem__,
                )
                for name, one in dataset.variables.items()
            }
            yield Header(self.path, dataset.__dict__, variables)

    def steps(self, variable: str, picks: Picks, steps: Array) -> Iterator[Array]:
        return read_steps(self.path, variable, picks, steps)


@contextmanager
def opened(path: str) -> Iterator[netCDF4.Dataset]:
    """The file, with its values as they are stored: neither masked nor unpacked."""
    try:
        size = Path(path).stat().st_size
        # An absolute path, so that the library cannot take it for an address.
        with netCDF4.Dataset(Path(path).absolute()) as dataset:
            dataset.set_auto_maskandscale(False)
            if dataset.data_model.startswith("NETCDF3") and size < _classic_size(dataset):
                raise Unreadable(path, f"cut short at {size:,} bytes")
            yield dataset
    except (OSError, RuntimeError) as error:
        import zipfile

        if zipfile.is_zipfile(path):
            raise Unreadable(path, "it is a zip archive", "Unzip it") from None
        raise Unreadable(path, getattr(error, "strerror", None) or error) from None


def _classic_size(dataset: netCDF4.Dataset) -> int:
    """The least size of a classic file. The library reads zeros beyond the end of a shorter one."""

    def attributes(holder: Any) -> int:
        return sum(
            12 + len(name) + (len(value) if isinstance(value, str) else np.asarray(value).nbytes)
            for name, value in holder.__dict__.items()
        )

    return attributes(dataset) + sum(
        24 + len(name) + attributes(one) + int(np.prod(one.shape)) * one.dtype.itemsize
        for name, one in dataset.variables.items()
    )


def read_steps(path: str, name: str, picks: Picks, steps: Array) -> Iterator[Array]:
    """The rising `steps`, in blocks of (step, ...) that the caller may change."""
    if picks[:1] == (None,) and h5py.is_hdf5(path):
        try:
            with h5py.File(path, "r", locking=False) as file:
                if _inflatable(data := file.get(name), picks, steps):
                    yield from _inflated(data, picks, steps)
                    return
        except (OSError, RuntimeError, ValueError, deflate.DeflateError) as error:
            raise Unreadable(path, error) from None
    yield from read_with_netcdf4(path, name, picks, steps)


def read_with_netcdf4(path: str, name: str, picks: Picks, steps: Array) -> Iterator[Array]:
    """As `read_steps`, for any layout."""
    with opened(path) as dataset:
        variable = dataset[name]
        if None not in picks:  # no time dimension, so one step
            yield from (np.array(variable[picks or ...])[None] for _ in steps)
            return
        kept = [axis for axis, pick in enumerate(picks) if not isinstance(pick, int)]
        size = math.prod(variable.shape[axis] for axis in kept if picks[axis] is not None)
        length = max(1, 2 * BLOCK // size)
        if isinstance(chunks := variable.chunking(), list):  # so that no chunk is inflated twice
            slab = chunks[picks.index(None)] * size * variable.dtype.itemsize
            variable.set_var_chunk_cache(min(2 * slab + (1 << 20), CHUNK_CACHE), 10_007)
            if 2 * slab > CHUNK_CACHE:
                length = max(length, CHUNK_CACHE // 4 // size // variable.dtype.itemsize)
        for run in np.split(steps, np.flatnonzero(np.diff(steps) != 1) + 1):
            for start in run[::length]:
                span = slice(start, min(start + length, run[-1] + 1))
                values = variable[tuple(span if pick is None else pick for pick in picks)]
                yield from _in_blocks(np.moveaxis(values, kept.index(picks.index(None)), 0))


def _in_blocks(values: Array) -> list[Array]:
    return np.array_split(values, min(len(values), -(-values.size // BLOCK)))


def _filters(data: Any) -> list[int]:
    properties = data.id.get_create_plist()
    return [properties.get_filter(i)[0] for i in range(properties.get_nfilters())]


def _inflatable(data: Any, picks: Picks, steps: Array) -> bool:
    return (
        isinstance(data, h5py.Dataset)
        and data.chunks is not None
        and (data.chunks[0] == 1 or 2 * _slab_bytes(data, picks) <= CHUNK_CACHE)
        and math.prod(data.chunks) >= 256
        and 0 < len(steps) <= steps[-1] + 1 <= len(data)
        and any(isinstance(pick, slice) for pick in picks)
        and data.dtype.kind in "fiu"
        and _filters(data) in PIPELINES
    )


def _step_shape(data: Any, picks: Picks) -> list[int]:
    return [n for n, pick in zip(data.shape, picks, strict=True) if isinstance(pick, slice)]


def _slab_bytes(data: Any, picks: Picks) -> int:
    """A slab is the time steps that share their chunks."""
    return int(data.chunks[0] * math.prod(_step_shape(data, picks)) * data.dtype.itemsize)


def _inflated(data: Any, picks: Picks, steps: Array) -> Iterator[Array]:
    dtype, chunk, shape, depth = data.dtype, data.chunks, _step_shape(data, picks), data.chunks[0]
    filters = _filters(data)
    tiles = list(_tiles(data.shape[1:], chunk[1:], picks[1:]))
    whole = len(tiles) == 1 and math.prod(chunk[1:]) == math.prod(shape)
    read, count = data.id.read_direct_chunk, max(1, BLOCK // depth // math.prod(shape))

    def fetch(slab: list[int]) -> Fetched:
        """Deflated chunks; or the values, if a chunk is unwritten or stored as it is."""
        start = slab[0] - slab[0] % depth
        rows = [step - start for step in slab]
        with suppress(RuntimeError):
            skipped, stored = zip(*(read((start, *tile[0])) for tile in tiles), strict=True)
            if not any(skipped):
                return rows, list(stored)
        return rows, data[(slice(start, slab[-1] + 1), *picks[1:])][rows]

    def inflate(fetched: list[Fetched]) -> Array:
        block = np.empty((sum(len(rows) for rows, _ in fetched), *shape), dtype)
        rest, spare = block, np.empty(chunk, dtype)
        for rows, stored in fetched:
            values, rest = rest[: len(rows)], rest[len(rows) :]
            if not isinstance(stored, list):
                values[...] = stored
                continue
            wanted: Any = slice(None) if len(rows) == depth else rows
            into = values if whole and len(rows) == depth else spare
            for raw, (_, source, target) in zip(stored, tiles, strict=True):
                _undo(filters, raw, into)
                if into is spare:
                    values[:, *target] = spare[:, *source][wanted]
        return block

    slabs = [list(slab) for _, slab in groupby(steps.tolist(), lambda step: step // depth)]
    batches = ([*map(fetch, slabs[at : at + count])] for at in range(0, len(slabs), count))
    room = MOST_THREADS if depth == 1 else CHUNK_CACHE // 2 // _slab_bytes(data, picks)
    for block in _map_ahead(inflate, batches, min(room, MOST_THREADS, -(-len(slabs) // count))):
        yield from _in_blocks(block)


def _map_ahead(
    function: Callable[[Any], Array], items: Iterable[Any], most: int
) -> Iterator[Array]:
    """Like `map`, on as many threads as OMP_NUM_THREADS allows, and only a few items ahead."""
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    threads = min(int(allowed) if allowed.isdigit() else os.cpu_count() or 1, most)
    if threads < 2:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor  # a small file needs no threads

    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Array]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


def _tiles(
    shape: tuple[int, ...], chunk: tuple[int, ...], picks: Picks
) -> Iterator[tuple[tuple[int, ...], tuple[Any, ...], tuple[slice, ...]]]:
    """Each chunk of one slab: its corner, the part of it that is wanted, and its place."""
    axes: list[list[tuple[int, Any, slice | None]]] = [
        [(pick - pick % width, pick % width, None)]
        if isinstance(pick, int)
        else [(at, slice(min(width, n - at)), slice(at, at + width)) for at in range(0, n, width)]
        for n, width, pick in zip(shape, chunk, picks, strict=True)
    ]
    for tile in product(*axes):
        corner, source, target = zip(*tile, strict=True)
        yield corner, source, tuple(filter(None, target))


def _undo(filters: list[int], raw: bytes, into: Array) -> None:
    """Fill an array from one stored chunk."""
    stored = _verified(np.frombuffer(raw, np.uint8)) if filters[-1] == CHECKSUM else raw
    if filters[0] != CHECKSUM:
        _unpack(deflate.zlib_decompress(stored, into.nbytes), into, SHUFFLE in filters)
        return
    # The checksum was shuffled along with the values, as far as it makes up whole ones.
    summed = np.frombuffer(deflate.zlib_decompress(stored, into.nbytes + 4), np.uint8)
    plain, whole = summed.copy(), len(summed) - len(summed) % into.itemsize
    _unpack(summed[:whole].data, plain[:whole].view(into.dtype), SHUFFLE in filters)
    into.reshape(-1).view(np.uint8)[:] = _verified(plain)


def _verified(summed: Array) -> Any:
    """The bytes before a Fletcher32 checksum, if they match it.

    The checksum is the sum of all 16-bit words and the sum of the running sums, modulo 65535.
    Laid out as a table, the second follows from the sums of the rows and of the columns.
    """
    content, width = summed[:-4], 512
    count = (len(content) + 1) // 2
    table = np.zeros((-(-count // width), width), "<u2")
    table.reshape(-1).view(np.uint8)[: len(content)] = content
    rows = table.sum(axis=1, dtype=np.uint32).astype(np.int64) % 65535
    columns = table.sum(axis=0, dtype=np.uint32 if len(table) < 65536 else np.int64) % 65535
    total = int(rows.sum())
    weighted = width * int(rows @ np.arange(len(rows))) + int(columns @ np.arange(width))
    # HDF5 reads the words with their bytes swapped, which multiplies each sum by 256.
    found = [256 * one % 65535 for one in (total, count * total - weighted)]
    if found != [int(one) % 65535 for one in np.frombuffer(summed[-4:].tobytes(), "<u2")]:
        raise ValueError("a chunk does not match its Fletcher32 checksum")
    return content


def _unpack(inflated: bytes | bytearray | memoryview, into: Array, shuffled: bool) -> None:
    """A shuffled chunk holds all values' first bytes, then all their second bytes, and so on."""
    stored, target = np.frombuffer(inflated, np.uint8), into.reshape(-1).view(np.uint8)
    if not shuffled:
        target[:] = stored
        return
    planes = stored.reshape(into.itemsize, -1)
    target.view(f"<u{into.itemsize}")[:] = planes[0]  # widening is quicker than striding
    for byte in range(1, into.itemsize):
        target[byte :: into.itemsize] = planes[byte]
