"""netCDF files as a store: their headers, and the way from their bytes to arrays.

Published files have time first, and are deflated or not compressed at all. Those are read here,
on several threads, and inflated with libdeflate, which is much faster than the zlib in HDF5. Any
other layout goes through netCDF4.

HDF5 is not safe to call from two threads at once. So it is asked beforehand where the chunks lie,
and the threads read them from the file itself.
"""

import math
import os
import struct
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import groupby, product
from pathlib import Path
from typing import Any, cast

import deflate
import netCDF4
import numpy as np

from climweigh.core.types import Array
from climweigh.sources.archive.classic import Placed, placed_variables
from climweigh.sources.archive.store import BLOCK, Header, Picks, Prepare, StoredArray, Unreadable

MOST_THREADS = 4  # they share one interpreter, so more would wait for each other
CHUNK_CACHE = 128 << 20  # bytes, at most
ROW = 256  # a sum of this many 16-bit words is exact in single precision
DEFLATE, SHUFFLE, CHECKSUM = 1, 2, 3  # HDF5's numbers for these filters
#: The filters that are undone here. netCDF takes its checksum before compressing, h5repack after.
PIPELINES = [
    pipeline
    for packed in ([], [DEFLATE], [SHUFFLE, DEFLATE])
    for pipeline in (packed, [CHECKSUM, *packed], [*packed, CHECKSUM])
]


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

    def steps(
        self, variable: str, picks: Picks, steps: Array, prepare: Prepare = np.asarray
    ) -> Iterator[Any]:
        return read_steps(self.path, variable, picks, steps, prepare)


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


def read_steps(
    path: str, name: str, picks: Picks, steps: Array, prepare: Prepare = np.asarray
) -> Iterator[Any]:
    """The rising `steps`, in blocks of (step, ...), each as `prepare` returns it."""
    if picks[:1] == (None,) and slice(None) in picks and len(steps):
        try:
            with _slabs_of(path, name, picks) as slabs:
                if slabs and steps[-1] < slabs.length:
                    yield from _read_slabs(slabs, steps, prepare)
                    return
        except (OSError, OverflowError, RuntimeError, ValueError, deflate.DeflateError) as error:
            raise Unreadable(path, error) from None
    yield from map(prepare, read_with_netcdf4(path, name, picks, steps))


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
    count = min(len(values), -(-values.size // BLOCK))
    return np.array_split(values, count) if count > 1 else [values]


@dataclass(frozen=True)
class _Slabs:
    """A way to read a variable on any thread. A slab is the time steps that are stored together."""

    dtype: np.dtype[Any]
    length: int  #: the variable's time steps
    depth: int  #: a slab's time steps
    shape: list[int]  #: of what is wanted of one step
    fill: Callable[[list[int], Array], None]  #: puts these steps of one slab into an array


@contextmanager
def _slabs_of(path: str, name: str, picks: Picks) -> Iterator[_Slabs | None]:
    """A way to read a variable here, or None if its layout is left to netCDF4."""
    with Path(path).open("rb") as file:
        if classic := placed_variables(file):
            yield _plain(file.fileno(), classic[name], picks) if name in classic else None
            return
        import h5py  # slow to load, and classic files need none

        if not h5py.is_hdf5(path):
            yield None
            return
        with h5py.File(path, "r", locking=False) as hdf:
            data = hdf.get(name)
            is_numeric = isinstance(data, h5py.Dataset) and data.dtype.kind in "fiu"
            if not is_numeric or hdf.userblock_size:  # a user block shifts all addresses
                yield None
            elif data.chunks:
                yield _chunked(file.fileno(), data, picks)
            elif (start := data.id.get_offset()) is None:
                yield None
            else:
                placed = Placed(data.dtype, data.shape, start, data.nbytes // len(data))
                yield _plain(file.fileno(), placed, picks)


def _step_shape(shape: tuple[int, ...], picks: Picks) -> list[int]:
    return [n for n, pick in zip(shape, picks, strict=True) if isinstance(pick, slice)]


def _plain(descriptor: int, placed: Placed, picks: Picks) -> _Slabs | None:
    """Each step goes straight from the file into its place, if it lies in one piece."""
    shape, indices = _step_shape(placed.shape, picks), picks[1 : picks.index(slice(None))]
    size = math.prod(shape) * placed.dtype.itemsize
    if len(indices) + len(shape) < len(picks) - 1 or math.prod(shape) < 256:
        return None
    before = 0  # pieces in each step, such as lower levels
    for index, count in zip(indices, placed.shape[1:], strict=False):
        before = before * count + cast(int, index)

    def fill(slab: list[int], into: Array) -> None:
        _read_into(descriptor, placed.start + slab[0] * placed.stride + before * size, into)

    return _Slabs(placed.dtype, placed.shape[0], 1, shape, fill)


def _read_into(descriptor: int, address: int, *arrays: Array) -> None:
    """Fill these arrays in turn with the file's bytes from an address on."""
    if os.preadv(descriptor, [one.data for one in arrays], address) < sum(a.nbytes for a in arrays):
        raise _cut_short(descriptor)


def _cut_short(descriptor: int) -> OSError:
    return OSError(f"cut short at {os.fstat(descriptor).st_size:,} bytes")


def _chunked(descriptor: int, data: Any, picks: Picks) -> _Slabs | None:
    """Each slab is put together from its chunks, if their filters can be undone here."""
    dtype, chunk, shape = data.dtype, data.chunks, _step_shape(data.shape, picks)
    properties, depth = data.id.get_create_plist(), chunk[0]
    filters = [properties.get_filter(i)[0] for i in range(properties.get_nfilters())]
    too_deep = depth > 1 and 2 * depth * math.prod(shape) * dtype.itemsize > CHUNK_CACHE
    if too_deep or math.prod(chunk) < 256 or filters not in PIPELINES:
        return None
    # An old HDF5 cannot list chunks. Nor is its list relied on if a later dimension is unlimited.
    if not hasattr(data.id, "chunk_iter") or None in data.maxshape[1:]:
        return None
    tiles = list(_tiles(data.shape[1:], chunk[1:], picks[1:]))
    whole = len(tiles) == 1 and math.prod(chunk[1:]) == math.prod(shape)
    corners, places = {corner for corner, _, _ in tiles}, {}

    def note(found: Any) -> None:
        if found.chunk_offset[1:] in corners and not found.filter_mask:
            places[found.chunk_offset] = found.byte_offset, found.size

    data.id.chunk_iter(note)

    def fill(slab: list[int], values: Array) -> None:
        start = slab[0] - slab[0] % depth
        rows: Any = slice(None) if len(slab) == depth else [step - start for step in slab]
        into = values if whole and len(slab) == depth else np.empty(chunk, dtype)
        for corner, source, target in tiles:
            if (place := places.get((start, *corner))) is None:
                # It is unwritten or has skipped a filter. h5py lets in one thread at a time here.
                values[...] = data[(slice(start, slab[-1] + 1), *picks[1:])][rows]
                return
            _read_chunk(descriptor, *place, filters, into)
            if into is not values:
                values[:, *target] = into[:, *source][rows]

    return _Slabs(dtype, len(data), depth, shape, fill)


def _read_slabs(slabs: _Slabs, steps: Array, prepare: Prepare) -> Iterator[Any]:
    """The prepared blocks in order. Each is prepared by the thread that has it in its cache."""

    def read(batch: list[list[int]]) -> list[Any]:
        block, done = np.empty((sum(map(len, batch)), *slabs.shape), slabs.dtype), 0
        for slab in batch:
            slabs.fill(slab, block[done : (done := done + len(slab))])
        return [prepare(part) for part in _in_blocks(block)]

    size = slabs.depth * math.prod(slabs.shape)
    wanted = [list(slab) for _, slab in groupby(steps.tolist(), lambda step: step // slabs.depth)]
    count = max(1, BLOCK // size)
    batches = [wanted[at : at + count] for at in range(0, len(wanted), count)]
    room = CHUNK_CACHE // 2 // (size * slabs.dtype.itemsize) if slabs.depth > 1 else MOST_THREADS
    for blocks in _map_ahead(read, batches, min(room, MOST_THREADS, len(batches))):
        yield from blocks


def _map_ahead(function: Callable[[Any], Any], items: Iterable[Any], most: int) -> Iterator[Any]:
    """Like `map`, on as many threads as OMP_NUM_THREADS allows, and only a few items ahead."""
    allowed = os.environ.get("OMP_NUM_THREADS", "")
    threads = min(int(allowed) if allowed.isdigit() else os.cpu_count() or 1, most)
    if threads < 2:
        yield from map(function, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor  # a small file needs no threads

    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Any]] = deque()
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


def _bytes_of(values: Array) -> Array:
    return values.reshape(-1).view(np.uint8)


def _read_chunk(descriptor: int, address: int, size: int, filters: list[int], into: Array) -> None:
    """Fill an array from the chunk that takes `size` bytes at this address."""
    if DEFLATE not in filters:
        checksum = np.empty(4 if filters else 0, np.uint8)
        if into.nbytes + len(checksum) != size:
            raise ValueError(f"a chunk has {size:,} bytes, not {into.nbytes + len(checksum):,}")
        _read_into(descriptor, address, _bytes_of(into), checksum)
        if filters:
            _verify(_bytes_of(into), checksum)
        return
    if len(stored := os.pread(descriptor, size, address)) < size:
        raise _cut_short(descriptor)
    if filters[-1] == CHECKSUM:
        _verify(*np.split(np.frombuffer(stored, np.uint8), [-4]))
        stored = stored[:-4]
    if filters[0] != CHECKSUM:
        _unpack(deflate.zlib_decompress(stored, into.nbytes), into, SHUFFLE in filters)
        return
    # The checksum was shuffled along with the values, as far as it makes up whole ones.
    summed = np.frombuffer(deflate.zlib_decompress(stored, into.nbytes + 4), np.uint8)
    plain, whole = summed.copy(), len(summed) - len(summed) % into.itemsize
    _unpack(summed[:whole].data, plain[:whole].view(into.dtype), SHUFFLE in filters)
    _verify(plain[:-4], plain[-4:])
    _bytes_of(into)[:] = plain[:-4]


def _verify(content: Array, checksum: Array) -> None:
    """Refuse bytes that do not match their Fletcher32 checksum.

    The checksum is the sum of all 16-bit words and the sum of the running sums, modulo 65535.
    Laid out as a table, the second follows from the sums of the rows and of the columns.
    """
    count, whole = (len(content) + 1) // 2, len(content) // 2
    pages = -(-count // ROW**2)
    height = -(-count // pages // ROW)
    words = np.empty(pages * height * ROW, "f4")
    words[:whole] = content[: 2 * whole].view("<u2")
    if whole < len(words):
        words[whole:], words[whole:count] = 0, content[2 * whole :]
    ones, weights = _checksum_weights(pages, height)
    rows, columns = words.reshape(-1, ROW) @ ones, ones[:height] @ words.reshape(pages, -1, ROW)
    total, weighted = (weights @ np.concatenate([rows, columns], None).astype(np.int64)).tolist()
    # HDF5 reads the words with their bytes swapped, which multiplies each sum by 256.
    found = [256 * one % 65535 for one in (total, count * total - weighted)]
    if found != [one % 65535 for one in struct.unpack("<2H", checksum.data)]:
        raise ValueError("a chunk does not match its Fletcher32 checksum")


@cache
def _checksum_weights(pages: int, height: int) -> tuple[Array, Array]:
    """A row of ones, and the weights of the sums of all rows and of each page's columns.

    The first set of weights gives the sum of all words, and the second that of word times position.
    """
    rows, columns = np.arange(pages * height), np.tile(np.arange(ROW), pages)
    weights = np.block([[np.ones_like(rows), 0 * columns], [ROW * rows % 65535, columns]])
    return np.ones(ROW, "f4"), weights


def _unpack(inflated: bytes | bytearray | memoryview, into: Array, shuffled: bool) -> None:
    """A shuffled chunk holds all values' first bytes, then all their second bytes, and so on."""
    stored, target = np.frombuffer(inflated, np.uint8), _bytes_of(into)
    if not shuffled or into.itemsize == 1:
        target[:] = stored
        return
    planes: Array = stored.reshape(into.itemsize, into.size)
    while len(planes) > 1:  # joining pairs into wider numbers is quicker than copying by strides
        kind, size = f"<u{2 * planes.itemsize}", (len(planes) // 2, into.size)
        wider = target.view(kind)[None] if len(planes) == 2 else np.empty(size, kind)
        wider[...] = planes[1::2]
        wider *= 256**planes.itemsize
        wider |= planes[::2]
        planes = wider
