"""xarray objects as stores, so that they take the same way and the same checks as netCDF files."""

import re
from collections.abc import Hashable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from pydantic import Field

from climweigh.core.errors import ClimweighError, some
from climweigh.core.names import MEMBER_DIMENSIONS, MODEL_DIMENSIONS, run_label
from climweigh.core.types import Array
from climweigh.sources.archive.header import stated_identity
from climweigh.sources.archive.listing import FileEntry, entries_from_header
from climweigh.sources.archive.store import BLOCK, Header, Picks, Prepare, Store, StoredArray
from climweigh.sources.archive.variables import EXPERIMENTS, FIXED, IDEALISED
from climweigh.sources.families import listed_label
from climweigh.sources.settings import NetCDF

#: The coordinates that tell runs apart, with the other names that they go by.
FACETS = {
    "model": MODEL_DIMENSIONS,
    "experiment": ("experiment", "experiment_id", "scenario"),
    "member": MEMBER_DIMENSIONS,
}
#: Joining several models leaves one model's attributes on all of them. Only these are kept.
SHARED_ATTRIBUTES = ("mip_era", "frequency", "history", "title", "region", "climweigh_inputs")
#: Attributes whose numbers are stored values, which xarray does not unpack along with the data.
IN_STORED_VALUES = ("valid_min", "valid_max", "valid_range", "flag_values")
CALENDAR_YEARS = np.arange(1500, 2501)  # numbers that are taken for years if nothing says so
MEMBER = re.compile(r"r\d+([ipf]\d+)*")
AT_ONCE = 16 * BLOCK  # values that are computed in one go, since dask pays for each request
MOST_AT_ONCE = 64 * BLOCK  # the same where chunks span many steps, and are read again for each lot


class XarrayStore:
    """One run or one observed product, held in a Dataset, as a `Store`."""

    def __init__(self, name: str, dataset: xr.Dataset, attrs: dict[str, Any]) -> None:
        self._variables = {str(key): one for key, one in dataset.variables.items()}
        arrays = {
            key: _as_stored(key, one, dataset)
            for key, one in _with_numeric_times(self._variables).items()
        }
        self._header = Header(name, attrs, arrays)

    def header(self) -> AbstractContextManager[Header]:
        return nullcontext(self._header)

    def steps(
        self, variable: str, picks: Picks, steps: Array, prepare: Prepare = np.asarray
    ) -> Iterator[Any]:
        data = self._variables[variable][
            tuple(slice(None) if one is None else one for one in picks)
        ]
        if None not in picks:  # no time dimension, so one step
            yield from (prepare(np.array(data.values)[None]) for _ in steps)
            return
        time = self._variables[variable].dims[picks.index(None)]
        size = max(1, data.size // data.sizes[time])
        few = max(1, BLOCK // size)
        starts = _chunk_starts(data, time)
        for wanted in _requests(steps, starts, AT_ONCE // size, MOST_AT_ONCE // size):
            # Only a plain slice is read without loading more, whatever holds the values.
            values = data[{time: slice(wanted[0], wanted[-1] + 1)}].values
            values, rows = np.moveaxis(values, data.get_axis_num(time), 0), wanted - wanted[0]
            for at in range(0, len(rows), few):  # these are copies, so the user's own never change
                yield prepare(np.ascontiguousarray(values[rows[at : at + few]]))
            del values


def _chunk_starts(data: xr.Variable, time: Hashable) -> Array:
    """The steps at which chunks begin: dask's, or else those of the file or store."""
    if data.chunks:
        return np.cumsum([0, *data.chunksizes[time][:-1]])
    return np.arange(0, data.sizes[time], data.encoding.get("preferred_chunks", {}).get(time, 1))


def _requests(steps: Array, starts: Array, usual: int, most: int) -> Iterator[Array]:
    """The steps in groups to read at once. A group spans `usual`, or `most` to finish a chunk."""
    chunk = np.searchsorted(starts, steps, "right")
    while len(steps):
        last = chunk[np.searchsorted(steps, steps[0] + max(1, usual)) - 1]
        count = min(
            np.searchsorted(chunk, last, "right"),
            np.searchsorted(steps, steps[0] + max(1, most)),
        )
        yield steps[:count]
        steps, chunk = steps[count:], chunk[count:]


class HeldData:
    """The runs in what a user passed to `cw.source`, each as a store.

    Args:
        data: A Dataset or a DataArray, or a mapping to those from models' names or from the keys
            of intake-esm.
        variable: The variable that a DataArray holds, if that is not its name.
    """

    def __init__(self, data: Any, variable: str | None) -> None:
        self.stores: dict[str, XarrayStore] = {}
        #: Whether historical runs and their scenarios are apart, and so still to be joined.
        self.names_experiments = False
        self._models: set[str] = set()
        for key, one in data.items() if _is_mapping(data) else [("", data)]:
            dataset = _with_years_named(_as_dataset(one, variable))
            self._add(dataset, _identity_in_key(key, dataset.attrs))
        if not self.stores:
            raise ClimweighError("The data hold no run with any value.")

    def __repr__(self) -> str:
        if not self._models:
            return "<xarray data of an observed product>"
        return f"<xarray data of {some(sorted(self._models))}>"

    def entries(self, source: NetCDF) -> list[FileEntry]:
        """What the stores hold, as if each were a file."""
        entries = []
        for name in self.stores:
            file = FileEntry(name, 0, 0, "", "", "", "")
            product_name = "" if self._models else "observed"
            entries += entries_from_header(source, file, {}, product_name)
        if all(entry.variable in FIXED for entry in entries):
            raise ClimweighError(
                "The data have no dimension `time` with dates, and none `year`. Add one, or pass "
                "values that are one number per run straight to `cw.constrain`. If they are means "
                "over years, state those with `climatology`."
            )
        return sorted(entries)

    def _add(self, dataset: xr.Dataset, given: dict[str, str]) -> None:
        labels = {
            facet: name
            for facet, names in FACETS.items()
            for name in reversed(names)
            if name in dataset.coords or name in dataset.dims
        }
        if "model" not in labels and "model" not in given:
            if "run" in dataset.dims:
                raise ClimweighError("The data have runs but no models. Add a coordinate `model`.")
            self._store("<xarray data>", dataset, dict(dataset.attrs))
            return
        if "model" in labels and labels["model"] not in dataset.coords:
            raise ClimweighError(
                f"The dimension `{labels['model']}` has no labels. Give it the models' names as "
                "its coordinate."
            )
        stated = stated_identity(dataset.attrs).get("experiment")
        if "experiment" in labels and not dataset[labels["experiment"]].ndim:
            stated = str(dataset[labels.pop("experiment")].item())  # one timeline, and its label
        if "experiment" in labels or "experiment" in given:
            self.names_experiments = True
        along = list(dict.fromkeys(dim for name in labels.values() for dim in dataset[name].dims))
        attrs = dataset.attrs
        if "model" in labels and dataset[labels["model"]].size > 1:
            attrs = {key: attrs[key] for key in SHARED_ATTRIBUTES if key in attrs}
        usual = {"experiment": "historical", "member": stated_identity(attrs).get("member", "")}
        if stated in IDEALISED:
            usual["experiment"] = str(stated)
        for place in product(*(range(dataset.sizes[dim]) for dim in along)):
            where = dict(zip(along, place, strict=True))
            own = {
                facet: dataset[name].isel(where, missing_dims="ignore").item()
                for facet, name in labels.items()
            }
            run = usual | given | {facet: _as_label(facet, one) for facet, one in own.items()}
            part = dataset.isel(where).drop_vars(labels.values(), errors="ignore")
            if len(along) > 1:  # then some combinations of model and member are only padding
                part = part.drop_vars(
                    [
                        name
                        for name, one in dataset.data_vars.items()
                        if set(one.dims) & set(along) and _is_blank(part[name])
                    ]
                )
            if "experiment" in labels:
                part = _without_blank_ends(part)
            if part.data_vars:
                self._add_run(part, run, attrs, given.get("key", ""))

    def _add_run(
        self, part: xr.Dataset, run: dict[str, str], attrs: Mapping[Any, Any], key: str
    ) -> None:
        model, experiment = run["model"], EXPERIMENTS.get(run["experiment"], run["experiment"])
        own = {name: value for name, value in attrs.items() if not name.startswith("driving_")}
        own |= {"source_id": model, "experiment_id": experiment, "variant_label": run["member"]}
        era = "CMIP5" if "model_id" in attrs else listed_label(model, "generation") or "unknown"
        title = key or (f"{model} {experiment}" if self.names_experiments else model)
        self._models.add(model)
        self._store(f"<{run_label(title, run['member'])}>", part, {"mip_era": era} | own)

    def _store(self, name: str, dataset: xr.Dataset, attrs: dict[str, Any]) -> None:
        if name in self.stores:
            raise ClimweighError(
                f"The data have {name} twice. Tell a model's runs apart with a coordinate `member`."
            )
        self.stores[name] = XarrayStore(name, dataset, attrs)


class InMemory(NetCDF):
    """xarray objects, which `cw.source` makes into a source. A study file cannot name one."""

    data: Any = Field(exclude=True, description="A `HeldData`.")
    identity: int = Field(description="What tells these data from others in the same process.")

    @property
    def root(self) -> Path:
        return Path("<xarray data>")

    @property
    def scenarios(self) -> list[str]:
        """Data that name no experiments are joined already, and `scenario` only labels them."""
        return super().scenarios if self.data.names_experiments else []

    @property
    def may_change(self) -> bool:
        return True

    def files(self, folder: Path | None = None) -> list[FileEntry]:
        return list(self.data.entries(self))

    def store(self, path: str) -> Store:
        return self.data.stores.get(path) or super().store(path)

    def __repr__(self) -> str:
        return super().__repr__().replace(f"identity={self.identity}", repr(self.data))


def _is_mapping(data: Any) -> bool:
    return isinstance(data, Mapping) and not isinstance(data, xr.Dataset)


def _as_dataset(data: Any, variable: str | None) -> xr.Dataset:
    if isinstance(data, xr.DataArray):
        temperature = "tas" if data.attrs.get("units") in ("K", "degC") else None
        if not (name := variable or data.name or temperature):
            raise ClimweighError(
                "The DataArray has no name. Say what it holds, as in variable='tas'."
            )
        return data.to_dataset(name=name).assign_attrs(
            {key: data.attrs[key] for key in ("experiment_id",) if key in data.attrs}
        )
    if not isinstance(data, xr.Dataset):
        raise ClimweighError(
            f"The data are given as a {type(data).__name__}. Give a Dataset, a DataArray, or a "
            "mapping from models' names to those; or name a file with `path`, `table` or `archive`."
        )
    if variable:
        raise ClimweighError(
            "`variable` names a DataArray. For a Dataset, write variables={'tas': 'NAME'}."
        )
    return data


def _with_years_named(dataset: xr.Dataset) -> xr.Dataset:
    """A `time` without units that counts 1981, 1982 and so on is the dimension `year`."""
    if "time" not in dataset.indexes or "year" in dataset.variables:
        return dataset
    time = dataset["time"]
    counted = time.dtype.kind in "iu" and "units" not in time.attrs
    if counted and np.isin(time, CALENDAR_YEARS).all() and (np.diff(time) == 1).all():
        return dataset.rename(time="year")
    return dataset


def _identity_in_key(key: Any, attrs: Mapping[Any, Any]) -> dict[str, str]:
    """A key is a model's name, a model and a member, or intake-esm's, which names the experiment.

    >>> _identity_in_key("CMIP.CCCma.CanESM5.historical.Amon.gn", {})["model"]
    'CanESM5'
    """
    if isinstance(key, tuple):
        if len(key) != 2 or not MEMBER.fullmatch(member := _as_label("member", key[1])):
            raise ClimweighError(
                f"The key {key} is not a model and a member, as ('CanESM5', 'r1i1p1f1') is. "
                "Give such pairs, or the models' names."
            )
        return {"model": str(key[0]), "member": member}
    key = str(key)
    parts = key.split(".")
    if len(parts) < 4:
        return {"model": key} if key else {}
    in_key = (
        {"model": parts[2], "experiment": parts[3]}
        if len(parts) == 6 and parts[5].startswith("g")
        else {}
    )
    found = in_key | {
        facet: one for facet, one in stated_identity(attrs).items() if facet != "member"
    }
    if len(found) < 2:
        raise ClimweighError(
            f"The key '{key}' is not like CMIP.CCCma.CanESM5.historical.Amon.gn, and its Dataset "
            "has no attributes `source_id` and `experiment_id`. Add them."
        )
    return found | {"key": key}


def _as_label(facet: str, value: object) -> str:
    """Members that are only numbered are named as they would be in a file."""
    if facet == "member" and isinstance(value, int | float):
        return f"r{value:g}"
    return value.decode() if isinstance(value, bytes) else str(value).strip()


def _is_blank(values: xr.DataArray) -> bool:
    """Whether there is no value at all. A look at the start nearly always settles that."""
    start = values.isel(time=0, missing_dims="ignore")
    return bool(start.isnull().all()) and bool(values.isnull().all())


def _without_blank_ends(part: xr.Dataset) -> xr.Dataset:
    """A run without the blank years that it has from sharing a time axis with other experiments."""
    for dim in {"time", "year"} & set(part.dims):
        fields = [
            one for one in part.data_vars.values() if dim in one.dims and one.dtype.kind == "f"
        ]
        present = [one.notnull().any(set(one.dims) - {dim}).values for one in fields]
        if len(held := np.flatnonzero(np.any(present, axis=0))):
            part = part.isel({dim: slice(held[0], held[-1] + 1)})
    return part


def _with_numeric_times(variables: dict[str, xr.Variable]) -> dict[str, xr.Variable]:
    """Dates become numbers again, in the units of their file, to which a branch time refers."""
    dated = {name: one for name, one in variables.items() if _holds_dates(one)}
    stated = (str(one.encoding.get("units", "")) for one in dated.values() if one.ndim == 1)
    units = next(
        (one for one in stated if one.startswith(("days", "hours"))), "days since 1850-01-01"
    )
    encoded = {}
    for name, one in dated.items():
        attrs = {key: value for key, value in one.attrs.items() if key not in ("units", "calendar")}
        dates = xr.Variable(one.dims, one.values, attrs, {"units": units, "dtype": np.dtype(float)})
        if one.dtype.kind == "M":
            dates.encoding["calendar"] = "proleptic_gregorian"
        encoded[name] = xr.coders.CFDatetimeCoder().encode(dates)
    return variables | encoded


def _holds_dates(variable: xr.Variable) -> bool:
    if variable.dtype.kind != "O" or not variable.size:
        return variable.dtype.kind == "M"
    return hasattr(variable[(0,) * variable.ndim].values.item(), "calendar")


def _as_stored(name: str, variable: xr.Variable, dataset: xr.Dataset) -> StoredArray:
    """A variable as a file would present it, with the attributes that xarray's decoding moved."""
    attrs, encoding = dict(variable.attrs), variable.encoding
    attrs |= {
        key: encoding[key] for key in ("bounds", "grid_mapping", "cell_measures") if key in encoding
    }
    if name in dataset.data_vars:
        attrs["coordinates"] = " ".join(map(str, dataset[name].coords))
    if {"scale_factor", "add_offset"} & encoding.keys():
        for key in attrs.keys() & set(IN_STORED_VALUES):
            if np.asarray(attrs[key]).dtype.kind in "iu":
                numbers = np.array(attrs[key], variable.dtype)
                numbers *= encoding.get("scale_factor", 1)
                attrs[key] = numbers + encoding.get("add_offset", 0)
    dimensions = tuple(map(str, variable.dims))
    return StoredArray(
        name,
        dimensions,
        variable.shape,
        variable.dtype,
        attrs,
        lambda index: variable[index].values if variable.ndim else variable.values,
    )
