"""What an analysis that reads the whole record needs beyond the diagnostics that it names."""

from climweigh.constraint.settings import Constraint
from climweigh.core.analysis import Use
from climweigh.core.errors import ClimweighError, suggest
from climweigh.diagnostics.plans import Definitions, Read
from climweigh.diagnostics.settings import Crossing, Diagnostic, Mean, Series, Trend
from climweigh.sources.archive.variables import cmip_name
from climweigh.sources.collections.catalog import CATALOG
from climweigh.sources.selection import Selection
from climweigh.sources.settings import Collection, Source
from climweigh.validation.records import (
    FORCING,
    FORCING_PARTS,
    GLOBAL_RECORD,
    RECORD_ERROR,
    record_of,
)

FORCING_COLLECTION = "ar6-scenario-forcing"


def record_reads(analysis: Constraint, definitions: Definitions) -> dict[Use, Read]:
    """The reads of each data set's global series, of its targets' series, and of the forcing."""
    reads = (
        record_reads(analysis.as_hindcast(analysis.hindcast), definitions)
        if analysis.hindcast
        else {}
    )
    if not analysis.reads_record:
        return reads
    ensembles = [*analysis.ensemble, *filter(None, [analysis.other_generation])]
    for dataset in (*ensembles, *analysis.observations):
        other = analysis.record.source if dataset == analysis.ensemble[0] else None
        reads[dataset, GLOBAL_RECORD] = lead = definitions.read(dataset, global_series(other))
        if dataset in analysis.observations and (error := stated_error(lead.source)):
            reads[dataset, RECORD_ERROR] = error
        for target in analysis.targets():
            if series := own_series(definitions.diagnostics.get(target)):
                read = definitions.read(dataset, series)
                reads |= {(dataset, record_of(target)): read} if read.key != lead.key else {}
    scenarios = [definitions.datasets[name].forced_by for name in analysis.ensemble]
    if source := analysis.record.source:
        _require_same_scenario(analysis.ensemble[0], source, definitions)
    return reads | forcing_reads(analysis, next(filter(None, scenarios), ""))


def global_series(source: str | None = None) -> Series:
    """The diagnostic that gives the global record."""
    return Series(units="K", source=source)


def stated_error(source: Source) -> Read | None:
    """The error that a published record gives for each year. Users state that of their own."""
    if not isinstance(source, Collection):
        return None
    return Read("", source, Series(variable="tas_error"))


def own_series(target: Diagnostic | None) -> Series | None:
    """The temperature by year that a target is computed from, unless that is a map."""
    if (
        not isinstance(target, Mean | Trend | Series | Crossing)
        or cmip_name(target.variable) != "tas"
    ):
        return None
    if (
        target.is_map
        or target.experiment
        or target.level_asked
        or target.season.startswith("monthly")
    ):
        return None
    keys = {name: getattr(target, name) for name in Selection.model_fields}
    return global_series(target.source).model_copy(update=keys)


def forcing_reads(analysis: Constraint, scenario: str) -> dict[Use, Read]:
    """The forcing that `record` names, or else that of the runs' scenario, if it is published."""
    asked, known = analysis.record.forcing, CATALOG[FORCING_COLLECTION].scenarios
    if isinstance(asked, str) and asked not in known:
        raise ClimweighError(f"there is no forcing for '{asked}'. {suggest(asked, known)}")
    scenario = asked if isinstance(asked, str) else scenario
    if not asked or scenario not in known:
        return {}
    source = Collection(collection=FORCING_COLLECTION, scenario=scenario)
    return {(FORCING, part): Read(FORCING, source, Series(variable=part)) for part in FORCING_PARTS}


def _require_same_scenario(ensemble: str, source: str, definitions: Definitions) -> None:
    ours, theirs = (definitions.datasets[name].forced_by for name in (ensemble, source))
    if ours and ours != theirs:
        raise ClimweighError(
            f"'{ensemble}' follows {ours}, but its global record would come from '{source}', which "
            f"follows {theirs or 'no scenario'}. Give both the same `scenario`."
        )
