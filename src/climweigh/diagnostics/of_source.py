"""Diagnostics of a source's runs, labelled for analysis."""

import json
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climweigh.core.ensemble import concatenate, ledger, require_usable
from climweigh.core.errors import ClimweighError, NotProvided, join_notes
from climweigh.core.settings import validated
from climweigh.diagnostics import compute
from climweigh.diagnostics.conversion import with_stated_units
from climweigh.diagnostics.crossings import level_years
from climweigh.diagnostics.definition import definition_of, stored_definition
from climweigh.diagnostics.derived import OF_LEVELS, at_level, derive, joined_lists
from climweigh.diagnostics.percent import NEAR_ZERO
from climweigh.diagnostics.periods import WarmingLevel
from climweigh.diagnostics.plans import Definitions, Read
from climweigh.diagnostics.settings import AnyDiagnostic, Diagnostic, Formula, OfTerms, Value
from climweigh.sources.archive.variables import cmip_name
from climweigh.sources.coverage import OtherScope
from climweigh.sources.families import family_credit, label_families
from climweigh.sources.reader import Provider, SeriesReader
from climweigh.sources.settings import NetCDF, Source

OWN = "the source"  # what messages call the first argument of `diagnose`


def diagnose(
    source: Source, /, *, mask: Source | Sequence[Source] | None = None, **settings: Any
) -> xr.DataArray:
    """Compute one diagnostic for every run of a source.

    Args:
        source: What `cw.source` gives.
        mask: One or more gridded observed products. Only the cells and years that all of them
            observe count, as for a study's predictors. Give the same to models and observations.
        **settings: The keys of a diagnostic in a study file, such as `statistic`, `variable`,
            `period`, `baseline`, `season`, `lat` and `units`. A formula's `terms`, and `of` and
            `against`, are mappings of such keys, or results of this function. Where a study would
            name another `source` for a term or for a warming level, give that source itself.

    Returns:
        The values by `run`, in the units that the attribute `units` names. A run that is excluded
        has NaN, and its reason in the coordinate `fault`. At a warming level, the runs also have
        the coordinates `level_year` and `peak_warming`.

    Raises:
        ClimweighError: If every run is excluded, unless for never reaching a warming level.

    >>> import climweigh as cw
    >>> models = cw.source(synthetic={"seed": 1})
    >>> trend = diagnose(models, statistic="trend", period=(1981, 2014))
    >>> trend.name, trend.dims, trend.units
    ('tas_trend', ('run',), 'K/decade')
    """
    if not isinstance(source, Source):
        raise ClimweighError(
            f"The source is given as a {type(source).__name__}. Pass it to `cw.source` first."
        )
    if "source" in settings:
        raise ClimweighError("`source` names an ensemble of a study. Pass that source itself.")
    objects: dict[str, Any] = {}
    diagnostic: Diagnostic = validated(AnyDiagnostic, _with_names(settings, objects))
    sources = {name: one for name, one in objects.items() if isinstance(one, Source)}
    arrays = {name: one for name, one in objects.items() if name not in sources}
    if arrays and isinstance(diagnostic, Formula):  # the arrays' names here are no labels
        diagnostic = diagnostic.model_copy(update={"label": diagnostic.label or diagnostic.formula})
    names = Definitions({OWN: source, **sources}, {name: Value(variable=name) for name in arrays})
    evaluator = Evaluator(given={name: _as_result(one) for name, one in arrays.items()}, keep=True)
    read = names.read(OWN, diagnostic)
    known = {name: stored_definition(one.attrs) for name, one in arrays.items()}
    result = evaluator.diagnose(_under(read, mask))
    result = result.assign_attrs(definition=json.dumps(definition_of(read, known)))
    require_usable(source.models or (), ledger(result, ""))
    _require_a_run(result)
    result = result.set_coords([name for name in OF_LEVELS if name in result])
    value = result.value.where(result.fault == "").assign_attrs(result.attrs | result.value.attrs)
    if isinstance(diagnostic, OfTerms):
        return value.rename(diagnostic.statistic)
    suffix = f"_{diagnostic.statistic}" if diagnostic.takes_years else ""
    return value.rename(diagnostic.variable + suffix)


def _under(read: Read, given: Source | Sequence[Source] | None) -> Read:
    """The read under the user's `mask`, which is refused if it cannot be applied."""
    masks: Any = given if isinstance(given, list | tuple) else [given] * (given is not None)
    for one in masks:
        if not isinstance(one, NetCDF):
            raise ClimweighError(
                f"`mask` is {reprlib.repr(one)}. Give an observed product on a grid, as "
                "`cw.source` makes it from netCDF files or xarray data."
            )
    read = read.under(tuple(masks))
    if masks and not any(one.masks for one in read.walk(levels=False)):
        raise ClimweighError(
            "`mask` needs gridded data, a `period` in years, and a mean that is no ice extent or "
            "area. Give those, or remove `mask`."
        )
    return read


def _require_a_run(result: xr.Dataset) -> None:
    """Refuse if every run is excluded. That no run gets to a warming level is an answer, though."""
    never = "level_year" in result and np.isinf(result.level_year).any()
    if never or not all(result.fault.values):
        return
    raise ClimweighError(
        f"Every run is excluded from '{result.attrs['label']}'. The first is "
        f"{result.run.values[0]}: {result.fault.values[0].rstrip('.')}."
    )


def _with_names(settings: Any, objects: dict[str, Any]) -> Any:
    """The settings with a name in place of each source and array, which `objects` then holds."""
    if isinstance(settings, Source) or (isinstance(settings, xr.DataArray) and settings.ndim):
        name = repr(settings) if isinstance(settings, Source) else str(settings.name)
        name += f" ({len(objects) + 1})"  # different objects may be called the same
        objects[name] = settings
        return name
    if isinstance(settings, Mapping):
        return {key: _with_names(value, objects) for key, value in settings.items()}
    return settings


def _as_result(array: xr.DataArray) -> xr.Dataset:
    """What `diagnose` returned, in the form in which diagnostics are made of one another."""
    if "fault" not in array.coords or not {"units", "temperatures"} <= array.attrs.keys():
        raise ClimweighError(
            f"The term '{array.name}' lacks the labels or the attributes that `cw.diagnose` gives. "
            "Pass such a result unchanged, or the keys of a diagnostic."
        )
    result = array.to_dataset(name="value").assign_attrs(array.attrs)
    return result.reset_coords([name for name in OF_LEVELS if name in result.coords])


def diagnose_source(
    source: Source, diagnostic: Diagnostic, masks: Sequence[NetCDF] = ()
) -> xr.Dataset:
    """Read a source and compute one diagnostic, with all that an analysis takes of it.

    A gridded source counts only the cells and years that all of `masks` observe.
    """
    read = Definitions({OWN: source}).read(OWN, diagnostic)
    return Evaluator().diagnose(
        read.under(tuple(masks)) if read.parts else replace(read, masks=tuple(masks))
    )


class Evaluator:
    """Computes the diagnostics of a study, and reads each series once.

    Args:
        saved: Gives the runs of a `SeriesRequest` that the workflow has reduced and saved, or
            raises `NotProvided`. Without it, gridded sources are reduced in memory.
        given: Results that are known already, by the `variable` of the reads that stand for them.
        keep: Whether sources that cannot change keep what is read, for later evaluators.
    """

    def __init__(
        self,
        saved: Provider | None = None,
        *,
        given: Mapping[str, xr.Dataset] | None = None,
        keep: bool = False,
    ) -> None:
        self._reader, self._given, self._keep = SeriesReader(saved), given or {}, keep
        self._levels: dict[tuple[str, str], xr.Dataset] = {}

    def expect(self, reads: Iterable[Read]) -> None:
        """Announce reads, so that all their series come from one pass over each model's files."""
        self._reader.expect(request for read in reads for request in read.requests())

    def diagnose(self, read: Read) -> xr.Dataset:
        """One diagnostic of one data set. Raises `NotProvided` if the source cannot give it."""
        diagnostic, source = read.diagnostic, read.source
        if diagnostic.variable in self._given:
            return self._given[diagnostic.variable]
        level = diagnostic.level_asked
        levels = self._level_years(read.warming, level) if read.warming and level else None
        if read.parts:
            parts = {key: self.diagnose(part) for key, part in read.parts.items()}
            if levels is not None:
                parts = {key: _dated(part, levels) for key, part in parts.items()}
            result = derive(diagnostic, parts)
        else:
            reader = source.kept if self._keep and not source.may_change else self._reader
            result = _diagnose(source, diagnostic, read.masks, reader, levels)
        if levels is None or level is None:
            return result
        return result.reset_coords(OF_LEVELS).assign_attrs(
            warming_level=level.warming_level,
            level_baseline=list(level.baseline),
            inputs=join_notes(result.attrs["inputs"], levels.attrs["inputs"]),
            citations=joined_lists(one.attrs["citations"] for one in (result, levels)),
        )

    def _level_years(self, warming: Read, level: WarmingLevel) -> xr.Dataset:
        """When each run is at the level. Data without a global mean do not provide that."""
        if (key := (warming.key, level.digest())) not in self._levels:
            try:
                series = self.diagnose(warming)
            except (NotProvided, OtherScope) as reason:
                raise NotProvided(
                    f"A warming level needs the global mean of `tas`. {reason} To take it from "
                    "another data set, write `period: {warming_level: ..., source: NAME}`."
                ) from None
            faults = [fault and f"for its warming level, {fault}" for fault in series.fault.values]
            series = series.assign_coords(fault=("run", np.array(faults, object)))
            self._levels[key] = level_years(series, level)
        return self._levels[key]


def _dated(term: xr.Dataset, levels: xr.Dataset) -> xr.Dataset:
    """A term whose runs know when they are at a warming level."""
    if "warming_level" in term.attrs:
        raise ClimweighError(
            "A regression and one of its series both have a warming level. Remove one."
        )
    return at_level(term.value, levels).to_dataset(name="value").assign_attrs(term.attrs)


def _diagnose(
    source: Source,
    diagnostic: Diagnostic,
    masks: Sequence[NetCDF],
    reader: SeriesReader,
    levels: xr.Dataset | None,
) -> xr.Dataset:
    """The diagnostic of each part of the runs in turn, with the source's families and caveats."""
    parts = source.read(diagnostic.needs(source), reader, masks)
    if levels is not None:
        parts = ([at_level(series, levels) for series in part] for part in parts)
    results, followed = [], set[str]()
    for series in parts:
        results.append(compute.diagnose(diagnostic, *series, terms=source.terms))
        followed.update(series[0].attrs.get("followed", "").split())
    offered = np.atleast_1d(source.scenario or "").tolist()
    is_tas = cmip_name(diagnostic.variable) == "tas"
    filled = [bool(one.value.notnull().any()) for one in results]
    sound = results[filled.index(True) if any(filled) else 0]
    if "year" in sound.dims:  # runs without values add no years
        pairs = zip(results, filled, strict=True)
        results = [one if own else one.reindex(year=sound.year) for one, own in pairs]
    result = concatenate(results).assign_attrs(sound.attrs)
    result.attrs.pop("followed", None)
    if NEAR_ZERO in result.fault.values and all(result.fault.values):
        raise ClimweighError(
            f"The baseline of '{result.attrs['label']}' is too near zero for a change in percent. "
            "Remove `change: percent`, or choose another region or season."
        )
    result.value.attrs = sound.value.attrs
    result = with_stated_units(result, diagnostic, getattr(source, "anomaly", None))
    result = label_families(result, source.families)
    if outlined := source.outlined(diagnostic):
        from climweigh.sources.outlines import to_carry  # which loads shapely

        result = result.assign_attrs(outlines=to_carry(outlined))
    citations = [
        diagnostic.citation,
        family_credit(result),
        source.credit,
        *source.credits(diagnostic),
    ]
    return result.assign_attrs(
        inputs=join_notes(*(one.attrs.get("inputs", "") for one in results), source.inputs),
        named=json.dumps(source.models or []),
        scenario=" or ".join([one for one in offered if one in followed] or offered),
        forced_by=source.forced_by,
        blended=int(source.is_blended and is_tas and diagnostic.surface != "land"),
        citations=json.dumps([one for one in citations if one]),
    )
