"""`vary`: an analysis over alternative settings, and what each alternative reads."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, cast

from climweigh.constraint.settings import Constraint
from climweigh.constraint.spread import Spread, in_scenario
from climweigh.core.analysis import Analysis, Use
from climweigh.core.changes import set_setting
from climweigh.core.errors import ClimweighError, suggest
from climweigh.diagnostics.plans import Read
from climweigh.diagnostics.settings import Diagnostic, Formula
from climweigh.sources.settings import NetCDF
from climweigh.study.rain import require_units_of_rain
from climweigh.study.records import record_reads
from climweigh.study.settings import StudyFile

MOST_VARIANTS = 1000  # of one analysis
SHARED = ("ensembles", "observations", "diagnostics")
#: Settings that change how an analysis is presented, but none of its numbers.
PRESENTATION = {"title", "description", "published", "vary", "vary_together", "variants"}


@dataclass(frozen=True)
class Variant:
    """An analysis under one choice of settings."""

    label: str  #: empty for the main setting
    analysis: Analysis
    reads: dict[Use, Read] = field(default_factory=dict)
    changed: tuple[str, ...] = ()  #: the dotted paths that set it apart from the main setting


def alternatives(analysis: Analysis) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each variant's label, and its changes by dotted path."""
    choices = [[(path, value) for value in values] for path, values in analysis.vary.items()]
    together = analysis.vary_together and bool(choices)
    count = (math.prod if together else sum)(map(len, choices)) + len(analysis.variants)
    if count > MOST_VARIANTS:
        raise ClimweighError(
            f"{count:,} variants are over the limit of {MOST_VARIANTS:,}. Vary less."
        )
    for changes in product(*choices) if together else ([one] for each in choices for one in each):
        yield "; ".join(f"{path}={_show(value)}" for path, value in changes), dict(changes)
    yield from analysis.variants.items()


def changed(study: StudyFile, name: str, changes: dict[str, Any]) -> dict[str, Any]:
    """The content of a study that holds only this analysis, with the changes made."""
    content = study.model_dump(include=set(SHARED), exclude_unset=True)
    analysis = study.analyses[name].model_dump(exclude=PRESENTATION)
    given = study.analyses[name].model_fields_set | {
        key for path in changes for key in path.split(".")
    }
    if "methods" not in given:  # their default follows the variant's own settings
        analysis.pop("methods", None)
    for path, value in changes.items():
        *parents, last = path.removeprefix(f"analyses.{name}.").split(".")
        node = analysis
        if parents and parents[0] in SHARED:
            node, entry = content.setdefault(parents[0], {}), [*parents, last][1]
            if entry not in node:
                raise ClimweighError(f"{parents[0]} has no '{entry}'. {suggest(entry, node)}")
            parents = parents[1:]
        set_setting(node, [*parents, last], value)
    return content | {"analyses": {name: analysis}}


def resolve(study: StudyFile, name: str, label: str = "", paths: Iterable[str] = ()) -> Variant:
    """Look up the data sets and diagnostics that an analysis names."""
    analysis, definitions = study.analyses[name], study.definitions()
    datasets = definitions.datasets
    tabular = any(datasets[one].has_columns for one, _ in analysis.uses() if one in datasets)
    reads = {}
    for dataset, key in analysis.uses():
        if key not in study.diagnostics and not tabular:
            raise ClimweighError(
                f"no diagnostic is named '{key}'. {suggest(key, study.diagnostics)}"
            )
        reads[dataset, key] = definitions.read(dataset, key)
    products, predictors = analysis.compared()
    sources = (datasets[one] for one in products)
    masks = tuple(cast(NetCDF, source) for source in sources if source.gridded)
    without_grid = {  # where some models cannot take a mask, it would serve nothing
        key
        for (dataset, key), read in reads.items()
        if dataset not in products and not any(one.source.gridded for one in read.of_sources())
    }
    for (dataset, key), read in list(reads.items()):
        if key in predictors and key not in without_grid:
            reads[dataset, key] = read.under(masks)
    terms = {key: dict(_terms(key, read)) for (_, key), read in reads.items() if key in predictors}
    if isinstance(analysis, Constraint):
        names = (
            name
            for own in terms.values()
            for path, (given, _) in own.items()
            for name in (path, given)
        )
        analysis.require_observed_names([name for name in names if isinstance(name, str)])
        reads |= record_reads(analysis, definitions)
    for ensemble, part in analysis.constraints().items() if isinstance(analysis, Spread) else ():
        own = record_reads(part, definitions)
        reads |= {in_scenario(use, ensemble): read for use, read in own.items()}
    require_units_of_rain(analysis, reads)
    # Each term may be observed by another product.
    for use in [one for one in product(products, terms) if one in reads]:
        reads |= {(use[0], path): read for path, (_, read) in _terms(use[1], reads[use])}
    return Variant(label, analysis, reads, tuple(paths))


def _terms(path: str, read: Read) -> Iterator[tuple[str, tuple[str | Diagnostic, Read]]]:
    """Yield each term of a formula at any depth: its path, its definition and its read."""
    if isinstance(read.diagnostic, Formula):
        for symbol, part in read.parts.items():
            yield f"{path}.{symbol}", (read.diagnostic.terms[symbol], part)
            yield from _terms(f"{path}.{symbol}", part)


def _show(value: object) -> str:
    if isinstance(value, list) and len(value) == 2 and all(isinstance(x, int) for x in value):
        return f"{value[0]}-{value[1]}"
    if isinstance(value, list):
        return "+".join(map(_show, value))
    return value if isinstance(value, str) else json.dumps(value, default=str).replace('"', "")
