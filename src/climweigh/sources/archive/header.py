"""Opening a netCDF file, and what it says about itself."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import netCDF4
import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.names import model_key
from climweigh.sources.archive.dates import is_daily, time_coordinate, time_units
from climweigh.sources.archive.index import MEMBER, VERSION, Entry
from climweigh.sources.archive.variables import EXPERIMENTS, FIXED, cmip_name

MEMBER_AXES = re.compile(r"(ens(emble)?_?)?member(_id)?|reali[sz]ation|ens(emble)?|number|run")


class Unreadable(ClimweighError):
    """A file is empty, cut short or no netCDF at all."""

    def __init__(
        self, path: str, cause: object, remedy: str = "Check the path, or download it again"
    ) -> None:
        super().__init__(f"{path} is unreadable ({cause}). {remedy}.")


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


@contextmanager
def header_of(path: str) -> Iterator[netCDF4.Dataset]:
    """As `opened`, to interpret attributes and coordinates, any of which may be of a wrong type."""
    with opened(path) as dataset:
        try:
            yield dataset
        except (TypeError, ValueError) as error:
            remedy = "Look in its header for text or a list where there should be a number"
            raise Unreadable(path, error, remedy) from None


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


class Content(NamedTuple):
    """What a header says of one data variable."""

    pace: str  #: `mon`, `day` or `fx`
    start: str = ""  #: its first time, as written
    members: tuple[str, ...] = ()  #: along its dimension of members, or its one stated realisation


def describe(path: str) -> tuple[dict[str, Any], dict[str, Content]]:
    """The global attributes, and each data variable."""
    with header_of(path) as dataset:
        variables = {}
        bounds = {getattr(one, "bounds", "") for one in dataset.variables.values()}
        for name, one in dataset.variables.items():
            time = time_coordinate(dataset, one)
            if cmip_name(name) in FIXED:
                variables[name] = Content("fx")
            elif time is not None and name not in bounds and name != time.name:
                start = f"{time[:1] if time.ndim else time[...]} {time_units(time)}"
                pace = "day" if is_daily(dataset, time) else "mon"
                variables[name] = Content(pace, start, _member_labels(dataset, one))
        return dict(dataset.__dict__), variables


def member_dimension(dataset: netCDF4.Dataset, variable: Any) -> str:
    """The dimension along which the variable holds several members, or nothing."""
    for name, size in zip(variable.dimensions, variable.shape, strict=True):
        standard_name = getattr(dataset.variables.get(name), "standard_name", "")
        if size > 1 and (MEMBER_AXES.fullmatch(name.lower()) or standard_name == "realization"):
            return str(name)
    return ""


def _member_labels(dataset: netCDF4.Dataset, variable: Any) -> tuple[str, ...]:
    name = member_dimension(dataset, variable)
    axis = dataset.variables.get(name or "realization")
    if axis is None or (not name and axis.size != 1):
        return tuple(f"r{n + 1}" for n in range(len(dataset.dimensions[name]) if name else 0))
    labels = np.asarray(axis[...])
    labels = np.ravel(netCDF4.chartostring(labels) if labels.dtype == "S1" else labels).tolist()
    return tuple(one.strip() if isinstance(one, str) else f"r{one:g}" for one in labels)


def stated_identity(attrs: Mapping[str, Any]) -> dict[str, str]:
    """The model, experiment and member, as far as the global attributes give them.

    A regional model's name begins with that of the global model which drives it.
    """

    def first(*names: str) -> str:
        return next((str(attrs[name]).strip() for name in names if attrs.get(name) is not None), "")

    indices = [attrs.get(n) for n in ("realization", "initialization_method", "physics_version")]
    rip = "" if any(one is None for one in indices) else "r{}i{}p{}".format(*indices)
    model, driver = (
        first("source_id") or first("model_id"),
        first("driving_source_id", "driving_model_id"),
    )
    experiment = first("experiment_id", "driving_experiment_id", "driving_experiment_name")
    member = first("variant_label", "driving_variant_label", "driving_model_ensemble_member")
    stated = {
        "model": f"{driver}_{model}" if driver and model else model,
        "experiment": EXPERIMENTS.get(experiment, experiment),
        "member": member or rip,
    }
    return {facet: value for facet, value in stated.items() if value}


def require_one_identity(entry: Entry, attrs: Mapping[str, Any]) -> None:
    """Refuse a file whose folder, name and attributes speak of different runs."""
    named = {"model": entry.model, "experiment": entry.experiment, "member": entry.member}
    claims = {"folder": _filed_as(entry), "name": named, "attributes": stated_identity(attrs)}
    if "_" in entry.model and "_" not in claims["attributes"].get("model", "_"):
        named["model"] = entry.model.partition("_")[2]  # the attributes leave out the driver
    for facet in named if entry.position < 0 else ("model", "experiment"):
        values = (claim[facet] for claim in claims.values() if facet in claim)
        if len({model_key(v.split("-")[-1] if facet == "member" else v) for v in values}) > 1:
            told = (f"{who}: {' '.join(c.values()) or 'silent'}" for who, c in claims.items())
            raise ClimweighError(
                f"{entry.path} disagrees with itself on the {facet} ({', '.join(told)}). Move or "
                "correct it, or set `trust_names: true`."
            )


def _filed_as(entry: Entry) -> dict[str, str]:
    """What the path says, if it follows CMIP's folder layout."""
    parts = Path(entry.path).parts[:-1]
    places = [i for i, part in enumerate(parts) if re.fullmatch(rf"{MEMBER}(f\d+)?", part)]
    if not places:
        return {}
    at = places[-1]
    to_version, to_model = {"CMIP5": (1, 5), "CMIP7": (6, 2)}.get(entry.generation, (4, 2))
    standard = at >= to_model and VERSION.fullmatch("".join(parts[at + to_version :][:1]))
    if not standard or (entry.generation == "CMIP5" and parts[at - 3] != "mon"):
        return {"member": parts[at]}
    model, experiment = parts[at - to_model : at - to_model + 2]
    return {"model": model, "experiment": experiment, "member": parts[at]}
