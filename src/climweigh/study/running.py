"""Running an analysis: the one way from its data to its result.

There are three steps: `take_inventory`, `compute` and `assemble`. The workflow takes them in
separate jobs, and saves what each returns. `Study.run` and `constrain` take them at once.
"""

import json
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from climweigh.core.analysis import (
    Analysis,
    AnalysisResult,
    Data,
    DiagnosticValue,
    Stage,
    VariantResult,
)
from climweigh.core.errors import ClimweighError, about, join_notes
from climweigh.core.outcome import Outcome, RunStatus

if TYPE_CHECKING:  # it loads every kind of analysis, which `constrain` has no use for
    from climweigh.study.variants import Variant


@dataclass(frozen=True)
class Inventory:
    """What a variant's data consist of, for the tables that list them."""

    runs: list[RunStatus]
    diagnostics: list[DiagnosticValue]
    citations: list[str]
    caveat: str  #: what the sources say of themselves: synthetic, unchecked and so on


def run(
    name: str,
    settings: Analysis,
    variants: Sequence["Variant"],
    data_of: Callable[["Variant"], Data],
) -> AnalysisResult:
    """The result of a study's analysis under these variants. The first is the main setting."""
    products, inventories = [], []
    with _one_thread():
        for variant in variants:
            data = data_of(variant)
            products.append(compute(name, variant, data, variant.analysis.stages))
            inventories.append(take_inventory(data))
    return assemble(name, settings, variants, products, inventories)


def run_alone(name: str, analysis: Analysis, data: Data) -> AnalysisResult:
    """The result of an analysis that belongs to no study, and so has no variants."""
    with _one_thread():
        outcome = analysis.estimate(data)
    return AnalysisResult(name, analysis, [_with_inputs(analysis, outcome, take_inventory(data))])


def _one_thread() -> threadpool_limits:
    """Keep linear algebra to one thread, as in a job. On matrices this small, more are slower."""
    import scipy.special  # noqa: F401 (it loads SciPy's own BLAS, which can then be limited too)

    return threadpool_limits(1, "blas")


def take_inventory(data: Data) -> Inventory:
    """Every run of the data, and its value of each diagnostic that is one number."""
    runs: list[RunStatus] = []
    values: list[DiagnosticValue] = []
    for (dataset, name), found in data.found.items():
        from climweigh.core.ensemble import ledger, usable  # some analyses have no use for xarray

        runs += ledger(found, dataset)
        if found.value.ndim == 1:
            sound = usable(found)
            keys = [key for key in DiagnosticValue.__annotations__ if key in sound]
            for row in zip(*(sound[key].values.tolist() for key in keys), strict=True):
                own = dict(zip(keys, row, strict=True))
                values.append(DiagnosticValue(dataset, name, units=found.attrs["units"], **own))
    attrs = [found.attrs for found in data.found.values()]
    return Inventory(
        list(dict.fromkeys(runs)),
        values,
        [citation for one in attrs for citation in json.loads(one.get("citations", "[]"))],
        join_notes(*(one.get("inputs", "") for one in attrs)),
    )


def compute(
    name: str, variant: "Variant", data: Data, stages: Collection[Stage]
) -> dict[Stage, Any]:
    """The products of some stages of one variant. A refusal names the analysis and the variant."""
    with about(f"Analysis '{name}'" + (f", variant {variant.label}" if variant.label else "")):
        if not variant.analysis.takes_censored:
            _refuse_censored(variant.analysis, data)
        return variant.analysis.compute(data, stages)


def _refuse_censored(analysis: Analysis, data: Data) -> None:
    for (dataset, name), runs in data.found.items():
        censored = (runs.value.values == math.inf).reshape(runs.sizes["run"], -1).any(axis=1)
        if len(labels := runs.run.values[censored & (runs.fault.values == "")]):
            raise ClimweighError(
                f"'{name}' of {labels[0]} in '{dataset}' is a bound, not a value, and an analysis "
                f"of kind {analysis.kind} cannot use that. Such runs are the extreme ones, so the "
                "answer needs them. Give their true values, or use a `constraint`."
            )


def assemble(
    name: str,
    settings: Analysis,
    variants: Sequence["Variant"],
    products: Sequence[Mapping[Stage, Any]],
    inventories: Sequence[Inventory],
) -> AnalysisResult:
    """An analysis's result, from each variant's products of all stages and its inventory.

    `settings` are the analysis's as the study has them, with its title and published values.
    """
    pairs = zip(variants, products, strict=True)
    outcomes = {variant.label: variant.analysis.outcome(own) for variant, own in pairs}
    outcomes[""] = variants[0].analysis.across_variants(outcomes)
    return AnalysisResult(
        name,
        settings,
        [
            _with_inputs(one.analysis, outcomes[one.label], inventory, one.label, one.changed)
            for one, inventory in zip(variants, inventories, strict=True)
        ],
    )


def _with_inputs(
    analysis: Analysis,
    outcome: Outcome,
    inventory: Inventory,
    label: str = "",
    changed: tuple[str, ...] = (),
) -> VariantResult:
    # An analysis that chooses among a data set's runs lists them itself.
    listed = {one.dataset for one in outcome.runs}
    return VariantResult(
        label,
        changed,
        outcome,
        outcome.runs + [one for one in inventory.runs if one.dataset not in listed],
        inventory.diagnostics,
        outcome.citations + inventory.citations,
        join_notes(analysis.inputs, inventory.caveat),
    )
