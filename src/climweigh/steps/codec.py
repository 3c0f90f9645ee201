"""How typed values pass between jobs: as JSON, beside their arrays in an `.npz` file.

People share results folders, so reading one must not run what it says, as pickle would. The only
classes that are built are climweigh's own dataclasses, named tuples, enumerations and settings.

>>> from climweigh.core.outcome import Evidence
>>> decode(encode({("a", 1): Evidence("r", 0.5, "correlation")}))["a", 1].value
0.5
"""

import dataclasses
import importlib
import json
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping
from enum import Enum
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.settings import Settings

TAG = "$"  #: the key that says what a JSON object stands for, unless it is a plain dictionary
PLAIN = {type(None), bool, int, float, str}  #: the types that JSON has itself
COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}


def save(path: Path, value: object) -> None:
    """Write a value to an `.npz` file."""
    encoder = _Encoder()
    text = np.frombuffer(json.dumps(encoder.encode(value)).encode(), np.uint8)
    arrays: dict[str, Any] = {kind: np.concatenate(flat) for kind, flat in encoder.arrays.items()}
    np.savez(path, json=text, **arrays)


def load(path: Path) -> Any:
    """The value that `save` was given."""
    with np.load(path, allow_pickle=False) as file:
        arrays = dict(file)
    return json.loads(arrays["json"].tobytes(), object_hook=lambda node: _build(node, arrays))


def encode(value: object) -> Any:
    """A value without arrays, such as a task's settings, in the types that JSON has."""
    return _Encoder().encode(value)


def decode(encoded: object) -> Any:
    """The value that `encode` was given."""
    return json.loads(json.dumps(encoded), object_hook=lambda node: _build(node, {}))


class _Encoder:
    """Arrays of one type are stored end to end, since thousands of small ones are slow to read."""

    def __init__(self) -> None:
        self.arrays: dict[str, list[np.ndarray]] = defaultdict(list)
        self._sizes: Counter[str] = Counter()

    def encode(self, value: Any) -> Any:
        kind, encode = type(value), self.encode
        if kind in PLAIN or (kind is list and PLAIN.issuperset(map(type, value))):
            return value
        if kind is list and not _is_table(value):
            return list(map(encode, value))
        if isinstance(value, dict) and all(type(key) is str and key != TAG for key in value):
            return {key: encode(item) for key, item in value.items()}
        tag, *parts = self._parts(value)
        return {TAG: tag, "of": encode(parts)}

    def _parts(self, value: Any) -> tuple[Any, ...]:
        """A value's tag, and then what `_build` makes it from."""
        kind, xarray = type(value), sys.modules.get("xarray")
        if isinstance(value, dict):
            return "dict", *map(list, value.items())
        if kind is list:
            names = _content(value[0])
            columns = {name: [getattr(row, name) for row in value] for name in names}
            return "table", type(value[0]).__module__, type(value[0]).__name__, columns
        if kind in COLLECTIONS.values():
            return kind.__name__, *(value if kind is tuple else sorted(value))
        if isinstance(value, Path):
            return "path", str(value)
        if isinstance(value, np.generic):
            return "scalar", value.dtype.str, value.item()
        if isinstance(value, np.ndarray):
            if value.dtype == object:
                return "objects", list(value.shape), value.ravel().tolist()
            start = self._sizes[name := value.dtype.str]
            self.arrays[name].append(value.ravel())
            self._sizes[name] += value.size
            return "array", list(value.shape), name, start
        if xarray and isinstance(value, xarray.Dataset):
            return "Dataset", _variables(value.data_vars), _variables(value.coords), value.attrs
        if xarray and isinstance(value, xarray.DataArray):
            coords = _variables(value.coords)
            return "DataArray", value.values, coords, value.dims, value.name, value.attrs
        return "class", kind.__module__, kind.__name__, _content(value)


def _is_table(items: list[Any]) -> bool:
    """Whether these are many rows of one dataclass. They are much quicker to store by column."""
    is_long = len(items) > 10 and dataclasses.is_dataclass(items[0])
    return is_long and len(set(map(type, items))) == 1 and bool(dataclasses.fields(items[0]))


def _variables(arrays: Mapping[Any, Any]) -> dict[Any, tuple[Any, ...]]:
    return {name: (one.dims, one.values, one.attrs) for name, one in arrays.items()}


def _content(value: Any) -> Any:
    _own_class(type(value).__module__, type(value).__name__)  # to fail now, and not when it is read
    if isinstance(value, Settings):
        return value.model_dump(mode="json")
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, tuple):
        return list(value)
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _build(node: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Any:
    if TAG not in node:
        return node
    match node[TAG], node["of"]:
        case "dict", pairs:
            return dict(pairs)
        case "path", [text]:
            return Path(text)
        case "scalar", [dtype, item]:
            return np.array(item, dtype)[()]
        case "objects", [shape, items]:
            return np.fromiter(items, object).reshape(shape)
        case "array", [shape, name, start]:
            return arrays[name][start : start + math.prod(shape)].reshape(shape)
        case "Dataset" | "DataArray" as tag, parts:
            import xarray

            return getattr(xarray, tag)(*parts)
        case "class", [module, name, content]:
            return _instance(_own_class(module, name), content)
        case "table", [module, name, columns]:
            return _rows(_own_class(module, name), columns)
    return COLLECTIONS[node[TAG]](node["of"])


def _instance(kind: Any, content: Any) -> Any:
    if issubclass(kind, Settings):
        return kind.model_validate(content)
    if issubclass(kind, Enum):
        return kind(content)
    if issubclass(kind, tuple):
        return kind(*content)
    return _rows(kind, {name: [value] for name, value in content.items()})[0]


def _rows(kind: Any, columns: dict[str, list[Any]]) -> list[Any]:
    """Dataclasses from the values of each field, which were checked when they were first made."""
    names = [field.name for field in dataclasses.fields(kind)]
    rows = []
    for values in zip(*(columns[name] for name in names), strict=True) if names else [()]:
        rows.append(row := object.__new__(kind))
        vars(row).update(zip(names, values, strict=True))
    return rows


@cache
def _own_class(module: str, name: str) -> type:
    if module.startswith("climweigh."):
        kind = getattr(importlib.import_module(module), name, None)
        own = isinstance(kind, type) and kind.__module__ == module
        if own and (dataclasses.is_dataclass(kind) or issubclass(kind, Settings | Enum | tuple)):  # type: ignore[arg-type]
            return kind  # type: ignore[return-value]
    raise ClimweighError(
        f"{module}.{name} cannot pass between jobs. Only climweigh's own dataclasses, named tuples "
        "and settings can, besides plain values and arrays."
    )
