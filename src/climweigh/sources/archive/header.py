"""Opening a netCDF file, and what it says about itself."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.names import model_key
from climweigh.sources.archive.index import MEMBER, VERSION, Entry
from climweigh.sources.archive.times import is_daily, time_coordinate
from climweigh.sources.archive.variables import EXPERIMENTS, FIXED, cmip_name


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


def describe(path: str) -> tuple[dict[str, Any], dict[str, str]]:
    """The global attributes, and each data variable with its pace: `mon`, `day` or `fx`."""
    with header_of(path) as dataset:
        variables = {}
        bounds = {getattr(one, "bounds", "") for one in dataset.variables.values()}
        for name, one in dataset.variables.items():
            time = time_coordinate(dataset, one)
            if cmip_name(name) in FIXED:
                variables[name] = "fx"
            elif time is not None and name not in bounds and name != time.name:
                variables[name] = "day" if is_daily(dataset, time) else "mon"
        return dict(dataset.__dict__), variables


def stated_identity(attrs: Mapping[str, Any]) -> dict[str, str]:
    """The model, experiment and member, as far as the global attributes give them."""
    indices = [attrs.get(n) for n in ("realization", "initialization_method", "physics_version")]
    rip = "" if any(one is None for one in indices) else "r{}i{}p{}".format(*indices)
    experiment = str(attrs.get("experiment_id", ""))
    stated = {
        "model": str(attrs.get("source_id") or attrs.get("model_id", "")),
        "experiment": EXPERIMENTS.get(experiment, experiment),
        "member": str(attrs.get("variant_label", rip)),
    }
    return {facet: value.strip() for facet, value in stated.items() if value.strip()}


def require_one_identity(entry: Entry, attrs: Mapping[str, Any]) -> None:
    """Refuse a file whose folder, name and attributes speak of different runs."""
    named = {"model": entry.model, "experiment": entry.experiment, "member": entry.member}
    claims = {"folder": _filed_as(entry), "name": named, "attributes": stated_identity(attrs)}
    for facet in named:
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
