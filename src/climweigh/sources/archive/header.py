"""What a file's header says: its variables, its members, and the run that it belongs to."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import netCDF4
import numpy as np

from climweigh.core.errors import ClimweighError
from climweigh.core.names import model_key
from climweigh.sources.archive.listing import MEMBER, VERSION, FileEntry
from climweigh.sources.archive.store import Header, Store, StoredArray, header_of
from climweigh.sources.archive.times import is_daily, time_coordinate, time_units
from climweigh.sources.archive.variables import EXPERIMENTS, FIXED, cmip_name

MEMBER_AXES = re.compile(r"(ens(emble)?_?)?member(_id)?|reali[sz]ation|ens(emble)?|number|run")


class VariableSummary(NamedTuple):
    """What a header says of one data variable."""

    pace: str  #: `mon`, `day` or `fx`
    start: str = ""  #: its first time, as written
    members: tuple[str, ...] = ()  #: along its dimension of members, or its one stated realisation


def describe(
    store: Store, *, timeless: bool = False
) -> tuple[dict[str, Any], dict[str, VariableSummary]]:
    """The global attributes, and each variable with a time axis, or with none if `timeless`."""
    with header_of(store) as header:
        variables = {}
        bounds = {one.attrs.get("bounds", "") for one in header.variables.values()}
        for name, one in header.variables.items():
            time = time_coordinate(header, one)
            if cmip_name(name) in FIXED:
                variables[name] = VariableSummary("fx")
            elif time is not None and name not in bounds and name != time.name:
                start = f"{time[:1] if time.ndim else time[...]} {time_units(time)}"
                pace = "day" if is_daily(header, time) else "mon"
                variables[name] = VariableSummary(pace, start, _member_labels(header, one))
            elif timeless and name not in (*bounds, *one.dimensions) and one.dtype.kind == "f":
                variables[name] = VariableSummary("yr", "", _member_labels(header, one))
        return dict(header.attrs), variables


def member_dimension(header: Header, variable: StoredArray) -> str:
    """The dimension along which the variable holds several members, or nothing."""
    for name, size in zip(variable.dimensions, variable.shape, strict=True):
        standard_name = header.attribute(name, "standard_name")
        if size > 1 and (MEMBER_AXES.fullmatch(name.lower()) or standard_name == "realization"):
            return str(name)
    return ""


def _member_labels(header: Header, variable: StoredArray) -> tuple[str, ...]:
    name = member_dimension(header, variable)
    axis = header.variables.get(name or "realization")
    if axis is None or (not name and axis.size != 1):
        count = variable.shape[variable.dimensions.index(name)] if name else 0
        return tuple(f"r{n + 1}" for n in range(count))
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


def require_one_identity(entry: FileEntry, attrs: Mapping[str, Any]) -> None:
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


def _filed_as(entry: FileEntry) -> dict[str, str]:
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
