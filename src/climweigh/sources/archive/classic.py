"""Where a variable's values lie in a classic netCDF file, which the netCDF library does not tell.

The header lists dimensions, attributes and variables, in big-endian numbers and in text that is
padded to four bytes. Variables along the unlimited dimension take turns, one record at a time.
"""

import math
from typing import BinaryIO, NamedTuple

import numpy as np

TYPES = dict(enumerate(("i1", "S1", "i2", "i4", "f4", "f8", "u1", "u2", "u4", "i8", "u8"), 1))
#: By a file's first bytes: the widths of its counts and of its addresses.
WIDTHS = {b"CDF\x01": (4, 4), b"CDF\x02": (4, 8), b"CDF\x05": (8, 8)}


class Placed(NamedTuple):
    """An array that is stored as it is, in C order."""

    dtype: np.dtype[np.generic]
    shape: tuple[int, ...]
    start: int  #: the address of its first value
    stride: int  #: the bytes from one index of its first dimension to the next


def placed_variables(file: BinaryIO) -> dict[str, Placed]:
    """Where each variable of a sound file lies. The result is empty unless the file is classic."""
    if (widths := WIDTHS.get(file.read(4))) is None:
        return {}

    def number(width: int = widths[0]) -> int:
        return int.from_bytes(file.read(width))

    def text(itemsize: int = 1) -> bytes:
        size = number() * itemsize
        return file.read(_padded(size))[:size]

    def items() -> range:
        number(4)  # what kind of list this is
        return range(number())

    def skip_attributes() -> None:
        for _ in items():
            text()
            text(np.dtype(TYPES[number(4)]).itemsize)

    records = number()
    sizes = [(text(), number())[1] for _ in items()]  # 0 if unlimited
    skip_attributes()
    found, in_records = {}, []
    for _ in items():
        name = text().decode(errors="replace")
        shape = [sizes[number()] for _ in range(number())]
        skip_attributes()
        dtype = np.dtype(">" + TYPES[number(4)])
        number()  # its size, which overflows in large variables
        stride = math.prod(shape[1:]) * dtype.itemsize
        found[name] = Placed(dtype, tuple(n or records for n in shape), number(widths[1]), stride)
        if shape[:1] == [0]:
            in_records.append(name)
    if len(in_records) > 1:  # a lone variable's records are not padded
        record = sum(_padded(found[name].stride) for name in in_records)
        found |= {name: found[name]._replace(stride=record) for name in in_records}
    return found


def _padded(size: int) -> int:
    return size + -size % 4
