"""Refusing results of `cw.diagnose` that do not belong together.

A study defines each diagnostic once for all data. In a notebook its keys are typed several times.
"""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

import xarray as xr

from climweigh.core.errors import ClimweighError
from climweigh.diagnostics.definition import Definition, definition_of, stored_definition
from climweigh.diagnostics.plans import Read
from climweigh.sources.settings import Source
from climweigh.study.given_observations import parts_of
from climweigh.study.records import global_series
from climweigh.validation.records import GLOBAL_RECORD, is_record, record_of

#: The keys in which records must agree. Only their changes count, so years and baselines do not.
OF_RECORDS = ("regions", "lat", "lon", "surface", "season")


def require_alike(runs: Mapping[str, Any], observed: Mapping[str, Any], targets: list[str]) -> None:
    """Refuse an observation of something else than the runs have, or a record of another target."""
    for name, given in observed.items():
        every = [runs.get(name), *parts_of(given)]
        every = [one for one in every if name == GLOBAL_RECORD or not isinstance(one, Source)]
        _require_same(f"The arrays of '{name}'", every, OF_RECORDS if is_record(name) else None)
    for target in targets:
        both = [runs.get(target), runs.get(name := record_of(target))]
        _require_same(f"'{target}' and the '{name}'", both, OF_RECORDS)
    for name in GLOBAL_RECORD, record_of(targets[0]):
        ours, theirs = _scenario(runs.get(targets[0])), _scenario(runs.get(name))
        if ours and theirs and ours != theirs:
            raise ClimweighError(
                f"'{targets[0]}' follows {ours}, but the '{name}' follows {theirs}. Give both "
                "sources the same `scenario`."
            )


def _require_same(subject: str, given: list[Any], keys: Iterable[str] | None) -> None:
    """Compare these keys, or else all, of those that have a definition."""
    found = [one for one in map(_definition, given) if one.get("statistic", "value") != "value"]
    for one, other in combinations(found, 2):
        for key in keys or ("statistic", *one):
            if key in one and key in other and one[key] != other[key]:
                ours, theirs = ("none" if x is None else x for x in (one[key], other[key]))
                raise ClimweighError(
                    f"{subject} differ in `{key}`: {ours} against {theirs}. Give `cw.diagnose` the "
                    "same keys for both. If they are meant to differ, delete "
                    "`attrs['definition']` of one."
                )


def _definition(given: Any) -> Definition:
    if isinstance(given, Source):  # which stands for its global record
        return definition_of(Read("", given, global_series()), {})
    return stored_definition(given.attrs) if isinstance(given, xr.DataArray) else {}


def _scenario(given: Any) -> str:
    if isinstance(given, xr.DataArray):
        return "" if given.attrs.get("experiment") else str(given.attrs.get("scenario", ""))
    scenario = given.scenario if isinstance(given, Source) else None
    return scenario if isinstance(scenario, str) else " or ".join(scenario or ())
